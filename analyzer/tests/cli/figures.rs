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
    let [short, long] = ["eightLinks", "thousandLinks"].map(|scene| hotspot(&["Faults", scene]));
    assert_eq!(changes(json("diff", &short, &[long.to_str().unwrap()]), "Faults.kept").0, 992);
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

#[test]
fn trees_and_paths_leave_out_the_insides_of_collections_and_show_no_keys() {
    let dump = hotspot(&["Faults", "nested"]);
    let item = json("inspect", &dump, &["Faults$Deep"])["instances"][0]["address"].as_str().unwrap().to_owned();
    let paths = json("paths", &dump, &[&item]);
    let steps: Vec<&Json> = rows(&paths["paths"][0]["children"]).iter().map(|step| &step["reference"]).collect();
    assert_eq!(steps[steps.len() - 4..], ["static Faults.kept", "value", "[1]", "entry"]);
    assert!(run("inspect", &dump, &[&item]).out.contains("[\"CANARY\"] → java.util.ArrayList"));
    let tree = run("tree", &dump, &["Faults.kept"]).out;
    assert!(tree.contains("value → java.util.ArrayList") && tree.contains("Faults$Deep"), "{tree}");
    assert!(!tree.contains("$Node") && !tree.contains("Object[") && !tree.contains("CANARY"), "{tree}");
}

#[test]
fn findings_show_the_start_of_their_paths_once_and_json_has_it_in_each() {
    let dump = hotspot(&["Faults", "twoLeaks"]);
    let text = run("analyze", &dump, &["--leaks"]).out;
    assert_eq!(
        (text.matches("static Faults.kept → java.lang.Object").count(), text.matches("… as for").count()),
        (1, 1),
        "{text}"
    );
    let report = json("analyze", &dump, &[]);
    let has_start = |leak: &&Json| rows(&leak["path"]).iter().any(|step| step["reference"] == "static Faults.kept");
    assert_eq!(rows(&report["leaks"]).iter().filter(has_start).count(), 2);
}

#[test]
fn loaders_of_one_class_are_one_row_for_people_and_each_its_own_in_json() {
    let dump = hotspot(&["Faults", "loaders"]);
    assert!(run("analyze", &dump, &[]).out.contains("6 × Faults$Plugin"));
    assert!(run("tree", &dump, &[]).out.contains("6 × Faults$Plugin"));
    let report = json("analyze", &dump, &[]);
    assert_eq!(rows(&report["top_objects"]).iter().filter(|row| row["class"] == "Faults$Plugin").count(), 6);
}

#[test]
fn a_retainer_that_holds_softly_is_marked() {
    let report = json("analyze", &hotspot(&["Faults", "soft"]), &[]);
    assert!(report["top_objects"][0]["description"].as_str().unwrap().ends_with("(mostly not strongly held)"));
}
