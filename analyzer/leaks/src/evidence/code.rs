//! What the class files say: which lines add to a holder and remove from it, and when those run.

use std::collections::BTreeSet;

use heapglass_code::{Bound, Line, Role, Uses};
use heapglass_java::collections::limits;
use heapglass_java::{Hold, Java};
use heapglass_memory::accumulation::Container;
use heapglass_report::code;

use super::{Scene, bounds};
use crate::case::{Case, Force};
use crate::{Error, Verdict};

pub(super) fn weigh(scene: &Scene<'_, '_>, case: &mut Case<'_>, has_own_limit: bool) -> Result<(), Error> {
    let search = scene.search;
    let java = search.java;
    let Some(program) = &search.program else { return Ok(()) };
    let mut lines = Vec::new();
    let nearest = case.holding.hold.clone();
    // What only an initialiser adds is not what has grown since.
    let has_grown = case.has(Force::Growth);
    let lines_of =
        |uses: Uses| uses.lines.into_iter().chain(uses.initial_lines.into_iter().filter(move |_| !has_grown));
    let inner = case.inner.as_ref().filter(|_| has_grown);
    for hold in inner.into_iter().chain(Some(&case.named).filter(|named| named.holder != nearest.holder)) {
        lines.extend(uses_of(scene, hold)?.into_iter().flat_map(lines_of));
    }
    if let Some(mut uses) = uses_of(scene, &nearest)? {
        case.is_added_to_within = !uses.lines_within.is_empty();
        if case.container().is_some_and(|point| point.object != nearest.held) {
            uses.lines.sort_by_key(|line| !uses.lines_within.contains(line));
        }
        // What a library's object does by itself, as a server or an executor does, no use of the field shows.
        if is_passive(java, case) && !has_own_limit && inner.is_none() {
            weigh_uses(scene, case, &uses);
        }
        lines.extend(lines_of(uses));
    }
    let own_classes = java.classes().iter().filter(|&(id, _)| search.own().has(id));
    let own_classes: BTreeSet<String> = own_classes.map(|(_, class)| class.name.clone()).collect();
    let is_own = |line: &Line| line.method.rsplit_once('.').is_some_and(|(class, _)| own_classes.contains(class));
    let has_own_adds = |lines: &[Line]| lines.iter().any(|line| line.role == Role::Adds && is_own(line));
    if let Some(cause) =
        case.cause.as_ref().filter(|cause| !cause.feeders.is_empty() && case.basis().is_some() && !has_own_adds(&lines))
    {
        lines.extend(program.calls(&own_classes, cause.feeders, Role::Adds)?);
        lines.extend(program.calls(&own_classes, cause.drainers, Role::Removes)?);
    }
    if has_own_adds(&lines) {
        // How a library goes about it is of no use to those who can change only their call.
        lines.retain(is_own);
    } else if let Some(class) = case.member_class().filter(|&class| search.own().has(class)) {
        let constructor = format!("{}.<init>", java.classes()[class].name);
        lines.extend(program.calls(&own_classes, &[&constructor], Role::Allocates)?);
    }
    case.code.splice(0..0, lines);
    Ok(())
}

fn uses_of(scene: &Scene<'_, '_>, hold: &Hold) -> Result<Option<Uses>, Error> {
    let search = scene.search;
    let (Some(class), Some((_, field))) = (hold.holder.class, hold.holder.name.rsplit_once('.')) else {
        return Ok(None);
    };
    let Some(program) = search.program_with(class)?.filter(|_| !hold.holder.is_thread()) else { return Ok(None) };
    Ok(program.uses(&search.java.classes()[class].name, field)?)
}

/// Whether the field refers to the collection, array, buffer or list itself, which changes only when it is told to.
fn is_passive(java: &Java<'_>, case: &Case<'_>) -> bool {
    let held = case.holding.hold.held;
    let is_plain_collection = java.entries(held).is_some();
    case.holding.thread_local_values.is_empty()
        && !limits::is_weak_map(java, java.unwrap(held).0)
        && (is_plain_collection
            || java.class_of(held).element.is_some()
            || limits::buffered_length(java, held).is_some()
            || case.container().is_some_and(|point| point.object == held))
}

fn weigh_uses(scene: &Scene<'_, '_>, case: &mut Case<'_>, uses: &Uses) {
    let java = scene.search.java;
    let held = case.holding.hold.held;
    if let Some(limit) = &uses.limit {
        let what = format!("The limit that the code keeps at {}", code(&limit.line.place()));
        bounds::weigh_bound(scene, case, Some(&limit.bound), &what, limit.is_on_every_add);
    } else if case.container().is_some_and(|point| point.container == Container::Linked) {
        // Any link may be changed from wherever it is known, with no use of the field.
    } else if let Some(escape) = &uses.escape {
        case.remark(format!(
            "At {} it is handed on to where it cannot be followed, so more lines may add or remove.",
            code(&escape.to_string())
        ));
    } else if uses.is_filled_once {
        case.speaks_against(
            Force::Designed,
            Verdict::Fixed,
            "Only its class's initialiser or its owner's constructor fills it.",
        );
    } else if uses.is_fixed_array {
        let bound = java.length(held).map(|length| Bound::Entries(length as u64));
        bounds::weigh_bound(
            scene,
            case,
            bound.as_ref(),
            "The length of its array, which the code never replaces,",
            true,
        );
    } else {
        // The application's own subclass of a collection may remove in any of its methods.
        let class = java.class_id(held);
        case.only_grows = uses.only_grows && !(java.role(class).is_collection() && java.is_application(class));
    }
}
