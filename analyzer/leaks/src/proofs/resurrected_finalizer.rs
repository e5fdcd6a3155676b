//! Objects that made themselves reachable again in `finalize()`.
//!
//! The JVM registers each finalizable object with a `Finalizer`, until its finalizer has run. So a live instance of
//! a finalizable class that has none has been finalized.

use std::collections::BTreeMap;

use heapglass_code::Program;
use heapglass_heap::{ClassId, Link, ObjectId};
use heapglass_java::{Subject, finalizers, names};
use heapglass_report::counted;
use rustc_hash::FxHashSet;

use crate::{Basis, Confidence, Error, Finding, Kind, Search, Sentence};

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
    let possible = search.program.as_ref().map(Program::possible_finalizers).transpose()?.unwrap_or_default();
    for (id, _) in classes.iter().filter(|&(id, class)| java.is_application(id) && class.element.is_none()) {
        let may_declare = || classes.lineage(id).any(|class| possible.contains(&classes[class].name));
        finalizable[id.index()] = seen_registered.contains(&id) || (may_declare() && declares_finalizer(search, id)?);
    }

    let threads = finalizers::threads(java);
    // An object whose constructor has not begun is not registered yet, and is only on a stack.
    let is_only_local = |object| {
        java.path_to_root(object).nth(1).is_some_and(|referrer| {
            java.thread(referrer).is_some() && matches!(java.link(referrer, object), Some(Link::Local(_)))
        })
    };
    let is_being_finalized = |object| threads.iter().any(|&thread| java.owns(thread.object, object));
    let mut revived = java.instances(|class| finalizable[class.index()]);
    revived.retain(|&object| {
        !registered.contains(&object) && java.is_alive(object) && !is_being_finalized(object) && !is_only_local(object)
    });

    // Objects that a revived object dominates came back with it, so they get no finding of their own.
    let mut outermost: Vec<_> = revived.iter().filter_map(|&it| java.tree().node(it)).collect();
    java.tree().keep_outermost(&mut outermost);
    let culprits: FxHashSet<ClassId> =
        outermost.into_iter().filter_map(|it| java.tree().object(it)).map(|it| java.class_id(it)).collect();
    let mut by_class = BTreeMap::<ClassId, Vec<ObjectId>>::new();
    for object in revived {
        let class = java.class_id(object);
        if culprits.contains(&class) {
            by_class.entry(class).or_default().push(object);
        }
    }
    for (class, objects) in by_class {
        report(search, class, &objects, seen_registered.contains(&class));
    }
    Ok(())
}

/// By the JVM's rule: the `finalize()` that the class resolves to does more than return.
fn declares_finalizer(search: &Search<'_>, class: ClassId) -> Result<bool, Error> {
    for class in search.java.classes().lineage(class) {
        let Some(facts) = search.class_facts(class)? else { break };
        if let Some(does_something) = facts.finalizer {
            return Ok(does_something);
        }
    }
    Ok(false)
}

fn report(search: &mut Search<'_>, class: ClassId, objects: &[ObjectId], is_seen_registered: bool) {
    let java = search.java;
    let Some((holder, object)) = Search::usual_holder(objects, |it| java.holder(it)) else { return };
    let count = objects.len() as u64;
    let why_finalizable =
        if is_seen_registered { "other instances are registered for it" } else { "its class file says so" };
    let summary = Sentence::from(format!("{} of ", counted(count, "object", "objects")))
        .class(java, class)
        .then(" came back to life in `finalize()`, held by ")
        .name(&holder.name, Subject::Object(object))
        .then(".");
    let finding = Finding {
        confidence: Confidence::Confirmed,
        evidence: vec![
            format!("The class is finalizable ({why_finalizable}), yet these are alive and no longer registered.")
                .into(),
            "Objects made without a constructor, by `Unsafe.allocateInstance`, would look the same.".into(),
        ],
        class: names::stable(&java.classes()[class].name),
        count,
        retained_bytes: search.retained(objects.iter().copied()),
        ..Finding::new(Kind::ResurrectedFinalizer, Basis::Proof, summary, holder, object, FIX)
    };
    search.report(finding, objects.iter().copied());
}
