//! Unified logging, `-Xlog:gc`, since JDK 9: one message a line. GraalVM's native images follow it since JDK 21.

mod decorators;
mod details;
mod order;

use nom::Parser;
use nom::sequence::delimited;

pub(crate) use self::decorators::{Writer, start_at_end as start_of_decorators};
use self::details::Details;
use self::order::{Announcements, Title, ZgcOrder};
pub(crate) use self::order::{goes_on, may_follow, position};
use super::common::{self, STOPPED, Shenandoah, plain_cause, remark};
use super::tokens::{duration, final_duration, find, integer, parenthesised, parse_after, size, transition, word};
use crate::event::{Flags, Kind, Occupancy};
use crate::gap::Loss;
use crate::log::{Collector, Dialect};
use crate::recorder::Recorder;

pub(super) const COLLECTORS: [(&str, Collector); 6] = [
    ("G1", Collector::G1),
    ("Serial", Collector::Serial),
    ("Parallel", Collector::Parallel),
    ("Concurrent Mark Sweep", Collector::Cms),
    ("Shenandoah", Collector::Shenandoah),
    ("The Z Garbage Collector", Collector::Zgc),
];

/// What `-Xlog:async` says behind a number when its buffer was full.
const DROPPED: &str = " messages dropped due to async logging";

#[derive(Debug, Default)]
pub(super) struct Unified {
    pub first_id: Option<u32>,
    decorator_bytes: usize,
    details: Details,
    /// For the pause that is under way.
    flags: Flags,
    /// The newest pause's id and index.
    last_pause: Option<(u32, usize)>,
    announcements: Announcements,
    zgc: ZgcOrder,
    /// The letter by which generational ZGC says which generation a message is of.
    generation: Option<u8>,
    shenandoah: Shenandoah,
    /// JDK 11 names a safepoint on a line before its duration.
    safepoint: Vec<u8>,
}

/// A message such as `Pause Young (Normal) (System.gc()) 24M->3M(64M) 12.500ms`, in its parts.
struct Summary<'a> {
    name: &'a [u8],
    remarks: &'a [u8],
    heap: Option<Occupancy>,
    millis: Option<f64>,
}

impl<'a> Summary<'a> {
    #[inline]
    fn parse(text: &'a [u8]) -> Self {
        let (text, millis) =
            final_duration(text).map_or((text, None), |(before, millis)| (before.trim_ascii_end(), Some(millis)));
        let last_word = memchr::memrchr(b' ', text).map_or(0, |space| space + 1);
        let heap = transition(&text[last_word..]).ok().filter(|(rest, _)| rest.is_empty()).map(|(_, heap)| heap);
        let text = if heap.is_some() { &text[..last_word] } else { text };
        let (name, remarks) = text.split_at(memchr::memchr(b'(', text).unwrap_or(text.len()));
        Self { name: name.trim_ascii_end(), remarks, heap, millis }
    }
}

fn id(text: &[u8]) -> Option<(&[u8], u32)> {
    delimited(word("GC("), integer, word(") ")).parse(text).ok().map(|(rest, id)| (rest, id as u32))
}

impl Unified {
    /// Takes a line, if it is of this dialect.
    #[inline]
    pub fn line(&mut self, line: &[u8], recorder: &mut Recorder) -> bool {
        // The JVM pads its decorators, so they are mostly as long as on the line before.
        let (decorators, message) = match line.split_at_checked(self.decorator_bytes) {
            Some((decorators @ [b'[', .., b']'], [b' ', message @ ..])) if message.starts_with(b"GC(") => {
                (decorators, message)
            }
            _ => decorators::split(line),
        };
        self.decorator_bytes = decorators.len();
        match id(message) {
            Some((text, id)) => self.collection_message(text, id, decorators, recorder),
            None => return self.other_message(message, decorators, recorder),
        }
        true
    }

    /// Takes a line behind output that did not end its own line.
    pub fn buried_line(&mut self, line: &[u8], recorder: &mut Recorder) -> bool {
        if let Some((at, (text, id))) = find(line, "GC(").and_then(|at| Some((at, id(&line[at..])?))) {
            self.collection_message(text, id, decorators::at_end(&line[..at]), recorder);
            return true;
        }
        let mut ends = memchr::memchr_iter(b']', line).filter(|&at| line.get(at + 1) == Some(&b' '));
        ends.any(|at| self.other_message(&line[at + 2..], decorators::at_end(&line[..=at]), recorder))
    }

