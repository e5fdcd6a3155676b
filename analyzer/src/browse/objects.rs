//! Lists of single objects: fields, entries, referrers, instances and paths.

use heapglass_heap::{self as heap, ClassId, Error, HeapRecord, ObjectId, Progress};
use heapglass_report::{Column, Label, Value, code};

use super::listing::Page;
use super::{Item, Listing, Query, Subject};
use crate::java::Java;
use crate::java::collections::Entry;
use crate::rows::{ADDRESS, CLASS_KEY, RETAINED, SHARE, address, counted};

/// How much of a string a row shows, and of a map's key.
const TEXT: usize = 200;
const KEY_TEXT: usize = 60;
const PATHS: usize = 20;

/// The ones that matter least come last before the text, for a narrow table drops them first.
pub(super) const COLUMNS: [Column; 7] = [
    RETAINED,
    SHARE,
    Label::both("shallow_bytes", "Shallow"),
    Label::both("retained_objects", "Objects"),
    ADDRESS,
    CLASS_KEY,
    Label::both("description", "Object"),
];

/// A row for an object, which opens on what the object holds.
pub(super) fn item(java: &Java<'_>, object: ObjectId, lead: &str) -> Item {
    let (tree, node) = (java.tree(), java.tree().node(object));
    let state = match node {
        None => " (unreachable)",
        Some(node) if tree.is_weak(node) => " (not strongly reachable)",
        Some(_) => "",
    };
    let retained = node.map(|node| tree.retained_bytes(node));
    let cells = [
        retained.map(Value::Bytes).into(),
        retained.map(|bytes| Value::share(bytes, java.live_bytes())).into(),
        Value::Bytes(tree.shallow_bytes(object)),
        node.map(|node| Value::Count(tree.retained_objects(node))).into(),
        address(java, object),
        java.class_of(object).name.as_str().into(),
        format!("{lead}{}{state}", java.preview(reference(java, Some(object)), TEXT)).into(),
    ];
    Item::new(cells, Some(Subject::of(java, object))).asking(contents(java, object))
}

/// A row for several objects together.
pub(super) fn sum(java: &Java<'_>, bytes: u64, text: String) -> Item {
    let mut item = Item::remark(&COLUMNS, text);
    item.cells[..2].clone_from_slice(&[Value::Bytes(bytes), Value::share(bytes, java.live_bytes())]);
    item
}

/// The query for what is in an object, unless its row already says it all.
pub(super) fn contents(java: &Java<'_>, object: ObjectId) -> Option<Query> {
    let has_fields = match java.as_class(object) {
        Some(class) => !java.classes()[class].statics.is_empty(),
        None => java.classes().fields(java.class_id(object)).next().is_some(),
    };
    let is_value = || java.unbox(object).is_some() || java.class_of(object).name == "java.lang.String";
    match entry_count(java, object) {
        Some(count) => (count > 0).then_some(Query::Entries(object)),
        None => (has_fields && !is_value()).then_some(Query::Fields(object)),
    }
}

/// How many entries can be listed; none for what is no array or known collection.
pub(super) fn entry_count(java: &Java<'_>, object: ObjectId) -> Option<u64> {
    let of_collection = || java.entries(object).and_then(|_| java.entry_count(object));
    java.length(object).map(|length| length as u64).or_else(of_collection)
}

fn reference(java: &Java<'_>, object: Option<ObjectId>) -> heap::Value {
    heap::Value::Object(object.map_or(0, |it| java.address(it)))
}

fn named(java: &Java<'_>, name: &str, value: heap::Value) -> Item {
    match java.target(value) {
        Some(object) => item(java, object, &format!("{name} → ")),
        None => Item::remark(&COLUMNS, format!("{name} = {}", java.preview(value, TEXT))),
    }
}

