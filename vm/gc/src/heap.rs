//! The spaces, allocation, and the choice of what to collect.
//!
//! The old generation may run over its end by the size of the young one, so that promotion never fails halfway. What
//! runs over is taken off eden, and so the heap as a whole keeps to its limit.

use std::cell::{Cell, RefCell};
use std::io;
use std::time::Instant;

use crate::memory::{Bits, Memory};
use crate::space::Space;
use crate::{Cause, Collection, Generation, Ref, Shape, Usages, World, layout};

/// References reach 32 GiB, which must also hold the room for the old generation to run over.
pub const MAX_HEAP_BYTES: usize = 16_000 << 20;
/// Sizes of spaces are multiples of this.
const GRAIN: usize = 64 << 10;
/// Eden is zeroed so far ahead, which keeps it in the processor's cache for the objects that follow.
const ZEROED_AHEAD: usize = 32 << 10;
/// What errors may take beyond the limit.
const RESERVE: usize = 256 << 10;

/// Sizes and policies.
#[derive(Clone, Debug)]
pub struct Config {
    /// The heap's size at the start.
    pub initial_bytes: usize,
    /// What it may grow to.
    pub max_bytes: usize,
    /// The young generation's size, if it is not to follow the heap's.
    pub young_bytes: Option<usize>,
    /// How many times the young generation the old one is.
    pub new_ratio: usize,
    /// How many times a survivor space eden is.
    pub survivor_ratio: usize,
    /// The most collections that an object survives while young.
    pub max_tenuring_threshold: u32,
    /// Objects of this size start out old.
    pub pretenure_bytes: usize,
    /// Collects after so many allocations, needed or not.
    pub collect_every: Option<u64>,
    /// Overwrites what a collection frees, so that a stale reference shows.
    pub poisons: bool,
    /// Whether objects have [tags](Heap::tag). They take up to half as much memory again, outside the heap.
    pub has_tags: bool,
}

impl Config {
    /// HotSpot's defaults for a heap of fixed size.
    pub fn sized(bytes: usize) -> Self {
        Self {
            initial_bytes: bytes,
            max_bytes: bytes,
            young_bytes: None,
            new_ratio: 2,
            survivor_ratio: 8,
            max_tenuring_threshold: 15,
            pretenure_bytes: usize::MAX,
            collect_every: None,
            poisons: false,
            has_tags: false,
        }
    }

    /// The sizes of eden, a survivor space and the old generation in a heap of this size.
    fn divide(&self, bytes: usize) -> [usize; 3] {
        let rounded = |bytes: usize| (bytes - bytes % GRAIN).max(GRAIN);
        let young = self.young_bytes.unwrap_or(bytes / (self.new_ratio + 1)).min(self.max_bytes - GRAIN);
        let (young, survivor) = (rounded(young).max(3 * GRAIN), rounded(young / (self.survivor_ratio + 2)));
        [young - 2 * survivor, survivor, rounded(bytes.saturating_sub(young))]
    }
}

/// All objects.
#[derive(Debug)]
pub struct Heap {
    pub(crate) config: Config,
    pub(crate) memory: Memory,
    pub(crate) shapes: RefCell<Vec<Shape>>,
    /// In order of address: all that is old lies below `young_start`.
    pub(crate) old: Space,
    pub(crate) young_start: usize,
    pub(crate) eden: Space,
    pub(crate) survivors: [Space; 2],
    pub(crate) from: Cell<usize>,
    /// Up to here, eden is zero and may be taken without more ado.
    zeroed: Cell<usize>,
    pub(crate) remembered: RefCell<Vec<usize>>,
    pub(crate) is_remembered: Bits,
    pub(crate) marks: Bits,
    /// A number for each place where an object can start.
    pub(crate) tags: Option<Memory>,
    pub(crate) tenuring_threshold: Cell<u32>,
    /// A running mean of the bytes that a young collection promotes.
    pub(crate) usual_promotion: Cell<usize>,
    allocations: Cell<u64>,
}

