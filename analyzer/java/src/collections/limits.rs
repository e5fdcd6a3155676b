//! The limits that the JDK's and libraries' collections keep on themselves.

use heapglass_heap::{ObjectId, Value};

use crate::Java;

/// The class whose subclasses may override `removeEldestEntry`.
pub const LINKED_HASH_MAP: &str = "java.util.LinkedHashMap";
/// Fields in which Guava, Caffeine, Commons Collections and the JDK's queues keep a limit.
pub const LIMIT_FIELDS: [&str; 4] = ["maxWeight", "maximum", "maxSize", "capacity"];
/// And those in which Guava and Caffeine keep an age at which entries go.
pub const AGE_FIELDS: [&str; 4] =
    ["expireAfterWriteNanos", "expireAfterAccessNanos", "expiresAfterWriteNanos", "expiresAfterAccessNanos"];
/// Collections that cannot be added to, or not past the length of their array.
const FIXED: [&str; 5] = [
    "java.util.ImmutableCollections$",
    "java.util.Arrays$ArrayList",
    "java.util.concurrent.ArrayBlockingQueue",
    "google.common.collect.RegularImmutable",
    "commons.collections4.queue.CircularFifoQueue",
];
const SAMPLED: usize = 200;

/// Whether a collection is of a fixed size, has a limit, or lets go of its entries by itself.
pub fn is_limited(java: &Java<'_>, collection: ObjectId) -> bool {
    let class = &java.class_of(collection).name;
    FIXED.iter().any(|fixed| class.contains(fixed))
        || has_library_limit(java, collection)
        || is_expiring(java, collection)
}

/// Whether a map has weak keys.
pub fn is_weak_map(java: &Java<'_>, map: ObjectId) -> bool {
    java.classes().extends(java.class_id(map), "java.util.WeakHashMap")
}

/// Whether a `LinkedHashMap` is in order of access, or has had entries removed, as a cache has.
pub fn looks_evicting(java: &Java<'_>, map: ObjectId) -> bool {
    let number = |name| java.declared_field(map, LINKED_HASH_MAP, name).and_then(Value::integer);
    number("accessOrder") == Some(1) || number("modCount") > number("size")
}

fn has_library_limit(java: &Java<'_>, collection: ObjectId) -> bool {
    let is_limited_kind = |name: &str| name.contains("cache") || name.contains("Blocking") || name.contains("LRU");
    let mut lineage = java.classes().lineage(java.class_id(collection)).filter(|&class| !java.is_application(class));
    let limits = || LIMIT_FIELDS.iter().filter_map(|name| java.integer(collection, name));
    let is_limit = |limit: i64| limit >= 0 && limit != i64::from(i32::MAX) && limit < i64::MAX / 2;
    let expires = || AGE_FIELDS.iter().any(|name| java.integer(collection, name) > Some(0));
    lineage.any(|class| is_limited_kind(&java.classes()[class].name)) && (limits().any(is_limit) || expires())
}

/// A `WeakHashMap` drops the entries of dead keys when it is next used.
fn is_expiring(java: &Java<'_>, map: ObjectId) -> bool {
    if !is_weak_map(java, map) {
        return false;
    }
    let Some(entries) = java.entries(map) else { return false };
    let dead: Vec<bool> = entries.take(SAMPLED).map(|entry| entry.key.is_none_or(|key| !java.is_alive(key))).collect();
    dead.iter().filter(|&&is_dead| is_dead).count() * 2 > dead.len()
}
