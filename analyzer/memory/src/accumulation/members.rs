//! What a container is made of, from the dominator tree alone.

use heapglass_heap::{ClassId, Node, ObjectId};
use heapglass_java::Java;
use rustc_hash::FxHashMap;

/// More members of one class than this are ordinary entries, and are not looked at one by one.
pub(crate) const FEW: u64 = 64;
/// There are at most so many marks in a heap, and this is the least step between them.
const MOST_MARKS: u64 = 20_000;
const LEAST_STEP_BYTES: u64 = 1 << 10;

/// The members of one class in a container.
#[derive(Clone, Debug, Default)]
pub(crate) struct ClassMembers {
    pub count: u64,
    pub bytes: u64,
    /// The first, second, fourth, eighth and so on.
    samples: Vec<ObjectId>,
    /// The first [`FEW`].
    pub first: Vec<ObjectId>,
    /// Members at even steps of bytes, each with the bytes of the group up to it.
    marks: Vec<(ObjectId, u64)>,
    marked_bytes: u64,
    /// Those of the marked members that have less than half of their step.
    pub proxies: Vec<ObjectId>,
}

impl ClassMembers {
    /// A few members from all over the group.
    pub fn spread_samples(&self) -> &[ObjectId] {
        &self.samples[self.samples.len().saturating_sub(6)..]
    }

    /// A sample in which big members are likelier, and the bytes that each stands for. A small group has none.
    pub fn weighted_samples(&self) -> impl Iterator<Item = (ObjectId, u64)> {
        let mut before = 0;
        self.marks.iter().enumerate().map(move |(index, &(object, bytes))| {
            let end = if index + 1 == self.marks.len() { self.bytes } else { bytes };
            (object, end - std::mem::replace(&mut before, end))
        })
    }

    /// One from the middle, away from whatever is special about a structure's ends.
    pub fn typical(&self) -> ObjectId {
        self.samples[self.samples.len().saturating_sub(2)]
    }
}

#[derive(Debug, Default)]
pub(crate) struct Members {
    /// Those that are big by themselves.
    pub heavy: Vec<Node>,
    /// The others.
    pub light: FxHashMap<ClassId, ClassMembers>,
    /// Those of the others that are classes.
    pub classes: Vec<Node>,
    /// How many objects the container's own structure has.
    pub parts: u64,
    step_bytes: u64,
}

impl Members {
    /// The first objects below `top` that are not its own structure.
    pub fn of(
        java: &Java<'_>,
        top: Node,
        heavy_bytes: u64,
        bytes_of: impl Fn(Node) -> u64,
        is_part: impl Fn(ObjectId, ClassId) -> bool,
    ) -> Self {
        let tree = java.tree();
        let mut members = Self { step_bytes: LEAST_STEP_BYTES.max(java.live_bytes() / MOST_MARKS), ..Self::default() };
        tree.descend(top, |node| {
            let Some(object) = tree.object(node) else {
                members.heavy.push(node);
                return false;
            };
            let class = java.class_id(object);
            if is_part(object, class) {
                members.parts += 1;
                return true;
            }
            match bytes_of(node) {
                0 => {}
                bytes if bytes >= heavy_bytes => members.heavy.push(node),
                bytes => {
                    if class == ClassId::CLASS {
                        members.classes.push(node);
                    }
                    members.add(object, class, bytes);
                }
            }
            false
        });
        members
    }

    #[inline]
    pub fn add(&mut self, object: ObjectId, class: ClassId, bytes: u64) {
        let group = self.light.entry(class).or_default();
        group.count += 1;
        group.bytes += bytes;
        if group.count.is_power_of_two() {
            group.samples.push(object);
        }
        if group.count <= FEW {
            group.first.push(object);
        }
        if group.bytes - group.marked_bytes >= self.step_bytes {
            if group.bytes - group.marked_bytes > 2 * bytes {
                group.proxies.push(object);
            }
            group.marked_bytes = group.bytes;
            group.marks.push((object, group.bytes));
        }
    }

    /// The class of light members that retains most, among those that `is_eligible` allows.
    pub fn dominant(&self, is_eligible: impl Fn(&ClassMembers) -> bool) -> Option<(ClassId, &ClassMembers)> {
        let eligible = self.light.iter().filter(|(_, group)| is_eligible(group));
        eligible.max_by_key(|&(&class, group)| (group.bytes, class)).map(|(&class, group)| (class, group))
    }
}
