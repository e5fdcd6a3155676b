//! Exit codes, budgets and the file of accepted findings.

use std::fs;

use crate::support::{assert_has, hotspot, in_package, json, rows, run, sample, scratch};

fn code(args: &[&str]) -> i32 {
    run("analyze", &sample(), args).code
}

#[test]
fn only_a_gate_fails_and_only_on_what_it_is_told_to() {
    assert_has(&run("analyze", &sample(), &[]).out, "`OrderCache.orders` holds");
    assert_eq!([code(&[]), code(&["--leaks"])], [0, 1]);
    for (words, expected) in [
        ("confirmed", 0),
        ("suspect", 1),
        ("mutated-key,thread-local", 0),
        ("confirmed, Static-Collection", 1),
        ("none", 0),
        ("leak", 2),
    ] {
        assert_eq!(code(&["--leaks", "--fail-on", words]), expected, "{words}");
    }
    assert_eq!(code(&["--leaks", "--min-size", "1g"]), 0);
    assert_eq!(run("analyze", &hotspot(&["-Xmx512m", "Students"]), &["--fail-on", "accumulation"]).code, 1);
}

#[test]
fn budgets_are_exact_and_a_misspelt_one_is_no_pass() {
    let summary = &json("analyze", &sample(), &[])["summary"];
    let strong = summary["shallow_bytes"].as_u64().unwrap() - summary["weakly_held_bytes"].as_u64().unwrap();
    assert_eq!([strong, strong - 1].map(|limit| code(&["--max-heap", &limit.to_string()])), [0, 1]);
    // The heap lies between 48 million bytes and 48 MiB.
    assert_eq!(["48m", "48 MiB", "48MB", "1,5g"].map(|limit| code(&["--max-heap", limit])), [0, 0, 1, 2]);
    let budgets = ["OrderCache$Order=1g", "OrderCache$Order=1m", "OrderCache.orders=1m", "Ordre=1g"];
    assert_eq!(budgets.map(|budget| code(&["--max-retained", budget])), [0, 1, 1, 2]);
}

#[test]
fn an_incomplete_dump_or_baseline_is_never_a_verdict() {
    let (bytes, cut, accept) = (fs::read(sample()).unwrap(), scratch("gate-cut.gz"), scratch("unwritten.toml"));
    fs::write(&cut, &bytes[..bytes.len() - 2000]).unwrap();
    let junit = run(
        "analyze",
        &cut,
        &["--fail-on", "none", "--format", "junit", "--accept", accept.to_str().unwrap(), "--write-accept", "x"],
    );
    assert_eq!((junit.code, accept.exists()), (2, false));
    assert_has(&junit.out, r#"errors="1""#);
    assert_eq!(code(&["--leaks", "--baseline", cut.to_str().unwrap()]), 2);
}

#[test]
fn accepting_survives_another_run_and_keeps_what_people_wrote() {
    let (file, written) = (
        scratch("accept.toml"),
        "version = 1\n\n# Ours.\n[[accepted]]\nkind = \"thread-local\"\nholder = \"Gone.field\"\nreason = \"Old\"\n",
    );
    fs::write(&file, written).unwrap();
    let gate = ["--leaks", "--accept", file.to_str().unwrap()];
    assert_eq!([code(&gate), code(&[&gate[..], &["--write-accept", "A \"known\" cache"]].concat())], [1, 0]);
    assert!(fs::read_to_string(&file).unwrap().starts_with(written));

    let report = json("analyze", &hotspot(&["-Xmx32m", "-XX:HeapDumpGzipLevel=1", "OrderCache"]), &gate);
    assert_eq!((rows(&report["leaks"]).len(), &report["accepted"][0]["reason"]), (0, &"A \"known\" cache".into()));
    assert_eq!((rows(&report["unmatched"]).len(), &report["unmatched"][0]["holder"]), (1, &"Gone.field".into()));
}

/// Users keep these files. Never change one that stands for a released version.
#[test]
fn every_format_version_is_read_however_it_was_saved() {
    let (text, dump) =
        (fs::read_to_string(in_package("tests/accepted/version-1.toml")).unwrap(), hotspot(&["-Xmx512m", "Students"]));
    for (nth, saved) in
        [text.clone(), format!("\u{feff}{}", text.replace('\n', "\r\n")), text.replace("accumulation", "Accumulation ")]
            .iter()
            .enumerate()
    {
        let file = scratch(&format!("saved-{nth}.toml"));
        fs::write(&file, saved).unwrap();
        let report = json("analyze", &dump, &["--fail-on", "accumulation", "--accept", file.to_str().unwrap()]);
        assert_eq!([rows(&report["accepted"]).len(), rows(&report["unmatched"]).len()], [1, 2]);
    }
}

#[test]
fn a_wrong_file_is_refused_with_its_line_and_left_alone() {
    let entry = "version = 1\n[[accepted]]\nholder = \"A.b\"\n";
    let cases = [
        ("version = 2\nnew = true".to_owned(), "format version is 2"),
        (String::new(), "missing field `version`"),
        (format!("{entry}kind = \"leak\"\nreason = \"x\""), "line 4: `leak` is no kind"),
        (format!("{entry}kind = \"classloader\"\nreason = \" \""), "line 5: the reason is empty"),
        (format!("{entry}kind = \"classloader\"\nreasn = \"x\""), "line 5: unknown field `reasn`"),
        (format!("{entry}kind = classloader"), "line 4"),
    ];
    for (text, message) in cases {
        fs::write(scratch("wrong.toml"), &text).unwrap();
        let run = run(
            "analyze",
            &sample(),
            &["--leaks", "--accept", scratch("wrong.toml").to_str().unwrap(), "--write-accept", "x"],
        );
        assert_eq!((run.code, fs::read_to_string(scratch("wrong.toml")).unwrap()), (2, text));
        assert_has(&run.err, "wrong.toml: ");
        assert_has(&run.err, message);
    }
}
