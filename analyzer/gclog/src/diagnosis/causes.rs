//! Problems that the causes of collections give away.

use heapglass_report::Value::{Count, Millis, Rate, Share};

use super::{Diagnosis, Problem, at, bytes, occurrences, times};
use crate::envelope::{Envelope, Measurement, slope};
use crate::event::{Event, Flags, Kind, Space};
use crate::figures::Figures;
use crate::log::Run;
use crate::view::View;

/// The events with one of these causes.
fn caused_by<'a>(view: &'a View<'a>, causes: &[&str]) -> impl Iterator<Item = &'a Event> + Clone + use<'a> {
    let wanted: Vec<bool> = view.log.names.iter().map(|name| causes.contains(&name.as_str())).collect();
    let runs = if wanted.contains(&true) { &view.runs[..] } else { &[] };
    runs.iter().flat_map(|run| view.events_of(run)).filter(move |event| wanted[usize::from(event.cause.0)])
}

/// One request may give a young and a full collection, or a whole series of G1's. This is the one to count.
fn is_answer(event: &Event) -> bool {
    matches!(event.kind, Kind::Full | Kind::Cycle) || event.flags.contains(Flags::STARTS_CYCLE)
}

pub(super) fn explicit(view: &View<'_>, _: &Figures) -> Option<Diagnosis> {
    let caused = caused_by(view, &["System.gc()"]);
    let (count, places) =
        occurrences(view, caused.clone().filter(|it| is_answer(it))).or_else(|| occurrences(view, caused.clone()))?;
    let paused: f64 = caused.filter(|it| it.kind.is_pause()).map(|it| it.millis).sum();
    let cost = (paused > 0.0).then(|| format!("The pauses that it caused took {}.", Millis(paused)));
    let next_step = "Find the caller: your code, RMI's hourly timer, or a shortage of direct memory. Remove the call, or \
                     use `-XX:+ExplicitGCInvokesConcurrent`; `-XX:+DisableExplicitGC` also stops direct buffers from being freed in need.";
    Some(Diagnosis::new(
        Problem::ExplicitGc,
        format!("`System.gc()` forced a collection {}.", times(count)),
        [places].into_iter().chain(cost),
        next_step,
    ))
}

pub(super) fn humongous(view: &View<'_>, figures: &Figures) -> Option<Diagnosis> {
    let (count, places) = occurrences(view, caused_by(view, &["G1 Humongous Allocation"]))?;
    let share = count as f64
        / [Kind::Young, Kind::Mixed, Kind::Full].map(|kind| figures.total_of(kind).0).iter().sum::<u64>() as f64;
    let next_step = match view.runs.iter().rev().find_map(|run| run.region_bytes) {
        Some(region) => format!(
            "Regions are {}, so any object from {} on is humongous. Allocate smaller arrays or reuse them, or try `-XX:G1HeapRegionSize={}m`.",
            bytes(region),
            bytes(region / 2.0),
            (region as u64 >> 20).saturating_mul(8).min(32).max((region as u64 >> 20) * 2)
        ),
        None => "An object of half a region or more is humongous. Allocate smaller arrays or reuse them, or raise `-XX:G1HeapRegionSize`.".to_owned(),
    };
    let summary =
        format!("Humongous allocations started {} collections, which is {} of them.", Count(count), Share(share));
    (count >= 3 && share >= 0.1).then(|| Diagnosis::new(Problem::Humongous, summary, [places], next_step))
}

const METASPACE_STEP: &str = "If it keeps growing, classes or loaders leak: take a dump, and run `heapglass histogram FILE --by loader`. \
                              If it levels off, raise `-XX:MetaspaceSize` and `-XX:MaxMetaspaceSize`, or before JDK 8 `-XX:MaxPermSize`.";

pub(super) fn metaspace(view: &View<'_>, _: &Figures) -> Option<Diagnosis> {
    metaspace_collections(view).or_else(|| view.runs.iter().rev().find_map(|run| metaspace_climb(view, run)))
}

/// Every program loads classes as it starts, so a short run must get to a size that few need.
fn metaspace_climb(view: &View<'_>, run: &Run) -> Option<Diagnosis> {
    const LONG_SECONDS: f64 = 300.0;
    const LEAST_RISE_BYTES: f64 = 16.0 * 1024.0 * 1024.0;
    const UNUSUAL_BYTES: f64 = 256.0 * 1024.0 * 1024.0;
    let measure = |event| Some(Measurement::after(view.log, event, view.log.space(event, Space::Metaspace)?.after()));
    let sizes: Vec<Measurement> = view.events_of(run).iter().filter_map(measure).collect();
    let envelope = Envelope::under(&sizes)?;
    let warm = envelope.level_at(0.3);
    let rise = envelope.high() - warm;
    let is_past_start = (run.span.is_some() && envelope.length() >= LONG_SECONDS) || envelope.high() >= UNUSUAL_BYTES;
    if !is_past_start || rise < LEAST_RISE_BYTES.max(0.2 * warm) || !envelope.still_climbs(rise) {
        return None;
    }
    let summary = format!(
        "Metaspace climbed from {} to {}, and is still climbing.",
        bytes(envelope.low()),
        bytes(envelope.high())
    );
    let rate = slope(&sizes).filter(|_| run.span.is_some()).map(|rate| format!("It grows by {}.", Rate(rate)));
    let last = format!("The last figure is {}.", at(view, &view.log.events[sizes.last()?.event]));
    Some(Diagnosis::new(Problem::Metaspace, summary, rate.into_iter().chain([last]), METASPACE_STEP))
}

fn metaspace_collections(view: &View<'_>) -> Option<Diagnosis> {
    const LAST_RESORTS: [&str; 3] =
        ["Last ditch collection", "Metadata GC Clear Soft References", "Permanent Generation Full"];
    /// Metaspace's threshold starts low and a few collections raise it, in the first minutes of any big program.
    const AT_START_UP: usize = 5;
    const START_UP_SECONDS: f64 = 600.0;
    let last_resort = occurrences(view, caused_by(view, &LAST_RESORTS).filter(|it| is_answer(it)));
    let is_repeated = view.runs.iter().any(|run| {
        let one = View { log: view.log, runs: vec![run.clone()] };
        let is_late =
            |event: &&Event| event.end().zip(run.span).is_some_and(|(end, (start, _))| end - start > START_UP_SECONDS);
        let forced = caused_by(&one, &["Metadata GC Threshold"]).filter(|it| is_answer(it));
        forced.clone().count() > AT_START_UP || forced.filter(is_late).count() >= 3
    });
    let forced = caused_by(view, &[&LAST_RESORTS[..], &["Metadata GC Threshold"]].concat());
    let (count, places) =
        occurrences(view, forced.filter(|it| is_answer(it))).filter(|_| is_repeated || last_resort.is_some())?;
    let mut sizes = view.events().filter_map(|event| view.log.space(event, Space::Metaspace));
    let growth = sizes
        .next()
        .zip(sizes.last())
        .map(|(first, last)| format!("It went from {} to {}.", bytes(first.before()), bytes(last.after())));
    let at_limit = last_resort
        .map(|(count, _)| format!("It was at its limit, and the JVM tried its last resort {}.", times(count)));
    let summary = format!("Metaspace forced a collection {}.", times(count));
    Some(Diagnosis::new(
        Problem::Metaspace,
        summary,
        [places].into_iter().chain(growth).chain(at_limit),
        METASPACE_STEP,
    ))
}
