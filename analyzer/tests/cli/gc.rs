//! `heapglass gc`, on logs that HotSpot writes during the test and on the samples.

use std::fs::{self, File};
use std::path::PathBuf;

use crate::support::{CLASSES, assert_has, finish, heapglass, in_package, jdk, json, rows, run, scratch, text};

fn sample(name: &str) -> PathBuf {
    in_package(&format!("../samples/gc/{name}.log.gz"))
}

#[test]
fn counts_equal_the_jvms_own() {
    // The beans that count pauses; JDK 17's G1 leaves remarks and clean-ups out of its own.
    let collectors = [
        ("Serial", "time,pid", &["Copy", "MarkSweepCompact"][..]),
        ("Parallel", "uptimenanos,hostname", &["PS Scavenge", "PS MarkSweep"]),
        ("G1", "none", &["G1 Young Generation", "G1 Old Generation"]),
        ("Z", "utctime,tid,tags", &["ZGC Pauses"]),
    ];
    for (collector, decorators, beans) in collectors {
        let (log, mut java) = (scratch(&format!("{collector}.log")), jdk("java"));
        java.args([
            &format!("-XX:+Use{collector}GC"),
            "-Xmx128m",
            &format!("-Xlog:gc*=debug:file={}:{decorators}", log.display()),
        ]);
        let output = java.arg("-cp").arg(&*CLASSES).args(["GcWorkload", "explicit", "1", "150", "1"]).output().unwrap();
        let stderr = String::from_utf8(output.stderr).unwrap();
        let counted = stderr
            .lines()
            .map(|line| line.split('\t').collect::<Vec<_>>())
            .filter(|it| it.len() == 4 && beans.contains(&it[1]));
        let theirs: u64 = counted.map(|it| it[2].parse::<u64>().unwrap()).sum();

        let report = json("gc", &log, &[]);
        let counts =
            rows(&report["pauses_by_kind"]).iter().filter(|row| collector != "G1" || row["kind"] != "cycle-pause");
        let ours: u64 = counts.map(|row| row["count"].as_u64().unwrap()).sum();
        // ZGC may be in one more cycle as the program ends.
        assert!(
            theirs > 3 && (theirs..=theirs + if collector == "Z" { 6 } else { 0 }).contains(&ours),
            "{collector}: {ours}, not {theirs}"
        );
        assert!(
            report["collector"].as_str().unwrap().starts_with(&collector.to_lowercase())
                && report["unread_records"] == 0
        );
        assert!(rows(&report["diagnoses"]).iter().any(|it| it["kind"] == "explicit-gc"), "{collector}");
    }
}

#[test]
fn gates_pass_fail_or_say_that_they_cannot_tell() {
    let code = |args: &[&str]| run("gc", &sample("g1-leak"), args).code;
    assert_eq!(["234.548", "234.547ms", "0,3s", "soon"].map(|limit| code(&["--max-pause", limit])), [0, 1, 0, 2]);
    assert_eq!(["45", "46%", "0.99"].map(|limit| code(&["--min-throughput", limit])), [0, 1, 2]);
    assert_eq!(["humongous", "Leak,humongous", "any"].map(|kinds| code(&["--fail-on", kinds])), [0, 1, 1]);
    assert_eq!(run("gc", &sample("zgc-healthy"), &["--fail-on", "any", "--format", "junit"]).code, 0);

    let thin = [
        ("[1.0s] GC(0) Garbage Collection (Warmup) 26M(10%)->6M(2%)", "--max-pause", "-Xlog:gc*"),
        ("[GC 9K->1K(99K), 0.01 secs]", "--min-throughput", "PrintGCDateStamps"),
    ];
    for (log, gate, flag) in thin {
        fs::write(scratch("thin.log"), log).unwrap();
        let (plain, gated) = (run("gc", &scratch("thin.log"), &[]), run("gc", &scratch("thin.log"), &[gate, "50"]));
        assert_eq!([plain.code, gated.code], [0, 2]);
        assert_has(&gated.err, flag);
    }
}

