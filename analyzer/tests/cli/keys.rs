//! Changed keys that only running their `hashCode()` shows.

use std::fs;
use std::path::Path;

use serde_json::Value as Json;

use crate::support::{CLASSES, assert_has, hotspot, in_package, jdk, rows, run, scratch};

/// The findings as `holder count`, and the keys that were not checked as `class count cause`.
fn key_checks(dump: &Path, args: &[&str]) -> (Vec<String>, Vec<String>, String) {
    let run = run("analyze", dump, &[args, &["--leaks", "--format", "json"]].concat());
    let report: Json = serde_json::from_str(&run.out).expect(&run.err);
    let lines = |table: &str, keys: &[&str]| {
        let line =
            |row: &Json| keys.iter().map(|&key| row[key].to_string().replace('"', "")).collect::<Vec<_>>().join(" ");
        let mut lines: Vec<_> = rows(&report[table]).iter().map(line).collect();
        lines.sort();
        lines
    };
    (lines("leaks", &["class", "count"]), lines("unchecked_keys", &["class", "keys", "cause"]), run.out)
}

#[test]
fn running_hash_code_finds_the_keys_that_the_jvm_cannot() {
    let dump = hotspot(&["Keys"]);
    let (found, unchecked, report) = key_checks(&dump, &["--classpath", CLASSES.to_str().unwrap()]);
    // The program itself counts the keys that its sets no longer contain.
    assert_eq!(found, fs::read_to_string(dump.with_extension("lost")).unwrap().lines().collect::<Vec<_>>());
    assert_eq!(found.len(), 8);
    assert_has(&report, "reads `this.base`, `this.own`.");
    let expected = [
        ("Keys$Allocates", "too much time or memory"),
        ("Keys$ByIdentity", "depends on an identity"),
        ("Keys$Exits", "tries to use"),
        ("Keys$Loops", "too much time or memory"),
        ("Keys$Opaque", "cannot be rebuilt"),
        ("Keys$StartsThread", "tries to use"),
        ("Keys$Throws", "throws"),
        ("Keys$UsesUnsafe", "tries to use"),
        ("Keys$Writes", "tries to use"),
    ];
    assert_eq!(unchecked.len(), expected.len(), "{unchecked:#?}");
    for (line, (class, cause)) in unchecked.iter().zip(expected) {
        assert!(line.starts_with(&format!("{class} 100 ")) && line.contains(cause), "{line}");
    }
    assert!(!dump.with_extension("written").exists());

    let (found, unchecked, _) = key_checks(&dump, &[]);
    assert!(found.is_empty() && unchecked.len() == 1);
    assert_has(&unchecked[0], "--classpath");
}

#[test]
fn code_that_is_not_the_dumped_one_proves_nothing() {
    let source = fs::read_to_string(in_package("tests/java/Keys.java")).unwrap();
    let folder = scratch("stale-keys");
    fs::create_dir(&folder).unwrap();
    fs::write(folder.join("Keys.java"), source.replace("* 59", "* 61").replace("int cached;", "int cached, added;"))
        .unwrap();
    assert!(jdk("javac").arg("-cp").arg(&*CLASSES).arg(folder.join("Keys.java")).status().unwrap().success());
    let (found, unchecked, _) = key_checks(&hotspot(&["Keys"]), &["--classpath", folder.to_str().unwrap()]);
    assert!(!found.concat().contains("Keys$Generated") && found.len() == 7, "{found:?}");
    assert_has(&unchecked.concat(), "Keys$Generated 100 nearly all differ");
    assert_has(&unchecked.concat(), "Keys$Cached 100 a class file does not match");
}
