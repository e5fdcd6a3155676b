//! Whether a holder grew, which outweighs every guess.

use heapglass_memory::account::Amount;
use heapglass_memory::series::{Course, Line};
use heapglass_report::Value::{self, Bytes, Count, CountChange, Rate};

use super::Scene;
use crate::case::{Case, Force};
use crate::{Kind, Thresholds, Verdict};

/// Growth counts from this part of a holder on, or from the size of a big holder.
const COUNTED_PART: u64 = 20;
/// What is within one of many entries may have been missed before, up to about this part of the heap.
const MISSED_PART: u64 = 1000;

/// The growth that counts in a holder of this size.
pub(crate) fn least_bytes(limits: Thresholds, bytes: u64) -> u64 {
    limits.growth_bytes.max(limits.bytes.min(bytes / COUNTED_PART))
}

pub(super) fn weigh(scene: &Scene<'_, '_>, case: &mut Case<'_>) {
    if !scene.has_baseline() {
        return;
    }
    let line = case.line;
    let limits = scene.search.thresholds;
    let mut least = least_bytes(limits, line.last().memory_bytes());
    if case.holding.is_among_alike {
        least = least.max(scene.search.strong_bytes / MISSED_PART);
    }
    let memory = scene.series.course(line, Amount::memory_bytes, least);
    let buffered = scene.series.course(line, |amount| amount.buffered_bytes, least);
    let course = memory.max(buffered);
    // A request that is under way in the last dump alone is no trend.
    let before_last = line.amounts[line.amounts.len() - 2].memory_bytes();
    let is_passing = course == Course::KeptGrowing
        && case.kind_of_place() == Kind::Accumulation
        && before_last < line.first().memory_bytes() + least / 4
        && buffered != course;
    let counts = [
        |amount: &Amount| amount.entries,
        |amount: &Amount| amount.threads + amount.virtual_threads,
        |amount: &Amount| amount.descriptors,
        |amount: &Amount| amount.classes,
        |amount: &Amount| amount.mapped_bytes,
    ];
    let is_creeping =
        counts.iter().any(|count| scene.series.course(line, count, 1 + count(&line.last()) / COUNTED_PART).is_growth());
    let (force, verdict, what) = match course {
        _ if is_passing => (Force::Presumed, Verdict::Unknown, "grew only in the last dump"),
        _ if course.is_growth() && scene.series.has_only_moved(line) => {
            (Force::Presumed, Verdict::Stable, "has taken over what the same field of other objects had")
        }
        _ if course.is_growth() && has_grown_with_threads(scene, case) => {
            (Force::Presumed, Verdict::Bounded, "grew only as more threads came")
        }
        Course::Grew | Course::KeptGrowing => return case.speaks_for(Force::Growth, growth(scene, line, course)),
        Course::Still if !is_creeping => {
            return case.speaks_against(Force::Stopped, Verdict::Stable, "It did not grow.");
        }
        Course::Still | Course::Crept => (Force::Presumed, Verdict::Stable, "grew too little to count"),
        _ => (if is_creeping { Force::Presumed } else { Force::Stopped }, Verdict::Stable, course.name()),
    };
    case.speaks_against(force, verdict, format!("It {what}: {}.", sizes(line)));
}

/// Whether a `ThreadLocal` has more values because there are more threads. If those never end, that is their finding.
fn has_grown_with_threads(scene: &Scene<'_, '_>, case: &Case<'_>) -> bool {
    let more_threads: i64 =
        scene.series.lines.iter().map(|line| line.change(|it| it.threads + it.virtual_threads)).sum();
    let values = &case.holding.thread_local_values;
    !values.is_empty()
        && values.iter().all(|value| value.key == values[0].key && value.key.is_some())
        && case.line.grew_by_entries()
        && 2 * more_threads >= case.line.change(|it| it.entries)
}

fn sizes(line: &Line) -> String {
    let sizes: Vec<String> = line.amounts.iter().map(|amount| Bytes(amount.memory_bytes()).to_string()).collect();
    sizes.join(" → ") + if line.last().native_bytes > 0 { ", on the heap and outside it" } else { "" }
}

fn growth(scene: &Scene<'_, '_>, line: &Line, course: Course) -> String {
    let figure =
        |amount: &Amount| if line.last().buffered_bytes > 0 { amount.buffered_bytes } else { amount.memory_bytes() };
    let last = line.last();
    let mut text = match course {
        Course::KeptGrowing => format!("It kept growing: {}", sizes(line)),
        _ => format!("It grew by {} since the baseline", Bytes(line.change(figure).max(0) as u64)),
    };
    if let Some(rate) = scene.series.rate(line, figure) {
        text = format!("{text} ({})", Rate(rate));
    }
    let entries = match last.entries {
        0 => String::new(),
        count => format!("{} entries ({}) and ", Count(count), CountChange(line.change(|amount| amount.entries))),
    };
    format!("{text}, to {entries}{} of the heap.", Value::share(last.bytes, scene.search.strong_bytes))
}

/// If a number of things grew by at least so many, says so for the case.
pub(super) fn weigh_count(
    scene: &Scene<'_, '_>,
    case: &mut Case<'_>,
    things: &str,
    count: fn(&Amount) -> u64,
    least: u64,
) -> bool {
    let least = least.max(count(&case.line.last()) / COUNTED_PART);
    let is_growth = scene.has_baseline() && scene.series.course(case.line, count, least).is_growth();
    if is_growth {
        let counts: Vec<String> = case.line.amounts.iter().map(|amount| Count(count(amount)).to_string()).collect();
        case.clues.retain(|clue| clue.verdict.is_none());
        case.speaks_for(Force::Growth, format!("The number of {things} grew: {}.", counts.join(" → ")));
    }
    is_growth
}
