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
    apart_from_full(problems(&parse(log_of(pause, floors))))
}

/// A log that has only full collections has too many, which has a test of its own.
fn apart_from_full(mut problems: Vec<&'static str>) -> Vec<&'static str> {
    problems.retain(|&kind| kind != "repeated-full-gc");
    problems
}

const FULL: &str = "Full (Allocation Failure)";
const YOUNG: &str = "Young (Allocation Failure)";
const NONE: [&str; 0] = [];

#[test]
fn the_samples_show_what_was_planted() {
    assert_eq!(
        problems(&parse(sample("g1-leak"))),
        ["leak", "heap-exhausted", "evacuation-failure", "repeated-full-gc", "high-overhead"]
    );
    assert_eq!(
        problems(&parse(sample("jdk8-cms-leak"))),
        ["leak", "heap-exhausted", "concurrent-cycle-late", "repeated-full-gc", "high-overhead"]
    );
    assert_eq!(problems(&parse(sample("shenandoah-leak")))[..3], ["leak", "heap-exhausted", "concurrent-cycle-late"]);
    assert_eq!(problems(&parse(sample("jdk8-g1-humongous"))), ["humongous"]);
    assert_eq!(problems(&parse(sample("zgc-healthy"))), NONE);
}

#[test]
fn a_leak_has_a_rate_and_a_forecast() {
    let log = parse(log_of(FULL, (0..41).map(|minute| 100 + 6 * minute)));
    let (rate, seconds) = diagnose(&log.all(), &Figures::of(&log.all()))[0].forecast.unwrap();
    assert_eq!(
        ((rate * 60.0).round(), seconds.unwrap().round()),
        (f64::from(6 << 20), f64::from((1000 - 340) / 6 * 60))
    );
    // Slow, and under noise.
    assert_eq!(found(FULL, (0..2000).map(|minute| 100 + minute / 20 + minute % 7)), ["leak"]);
}

#[test]
fn a_climb_is_not_always_a_leak() {
    assert_eq!(found(YOUNG, (0..90).map(|minute| 10 * minute)), ["thin-log"], "young collections");
    assert_eq!(found(FULL, (0..100).map(|minute| 600.min(60 * minute))), NONE, "warming up");
    assert_eq!(found(FULL, (0..100).map(|minute| if minute < 50 { 200 } else { 600 })), NONE, "one step");
    assert_eq!(found(FULL, (0..100).map(|minute| 100 + 20 * (minute % 25))), NONE, "a daily cycle");
    assert_eq!(found(FULL, (0..100).map(|minute| 970.min(400 * minute))), ["heap-exhausted"], "too small a heap");
    let restarts: String = (1..8).map(|run| log_of(FULL, [100 * run; 5])).collect();
    assert_eq!(apart_from_full(problems(&parse(restarts))), NONE, "restarts");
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
    assert_eq!(
        problems(&parse(format!("[0.0s] Heap Max Capacity: 1000M\n{parallel}")))[..2],
        ["leak", "heap-exhausted"]
    );

    let refused = format!("{}[1801.000s] Out Of Memory (main)\n", log_of(FULL, floors));
    assert_eq!(problems(&parse(refused))[..2], ["leak", "heap-exhausted"]);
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
    assert_eq!(shenandoah(floors().map(|after| vec![(900, after)])), ["thin-log"]);
    assert_eq!(shenandoah(floors().map(|after| vec![(900, 500), (500, after)])), ["leak"]);
    assert_eq!(shenandoah(floors().map(|after| vec![(900, after * 5 / 2)])), ["leak"]);
}

#[test]
fn a_cache_may_fill_most_of_the_heap_and_stay() {
    assert_eq!(shenandoah((0..50).map(|cycle| vec![(990, 950), (950, 850.min(80 * cycle))])), NONE);
}

fn mebibytes(bytes: f64) -> u32 {
    (bytes / f64::from(1 << 20)).round() as u32
}

/// G1 in 300 MiB. Each round has a cycle whose mixed pause measures nothing, and a full collection that leaves so much.
fn struggling_g1(floors: impl IntoIterator<Item = u32>) -> String {
    let mut pauses = Vec::new();
    for floor in floors {
        pauses.push("Cleanup 140M->140M".to_owned());
        pauses.push(format!("Young (Prepare Mixed) (G1 Evacuation Pause) 270M->{}M", floor + 30));
        pauses.push("Young (Mixed) (G1 Evacuation Pause) (Evacuation Failure: Allocation) 272M->288M".to_owned());
        pauses.push(format!("Full (G1 Compaction Pause) 299M->{floor}M"));
    }
    pauses.push("Cleanup 160M->160M".to_owned());
    pauses.push("Young (Prepare Mixed) (G1 Evacuation Pause) 270M->173M".to_owned());
    let line = |(id, pause): (usize, &String)| format!("[{}.0s] GC({id}) Pause {pause}(300M) 9.0ms\n", 2 * id + 2);
    pauses.iter().enumerate().map(line).collect()
}

#[test]
fn full_collections_measure_the_live_set_where_cycles_fail_to() {
    let floors = [108, 113, 120, 125, 131, 137, 143, 147, 152];
    let log = parse(struggling_g1(floors));
    let figures = Figures::of(&log.all());
    let measured: Vec<u32> = figures.live_set().unwrap().floors.iter().map(|floor| mebibytes(floor.bytes)).collect();
    assert_eq!((measured, problems(&log)), (floors.to_vec(), vec!["leak", "evacuation-failure", "repeated-full-gc"]));
    assert_eq!(problems(&parse(struggling_g1([120; 9]))), ["evacuation-failure", "repeated-full-gc"]);
}

#[test]
fn the_diagnosis_and_the_figures_have_one_live_set() {
    for name in ["g1-leak", "jdk8-cms-leak", "jdk11-serial-leak", "shenandoah-leak"] {
        let log = parse(sample(name));
        let figures = Figures::of(&log.all());
        let leak = diagnose(&log.all(), &figures).remove(0);
        // Each program lets go of everything at its end.
        assert!(mebibytes(figures.live_bytes().unwrap()) >= 55, "{name}");
        assert_eq!(leak.forecast.map(|(rate, _)| rate), figures.live_set().unwrap().bytes_per_second, "{name}");
    }
}

#[test]
fn a_spike_is_no_leak() {
    let with_end = |end: &[u32]| {
        let line = |(step, after): (usize, &u32)| {
            format!("[{}.0s] GC({}) Pause {FULL} 1000M->{after}M(1000M) 10.0ms\n", 6005 + 5 * step, 100 + step)
        };
        problems(&parse(log_of(YOUNG, [200; 100]) + &end.iter().enumerate().map(line).collect::<String>()))
    };
    assert_eq!(with_end(&[450, 620, 800, 950]), ["spike"]);
    assert_eq!(with_end(&[450, 620, 800, 990, 200]), ["spike", "repeated-full-gc"]);
    assert_eq!(with_end(&[450, 200]), NONE);
}

#[test]
fn full_collections_are_a_problem_when_they_come_close_together() {
    let every = |step: u32, collector: &str| {
        let pause = |id: u32| if id.is_multiple_of(step) { FULL } else { YOUNG };
        let lines = (1..200).map(|id| format!("[{id}0.0s] GC({id}) Pause {} 900M->100M(1000M) 9.0ms\n", pause(id)));
        problems(&parse(format!("[0.0s] Using {collector}\n{}", lines.collect::<String>())))
    };
    assert_eq!([every(3, "Serial"), every(50, "G1")], [["repeated-full-gc"]; 2]);
    assert_eq!([every(50, "Serial"), every(90, "G1")], [NONE; 2]);
}

#[test]
fn metaspace_may_climb_without_forcing_anything() {
    let with_sizes = |seconds: u32, size: fn(u32) -> u32| {
        let collection = |id| {
            let (time, size) = (seconds * (id + 1), size(id));
            format!(
                "[{time}.0s] GC({id}) Metaspace: {size}M->{size}M(999M)\n[{time}.0s] GC({id}) Pause {YOUNG} 90M->9M(99M) 1.0ms\n"
            )
        };
        problems(&parse((0..60).map(collection).collect::<String>()))
    };
    assert_eq!(with_sizes(60, |id| 80 + id), ["metaspace"]);
    assert_eq!(with_sizes(60, |id| 120.min(20 + 20 * id)), NONE, "it levels off");
    assert_eq!(with_sizes(1, |id| 20 + id), NONE, "a program that is starting");
    assert_eq!(with_sizes(1, |id| 20 + 9 * id), ["metaspace"]);
}

#[test]
fn the_stop_for_a_heap_dump_is_no_mystery() {
    let unified = |name| format!("{}[61.0s] Safepoint \"{name}\", Total: 9000000000 ns", log_of(YOUNG, [50]));
    assert_eq!(
        [unified("HeapDumper"), unified("Other")].map(|log| problems(&parse(log))),
        [vec![], vec!["stops-outside-gc"]]
    );
    let stop = "70.000: Total time for which application threads were stopped: 9.0 seconds";
    for before in
        ["60.000: [Full GC (Heap Dump Initiated GC) 9K->1K(99K), 0.1 secs]", "Dumping heap to java_pid1.hprof ..."]
    {
        assert_eq!(problems(&parse(format!("1.000: [GC 9K->1K(99K), 0.01 secs]\n{before}\n{stop}"))), NONE);
    }
}

#[test]
fn a_leak_may_start_late_and_a_warm_up_may_end_high() {
    let late = (0..200).map(|minute: u32| 200 + 10 * minute.saturating_sub(150));
    assert_eq!(found(FULL, late), ["leak"]);
    let warm_up = (0..100).map(|minute: u32| 100 + 56 * minute.min(13));
    assert!(!found(FULL, warm_up).contains(&"leak"));
}

#[test]
fn a_few_full_collections_far_apart_cannot_tell() {
    assert!(Figures::of(&parse(log_of(FULL, [100, 100, 100, 100])).all()).unexplained_climb().is_none());
    let kind = |id: u32| if id % 10 == 9 { FULL } else { YOUNG };
    let line = |id| format!("[{id}.0s] GC({id}) Pause {} 900M->{}M(1000M) 1.0ms\n", kind(id), 200 + id / 10 * 250);
    let log = parse((0..30).map(line).collect::<String>());
    assert!(Figures::of(&log.all()).unexplained_climb().is_some());
}

#[test]
fn a_parallel_heap_that_shrank_has_not_lost_its_room() {
    let full = |id: u32, after: u32, capacity: u32| {
        format!("[{id}0.000s] GC({id}) Pause Full (Ergonomics) {capacity}M->{after}M({capacity}M) 10.000ms\n")
    };
    let start = "[0.0s] Using Parallel\n[0.0s] Heap Max Capacity: 1000M\n".to_owned() + &full(0, 90, 950);
    let log = parse(start + &(1..20).map(|id| full(id, 95, 100)).collect::<String>());
    assert!(!problems(&log).contains(&"heap-exhausted"));
}
