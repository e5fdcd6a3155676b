//! Reads thread dumps from any text: a line may have a log's prefix, and other lines may stand between them.

use std::collections::HashMap;

use super::{Frame, JavaThread, Lock, Thread, ThreadDump, Use};

pub(super) const START: &str = "Full thread dump ";
pub(super) const STATE: &str = "java.lang.Thread.State: ";
pub(super) const SYNCHRONIZERS: &str = "Locked ownable synchronizers:";
pub(super) const END: &str = "JNI global ref";
pub(super) const DEADLOCK: &str = "Found one Java-level deadlock:";
pub(super) const HELD_BY: &str = "which is held by ";
pub(super) const DEADLOCK_STACKS: &str = "Java stack information for the threads listed above:";

/// The dumps in a text, in order. One that is cut short has the threads that are there.
pub fn parse(text: &str) -> Vec<ThreadDump> {
    let mut reader = Reader::default();
    text.lines().map(str::trim).for_each(|line| reader.line(line));
    reader.end_dump();
    reader.dumps
}

#[derive(Clone, Copy, Default, PartialEq, Eq)]
enum Part {
    #[default]
    Threads,
    Deadlock,
    Other,
}

/// A thread in a deadlock that the JVM has reported.
#[derive(Default)]
struct Link<'text> {
    thread: &'text str,
    lock: Option<u64>,
    holder: &'text str,
}

#[derive(Default)]
struct Reader<'text> {
    dumps: Vec<ThreadDump>,
    dump: ThreadDump,
    part: Part,
    reported: Vec<Vec<Link<'text>>>,
}

fn after<'text>(line: &'text str, words: &str) -> Option<&'text str> {
    line.split_once(words).map(|(_, rest)| rest)
}

/// What stands between the first quote and the last, and what follows. A name with a line break has lost its start.
fn quoted(line: &str) -> Option<(&str, &str)> {
    let (name, rest) = line.rsplit_once('"')?;
    Some((after(name, "\"").unwrap_or(name), rest))
}

fn hex(text: &str) -> Option<u64> {
    let digits = after(text, "0x")?;
    u64::from_str_radix(digits.split(|c: char| !c.is_ascii_hexdigit()).next()?, 16).ok()
}

/// `<0x0000000704c0> (a java.lang.Object)`
fn lock(text: &str) -> Option<Lock> {
    let (address, class) = text.trim_start().strip_prefix('<')?.split_once('>')?;
    Some(Lock { address: hex(address)?, class: after(class, "(a ")?.strip_suffix(')')?.to_owned() })
}

/// `"main" #1 prio=5 os_prio=0 cpu=88.23ms elapsed=1.34s tid=0x7f18f4017ef0 nid=0x4be2 runnable`
fn header(line: &str) -> Option<Thread> {
    let (name, rest) = quoted(line)?;
    let value = |key: &str| rest.split_whitespace().find_map(|word| word.strip_prefix(key));
    // HotSpot writes these in the locale that the program has set.
    let time =
        |key, unit| value(key)?.strip_suffix(unit)?.replace(',', ".").parse::<f64>().ok().filter(|it| it.is_finite());
    let java = value("prio=").and_then(|priority| priority.parse().ok()).map(|priority| JavaThread {
        id: value("#").and_then(|id| id.parse().ok()).unwrap_or_default(),
        is_daemon: value("daemon").is_some(),
        priority,
    });
    Some(Thread {
        address: hex(value("tid=")?)?,
        name: name.to_owned(),
        java,
        native_id: value("nid=").and_then(|id| hex(id).map(|id| id as u32).or(id.parse().ok())),
        cpu_seconds: time("cpu=", "ms").map(|millis| millis / 1000.0),
        elapsed_seconds: time("elapsed=", "s"),
        ..Thread::default()
    })
}

/// A line below a thread's header.
fn detail(thread: &mut Thread, line: &str) {
    let is_word_start = |at: usize| line[..at].chars().next_back().is_none_or(char::is_whitespace);
    let after_word = |word: &'static str| {
        line.match_indices(word).filter(|(at, _)| is_word_start(*at)).map(move |(at, _)| &line[at + word.len()..])
    };
    let used = |text: &str| Use::ALL.into_iter().find_map(|it| Some((it, lock(text.strip_prefix(it.words())?)?)));
    if let Some(state) = after(line, STATE) {
        state.clone_into(&mut thread.state);
    } else if line.contains("Carrying virtual thread #") {
        "RUNNABLE (carrying a virtual thread)".clone_into(&mut thread.state);
    } else if line.ends_with(SYNCHRONIZERS) {
        thread.synchronizers = Some(Vec::new());
    } else if let Some(synchronizers) = &mut thread.synchronizers {
        synchronizers.extend(after_word("- ").take(PREFIX_WORDS).find_map(lock));
    } else if let Some(used) = after_word("- ").take(PREFIX_WORDS).find_map(used) {
        thread.frames.last_mut().into_iter().for_each(|frame| frame.locks.push(used.clone()));
    } else if let Some(place) = after_word("at ").next().filter(|place| is_place(place) && !thread.state.is_empty()) {
        thread.frames.push(Frame { place: place.to_owned(), locks: Vec::new() });
    }
}

