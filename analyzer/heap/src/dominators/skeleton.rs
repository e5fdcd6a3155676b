//! The skeleton as a graph of its own, numbered in depth-first order.

use std::ops::Range;

use bytemuck::{Pod, Zeroable};

use super::walk::{Edge, Walk};
use crate::error::Result;
use crate::pipeline::in_order;
use crate::storage::mapping::prefetch;
use crate::storage::{Column, Frozen, Storage};

/// Semi-NCA wants edges by target. Sorting them in one go misses the cache at every edge, so they are first dealt,
/// a block at a time, into at most so many ranges of targets; each range is sorted when its turn comes.
const RANGES: usize = 256;
const BLOCK_EDGES: usize = 1 << 18;

#[derive(Clone, Copy, Debug, Pod, Zeroable)]
#[repr(C)]
struct Arc {
    source: u32,
    target: u32,
}

/// What Semi-NCA needs of a graph. Node 0 is the top.
#[derive(Debug)]
pub(super) struct Skeleton {
    pub parents: Column<u32>,
    pub edges: Edges,
}

/// The edges outside the search tree.
#[derive(Debug)]
pub(super) struct Edges {
    arcs: Frozen<Arc>,
    /// For each block, where each range's arcs start, and where the last one's end.
    bounds: Vec<Vec<usize>>,
    range_bits: u32,
    nodes: usize,
}

/// The predecessors of a range of nodes.
#[derive(Debug)]
pub(super) struct Predecessors {
    pub nodes: Range<usize>,
    /// For each node, the least predecessor, if that has a lower number than the node.
    pub least: Column<u32>,
    /// Where each node's predecessors with higher numbers start in `later`, and where the last one's end.
    pub starts: Column<u64>,
    pub later: Column<u32>,
}

/// Each joint's number in one search that takes the second round's subtrees as soon as it meets their parents.
///
/// That is a true depth-first order too, since no edge leads from the second round back into the first.
pub(super) fn renumber(walk: &Walk, storage: &Storage) -> Result<Column<u32>> {
    let (joints, first_round) = (&*walk.joints, walk.first_round);
    let mut column = storage.column(joints.len())?;
    let (numbers, mut next, mut late) = (&mut *column, 0, first_round as usize);
    for early in 0..first_round {
        numbers[early as usize] = next;
        next += 1;
        while joints.get(late).is_some_and(|joint| joint.parent == early || joint.parent >= first_round) {
            numbers[late] = next;
            (next, late) = (next + 1, late + 1);
        }
    }
    Ok(column)
}

impl Skeleton {
    pub fn new(walk: &Walk, edges: &Frozen<Edge>, numbers: &[u32], storage: &Storage) -> Result<Self> {
        let (mut parents, mut by_object) = (storage.column(numbers.len())?, storage.column(walk.marks.0.len())?);
        let (parent_of, number_of) = (&mut *parents, &mut *by_object);
        let joints = || walk.joints.blocks().flatten().zip(numbers);
        rayon::join(
            || joints().for_each(|(joint, &number)| parent_of[number as usize] = numbers[joint.parent as usize]),
            || {
                for (joint, &number) in joints() {
                    if let Some(slot) = number_of.get_mut(joint.object.index()) {
                        *slot = number;
                    }
                }
            },
        );
        Ok(Self { parents, edges: Edges::new(edges, numbers, number_of, storage)? })
    }
}

impl Edges {
    fn new(log: &Frozen<Edge>, numbers: &[u32], number_of: &[u32], storage: &Storage) -> Result<Self> {
        let range_bits = numbers.len().div_ceil(RANGES).next_power_of_two().ilog2().max(14);
        let deal = |first: usize| {
            let edges = &log[first..log.len().min(first + BLOCK_EDGES)];
            let translated = edges.iter().enumerate().map(|(at, edge)| {
                prefetch(number_of, edges.get(at + 24).unwrap_or(edge).target.index());
                Arc { source: numbers[edge.joint as usize], target: number_of[edge.target.index()] }
            });
            let (arcs, mut ends): (Vec<Arc>, _) = (translated.collect(), vec![0; RANGES]);
            log.release(first..first + edges.len());
            arcs.iter().for_each(|arc| ends[(arc.target >> range_bits) as usize] += 1);
            ends.iter_mut().fold(0, |start, slot| start + std::mem::replace(slot, start));
            let mut dealt = vec![Arc::zeroed(); arcs.len()];
            for arc in arcs {
                let end = &mut ends[(arc.target >> range_bits) as usize];
                dealt[*end] = arc;
                *end += 1;
            }
            Ok((dealt, ends))
        };
        let (mut arcs, mut bounds) = (storage.background_tape()?, Vec::new());
        in_order((0..log.len()).step_by(BLOCK_EDGES), deal, |(dealt, ends): (Vec<Arc>, Vec<usize>)| {
            bounds.push([0].iter().chain(&ends).map(|end| arcs.len() + end).collect());
            arcs.extend(&dealt);
            arcs.check()
        })?;
        Ok(Self { arcs: arcs.finish()?, bounds, range_bits, nodes: numbers.len() })
    }

    pub fn range_count(&self) -> usize {
        self.nodes.div_ceil(1 << self.range_bits)
    }

    /// A counting sort of one range's edges by target.
    pub fn predecessors(&self, range: usize, storage: &Storage) -> Result<Predecessors> {
        let nodes = range << self.range_bits..self.nodes.min((range + 1) << self.range_bits);
        let pieces = || self.bounds.iter().map(|bounds| bounds[range]..bounds[range + 1]);
        let (mut least, mut starts) = (storage.column(nodes.len())?, storage.column::<u64>(nodes.len() + 1)?);
        let (least_of, ends) = (&mut *least, &mut *starts);
        least_of.fill(u32::MAX);
        self.arcs.read_pieces(pieces(), storage, |arcs| {
            for arc in arcs {
                let at = arc.target as usize - nodes.start;
                least_of[at] = least_of[at].min(arc.source);
                ends[at] += u64::from(arc.source > arc.target);
            }
        })?;
        let total = ends.iter_mut().fold(0, |sum, end| {
            *end += sum;
            *end
        });
        let mut later = storage.column(total as usize)?;
        let sources = &mut *later;
        self.arcs.read_pieces(pieces(), storage, |arcs| {
            for arc in arcs.iter().filter(|arc| arc.source > arc.target) {
                let end = &mut ends[arc.target as usize - nodes.start];
                *end -= 1;
                sources[*end as usize] = arc.source;
            }
        })?;
        Ok(Predecessors { nodes, least, starts, later })
    }
}
