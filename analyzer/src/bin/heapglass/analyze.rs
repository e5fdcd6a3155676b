//! `analyze`: the overview, the leak search and the gate.

use std::io;
use std::path::PathBuf;

use anyhow::{Context, Result, ensure};
use clap::{Args, ValueHint};
use heapglass::code::ClassPath;
use heapglass::dump::analysis::Analysis;
use heapglass::dump::findings;
use heapglass::heap::{Options, Ownership};
use heapglass::java::Java;
use heapglass::leaks::gate::accepted::Accepted;
use heapglass::leaks::gate::budgets::{self, Budget};
use heapglass::leaks::gate::{FailOn, Gate};
use heapglass::leaks::{self, Thresholds};
use heapglass::program::output::replace;
use heapglass::program::units::{percent, size};
use heapglass::report::Status;
use heapglass::unpack::Location;

use crate::args::{Format, OnDump};
use crate::job::{Job, Outcome};

const LEAKS: &str = "Leaks";
const GATE: &str = "Gate";

#[derive(Debug, Args)]
pub struct Analyze {
    #[command(flatten)]
    common: OnDump,
    /// How many retainers to list
    #[arg(long, value_name = "N", default_value_t = 20)]
    top: usize,

    /// The application's classes, as for `java -cp`: folders, jars, `lib/*`, Spring Boot jars. Keys' `hashCode()` is run, in a sealed VM
    #[arg(long, visible_alias = "cp", value_name = "PATH", help_heading = LEAKS)]
    classpath: Option<std::ffi::OsString>,
    /// An earlier dump: report what grew since, and nothing that did not. With several, what keeps growing
    #[arg(long, value_name = "DUMP", value_hint = ValueHint::FilePath, help_heading = LEAKS)]
    baseline: Vec<PathBuf>,
    /// A package of your own code, whose fields findings are named by; may be repeated [default: worked out]
    #[arg(long, value_name = "PACKAGE", value_delimiter = ',', value_parser = package, help_heading = LEAKS)]
    own: Vec<String>,
    /// A holder is big from this size, if it also has --min-share [default: 16MiB]
    #[arg(long, value_name = "SIZE", value_parser = size, help_heading = LEAKS)]
    min_size: Option<u64>,
    /// The percentage of the heap; a holder of 16 times --min-size needs a tenth of it [default: 20]
    #[arg(long, value_name = "PERCENT", value_parser = percent, help_heading = LEAKS)]
    min_share: Option<f64>,
    /// The entries that a collection must have
    #[arg(long, value_name = "N", default_value_t = Thresholds::default().entries, help_heading = LEAKS)]
    min_entries: u64,
    /// What a holder must have grown by since --baseline [default: 512KiB]
    #[arg(long, value_name = "SIZE", value_parser = size, help_heading = LEAKS)]
    min_growth: Option<u64>,
    /// The descriptors that must be open to one file or peer
    #[arg(long, value_name = "N", default_value_t = Thresholds::default().descriptors, help_heading = LEAKS)]
    min_descriptors: u64,
    /// The pools or timers that must be alive; threads that wait for good must be four times as many
    #[arg(long, value_name = "N", default_value_t = Thresholds::default().threads, help_heading = LEAKS)]
    min_threads: u64,

    /// Give each finding's evidence, and exit with 1 if there is one other than an accumulation that is merely big
    #[arg(long, help_heading = GATE)]
    leaks: bool,
    /// As --leaks, but fail only on these: kinds of leak, `confirmed`, `suspect` (confirmed too) or `none`
    #[arg(long, value_name = "KIND,...", value_delimiter = ',', help_heading = GATE)]
    fail_on: Vec<FailOn>,
    /// A TOML file of known findings, which do not fail the gate
    #[arg(long, value_name = "FILE", value_hint = ValueHint::FilePath, help_heading = GATE)]
    accept: Option<PathBuf>,
    /// Add the findings that would fail to the --accept file, with this reason
    #[arg(long, value_name = "REASON", requires = "accept", value_parser = reason, help_heading = GATE)]
    write_accept: Option<String>,
    /// Exit with 1 if more than this is strongly reachable, such as 512m or 1.5GiB
    #[arg(long, value_name = "SIZE", value_parser = size, help_heading = GATE)]
    max_heap: Option<u64>,
    /// Exit with 1 if a class or a Class.field retains more than this; may be repeated
    #[arg(long, value_name = "CLASS=SIZE", value_parser = budget, help_heading = GATE)]
    max_retained: Vec<Budget>,
}

fn reason(text: &str) -> Result<String, &'static str> {
    let text = text.trim();
    if text.is_empty() { Err("say why the findings are acceptable") } else { Ok(text.to_owned()) }
}

fn package(text: &str) -> Result<String, &'static str> {
    let name = text.trim().trim_end_matches(['*', '.', '/']).replace('/', ".");
    if name.is_empty() { Err("it must be a package, such as com.shop") } else { Ok(name) }
}

