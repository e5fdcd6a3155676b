//! Big values that threads keep in a `ThreadLocal`.

use heapglass_heap::ObjectId;
use heapglass_java::Origin;
use heapglass_memory::thread_locals;
use heapglass_report::Value::{Bytes, Count};
use heapglass_report::{code, counted};
use rustc_hash::FxHashSet;

use super::{Confidence, Finding, Kind, Search};

const FIX: &str = "Call `remove()` in a `finally` block when the task ends: a pool's thread lives on, and so does its \
                   value. Keep the `ThreadLocal` itself in a static final field.";

pub(super) fn find(search: &mut Search<'_>) {
    let java = search.java;
    for mut holding in thread_locals::holdings(java) {
        // The JDK's own thread-locals are not the application's to remove.
        let is_jdks = !holding.is_dead && holding.holder.class.is_none() && holding.holder.origin != Origin::Thread;
        if is_jdks {
            continue;
        }
        let explained = holding.values.iter().filter(|it| search.is_explained(it.node));
        holding.bytes = holding.bytes.saturating_sub(explained.map(|value| java.tree().strong_bytes(value.node)).sum());
        let count = holding.values.len() as u64;
        let Some(weight) = search.weigh(&holding.holder, count, holding.bytes) else { continue };
        let Some(biggest) = holding.values.iter().max_by_key(|value| java.tree().strong_bytes(value.node)) else {
            continue;
        };

        let threads: FxHashSet<ObjectId> = holding.values.iter().map(|it| it.thread).collect();
        let idle = threads.iter().filter(|&&thread| java.is_idle_in_pool(thread)).count() as u64;
        let activity = match idle {
            0 => "None of the threads is idle in a pool, so the values may be in use.".to_owned(),
            _ => format!("{} of the threads are idle in a pool, so no task needs their values.", Count(idle)),
        };
        let mut evidence = vec![activity];
        if holding.is_dead {
            evidence.push("The `ThreadLocal` is gone, so nothing can read these values again.".to_owned());
        }
        evidence.push(weight);
        let class = holding.class(java);
        let finding = Finding {
            kind: Kind::ThreadLocal,
            confidence: Confidence::Suspect,
            summary: format!(
                "{} keeps {} of {} ({}) in {}.",
                if holding.is_dead { "A dead `ThreadLocal` still".to_owned() } else { code(&holding.holder.name) },
                counted(count, "value", "values"),
                code(&class),
                Bytes(holding.bytes),
                counted(threads.len() as u64, "thread", "threads")
            ),
            holder: holding.holder.clone(),
            class,
            count,
            retained_bytes: holding.bytes,
            object: biggest.object,
            evidence,
            example: None,
            fix: FIX,
        };
        search.report(finding, holding.values.iter().map(|it| it.object));
    }
}
