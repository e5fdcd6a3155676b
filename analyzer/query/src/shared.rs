//! The heap as all queries share it, with the look-ups that are worth an index once they are asked often.

use std::convert::Infallible;
use std::sync::atomic::{AtomicBool, AtomicU32, Ordering::Relaxed};
use std::sync::{Arc, OnceLock};

use heapglass_heap::{ClassId, Error, GroupTotals, Heap, ObjectId, Progress};
use heapglass_java::Java;
use rayon::prelude::*;
use rusqlite::types::ValueRef;

use super::cell::address_in;

/// After this many single searches an index is built, which takes about as long as they took together.
const SEARCHED_DOMINATORS: u32 = 20_000;
const SEARCHED_REFERRERS: u32 = 3;

self_cell::self_cell!(
    struct Opened {
        owner: Arc<Heap>,
        #[covariant]
        dependent: Java,
    }
    impl {Debug}
);

#[derive(Debug)]
pub struct Shared {
    opened: Opened,
    dominators_asked: AtomicU32,
    /// Each object's dominator, or the object itself if it has none.
    dominators: OnceLock<Vec<ObjectId>>,
    referrers_asked: AtomicU32,
    /// Each reference's target and source, in order.
    referrers: OnceLock<Vec<(ObjectId, ObjectId)>>,
    totals: OnceLock<Vec<GroupTotals>>,
}

/// One query's hold on the heap.
#[derive(Clone, Debug)]
pub struct Scope {
    pub shared: Arc<Shared>,
    pub cancelled: Arc<AtomicBool>,
}

// A panic leaves nothing half changed: the heap is only read, and an index is set once it is whole.
impl std::panic::RefUnwindSafe for Scope {}

impl Progress for Scope {
    fn is_cancelled(&self) -> bool {
        self.cancelled.load(Relaxed)
    }
}

impl Shared {
    pub fn new(heap: Arc<Heap>) -> Self {
        Self {
            opened: Opened::new(heap, |heap| Java::new(heap)),
            dominators_asked: AtomicU32::new(0),
            dominators: OnceLock::new(),
            referrers_asked: AtomicU32::new(0),
            referrers: OnceLock::new(),
            totals: OnceLock::new(),
        }
    }
}

impl Scope {
    pub fn java(&self) -> &Java<'_> {
        self.shared.opened.borrow_dependent()
    }

    /// The object at the address that a value of SQL's is.
    pub fn object(&self, value: ValueRef<'_>) -> Option<ObjectId> {
        self.java().find(address_in(value)?)
    }

    /// None for an object that only the roots dominate, or that is unreachable.
    pub fn dominator(&self, object: ObjectId) -> Option<ObjectId> {
        let Shared { dominators, dominators_asked, .. } = &*self.shared;
        let tree = self.java().tree();
        if dominators.get().is_none() && dominators_asked.fetch_add(1, Relaxed) < SEARCHED_DOMINATORS {
            return tree.object(tree.parent(tree.node(object)?)?);
        }
        let all = dominators.get_or_init(|| {
            let mut all: Vec<_> = self.java().objects().collect();
            let Ok(()) = tree.walk_down(None, |node, &dominator| {
                let object = tree.object(node);
                if let Some(object) = object
                    && let Some(dominator) = dominator
                {
                    all[object.index()] = dominator;
                }
                Ok::<_, Infallible>(object)
            });
            all
        });
        Some(all[object.index()]).filter(|&dominator| dominator != object)
    }

    /// The reachable objects that refer to one.
    pub fn referrers(&self, object: ObjectId) -> Result<Vec<ObjectId>, Error> {
        let Shared { referrers, referrers_asked, .. } = &*self.shared;
        let java = self.java();
        if referrers.get().is_none() {
            if referrers_asked.fetch_add(1, Relaxed) < SEARCHED_REFERRERS {
                return Ok(java.referrers(object, self)?.into_iter().filter(|&it| java.is_reachable(it)).collect());
            }
            let mut all = Vec::new();
            let of_stretch = |stretch: &heapglass_heap::Stretch<'_>| {
                let mut pairs = Vec::new();
                stretch.reachable().for_each(|(source, record)| {
                    java.for_each_reference_in(source, &record, |_, target, _| pairs.push((target, source)));
                });
                pairs
            };
            java.sweep("", self, of_stretch, |pairs| all.extend(pairs))?;
            all.par_sort_unstable();
            all.dedup();
            let _ = referrers.set(all);
        }
        let all = referrers.get().map_or(&[][..], |all| &all[all.partition_point(|&(target, _)| target < object)..]);
        Ok(all.iter().take_while(|&&(target, _)| target == object).map(|&(_, source)| source).collect())
    }

    /// Of a class's reachable instances.
    pub fn totals(&self, class: ClassId) -> GroupTotals {
        let java = self.java();
        let by_class = || {
            java.tree().totals_by(java.tree().root(), java.classes().count(), |object| java.class_id(object).index())
        };
        self.shared.totals.get_or_init(by_class).get(class.index()).copied().unwrap_or_default()
    }
}
