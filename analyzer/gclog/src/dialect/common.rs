//! What HotSpot says in the same words in both of its dialects.

use nom::Parser;

use super::tokens::{decimal, duration, find, integer, parse_after, spaces, word};
use crate::event::{DUMP_CAUSES, Flags, Kind, Space};
use crate::log::Collector;
use crate::recorder::{Recorder, Stamp};

pub(super) const STOPPED: &str = "Total time for which application threads were stopped: ";

/// What the name before a size stands for.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Generation {
    Young,
    Space(Space),
}

/// The generation that a text starts with the name of, and the collector that gives itself away by that name.
#[inline]
pub(super) fn generation(text: &[u8]) -> Option<(Generation, Option<Collector>)> {
    const OLD: Generation = Generation::Space(Space::Old);
    const META: Generation = Generation::Space(Space::Metaspace);
    // Another thread's words may follow a name with nothing between.
    Some(match text {
        [b'D', ..] if text.starts_with(b"DefNew") => (Generation::Young, Some(Collector::Serial)),
        [b'T', ..] if text.starts_with(b"Tenured") => (OLD, Some(Collector::Serial)),
        [b'M', ..] if text.starts_with(b"Metaspace") => (META, None),
        [b'P', ..] if text.starts_with(b"PSYoungGen") => (Generation::Young, Some(Collector::Parallel)),
        [b'P', ..] if text.starts_with(b"ParOldGen") || text.starts_with(b"PSOldGen") => {
            (OLD, Some(Collector::Parallel))
        }
        [b'P', ..] if text.starts_with(b"ParNew") => (Generation::Young, Some(Collector::Cms)),
        [b'P', ..] if text.starts_with(b"Perm") || text.starts_with(b"PSPermGen") => (META, None),
        [b'C', ..] if text.starts_with(b"CMS Perm") => (META, Some(Collector::Cms)),
        [b'C', b'M', b'S', rest @ ..] if !rest.starts_with(b"-") => (OLD, Some(Collector::Cms)),
        [b'A', b'S', adaptive @ ..] if !adaptive.starts_with(b"A") => return generation(adaptive),
        _ => return None,
    })
}

/// What a remark in parentheses behind a pause's name says, if it is not the cause.
#[inline]
pub(super) fn remark(text: &[u8]) -> Option<(Option<Kind>, Flags)> {
    Some(match text {
        b"mixed" | b"Mixed" | b"partial" => (Some(Kind::Mixed), Flags::empty()),
        b"initial-mark" | b"Concurrent Start" => (None, Flags::STARTS_CYCLE),
        b"to-space exhausted" | b"to-space overflow" | b"promotion failed" => (None, Flags::EVACUATION_FAILURE),
        b"concurrent mode failure" => (None, Flags::CONCURRENT_FAILURE),
        // A region that native code has pinned stays where it is, and that is no shortage.
        b"young" | b"Normal" | b"Prepare Mixed" | b"concurrent mode interrupted" | b"Evacuation Failure: Pinned" => {
            (None, Flags::empty())
        }
        _ if text.starts_with(b"Evacuation Failure") => (None, Flags::EVACUATION_FAILURE),
        _ => return None,
    })
}

/// `- age   1:    2226304 bytes,    2226304 total`.
pub(super) fn age(text: &[u8], recorder: &mut Recorder) -> bool {
    let parsed = (word("- age"), spaces, integer, word(":"), spaces, decimal, word(" bytes")).parse(text);
    parsed.map(|(_, (.., age, (), (), bytes, ()))| recorder.survival(age.min(255) as u8, bytes)).is_ok()
}

/// The text behind [`STOPPED`].
pub(super) fn stopped(text: &[u8], name: &[u8], stamp: Stamp, recorder: &mut Recorder) {
    if let Ok((_, millis)) = duration(text) {
        safepoint(name, stamp, millis, recorder);
    }
}

