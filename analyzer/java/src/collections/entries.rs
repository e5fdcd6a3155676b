//! Walks the entries of the JDK's collections.

use std::iter::{empty, from_fn, successors};

use heapglass_heap::{HeapRecord, ObjectId};

use super::{Names, Role, Shape, TABLE};
use crate::Java;

pub(super) const KEY: Names = &["key", "item", "element", "data", "referent"];
pub(super) const VALUE: Names = &["value", "val"];

/// An element, or a key and its value. `None` in place of an object is null.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Entry {
    /// The element or key.
    pub key: Option<ObjectId>,
    /// In a map, the value.
    pub value: Option<Option<ObjectId>>,
}

impl Entry {
    /// A map's value, or another collection's element.
    pub fn element(self) -> Option<ObjectId> {
        self.value.unwrap_or(self.key)
    }
}

type Entries<'a> = Box<dyn Iterator<Item = Entry> + 'a>;

impl Java<'_> {
    /// The entries of an object array or one of the JDK's collections, lazily; none for other objects.
    pub fn entries(&self, collection: ObjectId) -> Option<impl Iterator<Item = Entry>> {
        let (inner, keys_only) = self.unwrap(collection);
        let element = |key| Entry { key, value: None };
        let slots = || self.backing_array(inner).into_iter().flat_map(|array| self.slots(array));
        // The two-element collections leave a field that they do not use null, or put one marker in it.
        let fields = |names: Names| {
            let unused =
                self.static_field("java.util.ImmutableCollections", "EMPTY").and_then(|marker| self.target(marker));
            let held = names.iter().map(move |name| self.follow(inner, name));
            held.filter(move |&object| names.len() == 1 || (object.is_some() && object != unused))
        };
        let entries: Entries<'_> = match self.role(self.class_id(inner)) {
            _ if matches!(self.record(inner)?, HeapRecord::ObjectArray(_)) => Box::new(self.slots(inner).map(element)),
            Role::Known(Shape::List(_)) => {
                Box::new(slots().take(self.stated_size(inner).unwrap_or(u64::MAX) as usize).map(element))
            }
            Role::Known(Shape::Slots(_)) => Box::new(slots().filter(Option::is_some).map(element)),
            Role::Known(Shape::Ring(_, head)) => {
                let head = self.field_any(inner, head)?.integer()? as usize;
                Box::new(slots().skip(head).chain(slots().take(head)).filter(Option::is_some).map(element))
            }
            Role::Known(Shape::Pairs(_)) => Box::new(pairs(slots()).filter(|entry| entry.key.is_some())),
            Role::Known(Shape::Parallel(keys, _)) => {
                let present =
                    self.slots(self.follow_any(inner, keys)?).zip(slots()).filter(|(_, value)| value.is_some());
                Box::new(present.map(|(key, value)| Entry { key, value: Some(value) }))
            }
            Role::Known(Shape::Fields(names)) => Box::new(fields(names).map(element)),
            Role::Known(Shape::PairFields(names)) => {
                Box::new(pairs(names.iter().map(move |name| self.follow(inner, name))))
            }
            Role::Known(Shape::Table) => Box::new(self.table_nodes(inner).map(|node| self.entry(node))),
            Role::Known(Shape::Chain(first, next)) => Box::new(self.chain(inner, first, next)),
            Role::Known(Shape::Tree) => {
                Box::new(self.in_order(self.follow_any(inner, &["root"])).map(|node| self.entry(node)))
            }
            _ => return None,
        };
        Some(entries.map(move |entry| if keys_only { element(entry.key) } else { entry }))
    }

    fn slots(&self, array: ObjectId) -> impl Iterator<Item = Option<ObjectId>> {
        let elements =
            if let Some(HeapRecord::ObjectArray(array)) = self.record(array) { Some(array.elements()) } else { None };
        elements.into_iter().flatten().map(|address| self.find(address))
    }

    /// The entry that a node of one of the JDK's collections stands for.
    pub fn entry(&self, node: ObjectId) -> Entry {
        Entry { key: self.follow_any(node, KEY), value: self.field_any(node, VALUE).map(|value| self.target(value)) }
    }

    /// The nodes that are filed in the table of one of the JDK's hash maps. Any other object has none.
    pub fn table_nodes(&self, map: ObjectId) -> impl Iterator<Item = ObjectId> {
        let is_known = matches!(self.role(self.class_id(map)), Role::Known(_));
        let table = if is_known { self.follow_any(map, TABLE) } else { None };
        let bins = table.into_iter().flat_map(|table| self.slots(table).enumerate());
        bins.filter_map(|(index, bin)| Some(self.bin(bin?, index, 0))).flatten()
    }

    /// The nodes that the slot at `index` of a hash table leads to. The slot has been moved so many times.
    fn bin(&self, first: ObjectId, index: usize, moves: u32) -> Box<dyn Iterator<Item = ObjectId> + '_> {
        let name = &self.class_of(first).name;
        if name.ends_with("$Segment") {
            let slots = self.follow(first, "table").into_iter().flat_map(|table| self.slots(table));
            return Box::new(slots.flatten().flat_map(|node| self.linked(Some(node), &["next"])));
        } else if name.ends_with("$ForwardingNode") {
            return Box::new(self.moved_bin(first, index, moves));
        } else if name.ends_with("$ReservationNode") {
            // A ConcurrentHashMap reserves a bin with a node that has no key.
            return Box::new(empty());
        }
        // A thread-local table is open-addressed, and its entries' `next` is the reference queue's.
        let next: Names = if name.starts_with("java.lang.ThreadLocal") { &[] } else { &["next"] };
        let first = if name.ends_with("$TreeBin") { self.follow(first, "first") } else { Some(first) };
        Box::new(self.linked(first, next))
    }

    /// While a `ConcurrentHashMap` is resized, a bin that is done stands in two slots of a table twice as long.
    fn moved_bin(&self, forwarder: ObjectId, index: usize, moves: u32) -> impl Iterator<Item = ObjectId> {
        let record = self.follow(forwarder, "nextTable").and_then(|table| self.record(table));
        let table = match record {
            // The map's own table is replaced before the next resize starts, so more moves mean a damaged dump.
            Some(HeapRecord::ObjectArray(table)) if moves < 2 => Some(table),
            _ => None,
        };
        let places = table.into_iter().flat_map(move |table| [(table, index), (table, index + table.length() / 2)]);
        places
            .filter_map(move |(table, index)| Some(self.bin(self.find(table.get(index)?)?, index, moves + 1)))
            .flatten()
    }

    fn chain(&self, collection: ObjectId, first: Names, next: Names) -> impl Iterator<Item = Entry> {
        // Old lists are rings around a header; concurrent ones have empty nodes, and cannot hold null.
        let is_ring = self.field_any(collection, &["header", "voidLink"]).is_some();
        let is_concurrent = self
            .classes()
            .lineage(self.class_id(collection))
            .any(|class| self.classes()[class].name.starts_with("java.util.concurrent."));
        let start = self.follow_any(collection, first);
        let nodes = self
            .linked(start, next)
            .skip(usize::from(is_ring))
            .take_while(move |&node| !is_ring || Some(node) != start);
        nodes
            .map(|node| self.entry(node))
            .filter(move |entry| !is_concurrent || (entry.key.is_some() && entry.value != Some(None)))
    }

    /// Follows a field until it is null or, in a dump taken mid-change or corrupt, goes round (Brent's check).
    fn linked(&self, first: Option<ObjectId>, next: Names) -> impl Iterator<Item = ObjectId> {
        let mut landmark = first;
        let mut steps = 0u64;
        successors(first, move |&node| {
            let following = self.follow_any(node, next).filter(|&target| Some(target) != landmark && target != node)?;
            steps += 1;
            if steps.is_power_of_two() {
                landmark = Some(following);
            }
            Some(following)
        })
    }

    fn in_order(&self, root: Option<ObjectId>) -> impl Iterator<Item = ObjectId> {
        let mut stack: Vec<ObjectId> = self.linked(root, &["left"]).collect();
        let nodes = from_fn(move || {
            let node = stack.pop()?;
            stack.extend(self.linked(self.follow(node, "right"), &["left"]));
            Some(node)
        });
        nodes.take(self.objects().len())
    }
}

fn pairs(mut slots: impl Iterator<Item = Option<ObjectId>>) -> impl Iterator<Item = Entry> {
    from_fn(move || Some(Entry { key: slots.next()?, value: Some(slots.next()?) }))
}
