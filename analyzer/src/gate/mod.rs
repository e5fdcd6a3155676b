//! The gate for CI: which findings fail it, which are accepted, and budgets.

pub mod accepted;
pub mod budgets;

use std::str::FromStr;

use heapglass_report::{Body, Findings, Label, Row, Section, Status};

use self::accepted::Accepted;
use crate::java::Java;
use crate::leaks::{Confidence, Finding, Kind};

/// Picks the findings that fail the gate.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum FailOn {
    /// Those of a kind.
    Kind(Kind),
    /// Those that are at least this sure, but for accumulations.
    Confidence(Confidence),
    /// None.
    Nothing,
}

impl FailOn {
    /// What fails a gate unless the user says otherwise.
    pub const DEFAULT: Self = Self::Confidence(Confidence::Suspect);

    /// Every word that [`from_str`](Self::from_str) takes.
    pub fn words() -> impl Iterator<Item = &'static str> {
        Kind::ALL.into_iter().map(|kind| kind.rule().id).chain(["confirmed", "suspect", "none"])
    }

    fn picks(self, finding: &Finding) -> bool {
        match self {
            Self::Kind(kind) => finding.kind == kind,
            Self::Confidence(least) => finding.confidence >= least && finding.kind != Kind::Accumulation,
            Self::Nothing => false,
        }
    }
}

impl FromStr for FailOn {
    type Err = String;

    fn from_str(word: &str) -> Result<Self, String> {
        match word.trim().to_lowercase().as_str() {
            "confirmed" => Ok(Self::Confidence(Confidence::Confirmed)),
            "suspect" => Ok(Self::Confidence(Confidence::Suspect)),
            "none" => Ok(Self::Nothing),
            kind => Kind::named(kind)
                .map(Self::Kind)
                .ok_or_else(|| format!("it must be one of {}", Self::words().collect::<Vec<_>>().join(", "))),
        }
    }
}

/// The rules by which findings are judged.
#[derive(Clone, Debug, Default)]
pub struct Gate {
    /// A finding fails if any of these picks it. With none, this is no gate, and findings are shown in brief.
    pub fail_on: Vec<FailOn>,
    /// The findings that are known.
    pub accepted: Option<Accepted>,
}

impl Gate {
    /// What a finding means for the gate.
    pub fn status(&self, finding: &Finding) -> Status {
        match self.accepted.as_ref().and_then(|accepted| accepted.reason_for(finding)) {
            Some(reason) => Status::Accepted(reason.to_owned()),
            None if self.fail_on.iter().any(|rule| rule.picks(finding)) => Status::Failed,
            None => Status::Noted,
        }
    }

    /// The findings; then, if there is a file of accepted ones, those, and its entries that match nothing.
    pub fn sections(&self, java: &Java<'_>, findings: &[Finding]) -> Vec<Section> {
        let judged = findings.iter().map(|finding| finding.to_report(java, self.status(finding)));
        let (known, new): (Vec<_>, Vec<_>) = judged.partition(|finding| matches!(finding.status, Status::Accepted(_)));
        let brief = self.fail_on.is_empty();
        let note = match (new.is_empty(), known.is_empty()) {
            (true, _) if !java.is_complete() => Some("None in what could be read."),
            (true, true) => Some("None found."),
            (true, false) => Some("None but those accepted."),
            (false, _) if brief => Some("--leaks gives the evidence, the path and the fix."),
            (false, _) => findings
                .iter()
                .any(|it| it.kind == Kind::Accumulation && self.status(it) == Status::Noted)
                .then_some("An accumulation fails the gate only with --fail-on accumulation."),
        };
        let rules = Kind::ALL.map(Kind::rule).to_vec();
        let mut sections = vec![
            Section::new("leaks", "Leaks", Body::Findings(Findings { rules, list: new, brief }))
                .with_note(note.map(String::from)),
        ];
        if let Some(accepted) = &self.accepted {
            sections.push(Section::new(
                "accepted",
                "Accepted",
                Body::Findings(Findings { rules: Vec::new(), list: known, brief }),
            ));
            let columns = [
                Label::both("kind", "Kind"),
                Label::both("holder", "Holder"),
                Label::both("class", "Class"),
                Label::both("reason", "Reason"),
            ];
            let unmatched = accepted.unmatched(findings).filter(|_| java.is_complete()).map(|entry| {
                Row::new([
                    entry.kind.rule().id.into(),
                    entry.holder.as_str().into(),
                    entry.class.clone().into(),
                    entry.reason.as_str().into(),
                ])
            });
            sections.push(Section::table(
                "unmatched",
                "Accepted, but no longer found: remove these",
                &columns,
                unmatched.collect(),
            ));
        }
        sections
    }
}
