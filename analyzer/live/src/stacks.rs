//! What a thread dump shows: deadlocks, the threads that use the processor, and equal stacks.

use std::cmp::Reverse;
use std::collections::{BTreeMap, HashMap};
use std::io::{self, Read};
use std::path::Path;

use heapglass_java::{names, thread_names};
use heapglass_report::{Label, Row, Section, Value, counted, more};
use heapglass_serviceability::threads::{self, Frame, Lock, Thread, ThreadDump};
use heapglass_unpack::Location;

/// A thread is hot if it uses this much of one processor.
const HOT: f64 = 0.05;
const HOTTEST: usize = 10;
/// How many of a group's threads are named.
const NAMED: usize = 5;
/// A thread dump of 100,000 threads is smaller.
const MOST_BYTES: u64 = 1 << 30;

/// A thread dump, with what follows from it. Threads are known by their places in it.
#[derive(Clone, Debug)]
pub struct Stacks {
    /// The threads.
    pub dump: ThreadDump,
    /// The cycles. In each, a thread waits for the next.
    pub deadlocks: Vec<Vec<usize>>,
    /// The busiest threads, each with its part of one processor.
    pub hot: Vec<(usize, f64)>,
    /// The seconds over which that was measured, if it was.
    pub interval: Option<f64>,
}

/// A frame without its module, which is the same for most.
fn place(frame: &Frame) -> String {
    if let Some((method, source)) = frame.place.rsplit_once('(')
        && let Some((_module, file)) = source.rsplit_once('/')
    {
        format!("{method}({file}")
    } else {
        frame.place.clone()
    }
}

/// A thread's top frame in the program's own code, or else its top frame.
fn own_place(thread: &Thread) -> Option<String> {
    thread.frames.iter().find(|frame| !names::is_platform(&frame.place)).or(thread.frames.first()).map(place)
}

/// The part of a thread's name that a report may show.
fn name(thread: &Thread) -> String {
    match (thread_names::plain_part(&thread.name), thread.java) {
        ("", Some(java)) => format!("#{}", java.id),
        (plain, _) => plain.to_owned(),
    }
}

fn lock_text(Lock { address, class }: &Lock) -> String {
    format!("{} {address:#x}", names::simple(class))
}

impl Stacks {
    /// `earlier` is a dump of the same JVM, and the seconds since then.
    pub fn new(dump: ThreadDump, earlier: Option<(&ThreadDump, f64)>) -> Self {
        let mut hot = Vec::new();
        if let Some((earlier, seconds)) = earlier {
            let identity = |thread: &Thread| (thread.address, thread.java.map(|java| java.id));
            let before: HashMap<_, _> =
                earlier.threads.iter().map(|thread| (identity(thread), thread.cpu_seconds)).collect();
            let share = |thread: &Thread| {
                // A thread that is new since then started at zero.
                let used_before = before.get(&identity(thread)).copied().unwrap_or(Some(0.0))?;
                Some((thread.cpu_seconds? - used_before) / seconds)
            };
            let shares = dump.threads.iter().enumerate().filter_map(|(at, thread)| Some((at, share(thread)?.min(1.0))));
            hot.extend(shares.filter(|(_, share)| *share >= HOT));
            hot.sort_by(|(_, a), (_, b)| b.total_cmp(a));
            hot.truncate(HOTTEST);
        }
        Self { deadlocks: dump.deadlocks(), hot, interval: earlier.map(|(_, seconds)| seconds), dump }
    }

