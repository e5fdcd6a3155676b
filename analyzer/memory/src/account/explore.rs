//! Follows the biggest objects down the dominator tree, and gives each holder the bytes that stay with it.

use std::cmp::Reverse;
use std::collections::BinaryHeap;

use heapglass_heap::{ClassId, Node, ObjectId};
use heapglass_java::Java;
use heapglass_java::collections::Role;
use heapglass_java::thread_locals::ThreadLocalValue;
use rustc_hash::{FxHashMap, FxHashSet};

use super::chains::across_the_list;
use super::locate::{Region, Regions};
use super::{Account, Precision};
use crate::accumulation::members::{ClassMembers, FEW, Members};
use crate::accumulation::{AccumulationPoint, Container, Finder};

/// An object with this part of the heap is big, and there are few such.
const BIG_PART: u64 = 5000;
const LEAST_BIG_BYTES: u64 = 16 << 10;
/// From so many objects of a class in one container on, they are entries, and only the big ones are looked into.
const ALIKE: u64 = 4;
/// One of very many entries is looked into if it has this part of their container.
const OUTLIER_PART: u64 = 8;
/// One level of a hand-made tree has at most so many objects on the way down.
const BRANCH_STEPS: usize = 6;
/// The memory of what has been read is given back so often, unless the whole index is small.
const READS_PER_RELEASE: usize = 1024;
const LEAST_OBJECTS_TO_RELEASE: usize = 1 << 22;

/// An object that may be looked into.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
struct Candidate {
    retained_bytes: u64,
    node: Reverse<Node>,
    /// The index of its dominator's visit.
    above: usize,
    is_among_alike: bool,
}

/// An object that was looked into.
struct Visit {
    /// None for the top of the tree, and for the stand-in for lost roots.
    point: Option<AccumulationPoint>,
    node: Node,
    /// The index of its dominator's visit.
    above: Option<usize>,
    /// What it retains, less the objects below it that were looked into.
    bytes: u64,
    soft_bytes: u64,
    /// Of those bytes, the samples that may be another holder's.
    samples: Vec<(ObjectId, u64)>,
    /// Those of them that stand for other objects too.
    proxies: Vec<ObjectId>,
    is_among_alike: bool,
}

/// What kind of object is being looked into.
#[derive(Clone, Copy)]
struct Setting {
    is_container: bool,
    /// The container of a tree node's children. Their members are very many in all, though each has few.
    is_branch: bool,
    is_among_alike: bool,
}

struct Explorer<'a> {
    java: &'a Java<'a>,
    finder: Finder<'a>,
    least_bytes: u64,
    /// These are counted under their `ThreadLocal`s, as wholes.
    thread_local_values: FxHashSet<Node>,
    candidates: BinaryHeap<Candidate>,
    visits: Vec<Visit>,
    /// How many objects were read since memory was last given back.
    read_count: usize,
}

pub(super) fn run(java: &Java<'_>, account: &mut Account, precision: Precision, values: &[ThreadLocalValue]) {
    let objects = java.objects().len();
    let (least_bytes, most_visits) = match precision {
        Precision::Sizeable => (4 << 10, 10_000 + objects / 2000),
        Precision::ForComparing => (1, 30_000 + objects / 500),
    };
    let big_bytes = LEAST_BIG_BYTES.max(java.live_bytes() / BIG_PART);
    let mut explorer = Explorer {
        java,
        finder: Finder { java, least_bytes: big_bytes, strong_only: true },
        least_bytes,
        thread_local_values: values.iter().map(|value| value.node).collect(),
        candidates: BinaryHeap::new(),
        visits: Vec::new(),
        read_count: 0,
    };
    explorer.visit(java.tree().root(), None, false);
    while explorer.visits.len() < most_visits
        && let Some(candidate) = explorer.candidates.pop()
    {
        let (bytes, soft_bytes) = explorer.visit(candidate.node.0, Some(candidate.above), candidate.is_among_alike);
        let above = &mut explorer.visits[candidate.above];
        above.bytes -= bytes;
        above.soft_bytes -= soft_bytes;
    }
    // The columns of the tree are done with, and those of the paths come next.
    java.release();
    book(java, account, explorer.visits);
}

