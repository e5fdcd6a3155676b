//! The application's fields that are null in every instance.

use std::cmp::Reverse;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};

use heapglass_heap::{ClassId, Link, ObjectId, Type};
use rustc_hash::FxHashMap;

use super::owners::{self, Owners};
use super::{Kind, Ledger, Tally, aligned};
use heapglass_java::Java;

/// In fewer instances, a null says nothing of a field.
const MANY: u64 = 100;

/// For each class, its instances and the first of them.
#[derive(Debug, Default)]
pub struct Counts(FxHashMap<ClassId, (u64, ObjectId)>);

impl Counts {
    #[inline]
    pub fn add(&mut self, class: ClassId, object: ObjectId) {
        self.0.entry(class).or_insert((0, object)).0 += 1;
    }

    /// `later` is of objects that come later in the file.
    pub fn merge(&mut self, later: Self) {
        later.0.into_iter().for_each(|(class, (count, first))| self.0.entry(class).or_insert((0, first)).0 += count);
    }
}

/// By owner: whether the field has been seen to refer to something.
#[derive(Debug)]
pub struct NullFields(Vec<AtomicBool>);

impl NullFields {
    pub fn new(java: &Java<'_>) -> Self {
        Self((0..owners::count(java)).map(|_| AtomicBool::new(false)).collect())
    }

    #[inline]
    pub fn note(&self, owners: &Owners<'_>, link: Link) {
        // Reading first spares the threads a fight over the cache line.
        let unseen = owners.field(link).map(|field| &self.0[field.index()]).filter(|is_used| !is_used.load(Relaxed));
        unseen.into_iter().for_each(|is_used| is_used.store(true, Relaxed));
    }

    /// A class's saving is what its alignment leaves of it, and is shared among its null fields.
    pub fn judge(&self, java: &Java<'_>, owners: &Owners<'_>, counts: &Counts, ledger: &mut Ledger) {
        let classes = java.classes();
        let layout = java.layout();
        // An incomplete dump may have lost what a field refers to.
        for (&class, &(count, example)) in
            counts.0.iter().filter(|(_, (count, _))| *count >= MANY && java.is_complete())
        {
            let links = classes.lineage(class).flat_map(|declarer| {
                let references =
                    (0..).zip(&classes[declarer].fields).filter(|(_, field)| field.slot.ty == Type::Object);
                references.map(move |(index, _)| Link::Field(declarer, index))
            });
            let null: Vec<_> =
                links.filter_map(|link| owners.field(link)).filter(|it| !self.0[it.index()].load(Relaxed)).collect();
            let values: usize =
                classes.fields(class).map(|(_, field)| field.slot.ty.bytes(layout.reference_bytes as usize)).sum();
            let used = u64::from(layout.header_bytes) + values as u64;
            let freed = null.len() as u64 * u64::from(layout.reference_bytes);
            let bytes = (aligned(java, used) - aligned(java, used - freed)) * count / null.len().max(1) as u64;
            null.into_iter().for_each(|field| {
                ledger.add((Kind::NullFields, field), Tally { count, bytes, example: (count, Reverse(example)) });
            });
        }
    }
}
