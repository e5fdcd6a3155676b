//! GraalVM's native images before JDK 21, with `-XX:+PrintGC` or `-XX:+VerboseGC`. Later ones log in the unified form.
//!
//! ```text
//! [[47201169170742 GC: before  epoch: 1  cause: CollectOnAllocation]
//! [Incremental GC (CollectOnAllocation) 262144K->24576K, 0.0085210 secs]
//!  [47201177701867 GC: after   epoch: 1  cause: CollectOnAllocation  policy: by space and time  type: incremental
//!   collection time: 8521061 nanoSeconds]]
//! ```
//!
//! `PrintGC` gives the second line and `VerboseGC` the others. With `PrintGCTimeStamps` each starts with `N msec: `.

use nom::Parser;
use nom::branch::alt;
use nom::combinator::value;

use super::common::plain_cause;
use super::tokens::{after, decimal, final_duration, find, find_transition, parenthesised, parse_after, word};
use crate::event::{Flags, Kind, Occupancy};
use crate::log::{Collector, Dialect};
use crate::recorder::{Recorder, Stamp};

#[derive(Debug, Default)]
pub(super) struct NativeImage {
    /// The line and the time of a `before` whose pause is not recorded yet.
    begun: Option<(u32, f64)>,
    /// A pause whose length is only the difference of two stamps so far.
    estimated: Option<usize>,
}

impl NativeImage {
    /// Takes the text behind a bracket, if it is of this dialect. Returns where to go on.
    #[inline]
    pub fn bracket<'a>(&mut self, text: &'a [u8], recorder: &mut Recorder) -> Option<&'a [u8]> {
        if !matches!(text, [b'I' | b'F' | b'H' | b'0'..=b'9', ..]) {
            return None;
        }
        let per_second = alt((value(1e3, word(" msec: ")), value(1e9, word(" "))));
        let (words, seconds) = match (decimal, per_second).parse(text) {
            Ok((words, (count, per_second))) => (words.trim_ascii_start(), Some(count / per_second)),
            Err(_) => (text, None),
        };
        let (inside, rest) = words.split_at(memchr::memchr(b']', words).unwrap_or(words.len()));
        if inside.starts_with(b"GC: before ") {
            self.abandon(recorder);
            self.begun = Some((recorder.line, seconds?));
        } else if inside.starts_with(b"GC: after ") {
            self.after(inside, seconds?, recorder);
        } else if inside.starts_with(b"Heap policy parameters") {
            recorder.start_of_jvm(Stamp::default());
        } else {
            self.summary(inside, seconds, recorder)?;
        }
        Some(rest.strip_prefix(b"]").unwrap_or(rest))
    }

    /// Takes a line that opens no bracket, if it is of this dialect.
    #[inline]
    pub fn plain_line(&mut self, line: &[u8], recorder: &mut Recorder) -> bool {
        if line.starts_with(b"collection time: ") {
            if let Some((index, nanos)) = self.estimated.take().zip(parse_after(line, ":", decimal)) {
                recorder.log.events[index].millis = nanos / 1e6;
            }
            true
        } else if line.starts_with(b"MaximumHeapSize: ") && recorder.recognised {
            recorder.run().max_heap_bytes = parse_after(line, ":", decimal);
            true
        } else {
            false
        }
    }

    /// Drops a collection that never ended.
    pub fn abandon(&mut self, recorder: &mut Recorder) {
        if let Some((line, _)) = self.begun.take() {
            recorder.unfinished(line);
        }
    }

    fn summary(&mut self, text: &[u8], seconds: Option<f64>, recorder: &mut Recorder) -> Option<()> {
        let name = alt((value(Kind::Young, word("Incremental GC ")), value(Kind::Full, word("Full GC ")))).parse(text);
        let (rest, kind) = name.ok()?;
        let heap = find_transition(rest);
        // HotSpot has a `Full GC` too, but gives the heap's capacity.
        if kind == Kind::Full && seconds.is_none() && (rest.contains(&b'[') || heap?.capacity().is_some()) {
            return None;
        }
        let begun = self.begun.take();
        let Some((_, millis)) = final_duration(rest) else {
            recorder.unread();
            return Some(());
        };
        let end = seconds.or(begun.map(|(_, start)| start + millis / 1000.0));
        record(kind, parenthesised(rest).next().unwrap_or_default(), end, millis, heap, recorder);
        Some(())
    }

    fn after(&mut self, text: &[u8], seconds: f64, recorder: &mut Recorder) {
        self.estimated = None;
        let Some((_, start)) = self.begun.take() else { return };
        let kind = if find(text, "type: complete").is_some() { Kind::Full } else { Kind::Young };
        let cause = after(text, "cause: ").unwrap_or_default();
        let cause = &cause[..find(cause, "  ").unwrap_or(cause.len())];
        record(kind, cause, Some(seconds), (seconds - start).max(0.0) * 1000.0, None, recorder);
        self.estimated = Some(recorder.newest());
    }
}

fn record(kind: Kind, cause: &[u8], end: Option<f64>, millis: f64, heap: Option<Occupancy>, recorder: &mut Recorder) {
    let cause = recorder.name(plain_cause(cause));
    let name: &[u8] = if kind == Kind::Full { b"Full" } else { b"Incremental GC" };
    let event = recorder.event(kind, name, Stamp { uptime: end, date: None }, millis);
    event.cause = cause;
    event.heap = heap.unwrap_or(Occupancy::UNKNOWN);
    event.flags.set(Flags::SETTLES, kind == Kind::Full);
    recorder.suggest(Collector::Serial);
    recorder.log.dialect = Dialect::NativeImage;
}
