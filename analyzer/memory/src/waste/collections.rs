//! The JDK's growing collections that have no entry, one entry, or much more room than entries.

use heapglass_heap::{ClassId, FieldSlot, ObjectId};

use super::{Kind, aligned, cut_from_array};
use heapglass_java::Java;
use heapglass_java::collections::Role;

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
            let &(_, is_map, array) = GROWING.iter().find(|it| name.strip_prefix("java.util.") == Some(it.0))?;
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
            let needed = plan.array?.1(entries.min(u32::MAX.into()));
            return (slots >= 2 * needed)
                .then(|| (Kind::OversizedCollections, cut_from_array(java, (slots - needed) * reference)));
        }
        let set = java.path_to_root(object).nth(1).filter(|&it| java.is_set_of(it, object));
        let bytes = structure_bytes(java, object, array) + set.map_or(0, |set| java.tree().shallow_bytes(set));
        // `List.of` and `Set.of` have two fields, and `Map.of` four.
        let least = aligned(
            java,
            u64::from(layout.header_bytes) + reference * if plan.is_map && set.is_none() { 4 } else { 2 },
        );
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
    let mut bytes = java.tree().shallow_bytes(collection);
    tree.node(collection).into_iter().for_each(|top| {
        tree.descend(top, |node| {
            let is_part =
                tree.object(node).is_some_and(|it| Some(it) == array || java.role(java.class_id(it)) == Role::Part);
            bytes += if is_part { tree.own_bytes(node) } else { 0 };
            is_part
        });
    });
    bytes
}
