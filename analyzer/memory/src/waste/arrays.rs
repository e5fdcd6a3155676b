//! Arrays that hold nothing, or little.

use heapglass_heap::{HeapRecord, ObjectId, Type};
use heapglass_java::Java;
use heapglass_java::collections::{Role, Shape};

use super::collections::Collections;
use super::duplicates::Strings;
use super::{Kind, cut_from_array};

/// Fewer unused bytes than these are not worth a change.
const LEAST_BYTES: u64 = 32;

/// Whether the array is judged with its string or its collection, or is a hash table, whose gaps are by design.
#[inline]
pub fn is_answered_for(java: &Java<'_>, strings: &Strings, collections: &Collections, array: ObjectId) -> bool {
    let is_hashed = |role| {
        matches!(role, Role::Other | Role::Known(Shape::Table | Shape::Chain(..) | Shape::Pairs(_) | Shape::Slots(_)))
    };
    java.path_to_root(array).nth(1).map(|holder| java.class_id(holder)).is_some_and(|class| {
        strings.is_string(class)
            || collections.judges(class)
            || (is_hashed(java.role(class)) && java.class_of(array).element == Some(Type::Object))
    })
}

/// A zero among numbers may be data, so only those at the end count. Any null does.
pub fn judge(java: &Java<'_>, object: ObjectId, record: &HeapRecord<'_>) -> Option<(Kind, u64)> {
    let (unused, all) = match *record {
        HeapRecord::PrimitiveArray(array) => (trailing_zeros(array.bytes) as u64, array.bytes.len() as u64),
        HeapRecord::ObjectArray(array) => {
            let bytes = |slots: usize| slots as u64 * u64::from(java.layout().reference_bytes);
            (bytes(array.elements().filter(|&element| element == 0).count()), bytes(array.length()))
        }
        _ => return None,
    };
    match unused {
        ..LEAST_BYTES => None,
        _ if unused == all => Some((Kind::ZeroFilledArrays, java.tree().shallow_bytes(object))),
        _ => (2 * unused >= all).then(|| (Kind::SparseArrays, cut_from_array(java, unused))),
    }
}

fn trailing_zeros(bytes: &[u8]) -> usize {
    const BLOCK: usize = 64;
    let (_, blocks) = bytes.as_rchunks::<BLOCK>();
    let whole = blocks.iter().rev().take_while(|&block| *block == [0; BLOCK]).count() * BLOCK;
    whole + bytes[..bytes.len() - whole].iter().rev().take_while(|&&byte| byte == 0).count()
}
