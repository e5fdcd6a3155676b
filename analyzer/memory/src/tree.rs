//! The dominator tree as a Java programmer thinks of it, one level at a time.
//!
//! A collection's entries stand directly under it, and class loaders of one class stand together.

use std::cmp::Reverse;
use std::collections::{BTreeMap, BinaryHeap};

use heapglass_heap::{ClassId, DominatorTree, Node, ObjectId};
use heapglass_java::Java;
use heapglass_java::collections::Descent;
use rustc_hash::FxHashMap;

/// A hand-made list is told from a few wrappers by having so many links.
const LEAST_LINKS: usize = 5;

/// What a [`Child`] stands for.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Kind {
    /// Its node's object.
    Object,
    /// The entry that its node holds in a collection, with the key and the value.
    Entry {
        /// Whether the collection is no set.
        may_have_value: bool,
    },
    /// So many loaders of the class of its node's object.
    Loaders(u64),
}

/// One of the things that an object alone keeps alive.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Child {
    /// Its place in the dominator tree.
    pub node: Node,
    /// What it stands for.
    pub kind: Kind,
    /// What it retains.
    pub bytes: u64,
    /// How many objects that is.
    pub objects: u64,
}

impl Child {
    /// A node by itself.
    pub fn object(java: &Java<'_>, node: Node) -> Self {
        let tree = java.tree();
        Self { node, kind: Kind::Object, bytes: tree.retained_bytes(node), objects: tree.retained_objects(node) }
    }

    fn add(&mut self, other: Self) {
        self.bytes += other.bytes;
        self.objects += other.objects;
    }
}

/// The biggest children of something, and what is left out beside them.
#[derive(Clone, Debug, Default)]
pub struct Level {
    /// The biggest first.
    pub children: Vec<Child>,
    /// How many smaller ones there are.
    pub others: u64,
    /// What those retain.
    pub other_bytes: u64,
    /// The bytes of a collection's own tables, which are in no child.
    pub inside_bytes: u64,
}

impl Level {
    /// The `count` biggest children of a node, apart from `except`.
    pub fn below(java: &Java<'_>, parent: Node, except: Option<Node>, count: usize) -> Self {
        let tree = java.tree();
        let mut ranking = Ranking::new(java.tree(), count);
        if let Some(descent) = tree.object(parent).and_then(|object| Descent::from(java, object)) {
            add_entries(java, parent, descent, &mut ranking);
            return ranking.finish();
        }
        let loaders = loaders_by_class(java, parent);
        let mut grouped = Vec::new();
        for alike in loaders.into_values().filter(|alike| alike.len() > 1) {
            let mut group = Child { node: alike[0], kind: Kind::Loaders(alike.len() as u64), bytes: 0, objects: 0 };
            for &loader in &alike {
                group.add(Child::object(java, loader));
            }
            ranking.add(group);
            grouped.extend(alike);
        }
        grouped.extend(except);
        grouped.sort_unstable();
        for node in tree.children(parent).filter(|node| grouped.binary_search(node).is_err()) {
            ranking.add(Child::object(java, node));
        }
        ranking.finish()
    }

    /// The `count` biggest of some nodes.
    pub fn of(java: &Java<'_>, nodes: &[Node], count: usize) -> Self {
        let mut ranking = Ranking::new(java.tree(), count);
        for &node in nodes {
            ranking.add(Child::object(java, node));
        }
        ranking.finish()
    }
}

fn add_entries(java: &Java<'_>, collection: Node, descent: Descent, ranking: &mut Ranking<'_>) {
    let tree = java.tree();
    let mut entry_classes = FxHashMap::default();
    let mut parts = vec![(collection, descent, false)];
    while let Some((part, descent, is_entry)) = parts.pop() {
        let kind = Kind::Entry { may_have_value: descent.may_have_values() };
        let mut entry = Child { node: part, kind, bytes: tree.own_bytes(part), objects: 1 };
        for node in tree.children(part) {
            let Some(object) = tree.object(node) else { continue };
            if let Some(deeper) = descent.through(java, object) {
                let class = java.class_id(object);
                parts.push((node, deeper, *entry_classes.entry(class).or_insert_with(|| java.is_entry_node(class))));
            } else if is_entry {
                entry.add(Child::object(java, node));
            } else {
                ranking.add(Child::object(java, node));
            }
        }
        if is_entry {
            ranking.add(entry);
        } else if part != collection {
            ranking.level.inside_bytes += entry.bytes;
        }
    }
}

/// The class loaders directly under a node.
pub fn loaders_by_class(java: &Java<'_>, parent: Node) -> BTreeMap<ClassId, Vec<Node>> {
    let tree = java.tree();
    let mut loaders: Vec<_> = java.classes().iter().filter_map(|(_, class)| class.loader).collect();
    loaders.sort_unstable();
    loaders.dedup();
    let mut by_class = BTreeMap::<_, Vec<_>>::new();
    for loader in loaders {
        if let Some(node) = tree.node(loader)
            && tree.dominates(parent, node)
            && tree.parent(node) == Some(parent)
        {
            by_class.entry(java.class_id(loader)).or_default().push(node);
        }
    }
    by_class
}

/// The next link of a hand-made list: the one child that is of the same class.
pub fn next_link(java: &Java<'_>, link: Node) -> Option<Node> {
    let class_of = |node| java.tree().object(node).map(|object| java.class_id(object));
    let class = class_of(link)?;
    if class == ClassId::CLASS || !java.role(class).is_plain() || java.classes()[class].element.is_some() {
        return None;
    }
    let mut alike = java.tree().children(link).filter(|&child| class_of(child) == Some(class));
    let first = alike.next()?;
    if alike.next().is_some() { None } else { Some(first) }
}

/// Whether a hand-made list starts at a node.
pub fn starts_list(java: &Java<'_>, node: Node) -> bool {
    std::iter::successors(Some(node), |&link| next_link(java, link)).nth(LEAST_LINKS - 1).is_some()
}

/// Keeps the biggest of millions of children without holding the others.
struct Ranking<'a> {
    /// Equals are in the file's order.
    kept: BinaryHeap<(Reverse<u64>, Option<ObjectId>, Child)>,
    tree: &'a DominatorTree,
    count: usize,
    level: Level,
}

impl<'a> Ranking<'a> {
    fn new(tree: &'a DominatorTree, count: usize) -> Self {
        Self { kept: BinaryHeap::new(), tree, count, level: Level::default() }
    }

    #[inline]
    fn add(&mut self, child: Child) {
        let is_full = self.kept.len() == self.count;
        // Nearly all are too small, which their bytes alone show.
        if is_full && self.kept.peek().is_none_or(|(_, _, least)| child.bytes < least.bytes) {
            self.leave_out(child);
        } else {
            self.compete(child);
        }
    }

    fn compete(&mut self, child: Child) {
        let mut loser = (Reverse(child.bytes), self.tree.object(child.node), child);
        if self.kept.len() < self.count {
            self.kept.push(loser);
            return;
        }
        if let Some(mut least) = self.kept.peek_mut().filter(|least| loser < **least) {
            std::mem::swap(&mut *least, &mut loser);
        }
        let (.., left_out) = loser;
        self.leave_out(left_out);
    }

    #[inline]
    fn leave_out(&mut self, child: Child) {
        self.level.others += 1;
        self.level.other_bytes += child.bytes;
    }

    fn finish(self) -> Level {
        Level { children: self.kept.into_sorted_vec().into_iter().map(|(.., child)| child).collect(), ..self.level }
    }
}
