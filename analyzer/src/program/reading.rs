//! The flags that say how a dump is read.

use std::path::PathBuf;

use clap::{Args, ValueHint};
use heapglass_heap::{CacheOptions, Options};

use crate::typed::size;

/// Which heap to read, and where its index is kept.
#[derive(Debug, Args)]
#[command(about = None, long_about = None)]
pub struct Reading {
    /// Which heap to read from a file that holds several
    #[arg(long, value_name = "N", default_value_t = 1, help_heading = "Reading")]
    snapshot: u32,
    /// Where to keep indexes and scratch files [default: the user's cache folder]
    #[arg(long, value_name = "FOLDER", env = "HEAPGLASS_CACHE_DIR", value_hint = ValueHint::DirPath, help_heading = "Reading")]
    cache_dir: Option<PathBuf>,
    /// The most that all kept indexes may take
    #[arg(long, value_name = "SIZE", env = "HEAPGLASS_CACHE_LIMIT", default_value = "16GiB", value_parser = size, help_heading = "Reading")]
    cache_limit: u64,
    /// Neither use nor keep an index
    #[arg(long, help_heading = "Reading")]
    no_cache: bool,
}

impl Reading {
    /// The flags as the engine takes them.
    pub fn options(&self) -> Options {
        let folder =
            self.cache_dir.clone().or_else(|| Some(dirs::cache_dir()?.join("heapglass"))).filter(|_| !self.no_cache);
        Options {
            snapshot: self.snapshot,
            cache: folder.map(|folder| CacheOptions { folder, limit_bytes: self.cache_limit }),
            ..Options::default()
        }
    }
}
