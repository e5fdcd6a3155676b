//! Problems of time: how much is lost, how much at once, and whether the log can tell.

use heapglass_report::Value::{Count, Millis, Seconds, Share};
use heapglass_report::code;

use super::{Diagnosis, Problem, at};
use crate::event::{Event, Flags, Kind, Name};
use crate::figures::Figures;
use crate::log::Collector;
use crate::view::View;

pub(super) fn overhead(view: &View<'_>, figures: &Figures) -> Option<Diagnosis> {
    let (overall, seconds) = (1.0 - figures.throughput?, view.seconds()?);
    let worst = figures.worst_minute.map(|minute| (1.0 - minute.throughput, minute.start));
    // Start-up weighs on a short run, and a few pauses of a cut log say nothing.
    let limit = if seconds >= 600.0 { 0.05 } else { 0.1 };
    let is_high = (overall > limit && figures.pauses.count >= 5) || worst.is_some_and(|(share, _)| share > 0.2);
    let in_worst = worst.map(|(share, _)| format!(", and {} of the worst minute", Share(share))).unwrap_or_default();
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
    // A safepoint includes the pause in it.
    let (stopped, paused) = (figures.total_of(Kind::Safepoint).1, figures.pauses.total_ms);
    let other =
        Some(stopped - paused).filter(|&other| other > paused.max(1000.0).max(view.seconds().unwrap_or(0.0)))?;
    let mut pause_millis = 0.0;
    let excesses = view.events().filter_map(|event| {
        pause_millis += if event.kind.is_pause() { event.millis } else { 0.0 };
        (event.kind == Kind::Safepoint).then(|| (event, event.millis - std::mem::take(&mut pause_millis)))
    });
    let (worst, excess) = excesses.max_by(|a, b| a.1.total_cmp(&b.1))?;
    let name =
        if worst.name == Name::default() { String::new() } else { format!(" for {}", code(view.log.text(worst.name))) };
    let flags = if view.log.is_legacy { "-XX:+PrintSafepointStatistics" } else { "-Xlog:safepoint" };
    Some(Diagnosis::new(
        Problem::StopsOutsideGc,
        format!("Threads were stopped for {} beyond the {} of GC pauses.", Millis(other), Millis(paused)),
        [format!("The worst stop{name} lost {} outside any pause, {}.", Millis(excess), at(view, worst))],
        format!(
            "See which operation it is with `{flags}`. If threads are slow to reach the safepoint, `-XX:+SafepointTimeout` names them."
        ),
    ))
}

pub(super) fn thin_log(view: &View<'_>, _: &Figures) -> Option<Diagnosis> {
    let lacks = [
        (!view.has_times()).then_some("has no times, so there is no throughput, rate or forecast"),
        view.lacks_pauses().then_some("does not have ZGC's pauses, so none are counted"),
    ];
    let lacks: Vec<&str> = lacks.into_iter().flatten().collect();
    let next_step = format!("Log with {}.", code(view.recommended_flags()));
    (!lacks.is_empty())
        .then(|| Diagnosis::new(Problem::ThinLog, format!("The log {}.", lacks.join(", and ")), [], next_step))
}

impl View<'_> {
    /// The flags with which this JVM would write a log that has everything.
    pub fn recommended_flags(&self) -> &'static str {
        if self.log.is_legacy {
            "-Xloggc:gc.log -XX:+PrintGCDetails -XX:+PrintGCDateStamps -XX:+PrintGCApplicationStoppedTime"
        } else {
            "-Xlog:gc*,safepoint:file=gc.log:time,uptime,level,tags"
        }
    }
}
