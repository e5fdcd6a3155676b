//! Why a JVM could not be asked. The caller knows its pid.

use std::io;
use std::path::PathBuf;

use heapglass_report::Value::Bytes;
use heapglass_serviceability::counters;

/// Why a JVM could not be asked.
#[derive(Debug, thiserror::Error)]
#[expect(missing_docs, reason = "the messages say it")]
pub enum Error {
    #[error(
        "running JVMs can be watched only on Linux; here, save a dump with `jcmd` or stacks with `jstack`, and open that"
    )]
    Unsupported,
    #[error("there is no such process; `heapglass ps` lists the JVMs")]
    NoProcess,
    #[error("it is `{0}`, not a JVM; `heapglass ps` lists the JVMs")]
    NotAJvm(String),
    #[error("it is a thread of process {0}")]
    AThread(u32),
    #[error("it may not be looked into: it is of user {0}; run Heapglass as that user, or as root")]
    Forbidden(u32),
    #[error("it is OpenJ9, which has neither HotSpot's counters nor its attach socket")]
    OpenJ9,
    #[error("it has exited")]
    Exited,
    #[error("it is stopped, by a signal or a debugger; `kill -CONT` lets it go on")]
    Stopped,
    #[error("it hides its counters, with {0}")]
    CountersOff(&'static str),
    #[error("it has no counter file: it is still starting, or -XX:-UsePerfData is set, or it cannot write to /tmp")]
    NoCounters,
    #[error("its counter file was deleted, as by a cleaner of /tmp")]
    CountersDeleted,
    #[error("its counters cannot be read: {0}")]
    Counters(#[from] counters::Error),
    #[error("it lets no tool attach, with -XX:+DisableAttachMechanism")]
    AttachOff,
    #[error(
        "it has no attach socket, and is not ready for the signal that asks for one, as with -Xrs; it was left alone"
    )]
    NotListening,
    #[error("the attach socket with its name belongs to another process, as when containers share /tmp")]
    ForeignSocket,
    #[error("it did not answer within {0} s; it may be frozen, or in a long pause")]
    Timeout(u64),
    #[error("it hung up without an answer")]
    HungUp,
    #[error("it answered: {0}")]
    Refused(String),
    #[error("{}: the path is too long for a JVM, or is not Unicode", .0.display())]
    BadPath(PathBuf),
    #[error("{}: {} are free, and the dump may need {}; --force tries anyway", .folder.display(), Bytes(*.free), Bytes(*.needed))]
    NoRoom { folder: PathBuf, free: u64, needed: u64 },
    #[error("it cannot write to that folder, and has no other on a disk; name one of its own with --via")]
    NowhereToWrite,
    #[error("{}: {}", .0.display(), .1)]
    File(PathBuf, io::Error),
    #[error("cancelled")]
    Cancelled,
    #[error("{0}")]
    System(#[from] io::Error),
}
