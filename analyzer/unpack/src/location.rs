//! What a path that a user typed stands for.

use std::fs::File;
use std::io;
use std::path::{Path, PathBuf};

/// A file, standard input, or a part of an archive.
///
/// An archive is taken for a folder, so `crash.zip/host-7/app.hprof` is a member of `crash.zip`.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Location {
    /// None for standard input.
    file: Option<PathBuf>,
    /// Empty for all of the file.
    inner: PathBuf,
}

impl Location {
    /// `-` is standard input.
    pub fn of(path: &Path) -> Self {
        if path == Path::new("-") {
            return Self { file: None, inner: PathBuf::new() };
        }
        let file = path.ancestors().find(|ancestor| ancestor.is_file()).unwrap_or(path);
        let inner = path.strip_prefix(file).unwrap_or(Path::new(""));
        Self { file: Some(file.to_owned()), inner: inner.to_owned() }
    }

    /// The file on disk, unless it is standard input.
    pub fn file(&self) -> Option<&Path> {
        self.file.as_deref()
    }

    /// The member, or the folder of members, if the path goes on into the file.
    pub fn inner(&self) -> Option<&Path> {
        Some(self.inner.as_path()).filter(|inner| !inner.as_os_str().is_empty())
    }

    /// Whether the path stands for the member of this name, or for a folder above it.
    pub fn includes(&self, member: &str) -> bool {
        Path::new(member).starts_with(&self.inner)
    }

    /// Whether it can be read a second time, which a pipe cannot.
    pub fn is_file(&self) -> bool {
        self.file().is_some_and(Path::is_file)
    }

    /// Opens the file, or standard input.
    pub fn open(&self) -> io::Result<File> {
        match &self.file {
            Some(file) => File::open(file),
            None => standard_input(),
        }
    }
}

fn standard_input() -> io::Result<File> {
    #[cfg(unix)]
    let handle = std::os::fd::AsFd::as_fd(&io::stdin()).try_clone_to_owned();
    #[cfg(windows)]
    let handle = std::os::windows::io::AsHandle::as_handle(&io::stdin()).try_clone_to_owned();
    handle.map(File::from)
}
