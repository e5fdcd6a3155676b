//! Keys that changed after they were put in a hash table, which can then neither find nor remove them.
//!
//! Each node keeps the hash that its key had. It proves a change if the same key is in the table again under another
//! hash, or if the key's hash is different now: by the JDK's specification, or by running the application's code.

#[cfg(all(feature = "sealed-vm", target_os = "linux"))]
mod guest;
#[cfg(all(feature = "sealed-vm", target_os = "linux"))]
mod rerun;
#[cfg(all(feature = "sealed-vm", target_os = "linux"))]
mod surroundings;

use std::collections::{BTreeMap, BTreeSet};

use heapglass_code::ClassPath;
use heapglass_heap::{ClassId, ObjectId};
use heapglass_java::collections::Role;
use heapglass_java::collections::filings::{self, Filing};
use heapglass_java::{Holder, Java, Subject, names};
use heapglass_report::Value::Count;
use heapglass_report::{code, counted};
use rustc_hash::FxHashSet;

use crate::{Basis, Confidence, Error, Finding, KeyChecks, Kind, Search, Sentence};

const FIX: &str = "Make the key immutable, or base `hashCode()` and `equals()` on fields that never change. \
                   If a key must change, remove its entry first and put it back afterwards.";

const NO_CLASSPATH: &str = if cfg!(all(feature = "sealed-vm", target_os = "linux")) {
    "a dump has no code; give the application's classes with --classpath"
} else {
    "hashCode() can be run only on Linux, with the feature sealed-vm"
};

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

pub(crate) fn find(search: &mut Search<'_>, classpath: Option<&mut ClassPath>) -> Result<(), Error> {
    let java = search.java;
    let (suspects, fields_read) = suspects(search, classpath)?;
    let by_table = by_table(java, suspects);
    let mut damages = BTreeMap::<(Holder, ClassId), Damage>::new();
    for (table, mut filings) in by_table {
        filings.sort_by_key(|filing| filing.key);
        let mut holder = None;
        for same_key in filings.chunk_by(|a, b| a.key == b.key) {
            let key = same_key[0].key;
            let is_twice = same_key.iter().any(|filing| filing.hash != same_key[0].hash);
            if !is_twice && !same_key[0].is_stale {
                continue;
            }
            let holder = holder.get_or_insert_with(|| java.holder(table));
            let damage = damages.entry((holder.clone(), java.class_id(key))).or_default();
            damage.tables.insert(table);
            if damage.keys.insert(key) {
                if is_twice {
                    damage.filed_twice += 1;
                } else {
                    damage.stale += 1;
                }
            }
            let values = same_key.iter().filter_map(|filing| java.entry(filing.node).value.flatten());
            damage.stranded.extend(values.filter(|&value| java.class_of(value).name != "java.lang.Object"));
        }
    }
    for ((holder, class), damage) in damages {
        report(search, holder, class, &damage, fields_read.get(&class).map_or(&[], Vec::as_slice));
    }
    Ok(())
}

/// The filings by the live map whose table has their node. A node that was copied out of a map, as by a list of its
/// entries, may be in none any more.
fn by_table(java: &Java<'_>, suspects: Vec<Filing>) -> BTreeMap<ObjectId, Vec<Filing>> {
    let alive = suspects.into_iter().filter(|filing| java.is_alive(filing.node));
    let mut unplaced: BTreeMap<ObjectId, Filing> = alive.map(|filing| (filing.node, filing)).collect();
    let mut by_table = BTreeMap::new();
    let mut place = |map: ObjectId, unplaced: &mut BTreeMap<ObjectId, Filing>| {
        by_table
            .entry(map)
            .or_insert_with(|| java.table_nodes(map).filter_map(|node| unplaced.remove(&node)).collect());
    };
    // Nearly always the map is on the node's root path.
    for node in unplaced.keys().copied().collect::<Vec<_>>() {
        if !unplaced.contains_key(&node) {
            continue;
        }
        if let Some(map) = java.path_to_root(node).find(|&step| java.role(java.class_id(step)) != Role::Part) {
            place(map, &mut unplaced);
        }
    }
    if !unplaced.is_empty() {
        for map in java.alive_extending(&filings::MAPS) {
            place(map, &mut unplaced);
        }
    }
    by_table
}

