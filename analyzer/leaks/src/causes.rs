//! One cause, one finding: holders of the same objects, and the tables of one session, are joined.

use std::cmp::Reverse;

use heapglass_heap::{ClassId, Link, ObjectId};
use heapglass_java::tables::Table;
use heapglass_memory::account::Key;
use heapglass_memory::accumulation::AccumulationPoint;
use heapglass_report::code;
use rustc_hash::FxHashSet;

use crate::case::Case;
use crate::evidence::Scene;

/// So many entries are followed, each to so many objects.
const FOLLOWED_ENTRIES: usize = 16;
const NEIGHBOURS: usize = 48;

/// Each cause has the most telling of its holders, with the others [joined](Case::joined) to it.
pub(crate) fn join<'a>(scene: &Scene<'a, '_>, mut cases: Vec<Case<'a>>) -> Vec<Case<'a>> {
    let own = scene.search.own();
    cases.sort_by_key(|case| {
        let is_own = case.named.holder.class.is_some_and(|class| own.has(class));
        Reverse((case.cause.is_some(), is_own, case.basis(), case.line.last().memory_bytes()))
    });
    let reached: Vec<_> = cases
        .iter()
        .map(|case| reached_by(scene, &entries_of(scene, case.container(), &case.sample), NEIGHBOURS))
        .collect();
    let is_one_cause = |one: usize, other: usize| {
        is_same_table(&cases[one], &cases[other])
            || leads_into(&reached[one], &cases[other].line.parts)
            || leads_into(&reached[other], &cases[one].line.parts)
    };
    let mut heads: Vec<usize> = (0..cases.len()).collect();
    for one in 0..cases.len() {
        for other in (0..one).filter(|&other| is_one_cause(one, other)) {
            let (kept, given_up) = (heads[one].min(heads[other]), heads[one].max(heads[other]));
            heads.iter_mut().filter(|head| **head == given_up).for_each(|head| *head = kept);
        }
    }
    let mut joined: Vec<(usize, Case<'a>)> = Vec::new();
    for (case, head) in cases.into_iter().zip(heads) {
        match joined.iter_mut().find(|(index, _)| *index == head) {
            Some((_, first)) => first.joined.push(case),
            None => joined.push((head, case)),
        }
    }
    joined.iter_mut().for_each(|(_, case)| name_other_holders(scene, case));
    joined.into_iter().map(|(_, case)| case).collect()
}

/// Whether two holders go by one field of the user's, and are the tables of one object or the same table of two.
/// One table of the JDK's counts as such wherever it is.
fn is_same_table(one: &Case<'_>, other: &Case<'_>) -> bool {
    let is_named_alike = one.line.main.name == other.line.main.name;
    // A loader asks its parent first, so one lookup leaves a lock in each.
    if is_named_alike && Table::named(&one.line.main.name).is_some() {
        return true;
    }
    let is_alike = is_named_alike && one.line.class == other.line.class;
    one.named.holder.name == other.named.holder.name && (is_alike || one.holding.hold.owner == other.holding.hold.owner)
}

/// An index of the same objects has few bytes of its own, and so no case, but they go only when it lets go too.
fn name_other_holders(scene: &Scene<'_, '_>, case: &mut Case<'_>) {
    let java = scene.search.java;
    if case.container().is_none_or(|point| point.shared_bytes < point.bytes / 2) {
        return;
    }
    for line in scene.series.lines.iter().filter(|line| 2 * line.last().entries >= case.line.last().entries) {
        let is_known = line.main == case.line.main || case.joined.iter().any(|other| other.line.main == line.main);
        let Some(point) =
            scene.account.holding(&line.main).and_then(|holding| holding.container()).filter(|_| !is_known)
        else {
            continue;
        };
        if leads_into(
            &reached_by(scene, &entries_of(scene, Some(point), &point.sample(java, FOLLOWED_ENTRIES)), 4),
            &case.line.parts,
        ) {
            case.remark(format!("{} holds the same objects, which go only when both let go.", code(&line.main.name)));
        }
    }
}

/// Some entries, each as its key and value where those are known, or else as one of this sample.
fn entries_of(scene: &Scene<'_, '_>, container: Option<&AccumulationPoint>, sample: &[ObjectId]) -> Vec<Vec<ObjectId>> {
    let java = scene.search.java;
    let entries = container.and_then(|point| java.entries(point.object)).into_iter().flatten();
    let pairs = entries.take(FOLLOWED_ENTRIES).filter_map(|entry| {
        // Any two tables may go by the same names or numbers.
        let is_name = java.text_units(entry.key?).is_some() || java.unbox(entry.key?).is_some();
        Some(if is_name { vec![entry.value??] } else { vec![entry.key?, entry.value??] })
    });
    let pairs: Vec<_> = pairs.collect();
    let spread = sample.iter().step_by(sample.len().div_ceil(FOLLOWED_ENTRIES).max(1));
    if pairs.len() == FOLLOWED_ENTRIES { pairs } else { spread.map(|&entry| vec![entry]).collect() }
}

/// For each of some entries, the objects near it, with the holdings that those are counted in.
fn reached_by<'a>(scene: &Scene<'a, '_>, entries: &[Vec<ObjectId>], most: usize) -> Vec<Vec<(ObjectId, &'a Key)>> {
    let java = scene.search.java;
    let near = |entry: &Vec<ObjectId>| {
        let mut objects = entry.clone();
        let mut next = 0;
        while let Some(&object) = objects.get(next).filter(|_| objects.len() < most) {
            next += 1;
            // A class stands for its loader. What is one of a kind leads everywhere.
            let class = java.as_class(object).unwrap_or(java.class_id(object));
            objects.extend(java.classes()[class].loader.filter(|loader| !objects.contains(loader)));
            let is_end =
                java.class_id(object) == ClassId::CLASS || java.is_loader(class) || java.length(object) > Some(most);
            if is_end || (!entry.contains(&object) && scene.account.is_landmark(java, object)) {
                continue;
            }
            java.for_each_reference(object, |link, target| {
                if link != Link::Class && objects.len() < most && !objects.contains(&target) {
                    objects.push(target);
                }
            });
        }
        objects.into_iter().filter_map(|object| Some((object, &scene.account.holding_of(java, object)?.key))).collect()
    };
    entries.iter().map(near).collect()
}

/// Whether most entries lead to an object of their own in these holdings. One that they all share shows nothing.
fn leads_into(reached: &[Vec<(ObjectId, &Key)>], holdings: &[Key]) -> bool {
    let mut seen = FxHashSet::default();
    let mut count = 0;
    for near in reached {
        let new = near.iter().filter(|(_, key)| holdings.contains(key)).filter(|(object, _)| seen.insert(*object));
        count += usize::from(new.count() > 0);
    }
    count >= 4 && 3 * count >= 2 * reached.len()
}
