//! Notices that a dump was written over while it is open. One that is renamed or deleted stays as it was opened.

use std::fs::File;
use std::io;
use std::path::Path;
use std::time::SystemTime;

use heapglass_unpack::Location;

/// An open file, and how it was at first.
#[derive(Debug)]
pub struct Watch {
    file: File,
    as_opened: Stamp,
}

type Stamp = (u64, Option<SystemTime>);

fn stamp(file: &File) -> io::Result<Stamp> {
    file.metadata().map(|metadata| (metadata.len(), metadata.modified().ok()))
}

impl Watch {
    /// Call this before the file is read, and not for a pipe. The path may go on into an archive.
    pub fn start(path: &Path) -> io::Result<Self> {
        let file = Location::of(path).open()?;
        Ok(Self { as_opened: stamp(&file)?, file })
    }

    /// Fails if the file was written to.
    pub fn check(&self) -> io::Result<()> {
        if stamp(&self.file)? == self.as_opened {
            return Ok(());
        }
        Err(io::Error::other("The file has changed since it was opened. Open it again."))
    }
}
