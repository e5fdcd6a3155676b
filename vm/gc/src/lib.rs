//! The object heap of a JVM, with HotSpot's default layout and a collector like its Serial one.
//!
//! The young generation is an eden and two survivor spaces, and is collected by copying. A full collection marks and
//! compacts everything. The collector is precise, and knows the VM only as a [`World`] of roots and a [`Shape`] for
//! each class. The same allocations give the same collections and the same addresses.

mod check;
mod collection;
mod full;
mod heap;
mod memory;
mod object;
mod references;
mod space;
mod young;

pub use check::Corruption;
pub use collection::{Cause, Collection, Generation, Usage, Usages};
pub use heap::{Config, Heap, MAX_HEAP_BYTES};
pub use object::{Ref, Shape, Strength, layout};

/// Is shown a reference from outside the heap, and gives what it is to be from now on.
pub type Visitor<'a> = &'a mut dyn FnMut(Ref) -> Ref;

/// Which references from outside the heap to visit.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Roots {
    /// Those that keep objects alive by themselves.
    Strong,
    /// All that may be to young objects, whatever their strength.
    Young,
    /// All.
    All,
}

/// All that a collector needs from the VM.
pub trait World {
    /// Visits references from outside the heap, each once.
    fn roots(&self, which: Roots, visit: Visitor<'_>);
    /// Visits what a class's mirror keeps alive from outside the heap: its statics, its constants, other classes.
    fn held_by_mirror(&self, mirror: Ref, visit: Visitor<'_>);
    /// The mirror that must live for as long as an instance of this class does.
    fn mirror(&self, class: u32) -> Ref;
    /// Forgets all that is attached to dead objects. None of it may be among the [`Roots`] afterwards.
    fn sweep(&self, is_live: &dyn Fn(Ref) -> bool);
    /// Hears of a collection that has ended.
    fn collected(&self, collection: &Collection);
}
