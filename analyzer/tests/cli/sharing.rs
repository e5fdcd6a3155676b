//! `waste`, `export` and `redact`, against what `Asked.java` knows that it built.

use std::fs::{self, File};
use std::path::{Path, PathBuf};

use parquet::file::reader::{FileReader, SerializedFileReader};
use parquet::record::{Field, Row, RowAccessor};
use serde_json::Value as Json;

use crate::support::{assert_has, has, hotspot, json, rows, run, scratch, text};

#[test]
fn waste_is_charged_to_its_field_with_exact_bytes() {
    let dump = hotspot(&["Asked"]);
    let report = json("waste", &dump, &["--all"]);
    let of_people: Vec<_> = rows(&report["waste"])
        .iter()
        .filter_map(|row| {
            Some((
                row["owner"].as_str()?.strip_prefix("Asked$Person.")?,
                row["kind"].as_str()?,
                row["count"].as_u64()?,
                row["saved_bytes"].as_u64()?,
            ))
        })
        .collect();
    let expected = [
        // 98 spare slots of 4 bytes.
        ("history", "oversized-collections", 1000, 392_000),
        ("scratch", "zero-filled-arrays", 1000, 272_000),
        ("slots", "sparse-arrays", 1000, 248_000),
        // A set, a map, a table of 16 and a node, in place of a `Set.of`.
        ("roles", "one-element-collections", 1000, (16 + 48 + 80 + 32 - 24) * 1000),
        // Ten of them stay.
        ("address", "duplicate-strings", 990, (24 + 32) * 990),
        ("weights", "duplicate-arrays", 999, 32 * 999),
        ("notes", "empty-collections", 1000, 24_000),
        ("balance", "boxed-numbers", 1000, 20_000),
    ];
    assert_eq!(of_people[..8], expected);
    let mut null_fields = of_people[8..].to_vec();
    null_fields.sort_unstable();
    // The ten admins are too few to count.
    assert_eq!(null_fields, [("fax", "null-fields", 990, 3960), ("telex", "null-fields", 990, 3960)]);
    let sum = |table: &str| rows(&report[table]).iter().filter_map(|row| row["saved_bytes"].as_u64()).sum::<u64>();
    assert_eq!([sum("waste"), sum("kinds")], [report["summary"]["saved_bytes"].as_u64().unwrap(); 2]);

    let held = |table: &str, owner: &str| {
        let row = rows(&report[table]).iter().find(|row| row["owner"] == owner)?;
        Some((row["kind"].as_str()?, row["bytes"].as_u64()?))
    };
    assert_eq!(
        [held("buffers", "Asked.DIRECT"), held("buffers", "Asked.mapped")],
        [Some(("direct", 3 << 20)), Some(("mapped", 1 << 20))]
    );
    assert_eq!([held("buffers", "Asked.SLICE"), held("references", "Asked.SOFT")], [None, Some(("soft", 800_016))]);
    assert!(!report.to_string().contains("street no"));
    assert_has(&text("waste", &dump, &["--values"]), "street no");
    assert_has(&text("waste", &hotspot(&["PluginReload"]), &["--all"]), "duplicate-classes");
}

fn read(folder: &Path, table: &str) -> Vec<Row> {
    let file = SerializedFileReader::new(File::open(folder.join(format!("{table}.parquet"))).expect("a file"))
        .expect("Parquet");
    file.get_row_iter(None).expect("rows").map(|row| row.expect("a row")).collect()
}

#[test]
fn an_export_has_the_whole_graph_and_no_strings() {
    let (dump, folder) = (hotspot(&["Asked"]), scratch("fleet/shop-7"));
    text("export", &dump, &["-o", folder.to_str().unwrap(), "--name", "shop-7"]);
    let (objects, summary) = (read(&folder, "objects"), &json("analyze", &dump, &[])["summary"]);
    let sum = |rows: &mut dyn Iterator<Item = &Row>, column| rows.map(|row| row.get_long(column).unwrap()).sum::<i64>();
    let is_top = |row: &&Row| matches!(row.get_column_iter().last(), Some((_, Field::Null)));
    assert_eq!(summary["objects"], objects.len());
    assert_eq!(
        [sum(&mut objects.iter(), 4), sum(&mut objects.iter().filter(is_top), 5)].map(Json::from),
        [(); 2].map(|()| summary["shallow_bytes"].clone())
    );
    let of_class = |class: &str| objects.iter().find(|row| row.get_string(3).unwrap() == class).unwrap();
    assert_eq!(of_class("Asked$Pair").get_long(6).unwrap(), of_class("Asked$Pair[]").get_long(2).unwrap());
    assert!(
        objects
            .iter()
            .all(|row| row.get_string(0).unwrap() == "shop-7" && row.get_timestamp_millis(1).unwrap() > 1 << 40)
    );

    let references = read(&folder, "references");
    assert_eq!(json("query", &dump, &["SELECT count(*) FROM refs"])["rows"][0][0], references.len());
    assert_eq!(references.iter().filter(|row| row.get_string(5).unwrap() == "Asked$Person.friend").count(), 100);
    assert!(
        read(&folder, "holders")
            .iter()
            .any(|row| row.get_string(2).unwrap() == "Asked.BY_ID" && row.get_long(4).unwrap() == 1000)
    );
    for table in ["objects", "references", "classes", "holders", "findings"] {
        assert!(
            read(&folder, table).iter().all(|row| !["SECRET", "person-"].iter().any(|it| row.to_string().contains(it)))
        );
    }
    text("export", &hotspot(&["GrowingVector"]), &["-o", folder.to_str().unwrap()]);
    assert_eq!(read(&folder, "findings")[0].get_string(2).unwrap(), "static-collection");
}