/// A log's prefix has no more dashes than this. The bound keeps a line of dashes from taking quadratic time.
const PREFIX_WORDS: usize = 8;

/// Kotlin allows spaces in a method's name, but a class has none.
fn is_place(text: &str) -> bool {
    text.ends_with(')') && text.contains('(') && text.split(' ').next().is_some_and(|word| word.contains('.'))
}

impl<'text> Reader<'text> {
    fn line(&mut self, line: &'text str) {
        if let Some(thread) = header(line) {
            if self.part != Part::Threads {
                self.end_dump();
            }
            self.dump.threads.push(thread);
        } else if let Some(vm) = after(line, START) {
            self.end_dump();
            vm.trim_end_matches(':').clone_into(&mut self.dump.vm);
        } else if line.ends_with(DEADLOCK) {
            self.part = Part::Deadlock;
            self.reported.push(Vec::new());
        } else if line.contains(END) || line.ends_with(DEADLOCK_STACKS) {
            self.part = Part::Other;
        } else if self.part == Part::Deadlock {
            self.link(line);
        } else if let Some(thread) = self.dump.threads.last_mut().filter(|_| self.part == Part::Threads) {
            detail(thread, line);
        }
    }

    fn link(&mut self, line: &'text str) {
        let Some(links) = self.reported.last_mut() else { return };
        match (quoted(line), links.last_mut()) {
            (Some((thread, ":")), _) => links.push(Link { thread, ..Link::default() }),
            (Some((holder, _)), Some(last)) if line.contains(HELD_BY) => last.holder = holder,
            (None, Some(last)) => {
                last.lock = after(line, "(object ").or(after(line, "synchronizer ")).and_then(hex).or(last.lock);
            }
            _ => {}
        }
    }

    fn end_dump(&mut self) {
        let (mut dump, reported) = (std::mem::take(&mut self.dump), std::mem::take(&mut self.reported));
        self.part = Part::Threads;
        if !dump.threads.is_empty() {
            let pairs: Vec<_> =
                shown_blockers(&dump.threads).chain(reported_blockers(&dump.threads, &reported)).collect();
            pairs.into_iter().for_each(|(thread, holder)| dump.threads[thread].blocked_by = Some(holder));
            self.dumps.push(dump);
        }
    }
}

/// Pairs of a thread and the one that it waits for, from the locks in the stacks.
fn shown_blockers(threads: &[Thread]) -> impl Iterator<Item = (usize, usize)> {
    let numbered = || threads.iter().enumerate();
    let holders: HashMap<_, _> =
        numbered().flat_map(|(at, it)| it.held().map(move |lock| (lock.address, at))).collect();
    // A thread that has just got a monitor may be shown both with it and waiting for it.
    numbered()
        .filter_map(move |(at, it)| Some((at, *holders.get(&it.needed()?.1.address).filter(|&&holder| holder != at)?)))
}

/// The same from the JVM's report, which alone knows who holds a `ReentrantLock` unless `-l` was given.
///
/// It names threads, and names repeat, so the lock decides. But a collection may have moved that since the stacks.
fn reported_blockers(threads: &[Thread], reported: &[Vec<Link<'_>>]) -> Vec<(usize, usize)> {
    let mut places = HashMap::new();
    for (at, thread) in threads.iter().enumerate() {
        let Some((_, lock)) = thread.needed() else { continue };
        places.extend([Some(lock.address), None].map(|lock| ((thread.name.as_str(), lock), at)));
    }
    let place = |link: &Link<'_>| places.get(&(link.thread, link.lock)).or(places.get(&(link.thread, None))).copied();
    let mut pairs = Vec::new();
    for links in reported {
        // The last one closes the cycle. Those before the cycle only lead into it.
        let closing = links.last().and_then(|last| links.iter().find(|link| link.thread == last.holder));
        let holders = links.iter().skip(1).chain(closing);
        pairs.extend(links.iter().zip(holders).filter_map(|(link, holder)| place(link).zip(place(holder))));
    }
    pairs
}
