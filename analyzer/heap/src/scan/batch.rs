//! What one thread makes of one chunk in the first pass.

use std::sync::atomic::{AtomicU32, Ordering::Relaxed};

use heapglass_hprof::{ClassDump, HeapRecord, Id, Root, Segment};
use rustc_hash::FxHashMap;

use crate::addresses::AddressBatch;
use crate::classes::ClassId;
use crate::error::Problems;
use crate::objects::read_ahead;

/// An array whose record comes this close to 4 GiB was shortened to fit it.
const LONGEST_ARRAY_BYTES: usize = u32::MAX as usize - 40;

const RECENT_CLASSES: usize = 512;

/// The classes that were looked up last, by the low bits of their addresses.
type RecentClasses = [Option<(Id, ClassId)>; RECENT_CLASSES];

/// What all threads know of the classes that were named before the heap began.
#[derive(Debug)]
pub(crate) struct KnownClasses {
    pub by_address: FxHashMap<Id, ClassId>,
    /// For each, the least distance seen from an instance up to another object.
    pub least_gaps: Vec<AtomicU32>,
}

/// The columns' entries for one chunk. A place is an object's index within it.
#[derive(Debug, Default)]
pub(crate) struct Batch {
    pub classes: Vec<ClassId>,
    pub lengths: Vec<u32>,
    pub offsets: Vec<u64>,
    pub addresses: AddressBatch,
    pub descriptions: Vec<(usize, Box<ClassDump>)>,
    /// Objects of classes that are not known yet: place, class, and whether it is an array.
    pub strangers: Vec<(usize, Id, bool)>,
    pub roots: Vec<Root>,
    pub reference_room: usize,
    pub problems: Problems,
}

impl Batch {
    pub fn read(segment: &Segment<'_>, known: &KnownClasses) -> Self {
        let expected = segment.bytes.len().min(1 << 20) / 32;
        let (classes, lengths, offsets) =
            (Vec::with_capacity(expected), Vec::with_capacity(expected), Vec::with_capacity(expected));
        let mut batch = Self { classes, lengths, offsets, ..Self::default() };
        let (mut previous, mut reference_bytes) = ((0, ClassId::CLASS), 0);
        let mut recent = [None; RECENT_CLASSES];
        for record in segment.records() {
            let (offset, address, class, length) = match record {
                Ok((offset, HeapRecord::Instance(instance))) => {
                    reference_bytes += instance.values.len() + 1;
                    (offset, instance.id, batch.class_at(instance.class, false, known, &mut recent), 0)
                }
                Ok((offset, HeapRecord::ObjectArray(array))) => {
                    reference_bytes += array.bytes.len() + 1;
                    if array.bytes.len() > LONGEST_ARRAY_BYTES {
                        batch
                            .problems
                            .note(offset, "the JVM cut an array short to fit the format; references are lost");
                    }
                    (offset, array.id, batch.class_at(array.class, true, known, &mut recent), array.length() as u32)
                }
                Ok((offset, HeapRecord::PrimitiveArray(array))) => {
                    if array.bytes.len() > LONGEST_ARRAY_BYTES {
                        batch
                            .problems
                            .note(offset, "the JVM cut an array short to fit the format; its size is too low");
                    }
                    (offset, array.id, ClassId::array_of(array.element), array.length)
                }
                other => {
                    batch.add_rare(other);
                    continue;
                }
            };
            read_ahead(segment, offset);
            known.note_gap(previous, (address, class));
            previous = (address, class);
            batch.addresses.push(address, batch.classes.len());
            batch.add(offset, class, length);
        }
        batch.reference_room += reference_bytes.div_ceil(segment.id_size.bytes());
        batch
    }

    #[inline]
    fn add(&mut self, offset: u64, class: ClassId, length: u32) {
        self.classes.push(class);
        self.lengths.push(length);
        self.offsets.push(offset);
    }

    #[cold]
    fn add_rare(&mut self, record: Result<(u64, HeapRecord<'_>), heapglass_hprof::Error>) {
        match record {
            Ok((offset, HeapRecord::Class(description))) => {
                self.reference_room += description.statics.len() + 4;
                self.descriptions.push((self.classes.len(), description));
                self.addresses.skip();
                self.add(offset, ClassId::CLASS, 0);
            }
            Ok((_, HeapRecord::Root(root))) => self.roots.push(root),
            Ok(_) => {}
            Err(error) => self.problems.add(error),
        }
    }

    #[inline]
    fn class_at(&mut self, address: Id, is_array: bool, known: &KnownClasses, recent: &mut RecentClasses) -> ClassId {
        let slot = &mut recent[(address >> 3) as usize % RECENT_CLASSES];
        if let Some((recent_address, class)) = *slot
            && recent_address == address
        {
            return class;
        }
        let Some(&class) = known.by_address.get(&address) else {
            self.strangers.push((self.classes.len(), address, is_array));
            return ClassId(0);
        };
        *slot = Some((address, class));
        class
    }
}

impl KnownClasses {
    /// Whichever of two objects lies lower can be no bigger than the distance between them.
    #[inline]
    fn note_gap(&self, one: (Id, ClassId), other: (Id, ClassId)) {
        let class = if one.0 < other.0 { one.1 } else { other.1 };
        let (gap, least) = (one.0.abs_diff(other.0), &self.least_gaps[class.index()]);
        if gap < u64::from(least.load(Relaxed)) {
            least.fetch_min(gap as u32, Relaxed);
        }
    }
}
