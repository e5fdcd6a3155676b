//! The second pass: turns each record's ids into a row of the graph.

use heapglass_hprof::{HeapRecord, Type};

use super::Graph;
use super::starts::StartsBuilder;
use super::weak::WeakCounts;
use crate::classes::ClassId;
use crate::error::{Problems, Result};
use crate::objects::{Chunk, ObjectId, Objects};
use crate::pipeline::in_order;
use crate::progress::Progress;
use crate::references::{Link, References};
use crate::roots::Roots;
use crate::storage::{Column, Storage};

/// Rows this long are sorted if need be, so that traversals walk a hash table's entries in memory order.
const LONG_ROW: usize = 256;

/// What the pass learns besides the graph.
#[derive(Debug, Default)]
pub(crate) struct Findings {
    /// References to ids that name no object.
    pub dangling: u64,
    pub problems: Problems,
}

/// Builds the graph, showing each run of new targets to `observe` while it is in the processor's cache.
pub(crate) fn build(
    objects: &Objects,
    references: &References,
    roots: &Roots,
    storage: &Storage,
    progress: &dyn Progress,
    mut observe: impl FnMut(&[ObjectId]) + Send,
) -> Result<(Graph, Findings)> {
    progress.begin("Following references", objects.source.len() as u64);
    let unrooted = |&object: &ObjectId| roots.kinds(object).next().is_none();
    let class_edges = objects.classes.iter().map(|(_, class)| class.object.filter(unrooted)).collect();
    let reader = RowReader { objects, references, roots, class_edges, storage };
    let mut starts = StartsBuilder::new(objects.count(), storage)?;
    let mut targets = storage.column(objects.chunks.iter().map(|chunk| reader.room(chunk)).sum())?;
    let mut weak_counts = WeakCounts::new(objects.count(), storage)?;
    let (mut findings, mut edges) = (Findings::default(), 0);
    in_order(
        objects.chunks.iter(),
        |chunk| Ok((chunk, reader.read(chunk)?)),
        |(chunk, rows)| {
            let new_targets = &rows.targets[..rows.filled];
            starts.append(&rows.ends);
            targets[edges..][..new_targets.len()].copy_from_slice(new_targets);
            edges += new_targets.len();
            observe(new_targets);
            for (object, count) in rows.weak_counts {
                weak_counts.set(object, count);
            }
            findings.dangling += rows.findings.dangling;
            findings.problems.append(rows.findings.problems);
            progress.step(chunk.bytes.end as u64)
        },
    )?;
    objects.source.release_all();
    Ok((Graph { starts: starts.finish(), targets, weak_counts }, findings))
}

/// Whether, going by a sample, most neighbours in a row lie far apart in the file.
fn is_scattered(row: &[ObjectId]) -> bool {
    const SAMPLES: usize = 64;
    row.windows(2).step_by(row.len() / SAMPLES).filter(|pair| pair[0].0.abs_diff(pair[1].0) > 1024).count()
        > SAMPLES / 4
}

struct RowReader<'a> {
    objects: &'a Objects,
    references: &'a References,
    roots: &'a Roots,
    /// For each class, what its instances refer to by being its instances.
    class_edges: Vec<Option<ObjectId>>,
    storage: &'a Storage,
}

/// The rows of one chunk.
struct ChunkRows {
    targets: Column<ObjectId>,
    filled: usize,
    ends: Vec<usize>,
    weak_counts: Vec<(ObjectId, u8)>,
    findings: Findings,
}

impl RowReader<'_> {
    /// The most targets that a chunk's rows can have.
    fn room(&self, chunk: &Chunk) -> usize {
        let threads = self.roots.threads_from(ObjectId(chunk.objects.start)).iter();
        let locals = threads.take_while(|thread| thread.object.0 < chunk.objects.end).map(|thread| thread.locals.len());
        chunk.reference_room + chunk.objects.len() + locals.sum::<usize>()
    }

    fn read(&self, chunk: &Chunk) -> Result<ChunkRows> {
        let (mut column, mut filled) = (self.storage.column(self.room(chunk))?, 0);
        let (mut ends, mut weak_counts) = (Vec::with_capacity(chunk.objects.len()), Vec::new());
        let mut findings = Findings::default();
        let arrays_have_edges = self.class_edges[..Type::PRIMITIVES.len()].iter().any(Option::is_some);
        if self.room(chunk) > chunk.objects.len() || arrays_have_edges {
            let (classes, targets, resolver) = (&self.objects.classes, &mut *column, self.objects.resolver());
            let mut threads = self.roots.threads_from(ObjectId(chunk.objects.start));
            self.objects.read_chunk(chunk, |object, offset, record| {
                let (class, start, mut weak) = (self.class_of(record), filled, 0);
                let fits = self.references.visit(
                    record,
                    class,
                    classes,
                    #[inline(always)]
                    |link, address| match resolver.find(address) {
                        Some(target) => {
                            targets[filled] = target;
                            filled += 1;
                            weak += u8::from(matches!(link, Link::Weak(..)));
                        }
                        None => findings.dangling += u64::from(address != 0),
                    },
                );
                if !fits {
                    findings.problems.note(offset, "an instance does not fit its class, or the class is missing");
                }
                if let Some(class) = self.class_edges[class.index()] {
                    targets[filled] = class;
                    filled += 1;
                }
                while let [thread, rest @ ..] = threads
                    && thread.object == object
                {
                    targets[filled..].iter_mut().zip(&thread.locals).for_each(|(slot, local)| *slot = local.object);
                    (filled, threads) = (filled + thread.locals.len(), rest);
                }
                if weak > 0 {
                    weak_counts.push((object, weak.min(3)));
                } else if filled - start >= LONG_ROW && is_scattered(&targets[start..filled]) {
                    targets[start..filled].sort_unstable();
                }
                ends.push(filled);
            });
        }
        ends.resize(chunk.objects.len(), filled);
        Ok(ChunkRows { targets: column, filled, ends, weak_counts, findings })
    }

    /// The class column would say the same, but reading it would make it resident.
    #[inline]
    fn class_of(&self, record: &HeapRecord<'_>) -> ClassId {
        let address = match record {
            HeapRecord::Instance(instance) => instance.class,
            HeapRecord::ObjectArray(array) => array.class,
            HeapRecord::PrimitiveArray(array) => return ClassId::array_of(array.element),
            _ => return ClassId::CLASS,
        };
        self.objects.classes.at(address).unwrap_or(ClassId::CLASS)
    }
}
