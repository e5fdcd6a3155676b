//! Georgiadis's Semi-NCA, without recursion, in O(m log n) on every shape.

use bytemuck::{Pod, Zeroable};

use super::skeleton::{Predecessors, Skeleton};
use crate::error::Result;
use crate::pipeline::in_order;
use crate::progress::Progress;
use crate::storage::mapping::prefetch;
use crate::storage::{Column, Storage};

/// Each node's immediate dominator, which always has a lower number.
pub(super) fn dominators(skeleton: Skeleton, storage: &Storage, progress: &dyn Progress) -> Result<Column<u32>> {
    let Skeleton { mut parents, edges } = skeleton;
    let (mut semidominators, mut scratch) =
        (storage.column(parents.len())?, storage.column::<[u32; 2]>(parents.len())?);
    in_order(
        (0..edges.range_count()).rev(),
        |range| edges.predecessors(range, storage),
        |range| {
            find_semidominators(&range, &parents, &mut semidominators, bytemuck::cast_slice_mut(&mut scratch));
            progress.step((parents.len() - range.nodes.start) as u64)
        },
    )?;
    rayon::join(
        || climb_to_dominators(&mut parents, &semidominators, bytemuck::cast_slice_mut(&mut scratch)),
        || drop(edges),
    );
    Ok(parents)
}

/// A finished node's shortcut up the search tree, and the least semidominator on the way there.
#[derive(Clone, Copy, Debug, Pod, Zeroable)]
#[repr(C)]
struct Shortcut {
    ancestor: u32,
    least: u32,
}

impl Shortcut {
    #[inline]
    fn then(self, next: Self) -> Self {
        Self { ancestor: next.ancestor, least: self.least.min(next.least) }
    }
}

/// Does a range of nodes, all those with higher numbers being done.
fn find_semidominators(range: &Predecessors, parents: &[u32], semidominators: &mut [u32], forest: &mut [Shortcut]) {
    const AHEAD: usize = 16;
    let (least_earlier, starts, later) = (&*range.least, &*range.starts, &*range.later);
    for (at, node) in range.nodes.clone().enumerate().rev() {
        let mut least = parents[node].min(least_earlier[at]);
        for edge in (starts[at] as usize..starts[at + 1] as usize).rev() {
            let coming = |distance| later[edge.saturating_sub(distance)] as usize;
            prefetch(forest, coming(2 * AHEAD));
            prefetch(forest, forest[coming(AHEAD)].ancestor as usize);
            least = least.min(least_above(forest, later[edge], node as u32));
        }
        semidominators[node] = least;
        forest[node] = Shortcut { ancestor: parents[node], least };
    }
    // While the range is in the cache, make each shortcut leave it. Later climbs then go through the few nodes at
    // which ranges are entered, and those stay in the cache.
    for node in range.nodes.clone() {
        if forest[node].ancestor as usize >= range.nodes.start {
            forest[node] = forest[node].then(forest[forest[node].ancestor as usize]);
        }
    }
}

/// The least semidominator among `from` and its ancestors above `limit`. Halves the path, which needs no stack.
#[inline]
fn least_above(forest: &mut [Shortcut], mut from: u32, limit: u32) -> u32 {
    let mut least = u32::MAX;
    while from > limit {
        let mut step = forest[from as usize];
        if step.ancestor > limit {
            step = step.then(forest[step.ancestor as usize]);
            forest[from as usize] = step;
        }
        (least, from) = (least.min(step.least), step.ancestor);
    }
    least
}

/// A node's depth in the dominator tree, and a far ancestor there.
#[derive(Clone, Copy, Debug, Pod, Zeroable)]
#[repr(C)]
struct Jump {
    depth: u32,
    to: u32,
}

/// Turns each parent into the dominator: its nearest dominator-tree ancestor not below the semidominator.
///
/// Climbing one step at a time is quadratic on combs and ladders. Myers's skew-binary jumps make it logarithmic.
fn climb_to_dominators(parents: &mut [u32], semidominators: &[u32], jumps: &mut [Jump]) {
    jumps[0] = Jump { depth: 0, to: 0 };
    for node in 1..parents.len() {
        let mut dominator = parents[node];
        while dominator > semidominators[node] {
            let far = jumps[dominator as usize].to;
            dominator = if far >= semidominators[node] { far } else { parents[dominator as usize] };
        }
        parents[node] = dominator;
        let first = jumps[dominator as usize];
        let second = jumps[first.to as usize];
        let is_pair = first.depth - second.depth == second.depth - jumps[second.to as usize].depth;
        jumps[node] = Jump { depth: first.depth + 1, to: if is_pair { second.to } else { dominator } };
    }
}
