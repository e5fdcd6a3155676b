//! The first pass's results, as they grow.

use std::ops::Range;

use heapglass_hprof::Root;

use super::batch::Batch;
use super::class_table::ClassTable;
use super::lengths::LengthsBuilder;
use crate::addresses::AddressesBuilder;
use crate::classes::ClassId;
use crate::error::{Error, Problems, Result};
use crate::objects::{Chunk, MAX_OBJECTS, ObjectId};
use crate::storage::{Carries, Storage, Tape};

/// The batches, joined up in the file's order.
pub(super) struct Columns {
    pub classes: ClassTable,
    pub addresses: AddressesBuilder,
    pub class_of: Tape<ClassId>,
    pub lengths: LengthsBuilder,
    pub offsets: Tape<u32>,
    pub offset_carries: Carries,
    pub chunks: Vec<Chunk>,
    pub roots: Vec<Root>,
    pub problems: Problems,
}

impl Columns {
    pub fn new(classes: ClassTable, storage: &Storage) -> Result<Self> {
        Ok(Self {
            classes,
            addresses: AddressesBuilder::new(storage)?,
            class_of: storage.background_tape()?,
            lengths: LengthsBuilder::new(storage)?,
            offsets: storage.background_tape()?,
            offset_carries: Carries::default(),
            chunks: Vec::new(),
            roots: Vec::new(),
            problems: Problems::default(),
        })
    }

    pub fn append(&mut self, bytes: Range<usize>, cut: bool, mut batch: Batch) -> Result<()> {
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