    pub fn finish(&mut self, recorder: &mut Recorder) {
        std::mem::take(&mut self.announcements).finish(recorder);
    }

    #[inline]
    fn collection_message(&mut self, text: &[u8], id: u32, decorators: &[u8], recorder: &mut Recorder) {
        let (generation, text) = match text {
            [letter @ (b'y' | b'Y' | b'O'), b':', b' ', rest @ ..] => (Some(*letter), rest),
            _ => (None, text),
        };
        self.generation = generation;
        self.first_id.get_or_insert(id);
        recorder.collection_id(id);
        if recorder.log.dialect == Dialect::Legacy {
            recorder.log.dialect = Dialect::Unified;
        }
        match text.first() {
            Some(b' ') if self.details.is_in_table() => self.details.message(text, recorder),
            Some(b' ') if recorder.log.dialect == Dialect::NativeImage => self.details.native_message(text, recorder),
            Some(b'I' | b'F') if text.starts_with(b"Incremental GC (") || text.starts_with(b"Full GC (") => {
                self.pause(text, id, decorators, recorder);
            }
            Some(b'U') if text == b"Using Serial GC" => {
                recorder.start_of_jvm(decorators::stamp(decorators));
                recorder.log.dialect = Dialect::NativeImage;
            }
            Some(b'P') if text.starts_with(b"Pause ") => self.pause(&text[6..], id, decorators, recorder),
            Some(b'C') if text.starts_with(b"Concurrent ") => self.phase(text, decorators, recorder),
            Some(b'U') if text.starts_with(b"User=") => {
                self.last_pause.into_iter().for_each(|(_, index)| common::cpu_times(text, index, recorder));
            }
            Some(b' ' | b'U') | None => {}
            Some(b'-') => _ = common::age(text, recorder),
            // Shenandoah's routine `Promotion failed, size 24, ...` is about one object, which stays young.
            _ if matches!(text.trim_ascii_end(), b"To-space exhausted" | b"Promotion failed") => {
                self.flags |= Flags::EVACUATION_FAILURE;
            }
            _ if [b"Garbage Collection (", &b"Major Collection ("[..], b"Minor Collection ("]
                .iter()
                .any(|it| text.starts_with(it)) =>
            {
                self.cycle(text, decorators, recorder);
            }
            _ if text.starts_with(b"Trigger") => self.shenandoah.trigger(text),
            _ => self.details.message(text, recorder),
        }
    }

    fn pause(&mut self, text: &[u8], id: u32, decorators: &[u8], recorder: &mut Recorder) {
        // With `gc*` each pause is announced first, in words alone.
        let words = text.iter().take_while(|byte| byte.is_ascii_alphabetic() || **byte == b' ').count();
        let title = Title::new(id, text[..words].trim_ascii_end());
        if text.ends_with(b")") && !text.contains(&b'>') || !text.iter().any(u8::is_ascii_digit) {
            recorder.recognised = true;
            return self.announcements.begin(title, recorder);
        }
        self.announcements.end(title);
        let Summary { name, remarks, heap, millis: Some(millis) } = Summary::parse(text) else {
            recorder.recognised = true;
            return recorder.unread();
        };
        let (mut kind, mut flags, collector) = classify(name, remarks);
        if collector == Some(Collector::Serial) {
            recorder.log.dialect = Dialect::NativeImage;
        }
        let is_shenandoah = collector.or(recorder.run().collector) == Some(Collector::Shenandoah);
        let has_cause = !is_shenandoah && matches!(collector, None | Some(Collector::G1 | Collector::Serial));
        let mut cause: &[u8] = b"";
        for text in parenthesised(remarks).filter(|_| has_cause) {
            match remark(text) {
                Some((other_kind, more)) => (kind, flags) = (other_kind.unwrap_or(kind), flags | more),
                None => cause = plain_cause(text),
            }
        }
        let stamp = decorators::stamp(decorators);
        if stamp.uptime.is_none() && id == 0 && self.last_pause.is_some_and(|(last, _)| last > 1) {
            recorder.start_of_jvm(stamp.later(-millis));
        }
        if let Some(inner) = self.take_nested(kind, id, millis, recorder) {
            (kind, flags) = (if inner.kind == Kind::Full { Kind::Full } else { kind }, flags | inner.flags);
        }
        let cause_name = recorder.name(cause);
        let event = recorder.event(kind, if kind == Kind::Full { b"Full" } else { name }, stamp, millis);
        (event.cause, event.flags, event.heap) =
            (cause_name, flags | std::mem::take(&mut self.flags), heap.unwrap_or(Occupancy::UNKNOWN));
        let own_name = event.name;
        if let Some((last_id, index)) = self.last_pause.replace((id, recorder.newest())) {
            let goes_on_with_cycle = id == last_id && recorder.log.events[index].name != own_name;
            recorder.pauses_in_sequence += usize::from(id.wrapping_sub(last_id) == 1 || goes_on_with_cycle);
        }
        if matches!(kind, Kind::Young | Kind::Mixed) {
            recorder.young_pause_id(id);
        }
        collector
            .or((cause == b"Ergonomics").then_some(Collector::Parallel))
            .into_iter()
            .for_each(|it| recorder.suggest(it));
        if is_shenandoah {
            self.shenandoah.pause(remarks, recorder);
        } else if collector == Some(Collector::Zgc) && self.announcements.is_empty() {
            self.zgc.note(self.generation, name, id, recorder);
        }
        heap.into_iter().for_each(|heap| self.attach_details(heap, recorder));
    }

