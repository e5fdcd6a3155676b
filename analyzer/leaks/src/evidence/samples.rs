//! Where a holder's objects were allocated, and how old they are, by Flight Recorder's samples.

use std::collections::BTreeMap;

use heapglass_code::{Line, Role};
use heapglass_java::names;
use heapglass_java::samples::{self, Samples};
use heapglass_jfr::{Frame, OldObject};
use heapglass_report::Value::Seconds;
use heapglass_report::{code, counted};

use super::Scene;
use crate::case::Case;

const SHOWN_FRAMES: usize = 8;

pub(super) fn weigh(scene: &Scene<'_, '_>, case: &mut Case<'_>) {
    let java = scene.search.java;
    let Some(samples) = java.samples() else { return };
    let (held, how) = joined(scene, case, samples);
    let ages = || held.iter().map(|sample| sample.age);
    let (Some(youngest), Some(oldest)) = (ages().reduce(f64::min), ages().reduce(f64::max)) else { return };
    let count = counted(held.len() as u64, "sample", "samples");
    case.remark(format!("The recording has {count} {how}, from {} to {} old.", Seconds(youngest), Seconds(oldest)));

    let is_own = |frame: &&Frame| {
        java.classes().named(&frame.class).any(|class| scene.search.own().has(class))
            && !frame.class.contains("$$Lambda")
    };
    let mut by_site = BTreeMap::<&Frame, Vec<&OldObject>>::new();
    for &sample in &held {
        if let Some(site) = sample.stack.iter().find(is_own).or_else(|| samples::site(&sample.stack)) {
            by_site.entry(site).or_default().push(sample);
        }
    }
    let mut sites: Vec<_> = by_site.into_iter().collect();
    sites.sort_by_key(|(_, alike)| std::cmp::Reverse(alike.len()));
    let Some((_, usual)) = sites.first() else { return };
    let frames: Vec<String> = usual[0].stack.iter().take(SHOWN_FRAMES).map(|frame| code(&frame.to_string())).collect();
    case.remark(format!("{} of those were allocated at {}.", usual.len(), frames.join(" ← ")));
    case.code.retain(|line| line.role != Role::Allocates);
    case.code.extend(
        sites.iter().map(|(frame, _)| Line::new(Role::Allocates, &frame.class, &frame.method, None, frame.line)),
    );
    case.is_sampled = true;
}

/// The samples that are the holder's, and words for how that is known.
fn joined<'a>(scene: &Scene<'_, '_>, case: &Case<'_>, samples: &'a Samples) -> (Vec<&'a OldObject>, &'static str) {
    let java = scene.search.java;
    if samples.are_exact() {
        let is_held = |object| {
            scene.account.holding_of(java, object).is_some_and(|holding| case.line.parts.contains(&holding.key))
        };
        return (
            samples.objects().into_iter().filter(|&(object, _)| is_held(object)).map(|(_, sample)| sample).collect(),
            "of its objects",
        );
    }
    if samples.all.iter().any(|sample| !sample.fields.is_empty()) {
        return (
            samples.all.iter().filter(|sample| sample.fields.contains(&case.line.main.name)).collect(),
            "with this field on their paths",
        );
    }
    // The JDK's classes and arrays are used everywhere, but not what a constructor of the entries' class makes.
    let class =
        case.member_class().filter(|&class| java.is_application(class) && java.classes()[class].element.is_none());
    let class = class.map(|class| names::stable(&java.classes()[class].name));
    let is_of_class = |sample: &&OldObject| {
        let constructor = samples::site(&sample.stack).filter(|frame| &*frame.method == "<init>");
        class
            .as_deref()
            .is_some_and(|class| *sample.class == *class || constructor.is_some_and(|frame| *frame.class == *class))
    };
    (samples.all.iter().filter(is_of_class).collect(), "of its entries' class, which need not be its own")
}