#[test]
fn a_range_is_given_in_uptime_or_dates() {
    let pauses = |args: &[&str]| json("gc", &sample("g1-leak"), args)["pauses"]["count"].as_u64().unwrap();
    assert_eq!(pauses(&["--to", "2s"]) + pauses(&["--from", "2000ms"]), 44);
    assert_eq!(pauses(&["--from", "2027-01-02T08:21:10.545+01:00"]), pauses(&["--from", "2"]));
    assert_has(&run("gc", &sample("g1-leak"), &["--from", "1h"]).err, "it runs from 0.00 s to 3.30 s");
    assert_has(&run("gc", &sample("zgc-healthy"), &["--to", "2027-01-02T07:00:00Z"]).err, "no dates");
}

#[test]
fn events_export_as_csv() {
    let export = text("gc", &sample("jdk8-cms-leak"), &["--format", "csv"]);
    let mut reader = csv::Reader::from_reader(export.as_bytes());
    let events: Vec<std::collections::HashMap<String, String>> = reader.deserialize().map(Result::unwrap).collect();
    let pauses: Vec<_> = events.iter().filter(|event| event["is_pause"] == "true").collect();
    let first = ["start_seconds", "cause", "duration_ms", "heap_before_bytes", "survivors_after_bytes", "line"]
        .map(|key| pauses[0][key].as_str());
    assert_eq!((pauses.len(), first), (89, ["0.602", "Allocation Failure", "15.7899", "17891328", "2227200", "8"]));
}

#[test]
fn two_logs_stand_side_by_side() {
    let report = json("gc", &sample("g1-leak"), &["--baseline", sample("zgc-healthy").to_str().unwrap()]);
    let row = rows(&report["comparison"]).iter().find(|row| row["figure"] == "pauses").unwrap();
    assert_eq!((&row["before"], &row["after"], &row["change"]), (&20.into(), &44.into(), &1.2.into()));
}

#[test]
fn a_long_log_gives_a_small_page_that_keeps_its_one_spike() {
    let line = |id| {
        format!(
            "[{id}.000s] GC({id}) Pause Young (</script>) 90M->{}M(99M) {}.000ms\n",
            id % 7,
            if id == 31_234 { 987 } else { 1 + id % 5 }
        )
    };
    fs::write(scratch("long.log"), (1..100_000).map(line).collect::<String>()).unwrap();
    let page = text("gc", &scratch("long.log"), &["--format", "html"]);
    assert!(page.len() < 400_000 && page.contains(",987.0,") && page.matches("</script>").count() == 3);
    assert_has(&text("gc", &sample("g1-leak"), &[]), "████  Heap, after collections");
}

#[test]
fn standard_input_a_cut_archive_and_a_dump() {
    let piped = finish(heapglass().args(["gc", "-", "--format", "json"]).stdin(File::open(sample("g1-leak")).unwrap()));
    assert_eq!(piped.out, text("gc", &sample("g1-leak"), &["--format", "json"]));

    let bytes = fs::read(sample("jdk11-serial-leak")).unwrap();
    fs::write(scratch("cut.log.gz"), &bytes[..bytes.len() / 2]).unwrap();
    let (cut, dump) = (run("gc", &scratch("cut.log.gz"), &[]), run("gc", &crate::support::sample(), &[]));
    assert_eq!([cut.code, dump.code], [2, 2]);
    assert_has(&cut.out, "cannot be read past line");
    assert_has(&dump.err, "order-cache.hprof.gz: not a GC log");
}

fn young(id: u32, after: u32, millis: u32) -> String {
    format!("[{}.0s][info][gc] GC({id}) Pause Young (Normal) 900M->{after}M(1000M) {millis}.000ms\n", id + 1)
}