    /// Serial and CMS run a full collection within a young one, and CMS a young one within a remark. The inner one has
    /// the higher id but ends first. It is taken back, since the outer one's time includes it.
    fn take_nested(&self, kind: Kind, id: u32, millis: f64, recorder: &mut Recorder) -> Option<crate::Event> {
        let (_, index) = self.last_pause.filter(|&(last, index)| last > id && index >= recorder.run().events.start)?;
        let inner = *recorder.log.events.get(index).filter(|inner| inner.millis <= millis)?;
        let is_nested = match (kind, inner.kind) {
            (Kind::Young, Kind::Full) => self.last_pause.is_some_and(|(last, _)| last == id + 1),
            (Kind::CyclePause, Kind::Young) => recorder.log.text(inner.cause) == "CMS Final Remark",
            _ => false,
        };
        let inner = is_nested.then(|| recorder.log.events.remove(index))?;
        recorder.nested_pauses += 1;
        let failure = if inner.kind == Kind::Full && recorder.run().collector == Some(Collector::Cms) {
            Flags::CONCURRENT_FAILURE
        } else {
            Flags::empty()
        };
        Some(crate::Event { flags: inner.flags | failure, ..inner })
    }

    fn attach_details(&mut self, heap: Occupancy, recorder: &mut Recorder) {
        let spaces = std::mem::take(&mut self.details).into_spaces(heap, recorder);
        recorder.attach(recorder.newest(), spaces);
    }

    fn phase(&mut self, text: &[u8], decorators: &[u8], recorder: &mut Recorder) {
        recorder.recognised = true;
        if text.starts_with(b"Concurrent mode failure") {
            self.flags |= Flags::CONCURRENT_FAILURE;
        }
        let Summary { name, heap, millis: Some(millis), .. } = Summary::parse(text) else { return };
        let event = recorder.event(Kind::Phase, name, decorators::stamp(decorators), millis);
        event.flags.set(Flags::ENDS_OLD_CYCLE, name == b"Concurrent Sweep");
        if let Some(heap) = heap.filter(|_| name == b"Concurrent cleanup") {
            event.heap = heap;
            self.shenandoah.cleanup(recorder);
        }
    }

    fn cycle(&mut self, text: &[u8], decorators: &[u8], recorder: &mut Recorder) {
        recorder.suggest(Collector::Zgc);
        let Summary { name, remarks, heap, millis } = Summary::parse(text);
        let Some(heap) = heap else {
            if text.contains(&b'>') {
                recorder.unread();
            }
            return;
        };
        let (cause, capacity) =
            (recorder.name(parenthesised(remarks).next().unwrap_or_default()), recorder.run().max_heap_bytes);
        // Without its header, the percentage beside the bigger size is all that a log says of the capacity.
        let percent = parse_after(&text[name.len() + remarks.len()..], "(", integer).filter(|&percent| percent >= 20);
        let capacity = capacity.map(|it| it as f32).or(percent.map(|percent| heap.before * 100.0 / percent as f32));
        let event = recorder.event(Kind::Cycle, name, decorators::stamp(decorators), millis.unwrap_or(0.0));
        (event.cause, event.heap) = (cause, Occupancy { capacity: capacity.unwrap_or(f32::NAN), ..heap });
        event.flags.set(Flags::SETTLES, !name.starts_with(b"Minor"));
        self.attach_details(heap, recorder);
    }

