//! Limits on a log, for CI. Each JVM must keep to them, and a log that cannot tell does not pass.

use heapglass_gclog::{Diagnosis, Kind, Loss, Problem};
use heapglass_report::Value::{Count, Millis, Rate, Seconds, Share};
use heapglass_report::{Body, Finding, Findings, Label, Rule, Section, Status, Table, Value, code};

use super::{Analysis, about};

const MAX_PAUSE: Rule = Rule { id: "max-pause", description: "No pause is longer than the limit." };
const MIN_THROUGHPUT: Rule = Rule { id: "min-throughput", description: "The application runs for enough of the time." };

/// What a log must keep to.
#[derive(Clone, Debug, Default)]
pub struct Gate {
    /// The longest pause allowed.
    pub max_pause_ms: Option<f64>,
    /// The least throughput allowed, from 0 to 1.
    pub min_throughput: Option<f64>,
    /// The diagnoses that fail. The log must have what each of them needs.
    pub fail_on: Vec<Problem>,
    /// Whether every diagnosis that the log can show fails too, but for `thin-log`.
    pub fails_on_any: bool,
}

/// One thing that a gate asks of a log.
#[derive(Clone, Copy, Debug, PartialEq)]
enum Demand {
    MaxPause(f64),
    MinThroughput(f64),
    No(Problem),
}

impl Gate {
    /// Whether anything can fail it.
    pub fn is_set(&self) -> bool {
        self.demands().next().is_some()
    }

    /// Whether a JVM fails it.
    pub fn is_failed_by(&self, analysis: &Analysis<'_>) -> bool {
        self.demands().any(|demand| demand.is_broken_by(analysis))
    }

