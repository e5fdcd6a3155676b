//! One object in full: its sizes, fields, content and referrers. This is the one report that shows the heap's text.

use heapglass_heap::{self as heap, Error, HeapRecord, ObjectId, Progress};
use heapglass_report::{Column, Label, Row, Section, Value};

use crate::java::Java;
use crate::rows::{ADDRESS, CLASS_KEY, LOST_ROOTS, RETAINED, WAY_COLUMNS, address, more, way_rows};
use crate::select::Selection;

/// How much of the inspected string is shown, and of any other.
const OWN_TEXT: usize = 10_000;
const OTHER_TEXT: usize = 120;

const fn value_columns(name: &'static str) -> [Column; 5] {
    [Label::both("name", name), RETAINED, ADDRESS, CLASS_KEY, Label::both("value", "Value")]
}

/// The sections about an object; for a class, about its class object and its biggest instances.
/// Lists are cut at `count` rows.
pub fn sections(
    java: &Java<'_>,
    selection: &Selection,
    count: usize,
    progress: &dyn Progress,
) -> Result<Vec<Section>, Error> {
    let (object, instances) = match selection {
        Selection::Object(object) => (Some(*object), None),
        Selection::Targets(objects) => {
            (objects.iter().copied().max_by_key(|&it| java.retained(it)), Some(objects.clone()))
        }
        Selection::Classes(classes) => {
            let objects = classes.iter().filter_map(|&class| java.classes()[class].object);
            (
                objects.max_by_key(|&it| java.retained(it)),
                Some(java.reachable_instances(|class| classes.contains(&class))),
            )
        }
    };
    let mut sections = Vec::new();
    if let Some(object) = object {
        let copies = if let Selection::Classes(classes) = selection { classes.len() } else { 1 };
        let note = (copies > 1)
            .then(|| format!("{copies} loaders have a class of this name; this is the one that retains most."));
        sections.extend([
            facts(java, object).with_note(note),
            fields(java, object),
            statics(java, object),
            content(java, object, count),
        ]);
    }
    sections.extend(instances.map(|instances| biggest_instances(java, &instances, count)));
    if let Some(object) = object {
        sections.push(Section::table("path", "Path from a root", &WAY_COLUMNS, way_rows(java, &java.way(object))));
        sections.push(referrers(java, object, &java.referrers(object, progress)?, count));
    }
    Ok(sections)
}

fn facts(java: &Java<'_>, object: ObjectId) -> Section {
    let (tree, node) = (java.tree(), java.tree().node(object));
    let located = |object| format!("{} at {}", java.label(object), address(java, object));
    let parent = node.and_then(|node| tree.parent(node)).filter(|&parent| parent != tree.root());
    let class = java.as_class(object).map(|class| &java.classes()[class]);
    let facts = vec![
        ADDRESS.is(address(java, object)),
        Label::both("class", "Class").is(java.class_of(object).name.as_str()),
        Label::both("value", "Value").is(java.preview(heap::Value::Object(java.address(object)), OWN_TEXT)),
        Label::both("superclass", "Extends")
            .is(class.and_then(|it| it.superclass).map(|it| java.classes()[it].name.as_str())),
        Label::both("loader", "Loaded by").is(class.and_then(|class| class.loader).map(located)),
        Label::both("shallow_bytes", "Shallow").is(Value::Bytes(tree.shallow_bytes(object))),
        RETAINED.is(node.map(|node| Value::Bytes(tree.retained_bytes(node)))),
        Label::both("retained_objects", "Retained objects")
            .is(node.map(|node| Value::Count(tree.retained_objects(node)))),
        Label::both("reachable", "Reachable").is(java.reachability(object)),
        Label::both("root", "Root").is(java.root_kinds(object).next().map(|_| java.root_text(object))),
        Label::both("allocated_at", "Allocated at").is(java.allocated_at(object)),
        Label::title("Owned by").is(parent.map(|parent| tree.object(parent).map_or(LOST_ROOTS.to_owned(), located))),
        Label::key("dominator").is(parent.and_then(|parent| tree.object(parent)).map(|it| address(java, it))),
    ];
    Section::facts("object", "Object", facts)
}

fn value_row(java: &Java<'_>, name: String, value: heap::Value) -> Row {
    let target = java.target(value);
    Row::new([
        name.into(),
        target.map(|it| Value::Bytes(java.retained(it))).into(),
        target.map(|it| address(java, it)).into(),
        target.map(|it| java.class_of(it).name.as_str()).into(),
        java.preview(value, OTHER_TEXT).into(),
    ])
}

fn fields(java: &Java<'_>, object: ObjectId) -> Section {
    let rows = java.fields(object).into_iter().map(|(name, value)| value_row(java, name, value)).collect();
    Section::table("fields", "Fields", &value_columns("Name"), rows)
}

fn statics(java: &Java<'_>, object: ObjectId) -> Section {
    let statics = java.as_class(object).into_iter().flat_map(|class| &java.classes()[class].statics);
    let rows = statics.map(|field| value_row(java, field.name.to_string(), field.value)).collect();
    Section::table("statics", "Static fields", &value_columns("Name"), rows)
}

fn content(java: &Java<'_>, object: ObjectId, count: usize) -> Section {
    let reference = |object: Option<ObjectId>| heap::Value::Object(object.map_or(0, |it| java.address(it)));
    let rows: Vec<Row> = if let Some(HeapRecord::PrimitiveArray(array)) = java.record(object) {
        array
            .elements()
            .take(count)
            .enumerate()
            .map(|(index, value)| value_row(java, format!("[{index}]"), value))
            .collect()
    } else {
        let row = |(index, entry): (usize, crate::java::collections::Entry)| match entry.value {
            Some(value) => value_row(java, java.preview(reference(entry.key), 40), reference(value)),
            None => value_row(java, format!("[{index}]"), reference(entry.key)),
        };
        java.entries(object).into_iter().flatten().take(count).enumerate().map(row).collect()
    };
    let all = java.entry_count(object).or(java.length(object).map(|length| length as u64)).filter(|_| !rows.is_empty());
    let note = more(rows.len(), all.unwrap_or(0), "entries");
    Section::table("entries", "Entries", &value_columns("Key"), rows).with_note(note)
}

fn biggest_instances(java: &Java<'_>, instances: &[ObjectId], count: usize) -> Section {
    let rows = java
        .biggest(instances, count)
        .into_iter()
        .zip(1..)
        .map(|(it, rank)| value_row(java, format!("{rank}"), heap::Value::Object(java.address(it))))
        .collect();
    Section::table("instances", "Biggest instances", &value_columns("#"), rows).with_note(more(
        count,
        instances.len() as u64,
        "instances",
    ))
}

fn referrers(java: &Java<'_>, object: ObjectId, referrers: &[ObjectId], count: usize) -> Section {
    let row = |referrer| {
        let state = if java.is_reachable(referrer) { "" } else { " (unreachable)" };
        Row::new([
            java.link(referrer, object).map(|link| java.link_text(referrer, link)).into(),
            Value::Bytes(java.retained(referrer)),
            address(java, referrer),
            java.class_of(referrer).name.as_str().into(),
            (java.label(referrer) + state).into(),
        ])
    };
    let columns =
        [Label::both("reference", "Through"), RETAINED, ADDRESS, CLASS_KEY, Label::both("description", "Referrer")];
    Section::table("referrers", "Referrers", &columns, java.biggest(referrers, count).into_iter().map(row).collect())
        .with_note(more(count, referrers.len() as u64, "referrers"))
}
