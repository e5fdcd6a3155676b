//! What some objects retain together. That is more than each does alone, where only they share something.

use heapglass_heap::{Error, Link, ObjectId, Ownership, Progress};
use heapglass_java::Java;

/// The reachable objects that the roots do not reach without these. It walks the rest of the heap.
pub fn retained_set(java: &Java<'_>, objects: &[ObjectId], progress: &dyn Progress) -> Result<Vec<ObjectId>, Error> {
    #[derive(Clone, Copy, PartialEq, Eq)]
    enum Mark {
        Unseen,
        Removed,
        Reached,
    }
    let tree = java.tree();
    let mut marks = vec![Mark::Unseen; java.objects().len()];
    for object in objects {
        marks[object.index()] = Mark::Removed;
    }
    let lost = tree.stand_in().into_iter().flat_map(|node| tree.children(node)).filter_map(|node| tree.object(node));
    let mut pending: Vec<_> = java.roots().iter().map(|&(object, _)| object).chain(lost).collect();
    let mut steps = 0u64;
    while let Some(object) = pending.pop() {
        if marks[object.index()] != Mark::Unseen {
            continue;
        }
        marks[object.index()] = Mark::Reached;
        let is_alive = java.is_alive(object);
        java.for_each_reference(object, |link, target| {
            let is_strong = is_alive && !matches!(link, Link::Weak(..));
            let shares_nothing = !is_strong && java.ownership() == Ownership::Strong && java.is_alive(target);
            if marks[target.index()] == Mark::Unseen && !shares_nothing {
                pending.push(target);
            }
        });
        steps += 1;
        if steps.is_multiple_of(1 << 16) {
            progress.step(steps)?;
        }
    }
    Ok(java.objects().filter(|&object| marks[object.index()] != Mark::Reached && java.is_reachable(object)).collect())
}
