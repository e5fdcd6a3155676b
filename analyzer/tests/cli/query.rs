//! `query`, against what `Asked.java` knows that it built.

use std::sync::Arc;

use heapglass::heap::{Heap, Options, Progress};
use heapglass::query::{Database, EXAMPLES};
use serde_json::{Value as Json, json};

use crate::support::{assert_has, hotspot, json, rows, run, scratch, text};

fn ask(query: &str) -> Json {
    json("query", &hotspot(&["Asked"]), &[query])
}

#[track_caller]
fn assert_rows(language: &str, cases: &[(&str, Json)]) {
    for (query, expected) in cases {
        let answer = ask(query);
        assert_eq!((&answer["rows"], &answer["language"]), (expected, &language.into()), "{query}");
    }
}

#[test]
fn sql_sees_fields_references_entries_and_sizes() {
    assert_rows(
        "sql",
        &[
            ("SELECT count(*) > 0 FROM java.lang.Thread t JOIN java.lang.String s ON s.this = t.name", json!([[1]])),
            (
                r#"SELECT count(*), sum(id), max(score), sum(active) FROM "Asked$Person""#,
                json!([[990, 499_500 - 4500, 249.75, 490]]),
            ),
            (
                "SELECT text(name), initial, unbox(balance), text(address) FROM Person WHERE id = 7",
                json!([["Zoë ☃ 7", "h", 1007, "street no 7"]]),
            ),
            (
                "SELECT field(this, 'friend.id'), describe(tier), size(history), field(this, 'weights[3]') FROM Person WHERE id = 11",
                json!([[10, "Asked$Tier.FREE", 2, 4]]),
            ),
            ("SELECT count(*) FROM Person p JOIN Admin a ON p.friend = a.this", json!([[10]])),
            ("SELECT count(*) FROM objects WHERE instance_of(address, 'Asked$Person')", json!([[1000]])),
            (
                "SELECT count(*), sum(unbox(key) = field(value, 'id')) FROM entries(static('Asked', 'BY_ID'))",
                json!([[1000, 1000]]),
            ),
            ("SELECT count(*) FROM Person p, entries(p.history) WHERE describe(value) LIKE '%PAID'", json!([[990]])),
            (
                "SELECT count(*), min(r.name) FROM Admin a JOIN refs r ON r.target = a.this WHERE class_of(r.source) = 'Asked$Person'",
                json!([[10, "friend"]]),
            ),
            ("SELECT count(p.this) FROM String s LEFT JOIN Person p ON p.name = s.this", json!([[990]])),
            ("SELECT count(*) FROM objects WHERE class = 'asked$pair' COLLATE NOCASE", json!([[2]])),
            ("SELECT objects, shallow_bytes FROM classes WHERE name = 'Asked$Pair'", json!([[2, 32]])),
            (
                "SELECT class_of(dominator(shared)), retained(shared), holder(shared) FROM Pair LIMIT 1",
                json!([["Asked$Pair[]", 20_016, "Asked$Pair.shared"]]),
            ),
            ("SELECT count(*) FROM objects WHERE class = 'Asked$Admin' OR class = 'Asked$Pair'", json!([[12]])),
            (
                "SELECT count(*) FROM threads t JOIN roots r ON r.address = t.address WHERE name = 'main' AND kind = 'Thread'",
                json!([[1]]),
            ),
            ("SELECT count(*) FROM String WHERE text(this) REGEXP '^person-\\d\\d$'", json!([[90]])),
        ],
    );
    let summary = &json("analyze", &hotspot(&["Asked"]), &[])["summary"];
    let totals = "SELECT count(*), sum(shallow_bytes), sum(iif(dominator IS NULL, retained_bytes, 0)) FROM objects";
    assert_eq!(ask(totals)["rows"], json!([[summary["objects"], summary["shallow_bytes"], summary["shallow_bytes"]]]));

    let answer = ask("SELECT this, shared, field(this, 'shared') AS again, retained(this) FROM Pair");
    assert_eq!(answer["columns"], json!(["this", "shared", "again", "retained(this)"]));
    let row = &answer["rows"][0];
    assert!(row[1].as_str().unwrap().starts_with("0x") && row[1] == row[2] && row[3] == 16, "{row}");
    let address = row[0].as_str().unwrap();
    assert_eq!(ask(&format!("SELECT class FROM objects WHERE address = {address}"))["rows"], json!([["Asked$Pair"]]));
    assert_eq!(ask(&format!("SELECT s.shared.@length FROM OBJECTS {address} s"))["rows"], json!([[5000]]));
}

