//! The whole dump, record by record, in little memory.

use heapglass_hprof::{Dump, HeapRecord, Record, Segment};

use crate::error::Result;
use crate::objects::{Chunk, ObjectId, read_ahead};
use crate::pipeline::in_order;
use crate::storage::Frozen;
use crate::{Heap, Progress};

/// The text of the symbol with which a redacted dump starts.
pub const REDACTED_MARK: &[u8] = b"(redacted by Heapglass)";

/// About a megabyte of the heap's records. Its memory is given back when it is dropped.
#[derive(Debug)]
pub struct Stretch<'heap> {
    heap: &'heap Heap,
    chunk: &'heap Chunk,
}

impl<'heap> Stretch<'heap> {
    /// Its sound records, each with its object unless it is a root or a mark.
    pub fn records(&self) -> impl Iterator<Item = (Option<ObjectId>, HeapRecord<'heap>)> + use<'heap> {
        let segment = self.segment();
        let mut objects = self.chunk.objects.clone();
        segment.records().flatten().map(move |(offset, record)| {
            read_ahead(&segment, offset);
            (record.object_id().and_then(|_| objects.next()).map(ObjectId), record)
        })
    }

    /// Whether some of it could not be read. What stands near damage may be an array's content, misread as a record.
    pub fn is_damaged(&self) -> bool {
        !self.heap.is_complete() && self.segment().records().any(|record| record.is_err())
    }

    fn segment(&self) -> Segment<'heap> {
        let objects = &self.heap.objects;
        Segment {
            offset: self.chunk.bytes.start as u64,
            bytes: objects.source.stretch(self.chunk.bytes.clone()),
            id_size: objects.id_size,
            whole_heap: false,
            cut: self.chunk.cut,
        }
    }

    /// Its reachable objects.
    pub fn reachable(&self) -> impl Iterator<Item = (ObjectId, HeapRecord<'heap>)> + use<'heap> {
        let tree = self.heap.tree();
        self.records().filter_map(|(object, record)| Some((object.filter(|&it| tree.node(it).is_some())?, record)))
    }

    /// Where it ends in the file, for progress.
    pub fn end(&self) -> u64 {
        self.chunk.bytes.end as u64
    }
}

impl Drop for Stretch<'_> {
    fn drop(&mut self) {
        self.heap.objects.source.release(self.chunk.bytes.clone());
    }
}

/// Passes over the file.
impl Heap {
    /// The size of the dump, inflated.
    pub fn file_bytes(&self) -> u64 {
        self.objects.source.len() as u64
    }

    /// The file's sound records that are no part of a heap: symbols, class names and stacks.
    pub fn preamble(&self) -> impl Iterator<Item = Record<'_>> {
        let source = &self.objects.source;
        let mut records = Dump::parse(source.bytes()).into_iter().flat_map(|dump| dump.records()).peekable();
        std::iter::from_fn(move || {
            loop {
                let Ok((offset, record)) = records.next()? else { continue };
                // This keeps the pages around each segment's start from piling up.
                source.at(offset as usize, || offset as usize);
                // Damage is noticed at the next record's head, so it may have begun within this one.
                let is_sound = !matches!(records.peek(), Some(Err(_)));
                if is_sound && !matches!(record, Record::Heap(_) | Record::HeapEnd) {
                    return Some(record);
                }
            }
        })
    }

    /// Whether the values of its primitive fields and arrays have been blanked.
    pub fn is_redacted(&self) -> bool {
        let source = &self.objects.source;
        let first = Dump::parse(source.stretch(0..source.len().min(1024))).ok().and_then(|dump| dump.records().next());
        matches!(first, Some(Ok((_, Record::Symbol { text: REDACTED_MARK, .. }))))
    }

    /// The heap's records, in order.
    pub fn stretches(&self) -> impl Iterator<Item = Stretch<'_>> + Send {
        self.objects.chunks.iter().map(|chunk| Stretch { heap: self, chunk })
    }

    /// Maps each stretch in parallel, and hands the results to `consume` in order.
    pub fn sweep<T: Send>(
        &self,
        phase: &'static str,
        progress: &dyn Progress,
        map: impl Fn(&Stretch<'_>) -> T + Sync,
        mut consume: impl FnMut(T) + Send,
    ) -> Result<()> {
        progress.begin(phase, self.file_bytes());
        in_order(
            self.stretches(),
            |stretch| Ok((stretch.end(), map(&stretch))),
            |(end, result)| {
                consume(result);
                progress.step(end)
            },
        )
    }

    /// Gives back the memory of all that has been read of the index and the dump. It can be read again, at some cost.
    pub fn release(&self) {
        let (objects, tree) = (&self.objects, &self.tree);
        objects.source.release_all();
        objects.addresses.release();
        objects.class_of.release_all();
        tree.objects.release_all();
        [&objects.offsets, &tree.spans, &tree.totals, &tree.places, &self.paths.0]
            .into_iter()
            .for_each(Frozen::release_all);
    }
}
