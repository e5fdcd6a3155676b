//! The row for an object, in every list and tree of objects.

use std::borrow::Cow;

use heapglass_heap::{self as heap, Node, ObjectId};
use heapglass_java::{Java, Subject};
use heapglass_report::{Column, Label, Value, code, counted};

use super::columns::{ADDRESS, CLASS_KEY, RETAINED, SHALLOW, SHARE, description};
use super::{Filter, Listing, Page, Query, Row};

pub const LOST_ROOTS: &str = "(stand-in for lost roots and referrers)";
/// How much of a string a row shows.
const TEXT: usize = 200;

/// The ones that matter least come last before the text, for a narrow table drops them first.
pub const COLUMNS: [Column; 11] = [
    RETAINED,
    SHARE,
    SHALLOW,
    Label::both("retained_objects", "Objects"),
    ADDRESS,
    CLASS_KEY,
    Label::key("weakly_held"),
    Label::key("name"),
    Label::key("reference"),
    Label::key("value"),
    description("Object"),
];

/// Those of the columns that a report's tree has.
pub const fn tree_columns(title: &'static str) -> [Column; 8] {
    [
        RETAINED,
        SHARE,
        Label::key("retained_objects"),
        Label::key("shallow_bytes"),
        ADDRESS,
        CLASS_KEY,
        Label::key("weakly_held"),
        description(title),
    ]
}

/// What goes into a row of [`COLUMNS`].
#[derive(Clone, Debug, Default)]
pub struct Cells {
    pub object: Option<ObjectId>,
    pub node: Option<Node>,
    pub bytes: Option<u64>,
    pub objects: Option<u64>,
    /// Its field, its index or its key.
    pub name: Option<String>,
    /// The reference by which it refers to what was asked about.
    pub reference: Option<String>,
    /// Its content, which may be secret.
    pub value: Option<String>,
    pub description: String,
}

impl Cells {
    /// An object, with all that it retains.
    pub fn of_object(java: &Java<'_>, object: ObjectId, shows_values: bool) -> Self {
        let node = java.tree().node(object);
        let value = shows_values.then(|| java.preview(java.reference_to(Some(object)), TEXT));
        Self {
            object: Some(object),
            node,
            bytes: Some(java.retained(object)),
            objects: node.map(|node| java.tree().retained_objects(node)),
            description: value
                .as_ref()
                .map_or_else(|| java.label(object), |value| format!("{value}{}", java.fields_preview(object))),
            value,
            ..Self::default()
        }
    }

    /// A node of the dominator tree, which may be the stand-in for lost roots.
    pub fn of_node(java: &Java<'_>, node: Node, shows_values: bool) -> Self {
        let tree = java.tree();
        let Some(object) = tree.object(node) else {
            let sum = Self::of_sum(tree.retained_bytes(node), LOST_ROOTS.to_owned());
            return Self { node: Some(node), objects: Some(tree.retained_objects(node)), ..sum };
        };
        Self::of_object(java, object, shows_values)
    }

    /// Several objects together.
    pub fn of_sum(bytes: u64, description: String) -> Self {
        Self { bytes: Some(bytes), description, ..Self::default() }
    }

    /// The value of a field or an element.
    pub fn of_value(java: &Java<'_>, name: String, value: heap::Value) -> Self {
        let cells = if let Some(object) = java.target(value) {
            Self::of_object(java, object, true).behind(Some(&name))
        } else {
            let text = java.preview(value, TEXT);
            Self { description: format!("{name} = {text}"), value: Some(text), ..Self::default() }
        };
        Self { name: Some(name), ..cells }
    }

    /// Puts the reference that leads to it before its description.
    pub fn behind(self, reference: Option<&str>) -> Self {
        let Some(reference) = reference else { return self };
        Self { description: format!("{reference} → {}", self.description), ..self }
    }

