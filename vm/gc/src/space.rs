//! A stretch of the heap that is filled from its start.

use std::cell::Cell;
use std::ops::Range;

use crate::Usage;

#[derive(Debug)]
pub(crate) struct Space {
    pub start: usize,
    /// Where the next object goes.
    pub top: Cell<usize>,
    /// The size that it has now, within the addresses that are reserved for it.
    pub capacity: Cell<usize>,
    pub max_capacity: usize,
}

impl Space {
    pub fn new(start: usize, max_capacity: usize) -> Self {
        Self { start, top: Cell::new(start), capacity: Cell::new(0), max_capacity }
    }

    pub fn occupied(&self) -> Range<usize> {
        self.start..self.top.get()
    }

    pub fn used(&self) -> usize {
        self.occupied().len()
    }

    pub fn usage(&self) -> Usage {
        Usage { start: self.start, used: self.used(), capacity: self.capacity.get(), max_capacity: self.max_capacity }
    }

    /// Takes bytes if no more than `limit` are then in use.
    #[inline]
    pub fn take(&self, bytes: usize, limit: usize) -> Option<usize> {
        let top = self.top.get();
        (top + bytes <= self.start + limit).then(|| self.top.replace(top + bytes))
    }

    pub fn empty(&self) {
        self.top.set(self.start);
    }
}
