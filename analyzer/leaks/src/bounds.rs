//! Signs in the heap that a collection cannot grow without end.

use heapglass_heap::ObjectId;
use heapglass_java::collections::limits::{self, LINKED_HASH_MAP};
use heapglass_java::{Java, names};
use heapglass_memory::accumulation::AccumulationPoint;

use super::{Error, Search};

/// Whether the collection has a visible limit, or lets go of its entries by itself.
pub(super) fn is_bounded(search: &mut Search<'_>, point: &AccumulationPoint) -> Result<bool, Error> {
    let java = search.java;
    for layer in java.layers(point.object) {
        if limits::is_limited(java, layer) || evicts_eldest(search, layer)? {
            return Ok(true);
        }
    }
    // A hand-made cache keeps its limit beside the collection, and is exactly full.
    let owner = java.path_to_root(point.object).nth(1);
    let is_full = |object| is_at_own_limit(java, object, point.entries);
    Ok(is_full(point.object) || owner.is_some_and(is_full))
}

/// A subclass of `LinkedHashMap` that overrides `removeEldestEntry`. Without its class file, its state must tell.
fn evicts_eldest(search: &mut Search<'_>, map: ObjectId) -> Result<bool, Error> {
    let java = search.java;
    let classes = search.java.classes();
    if !classes.extends(java.class_id(map), LINKED_HASH_MAP) {
        return Ok(false);
    }
    let looks_evicting = limits::looks_evicting(java, map);
    for class in classes.lineage(java.class_id(map)).take_while(|&class| classes[class].name != LINKED_HASH_MAP) {
        if search.class_facts(class)?.map_or(looks_evicting, |facts| facts.removes_eldest) {
            return Ok(true);
        }
    }
    Ok(false)
}

fn is_at_own_limit(java: &Java<'_>, object: ObjectId, entries: u64) -> bool {
    let classes = java.classes();
    let class = java.as_class(object).unwrap_or(java.class_id(object));
    let own = classes.fields(java.class_id(object)).filter(|(owner, _)| !names::is_platform(&classes[*owner].name));
    let fields = own.filter_map(|(_, field)| Some((&field.name, java.read(object, field.slot)?)));
    let statics = if java.is_application(class) { &classes[class].statics[..] } else { &[] };
    let statics = statics.iter().map(|field| (&field.name, field.value));
    fields.chain(statics).any(|(name, value)| {
        let is_constant = !name.contains(char::is_lowercase);
        let name = name.to_lowercase();
        let has = |words: &[&str]| words.iter().any(|word| name.contains(word));
        // A `max` field may be a high-water mark, like Tomcat's `maxActive`. A real limit is usually a round number.
        let is_chosen = is_constant
            || java.is_redacted()
            || has(&["size", "entries"])
            || entries.is_multiple_of(50)
            || entries.is_power_of_two();
        let is_high_water_mark =
            ["id", "seen", "index", "key", "seq", "active"].iter().any(|ending| name.ends_with(ending));
        let is_limit = has(&["limit", "capacity", "bound"]) || (has(&["max"]) && is_chosen && !is_high_water_mark);
        // A redacted dump has lost the limit, which may well be the size.
        is_limit && value.integer().is_some_and(|limit| limit == entries as i64 || java.is_redacted())
    })
}