#[test]
fn no_gate_passes_on_what_was_not_read() {
    let sound = |ids: std::ops::Range<u32>| ids.map(|id| young(id, 9, 5)).collect::<String>();
    let dropped = "[5.5s][warning][  ]   7 messages dropped due to async logging\n";
    let logs = [
        (sound(0..9), 0),
        (sound(0..9) + "[10.0s][info][gc] GC(9) Pause Young (Normal) 900M->9M(1000M) 5.0", 0),
        (sound(0..4) + &young(4, 9, 5).replace("ms", "") + &sound(5..9), 2),
        (sound(0..4) + &sound(5..9), 2),
        (sound(0..4) + dropped + &sound(4..9), 2),
        (young(0, 9, 5).replace("ms", ""), 2),
    ];
    for (log, code) in logs {
        fs::write(scratch("unread.log"), &log).unwrap();
        let gated = |args: &[&str]| run("gc", &scratch("unread.log"), args);
        assert_eq!(gated(&[]).code, 0);
        for gate in [["--max-pause", "1s"], ["--min-throughput", "50"], ["--fail-on", "any"]] {
            assert_eq!(gated(&gate).code, code, "{gate:?} on\n{log}");
        }
        let [text, junit, sarif] =
            ["text", "junit", "sarif"].map(|format| gated(&["--max-pause", "1s", "--format", format]).out);
        let says_passed = [
            text.contains("All are kept"),
            junit.contains("heapglass.max-pause"),
            sarif.contains("\"executionSuccessful\": true"),
        ];
        assert_eq!((says_passed, junit.contains("errors=\"1\"")), ([code == 0; 3], code == 2), "{log}");
    }
    // A pause that was read and is too long settles it.
    fs::write(scratch("unread.log"), sound(0..4) + &sound(5..9)).unwrap();
    assert_eq!(run("gc", &scratch("unread.log"), &["--max-pause", "1ms"]).code, 1);
}

#[test]
fn the_leak_gate_cannot_answer_for_an_old_generation_that_was_never_collected() {
    for (step, code) in [(0, 0), (5, 2)] {
        fs::write(scratch("uncollected.log"), (0..60).map(|id| young(id, 50 + step * id, 5)).collect::<String>())
            .unwrap();
        let gated = |gate: &[&str]| run("gc", &scratch("uncollected.log"), gate).code;
        assert_eq!([gated(&["--fail-on", "leak"]), gated(&["--max-pause", "1s"])], [code, 0]);
    }
}

#[test]
fn each_jvm_of_a_stream_is_reported_and_the_worst_decides() {
    let lines = (0..20).map(|id| format!("quick-1  | {}slow-1   | {}", young(id, 9, 10), young(id, 9, 50)));
    let stream = scratch("compose.log");
    fs::write(&stream, lines.collect::<String>()).unwrap();
    let report = json("gc", &stream, &[]);
    let each: Vec<String> =
        rows(&report["jvms"]).iter().map(|jvm| format!("{} {}", jvm["jvm"], jvm["total_ms"])).collect();
    assert_eq!(each, [r#""quick-1" 200.0"#, r#""slow-1" 1000.0"#]);
    assert_eq!([&report["jvm"], &report["runs"]].map(ToString::to_string), [r#""slow-1""#, "1"]);
    let code = |args: &[&str]| run("gc", &stream, args).code;
    assert_eq!(["94", "96"].map(|limit| code(&["--min-throughput", limit])), [0, 1]);
    assert_eq!(["quick", "-1"].map(|name| code(&["--min-throughput", "96", &format!("--jvm={name}")])), [0, 2]);
    assert_has(&run("gc", &stream, &["--max-pause", "20ms"]).out, "`slow-1`: The longest pause took 50.0 ms");
    assert_eq!(text("gc", &stream, &["--format", "csv"]).matches(",quick-1").count(), 20);
}

#[test]
fn the_overview_has_the_diagnosis_live_set() {
    let report = json("gc", &sample("g1-leak"), &[]);
    assert_has(report["diagnoses"][0]["description"].as_str().unwrap(), "to 63.0 MiB");
    assert_eq!(report["live_bytes"], 63 << 20);
    assert_eq!(report["live_trend_bytes_per_second"], report["diagnoses"][0]["growth_bytes_per_second"]);
}
