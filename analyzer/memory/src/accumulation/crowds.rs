//! Many small objects that several owners share, so that the dominator tree puts them above all of those.
//!
//! Their best paths tell which collection to credit them to.

use std::cmp::Reverse;

use heapglass_heap::{ClassId, Node, ObjectId};
use rustc_hash::FxHashMap;

use super::members::{ClassMembers, Members};
use super::{AccumulationPoint, Container, Finder, MANY};

/// How far a path is followed up from an object to its collection.
const FURTHEST: usize = 64;

impl Finder<'_> {
    /// Takes each big crowd out of `members` that belongs to a collection below `top`, and credits it to that.
    /// If `top` has no entries of its own, a crowd that belongs to none becomes an accumulation point by itself.
    pub(super) fn credit_crowds(
        &self,
        top: Node,
        members: &mut Members,
        has_entries: bool,
        found: &mut Vec<AccumulationPoint>,
    ) -> u64 {
        let is_crowd = |group: &ClassMembers| group.count >= MANY && group.bytes >= self.least_bytes / 4;
        let mut crowds: Vec<_> = members
            .light
            .iter()
            .filter(|(_, group)| is_crowd(group))
            .map(|(&class, group)| (Reverse(group.bytes), class))
            .collect();
        crowds.sort_unstable();
        let mut credited = 0;
        for (Reverse(bytes), class) in crowds {
            let group = &members.light[&class];
            let is_placed = match self.usual_holder(top, group, has_entries) {
                Some(holder) => self.credit(holder, class, group, found).is_some(),
                None if has_entries || bytes < self.least_bytes => false,
                None => match self.crowd(class, group) {
                    Some(crowd) => {
                        found.push(crowd);
                        true
                    }
                    None => false,
                },
            };
            if is_placed {
                members.light.remove(&class);
                credited += bytes;
            }
        }
        credited
    }

    fn credit(
        &self,
        holder: ObjectId,
        class: ClassId,
        group: &ClassMembers,
        found: &mut Vec<AccumulationPoint>,
    ) -> Option<()> {
        let tree = self.java.tree();
        let node = tree.node(holder)?;
        if found.iter().all(|it| it.object != holder) {
            let (own, _) = self.container(node, holder)?;
            let inside: u64 =
                found.iter().filter(|point| tree.dominates(node, point.node)).map(|point| point.bytes).sum();
            found.push(AccumulationPoint { bytes: own.bytes.saturating_sub(inside), ..own });
        }
        let point = found.iter_mut().find(|it| it.object == holder)?;
        if point.shared_bytes == 0 && (group.bytes > point.bytes || point.member.is_none()) {
            point.member = Some((class, group.typical()));
        }
        point.bytes += group.bytes;
        point.shared_bytes += group.bytes;
        Some(())
    }

    /// If each is reached from another, they are a list that is held at both ends.
    fn crowd(&self, class: ClassId, group: &ClassMembers) -> Option<AccumulationPoint> {
        let java = self.java;
        let typical = group.typical();
        let first = java.path_to_root(typical).take_while(|&step| java.class_id(step) == class).skip(1).last();
        let (object, container) = first.map_or((typical, Container::Crowd), |first| (first, Container::Linked));
        Some(AccumulationPoint {
            bytes: group.bytes,
            entries: group.count,
            ..self.point(java.tree().node(object)?, object, container)
        })
    }

    /// The collection or array below `top` that the paths to most of a crowd go through, if it is long enough.
    /// With `behind_member`, only one that lies behind a plain object, and so is no part of `top` itself.
    fn usual_holder(&self, top: Node, group: &ClassMembers, behind_member: bool) -> Option<ObjectId> {
        let java = self.java;
        let mut votes = FxHashMap::<ObjectId, usize>::default();
        let samples = group.spread_samples();
        let is_below = |&object: &ObjectId| {
            java.tree().node(object).is_some_and(|node| node != top && java.tree().dominates(top, node))
        };
        let is_long = |object| {
            java.entry_count(object).or_else(|| Some(java.length(object)? as u64)).map(|size| size * 8 >= group.count)
        };
        let role = |object| java.role(java.class_id(object));
        for &sample in samples {
            let mut path = java.path_to_root(sample).skip(1).take(FURTHEST).take_while(is_below).peekable();
            let Some(mut holder) = path.find(|&step| is_long(step) == Some(true)) else { continue };
            while let Some(outer) = path.next_if(|&step| !role(step).is_plain() && is_long(step) != Some(false)) {
                if role(outer).is_collection() {
                    holder = outer;
                }
            }
            if !behind_member || path.any(|step| role(step).is_plain() && !self.is_array(java.class_id(step))) {
                *votes.entry(holder).or_default() += 1;
            }
        }
        let (holder, count) = votes.into_iter().max_by_key(|&(holder, count)| (count, holder))?;
        (count * 3 >= samples.len()).then_some(holder)
    }
}
