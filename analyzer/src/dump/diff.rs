//! What grew between two dumps.

use heapglass_java::{Subject, names};
use heapglass_memory::diff::{Change, Diff};
use heapglass_report::{Column, Fact, Label, Section, Value};

use crate::rows::columns::RETAINED;
use crate::rows::{Listing, Row};

const RETAINED_CHANGE: Column = Label::both("retained_bytes_change", "Retained ±");

/// The totals, then at most `count` holders and classes.
pub fn sections(diff: &Diff<'_>, count: usize) -> Vec<Section> {
    vec![
        Section::facts("summary", "Reachable heap", facts(diff)),
        holders(diff, |_| None).first_rows("holders", count, "holders"),
        classes(diff, |_| None).first_rows("classes", count, "classes"),
    ]
}

pub(crate) fn facts(diff: &Diff<'_>) -> Vec<Fact> {
    let total = Change { name: "", before: diff.before.total, after: diff.after.total };
    vec![
        Label::both("shallow_bytes_before", "Before").is(Value::Bytes(total.before.shallow_bytes)),
        Label::both("shallow_bytes_after", "After").is(Value::Bytes(total.after.shallow_bytes)),
        Label::both("shallow_bytes_change", "Change").is(Value::BytesChange(total.by(|it| it.shallow_bytes))),
        Label::both("objects_change", "Objects").is(Value::CountChange(total.by(|it| it.count))),
    ]
}

pub(crate) fn holders(diff: &Diff<'_>, subject_of: impl Fn(&Change<'_>) -> Option<Subject>) -> Listing {
    let Diff { before, after, .. } = diff;
    let columns = [
        RETAINED_CHANGE,
        RETAINED,
        Label::both("count_change", "Entries ±"),
        Label::both("count", "Entries"),
        Label::key("class"),
        Label::key("holder"),
        Label::title("Holder"),
    ];
    let row = |change: &Change<'_>| {
        let class = after.holders.get(change.name).or(before.holders.get(change.name)).map_or("", |held| &held.class);
        Row::new([
            Value::BytesChange(change.by(|it| it.retained_bytes)),
            Value::Bytes(change.after.retained_bytes),
            Value::CountChange(change.by(|it| it.count)),
            Value::Count(change.after.count),
            class.into(),
            change.name.into(),
            format!("{}, of {}", change.name, names::simple(class)).into(),
        ])
        .about(subject_of(change))
    };
    Listing::new("Holders, by growth", &columns, diff.holders.iter().map(row))
        .if_empty("No sizeable collection changed between the two dumps.")
}

pub(crate) fn classes(diff: &Diff<'_>, subject_of: impl Fn(&Change<'_>) -> Option<Subject>) -> Listing {
    let columns = [
        Label::both("objects_change", "Objects ±"),
        Label::both("shallow_bytes_change", "Shallow ±"),
        RETAINED_CHANGE,
        Label::both("objects", "Objects"),
        Label::key("shallow_bytes"),
        Label::key("retained_bytes"),
        Label::both("class", "Class"),
    ];
    let row = |change: &Change<'_>| {
        Row::new([
            Value::CountChange(change.by(|it| it.count)),
            Value::BytesChange(change.by(|it| it.shallow_bytes)),
            Value::BytesChange(change.by(|it| it.retained_bytes)),
            Value::Count(change.after.count),
            Value::Bytes(change.after.shallow_bytes),
            Value::Bytes(change.after.retained_bytes),
            change.name.into(),
        ])
        .about(subject_of(change))
    };
    Listing::new("Classes, by change", &columns, diff.classes.iter().map(row))
        .if_empty("Every class has the same objects and bytes in both dumps.")
}
