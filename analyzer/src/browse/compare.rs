//! Two open dumps, compared.

use heapglass_heap::ClassId;
use heapglass_report::{Body, Fact, Row};
use rustc_hash::FxHashMap;

use super::{Item, Listing, Subject};
use crate::census::Census;
use crate::diff::Diff;
use crate::java::{Java, names};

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
        let diff = if is_other_earlier { Diff::new(&theirs, &ours) } else { Diff::new(&ours, &theirs) };
        let [summary, holders, classes] = diff.sections(usize::MAX);

        let by_name: FxHashMap<String, ClassId> =
            own.classes().iter().map(|(id, it)| (names::stable(&it.name), id)).collect();
        let mut class_subjects = diff.classes.iter().map(|it| by_name.get(it.name).copied().map(Subject::Class));
        let mut holder_subjects =
            diff.holders.iter().map(|it| Some(Subject::of(own, ours.holders.get(it.name)?.object?)));
        Self {
            is_other_earlier,
            facts: if let Body::Facts(facts) = summary.body { facts } else { Vec::new() },
            holders: Listing::of_section(holders, |row: Row| Item::new(row.cells, holder_subjects.next().flatten()))
                .if_empty("No sizeable collection changed between the two dumps."),
            classes: Listing::of_section(classes, |row: Row| Item::new(row.cells, class_subjects.next().flatten()))
                .if_empty("Every class has the same objects and bytes in both dumps."),
        }
    }
}
