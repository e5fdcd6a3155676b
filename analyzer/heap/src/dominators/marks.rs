//! A byte of state for each object.

use crate::error::Result;
use crate::objects::ObjectId;
use crate::storage::mapping::prefetch;
use crate::storage::{Column, Storage};

/// Something refers to it.
const REFERRED: u8 = 1;
/// It has several referrers, or must have a number for another reason.
pub(super) const SHARED: u8 = 2;
pub(super) const VISITED: u8 = 4;
/// A root: the tree's top dominates it, whatever else refers to it.
pub(super) const ROOT: u8 = 8;
/// Its row starts with weak targets that the walk must leave for later.
pub(super) const HAS_WEAK: u8 = 16;
/// A shared object that no root holds strongly.
pub(super) const SECOND_ROUND: u8 = 64;
/// Seen in the search for what lost roots held.
pub(super) const SURVEYED: u8 = 32;

#[derive(Debug)]
pub(crate) struct Marks(pub(super) Column<u8>);

impl Marks {
    pub fn new(objects: usize, storage: &Storage) -> Result<Self> {
        storage.column(objects).map(Self)
    }

    /// Counts a referrer for each of `targets`, up to two.
    pub fn count_referrers(&mut self, targets: &[ObjectId]) {
        let marks = &mut *self.0;
        for (at, target) in targets.iter().enumerate() {
            prefetch(marks, targets.get(at + 48).unwrap_or(target).index());
            let mark = &mut marks[target.index()];
            *mark = (*mark << 1 | REFERRED) & (REFERRED | SHARED);
        }
    }
}
