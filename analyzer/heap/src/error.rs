//! What stops a dump from opening, and what only damages it.

use std::io;
use std::path::PathBuf;

use serde::{Deserialize, Serialize};

use crate::MAX_OBJECTS;

pub(crate) type Result<T, E = Error> = std::result::Result<T, E>;

/// Why a dump could not be opened. The caller knows the file's name and adds it.
#[derive(Debug, thiserror::Error)]
#[expect(missing_docs, reason = "the messages say it")]
pub enum Error {
    #[error("cannot read the file: {0}")]
    Read(io::Error),
    #[error("{0}")]
    NotADump(heapglass_hprof::ErrorKind),
    #[error("the file holds no heap{}", .0.as_ref().map_or_default(|problem| format!(": {problem}")))]
    NoHeap(Option<Problem>),
    #[error("there is no heap dump in this archive, or in this part of it")]
    NoDumpInArchive,
    #[error("it holds several dumps; choose one by adding its name to the path, as if the archive were a folder: {}", .0.join(", "))]
    SeveralDumps(Vec<String>),
    #[error("there is no snapshot {wanted}: the file holds {held}")]
    NoSuchSnapshot { wanted: u32, held: u32 },
    #[error("the dump holds more than {MAX_OBJECTS} objects, which is the limit")]
    TooManyObjects,
    #[error("cannot write the index in {}: {cause}", folder.display())]
    Storage { folder: PathBuf, cause: io::Error },
    #[error("cancelled")]
    Cancelled,
}

impl From<heapglass_hprof::Error> for Error {
    fn from(error: heapglass_hprof::Error) -> Self {
        Self::NotADump(error.kind)
    }
}

/// Damage that the reader got past. Some of the heap is lost with it.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, thiserror::Error)]
#[error("{cause} (at byte {offset})")]
pub struct Problem {
    /// The place in the file; for a compressed file, in its inflated content.
    pub offset: u64,
    /// What is wrong there.
    pub cause: String,
}

impl From<heapglass_hprof::Error> for Problem {
    fn from(error: heapglass_hprof::Error) -> Self {
        Self { offset: error.offset, cause: error.kind.to_string() }
    }
}

/// The first few problems: a ruined file has millions, and they say nothing new.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub(crate) struct Problems(Vec<Problem>);

impl Problems {
    const KEPT: usize = 20;

    #[cold]
    pub fn add(&mut self, problem: impl Into<Problem>) {
        if self.0.len() < Self::KEPT {
            self.0.push(problem.into());
        }
    }

    pub fn note(&mut self, offset: u64, cause: impl Into<String>) {
        self.add(Problem { offset, cause: cause.into() });
    }

    pub fn append(&mut self, other: Self) {
        other.0.into_iter().for_each(|problem| self.add(problem));
    }

    pub fn list(&self) -> &[Problem] {
        &self.0
    }
}
