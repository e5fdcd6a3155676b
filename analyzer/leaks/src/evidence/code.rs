//! What the class files say: which lines add to a holder and remove from it, and when those run.

use std::collections::BTreeSet;

use heapglass_code::{Line, Role, Uses};
use heapglass_java::collections::limits;
use heapglass_java::{Hold, Java};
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
    if case.named.holder != nearest.holder {
        lines.extend(uses_of(scene, &case.named)?.into_iter().flat_map(|uses| uses.lines));
    }
    if let Some(uses) = uses_of(scene, &nearest)? {
        // What a library's object does by itself, as a server or an executor does, no use of the field shows.
        if is_passive(java, case) && !has_own_limit {
            weigh_uses(scene, case, &uses);
        }
        lines.extend(uses.lines);
    }
    let own_classes = java.classes().iter().filter(|&(id, _)| search.own().has(id));
    let own_classes: BTreeSet<String> = own_classes.map(|(_, class)| class.name.clone()).collect();
    let is_own = |line: &Line| line.method.rsplit_once('.').is_some_and(|(class, _)| own_classes.contains(class));
    let has_own_adds = |lines: &[Line]| lines.iter().any(|line| line.role == Role::Adds && is_own(line));
    if let Some(cause) = case.cause.as_ref().filter(|cause| !cause.feeders.is_empty() && !has_own_adds(&lines)) {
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
    let is_plain_collection = java.entries(held).is_some() && !limits::is_weak_map(java, java.unwrap(held).0);
    case.holding.thread_local_values.is_empty()
        && (is_plain_collection
            || java.class_of(held).element.is_some()
            || limits::buffered_length(java, held).is_some()
            || case.container().is_some_and(|point| point.object == held))
}

fn weigh_uses(scene: &Scene<'_, '_>, case: &mut Case<'_>, uses: &Uses) {
    if let Some((bound, line)) = &uses.bound {
        bounds::weigh_bound(
            scene,
            case,
            Some(bound),
            &format!("The limit that the code keeps at {}", code(&line.place())),
        );
    } else if let Some(escape) = &uses.escape {
        case.remark(format!(
            "At {} it is shared with code that cannot be seen, so more lines may add or remove.",
            code(&escape.to_string())
        ));
    } else if uses.is_filled_once {
        case.speaks_against(
            Force::Designed,
            Verdict::Fixed,
            "Only its class's initialiser or its owner's constructor fills it.",
        );
    } else if uses.is_fixed_array {
        case.speaks_against(
            Force::Designed,
            Verdict::Bounded,
            "It is an array that the code never replaces by a longer one.",
        );
    } else if uses.only_grows {
        case.only_grows = true;
    }
}
