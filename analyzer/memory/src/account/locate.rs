//! Finds the holding that any object is counted in.

use heapglass_heap::{ClassId, DominatorTree, Node, ObjectId};
use heapglass_java::collections::Role;
use heapglass_java::{Java, names};
use rustc_hash::{FxHashMap, FxHashSet};

use super::chains::start_of_chain;
use super::{Account, Holding};
use crate::accumulation::{AccumulationPoint, Container, Finder, MANY};

/// Along a long path, where it leads is remembered at every so many objects.
const REMEMBERED_STEP: usize = 16;
/// So many samples must lead to a small holder to show that it has more than those very objects.
const TELLING_SAMPLES: usize = 3;

/// A subtree whose top was looked into.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) struct Region {
    pub node: Node,
    pub holding: usize,
    /// Its index among the holding's points, until those are sorted.
    pub point: Option<usize>,
    pub is_container: bool,
}

/// Where an object's path leads.
#[derive(Clone, Copy, Debug)]
enum Destination {
    Region(Region),
    /// An object that was not looked into, and whose holder is the one.
    Object(ObjectId),
}

#[derive(Debug, Default)]
pub(super) struct Regions {
    /// In the tree's order, each with the index of the one around it.
    all: Vec<(Region, usize)>,
    /// Those that were added later: the values of thread-locals, and containers that are small by themselves.
    added: FxHashMap<ObjectId, Region>,
    remembered: std::sync::Mutex<FxHashMap<ObjectId, Destination>>,
}

impl Regions {
    pub fn new(tree: &DominatorTree, mut regions: Vec<Region>) -> Self {
        regions.sort_unstable_by_key(|region| region.node);
        let mut all: Vec<(Region, usize)> = Vec::with_capacity(regions.len());
        for region in regions {
            let mut outer = all.len().saturating_sub(1);
            while outer > 0 && !tree.dominates(all[outer].0.node, region.node) {
                outer = all[outer].1;
            }
            all.push((region, outer));
        }
        Self { all, ..Self::default() }
    }

    pub fn add(&mut self, object: ObjectId, region: Region) {
        self.added.insert(object, region);
    }

    /// Whether an object was looked into.
    pub fn starts_at(&self, java: &Java<'_>, object: ObjectId) -> bool {
        java.tree().node(object).is_some_and(|node| self.around(java.tree(), node).node == node)
    }

    /// The innermost one that a node is in. The first is the whole tree.
    pub fn around(&self, tree: &DominatorTree, node: Node) -> Region {
        let mut index = self.all.partition_point(|(region, _)| region.node <= node) - 1;
        while !tree.dominates(self.all[index].0.node, node) {
            index = self.all[index].1;
        }
        self.all[index].0
    }

    /// Of samples that stand for many objects, those that fell by chance on one that a small holder has.
    pub fn strays(&self, java: &Java<'_>, samples: &[ObjectId]) -> FxHashSet<ObjectId> {
        let mut by_top = FxHashMap::<ObjectId, Vec<ObjectId>>::default();
        for &sample in samples {
            let top = match self.destination(java, sample) {
                Destination::Region(region) => java.tree().object(region.node),
                Destination::Object(named) => Some(named),
            };
            if let Some(top) = top {
                by_top.entry(top).or_default().push(sample);
            }
        }
        let mut by_holder = FxHashMap::<String, Vec<ObjectId>>::default();
        for (top, samples) in by_top {
            if samples.len() < TELLING_SAMPLES && !is_long(java, top) {
                by_holder.entry(names::without_numbers(&java.hold(top).holder.name)).or_default().extend(samples);
            }
        }
        by_holder.into_values().filter(|samples| samples.len() < TELLING_SAMPLES).flatten().collect()
    }

    /// Goes up an object's path to the first region that it enters by its top, or by a container's own structure.
    fn destination(&self, java: &Java<'_>, object: ObjectId) -> Destination {
        let tree = java.tree();
        let mut remembered = self.remembered.lock().unwrap_or_else(std::sync::PoisonError::into_inner);
        let mut passed = Vec::new();
        let mut reached = None;
        for step in java.path_to_root(object) {
            let Some(node) = tree.node(step) else { break };
            let region = self.around(tree, node);
            let class = java.class_id(step);
            let is_link = || tree.object(region.node).is_some_and(|top| java.class_id(top) == class);
            let is_structure =
                || java.role(class) == Role::Part || java.classes()[class].element.is_some() || is_link();
            reached = match (self.added.get(&step), remembered.get(&step)) {
                (Some(&added), _) => Some(Destination::Region(added)),
                (_, Some(&known)) => Some(known),
                _ if region.node == node => Some(Destination::Region(region)),
                _ if region.is_container && step != object && is_structure() => Some(Destination::Region(region)),
                _ => None,
            };
            if reached.is_some() || class == ClassId::CLASS && java.path_to_root(step).nth(1).is_none() {
                break;
            }
            passed.push(step);
        }
        // A hand-made chain that hangs from one entry of a collection is a container of its own.
        let first_link = start_of_chain(java, &passed);
        let is_entered = |region: Region| {
            let top_class = tree.object(region.node).map(|top| java.class_id(top));
            region.is_container && first_link.is_none_or(|link| Some(java.class_id(link)) == top_class)
        };
        let destination = match reached {
            Some(Destination::Region(region)) if is_entered(region) || passed.is_empty() => Destination::Region(region),
            Some(known @ Destination::Object(_)) => known,
            // The outermost long collection on the way is the one to name. With none, the outermost object is.
            _ => {
                let long = passed.iter().rev().take(REMEMBERED_STEP).find(|&&step| is_long(java, step));
                Destination::Object(long.copied().or(first_link).or(passed.last().copied()).unwrap_or(object))
            }
        };
        if passed.len() > REMEMBERED_STEP {
            let far_from_top = passed.iter().rev().step_by(REMEMBERED_STEP).skip(1);
            remembered.extend(far_from_top.map(|&step| (step, destination)));
        }
        destination
    }
}

