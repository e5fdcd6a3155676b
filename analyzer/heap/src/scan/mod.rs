//! The first pass: numbers the objects, and gathers classes, roots and stacks.

mod batch;
mod class_table;
mod lengths;
mod outline;

use std::sync::atomic::AtomicU32;

use heapglass_hprof::{Dump, Header, Root, Segment};

use self::batch::{Batch, KnownClasses};
use self::class_table::ClassTable;
pub(crate) use self::lengths::Lengths;
use self::lengths::LengthsBuilder;
use self::outline::Outline;
use crate::addresses::AddressesBuilder;
use crate::classes::ClassId;
use crate::error::{Error, Problems, Result};
use crate::objects::{Chunk, MAX_OBJECTS, ObjectId, Objects};
use crate::options::Snapshot;
use crate::pipeline::in_order;
use crate::progress::Progress;
use crate::sizes::SizeEvidence;
use crate::source::Source;
use crate::storage::{Carries, Storage, Tape};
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

pub(crate) fn scan(source: Source, wanted: u32, storage: &Storage, progress: &dyn Progress) -> Result<Scan> {
    progress.begin("Reading objects", source.len() as u64);
    let dump = Dump::parse(source.bytes())?;
    let header = dump.header();
    let mut outline = Outline::new(dump.records(), wanted);
    let mut columns = Columns::new(ClassTable::new(&outline.declarations), storage)?;
    let declared_first = outline.declarations.loads.len();
    let least_gaps = (0..columns.classes.count()).map(|_| AtomicU32::new(u32::MAX)).collect();
    let known = KnownClasses { by_address: columns.classes.by_address.clone(), least_gaps };
    let read = |segment: Segment<'_>| {
        let (start, batch) = (segment.offset as usize, Batch::read(&segment, &known));
        source.release(start..start + segment.bytes.len());
        Ok((start..start + segment.bytes.len(), segment.cut, batch))
    };
    in_order(&mut outline, read, |(bytes, cut, batch)| {
        progress.step(bytes.end as u64)?;
        columns.append(bytes, cut, batch)
    })?;

    let mut problems = Problems::default();
    source.problem.iter().for_each(|problem| problems.add(problem.clone()));
    problems.append(outline.problems);
    problems.append(columns.problems);
    if outline.heaps == 0 {
        return Err(Error::NoHeap(problems.list().first().cloned()));
    } else if !(1..=outline.heaps).contains(&wanted) {
        return Err(Error::NoSuchSnapshot { wanted, held: outline.heaps });
    } else if outline.end.is_none() && problems.list().is_empty() {
        problems.note(source.len() as u64, "the file ends before the heap does");
    }

    let snapshot = Snapshot { number: wanted, of: outline.heaps };
    let (mut declarations, alignment) = (outline.declarations, columns.addresses.alignment());
    let addresses = columns.addresses.finish(storage)?;
    let finder = addresses.finder();
    columns.classes.declare(&declarations, declared_first);
    let (classes, stated_bytes) =
        columns.classes.finish(&mut declarations, header.id_size, |address| finder.find(address).map(ObjectId));
    let stacks = Stacks::new(declarations, &columns.roots);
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

/// The batches, joined up in the file's order.
struct Columns {
    classes: ClassTable,
    addresses: AddressesBuilder,
    class_of: Tape<ClassId>,
    lengths: LengthsBuilder,
    offsets: Tape<u32>,
    offset_carries: Carries,
    chunks: Vec<Chunk>,
    roots: Vec<Root>,
    problems: Problems,
}

impl Columns {
    fn new(classes: ClassTable, storage: &Storage) -> Result<Self> {
        Ok(Self {
            classes,
            addresses: AddressesBuilder::new(storage)?,
            class_of: storage.tape()?,
            lengths: LengthsBuilder::new(storage)?,
            offsets: storage.tape()?,
            offset_carries: Carries::default(),
            chunks: Vec::new(),
            roots: Vec::new(),
            problems: Problems::default(),
        })
    }

    fn append(&mut self, bytes: std::ops::Range<usize>, cut: bool, mut batch: Batch) -> Result<()> {
        let first = self.class_of.len();
        let end = first + batch.classes.len();
        if end as u64 > MAX_OBJECTS {
            return Err(Error::TooManyObjects);
        }
        for (place, address, is_array) in batch.strangers {
            batch.classes[place] = self.classes.intern(address, is_array);
        }
        for (place, description) in batch.descriptions {
            batch.lengths[place] = self.classes.describe(ObjectId((first + place) as u32), description).0 + 1;
        }
        self.class_of.extend(&batch.classes);
        self.lengths.append(&batch.lengths);
        self.offsets.extend_rising(&batch.offsets, &mut self.offset_carries);
        self.addresses.append(&batch.addresses, first as u32);
        self.chunks.push(Chunk { bytes, cut, objects: first as u32..end as u32, reference_room: batch.reference_room });
        self.roots.append(&mut batch.roots);
        self.problems.append(batch.problems);
        self.class_of.check()
    }
}
