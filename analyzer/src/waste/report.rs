//! Waste as a report.

use std::cmp::Reverse;
use std::collections::BTreeMap;

use heapglass_report::{Column, Label, Row, Section, Value};

use super::{Item, Kind, Waste};
use crate::java::{Java, names};
use crate::rows::{ADDRESS, CLASS_KEY, SHARE, address, more};

const SAVES: Column = Label::both("saved_bytes", "Saves");
const COUNT: Column = Label::both("count", "Count");
/// What to tell of a redacted dump.
pub const REDACTED: &str = "The dump is redacted, so the content of strings and primitive arrays is not judged.";

/// The columns of [`row`].
pub const COLUMNS: [Column; 10] = [
    SAVES,
    SHARE,
    COUNT,
    Label { key: Some("example"), ..ADDRESS },
    Label::key("kind"),
    Label::key("owner"),
    CLASS_KEY,
    Label::key("value"),
    Label::key("fix"),
    Label::title("Kind and owner"),
];

/// An item's row. `shows_values` adds its example's content, which may be secret.
pub fn row(java: &Java<'_>, item: &Item, shows_values: bool) -> Row {
    let (kind, fix) = item.kind.describe();
    let class = &java.classes()[java.as_class(item.example).unwrap_or(java.class_id(item.example))].name;
    let is_of_values = matches!(item.kind, Kind::DuplicateStrings | Kind::DuplicateArrays);
    let value = (shows_values && is_of_values)
        .then(|| java.preview(heapglass_heap::Value::Object(java.address(item.example)), 80));
    let example = match item.kind {
        Kind::NullFields => String::new(),
        Kind::DuplicateStrings if value.is_none() => String::new(),
        _ => format!(" · such as {}", value.as_deref().unwrap_or(names::simple(class))),
    };
    let description = format!("{kind} · {}{example}", item.owner);
    Row::new([
        Value::Bytes(item.bytes),
        Value::share(item.bytes, java.live_bytes()),
        Value::Count(item.count),
        address(java, item.example),
        kind.into(),
        item.owner.as_str().into(),
        class.as_str().into(),
        value.into(),
        fix.into(),
        description.into(),
    ])
}

/// The first `count` items, the totals by kind with their fixes, and what is outside.
pub fn sections(java: &Java<'_>, waste: &Waste, count: usize, shows_values: bool) -> Vec<Section> {
    let mut kinds = BTreeMap::<Kind, (u64, u64)>::new();
    for item in &waste.items {
        let (bytes, objects) = kinds.entry(item.kind).or_default();
        (*bytes, *objects) = (*bytes + item.bytes, *objects + item.count);
    }
    let mut kinds: Vec<_> = kinds.into_iter().collect();
    kinds.sort_by_key(|(_, (bytes, _))| Reverse(*bytes));
    let (total, live) = (kinds.iter().map(|(_, (bytes, _))| bytes).sum(), java.live_bytes());
    let summary = vec![
        Label::title("Could be saved").is(format!(
            "{} of {}, {}",
            Value::Bytes(total),
            Value::Bytes(live),
            Value::share(total, live)
        )),
        Label::key("saved_bytes").is(Value::Bytes(total)),
        Label::key("shallow_bytes").is(Value::Bytes(live)),
    ];
    let kinds = kinds.into_iter().map(|(kind, (bytes, objects))| {
        Row::new([
            Value::Bytes(bytes),
            Value::share(bytes, live),
            Value::Count(objects),
            kind.describe().0.into(),
            kind.describe().1.into(),
        ])
    });
    let items = waste.items.iter().take(count).map(|item| row(java, item, shows_values));
    let mut sections = vec![
        Section::facts("summary", "Waste", summary).with_note(java.is_redacted().then(|| REDACTED.to_owned())),
        Section::table("waste", "By owner", &COLUMNS, items.collect()).with_note(more(
            count,
            waste.items.len() as u64,
            "rows",
        )),
        Section::table(
            "kinds",
            "By kind",
            &[SAVES, SHARE, COUNT, Label::both("kind", "Kind"), Label::both("fix", "Fix")],
            kinds.collect(),
        ),
    ];
    sections.extend(waste.outside_sections(java, count));
    sections
}
