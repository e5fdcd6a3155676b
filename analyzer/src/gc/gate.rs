//! Limits on a log, for CI.

use heapglass_gclog::{Kind, Problem};
use heapglass_report::Value::{Count, Millis, Share};
use heapglass_report::{Body, Finding, Findings, Label, Rule, Section, Status, Table, Value, code};

use super::Analysis;

const MAX_PAUSE: Rule = Rule { id: "max-pause", description: "No pause is longer than the limit." };
const MIN_THROUGHPUT: Rule = Rule { id: "min-throughput", description: "The application runs for enough of the time." };

/// What a log must keep to.
#[derive(Clone, Debug, Default)]
pub struct Gate {
    /// The longest pause allowed.
    pub max_pause_ms: Option<f64>,
    /// The least throughput allowed, from 0 to 1.
    pub min_throughput: Option<f64>,
    /// The diagnoses that fail.
    pub fail_on: Vec<Problem>,
}

impl Gate {
    /// Whether anything can fail it.
    pub fn is_set(&self) -> bool {
        self.max_pause_ms.is_some() || self.min_throughput.is_some() || !self.fail_on.is_empty()
    }

    /// Why the log cannot answer the gate, if it cannot. Silence must not pass for success.
    pub fn unanswerable(&self, analysis: &Analysis<'_>) -> Option<String> {
        let (view, asks) = (&analysis.view, |problem| self.fail_on.contains(&problem));
        let needs_times = self.min_throughput.is_some() || asks(Problem::HighOverhead);
        let lack = if view.lacks_pauses() && (needs_times || self.max_pause_ms.is_some() || asks(Problem::LongPauses)) {
            "does not have ZGC's pauses"
        } else if needs_times && !view.has_times() {
            "has no times"
        } else if self.min_throughput.is_some() && analysis.figures.throughput.is_none() {
            "covers no time"
        } else if asks(Problem::StopsOutsideGc) && analysis.figures.total_of(Kind::Safepoint).0 == 0 {
            "has no safepoints"
        } else {
            return None;
        };
        Some(format!("The gate cannot be judged, because the log {lack}. Log with {}.", code(view.recommended_flags())))
    }

    /// The limits that are passed, as a report's findings; none if no limit is set.
    pub fn limits_section(&self, analysis: &Analysis<'_>) -> Option<Section> {
        let (view, figures) = (&analysis.view, &analysis.figures);
        let too_long = self.max_pause_ms.and_then(|limit| {
            let over = view.pauses().filter(|pause| pause.millis > limit);
            let longest = over.clone().max_by(|a, b| a.millis.total_cmp(&b.millis))?;
            let summary = format!(
                "The longest pause took {}, at {}; the limit is {}.",
                Millis(longest.millis),
                view.log.place(longest),
                Millis(limit)
            );
            let evidence =
                format!("{} of {} pauses are over it.", Count(over.count() as u64), Count(figures.pauses.count));
            Some(passed(&MAX_PAUSE, summary, vec![evidence], Millis(longest.millis), Millis(limit)))
        });
        let too_slow = self.min_throughput.zip(figures.throughput).filter(|(limit, actual)| actual < limit).map(
            |(limit, actual)| {
                passed(
                    &MIN_THROUGHPUT,
                    format!("Throughput is {}; the limit is {}.", Share(actual), Share(limit)),
                    Vec::new(),
                    Share(actual),
                    Share(limit),
                )
            },
        );
        let rules: Vec<Rule> = [self.max_pause_ms.map(|_| MAX_PAUSE), self.min_throughput.map(|_| MIN_THROUGHPUT)]
            .into_iter()
            .flatten()
            .collect();
        let list: Vec<Finding> = too_long.into_iter().chain(too_slow).collect();
        let note = (list.is_empty() && self.unanswerable(analysis).is_none()).then(|| "All are kept.".to_owned());
        (!rules.is_empty()).then(|| {
            Section::new("limits", "Limits", Body::Findings(Findings { rules, list, brief: false })).with_note(note)
        })
    }
}

fn passed(rule: &Rule, summary: String, evidence: Vec<String>, actual: Value, limit: Value) -> Finding {
    Finding {
        rule: rule.id,
        qualifier: "limit".to_owned(),
        status: Status::Failed,
        summary,
        subject: rule.id.to_owned(),
        source_file: None,
        facts: vec![Label::key("kind").is(rule.id), Label::key("actual").is(actual), Label::key("limit").is(limit)],
        evidence,
        path: Table::default(),
        fix: "See the diagnoses, and compare with a log that passed by `--baseline`.".to_owned(),
    }
}
