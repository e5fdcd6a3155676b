//! Figures on heaps that invite a wrong or a slow answer.

use serde_json::Value as Json;

use crate::support::{CLASSES, hotspot, json, rows, run};

#[test]
fn no_sound_key_is_confirmed_as_changed() {
    let dump = hotspot(&["-Dfile.encoding=ISO-8859-1", "-Duser.language=tr", "Faults", "soundKeys"]);
    let report = json("analyze", &dump, &["--classpath", CLASSES.to_str().unwrap()]);
    assert_eq!(rows(&report["leaks"]), [] as [Json; 0]);
    if cfg!(target_os = "linux") {
        let is_varied = |row: &&Json| row["cause"].as_str().unwrap().contains("charset");
        let unchecked =
            |class: &str| rows(&report["unchecked_keys"]).iter().filter(is_varied).find(|row| row["class"] == class);
        for class in ["Faults$Encoded", "Faults$Lowered", "Faults$Tabled"] {
            assert_eq!(unchecked(class).map(|row| &row["keys"]), Some(&20.into()), "{class}");
        }
    }
}

#[test]
fn a_changed_key_is_charged_to_its_map_not_to_a_copy_of_the_entries() {
    let report = json("analyze", &hotspot(&["Faults", "changedBehindCopy"]), &[]);
    let found: Vec<_> = rows(&report["leaks"]).iter().map(|it| [&it["kind"], &it["holder"]]).collect();
    assert_eq!(found, [["mutated-key", "Faults$Deep.index"]]);
}

#[test]
fn a_full_array_is_no_bound_on_the_maps_in_it() {
    let report = json("analyze", &hotspot(&["Faults", "striped"]), &[]);
    let found: Vec<_> = rows(&report["leaks"]).iter().map(|it| [&it["kind"], &it["holder"]]).collect();
    assert_eq!(found, [["static-collection", "Faults.kept"]]);
}

#[test]
fn a_concurrent_map_in_a_resize_has_all_its_entries() {
    let dump = hotspot(&["Faults", "resizing"]);
    let query = "SELECT count(*), count(DISTINCT key), size(static('Faults', 'kept')), \
                 field(static('Faults', 'kept'), 'nextTable') IS NOT NULL FROM entries(static('Faults', 'kept'))";
    // The 96th entry starts the resize of 128 bins.
    assert_eq!(json("query", &dump, &[query])["rows"][0].to_string(), "[96,96,96,1]");
}

#[test]
fn a_holder_that_was_small_did_not_grow_from_nothing() {
    let [small, big] = ["hundred", "thousand"].map(|scene| hotspot(&["Faults", scene]));
    let changes = |report: Json, holder: &str| {
        let row = rows(&report["holders"]).iter().find(|row| row["holder"] == holder).unwrap().clone();
        (row["count_change"].as_i64().unwrap(), row["retained_bytes_change"] == row["retained_bytes"])
    };
    let growing = || json("diff", &small, &[big.to_str().unwrap()]);
    assert_eq!([changes(growing(), "Faults.map"), changes(growing(), "Faults.LOCAL")], [(900, false), (0, false)]);
    assert_eq!(changes(json("diff", &big, &[small.to_str().unwrap()]), "Faults.map"), (-900, false));
    assert_eq!(changes(json("diff", &hotspot(&["Faults", "one"]), &[big.to_str().unwrap()]), "Faults.map").0, 999);
    let gate = run("analyze", &big, &["--leaks", "--baseline", small.to_str().unwrap(), "--min-growth", "50k"]);
    assert!(gate.out.contains("1,000 entries (+900)"), "{}", gate.out);
}

/// Not a timing: with a walk for each object, this would not end.
#[test]
fn every_object_of_long_and_shared_structures_gets_its_holder() {
    let dump = hotspot(&["Faults", "awkward"]);
    let report = json("analyze", &dump, &[]);
    assert_eq!(
        [&report["leaks"][0]["kind"], &report["leaks"][0]["count"]],
        [&Json::from("mutated-key"), &60_000.into()]
    );
    let query = "SELECT holder(address), count(*) FROM objects WHERE class = 'java.util.LinkedList$Node' GROUP BY 1";
    assert_eq!(json("query", &dump, &[query])["rows"].to_string(), r#"[["Faults.kept",60000]]"#);
}
