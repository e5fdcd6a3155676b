//! Big collections that a static field keeps for as long as the JVM runs.

use heapglass_heap::{ObjectId, Type};
use heapglass_java::collections::limits;
use heapglass_java::{Holder, Java, Origin, names};
use heapglass_memory::accumulation::{AccumulationPoint, Container, Finder};
use heapglass_memory::holdings::Holding;
use heapglass_report::Value::{Bytes, Count};
use heapglass_report::code;

use super::{Confidence, Error, Finding, Kind, Search, bounds};

const FIX: &str = "Remove each entry when its use ends, or bound the collection by size or age. \
                   For listeners, unregister them. If it is a table that is meant to be this big, accept the finding.";
const WEAK_FIX: &str = "A value of a `WeakHashMap` must not refer to its own key. \
                        Hold the key from the value through a `WeakReference`, or not at all.";
const QUEUE_FIX: &str = "The queue is filled faster than it is emptied. Give it a capacity, so that those who fill it \
                         wait or are refused, and see why its consumers are slow or stuck.";
const SAMPLED: usize = 200;
/// Collections in an array count as shards if they have this many entries on average.
const LONG_SHARD: u64 = 32;

/// Judges a holding, and returns false if it is not of this kind, so that it may yet be an accumulation.
pub(super) fn judge(search: &mut Search<'_>, holding: &Holding) -> Result<bool, Error> {
    let java = search.java;
    if !lives_as_long_as_a_class(java, &holding.holder) {
        return Ok(false);
    }
    // The JDK's own tables are never blamed.
    if holding.holder.class.is_none() || holding.bytes() < search.least_reported() {
        return Ok(true);
    }
    let mut unbounded = Holding { holder: holding.holder.clone(), points: Vec::new() };
    for point in &holding.points {
        let can_grow = can_grow(java, point) || has_growing_shards(search, point)?;
        if can_grow && !bounds::is_bounded(search, point)? {
            unbounded.points.push(point.clone());
        }
    }
    let Some(mut finding) = collection_finding(search, &unbounded, Kind::StaticCollection, FIX) else {
        return Ok(true);
    };
    let (unwrapped, _) = java.unwrap(finding.object);
    if values_keep_their_keys(java, unwrapped) {
        finding.confidence = Confidence::Confirmed;
        finding.fix = WEAK_FIX;
        finding.evidence.insert(
            0,
            "It is a `WeakHashMap` whose keys are alive only through their own values, so no entry can expire."
                .to_owned(),
        );
    }
    if java.class_of(finding.object).name.ends_with("Queue") {
        finding.fix = QUEUE_FIX;
    }
    search.findings.push(finding);
    Ok(true)
}

/// A holder behind a class loader counts as static, as Tomcat's sessions do. The loader's own tables do not count.
fn lives_as_long_as_a_class(java: &Java<'_>, holder: &Holder) -> bool {
    let is_behind_loader = || holder.class.is_some_and(|class| !java.is_loader(class));
    holder.origin == Origin::Static || (holder.origin == Origin::Loader && is_behind_loader())
}

/// An array can grow only if it looks like a hand-made list: it has empty slots, and its owner has an `int` field.
fn can_grow(java: &Java<'_>, point: &AccumulationPoint) -> bool {
    let has_count = |owner| match java.as_class(owner) {
        Some(class) => java.classes()[class].statics.iter().any(|field| field.value.ty() == Type::Int),
        None => java.classes().fields(java.class_id(owner)).any(|(_, field)| field.slot.ty == Type::Int),
    };
    let has_room = || java.entries(point.object).is_some_and(|mut slots| slots.any(|slot| slot.key.is_none()));
    point.container != Container::Array || (java.path_to_root(point.object).nth(1).is_some_and(has_count) && has_room())
}

/// A full array is no bound on the collections in it, as in a map that is striped for less contention.
fn has_growing_shards(search: &mut Search<'_>, array: &AccumulationPoint) -> Result<bool, Error> {
    let mut entries = 0;
    for shard in nested_collections(search.java, array) {
        if !bounds::is_bounded(search, &shard)? {
            entries += shard.entries;
        }
    }
    // Many short lists are a table's rows.
    Ok(entries >= search.options.thresholds.entries.max(LONG_SHARD * array.entries.min(SAMPLED as u64)))
}

