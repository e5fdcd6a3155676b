//! How many targets at the front of each row are weak.

use crate::error::Result;
use crate::objects::ObjectId;
use crate::storage::{Column, Storage};

/// The objects of a block.
const BLOCK: usize = 1024;

#[derive(Debug)]
pub(super) struct WeakCounts {
    /// Two bits an object.
    counts: Column<u8>,
    /// Whether a block has any. Few do, and this is small enough to stay in the processor's cache.
    blocks: Vec<bool>,
}

impl WeakCounts {
    pub fn new(objects: usize, storage: &Storage) -> Result<Self> {
        Ok(Self { counts: storage.column(objects.div_ceil(4))?, blocks: vec![false; objects.div_ceil(BLOCK)] })
    }

    /// `count` is at most 3.
    pub fn set(&mut self, object: ObjectId, count: u8) {
        self.counts[object.index() / 4] |= count << (object.index() % 4 * 2);
        self.blocks[object.index() / BLOCK] = true;
    }

    #[inline(always)]
    pub fn of(&self, object: ObjectId) -> usize {
        if self.blocks[object.index() / BLOCK] { self.count(object) } else { 0 }
    }

    /// The objects that have weak targets, in order.
    pub fn referrers(&self) -> impl Iterator<Item = ObjectId> {
        let blocks = (0..self.blocks.len()).filter(|&block| self.blocks[block]);
        let indexes = blocks.flat_map(|block| block * BLOCK..((block + 1) * BLOCK).min(4 * self.counts.len()));
        indexes.map(|index| ObjectId(index as u32)).filter(|&object| self.count(object) > 0)
    }

    fn count(&self, object: ObjectId) -> usize {
        usize::from(self.counts[object.index() / 4] >> (object.index() % 4 * 2) & 3)
    }
}
