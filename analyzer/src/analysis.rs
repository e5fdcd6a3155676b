//! The first answer on a dump: its facts, its leaks and its biggest retainers.

use heapglass_heap::Progress;
use heapglass_report::Section;

use crate::gathering::Gathering;
use crate::java::Java;
use crate::leaks::{self, Finding};
use crate::overview::Overview;
use crate::retainers::{self, Retainer};
use crate::shares;

/// All that `heapglass analyze` works out.
#[derive(Clone, Debug)]
pub struct Analysis {
    /// The totals.
    pub overview: Overview,
    /// The leaks.
    pub findings: Vec<Finding>,
    /// The keys that the search did and did not check for changes.
    pub keys: leaks::KeyChecks,
    /// The biggest retainers.
    pub top: Vec<Retainer>,
    /// Big crowds of small retainers.
    pub shared: Vec<Gathering>,
}

impl Analysis {
    /// Finds the `top` retainers of `java`, and beside that the leaks of `strong`: the same dump, and the same heap
    /// unless `java` counts every reference as an owner.
    pub fn of(
        java: &Java<'_>,
        strong: &Java<'_>,
        search: &mut leaks::Options,
        top: usize,
        progress: &dyn Progress,
    ) -> Result<Self, leaks::Error> {
        let (found, (overview, top, shared)) = rayon::join(
            || leaks::find(strong, search, progress),
            || (Overview::of(java), retainers::top(java, top), retainers::shared(java)),
        );
        let leaks::Found { findings, keys } = found?;
        Ok(Self { overview, findings, keys, top, shared })
    }

    /// The report around `verdicts`, which are the findings as a gate judges them.
    pub fn sections(&self, java: &Java<'_>, verdicts: Vec<Section>, can_draw: bool) -> Vec<Section> {
        let mut sections = vec![self.overview.section(java)];
        sections.extend(verdicts);
        sections.extend(can_draw.then(|| shares::section(java)));
        sections.push(retainers::section(java, &self.top));
        sections.push(retainers::shared_section(java, &self.shared));
        sections.push(self.overview.unreachable_section(java));
        sections.push(self.keys.section());
        sections
    }
}
