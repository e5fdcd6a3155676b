//! Memory that a program could do without, charged to the fields that own it.
//!
//! Each object has one kind of waste at most: a string answers for its array, and a collection for its table and its
//! nodes. So no byte is counted twice.

mod arrays;
mod boxes;
mod classes;
mod collections;
mod duplicates;
mod null_fields;
pub mod outside;
mod owners;

use std::cmp::Reverse;

use heapglass_heap::{Error, HeapRecord, ObjectId, Progress};
use heapglass_java::Java;
use rustc_hash::FxHashMap;

use self::duplicates::Copies;
use self::null_fields::NullFields;
use self::owners::{Owner, Owners};

/// The ways to waste memory.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
#[expect(missing_docs, reason = "`describe` says it")]
pub enum Kind {
    DuplicateStrings,
    DuplicateArrays,
    EmptyCollections,
    OneElementCollections,
    OversizedCollections,
    BoxedNumbers,
    ZeroFilledArrays,
    SparseArrays,
    NullFields,
    DuplicateClasses,
}

impl Kind {
    /// Its name, and what usually mends it.
    pub fn describe(self) -> (&'static str, &'static str) {
        match self {
            Self::DuplicateStrings => {
                ("duplicate-strings", "Share equal strings where they are made: intern them, or use an enum.")
            }
            Self::DuplicateArrays => ("duplicate-arrays", "Share one copy, if nothing changes it."),
            Self::EmptyCollections => {
                ("empty-collections", "Make it when it gets its first entry, or share List.of() or Map.of().")
            }
            Self::OneElementCollections => {
                ("one-element-collections", "Use List.of(), Set.of() or Map.of() until there is a second entry.")
            }
            Self::OversizedCollections => {
                ("oversized-collections", "Give the capacity when it is made, or trim or copy it once it is full.")
            }
            Self::BoxedNumbers => ("boxed-numbers", "Use a primitive field, an array, or a collection of primitives."),
            Self::ZeroFilledArrays => ("zero-filled-arrays", "Allocate it on first use, or take it from a pool."),
            Self::SparseArrays => ("sparse-arrays", "Start it smaller and let it grow, or use a map."),
            Self::NullFields => ("null-fields", "Remove the field, or move it to a subclass or a side table."),
            Self::DuplicateClasses => {
                ("duplicate-classes", "Load it once, in a shared loader. Each copy takes Metaspace too.")
            }
        }
    }
}

/// One kind of waste under one owner.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Item {
    /// Which.
    pub kind: Kind,
    /// The nearest of the application's fields on the best path, or else a static field, as `Class.field`.
    pub owner: String,
    /// How many objects waste memory.
    pub count: u64,
    /// What the fix would save.
    pub bytes: u64,
    /// The worst of them; for duplicates, one with the value that wastes most.
    pub example: ObjectId,
}

/// All that [`find`] works out.
#[derive(Clone, Debug)]
pub struct Waste {
    /// The biggest first.
    pub items: Vec<Item>,
    /// The memory of direct and mapped buffers.
    pub buffers: Vec<outside::Held>,
    /// What only soft, weak, phantom and final references keep.
    pub references: Vec<outside::Held>,
}

#[derive(Clone, Copy, Debug)]
struct Tally {
    count: u64,
    bytes: u64,
    /// With its weight. Of equals, the first in the file.
    example: (u64, Reverse<ObjectId>),
}

/// Sums by kind and owner.
#[derive(Debug, Default)]
struct Ledger(FxHashMap<(Kind, Owner), Tally>);

impl Ledger {
    fn add(&mut self, key: (Kind, Owner), more: Tally) {
        let add = |sum: &mut Tally| {
            sum.count += more.count;
            sum.bytes += more.bytes;
            sum.example = sum.example.max(more.example);
        };
        self.0.entry(key).and_modify(add).or_insert(more);
    }

    fn charge(&mut self, kind: Kind, owner: Owner, object: ObjectId, bytes: u64) {
        self.add((kind, owner), Tally { count: 1, bytes, example: (bytes, Reverse(object)) });
    }

    fn merge(mut self, other: Self) -> Self {
        for (key, tally) in other.0 {
            self.add(key, tally);
        }
        self
    }
}