    #[inline]
    fn other_message(&mut self, text: &[u8], decorators: &[u8], recorder: &mut Recorder) -> bool {
        let (starts, stamp) = (|prefix: &str| text.strip_prefix(prefix.as_bytes()), || decorators::stamp(decorators));
        if let Some(name) = starts("Entering safepoint region: ") {
            name.clone_into(&mut self.safepoint);
        } else if starts("Leaving safepoint").or_else(|| starts("Application time: ")).is_some() {
            return !decorators.is_empty();
        } else if let Some(rest) = starts(STOPPED) {
            common::stopped(rest, &self.safepoint, stamp(), recorder);
        } else if let Some((rest, millis)) =
            starts("Safepoint \"").and_then(|rest| Some((rest, parse_after(rest, "Total:", duration)?)))
        {
            common::safepoint(&rest[..memchr::memchr(b'"', rest).unwrap_or(0)], stamp(), millis, recorder);
        } else if let Ok((_, (count, ()))) = (integer, word(DROPPED)).parse(text.trim_ascii_start()) {
            recorder.recognised = true;
            recorder.gap(Loss::Dropped, count, recorder.line);
        } else if let Some((_, millis)) =
            starts("Allocation Stall (").or_else(|| starts("Relocation Stall (")).and_then(final_duration)
        {
            recorder.event(Kind::Stall, &text[.."Allocation Stall".len()], stamp(), millis);
        } else if starts("Out Of Memory (").is_some() && self.first_id.is_some() {
            recorder.event(Kind::Stall, b"Out Of Memory", stamp(), 0.0).flags = Flags::OUT_OF_MEMORY;
        } else if let Some((_, collector)) =
            starts("Using ").and_then(|name| COLLECTORS.iter().find(|it| it.0.as_bytes() == name))
        {
            recorder.start_of_jvm(stamp());
            recorder.run().collector = Some(*collector);
        } else if starts("Initializing The Z Garbage Collector").is_some() {
            recorder.start_of_jvm(stamp());
        } else if let Some(Ok((_, bytes))) =
            starts("Heap Max Capacity: ").or_else(|| starts("Max Capacity: ")).map(size)
        {
            recorder.run().max_heap_bytes = Some(bytes.into());
        } else if let Some(Ok((_, bytes))) =
            starts("Heap Region Size: ").or_else(|| starts("Heap region size: ")).map(size)
        {
            recorder.start_of_jvm(stamp());
            recorder.run().region_bytes = Some(bytes.into());
        } else if text == b"Heap" && !decorators.is_empty() {
            // The JVM's last words.
            recorder.clock(stamp());
        } else if starts("Trigger").is_some() {
            // Without decorators this may as well be JDK 8's.
            self.shenandoah.trigger(text);
            return !decorators.is_empty();
        } else {
            return false;
        }
        true
    }
}

/// What a pause's name and remarks tell of it and of the collector.
#[inline]
pub(super) fn classify(name: &[u8], remarks: &[u8]) -> (Kind, Flags, Option<Collector>) {
    let g1 = || (find(remarks, "G1 ").is_some() || parenthesised(remarks).nth(1).is_some()).then_some(Collector::G1);
    match name {
        b"Young" => (Kind::Young, Flags::empty(), g1()),
        b"Full" => (Kind::Full, Flags::SETTLES, g1()),
        // Only a native image has these two names.
        b"Incremental GC" => (Kind::Young, Flags::empty(), Some(Collector::Serial)),
        b"Full GC" => (Kind::Full, Flags::SETTLES, Some(Collector::Serial)),
        b"Mixed" => (Kind::Mixed, Flags::empty(), Some(Collector::G1)),
        // In JDK 9 and 10 this is a young collection of G1's, and has a cause.
        b"Initial Mark" if !remarks.is_empty() => (Kind::Young, Flags::STARTS_CYCLE, Some(Collector::G1)),
        b"Initial Mark" => (Kind::CyclePause, Flags::STARTS_CYCLE, Some(Collector::Cms)),
        b"Cleanup" => (Kind::CyclePause, Flags::ENDS_OLD_CYCLE, Some(Collector::G1)),
        b"Degenerated GC" => (Kind::Degenerated, Flags::CONCURRENT_FAILURE, Some(Collector::Shenandoah)),
        b"Mark Start" | b"Mark End" | b"Relocate Start" => (Kind::CyclePause, Flags::empty(), Some(Collector::Zgc)),
        _ if name.starts_with(b"Init ") || name.starts_with(b"Final ") => {
            (Kind::CyclePause, Flags::empty(), Some(Collector::Shenandoah))
        }
        _ => (Kind::CyclePause, Flags::empty(), None),
    }
}
