//! Why objects are alive: the paths to one object, or the merged paths to many.

pub mod merged;

use heapglass_heap::{Error, ObjectId, Progress};
use heapglass_java::{Java, RootPath};

use crate::votes::voters;

/// So many referrers are compared, by so much of their paths. One object may have millions, at any depth.
const COMPARED_REFERRERS: usize = 2000;
const COMPARED_STEPS: usize = 500;

/// Up to `count` paths to an object, each through a different referrer: the best first, then by length.
pub fn paths(java: &Java<'_>, object: ObjectId, count: usize, progress: &dyn Progress) -> Result<Vec<RootPath>, Error> {
    let tree = java.tree();
    let Some(node) = tree.node(object) else { return Ok(Vec::new()) };
    if java.path_to_root(object).next().is_none() {
        return Ok(Vec::new());
    }
    let best = java.path_to_root(object).nth(1);
    let mut others = if count > 1 { java.referrers(object, progress)? } else { Vec::new() };
    others.retain(|&other| {
        Some(other) != best && tree.node(other).is_some_and(|referrer| !tree.dominates(node, referrer))
    });
    others.truncate(COMPARED_REFERRERS);
    others.sort_by_cached_key(|&referrer| java.path_to_root(referrer).take(COMPARED_STEPS).count());
    let is_a_way_in = |&referrer: &ObjectId| {
        java.path_to_root(referrer).next().is_some() && java.path_to_root(referrer).all(|step| step != object)
    };
    let through = |referrer| java.root_path_along([object].into_iter().chain(java.path_to_root(referrer)));
    let other_paths = others.into_iter().filter(is_a_way_in).map(through);
    Ok([java.root_path(object)].into_iter().chain(other_paths).take(count).collect())
}

/// One of some objects, if most of them have another holder besides the one on their best path.
pub fn typical_shared(java: &Java<'_>, objects: &[ObjectId]) -> Option<ObjectId> {
    let is_shared =
        |&object: &ObjectId| java.path_to_root(object).nth(1).is_some_and(|before| !java.owns(before, object));
    let shared: Vec<ObjectId> = voters(objects).filter(is_shared).collect();
    shared.get(shared.len() / 2).copied().filter(|_| 2 * shared.len() > voters(objects).count())
}
