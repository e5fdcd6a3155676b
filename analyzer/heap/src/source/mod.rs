//! The dump's bytes, mapped, with as few of them resident as the work allows.

mod packed;
mod pipe;

use std::fs::File;
use std::ops::Range;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, AtomicUsize, Ordering::Relaxed};

use heapglass_unpack::Location;
use memmap2::Mmap;

pub(crate) use self::pipe::receive;
use crate::error::{Error, Problem, Result};
use crate::progress::Progress;
use crate::storage::Storage;
use crate::storage::mapping::{self, WINDOW_BYTES};

/// The file that a dump is in. For a pipe, that is a copy without a name.
#[derive(Debug)]
pub(crate) struct Input {
    pub file: File,
    pub location: Location,
}

/// The uncompressed dump.
#[derive(Debug)]
pub(crate) struct Source {
    pub input: Arc<Input>,
    map: Mmap,
    /// Why inflating stopped early, if it did.
    pub problem: Option<Problem>,
    touched: Box<[AtomicBool]>,
    touched_count: AtomicUsize,
    sweeps: AtomicUsize,
}

impl Source {
    /// Maps the input, by way of a scratch file if it is packed.
    pub fn open(input: &Arc<Input>, storage: &Storage, progress: &dyn Progress) -> Result<Self> {
        let Input { file, location } = &**input;
        let map = mapping::read_only(file).map_err(Error::Read)?;
        let (map, problem) = if heapglass_unpack::is_packed(&map) {
            packed::unpack(file, &map, location, storage, progress)?
        } else if location.inner().is_some() {
            return Err(Error::Read(std::io::ErrorKind::NotADirectory.into()));
        } else {
            (map, None)
        };
        let touched = (0..=map.len() / WINDOW_BYTES).map(|_| AtomicBool::new(false)).collect();
        Ok(Self {
            input: Arc::clone(input),
            map,
            problem,
            touched,
            touched_count: AtomicUsize::new(0),
            sweeps: AtomicUsize::new(0),
        })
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
