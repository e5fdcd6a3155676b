//! The dominator tree, in preorder.
//!
//! A subtree is a range of places. So a retained size is a difference of two running totals, a node's children are
//! found by hopping over subtrees, and no list of children or parents is kept.

use std::cmp::Reverse;
use std::collections::BinaryHeap;
use std::ops::Range;
use std::sync::atomic::Ordering::Relaxed;

use rayon::prelude::*;
use serde::{Deserialize, Serialize};

use crate::dominators::{Reach, Shape};
use crate::error::Result;
use crate::objects::{NO_OBJECT, ObjectId};
use crate::pipeline::in_order;
use crate::storage::{Carries, Column, Frozen, Storage};

/// The search for a parent skips so many places at a time.
const BLOCK: usize = 512;
/// A long pass gives back the memory of the places behind it, so many at a time.
const STRETCH: u32 = 1 << 19;

/// A place in the [`DominatorTree`]: a reachable object, the top, or the stand-in for lost roots.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Node(u32);

/// What a group of objects adds up to.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct GroupTotals {
    /// The members.
    pub objects: u64,
    /// Their own bytes.
    pub shallow_bytes: u64,
    /// The bytes that any one member retains, each counted once.
    pub retained_bytes: u64,
}

/// Who owns what: an object's parent is the nearest one that lies on every path from the roots to it.
#[derive(Debug)]
pub struct DominatorTree {
    pub(crate) summary: TreeSummary,
    pub(crate) objects: Frozen<ObjectId>,
    pub(crate) spans: Frozen<u32>,
    /// The shallow bytes of all places before each.
    pub(crate) totals: Frozen<u32>,
    /// By object.
    pub(crate) places: Frozen<u32>,
    /// For each block of places, the furthest end of a subtree that starts in it.
    pub(crate) block_ends: Frozen<u32>,
}

/// The small part of a [`DominatorTree`].
#[derive(Clone, Debug, Serialize, Deserialize)]
pub(crate) struct TreeSummary {
    total_carries: Carries,
    stand_in: Option<u32>,
    /// The subtrees that only weak references keep, each with the bytes of all those before it.
    weak: Vec<(Range<u32>, u64)>,
    weak_bytes: u64,
}

impl DominatorTree {
    pub(crate) fn new(
        shape: Shape,
        count: usize,
        shallow_bytes: impl Fn(&[ObjectId]) -> Vec<u64> + Send + Sync,
        storage: &Storage,
    ) -> Result<Self> {
        let Shape { objects: order, spans, late, second_round } = shape;
        let (sized, rest) = rayon::join(
            || running_totals(&order, shallow_bytes, storage),
            || -> Result<_> {
                let ends = |(block, spans): (usize, &[u32])| {
                    (block as u32 * BLOCK as u32..).zip(spans).map(|(at, span)| at + span).max()
                };
                let block_ends: Vec<u32> = spans.chunks(BLOCK).enumerate().filter_map(ends).collect();
                Ok((storage.freeze(&block_ends)?, spans.freeze(storage)?))
            },
        );
        let places = inverse(&order, count, storage)?;
        let (places, objects) = rayon::join(|| places.freeze(storage), || order.freeze(storage));
        let ((totals, total_carries), (block_ends, spans)) = (sized?, rest?);
        let summary = TreeSummary { total_carries, stand_in: None, weak: Vec::new(), weak_bytes: 0 };
        let mut tree = Self { summary, objects: objects?, spans, totals, places: places?, block_ends };
        for range in late {
            if second_round == Reach::Lost {
                tree.summary.stand_in = Some(range.start);
            } else {
                let bytes = tree.bytes(range.clone());
                tree.summary.weak.push((range, tree.summary.weak_bytes));
                tree.summary.weak_bytes += bytes;
            }
        }
        Ok(tree)
    }

    /// The top, above all roots. It retains all that is reachable.
    pub fn root(&self) -> Node {
        Node(0)
    }

    /// In an incomplete dump, the child of the top that holds whatever the surviving roots do not reach.
    pub fn stand_in(&self) -> Option<Node> {
        self.summary.stand_in.map(Node)
    }

    /// The object's node, unless it is unreachable.
    #[inline]
    pub fn node(&self, object: ObjectId) -> Option<Node> {
        Some(self.places[object.index()]).filter(|&place| place < self.spans[0]).map(Node)
    }

    /// The node's object; none for the top and the stand-in.
    #[inline]
    pub fn object(&self, node: Node) -> Option<ObjectId> {
        Some(self.objects[node.0 as usize]).filter(|&object| object != NO_OBJECT)
    }

    /// An object's own bytes, reachable or not.
    #[inline]
    pub fn shallow_bytes(&self, object: ObjectId) -> u64 {
        let place = self.places[object.index()];
        self.bytes(place..place + 1)
    }

