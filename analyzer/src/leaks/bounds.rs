//! Signs in the heap that a collection cannot grow without end.

use heapglass_heap::{ObjectId, Value};

use super::{Error, Search};
use crate::gathering::Gathering;
use crate::java::{Java, names};

/// Fields in which Guava, Caffeine, Commons Collections and the JDK's queues keep a limit.
pub(crate) const LIMIT_FIELDS: [&str; 4] = ["maxWeight", "maximum", "maxSize", "capacity"];
/// And those in which Guava and Caffeine keep an age at which entries go.
pub(crate) const AGE_FIELDS: [&str; 4] =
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

/// Whether the collection has a visible limit, or lets go of its entries by itself.
pub(super) fn is_bounded(search: &mut Search<'_>, gathering: &Gathering) -> Result<bool, Error> {
    let java = search.java;
    for layer in java.layers(gathering.object) {
        let class = &java.class_of(layer).name;
        if FIXED.iter().any(|it| class.contains(it))
            || has_library_limit(java, layer)
            || is_expiring(search, layer)
            || evicts_eldest(search, layer)?
        {
            return Ok(true);
        }
    }
    // A hand-made cache keeps its limit beside the collection, and is exactly full.
    let owner = java.path_to_root(gathering.object).nth(1);
    Ok([Some(gathering.object), owner].into_iter().flatten().any(|it| is_at_own_limit(java, it, gathering.entries)))
}

fn has_library_limit(java: &Java<'_>, collection: ObjectId) -> bool {
    let is_limited_kind = |name: &str| name.contains("cache") || name.contains("Blocking") || name.contains("LRU");
    let mut lineage = java.classes().lineage(java.class_id(collection)).filter(|&it| !java.is_application(it));
    let limits = || LIMIT_FIELDS.iter().filter_map(|name| java.integer(collection, name));
    let is_limit = |limit: i64| limit >= 0 && limit != i64::from(i32::MAX) && limit < i64::MAX / 2;
    let expires = || AGE_FIELDS.iter().any(|name| java.integer(collection, name) > Some(0));
    lineage.any(|it| is_limited_kind(&java.classes()[it].name)) && (limits().any(is_limit) || expires())
}

/// A `WeakHashMap` drops the entries of dead keys when it is next used.
fn is_expiring(search: &Search<'_>, map: ObjectId) -> bool {
    let java = search.java;
    let entries = java.entries(map).filter(|_| java.classes().extends(java.class_id(map), "java.util.WeakHashMap"));
    let dead: Vec<bool> = entries
        .into_iter()
        .flatten()
        .take(SAMPLED)
        .map(|it| it.key.is_none_or(|key| !search.java.is_alive(key)))
        .collect();
    dead.iter().filter(|&&is_dead| is_dead).count() * 2 > dead.len()
}

/// A subclass of `LinkedHashMap` that overrides `removeEldestEntry`. Without its class file, its state must tell.
fn evicts_eldest(search: &mut Search<'_>, map: ObjectId) -> Result<bool, Error> {
    const BASE: &str = "java.util.LinkedHashMap";
    let (java, classes) = (search.java, search.java.classes());
    if !classes.extends(java.class_id(map), BASE) {
        return Ok(false);
    }
    let number = |name| java.declared_field(map, BASE, name).and_then(Value::integer);
    let looks_evicting = number("accessOrder") == Some(1) || number("modCount") > number("size");
    for class in classes.lineage(java.class_id(map)).take_while(|&it| classes[it].name != BASE) {
        if search.class_facts(class)?.map_or(looks_evicting, |facts| facts.removes_eldest) {
            return Ok(true);
        }
    }
    Ok(false)
}

fn is_at_own_limit(java: &Java<'_>, object: ObjectId, entries: u64) -> bool {
    let (classes, class) = (java.classes(), java.as_class(object).unwrap_or(java.class_id(object)));
    let own = classes.fields(java.class_id(object)).filter(|(owner, _)| !names::is_platform(&classes[*owner].name));
    let fields = own.filter_map(|(_, field)| Some((&field.name, java.read(object, field.slot)?)));
    let statics =
        classes[class].statics.iter().filter(|_| java.is_application(class)).map(|field| (&field.name, field.value));
    fields.chain(statics).any(|(name, value)| {
        let (is_constant, name) = (!name.contains(char::is_lowercase), name.to_lowercase());
        let has = |words: &[&str]| words.iter().any(|it| name.contains(it));
        // A record such as Tomcat's `maxActive` equals the size of whatever only grows. People choose round limits.
        let is_chosen = is_constant
            || java.is_redacted()
            || has(&["size", "entries"])
            || entries.is_multiple_of(50)
            || entries.is_power_of_two();
        let is_record = ["id", "seen", "index", "key", "seq", "active"].iter().any(|it| name.ends_with(it));
        let is_limit = has(&["limit", "capacity", "bound"]) || (has(&["max"]) && is_chosen && !is_record);
        // A redacted dump has lost the limit, which may well be the size.
        is_limit && value.integer().is_some_and(|limit| limit == entries as i64 || java.is_redacted())
    })
}
