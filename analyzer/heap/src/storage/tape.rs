//! Arrays that are written front to back, and then only read.

use std::fs::File;
use std::marker::PhantomData;
use std::ops::{Deref, Range};

use bytemuck::Pod;
use memmap2::Mmap;
use rayon::prelude::*;

use super::mapping::{self, WINDOW_BYTES};
use super::sink::{Sink, Written};
use super::{Carries, Storage, system};
use crate::error::Result;

/// Small enough to stay in the processor's cache between being filled and being written.
const BUFFER_BYTES: usize = 256 << 10;

/// A growing array in a scratch file. A failure to write shows at [`check`](Self::check) or the end.
#[derive(Debug)]
pub(crate) struct Tape<T> {
    buffer: Vec<T>,
    sink: Sink,
    written: usize,
    storage: Storage,
}

impl Storage {
    pub fn tape<T: Pod>(&self) -> Result<Tape<T>> {
        self.new_tape(false)
    }

    /// For work that one thread must do: the kernel can take longer to find a file fresh pages than a search takes to fill them.
    pub fn background_tape<T: Pod>(&self) -> Result<Tape<T>> {
        self.new_tape(true)
    }

    fn new_tape<T: Pod>(&self, is_in_background: bool) -> Result<Tape<T>> {
        Ok(Tape {
            buffer: Vec::with_capacity(BUFFER_BYTES / size_of::<T>()),
            sink: Sink::new(self, is_in_background).map_err(|cause| self.error(cause))?,
            written: 0,
            storage: self.clone(),
        })
    }

    /// A copy of `items` that takes no memory until it is read.
    pub fn freeze<T: Pod>(&self, items: &[T]) -> Result<Frozen<T>> {
        let mut tape = self.tape()?;
        tape.extend(items);
        tape.finish()
    }
}

impl<T: Pod> Tape<T> {
    #[inline]
    pub fn len(&self) -> usize {
        self.written + self.buffer.len()
    }

    #[inline]
    pub fn push(&mut self, item: T) {
        if self.buffer.len() == self.buffer.capacity() {
            self.flush();
        }
        self.buffer.push(item);
    }

    pub fn extend(&mut self, mut items: &[T]) {
        while !items.is_empty() {
            let room = self.buffer.capacity() - self.buffer.len();
            let (now, later) = items.split_at(room.min(items.len()));
            if now.len() == self.buffer.capacity() {
                self.write(now);
            } else {
                self.buffer.extend_from_slice(now);
                if now.len() == room {
                    self.flush();
                }
            }
            items = later;
        }
    }

    pub fn check(&mut self) -> Result<()> {
        self.sink.take_failure().map_or(Ok(()), |cause| Err(self.storage.error(cause)))
    }

    /// Maps what has reached the file, which is all but the last few items.
    pub fn written_so_far(&mut self) -> Result<Mmap> {
        mapping::read_only(self.sink.file()).map_err(|cause| self.storage.error(cause))
    }

    pub fn finish(mut self) -> Result<Frozen<T>> {
        self.flush();
        let Written { file, checksum, failure, .. } = self.sink.finish();
        let map = failure.map_or_else(|| mapping::read_only(&file), Err).map_err(|cause| self.storage.error(cause))?;
        Ok(Frozen { map, file, checksum: checksum.finalize(), item: PhantomData })
    }

    #[cold]
    fn flush(&mut self) {
        let mut buffer = std::mem::take(&mut self.buffer);
        self.write(&buffer);
        buffer.clear();
        self.buffer = buffer;
    }

    fn write(&mut self, items: &[T]) {
        self.written += items.len();
        self.sink.write(bytemuck::cast_slice(items));
    }
}

impl Tape<u32> {
    /// Appends the lower halves of rising values.
    pub fn extend_rising(&mut self, values: &[u64], carries: &mut Carries) {
        let mut lower = [0; 1024];
        for values in values.chunks(lower.len()) {
            carries.narrow(self.len(), values, &mut lower);
            self.extend(&lower[..values.len()]);
        }
    }
}

/// A mapped file, seen as an array.
#[derive(Debug)]
pub(crate) struct Frozen<T> {
    map: Mmap,
    file: File,
    checksum: u32,
    item: PhantomData<T>,
}

