//! `diff`, `histogram`, `tree`, `inspect`, `paths` and `threads`.

use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};
use clap::builder::RangedU64ValueParser;
use clap::{Args, ValueEnum, ValueHint};
use heapglass::dump::{diff, histogram, inspect, paths, threads, tree};
use heapglass::java::Java;
use heapglass::java::select::{Selection, select};
use heapglass::memory::diff::Figures;
use heapglass::memory::histogram::Grouping;
use heapglass::memory::{self, accumulation};

use crate::args::{Format, OnDump, Output, Reading, Recorded, Rows};
use crate::job::{Job, Outcome, on_dump, on_recorded_dump};

#[derive(Debug, Args)]
pub struct Diff {
    /// Two dumps or more, the earliest first, of one run or of several
    #[arg(required = true, num_args = 2.., value_name = "DUMP", value_hint = ValueHint::FilePath)]
    dumps: Vec<PathBuf>,
    #[command(flatten)]
    rows: Rows,
    #[command(flatten)]
    reading: Reading,
    #[command(flatten)]
    output: Output,
}

#[derive(Debug, Args)]
pub struct Histogram {
    #[command(flatten)]
    common: OnDump,
    #[command(flatten)]
    rows: Rows,
    /// What a row stands for
    #[arg(long, value_enum, ignore_case = true, default_value_t = By::Class)]
    by: By,
    #[command(flatten)]
    recorded: Recorded,
}

#[derive(Debug, Args)]
pub struct Tree {
    #[command(flatten)]
    common: OnDump,
    /// An address, a class (its instances) or Class.field [default: the whole heap]
    object: Option<String>,
    /// How many levels to open
    #[arg(long, value_name = "N", default_value_t = 4, value_parser = RangedU64ValueParser::<usize>::new().range(..=200))]
    depth: usize,
    /// How many children of each object to list
    #[arg(long, value_name = "N", default_value_t = 5)]
    top: usize,
}

#[derive(Debug, Args)]
pub struct Inspect {
    #[command(flatten)]
    common: OnDump,
    /// An address, a class or Class.field [default: where most memory gathers]
    object: Option<String>,
    /// How many entries, instances and referrers to list [default: 20, and 20,000 on an HTML page]
    #[arg(long, value_name = "N")]
    top: Option<usize>,
    #[command(flatten)]
    recorded: Recorded,
}

#[derive(Debug, Args)]
pub struct Paths {
    #[command(flatten)]
    common: OnDump,
    /// An address, a class (its instances) or Class.field [default: where most memory gathers]
    object: Option<String>,
    /// How many paths to list; for a class, how many at each fork
    #[arg(long, value_name = "N", default_value_t = 5, value_parser = RangedU64ValueParser::<usize>::new().range(1..))]
    top: usize,
}

#[derive(Debug, Args)]
pub struct Threads {
    #[command(flatten)]
    common: OnDump,
    #[command(flatten)]
    rows: Rows,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, ValueEnum)]
enum By {
    Class,
    Package,
    Loader,
    Site,
}

impl From<By> for Grouping {
    fn from(by: By) -> Self {
        match by {
            By::Class => Self::Class,
            By::Package => Self::Package,
            By::Loader => Self::Loader,
            By::Site => Self::Site,
        }
    }
}

impl Diff {
    pub fn run(&self) -> Result<Outcome> {
        let dumps: Vec<&Path> = self.dumps.iter().map(PathBuf::as_path).collect();
        let mut job = Job::new(&self.output, &dumps, false)?;
        // One at a time, so that only one heap's index is in memory.
        let mut figures = Vec::new();
        for dump in &dumps {
            figures.push(Figures::of(&Java::new(&job.open(dump, &self.reading.options())?)));
        }
        let changes = memory::diff::Diff::new(&figures.iter().collect::<Vec<_>>());
        job.finish(&dumps, self.rows.of(&self.output, |count| diff::sections(&changes, count))?)
    }
}

impl Histogram {
    pub fn run(&self) -> Result<Outcome> {
        on_recorded_dump(&self.common, self.recorded.jfr.as_deref(), |java, _| {
            self.rows.of(&self.common.output, |count| vec![histogram::section(java, self.by.into(), count)])
        })
    }
}

impl Tree {
    pub fn run(&self) -> Result<Outcome> {
        on_dump(&self.common, |java, _| {
            let mut starts = Vec::new();
            if let Some(text) = &self.object {
                let objects = select(java, text)?.objects(java);
                starts.extend(objects.into_iter().filter_map(|object| java.tree().node(object)));
                ensure!(!starts.is_empty(), "{text} is unreachable, so it has no place in the tree");
            }
            let limits = tree::Limits { depth: self.depth, width: self.top };
            let is_page = self.common.output.format() == Format::Html;
            Ok(vec![if is_page {
                tree::page_section(java, starts, limits)
            } else {
                tree::section(java, starts, limits)
            }])
        })
    }
}

impl Inspect {
    pub fn run(&self) -> Result<Outcome> {
        let count = self.top.unwrap_or(if self.common.output.format() == Format::Html { 20_000 } else { 20 });
        on_recorded_dump(&self.common, self.recorded.jfr.as_deref(), |java, progress| {
            Ok(inspect::sections(java, &selected(java, self.object.as_deref())?, count, progress)?)
        })
    }
}

impl Paths {
    pub fn run(&self) -> Result<Outcome> {
        on_dump(&self.common, |java, progress| {
            let selection = selected(java, self.object.as_deref())?;
            let name = match &selection {
                Selection::Object(object) => return Ok(vec![paths::section(java, *object, self.top, progress)?]),
                Selection::Classes(classes) => &java.classes()[classes[0]].name,
                Selection::Targets(_) => self.object.as_deref().unwrap_or_default(),
            };
            let objects = selection.objects(java);
            let mut sections = vec![paths::merged_section(java, name, &objects, self.top, progress)?];
            // The merged paths show one holder of each object.
            if let Some(shared) = memory::paths::typical_shared(java, &objects) {
                sections.push(paths::section(java, shared, self.top, progress)?);
            }
            Ok(sections)
        })
    }
}

impl Threads {
    pub fn run(&self) -> Result<Outcome> {
        on_dump(&self.common, |java, _| self.rows.of(&self.common.output, |count| vec![threads::section(java, count)]))
    }
}

fn selected(java: &Java<'_>, text: Option<&str>) -> Result<Selection> {
    match text {
        Some(text) => Ok(select(java, text)?),
        None => accumulation::biggest(java).map(Selection::Object).context("the heap has no reachable object"),
    }
}
