//! What sizes leave out or count apart: the memory of buffers, and what references that are not strong keep.

use std::cmp::Reverse;
use std::collections::BTreeMap;

use heapglass_heap::ObjectId;
use heapglass_java::{Java, native, references};

use super::owners::Owners;

/// Buffers or references of one kind under one owner.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Held {
    /// `direct`, `mapped` or `native`; or `soft`, `weak`, `phantom` or `final`.
    pub kind: &'static str,
    /// As for [`Item`](super::Item).
    pub owner: String,
    /// How many there are.
    pub count: u64,
    /// What they hold.
    pub bytes: u64,
    /// The one that holds most.
    pub example: Option<ObjectId>,
}

/// Adds up objects with their kinds, owners and bytes.
fn add_up<O: Ord>(
    all: impl Iterator<Item = (&'static str, O, u64, ObjectId)>,
    name: impl Fn(O) -> String,
) -> Vec<Held> {
    let mut sums = BTreeMap::new();
    for (kind, owner, bytes, object) in all {
        let (count, sum, biggest) = sums.entry((kind, owner)).or_insert((0, 0, (bytes, object)));
        *count += 1;
        *sum += bytes;
        *biggest = (bytes, object).max(*biggest);
    }
    let held = sums.into_iter().map(|((kind, owner), (count, bytes, (_, biggest)))| Held {
        kind,
        owner: name(owner),
        count,
        bytes,
        example: Some(biggest),
    });
    let mut held: Vec<_> = held.filter(|it| it.bytes > 0).collect();
    held.sort_by_key(|it| Reverse(it.bytes));
    held
}

pub(super) fn buffers(java: &Java<'_>, owners: &Owners<'_>) -> Vec<Held> {
    let buffers = native::blocks(java).into_iter().map(|buffer| {
        let owner = java.is_alive(buffer.object).then(|| owners.of(buffer.object));
        (buffer.source.name(), owner, buffer.bytes, buffer.object)
    });
    add_up(buffers, |owner| match owner {
        Some(owner) => owners.name(owner),
        None => "(not strongly reachable)".to_owned(),
    })
}

pub(super) fn references(java: &Java<'_>, owners: &Owners<'_>) -> Vec<Held> {
    let tree = java.tree();
    let kept = references::sole_keepers(java)
        .into_iter()
        .map(|keeper| (keeper.kind, owners.of(keeper.object), keeper.bytes, keeper.object));
    let mut held = add_up(kept, |owner| owners.name(owner));
    let rest =
        (java.live_bytes() - tree.strong_bytes(tree.root())).saturating_sub(held.iter().map(|it| it.bytes).sum());
    if rest > 0 {
        let owner = "(what references keep together)".to_owned();
        held.push(Held { kind: "several", owner, count: 0, bytes: rest, example: None });
    }
    held
}
