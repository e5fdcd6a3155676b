//! Strings and arrays that are equal to another.
//!
//! They are compared by a hash of 64 bits. Among 100 million, the chance that any two are mistaken is 1 in 3,000.

use std::cmp::Reverse;

use heapglass_heap::{ClassId, FieldSlot, HeapRecord, ObjectId, Value};
use heapglass_java::{Java, Memo};
use rayon::prelude::*;
use xxhash_rust::xxh3::xxh3_64_with_seed;

use super::owners::Owners;
use super::{Kind, Ledger, Tally};

const LONG_BYTES: usize = 4096;

/// The fingerprint of a string or an array. Sorting puts equal content together.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Print {
    hash: u64,
    /// The array that has the content.
    array: ObjectId,
    /// The string of that array, or else the array again.
    object: ObjectId,
}

/// All strings and arrays that could be copies.
#[derive(Debug, Default)]
pub struct Copies {
    pub strings: Vec<Print>,
    pub arrays: Vec<Print>,
}

/// Where strings keep their text.
#[derive(Debug)]
pub struct Strings {
    class: Option<ClassId>,
    value: Option<FieldSlot>,
    coder: Option<FieldSlot>,
    /// The hashes of long arrays, which many strings may share.
    long: Memo<ObjectId, u64>,
}

impl Strings {
    pub fn new(java: &Java<'_>) -> Self {
        let class = java.classes().named("java.lang.String").next();
        let field = |name| java.classes().field(class?, name);
        // Up to JDK 6 a string is a part of an array, which equal arrays say nothing of.
        let value = if field("offset").is_none() { field("value") } else { None };
        Self { class, value, coder: field("coder"), long: Memo::default() }
    }

    pub fn is_string(&self, class: ClassId) -> bool {
        Some(class) == self.class
    }

    #[inline]
    pub fn print(&self, java: &Java<'_>, string: ObjectId, values: &[u8]) -> Option<Print> {
        if !self.is_string(java.class_id(string)) {
            return None;
        }
        let read = |slot: Option<FieldSlot>| slot?.read(values, java.header().id_size);
        let array = java.target(read(self.value)?)?;
        let HeapRecord::PrimitiveArray(text) = java.record(array)? else { return None };
        let coder = read(self.coder).and_then(Value::integer).unwrap_or(0) as u64;
        let hash = || xxh3_64_with_seed(text.bytes, coder);
        let hash = if text.bytes.len() < LONG_BYTES { hash() } else { self.long.answer(array, || (hash(), u64::MAX)) };
        Some(Print { hash, array, object: string })
    }
}

pub fn print_array(java: &Java<'_>, array: ObjectId, record: &HeapRecord<'_>) -> Option<Print> {
    let bytes = match record {
        HeapRecord::PrimitiveArray(array) if array.length == 0 || !array.bytes.is_empty() => array.bytes,
        HeapRecord::ObjectArray(array) => array.bytes,
        _ => return None,
    };
    let hash = xxh3_64_with_seed(bytes, java.class_id(array).index() as u64);
    Some(Print { hash, array, object: array })
}

impl Copies {
    pub fn judge(self, java: &Java<'_>, owners: &Owners<'_>) -> Ledger {
        let strings = judge(java, owners, Kind::DuplicateStrings, self.strings);
        let arrays = judge(java, owners, Kind::DuplicateArrays, self.arrays);
        strings.merge(arrays)
    }
}

/// The first of each group stays. Strings may share their array already, as after G1's deduplication.
fn judge(java: &Java<'_>, owners: &Owners<'_>, kind: Kind, mut prints: Vec<Print>) -> Ledger {
    prints.par_sort_unstable();
    let tree = java.tree();
    let mut copies = Vec::new();
    for group in prints.chunk_by(|a, b| a.hash == b.hash) {
        let weight = group.len() as u32;
        copies.extend(group.array_windows().map(|[before, copy]| {
            let has_own_array = copy.array != before.array;
            (copy.object, if has_own_array { copy.array } else { copy.object }, weight)
        }));
    }
    drop(prints);
    // In the file's order, the columns are read from front to back.
    copies.par_sort_unstable();
    let charge = |mut ledger: Ledger, &(object, array, weight): &(ObjectId, ObjectId, u32)| {
        let is_only_its = array != object
            && java.path_to_root(array).nth(1).is_some_and(|holder| java.class_id(holder) == java.class_id(object));
        let bytes = tree.shallow_bytes(object) + if is_only_its { tree.shallow_bytes(array) } else { 0 };
        ledger.add(
            (kind, owners.of(object)),
            Tally { count: 1, bytes, example: (bytes * u64::from(weight), Reverse(object)) },
        );
        ledger
    };
    copies.par_iter().fold(Ledger::default, charge).reduce(Ledger::default, Ledger::merge)
}
