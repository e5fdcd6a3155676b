//! One best path from a root to every object, found by breadth-first search.
//!
//! The best path is the shortest of the most lasting kind: one from a static field or a global root, else one through
//! a thread, else one through a weak reference.

use bytemuck::{Pod, Zeroable};

use crate::classes::Classes;
use crate::error::Result;
use crate::graph::{Graph, Rows};
use crate::objects::ObjectId;
use crate::progress::Progress;
use crate::roots::Roots;
use crate::storage::mapping::prefetch;
use crate::storage::{Column, Frozen, Storage, Tape};

/// These loaders live as long as the JVM, so their classes are as good as roots, and a path may start at one.
const LASTING_LOADERS: [&str; 4] = [
    "jdk.internal.loader.ClassLoaders$AppClassLoader",
    "jdk.internal.loader.ClassLoaders$PlatformClassLoader",
    "sun.misc.Launcher$AppClassLoader",
    "sun.misc.Launcher$ExtClassLoader",
];

const UNREACHED: u32 = 0;
const START: u32 = u32::MAX;

/// For each object, one more than the index of the object before it on its path.
#[derive(Debug)]
pub(crate) struct Paths(pub Frozen<u32>);

/// How the search reached an object.
#[derive(Clone, Copy, Debug, Pod, Zeroable)]
#[repr(C)]
pub(crate) struct Step {
    object: ObjectId,
    /// Its entry in [`Paths`].
    previous: u32,
}

/// Logs a step for each object that is reached. So the search takes a bit an object beside the graph, not four bytes.
pub(crate) fn search(
    graph: &Graph,
    starts: &[ObjectId],
    roots: &Roots,
    storage: &Storage,
    progress: &dyn Progress,
) -> Result<Frozen<Step>> {
    let rows = graph.rows();
    let count = graph.object_count();
    let mut search = Search {
        rows,
        reached: storage.column(count.div_ceil(64))?,
        steps: storage.background_tape()?,
        level: storage.column(count)?,
        next: storage.column(count)?,
        width: 0,
        progress,
    };
    // Marked but not queued, threads are a wall to the first round.
    let mut threads: Vec<ObjectId> = roots.threads.iter().map(|thread| thread.object).collect();
    threads.retain(|&thread| search.claim(thread, START));
    // So are the tables of `ClassValue`s to the second, since a path from one does not say which class has it.
    let mut class_values = roots.class_values.clone();
    class_values.retain(|&table| search.claim(table, START));
    for object in starts.iter().copied().chain(roots.global.iter().map(|root| root.0)) {
        search.reach(object, START);
    }
    search.spread(false)?;
    threads.into_iter().for_each(|thread| search.enqueue(thread));
    search.spread(false)?;
    class_values.into_iter().for_each(|table| search.enqueue(table));
    search.spread(false)?;
    let mut referrers = storage.tape()?;
    rows.weak_referrers().filter(|&it| is_in(&search.reached, it)).for_each(|it| referrers.push(it));
    for &referrer in referrers.finish()?.iter() {
        rows.split(referrer).0.iter().for_each(|&target| search.reach(target, referrer.0 + 1));
    }
    search.spread(true)?;
    search.steps.finish()
}

impl Paths {
    /// Sorts the steps of a [`search`] among `count` objects.
    pub fn new(steps: Frozen<Step>, count: usize, storage: &Storage) -> Result<Self> {
        const AHEAD: usize = 32;
        let mut column = storage.column(count)?;
        let previous = &mut *column;
        for block in steps.blocks() {
            for (at, step) in block.iter().enumerate() {
                prefetch(previous, block.get(at + AHEAD).unwrap_or(step).object.index());
                previous[step.object.index()] = step.previous;
            }
        }
        drop(steps);
        Ok(Self(column.freeze(storage)?))
    }

    pub fn reaches(&self, object: ObjectId) -> bool {
        self.0[object.index()] != UNREACHED
    }

    #[inline]
    pub fn previous(&self, object: ObjectId) -> Option<ObjectId> {
        Some(self.0[object.index()]).filter(|&mark| mark != UNREACHED && mark != START).map(|mark| ObjectId(mark - 1))
    }
}

/// The classes that the application's and the platform's loader hold for good.
pub(crate) fn lasting_classes(classes: &Classes, class_name: impl Fn(ObjectId) -> String) -> Vec<ObjectId> {
    let mut verdicts = rustc_hash::FxHashMap::default();
    let mut lasts = |loader| *verdicts.entry(loader).or_insert_with(|| LASTING_LOADERS.contains(&&*class_name(loader)));
    let held = classes.iter().map(|(_, class)| class).filter(|class| class.element.is_none() && !class.is_hidden());
    held.filter(|class| class.loader.is_some_and(&mut lasts)).filter_map(|class| class.object).collect()
}

struct Search<'a> {
    rows: Rows<'a>,
    /// A bit for each object.
    reached: Column<u64>,
    steps: Tape<Step>,
    /// The first `width` are the objects to go on from.
    level: Column<ObjectId>,
    next: Column<ObjectId>,
    width: usize,
    progress: &'a dyn Progress,
}

impl Search<'_> {
    fn claim(&mut self, object: ObjectId, previous: u32) -> bool {
        let is_new = insert(&mut self.reached, object);
        if is_new {
            self.steps.push(Step { object, previous });
        }
        is_new
    }

    fn enqueue(&mut self, object: ObjectId) {
        self.level[self.width] = object;
        self.width += 1;
    }

    fn reach(&mut self, object: ObjectId, previous: u32) {
        if self.claim(object, previous) {
            self.enqueue(object);
        }
    }

    fn spread(&mut self, follow_weak: bool) -> Result<()> {
        const AHEAD: usize = 16;
        let rows = self.rows;
        let reached = &mut *self.reached;
        let (mut level, mut next) = (&mut *self.level, &mut *self.next);
        while self.width > 0 {
            if self.width > 1 << 16 && self.progress.is_cancelled() {
                return Err(crate::Error::Cancelled);
            }
            let (objects, mut found) = (&level[..self.width], 0);
            for (at, &object) in objects.iter().enumerate() {
                // Two dependent cache misses stand between an object and its targets.
                if let Some(coming) = objects.get(at..=at + 2 * AHEAD) {
                    rows.prefetch_start(coming[2 * AHEAD]);
                    rows.prefetch_row(coming[AHEAD]);
                }
                for &target in if follow_weak { rows.all(object) } else { rows.split(object).1 } {
                    if insert(reached, target) {
                        self.steps.push(Step { object: target, previous: object.0 + 1 });
                        next[found] = target;
                        found += 1;
                    }
                }
            }
            (level, next, self.width) = (next, level, found);
        }
        Ok(())
    }
}

fn is_in(bits: &[u64], object: ObjectId) -> bool {
    bits[object.index() / 64] & 1 << (object.index() % 64) != 0
}

/// Returns whether the object's bit was not set before.
#[inline]
fn insert(bits: &mut [u64], object: ObjectId) -> bool {
    let is_new = !is_in(bits, object);
    if is_new {
        bits[object.index() / 64] |= 1 << (object.index() % 64);
    }
    is_new
}
