//! Where fields go in an instance: as in HotSpot, the biggest first, references last, and each in any hole that fits.

use std::cmp::Reverse;
use std::ops::Range;

use heapglass_classfile::Type;
use heapglass_gc::layout::{ALIGNMENT, FIELDS, REFERENCE};

#[derive(Clone)]
pub struct Layout {
    /// The unused stretches; the last has no end.
    holes: Vec<Range<u32>>,
    /// The offsets of all references.
    pub references: Vec<u32>,
}

impl Default for Layout {
    fn default() -> Self {
        Self { holes: std::iter::once(FIELDS as u32..u32::MAX).collect(), references: Vec::new() }
    }
}

impl Layout {
    /// An instance's size.
    pub fn bytes(&self) -> u32 {
        self.holes.last().map_or(0, |end| end.start.next_multiple_of(ALIGNMENT as u32))
    }

    /// Adds fields, and gives their offsets.
    pub(super) fn add(&mut self, types: &[Type]) -> Vec<u32> {
        let (mut order, mut offsets): (Vec<usize>, _) = ((0..types.len()).collect(), vec![0; types.len()]);
        order.sort_by_key(|&field| Reverse(types[field].bytes(0)));
        for field in order {
            let bytes = types[field].bytes(REFERENCE) as u32;
            let hole = self.holes.iter().position(|hole| hole.start.next_multiple_of(bytes) + bytes <= hole.end);
            let hole = hole.expect("the last hole has no end");
            let Range { start, end } = self.holes[hole];
            offsets[field] = start.next_multiple_of(bytes);
            self.holes.splice(
                hole..=hole,
                [start..offsets[field], offsets[field] + bytes..end].into_iter().filter(|it| !it.is_empty()),
            );
            self.references.extend((types[field] == Type::Object).then_some(offsets[field]));
        }
        offsets
    }
}