fn is_long(java: &Java<'_>, object: ObjectId) -> bool {
    let is_array = java.class_of(object).element == Some(heapglass_heap::Type::Object);
    let length = if is_array { java.length(object).map(|length| length as u64) } else { java.entry_count(object) };
    length >= Some(MANY)
}

impl Account {
    /// The holding that an object is counted in.
    pub fn holding_of(&self, java: &Java<'_>, object: ObjectId) -> Option<&Holding> {
        let index = match self.regions.destination(java, object) {
            Destination::Region(region) => region.holding,
            Destination::Object(named) => {
                let hold = java.hold(named);
                *self.by_place.get(&(names::without_numbers(&hold.holder.name), hold.owner))?
            }
        };
        Some(&self.holdings[index])
    }

    /// Whether an object is one of a kind, which leads to many holdings, and not a part of some entry.
    pub fn is_landmark(&self, java: &Java<'_>, object: ObjectId) -> bool {
        let region = java.tree().node(object).map(|node| (node, self.regions.around(java.tree(), node)));
        region.is_some_and(|(node, region)| region.node == node && !self.holdings[region.holding].is_among_alike)
    }

    /// The region that an object's bytes belong to. One is added if its holder has none yet.
    pub(super) fn place(&mut self, java: &Java<'_>, object: ObjectId) -> Region {
        let named = match self.regions.destination(java, object) {
            Destination::Region(region) => return region,
            Destination::Object(named) => named,
        };
        if let Some(&region) = self.regions.added.get(&named) {
            return region;
        }
        let holding = self.index_for(java, named);
        let Some(node) = java.tree().node(named).filter(|_| holding != 0) else {
            return self.regions.all[0].0;
        };
        let finder = Finder { java, least_bytes: u64::MAX, strong_only: true };
        let point = match finder.container(node, named) {
            Some((mut point, members)) => {
                finder.name_members(&mut point, &members);
                point
            }
            None if named != object && java.class_id(named) == java.class_id(object) => {
                finder.point(node, named, Container::Linked)
            }
            None => finder.point(node, named, Container::Single),
        };
        let points = &mut self.holdings[holding].points;
        let region =
            Region { node, holding, point: Some(points.len()), is_container: point.container != Container::Single };
        points.push(AccumulationPoint { bytes: 0, ..point });
        if region.is_container {
            self.regions.add(named, region);
        }
        region
    }

    /// Moves the bytes that a sample stands for from one region to another.
    pub(super) fn transfer(&mut self, java: &Java<'_>, from: Region, to: Region, sample: ObjectId, bytes: u64) {
        if from == to {
            return;
        }
        let giver = &mut self.holdings[from.holding];
        let bytes = bytes.min(giver.amount.bytes);
        giver.amount.bytes -= bytes;
        if let Some(point) = from.point.map(|index| &mut giver.points[index]) {
            point.bytes = point.bytes.saturating_sub(bytes);
        }
        let taker = &mut self.holdings[to.holding];
        taker.amount.bytes += bytes;
        let Some(point) = to.point.map(|index| &mut taker.points[index]) else { return };
        point.bytes += bytes;
        if !java.tree().node(sample).is_some_and(|node| java.tree().dominates(to.node, node)) {
            point.shared_bytes += bytes;
            // A map's keys are its own, but its values, which matter more, may be shared.
            let is_entry =
                java.path_to_root(sample).nth(1).is_some_and(|before| java.role(java.class_id(before)) == Role::Part);
            if is_entry && point.member.is_none_or(|(_, member)| java.retained(sample) > 2 * java.retained(member)) {
                point.member = Some((java.class_id(sample), sample));
            }
        }
        // A list that is held at both ends dominates none of its links, so they are counted by their bytes.
        if point.container == Container::Linked && java.class_id(sample) == java.class_id(point.object) {
            point.entries += (bytes + java.retained(sample) / 2) / java.retained(sample).max(1);
        }
    }
}
