//! Columns and wording that several reports share.

use heapglass_heap::{Node, ObjectId};
use heapglass_report::{Column, Label, Row, Value};

use crate::java::{Java, Way};

pub(crate) const RETAINED: Column = Label::both("retained_bytes", "Retained");
pub(crate) const SHARE: Column = Label::title("Share");
pub(crate) const ADDRESS: Column = Label::both("address", "Address");
pub(crate) const CLASS_KEY: Column = Label::key("class");
pub(crate) const LOST_ROOTS: &str = "(stand-in for lost roots and referrers)";

/// The columns of [`node_row`].
pub(crate) const fn node_columns(description: &'static str) -> [Column; 8] {
    [
        RETAINED,
        SHARE,
        Label::key("retained_objects"),
        Label::key("shallow_bytes"),
        ADDRESS,
        CLASS_KEY,
        Label::key("weakly_held"),
        Label::both("description", description),
    ]
}

/// A row for a node of the dominator tree, which accounts for `bytes`.
pub(crate) fn node_row(java: &Java<'_>, node: Node, bytes: u64, mut description: String) -> Row {
    let (tree, object) = (java.tree(), java.tree().object(node));
    if tree.is_weak(node) {
        description += " (not strongly reachable)";
    }
    Row::new([
        Value::Bytes(bytes),
        Value::share(bytes, java.live_bytes()),
        Value::Count(tree.retained_objects(node)),
        Value::Bytes(object.map_or(0, |object| tree.shallow_bytes(object))),
        object.map(|object| address(java, object)).into(),
        object.map_or(LOST_ROOTS, |object| &java.class_of(object).name).into(),
        tree.is_weak(node).into(),
        description.into(),
    ])
}

/// A row in the columns of [`node_row`] for what is not one object.
pub(crate) fn group_row(java: &Java<'_>, bytes: u64, description: String) -> Row {
    let mut cells = vec![Value::Bytes(bytes), Value::share(bytes, java.live_bytes())];
    cells.resize(node_columns("").len() - 1, Value::None);
    cells.push(description.into());
    Row::new(cells)
}

/// The columns of [`way_rows`].
pub(crate) const WAY_COLUMNS: [Column; 5] =
    [RETAINED, ADDRESS, CLASS_KEY, Label::key("reference"), Label::both("description", "Path")];

/// A row for each step of a path. The middle of a very long one is left out.
pub(crate) fn way_rows(java: &Java<'_>, way: &Way) -> Vec<Row> {
    let row = |step: &crate::java::Step| {
        let reference = step.reference(java);
        let description = match &reference {
            Some(reference) => format!("{reference} → {}", java.label(step.object)),
            None => format!("{} ({})", java.label(step.object), java.root_text(step.object)),
        };
        let class = java.class_of(step.object).name.as_str();
        Row::new([
            Value::Bytes(java.retained(step.object)),
            address(java, step.object),
            class.into(),
            reference.into(),
            description.into(),
        ])
    };
    let (first, skipped, last) = way.abridged();
    let gap = skipped.map(|skipped| format!("… {} more steps", Value::Count(skipped)));
    let gap = gap.map(|gap| Row::new([Value::None, Value::None, Value::None, Value::None, gap.into()]));
    first.iter().map(row).chain(gap).chain(last.iter().map(row)).collect()
}

pub(crate) fn address(java: &Java<'_>, object: ObjectId) -> Value {
    Value::Address(java.address(object))
}

/// `1 entry`, `2,000 entries`.
pub(crate) fn counted(count: u64, one: &str, many: &str) -> String {
    format!("{} {}", Value::Count(count), if count == 1 { one } else { many })
}

/// The remark under a list that shows only its first rows.
pub(crate) fn more(shown: usize, all: u64, things: &str) -> Option<String> {
    (all > shown as u64)
        .then(|| format!("Showing {} of {} {things}; --top shows more.", Value::Count(shown as u64), Value::Count(all)))
}
