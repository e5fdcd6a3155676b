//! What a dump is judged with, besides itself and other dumps.

use std::ffi::OsString;
use std::io;
use std::path::{Path, PathBuf};

use heapglass_leaks::gate::accepted::{self, Accepted};
use heapglass_leaks::{self as leaks, Finding, Thresholds};

use crate::program::{output, shown_path};

/// The user's files and choices. It is a plain value, so that a verdict can follow it.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Investigation {
    /// The application's classes, as for `java -cp`.
    pub classpath: Option<OsString>,
    /// The user's own packages. With none, they are worked out.
    pub own_packages: Vec<String>,
    /// A recording by Flight Recorder.
    pub recording: Option<PathBuf>,
    /// A folder with the source files, at any depth.
    pub source_folder: Option<PathBuf>,
    /// The file of accepted findings, which need not exist yet.
    pub accept_file: Option<PathBuf>,
    /// What counts as big.
    pub thresholds: Thresholds,
}

/// Why a dump could not be judged.
#[derive(Debug, thiserror::Error)]
#[expect(missing_docs, reason = "the messages say it")]
pub enum Error {
    #[error("{path}: {cause}")]
    File { path: String, cause: String },
    #[error(transparent)]
    Read(#[from] io::Error),
    #[error(transparent)]
    Leaks(#[from] leaks::Error),
}

/// Names the file that something is wrong with.
pub(super) fn in_file<Cause: ToString>(path: &Path) -> impl FnOnce(Cause) -> Error {
    move |cause| Error::File { path: shown_path(path), cause: cause.to_string() }
}

/// A file of accepted findings. One that does not exist has none.
pub(super) fn read_accepted(path: &Path) -> Result<Accepted, Error> {
    match std::fs::read_to_string(path) {
        Err(cause) if cause.kind() == io::ErrorKind::NotFound => Ok(Accepted::default()),
        text => Accepted::parse(&text.map_err(in_file(path))?).map_err(in_file::<accepted::Error>(path)),
    }
}

/// Adds a finding to the file that the gate reads, and keeps all that is in it.
pub fn accept(path: &Path, finding: &Finding, reason: &str) -> Result<(), Error> {
    let mut accepted = read_accepted(path)?;
    accepted.add(finding, reason);
    output::replace(path, &accepted.text()).map_err(in_file(path))
}
