//! The options that several commands take.

use std::path::PathBuf;

use anyhow::{Result, anyhow};
use clap::{Args, ValueEnum, ValueHint};
use heapglass::heap::{Options, Ownership};
use heapglass::program;
use heapglass::report::Section;
use heapglass::rows::sort_tables;

const LISTED_ROWS: usize = 30;

#[derive(Debug, Args)]
pub struct Rows {
    /// How many to list [default: 30, and all on an HTML page]
    #[arg(long, value_name = "N")]
    top: Option<usize>,
    /// List them all
    #[arg(long, conflicts_with = "top")]
    all: bool,
    /// Order them by this column, such as retained or objects: the biggest first, or from A to Z
    #[arg(long, value_name = "COLUMN")]
    sort: Option<String>,
    /// Turn that order round
    #[arg(long, requires = "sort")]
    reverse: bool,
}

impl Rows {
    /// The sections that `make` gives for a number of rows, sorted and cut as the options say.
    pub fn of(&self, output: &Output, make: impl FnOnce(usize) -> Vec<Section>) -> Result<Vec<Section>> {
        let is_whole = self.all || output.format() == Format::Html;
        let count = self.top.unwrap_or(if is_whole { usize::MAX } else { LISTED_ROWS });
        let Some(column) = &self.sort else { return Ok(make(count)) };
        let mut sections = make(usize::MAX);
        sort_tables(&mut sections, column, self.reverse, count).map_err(|cause| anyhow!("--sort: {cause}"))?;
        Ok(sections)
    }
}

/// What every command on one dump takes.
#[derive(Debug, Args)]
pub struct OnDump {
    /// An HPROF heap dump, plain or packed; ARCHIVE/MEMBER for one of several; - for standard input
    #[arg(value_hint = ValueHint::FilePath)]
    pub dump: PathBuf,
    #[command(flatten)]
    pub reading: Reading,
    #[command(flatten)]
    pub output: Output,
}

#[derive(Debug, Args)]
pub struct Recorded {
    /// A recording of the same JVM by Flight Recorder, whose samples say where objects were allocated
    #[arg(long, value_name = "FILE", value_hint = ValueHint::FilePath)]
    pub jfr: Option<PathBuf>,
}

#[derive(Debug, Args)]
#[group(skip)]
pub struct Reading {
    /// Which references make an owner
    #[arg(long, value_enum, ignore_case = true, default_value_t = Refs::Strong, help_heading = "Reading")]
    refs: Refs,
    #[command(flatten)]
    index: program::Reading,
}

impl Reading {
    pub fn options(&self) -> Options {
        let ownership = if self.refs == Refs::All { Ownership::All } else { Ownership::Strong };
        Options { ownership, ..self.index.options() }
    }
}

#[derive(Debug, Args)]
pub struct Output {
    /// junit and sarif are for gates [default: by the ending of the output file, else text]
    #[arg(long, value_enum, ignore_case = true, help_heading = "Output")]
    pub format: Option<Format>,
    /// Write the report to this file, not to standard output
    #[arg(short = 'o', long = "output", value_name = "FILE", value_hint = ValueHint::FilePath, help_heading = "Output")]
    pub file: Option<PathBuf>,
    /// Write each phase's wall and processor time to standard error
    #[arg(long, help_heading = "Output")]
    pub timings: bool,
}

impl Output {
    /// The format that was asked for, or that the file's ending names.
    pub fn format(&self) -> Format {
        let by_ending = || Format::from_str(self.file.as_ref()?.extension()?.to_str()?, true).ok();
        self.format.or_else(by_ending).unwrap_or(Format::Text)
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, ValueEnum)]
enum Refs {
    /// Weak, soft, phantom and final references share ownership of nothing
    Strong,
    /// Every reference owns, as in Eclipse MAT
    All,
}

/// The aliases are the endings of files.
#[derive(Clone, Copy, Debug, PartialEq, Eq, ValueEnum)]
pub enum Format {
    #[value(alias = "txt")]
    Text,
    Json,
    #[value(alias = "md")]
    Markdown,
    #[value(alias = "htm")]
    Html,
    Csv,
    #[value(alias = "xml")]
    Junit,
    Sarif,
}

impl From<Format> for heapglass::report::Format {
    fn from(format: Format) -> Self {
        match format {
            Format::Text => Self::Text,
            Format::Json => Self::Json,
            Format::Markdown => Self::Markdown,
            Format::Html => Self::Html,
            Format::Csv => Self::Csv,
            Format::Junit => Self::Junit,
            Format::Sarif => Self::Sarif,
        }
    }
}
