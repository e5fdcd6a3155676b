//! The objects of a dump by index: their classes, their records, and the way from an address to each.

use std::ops::Range;

use bytemuck::{Pod, Zeroable};
use heapglass_hprof::{HeapRecord, Id, IdSize, Segment};
use serde::{Deserialize, Serialize};

use crate::addresses::{Addresses, Finder};
use crate::classes::{ClassId, Classes};
use crate::source::Source;
use crate::storage::mapping::prefetch;
use crate::storage::{Carries, Frozen};

/// In place of an object, for the top of the tree and the stand-in.
pub(crate) const NO_OBJECT: ObjectId = ObjectId(u32::MAX);

/// The most objects that a dump may hold: what 32 bits count, less a few values with meanings of their own.
pub const MAX_OBJECTS: u64 = 4_294_967_000;

/// An object's place among those in the file. Classes are objects too.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash, Pod, Zeroable, Serialize, Deserialize)]
#[repr(transparent)]
pub struct ObjectId(pub(crate) u32);

impl ObjectId {
    /// A dense index, for tables with a row per object.
    #[inline]
    pub fn index(self) -> usize {
        self.0 as usize
    }
}

/// About a megabyte of heap records: the unit of parallel work.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub(crate) struct Chunk {
    pub bytes: Range<usize>,
    pub cut: bool,
    pub objects: Range<u32>,
    /// How many ids its records could hold at most. Zero if they are all primitive arrays.
    pub reference_room: usize,
}

#[derive(Debug)]
pub(crate) struct Objects {
    pub source: Source,
    pub id_size: IdSize,
    pub chunks: Vec<Chunk>,
    pub classes: Classes,
    pub addresses: Addresses,
    pub class_of: Frozen<ClassId>,
    pub offsets: Frozen<u32>,
    pub offset_carries: Carries,
}

impl Objects {
    pub fn count(&self) -> usize {
        self.class_of.len()
    }

    #[inline]
    pub fn offset(&self, object: ObjectId) -> u64 {
        self.offset_carries.widen(object.index(), self.offsets[object.index()])
    }

    /// `None` only if someone has changed the file since it was indexed.
    #[inline]
    pub fn record(&self, object: ObjectId) -> Option<HeapRecord<'_>> {
        let end = || match ObjectId(object.0 + 1) {
            next if next.index() < self.count() => self.offset(next) as usize,
            _ => self.source.len(),
        };
        let bytes = self.source.at(self.offset(object) as usize, end);
        HeapRecord::parse(bytes, self.id_size).ok().map(|(_, record)| record)
    }

    #[inline]
    pub fn resolver(&self) -> Resolver<'_> {
        Resolver { finder: self.addresses.finder(), classes: &self.classes }
    }

    #[inline]
    pub fn find(&self, address: Id) -> Option<ObjectId> {
        self.resolver().find(address)
    }

    /// Visits each object of a chunk with its record, then gives the chunk's memory back.
    #[inline]
    pub fn read_chunk<'a>(&'a self, chunk: &Chunk, mut visit: impl FnMut(ObjectId, u64, &HeapRecord<'a>)) {
        let (offset, bytes) = (chunk.bytes.start as u64, self.source.stretch(chunk.bytes.clone()));
        let segment = Segment { offset, bytes, id_size: self.id_size, whole_heap: false, cut: chunk.cut };
        let mut objects = chunk.objects.clone();
        for record in segment.records() {
            if let Ok((offset, record)) = record
                && record.object_id().is_some()
                && let Some(object) = objects.next()
            {
                read_ahead(&segment, offset);
                visit(ObjectId(object), offset, &record);
            }
        }
        self.source.release(chunk.bytes.clone());
    }
}

/// The processor's own read-ahead stops at the end of each page.
#[inline]
pub(crate) fn read_ahead(segment: &Segment<'_>, offset: u64) {
    prefetch(segment.bytes, (offset - segment.offset) as usize + 2048);
}

/// Finds many objects by address.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Resolver<'a> {
    finder: Finder<'a>,
    classes: &'a Classes,
}

impl Resolver<'_> {
    #[inline(always)]
    pub fn find(&self, address: Id) -> Option<ObjectId> {
        if address == 0 {
            return None;
        }
        self.finder.find(address).map(ObjectId).or_else(|| self.find_class(address))
    }

    /// Starts fetching what [`find`](Self::find) will read.
    #[inline(always)]
    pub fn prefetch(&self, address: Id) {
        self.finder.prefetch(address);
    }

    #[cold]
    fn find_class(&self, address: Id) -> Option<ObjectId> {
        self.classes[self.classes.at(address)?].object
    }
}
