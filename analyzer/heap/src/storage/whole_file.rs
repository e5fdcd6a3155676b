//! A file that no reader ever sees in part.

use std::fs::{self, File};
use std::io::{self, Write};
use std::path::{Path, PathBuf};

use super::system::{give_name, unnamed_file};

/// A file that gets its name only once it is whole. It has the mode of the one that it replaces, or else 0600.
#[derive(Debug)]
pub struct WholeFile {
    file: File,
    path: PathBuf,
    may_replace: bool,
}

impl WholeFile {
    /// Until it is finished the file has no name, so nothing of it is left if the program is killed.
    pub fn create(path: &Path) -> io::Result<Self> {
        let path = fs::canonicalize(path).or_else(|_| std::path::absolute(path))?;
        let file = unnamed_file(path.parent().unwrap_or(&path))?;
        if let Ok(old) = path.metadata() {
            file.set_permissions(old.permissions())?;
        }
        Ok(Self { file, path, may_replace: true })
    }

    /// As [`create`](Self::create), for a file that must replace none.
    pub fn create_new(path: &Path) -> io::Result<Self> {
        if path == "-" {
            return Err(io::Error::other("a dump is written to a file, not to standard output"));
        } else if path.symlink_metadata().is_ok() {
            return Err(io::Error::new(io::ErrorKind::AlreadyExists, "it exists, and is not overwritten"));
        }
        Ok(Self { may_replace: false, ..Self::create(path)? })
    }

    /// Gives several files their names, in place of a set that had them. At no time are old and new ones side by side.
    pub fn finish_together(files: Vec<Self>) -> io::Result<()> {
        files.iter().try_for_each(Self::sync)?;
        for whole in files.iter().filter(|whole| whole.path.exists()) {
            fs::remove_file(&whole.path)?;
        }
        files.into_iter().try_for_each(Self::finish)
    }

    /// Waits until its content is on the disk.
    pub fn sync(&self) -> io::Result<()> {
        self.file.sync_all()
    }

    /// Gives it its name.
    pub fn finish(self) -> io::Result<()> {
        give_name(&self.file, &self.path, self.may_replace)
    }
}

impl Write for WholeFile {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        self.file.write(bytes)
    }

    fn flush(&mut self) -> io::Result<()> {
        self.file.flush()
    }
}

/// The level of compression that a file's name asks for; 0 for none. The lowest is as good as any on dumps.
pub fn gzip_level(file: &Path) -> u32 {
    file.extension().is_some_and(|ending| ending.eq_ignore_ascii_case("gz")).into()
}
