//! `watch`: a series of dumps of a running JVM, and the verdict on them.

use std::path::{Path, PathBuf};
use std::time::{Duration, Instant};

use anyhow::{Context, Result};
use clap::{Args, ValueHint};
use heapglass::heap::{Heap, Options, Progress};
use heapglass::java::Java;
use heapglass::jfr::Recording;
use heapglass::leaks::gate::FailOn;
use heapglass::live::{self, DumpOptions, Jvm};
use heapglass::report::Value::Seconds;
use heapglass::{leaks, program, recording};

use crate::args::{Format, Output};
use crate::job::{Job, Outcome};
use crate::live::period;
use crate::output::complain;
use crate::search::SearchArgs;

const RETAINERS: usize = 10;

#[derive(Debug, Args)]
pub struct Watch {
    /// The JVM, as `heapglass ps` lists it
    pid: u32,
    /// The time from one dump to the next
    #[arg(long, value_name = "TIME", default_value = "5m", value_parser = period)]
    every: Duration,
    /// How many dumps to take
    #[arg(long, value_name = "N", default_value_t = 4, value_parser = clap::value_parser!(u32).range(2..))]
    count: u32,
    /// Keep the dumps in this folder. Without it, each is deleted as soon as it is read
    #[arg(long, value_name = "FOLDER", value_hint = ValueHint::DirPath)]
    keep: Option<PathBuf>,
    /// Have the JVM write to this folder of its own first, as in a container
    #[arg(long, value_name = "FOLDER")]
    via: Option<PathBuf>,
    /// Go on even if there may be no room
    #[arg(long)]
    force: bool,
    #[command(flatten)]
    search: SearchArgs,
    #[command(flatten)]
    index: program::Reading,
    #[command(flatten)]
    output: Output,
}

/// A dump, and the recording that was saved with it.
struct Snapshot {
    heap: Heap,
    recording: Option<Recording>,
}

impl Watch {
    pub fn run(&self) -> Result<Outcome> {
        let mut search = self.search.start()?;
        // The verdict comes with its evidence, whether or not it may fail.
        if search.gate.fail_on.is_empty() {
            search.gate.fail_on.push(FailOn::Nothing);
        }
        let mut job = Job::new(&self.output, &Vec::from_iter(self.search.accept_file()), self.search.is_gate())?;
        let context = || format!("process {}", self.pid);
        let jvm = Jvm::open_when_started(self.pid).with_context(context)?;
        let folder = self.keep.clone().unwrap_or_else(|| ".".into());
        std::fs::create_dir_all(&folder).with_context(|| folder.display().to_string())?;
        if !self.force {
            // The last dump stays open while the next is written.
            jvm.check_room_for(&folder, if self.keep.is_some() { self.count } else { 2 }).with_context(context)?;
        }
        let every = Seconds(self.every.as_secs_f64());
        complain(
            "note",
            &format!(
                "taking {} dumps, {every} apart; each pauses the JVM while it collects and writes its heap",
                self.count
            ),
        );

        let started = Instant::now();
        let mut last = self.snapshot(&jvm, &folder, &mut job).with_context(context)?;
        for taken in 1..self.count {
            let baseline = leaks::baseline(&Java::new(&last.heap));
            last.heap.release();
            job.progress.begin("Waiting for the next dump", 0);
            std::thread::sleep((started + self.every * taken).saturating_duration_since(Instant::now()));
            match self.snapshot(&jvm, &folder, &mut job) {
                Ok(next) => last = next,
                Err(cause) => {
                    job.warn(format!("Only {taken} of {} dumps were taken: {cause:#}.", self.count), true);
                    break;
                }
            }
            search.options.baselines.push(baseline);
        }
        let java = job.join(&last.heap, last.recording.as_ref());
        let (analysis, judged) = search.run(&java, &java, RETAINERS, None, &mut job)?;
        let verdicts = search.finish(judged, &job)?;
        let sections = analysis.sections(&java, verdicts, job.format() == Format::Html);
        job.finish_as(jvm.about.title(), sections)
    }

    fn snapshot(&self, jvm: &Jvm, folder: &Path, job: &mut Job<'_>) -> Result<Snapshot> {
        let options = DumpOptions { keeps_garbage: false, via: self.via.clone(), is_forced: self.force };
        let file = jvm.unused_dump_path(folder);
        jvm.dump(&file, &options, &job.progress)?;
        let recorded = Jvm::recording_path(&file);
        let saved = jvm.save_recording(&recorded, &options, &job.progress);
        // An open file needs no name, so no dump is left behind if this is interrupted while it waits.
        let unwanted = [Some(&file), matches!(saved, Ok(Some(_))).then_some(&recorded)]
            .into_iter()
            .flatten()
            .filter(|_| self.keep.is_none());
        let _deleted_on_return: Vec<_> = unwanted.map(tempfile::TempPath::try_from_path).collect::<Result<_, _>>()?;
        let recording = match saved {
            Ok(saved) => saved.map(|_| recording::read(&recorded)).transpose()?,
            Err(live::Error::Exited) => None,
            Err(cause) => {
                job.warn(format!("The JVM's recording was not saved: {cause}."), false);
                None
            }
        };
        let reading = self.index.options();
        let reading = Options { cache: reading.cache.clone().filter(|_| self.keep.is_some()), ..reading };
        let heap = Heap::open(&file, &reading, &job.progress)?;
        if let Some(problem) = heap.problems().first() {
            job.warn(format!("A dump is incomplete: {problem}."), true);
        }
        Ok(Snapshot { heap, recording })
    }
}
