//! The command line. Help, manual pages and shell completions are made from this.

use std::path::PathBuf;

use clap::builder::RangedU64ValueParser;
use clap::{Args, Parser, Subcommand, ValueEnum, ValueHint};
use heapglass::heap::{Options, Ownership};
use heapglass::histogram::Grouping;
use heapglass::program;

use crate::analyze::Analyze;
use crate::gc::Gc;
use crate::{ask, live, rewrite};

const AFTER_HELP: &str = "\
Examples:
  heapglass analyze app.hprof                 what holds the memory
  heapglass analyze app.hprof --leaks         which leak it is, and the fix
  heapglass paths app.hprof com.shop.Order    why those objects are alive
  heapglass inspect app.hprof Shop.orders     what is in that static field
  heapglass gc gc.log                         why the JVM pauses
  heapglass ps                                which JVMs run here

Exit codes: 0 done; 1 a gate failed; 2 not done, or only in part, as for a damaged dump.";

const QUERY_HELP: &str = r#"Examples:
  heapglass query app.hprof 'SELECT count(*) FROM "java.util.HashMap" WHERE size = 0'
  heapglass query app.hprof 'SELECT * FROM java.lang.String s WHERE toString(s) LIKE ".*jdbc.*"'

Tables: each class, with `this` and its fields; objects, refs, classes, roots, threads, unreachable, entries(x).
Functions: text, describe, field, static, size, unbox, shallow, retained, dominator, dominates, holder, class_of,
class_object, instance_of, to_hex."#;

/// Says what holds the memory in a Java heap dump, and what is wrong in a GC log.
#[derive(Debug, Parser)]
#[command(name = "heapglass", version, after_help = AFTER_HELP)]
pub struct Cli {
    #[command(subcommand)]
    pub command: Command,
}

#[derive(Debug, Subcommand)]
pub enum Command {
    /// Name the leaks and the biggest retainers; with --leaks, be a gate for CI
    #[command(
        after_help = "Examples:\n  heapglass analyze app.hprof\n  heapglass analyze app.hprof.gz -o report.html\n  heapglass analyze app.hprof --leaks --accept leaks.toml --max-heap 512m -o leaks.sarif"
    )]
    Analyze(Box<Analyze>),
    /// Count objects and bytes by class, package or class loader
    #[command(
        after_help = "Examples:\n  heapglass histogram app.hprof\n  heapglass histogram app.hprof --by loader --all"
    )]
    Histogram(Histogram),
    /// Show the dominator tree: what each object alone keeps alive
    #[command(after_help = "Examples:\n  heapglass tree app.hprof\n  heapglass tree app.hprof Shop.orders --depth 6")]
    Tree(Tree),
    /// Show an object's fields, content and referrers; this prints the heap's strings
    #[command(
        after_help = "Examples:\n  heapglass inspect app.hprof 0x7ff0012a8\n  heapglass inspect app.hprof com.shop.Order"
    )]
    Inspect(Inspect),
    /// Show the paths from roots to an object, or merged for all instances of a class
    #[command(after_help = "Examples:\n  heapglass paths app.hprof 0x7ff0012a8\n  heapglass paths app.hprof 'byte[]'")]
    Paths(Paths),
    /// Show stacks, with each frame's locals and what they retain
    #[command(after_help = "Example:\n  heapglass threads app.hprof --top 3")]
    Threads(Threads),
    /// Show what grew between two dumps: holders first, then classes
    #[command(after_help = "Example:\n  heapglass diff morning.hprof evening.hprof")]
    Diff(Diff),
    /// Ask anything, in SQL or Eclipse MAT's OQL; this prints the heap's strings
    #[command(after_help = QUERY_HELP)]
    Query(ask::Query),
    /// Show duplicate strings, empty collections and other waste, by the field that owns it
    #[command(after_help = "Example:\n  heapglass waste app.hprof --values")]
    Waste(ask::Waste),
    /// Write objects, references, classes, holders and findings as Parquet, with no heap strings
    #[command(after_help = "Example:\n  heapglass export app.hprof -o fleet/shop-7/monday --name shop-7")]
    Export(rewrite::Export),
    /// Write a dump that is safe to share: the same structure, with its values blanked
    #[command(after_help = "Example:\n  heapglass redact app.hprof -o shareable.hprof.gz")]
    Redact(rewrite::Redact),
    /// Read a GC log: say what is wrong, give its figures, and chart it in HTML
    #[command(
        after_help = "Examples:\n  heapglass gc gc.log\n  heapglass gc logs/ --from 2h -o gc.html\n  heapglass gc zgc.log --baseline g1.log\n  kubectl logs shop | heapglass gc - --max-pause 200ms --min-throughput 98"
    )]
    Gc(Gc),
    /// List the running JVMs, those in containers too
    #[command(after_help = "Example:\n  heapglass ps --format json")]
    Ps(live::Ps),
    /// Follow a running JVM's spaces, collections, classes and threads, without pausing it
    #[command(
        after_help = "Examples:\n  heapglass stat 4711 --every 1s\n  heapglass stat 4711 --every 10s -o shop.csv"
    )]
    Stat(live::Stat),
    /// Show a running JVM's heap: its configuration, its spaces and, if asked, its classes
    #[command(after_help = "Examples:\n  heapglass heap 4711\n  heapglass heap 4711 --histogram")]
    Heap(live::Heap),
    /// Show the deadlocks, hot threads and stacks of a running JVM, or in a file from jstack
    #[command(after_help = "Examples:\n  heapglass stack 4711\n  heapglass stack threads.txt")]
    Stack(live::Stack),
    /// Take a heap dump of a running JVM, which pauses meanwhile
    #[command(after_help = "Example:\n  heapglass dump 4711 -o shop.hprof.gz")]
    Dump(live::Dump),
    /// Print a script that completes these commands in a shell
    #[command(after_help = "Example:\n  source <(heapglass completions bash)")]
    Completions { shell: clap_complete::Shell },
    /// Write a manual page for each command into a folder
    #[command(hide = true)]
    ManPages { folder: PathBuf },
}