    /// Reads the last thread dump in a text. If another of that JVM precedes it, the two show the hot threads.
    pub fn read(input: impl Read) -> io::Result<Self> {
        let mut bytes = Vec::new();
        let text = encoding_rs_io::DecodeReaderBytesBuilder::new().utf8_passthru(true).strip_bom(true).build(input);
        if text.take(MOST_BYTES + 1).read_to_end(&mut bytes)? as u64 > MOST_BYTES {
            return Err(io::Error::other(format!(
                "it is over {}; cut the thread dump out of it",
                Value::Bytes(MOST_BYTES)
            )));
        }
        // Text that was pasted into a ticket may have non-breaking spaces.
        let text = String::from_utf8_lossy(&bytes).replace('\u{a0}', " ").replace("\r\n", "\n").replace('\r', "\n");
        let mut dumps = threads::parse(&text);
        let last = dumps.pop().ok_or_else(|| {
            io::Error::other("no line in it starts a thread as `jstack` does, with a quoted name and `tid=`")
        })?;
        let seconds_since = |earlier: &ThreadDump| {
            let age = |dump: &ThreadDump| {
                dump.threads.iter().find(|thread| thread.address == last.threads[0].address)?.elapsed_seconds
            };
            Some(age(&last)? - age(earlier)?).filter(|seconds| *seconds > 0.0)
        };
        let earlier = dumps.last().and_then(|earlier| Some((earlier, seconds_since(earlier)?)));
        Ok(Self::new(last, earlier))
    }

    /// As [`read`](Self::read), from a file or from `-` for standard input.
    pub fn open(path: &Path) -> io::Result<Self> {
        Self::read(Location::of(path).open()?)
    }

    /// Java's threads by state and stack: deadlocked ones first, then hot ones, then the biggest groups.
    pub fn groups(&self) -> Vec<Vec<usize>> {
        let mut by_stack = BTreeMap::<_, Vec<_>>::new();
        for (at, thread) in self.dump.threads.iter().enumerate().filter(|(_, thread)| thread.java.is_some()) {
            let places: Vec<_> = thread.frames.iter().map(|frame| &frame.place).collect();
            by_stack.entry((places, &thread.state, self.is_hot(&[at]))).or_default().push(at);
        }
        let mut groups: Vec<_> = by_stack.into_values().collect();
        groups.sort_by_cached_key(|group| {
            let first = &self.dump.threads[group[0]];
            (Reverse((self.is_deadlocked(group), self.is_hot(group), !first.frames.is_empty(), group.len())), group[0])
        });
        groups
    }

    /// `group` must be sorted.
    fn is_deadlocked(&self, group: &[usize]) -> bool {
        self.deadlocks.iter().flatten().any(|thread| group.binary_search(thread).is_ok())
    }

    fn is_hot(&self, group: &[usize]) -> bool {
        self.hot.iter().any(|(thread, _)| group.contains(thread))
    }

    fn names(&self, threads: &[usize]) -> Vec<String> {
        threads.iter().map(|&thread| name(&self.dump.threads[thread])).collect()
    }

    /// The report, with the first `count` groups.
    pub fn sections(&self, count: usize) -> [Section; 4] {
        let java = || self.dump.threads.iter().filter(|thread| thread.java.is_some());
        let in_state = |state: &str| {
            Value::Count(java().filter(|thread| thread.state.split(' ').next() == Some(state)).count() as u64)
        };
        let summary = vec![
            Label::both("vm", "VM").is(Some(self.dump.vm.as_str()).filter(|vm| !vm.is_empty())),
            Label::both("threads", "Threads").is(Value::Count(java().count() as u64)),
            Label::both("runnable", "Runnable").is(in_state("RUNNABLE")),
            Label::both("blocked", "Blocked").is(in_state("BLOCKED")),
            Label::both("waiting", "Waiting").is(in_state("WAITING")),
            Label::both("timed_waiting", "Waiting for a time").is(in_state("TIMED_WAITING")),
        ];
        [
            Section::facts("summary", "Summary", summary),
            self.deadlock_section(),
            self.hot_section(),
            self.group_section(count),
        ]
    }

    fn deadlock_section(&self) -> Section {
        let row = |names: Value, text: String| Row::new([names, text.into()]);
        let cycle = |cycle: &Vec<usize>| {
            let names = self.names(cycle);
            let threads = cycle.iter().map(|&thread| &self.dump.threads[thread]);
            let steps = threads.zip(names.iter().cycle().skip(1)).map(|(thread, holder)| {
                let lock = thread.needed().map_or("a lock".to_owned(), |(_, lock)| lock_text(lock));
                let place = own_place(thread).map(|place| row(Value::None, format!("at {place}")));
                row(Value::None, format!("{} waits for {lock}, which {holder} holds", name(thread)))
                    .with_children(place.into_iter().collect())
            });
            let steps = steps.collect();
            let ring = format!("{} → {}", names.join(" → "), names[0]);
            row(Value::List(names), ring).with_children(steps)
        };
        let columns = [Label::key("threads"), Label::both("description", "Each waits for the next")];
        Section::table("deadlocks", "Deadlocks", &columns, self.deadlocks.iter().map(cycle).collect())
            .with_note(self.deadlocks.is_empty().then(|| "None.".to_owned()))
    }