/// Records a stop. JDK 8 does not name its stops, but a dump's shows by the collection in it or the words before it.
pub(super) fn safepoint(name: &[u8], stamp: Stamp, millis: f64, recorder: &mut Recorder) {
    let log = &recorder.log;
    let collection = log.events.last().filter(|event| event.kind == Kind::Full);
    let is_for_dump = matches!(name, b"HeapDumper" | b"GC_HeapInspection")
        || (name.is_empty() && recorder.is_dumping)
        || (name.is_empty() && collection.is_some_and(|event| DUMP_CAUSES.contains(&log.text(event.cause))));
    recorder.is_dumping = false;
    recorder.event(Kind::Safepoint, name, stamp, millis).flags.set(Flags::HEAP_DUMP, is_for_dump);
}

/// A cause as HotSpot spells it since JDK 7.
#[inline]
pub(super) fn plain_cause(cause: &[u8]) -> &[u8] {
    match cause {
        b"System" | b"java.lang.System.gc()" => b"System.gc()",
        other => other.trim_ascii_end(),
    }
}

/// `user=0.01 sys=0.00, real=0.08 secs`, or `User=0.01s Sys=0.00s Real=0.08s`.
pub(super) fn cpu_times(text: &[u8], pause: usize, recorder: &mut Recorder) {
    let mut numbers =
        memchr::memchr_iter(b'=', text).filter_map(|at| decimal(&text[at + 1..]).ok()).map(|(_, number)| number);
    if let (Some(user), Some(system), Some(real)) = (numbers.next(), numbers.next(), numbers.next()) {
        recorder.cpu_times(pause, user + system, real);
    }
}

/// What Shenandoah's lines mean for each other.
#[derive(Debug, Default)]
pub(super) struct Shenandoah {
    trigger: &'static str,
    /// The newest clean-up of this cycle.
    cleanup: Option<usize>,
    is_young_cycle: bool,
}

impl Shenandoah {
    /// The text behind `Trigger`. Its figures are left out, so that causes can be counted.
    pub fn trigger(&mut self, text: &[u8]) {
        const CAUSES: [(&str, &str); 9] = [
            ("System.gc()", "System.gc()"),
            ("Clear Soft References", "Metadata GC Clear Soft References"),
            ("Metadata GC", "Metadata GC Threshold"),
            ("Allocation Failure", "Allocation Failure"),
            ("Learning", "Learning"),
            ("Average GC time", "Allocation rate"),
            ("Time since last GC", "Timer"),
            ("Free (", "Free space"),
            ("GC request", "Request"),
        ];
        self.trigger =
            CAUSES.iter().find(|(sign, _)| find(text, sign).is_some()).map_or("Heuristic", |(_, cause)| cause);
    }

    /// Notes the pause that was just recorded, with the text behind its name.
    pub fn pause(&mut self, remarks: &[u8], recorder: &mut Recorder) {
        let (index, cause) = (recorder.newest(), recorder.name(std::mem::take(&mut self.trigger).as_bytes()));
        let event = &mut recorder.log.events[index];
        event.cause = if cause == crate::Name::default() { event.cause } else { cause };
        if recorder.log.names[usize::from(event.name.0)].starts_with("Init Mark") {
            event.flags |= Flags::STARTS_CYCLE;
            self.cleanup = None;
        }
        self.is_young_cycle = ["(Young)", "(YOUNG)", "(Old)", "(OLD)"].iter().any(|it| find(remarks, it).is_some());
        event
            .flags
            .set(Flags::SETTLES, event.kind == Kind::Full || (event.kind == Kind::Degenerated && !self.is_young_cycle));
    }

    /// Notes the clean-up that was just recorded. A cycle may have two, and its last leaves the live set.
    pub fn cleanup(&mut self, recorder: &mut Recorder) {
        let index = recorder.newest();
        match self.cleanup.replace(index) {
            Some(earlier) => recorder.log.events[earlier].flags -= Flags::SETTLES | Flags::SKIPS_EVACUATION,
            None => recorder.log.events[index].flags |= Flags::SKIPS_EVACUATION,
        }
        recorder.log.events[index].flags.set(Flags::SETTLES, !self.is_young_cycle);
    }
}

/// G1's region size from the summary of the heap.
pub(super) fn region_size(text: &[u8], recorder: &mut Recorder) {
    if let Some(bytes) = parse_after(text, "region size", super::tokens::size) {
        recorder.run().region_bytes = Some(bytes.into());
    }
}
