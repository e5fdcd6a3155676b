//! The first answer on a dump: its facts, its leaks and its biggest retainers.

use heapglass_heap::{Progress, Silent};
use heapglass_java::Java;
use heapglass_leaks as leaks;
use heapglass_memory::accumulation::AccumulationPoint;
use heapglass_memory::object_set::ObjectSet;
use heapglass_memory::overview::Overview;
use heapglass_memory::regions::{Detail, Region};
use heapglass_memory::retainers::{Retainer, shared, top};
use heapglass_report::{Body, Fact, Section, Share, code};

use super::{findings, holders, overview, retainers};
use crate::rows::Listing;

/// A page's picture of the heap has so many levels, and the regions that have this part of it.
const DRAWN_LEVELS: usize = 8;
const DRAWN_PART: u64 = 100;

/// All that `heapglass analyze` works out.
#[derive(Clone, Debug)]
pub struct Analysis {
    /// The totals.
    pub overview: Overview,
    /// The leaks, the other holders, and what the search could not look at.
    pub found: leaks::Found,
    /// The biggest retainers.
    pub top: Vec<Retainer>,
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
        let (found, (overview, top, shared)) = rayon::join(
            || leaks::find(strong, search, progress),
            || (Overview::of(java), top(java, count), shared(java)),
        );
        Ok(Self { overview, found: found?, top, shared })
    }

    /// The report around `verdicts`, which are the findings as a gate judges them.
    pub fn sections(&self, java: &Java<'_>, verdicts: Vec<Section>, can_draw: bool) -> Vec<Section> {
        let mut sections = vec![Section::facts("summary", "Overview", self.facts(java))];
        sections.extend(verdicts);
        sections.extend(holders::sections(java, &self.found.cleared));
        if can_draw {
            sections.extend(picture(java));
        }
        sections.extend(retainers::sections(java, &self.top));
        sections.push(retainers::shared_listing(java, &self.shared).section("shared"));
        sections.extend(self.remarks(java));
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

    /// The tables of that report that have rows.
    pub(crate) fn listings(&self, java: &Java<'_>) -> Vec<Listing> {
        let mut listings = vec![retainers::top_listing(java, &self.top), retainers::shared_listing(java, &self.shared)];
        listings.push(holders::listing(java, &self.found.cleared));
        listings.extend(self.remarks(java).iter().map(Listing::of_table));
        listings.retain(|listing| !listing.rows.is_empty());
        listings
    }

    fn remarks(&self, java: &Java<'_>) -> [Section; 2] {
        [overview::unreachable_section(&self.overview, java), findings::unchecked_keys(&self.found.keys)]
    }
}

/// The regions that a window's treemap has, for a page to draw.
fn picture(java: &Java<'_>) -> Option<Section> {
    let whole = Region::of(java, &ObjectSet::of(java.tree().root()), Detail::Entries, &Silent).ok()?;
    let share = Share { label: "reachable".to_owned(), ..share(&whole, whole.bytes / DRAWN_PART, DRAWN_LEVELS) };
    let note = "Each bar stands above what it alone keeps alive.".to_owned();
    Some(Section::new("shares", "Retained memory", Body::Shares(share)).with_note(note))
}

fn share(region: &Region, least_bytes: u64, levels: usize) -> Share {
    let drawn = region.parts.iter().filter(|part| levels > 0 && part.bytes >= least_bytes && part.subject.is_some());
    Share {
        label: region.label(),
        bytes: region.bytes,
        parts: drawn.map(|part| share(part, least_bytes, levels - 1)).collect(),
    }
}
