//! A log within a range of time.

use crate::event::{Event, Kind, Space};
use crate::gap::{Gap, Loss};
use crate::log::{Collector, Log, Run};

/// The events of a log that end within a range of time. Nothing is copied.
#[derive(Clone, Debug)]
pub struct View<'log> {
    /// The whole log.
    pub log: &'log Log,
    /// The runs, each cut to the range.
    pub runs: Vec<Run>,
}

/// What the application did to the heap up to one collection.
#[derive(Clone, Copy, Debug)]
pub struct Flow<'log> {
    /// The collection.
    pub event: &'log Event,
    /// The seconds since the one before, if the log has times.
    pub seconds: Option<f64>,
    /// The bytes allocated since then. What a concurrent cycle frees as it is allocated is not seen.
    pub allocated_bytes: f64,
    /// The bytes that this collection moved to the old generation, if the log says.
    pub promoted_bytes: Option<f64>,
}

impl Log {
    /// All of the log.
    pub fn all(&self) -> View<'_> {
        View { log: self, runs: self.runs.clone() }
    }

    /// The log from one time on its axis to another. Runs without times are left out.
    pub fn between(&self, from: f64, to: f64) -> View<'_> {
        let cut = |run: &Run| {
            let (start, end) =
                run.span.map(|(start, end)| (start.max(from), end.min(to))).filter(|(start, end)| start <= end)?;
            let (events, first) = (&self.events[run.events.clone()], run.events.start);
            let (skipped, kept) =
                (events.partition_point(|it| it.end < from), events.partition_point(|it| it.end <= to));
            Some(Run { events: first + skipped..first + kept.max(skipped), span: Some((start, end)), ..run.clone() })
        };
        View { log: self, runs: self.runs.iter().filter_map(cut).collect() }
    }
}

impl<'log> View<'log> {
    /// One run's events.
    pub fn events_of(&self, run: &Run) -> &'log [Event] {
        &self.log.events[run.events.clone()]
    }

    /// Every event.
    pub fn events(&self) -> impl Iterator<Item = &'log Event> + Clone {
        self.runs.iter().flat_map(|run| self.events_of(run))
    }

    /// Every pause.
    pub fn pauses(&self) -> impl Iterator<Item = &'log Event> + Clone {
        self.events().filter(|event| event.kind.is_pause())
    }

    /// The collector of the last run that names one.
    pub fn collector(&self) -> Option<Collector> {
        self.runs.iter().rev().find_map(|run| run.collector)
    }

    /// Whether every event has a time. A log with no event has no use for one.
    pub fn has_times(&self) -> bool {
        self.runs.iter().all(|run| run.span.is_some() || run.events.is_empty())
    }

    /// Whether the log's flags leave the pauses out.
    pub fn lacks_pauses(&self) -> bool {
        self.runs.iter().any(|run| run.lacks_pauses)
    }

    /// The places where it may lack a pause.
    pub fn gaps(&self) -> impl Iterator<Item = &'log Gap> + Clone {
        let first = self.runs.first().map_or(usize::MAX, |run| run.events.start);
        let last = self.runs.last().map_or(0, |run| run.events.end);
        self.log.gaps.iter().filter(move |gap| (first..=last).contains(&gap.event))
    }

    /// Whether it seems to mix the lines of several JVMs. No figure over time means anything then.
    pub fn is_tangled(&self) -> bool {
        self.gaps().any(|gap| gap.loss == Loss::Disorder)
    }

    /// The seconds that the JVMs ran, if that is known and more than none.
    pub fn seconds(&self) -> Option<f64> {
        let total = self.runs.iter().filter_map(|run| run.span).map(|(start, end)| end - start).sum();
        Some(total).filter(|&total| self.has_times() && total > 0.0 && !self.is_tangled())
    }

    /// The most that a run's heap could hold: its `-Xmx`, or the most that it is seen to have had.
    pub fn max_heap_bytes(&self, run: &Run) -> Option<f64> {
        let capacities = self.events_of(run).iter().filter_map(|event| event.heap()?.capacity());
        run.max_heap_bytes.or_else(|| capacities.reduce(f64::max))
    }

    /// A flow for each collection of a run that gives the heap's sizes, but the first.
    pub fn flows(&self, run: &Run) -> impl Iterator<Item = Flow<'log>> + use<'log> {
        let (log, mut previous) = (self.log, None);
        self.events_of(run).iter().filter_map(move |event| {
            let heap = event.heap()?;
            let (earlier, earlier_bytes) = previous.replace((event.end, heap.after()))?;
            let old = log.space(event, Space::Old).filter(|_| event.kind == Kind::Young);
            Some(Flow {
                event,
                seconds: Some(event.end - earlier).filter(|seconds| *seconds >= 0.0),
                allocated_bytes: (heap.before() - earlier_bytes).max(0.0),
                promoted_bytes: old.map(|old| (old.after() - old.before()).max(0.0)),
            })
        })
    }
}
