//! Problems of time: how much is lost, how much at once, and whether the log can tell.

use heapglass_report::Value::{Count, Millis, Seconds, Share};
use heapglass_report::code;

use super::{Diagnosis, Problem, at, bytes};
use crate::event::{DUMP_CAUSES, Event, Flags, Kind, Name};
use crate::figures::Figures;
use crate::log::{Collector, Dialect};
use crate::view::View;

pub(super) fn overhead(view: &View<'_>, figures: &Figures) -> Option<Diagnosis> {
    let (overall, seconds) = (1.0 - figures.throughput?, view.seconds()?);
    let worst = figures.worst_minute.map(|minute| (1.0 - minute.throughput, minute.start));
    // Start-up weighs on a short run, and a few pauses of a cut log say nothing.
    let limit = if seconds >= 600.0 { 0.05 } else { 0.1 };
    let is_high = (overall > limit && figures.pauses.count >= 5) || worst.is_some_and(|(share, _)| share > 0.2);
    let in_worst = worst.map_or_default(|(share, _)| format!(", and {} of the worst minute", Share(share)));
    let (kind, name, most) =
        figures.by_name.iter().filter(|row| row.0.is_pause()).max_by(|a, b| a.2.total_ms.total_cmp(&b.2.total_ms))?;
    let evidence = [
        Some(format!(
            "They took {} of {}, of which {} in {} pauses.",
            Millis(figures.pauses.total_ms),
            Seconds(seconds),
            Millis(most.total_ms),
            code(view.log.text(*name))
        )),
        worst.map(|(_, start)| format!("The worst minute began at {}.", Seconds(start))),
    ];
    let next_step = match kind {
        Kind::Young => "Give the young generation more room with `-Xmx` or `-Xmn`, or allocate less.",
        _ => "Mend any other diagnosis first. If there is none, the live set is too big for the heap: raise `-Xmx`.",
    };
    let summary = format!("Pauses took {} of the time{in_worst}.", Share(overall));
    is_high.then(|| Diagnosis::new(Problem::HighOverhead, summary, evidence.into_iter().flatten(), next_step))
}

pub(super) fn long_pauses(view: &View<'_>, figures: &Figures) -> Option<Diagnosis> {
    let limit = match view.collector() {
        Some(Collector::Zgc) => 50.0,
        Some(Collector::Shenandoah) => 200.0,
        _ => 500.0,
    };
    let mut long: Vec<&Event> = view.pauses().filter(|pause| pause.millis > limit).collect();
    long.sort_by(|a, b| b.millis.total_cmp(&a.millis));
    let longest = *long.first()?;
    let describe = |pause: &&Event| {
        let cause = if pause.cause == Name::default() {
            String::new()
        } else {
            format!(" for {}", code(view.log.text(pause.cause)))
        };
        format!("{}: {}{cause}, {}.", Millis(pause.millis), code(view.log.text(pause.name)), at(view, pause))
    };
    let starved = long.iter().filter(|pause| pause.flags.contains(Flags::STARVED)).count();
    let host = (starved > 0)
        .then(|| format!("{} of them took over twice the processor time that they used.", Count(starved as u64)));
    let next_step = if longest.flags.contains(Flags::STARVED) {
        "The collector was waiting, not working. Look at the host: swapping, a CPU limit, or a slow disk under the log."
    } else if DUMP_CAUSES.contains(&view.log.text(longest.cause)) {
        "Someone asked for a heap dump or a count of objects. To spare the JVM that collection, leave the garbage in."
    } else if matches!(longest.kind, Kind::Full | Kind::Degenerated) {
        "Remove what causes full collections; any other diagnosis points to it. ZGC and Shenandoah do that work concurrently."
    } else {
        "Lower `-XX:MaxGCPauseMillis`, or make the young generation smaller. ZGC and Shenandoah keep pauses short at any size."
    };
    let summary = format!(
        "{} of the pauses took over {}; the longest {}, and p99 is {}.",
        Count(long.len() as u64),
        Millis(limit),
        Millis(longest.millis),
        Millis(figures.pauses.p99_ms)
    );
    Some(Diagnosis::new(Problem::LongPauses, summary, long.iter().take(3).map(describe).chain(host), next_step))
}

pub(super) fn other_stops(view: &View<'_>, figures: &Figures) -> Option<Diagnosis> {
    // A safepoint includes the pause in it. A stop for a heap dump has a known cause, and is in the overview.
    let paused = figures.pauses.total_ms;
    let mut pause_millis = 0.0;
    let mut for_dumps = 0.0;
    let mut worst: Option<(&Event, f64)> = None;
    for event in view.events() {
        if event.kind.is_pause() {
            pause_millis += event.millis;
        } else if event.kind == Kind::Safepoint {
            let excess = event.millis - std::mem::take(&mut pause_millis);
            if event.flags.contains(Flags::HEAP_DUMP) {
                for_dumps += excess;
            } else if worst.is_none_or(|(_, most)| excess >= most) {
                worst = Some((event, excess));
            }
        }
    }
    let other = figures.total_of(Kind::Safepoint).1 - paused - for_dumps;
    // A second's worth of milliseconds is a thousandth of the time.
    let least = paused.max(1000.0).max(view.seconds().unwrap_or(0.0));
    let (worst, excess) = worst.filter(|_| other > least)?;
    let name =
        if worst.name == Name::default() { String::new() } else { format!(" for {}", code(view.log.text(worst.name))) };
    let flags = if view.log.dialect == Dialect::Legacy { "-XX:+PrintSafepointStatistics" } else { "-Xlog:safepoint" };
    Some(Diagnosis::new(
        Problem::StopsOutsideGc,
        format!("Threads were stopped for {} beyond the {} of GC pauses.", Millis(other), Millis(paused)),
        [format!("The worst stop{name} lost {} outside any pause, {}.", Millis(excess), at(view, worst))],
        format!(
            "See which operation it is with `{flags}`. If threads are slow to reach the safepoint, `-XX:+SafepointTimeout` names them."
        ),
    ))
}

pub(super) fn thin_log(view: &View<'_>, figures: &Figures) -> Option<Diagnosis> {
    let mut lacks = Vec::new();
    let mut next_steps = Vec::new();
    if !view.has_times() {
        lacks.push("has no times, so there is no throughput, rate or forecast".to_owned());
    }
    if view.lacks_pauses() {
        lacks.push("does not have the collector's pauses, so none are counted".to_owned());
    }
    if !lacks.is_empty() {
        next_steps.push(format!("Log with {}.", code(view.log.dialect.recommended_flags())));
    }
    if let Some((from, to)) = figures.unexplained_climb() {
        lacks.push(format!(
            "cannot tell a leak: what collections leave climbs from {} to {}, but the collections of the old generation are too few, or show too little, to call it one",
            bytes(from),
            bytes(to)
        ));
        next_steps.push("Run for longer or with a smaller heap, or compare two heap dumps.".to_owned());
    }
    let summary = format!("The log {}.", lacks.join(", and "));
    (!lacks.is_empty()).then(|| Diagnosis::new(Problem::ThinLog, summary, [], next_steps.join(" ")))
}
