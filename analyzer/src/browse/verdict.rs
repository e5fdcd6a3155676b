//! The first page on a dump or a log: findings whose names are links, and the biggest retainers.

use heapglass_heap::Progress;
use heapglass_report::{Body, Fact, Report, Section, Status, pieces};

use super::{Chain, Item, Listing, Subject};
use crate::analysis::Analysis;
use crate::gate::{FailOn, Gate};
use crate::java::Java;
use crate::leaks::{self, Finding, Kind};
use crate::select::{Selection, select};
use crate::{overview, retainers};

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

    fn linked(text: &str, resolve: impl Fn(&str) -> Option<Subject>) -> Self {
        let mut sentence = Self::plain(text);
        sentence.0.iter_mut().filter(|piece| piece.is_name).for_each(|piece| piece.subject = resolve(&piece.text));
        sentence
    }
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
    /// What usually mends it.
    pub fix: Sentence,
}

impl Card {
    fn of_leak(java: &Java<'_>, finding: &Finding) -> Self {
        let resolve = |name: &str| match select(java, name) {
            Ok(Selection::Object(object)) => Some(Subject::of(java, object)),
            Ok(Selection::Classes(classes)) => classes.first().copied().map(Subject::Class),
            Ok(Selection::Targets(_)) | Err(_) => {
                (name == finding.holder.name).then(|| Subject::of(java, finding.object))
            }
        };
        Self {
            kind: finding.kind.rule().id,
            qualifier: finding.confidence.name().to_owned(),
            is_problem: finding.kind != Kind::Accumulation,
            summary: Sentence::linked(&finding.summary, resolve),
            weight: Some((finding.retained_bytes, finding.retained_bytes as f64 / java.live_bytes().max(1) as f64)),
            evidence: finding.evidence.iter().map(|it| Sentence::linked(it, resolve)).collect(),
            chain: Chain::to(java, finding.object),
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
        let tables = [
            retainers::section(java, &analysis.top),
            retainers::shared_section(java, &analysis.shared),
            analysis.overview.unreachable_section(java),
            analysis.keys.section(),
        ];
        let tables = tables.into_iter().map(|section| Listing::of_section(section, |row| Item::of_row(java, row)));
        let Body::Facts(facts) = analysis.overview.section(java).body else { unreachable!("an overview is facts") };
        Ok(Self {
            warnings: overview::warnings(java),
            cards: analysis.findings.iter().map(|finding| Card::of_leak(java, finding)).collect(),
            tables: tables.filter(|table| !table.items.is_empty()).collect(),
            facts,
            analysis,
        })
    }

    /// The whole report, with each finding's evidence.
    pub fn report(&self, java: &Java<'_>, title: String) -> Report {
        let findings = Gate { fail_on: vec![FailOn::Nothing], accepted: None }.sections(java, &self.analysis.findings);
        let sections = self.analysis.sections(java, findings, true);
        Report { title, warnings: self.warnings.clone(), sections, complete: java.is_complete() }
    }
}
