//! What a dump comes to, with all that it is judged with: findings, holders and the biggest retainers.

use std::sync::Arc;

use heapglass_code::ClassPath;
use heapglass_heap::{Heap, Progress};
use heapglass_java::Java;
use heapglass_jfr::Recording;
use heapglass_leaks::gate::{FailOn, Gate};
use heapglass_leaks::{self as leaks, Found, Growth};
use heapglass_memory::series::Census;
use heapglass_report::{Chart, Fact, Label, Report, Value, shared_start};

use super::card::Card;
use super::excerpt::Reader;
use super::investigation::{Error, Investigation, in_file, read_accepted};
use crate::dump::analysis::Analysis;
use crate::dump::paths::Hop;
use crate::dump::{findings, growth, holders, overview};
use crate::recording;
use crate::rows::columns::{HELD, SHARE};
use crate::rows::{Listing, Row};

const TOP: usize = 20;

/// What a dump says before it is asked anything.
#[derive(Clone, Debug)]
pub struct Verdict {
    /// The typed results.
    pub analysis: Analysis,
    /// What the reader must know before trusting the rest.
    pub warnings: Vec<String>,
    /// The findings, in the order of those in the analysis.
    pub cards: Vec<Card>,
    /// Those and all other holders, the biggest first.
    pub holders: Listing,
    /// One for each row of the holders.
    pub holder_cards: Vec<Card>,
    /// How the holders that matter most went through a series of dumps.
    pub growth: Option<Chart>,
    /// The biggest retainers, then any other table that has rows.
    pub tables: Vec<Listing>,
    /// What is known of the heap and its JVM.
    pub facts: Vec<Fact>,
    /// The recording that it was judged with.
    pub recording: Option<Arc<Recording>>,
    gate: Gate,
}

impl Verdict {
    /// Searches for leaks, as `heapglass analyze` does. `warnings` are on the baselines.
    pub(super) fn of(
        heap: &Heap,
        investigation: &Investigation,
        baselines: Vec<Census>,
        mut warnings: Vec<String>,
        progress: &dyn Progress,
    ) -> Result<Self, Error> {
        let Investigation { classpath, own_packages, recording, source_folder, accept_file, thresholds } =
            investigation;
        if let Some(folder) = source_folder {
            folder.read_dir().map_err(in_file(folder))?;
        }
        let classpath = classpath.as_deref().map(ClassPath::open).transpose().map_err(leaks::Error::from)?;
        let recording = recording.as_deref().map(|path| recording::read(path).map_err(in_file(path))).transpose()?;
        let java = &Java::with_recording(heap, recording.as_ref());
        let mut accepted = accept_file.as_deref().map(read_accepted).transpose()?;
        if let Some(accepted) = &mut accepted {
            accepted.recognise_threads(java);
        }
        let mut search =
            leaks::Options { thresholds: *thresholds, classpath, baselines, own_packages: own_packages.clone() };
        progress.begin("Looking for leaks", 0);
        let analysis = Analysis::of(java, java, &mut search, TOP, progress)?;

        let found = &analysis.found;
        let mut sources = Reader::new(source_folder.as_deref(), search.classpath.as_mut());
        let chart = |name, grown: Option<&Growth>| growth::chart(found, "Its size", &[(name, grown?)]);
        let mut cards: Vec<Card> = Vec::new();
        let mut all = Vec::new();
        for finding in &found.findings {
            let mut card = Card::of_leak(java, finding, accepted.as_ref().and_then(|file| file.reason_for(finding)));
            card.code = sources.with_source(&finding.code);
            card.growth = chart(&finding.holder.name, finding.growth.as_ref());
            let earlier: Vec<&[Hop]> = cards.iter().map(|card| card.chain.hops.as_slice()).collect();
            card.shared_hops = shared_start(&earlier, &card.chain.hops).map_or(0, |(_, hops)| hops);
            let verdict = if card.accepted.is_some() {
                "accepted"
            } else if card.is_problem {
                "leak"
            } else {
                "suspect"
            };
            all.push((row(&card, verdict, finding.growth.as_ref(), &finding.holder.name), card.clone()));
            cards.push(card);
        }
        for holder in &found.cleared {
            let mut card = Card::of_holder(java, holder);
            card.code = sources.with_source(&holder.code);
            card.growth = chart(&holder.holder, holder.growth.as_ref());
            let text = format!("{}{}", holder.holder, holders::content(holder));
            all.push((row(&card, card.kind, holder.growth.as_ref(), &text), card));
        }
        all.sort_by_key(|(_, card)| std::cmp::Reverse(card.weight.map(|(bytes, _)| bytes)));
        let (rows, holder_cards): (Vec<Row>, Vec<Card>) = all.into_iter().unzip();

        warnings.extend([overview::warnings(java), analysis.warnings(java)].concat());
        if let Some(recording) = &recording {
            warnings.extend(
                recording.problems.iter().map(|problem| format!("The recording was read only in part: {problem}.")),
            );
            warnings.extend(recording::warning(recording, java.samples()));
        }
        Ok(Self {
            warnings,
            cards,
            holders: holders_listing(found, rows),
            holder_cards,
            growth: growth::of_all(found),
            tables: analysis.listings(java),
            facts: analysis.facts(java),
            recording: recording.map(Arc::new),
            gate: Gate { fail_on: vec![FailOn::Nothing], accepted },
            analysis,
        })
    }

    /// The whole report, with each finding's evidence.
    pub fn report(&self, java: &Java<'_>, title: String, is_page: bool) -> Report {
        let judged = findings::Judged::of(&self.gate, java, &self.analysis.found.findings);
        let sections = self.analysis.sections(java, findings::sections(&self.gate, judged), is_page);
        Report { title, warnings: self.warnings.clone(), sections, complete: java.is_complete() }
    }
}

fn row(card: &Card, verdict: &str, growth: Option<&Growth>, text: &str) -> Row {
    let cells = [
        card.weight.map(|(bytes, _)| Value::Bytes(bytes)).into(),
        card.weight.map(|(_, share)| Value::Share(share)).into(),
        growth.map(|growth| Value::BytesChange(growth.bytes.saturating_add(growth.native_bytes))).into(),
        verdict.into(),
        text.into(),
    ];
    Row::new(cells).about(card.subject)
}

fn holders_listing(found: &Found, rows: Vec<Row>) -> Listing {
    let has_growth = found.cleared.iter().any(|holder| holder.growth.is_some());
    let growth = Label { key: Some("growth_bytes"), title: has_growth.then_some("Growth") };
    let columns = [HELD, SHARE, growth, Label::both("verdict", "Verdict"), Label::both("holder", "Holder")];
    Listing { summed: &["retained_bytes"], ..Listing::new("Holders", &columns, rows) }
}
