//! The limits that the JDK's and libraries' collections keep on themselves.

use std::time::Duration;

use heapglass_heap::{ObjectId, Value};

use crate::Java;

/// The class whose subclasses may override `removeEldestEntry`.
pub const LINKED_HASH_MAP: &str = "java.util.LinkedHashMap";
/// Fields in which Guava, Caffeine, Commons Collections and the JDK's queues keep a limit.
pub const LIMIT_FIELDS: [&str; 4] = ["maxWeight", "maximum", "maxSize", "capacity"];
/// And those in which Guava and Caffeine keep an age at which entries go.
pub const AGE_FIELDS: [&str; 4] =
    ["expireAfterWriteNanos", "expireAfterAccessNanos", "expiresAfterWriteNanos", "expiresAfterAccessNanos"];
/// Collections that cannot be added to. A field may still be given a longer copy.
const IMMUTABLE: [&str; 3] =
    ["java.util.ImmutableCollections$", "java.util.Arrays$ArrayList", "google.common.collect.RegularImmutable"];
/// Queues that are as long as their array.
const RINGS: [(&str, &str); 2] =
    [("java.util.concurrent.ArrayBlockingQueue", "items"), ("collections4.queue.CircularFifoQueue", "elements")];
const SAMPLED: usize = 200;

/// What keeps a collection from growing.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Limit {
    /// It takes no more entries than this.
    Entries(u64),
    /// It weighs its entries, and keeps their sum below a maximum.
    Weight,
    /// It drops entries after this time.
    Age(Duration),
    /// It is a `WeakHashMap` whose keys are mostly dead, and drops those when it is next used.
    DeadKeys,
    /// It cannot be added to.
    Immutable,
}

/// The limit that a collection keeps by itself.
pub fn limit(java: &Java<'_>, collection: ObjectId) -> Option<Limit> {
    let class = &java.class_of(collection).name;
    if IMMUTABLE.iter().any(|immutable| class.contains(immutable)) {
        return Some(Limit::Immutable);
    }
    if let Some((_, array)) = RINGS.iter().find(|(ring, _)| class.ends_with(ring)) {
        return Some(Limit::Entries(java.length(java.follow(collection, array)?)? as u64));
    }
    if is_expiring(java, collection) {
        return Some(Limit::DeadKeys);
    }
    library_limit(java, collection)
}

/// How many bytes or characters are in a `StringBuilder` or one of the JDK's streams into an array.
pub fn buffered_length(java: &Java<'_>, buffer: ObjectId) -> Option<u64> {
    const BUFFERS: [&str; 3] =
        ["java.lang.AbstractStringBuilder", "java.io.ByteArrayOutputStream", "java.io.CharArrayWriter"];
    let count = BUFFERS.iter().find_map(|class| java.declared_field(buffer, class, "count"))?;
    u64::try_from(count.integer()?).ok()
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

fn library_limit(java: &Java<'_>, collection: ObjectId) -> Option<Limit> {
    let is_limited_kind = |name: &str| name.contains("cache") || name.contains("Blocking") || name.contains("LRU");
    let mut lineage = java.classes().lineage(java.class_id(collection)).filter(|&class| !java.is_application(class));
    lineage.find(|&class| is_limited_kind(&java.classes()[class].name))?;
    let is_limit = |&limit: &i64| limit >= 0 && limit != i64::from(i32::MAX) && limit < i64::MAX / 2;
    if let Some(limit) = LIMIT_FIELDS.iter().filter_map(|name| java.integer(collection, name)).find(is_limit) {
        let weigher = java.follow(collection, "weigher").map(|weigher| &java.class_of(weigher).name);
        let counts_entries =
            weigher.is_none_or(|name| name.ends_with("OneWeigher") || name.ends_with("SingletonWeigher"));
        return Some(if counts_entries { Limit::Entries(limit as u64) } else { Limit::Weight });
    }
    let ages = AGE_FIELDS.iter().filter_map(|name| java.integer(collection, name));
    ages.filter(|&nanos| nanos > 0).min().map(|nanos| Limit::Age(Duration::from_nanos(nanos as u64)))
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
