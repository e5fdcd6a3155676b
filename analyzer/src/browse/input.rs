//! Opens a file without being told whether it is a dump or a log.

use std::io;
use std::path::{Path, PathBuf};
use std::sync::Once;

use heapglass_gclog::{self as gclog, Logs};
use heapglass_heap::{self as heap, FormatError, Options, Progress};
use heapglass_unpack::Location;

use super::Dump;
use super::log::OpenLog;
use crate::program::{Watch, file_name};

/// What a file turned out to be.
#[derive(Debug)]
pub enum Input {
    /// A heap dump.
    Dump(Box<Dump>),
    /// A GC log for each JVM that wrote to it; at least one.
    Logs(Vec<OpenLog>),
}

/// Why a file did not open. The caller knows its name.
#[derive(Debug, thiserror::Error)]
#[expect(missing_docs, reason = "the messages say it")]
pub enum OpenError {
    #[error(
        "it is neither an HPROF heap dump, which starts with `JAVA PROFILE`, nor a log with a line from a collector"
    )]
    Neither,
    #[error("no file in this folder is a GC log")]
    NoLogInFolder,
    #[error("it is a pipe or a device; save its content to a file first")]
    NotAFile,
    #[error("cannot read it: {0}")]
    Read(#[from] io::Error),
    #[error(transparent)]
    Dump(#[from] heap::Error),
    #[error(transparent)]
    Log(gclog::Error),
}

impl Input {
    /// Opens a dump, a log, or a folder of rotated logs. Of an archive that has both, it takes the dump.
    pub fn open(path: &Path, options: &Options, progress: &dyn Progress) -> Result<Self, OpenError> {
        let metadata = Location::of(path).file().ok_or(OpenError::NotAFile)?.metadata()?;
        if metadata.is_file() {
            let watch = Watch::start(path)?;
            match heap::Heap::open(path, options, progress) {
                Err(heap::Error::NotADump(FormatError::NotHprof) | heap::Error::NoDumpInArchive) => {}
                heap => return Ok(Self::Dump(Box::new(Dump::new(heap?, file_name(path), watch)))),
            }
        } else if !metadata.is_dir() {
            return Err(OpenError::NotAFile);
        }
        let begun = Once::new();
        let logs = Logs::read(&[PathBuf::from(path)], &|done, total| {
            begun.call_once(|| progress.begin("Reading the log", total));
            progress.step(done).is_ok()
        });
        progress.begin("Analysing", 0);
        match logs {
            Ok(logs) => Ok(Self::Logs(OpenLog::of_each(logs))),
            Err(gclog::Error::NotALog(_)) if metadata.is_dir() => Err(OpenError::NoLogInFolder),
            Err(gclog::Error::NotALog(_)) => Err(OpenError::Neither),
            Err(other) => Err(OpenError::Log(other)),
        }
    }
}
