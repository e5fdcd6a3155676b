//! Keys that changed after they were put in a hash table, which can then neither find nor remove them.
//!
//! Each node keeps the hash that its key had. It proves a change if the same key is in the table again under another
//! hash, or if the key's hash is different now: by the JDK's specification, or by running the application's code.

mod checks;
#[cfg(target_os = "linux")]
mod guest;
#[cfg(target_os = "linux")]
mod rerun;
#[cfg(target_os = "linux")]
mod surroundings;

use std::collections::{BTreeMap, BTreeSet};

use heapglass_heap::{ClassId, FieldSlot, ObjectId};
use heapglass_report::Value::Count;
use heapglass_report::code;
use rustc_hash::FxHashSet;

pub use self::checks::{KeyChecks, Unchecked};
use super::{Confidence, Error, Finding, Kind, Search};
use crate::java::collections::Role;
use crate::java::{Holder, Java, has_specified_hash, names};
use crate::rows::counted;

const FIX: &str = "Make the key immutable, or base `hashCode()` and `equals()` on fields that never change. \
                   If a key must change, remove its entry first and put it back afterwards.";

const NO_CLASSPATH: &str = if cfg!(target_os = "linux") {
    "a dump has no code; give the application's classes with --classpath"
} else {
    "hashCode() can be run only on Linux"
};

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
struct Filing {
    node: ObjectId,
    key: ObjectId,
    /// Folded, and with the sign bit set, since a `ConcurrentHashMap` drops it.
    hash: u32,
    /// Whether the key is known to have another hash now.
    is_stale: bool,
    /// Whether only the application's code can tell, and the table's hash can be compared with what that gives.
    needs_code: bool,
}

/// The changed keys of one class under one holder.
#[derive(Debug, Default)]
struct Damage {
    tables: BTreeSet<ObjectId>,
    keys: BTreeSet<ObjectId>,
    filed_twice: u64,
    stale: u64,
    /// The values of their entries.
    stranded: Vec<ObjectId>,
}

/// Whether a class comes from the application's class path, not from the JDK.
fn is_loaded_by_application(java: &Java<'_>, class: ClassId) -> bool {
    let class = &java.classes()[class];
    class.loader.is_some() && class.element.is_none() && !names::is_platform(&class.name)
}

/// A key's hash as [`Filing::hash`] has it.
fn filed_hash(code: i32) -> u32 {
    (code as u32 ^ code as u32 >> 16) | 1 << 31
}

pub(super) fn find(search: &mut Search<'_>) -> Result<(), Error> {
    let java = search.java;
    let (suspects, fields_read) = suspects(search)?;
    let by_table = by_table(java, suspects);
    let mut damages = BTreeMap::<(Holder, ClassId), Damage>::new();
    for (table, mut filings) in by_table {
        filings.sort_by_key(|filing| filing.key);
        let mut holder = None;
        for same_key in filings.chunk_by(|a, b| a.key == b.key) {
            let (key, is_twice) = (same_key[0].key, same_key.iter().any(|it| it.hash != same_key[0].hash));
            if !is_twice && !same_key[0].is_stale {
                continue;
            }
            let holder = holder.get_or_insert_with(|| java.holder(table));
            let damage = damages.entry((holder.clone(), java.class_id(key))).or_default();
            damage.tables.insert(table);
            if damage.keys.insert(key) {
                *(if is_twice { &mut damage.filed_twice } else { &mut damage.stale }) += 1;
            }
            let value = |node| java.follow(node, "value").or_else(|| java.follow(node, "val"));
            damage.stranded.extend(
                same_key
                    .iter()
                    .filter_map(|it| value(it.node))
                    .filter(|&it| java.class_of(it).name != "java.lang.Object"),
            );
        }
    }
    for ((holder, class), damage) in damages {
        report(search, holder, class, &damage, fields_read.get(&class).map_or(&[], |it| it));
    }
    Ok(())
}

/// The filings by the live map whose table has their node. A node that was copied out of a map, as by a list of its
/// entries, may be in none any more.
fn by_table(java: &Java<'_>, suspects: Vec<Filing>) -> BTreeMap<ObjectId, Vec<Filing>> {
    const MAPS: [&str; 3] = ["java.util.HashMap", "java.util.Hashtable", "java.util.concurrent.ConcurrentHashMap"];
    let alive = suspects.into_iter().filter(|filing| java.is_alive(filing.node));
    let mut unplaced: BTreeMap<ObjectId, Filing> = alive.map(|filing| (filing.node, filing)).collect();
    let mut by_table = BTreeMap::new();
    let mut place = |map: ObjectId, unplaced: &mut BTreeMap<ObjectId, Filing>| {
        by_table
            .entry(map)
            .or_insert_with(|| java.table_nodes(map).filter_map(|node| unplaced.remove(&node)).collect());
    };
    // Nearly always the map is on the node's path.
    for node in unplaced.keys().copied().collect::<Vec<_>>() {
        let mut path = java.path_to_root(node).take_while(|_| unplaced.contains_key(&node));
        if let Some(map) = path.find(|&it| java.role(java.class_id(it)) != Role::Part) {
            place(map, &mut unplaced);
        }
    }
    if !unplaced.is_empty() {
        let maps = java.instances(|class| MAPS.iter().any(|name| java.classes().extends(class, name)));
        maps.into_iter().filter(|&map| java.is_alive(map)).for_each(|map| place(map, &mut unplaced));
    }
    by_table
}

/// For each class whose `hashCode()` was run, the fields that it reads.
type FieldsRead = BTreeMap<ClassId, Vec<String>>;