fn budget(text: &str) -> Result<Budget, String> {
    let (subject, limit) =
        text.rsplit_once('=').ok_or("it must be a class, `=` and a size, such as com.shop.Order=50m")?;
    Ok(Budget { subject: Some(subject.trim().to_owned()), limit_bytes: size(limit)? })
}

impl Analyze {
    pub fn run(self) -> Result<Outcome> {
        let mut gate = self.gate()?;
        let heap_budget = self.max_heap.map(|limit_bytes| Budget { subject: None, limit_bytes });
        let budgets: Vec<Budget> = heap_budget.into_iter().chain(self.max_retained.clone()).collect();
        let inputs = [&self.common.dump].into_iter().chain(&self.baseline).chain(&self.accept);
        let is_gate = !gate.fail_on.is_empty() || !budgets.is_empty();
        let mut job = Job::new(&self.common.output, &inputs.map(PathBuf::as_path).collect::<Vec<_>>(), is_gate)?;

        let dump = &self.common.dump;
        let options = self.common.reading.options();
        let strong = Options { ownership: Ownership::Strong, ..options.clone() };
        let classpath = self.classpath.as_deref().map(ClassPath::open).transpose()?;
        // One at a time, so that only one heap's index is in memory.
        let mut baselines = Vec::new();
        for path in &self.baseline {
            baselines.push(leaks::baseline(&Java::new(&job.open(path, &strong)?)));
        }
        let heap = job.open(dump, &options)?;
        let reopened = job.reopen_strong(&heap, dump, &options)?;
        let java = Java::new(&heap);
        let strong_java = reopened.as_ref().map(Java::new);
        let strong_java = strong_java.as_ref().unwrap_or(&java);

        job.check_dumps()?;
        let mut search =
            leaks::Options { thresholds: self.thresholds(), classpath, baselines, own_packages: self.own.clone() };
        let analysis = Analysis::of(&java, strong_java, &mut search, self.top, &job.progress)
            .with_context(|| dump.display().to_string())?;
        let findings = &analysis.found.findings;
        analysis.warnings(strong_java).into_iter().for_each(|warning| job.warn(warning, false));
        if let Some((kinds, why)) = leaks::unjudged(strong_java)
            && let Some(kind) = kinds.iter().find(|&&kind| self.fail_on.contains(&FailOn::Kind(kind)))
        {
            job.warn(format!("--fail-on {} cannot be answered: {why}", kind.rule().id), true);
        }
        if let Some(accepted) = &mut gate.accepted {
            accepted.recognise_threads(&java);
        }
        if let Some(path) = &self.accept
            && let Some(reason) = &self.write_accept
            && job.is_complete()
        {
            let judge = Gate {
                fail_on: if gate.fail_on.is_empty() { vec![FailOn::DEFAULT] } else { gate.fail_on.clone() },
                accepted: None,
            };
            let accepted = gate.accepted.get_or_insert_default();
            for finding in findings {
                if judge.status(finding) == Status::Failed {
                    accepted.add(finding, reason);
                }
            }
            replace(path, &accepted.text()).with_context(|| format!("{}: cannot write it", path.display()))?;
        }

        let mut verdicts = findings::sections(&gate, strong_java, findings);
        if !budgets.is_empty() {
            let section = budgets::section(strong_java, &budgets)
                .with_context(|| format!("{}: --max-retained", dump.display()))?;
            verdicts.push(section);
        }
        let sections = analysis.sections(&java, verdicts, job.format() == Format::Html);
        job.finish(&[dump], sections)
    }

    fn gate(&self) -> Result<Gate> {
        let read = |path: &PathBuf| -> Result<Accepted> {
            ensure!(self.write_accept.is_none() || Location::of(path).file().is_some(), "--write-accept needs a file");
            let is_new = self.write_accept.is_some() && !path.exists();
            if is_new {
                return Ok(Accepted::default());
            }
            let text = io::read_to_string(Location::of(path).open()?)?;
            Ok(Accepted::parse(&text)?)
        };
        let accepted =
            self.accept.as_ref().map(|path| read(path).with_context(|| path.display().to_string())).transpose()?;
        let fail_on = if self.leaks && self.fail_on.is_empty() { vec![FailOn::DEFAULT] } else { self.fail_on.clone() };
        Ok(Gate { fail_on, accepted })
    }

    fn thresholds(&self) -> Thresholds {
        let default = Thresholds::default();
        Thresholds {
            bytes: self.min_size.unwrap_or(default.bytes),
            share: self.min_share.unwrap_or(default.share),
            entries: self.min_entries,
            growth_bytes: self.min_growth.unwrap_or(default.growth_bytes),
            descriptors: self.min_descriptors,
            threads: self.min_threads,
        }
    }
}
