//! Mapping files and hinting to the processor: all of the engine's `unsafe`.
#![expect(unsafe_code)]

use std::fs::File;
use std::io;
use std::ops::Range;

use memmap2::{Mmap, MmapMut};

/// The kernel maps as much as this around each byte that is touched.
pub(crate) const WINDOW_BYTES: usize = 2 << 20;

/// Maps a dump, a cache file or what has been written of a scratch file.
pub(crate) fn read_only(file: &File) -> io::Result<Mmap> {
    // SAFETY: this is sound while nobody changes the file. Scratch files have no name, and no part of one is read
    // before it is written. Cache files are replaced, never rewritten.
    // Nothing can guard a dump: if it is overwritten, parsers see changing bytes and give wrong
    // answers, and if it is shortened the process gets SIGBUS, which programs should handle.
    unsafe { Mmap::map(file) }
}

/// Maps a scratch file that nothing else has open.
pub(crate) fn writable(file: &File) -> io::Result<MmapMut> {
    // SAFETY: the file has no name, so this map is the only way to its bytes.
    unsafe { MmapMut::map_mut(file) }
}

/// Takes the pages of `range` out of the process's resident memory. Reading them again brings them back.
#[cfg_attr(not(unix), expect(unused_variables))]
pub(crate) fn release(map: &Mmap, range: Range<usize>) {
    #[cfg(unix)]
    if !range.is_empty() && range.end <= map.len() {
        // SAFETY: the map is shared and read-only, so its bytes are the file's before and after.
        let _ = unsafe { map.unchecked_advise_range(memmap2::UncheckedAdvice::DontNeed, range.start, range.len()) };
    }
}

/// Gives back the memory of `range`, whose content is lost.
#[cfg_attr(not(unix), expect(unused_variables))]
pub(crate) fn discard(map: &mut MmapMut, range: Range<usize>) {
    #[cfg(unix)]
    // SAFETY: this may change the bytes, as a write would, and nothing else borrows them.
    let _ = unsafe { map.unchecked_advise_range(memmap2::UncheckedAdvice::DontNeed, range.start, range.len()) };
}

/// Starts fetching `items[index]` into the processor's cache, if there is such an item.
#[inline]
pub(crate) fn prefetch<T>(items: &[T], index: usize) {
    #[cfg(target_arch = "x86_64")]
    // SAFETY: every x86-64 processor has the instruction, and it neither faults nor reads at any address.
    unsafe {
        use std::arch::x86_64::{_MM_HINT_T0, _mm_prefetch};
        _mm_prefetch::<_MM_HINT_T0>(items.as_ptr().wrapping_add(index).cast());
    }
    #[cfg(not(target_arch = "x86_64"))]
    let _ = (items, index);
}
