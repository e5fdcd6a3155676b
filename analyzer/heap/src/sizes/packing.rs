//! How HotSpot places fields in an object.

use heapglass_hprof::Type;
use serde::{Deserialize, Serialize};

use crate::classes::Class;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub(crate) enum Packing {
    /// Up to JDK 14: each class starts behind its superclass.
    Stacked,
    /// Since JDK 15: fields fill any hole that fits, a superclass's too.
    HoleFilling,
}

/// An object so far: where its last field ends, and the unused stretches before that.
#[derive(Clone, Debug, Default)]
pub(super) struct Placement {
    pub end: u64,
    holes: Vec<(u64, u64)>,
}

impl Placement {
    /// Adds a class's own fields to its superclass's placement.
    pub fn with(&self, class: &Class, packing: Packing, header: u64, reference: u64) -> Self {
        let mut placement = Self { end: self.end.max(header), holes: self.holes.clone() };
        let mut types: Vec<Type> = class.fields.iter().map(|field| field.slot.ty).collect();
        types.sort_by_key(|&ty| std::cmp::Reverse(ty.bytes(0)));
        if packing == Packing::Stacked {
            placement = Self { end: placement.end.next_multiple_of(reference), holes: Vec::new() };
        }
        for ty in types {
            if packing == Packing::Stacked && ty == Type::Object {
                // A reference may take the hole before the longs, but only all of it.
                placement.holes.retain(|&(start, end)| end - start >= reference);
            }
            placement.place(ty.bytes(reference as usize) as u64);
        }
        placement
    }

    /// Puts a field in the smallest hole that takes it, or at the end.
    fn place(&mut self, bytes: u64) {
        let fitting =
            self.holes.iter().enumerate().filter(|(_, hole)| hole.0.next_multiple_of(bytes) + bytes <= hole.1);
        let best = fitting.min_by_key(|(_, hole)| hole.1 - hole.0).map(|(index, _)| index);
        let (start, end) = best.map_or((self.end, self.end), |index| self.holes.remove(index));
        let at = start.next_multiple_of(bytes);
        self.holes.extend([(start, at), (at + bytes, end)].into_iter().filter(|hole| hole.0 < hole.1));
        self.end = self.end.max(at + bytes);
    }
}
