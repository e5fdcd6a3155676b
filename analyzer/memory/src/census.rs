//! A heap in figures, under names that are the same from run to run.

use std::cmp::Reverse;
use std::collections::BTreeMap;

use heapglass_heap::ObjectId;
use heapglass_java::{Java, names, select};

use crate::accumulation::{AccumulationPoint, Container, Finder};
use crate::histogram::{Grouping, histogram};
use crate::holdings::{Holding, holdings};
use crate::thread_locals;

/// How much there is of something.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Amount {
    /// Objects of a class, or entries of a holder.
    pub count: u64,
    /// A class's own bytes.
    pub shallow_bytes: u64,
    /// What it retains.
    pub retained_bytes: u64,
}

/// What one holder holds.
#[derive(Clone, Debug)]
pub struct Held {
    /// How much.
    pub amount: Amount,
    /// The class that it holds most of.
    pub class: String,
    /// Its biggest container or value, in the heap that was counted.
    pub object: Option<ObjectId>,
    /// How many containers were counted.
    containers: usize,
}

/// A heap in figures. It outlives the heap.
#[derive(Clone, Debug, Default)]
pub struct Census {
    /// Reachable objects and their bytes.
    pub total: Amount,
    /// By [`names::without_numbers`] of the holder.
    pub holders: BTreeMap<String, Held>,
    /// By class. Classes of one name are added up.
    pub classes: BTreeMap<String, Amount>,
    /// The thread-locals that are too small to be among the holders.
    small_locals: BTreeMap<String, Held>,
}

impl Census {
    /// Counts a heap. Holders of less than 16 KiB or a 5,000th of it are left out.
    pub fn of(java: &Java<'_>) -> Self {
        let tree = java.tree();
        let bytes = java.live_bytes();
        let total = Amount { count: tree.retained_objects(tree.root()), shallow_bytes: bytes, retained_bytes: bytes };
        let mut census = Self { total, ..Self::default() };
        census.count_holders(java);
        for group in histogram(java, tree.root(), Grouping::Name) {
            let totals = group.totals;
            let amount = Amount {
                count: totals.objects,
                shallow_bytes: totals.shallow_bytes,
                retained_bytes: totals.retained_bytes,
            };
            census.classes.insert(group.name, amount);
        }
        census
    }

    /// Counts two heaps to compare. A holder that is sizeable in one is counted in both, however small in the other.
    pub fn of_both(before: &Java<'_>, after: &Java<'_>) -> [Self; 2] {
        // One at a time, so that only one heap's index is in memory.
        let mut earlier = Self::of(before);
        before.release();
        let mut later = Self::of(after);
        later.count_small_holders(after, &earlier);
        after.release();
        earlier.count_small_holders(before, &later);
        [earlier, later]
    }

    /// The size from which a holder is counted.
    pub fn least_bytes(java: &Java<'_>) -> u64 {
        (java.live_bytes() / 5000).max(16 << 10)
    }

    /// What a holder held; nothing if it was not counted.
    pub fn holder(&self, name: &str) -> Amount {
        self.holders.get(&names::without_numbers(name)).map(|held| held.amount).unwrap_or_default()
    }

    fn count_holders(&mut self, java: &Java<'_>) {
        let least_bytes = Self::least_bytes(java);
        let locals = thread_locals::holdings(java);
        for local in &locals {
            let amount = Amount { count: local.values.len() as u64, shallow_bytes: 0, retained_bytes: local.bytes };
            let object = local.values.first().map(|value| value.object);
            let held = Held { amount, class: local.class(java), object, containers: 0 };
            let list = if local.bytes >= least_bytes { &mut self.holders } else { &mut self.small_locals };
            list.insert(names::without_numbers(&local.holder.name), held);
        }
        let mut values: Vec<_> = locals.iter().flat_map(|local| &local.values).map(|value| value.node).collect();
        values.sort_unstable();
        for mut holding in holdings(java, least_bytes) {
            // What a thread-local holds is counted under its own field, not under each thread.
            holding.points.retain(|point| !thread_locals::is_inside(java, point, &values));
            if holding.points.is_empty() {
                continue;
            }
            let held = Held::of(java, &holding);
            let entry = self.holders.entry(names::without_numbers(&holding.holder.name));
            entry.and_modify(|known| known.add(&held)).or_insert(held);
        }
    }

