//! Each diagnosis, and what looks like it but is not.

use heapglass_gclog::{Figures, diagnose};

use crate::{parse, problems, sample};

/// A heap of 1,000 MiB with a collection each minute, which leaves so many MiB.
fn log_of(pause: &str, floors: impl IntoIterator<Item = u32>) -> String {
    let line = |(id, after): (u32, u32)| {
        format!("[{}.000s] GC({id}) Pause {pause} 1000M->{after}M(1000M) 10.000ms\n", 60 * (id + 1))
    };
    (0..).zip(floors).map(line).collect()
}

fn found(pause: &str, floors: impl IntoIterator<Item = u32>) -> Vec<&'static str> {
    problems(&parse(log_of(pause, floors)))
}

const FULL: &str = "Full (Allocation Failure)";
const NONE: [&str; 0] = [];

#[test]
fn the_samples_show_what_was_planted() {
    assert_eq!(problems(&parse(sample("g1-leak"))), ["leak", "heap-exhausted", "evacuation-failure", "high-overhead"]);
    assert_eq!(
        problems(&parse(sample("jdk8-cms-leak"))),
        ["leak", "heap-exhausted", "concurrent-cycle-late", "high-overhead"]
    );
    assert_eq!(problems(&parse(sample("shenandoah-leak")))[..3], ["leak", "heap-exhausted", "concurrent-cycle-late"]);
    assert_eq!(problems(&parse(sample("jdk8-g1-humongous"))), ["humongous"]);
    assert_eq!(problems(&parse(sample("zgc-healthy"))), NONE);
}

#[test]
fn a_leak_has_a_rate_and_a_forecast() {
    let log = parse(log_of(FULL, (0..41).map(|minute| 100 + 6 * minute)));
    let (rate, seconds) = diagnose(&log.all(), &Figures::of(&log.all()))[0].forecast.unwrap();
    assert_eq!(((rate * 60.0).round(), seconds.round()), (f64::from(6 << 20), f64::from((1000 - 340) / 6 * 60)));
    // Slow, and under noise.
    assert_eq!(found(FULL, (0..2000).map(|minute| 100 + minute / 20 + minute % 7)), ["leak"]);
}

#[test]
fn a_climb_is_not_always_a_leak() {
    assert_eq!(found("Young (Allocation Failure)", (0..90).map(|minute| 10 * minute)), NONE, "young collections");
    assert_eq!(found(FULL, (0..100).map(|minute| 600.min(60 * minute))), NONE, "warming up");
    assert_eq!(found(FULL, (0..100).map(|minute| if minute < 50 { 200 } else { 600 })), NONE, "one step");
    assert_eq!(found(FULL, (0..100).map(|minute| 100 + 20 * (minute % 25))), NONE, "a daily cycle");
    assert_eq!(found(FULL, (0..100).map(|minute| 970.min(400 * minute))), ["heap-exhausted"], "too small a heap");
    let restarts: String = (1..8).map(|run| log_of(FULL, [100 * run; 5])).collect();
    assert_eq!(problems(&parse(restarts)), NONE, "restarts");
}

#[test]
fn metaspace_may_force_a_few_collections_at_start_up() {
    assert_eq!(found("Full (Metadata GC Threshold)", [50; 4]), NONE);
    assert_eq!(found("Full (Metadata GC Threshold)", [50; 9]), ["metaspace"]);
    assert_eq!(found("Full (Metadata GC Clear Soft References)", [50]), ["metaspace"]);
}

#[test]
fn only_system_gc_is_explicit() {
    assert_eq!(found("Full (System.gc())", [50]), ["explicit-gc"]);
    assert_eq!(found("Full (Heap Dump Initiated GC)", [50]), NONE);
    assert_eq!(problems(&parse("1.000: [Full GC (System) 9K->1K(99K), 0.01 secs]")), ["explicit-gc"]);
}

#[test]
fn a_long_pause_that_did_little_work_points_at_the_host() {
    let advice = |user| {
        let log = parse(format!("9.000: [GC 9K->1K(99K), 4.0 secs] [Times: user={user} sys=0.00, real=4.00 secs]"));
        diagnose(&log.all(), &Figures::of(&log.all())).remove(0).next_step
    };
    assert!(advice("0.10").contains("host") && !advice("7.50").contains("host"));
}

#[test]
fn a_safepoint_includes_its_pause() {
    let log = |stopped| {
        (1..30).map(|id| format!("[{id}0.0s] GC({id}) Pause Young 9M->1M(99M) 100.0ms\n[{id}0.0s] Safepoint \"X\", Total: {stopped}000000 ns\n")).collect::<Vec<_>>().concat()
    };
    assert_eq!((problems(&parse(log(105))), problems(&parse(log(400)))), (vec![], vec!["stops-outside-gc"]));
}

#[test]
fn a_heap_is_full_when_its_collector_can_fill_no_more() {
    let floors = (0..30).map(|minute| 770.min(100 + 40 * minute));
    let parallel =
        log_of("Full (Ergonomics)", floors.clone()).replace("1000M->", "775M->").replace("(1000M)", "(890M)");
    assert_eq!(problems(&parse(format!("[0.0s] Heap Max Capacity: 1000M\n{parallel}"))), ["leak", "heap-exhausted"]);

    let refused = format!("{}[1801.000s] Out Of Memory (main)\n", log_of(FULL, floors));
    assert_eq!(problems(&parse(refused)), ["leak", "heap-exhausted"]);
}

/// Shenandoah's cycles of a heap of 1,000 MiB, one a second, each with the sizes of its clean-ups.
fn shenandoah(cycles: impl IntoIterator<Item = Vec<(u32, u32)>>) -> Vec<&'static str> {
    let cycle = |(id, cleanups): (usize, Vec<(u32, u32)>)| {
        let start = ["Pause Init Mark 0.1ms", "Promotion failed, size 24, has plab? yes", "Pause Final Mark 0.1ms"];
        let cleanup = |(before, after)| format!("Concurrent cleanup {before}M->{after}M(1000M) 0.1ms");
        let messages = start.map(String::from).into_iter().chain(cleanups.into_iter().map(cleanup));
        messages.map(move |message| format!("[{id}.1s] GC({id}) {message}\n"))
    };
    let log: String = cycles.into_iter().enumerate().flat_map(cycle).collect();
    problems(&parse(log))
}

#[test]
fn shenandoah_leaves_garbage_when_it_skips_evacuation() {
    let floors = || (1..10).map(|cycle| 30 * cycle);
    assert_eq!(shenandoah(floors().map(|after| vec![(900, after)])), NONE);
    assert_eq!(shenandoah(floors().map(|after| vec![(900, 500), (500, after)])), ["leak"]);
    assert_eq!(shenandoah(floors().map(|after| vec![(900, after * 5 / 2)])), ["leak"]);
}

#[test]
fn a_cache_may_fill_most_of_the_heap_and_stay() {
    assert_eq!(shenandoah((0..50).map(|cycle| vec![(990, 950), (950, 850.min(80 * cycle))])), NONE);
}
