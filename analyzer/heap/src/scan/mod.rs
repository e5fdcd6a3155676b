//! The first pass: numbers the objects, and gathers classes, roots and stacks.

mod batch;
mod class_table;
mod columns;
mod lengths;
mod outline;

use std::sync::atomic::AtomicU32;

use heapglass_hprof::{Dump, Header, Records, Root, Segment};
use memmap2::Mmap;

use self::batch::{Batch, KnownClasses};
use self::class_table::ClassTable;
use self::columns::Columns;
pub(crate) use self::lengths::Lengths;
use self::outline::{Chunks, Outline};
use crate::declarations::{Declarations, Symbols};
use crate::error::{Error, Problems, Result};
use crate::objects::{ObjectId, Objects};
use crate::options::Snapshot;
use crate::pipeline::in_order;
use crate::progress::{Progress, Silent};
use crate::sizes::SizeEvidence;
use crate::source::{Source, release_read};
use crate::storage::Storage;
use crate::threads::Stacks;

#[derive(Debug)]
pub(crate) struct Scan {
    pub header: Header,
    pub snapshot: Snapshot,
    pub objects: Objects,
    pub lengths: Lengths,
    pub size_evidence: SizeEvidence,
    pub roots: Vec<Root>,
    pub stacks: Stacks,
    pub problems: Problems,
}

/// Reads a dump in one go, or a little at a time while it is being inflated. The result is the same.
pub(crate) struct Scanner<'a> {
    outline: Outline,
    /// Where the records that are not read yet start.
    position: usize,
    heap: Option<BegunHeap>,
    storage: &'a Storage,
}

/// What there is once the wanted heap has begun.
struct BegunHeap {
    columns: Columns,
    known: KnownClasses,
    /// How many classes were declared before it.
    known_loads: usize,
}

impl BegunHeap {
    fn new(dump: &[u8], declarations: &Declarations, storage: &Storage) -> Result<Self> {
        let classes = ClassTable::new(&declarations.loads, &Symbols::new(dump, declarations));
        let least_gaps = (0..classes.count()).map(|_| AtomicU32::new(u32::MAX)).collect();
        let known = KnownClasses { by_address: classes.by_address.clone(), least_gaps };
        Ok(Self { columns: Columns::new(classes, storage)?, known, known_loads: declarations.loads.len() })
    }
}

impl<'a> Scanner<'a> {
    /// For a file's `wanted`th heap.
    pub fn new(wanted: u32, storage: &'a Storage) -> Self {
        Self { outline: Outline::new(wanted), position: Header::BYTES, heap: None, storage }
    }

    /// Reads what is new in the start of a dump.
    pub fn read_so_far(&mut self, start: &Mmap) -> Result<()> {
        // If it has no header in the end either, `finish` says so.
        let Ok(dump) = Dump::parse(start) else { return Ok(()) };
        self.read(start, dump.records_from(self.position).so_far(), &Silent)
    }

    fn read(&mut self, map: &Mmap, records: Records<'_>, progress: &dyn Progress) -> Result<()> {
        let mut chunks = Chunks::new(&mut self.outline, records);
        if self.heap.is_none() && chunks.has_any() {
            self.heap = Some(BegunHeap::new(map, &chunks.outline.declarations, self.storage)?);
        }
        if let Some(BegunHeap { columns, known, .. }) = &mut self.heap {
            let read = |segment: Segment<'_>| {
                let start = segment.offset as usize;
                let bytes = start..start + segment.bytes.len();
                let batch = Batch::read(&segment, known);
                release_read(map, bytes.clone());
                Ok((bytes, segment.cut, batch))
            };
            in_order(&mut chunks, read, |(bytes, cut, batch)| {
                progress.step(bytes.end as u64)?;
                columns.append(bytes, cut, batch)
            })?;
        }
        self.position = chunks.records.position();
        Ok(())
    }

    /// Reads the rest.
    pub fn finish(mut self, source: Source, progress: &dyn Progress) -> Result<Scan> {
        progress.begin("Reading objects", source.len() as u64);
        let dump = Dump::parse(source.bytes())?;
        let header = dump.header();
        self.read(source.bytes(), dump.records_from(self.position), progress)?;

        let Self { outline, heap, storage, .. } = self;
        let snapshot = Snapshot { number: outline.wanted, of: outline.heaps };
        let mut problems = Problems::default();
        source.problem.iter().for_each(|problem| problems.add(problem.clone()));
        problems.append(outline.problems);
        let Some(BegunHeap { mut columns, known, known_loads }) = heap else {
            return Err(match snapshot.of {
                0 => Error::NoHeap(problems.list().first().cloned()),
                held => Error::NoSuchSnapshot { wanted: snapshot.number, held },
            });
        };
        problems.append(columns.problems);
        if outline.end.is_none() && problems.list().is_empty() {
            problems.note(source.len() as u64, "the file ends before the heap does");
        }

        let alignment = columns.addresses.alignment();
        let addresses = columns.addresses.finish(storage)?;
        let finder = addresses.finder();
        let declarations = &outline.declarations;
        let mut symbols = Symbols::new(source.bytes(), declarations);
        columns.classes.declare(&declarations.loads[known_loads..], &symbols);
        let (classes, stated_bytes) =
            columns.classes.finish(&mut symbols, header.id_size, |address| finder.find(address).map(ObjectId));
        let stacks = Stacks::new(declarations, &mut symbols, &columns.roots);
        source.release_all();
        let least_gaps = known.least_gaps.into_iter().map(AtomicU32::into_inner).collect();
        let objects = Objects {
            source,
            id_size: header.id_size,
            chunks: columns.chunks,
            classes,
            addresses,
            class_of: columns.class_of.finish()?,
            offsets: columns.offsets.finish()?,
            offset_carries: columns.offset_carries,
        };
        Ok(Scan {
            header,
            snapshot,
            objects,
            lengths: columns.lengths.finish()?,
            size_evidence: SizeEvidence { alignment, least_gaps, stated_bytes },
            roots: columns.roots,
            stacks,
            problems,
        })
    }
}
