//! Two open dumps, compared.

use heapglass_heap::ClassId;
use heapglass_java::{Java, Subject, names};
use heapglass_memory::diff::{Diff, Figures};
use heapglass_report::Fact;
use rustc_hash::FxHashMap;

use crate::dump::diff;
use crate::rows::Listing;

/// What changed from the earlier of two dumps to the later.
#[derive(Clone, Debug)]
pub struct Comparison {
    /// Whether the other dump is the earlier one.
    pub is_other_earlier: bool,
    /// The totals.
    pub facts: Vec<Fact>,
    /// The holders, the one that grew most first.
    pub holders: Listing,
    /// The classes.
    pub classes: Listing,
}

impl Comparison {
    /// Compares by the dumps' dates. The rows' subjects are in `own`, whichever of the two that is.
    pub fn of(own: &Java<'_>, other: &Java<'_>) -> Self {
        // One at a time, so that only one heap's index is in memory.
        let theirs = Figures::of(other);
        other.release();
        let ours = Figures::of(own);
        let is_other_earlier = other.header().timestamp_millis <= own.header().timestamp_millis;
        let changes = Diff::new(&if is_other_earlier { [&theirs, &ours] } else { [&ours, &theirs] });
        let classes: FxHashMap<String, ClassId> =
            own.classes().iter().map(|(id, class)| (names::stable(&class.name), id)).collect();
        Self {
            is_other_earlier,
            facts: diff::facts(&changes),
            holders: diff::holders(&changes, |line| Some(Subject::of(own, *ours.objects.get(&line.main)?))),
            classes: diff::classes(&changes, |change| classes.get(&change.name).copied().map(Subject::Class)),
        }
    }
}
