//! The collections in a recording of Flight Recorder's, as the events that the same run's log has.

use heapglass_jfr::{Collection, Phase, Run, Usage};

use super::unified::classify;
use crate::event::{Flags, Kind, Occupancy, Space};
use crate::gap::Loss;
use crate::log::{Collector, Dialect, Log};
use crate::recorder::{Recorder, Spaces, Stamp};

/// By the start of the name of the old generation's collector.
const COLLECTORS: [(&str, Collector); 6] = [
    ("G1", Collector::G1),
    ("Serial", Collector::Serial),
    ("Parallel", Collector::Parallel),
    ("ConcurrentMarkSweep", Collector::Cms),
    ("Shenandoah", Collector::Shenandoah),
    ("Z", Collector::Zgc),
];

/// What a stretch of time is a part of.
#[derive(Clone, Copy)]
enum Part<'a> {
    Pause(&'a Collection),
    Concurrent,
    Cycle(&'a Collection),
    Stall,
}

/// An event's line is one more than its collection's id.
pub(crate) fn log_of(runs: &[Run], file: &str) -> Log {
    let mut recorder = Recorder::default();
    for run in runs {
        add_run(run, &mut recorder);
    }
    Log { dialect: Dialect::Recording, files: vec![(file.to_owned(), 0)], ..recorder.finish() }
}

fn add_run(run: &Run, recorder: &mut Recorder) {
    let Some((start, end)) = run.span else { return };
    let stamp = |time: f64| Stamp { uptime: Some((time - run.jvm_start.unwrap_or(start)).max(0.0)), date: Some(time) };
    recorder.start_of_jvm(stamp(start));
    let name = run.collector.as_deref().unwrap_or_default();
    let collector = COLLECTORS.iter().find(|(start, _)| name.starts_with(start)).map(|&(_, collector)| collector);
    recorder.run().collector = collector;
    recorder.run().max_heap_bytes = run.max_heap_bytes.map(|bytes| bytes as f64);
    recorder.run().region_bytes = run.region_bytes.map(|bytes| bytes as f64);

    let mut parts: Vec<(&Phase, Part<'_>, u32)> = run.stalls.iter().map(|stall| (stall, Part::Stall, 0)).collect();
    for (&id, collection) in &run.collections {
        parts.extend(collection.pauses.iter().map(|pause| (pause, Part::Pause(collection), id)));
        // Shenandoah records the parts of its phases too, with a space first or in other capitals.
        let concurrent = collection.concurrent.iter().filter(|phase| phase.name.starts_with("Concurrent "));
        parts.extend(concurrent.map(|phase| (phase, Part::Concurrent, id)));
        let ends_in_pause =
            collection.pauses.iter().any(|pause| pause.name.contains("Full") || pause.name.contains("Degenerated"));
        if matches!(collector, Some(Collector::Zgc | Collector::Shenandoah)) && !ends_in_pause {
            parts.extend(collection.whole.iter().map(|whole| (whole, Part::Cycle(collection), id)));
        }
    }
    let end_of = |phase: &Phase| phase.start + phase.millis / 1000.0;
    parts.sort_by(|one, other| end_of(one.0).total_cmp(&end_of(other.0)));
    for (phase, part, id) in parts {
        recorder.line = id.saturating_add(1);
        add_part(phase, part, stamp(end_of(phase)), recorder);
    }
    recorder.clock(stamp(end));
    // The settings may leave these events out, and then nothing shows whether there were collections.
    let lacks_events = collector.is_none() && run.collections.is_empty();
    let lacks_pauses =
        run.collections.values().any(|collection| collection.whole.is_some() && collection.pauses.is_empty());
    if run.has_lost_data || lacks_events || (lacks_pauses && run.collections.values().all(|it| it.pauses.is_empty())) {
        recorder.gap(Loss::Unrecorded, 1, recorder.line.max(1));
    }
}

fn add_part(phase: &Phase, part: Part<'_>, end: Stamp, recorder: &mut Recorder) {
    let (kind, flags, name) = match part {
        Part::Pause(collection) => pause_kind(phase, collection),
        Part::Concurrent if phase.name == "Concurrent Sweep" => {
            (Kind::Phase, Flags::ENDS_OLD_CYCLE, phase.name.as_str())
        }
        Part::Concurrent => (Kind::Phase, Flags::empty(), without_remarks(&phase.name)),
        Part::Cycle(_) if phase.name.ends_with("Minor") => (Kind::Cycle, Flags::empty(), "Minor Collection"),
        Part::Cycle(_) if phase.name.ends_with("Major") => (Kind::Cycle, Flags::SETTLES, "Major Collection"),
        Part::Cycle(_) => (Kind::Cycle, Flags::SETTLES, "Garbage Collection"),
        Part::Stall => (Kind::Stall, Flags::empty(), "Allocation Stall"),
    };
    recorder.event(kind, name.as_bytes(), end, phase.millis).flags = flags;
    let (Part::Pause(collection) | Part::Cycle(collection)) = part else { return };
    // The sizes of a cycle are not those around one of its pauses.
    if kind == Kind::CyclePause {
        return;
    }
    let index = recorder.newest();
    let occupancy = |figure: fn(&Usage) -> Option<u64>| {
        Some(Occupancy {
            before: figure(&collection.before)? as f32,
            after: figure(&collection.after)? as f32,
            capacity: f32::NAN,
        })
    };
    let capacity = collection.after.committed.map_or(f32::NAN, |bytes| bytes as f32);
    let cause = recorder.name(collection.cause.as_bytes());
    let event = &mut recorder.log.events[index];
    event.cause = cause;
    event.heap = Occupancy { capacity, ..occupancy(|usage| usage.heap).unwrap_or(Occupancy::UNKNOWN) };
    let mut spaces = Spaces::default();
    spaces.each[Space::Eden as usize] = occupancy(|usage| usage.eden);
    spaces.each[Space::Survivors as usize] = occupancy(|usage| usage.survivors);
    spaces.each[Space::Metaspace as usize] = occupancy(|usage| usage.metaspace);
    recorder.attach(index, spaces);
    if let Some((processor, real)) = collection.times {
        recorder.cpu_times(index, processor, real);
    }
    // A full collection repeats the table of the young one before it.
    let is_young = matches!(recorder.log.events[index].kind, Kind::Young | Kind::Mixed);
    for (&age, &bytes) in collection.survivors.iter().filter(|&(_, &bytes)| is_young && bytes > 0) {
        recorder.survival(age, bytes as f64);
    }
}

/// A pause that is a whole collection has no name of its own, and is known by its collector's.
fn pause_kind<'a>(pause: &'a Phase, collection: &Collection) -> (Kind, Flags, &'a str) {
    let collector = collection.whole.as_ref().map_or("", |whole| &whole.name);
    let name = match pause.name.as_str() {
        "GC Pause" if collector.ends_with("Old") || collector.ends_with("Full") => "Full",
        "GC Pause" => "Young",
        "Final Mark" => "Remark",
        other => without_remarks(other.strip_prefix("Pause ").unwrap_or(other)),
    };
    let (mut kind, mut flags, _) = classify(name.as_bytes(), b"");
    if kind == Kind::Young && collection.g1_type == "Mixed" {
        kind = Kind::Mixed;
    }
    if kind != Kind::CyclePause {
        flags.set(Flags::EVACUATION_FAILURE, collection.has_failed_to_evacuate);
        flags.set(Flags::STARTS_CYCLE, matches!(collection.g1_type.as_str(), "Initial Mark" | "Concurrent Start"));
    }
    if collection.is_concurrent_failure {
        flags |= Flags::CONCURRENT_FAILURE;
    }
    (kind, flags, name)
}

fn without_remarks(name: &str) -> &str {
    name.split('(').next().unwrap_or(name).trim_end()
}
