//! Two open dumps, compared.

use heapglass_heap::{ClassId, Progress};
use heapglass_java::{Subject, names};
use heapglass_memory::diff::Diff;
use heapglass_report::Fact;
use rustc_hash::FxHashMap;

use super::Dump;
use super::investigation::Error;
use crate::dump::diff;
use crate::rows::Listing;

/// What changed from the earlier of two dumps to the later.
#[derive(Clone, Debug)]
pub struct Comparison {
    /// The totals.
    pub facts: Vec<Fact>,
    /// The holders, the one that grew most first.
    pub holders: Listing,
    /// The classes.
    pub classes: Listing,
}

impl Comparison {
    /// Compares by the dumps' dates. The rows' subjects are in `own`, whichever of the two that is.
    pub fn of(own: &Dump, other: &Dump, progress: &dyn Progress) -> Result<Self, Error> {
        progress.begin("Comparing", 3);
        let theirs = other.figures(progress)?;
        progress.reach(1);
        let ours = own.figures(progress)?;
        progress.reach(2);
        let is_other_earlier = other.millis() <= own.millis();
        let changes = Diff::new(&if is_other_earlier { [theirs, ours] } else { [ours, theirs] });
        let own = &own.java(None)?;
        let classes: FxHashMap<String, ClassId> =
            own.classes().iter().map(|(id, class)| (names::stable(&class.name), id)).collect();
        Ok(Self {
            facts: diff::facts(&changes),
            holders: diff::holders(&changes, |line| Some(Subject::of(own, *ours.objects.get(&line.main)?))),
            classes: diff::classes(&changes, |change| classes.get(&change.name).copied().map(Subject::Class)),
        })
    }
}