impl Explorer<'_> {
    /// Looks into a node, and gives the bytes that it retains strongly and otherwise.
    fn visit(&mut self, node: Node, above: Option<usize>, is_among_alike: bool) -> (u64, u64) {
        let tree = self.java.tree();
        let object = tree.object(node);
        let (mut point, mut members) = match object.and_then(|object| self.finder.container(node, object)) {
            Some((point, members)) => (Some(point), members),
            None => (
                object.map(|it| self.finder.point(node, it, Container::Single)),
                self.finder.members(node, |_, _| false),
            ),
        };
        let is_container = point.as_ref().is_some_and(|point| point.container != Container::Single);
        let bytes = tree.strong_bytes(node);
        self.count_reads(1 + members.heavy.len());
        let is_branch = is_container && is_among_alike && self.is_tree_node(above);
        self.choose(&mut members, bytes, Setting { is_container, is_branch, is_among_alike });
        if let Some(point) = point.as_mut().filter(|_| is_container) {
            self.finder.name_members(point, &members);
        }
        let many = || members.light.values().filter(|group| group.count > FEW);
        let mut samples: Vec<_> = many().flat_map(ClassMembers::weighted_samples).collect();
        let proxies = many().flat_map(|group| &group.proxies).copied().collect();
        // The few are all known, and are booked one by one unless they are looked into.
        for group in
            members.light.values().filter(|group| group.count <= FEW && group.bytes >= self.finder.least_bytes / 4)
        {
            samples
                .extend(group.first.iter().filter_map(|&member| Some((member, tree.strong_bytes(tree.node(member)?)))));
        }
        samples.sort_unstable();
        let soft_bytes = tree.retained_bytes(node) - bytes;
        self.visits.push(Visit { point, node, above, bytes, soft_bytes, samples, proxies, is_among_alike });
        (bytes, soft_bytes)
    }

    /// Each object that is read makes a piece of every column resident.
    fn count_reads(&mut self, count: usize) {
        self.read_count += count;
        if self.read_count >= READS_PER_RELEASE && self.java.objects().len() >= LEAST_OBJECTS_TO_RELEASE {
            self.java.release();
            self.read_count = 0;
        }
    }

    /// Whether a visit's object is the application's, and has another of its class close above it.
    fn is_tree_node(&self, visit: Option<usize>) -> bool {
        let visits = std::iter::successors(visit, |&index| self.visits[index].above).take(BRANCH_STEPS);
        let mut classes =
            visits.filter_map(|index| Some(self.java.class_id(self.visits[index].point.as_ref()?.object)));
        classes.next().is_some_and(|own| self.java.is_application(own) && classes.any(|class| class == own))
    }

    /// Picks the members to look into. The big ones that are not picked join the others.
    fn choose(&mut self, members: &mut Members, whole_bytes: u64, setting: Setting) {
        let Setting { is_container, is_branch, is_among_alike } = setting;
        let java = self.java;
        let tree = java.tree();
        let heavy = std::mem::take(&mut members.heavy);
        let mut counts: FxHashMap<ClassId, u64> =
            members.light.iter().map(|(&class, group)| (class, group.count)).collect();
        for object in heavy.iter().filter_map(|&node| tree.object(node)) {
            *counts.entry(java.class_id(object)).or_default() += 1;
        }
        // Classes are never alike: each has static fields with names of their own.
        let is_alike = |class: ClassId| is_container && class != ClassId::CLASS && counts[&class] >= ALIKE;
        let mut picked = Vec::new();
        for node in heavy {
            let Some(object) = tree.object(node) else {
                picked.push((node, false));
                continue;
            };
            let class = java.class_id(object);
            let bytes = tree.strong_bytes(node);
            let is_entry = class != ClassId::CLASS && !java.is_loader(class) && self.is_entry(object);
            let is_one_of_many = counts[&class] > FEW || is_branch;
            let is_ordinary = is_one_of_many && is_entry && bytes < whole_bytes / OUTLIER_PART;
            if !is_ordinary {
                picked.push((node, is_alike(class) || (is_entry && counts[&class] > FEW)));
            }
            if is_ordinary || counts[&class] <= FEW {
                members.add(object, class, bytes);
            }
        }
        if !is_among_alike {
            let few = members.light.iter().filter(|&(&class, group)| group.count <= FEW && !is_alike(class));
            let small = few.flat_map(|(_, group)| &group.first).filter_map(|&object| tree.node(object));
            picked.extend(small.filter(|&node| self.is_small_structure(node)).map(|node| (node, false)));
            if members.light.get(&ClassId::CLASS).is_some_and(|classes| classes.count > FEW) {
                picked.extend(self.small_classes(members));
            }
        }
        for (node, is_alike) in picked.into_iter().filter(|(node, _)| !self.thread_local_values.contains(node)) {
            self.candidates.push(Candidate {
                retained_bytes: tree.retained_bytes(node),
                node: Reverse(node),
                above: self.visits.len(),
                is_among_alike: is_among_alike || is_alike,
            });
        }
    }

    fn small_classes(&self, members: &mut Members) -> Vec<(Node, bool)> {
        members.light.remove(&ClassId::CLASS);
        members.classes.iter().filter(|&&node| self.is_small_structure(node)).map(|&node| (node, false)).collect()
    }

    /// Whether an object's best path comes out of a collection or an array.
    fn is_entry(&self, object: ObjectId) -> bool {
        let java = self.java;
        java.path_to_root(object).nth(1).map(|before| java.class_id(before)).is_some_and(|class| {
            java.role(class) == Role::Part || self.finder.is_array(class) || class == java.class_id(object)
        })
    }

    /// Whether a node is not big, but may have a collection in it that is worth seeing.
    fn is_small_structure(&self, node: Node) -> bool {
        let tree = self.java.tree();
        let is_collection =
            || tree.object(node).is_some_and(|it| self.java.role(self.java.class_id(it)).is_collection());
        tree.retained_bytes(node) >= self.least_bytes
            && tree.strong_bytes(node) < self.finder.least_bytes
            && (tree.retained_objects(node) > 2 || tree.retained_bytes(node) >= LEAST_BIG_BYTES || is_collection())
    }
}

