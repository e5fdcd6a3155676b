//! What every dialect is read into.

/// The causes of the collection with which a heap dump or a count of objects begins.
pub(crate) const DUMP_CAUSES: [&str; 2] = ["Heap Dump Initiated GC", "Heap Inspection Initiated GC"];

/// What happened.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Kind {
    /// A pause that collects the young generation.
    Young,
    /// A pause of G1's that also collects some old regions.
    Mixed,
    /// A pause that is, or contains, a collection of the whole heap.
    Full,
    /// A pause in which Shenandoah finishes a cycle that ran out of room.
    Degenerated,
    /// A pause within a concurrent cycle, such as a remark.
    CyclePause,
    /// A whole concurrent collection of ZGC's. It is not a pause.
    Cycle,
    /// Work beside the application.
    Phase,
    /// One thread waiting for memory.
    Stall,
    /// A stop of all threads, for any reason. It includes any pause in it.
    Safepoint,
}

impl Kind {
    /// Whether the collector had every thread stopped.
    pub fn is_pause(self) -> bool {
        self <= Self::CyclePause
    }

    /// Its name in reports.
    pub fn name(self) -> &'static str {
        match self {
            Self::Young => "young",
            Self::Mixed => "mixed",
            Self::Full => "full",
            Self::Degenerated => "degenerated",
            Self::CyclePause => "cycle-pause",
            Self::Cycle => "cycle",
            Self::Phase => "concurrent",
            Self::Stall => "stall",
            Self::Safepoint => "safepoint",
        }
    }
}

bitflags::bitflags! {
    /// What else a log says of an event.
    #[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
    pub struct Flags: u16 {
        /// There was no room to copy or promote live objects to.
        const EVACUATION_FAILURE = 1;
        /// The heap filled up before a concurrent cycle was done.
        const CONCURRENT_FAILURE = 2;
        /// It took far longer than the processor time that it used.
        const STARVED = 4;
        /// It ends the marking of the old generation, so the young collections after it show the live set.
        const ENDS_OLD_CYCLE = 8;
        /// The heap after it is close to the live set.
        const SETTLES = 16;
        /// It starts a concurrent cycle.
        const STARTS_CYCLE = 32;
        /// The JVM gave up on an allocation.
        const OUT_OF_MEMORY = 64;
        /// Shenandoah freed whole regions only, and left the garbage in the others.
        const SKIPS_EVACUATION = 128;
        /// It is a stop in which the JVM wrote a heap dump, or counted its objects for a tool.
        const HEAP_DUMP = 256;
    }
}

/// A name or a cause, which [`Log::text`](crate::Log::text) spells. The default is the empty one.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Name(pub(crate) u16);

/// A part of the JVM's memory.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Space {
    /// Where objects are allocated; for ZGC, the whole young generation.
    Eden,
    /// The survivor spaces.
    Survivors,
    /// The old generation.
    Old,
    /// Metaspace, or the permanent generation before JDK 8.
    Metaspace,
}

impl Space {
    /// Every space.
    pub const ALL: [Self; 4] = [Self::Eden, Self::Survivors, Self::Old, Self::Metaspace];

    /// Its name in reports.
    pub fn name(self) -> &'static str {
        ["eden", "survivors", "old", "metaspace"][self as usize]
    }
}

/// How full something was around an event, in bytes. Logs round to kilobytes at best, so 32-bit floats lose little.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Occupancy {
    pub(crate) before: f32,
    pub(crate) after: f32,
    pub(crate) capacity: f32,
}

impl Occupancy {
    pub(crate) const UNKNOWN: Self = Self { before: f32::NAN, after: f32::NAN, capacity: f32::NAN };

    /// The bytes in use before.
    pub fn before(self) -> f64 {
        self.before.into()
    }

    /// The bytes in use after.
    pub fn after(self) -> f64 {
        self.after.into()
    }

    /// The bytes committed after, if the log says.
    pub fn capacity(self) -> Option<f64> {
        (!self.capacity.is_nan()).then_some(self.capacity.into())
    }

    pub(crate) fn known(self) -> Option<Self> {
        (!self.after.is_nan() && !self.before.is_nan()).then_some(self)
    }

    /// This and another part together.
    pub(crate) fn with(self, other: Self) -> Self {
        Self {
            before: self.before + other.before,
            after: self.after + other.after,
            capacity: self.capacity + other.capacity,
        }
    }

    /// What is left of this without a part of it.
    pub(crate) fn without(self, part: Self) -> Self {
        let less = |whole: f32, part: f32| if whole < part { 0.0 } else { whole - part };
        Self {
            before: less(self.before, part.before),
            after: less(self.after, part.after),
            capacity: less(self.capacity, part.capacity),
        }
    }
}

/// One thing in a log. A long log has millions, so names and spaces are kept apart, in the [`Log`](crate::Log).
#[derive(Clone, Copy, Debug)]
pub struct Event {
    pub(crate) end: f64,
    /// How long it took; 0 if the log does not say.
    pub millis: f64,
    pub(crate) heap: Occupancy,
    /// Counted through all files.
    pub(crate) line: u32,
    /// One more than the index of its spaces.
    pub(crate) spaces: u32,
    /// What the log calls it, such as `Remark` or `Concurrent Mark`.
    pub name: Name,
    /// Why it happened, such as `System.gc()`.
    pub cause: Name,
    /// What it is.
    pub kind: Kind,
    /// What else is known of it.
    pub flags: Flags,
}

impl Event {
    /// When it ended, in seconds on the log's [axis](crate::Run).
    pub fn end(&self) -> Option<f64> {
        (!self.end.is_nan()).then_some(self.end)
    }

    /// When it began.
    pub fn start(&self) -> Option<f64> {
        Some((self.end()? - self.millis / 1000.0).max(0.0))
    }

    /// The heap around it.
    pub fn heap(&self) -> Option<Occupancy> {
        self.heap.known()
    }
}
