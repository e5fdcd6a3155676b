//! Small leaks beside a sound working set: what a series, one dump, and the class files each show of them.

use std::fs;

use serde_json::Value as Json;

use crate::support::{CLASSES, assert_has, hotspot, in_package, json, marked_line, rows, run, scratch};

const ORDERS: u64 = 3 * 600;

/// The dumps after each round of a scene.
fn dumps(scene: &str) -> [String; 3] {
    let last = hotspot(&["com.shop.Service", scene]).display().to_string();
    [format!("{last}.1.hprof"), format!("{last}.2.hprof"), last]
}

fn alone(scene: &str, args: &[&str]) -> Json {
    let gate = ["--leaks", "--format", "json", "--classpath", CLASSES.to_str().expect("a plain path")];
    let run = run("analyze", dumps(scene)[2].as_ref(), &[&gate, args].concat());
    let report: Json = serde_json::from_str(&run.out).expect(&run.err);
    assert_eq!(run.code, i32::from(!rows(&report["leaks"]).is_empty()), "{scene}");
    report
}

fn in_series(scene: &str, args: &[&str]) -> Json {
    let [first, second, _] = dumps(scene);
    alone(scene, &[&["--baseline", &second, "--baseline", &first], args].concat())
}

#[track_caller]
fn only_finding(report: &Json) -> &Json {
    let [finding] = rows(&report["leaks"]) else { panic!("{:#}", report["leaks"]) };
    finding
}

#[track_caller]
fn holder<'a>(report: &'a Json, field: &str) -> &'a Json {
    let name = format!("com.shop.Service.{field}");
    rows(&report["holders"]).iter().find(|holder| holder["holder"] == name).expect("it is listed")
}

fn feeding_line(scene: &str) -> usize {
    marked_line("Service", &format!("feeds {scene}"))
}

#[test]
fn what_grows_is_named_with_its_line_wherever_it_is() {
    for (scene, field) in
        [("sharded", "shards"), ("behindHelper", "byCustomer"), ("buffer", "journal"), ("captured", "listeners")]
    {
        let report = in_series(scene, &[]);
        let finding = only_finding(&report);
        assert_eq!(finding["holder"], format!("com.shop.Service.{field}"));
        assert_eq!(finding["basis"], "growth");
        assert_eq!(finding["code"][0]["line"], feeding_line(scene), "{scene}");
        assert_eq!(holder(&report, "catalog")["verdict"], "stable");
    }
    assert_eq!(only_finding(&in_series("sharded", &[]))["count"], ORDERS);
    assert_has(&in_series("captured", &[])["leaks"].to_string(), "has captured a `com.shop.Service$Order`");
    assert_eq!(only_finding(&in_series("classValue", &[]))["holder"], "com.shop.Service.perClass");
}

#[test]
fn state_is_evidence_in_one_dump_and_the_fix_is_for_that_cause() {
    for (scene, kind, count, fix) in [
        ("closedEntries", "static-collection", ORDERS, "where its life ends"),
        ("cancelledTasks", "static-collection", ORDERS, "setRemoveOnCancelPolicy"),
        ("exitFiles", "static-collection", 4 * ORDERS, "Delete each file"),
        ("pools", "threads", ORDERS / 20, "shutdown()"),
        ("directBuffers", "native-memory", ORDERS, "each buffer"),
    ] {
        let report = alone(scene, &[]);
        let finding = only_finding(&report);
        assert_eq!((&finding["kind"], &finding["count"]), (&kind.into(), &count.into()));
        assert_eq!(finding["code"][0]["line"], feeding_line(scene), "{scene}");
        assert_has(&finding["fix"].to_string(), fix);
    }
    assert_eq!(only_finding(&alone("directBuffers", &[]))["native_bytes"], ORDERS * (32 << 10));
    assert_eq!(rows(&only_finding(&alone("cancelledTasks", &[]))["code"]).len(), 1);
}

#[test]
fn what_is_no_finding_is_listed_with_the_reason() {
    let report = alone("boundedByCode", &[]);
    assert_eq!(holder(&report, "catalog")["verdict"], "fixed");
    assert_eq!(holder(&report, "recent")["verdict"], "bounded");
    assert_eq!(holder(&alone("sharded", &[]), "shards")["verdict"], "unknown");
    assert_has(&holder(&in_series("boundedByCode", &[]), "recent")["reason"].to_string(), "levelled off");
    assert_eq!(in_series("removedTasks", &[])["leaks"], serde_json::json!([]));
}

#[test]
fn the_code_is_not_said_to_show_what_it_does_not() {
    let small = ["--min-size", "1m", "--min-share", "1"];
    for scene in ["childOfParent", "handMadeList"] {
        assert_eq!(only_finding(&alone(scene, &small))["code"][0]["line"], feeding_line(scene), "{scene}");
    }
    assert_eq!(only_finding(&alone("evictionNeverTrue", &small))["holder"], "com.shop.Service.neverEvicts");
    assert_eq!(holder(&alone("withinBound", &small), "lists")["verdict"], "unknown");
    assert_eq!(only_finding(&alone("overwritten", &small))["basis"], "size");
}

