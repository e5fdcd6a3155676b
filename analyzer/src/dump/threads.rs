//! Threads by their stacks, with what each frame holds.

use heapglass_heap::{Node, ObjectId};
use heapglass_java::{Java, Subject};
use heapglass_memory::stacks::{self, StackGroup};
use heapglass_report::{Column, Label, Section, Value, counted, more};
use rustc_hash::FxHashSet;

use crate::rows::columns::{ADDRESS, RETAINED, description};
use crate::rows::object::{self, address};
use crate::rows::{Listing, Page, Query, Row};

/// How many of a group's threads are named, and how many of a frame's locals a report shows.
const SHOWN: usize = 5;

const COLUMNS: [Column; 5] =
    [Label::key("kind"), Label::key("threads"), RETAINED, ADDRESS, description("Thread, frame or local")];

/// The first `count` stacks as a report's tree: threads, their frames, and each frame's locals.
pub fn section(java: &Java<'_>, count: usize) -> Section {
    let groups = stacks::groups(java);
    let rows = groups.iter().take(count).map(|group| heading(java, group).with_children(frames(java, group, SHOWN)));
    let note = more(count, groups.len() as u64, "distinct stacks");
    Listing::new("Threads", &COLUMNS, rows).section("threads").with_note(note)
}

/// All stacks, with only the first one open.
pub(super) fn listing(java: &Java<'_>, shown_locals: usize) -> Listing {
    let row = |(rank, group): (usize, &StackGroup<'_>)| {
        let mut children = Vec::new();
        if group.threads.len() > 1 {
            let text = format!("each of the {}", counted(group.threads.len() as u64, "thread", "threads"));
            children.push(Row::remark(COLUMNS.len(), text).asking(Query::ThreadsLike(group.threads[0].object)));
        }
        children.extend(frames(java, group, shown_locals).into_iter().map(Row::closed));
        Row { is_open: rank == 0, ..heading(java, group).with_children(children) }
    };
    Listing::new("Threads", &COLUMNS, stacks::groups(java).iter().enumerate().map(row))
        .noting("Threads with the same stack share a row. A frame opens on its locals.")
        .if_empty("This dump records no threads.")
}

pub(super) fn alike(java: &Java<'_>, thread: ObjectId, page: Page<'_>) -> Listing {
    let group = stacks::groups(java).into_iter().find(|group| group.threads.iter().any(|it| it.object == thread));
    let threads: Vec<_> = group.iter().flat_map(|group| &group.threads).map(|thread| thread.object).collect();
    object::biggest(java, "Threads", &threads, page)
}

fn row(java: &Java<'_>, kind: &str, bytes: Option<u64>, object: Option<ObjectId>, description: String) -> Row {
    let address = object.map(|object| address(java, object));
    Row::new([kind.into(), Value::None, bytes.map(Value::Bytes).into(), address.into(), description.into()])
        .about(object.map(|object| Subject::of(java, object)))
}

fn heading(java: &Java<'_>, group: &StackGroup<'_>) -> Row {
    let first = group.threads[0];
    let count = group.threads.len();
    let mut names: Vec<String> =
        group.threads.iter().take(SHOWN).map(|thread| java.thread_name(thread.object)).collect();
    if count > SHOWN {
        names.push("…".to_owned());
    }
    let kind = if first.is_virtual { "virtual thread" } else { "thread" };
    let mut text = match (count, java.thread_state(first.object)) {
        (1, Some(state)) => format!("{kind} {} ({state})", names[0]),
        (1, None) => format!("{kind} {}", names[0]),
        _ => format!("{} {kind}s: {}", Value::Count(count as u64), names.join(", ")),
    };
    if first.stack.is_none() {
        text += " (the dump has no stack for a parked one)";
    }
    let mut row = row(java, "threads", Some(group.retained_bytes), Some(first.object), text);
    row.cells[1] = Value::Count(count as u64);
    row.keeps_order = true;
    row
}

fn frames(java: &Java<'_>, group: &StackGroup<'_>, shown_locals: usize) -> Vec<Row> {
    let Some(stack) = group.threads[0].stack else { return Vec::new() };
    let frames: Vec<_> = java.frames(stack).collect();
    // One more list, for what the dump puts in no frame.
    let mut locals = vec![Vec::new(); frames.len() + 1];
    for thread in group.threads.iter().filter_map(|thread| thread.stack) {
        for local in thread.locals.iter().filter(|local| local.object != thread.object) {
            let depth = local.depth.map_or(frames.len(), |depth| frames.len().min(depth as usize));
            locals[depth].push((thread.object, local.object));
        }
    }
    let texts =
        frames.iter().map(|frame| format!("at {}", Java::frame_text(frame))).chain(["in no known frame".to_owned()]);
    let mut rows: Vec<Row> =
        texts.zip(locals).map(|(text, locals)| frame_row(java, text, &locals, shown_locals)).collect();
    rows.pop_if(|last| last.children().is_empty());
    rows
}

/// `locals` pairs each thread with an object. A frame retains those of them that only their thread keeps.
fn frame_row(java: &Java<'_>, text: String, locals: &[(ObjectId, ObjectId)], shown: usize) -> Row {
    let tree = java.tree();
    let mut nodes = FxHashSet::<Node>::default();
    let mut owned = FxHashSet::<Node>::default();
    for &(thread, local) in locals {
        if let Some((thread, local)) = tree.node(thread).zip(tree.node(local))
            && nodes.insert(local)
            && tree.dominates(thread, local)
        {
            owned.insert(local);
        }
    }
    let local_row = |node| {
        let object = tree.object(node)?;
        let text = java.label(object) + if owned.contains(&node) { "" } else { " (also held elsewhere)" };
        Some(
            row(java, "local", Some(tree.retained_bytes(node)), Some(object), text)
                .asking(object::contents(java, object)),
        )
    };
    let mut children: Vec<Row> = tree.biggest(nodes.iter().copied(), shown).into_iter().filter_map(local_row).collect();
    if nodes.len() > shown {
        children.push(row(
            java,
            "more",
            None,
            None,
            counted((nodes.len() - shown) as u64, "smaller local", "smaller locals"),
        ));
    }
    let bytes = owned.iter().map(|&node| tree.retained_bytes(node)).reduce(|sum, bytes| sum + bytes);
    row(java, "frame", bytes, None, text).with_children(children)
}
