//! Files, folders, archives and standard input, as the logs of the JVMs that wrote them.

mod document;
mod files;
mod reader;
mod rotation;

use std::io::{self, Read};
use std::ops::ControlFlow;
use std::path::PathBuf;

use self::files::Inputs;
use self::reader::{Found, Reader};
use crate::log::Log;

/// Why there is no log.
#[derive(Debug, thiserror::Error)]
#[expect(missing_docs, reason = "the messages say it")]
pub enum Error {
    #[error("{file}: cannot read it: {cause}")]
    Read { file: String, cause: io::Error },
    #[error("{file}: {cause}")]
    Recording { file: String, cause: heapglass_jfr::Error },
    #[error("{0}: the file is empty")]
    Empty(String),
    #[error("{0}: not a GC log: no line of it is one that a JVM's collector writes")]
    NotALog(String),
    #[error("{0}: several JVMs wrote it")]
    SeveralJvms(String),
}

/// All that some files held.
#[derive(Clone, Debug)]
pub struct Logs {
    /// One for each JVM, in the order of their first lines. There is at least one.
    pub jvms: Vec<Log>,
    /// What a folder or an archive has besides: other files, packed copies and folders.
    pub skipped_files: Vec<String>,
    /// Why some file could be read only in part.
    pub damage: Vec<String>,
    /// What was allocated where, if a file was a recording that says.
    pub allocations: Vec<heapglass_jfr::Allocation>,
}

impl Logs {
    /// Reads files, the files of folders and archives, and `-` for standard input, in order of time.
    ///
    /// `progress` is told the bytes read so far and in all, and may return false to stop early.
    pub fn read(paths: &[PathBuf], progress: &dyn Fn(u64, u64) -> bool) -> Result<Self, Error> {
        let mut reader = Reader::default();
        let refusal = Inputs::list(paths)?.read(&mut reader, progress)?;
        let first = paths.first().map_or_default(|path| path.display().to_string());
        reader.finish().ok_or(refusal.unwrap_or(Error::NotALog(first)))
    }

    /// Reads from anything, packed or not. The files of an archive are taken as they come.
    pub fn parse(name: &str, input: impl Read) -> Result<Self, Error> {
        let mut reader = Reader::default();
        let mut found = Ok(Found::Other);
        let walked = heapglass_unpack::walk_stream(input, &mut |member| {
            found = reader.member(name, member);
            if found.is_ok() { ControlFlow::Continue(()) } else { ControlFlow::Break(()) }
        });
        walked.map_err(|cause| Error::Read { file: name.to_owned(), cause })?;
        let refusal = match found? {
            Found::Nothing => Error::Empty(name.to_owned()),
            Found::Log | Found::Other => Error::NotALog(name.to_owned()),
        };
        reader.finish().ok_or(refusal)
    }
}

impl Log {
    /// As [`Logs::parse`], for a log that one JVM wrote and that can be read to its end.
    pub fn parse(name: &str, input: impl Read) -> Result<Self, Error> {
        let Logs { mut jvms, mut damage, .. } = Logs::parse(name, input)?;
        if let Some(damage) = damage.pop() {
            return Err(Error::Read { file: name.to_owned(), cause: io::Error::other(damage) });
        }
        jvms.pop().filter(|_| jvms.is_empty()).ok_or_else(|| Error::SeveralJvms(name.to_owned()))
    }
}
