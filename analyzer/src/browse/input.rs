//! Opens a file without being told whether it is a dump or a log.

use std::io;
use std::path::{Path, PathBuf};
use std::sync::{Arc, Once, OnceLock};

use heapglass_gclog::{self as gclog, Logs};
use heapglass_heap::{self as heap, FormatError, Heap, Options, Progress};
use heapglass_unpack::Location;

use super::Verdict;
use super::log::OpenLog;
use crate::program::Watch;
use heapglass_java::Java;
use heapglass_leaks as leaks;
use heapglass_query::Database;

/// What a file turned out to be, with its first answer.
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
    Leaks(#[from] leaks::Error),
    #[error(transparent)]
    Log(gclog::Error),
}

/// How to open dumps.
#[derive(Clone, Debug, Default)]
pub struct Opening {
    /// How to read the file.
    pub heap: Options,
    /// The application's classes, as for `java -cp`.
    pub classpath: Option<std::ffi::OsString>,
}

impl Input {
    /// Opens a dump, a log, or a folder of rotated logs. Of an archive that has both, it takes the dump.
    pub fn open(path: &Path, options: &Opening, progress: &dyn Progress) -> Result<Self, OpenError> {
        let metadata = Location::of(path).file().ok_or(OpenError::NotAFile)?.metadata()?;
        if metadata.is_file() {
            match Dump::open(path, options, progress) {
                Err(OpenError::Dump(heap::Error::NotADump(FormatError::NotHprof) | heap::Error::NoDumpInArchive)) => {}
                result => return Ok(Self::Dump(Box::new(result?))),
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

/// A dump that stays open while its file may change.
#[derive(Debug)]
pub struct Dump {
    heap: Arc<Heap>,
    database: OnceLock<Database>,
    /// Its first answer.
    pub verdict: Verdict,
    watch: Watch,
}

impl Dump {
    fn open(path: &Path, options: &Opening, progress: &dyn Progress) -> Result<Self, OpenError> {
        let watch = Watch::start(path)?;
        let classpath = options
            .classpath
            .as_deref()
            .map(heapglass_code::ClassPath::open)
            .transpose()
            .map_err(leaks::Error::from)?;
        let heap = Heap::open(path, &options.heap, progress)?;
        let mut search = leaks::Options { classpath, ..Default::default() };
        progress.begin("Looking for leaks", 0);
        let verdict = Verdict::of(&Java::new(&heap), &mut search, progress)?;
        Ok(Self { verdict, heap: heap.into(), database: OnceLock::new(), watch })
    }

    /// The heap, for what does not read the file: its classes and the shape of its tree.
    pub fn heap(&self) -> &Heap {
        &self.heap
    }

    /// The heap, to run queries on. Ask [`java`](Self::java) first whether the file is still the same.
    pub fn database(&self) -> &Database {
        self.database.get_or_init(|| Database::new(Arc::clone(&self.heap)))
    }

    /// The heap, to ask questions of. This fails if the file was written to, as by a new dump in its place.
    pub fn java(&self) -> io::Result<Java<'_>> {
        self.watch.check()?;
        Ok(Java::new(&self.heap))
    }
}
