//! Each format, read back by a parser: names from the dump stay text, and no string gets out.

use std::path::PathBuf;
use std::sync::LazyLock;

use heapglass_hprof::{DumpBuilder, Type};
use quick_xml::events::Event;
use serde_json::Value as Json;

use crate::support::{assert_has, built, finish, heapglass, json, rows, run, sample, text};

const CLASS: &str = "=1+1|<script>alert(1)</script>`*x*`\u{1b}[31m\"& [link](x) {0}";
const METHOD: &str = "@team [link](http://x) {0} ]]>\n# title";
const FORMATS: [&str; 7] = ["text", "json", "markdown", "html", "csv", "junit", "sarif"];

/// An accumulation of objects with a secret each, on a thread's stack.
static DUMP: LazyLock<PathBuf> = LazyLock::new(|| {
    let mut dump = DumpBuilder::new();
    let class = dump.class(CLASS, &[("secret", Type::Object)]);
    let mut object = || {
        let secret = dump.string("hunter2");
        dump.instance(class, &[("secret", secret.into())])
    };
    let objects: Vec<_> = (0..200).map(|_| object()).collect();
    let array = dump.array(&objects);
    dump.thread("main", &[(class, METHOD, 1, &[array])]);
    built("formats.hprof", &dump)
});

const GATE: [&str; 5] = ["--fail-on", "accumulation", "--min-size", "1", "--format"];

fn report(format: &str) -> String {
    let run = run("analyze", &DUMP, &[&GATE[..], &[format]].concat());
    assert_eq!((run.code, run.err.as_str()), (1, ""));
    run.out
}

#[test]
fn no_format_has_a_secret_or_an_escape_and_each_repeats_itself() {
    for format in FORMATS {
        let first = report(format);
        assert!(first.contains("1+1") && !first.contains("hunter2") && !first.contains('\u{1b}'), "{format}");
        let again = finish(
            heapglass()
                .arg("analyze")
                .arg(&*DUMP)
                .arg("--no-cache")
                .args(GATE)
                .arg(format)
                .env("RAYON_NUM_THREADS", "5"),
        );
        assert_eq!(again.out, first, "{format}");
    }
}

#[test]
fn the_page_has_one_script_and_no_link_that_leads_away() {
    let page = report("html");
    assert_eq!(
        [
            page.matches("<script").count(),
            page.replace("href=\"#", "").matches("href=").count(),
            page.matches("src=").count()
        ],
        [1, 1, 0]
    );
    assert_has(&page, "&lt;script&gt;alert(1)");
    assert!(page.find(r#"id="leaks""#) < page.find(r#"id="summary""#) && page.contains(r#"id="shares""#));
}

#[test]
fn markdown_renders_names_as_code() {
    let mut options = comrak::Options::default();
    (options.extension.table, options.extension.autolink, options.render.r#unsafe) = (true, true, true);
    let page = comrak::markdown_to_html(&report("markdown"), &options);
    assert!(["<script", "<a ", "<em>", "<h1"].iter().all(|tag| !page.contains(tag)), "{page}");
    assert_has(&page, "=1+1|&lt;script&gt;");
    let outside_code: String = page.split("<code>").map(|part| part.rsplit("</code>").next().unwrap()).collect();
    assert!(!outside_code.contains('@'));
}

#[test]
fn csv_is_one_table_with_no_formula() {
    for text in [report("csv"), run("histogram", &DUMP, &["--format", "csv"]).out] {
        let records: Vec<_> = csv::Reader::from_reader(text.as_bytes()).into_records().map(Result::unwrap).collect();
        assert!(records.iter().flatten().any(|cell| cell.starts_with("'=1+1|<script>")));
        assert!(!records.iter().flatten().any(|cell| cell.starts_with(['=', '+', '-', '@'])));
    }
}

#[test]
fn junit_has_a_test_for_each_kind() {
    let (text, mut names) = (report("junit"), Vec::new());
    let mut reader = quick_xml::Reader::from_str(&text);
    loop {
        match reader.read_event().unwrap() {
            Event::Start(element) | Event::Empty(element) => names.push(element.name().as_ref().to_owned()),
            Event::Eof => break,
            _ => {}
        }
    }
    assert_eq!(names, [&["testsuite"][..], &["testcase"; 8], &["failure"], &["testcase"; 4]].concat());
    assert_has(&text, r#"tests="12" failures="1" errors="0""#);
}

#[test]
fn sarif_has_a_located_result_of_a_listed_rule() {
    let log: Json = serde_json::from_str(&report("sarif")).unwrap();
    let (run, [result]) = (&log["runs"][0], rows(&log["runs"][0]["results"])) else { panic!("{log}") };
    assert!(
        rows(&run["tool"]["driver"]["rules"]).iter().any(|rule| rule["id"] == result["ruleId"])
            && result["level"] == "error"
    );
    assert_has(result["message"]["text"].as_str().unwrap(), "[link] (x) {{0}}");
    assert!(
        result["locations"][0]["physicalLocation"]["artifactLocation"]["uri"].as_str().unwrap().starts_with("%3D1%2B1")
    );
}

#[test]
fn the_gates_formats_need_a_gate() {
    assert_eq!(
        [run("analyze", &DUMP, &["--format", "junit"]).code, run("tree", &DUMP, &["--format", "sarif"]).code],
        [2, 2]
    );
}

#[test]
fn a_page_has_all_classes_or_says_how_many_it_lacks_and_stays_small() {
    for (classes, is_whole) in [(20_000, true), (100_000, false)] {
        let mut dump = DumpBuilder::new();
        let mut random = fastrand::Rng::with_seed(7);
        for _ in 0..classes {
            let class = dump.class(&format!("com.shop.generated.Proxy{}", random.u128(..)), &[]);
            let instance = dump.instance(class, &[]);
            dump.root(instance);
        }
        let page = text("histogram", &built("many-classes.hprof", &dump), &["--format", "html", "--no-cache"]);
        assert!(page.len() < 2_000_000, "{}", page.len());
        assert_eq!(!page.contains("the page leaves out"), is_whole);
    }
}

#[test]
fn any_column_sorts_all_rows_before_they_are_cut() {
    let all = json("histogram", &sample(), &["--all"]);
    let mut retained: Vec<u64> =
        rows(&all["classes"]).iter().filter_map(|row| row["retained_bytes"].as_u64()).collect();
    retained.sort_unstable();
    let first =
        |args: &[&str], key| json("histogram", &sample(), &[&["--top", "1"], args].concat())["classes"][0][key].clone();
    assert_eq!(first(&["--sort", "Retained"], "retained_bytes"), retained[retained.len() - 1]);
    assert_eq!(first(&["--sort", "retained_bytes", "--reverse"], "retained_bytes"), retained[0]);
    assert_eq!(first(&["--sort", "class"], "class"), "boolean[]");
    assert_has(&run("histogram", &sample(), &["--sort", "size"]).err, "no column is called size; there are class,");
}