impl<T: Pod> Frozen<T> {
    /// Maps a saved column that is known to have this checksum.
    pub fn trusted(file: File, checksum: u32) -> Option<Self> {
        let map = mapping::read_only(&file).ok().filter(|map| map.len() % size_of::<T>() == 0)?;
        Some(Self { map, file, checksum, item: PhantomData })
    }

    /// Maps a saved column, if it still has its checksum.
    pub fn verified(file: File, checksum: u32) -> Option<Self> {
        let column = Self::trusted(file, checksum)?;
        let map = &column.map;
        let parts = map.par_chunks(WINDOW_BYTES).enumerate().map(|(number, bytes)| {
            let mut part = crc32fast::Hasher::new();
            part.update(bytes);
            mapping::release(map, number * WINDOW_BYTES..number * WINDOW_BYTES + bytes.len());
            part
        });
        let whole = parts.reduce(crc32fast::Hasher::new, |mut head, tail| {
            head.combine(&tail);
            head
        });
        (whole.finalize() == checksum).then_some(column)
    }

    pub fn file(&self) -> &File {
        &self.file
    }

    pub fn checksum(&self) -> u32 {
        self.checksum
    }

    pub fn into_map(self) -> Mmap {
        self.map
    }

    /// Gives back the memory of these items. They can still be read.
    pub fn release(&self, items: Range<usize>) {
        mapping::release(&self.map, items.start * size_of::<T>()..items.end * size_of::<T>());
    }

    /// For a pass from front to back that has just read `items`: gives back each window that ends among them.
    pub fn release_behind(&self, items: Range<usize>) {
        let window = WINDOW_BYTES / size_of::<T>();
        self.release(items.start - items.start % window..items.end - items.end % window);
    }

    pub fn release_all(&self) {
        self.release(0..self.len());
    }

    /// Reads pieces from all over the file. Through the map, each would make megabytes resident.
    pub fn read_pieces(
        &self,
        pieces: impl Iterator<Item = Range<usize>>,
        storage: &Storage,
        mut visit: impl FnMut(&[T]),
    ) -> Result<()> {
        let mut buffer = Vec::new();
        for piece in pieces.filter(|piece| !piece.is_empty()) {
            buffer.resize(buffer.len().max(piece.len()), T::zeroed());
            let (items, offset) = (&mut buffer[..piece.len()], (piece.start * size_of::<T>()) as u64);
            system::read_at(&self.file, bytemuck::cast_slice_mut(items), offset)
                .map_err(|cause| storage.error(cause))?;
            visit(items);
        }
        Ok(())
    }

    /// Reads front to back, giving memory back on the way.
    pub fn reader(&self) -> Reader<'_, T> {
        self.reader_from(0)
    }

    pub fn reader_from(&self, at: usize) -> Reader<'_, T> {
        Reader { column: self, items: self, at, released: at - at % (WINDOW_BYTES / size_of::<T>()) }
    }

    /// The items in blocks, each of which gives back the memory of the one before.
    pub fn blocks(&self) -> impl Iterator<Item = &[T]> {
        let mut reader = self.reader();
        std::iter::from_fn(move || Some(reader.take(WINDOW_BYTES / size_of::<T>())).filter(|block| !block.is_empty()))
    }
}

impl<T: Pod> Deref for Frozen<T> {
    type Target = [T];

    #[inline]
    fn deref(&self) -> &[T] {
        bytemuck::cast_slice(&self.map)
    }
}

/// See [`Frozen::reader`].
#[derive(Debug)]
pub(crate) struct Reader<'a, T> {
    column: &'a Frozen<T>,
    items: &'a [T],
    at: usize,
    released: usize,
}

impl<'a, T: Pod> Reader<'a, T> {
    /// The next `count` items, or as many as are left.
    #[inline]
    pub fn take(&mut self, count: usize) -> &'a [T] {
        let window = WINDOW_BYTES / size_of::<T>();
        while self.released + window <= self.at {
            self.column.release(self.released..self.released + window);
            self.released += window;
        }
        let taken = &self.items[self.at..self.items.len().min(self.at + count)];
        self.at += taken.len();
        taken
    }
}