    /// Why it cannot be judged, if it cannot. Silence must not pass for success.
    pub fn doubts(&self, analyses: &[Analysis<'_>]) -> Vec<String> {
        let mut doubts = Vec::new();
        for analysis in judged(analyses) {
            for lack in self.demands().filter_map(|demand| self.lack(demand, analysis)) {
                let doubt = format!("{}The gate cannot be judged, because the log {lack}", about(analysis.view.log));
                if !doubts.contains(&doubt) {
                    doubts.push(doubt);
                }
            }
        }
        doubts
    }

    /// The diagnoses of all JVMs, and the limits that they pass if any is set.
    pub fn sections(&self, analyses: &[Analysis<'_>]) -> Vec<Section> {
        [self.diagnoses_section(analyses)].into_iter().chain(self.limits_section(analyses)).collect()
    }

    /// The diagnoses of all JVMs.
    pub fn diagnoses_section(&self, analyses: &[Analysis<'_>]) -> Section {
        let mut list = Vec::new();
        for analysis in analyses {
            let findings = analysis.diagnoses.iter().map(|diagnosis| self.finding(diagnosis));
            list.extend(findings.map(|finding| of_jvm(finding, analysis)));
        }
        let has_collection = analyses.iter().flat_map(|it| it.view.events()).any(|it| it.kind != Kind::Safepoint);
        let note = match (list.is_empty(), has_collection) {
            (false, _) => None,
            (true, true) => Some("No problem found."),
            (true, false) if analyses.iter().any(|it| it.view.gaps().next().is_some()) => {
                Some("No pause could be read.")
            }
            (true, false) if analyses.iter().any(|it| it.view.lacks_pauses()) => Some("No pause is logged."),
            (true, false) => Some("No collection yet."),
        };
        let checked = Problem::all().filter(|&problem| self.is_answered(Demand::No(problem), analyses));
        let findings = Findings { rules: checked.map(Problem::rule).collect(), list, brief: false };
        Section::new("diagnoses", "Diagnoses", Body::Findings(findings)).with_note(note.map(String::from))
    }

    fn limits_section(&self, analyses: &[Analysis<'_>]) -> Option<Section> {
        let limits: Vec<Demand> = self.demands().filter(|demand| !matches!(demand, Demand::No(_))).collect();
        if limits.is_empty() {
            return None;
        }
        let mut list = Vec::new();
        for analysis in analyses {
            let findings = limits.iter().filter_map(|limit| limit.breach(analysis));
            list.extend(findings.map(|finding| of_jvm(finding, analysis)));
        }
        let answered = limits.iter().filter(|&&limit| self.is_answered(limit, analyses));
        let rules: Vec<Rule> = answered.map(|limit| limit.rule()).collect();
        let note = (list.is_empty() && rules.len() == limits.len()).then(|| "All are kept.".to_owned());
        Some(Section::new("limits", "Limits", Body::Findings(Findings { rules, list, brief: false })).with_note(note))
    }

    fn fails_on(&self, problem: Problem) -> bool {
        self.fail_on.contains(&problem) || (self.fails_on_any && problem != Problem::ThinLog)
    }

    fn demands(&self) -> impl Iterator<Item = Demand> {
        let limits = [self.max_pause_ms.map(Demand::MaxPause), self.min_throughput.map(Demand::MinThroughput)];
        limits.into_iter().flatten().chain(Problem::all().filter(|&problem| self.fails_on(problem)).map(Demand::No))
    }

    /// A check that has no answer is not listed, so that no report shows it as passed.
    fn is_answered(&self, demand: Demand, analyses: &[Analysis<'_>]) -> bool {
        analyses.iter().any(|analysis| demand.is_broken_by(analysis))
            || judged(analyses).all(|analysis| self.lack(demand, analysis).is_none())
    }

    /// What a log lacks to show that it meets a demand, as the end of a sentence.
    fn lack(&self, demand: Demand, analysis: &Analysis<'_>) -> Option<String> {
        let Analysis { view, figures, .. } = analysis;
        if demand.is_broken_by(analysis) {
            return None;
        }
        let has_pause = figures.pauses.count > 0;
        if let Some(gap) = view.gaps().find(|gap| gap.loss != Loss::Cut || !has_pause) {
            return Some(format!("may lack the pause that breaks it, at {}.", view.log.place_of_gap(gap)));
        }
        if demand == Demand::No(Problem::Leak) && figures.unexplained_climb().is_some() {
            return Some("cannot tell a leak from garbage that has not been collected yet.".to_owned());
        }
        let is_named = match demand {
            Demand::No(problem) => self.fail_on.contains(&problem),
            Demand::MaxPause(_) | Demand::MinThroughput(_) => true,
        };
        let missing = demand.missing_figures(analysis).filter(|_| is_named)?;
        Some(format!("{missing}. Log with {}.", code(view.log.dialect.recommended_flags())))
    }

    fn finding(&self, diagnosis: &Diagnosis) -> Finding {
        let kind = diagnosis.problem.rule().id;
        Finding {
            rule: kind,
            qualifier: if diagnosis.problem == Problem::ThinLog { "note" } else { "problem" }.to_owned(),
            status: if self.fails_on(diagnosis.problem) { Status::Failed } else { Status::Noted },
            summary: diagnosis.summary.clone(),
            subject: kind.to_owned(),
            source: None,
            facts: vec![
                Label::key("kind").is(kind),
                Label::key("growth_bytes_per_second").is(diagnosis.forecast.map(|(rate, _)| Rate(rate))),
                Label::key("full_in_seconds").is(diagnosis.forecast.and_then(|(_, seconds)| seconds).map(Seconds)),
            ],
            evidence: diagnosis.evidence.clone(),
            path: Table::default(),
            fix: diagnosis.next_step.clone(),
        }
    }
}

/// A JVM that never collected, such as that of a `java -version`, says nothing about the others.
fn judged<'a, 'log>(analyses: &'a [Analysis<'log>]) -> impl Iterator<Item = &'a Analysis<'log>> {
    let is_quiet = |Analysis { view, .. }: &Analysis<'_>| {
        view.events().next().is_none() && view.gaps().next().is_none() && !view.lacks_pauses()
    };
    let are_all_quiet = analyses.iter().all(is_quiet);
    analyses.iter().filter(move |analysis| are_all_quiet || !is_quiet(analysis))
}

fn of_jvm(mut finding: Finding, analysis: &Analysis<'_>) -> Finding {
    let log = analysis.view.log;
    finding.summary.insert_str(0, &about(log));
    finding.facts.push(Label::key("jvm").is(log.name.clone()));
    if let Some(name) = &log.name {
        finding.subject = format!("{name}: {}", finding.subject);
    }
    finding
}

impl Demand {
    fn rule(self) -> Rule {
        match self {
            Self::MaxPause(_) => MAX_PAUSE,
            Self::MinThroughput(_) => MIN_THROUGHPUT,
            Self::No(problem) => problem.rule(),
        }
    }

    fn is_broken_by(self, analysis: &Analysis<'_>) -> bool {
        match self {
            Self::MaxPause(limit) => analysis.figures.pauses.max_ms > limit,
            Self::MinThroughput(limit) => analysis.figures.throughput.is_some_and(|actual| actual < limit),
            Self::No(problem) => analysis.diagnoses.iter().any(|diagnosis| diagnosis.problem == problem),
        }
    }

    /// What the log's flags have left out, of what this demand needs.
    fn missing_figures(self, Analysis { view, figures, .. }: &Analysis<'_>) -> Option<&'static str> {
        let needs_times = matches!(self, Self::MinThroughput(_) | Self::No(Problem::HighOverhead | Problem::Spike));
        let needs_pauses = matches!(
            self,
            Self::MaxPause(_) | Self::MinThroughput(_) | Self::No(Problem::HighOverhead | Problem::LongPauses)
        );
        let needs_sizes = matches!(self, Self::No(Problem::Leak | Problem::Spike));
        if needs_pauses && view.lacks_pauses() {
            Some("does not have the collector's pauses")
        } else if needs_times && !view.has_times() {
            Some("has no times")
        } else if matches!(self, Self::MinThroughput(_)) && figures.throughput.is_none() {
            Some("covers no time")
        } else if needs_sizes && figures.heap.is_none_or(|heap| heap.collections < 2) {
            Some("does not give the heap's size after two collections")
        } else if self == Self::No(Problem::StopsOutsideGc) && figures.total_of(Kind::Safepoint).0 == 0 {
            Some("has no safepoints")
        } else {
            None
        }
    }

    /// The finding for a limit that is passed.
    fn breach(self, analysis: &Analysis<'_>) -> Option<Finding> {
        let Analysis { view, figures, .. } = analysis;
        match self {
            _ if !self.is_broken_by(analysis) => None,
            Self::MaxPause(limit) => {
                let over = view.pauses().filter(|pause| pause.millis > limit);
                let longest = over.clone().max_by(|a, b| a.millis.total_cmp(&b.millis))?;
                let actual = Millis(longest.millis);
                let place = view.log.place(longest);
                let summary = format!("The longest pause took {actual}, at {place}; the limit is {}.", Millis(limit));
                let evidence =
                    format!("{} of {} pauses are over it.", Count(over.count() as u64), Count(figures.pauses.count));
                Some(passed(&MAX_PAUSE, summary, vec![evidence], actual, Millis(limit)))
            }
            Self::MinThroughput(limit) => {
                let actual = Share(figures.throughput?);
                let summary = format!("Throughput is {actual}; the limit is {}.", Share(limit));
                Some(passed(&MIN_THROUGHPUT, summary, Vec::new(), actual, Share(limit)))
            }
            Self::No(_) => None,
        }
    }
}

fn passed(rule: &Rule, summary: String, evidence: Vec<String>, actual: Value, limit: Value) -> Finding {
    Finding {
        rule: rule.id,
        qualifier: "limit".to_owned(),
        status: Status::Failed,
        summary,
        subject: rule.id.to_owned(),
        source: None,
        facts: vec![Label::key("kind").is(rule.id), Label::key("actual").is(actual), Label::key("limit").is(limit)],
        evidence,
        path: Table::default(),
        fix: "See the diagnoses, and compare with a log that passed by `--baseline`.".to_owned(),
    }
}