    /// As [`shallow_bytes`](Self::shallow_bytes), for a node.
    #[inline]
    pub fn own_bytes(&self, node: Node) -> u64 {
        self.bytes(node.0..node.0 + 1)
    }

    /// The bytes that would be freed with this node's object: its own and those of all that it dominates.
    #[inline]
    pub fn retained_bytes(&self, node: Node) -> u64 {
        self.bytes(self.range(node))
    }

    /// The number of objects that would be freed with this one, itself included.
    #[inline]
    pub fn retained_objects(&self, node: Node) -> u64 {
        let range = self.range(node);
        let made_up = [Some(0), self.summary.stand_in].into_iter().flatten().filter(|place| range.contains(place));
        (range.len() - made_up.count()) as u64
    }

    /// Of [`retained_bytes`](Self::retained_bytes), those that strong references keep.
    pub fn strong_bytes(&self, node: Node) -> u64 {
        let (range, weak) = (self.range(node), &self.summary.weak);
        let from_here = &weak[weak.partition_point(|(weak, _)| weak.end <= node.0)..];
        match from_here.first().filter(|(first, _)| first.start < range.end) {
            None => self.bytes(range),
            Some((first, _)) if first.start <= range.start => 0,
            Some((_, before)) => {
                let beyond = from_here.get(from_here.partition_point(|(weak, _)| weak.start < range.end));
                self.bytes(range) - (beyond.map_or(self.summary.weak_bytes, |entry| entry.1) - before)
            }
        }
    }

    /// Whether only weak, soft, phantom or final references keep the node's object. Never so under
    /// [`Ownership::All`](crate::Ownership::All) or in an incomplete dump.
    pub fn is_weak(&self, node: Node) -> bool {
        let weak = &self.summary.weak;
        weak.get(weak.partition_point(|(weak, _)| weak.end <= node.0)).is_some_and(|(weak, _)| weak.contains(&node.0))
    }

    /// The objects that nothing reaches, and their bytes.
    pub fn unreachable(&self) -> (&[ObjectId], u64) {
        (&self.objects[self.spans[0] as usize..], self.bytes(self.spans[0]..self.objects.len() as u32))
    }

    /// Whether `inner` is `outer` or lies below it.
    #[inline]
    pub fn dominates(&self, outer: Node, inner: Node) -> bool {
        self.range(outer).contains(&inner.0)
    }

    /// Sorts nodes, and drops each that lies below another.
    pub fn keep_outermost(&self, nodes: &mut Vec<Node>) {
        nodes.sort_unstable();
        nodes.dedup_by(|inner, outer| self.dominates(*outer, *inner));
    }

    /// The nodes that this one dominates immediately, in no particular order.
    pub fn children(&self, node: Node) -> impl Iterator<Item = Node> {
        let (end, spans) = (self.range(node).end, &*self.spans);
        let within = move |place: u32| (place < end).then_some(Node(place));
        std::iter::successors(within(node.0 + 1), move |child| within(child.0 + spans[child.0 as usize]))
    }

    /// The node and all below it, each before its children.
    pub fn subtree(&self, node: Node) -> impl ExactSizeIterator<Item = Node> + Clone + use<> {
        self.range(node).map(Node)
    }

    /// Visits the nodes below `top` in preorder, going into a node's subtree only if `visit` returns true for it.
    #[inline]
    pub fn descend(&self, top: Node, mut visit: impl FnMut(Node) -> bool) {
        let Range { start, end } = self.range(top);
        let spans = &*self.spans;
        let mut place = start + 1;
        while place < end {
            let stretch = place..end.min(place.saturating_add(STRETCH));
            while place < stretch.end {
                place += if visit(Node(place)) { 1 } else { spans[place as usize] };
            }
            if stretch.len() == STRETCH as usize {
                self.release_behind(stretch);
            }
        }
    }

    fn release_behind(&self, places: Range<u32>) {
        let places = places.start as usize..places.end as usize;
        self.objects.release_behind(places.clone());
        self.spans.release_behind(places.clone());
        self.totals.release_behind(places);
    }

    /// Visits every node below the top in preorder, with what `visit` gave for its parent.
    pub fn walk_down<T, E>(
        &self,
        of_top: T,
        mut visit: impl FnMut(Node, &T) -> std::result::Result<T, E>,
    ) -> std::result::Result<(), E> {
        let mut above = vec![(self.spans[0], of_top)];
        for node in self.subtree(self.root()).skip(1) {
            while above.pop_if(|(end, _)| *end <= node.0).is_some() {}
            let (end, Some((parent_end, of_parent))) = (self.range(node).end, above.last()) else { break };
            let (is_last_child, own) = (end == *parent_end, visit(node, of_parent)?);
            // So a list of millions needs no stack of millions.
            above.pop_if(|_| is_last_child);
            above.push((end, own));
        }
        Ok(())
    }

