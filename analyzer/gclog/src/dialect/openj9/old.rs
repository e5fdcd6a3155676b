//! The XML of IBM's J9 up to Java 6. A pause is an `af`, a `sys`, a `con` that collects, or an `increment`.

use super::{attribute, number, stamp};
use crate::event::{Flags, Kind, Occupancy, Space};
use crate::log::{Collector, Dialect};
use crate::recorder::{Recorder, Spaces, Stamp};

#[derive(Debug)]
pub(super) struct Pause {
    pub line: u32,
    start: Stamp,
    kind: Kind,
    name: Vec<u8>,
    cause: &'static str,
    flags: Flags,
    /// The nursery, and the tenured space.
    spaces: [Option<Occupancy>; 2],
    has_collected: bool,
    is_in_collection: bool,
    millis: Option<f64>,
}

impl Pause {
    /// The pause that an element starts, if it starts one.
    pub fn start(element: &[u8], line: &[u8], line_number: u32) -> Option<Self> {
        let cause = match element {
            b"af" => "Allocation Failure",
            b"sys" => "System.gc()",
            b"con" if attribute(line, "event=\"")? == b"collection" => "Concurrent mark",
            b"increment" => "",
            _ => return None,
        };
        attribute(line, "timestamp=\"")?;
        Some(Self {
            line: line_number,
            start: stamp(line),
            kind: Kind::CyclePause,
            name: element.to_vec(),
            cause,
            flags: Flags::empty(),
            spaces: [None; 2],
            has_collected: false,
            is_in_collection: false,
            millis: None,
        })
    }

    /// Takes an element within the pause, and says whether it is the pause's last.
    pub fn element(&mut self, element: &[u8], line: &[u8]) -> bool {
        match element {
            b"gc" => {
                self.is_in_collection = true;
                self.has_collected = true;
                if self.kind != Kind::Full {
                    self.name = attribute(line, "type=\"").unwrap_or_default().to_vec();
                    self.kind = if self.name == b"global" { Kind::Full } else { Kind::Young };
                }
            }
            b"/gc" => self.is_in_collection = false,
            // A scavenge has a time of its own. The pause's includes it, and the wait for all threads to stop.
            b"time" if !self.is_in_collection => self.millis = number(line, "totalms=\"").or(self.millis),
            b"nursery" => self.sizes(0, line),
            b"tenured" => self.sizes(1, line),
            b"failed" if attribute(line, "type=\"") == Some(b"tenured") => self.flags |= Flags::EVACUATION_FAILURE,
            b"/af" | b"/sys" | b"/increment" => return true,
            b"/con" => return self.millis.is_some(),
            _ => {}
        }
        false
    }

    /// Those behind the collection have the allocation in them that caused it, and are not used.
    fn sizes(&mut self, space: usize, line: &[u8]) {
        let Some((total, free)) = number(line, "totalbytes=\"").zip(number(line, "freebytes=\"")) else { return };
        let used = (total - free).max(0.0) as f32;
        let occupancy = self.spaces[space].get_or_insert(Occupancy::UNKNOWN);
        if self.is_in_collection {
            occupancy.after = used;
            occupancy.capacity = total as f32;
        } else if !self.has_collected {
            occupancy.before = used;
        }
    }

    pub fn finish(self, recorder: &mut Recorder) {
        let Some(millis) = self.millis else { return recorder.unread() };
        let cause = recorder.name(self.cause.as_bytes());
        let event = recorder.event(self.kind, &self.name, self.start.later(millis), millis);
        event.cause = cause;
        event.flags = self.flags;
        event.flags.set(Flags::SETTLES, self.kind == Kind::Full);
        event.heap = self.spaces.into_iter().flatten().reduce(Occupancy::with).unwrap_or(Occupancy::UNKNOWN);
        let mut spaces = Spaces::default();
        [spaces.each[Space::Eden as usize], spaces.each[Space::Old as usize]] = self.spaces;
        recorder.attach(recorder.newest(), spaces);
        recorder.suggest(Collector::OpenJ9);
        recorder.log.dialect = Dialect::OpenJ9;
    }
}
