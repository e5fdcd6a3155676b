//! Flight Recorder's files, against the JDK's `jfr` and the same run's log.

use std::collections::BTreeSet;
use std::fs;
use std::path::PathBuf;

use heapglass::jfr::Recording;
use serde_json::Value as Json;

use crate::support::{assert_has, finish, hotspot, jdk, json, marked_line, rows, run, scratch, text};

const SECRET: &str = "hunter2";

/// The dump, the recording and the log of one run.
fn recorded() -> [PathBuf; 3] {
    let log = scratch("recorded.log");
    let logging = format!("-Xlog:gc*:file={}", log.display());
    let password = format!("-Dpassword={SECRET}");
    let flags = ["-XX:StartFlightRecording=settings=profile", "-XX:+UseG1GC", "-Xmn16m", &logging, &password];
    let dump = hotspot(&[&flags[..], &["Recorded"]].concat());
    let recording = format!("{}.jfr", dump.display()).into();
    [dump, recording, log]
}

/// The values of the events of a type, as the JDK reads them.
fn events(name: &str) -> Vec<Json> {
    let printed = finish(jdk("jfr").args(["print", "--json", "--events", name]).arg(&recorded()[1]));
    let printed: Json = serde_json::from_str(&printed.out).expect("JSON");
    rows(&printed["recording"]["events"]).iter().map(|event| event["values"].clone()).collect()
}

#[test]
fn samples_and_collections_are_those_that_the_jdk_prints() {
    let recording = Recording::read(fs::File::open(&recorded()[1]).unwrap()).unwrap();
    assert_eq!(recording.problems, [""; 0]);
    let printed = events("jdk.OldObjectSample");
    assert!(recording.old_objects.len() > 20);
    for sample in &recording.old_objects {
        let is_it = |event: &Json| {
            let line = event["stackTrace"]["frames"][0]["lineNumber"].as_u64();
            event["object"]["address"] == sample.address
                && line == sample.stack.first().and_then(|frame| frame.line).map(u64::from)
        };
        assert!(printed.iter().any(is_it), "{sample:?}");
    }
    assert_eq!(recording.runs[0].collections.len(), events("jdk.GarbageCollection").len());
    let mut threads = BTreeSet::new();
    let samples = events("jdk.ObjectAllocationSample");
    let later = samples.iter().filter(|event| !threads.insert(event["eventThread"]["javaThreadId"].as_u64()));
    let weights: u64 = later.filter_map(|event| event["weight"].as_u64()).sum();
    assert_eq!(recording.allocations().iter().map(|allocation| allocation.bytes).sum::<u64>(), weights);
}

#[test]
fn a_finding_gets_the_line_that_allocated_what_it_holds() {
    let [dump, recording, _] = recorded();
    let report = json("analyze", &dump, &["--jfr", recording.to_str().unwrap()]);
    let finding = &report["leaks"][0];
    assert_eq!([&finding["holder"], &finding["code"][0]["role"]], ["Recorded.kept", "allocates"]);
    assert_eq!(finding["code"][0]["line"], marked_line("Recorded", "allocates"));
}

#[test]
fn a_recording_alone_shows_what_stays_alive_and_passes_no_gate() {
    let recording = &recorded()[1];
    let site = &json("analyze", recording, &[])["old_objects"][0]["site"];
    assert_eq!(site, &format!("Recorded.page() line {}", marked_line("Recorded", "allocates")));
    assert_eq!(run("analyze", recording, &["--leaks"]).code, 2);
}

#[test]
fn its_pauses_are_the_logs() {
    let [_, recording, log] = recorded();
    let recorded = json("gc", &recording, &[]);
    let logged = json("gc", &log, &[]);
    assert_eq!([&recorded["collector"], &recorded["full_gcs"]], [&logged["collector"], &logged["full_gcs"]]);
    assert_eq!(recorded["pauses"]["count"], events("jdk.GCPhasePause").len());
    assert_has(&recorded["allocations"].to_string(), "Recorded.");
}

#[test]
fn a_cut_recording_gives_its_whole_chunks_and_says_so() {
    let bytes = fs::read(&recorded()[1]).unwrap();
    let cut = scratch("cut.jfr");
    fs::write(&cut, &bytes[..bytes.len() - 100]).unwrap();
    let recording = Recording::read(fs::File::open(&cut).unwrap()).unwrap();
    assert_eq!(recording.problems.len(), 1);
    assert!(!recording.runs[0].collections.is_empty());
    assert_eq!(run("gc", &cut, &["--max-pause", "1h"]).code, 2);
}

#[test]
fn arguments_stay_out_of_reports() {
    let recording = &recorded()[1];
    assert_has(&events("jdk.JVMInformation")[0].to_string(), SECRET);
    for verb in ["analyze", "gc"] {
        for format in ["text", "json", "html"] {
            assert!(!text(verb, recording, &["--format", format]).contains(SECRET));
        }
    }
}
