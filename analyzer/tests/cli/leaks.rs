//! Each planted leak is named, and its healthy twin is not.

use std::fs;
use std::path::Path;

use serde_json::Value as Json;

use crate::support::{CLASSES, assert_has, hotspot, jdk, rows, run, scratch};

/// The exit code, and each finding as `kind confidence holder class count`.
fn findings(dump: &Path, args: &[&str]) -> (i32, Vec<String>) {
    let run = run("analyze", dump, &[args, &["--leaks", "--format", "json"]].concat());
    let report: Json = serde_json::from_str(&run.out).expect(&run.err);
    let line = |it: &Json| {
        ["kind", "confidence", "holder", "class", "count"].map(|key| it[key].to_string().replace('"', "")).join(" ")
    };
    (run.code, rows(&report["leaks"]).iter().map(line).collect())
}

#[track_caller]
fn assert_finds(program: &[&str], expected: &[&str]) {
    let (code, found) = findings(&hotspot(program), &["--classpath", CLASSES.to_str().expect("a plain path")]);
    assert_eq!(found, expected, "{program:?}");
    assert_eq!(code, i32::from(expected.iter().any(|it| !it.starts_with("accumulation"))));
}

#[test]
fn each_sample_has_its_one_finding() {
    assert_finds(&["-Xmx512m", "Students"], &["accumulation suspect thread main Students$Student 200"]);
    assert_finds(&["GrowingVector"], &["static-collection suspect GrowingVector.history GrowingVector$Report 3000"]);
    assert_finds(&["ChangedMember"], &["mutated-key confirmed ChangedMember.corners ChangedMember$Point 1"]);
    assert_finds(&["SelfSaver"], &["resurrected-finalizer confirmed SelfSaver.saved SelfSaver 1"]);
    assert_finds(&["UnclosedFiles"], &["unclosed-resource suspect UnclosedFiles.readers java.io.FileInputStream 200"]);
    assert_finds(&["RequestLog"], &["thread-local suspect RequestLog.log java.util.ArrayList 3"]);
    assert_finds(&["PluginReload"], &["classloader suspect PluginReload.listeners java.net.URLClassLoader 5"]);
}

#[test]
fn a_backlog_counts_all_that_waits() {
    let run = run("analyze", &hotspot(&["StuckFinalizer"]), &["--leaks", "--format", "json"]);
    let report: Json = serde_json::from_str(&run.out).unwrap();
    let [finding] = rows(&report["leaks"]) else { panic!("{}", run.out) };
    assert_eq!([&finding["kind"], &finding["holder"]], ["finalizer-backlog", "StuckFinalizer$Image.finalize"]);
    assert_eq!([&finding["count"], &finding["retained_bytes"]], [2999, 2999 * (16 + 4016)]);
}

#[test]
fn three_leaks_of_a_quarter_each_are_all_found() {
    let expected = [
        "static-collection suspect Scenes.third Scenes$Item 5002",
        "static-collection suspect Scenes.second Scenes$Item 5001",
        "static-collection suspect Scenes.first Scenes$Item 5000",
    ];
    assert_finds(&["Scenes", "quarters"], &expected);
}

#[test]
fn collections_are_found_in_other_forms() {
    assert_finds(&["Scenes", "twoIndexes"], &["static-collection suspect Scenes.first Scenes$Item 6000"]);
    assert_finds(&["Scenes", "behindLoader"], &["static-collection suspect Scenes$Manager.sessions Scenes$Item 6007"]);
    assert_finds(&["Scenes", "fewLongLists"], &["static-collection suspect Scenes.first Scenes$Item 8000"]);
    let (_, found) = findings(&hotspot(&["Scenes", "jdkTable"]), &[]);
    assert_has(&found.concat(), "static-collection suspect java.lang.System.props Scenes$Item");
    assert_finds(&["Scenes", "weakMapPinned"], &["static-collection confirmed Scenes.first Scenes$Layout 6000"]);
    assert_finds(&["Scenes", "handMadeStack"], &["static-collection suspect Scenes$Stack.slots Scenes$Item 6000"]);
}

