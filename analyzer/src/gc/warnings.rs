//! What the reader of any report on a log must be told.

use heapglass_gclog::{Gap, Log, Logs, Loss};
use heapglass_report::code;

use super::about;
use heapglass_report::counted;

/// So many places are given for each kind of gap.
const NAMED_PLACES: usize = 10;

/// Says that so many of something are lost.
type Words = fn(u64) -> String;

/// The files that could be read only in part. With any, a report is incomplete.
pub fn of_damage(logs: &Logs) -> Vec<String> {
    logs.damage.iter().map(|damage| format!("Incomplete log: {}.", code(damage))).collect()
}

/// The files that were passed over.
pub fn of_skipped_files(logs: &Logs) -> Option<String> {
    let names: Vec<String> = logs.skipped_files.iter().map(|file| code(file)).collect();
    (!names.is_empty()).then(|| format!("Left out, as a folder, a copy or no GC log: {}.", names.join(", ")))
}

/// The places where a JVM's log may lack a pause.
pub fn of_gaps(log: &Log) -> Vec<String> {
    let kinds: [(&[Loss], Words); 6] = [
        (&[Loss::Cut, Loss::Unread], |count| {
            format!("{} cut short or not understood, and left out", counted(count, "GC record is", "GC records are"))
        }),
        (&[Loss::Dropped], |count| {
            format!("`-Xlog:async` dropped {}; raise `-XX:AsyncLogBufferSize`", counted(count, "message", "messages"))
        }),
        (&[Loss::Skipped], |count| {
            format!("{} missing, going by the ids", counted(count, "collection is", "collections are"))
        }),
        (&[Loss::MissingFile], |count| {
            format!("{} missing, going by the names", counted(count, "rotated file is", "rotated files are"))
        }),
        (&[Loss::Unrecorded], |_| "The recording has lost events, or its settings leave the pauses out".to_owned()),
        (&[Loss::Disorder], |_| {
            "Records repeat or go back in time, so there is no throughput, rate or live set. If several JVMs wrote \
             them, add the `pid` and `hostname` decorators or keep the platform's prefix"
                .to_owned()
        }),
    ];
    let mut warnings = Vec::new();
    for (losses, words) in kinds {
        let gaps: Vec<&Gap> = log.gaps().iter().filter(|gap| losses.contains(&gap.loss)).collect();
        if gaps.is_empty() {
            continue;
        }
        let places: Vec<String> = gaps.iter().take(NAMED_PLACES).map(|gap| log.place_of_gap(gap).to_string()).collect();
        let others = if gaps.len() > NAMED_PLACES { ", …" } else { "" };
        let count = gaps.iter().map(|gap| gap.count).fold(0, u64::saturating_add);
        warnings.push(format!("{}{}: {}{others}.", about(log), words(count), places.join(", ")));
    }
    warnings
}
