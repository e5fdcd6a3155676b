//! The path from a root to an object, as steps to draw.

use heapglass_heap::{Link, ObjectId};

use super::Subject;
use crate::java::{Java, Step};

/// A path, the root first. It has no hops if no root in the dump reaches the object.
#[derive(Clone, Debug, Default)]
pub struct Chain {
    /// Why the path may start where it does.
    pub root: &'static str,
    /// The objects on it.
    pub hops: Vec<Hop>,
}

/// One object on a [`Chain`].
#[derive(Clone, Debug)]
pub struct Hop {
    /// How many steps before this one are left out.
    pub skipped: Option<u64>,
    /// The reference that leads to it; none at the root.
    pub reference: Option<String>,
    /// Whether that reference is a local in a thread's frame.
    pub is_local: bool,
    /// What the object is.
    pub label: String,
    /// The object.
    pub subject: Subject,
    /// What it retains.
    pub retained_bytes: u64,
}

impl Chain {
    /// The best path to an object.
    pub fn to(java: &Java<'_>, object: ObjectId) -> Self {
        let way = java.way(object);
        let (first, skipped, last) = way.abridged();
        let hop = |(at, step): (usize, &Step)| Hop {
            skipped: skipped.filter(|_| at == first.len()),
            reference: step.reference(java),
            is_local: matches!(step.from, Some((_, Link::Local(_)))),
            label: java.label(step.object),
            subject: Subject::of(java, step.object),
            retained_bytes: java.retained(step.object),
        };
        let root = first.first().map_or("", |step| java.root_text(step.object));
        Self { root, hops: first.iter().chain(last).enumerate().map(hop).collect() }
    }

    /// The path as lines of text.
    pub fn text(&self) -> String {
        let line = |hop: &Hop| {
            let gap = hop.skipped.map(|skipped| format!("  … {skipped} more steps\n")).unwrap_or_default();
            match &hop.reference {
                Some(reference) => format!("{gap}  {reference} → {}\n", hop.label),
                None => format!("{} ({})\n", hop.label, self.root),
            }
        };
        self.hops.iter().map(line).collect()
    }
}
