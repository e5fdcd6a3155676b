//! The walk over a file's top level, which picks one heap's segments and keeps the names and stacks around them.

use std::ops::Range;

use heapglass_hprof::{Id, Record, Records, Segment};

use crate::declarations::Declarations;
use crate::error::Problems;

/// The size of HotSpot's own segments since JDK 11.
const CHUNK_BYTES: usize = 1 << 20;

/// What the top level has said so far.
#[derive(Debug, Default)]
pub(crate) struct Outline {
    pub declarations: Declarations,
    pub problems: Problems,
    pub wanted: u32,
    /// How many heaps have begun.
    pub heaps: u32,
    in_heap: bool,
    /// Where the wanted heap ended, if it did so properly.
    pub end: Option<u64>,
}

impl Outline {
    /// For a file's `wanted`th heap.
    pub fn new(wanted: u32) -> Self {
        Self { wanted, ..Self::default() }
    }

    fn end_heap(&mut self, offset: u64) {
        if std::mem::take(&mut self.in_heap) && self.heaps == self.wanted {
            self.end = Some(offset);
        }
    }
}

/// Yields the wanted heap in chunks. It reads only as far as it must, so each page is touched when it is needed.
#[derive(Debug)]
pub(crate) struct Chunks<'a> {
    pub outline: &'a mut Outline,
    pub records: Records<'a>,
    pending: Option<Segment<'a>>,
}

impl<'a> Chunks<'a> {
    /// Reads on to the first chunk among these records.
    pub fn new(outline: &'a mut Outline, records: Records<'a>) -> Self {
        let mut chunks = Self { outline, records, pending: None };
        chunks.pending = chunks.next_segment();
        chunks
    }

    pub fn has_any(&self) -> bool {
        self.pending.is_some()
    }

    fn next_segment(&mut self) -> Option<Segment<'a>> {
        // Symbols come by the hundred thousand. Entered all at once, they do not make their table grow again and again.
        let mut symbols = Vec::new();
        let segment = self.read_to_segment(&mut symbols);
        self.outline.declarations.symbols.extend(symbols);
        segment
    }

    fn read_to_segment(&mut self, symbols: &mut Vec<(Id, Range<usize>)>) -> Option<Segment<'a>> {
        let outline = &mut *self.outline;
        loop {
            match self.records.next()? {
                Err(error) if outline.end.is_some_and(|end| error.offset >= end) => {}
                Err(error) => outline.problems.add(error),
                Ok((_, Record::Heap(segment))) => {
                    outline.heaps += u32::from(!outline.in_heap);
                    outline.in_heap = true;
                    if segment.whole_heap {
                        outline.end_heap(segment.offset + segment.bytes.len() as u64);
                    }
                    if outline.heaps == outline.wanted {
                        return Some(segment);
                    }
                }
                Ok((offset, Record::HeapEnd)) => outline.end_heap(offset),
                // What follows the next heap's start may give old ids new meanings.
                Ok(_) if outline.heaps > outline.wanted => {}
                Ok((_, Record::Symbol { id, text })) => {
                    // The text is the end of its record.
                    let end = self.records.position();
                    symbols.push((id, end - text.len()..end));
                }
                Ok((_, Record::LoadClass(load))) => outline.declarations.loads.push(load),
                Ok((_, Record::Frame(frame))) => outline.declarations.frames.push(frame),
                Ok((_, Record::Trace(trace))) => outline.declarations.traces.push(trace),
                Ok((_, Record::Other { .. })) => {}
            }
        }
    }
}

impl<'a> Iterator for Chunks<'a> {
    type Item = Segment<'a>;

    fn next(&mut self) -> Option<Self::Item> {
        let (chunk, rest) = self.pending.take().or_else(|| self.next_segment())?.split(CHUNK_BYTES);
        self.pending = rest;
        Some(chunk)
    }
}
