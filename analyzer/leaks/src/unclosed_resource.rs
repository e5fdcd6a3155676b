//! Many descriptors open to one file or one peer.

use std::collections::BTreeMap;

use heapglass_heap::ObjectId;
use heapglass_java::descriptors::{self, Target};
use heapglass_report::Value::Count;
use heapglass_report::code;

use super::{Confidence, Finding, Kind, Search};

const FIX: &str = "Open it in a try-with-resources statement, or close the old one before opening the next. \
                   If this is a pool of that size, accept the finding or raise --min-descriptors.";

pub(super) fn find(search: &mut Search<'_>) {
    let java = search.java;
    let by_target = descriptors::open_owners(java);
    // One holder that forgets two files has made one mistake.
    let mut by_holder = BTreeMap::<_, (ObjectId, Vec<ObjectId>, Vec<Target>)>::new();
    for ((class, target), owners) in by_target {
        if (owners.len() as u64) < search.options.thresholds.descriptors {
            continue;
        }
        let Some((holder, example)) = Search::usual_holder(&owners, |it| java.holder(it)) else { continue };
        let (_, all, targets) = by_holder.entry((holder, class)).or_insert((example, Vec::new(), Vec::new()));
        all.extend(owners);
        targets.push(target);
    }
    for ((holder, class), (object, owners, targets)) in by_holder {
        let place = match &targets[..] {
            [Target::File(_)] => "the same file".to_owned(),
            [Target::Peer { port, .. }] => format!("the same host and port {port}"),
            several => format!("just {} files or peers", several.len()),
        };
        let count = owners.len() as u64;
        let finding = Finding {
            kind: Kind::UnclosedResource,
            confidence: Confidence::Suspect,
            summary: format!("{} × {} are open to {place}, held by {}.", Count(count), code(class), code(&holder.name)),
            evidence: vec![
                "Each has a descriptor of its own and is not closed. That is a fact; that they are forgotten is inferred.".to_owned(),
                format!("Inspect `{:#x}` to see what it is open to.", java.address(object)),
            ],
            holder,
            class: class.to_owned(),
            count,
            retained_bytes: search.retained(owners.iter().copied()),
            object,
            example: Some(object),
            fix: FIX,
        };
        // A buffer around a stream is bigger than the stream, and part of the same mistake.
        search.report(finding, owners.iter().map(|&owner| descriptors::outermost_stream(java, owner)));
    }
}
