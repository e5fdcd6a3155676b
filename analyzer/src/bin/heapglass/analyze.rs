//! `analyze`: the overview, the leak search and the gate, on a dump, a folder of dumps, or a recording.

use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};
use clap::{Args, ValueHint};
use heapglass::dump::findings::Judged;
use heapglass::heap::{self, FormatError, Options, Ownership};
use heapglass::java::Java;
use heapglass::program::{file_name, shown_path};
use heapglass::report::{Label, Row, Section, Value, code};
use heapglass::{leaks, recording};

use crate::args::{Format, OnDump, Recorded};
use crate::job::{Job, Outcome};
use crate::search::{LEAKS, Search, SearchArgs};

#[derive(Debug, Args)]
pub struct Analyze {
    #[command(flatten)]
    common: OnDump,
    /// How many retainers to list
    #[arg(long, value_name = "N", default_value_t = 20)]
    top: usize,
    /// An earlier dump: report what grew since, and nothing that did not. With several, what keeps growing
    #[arg(long, value_name = "DUMP", value_hint = ValueHint::FilePath, help_heading = LEAKS)]
    baseline: Vec<PathBuf>,
    #[command(flatten)]
    recorded: Recorded,
    #[command(flatten)]
    search: SearchArgs,
}

impl Analyze {
    pub fn run(self) -> Result<Outcome> {
        let dump = self.common.dump.as_path();
        let others = self
            .baseline
            .iter()
            .map(PathBuf::as_path)
            .chain(self.search.accept_file())
            .chain(self.recorded.jfr.as_deref());
        let inputs: Vec<&Path> = [dump].into_iter().chain(others).collect();
        let search = self.search.start()?;
        let mut job = Job::new(&self.common.output, &inputs, self.search.is_gate())?;
        let is_alone = self.baseline.is_empty() && self.recorded.jfr.is_none();
        // Whatever is wrong with the file is said when it is opened as a dump.
        let sections = if recording::is_one(dump).unwrap_or(false) {
            ensure!(
                is_alone && !self.search.is_gate(),
                "{}: a recording has only samples, which no gate can judge; give a dump, and this with --jfr",
                shown_path(dump)
            );
            self.of_recording(&mut job)?
        } else if dump.is_dir() {
            ensure!(is_alone, "--baseline and --jfr go with one dump, not with a folder");
            self.of_folder(search, &mut job)?
        } else {
            self.of_dump(search, &mut job)?
        };
        job.finish(&[dump], sections)
    }

    fn strong_options(&self) -> Options {
        Options { ownership: Ownership::Strong, ..self.common.reading.options() }
    }

    fn of_dump(&self, mut search: Search<'_>, job: &mut Job<'_>) -> Result<Vec<Section>> {
        let dump = &self.common.dump;
        let recording = self.recorded.jfr.as_deref().map(|path| job.read_recording(path)).transpose()?;
        // One at a time, so that only one heap's index is in memory.
        for path in &self.baseline {
            search.options.baselines.push(leaks::baseline(&Java::new(&job.open(path, &self.strong_options())?)));
        }
        let options = self.common.reading.options();
        let heap = job.open(dump, &options)?;
        let reopened = job.reopen_strong(&heap, dump, &options)?;
        let java = job.join(&heap, recording.as_ref());
        let strong = reopened.as_ref().map(|heap| Java::with_recording(heap, recording.as_ref()));
        let searched = search.run(&java, strong.as_ref().unwrap_or(&java), self.top, None, job);
        let (analysis, judged) = searched.with_context(|| shown_path(dump))?;
        let verdicts = search.finish(judged, job).with_context(|| shown_path(dump))?;
        Ok(analysis.sections(&java, verdicts, job.format() == Format::Html))
    }

    /// Each dump is judged by itself, as those of a build's modules and forks must be.
    fn of_folder(&self, mut search: Search<'_>, job: &mut Job<'_>) -> Result<Vec<Section>> {
        let folder = &self.common.dump;
        let listed = folder.read_dir().and_then(|entries| entries.map(|entry| Ok(entry?.path())).collect());
        let mut paths: Vec<PathBuf> = listed.with_context(|| shown_path(folder))?;
        paths.sort();
        job.name_each_input();
        let mut judged = Vec::new();
        let mut rows = Vec::new();
        for path in paths {
            let name = file_name(&path);
            let opened = if path.is_file() { Some(job.open(&path, &self.strong_options())) } else { None };
            let heap = match opened {
                Some(Ok(heap)) => heap,
                Some(Err(failure)) if !is_other_file(&failure) || name.contains(".hprof") => {
                    job.warn(format!("{failure:#}"), true);
                    continue;
                }
                _ => {
                    job.warn(format!("{} is no dump, and was skipped.", code(&name)), false);
                    continue;
                }
            };
            let java = Java::new(&heap);
            let (analysis, of_dump) =
                search.run(&java, &java, 0, Some(&name), job).with_context(|| shown_path(&path))?;
            rows.push(Row::new([
                Value::Bytes(analysis.overview.bytes),
                Value::Count(of_dump.reported.len() as u64),
                name.as_str().into(),
            ]));
            judged.push((name, of_dump));
        }
        ensure!(!judged.is_empty(), "{}: there is no heap dump in this folder", shown_path(folder));
        let mut sections = search.finish(Judged::together(judged), job).with_context(|| shown_path(folder))?;
        let columns =
            [Label::both("shallow_bytes", "Live"), Label::both("findings", "Findings"), Label::both("dump", "Dump")];
        sections.push(Section::table("dumps", "Dumps", &columns, rows));
        Ok(sections)
    }

    fn of_recording(&self, job: &mut Job<'_>) -> Result<Vec<Section>> {
        let recording = job.read_recording(&self.common.dump)?;
        if let Some(warning) = recording::warning(&recording, None) {
            job.warn(warning, recording.old_objects.is_empty());
        }
        Ok(vec![
            recording::old_objects(&recording.old_objects, self.top),
            recording::allocations(&recording.allocations(), self.top),
        ])
    }
}

fn is_other_file(failure: &anyhow::Error) -> bool {
    matches!(failure.downcast_ref(), Some(heap::Error::NotADump(FormatError::NotHprof) | heap::Error::NoDumpInArchive))
}