    /// The immediate dominator. This is a search, of a few microseconds in millions of objects.
    pub fn parent(&self, node: Node) -> Option<Node> {
        let (place, spans) = (node.0 as usize, &*self.spans);
        let last_in = |places: Range<usize>| places.rev().find(|&at| at + spans[at] as usize > place);
        let found = last_in(place - place % BLOCK..place).or_else(|| {
            let block = self.block_ends[..place / BLOCK].iter().rposition(|&end| end > node.0)?;
            last_in(block * BLOCK..(block + 1) * BLOCK)
        });
        found.map(|place| Node(place as u32))
    }

    /// The `count` nodes that retain most, the biggest first; equals in the file's order.
    pub fn biggest(&self, nodes: impl IntoIterator<Item = Node>, count: usize) -> Vec<Node> {
        let mut kept = BinaryHeap::new();
        for node in nodes {
            let entry = (Reverse(self.retained_bytes(node)), self.objects[node.0 as usize], node);
            if kept.len() < count {
                kept.push(entry);
            } else if let Some(mut least) = kept.peek_mut().filter(|least| entry < **least) {
                *least = entry;
            }
        }
        kept.into_sorted_vec().into_iter().map(|(_, _, node)| node).collect()
    }

    /// Totals for `groups` groups of the objects in a subtree, in one parallel scan of it.
    pub fn totals_by(&self, top: Node, groups: usize, group_of: impl Fn(ObjectId) -> usize + Sync) -> Vec<GroupTotals> {
        let (range, objects, spans) = (self.range(top), &*self.objects, &*self.spans);
        let step = range.len().div_ceil(rayon::current_num_threads()).max(1 << 18);
        let starts: Vec<u32> = range.clone().step_by(step).collect();
        // A member's subtree may reach into later parts, so a place's bytes go to a group in the part that it is in.
        let parts = starts.into_par_iter().map(|start| {
            let end = range.end.min(start.saturating_add(step as u32));
            let (mut totals, mut covered) = (vec![GroupTotals::default(); groups], vec![0; groups]);
            let above = std::iter::successors(self.parent(Node(start)), |&node| self.parent(node));
            let mut above: Vec<u32> = above.map(|node| node.0).take_while(|&place| place >= top.0).collect();
            above.reverse();
            for place in above.into_iter().chain(start..end).filter(|&place| objects[place as usize] != NO_OBJECT) {
                let group = group_of(objects[place as usize]);
                if place >= start {
                    totals[group].objects += 1;
                    totals[group].shallow_bytes += self.bytes(place..place + 1);
                }
                if place >= covered[group] {
                    covered[group] = place + spans[place as usize];
                    totals[group].retained_bytes += self.bytes(place.max(start)..covered[group].min(end));
                }
            }
            totals
        });
        parts
            .reduce_with(|mut sums, part| {
                for (sum, more) in sums.iter_mut().zip(part) {
                    sum.objects += more.objects;
                    sum.shallow_bytes += more.shallow_bytes;
                    sum.retained_bytes += more.retained_bytes;
                }
                sums
            })
            .unwrap_or_default()
    }

    #[inline]
    fn range(&self, node: Node) -> Range<u32> {
        node.0..node.0 + self.spans[node.0 as usize]
    }

    #[inline]
    fn bytes(&self, places: Range<u32>) -> u64 {
        let total = |place: u32| self.summary.total_carries.widen(place as usize, self.totals[place as usize]);
        total(places.end) - total(places.start)
    }
}

fn running_totals(
    order: &[ObjectId],
    shallow_bytes: impl Fn(&[ObjectId]) -> Vec<u64> + Sync,
    storage: &Storage,
) -> Result<(Frozen<u32>, Carries)> {
    let (mut totals, mut carries, mut total) = (storage.background_tape()?, Carries::default(), 0);
    totals.push(0);
    in_order(
        order.chunks(1 << 14),
        |objects| Ok(shallow_bytes(objects)),
        |mut sizes| {
            for size in &mut sizes {
                total += *size;
                *size = total;
            }
            totals.extend_rising(&sizes, &mut carries);
            Ok(())
        },
    )?;
    Ok((totals.finish()?, carries))
}

fn inverse(order: &[ObjectId], count: usize, storage: &Storage) -> Result<Column<u32>> {
    const PART: usize = 1 << 18;
    let mut column = storage.column(count)?;
    let places = column.shared();
    order.par_chunks(PART).enumerate().for_each(|(part, objects)| {
        for (place, object) in ((part * PART) as u32..).zip(objects) {
            if let Some(slot) = places.get(object.index()) {
                slot.store(place, Relaxed);
            }
        }
    });
    Ok(column)
}
