//! Where the big arrays live.
//!
//! A [`Column`] is written in any order. A [`Tape`] is written front to back into a file without a name, so it takes
//! no memory until it is read as a [`Frozen`] column, and saving it in the cache is only giving it a name.

mod carries;
mod column;
pub(crate) mod mapping;
mod sink;
pub(crate) mod system;
mod tape;
pub(crate) mod whole_file;

use std::fs::File;
use std::io;
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering};

pub(crate) use carries::Carries;
pub(crate) use column::Column;
pub(crate) use tape::{Frozen, Tape};

use crate::Error;

/// What we leave free on a disk, for the sake of the other programs that use it.
const DISK_RESERVE: u64 = 64 << 20;

/// Makes columns and tapes. Clones share one memory budget.
#[derive(Clone, Debug)]
pub(crate) struct Storage {
    /// `None` keeps the files in memory: the last resort.
    folder: Option<Arc<Path>>,
    memory_left: Arc<AtomicU64>,
}

impl Storage {
    pub fn new(folder: Option<&Path>, memory_budget: u64) -> Self {
        Self { folder: folder.map(Arc::from), memory_left: Arc::new(AtomicU64::new(memory_budget)) }
    }

    /// Makes the folder, if it is not there.
    pub fn prepare(&self) -> io::Result<()> {
        self.folder.as_deref().map_or(Ok(()), system::create_private_folder)
    }

    /// Whether it is worth trying for a dump of this size. Memory is so only if there is surely enough.
    pub fn may_suit(&self, dump_bytes: u64) -> bool {
        self.folder.is_some() || dump_bytes < self.memory_left.load(Ordering::Relaxed) / 8
    }

    /// A private file that goes when the process does, however that ends.
    pub fn scratch_file(&self) -> io::Result<File> {
        match &self.folder {
            Some(folder) => system::unnamed_file(folder),
            None => system::memory_file(),
        }
    }

    /// Fails if writing so many more bytes would all but fill the disk.
    pub fn check_room(&self, bytes: u64) -> io::Result<()> {
        match self.folder.as_deref().and_then(system::free_disk_bytes) {
            Some(free) if free < bytes + DISK_RESERVE => {
                Err(io::Error::new(io::ErrorKind::StorageFull, format!("the disk is full ({} MiB free)", free >> 20)))
            }
            _ => Ok(()),
        }
    }

    pub fn error(&self, cause: io::Error) -> Error {
        Error::Storage { folder: self.folder.as_deref().map_or(PathBuf::from("memory"), Path::to_owned), cause }
    }
}
