//! What sizes leave out or count apart: the memory of buffers, and what references that are not strong keep.

use std::cmp::Reverse;
use std::collections::BTreeMap;

use heapglass_heap::{ObjectId, Value};
use heapglass_report::{Label, Row, Section};

use super::owners::Owners;
use crate::java::Java;
use crate::rows::{ADDRESS, address, more};

const REFERENCE: &str = "java.lang.ref.Reference";
const STRENGTHS: [(&str, &str); 4] = [
    ("java.lang.ref.SoftReference", "soft"),
    ("java.lang.ref.WeakReference", "weak"),
    ("java.lang.ref.PhantomReference", "phantom"),
    ("java.lang.ref.FinalReference", "final"),
];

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
        (*count, *sum, *biggest) = (*count + 1, *sum + bytes, (bytes, object).max(*biggest));
    }
    let held = sums.into_iter().map(|((kind, owner), (count, bytes, biggest))| Held {
        kind,
        owner: name(owner),
        count,
        bytes,
        example: Some(biggest.1),
    });
    let mut held: Vec<_> = held.filter(|it| it.bytes > 0).collect();
    held.sort_by_key(|it| Reverse(it.bytes));
    held
}

pub(super) fn buffers(java: &Java<'_>, owners: &Owners<'_>) -> Vec<Held> {
    let classes = java.classes();
    let buffers = java.reachable_instances(|class| classes.extends(class, "java.nio.DirectByteBuffer"));
    let own_memory = |buffer| {
        // A slice refers to the buffer or the segment that has the memory. A cleaner that has run refers to itself.
        let is_view =
            java.follow(buffer, "att").is_some_and(|it| classes.extends(java.class_id(it), "java.nio.Buffer"))
                || java.follow(buffer, "segment").is_some();
        let is_freed =
            java.follow(buffer, "cleaner").is_some_and(|cleaner| java.follow(cleaner, "next") == Some(cleaner));
        let capacity = java
            .declared_field(buffer, "java.nio.Buffer", "capacity")
            .and_then(Value::integer)
            .filter(|_| !is_view && !is_freed)?;
        let kind = match ["fd", "cleaner"].map(|field| java.follow(buffer, field).is_some()) {
            [true, _] => "mapped",
            [false, true] => "direct",
            [false, false] => "native",
        };
        Some((kind, java.is_alive(buffer).then(|| owners.of(buffer)), u64::try_from(capacity).ok()?, buffer))
    };
    let mut held = add_up(buffers.into_iter().filter_map(own_memory), |owner| {
        owner.map_or("(not strongly reachable)".to_owned(), |it| owners.name(it))
    });
    // Every JVM has its counters and its file of classes in such buffers.
    held.retain(|it| it.kind != "native" || !it.owner.starts_with("jdk.internal."));
    held
}

pub(super) fn references(java: &Java<'_>, owners: &Owners<'_>) -> Vec<Held> {
    let (classes, tree) = (java.classes(), java.tree());
    let strengths = classes.inherit::<Option<&str>>(|id, &above| {
        STRENGTHS.iter().find(|it| it.0 == classes[id].name).map(|it| it.1).or(above)
    });
    let slot = classes.named(REFERENCE).next().and_then(|class| classes.field(class, "referent"));
    let kept = |reference| {
        let referent = tree.node(java.target(java.read(reference, slot?)?)?).filter(|&it| tree.is_weak(it))?;
        tree.dominates(tree.node(reference).filter(|&it| !tree.is_weak(it))?, referent).then_some(())?;
        Some((
            strengths[java.class_id(reference).index()]?,
            owners.of(reference),
            tree.retained_bytes(referent),
            reference,
        ))
    };
    let all = java.instances(|class| strengths[class.index()].is_some());
    let mut held = add_up(all.into_iter().filter_map(kept), |owner| owners.name(owner));
    let rest =
        (java.live_bytes() - tree.strong_bytes(tree.root())).saturating_sub(held.iter().map(|it| it.bytes).sum());
    held.extend((rest > 0).then(|| Held {
        kind: "several",
        owner: "(what references keep together)".to_owned(),
        count: 0,
        bytes: rest,
        example: None,
    }));
    held
}

fn section(java: &Java<'_>, (key, title): (&'static str, &str), held: &[Held], count: usize) -> Section {
    use heapglass_report::Value::{Bytes, Count};
    let columns = [
        Label::both("bytes", "Bytes"),
        Label::both("count", "Count"),
        ADDRESS,
        Label::key("kind"),
        Label::key("owner"),
        Label::title("Kind and owner"),
    ];
    let row = |Held { kind, owner, count, bytes, example }: &Held| {
        let example = example.map(|it| address(java, it));
        Row::new([
            Bytes(*bytes),
            example.as_ref().map(|_| Count(*count)).into(),
            example.into(),
            (*kind).into(),
            owner.as_str().into(),
            format!("{kind} · {owner}").into(),
        ])
    };
    Section::table(key, title, &columns, held.iter().take(count).map(row).collect()).with_note(more(
        count,
        held.len() as u64,
        "owners",
    ))
}

impl super::Waste {
    /// The first `count` owners of buffers, and of references.
    pub fn outside_sections(&self, java: &Java<'_>, count: usize) -> [Section; 2] {
        [
            section(java, ("buffers", "Outside the heap, in buffers"), &self.buffers, count),
            section(java, ("references", "Kept only by references that are not strong"), &self.references, count),
        ]
    }
}
