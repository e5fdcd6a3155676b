//! The leak search and its gate, as `analyze` and `watch` both run them.

use std::io;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};
use clap::{Args, ValueHint};
use heapglass::code::ClassPath;
use heapglass::dump::analysis::Analysis;
use heapglass::dump::findings::{self, Judged};
use heapglass::java::{Java, select};
use heapglass::leaks::gate::accepted::Accepted;
use heapglass::leaks::gate::budgets::{self, Budget};
use heapglass::leaks::gate::{FailOn, Gate};
use heapglass::leaks::{self, Finding, Thresholds};
use heapglass::program::output::replace;
use heapglass::program::sources::Sources;
use heapglass::program::units::{package, percent, size};
use heapglass::report::{self, Section, Status};
use heapglass::unpack::Location;

use crate::args::Format;
use crate::job::Job;

pub const LEAKS: &str = "Leaks";
const GATE: &str = "Gate";

#[derive(Debug, Args)]
pub struct SearchArgs {
    /// The application's classes, as for `java -cp`: folders, jars, `lib/*`, Spring Boot jars. Keys' `hashCode()` is run, in a sealed VM
    #[arg(long, visible_alias = "cp", value_name = "PATH", help_heading = LEAKS)]
    classpath: Option<std::ffi::OsString>,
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
    /// The folder that SARIF's paths start from [default: the Git repository's top]
    #[arg(long, value_name = "FOLDER", value_hint = ValueHint::DirPath, help_heading = GATE)]
    source_root: Option<PathBuf>,
}

fn reason(text: &str) -> Result<String, &'static str> {
    let text = text.trim();
    if text.is_empty() { Err("say why the findings are acceptable") } else { Ok(text.to_owned()) }
}

fn budget(text: &str) -> Result<Budget, String> {
    let (subject, limit) =
        text.rsplit_once('=').ok_or("it must be a class, `=` and a size, such as com.shop.Order=50m")?;
    Ok(Budget { subject: Some(subject.trim().to_owned()), limit_bytes: size(limit)? })
}

impl SearchArgs {
    /// Whether anything may fail.
    pub fn is_gate(&self) -> bool {
        self.leaks || !self.fail_on.is_empty() || self.max_heap.is_some() || !self.max_retained.is_empty()
    }

    pub fn accept_file(&self) -> Option<&Path> {
        self.accept.as_deref()
    }

    /// Reads the files that the options name, so that a mistake in them shows before any long work.
    pub fn start(&self) -> Result<Search<'_>> {
        let classpath = self.classpath.as_deref().map(ClassPath::open).transpose()?;
        let options = leaks::Options {
            thresholds: self.thresholds(),
            classpath,
            baselines: Vec::new(),
            own_packages: self.own.clone(),
        };
        let heap_budget = self.max_heap.map(|limit_bytes| Budget { subject: None, limit_bytes });
        let budgets: Vec<Budget> = heap_budget.into_iter().chain(self.max_retained.clone()).collect();
        ensure!(self.source_root.as_ref().is_none_or(|root| root.is_dir()), "--source-root must be a folder");
        Ok(Search {
            args: self,
            options,
            gate: self.gate()?,
            measured: vec![false; budgets.len()],
            budgets,
            unmeasured: None,
            exceeded: Vec::new(),
        })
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

/// A search through one dump, or through several in turn.
pub struct Search<'a> {
    args: &'a SearchArgs,
    pub options: leaks::Options,
    pub gate: Gate,
    budgets: Vec<Budget>,
    /// For each budget, whether some dump has its subject; and why the last that had not did not.
    measured: Vec<bool>,
    unmeasured: Option<(usize, select::Error)>,
    exceeded: Vec<report::Finding>,
}

impl Search<'_> {
    /// `strong` is the same dump as `java`, with strong ownership. `name` is given if there are several dumps.
    pub fn run(
        &mut self,
        java: &Java<'_>,
        strong: &Java<'_>,
        top: usize,
        name: Option<&str>,
        job: &mut Job<'_>,
    ) -> Result<(Analysis, Judged)> {
        job.check_dumps()?;
        let analysis = Analysis::of(java, strong, &mut self.options, top, &job.progress)?;
        analysis.warnings(strong).into_iter().for_each(|warning| job.warn(warning, false));
        if let Some((kinds, why)) = leaks::unjudged(strong)
            && let Some(kind) = kinds.iter().find(|&&kind| self.args.fail_on.contains(&FailOn::Kind(kind)))
        {
            job.warn(format!("--fail-on {} cannot be answered: {why}", kind.rule().id), true);
        }
        if let Some(accepted) = &mut self.gate.accepted {
            accepted.recognise_threads(java);
        }
        if job.is_complete() {
            self.accept(&analysis.found.findings);
        }
        for (index, budget) in self.budgets.iter().enumerate() {
            match budget.check(strong) {
                Ok(finding) => {
                    self.measured[index] = true;
                    self.exceeded.extend(finding.map(|finding| name.into_iter().fold(finding, findings::in_dump)));
                }
                Err(cause) => self.unmeasured = Some((index, cause)),
            }
        }
        let judged = Judged::of(&self.gate, strong, &analysis.found.findings);
        Ok((analysis, judged))
    }

    /// With `--write-accept`, accepts the findings that would fail.
    fn accept(&mut self, findings: &[Finding]) {
        let (Some(reason), Some(accepted)) = (&self.args.write_accept, &mut self.gate.accepted) else { return };
        let fail_on = if self.gate.fail_on.is_empty() { vec![FailOn::DEFAULT] } else { self.gate.fail_on.clone() };
        let judge = Gate { fail_on, accepted: None };
        for finding in findings.iter().filter(|finding| judge.status(finding) == Status::Failed) {
            accepted.add(finding, reason);
        }
    }

    /// Writes the file of accepted findings if that was asked for, and gives the verdicts' sections.
    pub fn finish(mut self, mut judged: Judged, job: &Job<'_>) -> Result<Vec<Section>> {
        // A misspelt name would always pass. In a build of several modules, a class need be in only one dump.
        if let Some(index) = self.measured.iter().position(|is_measured| !is_measured) {
            let subject = self.budgets[index].subject.clone().unwrap_or_default();
            let cause = self.unmeasured.filter(|(failed, _)| *failed == index).map(|(_, cause)| cause.to_string());
            anyhow::bail!("--max-retained: {}", cause.unwrap_or(format!("nothing is named {subject}")));
        }
        if let (Some(path), Some(accepted)) = (&self.args.accept, &self.gate.accepted)
            && self.args.write_accept.is_some()
            && job.is_complete()
        {
            replace(path, &accepted.text()).with_context(|| format!("{}: cannot write it", path.display()))?;
        }
        let root = self.args.source_root.clone().or_else(Sources::repository).filter(|_| job.format() == Format::Sarif);
        if let Some(sources) = root.map(|root| Sources::below(&root)) {
            for (file, _) in judged.reported.iter_mut().filter_map(|finding| finding.source.as_mut()) {
                if let Some(path) = sources.find(file, self.options.classpath.as_mut()) {
                    *file = path;
                }
            }
        }
        let mut sections = findings::sections(&self.gate, judged);
        if !self.budgets.is_empty() {
            sections.push(budgets::section(&self.budgets, self.exceeded));
        }
        Ok(sections)
    }
}
