//! The first page on a dump or a log: findings whose names are links, and the biggest retainers.

use heapglass_heap::Progress;
use heapglass_java::{Java, Subject, names};
use heapglass_leaks::gate::{FailOn, Gate};
use heapglass_leaks::{self as leaks, Finding, Kind};
use heapglass_report::{Body, Fact, Report, Section, Status, pieces, shared_start};

use crate::dump::analysis::Analysis;
use crate::dump::paths::{Chain, Hop};
use crate::dump::{findings, overview};
use crate::rows::Listing;

const TOP: usize = 20;

/// A part of a sentence.
#[derive(Clone, Debug)]
pub struct Piece {
    /// Its words.
    pub text: String,
    /// Whether it is a name from the program, or an address.
    pub is_name: bool,
    /// What it names, if that is in the heap.
    pub subject: Option<Subject>,
}

/// Words and names.
#[derive(Clone, Debug, Default)]
pub struct Sentence(pub Vec<Piece>);

impl Sentence {
    /// A sentence whose names stand between backticks, and link to nothing.
    pub fn plain(text: &str) -> Self {
        Self(pieces(text).map(|(text, is_name)| Piece { text: text.to_owned(), is_name, subject: None }).collect())
    }

    /// All its words.
    pub fn text(&self) -> String {
        self.0.iter().map(|piece| piece.text.as_str()).collect()
    }

    /// A sentence in which the names of these subjects are links.
    fn linked(text: &str, subjects: &[(String, Subject)]) -> Self {
        let mut sentence = Self::plain(text);
        for piece in sentence.0.iter_mut().filter(|piece| piece.is_name) {
            piece.subject = subjects.iter().find(|(name, _)| *name == piece.text).map(|&(_, subject)| subject);
        }
        sentence
    }
}

/// What a finding is about, under the names that its sentences use.
fn subjects(java: &Java<'_>, finding: &Finding) -> Vec<(String, Subject)> {
    let container = java.class_id(finding.object);
    let mut subjects = vec![(finding.holder.name.clone(), Subject::of(java, finding.object))];
    subjects.extend(
        java.classes().named(&finding.class).next().map(|class| (finding.class.clone(), Subject::Class(class))),
    );
    subjects.push((names::simple(&java.classes()[container].name).to_owned(), Subject::Class(container)));
    subjects.extend(finding.example.map(|object| (format!("{:#x}", java.address(object)), Subject::of(java, object))));
    subjects
}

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
        let subjects = subjects(java, finding);
        Self {
            kind: finding.kind.rule().id,
            qualifier: finding.confidence.name().to_owned(),
            is_problem: finding.kind != Kind::Accumulation,
            summary: Sentence::linked(&finding.summary, &subjects),
            weight: Some((finding.retained_bytes, finding.retained_bytes as f64 / java.live_bytes().max(1) as f64)),
            evidence: finding.evidence.iter().map(|it| Sentence::linked(it, &subjects)).collect(),
            chain: Chain::to(java, finding.object, true),
            shared_hops: 0,
            fix: Sentence::plain(finding.fix),
        }
    }

    /// The diagnoses of a log, from a section in which those that are problems have failed.
    pub(super) fn of_section(section: &Section) -> Vec<Self> {
        let Body::Findings(findings) = &section.body else { return Vec::new() };
        let card = |finding: &heapglass_report::Finding| Self {
            kind: finding.rule,
            qualifier: finding.qualifier.clone(),
            is_problem: finding.status == Status::Failed,
            summary: Sentence::plain(&finding.summary),
            weight: None,
            evidence: finding.evidence.iter().map(|it| Sentence::plain(it)).collect(),
            chain: Chain::default(),
            shared_hops: 0,
            fix: Sentence::plain(&finding.fix),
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
        for finding in &analysis.findings {
            let card = Card::of_leak(java, finding);
            let earlier: Vec<&[Hop]> = cards.iter().map(|card| card.chain.hops.as_slice()).collect();
            let shared_hops = shared_start(&earlier, &card.chain.hops).map_or(0, |(_, hops)| hops);
            cards.push(Card { shared_hops, ..card });
        }
        Ok(Self {
            warnings: overview::warnings(java),
            cards,
            tables: analysis.listings(java),
            facts: overview::facts(&analysis.overview, java),
            analysis,
        })
    }

    /// The whole report, with each finding's evidence.
    pub fn report(&self, java: &Java<'_>, title: String) -> Report {
        let gate = Gate { fail_on: vec![FailOn::Nothing], accepted: None };
        let findings = findings::sections(&gate, java, &self.analysis.findings);
        let sections = self.analysis.sections(java, findings, true);
        Report { title, warnings: self.warnings.clone(), sections, complete: java.is_complete() }
    }
}
