//! The questions that take a parallel pass over a column or over the file.

use heapglass_hprof::{HeapRecord, Value};
use rayon::prelude::*;

use crate::error::Result;
use crate::objects::{Chunk, ObjectId};
use crate::pipeline::in_order;
use crate::storage::mapping::prefetch;
use crate::{ClassId, Heap, Progress, Thread};

/// Sweeps.
impl Heap {
    /// The objects of the classes that `wanted` picks, reachable or not, in order. This scans a column in parallel.
    pub fn instances(&self, wanted: impl Fn(ClassId) -> bool) -> Vec<ObjectId> {
        self.instances_where(wanted, |_| true)
    }

    /// As [`instances`](Self::instances), without the unreachable ones.
    pub fn reachable_instances(&self, wanted: impl Fn(ClassId) -> bool) -> Vec<ObjectId> {
        self.instances_where(wanted, |object| self.is_reachable(object))
    }

    /// The objects one by one, while the records of those a little ahead are fetched into the processor's cache.
    pub fn reading_ahead<'a>(&'a self, objects: &'a [ObjectId]) -> impl Iterator<Item = ObjectId> {
        const AHEAD: usize = 8;
        objects.iter().enumerate().map(|(at, &object)| {
            if let Some(&[coming, .., later]) = objects.get(at + AHEAD..=at + 2 * AHEAD) {
                prefetch(&self.objects.offsets, later.index());
                prefetch(&self.objects.class_of, later.index());
                let offset = self.objects.offset(coming) as usize;
                [offset, offset + 48].into_iter().for_each(|byte| self.objects.source.prefetch(byte));
            }
            object
        })
    }

    fn instances_where(
        &self,
        wanted: impl Fn(ClassId) -> bool,
        is_kept: impl Fn(ObjectId) -> bool + Sync,
    ) -> Vec<ObjectId> {
        const BLOCK: usize = 1 << 19;
        let (wanted, column): (Vec<bool>, _) =
            (self.classes().iter().map(|(id, _)| wanted(id)).collect(), &self.objects.class_of);
        if !wanted.contains(&true) {
            return Vec::new();
        }
        let blocks = column.par_chunks(BLOCK).enumerate().flat_map_iter(|(block, classes)| {
            let numbered = (block as u32 * BLOCK as u32..).zip(classes);
            let found: Vec<_> = numbered
                .filter(|(_, class)| wanted[class.index()])
                .map(|(at, _)| ObjectId(at))
                .filter(|&it| is_kept(it))
                .collect();
            column.release(block * BLOCK..block * BLOCK + classes.len());
            found
        });
        blocks.collect()
    }

    /// Shows `pick` each instance of the classes that `wanted` picks, reachable or not, with its fields' values.
    /// That runs in parallel, and `consume` gets what it picks in the file's order. Memory stays small throughout.
    pub fn scan_instances<T: Send>(
        &self,
        wanted: impl Fn(ClassId) -> bool,
        pick: impl Fn(ObjectId, ClassId, &[u8]) -> Option<T> + Sync,
        mut consume: impl FnMut(T) + Send,
        progress: &dyn Progress,
    ) -> Result<()> {
        let (wanted, objects): (Vec<bool>, _) =
            (self.classes().iter().map(|(id, _)| wanted(id)).collect(), &self.objects);
        let class_of = &*objects.class_of;
        let read = |chunk: &Chunk| {
            let chosen = chunk.objects.clone().map(ObjectId).filter(|object| wanted[class_of[object.index()].index()]);
            let chosen: Vec<_> =
                chosen.map(|object| (object, objects.offset(object) as usize - chunk.bytes.start)).collect();
            let bytes = if chosen.is_empty() { &[] } else { objects.source.stretch(chunk.bytes.clone()) };
            let mut picked = Vec::new();
            for (at, &(object, offset)) in chosen.iter().enumerate() {
                prefetch(bytes, chosen.get(at + 12).map_or(offset, |coming| coming.1 + 24));
                if let Ok((_, HeapRecord::Instance(instance))) = HeapRecord::parse(&bytes[offset..], objects.id_size) {
                    picked.extend(pick(object, class_of[object.index()], instance.values));
                }
            }
            objects.source.release(chunk.bytes.clone());
            objects.offsets.release_behind(chunk.objects.start as usize..chunk.objects.end as usize);
            Ok((chunk.bytes.end, picked))
        };
        progress.begin("Reading instances", objects.source.len() as u64);
        in_order(objects.chunks.iter(), read, |(end, picked)| {
            picked.into_iter().for_each(&mut consume);
            progress.step(end as u64)
        })
    }

    /// The objects that refer to this one, reachable or not, in order. Instances do not count for their class.
    ///
    /// This searches the whole file for the address, in parallel, and so needs no index of its own.
    pub fn referrers(&self, object: ObjectId, progress: &dyn Progress) -> Result<Vec<ObjectId>> {
        let (wanted, objects) = (self.address(object), &self.objects);
        progress.begin("Finding referrers", objects.source.len() as u64);
        let mut encoded = Vec::new();
        Value::Object(wanted).write(&mut encoded, objects.id_size);
        let pattern = memchr::memmem::Finder::new(&encoded);
        let holds = |thread: &&Thread| thread.locals.iter().any(|local| local.object == object);
        let mut referrers: Vec<ObjectId> = self.threads().iter().filter(holds).map(|thread| thread.object).collect();
        let search = |chunk: &Chunk| {
            let mut found = Vec::new();
            if pattern.find(objects.source.stretch(chunk.bytes.clone())).is_some() {
                objects.read_chunk(chunk, |referrer, _, record| {
                    let mut refers = false;
                    self.references
                        .visit(record, self.class_id(referrer), self.classes(), |_, id| refers |= id == wanted);
                    found.extend(refers.then_some(referrer));
                });
            }
            objects.source.release(chunk.bytes.clone());
            Ok((chunk.bytes.end, found))
        };
        in_order(objects.chunks.iter().filter(|chunk| chunk.reference_room > 0), search, |(end, found)| {
            referrers.extend(found);
            progress.step(end as u64)
        })?;
        referrers.sort_unstable();
        referrers.dedup();
        Ok(referrers)
    }
}