    /// Looks again for the holders of which the other census has more containers.
    fn count_small_holders(&mut self, java: &Java<'_>, other: &Self) {
        for (name, theirs) in &other.holders {
            if let Some(local) = self.small_locals.remove(name) {
                self.holders.entry(name.clone()).or_insert(local);
            }
            let known = self.holders.get(name);
            if known.map_or(0, |held| held.containers) >= theirs.containers {
                continue;
            }
            let known_bytes = known.map_or(0, |held| held.amount.retained_bytes);
            if let Some(holding) =
                measure(java, name, theirs.containers).filter(|holding| holding.bytes() > known_bytes)
            {
                let mut held = Held::of(java, &holding);
                if held.amount.count == 0 {
                    held.amount.count = count_few(java, name, &theirs.class);
                }
                self.holders.insert(name.clone(), held);
            } else if known.is_none()
                && let Some(held) = Held::of_few_links(java, name, &theirs.class)
            {
                self.holders.insert(name.clone(), held);
            }
        }
    }
}

impl Held {
    fn of(java: &Java<'_>, holding: &Holding) -> Self {
        Self {
            amount: Amount { count: holding.entries(), shallow_bytes: 0, retained_bytes: holding.bytes() },
            class: holding.class(java),
            object: Some(holding.main().object),
            containers: holding.points.len(),
        }
    }

    /// A field with a hand-made list that is too short to be seen as one. What is bigger has holders of its own.
    fn of_few_links(java: &Java<'_>, name: &str, class: &str) -> Option<Self> {
        let [first] = starts(java, name)[..] else { return None };
        let retained_bytes = java.retained(first);
        if java.class_of(first).name != class || retained_bytes >= Census::least_bytes(java) {
            return None;
        }
        let amount = Amount { count: count_few(java, name, class), shallow_bytes: 0, retained_bytes };
        Some(Self { amount, class: class.to_owned(), object: Some(first), containers: 1 })
    }

    fn add(&mut self, other: &Self) {
        self.amount.count += other.amount.count;
        self.amount.retained_bytes += other.amount.retained_bytes;
        self.containers += other.containers;
    }
}

/// The `count` biggest containers of the holder of this name, whatever their size.
fn measure(java: &Java<'_>, name: &str, count: usize) -> Option<Holding> {
    let tree = java.tree();
    let held = behind(java, java.biggest(&starts(java, name), count));
    let mut nodes: Vec<_> = held.into_iter().filter_map(|object| tree.node(object)).collect();
    tree.keep_outermost(&mut nodes);
    let mut points: Vec<AccumulationPoint> = Vec::new();
    for node in tree.biggest(nodes, 4 * count) {
        let least_bytes = tree.strong_bytes(node).div_ceil(4 * count as u64).max(1);
        points.extend(Finder { java, least_bytes, strong_only: true }.below(node));
    }
    points.retain(|point| {
        point.container != Container::Crowd && names::without_numbers(&java.holder(point.object).name) == name
    });
    points.sort_by_key(|point| Reverse(point.bytes));
    points.truncate(count);
    Some(Holding { holder: java.holder(points.first()?.object), points })
}

/// The entries of a holder that has too few to be seen as a container. In a hand-made one they are of this class.
fn count_few(java: &Java<'_>, name: &str, class: &str) -> u64 {
    let tree = java.tree();
    let count = |start: ObjectId| {
        let below =
            tree.node(start).into_iter().flat_map(|node| tree.subtree(node)).filter_map(|node| tree.object(node));
        java.entry_count(start)
            .unwrap_or_else(|| below.filter(|&object| java.class_of(object).name == class).count() as u64)
    };
    starts(java, name).into_iter().map(count).sum()
}

/// Some objects, and the nearest of those whose best paths lead through them. What is also held elsewhere is not below
/// them in the dominator tree.
fn behind(java: &Java<'_>, mut objects: Vec<ObjectId>) -> Vec<ObjectId> {
    const NEAREST: usize = 1000;
    let most = objects.len() + NEAREST;
    let mut next = 0;
    while objects.len() < most
        && let Some(&from) = objects.get(next)
    {
        java.for_each_reference(from, |_, to| {
            if objects.len() < most && java.path_to_root(to).nth(1) == Some(from) {
                objects.push(to);
            }
        });
        next += 1;
    }
    objects
}

/// What the field of this name refers to, or the threads of this name.
fn starts(java: &Java<'_>, name: &str) -> Vec<ObjectId> {
    if name.starts_with("thread ") {
        let threads = java.threads().iter().map(|thread| thread.object);
        return threads
            .filter(|&thread| names::without_numbers(&format!("thread {}", java.thread_name(thread))) == name)
            .collect();
    }
    let Some((class, field)) = name.rsplit_once('.') else { return Vec::new() };
    let classes: Vec<_> = java.classes().named(class).collect();
    if classes.is_empty() {
        return Vec::new();
    }
    select::in_field(java, &classes, field).map(|selection| selection.objects(java)).unwrap_or_default()
}
