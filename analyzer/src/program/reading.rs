//! The flags that say how a dump is read.

use std::ffi::OsString;
use std::path::PathBuf;

use clap::{Args, ValueHint};
use heapglass_heap::{CacheOptions, Options};

use crate::program::units::size;

const CACHE_LIMIT: &str = "16GiB";

/// A variable that is set but empty, as CI templates leave them, counts as not set.
fn cache_limit(text: &str) -> Result<u64, String> {
    Ok(size(if text.is_empty() { CACHE_LIMIT } else { text })?)
}

/// Which heap to read, and where its index is kept.
#[derive(Debug, Args)]
#[command(about = None, long_about = None)]
pub struct Reading {
    /// Which heap to read from a file that holds several
    #[arg(long, value_name = "N", default_value_t = 1, help_heading = "Reading")]
    snapshot: u32,
    /// Where to keep indexes and scratch files [default: the user's cache folder]
    #[arg(long, value_name = "FOLDER", env = "HEAPGLASS_CACHE_DIR", value_hint = ValueHint::DirPath, help_heading = "Reading")]
    cache_dir: Option<OsString>,
    /// The most that all kept indexes may take
    #[arg(long, value_name = "SIZE", env = "HEAPGLASS_CACHE_LIMIT", default_value = CACHE_LIMIT, value_parser = cache_limit, help_heading = "Reading")]
    cache_limit: u64,
    /// Neither use nor keep an index
    #[arg(long, help_heading = "Reading")]
    no_cache: bool,
}

impl Reading {
    /// The flags as the engine takes them.
    pub fn options(&self) -> Options {
        let named = self.cache_dir.as_ref().filter(|folder| !folder.is_empty()).map(PathBuf::from);
        let folder = named.or_else(|| Some(dirs::cache_dir()?.join("heapglass"))).filter(|_| !self.no_cache);
        Options {
            snapshot: self.snapshot,
            cache: folder.map(|folder| CacheOptions { folder, limit_bytes: self.cache_limit }),
            ..Options::default()
        }
    }
}
