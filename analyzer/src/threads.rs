//! Threads, grouped by equal stacks, with what each frame holds.

use std::cmp::Reverse;
use std::collections::BTreeMap;

use heapglass_heap::ObjectId;
use heapglass_report::{Column, Label, Row, Section, Value};
use rustc_hash::FxHashSet;

use crate::java::{Java, JavaThread};
use crate::rows::{ADDRESS, RETAINED, address, counted, more};

/// How many of a group's threads are named, and how many of a frame's locals a report shows.
const SHOWN: usize = 5;

pub(crate) const COLUMNS: [Column; 5] = [
    Label::key("kind"),
    Label::key("threads"),
    RETAINED,
    ADDRESS,
    Label::both("description", "Thread, frame or local"),
];

/// Threads with the same stack.
#[derive(Clone, Debug)]
pub struct StackGroup<'heap> {
    /// The threads, those that retain most first.
    pub threads: Vec<JavaThread<'heap>>,
    /// What they retain together.
    pub retained_bytes: u64,
}

/// The groups: that of a thread which threw `OutOfMemoryError` first, then by what they retain.
pub fn groups<'heap>(java: &'heap Java<'_>) -> Vec<StackGroup<'heap>> {
    let mut by_stack = BTreeMap::<_, Vec<_>>::new();
    for thread in java.java_threads() {
        by_stack.entry((thread.is_virtual, thread.stack.map(|it| it.stack))).or_default().push(thread);
    }
    let group = |mut threads: Vec<JavaThread<'heap>>| {
        threads.sort_by_cached_key(|thread| Reverse(java.retained(thread.object)));
        StackGroup { retained_bytes: threads.iter().map(|thread| java.retained(thread.object)).sum(), threads }
    };
    let (mut groups, thrower): (Vec<_>, _) =
        (by_stack.into_values().map(group).collect(), java.out_of_memory_thread().map(|it| it.object));
    groups.sort_by_cached_key(|group| {
        Reverse((group.threads.iter().any(|it| Some(it.object) == thrower), group.retained_bytes))
    });
    groups
}

/// The first `count` groups as a report's tree: threads, their frames, and each frame's locals.
pub fn section(java: &Java<'_>, groups: &[StackGroup<'_>], count: usize) -> Section {
    let rows = groups.iter().take(count).map(|group| group.row(java, SHOWN)).collect();
    Section::table("threads", "Threads", &COLUMNS, rows).with_note(more(count, groups.len() as u64, "distinct stacks"))
}

fn row(kind: &str, bytes: Option<u64>, object: Value, description: String) -> Row {
    Row::new([kind.into(), Value::None, bytes.map(Value::Bytes).into(), object, description.into()])
}

impl StackGroup<'_> {
    pub(crate) fn row(&self, java: &Java<'_>, shown_locals: usize) -> Row {
        let (first, count) = (self.threads[0], self.threads.len());
        let mut names: Vec<String> =
            self.threads.iter().take(SHOWN).map(|thread| java.thread_name(thread.object)).collect();
        names.extend((count > SHOWN).then(|| "…".to_owned()));
        let kind = if first.is_virtual { "virtual thread" } else { "thread" };
        let mut heading = match count {
            1 => format!("{kind} {}", names[0]),
            _ => format!("{} {kind}s: {}", Value::Count(count as u64), names.join(", ")),
        };
        if let Some(state) = java.thread_state(first.object).filter(|_| count == 1) {
            heading = format!("{heading} ({state})");
        }
        if first.stack.is_none() {
            heading += " (the dump has no stack for a parked one)";
        }
        let mut top = row("threads", Some(self.retained_bytes), address(java, first.object), heading);
        top.cells[1] = Value::Count(count as u64);
        top.with_children(self.frames(java, shown_locals))
    }

    fn frames(&self, java: &Java<'_>, shown_locals: usize) -> Vec<Row> {
        let Some(stack) = self.threads[0].stack else { return Vec::new() };
        let frames: Vec<_> = java.frames(stack).collect();
        // One more list, for what the dump puts in no frame.
        let mut locals = vec![Vec::new(); frames.len() + 1];
        for thread in self.threads.iter().filter_map(|thread| thread.stack) {
            for local in thread.locals.iter().filter(|local| local.object != thread.object) {
                locals[local.depth.map_or(frames.len(), |depth| frames.len().min(depth as usize))]
                    .push((thread.object, local.object));
            }
        }
        let texts = frames
            .iter()
            .map(|frame| format!("at {}", Java::frame_text(frame)))
            .chain(["in no known frame".to_owned()]);
        let mut rows: Vec<Row> =
            texts.zip(locals).map(|(text, locals)| frame_row(java, text, &locals, shown_locals)).collect();
        rows.pop_if(|last| last.children.is_empty());
        rows
    }
}

/// `locals` pairs each object with its thread. A frame retains those of them that only their thread keeps.
fn frame_row(java: &Java<'_>, text: String, locals: &[(ObjectId, ObjectId)], shown: usize) -> Row {
    let (tree, mut seen) = (java.tree(), FxHashSet::default());
    let nodes = locals
        .iter()
        .filter(|(_, local)| seen.insert(*local))
        .filter_map(|&(thread, it)| tree.node(thread).zip(tree.node(it)));
    let nodes: Vec<_> = nodes.collect();
    let owned: Vec<_> =
        nodes.iter().filter(|&&(thread, local)| tree.dominates(thread, local)).map(|pair| pair.1).collect();
    let local_row = |node| {
        let (object, shared) = (tree.object(node)?, if owned.contains(&node) { "" } else { " (also held elsewhere)" });
        Some(row("local", Some(tree.retained_bytes(node)), address(java, object), java.label(object) + shared))
    };
    let mut children: Vec<Row> =
        tree.biggest(nodes.iter().map(|pair| pair.1), shown).into_iter().filter_map(local_row).collect();
    let left_out = nodes.len().saturating_sub(shown) as u64;
    children.extend(
        (left_out > 0).then(|| row("more", None, Value::None, counted(left_out, "smaller local", "smaller locals"))),
    );
    let bytes = (!owned.is_empty()).then(|| owned.iter().map(|&node| tree.retained_bytes(node)).sum());
    row("frame", bytes, Value::None, text).with_children(children)
}
