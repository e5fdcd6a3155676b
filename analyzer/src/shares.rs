//! The heap as nested parts, to draw: big objects by themselves, small ones by class, and no collection's insides.

use std::cmp::Reverse;

use heapglass_heap::{Node, ObjectId};
use heapglass_report::Value::Count;
use heapglass_report::{Body, Section, Share};

use crate::gathering::Search;
use crate::java::{Java, names};
use crate::rows::LOST_ROOTS;

const DEEPEST: usize = 8;
/// A part is shown if it has this part of the heap.
const VISIBLE_PART: u64 = 100;

/// The reachable heap and its parts.
pub fn shares(java: &Java<'_>) -> Share {
    let search = Search { java, least_bytes: java.live_bytes().div_ceil(VISIBLE_PART), strong_only: false };
    share(search, java.tree().root(), "reachable".to_owned(), DEEPEST)
}

/// The parts as a report's section.
pub fn section(java: &Java<'_>) -> Section {
    Section::new("shares", "Retained memory", Body::Shares(shares(java)))
        .with_note("Each bar stands above what it alone keeps alive.".to_owned())
}

fn share(search: Search<'_>, node: Node, label: String, depth: usize) -> Share {
    let (java, tree, mut parts) = (search.java, search.java.tree(), Vec::new());
    if let Some(depth) = depth.checked_sub(1) {
        let members = search.contents(node);
        parts.extend(
            members
                .heavy
                .iter()
                .map(|&part| share(search, part, self::label(java, tree.object(node), tree.object(part)), depth)),
        );
        for (&class, group) in members.light.iter().filter(|(_, group)| group.bytes >= search.least_bytes) {
            let label = format!("{} × {}", Count(group.count), names::simple(&java.classes()[class].name));
            parts.push(Share { label, bytes: group.bytes, parts: Vec::new() });
        }
    }
    parts.sort_by(|a, b| (Reverse(a.bytes), &a.label).cmp(&(Reverse(b.bytes), &b.label)));
    Share { label, bytes: tree.retained_bytes(node), parts }
}

fn label(java: &Java<'_>, parent: Option<ObjectId>, object: Option<ObjectId>) -> String {
    let Some(object) = object else { return LOST_ROOTS.to_owned() };
    let link = parent.and_then(|parent| Some(java.link_text(parent, java.link(parent, object)?) + " → "));
    link.unwrap_or_default() + &java.short_label(object)
}
