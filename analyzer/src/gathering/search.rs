//! Follows retained memory down the dominator tree to where it spreads out.

use std::cmp::Reverse;

use heapglass_heap::{ClassId, Node, ObjectId, Type};
use rustc_hash::FxHashMap;

use super::members::{Group, Members};
use super::{Container, Gathering};
use crate::java::Java;
use crate::java::collections::Role;

/// Deeper than this, whatever is left is one gathering. Linked structures do not count towards it.
const DEEPEST: usize = 100;
/// So many objects of a class that lead to each other are a structure, not a few wrappers.
const LINKED: u64 = 16;
/// So many big members of one class are what their container is for.
const ALIKE: usize = 4;

/// The search for gatherings of at least `least_bytes`.
#[derive(Clone, Copy, Debug)]
pub struct Search<'a> {
    /// The heap.
    pub java: &'a Java<'a>,
    /// The size from which something is worth naming.
    pub least_bytes: u64,
    /// Whether to leave out what only weak references keep.
    pub strong_only: bool,
}

impl Search<'_> {
    /// The gatherings at and below `top`, the biggest first. No byte is in two of them.
    ///
    /// The time is linear in the size of the subtree at worst.
    pub fn below(&self, top: Node) -> Vec<Gathering> {
        let mut found = self.explore(top, 0);
        found.retain(|gathering| gathering.bytes >= self.least_bytes);
        found.sort_by_key(|gathering| (Reverse(gathering.bytes), gathering.object));
        found
    }

    /// What lies directly under `top` in many small pieces, because several owners share it.
    pub fn shared_under(&self, top: Node) -> Vec<Gathering> {
        let mut found = Vec::new();
        self.credit_crowds(top, &self.members(top, |_, _| false), &mut found);
        found.sort_by_key(|gathering| (Reverse(gathering.bytes), gathering.object));
        found
    }

    /// What a node is made of, without the structure of a container.
    pub(crate) fn contents(&self, node: Node) -> Members {
        let container = self.java.tree().object(node).and_then(|object| self.container(node, object));
        container.map_or_else(|| self.members(node, |_, _| false), |(_, members)| members)
    }

    fn bytes(&self, node: Node) -> u64 {
        if self.strong_only { self.java.tree().strong_bytes(node) } else { self.java.tree().retained_bytes(node) }
    }

    fn members(&self, top: Node, is_part: impl Fn(ObjectId, ClassId) -> bool) -> Members {
        Members::of(self.java, top, self.least_bytes, |node| self.bytes(node), is_part)
    }

    fn explore(&self, node: Node, depth: usize) -> Vec<Gathering> {
        let Some(object) = self.java.tree().object(node) else { return self.explore_plain(node, depth) };
        if depth >= DEEPEST {
            return vec![self.gathering(node, object, Container::Single)];
        }
        let mut found = match self.container(node, object) {
            Some(container) => self.explore_container(container, depth),
            None => self.explore_plain(node, depth),
        };
        if found.is_empty() {
            found.push(self.gathering(node, object, Container::Single));
        }
        found
    }

    /// The object as a collection, an array or a linked structure, if it is one.
    fn container(&self, node: Node, object: ObjectId) -> Option<(Gathering, Members)> {
        if self.java.role(self.java.class_id(object)).is_collection() {
            Some(self.collection(node, object))
        } else if self.java.class_of(object).element == Some(Type::Object) {
            Some(self.array(node, object))
        } else {
            self.linked(node, object)
        }
    }

    fn explore_plain(&self, node: Node, depth: usize) -> Vec<Gathering> {
        let members = self.members(node, |_, _| false);
        let mut found: Vec<Gathering> =
            members.heavy.iter().flat_map(|&child| self.explore(child, depth + 1)).collect();
        self.credit_crowds(node, &members, &mut found);
        found
    }

    /// Big members are followed further, unless they are many alike; the rest stays with the container.
    fn explore_container(&self, (mut own, mut members): (Gathering, Members), depth: usize) -> Vec<Gathering> {
        let (java, heavy, mut found) = (self.java, std::mem::take(&mut members.heavy), Vec::new());
        let typed: Vec<_> = heavy
            .iter()
            .filter_map(|&node| Some((node, java.tree().object(node)?)))
            .map(|(node, it)| (node, it, java.class_id(it)))
            .collect();
        for &(node, object, class) in &typed {
            let alike = typed.iter().filter(|other| other.2 == class).count()
                + members.light.get(&class).map_or(0, |it| it.count as usize);
            let inner = self.explore(node, depth + 1);
            let only_itself = inner.iter().all(|it| it.container == Container::Single);
            let is_usual =
                class != ClassId::CLASS && alike >= ALIKE && self.bytes(node) * ALIKE as u64 <= self.bytes(own.node);
            if is_usual
                || (only_itself && alike > 1 && class != ClassId::CLASS && self.bytes(node) <= self.bytes(own.node) / 2)
            {
                members.add(object, class, self.bytes(node));
            } else {
                own.bytes -= self.bytes(node);
                found.extend(inner);
            }
        }
        if own.container == Container::Array && own.entries < LINKED {
            // A short array is a tuple: what lies directly under it is shared by its elements, not one of them.
            own.bytes -= self.credit_crowds(own.node, &members, &mut found);
        }
        if own.bytes >= self.least_bytes || found.is_empty() {
            self.name_members(&mut own, &members);
            found.push(own);
        }
        found
    }

    fn name_members(&self, own: &mut Gathering, members: &Members) {
        let (java, dominant) = (self.java, members.dominant());
        // Members that something else holds as well are not below the container, so ask it for a few.
        let first_entries = || {
            let objects = java
                .entries(own.object)?
                .take(1000)
                .flat_map(|entry| [entry.key, entry.value.flatten()])
                .flatten()
                .take(8);
            objects.max_by_key(|&object| java.retained(object)).map(|object| java.class_id(object))
        };
        let is_telling = |group: &Group| own.container != Container::Collection || group.count * 100 >= own.entries;
        own.member_class =
            dominant.filter(|it| is_telling(it.1)).map(|it| it.0).or_else(first_entries).or(dominant.map(|it| it.0));
        if own.entries == 0 || own.container == Container::Array {
            own.entries = dominant.map_or(own.entries, |(_, group)| {
                group.count.min(if own.entries == 0 { u64::MAX } else { own.entries })
            });
        }
    }

    fn collection(&self, node: Node, object: ObjectId) -> (Gathering, Members) {
        let java = self.java;
        // Its structure is the wrappers down to the entries, the array there, and nodes of any number.
        let mut wrappers = java.layers(object);
        let core = wrappers[wrappers.len() - 1];
        wrappers.extend(java.backing_array(core));
        let is_known = matches!(java.role(java.class_id(core)), Role::Known(_));
        let members = self.members(node, |part, class| {
            java.role(class) == Role::Part
                || wrappers.contains(&part)
                || (!is_known && (class == java.class_id(core) || java.classes()[class].element == Some(Type::Object)))
        });
        let in_segments = || {
            let segments = java.entries(java.follow(core, "segments")?)?;
            segments.filter_map(|segment| segment.key).map(|segment| java.stated_size(segment)).sum()
        };
        let stated = wrappers.iter().find_map(|&it| java.entry_count(it));
        let entries = stated.or_else(in_segments).or_else(|| java.stated_size(core)).unwrap_or(0);
        (Gathering { entries, ..self.gathering(node, object, Container::Collection) }, members)
    }

    fn array(&self, node: Node, object: ObjectId) -> (Gathering, Members) {
        let entries = self.java.length(object).unwrap_or_default() as u64;
        let members = self.members(node, |_, class| self.java.role(class) == Role::Part);
        (Gathering { entries, ..self.gathering(node, object, Container::Array) }, members)
    }

    /// The structure that starts at this object, if it has many of its own class below it that hold most of its bytes.
    fn linked(&self, node: Node, object: ObjectId) -> Option<(Gathering, Members)> {
        let (java, tree, class) = (self.java, self.java.tree(), self.java.class_id(object));
        let is_link = |other: ClassId| {
            other == class || java.classes()[other].element == Some(Type::Object) || !java.role(other).is_plain()
        };
        // Its own kind must be close by: behind a field, or behind a list of children.
        let near =
            tree.subtree(node).skip(1).take(64).filter_map(|it| tree.object(it)).any(|it| java.class_id(it) == class);
        let heaviest = || tree.biggest(tree.children(node).take(64), 1).pop().and_then(|it| tree.object(it));
        if class == ClassId::CLASS || !(near || heaviest().is_some_and(|it| java.class_id(it) == class)) {
            return None;
        }
        let count = std::cell::Cell::new(1);
        let members = self.members(node, |_, other| {
            count.set(count.get() + u64::from(other == class));
            is_link(other)
        });
        let entries = count.get();
        (entries >= LINKED && entries * 16 >= members.parts)
            .then(|| (Gathering { entries, ..self.gathering(node, object, Container::Linked) }, members))
    }

    /// Credits each big crowd of small children to the collection that paths to it go through. Returns their bytes.
    fn credit_crowds(&self, top: Node, members: &Members, found: &mut Vec<Gathering>) -> u64 {
        let mut crowds: Vec<_> = members
            .light
            .iter()
            .filter(|(_, group)| group.count >= LINKED && group.bytes >= self.least_bytes / 4)
            .collect();
        crowds.sort_by_key(|&(&class, group)| (Reverse(group.bytes), class));
        let mut credited = 0;
        for (&class, group) in crowds {
            let holder =
                self.usual_holder(top, group).and_then(|holder| Some((self.java.tree().node(holder)?, holder)));
            if let Some((node, holder)) = holder {
                let at = found.iter().position(|it| it.object == holder).unwrap_or_else(|| {
                    let (own, _) = if self.java.length(holder).is_some() {
                        self.array(node, holder)
                    } else {
                        self.collection(node, holder)
                    };
                    let inside = found.iter().filter(|it| self.java.tree().dominates(node, it.node)).map(|it| it.bytes);
                    found.push(Gathering { bytes: own.bytes.saturating_sub(inside.sum()), ..own });
                    found.len() - 1
                });
                let gathering = &mut found[at];
                if gathering.shared_bytes == 0 && (group.bytes > gathering.bytes || gathering.member_class.is_none()) {
                    gathering.member_class = Some(class);
                }
                gathering.bytes += group.bytes;
                gathering.shared_bytes += group.bytes;
            } else if let Some(node) =
                self.java.tree().node(group.samples[0]).filter(|_| group.bytes >= self.least_bytes)
            {
                let crowd = self.gathering(node, group.samples[0], Container::Crowd);
                found.push(Gathering { bytes: group.bytes, entries: group.count, member_class: Some(class), ..crowd });
            } else {
                continue;
            }
            credited += group.bytes;
        }
        found.retain(|it| it.shared_bytes == 0 || it.bytes >= self.least_bytes);
        credited
    }

    /// The collection or array below `top` that the paths to most of a crowd go through, if it is long enough.
    fn usual_holder(&self, top: Node, group: &Group) -> Option<ObjectId> {
        const FURTHEST: usize = 64;
        let (java, mut votes) = (self.java, FxHashMap::<ObjectId, usize>::default());
        let samples = &group.samples[group.samples.len().saturating_sub(6)..];
        for &sample in samples {
            let within = |&it: &ObjectId| {
                java.tree().node(it).is_some_and(|node| node != top && java.tree().dominates(top, node))
            };
            let size = |it| java.entry_count(it).or_else(|| Some(java.length(it)? as u64));
            let is_container =
                |&it: &ObjectId| java.role(java.class_id(it)).is_collection() || java.class_of(it).element.is_some();
            let mut path = java.path_to_root(sample).skip(1).take(FURTHEST).take_while(within).peekable();
            let Some(mut holder) =
                path.by_ref().filter(is_container).find(|&it| size(it).is_some_and(|size| size * 8 >= group.count))
            else {
                continue;
            };
            while let Some(outer) = path.next_if(|&it| {
                !java.role(java.class_id(it)).is_plain() && size(it).is_none_or(|size| size * 8 >= group.count)
            }) {
                holder = if java.role(java.class_id(outer)).is_collection() { outer } else { holder };
            }
            *votes.entry(holder).or_default() += 1;
        }
        votes
            .into_iter()
            .max_by_key(|&(holder, count)| (count, holder))
            .filter(|(_, count)| count * 3 >= samples.len())
            .map(|it| it.0)
    }

    fn gathering(&self, node: Node, object: ObjectId, container: Container) -> Gathering {
        Gathering { object, node, container, bytes: self.bytes(node), shared_bytes: 0, entries: 0, member_class: None }
    }
}
