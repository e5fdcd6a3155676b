//! The objects that retain most, each followed down to where its memory gathers.

use heapglass_heap::{ClassId, Node};
use heapglass_java::Java;

use crate::accumulation::{AccumulationPoint, Finder};

/// An accumulation point is looked for if it has this part of its retainer.
const FOUND_PART: u64 = 64;

/// A child of the dominator tree's top.
#[derive(Clone, Debug)]
pub struct Retainer {
    /// Its node.
    pub node: Node,
    /// Its accumulation points, the biggest first.
    pub gatherings: Vec<AccumulationPoint>,
}

/// The `count` biggest retainers.
pub fn top(java: &Java<'_>, count: usize) -> Vec<Retainer> {
    let tree = java.tree();
    let follow = |node| Retainer { node, gatherings: search_in(java, node).below(node) };
    tree.biggest(tree.children(tree.root()), count).into_iter().map(follow).collect()
}

/// Big crowds of small retainers: memory that several roots share, so that no one object accounts for it.
pub fn shared(java: &Java<'_>) -> Vec<AccumulationPoint> {
    let mut crowds = search_in(java, java.tree().root()).shared_under(java.tree().root());
    // Classes are at the top because they are roots, not because they are shared.
    crowds.retain(|crowd| java.class_id(crowd.object) != ClassId::CLASS);
    crowds
}

fn search_in<'a>(java: &'a Java<'a>, node: Node) -> Finder<'a> {
    Finder { java, least_bytes: java.tree().retained_bytes(node).div_ceil(FOUND_PART), strong_only: false }
}
