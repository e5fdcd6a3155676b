//! The command line. Help, manual pages and shell completions are made from this.

use std::path::PathBuf;

use anyhow::{Context, Result};
use clap::{CommandFactory, Parser, Subcommand};

use crate::analyze::Analyze;
use crate::gc::Gc;
use crate::job::Outcome;
use crate::watch::Watch;
use crate::{ask, explore, live, output, rewrite};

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
        after_help = "Examples:\n  heapglass analyze app.hprof\n  heapglass analyze app.hprof.gz -o report.html\n  heapglass analyze late.hprof --leaks --baseline early.hprof --classpath app.jar --jfr late.jfr\n  heapglass analyze app.jfr\n  heapglass analyze dumps/ --leaks --accept leaks.toml --max-heap 512m -o leaks.sarif"
    )]
    Analyze(Box<Analyze>),
    /// Count objects and bytes by class, package or class loader
    #[command(
        after_help = "Examples:\n  heapglass histogram app.hprof\n  heapglass histogram app.hprof --by loader --all"
    )]
    Histogram(explore::Histogram),
    /// Show the dominator tree: what each object alone keeps alive
    #[command(after_help = "Examples:\n  heapglass tree app.hprof\n  heapglass tree app.hprof Shop.orders --depth 6")]
    Tree(explore::Tree),
    /// Show an object's fields, content and referrers; this prints the heap's strings
    #[command(
        after_help = "Examples:\n  heapglass inspect app.hprof 0x7ff0012a8\n  heapglass inspect app.hprof com.shop.Order"
    )]
    Inspect(explore::Inspect),
    /// Show the paths from roots to an object, or merged for all instances of a class
    #[command(after_help = "Examples:\n  heapglass paths app.hprof 0x7ff0012a8\n  heapglass paths app.hprof 'byte[]'")]
    Paths(explore::Paths),
    /// Show stacks, with each frame's locals and what they retain
    #[command(after_help = "Example:\n  heapglass threads app.hprof --top 3")]
    Threads(explore::Threads),
    /// Show what grew through two dumps or more: holders first, then classes
    #[command(after_help = "Example:\n  heapglass diff morning.hprof evening.hprof")]
    Diff(explore::Diff),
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
    /// Take a heap dump of a running JVM, which pauses meanwhile, and save its recording if it has one
    #[command(after_help = "Example:\n  heapglass dump 4711 -o shop.hprof.gz")]
    Dump(live::Dump),
    /// Take a series of dumps of a running JVM, and say what keeps growing; each dump pauses it
    #[command(after_help = "Example:\n  heapglass watch 4711 --every 10m --count 4 --classpath shop.jar")]
    Watch(Box<Watch>),
    /// Print a script that completes these commands in a shell
    #[command(after_help = "Example:\n  source <(heapglass completions bash)")]
    Completions { shell: clap_complete::Shell },
    /// Write a manual page for each command into a folder
    #[command(hide = true)]
    ManPages { folder: PathBuf },
}

impl Command {
    pub fn run(self) -> Result<Outcome> {
        match self {
            Self::Analyze(args) => args.run(),
            Self::Gc(args) => args.run(),
            Self::Diff(args) => args.run(),
            Self::Histogram(args) => args.run(),
            Self::Tree(args) => args.run(),
            Self::Inspect(args) => args.run(),
            Self::Paths(args) => args.run(),
            Self::Threads(args) => args.run(),
            Self::Query(args) => args.run(),
            Self::Waste(args) => args.run(),
            Self::Export(args) => args.run(),
            Self::Redact(args) => args.run(),
            Self::Ps(args) => args.run(),
            Self::Stat(args) => args.run(),
            Self::Heap(args) => args.run(),
            Self::Stack(args) => args.run(),
            Self::Dump(args) => args.run(),
            Self::Watch(args) => args.run(),
            Self::ManPages { folder } => {
                clap_mangen::generate_to(Cli::command(), &folder).with_context(|| folder.display().to_string())?;
                Ok(Outcome::Done)
            }
            Self::Completions { shell } => {
                let mut script = Vec::new();
                clap_complete::generate(shell, &mut Cli::command(), "heapglass", &mut script);
                output::print(|out| out.write_all(&script))?;
                Ok(Outcome::Done)
            }
        }
    }
}