    /// The hot threads, each with its share of one processor and words for where it is.
    pub fn hot_threads(&self) -> Vec<(f64, String)> {
        let describe = |thread: &Thread| match (thread.frames.first().map(place), own_place(thread)) {
            (Some(top), Some(own)) if top != own => format!("{}, in {top}, from {own}", name(thread)),
            (Some(top), _) => format!("{}, in {top}", name(thread)),
            (None, _) => format!("{}, one of the JVM's own", name(thread)),
        };
        self.hot.iter().map(|&(thread, share)| (share, describe(&self.dump.threads[thread]))).collect()
    }

    fn hot_section(&self) -> Section {
        let row = |(&(thread, _), (share, text)): (&(usize, f64), (f64, String))| {
            let thread = &self.dump.threads[thread];
            Row::new([Value::Share(share), name(thread).into(), thread.frames.first().map(place).into(), text.into()])
        };
        let columns = [Label::both("cpu", "CPU"), Label::key("thread"), Label::key("frame"), Label::title("Thread")];
        let note = self.interval.map(|seconds| {
            let what =
                if self.hot.is_empty() { format!("None used {}", Value::Share(HOT)) } else { "Shares".to_owned() };
            format!("{what} of one processor, over {}.", Value::Seconds(seconds))
        });
        Section::table(
            "hot_threads",
            "Hot threads",
            &columns,
            self.hot.iter().zip(self.hot_threads()).map(row).collect(),
        )
        .with_note(note)
    }

    fn group_section(&self, count: usize) -> Section {
        let groups = self.groups();
        let columns = [Label::key("threads"), Label::key("state"), Label::both("description", "Thread or frame")];
        let rows = groups.iter().take(count).map(|group| self.group_row(group)).collect();
        Section::table("stacks", "Stacks", &columns, rows).with_note(more(
            count,
            groups.len() as u64,
            "distinct stacks",
        ))
    }

    fn group_row(&self, group: &[usize]) -> Row {
        let names = self.names(group);
        let threads = || group.iter().map(|&thread| &self.dump.threads[thread]);
        let first = &self.dump.threads[group[0]];
        let line = |text: String| Row::new([Value::None, Value::None, text.into()]);
        let frames = first.frames.iter().enumerate().map(|(depth, frame)| {
            let locks = frame.locks.iter().map(|held @ (used, lock)| {
                let is_shared = threads().all(|thread| thread.frames[depth].locks.contains(held));
                let is_needed = is_shared && first.needed() == Some((*used, lock));
                let holder = match first.blocked_by {
                    Some(holder) if is_needed => format!(", which {} holds", name(&self.dump.threads[holder])),
                    _ => String::new(),
                };
                let lock = if is_shared { lock_text(lock) } else { format!("a {} each", names::simple(&lock.class)) };
                line(format!("{} {lock}{holder}", used.words()))
            });
            line(format!("at {}", place(frame))).with_children(locks.collect())
        });
        let mut heading = String::new();
        if self.is_deadlocked(group) {
            heading += "DEADLOCKED: ";
        }
        if self.is_hot(group) {
            heading += "HOT: ";
        }
        if group.len() > 1 {
            heading += &(counted(group.len() as u64, "thread", "threads") + ": ");
        }
        heading += &names[..names.len().min(NAMED)].join(", ");
        if names.len() > NAMED {
            heading += ", …";
        }
        let heading = format!("{heading} · {}", first.state);
        Row::new([Value::List(names), first.state.as_str().into(), heading.into()]).with_children(frames.collect())
    }
}
