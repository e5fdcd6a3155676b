//! Bad input, hostile names, secrets, pipes and limits.

use std::fs;
#[cfg(unix)]
use std::process::Stdio;

use heapglass_hprof::{DumpBuilder, Type};

use crate::support::{assert_has, built, finish, heapglass, run, sample, scratch, text};

const VERBS: [&str; 6] = ["analyze", "histogram", "tree", "inspect", "paths", "threads"];

/// A thread and a class with hostile names, which hold a secret.
fn hostile() -> DumpBuilder {
    let mut dump = DumpBuilder::new();
    let class = dump.class("Evil\u{1b}[2J\nClass", &[("secret", Type::Object)]);
    let secret = dump.string(&"hunter2 ".repeat(500));
    let holder = dump.instance(class, &[("secret", secret.into())]);
    dump.thread("bell\u{7}\u{202e}", &[(class, "run", 1, &[holder])]);
    dump
}

#[test]
fn what_is_no_dump_is_refused_by_name_and_cause() {
    let files: [(&str, &[u8], &str); 4] = [
        ("empty", b"", "the file is empty"),
        ("log", b"Exception in thread main\n", "not a heap dump"),
        ("phd", b"\0\x12portable heap dump\0", "OpenJ9"),
        ("header", &hostile().to_bytes()[..40], "holds no heap: the file ends in the middle of a record (at byte 31)"),
    ];
    for (name, bytes, cause) in files {
        fs::write(scratch(name), bytes).unwrap();
        let run = run("analyze", &scratch(name), &[]);
        assert_eq!((run.code, run.out.as_str()), (2, ""));
        assert_has(&run.err, &scratch(name).display().to_string());
        assert_eq!(run.err.matches(cause).count(), 1, "{}", run.err);
    }
    assert_has(&run("analyze", &scratch("missing"), &[]).err, "missing: cannot read the file");
}

#[test]
fn a_cut_dump_gets_every_report_and_exit_2() {
    let bytes = fs::read(sample()).unwrap();
    fs::write(scratch("cut.gz"), &bytes[..bytes.len() * 9 / 10]).unwrap();
    for verb in VERBS {
        let run = run(verb, &scratch("cut.gz"), &[]);
        assert_eq!(run.code, 2, "{verb}");
        assert_has(&run.out, "Incomplete dump: the gzip stream is cut");
    }
    assert_has(&run("analyze", &scratch("cut.gz"), &[]).out, "OrderCache$Order");
}

#[test]
fn names_stay_text_and_only_inspect_shows_strings() {
    let dump = built("hostile", &hostile());
    for verb in VERBS {
        let report = text(verb, &dump, &[]);
        assert_has(&report, r"Evil\u{1b}[2J\nClass");
        assert!(!report.contains(['\u{1b}', '\u{7}', '\u{202e}']) && !report.contains("hunter2"), "{verb}");
    }
    assert_has(&text("inspect", &dump, &["String"]), "hunter2");
}

#[test]
fn colour_obeys_the_environment() {
    let is_coloured = |variables: &[(&str, &str)]| {
        finish(heapglass().arg("threads").arg(sample()).envs(variables.iter().copied())).out.contains('\u{1b}')
    };
    assert!(!is_coloured(&[]) && is_coloured(&[("CLICOLOR_FORCE", "1")]));
    assert!(!is_coloured(&[("CLICOLOR_FORCE", "1"), ("NO_COLOR", "1")]));
}

#[test]
fn a_closed_pipe_is_no_error() {
    let (reader, writer) = std::io::pipe().unwrap();
    drop(reader);
    let run = finish(heapglass().arg("histogram").arg(sample()).stdout(writer));
    assert_eq!((run.code, run.err.as_str()), (0, ""));
}

#[test]
fn a_report_file_follows_its_ending_and_is_never_the_input() {
    let (dump, report) = (built("kept", &hostile()), scratch("report.JSON"));
    assert_eq!(text("analyze", &dump, &["-o", report.to_str().unwrap()]), "");
    assert_eq!(fs::read_to_string(&report).unwrap(), text("analyze", &dump, &["--format", "json"]));
    #[cfg(unix)]
    assert_eq!(std::os::unix::fs::MetadataExt::mode(&report.metadata().unwrap()) & 0o777, 0o600);
    assert_eq!(run("analyze", &dump, &["-o", dump.to_str().unwrap()]).code, 2);
    assert_eq!(fs::read(dump).unwrap(), hostile().to_bytes());
}

#[test]
#[cfg(unix)]
fn a_dump_can_come_through_a_pipe() {
    let mut cat = std::process::Command::new("cat").arg(sample()).stdout(Stdio::piped()).spawn().unwrap();
    let run = finish(heapglass().args(["analyze", "/dev/stdin", "--format", "json"]).stdin(cat.stdout.take().unwrap()));
    cat.wait().unwrap();
    assert_eq!(run.out, text("analyze", &sample(), &["--format", "json"]));
}

#[test]
#[cfg(unix)]
fn no_room_for_scratch_files_is_an_error_that_says_so() {
    let mut shell = std::process::Command::new("sh");
    shell.args(["-c", r#"ulimit -f 100; exec "$0" analyze "$1" --no-cache"#, env!("CARGO_BIN_EXE_heapglass")]);
    let run = finish(shell.arg(sample()));
    assert_eq!(run.code, 2);
    assert_has(&run.err, "cannot write the index in");
}

#[test]
fn completions_know_the_commands() {
    assert_has(&finish(heapglass().args(["completions", "bash"])).out, "histogram");
}
