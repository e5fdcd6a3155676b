//! Whether a holder is big, which is the weakest evidence; and whether it is what the JVM ran out of memory with.

use heapglass_java::Java;
use heapglass_memory::series::Line;
use heapglass_report::Value::{self, Bytes};
use heapglass_report::code;

use super::Scene;
use crate::Verdict;
use crate::case::{Case, Force};

/// The thread that threw `OutOfMemoryError` is to blame if it holds this part of the heap. Otherwise it only came last.
const THROWER_PART: u64 = 3;
const SHOWN_FRAMES: usize = 12;

pub(super) fn weigh(scene: &Scene<'_, '_>, case: &mut Case<'_>) {
    let amount = case.line.last();
    if amount.soft_bytes > amount.memory_bytes() {
        let text =
            format!("It holds {} softly or weakly, which the collector frees when it must.", Bytes(amount.soft_bytes));
        case.speaks_against(Force::Remark, Verdict::Soft, text);
    }
    weigh_thrower(scene, case);
    let limits = scene.search.thresholds;
    let whole = scene.search.strong_bytes.saturating_add(amount.native_bytes);
    let share = (whole as f64 * limits.share) as u64;
    // In a heap of gigabytes, a few percent are already more than any table should have.
    let least = limits.bytes.max(share).min(limits.bytes.saturating_mul(16).max(share / 10));
    let entries = case.parts.iter().map(|part| part.amount.entries).sum::<u64>().max(amount.entries);
    let can_grow = (case.container().is_some() && entries >= limits.entries)
        || amount.buffered_bytes > 0
        || case.parts.iter().map(|part| part.blocks.len() as u64).sum::<u64>() >= limits.entries
        || !case.holding.thread_local_values.is_empty();
    if can_grow && amount.memory_bytes() >= least && !scene.has_baseline() {
        let of = if amount.native_bytes > 0 { "the memory that the dump shows" } else { "the strongly reachable heap" };
        let share = Value::share(amount.memory_bytes(), whole);
        case.speaks_for(
            Force::Big,
            format!("It is {share} of {of}. One dump cannot show growth; compare an earlier one with it."),
        );
    }
}

fn weigh_thrower(scene: &Scene<'_, '_>, case: &mut Case<'_>) {
    let java = scene.search.java;
    let Some(thread) = java.out_of_memory_thread().filter(|thread| thread.object == case.holding.hold.root) else {
        return;
    };
    let is_held = |line: &&Line| scene.account.holding(&line.main).is_some_and(|it| it.hold.root == thread.object);
    let held: Vec<_> = scene.series.lines.iter().filter(is_held).collect();
    let bytes: u64 = held.iter().map(|line| line.last().bytes).sum();
    if bytes < scene.search.strong_bytes / THROWER_PART || held[0].main != case.line.main {
        return;
    }
    // The first frame is the error's constructor.
    let frames: Vec<String> =
        java.frames(thread).skip(1).take(SHOWN_FRAMES).map(|frame| code(&Java::frame_text(frame))).collect();
    let name = code(&java.thread_name(thread.object));
    let share = Value::share(bytes, scene.search.strong_bytes);
    case.speaks_for(
        Force::Thrown,
        format!("The thread {name} ran out of memory while it held {share} of the heap, at {}.", frames.join(" ← ")),
    );
}
