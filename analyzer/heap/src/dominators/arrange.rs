//! Lays skeleton and pendants out in the dominator tree's preorder.

use std::ops::Range;
use std::sync::atomic::{AtomicU32, Ordering::Relaxed};

use super::marks::VISITED;
use super::semi_nca;
use super::skeleton::{self, Skeleton};
use super::walk::{Edge, Reach, Walk};
use crate::error::Result;
use crate::objects::ObjectId;
use crate::pipeline::in_order_then;
use crate::progress::Progress;
use crate::storage::{Column, Frozen, Storage};

/// One thread copies the pendants of so many runs at a time.
const BLOCK_RUNS: usize = 1 << 15;

/// The tree's shape. The unreachable objects follow the top's span.
#[derive(Debug)]
pub(crate) struct Shape {
    pub objects: Column<ObjectId>,
    pub spans: Column<u32>,
    /// The subtrees of the second round, in order.
    pub late: Vec<Range<u32>>,
    pub second_round: Reach,
}

pub(crate) fn arrange(walk: &Walk, edges: Frozen<Edge>, storage: &Storage, progress: &dyn Progress) -> Result<Shape> {
    progress.begin("Finding dominators", walk.joints.len() as u64);
    let numbers = skeleton::renumber(walk, storage)?;
    let skeleton = Skeleton::new(walk, &edges, &numbers, storage)?;
    drop(edges);
    let dominator_column = semi_nca::dominators(skeleton, storage, progress)?;
    let (numbers, dominators) = (&*numbers, &*dominator_column);

    let (mut span_column, mut free_column) = (storage.column::<u32>(numbers.len())?, storage.column(numbers.len())?);
    let (joint_spans, free) = (&mut *span_column, &mut *free_column);
    for block in walk.runs.blocks() {
        block.iter().for_each(|run| joint_spans[numbers[run.joint as usize] as usize] += run.length);
    }
    for node in (1..numbers.len()).rev() {
        joint_spans[node] += 1;
        joint_spans[dominators[node] as usize] += joint_spans[node];
    }
    joint_spans[0] += 1;

    // Subtrees are filled from their ends, so when a joint's is full, the place before it is the joint's own.
    free[0] = joint_spans[0];
    for node in 1..numbers.len() {
        free[node] = free[dominators[node] as usize];
        free[dominators[node] as usize] -= joint_spans[node];
    }
    let late = &numbers[walk.first_round as usize..];
    let is_top = |node: &u32| late.binary_search(&dominators[*node as usize]).is_err();
    let late_tops: Vec<u32> = late.iter().copied().filter(is_top).collect();
    drop(dominator_column);

    let places = walk.marks.0.len() + 1 + usize::from(walk.second_round == Reach::Lost);
    let mut shape = Shape {
        objects: storage.column(places)?,
        spans: storage.column(places)?,
        late: Vec::new(),
        second_round: walk.second_round,
    };
    place_pendants(walk, numbers, free, &mut shape)?;
    let (objects, spans) = (&mut *shape.objects, &mut *shape.spans);
    for (joint, &number) in walk.joints.blocks().flatten().zip(numbers) {
        let place = free[number as usize] as usize - 1;
        (objects[place], spans[place]) = (joint.object, joint_spans[number as usize]);
    }

    let range_of = |node: u32| free[node as usize] - 1..free[node as usize] - 1 + joint_spans[node as usize];
    shape.late = late_tops.into_iter().map(range_of).collect();
    shape.late.sort_unstable_by_key(|range| range.start);

    let unreachable = (0..).zip(walk.marks.0.iter()).filter(|(_, mark)| **mark & VISITED == 0);
    for ((object, _), place) in unreachable.zip(joint_spans[0] as usize..) {
        (objects[place], spans[place]) = (ObjectId(object), 1);
    }
    Ok(shape)
}

/// Puts each run of pendants before the place that is `free` in its joint's subtree, and moves that place.
fn place_pendants(walk: &Walk, numbers: &[u32], free: &mut [u32], shape: &mut Shape) -> Result<()> {
    let objects = AtomicU32::from_mut_slice(bytemuck::cast_slice_mut(&mut shape.objects));
    let spans = shape.spans.shared();
    let mut next_pendant = 0;
    let allot = |first_run: usize| {
        let runs = &walk.runs[first_run..walk.runs.len().min(first_run + BLOCK_RUNS)];
        let first = next_pendant;
        let mut places = Vec::with_capacity(runs.len());
        for run in runs {
            let free = &mut free[numbers[run.joint as usize] as usize];
            places.push(*free - run.length..*free);
            *free -= run.length;
            next_pendant += run.length as usize;
        }
        walk.runs.release_behind(first_run..first_run + runs.len());
        Ok((first, places))
    };
    let copy = |(first, places): (usize, Vec<Range<u32>>)| {
        let mut pendants = walk.pendants.reader_from(first);
        // Postorder, backwards, is a preorder.
        for run in places {
            for (place, pendant) in run.clone().rev().zip(pendants.take(run.len())) {
                objects[place as usize].store(pendant.object.0, Relaxed);
                spans[place as usize].store(pendant.span, Relaxed);
            }
        }
        // Other threads may have made some of these resident again.
        walk.pendants.release(0..first);
    };
    in_order_then((0..walk.runs.len()).step_by(BLOCK_RUNS), Ok, allot, copy)?;
    walk.pendants.release_all();
    walk.runs.release_all();
    Ok(())
}
