//! The dump's bytes, mapped, with as few of them resident as the work allows.

mod members;
mod packed;
mod pipe;

use std::fs::File;
use std::ops::Range;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, AtomicUsize, Ordering::Relaxed};

use heapglass_unpack::Location;
use memmap2::Mmap;

pub(crate) use self::members::MemberEnd;
use self::members::Members;
use self::packed::Plain;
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

/// Is shown the start of a gzipped dump whenever that has grown, while the rest is being inflated.
pub(crate) type Watcher<'a> = &'a mut (dyn FnMut(&Mmap) -> Result<()> + Send);

/// The uncompressed dump.
#[derive(Debug)]
pub(crate) struct Source {
    pub input: Arc<Input>,
    map: Mmap,
    /// Why inflating stopped early, if it did.
    pub problem: Option<Problem>,
    /// For the index, with which the dump can be [opened again](Self::reopen) without being inflated.
    pub member_ends: Vec<MemberEnd>,
    /// If the map is filled only as it is read.
    members: Option<Members>,
    touched: Box<[AtomicBool]>,
    touched_count: AtomicUsize,
    sweeps: AtomicUsize,
}

impl Source {
    /// Maps the input, by way of a scratch file if it is packed.
    pub fn open(input: &Arc<Input>, watcher: Watcher<'_>, storage: &Storage, progress: &dyn Progress) -> Result<Self> {
        let Input { file, location } = &**input;
        let map = mapping::read_only(file).map_err(Error::Read)?;
        let plain = if heapglass_unpack::is_packed(&map) {
            packed::unpack(file, &map, location, watcher, storage, progress)?
        } else if location.inner().is_some() {
            return Err(Error::Read(std::io::ErrorKind::NotADirectory.into()));
        } else {
            Plain { map, problem: None, member_ends: Vec::new() }
        };
        Ok(Self::new(input, plain, None))
    }

    /// Opens an input that has been indexed. If it had gzip members then, those are inflated only as they are read.
    pub fn reopen(
        input: &Arc<Input>,
        ends: Vec<MemberEnd>,
        storage: &Storage,
        progress: &dyn Progress,
    ) -> Result<Self> {
        if ends.is_empty() {
            return Self::open(input, &mut |_| Ok(()), storage, progress);
        }
        let (members, map) = Members::new(mapping::read_only(&input.file).map_err(Error::Read)?, ends, storage)?;
        Ok(Self::new(input, Plain { map, problem: None, member_ends: Vec::new() }, Some(members)))
    }

    fn new(input: &Arc<Input>, Plain { map, problem, member_ends }: Plain, members: Option<Members>) -> Self {
        Self {
            input: Arc::clone(input),
            touched: (0..=map.len() / WINDOW_BYTES).map(|_| AtomicBool::new(false)).collect(),
            map,
            problem,
            member_ends,
            members,
            touched_count: AtomicUsize::new(0),
            sweeps: AtomicUsize::new(0),
        }
    }

    pub fn len(&self) -> usize {
        self.map.len()
    }

    /// All bytes, for a scan that [releases](Self::release) what it has read.
    pub fn bytes(&self) -> &Mmap {
        if let Some(members) = &self.members {
            members.inflate_all();
        }
        &self.map
    }

    /// Some bytes, for a scan that [releases](Self::release) what it has read.
    pub fn stretch(&self, range: Range<usize>) -> &[u8] {
        if let Some(members) = &self.members {
            members.inflate(range.clone());
        }
        &self.map[range]
    }

    /// Starts fetching a byte into the processor's cache.
    #[inline]
    pub fn prefetch(&self, offset: usize) {
        mapping::prefetch(&self.map, offset);
    }

    pub fn release_all(&self) {
        self.release(0..self.len());
    }

    /// See [`release_read`].
    pub fn release(&self, range: Range<usize>) {
        release_read(&self.map, range);
    }

    /// The bytes from `offset` on, for reading here and there. No more may be read than up to `end`.
    ///
    /// A few thousand such reads would make gigabytes resident, so the map is swept every few windows.
    /// Work that keeps coming back for more is allowed more and more of them.
    #[inline]
    pub fn at(&self, offset: usize, end: impl FnOnce() -> usize) -> &[u8] {
        if let Some(members) = &self.members {
            members.inflate_scattered(offset..end());
        }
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
            self.release_all();
        }
        self.touched[window].store(true, Relaxed);
    }
}

/// Gives back the memory of a stretch that a scan has read, and of what the kernel mapped before it.
pub(crate) fn release_read(map: &Mmap, range: Range<usize>) {
    let release_windows = |range: Range<usize>| {
        let end = if range.end == map.len() { range.end } else { range.end - range.end % WINDOW_BYTES };
        mapping::release(map, range.start - range.start % WINDOW_BYTES..end);
    };
    release_windows(range.clone());
    // A slower thread may have gone on reading in a window that its neighbour gave back. By now it is done.
    let lag = 8 * rayon::current_num_threads() * WINDOW_BYTES;
    release_windows(range.start.saturating_sub(lag)..range.end.saturating_sub(lag));
}
