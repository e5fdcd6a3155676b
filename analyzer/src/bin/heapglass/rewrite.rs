//! The commands that write a dump out again: `export` and `redact`.

use std::path::PathBuf;

use anyhow::{Context, Result};
use clap::{Args, ValueHint};
use heapglass::heap::{WholeFile, gzip_level};
use heapglass::java::Java;
use heapglass::program::{file_name, output};
use heapglass::sharing::{export, redact};
use heapglass_hprof::gzip::Deflate;

use crate::args::{Format, Output, Reading};
use crate::job::{Job, Outcome, written};

/// What the commands take whose output is no report.
#[derive(Debug, Args)]
struct Rewriting {
    /// An HPROF heap dump, plain or packed; ARCHIVE/MEMBER for one of several; - for standard input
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

impl Export {
    pub fn run(&self) -> Result<Outcome> {
        let Rewriting { dump, reading, format } = &self.common;
        let at = || self.folder.display().to_string();
        let output = Output { format: *format, file: None, timings: false };
        let mut job = Job::new(&output, &[dump], false)?;
        let heap = job.open(dump, &reading.options())?;
        let strong = job.reopen_strong(&heap, dump, &reading.options())?;
        heapglass::heap::create_private_folder(&self.folder).with_context(at)?;
        for file in export::FILES {
            output::check_not_input(&self.folder.join(file), &[dump]).with_context(at)?;
        }
        let name = self.name.clone().unwrap_or_else(|| file_name(dump));
        let java = Java::new(&heap);
        let strong = Java::new(strong.as_ref().unwrap_or(&heap));
        let export = export::write(&java, &strong, &name, &self.folder, &job.progress).with_context(at)?;
        job.check_dumps()?;
        let rows = export.keep().with_context(at)?;
        job.finish(&[dump], vec![export::section(rows)])
    }
}

impl Redact {
    pub fn run(&self) -> Result<Outcome> {
        let Rewriting { dump, reading, format } = &self.common;
        let at = || self.file.display().to_string();
        let output = Output { format: *format, file: None, timings: false };
        let mut job = Job::new(&output, &[dump], false)?;
        let mut file = WholeFile::create_new(&self.file).with_context(at)?;
        let heap = job.open(dump, &reading.options())?;
        let out = Deflate::new(&mut file, gzip_level(&self.file));
        let left_out = redact::write(&Java::new(&heap), out, &job.progress).with_context(at)?;
        if left_out > 0 {
            let message = format!("Records near the damage that may be misread values were left out: {left_out}.");
            job.warn(message, true);
        }
        job.check_dumps()?;
        file.finish().with_context(at)?;
        let bytes = self.file.metadata().with_context(at)?.len();
        job.finish(&[dump], vec![written("Redacted dump", &self.file, bytes)])
    }
}
