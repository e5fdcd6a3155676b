//! The dump's bytes, mapped, with as few of them resident as the work allows.

use std::fs::File;
use std::io::Read;
use std::ops::Range;
use std::sync::atomic::{AtomicBool, AtomicUsize, Ordering::Relaxed};

use heapglass_hprof::{Framing, Header, gzip};
use memmap2::Mmap;

use crate::error::{Error, Problem, Result};
use crate::progress::Progress;
use crate::storage::Storage;
use crate::storage::mapping::{self, WINDOW_BYTES};

/// Inflating stops after so many bytes that are in no record, if they also shrank as no damaged dump does.
const MOST_UNFRAMED_BYTES: u64 = 256 << 20;
const UNBELIEVABLE_RATIO: u64 = 100;

/// The uncompressed dump.
#[derive(Debug)]
pub(crate) struct Source {
    map: Mmap,
    /// Why inflating stopped early, if it did.
    pub problem: Option<Problem>,
    touched: Box<[AtomicBool]>,
    touched_count: AtomicUsize,
    sweeps: AtomicUsize,
}

impl Source {
    /// Maps `file`, by way of a scratch file if it is compressed or a pipe.
    pub fn open(file: &File, storage: &Storage, progress: &dyn Progress) -> Result<Self> {
        let is_file = file.metadata().map_err(Error::Read)?.is_file();
        let map =
            if is_file { mapping::read_only(file).map_err(Error::Read)? } else { drain(file, storage, progress)? };
        let (map, problem) = if gzip::is_gzip(&map) { inflate(&map, storage, progress)? } else { (map, None) };
        let touched = (0..=map.len() / WINDOW_BYTES).map(|_| AtomicBool::new(false)).collect();
        Ok(Self { map, problem, touched, touched_count: AtomicUsize::new(0), sweeps: AtomicUsize::new(0) })
    }

    /// All bytes, for a scan that [releases](Self::release) what it has read.
    pub fn bytes(&self) -> &[u8] {
        &self.map
    }

    /// Gives back the memory of a stretch, and of what the kernel mapped before it.
    pub fn release(&self, range: Range<usize>) {
        let end = if range.end == self.map.len() { range.end } else { range.end - range.end % WINDOW_BYTES };
        mapping::release(&self.map, range.start - range.start % WINDOW_BYTES..end);
    }

    /// The bytes from `offset` on, for reading here and there.
    ///
    /// A few thousand such reads would make gigabytes resident, so the map is swept every few windows.
    /// Work that keeps coming back for more is allowed more and more of them.
    #[inline]
    pub fn at(&self, offset: usize) -> &[u8] {
        if self.touched.get(offset / WINDOW_BYTES).is_some_and(|window| !window.load(Relaxed)) {
            self.touch(offset / WINDOW_BYTES);
        }
        self.map.get(offset..).unwrap_or_default()
    }

    #[cold]
    fn touch(&self, window: usize) {
        let allowed = 6 << (self.sweeps.load(Relaxed) / 16).min(24);
        if self.touched_count.fetch_add(1, Relaxed) >= allowed {
            self.sweeps.fetch_add(1, Relaxed);
            self.touched_count.store(1, Relaxed);
            self.touched.iter().for_each(|window| window.store(false, Relaxed));
            self.release(0..self.map.len());
        }
        self.touched[window].store(true, Relaxed);
    }
}

fn drain(mut pipe: &File, storage: &Storage, progress: &dyn Progress) -> Result<Mmap> {
    progress.begin("Receiving", 0);
    let (mut tape, mut block) = (storage.tape()?, Vec::new());
    while pipe.by_ref().take(WINDOW_BYTES as u64).read_to_end(&mut block).map_err(Error::Read)? > 0 {
        if tape.len() == 0 && !gzip::is_gzip(&block) {
            Header::parse(&block)?;
        }
        tape.extend(&block);
        block.clear();
        tape.check()?;
        progress.step(tape.len() as u64)?;
    }
    Ok(tape.finish()?.into_map())
}

fn inflate(compressed: &Mmap, storage: &Storage, progress: &dyn Progress) -> Result<(Mmap, Option<Problem>)> {
    progress.begin("Inflating", compressed.len() as u64);
    let (mut tape, mut batches) = (storage.tape()?, gzip::inflate(compressed));
    let (mut next, mut start, mut released) = (batches.next(), Vec::new(), 0);
    let (mut framing, mut framed) = (Framing::default(), 0);
    while let Some(Ok(blocks)) = next {
        // A foreign archive is refused before it fills the disk.
        start.extend(blocks.iter().flat_map(|block| &block.bytes).take(Header::BYTES - start.len()));
        if start.len() == Header::BYTES {
            Header::parse(&start)?;
        }
        (next, ()) = rayon::join(|| batches.next(), || blocks.iter().for_each(|block| tape.extend(&block.bytes)));
        let consumed = blocks.last().map_or(released, |block| block.consumed);
        let unframed = blocks.iter().map(|block| framing.follow(&block.bytes)).max().unwrap_or(0);
        framed = if unframed == 0 { consumed } else { framed };
        if unframed > MOST_UNFRAMED_BYTES.max((consumed - framed) as u64 * UNBELIEVABLE_RATIO) {
            let cause = format!("it inflates to over {} MiB in which there is no record", MOST_UNFRAMED_BYTES >> 20);
            return Err(Error::NoHeap(Some(Problem { offset: tape.len() as u64 - unframed, cause })));
        }
        mapping::release(compressed, released - released % WINDOW_BYTES..consumed);
        released = consumed;
        tape.check()?;
        progress.step(consumed as u64)?;
    }
    let problem =
        next.and_then(Result::err).map(|error| Problem { offset: tape.len() as u64, cause: error.to_string() });
    match problem {
        Some(problem) if tape.len() < Header::BYTES => Err(Error::NoHeap(Some(problem))),
        problem => Ok((tape.finish()?.into_map(), problem)),
    }
}
