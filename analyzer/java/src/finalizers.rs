//! The JVM's lists of objects that have a `finalize()` method, and the threads that run those.

use heapglass_heap::{ObjectId, Thread, Value};
use rustc_hash::FxHashSet;

use crate::Java;

const FINALIZER: &str = "java.lang.ref.Finalizer";

/// Whether this JVM finalizes at all.
pub fn are_enabled(java: &Java<'_>) -> bool {
    java.classes().named(FINALIZER).next().is_some()
        && java.static_field(FINALIZER, "ENABLED") != Some(Value::Boolean(false))
}

/// The objects whose finalizers have yet to run.
pub fn registered(java: &Java<'_>) -> FxHashSet<ObjectId> {
    let finalizers = java.instances(|class| java.classes()[class].name == FINALIZER);
    finalizers.into_iter().filter_map(|finalizer| java.follow(finalizer, "referent")).collect()
}

/// The JVM's finalizer thread, and any that `runFinalization` started.
pub fn threads<'a>(java: &'a Java<'_>) -> Vec<&'a Thread> {
    let finalizes = |thread: &&Thread| java.frames(thread).any(|frame| frame.class.starts_with(FINALIZER));
    java.threads().iter().filter(finalizes).collect()
}

/// The queue of dead objects, and its length.
pub fn queue(java: &Java<'_>) -> Option<(ObjectId, u64)> {
    let queue = java.target(java.static_field(FINALIZER, "queue")?)?;
    Some((queue, u64::try_from(java.integer(queue, "queueLength")?).ok()?))
}

/// The objects in that queue.
pub fn waiting(java: &Java<'_>) -> Vec<ObjectId> {
    let Some((queue, length)) = queue(java) else { return Vec::new() };
    // `Finalizer` has a `next` of its own, for the list of all that are registered.
    let next = |&finalizer: &ObjectId| {
        java.target(java.declared_field(finalizer, "java.lang.ref.Reference", "next")?)
            .filter(|&next| next != finalizer)
    };
    let queued =
        std::iter::successors(java.follow(queue, "head"), next).take(java.objects().len().min(length as usize));
    queued.filter_map(|finalizer| java.follow(finalizer, "referent")).collect()
}
