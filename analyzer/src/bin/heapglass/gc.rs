//! `gc`: a GC log's diagnoses, figures and gate.

use std::path::PathBuf;
use std::sync::Once;

use anyhow::{Context, Result, bail, ensure};
use clap::{Args, ValueHint};
use heapglass::gc::gate::Gate;
use heapglass::gc::{Analysis, charts, compare, events, jvms, warnings};
use heapglass::gclog::{Log, Logs, Problem, View};
use heapglass::heap::Progress;
use heapglass::program::file_name;
use heapglass::program::units::{Moment, millis, moment, percent};
use heapglass::report::Value::Seconds;
use heapglass::report::write_csv;

use crate::args::{Format, Output};
use crate::job::{Job, Outcome};

const GATE: &str = "Gate";
const ALLOCATING_LINES: usize = 10;

#[derive(Debug, Args)]
pub struct Gc {
    /// Logs or recordings of Flight Recorder's, plain or packed, a folder or an archive of rotated files, or `-` for standard input; all are read as one log
    #[arg(required = true, value_name = "LOG", value_hint = ValueHint::AnyPath)]
    logs: Vec<PathBuf>,
    /// Start at this uptime, such as 90s or 1h30m, or at a date with its zone, such as 2027-01-02T07:20:00Z
    #[arg(long, value_name = "TIME", value_parser = moment)]
    from: Option<Moment>,
    /// End at this uptime or date
    #[arg(long, value_name = "TIME", value_parser = moment)]
    to: Option<Moment>,
    /// Of several JVMs that wrote to one stream, take only this one; a part of its name will do
    #[arg(long, value_name = "NAME")]
    jvm: Option<String>,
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
    let name = text.trim();
    if let Some(problem) = Problem::all().find(|problem| problem.rule().id.eq_ignore_ascii_case(name)) {
        return Ok(Pick::One(problem));
    }
    if name.eq_ignore_ascii_case("any") {
        return Ok(Pick::Any);
    }
    let names: Vec<_> = Problem::all().map(|problem| problem.rule().id).collect();
    Err(format!("it must be `any` or one of {}", names.join(", ")))
}

/// `0.99` read as a percentage would be a gate that never fails.
fn throughput(text: &str) -> Result<f64, &'static str> {
    let share = percent(text)?;
    if share > 0.01 || text.contains('%') { Ok(share) } else { Err("write it as a percentage, such as 99 or 99%") }
}

impl Gc {
    pub fn run(self) -> Result<Outcome> {
        let gate = self.gate();
        let inputs: Vec<_> = self.logs.iter().chain(&self.baseline).map(PathBuf::as_path).collect();
        let mut job = Job::new(&self.output, &inputs, gate.is_set())?;
        let title = &inputs[..1];

        let logs = read(&self.logs, self.jvm.as_deref(), "", &mut job)?;
        let analyses = analyse(&logs.jvms, self.from, self.to).with_context(|| title[0].display().to_string())?;
        for doubt in gate.doubts(&analyses) {
            job.warn(doubt, true);
        }
        let mut sections = gate.sections(&analyses);
        let worst = jvms::worst(&analyses, &gate);
        sections.extend(jvms::section(&analyses, worst));
        if let Some(path) = &self.baseline {
            let logs = read(std::slice::from_ref(path), None, "In the baseline: ", &mut job)?;
            let is_uptime = |moment: &Moment| matches!(moment, Moment::Uptime(_));
            let earlier = analyse(&logs.jvms, self.from.filter(is_uptime), self.to.filter(is_uptime))
                .with_context(|| path.display().to_string())?;
            let namesake = earlier.iter().find(|analysis| analysis.view.log.name == worst.view.log.name);
            sections.push(compare::section(
                &file_name(path),
                namesake.unwrap_or_else(|| jvms::worst(&earlier, &gate)),
                worst,
            ));
        } else if job.format() == Format::Csv {
            let rows = analyses.iter().flat_map(|analysis| events::rows(&analysis.view));
            return job.finish_with(title, sections, |out| write_csv(&events::keys(), rows, out));
        }
        sections.extend(worst.sections(match job.format() {
            Format::Html => charts::charts(&worst.view),
            Format::Text | Format::Markdown => Vec::from_iter(charts::heap_outline(&worst.view)),
            _ => Vec::new(),
        }));
        // The samples have lost their times, so they say nothing of a range.
        if !logs.allocations.is_empty() && self.from.is_none() && self.to.is_none() {
            sections.push(heapglass::recording::allocations(&logs.allocations, ALLOCATING_LINES));
        }
        job.finish(title, sections)
    }

