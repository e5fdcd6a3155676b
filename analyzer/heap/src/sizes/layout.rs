//! Works out the dumped JVM's object layout, which the format does not record.

use heapglass_hprof::IdSize;
use serde::{Deserialize, Serialize};

use super::SizeEvidence;
use super::packing::{Packing, Placement};
use crate::classes::Classes;

/// How the dumped JVM laid objects out.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Layout {
    /// The bytes before an instance's first field.
    pub header_bytes: u32,
    /// The bytes of a reference: 4 when they are compressed.
    pub reference_bytes: u32,
    /// Every object's size is a multiple of this.
    pub alignment: u32,
    /// The bytes before an `int[]`'s first element.
    pub(crate) array_header_bytes: u32,
    pub(crate) packing: Packing,
}

impl Layout {
    /// Of the layouts that agree with the constants in `Unsafe`, the one that best explains the addresses.
    pub(super) fn detect(classes: &Classes, id_size: IdSize, evidence: &SizeEvidence) -> Self {
        // Header, reference and array header, the commonest first.
        let shapes: &[(u32, u32, u32)] = match id_size {
            IdSize::Four => &[(8, 4, 12)],
            IdSize::Eight => {
                &[(12, 4, 16), (12, 8, 16), (16, 8, 24), (8, 4, 12), (8, 8, 12), (16, 4, 24), (16, 8, 20), (16, 4, 20)]
            }
        };
        let constant = |name| {
            let holders = classes
                .iter()
                .filter(|(_, class)| matches!(&*class.name, "jdk.internal.misc.Unsafe" | "sun.misc.Unsafe"));
            holders.filter_map(|(_, class)| class.static_value(name)?.integer()).find(|&value| value > 0)
        };
        let stated = constant("ARRAY_OBJECT_INDEX_SCALE").zip(constant("ARRAY_INT_BASE_OFFSET"));
        let agreeing = shapes.iter().position(|shape| stated == Some((shape.1.into(), shape.2.into())));
        let shapes = agreeing.map_or(shapes, |index| &shapes[index..=index]);
        let candidates = shapes.iter().flat_map(|&(header_bytes, reference_bytes, array_header_bytes)| {
            [Packing::HoleFilling, Packing::Stacked].map(|packing| Self {
                header_bytes,
                reference_bytes,
                alignment: evidence.alignment,
                array_header_bytes,
                packing,
            })
        });
        // Before JDK 15, wide references meant wide headers.
        let existed =
            |it: &Self| it.packing == Packing::HoleFilling || it.reference_bytes == 4 || it.header_bytes == 16;
        candidates
            .filter(existed)
            .min_by_key(|layout| -layout.agreement(classes, evidence))
            .expect("there are always shapes")
    }

    /// Each class's instance size, going by the fields that the dump shows.
    pub(super) fn visible_sizes(self, classes: &Classes) -> Vec<u64> {
        let (header, reference) = (self.header_bytes.into(), self.reference_bytes.into());
        let placements =
            classes.inherit(|id, above: &Placement| above.with(&classes[id], self.packing, header, reference));
        placements.into_iter().map(|placement| self.align(placement.end)).collect()
    }

    #[inline]
    pub(super) fn align(self, bytes: u64) -> u64 {
        let mask = u64::from(self.alignment) - 1;
        (bytes + mask) & !mask
    }

    /// Classes whose instances touch their neighbours count for a layout, and those that would overlap against it.
    fn agreement(self, classes: &Classes, evidence: &SizeEvidence) -> i64 {
        let sizes = classes.iter().zip(self.visible_sizes(classes)).filter(|((_, class), _)| class.element.is_none());
        let verdicts = sizes.map(|((id, _), size)| size.cmp(&evidence.least_gap(id)));
        verdicts.map(|verdict| i64::from(verdict.is_eq()) - i64::from(verdict.is_gt())).sum()
    }
}