/// The nodes of keys that are stale, or filed under two hashes in whatever tables.
fn suspects(search: &mut Search<'_>) -> Result<(Vec<Filing>, FieldsRead), Error> {
    let (mut column, mut suspect_keys) = (search.java.scratch_column()?, FxHashSet::default());
    let can_run = cfg!(target_os = "linux") && search.options.classpath.is_some();
    let (first_hashes, mut to_run, mut without_code) = (&mut *column, Vec::new(), 0);
    scan(search, |filing| {
        let first = &mut first_hashes[filing.key.index()];
        if filing.is_stale || (*first != 0 && *first != filing.hash) {
            suspect_keys.insert(filing.key);
        }
        to_run.extend((filing.needs_code && can_run).then_some(filing));
        without_code += u64::from(filing.needs_code && !can_run && *first == 0);
        *first = filing.hash;
    })?;
    search.keys = KeyChecks::none(without_code, NO_CLASSPATH);
    to_run.retain(|filing| search.java.is_alive(filing.node));
    #[cfg(target_os = "linux")]
    let fields_read = rerun::judge(search, &mut to_run)?;
    #[cfg(not(target_os = "linux"))]
    let fields_read = FieldsRead::new();
    let stale_nodes: FxHashSet<_> = to_run.iter().filter(|it| it.is_stale).map(|it| it.node).collect();
    suspect_keys.extend(to_run.iter().filter(|it| it.is_stale).map(|it| it.key));

    let mut suspects = Vec::new();
    if !suspect_keys.is_empty() {
        scan(search, |filing| {
            let judged = || Filing { is_stale: filing.is_stale || stale_nodes.contains(&filing.node), ..filing };
            suspects.extend(suspect_keys.contains(&filing.key).then(judged));
        })?;
    }
    Ok((suspects, fields_read))
}

fn scan(search: &Search<'_>, consume: impl FnMut(Filing) + Send) -> Result<(), Error> {
    let (java, classes, id_size) = (search.java, search.java.classes(), search.java.header().id_size);
    let nodes = classes.inherit(|id, &inherited: &Option<(FieldSlot, FieldSlot, Spread)>| {
        let listed = NODES.iter().find(|row| row.0 == classes[id].name);
        listed.and_then(|row| Some((classes.field(id, "hash")?, classes.field(id, "key")?, row.1))).or(inherited)
    });
    // JDK 7 can be told to hash strings differently, with a seed.
    let is_seeded = classes.named("java.util.Hashtable").any(|it| classes.field(it, "hashSeed").is_some());
    let can_change = |name: &str| name.strip_prefix("java.lang.").is_none_or(|it| !IMMUTABLE.contains(&it));
    let keys: Vec<[bool; 3]> = classes
        .iter()
        .map(|(id, it)| [can_change(&it.name), has_specified_hash(&it.name), is_loaded_by_application(java, id)])
        .collect();
    let pick = |node, class: ClassId, values: &[u8]| {
        let (hash, key, spread) = nodes[class.index()]?;
        let key = java.target(key.read(values, id_size)?)?;
        let [true, is_specified, is_applications] = keys[java.class_id(key).index()] else { return None };
        let stored = hash.read(values, id_size)?.integer()? as i32;
        let hash = if spread == Spread::Plain { filed_hash(stored) } else { stored as u32 | 1 << 31 };
        let is_comparable = spread != Spread::Unknown && !is_seeded && java.is_complete();
        let now = (is_specified && is_comparable).then(|| java.hash_code(key)).flatten();
        let is_stale = now.is_some_and(|now| filed_hash(now) != hash);
        Some(Filing { node, key, hash, is_stale, needs_code: is_applications && is_comparable })
    };
    Ok(java.scan_instances(|class| nodes[class.index()].is_some(), pick, consume, search.progress)?)
}

fn report(search: &mut Search<'_>, holder: Holder, class: ClassId, damage: &Damage, fields_read: &[String]) {
    let java: &Java<'_> = search.java;
    let Some(collection) = damage.tables.first().map(|&table| java.outermost_wrapper(table)) else { return };
    let (class, count) = (names::stable(&java.classes()[class].name), damage.keys.len() as u64);
    let keys = |count| counted(count, "key is", "keys are");
    let evidence = [
        (damage.filed_twice > 0)
            .then(|| format!("{} in the table more than once, under different hashes.", keys(damage.filed_twice))),
        (damage.stale > 0)
            .then(|| format!("{} filed under a hash that `hashCode()` no longer gives.", keys(damage.stale))),
        (!fields_read.is_empty()).then(|| {
            format!(
                "`hashCode()` was run, and reads {}.",
                fields_read.iter().map(|it| code(&format!("this.{it}"))).collect::<Vec<_>>().join(", ")
            )
        }),
        (damage.tables.len() > 1)
            .then(|| format!("{} tables of this holder have such keys.", Count(damage.tables.len() as u64))),
        damage.keys.first().map(|&key| format!("One of the keys is at `{:#x}`.", java.address(key))),
    ];
    let finding = Finding {
        kind: Kind::MutatedKey,
        confidence: Confidence::Confirmed,
        summary: format!(
            "{} of {} changed while in the {} of {}, which can no longer find or remove the old entries.",
            counted(count, "key", "keys"),
            code(&class),
            code(names::simple(&java.class_of(collection).name)),
            code(&holder.name)
        ),
        holder,
        class,
        count,
        retained_bytes: search.retained(damage.keys.iter().chain(&damage.stranded).copied()),
        object: collection,
        evidence: evidence.into_iter().flatten().collect(),
        fix: FIX,
    };
    search.report(finding, damage.tables.iter().map(|&table| java.outermost_wrapper(table)));
}
