//! The skeleton as a graph of its own, numbered in depth-first order.

use super::walk::{Edge, Walk};
use crate::error::Result;
use crate::storage::{Column, Storage};

/// What Semi-NCA needs of a graph. Node 0 is the top.
#[derive(Debug)]
pub(super) struct Skeleton {
    pub parents: Column<u32>,
    /// The least of each node's predecessors with lower numbers.
    pub least_earlier: Column<u32>,
    /// Each node's predecessors with higher numbers end here in `later`, and start where the previous node's end.
    pub later_ends: Column<u64>,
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
    pub fn new(walk: &Walk, numbers: &[u32], storage: &Storage) -> Result<Self> {
        let (mut parents, mut least_earlier) = (storage.column(numbers.len())?, storage.column(numbers.len())?);
        let (mut by_object, mut later_ends) = (storage.column(walk.marks.0.len())?, storage.column(numbers.len())?);
        let (parent_of, least, number_of, ends) =
            (&mut *parents, &mut *least_earlier, &mut *by_object, &mut *later_ends);
        for (joint, &number) in walk.joints.blocks().flatten().zip(numbers) {
            parent_of[number as usize] = numbers[joint.parent as usize];
            least[number as usize] = numbers[joint.parent as usize];
            if let Some(slot) = number_of.get_mut(joint.object.index()) {
                *slot = number;
            }
        }

        // A counting sort by target.
        let translate = |edge: &Edge| (numbers[edge.joint as usize], number_of[edge.target.index()] as usize);
        for block in walk.edges.blocks() {
            for (source, target) in block.iter().map(translate) {
                least[target] = least[target].min(source);
                ends[target] += u64::from(source as usize > target);
            }
        }
        let total = ends.iter_mut().fold(0, |start, slot| start + std::mem::replace(slot, start));
        let mut later = storage.column(total as usize)?;
        let sources = &mut *later;
        for block in walk.edges.blocks() {
            for (source, target) in block.iter().map(translate).filter(|&(source, target)| source as usize > target) {
                sources[ends[target] as usize] = source;
                ends[target] += 1;
            }
        }
        Ok(Self { parents, least_earlier, later_ends, later })
    }
}
