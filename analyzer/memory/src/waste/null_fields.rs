//! The application's fields that are null in every instance.

use std::cmp::Reverse;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};

use heapglass_heap::{ClassId, Link, ObjectId, Type};
use heapglass_java::Java;
use rustc_hash::FxHashMap;

use super::owners::{self, Owners};
use super::{Kind, Ledger, Tally, aligned};

/// In fewer instances, a null says nothing of a field.
const MANY: u64 = 100;

/// For each class, its instances and the first of them.
#[derive(Debug, Default)]
pub struct Counts(FxHashMap<ClassId, (u64, ObjectId)>);

impl Counts {
    #[inline]
    pub fn add(&mut self, class: ClassId, object: ObjectId) {
        let (count, _) = self.0.entry(class).or_insert((0, object));
        *count += 1;
    }

    /// `later` is of objects that come later in the file.
    pub fn merge(&mut self, later: Self) {
        for (class, (more, first)) in later.0 {
            let (count, _) = self.0.entry(class).or_insert((0, first));
            *count += more;
        }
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
        let Some(field) = owners.field(link) else { return };
        let is_used = &self.0[field.index()];
        // Reading first keeps the threads from contending for the cache line.
        if !is_used.load(Relaxed) {
            is_used.store(true, Relaxed);
        }
    }

    /// A class's saving is what its alignment leaves of it, and is shared among its null fields.
    pub fn judge(&self, java: &Java<'_>, owners: &Owners<'_>, counts: &Counts, ledger: &mut Ledger) {
        let classes = java.classes();
        let layout = java.layout();
        // An incomplete dump may have lost what a field refers to.
        if !java.is_complete() {
            return;
        }
        for (&class, &(count, example)) in counts.0.iter().filter(|(_, (count, _))| *count >= MANY) {
            let links = classes.lineage(class).flat_map(|declarer| {
                let references =
                    (0..).zip(&classes[declarer].fields).filter(|(_, field)| field.slot.ty == Type::Object);
                references.map(move |(index, _)| Link::Field(declarer, index))
            });
            let null: Vec<_> = links
                .filter_map(|link| owners.field(link))
                .filter(|field| !self.0[field.index()].load(Relaxed))
                .collect();
            let values: usize =
                classes.fields(class).map(|(_, field)| field.slot.ty.bytes(layout.reference_bytes as usize)).sum();
            let used = u64::from(layout.header_bytes) + values as u64;
            let freed = null.len() as u64 * u64::from(layout.reference_bytes);
            let bytes = (aligned(java, used) - aligned(java, used - freed)) * count / null.len().max(1) as u64;
            for field in null {
                ledger.add((Kind::NullFields, field), Tally { count, bytes, example: (count, Reverse(example)) });
            }
        }
    }
}
