//! How much a holder holds, in each of the things that can run out.

use std::iter::Sum;
use std::ops::AddAssign;

/// How much a holder holds.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Amount {
    /// The entries of its collections.
    pub entries: u64,
    /// How many objects have its field.
    pub places: u64,
    /// Bytes of the heap that it holds strongly.
    pub bytes: u64,
    /// Of those, what is written in a `StringBuilder` or the like. Its array grows only now and then.
    pub buffered_bytes: u64,
    /// Bytes of the heap that it holds through soft or weak references.
    pub soft_bytes: u64,
    /// Memory outside the heap.
    pub native_bytes: u64,
    /// Files that are mapped into memory.
    pub mapped_bytes: u64,
    /// Live platform threads.
    pub threads: u64,
    /// Live virtual threads.
    pub virtual_threads: u64,
    /// Open files and sockets.
    pub descriptors: u64,
    /// Class loaders.
    pub loaders: u64,
    /// The classes of those.
    pub classes: u64,
}

impl Amount {
    /// The memory that it cannot give back: strongly held, or outside the heap.
    pub fn memory_bytes(&self) -> u64 {
        self.bytes.saturating_add(self.native_bytes)
    }
}

impl AddAssign for Amount {
    fn add_assign(&mut self, other: Self) {
        // Sizes outside the heap are what fields say, and in a damaged dump that may be anything.
        let add = |sum: &mut u64, more: u64| *sum = sum.saturating_add(more);
        add(&mut self.entries, other.entries);
        add(&mut self.places, other.places);
        add(&mut self.bytes, other.bytes);
        add(&mut self.buffered_bytes, other.buffered_bytes);
        add(&mut self.soft_bytes, other.soft_bytes);
        add(&mut self.native_bytes, other.native_bytes);
        add(&mut self.mapped_bytes, other.mapped_bytes);
        add(&mut self.threads, other.threads);
        add(&mut self.virtual_threads, other.virtual_threads);
        add(&mut self.descriptors, other.descriptors);
        add(&mut self.loaders, other.loaders);
        add(&mut self.classes, other.classes);
    }
}

impl Sum for Amount {
    fn sum<Amounts: Iterator<Item = Self>>(amounts: Amounts) -> Self {
        let mut sum = Self::default();
        amounts.for_each(|amount| sum += amount);
        sum
    }
}
