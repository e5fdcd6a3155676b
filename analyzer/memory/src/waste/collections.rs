//! The JDK's growing collections that have no entry, one entry, or much more room than entries.

use heapglass_heap::{ClassId, FieldSlot, ObjectId};
use heapglass_java::Java;
use heapglass_java::collections::Role;

use super::{Kind, aligned, cut_from_array};

/// The slots that so many entries need.
type Need = fn(u64) -> u64;

/// The field that has a collection's array, and what that needs.
type Array = (&'static str, Need);

const LIST: Need = |entries| entries;
/// With the default load factor.
const TABLE: Need = |entries| (entries * 4).div_ceil(3).next_power_of_two();
const PAIRS: Need = |entries| 2 * (entries * 3).div_ceil(2).next_power_of_two();

/// By name within `java.util`: whether it is a map, and its array. A subclass may have reasons of its own.
const GROWING: [(&str, bool, Option<Array>); 12] = [
    ("ArrayDeque", false, Some(("elements", |entries| entries + 1))),
    ("ArrayList", false, Some(("elementData", LIST))),
    ("HashMap", true, Some(("table", TABLE))),
    ("Hashtable", true, Some(("table", TABLE))),
    ("IdentityHashMap", true, Some(("table", PAIRS))),
    ("LinkedHashMap", true, Some(("table", TABLE))),
    ("LinkedList", false, None),
    ("PriorityQueue", false, Some(("queue", LIST))),
    ("TreeMap", true, None),
    ("Vector", false, Some(("elementData", LIST))),
    ("WeakHashMap", true, Some(("table", TABLE))),
    // It grows when it reaches its threshold, where the others must pass theirs.
    ("concurrent.ConcurrentHashMap", true, Some(("table", |entries| TABLE(entries + 1)))),
];

#[derive(Clone, Copy, Debug)]
struct Plan {
    is_map: bool,
    array: Option<(FieldSlot, Need)>,
}

/// By class.
#[derive(Debug)]
pub struct Collections(Vec<Option<Plan>>);

impl Collections {
    pub fn new(java: &Java<'_>) -> Self {
        let plan = |id, name: &str| {
            let name = name.strip_prefix("java.util.")?;
            let &(_, is_map, array) = GROWING.iter().find(|(listed, ..)| *listed == name)?;
            Some(Plan { is_map, array: array.and_then(|(field, need)| Some((java.classes().field(id, field)?, need))) })
        };
        Self(java.classes().iter().map(|(id, class)| plan(id, &class.name)).collect())
    }

    pub fn judges(&self, class: ClassId) -> bool {
        self.0[class.index()].is_some()
    }

    #[inline]
    pub fn judge(&self, java: &Java<'_>, object: ObjectId) -> Option<(Kind, u64)> {
        let plan = self.0[java.class_id(object).index()]?;
        let layout = java.layout();
        let entries = java.entry_count(object)?;
        let reference = u64::from(layout.reference_bytes);
        let array = plan.array.and_then(|(slot, _)| java.target(java.read(object, slot)?));
        if entries > 1 {
            let slots = java.length(array?)? as u64;
            let (_, need) = plan.array?;
            let needed = need(entries.min(u32::MAX.into()));
            return (slots >= 2 * needed)
                .then(|| (Kind::OversizedCollections, cut_from_array(java, (slots - needed) * reference)));
        }
        let set = java.path_to_root(object).nth(1).filter(|&holder| java.is_set_of(holder, object));
        let bytes = structure_bytes(java, object, array) + set.map_or(0, |set| java.tree().shallow_bytes(set));
        // `List.of` and `Set.of` have two fields, and `Map.of` four.
        let fields = if plan.is_map && set.is_none() { 4 } else { 2 };
        let least = aligned(java, u64::from(layout.header_bytes) + reference * fields);
        Some(if entries == 0 {
            (Kind::EmptyCollections, bytes)
        } else {
            (Kind::OneElementCollections, bytes.saturating_sub(least))
        })
    }
}

/// The collection with the array and the nodes that only it has, and without their content.
fn structure_bytes(java: &Java<'_>, collection: ObjectId, array: Option<ObjectId>) -> u64 {
    let tree = java.tree();
    let mut bytes = tree.shallow_bytes(collection);
    let Some(top) = tree.node(collection) else { return bytes };
    tree.descend(top, |node| {
        let Some(object) = tree.object(node) else { return false };
        let is_part = Some(object) == array || java.role(java.class_id(object)) == Role::Part;
        if is_part {
            bytes += tree.own_bytes(node);
        }
        is_part
    });
    bytes
}
