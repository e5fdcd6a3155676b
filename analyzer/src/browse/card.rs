//! A finding, a holder or a diagnosis, ready for a window to show.

use heapglass_java::{Java, Subject};
use heapglass_leaks::{Basis, Cleared, Finding, Sentence};
use heapglass_report::{Body, Chart, Section, Status, code};

use super::excerpt::SourceLine;
use crate::dump::paths::Chain;
use crate::dump::{findings, holders};

/// What is said of one thing.
#[derive(Clone, Debug, Default)]
pub struct Card {
    /// Its kind, such as `static-collection`; for a holder that is no finding, its verdict.
    pub kind: &'static str,
    /// How sure it is.
    pub qualifier: String,
    /// Whether it is a mistake, and not only worth knowing.
    pub is_problem: bool,
    /// Why it is acceptable, if the user has said so.
    pub accepted: Option<String>,
    /// What is wrong.
    pub summary: Sentence,
    /// What it is about, in a heap.
    pub subject: Option<Subject>,
    /// The bytes at stake and their share of the heap, for a leak.
    pub weight: Option<(u64, f64)>,
    /// Why it is believed.
    pub evidence: Vec<Sentence>,
    /// The lines that add, remove and allocate.
    pub code: Vec<SourceLine>,
    /// How it went through a series of dumps.
    pub growth: Option<Chart>,
    /// The path to it, for a leak.
    pub chain: Chain,
    /// How many of its first hops an earlier card shows already.
    pub shared_hops: usize,
    /// What usually mends it.
    pub fix: Sentence,
}

impl Card {
    pub(super) fn of_leak(java: &Java<'_>, finding: &Finding, accepted: Option<&str>) -> Self {
        Self {
            kind: finding.kind.rule().id,
            qualifier: findings::qualifier(finding),
            is_problem: finding.is_mistake() && finding.basis > Basis::Size && accepted.is_none(),
            accepted: accepted.map(str::to_owned),
            summary: finding.summary.clone(),
            subject: finding.object.map(|object| Subject::of(java, object)),
            weight: Some(weight(java, finding.retained_bytes)),
            evidence: finding.evidence.clone(),
            chain: finding.object.map_or_default(|object| Chain::to(java, object, true)),
            fix: finding.fix.into(),
            ..Self::default()
        }
    }

    pub(super) fn of_holder(java: &Java<'_>, holder: &Cleared) -> Self {
        Self {
            kind: holder.verdict.name(),
            summary: format!("{}{}.", code(&holder.holder), holders::content(holder)).into(),
            subject: holder.object.map(|object| Subject::of(java, object)),
            weight: Some(weight(java, holder.amount.bytes + holder.amount.soft_bytes)),
            evidence: vec![holder.reason.as_str().into()],
            ..Self::default()
        }
    }

    /// The diagnoses of a log, from a section in which those that are problems have failed.
    pub(super) fn of_section(section: &Section) -> Vec<Self> {
        let Body::Findings(findings) = &section.body else { return Vec::new() };
        let card = |finding: &heapglass_report::Finding| Self {
            kind: finding.rule,
            qualifier: finding.qualifier.clone(),
            is_problem: finding.status == Status::Failed,
            summary: finding.summary.as_str().into(),
            evidence: finding.evidence.iter().map(|it| it.as_str().into()).collect(),
            fix: finding.fix.as_str().into(),
            ..Self::default()
        };
        findings.list.iter().map(card).collect()
    }
}

fn weight(java: &Java<'_>, bytes: u64) -> (u64, f64) {
    (bytes, bytes as f64 / java.live_bytes().max(1) as f64)
}
