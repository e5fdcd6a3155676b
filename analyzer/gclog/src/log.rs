//! A log that has been read.

use std::fmt;
use std::ops::Range;

use crate::event::{Event, Name, Occupancy, Space};
use crate::gap::{Gap, Loss};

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

/// The forms of log that take different flags.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Dialect {
    /// HotSpot since JDK 9.
    #[default]
    Unified,
    /// HotSpot up to JDK 8.
    Legacy,
    /// A native image of GraalVM's.
    NativeImage,
    /// OpenJ9, or IBM's J9.
    OpenJ9,
    /// A recording of Flight Recorder's.
    Recording,
}

impl Dialect {
    /// The flags with which such a JVM writes a log that has everything.
    pub fn recommended_flags(self) -> &'static str {
        match self {
            Self::Unified | Self::Recording => "-Xlog:gc*,safepoint:file=gc.log:time,uptime,level,tags",
            Self::Legacy => {
                "-Xloggc:gc.log -XX:+PrintGCDetails -XX:+PrintGCDateStamps -XX:+PrintGCApplicationStoppedTime"
            }
            Self::NativeImage => "-XX:+PrintGC -XX:+VerboseGC",
            Self::OpenJ9 => "-Xverbosegclog:gc.xml",
        }
    }
}

/// A log from one start of its JVM to the next.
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
    /// Whether the log's flags leave the pauses out, as plain `-Xlog:gc` does with ZGC.
    pub lacks_pauses: bool,
}

/// A line of a log.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Place<'log> {
    /// The file's name, if the log has several.
    pub file: Option<&'log str>,
    /// Counted from 1.
    pub line: u32,
    /// A recording has no lines. There it is one more than the id of a collection.
    is_in_recording: bool,
}

impl fmt::Display for Place<'_> {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        if self.is_in_recording {
            return write!(out, "GC({})", self.line.saturating_sub(1));
        }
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

/// The events of one JVM and its restarts, in order of their ends.
#[derive(Clone, Debug, Default)]
pub struct Log {
    pub(crate) events: Vec<Event>,
    pub(crate) spaces: Vec<[Occupancy; 4]>,
    pub(crate) survivals: Vec<Survival>,
    pub(crate) names: Vec<String>,
    pub(crate) runs: Vec<Run>,
    /// Each file's name, and how many lines came before it.
    pub(crate) files: Vec<(String, u32)>,
    pub(crate) gaps: Vec<Gap>,
    /// What tells this JVM from the others in the same files. None if there are no others.
    pub name: Option<String>,
    /// The form in which it ends.
    pub dialect: Dialect,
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

    /// The places where it may lack a pause, in order.
    pub fn gaps(&self) -> &[Gap] {
        &self.gaps
    }

    /// Where a gap is.
    pub fn place_of_gap(&self, gap: &Gap) -> Place<'_> {
        self.place_of_line(gap.line)
    }

    /// How many records were cut short or not understood.
    pub fn unread(&self) -> u64 {
        self.gaps.iter().filter(|gap| matches!(gap.loss, Loss::Cut | Loss::Unread)).count() as u64
    }

    /// The time on the axis for seconds since 1970, if the log has dates.
    pub fn time_at(&self, epoch_seconds: f64) -> Option<f64> {
        let mut dated = self.runs.iter().filter_map(|run| Some((run.span?, epoch_seconds - run.epoch?))).peekable();
        let before_all = dated.peek()?.1;
        // Between two runs the axis stands still.
        Some(dated.rfind(|((start, _), time)| time >= start).map_or(before_all, |((_, end), time)| time.min(end)))
    }

    /// Whether its JVM was gone before that of another log came, as far as dates tell.
    pub(crate) fn ends_before(&self, later: &Self) -> bool {
        let end = self.runs.last().and_then(|run| Some(run.epoch? + run.span?.1));
        let start = later.runs.first().and_then(|run| Some(run.epoch? + run.span?.0));
        end.zip(start).is_none_or(|(end, start)| end <= start)
    }

    /// Adds the log of a restart, whose time follows on.
    pub(crate) fn append(&mut self, later: Self) {
        let seconds = self.runs.iter().rev().find_map(|run| run.span).map_or(0.0, |(_, end)| end);
        let events = self.events.len();
        let spaces = self.spaces.len() as u32;
        let names: Vec<Name> = later.names.into_iter().map(|text| self.name_for(text)).collect();
        self.events.extend(later.events.into_iter().map(|event| Event {
            end: event.end + seconds,
            spaces: if event.spaces == 0 { 0 } else { event.spaces + spaces },
            name: names[usize::from(event.name.0)],
            cause: names[usize::from(event.cause.0)],
            ..event
        }));
        self.runs.extend(later.runs.into_iter().map(|run| Run {
            events: run.events.start + events..run.events.end + events,
            span: run.span.map(|(start, end)| (start + seconds, end + seconds)),
            epoch: run.epoch.map(|epoch| epoch - seconds),
            ..run
        }));
        self.spaces.extend(later.spaces);
        self.survivals.extend(later.survivals.into_iter().map(|it| Survival { event: it.event + events as u32, ..it }));
        self.gaps.extend(later.gaps.into_iter().map(|gap| Gap { event: gap.event + events, ..gap }));
        self.dialect = later.dialect;
    }

    /// Adds the log of a line or two whose JVM is not known. A pause in it must not be lost.
    pub(crate) fn take_in(&mut self, mut fragment: Self) {
        let event = self.events.len();
        self.gaps.extend(fragment.gaps.drain(..).map(|gap| Gap { loss: Loss::Cut, event, ..gap }));
        if fragment.events.iter().any(|event| event.kind.is_pause()) {
            self.append(fragment);
        }
    }

    fn name_for(&mut self, text: String) -> Name {
        let index = self.names.iter().position(|known| *known == text).unwrap_or(self.names.len());
        if index == self.names.len() {
            self.names.push(text);
        }
        u16::try_from(index).map_or_default(Name)
    }

    fn place_of_line(&self, line: u32) -> Place<'_> {
        let (name, before) = &self.files[self.files.partition_point(|(_, before)| *before < line).saturating_sub(1)];
        Place {
            file: (self.files.len() > 1).then_some(name),
            line: line - before,
            is_in_recording: self.dialect == Dialect::Recording,
        }
    }
}
