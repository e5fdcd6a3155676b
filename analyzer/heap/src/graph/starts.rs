//! Where each row of the graph starts, in little more than two bytes a row.

use std::ops::Range;

use rustc_hash::FxHashMap;

use crate::error::Result;
use crate::storage::mapping::prefetch;
use crate::storage::{Column, Storage};

/// The rows of a block.
const BLOCK: usize = 256;

/// The start of each block's first row in full, and the low 16 bits of every row's. That is enough unless a block has
/// 65,536 targets or more. Only a long array makes it so wide, so those few blocks have all of their starts in full.
#[derive(Debug)]
pub(super) struct Starts {
    lows: Column<u16>,
    blocks: Vec<usize>,
    wide_blocks: FxHashMap<usize, Box<[usize]>>,
}

impl Starts {
    pub fn row_count(&self) -> usize {
        self.lows.len() - 1
    }

    #[inline]
    pub fn view(&self) -> View<'_> {
        View { lows: &self.lows, blocks: &self.blocks, wide_blocks: &self.wide_blocks }
    }
}

/// The slices of [`Starts`], taken once for a long loop.
#[derive(Clone, Copy, Debug)]
pub(super) struct View<'a> {
    lows: &'a [u16],
    blocks: &'a [usize],
    wide_blocks: &'a FxHashMap<usize, Box<[usize]>>,
}

impl View<'_> {
    #[inline(always)]
    pub fn row(&self, row: usize) -> Range<usize> {
        let block = self.block_of(row);
        if block.end - block.start > u16::MAX.into() {
            return self.wide_row(row);
        }
        let low = self.lows[row];
        let start = block.start + usize::from(low.wrapping_sub(block.start as u16));
        start..start + usize::from(self.lows[row + 1].wrapping_sub(low))
    }

    #[inline(never)]
    fn wide_row(&self, row: usize) -> Range<usize> {
        let starts = &self.wide_blocks[&(row / BLOCK)];
        starts[row % BLOCK]..starts[row % BLOCK + 1]
    }

    /// About where a row starts, from what is likely to be in the processor's cache: neighbours in the file are alike.
    #[inline]
    pub fn estimate(&self, row: usize) -> usize {
        let block = self.block_of(row);
        block.start + (block.end - block.start) * (row % BLOCK) / BLOCK
    }

    #[inline]
    pub fn prefetch(&self, row: usize) {
        prefetch(self.lows, row);
    }

    #[inline(always)]
    fn block_of(&self, row: usize) -> Range<usize> {
        self.blocks[row / BLOCK]..self.blocks[row / BLOCK + 1]
    }
}

#[derive(Debug)]
pub(super) struct StartsBuilder {
    starts: Starts,
    rows: usize,
    /// The starts in the block that is not full yet, and the end of its last row.
    open_block: Vec<usize>,
}

impl StartsBuilder {
    pub fn new(row_count: usize, storage: &Storage) -> Result<Self> {
        let starts =
            Starts { lows: storage.column(row_count + 1)?, blocks: vec![0], wide_blocks: FxHashMap::default() };
        Ok(Self { starts, rows: 0, open_block: vec![0] })
    }

    /// Adds rows by their ends, which count from the end of those before.
    pub fn append(&mut self, mut ends: &[usize]) {
        let first_start = self.open_block[self.open_block.len() - 1];
        for (low, end) in self.starts.lows[self.rows + 1..].iter_mut().zip(ends) {
            *low = (first_start + end) as u16;
        }
        self.rows += ends.len();
        while !ends.is_empty() {
            let room = BLOCK + 1 - self.open_block.len();
            let (now, later) = ends.split_at(room.min(ends.len()));
            self.open_block.extend(now.iter().map(|end| first_start + end));
            if now.len() == room {
                self.close_block();
            }
            ends = later;
        }
    }

    pub fn finish(mut self) -> Starts {
        self.close_block();
        self.starts
    }

    fn close_block(&mut self) {
        let end = self.open_block[self.open_block.len() - 1];
        if end - self.open_block[0] > u16::MAX.into() {
            self.starts.wide_blocks.insert(self.starts.blocks.len() - 1, self.open_block.as_slice().into());
        }
        self.starts.blocks.push(end);
        self.open_block.clear();
        self.open_block.push(end);
    }
}
