//! `-verbose:gc` and `-XX:+PrintGCDetails`, up to JDK 8: nested brackets, not lines.
//!
//! A record may span many lines, and other threads write into the middle of it. So this follows the brackets across
//! lines, and lifts out whole whatever a concurrent thread has put between them.

mod record;
mod stamps;

use self::record::Record;
pub(super) use self::stamps::{at_end as stamp_at_end, start_at_end as start_of_stamps};
use super::common::{self, STOPPED, Shenandoah};
use super::native_image::NativeImage;
use super::tokens::{decimal, final_duration, find, find_transition, parse_after, transition};
use crate::event::{Flags, Kind, Occupancy, Space};
use crate::log::{Collector, Dialect};
use crate::recorder::{Recorder, Spaces, Stamp};

const FLAGS: [(&str, Collector); 6] = [
    ("+UseConcMarkSweepGC", Collector::Cms),
    ("+UseG1GC", Collector::G1),
    ("+UseParallelGC", Collector::Parallel),
    ("+UseParallelOldGC", Collector::Parallel),
    ("+UseSerialGC", Collector::Serial),
    ("+UseShenandoahGC", Collector::Shenandoah),
];

#[derive(Debug, Default)]
pub(super) struct Legacy {
    record: Option<Record>,
    /// The pause that has just ended, to which G1's details and the processor's times belong.
    last_pause: Option<usize>,
    shenandoah: Shenandoah,
    /// Its old form has brackets too.
    native_image: NativeImage,
    is_rotated_file: bool,
}

/// Whether a bracket between these two texts opens a pause.
pub(super) fn opens_record(before: &[u8], text: &[u8]) -> bool {
    Record::opening(before, text).is_some()
}

impl Legacy {
    /// Takes a line, and says whether it had anything of this dialect.
    #[inline]
    pub fn line(&mut self, line: &[u8], recorder: &mut Recorder) -> bool {
        let (events, was_open, mut rest) = (recorder.log.events.len(), self.record.is_some(), line);
        if !was_open && self.native_image.plain_line(line, recorder) {
            return true;
        }
        while let Some(at) = memchr::memchr2(b'[', b']', rest) {
            let (text, after) = (&rest[..at], &rest[at + 1..]);
            self.record.iter_mut().for_each(|record| record.text(text));
            rest = if rest[at] == b'[' { self.open(text, after, recorder) } else { self.close(text, after, recorder) };
        }
        if !rest.is_empty() && !self.plain_text(rest, rest.len() == line.len(), recorder) {
            self.record.iter_mut().for_each(|record| record.text(rest));
        }
        self.record.iter_mut().for_each(Record::end_line);
        recorder.log.events.len() > events || (self.record.is_some() && !was_open)
    }

    /// Drops a record that never ended.
    pub fn abandon(&mut self, recorder: &mut Recorder) {
        self.native_image.abandon(recorder);
        if let Some(record) = self.record.take() {
            recorder.unfinished(record.line);
        }
    }

