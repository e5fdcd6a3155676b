//! Big collections that a static field keeps for as long as the JVM runs.

use heapglass_heap::ObjectId;
use heapglass_report::Value::{Bytes, Count};
use heapglass_report::code;

use super::{Confidence, Error, Finding, Kind, Search, bounds};
use crate::gathering::{self, Container, Gathering};
use crate::holdings::Holding;
use crate::java::{Java, Origin, names};

const FIX: &str = "Remove each entry when its use ends, or bound the collection by size or age. \
                   For listeners, unregister them. If it is a table that is meant to be this big, accept the finding.";
const WEAK_FIX: &str = "A value of a `WeakHashMap` must not refer to its own key. \
                        Hold the key from the value through a `WeakReference`, or not at all.";
const SAMPLED: usize = 200;

/// Judges a holding, and returns false if it is not of this kind, so that it may yet be an accumulation.
pub(super) fn judge(search: &mut Search<'_>, holding: &Holding) -> Result<bool, Error> {
    let java = search.java;
    if holding.holder.origin != Origin::Static || !can_grow(java, holding.main()) {
        return Ok(false);
    }
    // The JDK's own tables are never blamed.
    if holding.holder.class.is_none() || holding.bytes() < search.least_reported() {
        return Ok(true);
    }
    let mut unbounded = Holding { holder: holding.holder.clone(), gatherings: Vec::new() };
    for gathering in &holding.gatherings {
        if !bounds::is_bounded(search, gathering)? {
            unbounded.gatherings.push(gathering.clone());
        }
    }
    let Some(mut finding) = collection_finding(search, &unbounded, Kind::StaticCollection, FIX) else {
        return Ok(true);
    };
    if values_keep_their_keys(java, java.unwrap(finding.object).0) {
        (finding.confidence, finding.fix) = (Confidence::Confirmed, WEAK_FIX);
        finding.evidence.insert(
            0,
            "It is a `WeakHashMap` whose keys are alive only through their own values, so no entry can expire."
                .to_owned(),
        );
    }
    search.findings.push(finding);
    Ok(true)
}

/// A bare array is as big as it was made. One beside a count of what is in use is a hand-made list.
fn can_grow(java: &Java<'_>, gathering: &Gathering) -> bool {
    let is_counted = || {
        let owner = java.path_to_root(gathering.object).nth(1);
        let fields = owner.into_iter().flat_map(|it| {
            java.classes().fields(java.class_id(it)).filter_map(move |(_, field)| java.read(it, field.slot))
        });
        let statics = owner
            .and_then(|it| java.as_class(it))
            .into_iter()
            .flat_map(|it| &java.classes()[it].statics)
            .map(|it| it.value);
        let is_full = java.length(gathering.object) == Some(gathering.entries as usize);
        !is_full
            && fields
                .chain(statics)
                .filter_map(heapglass_heap::Value::integer)
                .any(|it| it.abs_diff(gathering.entries as i64) <= gathering.entries / 2)
    };
    matches!(gathering.container, Container::Collection | Container::Linked)
        || (gathering.container == Container::Array && is_counted())
}

fn values_keep_their_keys(java: &Java<'_>, map: ObjectId) -> bool {
    let is_weak_map = java.is_complete() && java.classes().extends(java.class_id(map), "java.util.WeakHashMap");
    let entries = java.entries(map).filter(|_| is_weak_map).into_iter().flatten().take(SAMPLED);
    let pinned: Vec<bool> =
        entries.map(|it| it.key.zip(it.value.flatten()).is_some_and(|(key, value)| java.owns(value, key))).collect();
    pinned.iter().filter(|&&is_pinned| is_pinned).count() * 2 > pinned.len()
}

/// The finding for a holding that is big, or has grown, and has many entries.
pub(super) fn collection_finding(
    search: &Search<'_>,
    holding: &Holding,
    kind: Kind,
    fix: &'static str,
) -> Option<Finding> {
    let (java, main) = (search.java, holding.gatherings.first()?);
    let (count, retained_bytes, wanted) = (holding.entries(), holding.bytes(), search.options.thresholds.entries);
    let weight = search.weigh(&holding.holder, count, retained_bytes)?;
    let nested = if count < wanted { Some(nested_entries(java, main)).filter(|&nested| nested >= wanted)? } else { 0 };
    let (class, container) = (holding.class(java), names::simple(&java.class_of(main.object).name));
    let shared: u64 = holding.gatherings.iter().map(|it| it.shared_bytes).sum();
    let place = match main.container {
        Container::Collection | Container::Array => format!("in a {}", code(container)),
        Container::Linked => "in a linked structure".to_owned(),
        Container::Crowd | Container::Single => "among others".to_owned(),
    };
    let evidence = [
        Some(weight),
        (nested > 0).then(|| format!("Its entries are collections themselves, with {} entries in all.", Count(nested))),
        (holding.gatherings.len() > 1).then(|| {
            format!("The holder has {} such collections; the path is to the biggest.", holding.gatherings.len())
        }),
        (shared > 0)
            .then(|| format!("{} of that is also held from elsewhere, and goes only when both let go.", Bytes(shared))),
    ];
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
        evidence: evidence.into_iter().flatten().collect(),
        fix,
    })
}

/// A map of a few long lists is as much a collection of many as one long list is.
fn nested_entries(java: &Java<'_>, outer: &Gathering) -> u64 {
    let members = java
        .entries(outer.object)
        .into_iter()
        .flatten()
        .filter_map(|entry| java.tree().node(entry.value.unwrap_or(entry.key)?));
    let inner = members.take(SAMPLED).filter_map(|node| {
        let search = gathering::Search {
            java,
            least_bytes: java.tree().strong_bytes(node).div_ceil(2).max(1),
            strong_only: true,
        };
        search.below(node).pop().filter(|it| it.container == Container::Collection)
    });
    inner.map(|gathering| gathering.entries).sum()
}