fn redacted(dump: &Path, name: &str) -> PathBuf {
    text("redact", dump, &["-o", &scratch(name).to_string_lossy()]);
    scratch(name)
}

#[test]
fn a_redacted_dump_has_lost_its_secrets_and_kept_its_shape() {
    let dump = hotspot(&["Asked"]);
    let safe = redacted(&dump, "safe.hprof");
    let hash = "BUILT-SECRET".bytes().fold(0u32, |hash, byte| hash.wrapping_mul(31).wrapping_add(byte.into()));
    let wide: Vec<u8> = "CHAR-SECRET".encode_utf16().flat_map(u16::to_be_bytes).collect();
    let markers: [&[u8]; 7] = [
        b"BUILT-SECRET",
        b"LITERAL-SECRET",
        &wide,
        b"LONGSECR",
        b"STATICSE",
        &hash.to_be_bytes(),
        &(hash ^ hash >> 16).to_be_bytes(),
    ];
    let [before, after] = [&dump, &safe].map(|file| fs::read(file).unwrap());
    assert_eq!(markers.map(|marker| (has(&before, marker), has(&after, marker))), [(true, false); 7]);

    // The JDK's shared boxes are referred to differently, which changes what their caches retain.
    let is_cache = "(class GLOB 'java.lang.Integer*' OR class = 'java.lang.Boolean' OR address = dominator(static('java.lang.Integer$IntegerCache', 'cache')))";
    let shape = &format!(
        "SELECT address, class, shallow_bytes, iif({is_cache}, 0, retained_bytes), iif({is_cache}, 0, dominator), \
         iif(class LIKE 'java.%', size(address), 0) FROM objects"
    );
    assert_eq!(json("query", &dump, &[shape])["rows"], json("query", &safe, &[shape])["rows"]);
    let slot =
        "SELECT min(position) FROM entries(field(static('Asked', 'VAULT'), 'pins.table')) WHERE value IS NOT NULL";
    assert_eq!(json("query", &safe, &[slot])["rows"][0][0], 0);
    let report = json("analyze", &safe, &["--leaks"]);
    assert_eq!(report["summary"]["java_version"], json("analyze", &dump, &[])["summary"]["java_version"]);
    assert_has(&report["warnings"].to_string(), "cannot be judged: `mutated-key`, `unclosed-resource`");
    assert_eq!(run("analyze", &safe, &["--fail-on", "mutated-key"]).code, 2);
    assert!(!text("waste", &safe, &["--all"]).contains("duplicate-strings"));
    assert_has(&run("redact", &dump, &["-o", dump.to_str().unwrap()]).err, "it exists");
}

#[test]
fn a_redacted_dump_has_the_same_findings_or_none_and_stays_incomplete() {
    let findings = |dump: &Path| -> Vec<_> {
        rows(&json("analyze", dump, &[])["leaks"])
            .iter()
            .map(|it| ["kind", "class", "count", "retained_bytes"].map(|key| it[key].clone()))
            .collect()
    };
    for (program, is_judged) in [
        ("GrowingVector", true),
        ("PluginReload", true),
        ("SelfSaver", true),
        ("RequestLog", true),
        ("ChangedMember", false),
        ("UnclosedFiles", false),
    ] {
        let dump = hotspot(&[program]);
        let expected = if is_judged { findings(&dump) } else { Vec::new() };
        assert_eq!(findings(&redacted(&dump, &format!("{program}-safe.hprof.gz"))), expected, "{program}");
    }
    let (whole, [cut, safe]) =
        (fs::read(hotspot(&["Asked"])).unwrap(), ["cut-asked.hprof", "cut-safe.hprof"].map(scratch));
    fs::write(&cut, &whole[..whole.len() - 500_000]).unwrap();
    assert_eq!([run("redact", &cut, &["-o", safe.to_str().unwrap()]).code, run("analyze", &safe, &[]).code], [2, 2]);
}
