//! The object graph, as compressed rows.

mod build;
mod visit;

pub(crate) use self::build::build;
use crate::ObjectId;
use crate::storage::mapping::prefetch;
use crate::storage::{Carries, Column};

const MILESTONE: usize = 256;

/// Every reference of a heap, without the names of fields. petgraph's traversals run on it as it is.
///
/// An object's row holds its class too, unless that is a root: such an edge changes no path and no dominator,
/// and most objects have one.
#[derive(Debug)]
pub struct Graph {
    starts: Column<u32>,
    start_carries: Carries,
    targets: Column<ObjectId>,
    /// Two bits an object: how many targets at the front of its row are weak.
    weak_counts: Column<u8>,
    /// Where every [`MILESTONE`]th row starts, and where the last one ends.
    milestones: Vec<usize>,
}

impl Graph {
    /// The number of objects.
    pub fn object_count(&self) -> usize {
        self.starts.len() - 1
    }

    /// What an object refers to, in no particular order.
    pub fn targets(&self, object: ObjectId) -> &[ObjectId] {
        self.rows().all(object)
    }

    #[inline]
    pub(crate) fn rows(&self) -> Rows<'_> {
        Rows {
            starts: &self.starts,
            carries: &self.start_carries,
            targets: &self.targets,
            weak_counts: &self.weak_counts,
            milestones: &self.milestones,
        }
    }
}

/// The graph's slices, taken once for a long loop.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Rows<'a> {
    starts: &'a [u32],
    carries: &'a Carries,
    targets: &'a [ObjectId],
    weak_counts: &'a [u8],
    milestones: &'a [usize],
}

impl<'a> Rows<'a> {
    #[inline(always)]
    pub fn all(&self, object: ObjectId) -> &'a [ObjectId] {
        let (start, end) = (self.starts[object.index()], self.starts[object.index() + 1]);
        &self.targets[self.carries.widen(object.index(), start) as usize..][..end.wrapping_sub(start) as usize]
    }

    #[inline]
    pub fn weak_count(&self, object: ObjectId) -> usize {
        usize::from(self.weak_counts[object.index() / 4] >> (object.index() % 4 * 2) & 3)
    }

    /// The weak targets and the strong ones.
    #[inline]
    pub fn split(&self, object: ObjectId) -> (&'a [ObjectId], &'a [ObjectId]) {
        self.all(object).split_at(self.weak_count(object))
    }

    /// The objects that have weak targets, in order.
    pub fn weak_referrers(self) -> impl Iterator<Item = ObjectId> {
        let groups = self.weak_counts.iter().enumerate().filter(|(_, counts)| **counts != 0);
        let candidates = groups.flat_map(|(group, _)| (0..4).map(move |nth| ObjectId(group as u32 * 4 + nth)));
        candidates.filter(move |&object| self.weak_count(object) > 0)
    }

    /// Starts fetching where an object's row is.
    #[inline]
    pub fn prefetch_start(&self, object: ObjectId) {
        prefetch(self.starts, object.index());
    }

    /// Starts fetching an object's row without waiting to learn where it is: rows near each other in the file are
    /// alike, so its place can be estimated. This halves the time of a search that jumps about at random.
    #[inline]
    pub fn prefetch_row_blindly(&self, object: ObjectId) {
        let (block, within) = (object.index() / MILESTONE, object.index() % MILESTONE);
        let (start, end) = (self.milestones[block], self.milestones[block + 1]);
        let estimate = start + (end - start) * within / MILESTONE;
        prefetch(self.targets, estimate.wrapping_sub(6));
        prefetch(self.targets, estimate + 10);
    }

    /// Starts fetching an object's row; best a while after [`prefetch_start`](Self::prefetch_start).
    #[inline]
    pub fn prefetch_row(&self, object: ObjectId) {
        prefetch(self.targets, self.carries.widen(object.index(), self.starts[object.index()]) as usize);
    }
}
