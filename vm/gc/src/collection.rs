//! What there is to say of a collection, and of the heap around it.

use std::time::Duration;

use crate::Ref;

/// What was collected.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Generation {
    /// Eden and the survivors.
    Young,
    /// Everything.
    Full,
}

/// Why.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Cause {
    /// An object did not fit.
    Allocation,
    /// The program asked.
    Request,
    /// Classes have taken more room.
    Metadata,
    /// Classes have no more room.
    LastMetadata,
    /// A dump is to hold only what lives.
    Dump,
    /// A histogram is to count only what lives.
    Inspection,
    /// A tool asked.
    Command,
    /// [`Config::collect_every`](crate::Config::collect_every).
    Stress,
}

impl Cause {
    /// HotSpot's words for it.
    pub fn name(self) -> &'static str {
        match self {
            Self::Allocation => "Allocation Failure",
            Self::Request => "System.gc()",
            Self::Metadata => "Metadata GC Threshold",
            Self::LastMetadata => "Metadata GC Clear Soft References",
            Self::Dump => "Heap Dump Initiated GC",
            Self::Inspection => "Heap Inspection Initiated GC",
            Self::Command => "Diagnostic Command",
            Self::Stress => "ScavengeAlot",
        }
    }
}

/// How full a space is, in bytes.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Usage {
    /// Its address.
    pub start: usize,
    /// What objects take.
    pub used: usize,
    /// Its size now.
    pub capacity: usize,
    /// What it may grow to.
    pub max_capacity: usize,
}

impl std::ops::Add for Usage {
    type Output = Self;

    fn add(self, other: Self) -> Self {
        let (used, capacity) = (self.used + other.used, self.capacity + other.capacity);
        Self { start: self.start, used, capacity, max_capacity: self.max_capacity + other.max_capacity }
    }
}

/// How full each space is.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Usages {
    /// Where objects are allocated.
    pub eden: Usage,
    /// The survivor space that is in use.
    pub from: Usage,
    /// The other, which is empty.
    pub to: Usage,
    /// The old generation.
    pub old: Usage,
}

impl Usages {
    /// Eden and one survivor space.
    pub fn young(&self) -> Usage {
        self.eden + self.from
    }

    /// All that objects can be in at one time.
    pub fn heap(&self) -> Usage {
        self.young() + self.old
    }
}

/// A collection that has ended.
#[derive(Clone, Debug)]
pub struct Collection {
    /// What was collected.
    pub generation: Generation,
    /// Why.
    pub cause: Cause,
    /// The heap before.
    pub before: Usages,
    /// The heap after.
    pub after: Usages,
    /// How long it took.
    pub duration: Duration,
    /// The bytes that have survived one young collection, two, and so on.
    pub bytes_by_age: [usize; 15],
    /// The age at which the next one promotes an object.
    pub tenuring_threshold: u32,
    /// The references that were cleared, or whose referent is to be finalized. They are for the VM to queue.
    pub pending: Vec<Ref>,
}
