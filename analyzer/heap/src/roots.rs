//! What the JVM keeps alive by itself.

use heapglass_hprof::{Root, RootKind};
use rayon::prelude::*;
use rustc_hash::FxHashMap;
use serde::{Deserialize, Serialize};

use crate::Ownership;
use crate::objects::{ObjectId, Objects};
use crate::threads::{Local, Stacks, Thread};

/// A class keeps its `ClassValue`s in one of these, by a field that no dump has.
const CLASS_VALUE_TABLE: &str = "java.lang.ClassValue$ClassValueMap";

/// The global roots and the threads. What a stack holds is no root, but a reference from its thread.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub(crate) struct Roots {
    /// Sorted, and each pair once.
    pub global: Vec<(ObjectId, RootKind)>,
    /// Sorted by object.
    pub threads: Vec<Thread>,
    /// Those of the global roots that are held by classes, though the dump does not say which.
    pub class_values: Vec<ObjectId>,
    /// How many roots name no object.
    pub dangling: u64,
}

impl Roots {
    pub fn new(records: &[Root], objects: &Objects, stacks: &Stacks, ownership: Ownership) -> Self {
        let (mut roots, resolver) = (Self::default(), objects.resolver());
        let mut thread_by_serial = FxHashMap::default();
        for record in records {
            let Some(object) = resolver.find(record.object) else {
                roots.dangling += u64::from(record.object != 0);
                continue;
            };
            let on_stack = !matches!(record.kind, RootKind::Thread | RootKind::JniMonitor);
            if let Some(&thread) = record.thread.filter(|_| on_stack).and_then(|serial| thread_by_serial.get(&serial)) {
                let thread: &mut Thread = &mut roots.threads[thread];
                thread.locals.push(Local { depth: record.position.filter(|&depth| depth != u32::MAX), object });
                continue;
            }
            if record.kind == RootKind::Thread {
                thread_by_serial.insert(record.thread.unwrap_or_default(), roots.threads.len());
                roots.threads.push(Thread { object, stack: stacks.of_trace(record.position), locals: Vec::new() });
            }
            roots.global.push((object, record.kind));
        }

        // The boot loader's classes never unload. HotSpot lists all but the array classes; jhsdb lists none.
        let listed = records.iter().any(|record| record.kind == RootKind::StickyClass);
        for (_, class) in objects.classes.iter().filter(|(_, class)| class.loader.is_none()) {
            let unlisted = if class.element.is_some() { ownership == Ownership::Strong } else { !listed };
            roots.global.extend(class.object.filter(|_| unlisted).map(|object| (object, RootKind::StickyClass)));
        }
        // Eclipse MAT takes these for garbage.
        if ownership == Ownership::Strong {
            roots.class_values = instances_named(objects, CLASS_VALUE_TABLE);
            roots.global.extend(roots.class_values.iter().map(|&table| (table, RootKind::VmInternal)));
        }
        roots.global.sort_unstable();
        roots.global.dedup();
        roots.threads.sort_by_key(|thread| thread.object);
        for thread in &mut roots.threads {
            thread.locals.sort_unstable();
            thread.locals.dedup();
        }
        roots
    }

    pub fn kinds(&self, object: ObjectId) -> impl Iterator<Item = RootKind> {
        let first = self.global.partition_point(|root| root.0 < object);
        self.global[first..].iter().take_while(move |root| root.0 == object).map(|root| root.1)
    }

    /// The threads whose objects come at or after this one.
    pub fn threads_from(&self, object: ObjectId) -> &[Thread] {
        &self.threads[self.threads.partition_point(|thread| thread.object < object)..]
    }
}

fn instances_named(objects: &Objects, name: &str) -> Vec<ObjectId> {
    const BLOCK: usize = 1 << 12;
    let Some((wanted, _)) = objects.classes.iter().find(|(_, class)| class.name == name) else { return Vec::new() };
    let blocks = objects.class_of.par_chunks(BLOCK).enumerate();
    // Without an early exit, the compiler compares many at a time.
    let with_any = blocks.filter(|(_, classes)| classes.iter().filter(|&&class| class == wanted).count() > 0);
    let instances = with_any.flat_map_iter(|(block, classes)| {
        let numbered = ((block * BLOCK) as u32..).zip(classes);
        numbered.filter(move |&(_, &class)| class == wanted).map(|(index, _)| ObjectId(index))
    });
    instances.collect()
}
