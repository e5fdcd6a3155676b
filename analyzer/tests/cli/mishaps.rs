//! What goes wrong around the tool: it is killed, it runs twice, the disk is full, its input changes or never ends.

use std::fs;
use std::io::Write;
use std::process::Stdio;
use std::time::Duration;

use heapglass_hprof::gzip::Deflate;

use crate::support::{assert_has, finish, heapglass, hotspot, run, scratch};

#[test]
fn runs_that_are_killed_or_race_leave_the_right_answer_and_no_litter() {
    let (dump, folder) = (hotspot(&["GrowingVector"]), scratch("killed"));
    let (cache, safe, report) = (folder.join("cache"), folder.join("safe.hprof"), folder.join("report.txt"));
    fs::create_dir(&folder).unwrap();
    let command = |words: &[&str]| {
        let mut command = heapglass();
        command.env("HEAPGLASS_CACHE_DIR", &cache).arg(words[0]).arg(&dump).args(&words[1..]);
        command
    };
    let expected = run("analyze", &dump, &["--no-cache"]).out;
    let mut random = fastrand::Rng::with_seed(10);
    for _ in 0..8 {
        let _ = (fs::remove_dir_all(&cache), fs::remove_file(&safe));
        fs::write(&report, "before").unwrap();
        let words: [&[&str]; 2] =
            [&["analyze", "-o", report.to_str().unwrap()], &["redact", "-o", safe.to_str().unwrap()]];
        let doomed = words.map(|words| command(words).stdout(Stdio::null()).spawn().unwrap());
        std::thread::sleep(Duration::from_millis(random.u64(..400)));
        for mut child in doomed {
            child.kill().and_then(|()| child.wait()).unwrap();
        }
        assert!([expected.as_str(), "before"].contains(&&*fs::read_to_string(&report).unwrap()));
        assert!(!safe.exists() || run("histogram", &safe, &["--no-cache"]).code == 0);
        let racing = [(); 2].map(|()| command(&["analyze"]).stdout(Stdio::piped()).spawn().unwrap());
        assert_eq!(
            racing.map(|child| String::from_utf8(child.wait_with_output().unwrap().stdout).unwrap()),
            [expected.as_str(); 2]
        );
        assert_eq!(fs::read_dir(&folder).unwrap().count(), 2 + usize::from(safe.exists()));
    }
}

#[test]
fn an_output_that_does_not_fit_leaves_what_was_there() {
    let (dump, folder) = (hotspot(&["GrowingVector"]), scratch("full"));
    fs::create_dir(&folder).unwrap();
    fs::write(folder.join("old.json"), "before").unwrap();
    run("analyze", &dump, &[]);
    for (words, output) in [("histogram --all", "old.json"), ("redact", "safe.hprof"), ("export", "")] {
        let run = finish(limited("-f 1").args(words.split(' ')).arg(&dump).arg("-o").arg(folder.join(output)));
        assert_eq!(run.code, 2);
        assert_has(&run.err, "File too large");
    }
    assert_eq!(
        (fs::read_to_string(folder.join("old.json")).unwrap().as_str(), fs::read_dir(&folder).unwrap().count()),
        ("before", 1)
    );
}

#[test]
fn a_gzip_that_inflates_to_nothing_without_end_is_refused() {
    let (mut zeros, mut bomb) = (Deflate::new(Vec::new(), 6), fs::File::create(scratch("bomb.gz")).unwrap());
    let mut start = Deflate::new(&mut bomb, 6);
    start.write_all(&fs::read(hotspot(&["GrowingVector"])).unwrap()[..31]).and_then(|()| start.flush()).unwrap();
    zeros.write_all(&vec![0; 1 << 20]).and_then(|()| zeros.flush()).unwrap();
    bomb.write_all(&zeros.into_inner().repeat(50_000)).unwrap();
    let run = run("analyze", &scratch("bomb.gz"), &[]);
    assert_eq!(run.code, 2);
    assert_has(&run.err, "no record");
}

/// `diff` waits for its second dump on a pipe, with the first one open.
#[test]
fn a_dump_that_changes_while_it_is_open_gives_no_verdict() {
    let (original, dump) = (fs::read(hotspot(&["GrowingVector"])).unwrap(), scratch("changing.hprof"));
    let shorten = || fs::write(&dump, &original[..100]).unwrap();
    let overwrite = || fs::write(&dump, vec![1; original.len()]).unwrap();
    let delete = || fs::remove_file(&dump).unwrap();
    for (change, code) in [(&shorten as &dyn Fn(), 2), (&overwrite, 2), (&delete, 0)] {
        fs::write(&dump, &original).unwrap();
        let mut diff = heapglass();
        diff.arg("diff").arg(&dump).arg("/dev/stdin").stdin(Stdio::piped());
        let mut diff = diff.stdout(Stdio::piped()).stderr(Stdio::piped()).spawn().unwrap();
        diff.stdin.as_mut().unwrap().write_all(&original).unwrap();
        change();
        let end = diff.wait_with_output().unwrap();
        assert_eq!((end.status.code(), end.stdout.is_empty()), (Some(code), code == 2));
        assert_eq!(String::from_utf8_lossy(&end.stderr).contains("changing.hprof: The file has changed"), code == 2);
    }
}

#[test]
fn an_export_that_fails_leaves_all_five_files_of_the_one_before() {
    let folder = scratch("export-twice");
    let files = || heapglass::sharing::export::FILES.map(|file| fs::read(folder.join(file)).unwrap());
    assert_eq!(run("export", &hotspot(&["SelfSaver"]), &["-o", folder.to_str().unwrap()]).code, 0);
    let (before, other) = (files(), hotspot(&["GrowingVector"]));
    run("analyze", &other, &[]);
    // The three small tables fit, and the two big ones do not.
    let failure = finish(limited("-f 100").arg("export").arg(&other).arg("-o").arg(&folder));
    assert_has(&failure.err, "export-twice: ");
    assert!(failure.code == 2 && files() == before);
}

/// Heapglass under a `ulimit`.
fn limited(limit: &str) -> std::process::Command {
    let mut shell = std::process::Command::new("sh");
    shell.args(["-c", &format!(r#"ulimit {limit}; exec "$@""#), "sh", env!("CARGO_BIN_EXE_heapglass")]);
    shell.env("HEAPGLASS_CACHE_DIR", scratch("cache"));
    shell
}

#[test]
fn any_limit_on_memory_gives_the_report_or_a_refusal() {
    let dump = hotspot(&["Faults", "awkward"]);
    let mut codes = Vec::new();
    for mebibytes in [4, 16, 24, 26, 28, 32, 40, 48, 56, 256] {
        let run = finish(limited(&format!("-d {}", mebibytes << 10)).arg("waste").arg(&dump).arg("--no-cache"));
        assert!(run.code == 0 || (run.code == 2 && run.err.starts_with("error: ")), "{mebibytes} MiB: {}", run.err);
        codes.push(run.code);
    }
    assert_eq!([codes[0], codes[9]], [2, 0]);
}
