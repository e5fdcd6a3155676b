//! One best path from a root to every object, found by breadth-first search.
//!
//! The best path is the shortest of the most lasting kind: one from a static field or a global root, else one through
//! a thread, else one through a weak reference.

use crate::classes::Classes;
use crate::error::Result;
use crate::graph::{Graph, Rows};
use crate::objects::ObjectId;
use crate::progress::Progress;
use crate::roots::Roots;
use crate::storage::mapping::prefetch;
use crate::storage::{Column, Frozen, Storage};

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

impl Paths {
    pub fn find(
        graph: &Graph,
        starts: &[ObjectId],
        roots: &Roots,
        storage: &Storage,
        progress: &dyn Progress,
    ) -> Result<Self> {
        let (rows, count) = (graph.rows(), graph.object_count());
        let (previous, level, next) = (storage.column(count)?, storage.column(count)?, storage.column(count)?);
        let mut search = Search { rows, previous, level, next, width: 0, progress };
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
        rows.weak_referrers().filter(|it| search.previous[it.index()] != UNREACHED).for_each(|it| referrers.push(it));
        for &referrer in referrers.finish()?.iter() {
            rows.split(referrer).0.iter().for_each(|&target| search.reach(target, referrer.0 + 1));
        }
        search.spread(true)?;
        Ok(Self(search.previous.freeze(storage)?))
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
    previous: Column<u32>,
    /// The first `width` are the objects to go on from.
    level: Column<ObjectId>,
    next: Column<ObjectId>,
    width: usize,
    progress: &'a dyn Progress,
}

impl Search<'_> {
    fn claim(&mut self, object: ObjectId, mark: u32) -> bool {
        let unreached = self.previous[object.index()] == UNREACHED;
        if unreached {
            self.previous[object.index()] = mark;
        }
        unreached
    }

    fn enqueue(&mut self, object: ObjectId) {
        self.level[self.width] = object;
        self.width += 1;
    }

    fn reach(&mut self, object: ObjectId, mark: u32) {
        if self.claim(object, mark) {
            self.enqueue(object);
        }
    }

    fn spread(&mut self, follow_weak: bool) -> Result<()> {
        const AHEAD: usize = 8;
        let (rows, previous) = (self.rows, &mut *self.previous);
        let (mut level, mut next) = (&mut *self.level, &mut *self.next);
        while self.width > 0 {
            if self.width > 1 << 16 && self.progress.is_cancelled() {
                return Err(crate::Error::Cancelled);
            }
            let (objects, mut found) = (&level[..self.width], 0);
            for (at, &object) in objects.iter().enumerate() {
                // Three dependent cache misses stand between an object and its targets' marks.
                if let Some(coming) = objects.get(at..=at + 3 * AHEAD) {
                    rows.prefetch_start(coming[3 * AHEAD]);
                    rows.prefetch_row(coming[2 * AHEAD]);
                    rows.all(coming[AHEAD]).iter().take(8).for_each(|target| prefetch(previous, target.index()));
                }
                for &target in if follow_weak { rows.all(object) } else { rows.split(object).1 } {
                    if previous[target.index()] == UNREACHED {
                        previous[target.index()] = object.0 + 1;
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
