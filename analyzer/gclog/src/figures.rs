//! A log in numbers.

use std::collections::BTreeMap;

use rayon::prelude::*;
use rustc_hash::FxHashMap;

use crate::event::{Event, Kind, Name, Occupancy, Space};
use crate::live_set::{Course, LiveSet};
use crate::view::View;

const MINUTE: f64 = 60.0;

/// How long some events took.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
#[expect(missing_docs, reason = "the names say it")]
pub struct Durations {
    pub count: u64,
    pub total_ms: f64,
    /// A percentile is the duration that so many percent do not exceed.
    pub p50_ms: f64,
    pub p95_ms: f64,
    pub p99_ms: f64,
    pub max_ms: f64,
}

impl Durations {
    fn of(mut millis: Vec<f64>) -> Self {
        let (count, total_ms) = (millis.len(), millis.iter().fold(0.0, |sum, each| sum + each));
        let (mut rest, mut passed) = (&mut millis[..], 0);
        let [p50_ms, p95_ms, p99_ms, max_ms] = [50, 95, 99, 100].map(|percent| {
            let Some(rank) = (count * percent).div_ceil(100).checked_sub(1) else { return 0.0 };
            rest.select_nth_unstable_by(rank - passed, f64::total_cmp);
            (rest, passed) = (&mut std::mem::take(&mut rest)[rank - passed..], rank);
            rest[0]
        });
        Self { count: count as u64, total_ms, p50_ms, p95_ms, p99_ms, max_ms }
    }
}

/// The minute with the most time in pauses.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct WorstMinute {
    /// When it began.
    pub start: f64,
    /// The part of it that the application ran.
    pub throughput: f64,
}

/// How full a space was around its collections, in bytes.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
#[expect(missing_docs, reason = "the names say it")]
pub struct SpaceFigures {
    pub collections: u64,
    pub mean_before: f64,
    pub mean_after: f64,
    pub max_before: f64,
    pub max_after: f64,
    pub max_capacity: Option<f64>,
}

impl SpaceFigures {
    fn of(samples: impl Iterator<Item = Occupancy>) -> Option<Self> {
        let sums = samples.fold(Self::default(), |sums, it| Self {
            collections: sums.collections + 1,
            mean_before: sums.mean_before + it.before(),
            mean_after: sums.mean_after + it.after(),
            max_before: sums.max_before.max(it.before()),
            max_after: sums.max_after.max(it.after()),
            max_capacity: if it.capacity() > sums.max_capacity { it.capacity() } else { sums.max_capacity },
        });
        let count = sums.collections as f64;
        (count > 0.0).then(|| Self {
            mean_before: sums.mean_before / count,
            mean_after: sums.mean_after / count,
            ..sums
        })
    }
}

/// The objects of one age that survived young collections.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Age {
    /// How many collections they had survived.
    pub age: u8,
    /// In how many collections there were any.
    pub collections: u64,
    /// Their mean bytes in those.
    pub mean_bytes: f64,
    /// Their most.
    pub max_bytes: f64,
}

/// The figures of a [`View`]. What the log cannot tell is `None`.
#[derive(Clone, Debug)]
pub struct Figures {
    /// All pauses.
    pub pauses: Durations,
    /// Every event by kind and name, in order of kind and then of total time. Only pauses add up to `pauses`.
    pub by_name: Vec<(Kind, Name, Durations)>,
    /// The pauses that have a cause, by that, in order of total time.
    pub by_cause: Vec<(Name, Durations)>,
    /// The part of the time that the application ran.
    pub throughput: Option<f64>,
    /// None also if no run lasted a minute.
    pub worst_minute: Option<WorstMinute>,
    /// Bytes allocated a second.
    pub allocation_rate: Option<f64>,
    /// Bytes moved to the old generation a second.
    pub promotion_rate: Option<f64>,
    /// The heap.
    pub heap: Option<SpaceFigures>,
    /// The spaces that the log tells of.
    pub spaces: Vec<(Space, SpaceFigures)>,
    /// Each run's live set. None if the log is [tangled](View::is_tangled).
    pub live_sets: Vec<LiveSet>,
    /// The tenuring ages.
    pub ages: Vec<Age>,
}

impl Figures {
    /// Works the figures out, in a few passes over the events.
    pub fn of(view: &View<'_>) -> Self {
        let ((pauses, by_name, by_cause), (heap, spaces, live_sets)) =
            rayon::join(|| durations(view), || occupancies(view));
        let (mut seconds, mut allocated, mut promoted) = (0.0, 0.0, None);
        for flow in view.runs.iter().flat_map(|run| view.flows(run)).filter(|flow| flow.seconds.is_some()) {
            (seconds, allocated) = (seconds + flow.seconds.unwrap_or(0.0), allocated + flow.allocated_bytes);
            promoted = flow.promoted_bytes.map(|bytes| bytes + promoted.unwrap_or(0.0)).or(promoted);
        }
        let rate = |bytes: f64| (seconds > 0.0 && !view.is_tangled()).then(|| bytes / seconds);
        // A lone pause with no start of the JVM before it is all of its log's time, which says nothing.
        let running = view.seconds().filter(|&seconds| !view.lacks_pauses() && seconds * 1000.0 > pauses.max_ms + 1.0);
        Self {
            pauses,
            by_name,
            by_cause,
            throughput: running.map(|seconds| (1.0 - pauses.total_ms / 1000.0 / seconds).max(0.0)),
            worst_minute: running.and_then(|_| worst_minute(view)),
            allocation_rate: rate(allocated),
            promotion_rate: promoted.and_then(rate),
            heap,
            spaces,
            live_sets,
            ages: ages(view),
        }
    }

