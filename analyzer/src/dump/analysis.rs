//! The first answer on a dump: its facts, its leaks and its biggest retainers.

use heapglass_heap::{Progress, Silent};
use heapglass_java::Java;
use heapglass_leaks as leaks;
use heapglass_memory::accumulation::AccumulationPoint;
use heapglass_memory::histogram::Grouping;
use heapglass_memory::object_set::ObjectSet;
use heapglass_memory::overview::Overview;
use heapglass_memory::regions::{Detail, Region};
use heapglass_memory::retainers::{Lesser, Retainer, lesser, shared, top};
use heapglass_report::{Body, Fact, Row, Section, Value, code};

use super::{findings, growth, histogram, holders, overview, retainers};
use crate::rows::Listing;
use crate::rows::columns::{RETAINED, SHARE, description};

/// In a page's picture of the heap, the regions that have this part of it come open.
const OPENED_PART: u64 = 10;

/// All that `heapglass analyze` works out.
#[derive(Clone, Debug)]
pub struct Analysis {
    /// The totals.
    pub overview: Overview,
    /// The leaks, the other holders, and what the search could not look at.
    pub found: leaks::Found,
    /// The biggest retainers.
    pub top: Vec<Retainer>,
    /// All other retainers, by class.
    pub lesser: Vec<Lesser>,
    /// Big crowds of small retainers.
    pub shared: Vec<AccumulationPoint>,
}

impl Analysis {
    /// Finds the `count` biggest retainers of `java`, and beside that the leaks of `strong`: the same dump, and the same heap
    /// unless `java` counts every reference as an owner.
    pub fn of(
        java: &Java<'_>,
        strong: &Java<'_>,
        search: &mut leaks::Options,
        count: usize,
        progress: &dyn Progress,
    ) -> Result<Self, leaks::Error> {
        let retainers = || {
            let top = top(java, count);
            (Overview::of(java), lesser(java, &top), top, shared(java))
        };
        let (found, (overview, lesser, top, shared)) = rayon::join(|| leaks::find(strong, search, progress), retainers);
        Ok(Self { overview, found: found?, top, lesser, shared })
    }

    /// The report around `verdicts`, which are the findings as a gate judges them. A page gets more, to explore.
    pub fn sections(&self, java: &Java<'_>, mut verdicts: Vec<Section>, is_page: bool) -> Vec<Section> {
        if is_page {
            findings::in_full(&mut verdicts);
        }
        let mut sections = vec![Section::facts("summary", "Overview", self.facts(java))];
        sections.extend(verdicts);
        sections.extend(holders::sections(java, &self.found.cleared, is_page));
        if is_page {
            let chart = growth::of_all(&self.found);
            sections.push(Section::new("growth", "Growth", Body::Charts(Vec::from_iter(chart))));
            sections.extend(picture(java));
        }
        sections.extend(retainers::sections(java, &self.top, &self.lesser));
        sections.push(retainers::shared_listing(java, &self.shared).section("shared"));
        sections.extend(self.remarks(java));
        if is_page {
            sections.push(histogram::section(java, Grouping::Class, usize::MAX));
        }
        sections
    }

    /// What is known of the heap and its JVM.
    pub(crate) fn facts(&self, java: &Java<'_>) -> Vec<Fact> {
        overview::facts(&self.overview, self.found.total, java)
    }

    /// What the search could not look at.
    pub fn warnings(&self, java: &Java<'_>) -> Vec<String> {
        const NAMED_CLASSES: usize = 5;
        let mut warnings = Vec::new();
        if let Some((kinds, why)) = leaks::unjudged(java) {
            let kinds: Vec<String> = kinds.iter().map(|kind| code(kind.rule().id)).collect();
            warnings.push(format!("Leaks of these kinds cannot be judged: {}. The reason: {why}.", kinds.join(", ")));
        }
        let unseen = &self.found.unseen_classes;
        if !unseen.is_empty() {
            let named: Vec<String> = unseen.iter().take(NAMED_CLASSES).map(|class| code(class)).collect();
            let others = if unseen.len() > named.len() {
                format!(" and {} more", unseen.len() - named.len())
            } else {
                String::new()
            };
            warnings.push(format!(
                "The class path lacks {}{others}, or has another version, so that code was not read.",
                named.join(", ")
            ));
        }
        warnings
    }

    /// The tables of that report that have rows, but for those on holders.
    pub(crate) fn listings(&self, java: &Java<'_>) -> Vec<Listing> {
        let mut listings = vec![retainers::top_listing(java, &self.top, &self.lesser)];
        listings.extend(self.remarks(java).iter().map(Listing::of_table));
        listings.retain(|listing| !listing.rows.is_empty());
        listings
    }

    fn remarks(&self, java: &Java<'_>) -> [Section; 2] {
        [overview::unreachable_section(&self.overview, java), findings::unchecked_keys(&self.found.keys)]
    }
}

/// The regions that a window's treemap has, as a tree of bars.
fn picture(java: &Java<'_>) -> Option<Section> {
    let whole = Region::of(java, &ObjectSet::of(java.tree().root()), Detail::Full, &Silent).ok()?;
    let rows = whole.parts.iter().map(|part| bar(part, whole.bytes)).collect();
    let note = "Each stands under what alone keeps it alive. Small objects of one class share a row.".to_owned();
    Some(Section::table("shares", "Retained memory", &[RETAINED, SHARE, description("Object")], rows).with_note(note))
}

fn bar(region: &Region, whole_bytes: u64) -> Row {
    let row = Row::new([Value::Bytes(region.bytes), Value::share(region.bytes, whole_bytes), region.label().into()]);
    let row = row.with_children(region.parts.iter().map(|part| bar(part, whole_bytes)).collect());
    let is_divided = region.parts.first().is_some_and(|part| part.subject.is_some());
    if is_divided && region.bytes >= whole_bytes / OPENED_PART { row } else { row.closed() }
}
