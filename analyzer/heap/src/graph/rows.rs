//! Turns the records of one chunk into rows of the graph.

use heapglass_hprof::{Id, Type};

use super::build::Findings;
use crate::error::Result;
use crate::objects::{Chunk, NO_OBJECT, ObjectId, Objects, Resolver};
use crate::references::{Link, References};
use crate::roots::Roots;
use crate::storage::{Column, Storage};

/// Rows this long are sorted if need be, so that traversals walk a hash table's entries in memory order.
const LONG_ROW: usize = 256;
/// So many addresses are looked up together.
const LOOKUPS: usize = 512;

pub(super) struct RowReader<'a> {
    objects: &'a Objects,
    references: &'a References,
    roots: &'a Roots,
    /// For each class, what its instances refer to by being its instances.
    class_edges: Vec<Option<ObjectId>>,
    storage: &'a Storage,
}

/// The rows of one chunk.
pub(super) struct ChunkRows {
    targets: Column<ObjectId>,
    pub ends: Vec<usize>,
    /// The rows that start with weak targets, in order, and how many each has.
    pub weak_counts: Vec<(usize, u8)>,
    pub findings: Findings,
}

impl<'a> RowReader<'a> {
    pub fn new(objects: &'a Objects, references: &'a References, roots: &'a Roots, storage: &'a Storage) -> Self {
        let is_unrooted = |&object: &ObjectId| roots.kinds(object).next().is_none();
        let class_edges = objects.classes.iter().map(|(_, class)| class.object.filter(is_unrooted)).collect();
        Self { objects, references, roots, class_edges, storage }
    }

    /// The most targets that a chunk's rows can have.
    pub fn room(&self, chunk: &Chunk) -> usize {
        let threads = self.roots.threads_from(ObjectId(chunk.objects.start)).iter();
        let locals = threads.take_while(|thread| thread.object.0 < chunk.objects.end).map(|thread| thread.locals.len());
        chunk.reference_room + chunk.objects.len() + locals.sum::<usize>()
    }

    pub fn read(&self, chunk: &Chunk) -> Result<ChunkRows> {
        let mut rows = ChunkRows {
            targets: self.storage.column(self.room(chunk))?,
            ends: Vec::with_capacity(chunk.objects.len()),
            weak_counts: Vec::new(),
            findings: Findings::default(),
        };
        let arrays_have_edges = self.class_edges[..Type::PRIMITIVES.len()].iter().any(Option::is_some);
        if self.room(chunk) > chunk.objects.len() || arrays_have_edges {
            self.fill(chunk, &mut rows);
        }
        rows.ends.resize(chunk.objects.len(), rows.targets().len());
        if rows.findings.dangling > 0 {
            rows.drop_dangling();
        }
        rows.sort_long_rows();
        Ok(rows)
    }

    fn fill(&self, chunk: &Chunk, rows: &mut ChunkRows) {
        let classes = &self.objects.classes;
        let class_of = &*self.objects.class_of;
        let resolver = self.objects.resolver();
        let targets = &mut *rows.targets;
        let mut threads = self.roots.threads_from(ObjectId(chunk.objects.start));
        let mut lookups = [Lookup::default(); LOOKUPS];
        let mut waiting = 0;
        let mut filled = 0;
        self.objects.read_chunk(chunk, |object, offset, record| {
            let class = class_of[object.index()];
            let mut weak = 0;
            let fits = self.references.visit(
                record,
                class,
                classes,
                #[inline(always)]
                |link, address| {
                    // A null is written too, and then overwritten. A branch on it would often be mispredicted.
                    let is_target = address != 0;
                    lookups[waiting] = Lookup { address, slot: filled };
                    waiting += usize::from(is_target);
                    filled += usize::from(is_target);
                    weak += u8::from(is_target & matches!(link, Link::Weak(..)));
                    if waiting == LOOKUPS {
                        rows.findings.dangling += look_up(&lookups, resolver, targets);
                        waiting = 0;
                    }
                },
            );
            if !fits {
                rows.findings.problems.note(offset, "an instance does not fit its class, or the class is missing");
            }
            if let Some(class) = self.class_edges[class.index()] {
                targets[filled] = class;
                filled += 1;
            }
            while let [thread, rest @ ..] = threads
                && thread.object == object
            {
                for local in &thread.locals {
                    targets[filled] = local.object;
                    filled += 1;
                }
                threads = rest;
            }
            if weak > 0 {
                rows.weak_counts.push((rows.ends.len(), weak.min(3)));
            }
            rows.ends.push(filled);
        });
        rows.findings.dangling += look_up(&lookups[..waiting], resolver, targets);
        self.objects.class_of.release_behind(chunk.objects.start as usize..chunk.objects.end as usize);
    }
}

/// An address whose object is to be put among the targets.
#[derive(Clone, Copy, Default)]
struct Lookup {
    address: Id,
    slot: usize,
}

/// In a loop of their own, the cache misses of many addresses overlap. Returns how many name no object.
#[inline(never)]
fn look_up(lookups: &[Lookup], resolver: Resolver<'_>, targets: &mut [ObjectId]) -> u64 {
    lookups.iter().for_each(|lookup| resolver.prefetch(lookup.address));
    let mut dangling = 0;
    for lookup in lookups {
        let target = resolver.find(lookup.address);
        targets[lookup.slot] = target.unwrap_or(NO_OBJECT);
        dangling += u64::from(target.is_none());
    }
    dangling
}

impl ChunkRows {
    pub fn targets(&self) -> &[ObjectId] {
        &self.targets[..self.ends.last().copied().unwrap_or_default()]
    }

    /// Closes the gaps that addresses without an object have left.
    fn drop_dangling(&mut self) {
        let targets = &mut *self.targets;
        for (row, count) in &mut self.weak_counts {
            let start = row.checked_sub(1).map_or(0, |before| self.ends[before]);
            *count = targets[start..][..usize::from(*count)].iter().filter(|&&it| it != NO_OBJECT).count() as u8;
        }
        self.weak_counts.retain(|&(_, count)| count > 0);
        let mut start = 0;
        let mut kept = 0;
        for end in &mut self.ends {
            for slot in start..*end {
                targets[kept] = targets[slot];
                kept += usize::from(targets[slot] != NO_OBJECT);
            }
            start = std::mem::replace(end, kept);
        }
    }

    fn sort_long_rows(&mut self) {
        let targets = &mut *self.targets;
        let mut start = 0;
        for (row, &end) in self.ends.iter().enumerate() {
            // Weak targets must stay at the front.
            let has_weak = || self.weak_counts.binary_search_by_key(&row, |&(row, _)| row).is_ok();
            if end - start >= LONG_ROW && !has_weak() && is_scattered(&targets[start..end]) {
                targets[start..end].sort_unstable();
            }
            start = end;
        }
    }
}

/// Whether, going by a sample, most neighbours in a row lie far apart in the file.
fn is_scattered(row: &[ObjectId]) -> bool {
    const SAMPLES: usize = 64;
    let pairs = row.array_windows().step_by(row.len() / SAMPLES);
    pairs.filter(|[one, next]| one.0.abs_diff(next.0) > 1024).count() > SAMPLES / 4
}
