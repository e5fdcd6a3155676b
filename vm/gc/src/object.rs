//! Objects: their header, and where their references are.

use std::cell::Cell;

use bytemuck::{Pod, Zeroable};

use crate::Heap;

/// Where things are in an object, in bytes, and what the bits of its first word mean.
pub mod layout {
    /// The lock, the age and some flags.
    pub const STATE: usize = 0;
    /// The identity hash, or 0. While an object moves, where to.
    pub const HASH: usize = 4;
    /// The number of its class.
    pub const CLASS: usize = 8;
    /// Where an instance's fields start.
    pub const FIELDS: usize = 12;
    /// An array's length.
    pub const LENGTH: usize = 12;
    /// Where its elements start.
    pub const ELEMENTS: usize = 16;
    /// Every object's address and size are multiples of this.
    pub const ALIGNMENT: usize = 8;
    /// The size of a reference.
    pub const REFERENCE: usize = 4;

    pub(crate) const FORWARDED: u32 = 1;
    /// It is to be registered for finalization when `Object`'s constructor is called on it.
    pub const UNREGISTERED: u32 = 1 << 1;
    pub(crate) const AGE_SHIFT: u32 = 2;
    pub(crate) const AGE: u32 = 0xf << AGE_SHIFT;
    /// The bits from here up are the lock, and are the VM's to use.
    pub const LOCK_SHIFT: u32 = 6;
}

/// An object's address divided by 8. Any allocation may make it stale, unless it is a root.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash, Pod, Zeroable)]
#[repr(transparent)]
pub struct Ref(pub u32);

impl Ref {
    /// No object.
    pub const NULL: Self = Self(0);

    /// Whether it is no object.
    #[inline]
    pub fn is_null(self) -> bool {
        self == Self::NULL
    }

    /// Its distance from the start of the heap.
    #[inline]
    pub fn address(self) -> usize {
        self.0 as usize * layout::ALIGNMENT
    }

    #[inline]
    pub(crate) fn at(address: usize) -> Self {
        Self((address / layout::ALIGNMENT) as u32)
    }
}

/// The kinds of `java.lang.ref.Reference`, in the order in which they are judged.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Strength {
    /// Cleared only to avoid running out of memory.
    Soft,
    /// Cleared when nothing stronger is left.
    Weak,
    /// Never cleared: its referent lives on for its finalizer. It is active while the field at this offset is null.
    Final(u32),
    /// Cleared when not even a finalizer can reach its referent.
    Phantom,
}

/// What the collector knows of a class.
#[derive(Clone, Debug, Default)]
pub struct Shape {
    /// An instance's size; for an array, that of its header.
    pub bytes: u32,
    /// The size of an array's elements; 0 for an instance.
    pub element_bytes: u32,
    /// Whether those elements are references.
    pub has_reference_elements: bool,
    /// The offsets of an instance's references, but for a referent.
    pub references: Box<[u32]>,
    /// For a `Reference`, its kind and the offset of its referent.
    pub referent: Option<(Strength, u32)>,
    /// Whether its instances are the mirrors of classes.
    pub is_mirror: bool,
}

impl Heap {
    /// The number of an object's class.
    #[inline]
    pub fn class_of(&self, object: Ref) -> u32 {
        self.read(object, layout::CLASS)
    }

    /// Whether an object is in the old generation.
    pub fn is_old(&self, object: Ref) -> bool {
        object.address() < self.young_start
    }

    /// An array's length.
    #[inline]
    pub fn length(&self, array: Ref) -> usize {
        self.read::<u32>(array, layout::LENGTH) as usize
    }

    /// An object's size.
    pub fn size(&self, object: Ref) -> usize {
        self.size_as(object, &self.shapes.borrow()[self.class_of(object) as usize])
    }

    #[inline]
    pub(crate) fn size_as(&self, object: Ref, shape: &Shape) -> usize {
        match shape.element_bytes as usize {
            0 => shape.bytes as usize,
            bytes => (layout::ELEMENTS + self.length(object) * bytes).next_multiple_of(layout::ALIGNMENT),
        }
    }

