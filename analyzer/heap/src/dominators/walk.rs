//! The depth-first search that splits the heap into skeleton and pendants.
//!
//! An object gets a number only when it is shared, or when a shared one is first met below it. An object that
//! finishes without one dominates exactly its own subtree. An edge from it to something seen before is logged as
//! coming from its nearest numbered ancestor, which changes no semidominator: the objects between have one referrer.

use bytemuck::{Pod, Zeroable};

use super::lost;
use super::marks::{HAS_WEAK, Marks, ROOT, SECOND_ROUND, SHARED, VISITED};
use crate::Ownership;
use crate::error::Result;
use crate::graph::{Graph, Rows};
use crate::objects::{NO_OBJECT, ObjectId};
use crate::progress::Progress;
use crate::roots::Roots;
use crate::storage::mapping::prefetch;
use crate::storage::{Frozen, Storage, Tape};

/// What is reached after all that the roots hold strongly. It owns nothing of the first round.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Reach {
    /// What only weak references keep.
    Weak,
    /// Everything else, under a stand-in for the lost roots.
    Lost,
}

/// A skeleton object, or the top of the tree, with its parent's number.
#[derive(Clone, Copy, Debug, Pod, Zeroable)]
#[repr(C)]
pub(super) struct Joint {
    pub object: ObjectId,
    pub parent: u32,
}

/// An object and the size of its subtree.
#[derive(Clone, Copy, Debug, Pod, Zeroable)]
#[repr(C)]
pub(super) struct Pendant {
    pub object: ObjectId,
    pub span: u32,
}

/// The next so many pendants hang from this joint.
#[derive(Clone, Copy, Debug, Pod, Zeroable)]
#[repr(C)]
pub(super) struct Run {
    pub joint: u32,
    pub length: u32,
}

/// An edge outside the search tree.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Pod, Zeroable)]
#[repr(C)]
pub(crate) struct Edge {
    pub joint: u32,
    pub target: ObjectId,
}

#[derive(Debug)]
pub(crate) struct Walk {
    /// In preorder, with those of the second round behind those of the first.
    pub(super) joints: Frozen<Joint>,
    pub(super) first_round: u32,
    pub(super) second_round: Reach,
    /// In postorder.
    pub(super) pendants: Frozen<Pendant>,
    pub(super) runs: Frozen<Run>,
    pub(super) marks: Marks,
}

pub(crate) fn walk(
    graph: &Graph,
    mut marks: Marks,
    roots: &Roots,
    ownership: Ownership,
    second_round: Reach,
    storage: &Storage,
    progress: &dyn Progress,
) -> Result<(Walk, Frozen<Edge>)> {
    progress.begin("Tracing ownership", graph.object_count() as u64);
    let (rows, mut stack) = (graph.rows(), storage.column(graph.object_count() + 1)?);
    let mut walker = Walker::new(rows, &mut marks.0, &mut stack, storage, progress)?;
    if ownership == Ownership::Strong {
        for referrer in rows.weak_referrers() {
            walker.marks[referrer.index()] |= HAS_WEAK | SHARED;
            rows.split(referrer).0.iter().for_each(|target| walker.marks[target.index()] |= SHARED);
        }
    }
    let mut unique_roots: Vec<ObjectId> = roots.global.iter().map(|root| root.0).collect();
    unique_roots.dedup();
    unique_roots.iter().for_each(|root| walker.marks[root.index()] |= ROOT | SHARED | VISITED);
    walker.joints.push(Joint { object: NO_OBJECT, parent: 0 });
    unique_roots.iter().try_for_each(|&root| walker.descend(0, root))?;

    let first_round = walker.joints.len() as u32;
    let postponed = walker.postponed.take().map(Tape::finish).transpose()?;
    if second_round == Reach::Lost {
        walker.joints.push(Joint { object: NO_OBJECT, parent: 0 });
        for &entry in lost::entry_points(rows, walker.marks, storage)?.iter().rev() {
            if walker.marks[entry.index()] & VISITED == 0 {
                walker.marks[entry.index()] |= SHARED;
                walker.descend(first_round, entry)?;
            }
        }
    } else {
        for &Edge { joint, target } in postponed.iter().flat_map(|edges| edges.iter()) {
            if walker.marks[target.index()] & VISITED == 0 {
                walker.descend(joint, target)?;
            } else if walker.marks[target.index()] & SECOND_ROUND != 0 {
                walker.edges.push(Edge { joint, target });
            }
        }
    }
    let Walker { joints, pendants, runs, edges, .. } = walker;
    let (joints, pendants, runs, edges) = (joints.finish()?, pendants.finish()?, runs.finish()?, edges.finish()?);
    Ok((Walk { joints, first_round, second_round, pendants, runs, marks }, edges))
}

#[derive(Clone, Copy, Debug, Pod, Zeroable)]
#[repr(C)]
struct Frame {
    object: ObjectId,
    /// How much of its row is still to do.
    left: u32,
    /// Its number; until it has one, how many pendants there were when it was entered.
    mark: u32,
}

struct Walker<'a> {
    rows: Rows<'a>,
    marks: &'a mut [u8],
    stack: &'a mut [Frame],
    joints: Tape<Joint>,
    pendants: Tape<Pendant>,
    runs: Tape<Run>,
    edges: Tape<Edge>,
    /// Weak edges, during the first round.
    postponed: Option<Tape<Edge>>,
    /// How many pendants are in runs.
    assigned: u32,
    /// Siblings often refer to the same few objects, their class above all.
    recent_edges: [Edge; 64],
    progress: &'a dyn Progress,
}