/// Looks at every reachable object, in two passes over the file.
pub fn find(java: &Java<'_>, progress: &dyn Progress) -> Result<Waste, Error> {
    let owners = Owners::new(java);
    let null_fields = NullFields::new(java);
    let note_fields = |stretch: &heapglass_heap::Stretch<'_>| {
        let mut counts = null_fields::Counts::default();
        for (object, record) in stretch.reachable().filter(|&(object, _)| owners.has_own_fields(object)) {
            counts.add(java.class_id(object), object);
            java.for_each_reference_in(object, &record, |link, target, _| {
                owners.note(object, link, target);
                null_fields.note(&owners, link);
            });
        }
        counts
    };
    let mut counts = null_fields::Counts::default();
    java.sweep("Finding owners", progress, note_fields, |more| counts.merge(more))?;

    let (mut ledger, copies) = judge_objects(java, &owners, progress)?;
    progress.begin("Comparing copies", 0);
    ledger = ledger.merge(copies.judge(java, &owners));
    null_fields.judge(java, &owners, &counts, &mut ledger);
    classes::judge(java, &owners, &mut ledger);

    let item = |((kind, owner), tally): ((Kind, Owner), Tally)| {
        let (_, Reverse(example)) = tally.example;
        Item { kind, owner: owners.name(owner), count: tally.count, bytes: tally.bytes, example }
    };
    let mut items: Vec<_> = ledger.0.into_iter().map(item).filter(|item| item.bytes > 0).collect();
    // Several loaders' classes of one name are one owner.
    items.sort_by(|a, b| (a.kind, &a.owner, b.bytes, a.example).cmp(&(b.kind, &b.owner, a.bytes, b.example)));
    items.dedup_by(|next, kept| {
        let is_same = next.kind == kept.kind && next.owner == kept.owner;
        if is_same {
            kept.count += next.count;
            kept.bytes += next.bytes;
        }
        is_same
    });
    items.sort_by_key(|item| Reverse(item.bytes));
    Ok(Waste { items, buffers: outside::buffers(java, &owners), references: outside::references(java, &owners) })
}

fn judge_objects(java: &Java<'_>, owners: &Owners<'_>, progress: &dyn Progress) -> Result<(Ledger, Copies), Error> {
    let boxes = boxes::Boxes::new(java);
    let collections = collections::Collections::new(java);
    let strings = duplicates::Strings::new(java);
    let has_values = !java.is_redacted();
    let judge = |stretch: &heapglass_heap::Stretch<'_>| {
        let mut ledger = Ledger::default();
        let mut copies = Copies::default();
        for (object, record) in stretch.reachable() {
            let found = match record {
                HeapRecord::Instance(instance) => {
                    if has_values && let Some(print) = strings.print(java, object, instance.values) {
                        copies.strings.push(print);
                    }
                    boxes.judge(java, object).or_else(|| collections.judge(java, object))
                }
                HeapRecord::PrimitiveArray(_) if !has_values => None,
                _ if arrays::is_answered_for(java, &strings, &collections, object) => None,
                _ => {
                    let found = arrays::judge(java, object, &record);
                    if found.is_none()
                        && let Some(print) = duplicates::print_array(java, object, &record)
                    {
                        copies.arrays.push(print);
                    }
                    found
                }
            };
            if let Some((kind, bytes)) = found {
                ledger.charge(kind, owners.of(object), object, bytes);
            }
        }
        (ledger, copies)
    };
    let mut ledger = Ledger::default();
    let mut copies = Copies::default();
    java.sweep("Looking for waste", progress, judge, |(more, found)| {
        ledger = std::mem::take(&mut ledger).merge(more);
        copies.strings.extend(found.strings);
        copies.arrays.extend(found.arrays);
    })?;
    Ok((ledger, copies))
}

/// A size, rounded up to the JVM's object alignment.
fn aligned(java: &Java<'_>, bytes: u64) -> u64 {
    bytes.next_multiple_of(java.layout().alignment.into())
}

/// What an array would save if it were shorter by so many bytes. Its padding is not known, so this rounds down.
fn cut_from_array(java: &Java<'_>, bytes: u64) -> u64 {
    bytes - bytes % u64::from(java.layout().alignment)
}
