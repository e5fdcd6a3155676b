//! Class loaders that were closed but cannot be unloaded, with all their classes and statics.

use std::collections::BTreeMap;

use heapglass_heap::{ClassId, ObjectId};
use heapglass_java::{Holders, Subject, names, thread_locals};
use heapglass_report::Value::{Bytes, Count};
use rustc_hash::FxHashSet;

use crate::{Basis, Finding, Kind, Search, Sentence};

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
    let Some((holder, object)) = Search::usual_holder(loaders, |it| holders.of(java, it, is_outside).holder) else {
        return;
    };
    let is_theirs = |class: ClassId| classes[class].loader.is_some_and(|loader| loaders.binary_search(&loader).is_ok());
    let their_classes: Vec<ObjectId> =
        classes.iter().filter(|&(id, _)| is_theirs(id)).filter_map(|(_, class)| class.object).collect();
    let all = [loaders, &their_classes, &java.instances(is_theirs)].concat();
    let count = loaders.len() as u64;
    let retained_bytes = search.retained(all.iter().copied());
    let mut evidence = vec![format!(
        "They are closed, yet strongly reachable, and keep {} classes loaded.",
        Count(their_classes.len() as u64)
    )];
    if java.path_to_root(object).any(|step| thread_locals::is_table_part(java, step)) {
        evidence.push("The way is through a `ThreadLocal` whose value was never removed.".to_owned());
    }
    let summary = Sentence::from(format!("{} closed ", Count(count)))
        .class(java, class)
        .then(format!(" ({}) cannot be unloaded, because ", Bytes(retained_bytes)))
        .name(&holder.name, Subject::Object(object))
        .then(" still leads to them.");
    let finding = Finding {
        evidence: evidence.into_iter().map(Sentence::from).collect(),
        class: names::stable(&classes[class].name),
        count,
        retained_bytes,
        ..Finding::new(Kind::Classloader, Basis::State, summary, holder, object, FIX)
    };
    search.report(finding, all);
}
