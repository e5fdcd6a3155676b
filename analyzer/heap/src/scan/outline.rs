//! The walk over a file's top level, which picks one heap's segments and keeps the names and stacks around them.

use heapglass_hprof::{Id, Record, Records, Segment};

use crate::declarations::Declarations;
use crate::error::Problems;

/// The size of HotSpot's own segments since JDK 11.
const CHUNK_BYTES: usize = 1 << 20;

/// Yields the wanted heap in chunks. It reads only as far as it must, so each page is touched when it is needed.
#[derive(Debug)]
pub(crate) struct Outline<'data> {
    records: Records<'data>,
    pub declarations: Declarations<'data>,
    pub problems: Problems,
    wanted: u32,
    /// How many heaps have begun.
    pub heaps: u32,
    in_heap: bool,
    /// Where the wanted heap ended, if it did so properly.
    pub end: Option<u64>,
    pending: Option<Segment<'data>>,
}

impl<'data> Outline<'data> {
    /// Reads up to the start of the `wanted`th heap.
    pub fn new(records: Records<'data>, wanted: u32) -> Self {
        let (declarations, problems) = Default::default();
        let mut outline =
            Self { records, declarations, problems, wanted, heaps: 0, in_heap: false, end: None, pending: None };
        outline.pending = outline.next_segment();
        outline
    }

    fn next_segment(&mut self) -> Option<Segment<'data>> {
        // Symbols come by the hundred thousand. Entered all at once, they do not make their table grow again and again.
        let mut symbols = Vec::new();
        let segment = self.read_to_segment(&mut symbols);
        self.declarations.symbols.extend(symbols);
        segment
    }

    fn read_to_segment(&mut self, symbols: &mut Vec<(Id, &'data [u8])>) -> Option<Segment<'data>> {
        loop {
            match self.records.next()? {
                Err(error) if self.end.is_some_and(|end| error.offset >= end) => {}
                Err(error) => self.problems.add(error),
                Ok((_, Record::Heap(segment))) => {
                    self.heaps += u32::from(!self.in_heap);
                    self.in_heap = true;
                    if segment.whole_heap {
                        self.end_heap(segment.offset + segment.bytes.len() as u64);
                    }
                    if self.heaps == self.wanted {
                        return Some(segment);
                    }
                }
                Ok((offset, Record::HeapEnd)) => self.end_heap(offset),
                // What follows the next heap's start may give old ids new meanings.
                Ok(_) if self.heaps > self.wanted => {}
                Ok((_, Record::Symbol { id, text })) => symbols.push((id, text)),
                Ok((_, Record::LoadClass(load))) => self.declarations.loads.push(load),
                Ok((_, Record::Frame(frame))) => self.declarations.frames.push(frame),
                Ok((_, Record::Trace(trace))) => self.declarations.traces.push(trace),
                Ok((_, Record::Other { .. })) => {}
            }
        }
    }

    fn end_heap(&mut self, offset: u64) {
        if std::mem::take(&mut self.in_heap) && self.heaps == self.wanted {
            self.end = Some(offset);
        }
    }
}

impl<'data> Iterator for Outline<'data> {
    type Item = Segment<'data>;

    fn next(&mut self) -> Option<Self::Item> {
        let (chunk, rest) = self.pending.take().or_else(|| self.next_segment())?.split(CHUNK_BYTES);
        self.pending = rest;
        Some(chunk)
    }
}
