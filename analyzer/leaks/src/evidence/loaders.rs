//! Class loaders of any kind that pile up, and classes that are generated without end. Both fill the Metaspace.

use std::collections::BTreeMap;

use heapglass_heap::ObjectId;
use heapglass_java::loaders::{Loader, MAKERS};
use heapglass_java::{Java, names};
use heapglass_memory::votes::{commonest, voters};
use heapglass_report::Value::Count;
use heapglass_report::code;

use super::{Scene, time};
use crate::case::{Case, Cause, Force};
use crate::{Kind, Sentence};

const LOADER_FIX: &str = "Compile or load each script once and keep the result, or let go of every object and class of a \
                          loader that is done with. One of them keeps the loader and all of its classes.";
const CLASS_FIX: &str = "Generate each class once and keep it, or define it in a loader of its own that can be let go of. \
                         A class stays for as long as its loader does.";
/// A server has a loader for each application, module or page. These numbers are above that.
const MANY_LOADERS: u64 = 500;
const MANY_COPIES: u64 = 200;
const MANY_GENERATED: u64 = 5000;
/// By so many they must have grown.
const MORE_LOADERS: u64 = 10;
const MORE_CLASSES: u64 = 500;

pub(super) fn weigh(scene: &Scene<'_, '_>, case: &mut Case<'_>) {
    let java = scene.search.java;
    let amount = case.line.last();
    let may_be_many = amount.loaders >= MANY_COPIES || amount.classes >= MANY_GENERATED;
    let may_have_grown = case.line.change(|it| it.loaders) >= MORE_LOADERS as i64
        || case.line.change(|it| it.classes) >= MORE_CLASSES as i64;
    if !may_be_many && !may_have_grown {
        return;
    }
    let loaders: Vec<Loader> = case.parts.iter().flat_map(|part| &part.loaders).copied().collect();
    let mut objects: Vec<ObjectId> = loaders.iter().map(|loader| loader.object).collect();
    objects.sort_unstable();
    let Some((pattern, alike)) = commonest_name(java, &objects) else { return };
    let Some(class) = commonest(voters(&objects).map(|loader| java.class_id(loader))) else { return };
    let is_by_loader = amount.loaders >= MORE_LOADERS && alike < 20 * amount.loaders;
    let (has_grown, is_many) = if is_by_loader {
        let is_many = amount.loaders >= MANY_LOADERS || amount.loaders.min(alike) >= MANY_COPIES;
        (time::weigh_count(scene, case, "class loaders", |it| it.loaders, MORE_LOADERS), is_many)
    } else {
        // Any program loads classes as it warms up, but those have names of their own.
        let may_explain = 2 * alike as i64 >= case.line.change(|it| it.classes) && alike >= MORE_CLASSES;
        (
            may_explain && time::weigh_count(scene, case, "classes", |it| it.classes, MORE_CLASSES),
            alike >= MANY_GENERATED,
        )
    };
    if !has_grown && !is_many {
        return;
    }
    let text =
        format!("{} of their {} classes are named like {}.", Count(alike), Count(amount.classes), code(&pattern));
    case.speaks_for(if is_many { Force::State } else { Force::Remark }, text);
    let predicate = Sentence::from(format!(" keeps {} × ", Count(amount.loaders))).class(java, class);
    case.blame(Cause {
        kind: Some(Kind::Classloader),
        predicate: Some(predicate.then(format!(" from being unloaded, with {} classes.", Count(amount.classes)))),
        held: Some((names::stable(&java.classes()[class].name), amount.loaders)),
        example: objects.iter().copied().rfind(|&loader| java.class_id(loader) == class),
        feeders: MAKERS,
        ..Cause::mended_by(if is_by_loader { LOADER_FIX } else { CLASS_FIX })
    });
}

/// The commonest name among the classes of some loaders, with `*` for each number, and how many have it.
fn commonest_name(java: &Java<'_>, loaders: &[ObjectId]) -> Option<(String, u64)> {
    let mut counts = BTreeMap::<String, u64>::new();
    for (_, class) in
        java.classes().iter().filter(|(_, class)| class.element.is_none() && !class.name.contains("$$Lambda"))
    {
        if class.loader.is_some_and(|loader| loaders.binary_search(&loader).is_ok()) {
            *counts.entry(names::starred(&names::stable(&class.name))).or_default() += 1;
        }
    }
    counts.into_iter().max_by_key(|&(_, count)| count)
}