/// Gives each visit's bytes to its holder, and then moves those of the samples that another holder leads to.
fn book(java: &Java<'_>, account: &mut Account, visits: Vec<Visit>) {
    let mut regions = Vec::new();
    let mut sampled = Vec::new();
    let mut proxies = Vec::new();
    for visit in visits {
        let holding = visit.point.as_ref().map_or(0, |point| account.index_for(java, point.object));
        let own = &mut account.holdings[holding];
        own.amount.bytes += visit.bytes;
        own.amount.soft_bytes += visit.soft_bytes;
        own.is_among_alike |= visit.is_among_alike;
        let point = visit.point.filter(|_| holding != 0);
        let is_container = point.as_ref().is_some_and(|point| point.container != Container::Single);
        let region =
            Region { node: visit.node, holding, point: point.is_some().then_some(own.points.len()), is_container };
        own.points.extend(point.map(|point| AccumulationPoint { bytes: visit.bytes, ..point }));
        regions.push(region);
        sampled.push((region, visit.samples));
        proxies.extend(visit.proxies);
    }
    account.regions = Regions::new(java.tree(), regions);
    // The names are read, and the samples come next.
    java.release();
    let strays = account.regions.strays(java, &proxies);
    let mut other_ends = FxHashMap::default();
    for (region, samples) in sampled {
        for (sample, bytes) in samples.into_iter().filter(|(sample, _)| !strays.contains(sample)) {
            let is_own_field =
                !region.is_container && java.path_to_root(sample).nth(1) == java.tree().object(region.node);
            let is_top = java.tree().object(region.node).is_none();
            if !account.regions.starts_at(java, sample) && (is_top || !is_own_field) {
                let mut other = account.place(java, sample);
                if other != region
                    && java.path_to_root(sample).nth(2).map(|it| java.class_id(it)) == Some(java.class_id(sample))
                {
                    let other_end = other_ends.entry(other.node).or_insert_with(|| across_the_list(java, sample));
                    other = other_end.map_or(other, |link| account.place(java, link));
                }
                account.transfer(java, region, other, sample, bytes);
            }
        }
    }
}