#[test]
fn the_holders_add_up_to_the_heap_and_their_growth_to_its_growth() {
    let [first, _, last] = dumps("behindHelper");
    let live = |dump: &str| json("analyze", dump.as_ref(), &[])["summary"]["shallow_bytes"].as_i64().unwrap();
    let report = alone("behindHelper", &["--baseline", &first]);
    let sum = |key: &str| -> i64 {
        rows(&report["leaks"]).iter().chain(rows(&report["holders"])).filter_map(|row| row[key].as_i64()).sum()
    };
    assert_eq!(sum("retained_bytes") + sum("soft_bytes"), live(&last));
    assert_eq!(sum("growth_bytes"), live(&last) - live(&first));
}

#[test]
fn the_same_dumps_give_the_same_verdict_in_any_order() {
    let [first, second, _] = dumps("sharded");
    let forwards = alone("sharded", &["--baseline", &first, "--baseline", &second]);
    assert_eq!(forwards, in_series("sharded", &[]));
    let diff = json("diff", first.as_ref(), &[&second, &dumps("sharded")[2]]);
    assert_eq!(
        [&diff["holders"][0]["holder"], &diff["holders"][0]["course"]],
        ["com.shop.Service.shards", "kept growing"]
    );
}

#[test]
fn a_constant_string_does_not_grow_by_the_chance_of_a_sample() {
    let [first, second, last] = dumps("behindHelper");
    let diff = json("diff", first.as_ref(), &[&second, &last, "--all"]);
    let is_a_string = |holder: &&Json| holder["class"] == "java.lang.String" && holder["count"] == 0;
    let changed: Vec<_> = rows(&diff["holders"]).iter().filter(is_a_string).collect();
    assert!(changed.iter().all(|holder| holder["retained_bytes_change"].as_i64() < Some(500)), "{changed:#?}");
}

#[test]
fn a_finding_has_the_name_of_the_users_field_and_is_accepted_by_the_librarys_too() {
    let report = in_series("inLibrary", &["--own", "com.shop"]);
    assert_eq!(only_finding(&report)["holder"], "com.shop.Service.kit");
    assert_eq!(only_finding(&report)["code"][0]["line"], feeding_line("inLibrary"));

    let file = scratch("by-library.toml");
    let entry = "kind = \"static-collection\"\nholder = \"org.kit.Kit.tracked\"\nreason = \"Known\"";
    fs::write(&file, format!("version = 1\n[[accepted]]\n{entry}\n")).unwrap();
    let report = in_series("inLibrary", &["--own", "com.shop", "--accept", file.to_str().unwrap()]);
    assert_eq!([rows(&report["leaks"]).len(), rows(&report["accepted"]).len()], [0, 1]);
}

#[test]
fn a_folder_fails_if_any_of_its_dumps_does() {
    let folder = scratch("forks");
    fs::create_dir(&folder).unwrap();
    fs::write(folder.join("notes.txt"), "No dump").unwrap();
    let gate = || run("analyze", &folder, &["--leaks", "--classpath", CLASSES.to_str().unwrap()]);
    assert_eq!(gate().code, 2);
    fs::copy(&dumps("removedTasks")[2], folder.join("b.hprof")).unwrap();
    assert_eq!(gate().code, 0);
    assert_has(&gate().out, "`notes.txt` is no dump");
    fs::copy(&dumps("closedEntries")[2], folder.join("a.hprof")).unwrap();
    assert_eq!(gate().code, 1);
    assert_has(&gate().out, "a.hprof");
    fs::write(folder.join("c.hprof"), &fs::read(folder.join("b.hprof")).unwrap()[..5_000_000]).unwrap();
    assert_eq!(gate().code, 2);
}

#[test]
fn sarif_has_the_adding_line_in_the_module_that_has_the_source() {
    let root = scratch("repository");
    for (module, file) in
        [("api/src/main/java/com/other", "Service.java"), ("shop/src/main/java/com/shop", "Service.java")]
    {
        fs::create_dir_all(root.join(module)).unwrap();
        fs::copy(in_package("tests/java/Service.java"), root.join(module).join(file)).unwrap();
    }
    let args =
        ["--leaks", "--format", "sarif", "--cp", CLASSES.to_str().unwrap(), "--source-root", root.to_str().unwrap()];
    let sarif: Json = serde_json::from_str(&run("analyze", dumps("closedEntries")[2].as_ref(), &args).out).unwrap();
    let place = &sarif["runs"][0]["results"][0]["locations"][0]["physicalLocation"];
    assert_eq!(place["artifactLocation"]["uri"], "shop/src/main/java/com/shop/Service.java");
    assert_eq!(place["region"]["startLine"], feeding_line("closedEntries"));
}