impl<'a> Walker<'a> {
    fn new(
        rows: Rows<'a>,
        marks: &'a mut [u8],
        stack: &'a mut [Frame],
        storage: &Storage,
        progress: &'a dyn Progress,
    ) -> Result<Self> {
        let (joints, pendants, runs, edges) = (
            storage.background_tape()?,
            storage.background_tape()?,
            storage.background_tape()?,
            storage.background_tape()?,
        );
        let (postponed, recent_edges) = (Some(storage.tape()?), [Edge { joint: 0, target: NO_OBJECT }; 64]);
        Ok(Self { rows, marks, stack, joints, pendants, runs, edges, postponed, assigned: 0, recent_edges, progress })
    }

    /// Visits all that is new below `start`, a shared object that the joint numbered `parent` refers to.
    fn descend(&mut self, parent: u32, start: ObjectId) -> Result<()> {
        self.stack[0] = Frame { object: NO_OBJECT, left: 0, mark: parent };
        // The frames up to `anchor` have numbers, and those above it up to `top` have none.
        let (mut anchor, mut top) = (1, 1);
        let mut rest = self.enter_shared(start, 0, 0)?;
        loop {
            if let [target, later @ ..] = rest {
                let (target, mark) = (*target, self.marks[target.index()]);
                rest = later;
                if mark & VISITED != 0 {
                    self.log_edge(anchor, target, mark);
                    continue;
                }
                if mark & SHARED != 0 {
                    self.stack[top].left = rest.len() as u32;
                    rest = self.enter_shared(target, anchor, top)?;
                    (anchor, top) = (top + 1, top + 1);
                    continue;
                }
                self.marks[target.index()] = mark | VISITED;
                let row = self.rows.all(target);
                if row.is_empty() {
                    self.pendants.push(Pendant { object: target, span: 1 });
                } else {
                    self.stack[top].left = rest.len() as u32;
                    top += 1;
                    self.stack[top] = Frame { object: target, left: 0, mark: self.pendants.len() as u32 };
                    rest = self.prefetched(row);
                }
                continue;
            }
            let done = self.stack[top];
            if top > anchor {
                self.pendants.push(Pendant { object: done.object, span: self.pendants.len() as u32 - done.mark + 1 });
            } else {
                self.assign_pendants(done.mark, self.pendants.len() as u32);
                anchor -= 1;
                // On the way back up a deep search, every row has long left the cache.
                if top > 64 {
                    self.rows.prefetch_start(self.stack[top - 24].object);
                    self.rows.prefetch_row(self.stack[top - 16].object);
                    let coming = self.rows.all(self.stack[top - 8].object);
                    let left = &coming[coming.len() - self.stack[top - 8].left as usize..];
                    left.iter().take(8).for_each(|target| prefetch(self.marks, target.index()));
                }
            }
            top -= 1;
            if top == 0 {
                return Ok(());
            }
            let row = self.rows.all(self.stack[top].object);
            rest = &row[row.len() - self.stack[top].left as usize..];
        }
    }

    /// Numbers the frames above `anchor`, then pushes and numbers `object`. Returns the targets to visit from it.
    #[inline]
    fn enter_shared(&mut self, object: ObjectId, anchor: usize, top: usize) -> Result<&'a [ObjectId]> {
        self.stack[top + 1] = Frame { object, left: 0, mark: self.pendants.len() as u32 };
        let mut number = self.stack[anchor].mark;
        for depth in anchor + 1..=top + 1 {
            let frame = self.stack[depth];
            self.assign_pendants(number, frame.mark);
            self.joints.push(Joint { object: frame.object, parent: number });
            number = self.joints.len() as u32 - 1;
            self.stack[depth].mark = number;
            if number.is_multiple_of(1 << 16) {
                self.progress.step((self.joints.len() + self.pendants.len()) as u64)?;
            }
        }
        let mark = &mut self.marks[object.index()];
        *mark |= if self.postponed.is_some() { VISITED } else { VISITED | SECOND_ROUND };
        let mut row = self.rows.all(object);
        if let Some(postponed) = &mut self.postponed
            && *mark & HAS_WEAK != 0
        {
            let (weak, strong) = self.rows.split(object);
            weak.iter().for_each(|&target| postponed.push(Edge { joint: number, target }));
            row = strong;
        }
        Ok(self.prefetched(row))
    }

    #[inline(always)]
    fn prefetched(&self, row: &'a [ObjectId]) -> &'a [ObjectId] {
        for (nth, &target) in row.iter().take(8).enumerate() {
            prefetch(self.marks, target.index());
            if nth < 2 {
                self.rows.prefetch_start(target);
                self.rows.prefetch_row_blindly(target);
            }
        }
        row
    }

    #[inline]
    fn assign_pendants(&mut self, joint: u32, end: u32) {
        if end > self.assigned {
            self.runs.push(Run { joint, length: end - self.assigned });
            self.assigned = end;
        }
    }

    #[inline]
    fn log_edge(&mut self, anchor: usize, target: ObjectId, mark: u8) {
        let from = self.stack[anchor];
        let settled = mark & ROOT != 0 || (self.postponed.is_none() && mark & SECOND_ROUND == 0);
        let (edge, recent) = (Edge { joint: from.mark, target }, &mut self.recent_edges[target.index() % 64]);
        if !settled && from.object != target && *recent != edge {
            *recent = edge;
            self.edges.push(edge);
        }
    }
}
