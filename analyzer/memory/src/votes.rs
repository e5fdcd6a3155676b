//! What is usual among many objects, by a sample of them.

use std::collections::BTreeMap;

use heapglass_heap::ObjectId;

/// The largest size of a sample.
const VOTERS: usize = 200;

/// An even sample of some objects.
pub fn voters(objects: &[ObjectId]) -> impl Iterator<Item = ObjectId> {
    objects.iter().copied().step_by(objects.len().div_ceil(VOTERS).max(1))
}

/// The item that occurs most often.
pub fn commonest<T: Ord>(items: impl IntoIterator<Item = T>) -> Option<T> {
    let mut counts = BTreeMap::<T, u64>::new();
    for item in items {
        *counts.entry(item).or_default() += 1;
    }
    counts.into_iter().max_by_key(|(_, count)| *count).map(|(item, _)| item)
}
