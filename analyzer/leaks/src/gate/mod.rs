//! The gate for CI: which findings fail it, which are accepted, and budgets.

pub mod accepted;
pub mod budgets;

use std::str::FromStr;

use heapglass_report::Status;

use self::accepted::Accepted;
use crate::{Confidence, Finding, Kind};

/// Picks the findings that fail the gate.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum FailOn {
    /// Those of a kind.
    Kind(Kind),
    /// Those that are at least this sure, but for accumulations that are merely big.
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
            Self::Confidence(least) => finding.confidence >= least && finding.is_mistake(),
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
}
