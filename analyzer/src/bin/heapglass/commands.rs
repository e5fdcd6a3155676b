//! Each command: open the dump, ask the library, write the report.

use std::path::Path;

use anyhow::{Context, Result};
use clap::CommandFactory;
use heapglass::heap::{Heap, Options, Progress};
use heapglass::java::Java;
use heapglass::overview::{self, Overview};
use heapglass::paths::merged::MergedPaths;
use heapglass::report::{Report, Section};
use heapglass::select::{Selection, select};
use heapglass::{histogram, inspect, paths, retainers, threads, tree};

use crate::args::{self, Cli, Command, OnDump};
use crate::output::{self, Destination};
use crate::progress::Terminal;
use crate::{Outcome, signals};

pub fn run(command: Command) -> Result<Outcome> {
    match command {
        Command::Analyze(args) => on_dump(&args.common, |java, _| Ok(analyze(java, &args))),
        Command::Histogram(args) => on_dump(&args.common, |java, _| {
            let groups = histogram::histogram(java, java.tree().root(), args.by.into());
            Ok(vec![histogram::section(java, &groups, args.by.into(), args.rows.count())])
        }),
        Command::Tree(args) => on_dump(&args.common, |java, _| tree(java, &args)),
        Command::Inspect(args) => on_dump(&args.common, |java, progress| {
            Ok(inspect::sections(java, &selected(java, args.object.as_deref())?, args.top, progress)?)
        }),
        Command::Paths(args) => on_dump(&args.common, |java, progress| paths(java, &args, progress)),
        Command::Threads(args) => {
            on_dump(&args.common, |java, _| Ok(vec![threads::section(java, &threads::groups(java), args.rows.count())]))
        }
        Command::Completions { shell } => {
            let mut script = Vec::new();
            clap_complete::generate(shell, &mut Cli::command(), "heapglass", &mut script);
            output::print(&script).map(|()| Outcome::Done)
        }
    }
}

fn on_dump(args: &OnDump, ask: impl FnOnce(&Java<'_>, &dyn Progress) -> Result<Vec<Section>>) -> Result<Outcome> {
    let (destination, progress) = (Destination::new(&args.output, &[&args.dump])?, Terminal::new());
    let heap = open(&args.dump, &args.reading.options(), &progress)?;
    let sections = ask(&Java::new(&heap), &progress).with_context(|| args.dump.display().to_string())?;
    drop(progress);
    let title = args.dump.file_name().unwrap_or_default().to_string_lossy().into_owned();
    destination.write(&Report { title, warnings: overview::warnings(&heap), sections })?;
    Ok(if heap.is_complete() { Outcome::Done } else { Outcome::Incomplete })
}

fn open(path: &Path, options: &Options, progress: &Terminal) -> Result<Heap> {
    signals::guard(path);
    let heap = Heap::open(path, options, progress).with_context(|| path.display().to_string())?;
    heap.problems().iter().for_each(|problem| progress.warn(&format!("{}: {problem}", path.display())));
    progress.begin("Analysing", 0);
    Ok(heap)
}

fn selected(java: &Java<'_>, text: Option<&str>) -> Result<Selection> {
    match text {
        Some(text) => Ok(select(java, text)?),
        None => Selection::biggest(java).context("the heap has no reachable object"),
    }
}

fn analyze(java: &Java<'_>, args: &args::Analyze) -> Vec<Section> {
    vec![
        Overview::of(java).section(java),
        retainers::section(java, &retainers::top(java, args.top)),
        retainers::shared_section(java, &retainers::shared(java)),
    ]
}

fn tree(java: &Java<'_>, args: &args::Tree) -> Result<Vec<Section>> {
    let mut starts = Vec::new();
    if let Some(text) = &args.object {
        starts.extend(select(java, text)?.objects(java).into_iter().filter_map(|object| java.tree().node(object)));
        anyhow::ensure!(!starts.is_empty(), "{text} is unreachable, so it has no place in the tree");
    }
    Ok(vec![tree::section(java, &tree::tree(java, starts, tree::Limits { depth: args.depth, width: args.top }))])
}

fn paths(java: &Java<'_>, args: &args::Paths, progress: &dyn Progress) -> Result<Vec<Section>> {
    Ok(vec![match selected(java, args.object.as_deref())? {
        Selection::Object(object) => paths::section(java, object, &paths::paths(java, object, args.top, progress)?),
        ref all @ Selection::Classes(ref classes) => {
            let title = format!("Paths to every {}", java.classes()[classes[0]].name);
            MergedPaths::of(java, &all.objects(java), progress)?.section(java, title, args.top)
        }
    }])
}
