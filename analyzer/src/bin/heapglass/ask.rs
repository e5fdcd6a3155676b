//! `query` and `waste`, and the two commands that write a dump out: `export` and `redact`.

use std::io::Read;
use std::path::PathBuf;
use std::sync::Arc;

use anyhow::{Context, Result, bail};
use clap::{Args, ValueHint};
use heapglass::java::Java;
use heapglass::program::output::{self, Whole};
use heapglass::query::Database;
use heapglass::report::{Label, Section, Value};
use heapglass::{export, redact, waste};
use heapglass_hprof::gzip::Deflate;

use crate::Outcome;
use crate::args::{Format, OnDump, Output, Reading, Rows};
use crate::commands::on_dump;
use crate::job::Job;

/// The rows of a query that people are shown unless they ask for more.
const SHOWN_ROWS: usize = 100;

#[derive(Debug, Args)]
pub struct Query {
    #[command(flatten)]
    common: OnDump,
    /// SQL, or Eclipse MAT's OQL; - for standard input
    #[arg(allow_hyphen_values = true)]
    text: String,
    /// How many rows to list [default: all in JSON and CSV, else 100]
    #[arg(long, value_name = "N")]
    top: Option<usize>,
    /// List them all
    #[arg(long, conflicts_with = "top")]
    all: bool,
}

#[derive(Debug, Args)]
pub struct Waste {
    #[command(flatten)]
    common: OnDump,
    #[command(flatten)]
    rows: Rows,
    /// Show the most wasteful value among duplicates; this prints the heap's strings
    #[arg(long)]
    values: bool,
}

/// What the commands take whose output is no report.
#[derive(Debug, Args)]
struct Rewriting {
    /// An HPROF heap dump, plain or gzipped
    #[arg(value_hint = ValueHint::FilePath)]
    dump: PathBuf,
    #[command(flatten)]
    reading: Reading,
    /// Of the report on what was written
    #[arg(long, value_enum, ignore_case = true)]
    format: Option<Format>,
}

#[derive(Debug, Args)]
pub struct Export {
    #[command(flatten)]
    common: Rewriting,
    /// The folder for the Parquet files, which is made if need be
    #[arg(short = 'o', long = "output", value_name = "FOLDER", value_hint = ValueHint::DirPath)]
    folder: PathBuf,
    /// What each row calls the dump, such as its host [default: its file's name]
    #[arg(long)]
    name: Option<String>,
}

#[derive(Debug, Args)]
pub struct Redact {
    #[command(flatten)]
    common: Rewriting,
    /// The new dump; gzipped if it ends in .gz
    #[arg(short = 'o', long = "output", value_name = "FILE", value_hint = ValueHint::FilePath)]
    file: PathBuf,
}

impl Query {
    pub fn run(mut self) -> Result<Outcome> {
        let dump = self.common.dump.as_path();
        let mut job = Job::new(&self.common.output, &[dump], false)?;
        if self.text == "-" {
            self.text.clear();
            let mut text = encoding_rs_io::DecodeReaderBytes::new(std::io::stdin());
            text.read_to_string(&mut self.text).context("cannot read the query from standard input")?;
        }
        let lists_all = self.all || matches!(job.format(), Format::Json | Format::Csv);
        let most_rows = self.top.unwrap_or(if lists_all { usize::MAX } else { SHOWN_ROWS });
        let heap = Arc::new(job.open(dump, &self.common.reading.options())?);
        match Database::new(heap).query(&self.text, most_rows, &job.progress) {
            Ok(answer) => job.finish(&[dump], answer.into_sections().into()),
            Err(error) => {
                drop(job);
                crate::output::complain("error", &format!("{}: {error}", dump.display()));
                error.pointer(&self.text).into_iter().flatten().for_each(|line| eprintln!("  {line}"));
                Ok(Outcome::Incomplete)
            }
        }
    }
}

impl Waste {
    pub fn run(&self) -> Result<Outcome> {
        on_dump(&self.common, |java, progress| {
            Ok(waste::sections(java, &waste::find(java, progress)?, self.rows.count(), self.values))
        })
    }
}

impl Export {
    pub fn run(&self) -> Result<Outcome> {
        let (Rewriting { dump, reading, format }, at) = (&self.common, || self.folder.display().to_string());
        let output = Output { format: *format, file: None };
        let mut job = Job::new(&output, &[dump], false)?;
        let heap = job.open(dump, &reading.options())?;
        let strong = job.reopen_strong(dump, &reading.options())?;
        heapglass::heap::create_private_folder(&self.folder).with_context(at)?;
        export::FILES.iter().try_for_each(|file| output::check(&self.folder.join(file), &[dump])).with_context(at)?;
        let name = self.name.clone().unwrap_or_else(|| crate::job::file_name(dump));
        let (java, strong) = (Java::new(&heap), Java::new(strong.as_ref().unwrap_or(&heap)));
        let rows = export::write(&java, &strong, &name, &self.folder, &job.progress).with_context(at)?;
        job.finish(&[dump], vec![export::section(rows)])
    }
}

impl Redact {
    pub fn run(&self) -> Result<Outcome> {
        let (Rewriting { dump, reading, format }, at) = (&self.common, || self.file.display().to_string());
        let output = Output { format: *format, file: None };
        let mut job = Job::new(&output, &[dump], false)?;
        if self.file.symlink_metadata().is_ok() {
            bail!("{}: it exists, and is not overwritten", at());
        }
        let mut file = Whole::create(&self.file).with_context(at)?;
        let heap = job.open(dump, &reading.options())?;
        let out = Deflate::new(&mut file, output::gzip_level(&self.file));
        redact::write(&Java::new(&heap), out, &job.progress).and_then(|()| file.finish()).with_context(at)?;
        let bytes = self.file.metadata().with_context(at)?.len();
        let facts = vec![Label::both("file", "File").is(at()), Label::both("bytes", "Size").is(Value::Bytes(bytes))];
        job.finish(&[dump], vec![Section::facts(Section::TOP, "Redacted dump", facts)])
    }
}