/// A page of objects, those that retain most first.
pub(super) fn biggest(
    java: &Java<'_>,
    objects: &[ObjectId],
    page: Page<'_>,
    item: impl Fn(ObjectId) -> Item,
) -> Vec<Item> {
    let rest = objects.len().checked_sub(page.end).filter(|&rest| rest > 0);
    let more = rest.map(|rest| page.more(Item::remark(&COLUMNS, counted(rest as u64, "more object", "more objects"))));
    java.biggest(objects, page.end).into_iter().skip(page.skip).map(item).chain(more).collect()
}

pub(super) fn fields(java: &Java<'_>, object: ObjectId) -> Listing {
    let statics = java.as_class(object).into_iter().flat_map(|class| &java.classes()[class].statics);
    let statics = statics.map(|field| (field.name.to_string(), field.value));
    let items = statics.chain(java.fields(object)).map(|(name, value)| named(java, &name, value));
    Listing::new(format!("Fields of {}", located(java, object)), &COLUMNS, items).if_empty("It has no fields.")
}

pub(super) fn entries(java: &Java<'_>, object: ObjectId, page: Page<'_>) -> Listing {
    let element = |index: usize, value| named(java, &format!("[{index}]"), value);
    let entry = |(index, Entry { key, value }): (usize, Entry)| {
        let (key, Some(value)) = (reference(java, key), value.map(|it| reference(java, it))) else {
            return element(index, reference(java, key));
        };
        let parts = [named(java, "key", key), named(java, "value", value)];
        named(java, &java.preview(key, KEY_TEXT), value).above(parts, false)
    };
    let mut items: Vec<Item> = if let Some(HeapRecord::PrimitiveArray(array)) = java.record(object) {
        array.elements().enumerate().take(page.end).skip(page.skip).map(|(at, value)| element(at, value)).collect()
    } else {
        java.entries(object).into_iter().flatten().enumerate().take(page.end).skip(page.skip).map(entry).collect()
    };
    let rest = entry_count(java, object).unwrap_or(0).saturating_sub(page.end as u64);
    if rest > 0 && !items.is_empty() {
        items.push(page.more(Item::remark(&COLUMNS, counted(rest, "more entry", "more entries"))));
    }
    Listing::new(format!("Entries of {}", located(java, object)), &COLUMNS, items).if_empty("It is empty.")
}

pub(super) fn referrers(
    java: &Java<'_>,
    object: ObjectId,
    page: Page<'_>,
    progress: &dyn Progress,
) -> Result<Listing, Error> {
    let row = |referrer| {
        let through = java.link(referrer, object).map(|link| java.link_text(referrer, link) + " of ");
        item(java, referrer, &through.unwrap_or_default()).asking(Query::Referrers(referrer))
    };
    let items = biggest(java, &java.referrers(object, progress)?, page, row);
    Ok(Listing::new(format!("Referrers of {}", located(java, object)), &COLUMNS, items)
        .if_empty("No object refers to it."))
}

pub(super) fn instances(java: &Java<'_>, class: ClassId, page: Page<'_>) -> Listing {
    let instances = java.reachable_instances(|it| it == class);
    let title = format!(
        "{} of {}",
        counted(instances.len() as u64, "instance", "instances"),
        code(&java.classes()[class].name)
    );
    Listing::new(title, &COLUMNS, biggest(java, &instances, page, |it| item(java, it, "")))
        .noting("Those that retain most come first.")
        .if_empty("No instance of this class is reachable.")
}

pub(super) fn paths(java: &Java<'_>, object: ObjectId, progress: &dyn Progress) -> Result<Listing, Error> {
    let section = crate::paths::section(java, object, &crate::paths::paths(java, object, PATHS, progress)?);
    Ok(Listing::of_section(section, |row| Item::of_row(java, row))
        .noting("Each path leads through another referrer. Weak references count only where nothing else leads.")
        .if_empty("No root that is in the dump reaches this object."))
}

pub(super) fn located(java: &Java<'_>, object: ObjectId) -> String {
    format!("{} at {}", code(&java.short_label(object)), address(java, object))
}
