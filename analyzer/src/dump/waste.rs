//! Wasted memory, and what buffers and references hold.

use std::cmp::Reverse;
use std::collections::BTreeMap;

use heapglass_java::{Java, Subject, names};
use heapglass_memory::waste::outside::Held;
use heapglass_memory::waste::{Item, Kind, Waste};
use heapglass_report::{Column, Label, Section, Value, more};

use crate::rows::columns::{ADDRESS, CLASS_KEY, SHARE};
use crate::rows::object::address;
use crate::rows::{Listing, Row};

const BUFFERS: &str = "Outside the heap, in buffers";
const REFERENCES: &str = "Kept only by references that are not strong";
const SAVES: Column = Label::both("saved_bytes", "Saves");
const COUNT: Column = Label::both("count", "Count");
/// What to tell of a redacted dump.
const REDACTED: &str = "The dump is redacted, so the content of strings and primitive arrays is not judged.";

/// The columns of [`row`].
const COLUMNS: [Column; 10] = [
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
fn row(java: &Java<'_>, item: &Item, shows_values: bool) -> Row {
    let (kind, fix) = item.kind.describe();
    let class = &java.classes()[java.as_class(item.example).unwrap_or(java.class_id(item.example))].name;
    let is_of_values = matches!(item.kind, Kind::DuplicateStrings | Kind::DuplicateArrays);
    let value = (shows_values && is_of_values).then(|| java.preview(java.reference_to(Some(item.example)), 80));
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
    .about(Subject::of(java, item.example))
}

/// The first `count` items, the totals by kind with their fixes, and what is outside.
pub fn sections(java: &Java<'_>, waste: &Waste, count: usize, shows_values: bool) -> Vec<Section> {
    let mut kinds = BTreeMap::<Kind, (u64, u64)>::new();
    for item in &waste.items {
        let (bytes, objects) = kinds.entry(item.kind).or_default();
        *bytes += item.bytes;
        *objects += item.count;
    }
    let mut kinds: Vec<_> = kinds.into_iter().collect();
    kinds.sort_by_key(|(_, (bytes, _))| Reverse(*bytes));
    let total = kinds.iter().map(|(_, (bytes, _))| bytes).sum();
    let live = java.live_bytes();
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
    vec![
        Section::facts("summary", "Waste", summary).with_note(java.is_redacted().then(|| REDACTED.to_owned())),
        Listing::new("By owner", &COLUMNS, items).section("waste").with_note(more(
            count,
            waste.items.len() as u64,
            "rows",
        )),
        Listing::new("By kind", &[SAVES, SHARE, COUNT, Label::both("kind", "Kind"), Label::both("fix", "Fix")], kinds)
            .section("kinds"),
        outside(java, BUFFERS, &waste.buffers).first_rows("buffers", count, "owners"),
        outside(java, REFERENCES, &waste.references).first_rows("references", count, "owners"),
    ]
}

/// Below each item is its fix. What buffers and references hold is no waste, so its rows save nothing.
pub(super) fn listing(java: &Java<'_>, waste: &Waste) -> Listing {
    let remark = |text| Row::remark(COLUMNS.len(), text);
    let mut rows = Vec::new();
    for (title, all) in [(BUFFERS, &waste.buffers), (REFERENCES, &waste.references)] {
        let row = |held: &Held| {
            remark(format!("{} · {} · {}", Value::Bytes(held.bytes), held.kind, held.owner))
                .about(held.example.map(Subject::Object))
        };
        if !all.is_empty() {
            let title = format!("{title}: {}", Value::Bytes(all.iter().map(|held| held.bytes).sum()));
            rows.push(remark(title).with_children(all.iter().map(row).collect()).closed());
        }
    }
    for item in &waste.items {
        rows.push(row(java, item, true).with_children(vec![remark(item.kind.describe().1.to_owned())]).closed());
    }
    let note = if java.is_redacted() {
        REDACTED
    } else {
        "What a change to each field would save. Open a row for the change."
    };
    Listing { summed: &["saved_bytes"], ..Listing::new("Waste", &COLUMNS, rows).noting(note) }
}

fn outside(java: &Java<'_>, title: &str, all: &[Held]) -> Listing {
    let columns = [
        Label::both("bytes", "Bytes"),
        COUNT,
        ADDRESS,
        Label::key("kind"),
        Label::key("owner"),
        Label::title("Kind and owner"),
    ];
    let row = |Held { kind, owner, count, bytes, example }: &Held| {
        Row::new([
            Value::Bytes(*bytes),
            example.map(|_| Value::Count(*count)).into(),
            example.map(|example| address(java, example)).into(),
            (*kind).into(),
            owner.as_str().into(),
            format!("{kind} · {owner}").into(),
        ])
    };
    Listing::new(title, &columns, all.iter().map(row))
}
