//! Reserved addresses, which take memory only once they are touched. Every access is checked against their bounds.
#![expect(unsafe_code)]

use std::cell::Cell;
use std::io;

use bytemuck::Pod;
use memmap2::{MmapOptions, MmapRaw};

/// Zeroed at first, and shared within one thread.
#[derive(Debug)]
pub(crate) struct Memory {
    map: MmapRaw,
    one_thread: std::marker::PhantomData<Cell<u8>>,
}

impl Memory {
    pub fn reserve(bytes: usize) -> io::Result<Self> {
        let map = MmapOptions::new().len(bytes.next_multiple_of(8)).no_reserve_swap().map_anon()?.into();
        Ok(Self { map, one_thread: std::marker::PhantomData })
    }

    /// Asks for huge pages, where the system has them.
    pub fn prefer_huge_pages(&self) {
        #[cfg(target_os = "linux")]
        let _ = self.map.advise(memmap2::Advice::HugePage);
    }

    #[inline]
    pub fn cells<T: Pod>(&self) -> &[Cell<T>] {
        // SAFETY: the mapping is aligned to a page and lives as long as `self`, any bits are a `T`, and it is only
        // ever reached through cells and raw pointers on one thread.
        unsafe { std::slice::from_raw_parts(self.map.as_ptr().cast(), self.map.len() / size_of::<T>()) }
    }

    #[inline]
    pub fn pointer(&self, address: usize, bytes: usize) -> *mut u8 {
        self.cells::<u8>()[address..][..bytes].as_ptr().cast_mut().cast()
    }

    #[inline]
    pub fn read<T: Pod>(&self, address: usize) -> T {
        // SAFETY: `pointer` has checked the bounds, and any bits are a `T`.
        unsafe { self.pointer(address, size_of::<T>()).cast::<T>().read_unaligned() }
    }

    #[inline]
    pub fn write<T: Pod>(&self, address: usize, value: T) {
        // SAFETY: `pointer` has checked the bounds, and cells may be written through a shared reference.
        unsafe { self.pointer(address, size_of::<T>()).cast::<T>().write_unaligned(value) }
    }

    #[inline]
    pub fn copy(&self, from: usize, to: usize, bytes: usize) {
        // SAFETY: as for `write`; the ranges may overlap.
        unsafe { self.pointer(from, bytes).copy_to(self.pointer(to, bytes), bytes) }
    }

    pub fn fill(&self, address: usize, bytes: usize, value: u8) {
        // SAFETY: as for `write`.
        unsafe { self.pointer(address, bytes).write_bytes(value, bytes) }
    }
}

/// A set of numbers, as a bit for each.
#[derive(Debug)]
pub(crate) struct Bits(Memory);

impl Bits {
    pub fn reserve(count: usize) -> io::Result<Self> {
        Memory::reserve(count / 8 + 8).map(Self)
    }

    #[inline]
    pub fn contains(&self, number: usize) -> bool {
        self.0.cells::<u64>()[number / 64].get() & 1 << (number % 64) != 0
    }

    /// Says whether the number is new.
    #[inline]
    pub fn insert(&self, number: usize) -> bool {
        let (word, bit) = (&self.0.cells::<u64>()[number / 64], 1 << (number % 64));
        word.replace(word.get() | bit) & bit == 0
    }

    #[inline]
    pub fn remove(&self, number: usize) {
        self.0.cells::<u64>()[number / 64].update(|word| word & !(1 << (number % 64)));
    }

    /// The members in the words that a range touches, in order.
    pub fn within(&self, range: std::ops::Range<usize>) -> impl Iterator<Item = usize> {
        (range.start / 64..range.end.div_ceil(64)).flat_map(|index| {
            let rests = std::iter::successors(Some(self.0.cells::<u64>()[index].get()), |rest| {
                Some(rest & rest.wrapping_sub(1))
            });
            rests.take_while(|&rest| rest != 0).map(move |rest| index * 64 + rest.trailing_zeros() as usize)
        })
    }

    /// Empties the words that a range touches.
    pub fn clear(&self, range: std::ops::Range<usize>) {
        self.0.cells::<u64>()[range.start / 64..range.end.div_ceil(64)].iter().for_each(|word| word.set(0));
    }
}