impl Heap {
    /// Reserves the addresses for a heap of a megabyte or more, and [`MAX_HEAP_BYTES`] at most.
    pub fn new(config: Config) -> io::Result<Self> {
        let [eden, survivor, old] = config.divide(config.max_bytes);
        // Nothing lives at the lowest addresses, so that null is no object.
        let young_start = GRAIN + old + eden + survivor + RESERVE;
        let end = young_start + eden + 2 * survivor;
        let heap = Self {
            memory: Memory::reserve(end)?,
            shapes: RefCell::default(),
            old: Space::new(GRAIN, old),
            young_start,
            eden: Space::new(young_start, eden),
            survivors: [0, 1].map(|number| Space::new(young_start + eden + number * survivor, survivor)),
            from: Cell::new(0),
            zeroed: Cell::new(young_start),
            remembered: RefCell::default(),
            is_remembered: Bits::reserve(young_start / layout::REFERENCE)?,
            marks: Bits::reserve(end / layout::ALIGNMENT)?,
            tags: config.has_tags.then(|| Memory::reserve(end / layout::ALIGNMENT * size_of::<u32>())).transpose()?,
            tenuring_threshold: Cell::new(config.max_tenuring_threshold),
            usual_promotion: Cell::new(0),
            allocations: Cell::new(0),
            config,
        };
        heap.memory.prefer_huge_pages();
        heap.tags.iter().for_each(Memory::prefer_huge_pages);
        heap.grow_to(heap.config.initial_bytes);
        Ok(heap)
    }

    /// Its sizes and policies.
    pub fn config(&self) -> &Config {
        &self.config
    }

    /// Makes a class known, and gives its number.
    pub fn add_shape(&self, shape: Shape) -> u32 {
        let mut shapes = self.shapes.borrow_mut();
        shapes.push(shape);
        shapes.len() as u32 - 1
    }

    /// Forgets a class that has no instances left. Its number is not used again.
    pub fn remove_shape(&self, class: u32) {
        self.shapes.borrow_mut()[class as usize] = Shape::default();
    }

    /// The spaces that hold objects, in order of address.
    pub(crate) fn occupied_spaces(&self) -> [&Space; 3] {
        [&self.old, &self.eden, &self.survivors[self.from.get()]]
    }

    /// Every object, dead ones too.
    pub fn objects(&self) -> impl Iterator<Item = Ref> {
        self.occupied_spaces().into_iter().flat_map(move |space| {
            let within = |address| (address < space.top.get()).then(|| Ref::at(address));
            std::iter::successors(within(space.start), move |&object| within(object.address() + self.size(object)))
        })
    }

    fn overrun(&self) -> usize {
        self.old.used().saturating_sub(self.old.max_capacity)
    }

    /// How full it is.
    pub fn usages(&self) -> Usages {
        let [mut old, mut eden, mut from] = self.occupied_spaces().map(Space::usage);
        let in_eden = self.overrun().min(eden.capacity - eden.used);
        (old.used, eden.used) = (old.used - self.overrun(), eden.used + in_eden);
        from.used = (from.used + self.overrun() - in_eden).min(from.capacity);
        Usages { eden, from, to: self.survivors[1 - self.from.get()].usage(), old }
    }

    fn grow_to(&self, bytes: usize) {
        let [eden, survivor, old] = self.config.divide(bytes.min(self.config.max_bytes));
        for (space, bytes) in
            [(&self.eden, eden), (&self.survivors[0], survivor), (&self.survivors[1], survivor), (&self.old, old)]
        {
            space.capacity.update(|capacity| capacity.max(bytes).min(space.max_capacity));
        }
    }

    fn cover_old(&self) {
        self.old
            .capacity
            .update(|capacity| capacity.max(self.old.used().next_multiple_of(GRAIN)).min(self.old.max_capacity));
    }

    /// The address of zeroed bytes in eden, if that takes no work. The caller writes the header.
    #[inline]
    pub fn take_quickly(&self, bytes: usize) -> Option<usize> {
        let top = self.eden.top.get();
        (top + bytes <= self.zeroed.get()).then(|| self.eden.top.replace(top + bytes))
    }

    fn take_young(&self, bytes: usize) -> Option<usize> {
        let limit = self.eden.capacity.get().saturating_sub(self.overrun());
        let address = self.eden.take(bytes, limit)?;
        // What cannot be taken quickly comes here, so a small stock makes every allocation, or every big one, do so.
        let ahead =
            if self.config.collect_every.is_some() { 0 } else { ZEROED_AHEAD.min(self.config.pretenure_bytes - 1) };
        let (start, end) = (self.zeroed.get(), (address + bytes + ahead).min(self.eden.start + limit));
        self.memory.fill(start, end.saturating_sub(start), 0);
        self.zeroed.set(end.max(start));
        Some(address)
    }

