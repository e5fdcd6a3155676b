//! Compiling the test programs, and running them on either JVM.

use std::ffi::OsStr;
use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::sync::LazyLock;

/// Emptied when the tests start, so that what a failed run leaves can be looked at.
static WORK: LazyLock<PathBuf> = LazyLock::new(|| {
    let folder = Path::new(env!("CARGO_TARGET_TMPDIR")).join("vm");
    let _ = fs::remove_dir_all(&folder);
    fs::create_dir_all(&folder).expect("a folder to work in");
    folder
});

/// The test programs and the samples, compiled.
pub static CLASSES: LazyLock<PathBuf> = LazyLock::new(|| {
    let (classes, files) = (folder("classes"), [sources("tests/programs"), sources("../samples")].concat());
    finish(jdk("javac").args(["-encoding", "UTF-8", "-d"]).arg(&classes).args(files)).succeeded();
    classes
});

pub fn in_package(path: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join(path)
}

pub fn sources(folder: &str) -> Vec<PathBuf> {
    let files = fs::read_dir(in_package(folder)).expect("a folder of sources").flatten().map(|file| file.path());
    files.filter(|path| path.extension() == Some(OsStr::new("java"))).collect()
}

/// An empty folder for one test.
pub fn folder(name: &str) -> PathBuf {
    fs::create_dir(WORK.join(name)).expect("a name that no other test has");
    WORK.join(name)
}

pub fn jdk(tool: &str) -> Command {
    Command::new(std::env::var_os("JAVA_HOME").map_or(tool.into(), |home| Path::new(&home).join("bin").join(tool)))
}

pub fn vm() -> Command {
    Command::new(env!("CARGO_BIN_EXE_heapglass-vm"))
}

#[derive(Debug)]
pub struct Run {
    /// None if a signal ended it.
    pub code: Option<i32>,
    pub out: String,
    pub err: String,
}

impl Run {
    #[track_caller]
    pub fn succeeded(self) -> Self {
        assert_eq!(self.code, Some(0), "{}{}", self.out, self.err);
        self
    }
}

pub fn finish(command: &mut Command) -> Run {
    let output = command.output().expect("the tests need a JDK 17; .ci/test installs one");
    let [out, err] = [output.stdout, output.stderr].map(|bytes| String::from_utf8_lossy(&bytes).into_owned());
    Run { code: output.status.code(), out, err }
}

/// Runs a test program in `folder`. `words` are flags, its class, and arguments.
pub fn launch(mut jvm: Command, folder: &Path, words: &str) -> Run {
    finish(jvm.current_dir(folder).arg("-cp").arg(&*CLASSES).args(words.split_whitespace()))
}

#[track_caller]
pub fn assert_has(text: &str, wanted: &str) {
    assert!(text.contains(wanted), "{wanted:?} is not in:\n{text}");
}
