//! Class loaders that were closed but cannot be unloaded, with all their classes and statics.

use std::collections::BTreeMap;

use heapglass_heap::{ClassId, ObjectId};
use heapglass_java::{Holders, names, thread_locals};
use heapglass_report::Value::{Bytes, Count};
use heapglass_report::code;
use rustc_hash::FxHashSet;

use super::{Confidence, Finding, Kind, Search};

/// A single closed loader is not reported, because it may be about to be unloaded.
const SEVERAL: usize = 2;
const FIX: &str = "When code is unloaded, take back all that it registered outside itself: listeners, threads, \
                   thread-locals, JDBC drivers, shutdown hooks and cache entries. One object of its classes keeps it all.";

pub(super) fn find(search: &mut Search<'_>) {
    let java = search.java;
    let mut by_class = BTreeMap::<ClassId, Vec<ObjectId>>::new();
    for loader in java.closed_loaders() {
        by_class.entry(java.class_id(loader)).or_default().push(loader);
    }
    let closed: FxHashSet<ObjectId> = by_class.values().flatten().copied().collect();
    for (class, loaders) in by_class.into_iter().filter(|(_, loaders)| loaders.len() >= SEVERAL) {
        report(search, class, &loaders, &closed);
    }
}

fn report(search: &mut Search<'_>, class: ClassId, loaders: &[ObjectId], closed: &FxHashSet<ObjectId>) {
    let java = search.java;
    let classes = search.java.classes();
    let is_outside = |class: ClassId| classes[class].loader.is_none_or(|loader| !closed.contains(&loader));
    let holders = Holders::default();
    let Some((holder, object)) = Search::usual_holder(loaders, |it| holders.of(java, it, is_outside)) else {
        return;
    };
    let is_theirs = |class: ClassId| classes[class].loader.is_some_and(|loader| loaders.binary_search(&loader).is_ok());
    let their_classes: Vec<ObjectId> =
        classes.iter().filter(|&(id, _)| is_theirs(id)).filter_map(|(_, class)| class.object).collect();
    let all = [loaders, &their_classes, &java.instances(is_theirs)].concat();
    let class = names::stable(&classes[class].name);
    let count = loaders.len() as u64;
    let retained_bytes = search.retained(all.iter().copied());
    let mut evidence = vec![format!(
        "They are closed, yet strongly reachable, and keep {} classes loaded.",
        Count(their_classes.len() as u64)
    )];
    if java.path_to_root(object).any(|step| thread_locals::is_table_part(java, step)) {
        evidence.push("The way is through a `ThreadLocal` whose value was never removed.".to_owned());
    }
    let finding = Finding {
        kind: Kind::Classloader,
        confidence: Confidence::Suspect,
        summary: format!(
            "{} closed {} ({}) cannot be unloaded, because {} still leads to them.",
            Count(count),
            code(&class),
            Bytes(retained_bytes),
            code(&holder.name)
        ),
        evidence,
        holder,
        class,
        count,
        retained_bytes,
        object,
        example: None,
        fix: FIX,
    };
    search.report(finding, all);
}
