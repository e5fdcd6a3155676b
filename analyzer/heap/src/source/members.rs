//! A dump in HotSpot's own gzip that has been indexed, and is inflated only where it is read.
//!
//! Its plain form is a scratch file of the full length, in which each member's stretch is written when it is first
//! needed. That file has no name, and goes with the process.

use std::fs::File;
use std::ops::Range;
use std::sync::Once;
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};

use heapglass_hprof::gzip;
use memmap2::Mmap;
use serde::{Deserialize, Serialize};

use crate::error::Result;
use crate::storage::mapping::{self, WINDOW_BYTES};
use crate::storage::{Storage, system};

/// Where a gzip member ends, in the packed file and in the plain dump. The next one starts there.
#[derive(Clone, Copy, Debug, Default, Serialize, Deserialize)]
pub(crate) struct MemberEnd {
    pub packed: usize,
    pub plain: usize,
}

#[derive(Debug)]
pub(super) struct Members {
    packed: Mmap,
    plain: File,
    ends: Vec<MemberEnd>,
    inflated: Box<[Once]>,
    /// How many were inflated for a single record.
    scattered_count: AtomicUsize,
}

impl Members {
    /// Also gives the map of the plain dump, which has zeros wherever nothing has been inflated.
    pub fn new(packed: Mmap, ends: Vec<MemberEnd>, storage: &Storage) -> Result<(Self, Mmap)> {
        let bytes = ends.last().map_or(0, |end| end.plain as u64);
        let make_room = || {
            storage.check_room(bytes)?;
            let plain = storage.scratch_file()?;
            system::reserve(&plain, bytes)?;
            Ok((mapping::read_only(&plain)?, plain))
        };
        let (map, plain) = make_room().map_err(|cause| storage.error(cause))?;
        let inflated = ends.iter().map(|_| Once::new()).collect();
        Ok((Self { packed, plain, ends, inflated, scattered_count: AtomicUsize::new(0) }, map))
    }

    /// For a pass over the dump, which is parallel by itself.
    pub fn inflate(&self, range: Range<usize>) {
        // The first member may be the last of the stretch before, on which another thread is at work.
        for member in self.holding(range).rev() {
            self.inflate_one(member);
        }
    }

    /// For reading here and there, on one thread. Once that has cost as much as inflating all on every thread would
    /// have, the rest is inflated so.
    pub fn inflate_scattered(&self, range: Range<usize>) {
        for member in self.holding(range).filter(|&member| !self.inflated[member].is_completed()) {
            self.inflate_one(member);
            if self.scattered_count.fetch_add(1, Relaxed) == self.ends.len() / rayon::current_num_threads() {
                self.inflate_all();
            }
        }
    }

    /// This has threads of its own. Rayon would let the caller, who may hold a lock, run work that waits for it.
    pub fn inflate_all(&self) {
        let next = AtomicUsize::new(0);
        let work = || {
            let members = std::iter::repeat_with(|| next.fetch_add(1, Relaxed));
            members.take_while(|&member| member < self.ends.len()).for_each(|member| self.inflate_one(member));
        };
        std::thread::scope(|scope| {
            for _ in 1..rayon::current_num_threads() {
                scope.spawn(work);
            }
            work();
        });
    }

    fn holding(&self, range: Range<usize>) -> Range<usize> {
        let first = self.ends.partition_point(|end| end.plain <= range.start);
        let last = self.ends.partition_point(|end| end.plain < range.end);
        first..self.ends.len().min(last + 1)
    }

    fn inflate_one(&self, member: usize) {
        self.inflated[member].call_once(|| {
            let start = member.checked_sub(1).map_or(MemberEnd::default(), |before| self.ends[before]);
            // Only a file that was changed since it was opened has no member here. Programs watch for that.
            let Some(block) = gzip::small_member(&self.packed, start.packed) else { return };
            let window_end = block.consumed.next_multiple_of(WINDOW_BYTES).min(self.packed.len());
            mapping::release(&self.packed, start.packed - start.packed % WINDOW_BYTES..window_end);
            let length = block.bytes.len().min(self.ends[member].plain - start.plain);
            system::write_at(&self.plain, &block.bytes[..length], start.plain as u64).expect("the room was reserved");
        });
    }
}