#[derive(Debug, Args)]
pub struct Diff {
    /// The earlier dump
    #[arg(value_hint = ValueHint::FilePath)]
    pub before: PathBuf,
    /// The later dump, of the same run or another
    #[arg(value_hint = ValueHint::FilePath)]
    pub after: PathBuf,
    #[command(flatten)]
    pub rows: Rows,
    #[command(flatten)]
    pub reading: Reading,
    #[command(flatten)]
    pub output: Output,
}

#[derive(Debug, Args)]
pub struct Histogram {
    #[command(flatten)]
    pub common: OnDump,
    #[command(flatten)]
    pub rows: Rows,
    /// What a row stands for
    #[arg(long, value_enum, ignore_case = true, default_value_t = By::Class)]
    pub by: By,
}

#[derive(Debug, Args)]
pub struct Tree {
    #[command(flatten)]
    pub common: OnDump,
    /// An address, a class (its instances) or Class.field [default: the whole heap]
    pub object: Option<String>,
    /// How many levels to open
    #[arg(long, value_name = "N", default_value_t = 4, value_parser = RangedU64ValueParser::<usize>::new().range(..=200))]
    pub depth: usize,
    /// How many children of each object to list
    #[arg(long, value_name = "N", default_value_t = 5)]
    pub top: usize,
}

#[derive(Debug, Args)]
pub struct Inspect {
    #[command(flatten)]
    pub common: OnDump,
    /// An address, a class or Class.field [default: where most memory gathers]
    pub object: Option<String>,
    /// How many entries, instances and referrers to list
    #[arg(long, value_name = "N", default_value_t = 20)]
    pub top: usize,
}

#[derive(Debug, Args)]
pub struct Paths {
    #[command(flatten)]
    pub common: OnDump,
    /// An address, a class (its instances) or Class.field [default: where most memory gathers]
    pub object: Option<String>,
    /// How many paths to list; for a class, how many at each fork
    #[arg(long, value_name = "N", default_value_t = 5, value_parser = RangedU64ValueParser::<usize>::new().range(1..))]
    pub top: usize,
}

#[derive(Debug, Args)]
pub struct Threads {
    #[command(flatten)]
    pub common: OnDump,
    #[command(flatten)]
    pub rows: Rows,
}

#[derive(Debug, Args)]
pub struct Rows {
    /// How many to list
    #[arg(long, value_name = "N", default_value_t = 30)]
    top: usize,
    /// List them all
    #[arg(long, conflicts_with = "top")]
    all: bool,
}

impl Rows {
    pub fn count(&self) -> usize {
        if self.all { usize::MAX } else { self.top }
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

#[derive(Clone, Copy, Debug, PartialEq, Eq, ValueEnum)]
pub enum By {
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
