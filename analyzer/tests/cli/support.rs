//! Running `heapglass`, and having HotSpot make dumps for it.

use std::collections::BTreeMap;
use std::ffi::OsStr;
use std::fs;
use std::hash::{BuildHasher, BuildHasherDefault, DefaultHasher};
use std::path::{Path, PathBuf};
use std::process::{Command, Output};
use std::sync::{Arc, LazyLock, Mutex, Once};

use heapglass_hprof::DumpBuilder;
use serde_json::Value as Json;

/// Emptied when the tests start, so that what a failed run leaves can be looked at.
static WORK: LazyLock<PathBuf> = LazyLock::new(|| {
    let folder = Path::new(env!("CARGO_TARGET_TMPDIR")).join("cli");
    let _ = fs::remove_dir_all(&folder);
    fs::create_dir_all(&folder).expect("a folder to work in");
    folder
});

/// The test programs and the samples, compiled.
pub static CLASSES: LazyLock<PathBuf> = LazyLock::new(|| {
    let folders = [in_package("tests/java"), in_package("../samples")];
    let files = folders.iter().flat_map(|folder| fs::read_dir(folder).expect("a folder of sources")).flatten();
    let sources = files.map(|file| file.path()).filter(|path| path.extension() == Some(OsStr::new("java")));
    let classes = scratch("classes");
    let status = jdk("javac").args(["-encoding", "UTF-8", "-d"]).arg(&classes).args(sources).status();
    assert!(status.expect("the tests need a JDK 17; .ci/test installs one").success());
    classes
});

pub fn in_package(path: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join(path)
}

/// The number of the line of a test program that ends with this comment.
pub fn marked_line(class: &str, comment: &str) -> usize {
    let source = fs::read_to_string(in_package(&format!("tests/java/{class}.java"))).expect("the source");
    1 + source.lines().position(|line| line.ends_with(&format!("// {comment}"))).expect("a marked line")
}

pub fn sample() -> PathBuf {
    in_package("../samples/order-cache.hprof.gz")
}

/// A path that is free for a test to use.
pub fn scratch(name: &str) -> PathBuf {
    WORK.join(name)
}

pub fn jdk(tool: &str) -> Command {
    Command::new(std::env::var_os("JAVA_HOME").map_or(tool.into(), |home| Path::new(&home).join("bin").join(tool)))
}

/// Runs a program, once for all tests, with the path for its dump as the last argument.
/// `words` are flags, its class, and arguments.
pub fn hotspot(words: &[&str]) -> PathBuf {
    static RUNS: Mutex<BTreeMap<PathBuf, Arc<Once>>> = Mutex::new(BTreeMap::new());
    let plain_words = words.iter().filter(|word| !word.starts_with('-'));
    let name: String = plain_words.flat_map(|word| word.chars()).filter(|letter| letter.is_alphanumeric()).collect();
    let name = format!("{name}-{:x}", BuildHasherDefault::<DefaultHasher>::new().hash_one(words) as u16);
    let dump = scratch(&format!("{name}.hprof"));
    let once = Arc::clone(RUNS.lock().expect("no panic").entry(dump.clone()).or_insert_with(|| Arc::new(Once::new())));
    once.call_once(|| {
        let mut command = jdk("java");
        command.args(["-Xmx256m", "-XX:+HeapDumpOnOutOfMemoryError", &format!("-XX:HeapDumpPath={}", dump.display())]);
        let output = command.arg("-cp").arg(&*CLASSES).args(words).arg(&dump).output().expect("java starts");
        assert!(dump.exists(), "{words:?} made no dump: {}", String::from_utf8_lossy(&output.stderr));
    });
    dump
}

pub fn built(name: &str, dump: &DumpBuilder) -> PathBuf {
    fs::write(scratch(name), dump.to_bytes()).expect("room for the dump");
    scratch(name)
}

pub struct Run {
    pub code: i32,
    pub out: String,
    pub err: String,
}

impl Run {
    pub fn of(output: Output) -> Self {
        let [out, err] = [output.stdout, output.stderr].map(|bytes| String::from_utf8(bytes).expect("UTF-8"));
        Self { code: output.status.code().unwrap_or_else(|| panic!("a signal ended it: {err}")), out, err }
    }
}

pub fn heapglass() -> Command {
    let mut command = Command::new(env!("CARGO_BIN_EXE_heapglass"));
    command.env("HEAPGLASS_CACHE_DIR", scratch("cache")).env_remove("NO_COLOR").env_remove("CLICOLOR_FORCE");
    command
}

pub fn finish(command: &mut Command) -> Run {
    Run::of(command.output().expect("heapglass starts"))
}

/// Runs `heapglass VERB FILE ARGS`.
pub fn run(verb: &str, file: &Path, args: &[&str]) -> Run {
    finish(heapglass().arg(verb).arg(file).args(args))
}

/// The text of a command that must succeed.
pub fn text(verb: &str, file: &Path, args: &[&str]) -> String {
    let run = run(verb, file, args);
    assert_eq!((run.code, run.err.as_str()), (0, ""));
    run.out
}

pub fn json(verb: &str, file: &Path, args: &[&str]) -> Json {
    serde_json::from_str(&text(verb, file, &[args, &["--format", "json"]].concat())).expect("JSON")
}

pub fn rows(table: &Json) -> &[Json] {
    table.as_array().expect("a table")
}

pub fn has(bytes: &[u8], wanted: &[u8]) -> bool {
    bytes.windows(wanted.len()).any(|window| window == wanted)
}

#[track_caller]
pub fn assert_has(text: &str, wanted: &str) {
    assert!(text.contains(wanted), "{wanted:?} is not in:\n{text}");
}
