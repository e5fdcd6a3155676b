//! Sizes and values against what the JVM itself says.

use std::collections::BTreeMap;
use std::fs;
use std::sync::LazyLock;

use crate::support::{assert_has, hotspot, json, rows, text};

#[test]
fn shallow_sizes_equal_the_jvms_under_each_layout() {
    let layouts: [&[&str]; 5] = [
        &["-XX:+UseG1GC"],
        &["-XX:+UseSerialGC", "-XX:-UseCompressedOops"],
        &["-XX:+UseParallelGC", "-XX:ObjectAlignmentInBytes=32"],
        &["-XX:+UseG1GC", "-XX:-UseCompressedOops", "-XX:-UseCompressedClassPointers"],
        &["-XX:+UseZGC"],
    ];
    for flags in layouts {
        let dump = hotspot(&[flags, &["Sizes"]].concat());
        let (mut theirs, mut ours) = (BTreeMap::new(), BTreeMap::new());
        for line in fs::read_to_string(dump.with_extension("hprof.histogram")).unwrap().lines() {
            if let [_, objects, bytes, name] = line.split_whitespace().collect::<Vec<_>>()[..]
                && name.contains("Sizes$")
            {
                theirs.insert(heapglass::heap::source_name(name), [objects, bytes].map(|it| it.parse::<u64>().ok()));
            }
        }
        for row in rows(&json("histogram", &dump, &["--all"])["classes"]) {
            let name = row["class"].as_str().unwrap();
            if name.contains("Sizes$") {
                ours.insert(name.to_owned(), [row["objects"].as_u64(), row["shallow_bytes"].as_u64()]);
            }
        }
        assert_eq!(theirs.len(), 9);
        assert_eq!(ours, theirs, "{flags:?}");
    }
}

static VALUES: LazyLock<std::path::PathBuf> = LazyLock::new(|| hotspot(&["Values"]));

#[test]
fn collections_hold_what_the_jvm_iterates() {
    let all = json("inspect", &VALUES, &["Values.ALL", "--top", "100"]);
    let expected = fs::read_to_string(VALUES.with_extension("hprof.expected")).unwrap();
    assert_eq!(rows(&all["entries"]).len(), expected.lines().count());
    for (collection, line) in rows(&all["entries"]).iter().zip(expected.lines()) {
        let report = json("inspect", &VALUES, &[collection["address"].as_str().unwrap()]);
        let entry = |row: &serde_json::Value| match ["name", "value"].map(|key| row[key].as_str().unwrap()) {
            [name, value] if name.starts_with('[') => value.to_owned(),
            [name, value] => format!("{name}={value}"),
        };
        let mut words = line.split_whitespace().map(str::to_owned);
        let name = words.next().unwrap();
        let (mut ours, mut theirs): (Vec<String>, Vec<String>) =
            (rows(&report["entries"]).iter().map(entry).collect(), words.collect());
        // These iterate backwards, or in an order that is random on purpose.
        if ["Hashtable", "WeakHashMap", "ImmutableCollections$Set", "ImmutableCollections$MapN"]
            .iter()
            .any(|it| name.contains(it))
        {
            ours.sort();
            theirs.sort();
        }
        assert_eq!(ours, theirs, "{name}");
        assert_has(report["object"]["value"].as_str().unwrap(), &format!(", {} entr", theirs.len()));
    }
    assert_eq!(rows(&json("inspect", &VALUES, &["Values.colliding", "--top", "999"])["entries"]).len(), 100);
}

#[test]
fn strings_boxes_and_enums_are_shown_as_values() {
    let report = text("inspect", &VALUES, &["Values"]);
    for value in ["\"café\"", "\"€ and 𝐀\"", "\"built\"", " 2.5\n", "TimeUnit.DAYS"] {
        assert_has(&report, value);
    }
}

#[test]
fn hotspots_own_gzip_and_the_thread_that_threw() {
    let dump = hotspot(&["-Xmx32m", "-XX:HeapDumpGzipLevel=1", "OrderCache"]);
    assert!(fs::read(&dump).unwrap().starts_with(b"\x1f\x8b"));
    let report = text("analyze", &dump, &[]);
    assert_has(&report, "thrown in thread main, at OrderCache");
    assert_has(&report, "static OrderCache.orders → ConcurrentHashMap, ");
}
