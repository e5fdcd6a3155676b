//! Where reports and complaints go.

use std::fs::File;
use std::io::{self, Write};
use std::path::Path;

use anstream::{AutoStream, StripStream};
use anyhow::{Context, Result, ensure};
use clap::ValueEnum;
use clap::builder::styling::{AnsiColor, Style};
use heapglass::report::printable;

use crate::args::{Format, Output};

/// A format and a place, checked before the long work starts.
#[derive(Debug)]
pub struct Destination<'a> {
    pub format: Format,
    file: Option<&'a Path>,
}

impl<'a> Destination<'a> {
    pub fn new(output: &'a Output, inputs: &[&Path]) -> Result<Self> {
        let file = output.file.as_deref().filter(|file| *file != Path::new("-"));
        if let Some(file) = file {
            let is_input =
                file.is_file() && inputs.iter().any(|input| same_file::is_same_file(input, file).unwrap_or(false));
            ensure!(!is_input, "{}: this is an input, and is not overwritten", file.display());
            let folder = file.parent().filter(|folder| !folder.as_os_str().is_empty());
            ensure!(folder.is_none_or(Path::is_dir), "{}: its folder does not exist", file.display());
        }
        let by_ending = file.and_then(|file| Format::from_str(file.extension()?.to_str()?, true).ok());
        Ok(Self { format: output.format.or(by_ending).unwrap_or(Format::Text), file })
    }

    pub fn write(&self, write: impl FnOnce(&mut dyn Write) -> io::Result<()>) -> Result<()> {
        let Some(path) = self.file else { return print(write) };
        let mut options = File::options();
        #[cfg(unix)]
        std::os::unix::fs::OpenOptionsExt::mode(&mut options, 0o600);
        let file = options.write(true).create(true).truncate(true).open(path);
        file.and_then(|file| write(&mut StripStream::new(file)))
            .with_context(|| format!("{}: cannot write the report", path.display()))
    }
}

/// Writes to standard output, with styles only where they are wanted. A reader that has left is no error.
pub fn print(write: impl FnOnce(&mut dyn Write) -> io::Result<()>) -> Result<()> {
    let mut out = AutoStream::auto(io::stdout().lock());
    match write(&mut out).and_then(|()| out.flush()) {
        Err(error) if error.kind() == io::ErrorKind::BrokenPipe => Ok(()),
        result => result.context("cannot write to standard output"),
    }
}

pub fn complain(severity: &str, message: &str) {
    const STYLE: Style = AnsiColor::Red.on_default().bold();
    let _ = writeln!(anstream::stderr(), "{STYLE}{severity}:{STYLE:#} {}", printable(message));
}
