//! Whether a collection can grow without end: its own limits, and signs of one.

use std::time::Duration;

use heapglass_code::{Bound, Eviction};
use heapglass_heap::{ObjectId, Type};
use heapglass_java::collections::limits::{self, LINKED_HASH_MAP, Limit};
use heapglass_java::{Java, Origin, names};
use heapglass_memory::accumulation::{AccumulationPoint, Container};
use heapglass_report::Value::{Count, Seconds};
use heapglass_report::code;

use super::Scene;
use crate::case::{Case, Clue, Force};
use crate::{Error, Kind, Verdict};

/// Entries that live no longer than this cannot pile up beyond what the load brings.
const SHORT_LIFE: Duration = Duration::from_hours(1);

/// Weighs the limits that the collection keeps by itself, and says whether it has any.
pub(super) fn weigh_limits(scene: &Scene<'_, '_>, case: &mut Case<'_>) -> Result<bool, Error> {
    let java = scene.search.java;
    let Some(point) = case.container() else { return Ok(false) };
    // A library's cache has its limit in an object above its table.
    let above =
        java.path_to_root(point.object).skip(1).take(4).take_while(|&it| !java.is_application(java.class_id(it)));
    let above = above.filter(|&object| names::is_collection_library(&java.class_of(object).name));
    for layer in java.layers(point.object).into_iter().chain(above) {
        match limits::limit(java, layer) {
            Some(Limit::Entries(limit)) => weigh_count(scene, case, limit, "Its capacity", true),
            Some(Limit::Weight) => {
                case.speaks_against(Force::Enforced, Verdict::Bounded, "It is a cache with a maximum weight.");
            }
            Some(Limit::Age(age)) => {
                let force = if age <= SHORT_LIFE { Force::Enforced } else { Force::Designed };
                case.speaks_against(
                    force,
                    Verdict::Bounded,
                    format!("Its entries expire after {}.", Seconds(age.as_secs_f64())),
                );
            }
            Some(Limit::DeadKeys) => {
                case.speaks_against(
                    Force::Designed,
                    Verdict::Bounded,
                    "Its keys are mostly dead, and it drops those when it is next used.",
                );
            }
            Some(Limit::Immutable) | None if weigh_eviction(scene, case, layer)? => {}
            Some(Limit::Immutable) | None => continue,
        }
        return Ok(true);
    }
    Ok(false)
}

/// Weighs a limit on the number of entries. `what` starts the sentence. A limit `is_sure` if no add can go round it.
fn weigh_count(scene: &Scene<'_, '_>, case: &mut Case<'_>, limit: u64, what: &str, is_sure: bool) {
    let Some(point) = case.container() else { return };
    let limit_text = Count(limit);
    if point.entries > limit.saturating_add(limit / 2) {
        return case.speaks_for(
            Force::State,
            format!("{what} is {limit_text}, yet it has {} entries: the limit is not kept.", Count(point.entries)),
        );
    }
    let bytes_when_full = point.bytes as f64 * limit as f64 / point.entries.max(1) as f64;
    // More collections of this holder, or bigger entries, are not what the limit stops.
    let line = case.line;
    let is_what_grew = line.grew_by_entries() && line.change(|it| it.places) <= 0;
    if bytes_when_full <= 2.0 * scene.search.strong_bytes as f64 {
        let is_full = (limit - limit / 10..=limit).contains(&point.entries);
        let is_kept = is_full || (is_sure && point.entries <= limit);
        let force = if is_what_grew && is_kept { Force::Enforced } else { Force::Designed };
        let state = if is_full { ", and it is full" } else { "" };
        case.speaks_against(force, Verdict::Bounded, format!("{what} is {limit_text}{state}."));
    } else {
        case.remark(format!("{what} is {limit_text}, but so many would take over twice the present heap."));
    }
}

/// Weighs a test in the code. `what` starts the sentence.
pub(super) fn weigh_bound(
    scene: &Scene<'_, '_>,
    case: &mut Case<'_>,
    bound: Option<&Bound>,
    what: &str,
    is_sure: bool,
) {
    let java = scene.search.java;
    let limit = match bound {
        Some(&Bound::Entries(limit)) => Some(limit),
        Some(Bound::Field { class, name }) => {
            let near = case.container().into_iter().flat_map(|point| java.path_to_root(point.object).take(8));
            let of_instance =
                near.filter(|&it| java.classes().extends(java.class_id(it), class)).find_map(|it| java.field(it, name));
            let value = of_instance.or_else(|| java.static_field(class, name)).filter(|_| !java.is_redacted());
            value.and_then(|value| u64::try_from(value.integer()?).ok()).filter(|&limit| limit > 0)
        }
        Some(Bound::Total) | None => None,
    };
    match limit {
        Some(limit) if case.container().is_some() => weigh_count(scene, case, limit, what, is_sure),
        _ => case.speaks_against(Force::Designed, Verdict::Bounded, format!("{what} bounds it.")),
    }
}