    /// The row, which opens on what is in the object.
    pub fn row(self, java: &Java<'_>) -> Row {
        let tree = java.tree();
        let state = match self.node {
            Some(node) if tree.is_weak(node) => " (not strongly reachable)",
            Some(node) if tree.strong_bytes(node) < tree.retained_bytes(node) / 2 => " (mostly not strongly held)",
            None if self.object.is_some() => " (unreachable)",
            _ => "",
        };
        let shallow = self.object.map(|object| tree.shallow_bytes(object)).or(self.node.map(|_| 0));
        let class = self.object.map(|object| java.class_of(object).name.as_str()).or(self.node.map(|_| LOST_ROOTS));
        let row = Row::new([
            self.bytes.map(Value::Bytes).into(),
            self.bytes.map(|bytes| Value::share(bytes, java.live_bytes())).into(),
            shallow.map(Value::Bytes).into(),
            self.objects.map(Value::Count).into(),
            self.object.map(|object| address(java, object)).into(),
            class.into(),
            self.node.map(|node| tree.is_weak(node)).into(),
            self.name.into(),
            self.reference.into(),
            self.value.into(),
            (self.description + state).into(),
        ]);
        row.about(self.object.map(|object| Subject::of(java, object)))
            .asking(self.object.and_then(|object| contents(java, object)))
    }
}

/// The query for what is in an object, unless its row already says it all.
pub fn contents(java: &Java<'_>, object: ObjectId) -> Option<Query> {
    if let Some(count) = entry_count(java, object) {
        return (count > 0).then_some(Query::Entries(object));
    }
    let has_fields = match java.as_class(object) {
        Some(class) => !java.classes()[class].statics.is_empty(),
        None => java.classes().fields(java.class_id(object)).next().is_some(),
    };
    let is_value = java.unbox(object).is_some() || java.text_units(object).is_some();
    (has_fields && !is_value).then_some(Query::Fields(object))
}

/// How many entries can be listed; none for what is no array or known collection.
pub fn entry_count(java: &Java<'_>, object: ObjectId) -> Option<u64> {
    let of_collection = || java.entries(object).and_then(|_| java.entry_count(object));
    java.length(object).map(|length| length as u64).or_else(of_collection)
}

/// A page of objects, those that retain most first. Each is named by its rank.
pub fn biggest(java: &Java<'_>, title: &str, objects: &[ObjectId], page: Page<'_>) -> Listing {
    biggest_by(java, title, objects, page, |object, rank| {
        Cells { name: Some(rank.to_string()), ..Cells::of_object(java, object, page.shows_values) }.row(java)
    })
}

/// As [`biggest`], with rows that `row` makes of each object and its rank.
pub fn biggest_by(
    java: &Java<'_>,
    title: &str,
    objects: &[ObjectId],
    page: Page<'_>,
    row: impl Fn(ObjectId, u64) -> Row + Sync,
) -> Listing {
    // An order of the user's own needs no ranking first.
    let is_sorted_anew = page.order.is_some_and(|order| order.sort.is_some());
    let ranked = if is_sorted_anew { Cow::Borrowed(objects) } else { Cow::Owned(java.biggest(objects, page.needed())) };
    let (rows, all) = page.rows(objects.len(), |index| row(ranked[index], index as u64 + 1));
    paged(title, rows, page, all, ["more object", "more objects"])
}

/// Reads a filter on rows of [`COLUMNS`].
pub fn filter(text: &str) -> Result<Filter, String> {
    Filter::parse(text, &COLUMNS, &[Value::Bytes(0), Value::Share(0.0), Value::Bytes(0), Value::Count(0)])
}

/// A page of a list that has `all` rows, with a last row for the rest.
pub fn paged(title: &str, mut rows: Vec<Row>, page: Page<'_>, all: u64, [one, many]: [&str; 2]) -> Listing {
    let left_out = if rows.is_empty() { 0 } else { all.saturating_sub(page.end as u64) };
    if left_out > 0 {
        rows.push(page.rest(Row::remark(COLUMNS.len(), counted(left_out, one, many))));
    }
    Listing { left_out, ..Listing::new(title, &COLUMNS, rows) }
}

pub fn address(java: &Java<'_>, object: ObjectId) -> Value {
    Value::Address(java.address(object))
}

/// An object for a title: `` `Order` at 0x1f30 ``.
pub fn located(java: &Java<'_>, object: ObjectId) -> String {
    format!("{} at {}", code(&java.short_label(object)), address(java, object))
}
