//! What threads keep in a `ThreadLocal` while they have nothing to do.

use heapglass_heap::ObjectId;
use heapglass_report::Value::{Bytes, Count};
use heapglass_report::{code, counted};
use rustc_hash::FxHashSet;

use super::Scene;
use crate::case::{Case, Cause};

const FIX: &str = "Call `remove()` in a `finally` block when the task ends, or empty the value: a pool's thread lives on, \
                   and so does its value.";
const DEAD_FIX: &str =
    "Keep the `ThreadLocal` in a static final field, and call `remove()` in a `finally` block when the task ends.";

pub(super) fn weigh(scene: &Scene<'_, '_>, case: &mut Case<'_>) {
    let values = &case.holding.thread_local_values;
    let Some(first) = values.first() else { return };
    let threads: FxHashSet<ObjectId> = values.iter().map(|value| value.thread).collect();
    case.remark(match threads.iter().filter(|&&thread| scene.search.java.is_idle_in_pool(thread)).count() as u64 {
        0 => "None of the threads is idle in a pool, so the values may be in use.".to_owned(),
        idle => format!("{} of the threads are idle in a pool, so no task needs their values.", Count(idle)),
    });
    if first.key.is_none() {
        case.remark("The `ThreadLocal` is gone, so nothing can read these values again.");
    }
    let predicate = format!(
        " keeps {} of {} ({}) in {}.",
        counted(values.len() as u64, "value", "values"),
        code(&case.line.class),
        Bytes(case.line.last().bytes),
        counted(threads.len() as u64, "thread", "threads")
    );
    case.blame(Cause {
        predicate: Some(predicate.into()),
        ..Cause::mended_by(if first.key.is_some() { FIX } else { DEAD_FIX })
    });
}