    /// A bracket opens between `before` and `text`. Returns where to go on.
    #[inline]
    fn open<'a>(&mut self, before: &[u8], text: &'a [u8], recorder: &mut Recorder) -> &'a [u8] {
        if self.record.is_none()
            && let Some(rest) = self.native_image.bracket(text, recorder)
        {
            return rest;
        }
        if let Some(opening) = Record::opening(before, text)
            .filter(|it| !self.record.as_ref().is_some_and(|outer| outer.may_nest && it.0 == Kind::Young))
        {
            self.abandon(recorder);
            self.record = Some(Record::new(text, opening, stamps::at_end(before), recorder));
            return opening.2;
        }
        if let Some(end) = memchr::memchr2(b'[', b']', text).filter(|&end| text[end] == b']')
            && self.whole_bracket(before, &text[..end], recorder)
        {
            return &text[end + 1..];
        }
        // A range of addresses closes with a parenthesis.
        if let Some(record) = self.record.as_mut().filter(|_| !text.starts_with(b"0x")) {
            record.open(text);
        }
        text
    }

    #[inline]
    fn close<'a>(&mut self, text: &[u8], after: &'a [u8], recorder: &mut Recorder) -> &'a [u8] {
        if let Some(millis) = self.record.as_mut().and_then(|record| record.close(text)) {
            self.record.take().into_iter().for_each(|record| record.finish(millis, recorder));
            self.last_pause = Some(recorder.newest());
        } else if self.record.is_none()
            && text.ends_with(b" secs")
            && (after.starts_with(b" [Times") || (after.is_empty() && find_transition(text).is_some()))
        {
            recorder.unstarted();
        }
        after
    }

    /// Takes a bracket that has none inside it, if it stands for itself.
    #[inline]
    fn whole_bracket(&mut self, before: &[u8], text: &[u8], recorder: &mut Recorder) -> bool {
        let starts = |prefix: &str| text.strip_prefix(prefix.as_bytes());
        if starts("Times: ").is_some() {
            self.last_pause
                .take()
                .filter(|_| self.record.is_none())
                .into_iter()
                .for_each(|pause| common::cpu_times(text, pause, recorder));
        } else if let Some(phase) = starts("CMS-concurrent-").or_else(|| starts("GC concurrent-")) {
            self.last_pause = self.last_pause.filter(|_| text[0] == b'G');
            concurrent_phase(phase, stamps::at_end(before), recorder);
            recorder.suggest(if text[0] == b'G' { Collector::G1 } else { Collector::Cms });
        } else if starts("Pause ").or_else(|| starts("Concurrent ")).is_some() {
            return self.shenandoah(text, stamps::at_end(before), recorder);
        } else if let Some(pause) = self.last_pause.filter(|_| self.record.is_none() && is_g1_detail(text)) {
            g1_details(text, pause, recorder);
        } else {
            // Outside a record, no other bracket matters.
            return self.record.is_none();
        }
        true
    }

    /// Shenandoah's backport has a form of its own, `[Pause Init Mark, 1.715 ms]`, stamped at its end.
    fn shenandoah(&mut self, text: &[u8], stamp: Stamp, recorder: &mut Recorder) -> bool {
        let Some((words, millis)) =
            final_duration(text).and_then(|(words, millis)| Some((words.strip_suffix(b", ")?, millis)))
        else {
            return false;
        };
        let (name, remarks) =
            words.split_at(words.iter().position(|byte| *byte == b'(' || byte.is_ascii_digit()).unwrap_or(words.len()));
        let (kind, name) = match name.trim_ascii_end().strip_prefix(b"Pause ") {
            Some(name @ b"Full") => (Kind::Full, name),
            Some(name @ b"Degenerated GC") => (Kind::Degenerated, name),
            Some(name) => (Kind::CyclePause, name),
            None => (Kind::Phase, name.trim_ascii_end()),
        };
        let event = recorder.event(kind, name, stamp, millis);
        event.flags.set(Flags::CONCURRENT_FAILURE, kind == Kind::Degenerated);
        if matches!(kind, Kind::Full | Kind::Degenerated) || name == b"Concurrent cleanup" {
            event.heap = find_transition(remarks).unwrap_or(Occupancy::UNKNOWN);
        }
        if kind.is_pause() {
            self.shenandoah.pause(remarks, recorder);
        } else if name == b"Concurrent cleanup" {
            self.shenandoah.cleanup(recorder);
        }
        recorder.log.dialect = Dialect::Legacy;
        recorder.suggest(Collector::Shenandoah);
        true
    }

    /// Takes text with no bracket behind it, if it is a message of its own.
    #[inline]
    fn plain_text(&mut self, text: &[u8], is_whole_line: bool, recorder: &mut Recorder) -> bool {
        if let Some(at) = (text.len() > STOPPED.len()).then(|| find(text, "Total time for")).flatten() {
            common::stopped(
                text.get(at + STOPPED.len()..).unwrap_or_default(),
                b"",
                stamps::at_end(&text[..at]),
                recorder,
            );
        } else if !is_whole_line {
            return false;
        } else if text.starts_with(b"CommandLine flags: ") {
            self.header(text, recorder);
        } else if text.starts_with(b"region size") {
            common::region_size(text, recorder);
        } else if text.starts_with(b"Trigger") {
            self.shenandoah.trigger(text);
        } else if find(text, " GC log file created").is_some() {
            self.is_rotated_file = true;
        } else if text.starts_with(b"Dumping heap to ") {
            recorder.is_dumping = true;
        } else {
            return common::age(text, recorder);
        }
        true
    }

    /// JDK 8 repeats its header at the top of each rotated file, where it is no new start.
    fn header(&mut self, flags: &[u8], recorder: &mut Recorder) {
        self.abandon(recorder);
        if !std::mem::take(&mut self.is_rotated_file) {
            recorder.start_of_jvm(Stamp { uptime: find(flags, "+PrintGCTimeStamps").map(|_| 0.0), date: None });
            // Only a record's own stamp has the date that files are ordered by.
            recorder.first_stamp = None;
        }
        let run = recorder.run();
        run.collector = FLAGS.iter().find(|(flag, _)| find(flags, flag).is_some()).map(|it| it.1).or(run.collector);
        run.max_heap_bytes = parse_after(flags, ":MaxHeapSize=", decimal);
        recorder.log.dialect = Dialect::Legacy;
    }
}

/// `mark: 0.016/0.020 secs`, of which the second is the clock's; `mark-end, 0.028 secs`; or a start, which is no event.
fn concurrent_phase(text: &[u8], stamp: Stamp, recorder: &mut Recorder) {
    let Some(end) = memchr::memchr2(b':', b',', text) else { return };
    let Some(seconds) = parse_after(text, "/", decimal).or_else(|| parse_after(text, ",", decimal)) else { return };
    let name = text[..end].strip_suffix(b"-end").unwrap_or(&text[..end]);
    let event = recorder.event(Kind::Phase, &[b"Concurrent ", name].concat(), stamp, seconds * 1000.0);
    event.flags.set(Flags::ENDS_OLD_CYCLE, name == b"sweep");
}

fn is_g1_detail(text: &[u8]) -> bool {
    text.starts_with(b"Eden: ") || text.starts_with(b"Metaspace: ") || text.starts_with(b" ")
}

/// G1 gives sizes on a line behind the pause: `Eden: … Survivors: … Heap: …`, or in JDK 6 and 7 the heap's alone.
fn g1_details(text: &[u8], pause: usize, recorder: &mut Recorder) {
    let (mut spaces, part) = (Spaces::default(), |name| parse_after(text, name, transition));
    let heap = if text.starts_with(b"Eden: ") {
        spaces.each = [part("Eden:"), part("Survivors:"), None, None];
        recorder.suggest(Collector::G1);
        part("Heap:")
    } else if text.starts_with(b"Metaspace: ") {
        spaces.each[Space::Metaspace as usize] = part(":");
        None
    } else {
        part(" ")
    };
    if let Some(event) = recorder.log.events.get_mut(pause) {
        event.heap = heap.unwrap_or(event.heap);
        recorder.attach(pause, spaces);
    }
}
