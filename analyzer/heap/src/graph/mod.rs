//! The object graph, as compressed rows.

mod build;
mod rows;
mod starts;
mod visit;
mod weak;

pub(crate) use self::build::build;
use self::starts::Starts;
use self::weak::WeakCounts;
use crate::ObjectId;
use crate::storage::Column;
use crate::storage::mapping::prefetch;

/// Every reference of a heap, without the names of fields. petgraph's traversals run on it as it is.
///
/// An object's row holds its class too, unless that is a root: such an edge changes no path and no dominator,
/// and most objects have one.
#[derive(Debug)]
pub struct Graph {
    starts: Starts,
    targets: Column<ObjectId>,
    weak_counts: WeakCounts,
}

impl Graph {
    /// The number of objects.
    pub fn object_count(&self) -> usize {
        self.starts.row_count()
    }

    /// What an object refers to, in no particular order.
    pub fn targets(&self, object: ObjectId) -> &[ObjectId] {
        self.rows().all(object)
    }

    #[inline]
    pub(crate) fn rows(&self) -> Rows<'_> {
        Rows { starts: self.starts.view(), targets: &self.targets, weak_counts: &self.weak_counts }
    }
}

/// The graph's slices, taken once for a long loop.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Rows<'a> {
    starts: starts::View<'a>,
    targets: &'a [ObjectId],
    weak_counts: &'a WeakCounts,
}

impl<'a> Rows<'a> {
    #[inline(always)]
    pub fn all(&self, object: ObjectId) -> &'a [ObjectId] {
        &self.targets[self.starts.row(object.index())]
    }

    /// The weak targets and the strong ones.
    #[inline(always)]
    pub fn split(&self, object: ObjectId) -> (&'a [ObjectId], &'a [ObjectId]) {
        self.all(object).split_at(self.weak_counts.of(object))
    }

    /// The objects that have weak targets, in order.
    pub fn weak_referrers(self) -> impl Iterator<Item = ObjectId> {
        self.weak_counts.referrers()
    }

    /// Starts fetching where an object's row is.
    #[inline]
    pub fn prefetch_start(&self, object: ObjectId) {
        self.starts.prefetch(object.index());
    }

    /// Starts fetching an object's row without waiting to learn where it is.
    /// This halves the time of a search that jumps about at random.
    #[inline]
    pub fn prefetch_row_blindly(&self, object: ObjectId) {
        let estimate = self.starts.estimate(object.index());
        prefetch(self.targets, estimate.wrapping_sub(6));
        prefetch(self.targets, estimate + 10);
    }

    /// Starts fetching an object's row; best a while after [`prefetch_start`](Self::prefetch_start).
    #[inline]
    pub fn prefetch_row(&self, object: ObjectId) {
        prefetch(self.targets, self.starts.row(object.index()).start);
    }
}
