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
    pub points: Vec<AccumulationPoint>,
}

/// The `count` biggest retainers.
pub fn top(java: &Java<'_>, count: usize) -> Vec<Retainer> {
    let tree = java.tree();
    let follow = |node| Retainer { node, points: search_in(java, node).below(node) };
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

/// The retainers of one class that are too small to be listed by themselves.
#[derive(Clone, Copy, Debug)]
pub struct Lesser {
    /// Their class.
    pub class: ClassId,
    /// How many they are.
    pub count: u64,
    /// What they retain.
    pub bytes: u64,
}

/// All retainers but `top`, by class, the biggest first.
pub fn lesser(java: &Java<'_>, top: &[Retainer]) -> Vec<Lesser> {
    let tree = java.tree();
    let mut by_class: Vec<Lesser> =
        java.classes().iter().map(|(class, _)| Lesser { class, count: 0, bytes: 0 }).collect();
    let least_listed = top.last().map_or(u64::MAX, |retainer| tree.retained_bytes(retainer.node));
    tree.descend(tree.root(), |node| {
        let bytes = tree.retained_bytes(node);
        let is_listed = bytes >= least_listed && top.iter().any(|retainer| retainer.node == node);
        if !is_listed {
            let group = &mut by_class[tree.object(node).map_or(ClassId::CLASS, |object| java.class_id(object)).index()];
            group.count += 1;
            group.bytes += bytes;
        }
        false
    });
    by_class.retain(|group| group.count > 0);
    by_class.sort_by_key(|group| std::cmp::Reverse(group.bytes));
    by_class
}
