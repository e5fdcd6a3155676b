//! Class loaders that were closed but cannot be unloaded, with all their classes and statics.

use std::collections::BTreeMap;

use heapglass_heap::{ClassId, ObjectId};
use heapglass_report::Value::{Bytes, Count};
use heapglass_report::code;
use rustc_hash::FxHashSet;

use super::{Confidence, Finding, Kind, Search};
use crate::java::{Holders, Java, names};

/// One may be on its way out.
const SEVERAL: usize = 2;
const FIX: &str = "When code is unloaded, take back all that it registered outside itself: listeners, threads, \
                   thread-locals, JDBC drivers, shutdown hooks and cache entries. One object of its classes keeps it all.";

pub(super) fn find(search: &mut Search<'_>) {
    let (java, mut by_class) = (search.java, BTreeMap::<ClassId, Vec<ObjectId>>::new());
    for loader in search.alive_extending(&["java.net.URLClassLoader"]).into_iter().filter(|&it| is_closed(java, it)) {
        by_class.entry(java.class_id(loader)).or_default().push(loader);
    }
    let closed: FxHashSet<ObjectId> = by_class.values().flatten().copied().collect();
    for (class, loaders) in by_class.into_iter().filter(|(_, loaders)| loaders.len() >= SEVERAL) {
        report(search, class, &loaders, &closed);
    }
}

/// Tomcat does not close a web application's loader, but stops it.
pub(crate) fn is_closed(java: &Java<'_>, loader: ObjectId) -> bool {
    let paths = java.declared_field(loader, "java.net.URLClassLoader", "ucp").and_then(|it| java.target(it));
    let lifecycle = java.declared_field(loader, "org.apache.catalina.loader.WebappClassLoaderBase", "state");
    let is_state =
        |name| lifecycle.is_some() && lifecycle == java.static_field("org.apache.catalina.LifecycleState", name);
    paths.is_some_and(|it| java.integer(it, "closed") == Some(1)) || is_state("STOPPED") || is_state("DESTROYED")
}

fn report(search: &mut Search<'_>, class: ClassId, loaders: &[ObjectId], closed: &FxHashSet<ObjectId>) {
    let (java, classes) = (search.java, search.java.classes());
    let is_outside = |class: ClassId| classes[class].loader.is_none_or(|loader| !closed.contains(&loader));
    let holders = Holders::default();
    let Some((holder, object)) = Search::usual_holder(loaders, |it| holders.of(java, it, is_outside)) else {
        return;
    };
    let is_theirs = |class: ClassId| classes[class].loader.is_some_and(|loader| loaders.binary_search(&loader).is_ok());
    let their_classes: Vec<ObjectId> =
        classes.iter().filter(|&(id, _)| is_theirs(id)).filter_map(|(_, it)| it.object).collect();
    let all = [loaders, &their_classes, &java.instances(is_theirs)].concat();
    let (class, count, retained_bytes) =
        (names::stable(&classes[class].name), loaders.len() as u64, search.retained(all.iter().copied()));
    let is_local = |it| java.class_of(it).name == "java.lang.ThreadLocal$ThreadLocalMap$Entry";
    let through_local = java
        .path_to_root(object)
        .any(is_local)
        .then(|| "The way is through a `ThreadLocal` whose value was never removed.".to_owned());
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
        evidence: vec![format!(
            "They are closed, yet strongly reachable, and keep {} classes loaded.",
            Count(their_classes.len() as u64)
        )]
        .into_iter()
        .chain(through_local)
        .collect(),
        holder,
        class,
        count,
        retained_bytes,
        object,
        fix: FIX,
    };
    search.report(finding, all);
}
