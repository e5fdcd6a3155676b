//! OpenJ9's `-verbose:gc`: XML with an element a line, and no end while the JVM runs. So it is read line by line.

mod old;

use jiff::civil::DateTime;
use jiff::tz::Offset;

use super::tokens::{after, date, decimal};
use crate::event::{Flags, Kind, Occupancy, Space};
use crate::log::{Collector, Dialect};
use crate::recorder::{Recorder, Spaces, Stamp};

#[derive(Debug, Default)]
pub(super) struct OpenJ9 {
    section: Option<Section>,
    old_pause: Option<old::Pause>,
}

/// From `exclusive-start` to `exclusive-end`: one pause, of one or more collections.
#[derive(Debug)]
struct Section {
    line: u32,
    kind: Kind,
    name: Vec<u8>,
    cause: &'static str,
    flags: Flags,
    heap: Occupancy,
    spaces: Spaces,
    /// Whether the sizes that follow are from after a collection; none where they are of something else.
    is_after: Option<bool>,
}

fn attribute<'a>(line: &'a [u8], name_and_quote: &str) -> Option<&'a [u8]> {
    let value = after(line, name_and_quote)?;
    Some(&value[..memchr::memchr(b'"', value)?])
}

fn number(line: &[u8], name_and_quote: &str) -> Option<f64> {
    decimal(attribute(line, name_and_quote)?).ok().map(|(_, number)| number)
}

pub(super) fn stamp(line: &[u8]) -> Stamp {
    let text = attribute(line, "timestamp=\"").unwrap_or_default();
    Stamp { uptime: None, date: date(text).ok().map(|(_, seconds)| seconds).or_else(|| old_date(text)) }
}

/// `Mar 25 22:40:24 2010`, before which the oldest versions have the day of the week.
fn old_date(text: &[u8]) -> Option<f64> {
    let text = str::from_utf8(text).ok()?;
    let civil = ["%b %d %T %Y", "%a %b %d %T %Y"].iter().find_map(|form| DateTime::strptime(form, text).ok())?;
    Some(Offset::UTC.to_timestamp(civil).ok()?.as_second() as f64)
}

impl OpenJ9 {
    /// Takes a line, if it is an element.
    #[inline]
    pub fn line(&mut self, line: &[u8], recorder: &mut Recorder) -> bool {
        let Some(element) = line.strip_prefix(b"<") else { return false };
        let name = &element[..memchr::memchr2(b' ', b'>', element).unwrap_or(element.len())];
        if let Some(pause) = old::Pause::start(name, line, recorder.line) {
            self.abandon(recorder);
            self.old_pause = Some(pause);
            return true;
        } else if self.old_pause.is_some() && name != b"verbosegc" {
            if let Some(pause) = self.old_pause.take_if(|pause| pause.element(name, line)) {
                pause.finish(recorder);
            }
            return true;
        }
        match name {
            b"verbosegc" if attribute(line, "version=\"").is_some() => {
                self.abandon(recorder);
                recorder.suggest(Collector::OpenJ9);
                recorder.log.dialect = Dialect::OpenJ9;
            }
            b"/af" | b"/sys" if recorder.recognised => recorder.unstarted(),
            // Metronome sums its many short pauses up.
            b"gc" | b"gc-op" if matches!(attribute(line, " type=\""), Some(b"heartbeat" | b"synchgc")) => {
                recorder.suggest(Collector::OpenJ9);
                recorder.unread();
            }
            b"initialized" if stamp(line).date.is_some() => {
                self.abandon(recorder);
                recorder.start_of_jvm(stamp(line));
                recorder.suggest(Collector::OpenJ9);
            }
            b"attribute" if attribute(line, "name=\"") == Some(b"maxHeapSize") => {
                let digits = attribute(line, "value=\"0x").and_then(|it| str::from_utf8(it).ok());
                recorder.run().max_heap_bytes =
                    digits.and_then(|it| u64::from_str_radix(it, 16).ok()).map(|bytes| bytes as f64);
            }
            b"exclusive-start" => {
                self.abandon(recorder);
                let (name, spaces, flags) = Default::default();
                let heap = Occupancy::UNKNOWN;
                self.section = Some(Section {
                    line: recorder.line,
                    kind: Kind::CyclePause,
                    name,
                    cause: "",
                    flags,
                    heap,
                    spaces,
                    is_after: None,
                });
            }
            b"exclusive-end" => match (self.section.take(), number(line, "durationms=\"")) {
                (Some(section), Some(millis)) => section.finish(stamp(line), millis, recorder),
                (Some(_), None) => recorder.unread(),
                (None, _) => recorder.unstarted(),
            },
            b"concurrent-end" => {
                if let Some(millis) = number(line, "durationms=\"") {
                    recorder.event(Kind::Phase, attribute(line, "type=\"").unwrap_or_default(), stamp(line), millis);
                }
            }
            name => self.section.iter_mut().for_each(|section| section.element(name, line)),
        }
        true
    }