    /// Visits the address of each reference in an object, but for a referent.
    #[inline]
    pub(crate) fn for_each_slot(&self, object: Ref, shape: &Shape, mut visit: impl FnMut(usize)) {
        if shape.has_reference_elements {
            (0..self.length(object))
                .for_each(|index| visit(object.address() + layout::ELEMENTS + index * layout::REFERENCE));
        } else {
            shape.references.iter().for_each(|&offset| visit(object.address() + offset as usize));
        }
    }

    /// The same, with the referent.
    #[inline]
    pub(crate) fn for_each_slot_and_referent(&self, object: Ref, shape: &Shape, mut visit: impl FnMut(usize)) {
        self.for_each_slot(object, shape, &mut visit);
        shape.referent.into_iter().for_each(|(_, offset)| visit(object.address() + offset as usize));
    }

    /// A field, an element or a part of the header.
    #[inline]
    pub fn read<T: Pod>(&self, object: Ref, offset: usize) -> T {
        self.memory.read(object.address() + offset)
    }

    /// Writes what is no reference.
    #[inline]
    pub fn write<T: Pod>(&self, object: Ref, offset: usize, value: T) {
        self.memory.write(object.address() + offset, value);
    }

    /// Writes a reference.
    #[inline]
    pub fn write_reference(&self, object: Ref, offset: usize, value: Ref) {
        self.write(object, offset, value);
        self.after_write(object.address() + offset, value);
    }

    /// The write barrier: it remembers each slot of an old object that gets a young one.
    #[inline]
    pub fn after_write(&self, slot: usize, value: Ref) {
        if slot < self.young_start && value.address() >= self.young_start {
            self.remember(slot);
        }
    }

    #[inline(never)]
    fn remember(&self, slot: usize) {
        if self.is_remembered.insert(slot / layout::REFERENCE) {
            self.remembered.borrow_mut().push(slot);
        }
    }

    /// Copies bytes between objects, or within one. If they are references, each passes the barrier.
    #[inline]
    pub fn copy(
        &self,
        (from, from_offset): (Ref, usize),
        (to, to_offset): (Ref, usize),
        bytes: usize,
        are_references: bool,
    ) {
        let start = to.address() + to_offset;
        self.memory.copy(from.address() + from_offset, start, bytes);
        if are_references && start < self.young_start {
            (start..start + bytes)
                .step_by(layout::REFERENCE)
                .for_each(|slot| self.after_write(slot, self.memory.read(slot)));
        }
    }

    /// Gives a new object the fields or elements of another of its class and size.
    pub fn copy_contents(&self, from: Ref, to: Ref) {
        self.copy((from, layout::FIELDS), (to, layout::FIELDS), self.size(from) - layout::FIELDS, false);
        if to.address() < self.young_start {
            let shapes = self.shapes.borrow();
            self.for_each_slot_and_referent(to, &shapes[self.class_of(to) as usize], |slot| {
                self.after_write(slot, self.memory.read(slot));
            });
        }
    }

    /// Some of an object's bytes, which are its own until the next allocation.
    #[inline]
    pub fn bytes(&self, object: Ref, offset: usize, count: usize) -> &[Cell<u8>] {
        &self.memory.cells()[object.address() + offset..][..count]
    }

    /// A pointer to some of an object's bytes, which is good until the next allocation.
    #[inline]
    pub fn pointer(&self, object: Ref, offset: usize, bytes: usize) -> *mut u8 {
        self.memory.pointer(object.address() + offset, bytes)
    }
}

impl Heap {
    /// A number that stays with an object as it moves, and takes no room in it. It must be set for each new object.
    #[inline]
    pub fn tag(&self, object: Ref) -> Option<u32> {
        Some(self.tags.as_ref()?.cells::<u32>()[object.0 as usize].get())
    }

    /// Does nothing in a heap without tags.
    #[inline]
    pub fn set_tag(&self, object: Ref, tag: u32) {
        self.tags.iter().for_each(|tags| tags.cells::<u32>()[object.0 as usize].set(tag));
    }

    #[inline]
    pub(crate) fn relocate(&self, from: Ref, to: Ref, bytes: usize) {
        self.memory.copy(from.address(), to.address(), bytes);
        self.tag(from).into_iter().for_each(|tag| self.set_tag(to, tag));
    }
}
