//! Problems of room: a leak, a full heap, and the failures that a full heap brings.

use heapglass_report::Value::{Count, Millis, Rate, Seconds, Share};

use super::{Diagnosis, Problem, at, bytes, occurrences, place_in_time, times};
use crate::event::{DUMP_CAUSES, Event, Flags, Kind};
use crate::figures::Figures;
use crate::live_set::{Course, FULL};
use crate::log::Collector;
use crate::view::View;

pub(super) fn leak(view: &View<'_>, figures: &Figures) -> Option<Diagnosis> {
    let live = figures.live_set().filter(|live| live.course == Course::Leak)?;
    let (first, last) = (live.floors.first()?, live.floors.last()?);
    let left =
        live.room_bytes.map(|room| if live.ran_out || last.bytes >= 0.85 * room { 0.0 } else { room - last.bytes });
    let forecast = live.bytes_per_second.map(|rate| (rate, left.map(|left| left / rate)));
    let outlook = forecast.map(|(rate, seconds)| match seconds {
        None => format!("It grows by {}.", Rate(rate)),
        Some(0.0) => format!("It grew by {} until the heap was full.", Rate(rate)),
        Some(seconds) => {
            format!("It grows by {}, so the heap will be full {} after that.", Rate(rate), Seconds(seconds))
        }
    });
    let measured = format!(
        "{} collections of the old generation show it, from {} to {}.",
        Count(live.floors.len() as u64),
        place_in_time(view, &view.log.events[first.event]),
        place_in_time(view, &view.log.events[last.event])
    );
    let of_room = live
        .room_bytes
        .map(|room| format!(", which is {} of the {} that objects can fill", Share(last.bytes / room), bytes(room)));
    let summary = format!(
        "The live set climbed from {} to {}{}.",
        bytes(first.bytes),
        bytes(last.bytes),
        of_room.unwrap_or_default()
    );
    let next_step = "Take a heap dump with `heapglass dump PID -o FILE` or `jcmd`, and run `heapglass analyze FILE --leaks`. More heap only puts the end off.";
    Some(Diagnosis {
        forecast,
        ..Diagnosis::new(Problem::Leak, summary, [measured].into_iter().chain(outlook), next_step)
    })
}

pub(super) fn spike(view: &View<'_>, figures: &Figures) -> Option<Diagnosis> {
    let (from, to) = figures.live_sets.iter().rev().find_map(|live| match live.course {
        Course::Spike { from, to } => Some((from, to)),
        _ => None,
    })?;
    let summary = format!(
        "The heap filled all of a sudden: from at most {} to a live set of {} within {}.",
        bytes(from.bytes),
        bytes(to.bytes),
        Seconds(to.position - from.position)
    );
    let evidence = format!(
        "There was still room {}, and none {}. A leak would have climbed for longer.",
        at(view, &view.log.events[from.event]),
        at(view, &view.log.events[to.event])
    );
    let next_step = "Look for what the program was given at that time, such as one huge request, query or file. With \
                     `-XX:+HeapDumpOnOutOfMemoryError`, `heapglass threads FILE` shows the thread that held it.";
    Some(Diagnosis::new(Problem::Spike, summary, [evidence], next_step))
}

pub(super) fn repeated_full(view: &View<'_>, _: &Figures) -> Option<Diagnosis> {
    /// For a concurrent collector, each full collection is a failure.
    const IN_ALL: usize = 3;
    /// For the others it is routine, unless so many are among so few collections.
    const CLOSE: usize = 5;
    const AMONG: usize = 25;
    let is_for_room = |event: &Event| {
        let cause = view.log.text(event.cause);
        let is_requested = matches!(cause, "System.gc()" | "Diagnostic Command" | "Request")
            || cause.starts_with("JvmtiEnv")
            || DUMP_CAUSES.contains(&cause);
        event.kind == Kind::Full && !is_requested && !cause.starts_with("Metadata GC")
    };
    let is_concurrent = matches!(view.collector(), Some(Collector::G1 | Collector::Cms | Collector::Shenandoah));
    let is_repeated = view.runs.iter().any(|run| {
        let pauses = view.events_of(run).iter().filter(|event| event.kind.is_pause());
        let numbers: Vec<usize> = pauses.enumerate().filter(|(_, event)| is_for_room(event)).map(|it| it.0).collect();
        if is_concurrent {
            numbers.len() >= IN_ALL
        } else {
            numbers.windows(CLOSE).any(|it| it[CLOSE - 1] - it[0] < AMONG)
        }
    });
    let full = view.pauses().filter(|event| is_for_room(event));
    let (count, places) = occurrences(view, full.clone()).filter(|_| is_repeated)?;
    let millis = Millis(full.map(|event| event.millis).sum());
    let summary =
        format!("The whole heap was collected for lack of room {}, in pauses of {millis} in all.", times(count));
    let remedy = if is_concurrent { "raise `-Xmx`, so that concurrent cycles end in time" } else { "raise `-Xmx`" };
    let next_step = format!("The old generation keeps filling up. Unless it is a leak, {remedy}.");
    Some(Diagnosis::new(Problem::RepeatedFullGc, summary, [places], next_step))
}

pub(super) fn exhausted(view: &View<'_>, figures: &Figures) -> Option<Diagnosis> {
    const IN_A_ROW: usize = 3;
    let mut futile = Vec::new();
    for (run, live) in view.runs.iter().zip(&figures.live_sets) {
        let limit = live.room_bytes.unwrap_or(f64::INFINITY);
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