    fn gate(&self) -> Gate {
        Gate {
            max_pause_ms: self.max_pause,
            min_throughput: self.min_throughput,
            fail_on: Problem::all().filter(|&problem| self.fail_on.contains(&Pick::One(problem))).collect(),
            fails_on_any: self.fail_on.contains(&Pick::Any),
        }
    }
}

/// The log of each JVM, or of the one that is wanted.
fn read(paths: &[PathBuf], wanted: Option<&str>, about: &str, job: &mut Job<'_>) -> Result<Logs> {
    let begun = Once::new();
    let mut logs = Logs::read(paths, &|done, total| {
        begun.call_once(|| job.progress.begin("Reading the log", total));
        job.progress.reach(done);
        true
    })?;
    if let Some(wanted) = wanted {
        let index = find_jvm(&logs.jvms, wanted).with_context(|| paths[0].display().to_string())?;
        logs.jvms = vec![logs.jvms.swap_remove(index)];
    }
    for warning in warnings::of_damage(&logs) {
        job.warn(format!("{about}{warning}"), true);
    }
    for warning in logs.jvms.iter().flat_map(warnings::of_gaps).chain(warnings::of_skipped_files(&logs)) {
        job.warn(format!("{about}{warning}"), false);
    }
    Ok(logs)
}

fn find_jvm(logs: &[Log], wanted: &str) -> Result<usize> {
    let names: Vec<&str> = logs.iter().filter_map(|log| log.name.as_deref()).collect();
    ensure!(!names.is_empty(), "one JVM wrote it, so there is none to pick with --jvm");
    let partial: Vec<usize> = (0..names.len()).filter(|&index| names[index].contains(wanted)).collect();
    match (names.iter().position(|&name| name == wanted), &partial[..]) {
        (Some(index), _) | (None, &[index]) => Ok(index),
        _ => bail!("--jvm {wanted} does not name one of its JVMs: {}", names.join(", ")),
    }
}

/// The JVMs that have anything in the range. It is an error if none has.
fn analyse(logs: &[Log], from: Option<Moment>, to: Option<Moment>) -> Result<Vec<Analysis<'_>>> {
    let mut analyses = Vec::new();
    let mut first_failure = None;
    for log in logs {
        match view(log, from, to) {
            Ok(view) => analyses.push(Analysis::of(view)),
            Err(failure) if failure.is::<OutOfRange>() => {
                first_failure.get_or_insert(failure);
            }
            Err(failure) => return Err(failure),
        }
    }
    match first_failure {
        Some(failure) if analyses.is_empty() => Err(failure),
        _ => Ok(analyses),
    }
}

#[derive(Debug, thiserror::Error)]
#[error("nothing of it lies in that range: it runs from {} to {}", Seconds(*.0), Seconds(*.1))]
struct OutOfRange(f64, f64);

fn view(log: &Log, from: Option<Moment>, to: Option<Moment>) -> Result<View<'_>> {
    let all = log.all();
    if from.is_none() && to.is_none() {
        return Ok(all);
    }
    let span = all.runs.iter().filter_map(|run| run.span).reduce(|(start, _), (_, end)| (start, end));
    let (start, end) = span
        .with_context(|| format!("it has no times to pick a range by; log with {}", log.dialect.recommended_flags()))?;
    let time = |moment| match moment {
        Moment::Uptime(seconds) => Ok(seconds),
        Moment::Date(seconds) => {
            log.time_at(seconds).context("it has no dates, so give the range in uptime, such as 90s")
        }
    };
    let from = from.map_or(Ok(f64::MIN), time)?;
    let to = to.map_or(Ok(f64::MAX), time)?;
    ensure!(from.max(start) < to.min(end), OutOfRange(start, end));
    Ok(log.between(from, to))
}
