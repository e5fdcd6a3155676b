//! Sets of objects in the dominator tree, which the tree by class and the treemap both open.

use std::cmp::Reverse;

use heapglass_heap::{ClassId, Node};
use heapglass_java::Java;
use heapglass_java::collections::Descent;
use rayon::prelude::*;
use rustc_hash::FxHashMap;

/// A node, or the objects that some classes lead to from it. It is a short recipe, however many they are.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct ObjectSet {
    top: Node,
    /// Each step takes the children of a class that retain less than so many bytes.
    steps: Vec<(ClassId, u64)>,
}

/// What some nodes own. A collection's insides count as part of it. So does an object below one of its own class,
/// so that lists do not nest.
#[derive(Debug, Default)]
pub struct Parts {
    /// What the nodes retain.
    pub bytes: u64,
    /// The children that are big by themselves.
    pub singles: Vec<Node>,
    /// The other children, the biggest crowd first.
    pub crowds: Vec<Crowd>,
    /// How many objects counted as part of one above them.
    pub objects_inside: u64,
    /// Their own bytes.
    pub bytes_inside: u64,
}

/// Children of one class.
#[derive(Debug)]
pub struct Crowd {
    /// Their class.
    pub class: ClassId,
    /// Their nodes.
    pub members: Vec<Node>,
    /// What they retain.
    pub bytes: u64,
}

impl ObjectSet {
    /// One node.
    pub fn of(node: Node) -> Self {
        Self { top: node, steps: Vec::new() }
    }

    /// The node that it starts from.
    pub fn top(&self) -> Node {
        self.top
    }

    /// The members' class, unless it is one node.
    pub fn class(&self) -> Option<ClassId> {
        self.steps.last().map(|&(class, _)| class)
    }

    /// The members' children of a class that retain less than so many bytes.
    pub fn narrowed(&self, class: ClassId, single_bytes: u64) -> Self {
        Self { top: self.top, steps: [&self.steps[..], &[(class, single_bytes)]].concat() }
    }

    /// The nodes.
    pub fn members(&self, java: &Java<'_>) -> Vec<Node> {
        self.steps.iter().fold(vec![self.top], |members, &(class, single_bytes)| {
            let crowds = Self::split(java, &members, single_bytes).crowds;
            crowds.into_iter().find(|crowd| crowd.class == class).map_or_default(|crowd| crowd.members)
        })
    }

    /// Divides what `members` own. Children that retain `single_bytes` or more stand alone.
    pub fn split(java: &Java<'_>, members: &[Node], single_bytes: u64) -> Parts {
        let chunks: Vec<Parts> = members.par_chunks(1 << 16).map(|chunk| split(java, chunk, single_bytes)).collect();
        let mut all = Parts::default();
        let mut places = FxHashMap::<ClassId, usize>::default();
        for mut parts in chunks {
            all.bytes += parts.bytes;
            all.objects_inside += parts.objects_inside;
            all.bytes_inside += parts.bytes_inside;
            all.singles.append(&mut parts.singles);
            for mut crowd in parts.crowds {
                let same = all.crowd(crowd.class, &mut places);
                same.bytes += crowd.bytes;
                same.members.append(&mut crowd.members);
            }
        }
        all.crowds.sort_by_key(|crowd| (Reverse(crowd.bytes), crowd.class));
        all
    }
}

impl Parts {
    fn crowd(&mut self, class: ClassId, places: &mut FxHashMap<ClassId, usize>) -> &mut Crowd {
        let place = *places.entry(class).or_insert_with(|| {
            self.crowds.push(Crowd { class, members: Vec::new(), bytes: 0 });
            self.crowds.len() - 1
        });
        &mut self.crowds[place]
    }
}

fn split(java: &Java<'_>, members: &[Node], single_bytes: u64) -> Parts {
    let tree = java.tree();
    let mut parts = Parts::default();
    let mut places = FxHashMap::default();
    let mut pending = Vec::new();
    for &member in members {
        parts.bytes += tree.retained_bytes(member);
        let object = tree.object(member);
        let descent = object.and_then(|object| Descent::from(java, object));
        let own_class = object.map(|object| java.class_id(object)).filter(|&class| class != ClassId::CLASS);
        pending.push((member, descent));
        while let Some((outer, descent)) = pending.pop() {
            for node in tree.children(outer) {
                // The stand-in for lost roots is no object, so its children take its place.
                let Some(object) = tree.object(node) else {
                    pending.push((node, None));
                    continue;
                };
                let class = java.class_id(object);
                let bytes = tree.retained_bytes(node);
                let deeper = descent.and_then(|descent| descent.through(java, object));
                if deeper.is_some() || (descent.is_none() && Some(class) == own_class) {
                    parts.objects_inside += 1;
                    parts.bytes_inside += tree.own_bytes(node);
                    pending.push((node, deeper));
                } else if bytes >= single_bytes {
                    parts.singles.push(node);
                } else {
                    let crowd = parts.crowd(class, &mut places);
                    crowd.members.push(node);
                    crowd.bytes += bytes;
                }
            }
        }
    }
    parts
}
