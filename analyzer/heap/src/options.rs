//! The choices in opening a dump.

use std::path::PathBuf;

use serde::{Deserialize, Serialize};

/// Which references make an owner.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub enum Ownership {
    /// A weak, soft, phantom or final reference never shares ownership of a strongly reachable object.
    /// What only such references keep is counted under them, and [marked](crate::DominatorTree::is_weak).
    #[default]
    Strong,
    /// Eclipse MAT's rules: every reference owns.
    All,
}

/// Where indexes are kept between runs.
#[derive(Clone, Debug)]
pub struct CacheOptions {
    /// Made private to the user if it does not exist.
    pub folder: PathBuf,
    /// The most that all indexes may take together.
    pub limit_bytes: u64,
}

/// How to open a dump.
#[derive(Clone, Debug)]
pub struct Options {
    /// Which references make an owner.
    pub ownership: Ownership,
    /// Which heap to read from a file that holds several, counted from 1.
    pub snapshot: u32,
    /// With none, the index is built in the temporary folder and goes with the heap.
    pub cache: Option<CacheOptions>,
    /// The memory to take for columns before turning to scratch files. By default, half of what is to be had.
    pub memory_budget: Option<u64>,
}

impl Default for Options {
    fn default() -> Self {
        Self { ownership: Ownership::default(), snapshot: 1, cache: None, memory_budget: None }
    }
}

/// Which of a file's heaps is open.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Snapshot {
    /// Counted from 1.
    pub number: u32,
    /// How many the file holds.
    pub of: u32,
}
