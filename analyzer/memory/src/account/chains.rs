//! Hand-made lists that several roots lead into, so that no object dominates their links.

use std::collections::VecDeque;

use heapglass_heap::ObjectId;
use heapglass_java::Java;
use rustc_hash::FxHashSet;

/// So many objects of one class in a row on a path are a chain.
const LEAST_LINKS: usize = 16;
/// The links of a longer chain are estimated from its bytes.
const MOST_COUNTED: usize = 100_000;

/// The outermost of a long run of the application's objects of one class, near the end of a way towards the root.
pub(super) fn start_of_chain(java: &Java<'_>, way: &[ObjectId]) -> Option<ObjectId> {
    let is_run = |run: &&[ObjectId]| {
        let class = java.class_id(run[0]);
        java.is_application(class) && run.iter().all(|&step| java.class_id(step) == class)
    };
    way.windows(LEAST_LINKS).rev().take(LEAST_LINKS).find(is_run)?.last().copied()
}

/// The best paths into a doubly linked list come from both of its ends. For a link of the half that is reached
/// backwards, this gives one near the other end, so that the list has one holder.
pub(super) fn across_the_list(java: &Java<'_>, link: ObjectId) -> Option<ObjectId> {
    let class = java.class_id(link);
    let before =
        java.path_to_root(link).nth(1).filter(|&it| java.class_id(it) == class && java.is_application(class))?;
    let onwards = java.link(before, link)?;
    if onwards < java.link(link, before)? {
        return None;
    }
    let backwards = java.link(link, before);
    // The links at the very end would count as entries of whatever holds that.
    let mut latest = VecDeque::new();
    let mut last = link;
    loop {
        let mut next = None;
        java.for_each_reference(last, |field, target| next = next.or((field == onwards).then_some(target)));
        let Some(next) = next.filter(|&next| java.class_id(next) == class) else { return latest.pop_front() };
        // A ring has no end, and in a tree the way on does not lead back.
        if next == link || java.link(next, last) != backwards {
            return None;
        }
        if latest.len() > LEAST_LINKS {
            latest.pop_front();
        }
        latest.push_back(last);
        last = next;
    }
}

/// How many objects of its class a link leads to through fields, itself included. None if they are too many to count.
pub(super) fn count_links(java: &Java<'_>, first: ObjectId) -> Option<u64> {
    let mut seen = FxHashSet::from_iter([first]);
    let mut waiting = vec![first];
    while let Some(link) = waiting.pop() {
        java.for_each_reference(link, |_, next| {
            if java.class_id(next) == java.class_id(first) && seen.insert(next) {
                waiting.push(next);
            }
        });
        if seen.len() > MOST_COUNTED {
            return None;
        }
    }
    Some(seen.len() as u64)
}
