//! Where reports and complaints go.

use std::fs::File;
use std::io::{self, Write};
use std::path::Path;

use anstream::AutoStream;
use anyhow::{Context, Result, ensure};
use clap::ValueEnum;
use clap::builder::styling::{AnsiColor, Style};
use heapglass::report::{Report, printable};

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

    pub fn write(&self, report: &Report) -> Result<()> {
        let text = report.render(self.format.into());
        match self.file {
            Some(path) => {
                write_private(path, &text).with_context(|| format!("{}: cannot write the report", path.display()))
            }
            None => print(text.as_bytes()),
        }
    }
}

/// Writes a file that only the user can read, without styles.
pub fn write_private(path: &Path, text: &str) -> io::Result<()> {
    let mut options = File::options();
    #[cfg(unix)]
    std::os::unix::fs::OpenOptionsExt::mode(&mut options, 0o600);
    let plain = anstream::adapter::strip_str(text).to_string();
    options.write(true).create(true).truncate(true).open(path)?.write_all(plain.as_bytes())
}

/// Writes to standard output, with styles only where they are wanted. A reader that has left is no error.
pub fn print(bytes: &[u8]) -> Result<()> {
    let mut out = AutoStream::auto(io::stdout().lock());
    match out.write_all(bytes).and_then(|()| out.flush()) {
        Err(error) if error.kind() == io::ErrorKind::BrokenPipe => Ok(()),
        result => result.context("cannot write to standard output"),
    }
}

pub fn complain(severity: &str, message: &str) {
    const STYLE: Style = AnsiColor::Red.on_default().bold();
    let _ = writeln!(anstream::stderr(), "{STYLE}{severity}:{STYLE:#} {}", printable(message));
}
