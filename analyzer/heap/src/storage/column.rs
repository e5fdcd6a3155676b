//! Arrays that are written in any order.

use std::io;
use std::marker::PhantomData;
use std::ops::{Deref, DerefMut};
use std::sync::Arc;
use std::sync::atomic::{AtomicU32, AtomicU64, Ordering};

use bytemuck::Pod;
use memmap2::MmapMut;

use super::{Frozen, Storage, mapping, system};
use crate::error::Result;

/// A zeroed array: in memory while the budget lasts, and in a scratch file after that.
///
/// Pages cost nothing until touched, so a column may be as long as the worst case needs.
/// Loops should take the slice once.
#[derive(Debug)]
pub(crate) struct Column<T> {
    backing: Backing,
    length: usize,
    item: PhantomData<T>,
}

#[derive(Debug)]
enum Backing {
    /// Too small to be worth a map.
    Allocated(Vec<u64>),
    Mapped {
        map: MmapMut,
        _lease: Option<Lease>,
    },
}

/// A part of the memory budget, given back on drop.
#[derive(Debug)]
struct Lease {
    bytes: u64,
    memory_left: Arc<AtomicU64>,
}

impl Drop for Lease {
    fn drop(&mut self) {
        self.memory_left.fetch_add(self.bytes, Ordering::Relaxed);
    }
}

impl Storage {
    pub fn column<T: Pod>(&self, length: usize) -> Result<Column<T>> {
        let bytes = length * size_of::<T>();
        let backing = if bytes < mapping::WINDOW_BYTES {
            Backing::Allocated(vec![0; bytes.div_ceil(8)])
        } else {
            self.in_memory(bytes).map_or_else(|| self.in_file(bytes), Ok).map_err(|cause| self.error(cause))?
        };
        Ok(Column { backing, length, item: PhantomData })
    }

    fn in_memory(&self, bytes: usize) -> Option<Backing> {
        self.memory_left
            .try_update(Ordering::Relaxed, Ordering::Relaxed, |left| left.checked_sub(bytes as u64))
            .ok()?;
        let lease = Lease { bytes: bytes as u64, memory_left: Arc::clone(&self.memory_left) };
        let map = MmapMut::map_anon(bytes.next_multiple_of(mapping::WINDOW_BYTES)).ok()?;
        #[cfg(target_os = "linux")]
        let _ = map.advise(memmap2::Advice::HugePage);
        Some(Backing::Mapped { map, _lease: Some(lease) })
    }

    fn in_file(&self, bytes: usize) -> io::Result<Backing> {
        self.check_room(bytes as u64)?;
        let file = self.scratch_file()?;
        system::reserve(&file, bytes as u64)?;
        Ok(Backing::Mapped { map: mapping::writable(&file)?, _lease: None })
    }
}

impl<T: Pod> Column<T> {
    /// Moves the items to a file. Their memory is given back on the way, so the file can have the same pages.
    pub fn freeze(mut self, storage: &Storage) -> Result<Frozen<T>> {
        let step = 4 * mapping::WINDOW_BYTES / size_of::<T>();
        let mut tape = storage.tape()?;
        for start in (0..self.length).step_by(step) {
            let end = self.length.min(start + step);
            tape.extend(&self[start..end]);
            if let Backing::Mapped { map, .. } = &mut self.backing {
                mapping::discard(map, start * size_of::<T>()..end * size_of::<T>());
            }
        }
        tape.finish()
    }
}

impl Column<u32> {
    /// The items, for several threads to write.
    pub fn shared(&mut self) -> &[AtomicU32] {
        AtomicU32::from_mut_slice(self)
    }
}

impl<T: Pod> Deref for Column<T> {
    type Target = [T];

    #[inline]
    fn deref(&self) -> &[T] {
        let bytes = match &self.backing {
            Backing::Allocated(words) => bytemuck::cast_slice(words),
            Backing::Mapped { map, .. } => &map[..],
        };
        bytemuck::cast_slice(&bytes[..self.length * size_of::<T>()])
    }
}

impl<T: Pod> DerefMut for Column<T> {
    #[inline]
    fn deref_mut(&mut self) -> &mut [T] {
        let bytes = match &mut self.backing {
            Backing::Allocated(words) => bytemuck::cast_slice_mut(words),
            Backing::Mapped { map, .. } => &mut map[..],
        };
        bytemuck::cast_slice_mut(&mut bytes[..self.length * size_of::<T>()])
    }
}