fn values_keep_their_keys(java: &Java<'_>, map: ObjectId) -> bool {
    if !java.is_complete() || !limits::is_weak_map(java, map) {
        return false;
    }
    let mut sampled = 0;
    let mut pinned = 0;
    for entry in java.entries(map).into_iter().flatten().take(SAMPLED) {
        sampled += 1;
        if let (Some(key), Some(value)) = (entry.key, entry.value.flatten())
            && java.owns(value, key)
        {
            pinned += 1;
        }
    }
    pinned * 2 > sampled
}

/// The finding for a holding that is big, or has grown, and has many entries.
pub(super) fn collection_finding(
    search: &Search<'_>,
    holding: &Holding,
    kind: Kind,
    fix: &'static str,
) -> Option<Finding> {
    let java = search.java;
    let main = holding.points.first()?;
    let count = holding.entries();
    let retained_bytes = holding.bytes();
    let wanted = search.options.thresholds.entries;
    let weight = search.weigh(&holding.holder, count, retained_bytes)?;
    let nested = if count < wanted { nested_entries(java, main) } else { 0 };
    if count < wanted && nested < wanted {
        return None;
    }
    let class = holding.class(java);
    let container = names::simple(&java.class_of(main.object).name);
    let shared: u64 = holding.points.iter().map(|it| it.shared_bytes).sum();
    let place = match main.container {
        Container::Collection | Container::Array => format!("in its {}", code(container)),
        Container::Linked => "in a linked structure".to_owned(),
        Container::Crowd | Container::Single => "among others".to_owned(),
    };
    let example = main.member.map(|(_, member)| member);
    let mut evidence = vec![weight];
    if nested > 0 {
        evidence.push(format!("Its entries are collections themselves, with {} entries in all.", Count(nested)));
    }
    if holding.points.len() > 1 {
        evidence.push(format!("The holder has {} such collections; the path is to the biggest.", holding.points.len()));
    }
    if let Some(member) = example {
        if let Some(class) = payload(java, member) {
            evidence.push(format!("What a typical entry holds is {}.", code(&class)));
        }
        if shared > 0 {
            let entry = code(&format!("{:#x}", java.address(member)));
            evidence.push(format!(
                "{} of that has another holder too, and goes only when both let go; the paths to {entry} show both.",
                Bytes(shared)
            ));
        }
    }
    Some(Finding {
        kind,
        confidence: Confidence::Suspect,
        summary: format!(
            "{} holds {} × {} ({}) {place}.",
            code(&holding.holder.name),
            Count(count),
            code(&class),
            Bytes(retained_bytes)
        ),
        holder: holding.holder.clone(),
        class,
        count,
        retained_bytes,
        object: main.object,
        evidence,
        example,
        fix,
    })
}

/// The application's class inside an entry of one of the JDK's, such as the job in a `FutureTask`.
fn payload(java: &Java<'_>, member: ObjectId) -> Option<String> {
    let tree = java.tree();
    let downwards =
        std::iter::successors(tree.node(member), |&node| tree.biggest(tree.children(node).take(SAMPLED), 1).pop());
    let classes = downwards.take(8).filter_map(|node| tree.object(node)).map(|object| java.class_id(object));
    let (depth, class) = classes
        .enumerate()
        .find(|&(_, class)| java.is_application(class) && java.classes()[class].element.is_none())?;
    (depth > 0).then(|| names::stable(&java.classes()[class].name))
}

/// A map of a few long lists is as much a collection of many as one long list is.
fn nested_entries(java: &Java<'_>, outer: &AccumulationPoint) -> u64 {
    nested_collections(java, outer).iter().map(|inner| inner.entries).sum()
}

/// For each of the first entries, the collection that makes up most of it.
fn nested_collections(java: &Java<'_>, outer: &AccumulationPoint) -> Vec<AccumulationPoint> {
    let members =
        java.entries(outer.object).into_iter().flatten().filter_map(|entry| java.tree().node(entry.element()?));
    let inner = members.take(SAMPLED).filter_map(|node| {
        let finder = Finder { java, least_bytes: java.tree().strong_bytes(node).div_ceil(2).max(1), strong_only: true };
        finder.below(node).pop().filter(|point| point.container == Container::Collection)
    });
    inner.collect()
}
