//! Threads that never end: those of pools and timers that were never shut down, and those that wait for good.

use std::collections::BTreeSet;

use heapglass_heap::ObjectId;
use heapglass_java::pools::{Pool, STARTERS};
use heapglass_java::{Java, JavaThread, names};
use heapglass_memory::votes::{commonest, voters};
use heapglass_report::Value::Count;
use heapglass_report::{code, counted};

use super::{Scene, time};
use crate::case::{Case, Cause, Force};
use crate::{Kind, Verdict};

const EXECUTOR_FIX: &str = "Call `shutdown()` on each executor when its work is done, or share one. \
                            Its threads keep it alive even when nothing else does.";
const TIMER_FIX: &str =
    "Call `cancel()` on each `Timer` when it is done with, or share one. Each has a thread of its own.";
const WAITING_FIX: &str = "Give the wait a time limit, and see that what the threads wait for is completed on every path, \
                           on failure too. For short tasks, use a bounded pool.";
/// Threads with no pool count from so many times the number of pools, and virtual ones from so many times that.
const WAITING_TIMES: u64 = 4;
const VIRTUAL_TIMES: u64 = 5;
/// A pool's maximum is a bound up to this. A cached pool's is two billion.
const MOST_BOUNDED: u64 = 10_000;

pub(super) fn weigh(scene: &Scene<'_, '_>, case: &mut Case<'_>) {
    let java = scene.search.java;
    let least = scene.search.thresholds.threads;
    let threads: Vec<ObjectId> = case.parts.iter().flat_map(|part| &part.threads).copied().collect();
    let count = threads.len() as u64;
    if count < (least / 2).max(2) {
        return;
    }
    let amount = case.line.last();
    let is_virtual = amount.virtual_threads > amount.threads;
    let platform = threads.iter().filter(|_| !is_virtual);
    let pools: BTreeSet<Pool> = platform.filter_map(|&thread| Pool::of(java, thread)).collect();
    let most_threads: Option<u64> = pools.iter().map(|pool| pool.most_threads(java)).sum();
    if let Some(most) =
        most_threads.filter(|most| (count..=MOST_BOUNDED).contains(most) && (pools.len() as u64) < least / 4)
    {
        let pools = counted(pools.len() as u64, "pool", "pools");
        let text = format!("Its {} threads are those of {pools}, which may have {}.", Count(count), Count(most));
        return case.speaks_against(Force::Remark, Verdict::Bounded, text);
    }
    let least_waiting = least.saturating_mul(if is_virtual { WAITING_TIMES * VIRTUAL_TIMES } else { WAITING_TIMES });
    let has_grown = time::weigh_count(
        scene,
        case,
        "threads",
        |it| it.threads + it.virtual_threads,
        if is_virtual { least_waiting / 2 } else { least / 2 },
    );
    let has_many_pools = pools.len() as u64 >= least || (has_grown && pools.len() as u64 >= least / 4);
    let waiting = waiting_place(java, &threads, is_virtual);
    let (predicate, fix, feeders) = match (pools.first(), &waiting) {
        (Some(pool), _) if has_many_pools => {
            let is_timer = matches!(pool, Pool::Timer(_));
            let (kind, ending, fix) =
                if is_timer { ("timers", "cancelled", TIMER_FIX) } else { ("pools", "shut down", EXECUTOR_FIX) };
            case.speaks_for(
                Force::State,
                format!("They belong to {} {kind}, none of which was {ending}.", Count(pools.len() as u64)),
            );
            (format!("threads, of {kind} that are never {ending}."), fix, pool.makers())
        }
        (None, Some((waiters, place))) if *waiters >= least_waiting || has_grown => {
            case.speaks_for(Force::State, format!("About {} of them wait with no time limit{place}.", Count(*waiters)));
            (format!("threads, which wait for good{place}."), WAITING_FIX, STARTERS)
        }
        _ if has_grown => ("threads, and more are started than end.".to_owned(), WAITING_FIX, STARTERS),
        _ => return,
    };
    let example = threads[threads.len() / 2];
    let is_named_by_thread = case.holding.hold.holder.is_thread();
    let start = format!(
        " {} {} {}",
        if is_named_by_thread { "stands for" } else { "keeps" },
        Count(count),
        if is_virtual { "virtual " } else { "" }
    );
    case.sample = voters(&threads).collect();
    case.blame(Cause {
        kind: Some(Kind::Threads),
        predicate: Some((start + &predicate).into()),
        held: Some((names::stable(&java.class_of(example).name), count)),
        example: Some(example),
        feeders,
        ..Cause::mended_by(fix)
    });
}

/// About how many threads wait for good at the commonest place, if that is most of them, and words for that place.
fn waiting_place(java: &Java<'_>, threads: &[ObjectId], is_virtual: bool) -> Option<(u64, String)> {
    let place_of = |object: ObjectId| {
        let thread = JavaThread { object, stack: java.thread(object), is_virtual };
        let mut frames = thread.stack.into_iter().flat_map(|stack| java.frames(stack));
        let own_frame = frames.find(|frame| !names::is_platform(&frame.class));
        let place = own_frame.map(|frame| format!(" at {}", code(&Java::frame_text(frame))));
        (java.waits_for_good(thread) && !java.is_idle_in_pool(object)).then(|| place.unwrap_or_default())
    };
    let places: Vec<Option<String>> = voters(threads).map(place_of).collect();
    let usual = commonest(places.iter())?;
    let waiters = places.iter().filter(|&place| place == usual).count() * threads.len() / places.len();
    Some((waiters as u64, usual.clone()?))
}
