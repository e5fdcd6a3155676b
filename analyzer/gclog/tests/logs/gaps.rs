//! A pause that was not read leaves a gap.

use fastrand::Rng;
use heapglass_gclog::{Log, Logs, Loss};

use crate::{SAMPLES, parse, sample, totals};

fn gaps(log: &Log) -> Vec<(Loss, u64, u32)> {
    log.gaps().iter().map(|gap| (gap.loss, gap.count, log.place_of_gap(gap).line)).collect()
}

fn young(id: u32) -> String {
    format!("[{id}.5s] GC({id}) Pause Young (Normal) 9M->1M(64M) 1.000ms\n")
}

#[test]
fn a_log_that_is_cut_anywhere_has_only_cuts() {
    for seed in 0..300 {
        let mut rng = Rng::with_seed(seed);
        let text = sample(SAMPLES[seed as usize % SAMPLES.len()].0);
        let part = &text[rng.usize(..text.len() / 3)..rng.usize(2 * text.len() / 3..text.len())];
        let found = gaps(&parse(part));
        assert!(found.len() <= 2 && found.iter().all(|gap| gap.0 == Loss::Cut), "seed {seed}: {found:?}");
    }
}

#[test]
fn a_pause_whose_end_is_lost_or_garbled_leaves_a_gap() {
    for (name, (pauses, ..)) in
        SAMPLES.into_iter().filter(|(name, _)| !["zgc-healthy", "shenandoah-leak"].contains(name))
    {
        let text = sample(name);
        let lines: Vec<&str> = text.lines().collect();
        let whole = parse(&text);
        for pause in whole.all().pauses().skip(1).take(pauses as usize - 2) {
            let line = whole.place(pause).line as usize - 1;
            let garbled = lines[line].replace("ms", "").replace(" secs]", "");
            let mut changed = lines.clone();
            changed[line] = &garbled;
            let mut variants = vec![changed.join("\n")];
            if name.starts_with("g1") {
                changed.remove(line);
                variants.push(changed.join("\n"));
            }
            for variant in variants {
                assert!(gaps(&parse(variant)).iter().any(|gap| gap.0 == Loss::Unread), "{name}, line {line}");
            }
        }
    }
}

#[test]
fn missing_ids_and_dropped_messages_are_counted() {
    assert_eq!(gaps(&parse([0, 1, 5, 3, 6].map(young).concat()))[..2], [(Loss::Skipped, 1, 3), (Loss::Skipped, 1, 3)]);
    let dropped = "[1.7s][warning][        ]    88 messages dropped due to async logging\n";
    let log = parse([&young(0), dropped, &young(1), "  5 messages dropped due to async logging\n"].concat());
    assert_eq!(gaps(&log), [(Loss::Dropped, 88, 2), (Loss::Dropped, 5, 4)]);
}

#[test]
fn a_range_has_only_its_own_gaps() {
    let log = parse([1, 2, 3, 4, 9, 10].map(young).concat());
    assert_eq!([(0.0, 3.0), (3.0, 20.0)].map(|(from, to)| log.between(from, to).gaps().count()), [0, 1]);
}

#[test]
fn a_jvm_that_was_killed_in_a_pause_has_lost_none() {
    let run = format!("[0.0s] Using G1\n{}[1.4s] GC(1) Pause Young (Normal)\n", young(0));
    let log = parse(run.repeat(3));
    assert_eq!((totals(&log).0, gaps(&log)), (3, vec![]));
}

#[test]
fn metronomes_summed_pauses_are_not_taken_for_none() {
    let log = parse("<verbosegc version=\"1\">\n<gc type=\"heartbeat\" id=\"1\">\n</gc>\n</verbosegc>");
    assert_eq!(gaps(&log), [(Loss::Unread, 1, 2)]);
}

#[test]
fn a_cut_pause_is_not_ended_by_the_next_of_its_cycle() {
    let log = parse("GC(0) Pause Mark Start 0.010ms\nGC(0) Pause Mark\nGC(0) Pause Relocate Start 0.010ms\n");
    assert_eq!(gaps(&log), [(Loss::Unread, 1, 2)]);
}

#[test]
fn safepoints_or_ids_without_pauses_are_not_taken_for_no_pauses() {
    let safepoint = "[0.1s] Safepoint \"G1CollectForAllocation\", Time since last: 9 ns, Total: 5940689 ns\n";
    let cycles = "[0.3s] GC(0) Garbage Collection (Warmup)\n[0.4s] GC(1) Garbage Collection (Warmup)\n";
    let idle = format!("[0.0s] Using G1\n{safepoint}");
    assert_eq!([safepoint, cycles, &idle].map(|text| parse(text).all().lacks_pauses()), [true, true, false]);
}

#[test]
fn a_missing_rotated_file_of_jdk_8_is_a_gap_and_a_packed_copy_is_read_once() {
    let folder = tempfile::tempdir().unwrap();
    let record = |second: u32| format!("{second}.000: [GC (Allocation Failure) 900K->100K(2000K), 0.001 secs]\n");
    for (name, second) in [("gc.log.0", 10), ("gc.log.2", 30), ("gc.log.2.gz", 30)] {
        std::fs::write(folder.path().join(name), record(second) + &record(second + 1)).unwrap();
    }
    std::fs::create_dir(folder.path().join("old")).unwrap();
    let logs = Logs::read(&[folder.path().to_owned()], &|_, _| true).unwrap();
    assert_eq!((totals(&logs.jvms[0]).0, gaps(&logs.jvms[0])), (4, vec![(Loss::MissingFile, 1, 1)]));
    assert_eq!(logs.skipped_files.len(), 2);
}

#[test]
fn a_lost_pause_of_zgc_is_missed_by_the_order_of_the_others() {
    let text = sample("zgc-healthy");
    let whole = parse(&text);
    let pauses: Vec<_> = whole.all().pauses().collect();
    // Nothing follows each generation's last pause.
    for pause in &pauses[1..pauses.len() - 5] {
        let mut lines: Vec<&str> = text.lines().collect();
        let lost = lines.remove(whole.place(pause).line as usize - 1);
        if !lost.contains("GC(0) O: Pause Mark End") {
            assert!(gaps(&parse(lines.join("\n"))).iter().any(|gap| gap.0 == Loss::Unread), "{lost}");
        }
    }
}