#[test]
fn oql_selects_what_mat_would() {
    let counts = [
        ("SELECT * FROM Asked$Person p WHERE p.friend != null", 100),
        ("select * from instanceof Asked$Person", 1000),
        (r#"SELECT * FROM "Asked\$(Admin|Pair)""#, 12),
        ("SELECT * FROM INSTANCEOF Asked$Person p WHERE p.friend.id < 50 AND p.active = false", 5),
        (r#"SELECT * FROM java.lang.String s WHERE toString(s) LIKE "person-1.""#, 10),
        (r#"SELECT * FROM Asked$Admin a WHERE a.name.toString() NOT LIKE ".*00""#, 1),
        (r#"SELECT * FROM java.lang.String s WHERE s.count = 11 AND toString(s).startsWith("street no 1")"#, 100),
        ("SELECT * FROM INSTANCEOF Asked$Person WHERE initial = 'h' AND id IN (7, 8, 33)", 2),
        (
            "SELECT * FROM int[] a WHERE a.@length = 4 AND a[2] = 3 AND a.getValueAt(3) = 4 AND a.@usedHeapSize = 32",
            1000,
        ),
        ("SELECT * FROM Asked$Admin a WHERE a.scratch IN dominators(a) AND a.tier NOT IN dominators(a)", 10),
        ("SELECT * FROM Asked$Admin a WHERE inbounds(a).size() = 2 AND dominatorof(a.scratch) = a", 10),
        ("SELECT OBJECTS outbounds(p) FROM Asked$Pair p", 4),
        ("SELECT DISTINCT OBJECTS p.shared FROM Asked$Pair p", 1),
        ("SELECT DISTINCT OBJECTS classof(p) FROM INSTANCEOF Asked$Person p", 2),
        ("SELECT * FROM OBJECTS Asked$Pair c WHERE c IMPLEMENTS org.eclipse.mat.snapshot.model.IClass", 1),
        (r#"SELECT * FROM (SELECT * FROM java.lang.Class c WHERE c.@name = "Asked$Admin")"#, 10),
        (r#"SELECT * FROM ${snapshot}.getClassesByName("Asked$Person", true)"#, 1000),
        ("SELECT * FROM OBJECTS (SELECT OBJECTS p.friend FROM Asked$Person p) f WHERE f.id < 100", 10),
        ("SELECT * FROM Asked$Admin a WHERE (SELECT * FROM OBJECTS inbounds(a) i WHERE i.id = 1) != null", 1),
        ("SELECT * FROM Asked$Admin UNION (SELECT * FROM Asked$Pair)", 12),
        ("SELECT * FROM Asked$Person p WHERE p.weights[1] = 2", 990),
        ("SELECT * FROM Asked$Person p WHERE p.name = 'person-1' OR p.balance > 1995", 5),
        ("SELECT * FROM Asked$Admin p WHERE p.notes.equals(p.notes) AND NOT p.notes.equals(p.roles)", 10),
        (
            "SELECT * FROM Asked$Admin p WHERE 2 IN p.weights.@valueArray AND p.tier IN p.slots AND p.@objectId IN (SELECT * FROM Asked$Admin)",
            10,
        ),
        ("SELECT OBJECTS p.slots.@referenceArray FROM Asked$Admin p", 10),
        (r#"SELECT * FROM java.lang.String s WHERE s.value.toString() = "person-1" AND s.value[0] = 'p'"#, 1),
        // The array goes only with both.
        ("SELECT AS RETAINED SET * FROM Asked$Pair", 3),
        ("SELECT * FROM java.lang.Thread t\r\nWHERE t.@GCRootInfo != null AND toString(t) = “main”; // pasted", 1),
    ];
    for (query, count) in counts {
        let answer = ask(query);
        assert_eq!((rows(&answer["rows"]).len(), &answer["language"]), (count, &"oql".into()), "{query}");
    }
    assert_rows(
        "oql",
        &[
            (
                r#"SELECT p.id * 2, toString(p.name), "no " + p.balance, p.score, toString(p.tier), toHex(255) FROM Asked$Person p WHERE p.id = 7"#,
                json!([[14, "Zoë ☃ 7", "no 1007", 1.75, "FREE", "0xff"]]),
            ),
            (
                "SELECT p.@retainedHeapSize, p.shared.@usedHeapSize, classof(p).@name FROM Asked$Pair p",
                json!([[16, 20_016, "Asked$Pair"], [16, 20_016, "Asked$Pair"]]),
            ),
            ("SELECT c.BY_ID.size, c.PAIRS.length FROM OBJECTS Asked c", json!([[1000, 2]])),
        ],
    );
    let named = ask(r#"SELECT p.@displayName AS "Its name", p.@objectAddress AS at FROM Asked$Pair p"#);
    assert_eq!(named["columns"], json!(["Its name", "at"]));
    assert_eq!(named["rows"][0][0], format!("Asked$Pair @ {}", named["rows"][0][1].as_str().unwrap()));
    EXAMPLES.iter().for_each(|(title, query)| assert!(!rows(&ask(query)["rows"]).is_empty(), "{title}"));
}

#[test]
fn an_error_has_its_place_and_the_nearest_name() {
    let deep = format!("SELECT * FROM java.lang.String WHERE {}1", "(".repeat(5000));
    let cases = [
        (
            r#"SELECT count(*) FROM "java.util.HashMap" WHERE sise = 0"#,
            "SQL, line 1, column 48: no such column: sise; did you mean `size`?",
        ),
        (r#"SELECT count(*) FROM "java.util.HashMapp""#, "did you mean `java.util.HashMap`?"),
        ("SELECT * FROM objecs", "did you mean `objects`?"),
        ("SELECT retaind(address) FROM objects", "did you mean `retained`?"),
        (
            "SELECT * FROM java.lang.Strng s",
            "OQL, line 1, column 15: there is no class or field `java.lang.Strng`; did you mean `java.lang.String`?",
        ),
        (
            "SELECT *\nFROM java.util.HashMap m WHERE m.tabel != null",
            "OQL, line 2, column 34: there is no field `tabel`; did you mean `table`?",
        ),
        ("SELECT s.@retainedHeapsise FROM java.lang.String s", "did you mean `retainedHeapSize`?"),
        ("SELECT * FROM java.lang.String s WHERE", "OQL, line 1, column 39: expected a value"),
        ("SELECT * FROM java.lang.String s WHERE s IMPLEMENTS java.lang.Comparable", "a dump records no interfaces"),
        (r#"SELECT * FROM java.lang.String s WHERE toString(s) LIKE "*a""#, "the pattern is not understood"),
        ("SELECT count(*) FROM Person WHERE name LIKE 'person%'", "`name` is an object: compare text(name)"),
        ("SELECT count(*) FROM Person WHERE balance > 1500", "compare unbox(balance)"),
        ("SELECT count(*) FROM Person WHERE friend != null", "IS NULL"),
        ("SELECT this, table FROM HashMap", "a field of that name needs double quotes"),
        ("SELECT count(*) FROM java.lang.String WHERE", "a class's name needs double quotes"),
        ("SELECT address, nam FROM threads", "SQL, line 1, column 17: no such column: nam; did you mean `name`?"),
        ("SELECT * FROM entries", "this table needs its argument"),
        (&deep, "nested over 100 deep"),
    ];
    for (query, wanted) in cases {
        let run = run("query", &hotspot(&["Asked"]), &[query]);
        assert_eq!((run.code, run.out.as_str()), (2, ""), "{query}");
        assert_has(&run.err, wanted);
    }
}

#[test]
fn a_query_reaches_no_file_and_its_text_stays_text() {
    let (dump, file) = (hotspot(&["Asked"]), scratch("stolen.db").display().to_string());
    let forbidden = [
        format!("ATTACH '{file}' AS other"),
        format!("VACUUM INTO '{file}'"),
        format!("SELECT load_extension('{file}')"),
    ];
    for query in forbidden.iter().map(String::as_str).chain([
        "CREATE TABLE t(x)",
        "DELETE FROM objects",
        "PRAGMA temp_store = FILE",
        "SELECT 1; SELECT 2",
    ]) {
        assert_eq!(run("query", &dump, &[query]).code, 2, "{query}");
    }
    assert!(!scratch("stolen.db").exists());
    let hostile = "SELECT '=1+1' AS \"=a\u{1b}\", char(27) || '<b>'";
    assert!(text("query", &dump, &[hostile, "--format", "csv"]).starts_with("'=a\\u{1b},"));
    assert!(
        !text("query", &dump, &[hostile]).contains('\u{1b}')
            && !text("query", &dump, &[hostile, "--format", "html"]).contains("<b>\u{1b}")
    );
    assert_has(&text("query", &dump, &["SELECT address FROM objects"]), "The first 100 rows");
}

#[test]
fn a_query_without_end_is_cancelled() {
    struct Cancelled;
    impl Progress for Cancelled {
        fn is_cancelled(&self) -> bool {
            true
        }
    }
    let heap = Heap::open(&hotspot(&["Asked"]), &Options::default(), &heapglass::heap::Silent).unwrap();
    let endless = "WITH RECURSIVE n(i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM n) SELECT count(*) FROM n";
    assert_eq!(Database::new(Arc::new(heap)).query(endless, 1, &Cancelled).unwrap_err().message, "cancelled");
}
