//! Dead objects that pile up because the one finalizer thread is stuck or too slow.

use heapglass_heap::Thread;
use heapglass_report::Value::{Bytes, Count};
use heapglass_report::code;

use super::search::commonest;
use super::{Confidence, Finding, Kind, Search};
use crate::java::{Holder, Java, Origin, names};

pub(super) const FINALIZER: &str = "java.lang.ref.Finalizer";
/// The collection that a dump starts with queues hundreds in a sound program.
const LONG_QUEUE: u64 = 1000;
const FIX: &str = "Keep `finalize()` from blocking or taking long: one thread runs all finalizers. \
                   Better, release resources in `close()` with try-with-resources, and remove the finalizer.";

/// The JVM's finalizer thread, and any that `runFinalization` started.
pub(super) fn finalizer_threads<'a>(java: &'a Java<'_>) -> Vec<&'a Thread> {
    let finalizes = |thread: &&Thread| java.frames(thread).any(|frame| frame.class.starts_with(FINALIZER));
    java.threads().iter().filter(finalizes).collect()
}

pub(super) fn find(search: &mut Search<'_>) -> Option<()> {
    let java = search.java;
    let queue = java.target(java.static_field(FINALIZER, "queue")?)?;
    let count = u64::try_from(java.integer(queue, "queueLength")?).ok().filter(|&length| length >= LONG_QUEUE)?;
    // The outermost is the one that the JVM called; those above it are its superclasses'.
    let running = |thread| Some((thread, java.frames(thread).filter(|frame| &*frame.method == "finalize").last()?));
    let (thread, frame) = finalizer_threads(java).into_iter().find_map(running)?;

    // `Finalizer` has a `next` of its own, for the list of all that are registered.
    let next =
        |&it: &_| java.target(java.declared_field(it, "java.lang.ref.Reference", "next")?).filter(|&next| next != it);
    let queued = std::iter::successors(java.follow(queue, "head"), next).take(java.objects().len().min(count as usize));
    let waiting: Vec<_> = queued.filter_map(|finalizer| java.follow(finalizer, "referent")).collect();
    let class = names::stable(&java.classes()[commonest(waiting.iter().map(|&it| java.class_id(it)))?].name);
    let retained_bytes = search.retained(waiting.iter().copied());
    let (name, state) = (format!("{}.finalize", frame.class), java.thread_state(thread.object).unwrap_or("running"));
    let finding = Finding {
        kind: Kind::FinalizerBacklog,
        confidence: Confidence::Suspect,
        summary: format!(
            "{} dead objects ({}), mostly {}, wait behind {}.",
            Count(count),
            Bytes(retained_bytes),
            code(&class),
            code(&format!("{name}()"))
        ),
        evidence: vec![
            format!(
                "The finalizer queue is {} long. That is a fact; that it does not drain is inferred.",
                Count(count)
            ),
            format!("The finalizer thread is {state}, at {}.", code(&Java::frame_text(java.frames(thread).next()?))),
        ],
        holder: Holder {
            name,
            class: java.classes().named(&frame.class).next().filter(|&it| java.is_application(it)),
            origin: Origin::Thread,
        },
        class,
        count,
        retained_bytes,
        object: queue,
        fix: FIX,
    };
    search.report(finding, waiting);
    Some(())
}