/// A subclass of `LinkedHashMap` may override `removeEldestEntry`. Without its class file, its state must tell.
fn weigh_eviction(scene: &Scene<'_, '_>, case: &mut Case<'_>, map: ObjectId) -> Result<bool, Error> {
    let java = scene.search.java;
    let class = java.class_id(map);
    if !java.classes().extends(class, LINKED_HASH_MAP) || java.classes()[class].name == LINKED_HASH_MAP {
        return Ok(false);
    }
    let program = scene.search.program_with(class)?;
    match program.map(|program| program.eviction(&java.classes()[class].name)).transpose()?.flatten() {
        Some(Eviction::Never) => {
            case.remark("Its `removeEldestEntry` is never true.");
            return Ok(false);
        }
        Some(Eviction::After(None, line)) if !limits::looks_evicting(java, map) => {
            case.remark(format!(
                "Its `removeEldestEntry` at {} does not test its size, and has dropped nothing.",
                code(&line.place())
            ));
            return Ok(false);
        }
        Some(Eviction::After(bound, line)) => {
            weigh_bound(
                scene,
                case,
                bound.as_ref(),
                &format!("The limit in `removeEldestEntry` at {}", code(&line.place())),
                true,
            );
            case.code.push(line);
        }
        None if limits::looks_evicting(java, map) => {
            let text = "It extends `LinkedHashMap` and has dropped entries, so it presumably evicts. Its class file would tell.";
            case.speaks_against(Force::Presumed, Verdict::Bounded, text);
        }
        None => return Ok(false),
    }
    Ok(true)
}

/// Guesses from the heap alone. They keep a big holder from being a suspect, and yield to all other evidence.
pub(super) fn presume(scene: &Scene<'_, '_>, case: &mut Case<'_>) {
    let java = scene.search.java;
    let is_lasting =
        case.kind_of_place() == Kind::StaticCollection || case.holding.hold.holder.origin == Origin::Native;
    let Some(point) = case.container().filter(|_| is_lasting) else { return };
    let owner = java.path_to_root(point.object).nth(1);
    let text = if limits::limit(java, java.unwrap(point.object).0) == Some(Limit::Immutable) {
        "It is immutable, so it grows only if it is replaced by a longer copy.".to_owned()
    } else if point.container == Container::Array
        && case.line.last().entries <= point.entries
        && !is_hand_made_list(java, point)
    {
        "It is a full array, so it grows only if it is replaced by a longer copy.".to_owned()
    } else if let Some(field) =
        [Some(point.object), owner].into_iter().flatten().find_map(|it| limit_field(java, it, point.entries))
    {
        format!("It is exactly as full as {} beside it says, which is presumably its limit.", code(&field))
    } else {
        return;
    };
    case.speaks_against(Force::Presumed, Verdict::Bounded, text);
}

/// What limits the number of entries does not limit the long collections within them.
pub(super) fn allow_for_entries(case: &mut Case<'_>) {
    let named = case.inner.as_ref().map(|inner| code(&inner.holder.name));
    let inner = named.or_else(|| case.is_added_to_within.then(|| "a collection".to_owned()));
    let Some(inner) = inner.filter(|_| !case.has(Force::Growth)) else { return };
    let is_limit = |clue: &Clue| matches!(clue.verdict, Some(Verdict::Bounded | Verdict::Fixed));
    if case.clues.iter().any(is_limit) {
        let text =
            format!("It has no more entries than it may, but one dump cannot tell whether {inner} grows within them.");
        case.clues.retain(|clue| !is_limit(clue));
        case.speaks_against(Force::Presumed, Verdict::Unknown, text);
    }
}

/// Whether an array has empty slots, and its owner an `int` field.
fn is_hand_made_list(java: &Java<'_>, point: &AccumulationPoint) -> bool {
    let has_count = |owner| match java.as_class(owner) {
        Some(class) => java.classes()[class].statics.iter().any(|field| field.value.ty() == Type::Int),
        None => java.classes().fields(java.class_id(owner)).any(|(_, field)| field.slot.ty == Type::Int),
    };
    java.path_to_root(point.object).nth(1).is_some_and(has_count)
        && java.length(point.object) > Some(point.entries as usize)
}

/// The field of an object or its class that is named like a limit, and has this value.
fn limit_field(java: &Java<'_>, object: ObjectId, entries: u64) -> Option<String> {
    let classes = java.classes();
    let class = java.as_class(object).unwrap_or(java.class_id(object));
    let own = classes.fields(java.class_id(object)).filter(|(owner, _)| !names::is_platform(&classes[*owner].name));
    let fields = own.filter_map(|(_, field)| Some((&field.name, java.read(object, field.slot)?)));
    let statics = if java.is_application(class) { &classes[class].statics[..] } else { &[] };
    let mut all = fields.chain(statics.iter().map(|field| (&field.name, field.value)));
    let found = all.find(|(name, value)| {
        let is_constant = !name.contains(char::is_lowercase);
        let name = name.to_lowercase();
        let has = |words: &[&str]| words.iter().any(|word| name.contains(word));
        // A `max` field may be a high-water mark, like Tomcat's `maxActive`. A real limit is usually a round number.
        let is_chosen = is_constant || java.is_redacted() || entries.is_multiple_of(50) || entries.is_power_of_two();
        let is_high_water_mark =
            ["id", "seen", "index", "key", "seq", "active"].iter().any(|ending| name.ends_with(ending));
        let is_limit = has(&["limit", "capacity"])
            || name.ends_with("bound")
            || (has(&["max"]) && is_chosen && !is_high_water_mark);
        // A redacted dump has lost the limit, which may well be the size.
        is_limit && value.integer().is_some_and(|limit| limit == entries as i64 || java.is_redacted())
    });
    found.map(|(name, _)| name.to_string())
}
