//! The first page on a dump or a log: findings whose names are links, and the biggest retainers.

use heapglass_heap::Progress;
use heapglass_java::Java;
use heapglass_leaks::gate::{FailOn, Gate};
use heapglass_leaks::{self as leaks, Basis, Finding, Sentence};
use heapglass_report::{Body, Fact, Report, Section, Status, shared_start};

use crate::dump::analysis::Analysis;
use crate::dump::paths::{Chain, Hop};
use crate::dump::{findings, overview};
use crate::rows::Listing;

const TOP: usize = 20;

/// A finding or a diagnosis, ready to show.
#[derive(Clone, Debug)]
pub struct Card {
    /// Its kind, such as `static-collection`.
    pub kind: &'static str,
    /// How sure it is.
    pub qualifier: String,
    /// Whether it is a mistake, and not only worth knowing.
    pub is_problem: bool,
    /// What is wrong.
    pub summary: Sentence,
    /// The bytes at stake and their share of the heap, for a leak.
    pub weight: Option<(u64, f64)>,
    /// Why it is believed.
    pub evidence: Vec<Sentence>,
    /// The path to it, for a leak.
    pub chain: Chain,
    /// How many of its first hops an earlier card shows already.
    pub shared_hops: usize,
    /// What usually mends it.
    pub fix: Sentence,
}

impl Card {
    fn of_leak(java: &Java<'_>, finding: &Finding) -> Self {
        Self {
            kind: finding.kind.rule().id,
            qualifier: findings::qualifier(finding),
            is_problem: finding.is_mistake() && finding.basis > Basis::Size,
            summary: finding.summary.clone(),
            weight: Some((finding.retained_bytes, finding.retained_bytes as f64 / java.live_bytes().max(1) as f64)),
            evidence: finding
                .evidence
                .iter()
                .cloned()
                .chain(findings::code_sentences(&finding.code).map(Sentence::from))
                .collect(),
            chain: finding.object.map(|object| Chain::to(java, object, true)).unwrap_or_default(),
            shared_hops: 0,
            fix: finding.fix.into(),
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
            weight: None,
            evidence: finding.evidence.iter().map(|it| it.as_str().into()).collect(),
            chain: Chain::default(),
            shared_hops: 0,
            fix: finding.fix.as_str().into(),
        };
        findings.list.iter().map(card).collect()
    }
}

/// What a dump says before it is asked anything.
#[derive(Clone, Debug)]
pub struct Verdict {
    /// The typed results.
    pub analysis: Analysis,
    /// What the reader must know before trusting the rest.
    pub warnings: Vec<String>,
    /// The leaks.
    pub cards: Vec<Card>,
    /// The biggest retainers, then any other table that has rows.
    pub tables: Vec<Listing>,
    /// What is known of the heap and its JVM.
    pub facts: Vec<Fact>,
}

impl Verdict {
    /// Searches for leaks, as `heapglass analyze` does.
    pub fn of(java: &Java<'_>, search: &mut leaks::Options, progress: &dyn Progress) -> Result<Self, leaks::Error> {
        let analysis = Analysis::of(java, java, search, TOP, progress)?;
        let mut cards: Vec<Card> = Vec::new();
        for finding in &analysis.found.findings {
            let card = Card::of_leak(java, finding);
            let earlier: Vec<&[Hop]> = cards.iter().map(|card| card.chain.hops.as_slice()).collect();
            let shared_hops = shared_start(&earlier, &card.chain.hops).map_or(0, |(_, hops)| hops);
            cards.push(Card { shared_hops, ..card });
        }
        Ok(Self {
            warnings: [overview::warnings(java), analysis.warnings(java)].concat(),
            cards,
            tables: analysis.listings(java),
            facts: analysis.facts(java),
            analysis,
        })
    }

    /// The whole report, with each finding's evidence.
    pub fn report(&self, java: &Java<'_>, title: String) -> Report {
        let gate = Gate { fail_on: vec![FailOn::Nothing], accepted: None };
        let findings = findings::sections(&gate, findings::Judged::of(&gate, java, &self.analysis.found.findings));
        let sections = self.analysis.sections(java, findings, true);
        Report { title, warnings: self.warnings.clone(), sections, complete: java.is_complete() }
    }
}
