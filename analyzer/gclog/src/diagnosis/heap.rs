//! Problems of room: a leak, a full heap, and the failures that a full heap brings.

use heapglass_report::Value::{Count, Millis, Rate, Seconds, Share};

use super::{Diagnosis, Problem, at, bytes, occurrences, times};
use crate::event::{Event, Flags, Kind};
use crate::figures::Figures;
use crate::live_set::{LiveSet, Trend};
use crate::log::{Collector, Run};
use crate::view::View;

/// The part of its room from which a heap counts as full.
const FULL: f64 = 0.8;
const FEWEST_FLOORS: usize = 4;
/// A run this long is past its warm-up, so a slower climb counts.
const LONG_RUN_SECONDS: f64 = 1800.0;

type Floor<'log> = (&'log Event, f64);

/// The bytes that a run's objects can fill. Parallel's survivor spaces grow to a ninth of `-Xmx` each, and one is
/// always empty, so once that heap has grown to its end, the capacity that it logs is the better measure.
fn room(view: &View<'_>, run: &Run) -> Option<f64> {
    let limit = view.max_heap_bytes(run)?;
    if run.collector != Some(Collector::Parallel) {
        return Some(limit);
    }
    let last_full = view.events_of(run).iter().rfind(|event| event.kind == Kind::Full);
    Some(last_full.and_then(|it| it.heap()?.capacity()).filter(|&capacity| capacity >= FULL * limit).unwrap_or(limit))
}

/// How much garbage a measurement may hide. Shenandoah skips evacuation if whole regions hold 70% of the garbage.
fn doubt(event: &Event) -> f64 {
    let heap = event.heap().filter(|_| event.flags.contains(Flags::SKIPS_EVACUATION));
    heap.map_or(0.0, |heap| (heap.before() - heap.after()).max(0.0) * 30.0 / 70.0)
}

/// No trend is drawn across a restart, so each run is judged alone, the newest first.
pub(super) fn leak(view: &View<'_>, _: &Figures) -> Option<Diagnosis> {
    view.runs.iter().rev().find_map(|run| leak_in(view, run))
}

fn leak_in(view: &View<'_>, run: &Run) -> Option<Diagnosis> {
    let (live, limit) = (LiveSet::of(view, run), room(view, run)?);
    let peak = live.floors.iter().map(|floor| floor.1).reduce(f64::max)?;
    let ran_out = view.events_of(run).iter().any(|event| event.flags.contains(Flags::OUT_OF_MEMORY));
    let is_full = ran_out || peak >= FULL * limit;
    // A program that catches its OutOfMemoryError may let go of everything at the end.
    let kept =
        if is_full { live.floors.iter().rposition(|floor| floor.1 >= 0.9 * peak)? + 1 } else { live.floors.len() };
    let floors = Some(&live.floors[..kept]).filter(|floors| floors.len() >= FEWEST_FLOORS)?;
    let (first, last) = (floors[0], floors[floors.len() - 1]);
    // A log without times has its lines.
    let position = |floor: &Floor<'_>| floor.0.end().unwrap_or(floor.0.line.into());
    let (start, length) = (position(&first), position(&last) - position(&first));
    let went_on_after = live.floors.last().map_or(0.0, position) - position(&last);

    // Floating garbage only ever adds to a measurement, so the true live set is under all the later ones.
    let mut envelope: Vec<f64> = floors.iter().map(|floor| floor.1).collect();
    (1..envelope.len()).rev().for_each(|index| envelope[index - 1] = envelope[index - 1].min(envelope[index]));
    let level_at =
        |part: f64| envelope[floors.partition_point(|it| position(it) <= start + part * length).saturating_sub(1)];
    let (low, high) = (envelope[0], envelope[envelope.len() - 1]);
    let (rise, reached) = (high - low, |part: f64| {
        envelope.partition_point(|&level| level < low + part * (high - low)).min(floors.len() - 1)
    });
    let climb = &floors[..=reached(0.9)];

    // One jump is a change of load, and a floor that also falls far is load too.
    let biggest_step = envelope.windows(2).map(|pair| pair[1] - pair[0]).fold(0.0, f64::max);
    let excess = floors.iter().zip(&envelope).map(|(floor, level)| floor.1 - level).sum::<f64>() / floors.len() as f64;
    let is_steady = biggest_step < 0.8 * rise && excess < 0.25 * rise;
    let is_long = first.0.end().is_some() && length >= LONG_RUN_SECONDS;
    let is_leak = if is_full {
        // A floor that is high from early on means too small a heap, but a leak may keep a JVM thrashing for long.
        let thrashes = ran_out || floors[climb.len()..].iter().any(|floor| floor.0.kind == Kind::Full);
        let least_climb = if thrashes { 0.1 } else { 0.3 } * length;
        rise >= 0.05 * limit && position(&climb[climb.len() - 1]) - start >= least_climb && went_on_after <= length
    } else {
        let still_climbs = high - level_at(0.7) >= 0.12 * rise && level_at(0.7) - level_at(0.3) >= 0.12 * rise;
        let creeps = is_long && high - level_at(0.1) >= (0.02 * limit).max(0.25 * level_at(0.1));
        still_climbs && (creeps || rise - doubt(last.0) >= 0.2 * limit)
    };
    let rate = Trend::through(if is_full && climb.len() >= 3 { climb } else { floors }).map(|it| it.bytes_per_second);
    (is_leak && is_steady && rate.is_none_or(|rate| rate > 0.0))
        .then(|| describe_leak(view, floors, rate, limit, ran_out))
}

