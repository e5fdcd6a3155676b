//! Files, folders and sockets that are open in numbers which no program means to have.

use std::collections::BTreeMap;

use heapglass_java::descriptors::{Descriptor, OPENERS, Target};
use heapglass_report::Value::Count;
use heapglass_report::code;

use super::{Scene, time};
use crate::case::{Case, Cause, Force};
use crate::{Kind, Sentence};

const FIX: &str = "Call `close()` on each, best with try-with-resources, or close the old one before opening the next. \
                   If this is a pool of that size, accept the finding or raise --min-descriptors.";
/// Streams to different files count from so many times the usual number. A database has as many channels open.
const DIFFERENT_TIMES: u64 = 10;

pub(super) fn weigh(scene: &Scene<'_, '_>, case: &mut Case<'_>) {
    let least = scene.search.thresholds.descriptors;
    let all: Vec<&Descriptor> = case.parts.iter().flat_map(|part| &part.descriptors).collect();
    let mut by_target = BTreeMap::<_, Vec<&Descriptor>>::new();
    // A server has as many connections as it has clients, and a thread or a selector on each.
    for &descriptor in all.iter().filter(|it| !(it.is_attended && matches!(it.target, Target::Accepted(_)))) {
        by_target.entry(&descriptor.target).or_default().push(descriptor);
    }
    by_target.retain(|target, alike| alike.len() as u64 >= least && **target != Target::Unknown);
    let streams: Vec<&Descriptor> = all.iter().copied().filter(|it| it.class.ends_with("Stream")).collect();
    let has_grown = time::weigh_count(scene, case, "open files and sockets", |amount| amount.descriptors, least / 2);
    let (forgotten, place) = match by_target.keys().collect::<Vec<_>>()[..] {
        [] if streams.len() as u64 >= least.saturating_mul(DIFFERENT_TIMES) => (streams, String::new()),
        [] if has_grown => (all, String::new()),
        [] => return,
        [Target::Peer { port, .. }] => {
            (by_target.values().flatten().copied().collect(), format!(" to the same host and port {port}"))
        }
        [Target::Accepted(port)] => {
            (by_target.values().flatten().copied().collect(), format!(" on port {port}, with nothing reading them"))
        }
        [_] => (by_target.values().flatten().copied().collect(), " to the same file or folder".to_owned()),
        ref several => {
            (by_target.values().flatten().copied().collect(), format!(" to just {} files or peers", several.len()))
        }
    };
    let Some(&example) = forgotten.get(forgotten.len() / 2) else { return };
    let count = forgotten.len() as u64;
    case.speaks_for(
        Force::State,
        "Each has a descriptor of its own and is not closed. That is a fact; that they are forgotten is inferred.",
    );
    case.remark(
        Sentence::from("Inspect ").address(scene.search.java, example.owner).then(" to see what it is open to."),
    );
    let is_mixed = forgotten.iter().any(|descriptor| descriptor.class != example.class);
    let times = if is_mixed { "descriptors, such as a" } else { "×" };
    case.blame(Cause {
        kind: Some(Kind::UnclosedResource),
        predicate: Some(format!(" holds {} {times} {}, open{place}.", Count(count), code(example.class)).into()),
        held: Some((example.class.to_owned(), count)),
        example: Some(example.owner),
        feeders: OPENERS,
        ..Cause::mended_by(FIX)
    });
}
