//! Two open dumps, compared.

use heapglass_heap::ClassId;
use heapglass_java::{Java, Subject, names};
use heapglass_memory::census::Census;
use heapglass_memory::diff::Diff;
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
        let [ours, theirs] = Census::of_both(own, other);
        let is_other_earlier = other.header().timestamp_millis <= own.header().timestamp_millis;
        let changes = if is_other_earlier { Diff::new(&theirs, &ours) } else { Diff::new(&ours, &theirs) };
        let classes: FxHashMap<String, ClassId> =
            own.classes().iter().map(|(id, class)| (names::stable(&class.name), id)).collect();
        Self {
            is_other_earlier,
            facts: diff::facts(&changes),
            holders: diff::holders(&changes, |change| Some(Subject::of(own, ours.holders.get(change.name)?.object?))),
            classes: diff::classes(&changes, |change| classes.get(change.name).copied().map(Subject::Class)),
        }
    }
}
