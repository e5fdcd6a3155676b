//! `query` and `waste`.

use std::io::Read;
use std::sync::Arc;

use anyhow::{Context, Result, ensure};
use clap::Args;
use heapglass::query::Database;
use heapglass::{dump, memory};

use crate::args::{Format, OnDump, Rows};
use crate::job::{Job, Outcome, on_dump};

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

impl Query {
    pub fn run(mut self) -> Result<Outcome> {
        let dump = self.common.dump.as_path();
        let mut job = Job::new(&self.common.output, &[dump], false)?;
        if self.text == "-" {
            ensure!(dump != "-", "the dump and the query cannot both come from standard input");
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
                if let Some(lines) = error.pointer(&self.text) {
                    for line in lines {
                        eprintln!("  {line}");
                    }
                }
                Ok(Outcome::Incomplete)
            }
        }
    }
}

impl Waste {
    pub fn run(&self) -> Result<Outcome> {
        on_dump(&self.common, |java, progress| {
            let waste = memory::waste::find(java, progress)?;
            self.rows.of(&self.common.output, |count| dump::waste::sections(java, &waste, count, self.values))
        })
    }
}
