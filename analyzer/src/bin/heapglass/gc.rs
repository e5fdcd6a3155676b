//! `gc`: a GC log's diagnoses, figures and gate.

use std::path::PathBuf;

use anyhow::{Context, Result, ensure};
use clap::{Args, ValueHint};
use heapglass::gc::gate::Gate;
use heapglass::gc::{self, Analysis, charts, compare, events};
use heapglass::gclog::{Log, Problem, View};
use heapglass::heap::Progress;
use heapglass::report::Value::Seconds;
use heapglass::report::write_csv;
use heapglass::typed::{Moment, millis, moment, percent};

use crate::Outcome;
use crate::args::{Format, Output};
use crate::job::Job;

const GATE: &str = "Gate";

#[derive(Debug, Args)]
pub struct Gc {
    /// Files, gzipped or not, a folder of rotated files, or `-` for standard input; all are read as one log
    #[arg(required = true, value_name = "LOG", value_hint = ValueHint::AnyPath)]
    logs: Vec<PathBuf>,
    /// Start at this uptime, such as 90s or 1h30m, or at a date with its zone, such as 2027-01-02T07:20:00Z
    #[arg(long, value_name = "TIME", value_parser = moment)]
    from: Option<Moment>,
    /// End at this uptime or date
    #[arg(long, value_name = "TIME", value_parser = moment)]
    to: Option<Moment>,
    /// Another log or folder, to show side by side with this one; a range in uptime applies to both
    #[arg(long, visible_alias = "compare", value_name = "LOG", value_hint = ValueHint::AnyPath)]
    baseline: Option<PathBuf>,

    /// Exit with 1 if a pause is longer than this, such as 200ms or 1.5s; a bare number is milliseconds
    #[arg(long, value_name = "DURATION", value_parser = millis, help_heading = GATE)]
    max_pause: Option<f64>,
    /// Exit with 1 if the application ran for less than this percentage of the time
    #[arg(long, value_name = "PERCENT", value_parser = throughput, help_heading = GATE)]
    min_throughput: Option<f64>,
    /// Exit with 1 on these diagnoses, such as leak,explicit-gc; `any` is all that the log can show but thin-log
    #[arg(long, value_name = "KIND,...", value_delimiter = ',', value_parser = problem, help_heading = GATE)]
    fail_on: Vec<Pick>,
    #[command(flatten)]
    output: Output,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
enum Pick {
    Any,
    One(Problem),
}

fn problem(text: &str) -> Result<Pick, String> {
    let mut choices = Problem::all().map(|it| (it.rule().id, Pick::One(it))).chain([("any", Pick::Any)]);
    let names = || Problem::all().map(|it| it.rule().id).collect::<Vec<_>>().join(", ");
    choices
        .find(|(name, _)| name.eq_ignore_ascii_case(text.trim()))
        .map(|it| it.1)
        .ok_or_else(|| format!("it must be `any` or one of {}", names()))
}

/// `0.99` read as a percentage would be a gate that never fails.
fn throughput(text: &str) -> Result<f64, &'static str> {
    Some(percent(text)?)
        .filter(|&share| share > 0.01 || text.contains('%'))
        .ok_or("write it as a percentage, such as 99 or 99%")
}

impl Gc {
    pub fn run(self) -> Result<Outcome> {
        let named =
            self.fail_on.iter().filter_map(|&pick| if let Pick::One(problem) = pick { Some(problem) } else { None });
        let mut gate =
            Gate { max_pause_ms: self.max_pause, min_throughput: self.min_throughput, fail_on: named.collect() };
        let inputs: Vec<_> = self.logs.iter().chain(&self.baseline).map(PathBuf::as_path).collect();
        let mut job = Job::new(&self.output, &inputs, gate.is_set() || self.fail_on.contains(&Pick::Any))?;

        let log = read(&self.logs, "", &mut job)?;
        let analysis =
            Analysis::of(view(&log, self.from, self.to).with_context(|| self.logs[0].display().to_string())?);
        if let Some(reason) = gate.unanswerable(&analysis) {
            job.warn(reason, true);
        }
        let mut sections = Vec::from_iter(gate.limits_section(&analysis));
        if self.fail_on.contains(&Pick::Any) {
            gate.fail_on.extend(Problem::all().filter(|&problem| problem != Problem::ThinLog));
        }
        sections.insert(0, analysis.diagnoses_section(&gate.fail_on));
        if let Some(path) = &self.baseline {
            let (log, [from, to]) = (
                read(std::slice::from_ref(path), "In the baseline: ", &mut job)?,
                [self.from, self.to].map(|it| it.filter(|it| matches!(it, Moment::Uptime(_)))),
            );
            sections.push(compare::section(
                &Analysis::of(view(&log, from, to).with_context(|| path.display().to_string())?),
                &analysis,
            ));
        }
        let titled = &inputs[..self.logs.len().min(1)];
        if job.format() == Format::Csv && self.baseline.is_none() {
            return job
                .finish_with(titled, sections, |out| write_csv(&events::keys(), events::rows(&analysis.view), out));
        }
        sections.extend(analysis.sections(match job.format() {
            Format::Html => charts::charts(&analysis.view),
            Format::Text | Format::Markdown => Vec::from_iter(charts::heap_outline(&analysis.view)),
            _ => Vec::new(),
        }));
        job.finish(titled, sections)
    }
}

fn read(paths: &[PathBuf], about: &str, job: &mut Job<'_>) -> Result<Log> {
    let mut has_begun = false;
    let log = Log::read(paths, &mut |done, total| {
        if !std::mem::replace(&mut has_begun, true) {
            job.progress.begin("Reading the log", total);
        }
        job.progress.reach(done);
        true
    })?;
    for (nth, warning) in gc::warnings(&log).into_iter().enumerate() {
        job.warn(format!("{about}{warning}"), nth < log.damage.len());
    }
    Ok(log)
}

fn view(log: &Log, from: Option<Moment>, to: Option<Moment>) -> Result<View<'_>> {
    let all = log.all();
    if from.is_none() && to.is_none() {
        return Ok(all);
    }
    let span = all.runs.iter().filter_map(|run| run.span).reduce(|first, later| (first.0, later.1));
    let (start, end) =
        span.with_context(|| format!("it has no times to pick a range by; log with {}", all.recommended_flags()))?;
    let time = |moment| match moment {
        Moment::Uptime(seconds) => Ok(seconds),
        Moment::Date(seconds) => {
            log.time_at(seconds).context("it has no dates, so give the range in uptime, such as 90s")
        }
    };
    let (from, to) = (from.map_or(Ok(f64::MIN), time)?, to.map_or(Ok(f64::MAX), time)?);
    ensure!(
        from.max(start) < to.min(end),
        "nothing of it lies in that range: it runs from {} to {}",
        Seconds(start),
        Seconds(end)
    );
    Ok(log.between(from, to))
}