    /// Drops a section that never ended.
    pub fn abandon(&mut self, recorder: &mut Recorder) {
        if let Some(section) = self.section.take() {
            recorder.unfinished(section.line);
        }
        if let Some(pause) = self.old_pause.take() {
            recorder.unfinished(pause.line);
        }
    }
}

impl Section {
    fn element(&mut self, name: &[u8], line: &[u8]) {
        let of_type = || attribute(line, " type=\"").unwrap_or_default();
        match name {
            b"af-start" => self.cause = "Allocation Failure",
            b"sys-start" if attribute(line, "reason=\"").is_none_or(|reason| reason == b"explicit") => {
                self.cause = "System.gc()";
            }
            b"sys-start" => self.cause = "Request",
            b"gc-start" if self.kind != Kind::Full => {
                self.kind = match of_type() {
                    b"global" | b"global garbage collect" => Kind::Full,
                    b"scavenge" | b"partial gc" => Kind::Young,
                    _ => Kind::CyclePause,
                };
                (self.name, self.is_after) = (of_type().to_vec(), Some(false));
            }
            b"gc-end" => self.is_after = Some(true),
            b"/gc-start" | b"/gc-end" => self.is_after = None,
            b"copy-failed" if of_type() == b"tenure" => self.flags |= Flags::EVACUATION_FAILURE,
            b"concurrent-aborted" | b"concurrent-halted" if self.cause != "System.gc()" => {
                self.flags |= Flags::CONCURRENT_FAILURE;
            }
            b"mem-info" => note(&mut self.heap, line, self.is_after),
            b"mem" => {
                let space = match of_type() {
                    b"allocate" | b"eden" => Space::Eden,
                    b"tenure" => Space::Old,
                    _ => return,
                };
                note(self.spaces.each[space as usize].get_or_insert(Occupancy::UNKNOWN), line, self.is_after);
            }
            _ => {}
        }
    }

    fn finish(self, end: Stamp, millis: f64, recorder: &mut Recorder) {
        let cause = recorder.name(self.cause.as_bytes());
        let event =
            recorder.event(self.kind, if self.name.is_empty() { b"exclusive" } else { &self.name }, end, millis);
        (event.cause, event.flags, event.heap) = (cause, self.flags, self.heap);
        event.flags.set(Flags::SETTLES, self.kind == Kind::Full);
        recorder.suggest(Collector::OpenJ9);
        recorder.log.dialect = Dialect::OpenJ9;
        recorder.attach(recorder.newest(), self.spaces);
    }
}

/// The log gives what is free. Of several collections in a pause, the first has the size before and the last after.
fn note(occupancy: &mut Occupancy, line: &[u8], is_after: Option<bool>) {
    let Some((total, free)) = number(line, "total=\"").zip(number(line, "free=\"")) else { return };
    let used = (total - free).max(0.0) as f32;
    match is_after {
        Some(true) => (occupancy.after, occupancy.capacity) = (used, total as f32),
        Some(false) if occupancy.before.is_nan() => occupancy.before = used,
        _ => {}
    }
}