fn describe_leak(view: &View<'_>, floors: &[Floor<'_>], rate: Option<f64>, limit: f64, ran_out: bool) -> Diagnosis {
    let (first, last) = (floors[0], floors[floors.len() - 1]);
    let left = if ran_out || last.1 >= 0.85 * limit { 0.0 } else { limit - last.1 };
    let forecast = rate.map(|rate| (rate, left / rate));
    let outlook = forecast.map(|(rate, seconds)| match seconds {
        0.0 => format!("It grew by {} until the heap was full.", Rate(rate)),
        _ => format!("It grows by {}, so the heap will be full {} after that.", Rate(rate), Seconds(seconds)),
    });
    let measured = format!(
        "{} collections of the old generation show it, from {} to {}.",
        Count(floors.len() as u64),
        &at(view, first.0)[3..],
        &at(view, last.0)[3..]
    );
    let summary = format!(
        "The live set climbed from {} to {}, which is {} of the {} that objects can fill.",
        bytes(first.1),
        bytes(last.1),
        Share(last.1 / limit),
        bytes(limit)
    );
    let next_step = "Take a heap dump with `heapglass dump PID -o FILE` or `jcmd`, and run `heapglass analyze FILE --leaks`. More heap only puts the end off.";
    Diagnosis { forecast, ..Diagnosis::new(Problem::Leak, summary, [measured].into_iter().chain(outlook), next_step) }
}

pub(super) fn exhausted(view: &View<'_>, _: &Figures) -> Option<Diagnosis> {
    const IN_A_ROW: usize = 3;
    let mut futile = Vec::new();
    for run in &view.runs {
        let limit = room(view, run).unwrap_or(f64::INFINITY);
        let is_futile = |event: &Event| {
            event.heap().is_some_and(|it| it.after() >= FULL * limit && it.before() - it.after() < 0.05 * limit)
        };
        let is_whole = |event: &&Event| {
            matches!(event.kind, Kind::Full | Kind::Degenerated | Kind::Cycle) && event.flags.contains(Flags::SETTLES)
        };
        let whole: Vec<&Event> = view.events_of(run).iter().filter(is_whole).collect();
        futile.extend(whole.split(|it| !is_futile(it)).filter(|row| row.len() >= IN_A_ROW).flatten().copied());
    }
    let refused = occurrences(view, view.events().filter(|it| it.flags.contains(Flags::OUT_OF_MEMORY)));
    let (summary, places) = match (occurrences(view, futile.iter().copied()), futile.last().and_then(|it| it.heap())) {
        (Some((count, places)), Some(heap)) => (
            format!(
                "{} collections of the whole heap, one after another, each freed under 5% of it and left {}.",
                Count(count),
                bytes(heap.after())
            ),
            places,
        ),
        _ => refused.map(|(count, places)| (format!("The JVM ran out of memory {}.", times(count)), places))?,
    };
    let next_step = "If the live set was climbing, find the leak in a heap dump. If it was flat, the heap is too small: raise `-Xmx`.";
    Some(Diagnosis::new(Problem::HeapExhausted, summary, [places], next_step))
}

pub(super) fn cycle_late(view: &View<'_>, _: &Figures) -> Option<Diagnosis> {
    let is_stall = |event: &Event| event.kind == Kind::Stall && view.log.text(event.name) == "Allocation Stall";
    let late = || view.events().filter(|it| it.flags.contains(Flags::CONCURRENT_FAILURE) || is_stall(it));
    let ((count, places), millis) = (occurrences(view, late())?, Millis(late().map(|it| it.millis).sum()));
    let (summary, earlier) = match view.collector() {
        Some(Collector::Zgc) => (
            format!("Threads stalled for memory {}, for {millis} in all, though pauses stay short.", times(count)),
            "-XX:SoftMaxHeapSize",
        ),
        Some(Collector::Shenandoah) => (
            format!("A cycle degenerated into a pause {}, for {millis} in all.", times(count)),
            "-XX:ShenandoahMinFreeThreshold",
        ),
        Some(Collector::OpenJ9) => (
            format!("A concurrent mark was cut short {}, with pauses of {millis} in all.", times(count)),
            "-Xconcurrentslack",
        ),
        _ => (
            format!("Concurrent mode failed {}, with pauses of {millis} in all.", times(count)),
            "-XX:CMSInitiatingOccupancyFraction",
        ),
    };
    let next_step =
        format!("Unless it is a leak, give the heap more room with `-Xmx`, or start cycles earlier with `{earlier}`.");
    Some(Diagnosis::new(Problem::ConcurrentCycleLate, summary, [places], next_step))
}

pub(super) fn evacuation_failure(view: &View<'_>, _: &Figures) -> Option<Diagnosis> {
    let failed = || view.pauses().filter(|it| it.flags.contains(Flags::EVACUATION_FAILURE));
    let (count, places) = occurrences(view, failed())?;
    let summary = format!(
        "Live objects had no room to move to {}, in pauses of {} in all.",
        times(count),
        Millis(failed().map(|it| it.millis).sum())
    );
    let remedy = match view.collector() {
        Some(Collector::G1) => "raise `-Xmx` or `-XX:G1ReservePercent`",
        Some(Collector::Cms) => "raise `-Xmx`; with room to spare, the old generation is fragmented, which G1 avoids",
        _ => "raise `-Xmx`",
    };
    Some(Diagnosis::new(
        Problem::EvacuationFailure,
        summary,
        [places],
        format!("This is usually a symptom of a full heap. Unless it is a leak, {remedy}."),
    ))
}
