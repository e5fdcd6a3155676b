//! Objects that made themselves reachable again in `finalize()`.
//!
//! The JVM registers each finalizable object with a `Finalizer`, until its finalizer has run. So a live instance of
//! a finalizable class that has none has been finalized.

use std::collections::BTreeMap;

use heapglass_heap::{ClassId, Link, ObjectId};
use heapglass_report::code;
use rustc_hash::FxHashSet;

use super::{Confidence, Error, Finding, Kind, Search};
use heapglass_java::{finalizers, names};
use heapglass_report::counted;

const FIX: &str = "Do not store `this` in `finalize()`: the JVM never finalizes an object twice. \
                   Release resources in `close()` or with a `Cleaner`, and return objects to a pool explicitly.";

pub(super) fn find(search: &mut Search<'_>) -> Result<(), Error> {
    let java = search.java;
    let classes = search.java.classes();
    // The evidence is an absence, which an incomplete dump cannot show.
    if !finalizers::are_enabled(java) || !java.is_complete() {
        return Ok(());
    }
    let registered = finalizers::registered(java);
    let seen_registered: FxHashSet<ClassId> = registered.iter().map(|&it| java.class_id(it)).collect();
    let mut finalizable = vec![false; classes.count()];
    let mut verdicts = vec![None; classes.count()];
    for (id, _) in classes.iter().filter(|&(id, class)| java.is_application(id) && class.element.is_none()) {
        finalizable[id.index()] = seen_registered.contains(&id) || declares_finalizer(search, id, &mut verdicts)?;
    }

    let threads = finalizers::threads(java);
    // An object whose constructor has not begun is not registered yet, and is only on a stack.
    let is_only_local = |object| {
        java.path_to_root(object)
            .nth(1)
            .is_some_and(|it| java.thread(it).is_some() && matches!(java.link(it, object), Some(Link::Local(_))))
    };
    let is_being_finalized = |object| threads.iter().any(|&it| java.owns(it.object, object));
    let mut revived = java.instances(|class| finalizable[class.index()]);
    revived.retain(|&it| {
        !registered.contains(&it) && search.java.is_alive(it) && !is_being_finalized(it) && !is_only_local(it)
    });

    // What a revived object owns came back with it, finalized too, and is no second mistake.
    let mut outermost: Vec<_> = revived.iter().filter_map(|&it| java.tree().node(it)).collect();
    java.tree().keep_outermost(&mut outermost);
    let culprits: FxHashSet<ClassId> =
        outermost.into_iter().filter_map(|it| java.tree().object(it)).map(|it| java.class_id(it)).collect();
    let mut by_class = BTreeMap::<ClassId, Vec<ObjectId>>::new();
    revived
        .into_iter()
        .filter(|&it| culprits.contains(&java.class_id(it)))
        .for_each(|it| by_class.entry(java.class_id(it)).or_default().push(it));
    for (class, objects) in by_class {
        report(search, class, &objects, seen_registered.contains(&class));
    }
    Ok(())
}

/// By the JVM's rule: the `finalize()` that the class resolves to does more than return.
/// `verdicts` remembers each class on the way, so that its file is read once.
fn declares_finalizer(search: &mut Search<'_>, class: ClassId, verdicts: &mut [Option<bool>]) -> Result<bool, Error> {
    let mut undecided = Vec::new();
    let mut verdict = false;
    for class in search.java.classes().lineage(class) {
        if let Some(known) = verdicts[class.index()] {
            verdict = known;
            break;
        }
        undecided.push(class);
        match search.class_facts(class)?.map(|facts| facts.finalizer) {
            Some(None) => {}
            decided => {
                verdict = decided == Some(Some(true));
                break;
            }
        }
    }
    undecided.into_iter().for_each(|class| verdicts[class.index()] = Some(verdict));
    Ok(verdict)
}

fn report(search: &mut Search<'_>, class: ClassId, objects: &[ObjectId], is_seen_registered: bool) {
    let java = search.java;
    let Some((holder, object)) = Search::usual_holder(objects, |it| java.holder(it)) else { return };
    let class = names::stable(&java.classes()[class].name);
    let count = objects.len() as u64;
    let why_finalizable =
        if is_seen_registered { "other instances are registered for it" } else { "its class file says so" };
    let finding = Finding {
        kind: Kind::ResurrectedFinalizer,
        confidence: Confidence::Confirmed,
        summary: format!(
            "{} of {} came back to life in `finalize()`, held by {}.",
            counted(count, "object", "objects"),
            code(&class),
            code(&holder.name)
        ),
        evidence: vec![
            format!("The class is finalizable ({why_finalizable}), yet these are alive and no longer registered."),
            "Objects made without a constructor, by `Unsafe.allocateInstance`, would look the same.".to_owned(),
        ],
        holder,
        class,
        count,
        retained_bytes: search.retained(objects.iter().copied()),
        object,
        example: None,
        fix: FIX,
    };
    search.report(finding, objects.iter().copied());
}
