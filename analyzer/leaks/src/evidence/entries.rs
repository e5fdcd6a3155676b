//! The state of a holder's entries: cancelled, closed or done, never closed, or waiting for what does not come.

use heapglass_heap::ObjectId;
use heapglass_java::collections::limits;
use heapglass_java::lifecycle::{self, Ending};
use heapglass_java::{Java, names};
use heapglass_memory::series::Line;
use heapglass_memory::votes::commonest;
use heapglass_report::Value::Count;
use heapglass_report::code;

use super::Scene;
use crate::Kind;
use crate::case::{Case, Cause, Force};

const CANCELLED_TASK_FIX: &str = "Call `setRemoveOnCancelPolicy(true)` on the executor, or `purge()` now and then: \
                                  a cancelled task stays in the queue until its time comes.";
const TIMER_TASK_FIX: &str = "Call `purge()` on the `Timer` now and then: a cancelled task stays in its queue until its time \
                              comes. Or use a `ScheduledThreadPoolExecutor` with `setRemoveOnCancelPolicy(true)`.";
const CLEARED_FIX: &str =
    "Make each reference with a `ReferenceQueue`, and remove the entries of those that turn up in it.";
const ENDED_FIX: &str = "Remove each entry where its life ends: in its `close()`, or in a callback on its completion.";
const CALLBACK_FIX: &str = "A future keeps each callback until it completes, and none can be taken back. Keep the waiting \
                            calls in a set of your own, remove each when it ends, and give the future one callback for all.";
const STATEMENT_FIX: &str = "Call `close()` on each statement, best with try-with-resources. A connection keeps its \
                             statements until it is closed itself.";
const WEAK_FIX: &str = "A value of a `WeakHashMap` must not refer to its own key. \
                        Hold the key from the value through a `WeakReference`, or not at all.";
/// Light entries count from so many times the usual number: a short history of what is over is ordinary.
const MANY_TIMES: u64 = 10;
/// Entries are heavy if they have so many bytes together.
const HEAVY_BYTES: u64 = 1 << 20;

/// Whether a holder has enough entries for their state to count.
pub(crate) fn may_show_state(scene: &Scene<'_, '_>, line: &Line) -> bool {
    let amount = line.last();
    amount.entries >= scene.search.thresholds.entries.saturating_mul(MANY_TIMES) || amount.bytes >= HEAVY_BYTES
}

pub(super) fn weigh(scene: &Scene<'_, '_>, case: &mut Case<'_>) {
    let java = scene.search.java;
    let amount = case.line.last();
    let least = scene.search.thresholds.entries;
    let Some(point) = case.container().filter(|_| amount.entries >= least) else { return };
    if values_keep_their_keys(java, java.unwrap(point.object).0) && case.holding.hold.holder.class.is_some() {
        let text = "It is a `WeakHashMap` whose keys are alive only through their own values, so no entry can expire.";
        case.speaks_for(Force::State, text);
        case.blame(Cause { is_confirmed: true, ..Cause::mended_by(WEAK_FIX) });
    }
    if case.sample.is_empty() || (point.entries < least.saturating_mul(MANY_TIMES) && amount.bytes < HEAVY_BYTES) {
        return;
    }
    if java.path_to_root(point.object).take(2).any(|step| lifecycle::is_callback(java, step)) {
        case.speaks_for(Force::State, "They are callbacks on a future that has not completed.");
        case.blame(Cause::mended_by(CALLBACK_FIX));
    } else if !java.is_redacted() {
        weigh_statements(java, case);
        weigh_endings(java, case, point.object);
    }
}

fn is_most(count: usize, sample: &[ObjectId]) -> bool {
    4 * count >= 3 * sample.len()
}

fn weigh_statements(java: &Java<'_>, case: &mut Case<'_>) {
    let open = case.sample.iter().filter(|&&entry| lifecycle::is_open_statement(java, entry)).count();
    // A pool's or a driver's cache has a few hundred for each connection.
    if is_most(open, &case.sample) && case.container().is_some_and(|point| point.entries >= 500) {
        case.speaks_for(
            Force::State,
            format!("They are JDBC statements or results, and {open} of a sample of {} are open.", case.sample.len()),
        );
        let feeders = &[".prepareStatement", ".createStatement", ".prepareCall"];
        case.blame(Cause { kind: Some(Kind::UnclosedResource), feeders, ..Cause::mended_by(STATEMENT_FIX) });
    }
}

fn weigh_endings(java: &Java<'_>, case: &mut Case<'_>, container: ObjectId) {
    let endings: Vec<_> = case.sample.iter().filter_map(|&entry| lifecycle::ending(java, entry)).collect();
    let Some((ending, class)) = commonest(endings.iter().map(|&(ending, object)| (ending, java.class_id(object))))
    else {
        return;
    };
    // A map of futures is how results are remembered.
    let is_map =
        java.entries(container).and_then(|mut entries| entries.next()).is_some_and(|entry| entry.value.is_some());
    if !is_most(endings.len(), &case.sample) || (ending == Ending::DoneFuture && is_map) {
        return;
    }
    let class = code(names::simple(&names::stable(&java.classes()[class].name)));
    let sampled = Count(case.sample.len() as u64);
    case.speaks_for(
        Force::State,
        format!("In {} of a sample of {sampled} entries, the {class} is {}.", endings.len(), ending.word()),
    );
    case.blame(Cause::mended_by(match ending {
        Ending::CancelledTask => CANCELLED_TASK_FIX,
        Ending::CancelledTimerTask => TIMER_TASK_FIX,
        Ending::Cleared => CLEARED_FIX,
        Ending::DoneFuture | Ending::Other(_) => ENDED_FIX,
    }));
}

fn values_keep_their_keys(java: &Java<'_>, map: ObjectId) -> bool {
    const SAMPLED: usize = 200;
    if !java.is_complete() || !limits::is_weak_map(java, map) {
        return false;
    }
    let entries: Vec<_> = java.entries(map).into_iter().flatten().take(SAMPLED).collect();
    let pinned = entries
        .iter()
        .filter_map(|entry| entry.value.flatten().zip(entry.key))
        .filter(|&(value, key)| java.owns(value, key));
    pinned.count() * 2 > entries.len()
}
