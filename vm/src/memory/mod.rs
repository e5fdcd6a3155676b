//! The VM's side of the heap: making objects, telling the collector its roots, and writing logs and dumps.

mod allocate;
mod dump;
mod dump_file;
mod log;
mod roots;
mod sites;
mod strings;

use std::cell::{Cell, RefCell};
use std::time::{Duration, Instant};

use heapglass_gc::{Collection, Generation, Ref};

pub use self::dump::id as address_in_dump;
pub use self::dump_file::DumpOptions;
pub use self::log::LogOptions;
use crate::{Fault, Options};

/// As in HotSpot, classes may take this much before they first cause a collection.
const FIRST_METASPACE_THRESHOLD: usize = 21 << 20;

pub struct Memory {
    strings: RefCell<strings::Interned>,
    /// The references that the collector has cleared, linked for the thread that queues them.
    pub pending: Cell<Ref>,
    /// That thread, while it waits for some.
    pub reference_handler: Cell<Option<u32>>,
    /// The error to throw when there is no room for a new one.
    last_resort: Cell<Ref>,
    /// While an error is being made, objects come from the heap's reserve.
    uses_reserve: Cell<bool>,
    /// The bytes that classes take.
    pub metaspace: Cell<usize>,
    metaspace_threshold: Cell<usize>,
    /// What they took after the last collection, or more since.
    metaspace_before: Cell<usize>,
    /// For young and for full collections: how many, how long, and the last one.
    pub totals: RefCell<[(u64, Duration, Option<Collection>); 2]>,
    pub last_collected: Cell<Option<Generation>>,
    /// The most that eden, a survivor space, the old generation and classes have held.
    pub peaks: Cell<[usize; 4]>,
    pub sites: sites::Sites,
    has_dumped: Cell<bool>,
    log: log::Log,
}

impl Memory {
    pub fn new(options: &Options, started: Instant) -> Result<Self, Fault> {
        Ok(Self {
            strings: RefCell::default(),
            pending: Cell::default(),
            reference_handler: Cell::default(),
            last_resort: Cell::default(),
            uses_reserve: Cell::default(),
            metaspace: Cell::default(),
            metaspace_threshold: Cell::new(FIRST_METASPACE_THRESHOLD),
            metaspace_before: Cell::default(),
            totals: RefCell::default(),
            last_collected: Cell::default(),
            peaks: Cell::default(),
            sites: sites::Sites::default(),
            has_dumped: Cell::default(),
            log: log::Log::open(options, started)?,
        })
    }
}
