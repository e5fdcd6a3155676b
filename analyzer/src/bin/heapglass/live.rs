//! The commands on running JVMs.

use std::path::PathBuf;
use std::time::{Duration, Instant};

use anyhow::{Context, Result, ensure};
use clap::{Args, ValueHint};
use heapglass::live::{self, DumpOptions, Jvm, Sample, Stacks, Timeline, reports};
use heapglass::program::{shown_path, units};
use heapglass::report::{Section, Stream};

use crate::args::{Format, Output, Rows};
use crate::job::{Job, Outcome, written};

#[derive(Debug, Args)]
pub struct Ps {
    #[command(flatten)]
    output: Output,
}

#[derive(Debug, Args)]
pub struct Stat {
    /// The JVM, as `heapglass ps` lists it
    pid: u32,
    /// Sample again and again, until the JVM exits
    #[arg(long, value_name = "TIME", value_parser = period)]
    every: Option<Duration>,
    /// Stop after so many samples
    #[arg(long, value_name = "N", value_parser = clap::value_parser!(u32).range(1..))]
    count: Option<u32>,
    #[command(flatten)]
    output: Output,
}

#[derive(Debug, Args)]
pub struct Heap {
    /// The JVM, as `heapglass ps` lists it
    pid: u32,
    /// Count objects by class too. This pauses the JVM for a full collection
    #[arg(long)]
    histogram: bool,
    /// Count garbage too, and so spare the JVM the collection
    #[arg(long, requires = "histogram")]
    garbage: bool,
    #[command(flatten)]
    rows: Rows,
    #[command(flatten)]
    output: Output,
}

#[derive(Debug, Args)]
pub struct Stack {
    /// A JVM's pid, a file from jstack, or - for standard input
    #[arg(value_name = "PID|FILE", value_hint = ValueHint::FilePath)]
    source: PathBuf,
    /// How long to watch for hot threads; 0 not to
    #[arg(long, value_name = "TIME", default_value = "500ms", value_parser = units::duration)]
    sample: Duration,
    #[command(flatten)]
    rows: Rows,
    #[command(flatten)]
    output: Output,
}

#[derive(Debug, Args)]
pub struct Dump {
    /// The JVM, as `heapglass ps` lists it
    pid: u32,
    /// The new file; gzipped if it ends in .gz
    #[arg(short = 'o', long = "output", value_name = "FILE", value_hint = ValueHint::FilePath)]
    file: PathBuf,
    /// Leave garbage in, and so spare the JVM a full collection
    #[arg(long)]
    garbage: bool,
    /// Have the JVM write to this folder of its own first, as in a container
    #[arg(long, value_name = "FOLDER")]
    via: Option<PathBuf>,
    /// Go on even if there may be no room
    #[arg(long)]
    force: bool,
    /// Of the report on the dump
    #[arg(long, value_enum, ignore_case = true)]
    format: Option<Format>,
}

pub fn period(text: &str) -> Result<Duration, &'static str> {
    let period = units::duration(text)?;
    if period.as_millis() >= 10 { Ok(period) } else { Err("it must be 10ms or more") }
}

