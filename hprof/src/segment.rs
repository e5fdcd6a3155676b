//! A run of heap records: the unit of parallel work.

use crate::heap_record::tag;
use crate::{Error, ErrorKind, HeapRecord, IdSize};

/// Whole [`HeapRecord`]s, one after another.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Segment<'data> {
    /// Where `bytes` start in the file.
    pub offset: u64,
    /// The records, undecoded.
    pub bytes: &'data [u8],
    /// The width of identifiers.
    pub id_size: IdSize,
    /// Whether this is all of a heap, so that no [`Record::HeapEnd`](crate::Record::HeapEnd) follows.
    pub whole_heap: bool,
    /// Whether the file ends before the segment does.
    pub cut: bool,
}

impl<'data> Segment<'data> {
    /// The records, each with its offset in the file. A cut segment ends with its last whole record.
    pub fn records(&self) -> HeapRecords<'data> {
        HeapRecords {
            rest: self.bytes,
            end: self.offset + self.bytes.len() as u64,
            id_size: self.id_size,
            cut: self.cut,
        }
    }

    /// Splits a segment of more than twice `bytes` behind the first record that reaches `bytes`.
    ///
    /// JDK 8 and older write segments of gigabytes. The cost is a walk over the first part.
    pub fn split(self, bytes: usize) -> (Self, Option<Self>) {
        if self.bytes.len() / 2 <= bytes {
            return (self, None);
        }
        let mut records = self.records();
        // Damage stays with the part that it starts, whose reader reports it.
        while self.bytes.len() - records.rest.len() < bytes && records.next().is_some() {}
        let (head, tail) = self.bytes.split_at(self.bytes.len() - records.rest.len());
        if tail.is_empty() {
            return (self, None);
        }
        (
            Self { bytes: head, cut: false, ..self },
            Some(Self { offset: self.offset + head.len() as u64, bytes: tail, ..self }),
        )
    }
}

/// See [`Segment::records`].
#[derive(Clone, Debug)]
pub struct HeapRecords<'data> {
    rest: &'data [u8],
    end: u64,
    id_size: IdSize,
    cut: bool,
}

impl<'data> Iterator for HeapRecords<'data> {
    type Item = Result<(u64, HeapRecord<'data>), Error>;

    #[inline(always)]
    fn next(&mut self) -> Option<Self::Item> {
        if self.rest.is_empty() {
            return None;
        }
        let offset = self.end - self.rest.len() as u64;
        match HeapRecord::parse(self.rest, self.id_size) {
            Ok((rest, record)) => {
                self.rest = rest;
                Some(Ok((offset, record)))
            }
            Err(kind) => {
                self.rest = resume(self.rest, self.id_size);
                // The top level reports the cut itself.
                let just_the_cut = self.cut && kind == ErrorKind::Overrun && self.rest.is_empty();
                (!just_the_cut).then_some(Err(kind.at(offset)))
            }
        }
    }
}

/// Heap records have no lengths to skip by, so after damage look for a believable run of objects.
#[cold]
fn resume(damaged: &[u8], id_size: IdSize) -> &[u8] {
    let candidates = memchr::memchr3_iter(tag::INSTANCE, tag::OBJECT_ARRAY, tag::PRIMITIVE_ARRAY, &damaged[1..]);
    candidates.map(|at| &damaged[1 + at..]).find(|rest| starts_objects(rest, id_size)).unwrap_or_default()
}

fn starts_objects(mut input: &[u8], id_size: IdSize) -> bool {
    const CONVINCING: usize = 4;
    (0..CONVINCING).all(|_| {
        let is_object = matches!(input.first(), Some(&(tag::INSTANCE | tag::OBJECT_ARRAY | tag::PRIMITIVE_ARRAY)));
        let Some(Ok((rest, record))) = is_object.then(|| HeapRecord::parse(input, id_size)) else { return false };
        input = rest;
        record.object_id() != Some(0)
    })
}
