//! What the names of rotated files tell.

use crate::gap::{Gap, Loss};
use crate::log::{Dialect, Log};

/// Whether one name is the other with the ending of a compression, as while `logrotate` is at work.
pub(super) fn is_packed_copy(name: &str, original: &str) -> bool {
    name.strip_prefix(original).is_some_and(|ending| matches!(ending, ".gz" | ".zst" | ".xz" | ".bz2"))
}

/// JDK 8 does not number its collections, so only the numbers of its files show that one is missing.
pub(super) fn note_missing_files(log: &mut Log) {
    if log.dialect != Dialect::Legacy {
        return;
    }
    let numbers: Vec<Option<u64>> = log.files().map(number).collect();
    for (index, pair) in numbers.windows(2).enumerate() {
        let [Some(one), Some(next)] = *pair else { continue };
        let line = log.files[index + 1].1 + 1;
        let event = log.events.partition_point(|event| event.line < line);
        let is_within_run = log.runs.iter().any(|run| run.events.start < event && event < run.events.end);
        // The JVM counts up and starts again at 0. `logrotate` counts down.
        let count = (one.min(next) + 1..one.max(next)).filter(|&it| !numbers.contains(&Some(it))).count() as u64;
        if is_within_run && count > 0 {
            let place = log.gaps.partition_point(|gap| gap.event < event);
            log.gaps.insert(place, Gap { loss: Loss::MissingFile, count, event, line });
        }
    }
}

/// The 2 of `gc.log.2`, `gc.log.2.current` or `gc.log.2.gz`. A longer number is a pid or a date.
fn number(name: &str) -> Option<u64> {
    name.rsplit('.').take(3).filter(|part| part.len() <= 2).find_map(|part| part.parse().ok())
}