#[test]
fn what_two_classes_share_is_one_finding_that_names_either() {
    for (scene, class) in [("twoClasses", "Scenes$Item"), ("heldAtBothEnds", "Scenes$Link")] {
        let either = ["Scenes.other", "Scenes$Elsewhere.all"]
            .map(|it| (1, vec![format!("static-collection suspect {it} {class} 6000")]));
        let found = findings(&hotspot(&["Scenes", scene]), &[]);
        assert!(either.contains(&found), "{found:?}");
    }
}

/// The 45 unchanged keys check each hash formula against the JVM's.
#[test]
fn keys_of_jdk_types_are_hashed_again() {
    assert_finds(&["Scenes", "changedLists"], &["mutated-key confirmed Scenes.first java.util.ArrayList 5"]);
}

#[test]
fn only_open_sockets_count() {
    let (_, found) = findings(&hotspot(&["Scenes", "openSockets"]), &[]);
    let [finding] = &found[..] else { panic!("{found:?}") };
    assert!(
        finding.starts_with("unclosed-resource suspect Scenes.list java.n") && finding.ends_with(" 220"),
        "{finding}"
    );
}

#[test]
fn healthy_twins_raise_no_alarm() {
    for scene in ["boundedCaches", "softAndWeak", "closedFiles", "busyThreads"] {
        assert_finds(&["Scenes", scene], &[]);
        assert_eq!(findings(&hotspot(&["Scenes", scene]), &["--refs", "all"]), (0, Vec::new()), "{scene}");
    }
}

#[test]
fn a_baseline_clears_what_stood_still_and_finds_what_grew() {
    let (before, after) = (hotspot(&["Scenes", "small"]), hotspot(&["Scenes", "grown"]));
    assert_eq!(findings(&after, &[]).1, ["static-collection suspect Scenes.first Scenes$Item 6000"]);
    let baseline = ["--baseline", before.to_str().unwrap()];
    assert_eq!(findings(&after, &baseline).1, ["static-collection suspect Scenes.list Scenes$Item 700"]);
    assert_eq!(findings(&before, &baseline), (0, Vec::new()));

    let diff = crate::support::json("diff", &before, &[after.to_str().unwrap(), "--all"]);
    assert_eq!(
        (&diff["holders"][0]["holder"], &diff["holders"][0]["count_change"]),
        (&"Scenes.list".into(), &500.into())
    );
    let class = |name| rows(&diff["classes"]).iter().find(|row| row["class"] == name).unwrap();
    assert_eq!(
        [&class("Scenes$Item")["objects_change"], &class("Scenes$Item")["retained_bytes_change"]],
        [500, 500 * (16 + 4016)]
    );
    assert!(!diff.to_string().contains("+0x"));
}

#[test]
fn class_files_are_found_in_jars_wildcards_and_nested_jars() {
    let (dump, lib) = (hotspot(&["SelfSaver"]), scratch("boot/BOOT-INF/lib"));
    let jar = |file: &Path, folder: &Path, content: &str| {
        assert!(jdk("jar").arg("cf").arg(file).arg("-C").arg(folder).arg(content).status().unwrap().success());
    };
    fs::create_dir_all(&lib).unwrap();
    jar(&lib.join("app.jar"), &CLASSES, "SelfSaver.class");
    jar(&scratch("boot.jar"), &scratch("boot"), "BOOT-INF");
    assert_eq!(findings(&dump, &[]), (0, Vec::new()));
    for path in [
        lib.join("app.jar"),
        lib.join("*"),
        scratch("boot.jar"),
        std::env::join_paths([scratch("boot"), CLASSES.clone()]).unwrap().into(),
    ] {
        assert_eq!(findings(&dump, &["--classpath", path.to_str().unwrap()]).0, 1, "{}", path.display());
    }
    for wrong in [scratch("no-such.jar"), dump.clone()] {
        let run = run("analyze", &dump, &["--classpath", wrong.to_str().unwrap()]);
        assert_eq!(run.code, 2);
        assert_has(&run.err, &format!("class path entry {}", wrong.display()));
    }
}

#[test]
fn the_request_that_ran_out_of_memory_comes_first() {
    let report = crate::support::json("analyze", &hotspot(&["-Xmx128m", "Scenes", "hugeRequest"]), &[]);
    let finding = &report["leaks"][0];
    assert_eq!([&finding["kind"], &finding["holder"]], ["accumulation", "thread main"]);
    assert_has(&finding["evidence"].to_string(), "Scenes.hugeRequest");
    assert_eq!(report["leaks"][1]["holder"], "Scenes.first");
}
