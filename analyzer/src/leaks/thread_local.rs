//! Big values that threads keep in a `ThreadLocal`.

use std::collections::BTreeMap;

use heapglass_heap::{Node, ObjectId};
use heapglass_report::Value::{Bytes, Count};
use heapglass_report::code;
use rustc_hash::{FxHashMap, FxHashSet};

use super::search::commonest;
use super::{Confidence, Finding, Kind, Search};
use crate::gathering::Gathering;
use crate::java::{Holder, Java, Origin, names};
use crate::rows::counted;

const FIX: &str = "Call `remove()` in a `finally` block when the task ends: a pool's thread lives on, and so does its \
                   value. Keep the `ThreadLocal` itself in a static final field.";
const MAP: &str = "java.lang.ThreadLocal$ThreadLocalMap";
/// Where pools' threads wait for work.
const IDLE_METHODS: [&str; 2] = ["getTask", "awaitWork"];

/// One thread's value.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Local {
    thread: ObjectId,
    pub object: ObjectId,
    pub node: Node,
}

/// The values of one field's `ThreadLocal`s in all threads or, where that is dead, the values of one class.
#[derive(Clone, Debug)]
pub(crate) struct Group {
    pub holder: Holder,
    pub values: Vec<Local>,
    pub bytes: u64,
    is_dead: bool,
}

impl Group {
    pub fn class(&self, java: &Java<'_>) -> String {
        commonest(self.values.iter().map(|it| java.class_id(it.object)))
            .map(|it| names::stable(&java.classes()[it].name))
            .unwrap_or_default()
    }
}

pub(crate) fn groups(java: &Java<'_>) -> Vec<Group> {
    let (tree, mut holders, mut groups) = (java.tree(), FxHashMap::default(), BTreeMap::<_, Group>::new());
    for thread in java.java_threads().into_iter().map(|thread| thread.object) {
        let maps =
            ["threadLocals", "inheritableThreadLocals"].map(|name| java.target(java.thread_field(thread, name)?));
        for entry in maps.into_iter().flatten().filter_map(|map| java.entries(map)).flatten() {
            let Some((object, node)) = entry.value.flatten().and_then(|it| Some((it, tree.node(it)?))) else {
                continue;
            };
            // What a static field holds anyway is not kept by the thread.
            let is_threads = |it| java.thread(it).is_some() || java.class_of(it).name.starts_with(MAP);
            if !java.path_to_root(object).take(16).any(is_threads) {
                continue;
            }
            let key = entry.key.filter(|&key| tree.node(key).is_some_and(|key| !tree.is_weak(key)));
            let holder = key.map_or_else(
                || {
                    let name = format!("(a dead ThreadLocal of {})", names::stable(&java.class_of(object).name));
                    Holder { name, class: None, origin: Origin::Thread }
                },
                |key| holders.entry(key).or_insert_with(|| java.holder(key)).clone(),
            );
            let new = Group { holder, values: Vec::new(), bytes: 0, is_dead: key.is_none() };
            groups.entry(names::without_numbers(&new.holder.name)).or_insert(new).values.push(Local {
                thread,
                object,
                node,
            });
        }
    }
    for group in groups.values_mut() {
        let mut nodes: Vec<Node> = group.values.iter().map(|it| it.node).collect();
        tree.keep_outermost(&mut nodes);
        group.bytes = nodes.into_iter().map(|node| tree.strong_bytes(node)).sum();
    }
    groups.into_values().collect()
}

/// Whether a gathering is a thread's table of locals, or lies within one of these values, which are in order.
pub(crate) fn is_inside(java: &Java<'_>, gathering: &Gathering, values: &[Node]) -> bool {
    let before = values[..values.partition_point(|&value| value <= gathering.node)].last();
    java.class_of(gathering.object).name == MAP
        || before.is_some_and(|&value| java.tree().dominates(value, gathering.node))
}

pub(super) fn find(search: &mut Search<'_>) {
    let java = search.java;
    for mut group in groups(java) {
        // The JDK's own thread-locals are not the application's to remove.
        let is_jdks = !group.is_dead && group.holder.class.is_none() && group.holder.origin != Origin::Thread;
        let explained = group.values.iter().filter(|it| search.is_explained(it.node));
        group.bytes = group.bytes.saturating_sub(explained.map(|it| java.tree().strong_bytes(it.node)).sum());
        let count = group.values.len() as u64;
        let Some(weight) = search.weigh(&group.holder, count, group.bytes).filter(|_| !is_jdks) else { continue };
        let Some(biggest) = group.values.iter().max_by_key(|it| java.tree().strong_bytes(it.node)) else { continue };

        let threads: FxHashSet<ObjectId> = group.values.iter().map(|it| it.thread).collect();
        let is_idle = |thread| java.frames(thread).any(|frame| IDLE_METHODS.contains(&&*frame.method));
        let idle = threads.iter().filter_map(|&it| java.thread(it)).filter(|&it| is_idle(it)).count() as u64;
        let activity = match idle {
            0 => "None of the threads is idle in a pool, so the values may be in use.".to_owned(),
            _ => format!("{} of the threads are idle in a pool, so no task needs their values.", Count(idle)),
        };
        let dead =
            group.is_dead.then(|| "The `ThreadLocal` is gone, so nothing can read these values again.".to_owned());
        let class = group.class(java);
        let finding = Finding {
            kind: Kind::ThreadLocal,
            confidence: Confidence::Suspect,
            summary: format!(
                "{} keeps {} of {} ({}) in {}.",
                if group.is_dead { "A dead `ThreadLocal` still".to_owned() } else { code(&group.holder.name) },
                counted(count, "value", "values"),
                code(&class),
                Bytes(group.bytes),
                counted(threads.len() as u64, "thread", "threads")
            ),
            holder: group.holder.clone(),
            class,
            count,
            retained_bytes: group.bytes,
            object: biggest.object,
            evidence: [activity].into_iter().chain(dead).chain([weight]).collect(),
            fix: FIX,
        };
        search.report(finding, group.values.iter().map(|it| it.object));
    }
}
