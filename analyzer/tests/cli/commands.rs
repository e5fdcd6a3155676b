//! Each command leads towards the line of code.

use std::path::PathBuf;
use std::sync::LazyLock;

use crate::support::{assert_has, hotspot, json, rows, run, sample, text};

static HOLDERS: LazyLock<PathBuf> = LazyLock::new(|| hotspot(&["Holders"]));

#[test]
fn the_top_names_each_holder() {
    let report = text("analyze", &HOLDERS, &[]);
    assert_has(&report, "static Holders.byNumber → ConcurrentHashMap, 3,000 entries of Holders$Item");
    assert_has(&report, "static Holders.shop → Holders$Shop.stock → Collections$SynchronizedSet, 3,000 × Holders$Item");
    assert_has(&report, "static Holders.chain → 3,000 linked Holders$Link with Holders$Item");
    assert_has(&report, "thread main, Holders.main() line 54 → ArrayList, 3,000 × Holders$Item");
}

#[test]
fn memory_with_no_one_owner_is_named_too() {
    let report = |scene| text("analyze", &hotspot(&["Scenes", scene]), &[]);
    assert_has(&report("twoClasses"), "6,000 × Scenes$Item, shared with other owners");
    assert_has(&report("busyThreads"), "→ byte[200,000]");
    assert_has(&report("nestedLists"), "static Scenes.list → 5,000 linked ArrayList");
    assert_has(&text("paths", &hotspot(&["Scenes", "heldAtBothEnds"]), &[]), "Paths to `Scenes$Link`");
}

#[test]
fn the_sample_is_explained_and_tells_nothing_of_its_machine() {
    let report = json("analyze", &sample(), &["--top", "3"]);
    assert_eq!(
        (&report["schema"], &report["summary"]["complete"], rows(&report["top_objects"]).len()),
        (&1.into(), &true.into(), 3)
    );
    assert_has(
        report["top_objects"][0]["description"].as_str().unwrap(),
        "static OrderCache.orders → ConcurrentHashMap",
    );
    let properties = text("inspect", &sample(), &["System.props", "--top", "100"]);
    for (key, value) in [("user.name", "?"), ("user.dir", "/app"), ("java.home", "/jdk")] {
        assert!(
            properties.lines().any(|line| line.contains(&format!("{key:?}")) && line.ends_with(&format!("{value:?}"))),
            "{key}"
        );
    }
}

#[test]
fn every_grouping_adds_up_to_the_heap() {
    let summary = &json("analyze", &HOLDERS, &[])["summary"];
    for (by, key) in [("class", "classes"), ("package", "packages"), ("loader", "loaders")] {
        let report = json("histogram", &HOLDERS, &["--all", "--by", by]);
        for total in ["objects", "shallow_bytes"] {
            let sum: Option<u64> = rows(&report[key]).iter().map(|row| row[total].as_u64()).sum();
            assert_eq!(sum, summary[total].as_u64(), "{by}");
        }
    }
    // Each link retains those behind it, and is counted once all the same.
    let report = json("histogram", &HOLDERS, &["--all"]);
    let links = rows(&report["classes"]).iter().find(|row| row["class"] == "Holders$Link").unwrap();
    assert!((3000 * (24 + 16 + 2016)..3001 * (24 + 16 + 2016)).contains(&links["retained_bytes"].as_u64().unwrap()));
}

#[test]
fn the_tree_starts_anywhere_and_marks_what_is_soft() {
    let report = text("tree", &HOLDERS, &["Holders.soft"]);
    assert_has(&report, "Reference.referent (not strong) → byte[100,000] (not strongly reachable)");
    assert!(!text("tree", &HOLDERS, &["Holders.soft", "--refs", "all"]).contains("not strongly reachable"));
}

#[test]
fn paths_merge_for_a_class_and_fold_a_list() {
    let report = json("paths", &HOLDERS, &["Item"]);
    let counts: Vec<_> = rows(&report["merged_paths"]).iter().map(|row| row["objects"].as_u64()).collect();
    assert_eq!(counts, [Some(9000), Some(3000)]);
    let merged = text("paths", &HOLDERS, &["Item"]);
    for hop in ["static Holders.byNumber →", "Holders$Shop.stock →", "Holders$Link.next →", "Holders.main() line 54 →"]
    {
        assert_has(&merged, hop);
    }
    let links = json("inspect", &HOLDERS, &["Holders$Link", "--top", "3000"]);
    let last = rows(&links["instances"]).last().unwrap()["address"].as_str().unwrap();
    assert_has(&text("paths", &HOLDERS, &[last]), "Holders$Link.next × 2,999 → Holders$Link");
}

#[test]
fn equal_stacks_are_grouped_with_their_locals() {
    let report = json("threads", &HOLDERS, &[]);
    let workers = rows(&report["threads"]).iter().find(|group| group["threads"] == 3).unwrap();
    assert_has(workers["description"].as_str().unwrap(), "3 threads: worker-");
    let frame =
        rows(&workers["children"]).iter().find(|it| it["description"] == "at Holders.park(Holders.java:30)").unwrap();
    assert_eq!(frame["retained_bytes"], 3 * 50_016);
}

#[test]
fn objects_can_be_named_as_people_type_them() {
    let address = |name: &str| json("inspect", &HOLDERS, &[name])["object"]["address"].as_str().unwrap().to_owned();
    let map = address("Holders.byNumber");
    for same in [&map.to_uppercase(), &format!(" @{map} "), "static Holders.byNumber", "holders.byNumber"] {
        assert_eq!(address(same), map);
    }
    for same in ["Item", "Holders.Item", "holders$item"] {
        assert_eq!(address(same), address("Holders$Item"));
    }
    assert_has(&text("inspect", &HOLDERS, &["Shop.stock"]), "SynchronizedSet");
    assert_eq!(json("paths", &HOLDERS, &["Link.item"])["merged_paths"][0]["objects"], 3000);
    let gate = |limit: u64| run("analyze", &HOLDERS, &["--max-retained", &format!("Link.item={limit}")]).code;
    assert_eq!([gate(3000 * (16 + 2016)), gate(3000 * (16 + 2016) - 1)], [0, 1]);
    assert_eq!(address("java/lang/String"), address("String"));
    for (wrong, message) in [
        ("Holders.byNumbre", "did you mean `byNumber`"),
        ("Itme", "did you mean `Item`"),
        ("0x8", "no object"),
        ("Entry", "could be"),
    ] {
        let run = run("inspect", &HOLDERS, &[wrong]);
        assert_eq!(run.code, 2);
        assert_has(&run.err, message);
    }
}