    fn take_old(&self, bytes: usize, limit: usize) -> Option<usize> {
        let address = self.old.take(bytes, limit)?;
        self.memory.fill(address, bytes, 0);
        self.cover_old();
        Some(address)
    }

    /// A zeroed object of a class, with all of its header but an array's length. None if the heap is full.
    #[inline]
    pub fn allocate(&self, class: u32, bytes: usize, world: &dyn World) -> Option<Ref> {
        let address = self.take_quickly(bytes).or_else(|| self.take_slowly(bytes, world))?;
        Some(self.headed(address, class))
    }

    /// As [`allocate`](Self::allocate), from a small reserve beyond the limit: for the error that says it is reached.
    pub fn allocate_in_reserve(&self, class: u32, bytes: usize) -> Option<Ref> {
        Some(self.headed(self.take_old(bytes, self.old.max_capacity + RESERVE)?, class))
    }

    fn headed(&self, address: usize, class: u32) -> Ref {
        self.memory.write(address + layout::CLASS, class);
        Ref::at(address)
    }

    fn take_slowly(&self, bytes: usize, world: &dyn World) -> Option<usize> {
        self.allocations.update(|count| count + 1);
        if let Some(period) = self.config.collect_every.filter(|&period| self.allocations.get().is_multiple_of(period))
        {
            let is_full = self.allocations.get().is_multiple_of(period * 16) || !self.can_promote();
            self.collect(if is_full { Generation::Full } else { Generation::Young }, Cause::Stress, false, world);
        }
        let is_young = bytes < self.config.pretenure_bytes && bytes <= self.eden.capacity.get();
        let first = if is_young { self.take_young(bytes) } else { self.take_old(bytes, self.old.capacity.get()) };
        if first.is_some() {
            return first;
        }
        if is_young && self.can_promote() {
            let capacity = self.old.capacity.get();
            self.collect(Generation::Young, Cause::Allocation, false, world);
            if let Some(address) = (self.old.used() <= capacity).then(|| self.take_young(bytes)).flatten() {
                return Some(address);
            }
        }
        [false, true].into_iter().find_map(|clears_soft| {
            self.collect(Generation::Full, Cause::Allocation, clears_soft, world);
            let (young, old) = (|| self.take_young(bytes), || self.take_old(bytes, self.old.max_capacity));
            let last = || clears_soft.then(|| self.grow_to(self.config.max_bytes)).and_then(|()| young());
            is_young.then(young).flatten().or_else(old).or_else(last)
        })
    }

    /// Whether the old generation is likely to have room for what a young collection promotes.
    fn can_promote(&self) -> bool {
        let likely = self.usual_promotion.get().min(self.usages().young().used);
        self.old.used() + likely <= self.old.max_capacity
    }

    /// Collects everything. Soft references are cleared only if `clears_soft`.
    pub fn collect_all(&self, cause: Cause, clears_soft: bool, world: &dyn World) {
        self.collect(Generation::Full, cause, clears_soft, world);
    }

    fn collect(&self, generation: Generation, cause: Cause, clears_soft: bool, world: &dyn World) {
        let (started, before, tops) =
            (Instant::now(), self.usages(), self.occupied_spaces().map(|it| (it, it.top.get())));
        let (pending, bytes_by_age) = match generation {
            Generation::Young => self.collect_young(world),
            Generation::Full => (self.collect_full(clears_soft, world), [0; 15]),
        };
        if generation == Generation::Full {
            // As HotSpot does, it keeps two fifths of the old generation free.
            let (old, ratio) = (self.old.used() / 3 * 5, self.config.new_ratio);
            self.grow_to(old + self.config.young_bytes.unwrap_or(old / ratio));
            self.usual_promotion.update(|bytes| bytes - bytes / 4);
        }
        self.cover_old();
        self.zeroed.set(self.eden.top.get());
        for (space, top) in tops.into_iter().filter(|_| self.config.poisons) {
            self.memory.fill(space.top.get(), top.saturating_sub(space.top.get()), 0xdc);
        }
        let (after, duration, tenuring_threshold) = (self.usages(), started.elapsed(), self.tenuring_threshold.get());
        world.collected(&Collection {
            generation,
            cause,
            before,
            after,
            duration,
            bytes_by_age,
            tenuring_threshold,
            pending,
        });
    }
}
