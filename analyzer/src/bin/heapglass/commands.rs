//! Each command: open the dump, ask the library, write the report.

use anyhow::{Context, Result};
use clap::CommandFactory;
use heapglass::census::Census;
use heapglass::diff::Diff;
use heapglass::heap::Progress;
use heapglass::java::Java;
use heapglass::paths::merged::MergedPaths;
use heapglass::report::{Section, code};
use heapglass::select::{Selection, select};
use heapglass::{histogram, inspect, paths, threads, tree};

use crate::args::{self, Cli, Command, OnDump};
use crate::job::Job;
use crate::{Outcome, output};

pub fn run(command: Command) -> Result<Outcome> {
    match command {
        Command::Analyze(args) => args.run(),
        Command::Gc(args) => args.run(),
        Command::Query(args) => args.run(),
        Command::Waste(args) => args.run(),
        Command::Export(args) => args.run(),
        Command::Redact(args) => args.run(),
        Command::Ps(args) => args.run(),
        Command::Stat(args) => args.run(),
        Command::Heap(args) => args.run(),
        Command::Stack(args) => args.run(),
        Command::Dump(args) => args.run(),
        Command::Diff(args) => diff(&args),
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
        Command::ManPages { folder } => clap_mangen::generate_to(Cli::command(), &folder)
            .with_context(|| folder.display().to_string())
            .map(|()| Outcome::Done),
        Command::Completions { shell } => {
            let mut script = Vec::new();
            clap_complete::generate(shell, &mut Cli::command(), "heapglass", &mut script);
            output::print(|out| out.write_all(&script)).map(|()| Outcome::Done)
        }
    }
}

pub fn on_dump(args: &OnDump, ask: impl FnOnce(&Java<'_>, &dyn Progress) -> Result<Vec<Section>>) -> Result<Outcome> {
    let mut job = Job::new(&args.output, &[&args.dump], false)?;
    let heap = job.open(&args.dump, &args.reading.options())?;
    let sections = ask(&Java::new(&heap), &job.progress).with_context(|| args.dump.display().to_string())?;
    job.finish(&[&args.dump], sections)
}

fn diff(args: &args::Diff) -> Result<Outcome> {
    let dumps = [args.before.as_path(), &args.after];
    let mut job = Job::new(&args.output, &dumps, false)?;
    let earlier = job.open(dumps[0], &args.reading.options())?;
    earlier.release();
    let later = job.open(dumps[1], &args.reading.options())?;
    job.check_dumps()?;
    let [before, after] = Census::of_both(&Java::new(&earlier), &Java::new(&later));
    job.finish(&dumps, Diff::new(&before, &after).sections(args.rows.count()).into())
}

fn selected(java: &Java<'_>, text: Option<&str>) -> Result<Selection> {
    match text {
        Some(text) => Ok(select(java, text)?),
        None => Selection::biggest(java).context("the heap has no reachable object"),
    }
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
        several => {
            let title = format!(
                "Paths to every {}",
                code(match &several {
                    Selection::Classes(classes) => &java.classes()[classes[0]].name,
                    _ => args.object.as_deref().unwrap_or_default(),
                })
            );
            MergedPaths::of(java, &several.objects(java), progress)?.section(java, title, args.top)
        }
    }])
}