/// Asks one JVM something, and reports under its name.
fn on_jvm(
    pid: u32,
    open: fn(u32) -> live::Result<Jvm>,
    output: &Output,
    ask: impl FnOnce(&Jvm, &mut Job<'_>) -> Result<Vec<Section>>,
) -> Result<Outcome> {
    let mut job = Job::new(output, &[], false)?;
    let context = || format!("process {pid}");
    let jvm = open(pid).with_context(context)?;
    let sections = ask(&jvm, &mut job).with_context(context)?;
    job.finish_as(jvm.about.title(), sections)
}

impl Ps {
    pub fn run(&self) -> Result<Outcome> {
        Job::new(&self.output, &[], false)?.finish_as("This host".to_owned(), vec![reports::jvms(&live::list()?)])
    }
}

impl Stat {
    pub fn run(&self) -> Result<Outcome> {
        let job = Job::new(&self.output, &[], false)?;
        let format = job.format();
        let context = || format!("process {}", self.pid);
        if !matches!(format, Format::Text | Format::Csv) {
            ensure!(
                self.every.is_none() || self.count.is_some(),
                "only text and CSV can go on without end; give --count"
            );
            return on_jvm(self.pid, Jvm::open_when_started, &self.output, |jvm, job| {
                let samples: Vec<_> = self.samples(jvm).collect::<live::Result<_>>()?;
                if let Some(caveat) = reports::caveat(&jvm.about, &samples[0]) {
                    job.warn(caveat.to_owned(), false);
                }
                Ok(vec![Timeline { samples, ..Timeline::default() }.section()])
            });
        }
        let jvm = Jvm::open_when_started(self.pid).with_context(context)?;
        if let Some(caveat) = reports::caveat(&jvm.about, &jvm.sample().with_context(context)?) {
            crate::output::complain("note", caveat);
        }
        let mut stream = Stream::new(format == Format::Csv);
        let mut earlier = None;
        let mut failure = None;
        job.stream(|out| {
            for sample in self.samples(&jvm) {
                let sample = match sample {
                    Ok(sample) => sample,
                    Err(cause) => {
                        failure = Some(cause);
                        break;
                    }
                };
                let (columns, cells) = reports::line(&sample, earlier.as_ref());
                earlier = Some(sample);
                stream.row(&columns, &cells, out)?;
            }
            Ok(())
        })?;
        failure.map_or(Ok(Outcome::Done), |cause| Err(cause).with_context(context))
    }

    /// Samples at a steady rate, however long each takes. If the JVM exits after the first, they end without an error.
    fn samples(&self, jvm: &Jvm) -> impl Iterator<Item = live::Result<Sample>> {
        let count = self.count.unwrap_or(if self.every.is_some() { u32::MAX } else { 1 });
        let period = self.every.unwrap_or(Duration::from_secs(1));
        let mut due = Instant::now();
        (0..count).map_while(move |number| {
            std::thread::sleep(due.saturating_duration_since(Instant::now()));
            due = (due + period).max(Instant::now());
            let sample = jvm.sample();
            if number > 0 && matches!(sample, Err(live::Error::Exited)) {
                crate::output::complain("note", &format!("process {} has exited", self.pid));
                return None;
            }
            Some(sample)
        })
    }
}

impl Heap {
    pub fn run(&self) -> Result<Outcome> {
        on_jvm(self.pid, Jvm::open_when_started, &self.output, |jvm, job| {
            let histogram = if self.histogram { Some(jvm.histogram(self.garbage, &job.progress)?) } else { None };
            let mut sections = Vec::new();
            match jvm.sample() {
                Ok(sample) => sections = reports::heap(&jvm.about, &sample),
                Err(cause) if self.histogram => {
                    job.warn(format!("There are no figures of its spaces: {cause}."), false);
                }
                Err(cause) => return Err(cause.into()),
            }
            if let Some(histogram) = histogram {
                sections.extend(self.rows.of(&self.output, |count| vec![reports::classes(&histogram, count)])?);
            }
            Ok(sections)
        })
    }
}

impl Stack {
    pub fn run(&self) -> Result<Outcome> {
        let file = self.source.as_path();
        let sections = |stacks: Stacks| self.rows.of(&self.output, |count| stacks.sections(count).into());
        if let Some(pid) = file.to_str().and_then(|text| text.parse().ok()) {
            return on_jvm(pid, Jvm::open, &self.output, |jvm, job| sections(jvm.stacks(self.sample, &job.progress)?));
        }
        let job = Job::new(&self.output, &[file], false)?;
        job.finish(&[file], sections(Stacks::open(file).with_context(|| shown_path(file))?)?)
    }
}

impl Dump {
    pub fn run(&self) -> Result<Outcome> {
        on_jvm(self.pid, Jvm::open, &Output { format: self.format, file: None, timings: false }, |jvm, job| {
            let options = DumpOptions { keeps_garbage: self.garbage, via: self.via.clone(), is_forced: self.force };
            let bytes = jvm.dump(&self.file, &options, &job.progress)?;
            let mut sections = vec![written("Heap dump", &self.file, bytes)];
            let file = Jvm::recording_path(&self.file);
            match jvm.save_recording(&file, &options, &job.progress) {
                Ok(Some(bytes)) => sections.push(Section { key: "recording", ..written("Recording", &file, bytes) }),
                Ok(None) => {}
                Err(cause) => {
                    job.warn(format!("The dump is whole, but the JVM's recording was not saved: {cause}."), false);
                }
            }
            Ok(sections)
        })
    }
}
