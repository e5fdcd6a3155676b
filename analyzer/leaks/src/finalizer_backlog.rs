//! Dead objects that pile up because the one finalizer thread is stuck or too slow.

use heapglass_java::{Holder, Java, Origin, finalizers, names};
use heapglass_memory::votes::commonest;
use heapglass_report::Value::{Bytes, Count};
use heapglass_report::code;

use super::{Confidence, Finding, Kind, Search};

/// A shorter queue is normal: the garbage collection before a dump queues hundreds of objects.
const LONG_QUEUE: u64 = 1000;
const FIX: &str = "Keep `finalize()` from blocking or taking long: one thread runs all finalizers. \
                   Better, release resources in `close()` with try-with-resources, and remove the finalizer.";

pub(super) fn find(search: &mut Search<'_>) -> Option<()> {
    let java = search.java;
    let (queue, count) = finalizers::queue(java).filter(|&(_, length)| length >= LONG_QUEUE)?;
    // The JVM called the outermost `finalize()` frame. The inner ones are calls to superclasses.
    let running = |thread| Some((thread, java.frames(thread).filter(|frame| &*frame.method == "finalize").last()?));
    let (thread, frame) = finalizers::threads(java).into_iter().find_map(running)?;

    let waiting = finalizers::waiting(java);
    let usual_class = commonest(waiting.iter().map(|&object| java.class_id(object)))?;
    let class = names::stable(&java.classes()[usual_class].name);
    let retained_bytes = search.retained(waiting.iter().copied());
    let name = format!("{}.finalize", frame.class);
    let state = java.thread_state(thread.object).unwrap_or("running");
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
        example: None,
        fix: FIX,
    };
    search.report(finding, waiting);
    Some(())
}
