//! Follows retained memory down the dominator tree to where it spreads out.

use std::cmp::Reverse;

use heapglass_heap::{ClassId, HeapRecord, Node, ObjectId};
use heapglass_java::Java;
use rustc_hash::FxHashMap;

use super::members::{ClassMembers, Members};
use super::{AccumulationPoint, Container, MANY};

/// Deeper than this, what is left is a chain of containers. A linked structure is one step, however long.
const DEEPEST: usize = 100;
/// So many members of one class, none retaining more than one in so many of the bytes, are ordinary entries.
const ALIKE: u64 = 4;

/// The search for accumulation points of at least `least_bytes`.
#[derive(Clone, Copy, Debug)]
pub struct Finder<'a> {
    /// The heap.
    pub java: &'a Java<'a>,
    /// The size from which something is worth naming.
    pub least_bytes: u64,
    /// Whether to leave out what only weak references keep.
    pub strong_only: bool,
}

impl Finder<'_> {
    /// The accumulation points at and below `top`, the biggest first. No byte is in two of them.
    pub fn below(&self, top: Node) -> Vec<AccumulationPoint> {
        self.worth_naming(self.explore(top, 0))
    }

    /// What lies directly under `top` in many small pieces, because several owners share it.
    pub fn shared_under(&self, top: Node) -> Vec<AccumulationPoint> {
        let mut found = Vec::new();
        self.credit_crowds(top, &mut self.members(top, |_, _| false), false, &mut found);
        self.worth_naming(found)
    }

    fn worth_naming(&self, mut found: Vec<AccumulationPoint>) -> Vec<AccumulationPoint> {
        found.retain(|point| point.bytes >= self.least_bytes);
        found.sort_by_key(|point| (Reverse(point.bytes), point.object));
        found
    }

    fn bytes(&self, node: Node) -> u64 {
        if self.strong_only { self.java.tree().strong_bytes(node) } else { self.java.tree().retained_bytes(node) }
    }

    pub(crate) fn members(&self, top: Node, is_part: impl Fn(ObjectId, ClassId) -> bool) -> Members {
        // Few subtrees have anything weakly held in them, and asking costs a search for each member.
        let tree = self.java.tree();
        let has_weak = self.bytes(top) < tree.retained_bytes(top);
        let bytes_of = |node| if has_weak { tree.strong_bytes(node) } else { tree.retained_bytes(node) };
        Members::of(self.java, top, self.least_bytes, bytes_of, is_part)
    }

    pub(crate) fn point(&self, node: Node, object: ObjectId, container: Container) -> AccumulationPoint {
        AccumulationPoint {
            object,
            node,
            container,
            bytes: self.bytes(node),
            shared_bytes: 0,
            entries: 0,
            member: None,
        }
    }

    fn explore(&self, node: Node, depth: usize) -> Vec<AccumulationPoint> {
        let java = self.java;
        let tree = self.java.tree();
        let Some(object) = tree.object(node) else { return self.explore_plain(node, depth) };
        let is_own_kind = |other| java.class_id(other) == java.class_id(object);
        let chain = |entries| vec![AccumulationPoint { entries, ..self.point(node, object, Container::Linked) }];
        if depth >= DEEPEST {
            let objects = tree.subtree(node).filter_map(|below| tree.object(below));
            return chain(objects.filter(|&other| is_own_kind(other)).count() as u64);
        }
        let found = match self.container(node, object) {
            Some(container) => self.explore_container(container, depth),
            None => self.explore_plain(node, depth),
        };
        match &found[..] {
            [] => vec![self.point(node, object, Container::Single)],
            [only]
                if only.container == Container::Linked
                    && only.node != node
                    && only.member.is_none()
                    && is_own_kind(only.object) =>
            {
                chain(only.entries + 1)
            }
            _ => found,
        }
    }

    fn explore_plain(&self, node: Node, depth: usize) -> Vec<AccumulationPoint> {
        let mut members = self.members(node, |_, _| false);
        let mut found = members.heavy.iter().flat_map(|&child| self.explore(child, depth + 1)).collect();
        self.credit_crowds(node, &mut members, false, &mut found);
        found
    }

    /// Big members are followed further, unless they are many alike; the rest stays with the container.
    fn explore_container(
        &self,
        (mut own, mut members): (AccumulationPoint, Members),
        depth: usize,
    ) -> Vec<AccumulationPoint> {
        let java = self.java;
        let whole = own.bytes;
        let mut found = Vec::new();
        let heavy: Vec<_> = std::mem::take(&mut members.heavy)
            .into_iter()
            .filter_map(|node| Some((node, java.tree().object(node)?)))
            .collect();
        let mut counts: FxHashMap<ClassId, u64> =
            members.light.iter().map(|(&class, group)| (class, group.count)).collect();
        for &(_, object) in &heavy {
            *counts.entry(java.class_id(object)).or_default() += 1;
        }
        for (node, object) in heavy {
            let class = java.class_id(object);
            let bytes = self.bytes(node);
            // Classes and loaders are never alike: each has static fields with names of their own.
            let has_statics = class == ClassId::CLASS || java.is_loader(class);
            let is_usual = !has_statics && counts[&class] >= ALIKE && bytes * ALIKE <= whole;
            let inner = if is_usual { Vec::new() } else { self.explore(node, depth + 1) };
            let is_blob = !has_statics
                && counts[&class] > 1
                && bytes <= whole / 2
                && inner.iter().all(|it| it.container == Container::Single);
            if is_usual || is_blob {
                members.add(object, class, bytes);
            } else {
                own.bytes -= bytes;
                found.extend(inner);
            }
        }
        // A short array is a tuple: what lies directly under it is shared by its elements, not one of them.
        let has_entries = own.container != Container::Array || own.entries >= MANY;
        own.bytes -= self.credit_crowds(own.node, &mut members, has_entries, &mut found);
        if own.bytes >= self.least_bytes || found.is_empty() {
            self.name_members(&mut own, &members);
            found.push(own);
        }
        found
    }

    pub(crate) fn name_members(&self, own: &mut AccumulationPoint, members: &Members) {
        // A class with far fewer or far more members than the collection has entries is not its key or value class.
        let is_counted = own.container == Container::Collection && own.entries > 0;
        let entries = self.java.entries(own.object).into_iter().flatten().take(1000);
        let first: Vec<ObjectId> =
            entries.flat_map(|entry| [entry.key, entry.value.flatten()]).flatten().take(16).collect();
        let likely = members
            .dominant(|group| !is_counted || (group.count * 100 >= own.entries && group.count <= 2 * own.entries));
        // What the entries share among themselves lies directly below the container too, but is no entry.
        let is_entry = |(_, group): &(ClassId, &ClassMembers)| {
            let before = self.java.path_to_root(group.typical()).nth(1).map(|before| self.java.class_id(before));
            first.is_empty() || before.is_none_or(|class| !self.java.role(class).is_plain() || self.is_array(class))
        };
        let likely = likely.filter(is_entry);
        // Members that something else holds as well are not below the container, so ask it for a few.
        let first_entries = || {
            let biggest = first.iter().copied().max_by_key(|&object| self.java.retained(object));
            biggest.map(|object| (self.java.class_id(object), object))
        };
        let named = |(class, group): (ClassId, &ClassMembers)| (class, group.typical());
        own.member = likely.map(named).or_else(first_entries).or_else(|| members.dominant(|_| true).map(named));
        match likely {
            Some((_, group)) if own.entries == 0 && self.java.entry_count(own.object).is_none() => {
                own.entries = group.count;
            }
            Some((_, group)) if own.container == Container::Array => own.entries = own.entries.min(group.count),
            None if own.container == Container::Array => {
                if let Some(HeapRecord::ObjectArray(array)) = self.java.record(own.object) {
                    own.entries = array.elements().filter(|&address| address != 0).count() as u64;
                }
            }
            _ => {}
        }
    }
}
