//! The files that a JVM writes a dump to.

use std::fs;
use std::path::{Path, PathBuf};

/// From this version on, HotSpot writes the objects to `PATH.p0`, `PATH.p1` and so on, and then copies those to `PATH`.
const FIRST_WITH_PARTS: u32 = 22;

/// A dump that is being written, with its parts.
#[derive(Clone, Copy, Debug)]
pub struct DumpFiles<'a>(pub &'a Path);

impl DumpFiles<'_> {
    /// The room that a JVM of this version needs for a dump of this size. A part is deleted only once it is copied.
    pub fn room_needed(version: Option<&str>, dump_bytes: u64) -> u64 {
        let major = version.and_then(|version| version.split(['.', '-', '+']).next()?.parse::<u32>().ok());
        if major.is_some_and(|major| major < FIRST_WITH_PARTS) { dump_bytes } else { 2 * dump_bytes }
    }

    /// The bytes in the dump itself, and in its parts.
    pub fn bytes(self) -> (u64, u64) {
        let length = |path: &Path| path.metadata().map_or(0, |metadata| metadata.len());
        (length(self.0), self.parts().iter().map(|part| length(part)).sum())
    }

    /// Deletes the parts, which a JVM that was killed leaves behind.
    pub fn remove_parts(self) {
        for part in self.parts() {
            let _ = fs::remove_file(part);
        }
    }

    fn parts(self) -> Vec<PathBuf> {
        let is_part = |path: &PathBuf| {
            let number = path.extension().and_then(|ending| ending.to_str()?.strip_prefix('p'));
            path.file_stem() == self.0.file_name() && number.is_some_and(|number| number.parse::<u32>().is_ok())
        };
        let entries = self.0.parent().and_then(|folder| fs::read_dir(folder).ok()).into_iter().flatten();
        entries.flatten().map(|entry| entry.path()).filter(is_part).collect()
    }
}
