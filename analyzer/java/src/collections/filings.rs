//! The hashes under which the JDK's hash tables have filed their keys.

use heapglass_heap::{ClassId, Error, FieldSlot, ObjectId, Progress};

use crate::{Java, has_specified_hash};

/// The maps whose nodes keep a hash.
pub const MAPS: [&str; 3] = ["java.util.HashMap", "java.util.Hashtable", "java.util.concurrent.ConcurrentHashMap"];

/// How a table turns a key's hash into the one that it stores.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
enum Spread {
    /// `h ^ h >>> 16`, since JDK 8.
    Folded,
    /// As it is.
    Plain,
    /// In a way that differs between versions.
    Unknown,
}

const NODES: [(&str, Spread); 7] = [
    ("java.util.HashMap$Node", Spread::Folded),
    ("java.util.concurrent.ConcurrentHashMap$Node", Spread::Folded),
    ("java.util.Hashtable$Entry", Spread::Plain),
    ("java.util.HashMap$Entry", Spread::Unknown),
    ("java.util.HashMap$HashMapEntry", Spread::Unknown),
    ("java.util.Hashtable$HashtableEntry", Spread::Unknown),
    ("java.util.concurrent.ConcurrentHashMap$HashEntry", Spread::Unknown),
];
/// Most keys are of these, and cannot change.
const IMMUTABLE: [&str; 9] = ["String", "Long", "Integer", "Short", "Byte", "Character", "Double", "Float", "Class"];

/// A node whose key could have changed.
#[derive(Clone, Copy, Debug)]
pub struct Filing {
    /// The node.
    pub node: ObjectId,
    /// Its key.
    pub key: ObjectId,
    /// Folded, and with the sign bit set, since a `ConcurrentHashMap` drops it.
    pub hash: u32,
    /// Whether the key is known to have another hash now.
    pub is_stale: bool,
    /// Whether only the application's code can tell, and the table's hash can be compared with what that gives.
    pub needs_code: bool,
}

/// A key's hash as [`Filing::hash`] has it.
pub fn filed_hash(code: i32) -> u32 {
    (code as u32 ^ code as u32 >> 16) | 1 << 31
}

/// Hands `consume` each such node of the heap, in the file's order.
pub fn scan(java: &Java<'_>, progress: &dyn Progress, consume: impl FnMut(Filing) + Send) -> Result<(), Error> {
    let classes = java.classes();
    let id_size = java.header().id_size;
    let nodes = classes.inherit(|id, &inherited: &Option<(FieldSlot, FieldSlot, Spread)>| {
        let listed = NODES.iter().find(|(name, _)| *name == classes[id].name);
        listed
            .and_then(|&(_, spread)| Some((classes.field(id, "hash")?, classes.field(id, "key")?, spread)))
            .or(inherited)
    });
    // JDK 7 can be told to hash strings differently, with a seed.
    let is_seeded = classes.named("java.util.Hashtable").any(|table| classes.field(table, "hashSeed").is_some());
    let can_change = |name: &str| name.strip_prefix("java.lang.").is_none_or(|simple| !IMMUTABLE.contains(&simple));
    let keys: Vec<[bool; 3]> = classes
        .iter()
        .map(|(id, class)| [can_change(&class.name), has_specified_hash(&class.name), java.is_from_class_path(id)])
        .collect();
    let pick = |node, class: ClassId, values: &[u8]| {
        let (hash, key, spread) = nodes[class.index()]?;
        let key = java.target(key.read(values, id_size)?)?;
        let [true, is_specified, is_applications] = keys[java.class_id(key).index()] else { return None };
        let stored = hash.read(values, id_size)?.integer()? as i32;
        let hash = if spread == Spread::Plain { filed_hash(stored) } else { stored as u32 | 1 << 31 };
        let is_comparable = spread != Spread::Unknown && !is_seeded && java.is_complete();
        let is_stale = is_specified && is_comparable && java.hash_code(key).is_some_and(|now| filed_hash(now) != hash);
        Some(Filing { node, key, hash, is_stale, needs_code: is_applications && is_comparable })
    };
    java.scan_instances(|class| nodes[class.index()].is_some(), pick, consume, progress)
}