    /// The live set that says most: the newest that leaks, or else spikes, or else was measured.
    pub fn live_set(&self) -> Option<&LiveSet> {
        let weight = |live: &&LiveSet| (live.course == Course::Leak, matches!(live.course, Course::Spike { .. }));
        self.live_sets.iter().filter(|live| !live.floors.is_empty()).max_by_key(weight)
    }

    /// That live set's size.
    pub fn live_bytes(&self) -> Option<f64> {
        self.live_set()?.bytes()
    }

    /// From and to what the heap climbs in the newest run where that may or may not be a leak. None if one is known.
    pub fn unexplained_climb(&self) -> Option<(f64, f64)> {
        if self.live_sets.iter().any(|live| live.course == Course::Leak) {
            return None;
        }
        self.live_sets.iter().rev().find_map(|live| match live.course {
            Course::Unknown { from_bytes, to_bytes } => Some((from_bytes, to_bytes)),
            _ => None,
        })
    }

    /// How many events of a kind there are, and their milliseconds.
    pub fn total_of(&self, kind: Kind) -> (u64, f64) {
        let of_kind = self.by_name.iter().filter(|row| row.0 == kind);
        of_kind.fold((0, 0.0), |(count, millis), row| (count + row.2.count, millis + row.2.total_ms))
    }
}

type ByName = Vec<(Kind, Name, Durations)>;

fn durations(view: &View<'_>) -> (Durations, ByName, Vec<(Name, Durations)>) {
    let mut by_name: ByName =
        grouped(view.events(), |it| (it.kind, it.name)).map(|((kind, name), all)| (kind, name, all)).collect();
    by_name.sort_by(|a, b| a.0.cmp(&b.0).then(b.2.total_ms.total_cmp(&a.2.total_ms)).then(a.1.cmp(&b.1)));
    let mut by_cause: Vec<_> = grouped(view.pauses().filter(|it| it.cause != Name::default()), |it| it.cause).collect();
    by_cause.sort_by(|a, b| b.1.total_ms.total_cmp(&a.1.total_ms).then(a.0.cmp(&b.0)));
    (Durations::of(view.pauses().map(|pause| pause.millis).collect()), by_name, by_cause)
}

fn occupancies(view: &View<'_>) -> (Option<SpaceFigures>, Vec<(Space, SpaceFigures)>, Vec<LiveSet>) {
    let space = |space| Some((space, SpaceFigures::of(view.events().filter_map(|it| view.log.space(it, space)))?));
    let (spaces, live_sets) =
        rayon::join(|| Space::ALL.into_par_iter().filter_map(space).collect(), || LiveSet::of_each_run(view));
    (SpaceFigures::of(view.events().filter_map(Event::heap)), spaces, live_sets)
}

fn grouped<'a, K: Eq + std::hash::Hash>(
    events: impl Iterator<Item = &'a Event>,
    key: impl Fn(&Event) -> K,
) -> impl Iterator<Item = (K, Durations)> {
    let mut groups = FxHashMap::<K, Vec<f64>>::default();
    events.for_each(|event| groups.entry(key(event)).or_default().push(event.millis));
    groups.into_iter().map(|(key, millis)| (key, Durations::of(millis)))
}

/// Some worst minute ends where a pause does, or else is a run's first.
fn worst_minute(view: &View<'_>) -> Option<WorstMinute> {
    let mut worst: Option<WorstMinute> = None;
    for run in &view.runs {
        let Some((run_start, _)) = run.span.filter(|(start, end)| end - start >= MINUTE) else { continue };
        let pauses = || view.events_of(run).iter().filter(|it| it.kind.is_pause() && it.end().is_some());
        let (mut oldest, mut millis) = (pauses().peekable(), 0.0);
        for pause in pauses() {
            millis += pause.millis;
            let start = (pause.end - MINUTE).max(run_start);
            while let Some(gone) = oldest.next_if(|it| it.end <= start && !std::ptr::eq(*it, pause)) {
                millis -= gone.millis;
            }
            let outside = oldest.peek().map_or(0.0, |it| (start - (it.end - it.millis / 1000.0)).max(0.0));
            let throughput = (1.0 - (millis / 1000.0 - outside) / MINUTE).clamp(0.0, 1.0);
            worst = worst.filter(|worst| worst.throughput <= throughput).or(Some(WorstMinute { start, throughput }));
        }
    }
    worst
}

fn ages(view: &View<'_>) -> Vec<Age> {
    let (all, mut ages) = (&view.log.survivals, BTreeMap::<u8, Age>::new());
    for run in &view.runs {
        let [start, end] =
            [run.events.start, run.events.end].map(|index| all.partition_point(|it| (it.event as usize) < index));
        for survival in &all[start..end.max(start)] {
            let (sums, bytes) = (ages.entry(survival.age).or_default(), f64::from(survival.bytes));
            *sums = Age {
                age: survival.age,
                collections: sums.collections + 1,
                mean_bytes: sums.mean_bytes + bytes,
                max_bytes: sums.max_bytes.max(bytes),
            };
        }
    }
    ages.into_values().map(|sums| Age { mean_bytes: sums.mean_bytes / sums.collections as f64, ..sums }).collect()
}
