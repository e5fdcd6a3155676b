//! Where reports and complaints go.

use std::io::{self, Write};
use std::path::Path;

use anstream::{AutoStream, StripStream};
use anyhow::{Context, Result};
use clap::builder::styling::{AnsiColor, Style};
use heapglass::program::output;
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
            output::check(file, inputs).with_context(|| file.display().to_string())?;
        }
        Ok(Self { format: output.format(), file })
    }

    /// A file changes in one step, unless it `is_streamed` to someone who may be reading along.
    pub fn write(&self, is_streamed: bool, write: impl FnOnce(&mut dyn Write) -> io::Result<()>) -> Result<()> {
        let Some(path) = self.file else { return print(write) };
        let plainly = |out: &mut (dyn Write + 'static)| write(&mut StripStream::new(out));
        let written = if is_streamed {
            output::create(path).and_then(|mut file| plainly(&mut file))
        } else {
            output::write(path, plainly)
        };
        written.with_context(|| format!("{}: cannot write the report", path.display()))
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