/// For each class whose `hashCode()` was run, the fields that it reads.
type FieldsRead = BTreeMap<ClassId, Vec<String>>;

/// The nodes of keys that are stale, or filed under two hashes in whatever tables.
fn suspects(search: &mut Search<'_>, classpath: Option<&mut ClassPath>) -> Result<(Vec<Filing>, FieldsRead), Error> {
    let mut column = search.java.scratch_column()?;
    let mut suspect_keys = FxHashSet::default();
    let can_run = cfg!(all(feature = "sealed-vm", target_os = "linux")) && classpath.is_some();
    let first_hashes = &mut *column;
    let mut to_run = Vec::new();
    let mut without_code = 0;
    filings::scan(search.java, search.progress, |filing| {
        let first = &mut first_hashes[filing.key.index()];
        if filing.is_stale || (*first != 0 && *first != filing.hash) {
            suspect_keys.insert(filing.key);
        }
        if filing.needs_code && can_run {
            to_run.push(filing);
        } else if filing.needs_code && *first == 0 {
            without_code += 1;
        }
        *first = filing.hash;
    })?;
    search.keys = KeyChecks::none(without_code, NO_CLASSPATH);
    to_run.retain(|filing| search.java.is_alive(filing.node));
    #[cfg(all(feature = "sealed-vm", target_os = "linux"))]
    let fields_read = rerun::judge(search, classpath, &mut to_run)?;
    #[cfg(not(all(feature = "sealed-vm", target_os = "linux")))]
    let fields_read = FieldsRead::new();
    let stale_nodes: FxHashSet<_> = to_run.iter().filter(|it| it.is_stale).map(|it| it.node).collect();
    suspect_keys.extend(to_run.iter().filter(|it| it.is_stale).map(|it| it.key));

    let mut suspects = Vec::new();
    if !suspect_keys.is_empty() {
        filings::scan(search.java, search.progress, |filing| {
            if suspect_keys.contains(&filing.key) {
                let is_stale = filing.is_stale || stale_nodes.contains(&filing.node);
                suspects.push(Filing { is_stale, ..filing });
            }
        })?;
    }
    Ok((suspects, fields_read))
}

fn report(search: &mut Search<'_>, holder: Holder, class: ClassId, damage: &Damage, fields_read: &[String]) {
    let java: &Java<'_> = search.java;
    let Some(collection) = damage.tables.first().map(|&table| java.outermost_wrapper(table)) else { return };
    let count = damage.keys.len() as u64;
    let keys = |count| counted(count, "key is", "keys are");
    let mut evidence = Vec::new();
    if damage.filed_twice > 0 {
        evidence.push(format!("{} in the table more than once, under different hashes.", keys(damage.filed_twice)));
    }
    if damage.stale > 0 {
        evidence.push(format!("{} filed under a hash that `hashCode()` no longer gives.", keys(damage.stale)));
    }
    if !fields_read.is_empty() {
        let fields: Vec<_> = fields_read.iter().map(|field| code(&format!("this.{field}"))).collect();
        evidence.push(format!("`hashCode()` was run, and reads {}.", fields.join(", ")));
    }
    if damage.tables.len() > 1 {
        evidence.push(format!("{} tables of this holder have such keys.", Count(damage.tables.len() as u64)));
    }
    let mut evidence: Vec<Sentence> = evidence.into_iter().map(Sentence::from).collect();
    if let Some(&key) = damage.keys.first() {
        evidence.push(Sentence::from("One of the keys is at ").address(java, key).then("."));
    }
    let summary = Sentence::from(format!("{} of ", counted(count, "key", "keys")))
        .class(java, class)
        .then(" changed while in the ")
        .name(names::simple(&java.class_of(collection).name), Subject::Class(java.class_id(collection)))
        .then(" of ")
        .name(&holder.name, Subject::Object(collection))
        .then(", which can no longer find or remove the old entries.");
    let finding = Finding {
        confidence: Confidence::Confirmed,
        class: names::stable(&java.classes()[class].name),
        count,
        retained_bytes: search.retained(damage.keys.iter().chain(&damage.stranded).copied()),
        evidence,
        ..Finding::new(Kind::MutatedKey, Basis::Proof, summary, holder, collection, FIX)
    };
    search.report(finding, damage.tables.iter().map(|&table| java.outermost_wrapper(table)));
}
