//! A log that has been read.

use std::fmt;
use std::ops::Range;

use crate::event::{Event, Name, Occupancy, Space};

/// A garbage collector.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[expect(missing_docs, reason = "their own names")]
pub enum Collector {
    Serial,
    Parallel,
    Cms,
    G1,
    Zgc,
    Shenandoah,
    OpenJ9,
}

impl Collector {
    /// Its name for programs, and for people.
    pub fn names(self) -> (&'static str, &'static str) {
        match self {
            Self::Serial => ("serial", "Serial"),
            Self::Parallel => ("parallel", "Parallel"),
            Self::Cms => ("cms", "CMS"),
            Self::G1 => ("g1", "G1"),
            Self::Zgc => ("zgc", "ZGC"),
            Self::Shenandoah => ("shenandoah", "Shenandoah"),
            Self::OpenJ9 => ("openj9", "OpenJ9"),
        }
    }
}

/// One JVM's part of a log.
///
/// Times are seconds on one axis. It is the first JVM's uptime or, if the log has only dates, the time since its first
/// line. Each later JVM follows where the one before it ended.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Run {
    /// Its events.
    pub events: Range<usize>,
    /// From its start, or its first event if the log lacks the start, to its last line. None in a log without times.
    pub span: Option<(f64, f64)>,
    /// What to add to a time to get seconds since 1970, if the log has dates.
    pub epoch: Option<f64>,
    /// Its collector, if the log tells.
    pub collector: Option<Collector>,
    /// Its `-Xmx`, if the log tells.
    pub max_heap_bytes: Option<f64>,
    /// The size of G1's regions, if the log tells.
    pub region_bytes: Option<f64>,
}

/// A line of a log.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Place<'log> {
    /// The file's name, if the log has several.
    pub file: Option<&'log str>,
    /// Counted from 1.
    pub line: u32,
}

impl fmt::Display for Place<'_> {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(out, "line {}", self.line)?;
        self.file.map_or(Ok(()), |file| write!(out, " of {}", heapglass_report::code(file)))
    }
}

/// The bytes of one age that survived a young collection.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Survival {
    /// How many events came before it.
    pub event: u32,
    pub age: u8,
    pub bytes: f32,
}

/// The events of one or more files, in order of their ends.
#[derive(Clone, Debug, Default)]
pub struct Log {
    pub(crate) events: Vec<Event>,
    pub(crate) spaces: Vec<[Occupancy; 4]>,
    pub(crate) survivals: Vec<Survival>,
    pub(crate) names: Vec<String>,
    pub(crate) runs: Vec<Run>,
    /// Each file's name, and how many lines came before it.
    pub(crate) files: Vec<(String, u32)>,
    pub(crate) unread_lines: Vec<u32>,
    /// How many GC records were cut short or not understood.
    pub unread: u64,
    /// Whether the log ends in the form of JDK 8 and older, whose flags differ.
    pub is_legacy: bool,
    /// Files of a folder that are no GC logs.
    pub skipped_files: Vec<String>,
    /// Why some file could be read only in part.
    pub damage: Vec<String>,
}

impl Log {
    /// Every event.
    pub fn events(&self) -> &[Event] {
        &self.events
    }

    /// The JVMs that wrote it, in order.
    pub fn runs(&self) -> &[Run] {
        &self.runs
    }

    /// The names of the files that were read, in order of time.
    pub fn files(&self) -> impl Iterator<Item = &str> {
        self.files.iter().map(|(name, _)| name.as_str())
    }

    /// An event's name or cause.
    pub fn text(&self, name: Name) -> &str {
        &self.names[usize::from(name.0)]
    }

    /// A space around an event.
    pub fn space(&self, event: &Event, space: Space) -> Option<Occupancy> {
        self.spaces[event.spaces.checked_sub(1)? as usize][space as usize].known()
    }

    /// Where an event is: the line on which it ends.
    pub fn place(&self, event: &Event) -> Place<'_> {
        self.place_of_line(event.line)
    }

    /// Where the first few records are that were cut short or not understood.
    pub fn unread_places(&self) -> impl Iterator<Item = Place<'_>> {
        self.unread_lines.iter().map(|&line| self.place_of_line(line))
    }

    /// The time on the axis for seconds since 1970, if the log has dates.
    pub fn time_at(&self, epoch_seconds: f64) -> Option<f64> {
        let mut dated = self.runs.iter().filter_map(|run| Some((run.span?, epoch_seconds - run.epoch?))).peekable();
        let before_all = dated.peek()?.1;
        // Between two runs the axis stands still.
        Some(dated.rfind(|((start, _), time)| time >= start).map_or(before_all, |((_, end), time)| time.min(end)))
    }

    fn place_of_line(&self, line: u32) -> Place<'_> {
        let (name, before) = &self.files[self.files.partition_point(|(_, before)| *before < line).saturating_sub(1)];
        Place { file: (self.files.len() > 1).then_some(name), line: line - before }
    }
}
