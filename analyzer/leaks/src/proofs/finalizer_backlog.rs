//! Dead objects that pile up because the one finalizer thread is stuck or too slow.

use heapglass_java::{Holder, Java, Origin, finalizers, names};
use heapglass_memory::votes::commonest;
use heapglass_report::Value::{Bytes, Count};
use heapglass_report::code;

use crate::{Basis, Finding, Kind, Search, Sentence};

/// A shorter queue is normal: the garbage collection before a dump queues hundreds of objects.
const LONG_QUEUE: u64 = 1000;
const FIX: &str = "Keep `finalize()` from blocking or taking long: one thread runs all finalizers. \
                   Better, release resources in `close()` with try-with-resources, and remove the finalizer.";

pub(super) fn find(search: &mut Search<'_>) -> Option<()> {
    let java = search.java;
    let waiting = finalizers::waiting(java);
    let count = Some(waiting.len() as u64).filter(|&length| length >= LONG_QUEUE)?;
    let (class_at_work, activity) = at_work(java)?;
    let usual_class = commonest(waiting.iter().map(|&object| java.class_id(object)))?;
    let retained_bytes = search.retained(waiting.iter().copied());
    let holder = Holder {
        name: format!("{class_at_work}.finalize"),
        class: java.classes().named(&class_at_work).next().filter(|&it| java.is_application(it)),
        origin: Origin::Thread,
    };
    let summary = Sentence::from(format!("{} dead objects ({}), mostly ", Count(count), Bytes(retained_bytes)))
        .class(java, usual_class)
        .then(format!(", wait behind {}.", code(&format!("{}()", holder.name))));
    let length =
        format!("The finalizer queue is {} long. That is a fact; that it does not drain is inferred.", Count(count));
    let finding = Finding {
        evidence: vec![length.into(), activity.into()],
        class: names::stable(&java.classes()[usual_class].name),
        count,
        retained_bytes,
        ..Finding::new(Kind::FinalizerBacklog, Basis::State, summary, holder, finalizers::queue(java)?, FIX)
    };
    search.report(finding, waiting.into_iter().chain(finalizers::queue(java)));
    Some(())
}

/// The class whose `finalize()` is running, and a sentence on what that is doing.
fn at_work(java: &Java<'_>) -> Option<(String, String)> {
    for thread in finalizers::threads(java) {
        // The JVM called the outermost `finalize()` frame. The inner ones are calls to superclasses.
        let Some(frame) = java.frames(thread).filter(|frame| &*frame.method == "finalize").last() else { continue };
        let state = java.thread_state(thread.object).unwrap_or("running");
        let innermost = code(&Java::frame_text(java.frames(thread).next()?));
        return Some((frame.class.to_string(), format!("The finalizer thread is {state}, at {innermost}.")));
    }
    let class = &java.class_of(finalizers::being_finalized(java)?).name;
    Some((class.clone(), format!("The finalizer thread is at work on a {}.", code(class))))
}
