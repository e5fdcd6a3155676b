//! The JVM's lists of objects that have a `finalize()` method, and the threads that run those.

use heapglass_heap::{ObjectId, Thread, Value};
use rustc_hash::FxHashSet;

use crate::Java;

/// The JDK's class, and Android's.
const FINALIZERS: [&str; 2] = ["java.lang.ref.Finalizer", "java.lang.ref.FinalizerReference"];
const ANDROID_DAEMON: &str = "java.lang.Daemons$FinalizerDaemon";
const REFERENCE: &str = "java.lang.ref.Reference";

/// Whether the heap has the list of objects to finalize. That of Android before 4 has not, nor has `OpenJ9`'s.
pub fn are_recorded(java: &Java<'_>) -> bool {
    let is_loaded = |class: &&str| java.classes().named(class).next().is_some();
    FINALIZERS.iter().any(is_loaded) || !is_loaded(&REFERENCE)
}

/// Whether this JVM finalizes at all.
pub fn are_enabled(java: &Java<'_>) -> bool {
    FINALIZERS.iter().any(|class| java.classes().named(class).next().is_some())
        && java.static_field(FINALIZERS[0], "ENABLED") != Some(Value::Boolean(false))
}

/// The objects whose finalizers have yet to run.
pub fn registered(java: &Java<'_>) -> FxHashSet<ObjectId> {
    let finalizers = java.instances(|class| FINALIZERS.contains(&java.classes()[class].name.as_str()));
    let mut objects: FxHashSet<ObjectId> = finalizers.into_iter().filter_map(|it| object_of(java, it)).collect();
    objects.extend(being_finalized(java));
    objects
}

/// Android moves an object that has died from `referent` to `zombie`.
fn object_of(java: &Java<'_>, finalizer: ObjectId) -> Option<ObjectId> {
    java.follow(finalizer, "referent").or_else(|| java.follow(finalizer, "zombie"))
}

/// The object whose finalizer Android is running. Its dumps need have no stacks.
pub fn being_finalized(java: &Java<'_>) -> Option<ObjectId> {
    java.follow(java.target(java.static_field(ANDROID_DAEMON, "INSTANCE")?)?, "finalizingObject")
}

/// The JVM's finalizer thread, and any that `runFinalization` started.
pub fn threads<'a>(java: &'a Java<'_>) -> Vec<&'a Thread> {
    let is_of_finalizer = |class: &str| class.starts_with(FINALIZERS[0]) || class == ANDROID_DAEMON;
    java.threads().iter().filter(|thread| java.frames(thread).any(|frame| is_of_finalizer(&frame.class))).collect()
}

/// The queue of dead objects.
pub fn queue(java: &Java<'_>) -> Option<ObjectId> {
    FINALIZERS.iter().find_map(|class| java.target(java.static_field(class, "queue")?))
}

/// The objects in that queue.
pub fn waiting(java: &Java<'_>) -> Vec<ObjectId> {
    // A finalizer has a `next` of its own, for the list of all that are registered.
    let next = |&finalizer: &ObjectId| {
        let link = ["queueNext", "next"].into_iter().find_map(|name| java.declared_field(finalizer, REFERENCE, name));
        java.target(link?).filter(|&next| next != finalizer)
    };
    let first = queue(java).and_then(|queue| java.follow(queue, "head"));
    let mut seen = FxHashSet::default();
    let queued = std::iter::successors(first, next).take_while(|&finalizer| seen.insert(finalizer));
    queued.filter_map(|finalizer| object_of(java, finalizer)).collect()
}
