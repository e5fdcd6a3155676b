//! What grew through two dumps or more.

use heapglass_java::{Subject, names};
use heapglass_memory::account::Amount;
use heapglass_memory::diff::{Change, Diff, SLIGHT_BYTES};
use heapglass_memory::series::Line;
use heapglass_report::{Column, Fact, Label, Section, Value};
use rustc_hash::FxHashMap;

use crate::rows::columns::RETAINED;
use crate::rows::{Listing, Row};

const RETAINED_CHANGE: Column = Label::both("retained_bytes_change", "Retained ±");

/// The totals, then at most `count` holders and classes.
pub fn sections(diff: &Diff, count: usize) -> Vec<Section> {
    vec![
        Section::facts("summary", "Reachable heap", facts(diff)),
        holders(diff, |_| None).first_rows("holders", count, "holders"),
        classes(diff, |_| None).first_rows("classes", count, "classes"),
    ]
}

pub(crate) fn facts(diff: &Diff) -> Vec<Fact> {
    let total = &diff.total;
    vec![
        Label::both("shallow_bytes_before", "Before").is(Value::Bytes(total.before.shallow_bytes)),
        Label::both("shallow_bytes_after", "After").is(Value::Bytes(total.after.shallow_bytes)),
        Label::both("shallow_bytes_change", "Change").is(Value::BytesChange(total.by(|it| it.shallow_bytes))),
        Label::both("objects_change", "Objects").is(Value::CountChange(total.by(|it| it.objects))),
    ]
}

pub(crate) fn holders(diff: &Diff, subject_of: impl Fn(&Line) -> Option<Subject>) -> Listing {
    let series = &diff.holders;
    let shown_if = |is_shown: bool, key, title| if is_shown { Label::both(key, title) } else { Label::key(key) };
    let is_series = series.lines.first().is_some_and(|line| line.amounts.len() > 2);
    let has_native = series.lines.iter().any(|line| line.change(|it| it.native_bytes) != 0);
    let columns = [
        RETAINED_CHANGE,
        RETAINED,
        Label::both("count_change", "Entries ±"),
        Label::both("count", "Entries"),
        Label::key("class"),
        Label::key("holder"),
        Label::key("within"),
        shown_if(has_native, "native_bytes_change", "Outside ±"),
        Label::key("growth_bytes_per_second"),
        shown_if(is_series, "course", "Course"),
        Label::title("Holder"),
    ];
    let mut namesakes = FxHashMap::<&str, usize>::default();
    series.lines.iter().for_each(|line| *namesakes.entry(&line.main.name).or_default() += 1);
    let retained = |amount: &Amount| amount.bytes + amount.soft_bytes;
    let row = |line: &Line| {
        let name = line.main.name.as_str();
        let within = line.main.above.first();
        let text = match within.filter(|_| namesakes[name] > 1) {
            _ if line.is_rest() => name.to_owned(),
            Some(outer) => format!("{name} in {outer}, of {}", names::simple(&line.class)),
            None => format!("{name}, of {}", names::simple(&line.class)),
        };
        let least_growth = (line.last().memory_bytes() / 20).max(SLIGHT_BYTES.unsigned_abs());
        let course = series.course(line, Amount::memory_bytes, least_growth);
        Row::new([
            Value::BytesChange(line.change(retained)),
            Value::Bytes(retained(&line.last())),
            Value::CountChange(line.change(|it| it.entries)),
            Value::Count(line.last().entries),
            line.class.as_str().into(),
            name.into(),
            within.map(String::as_str).into(),
            Value::BytesChange(line.change(|it| it.native_bytes)),
            series.rate(line, Amount::memory_bytes).map(Value::Rate).into(),
            course.name().into(),
            text.into(),
        ])
        .about(subject_of(line))
    };
    Listing::new("Holders, by growth", &columns, series.lines.iter().map(row))
        .if_empty("No holder changed between the dumps.")
}

pub(crate) fn classes(diff: &Diff, subject_of: impl Fn(&Change) -> Option<Subject>) -> Listing {
    let columns = [
        Label::both("objects_change", "Objects ±"),
        Label::both("shallow_bytes_change", "Shallow ±"),
        RETAINED_CHANGE,
        Label::both("objects", "Objects"),
        Label::key("shallow_bytes"),
        Label::key("retained_bytes"),
        Label::both("class", "Class"),
    ];
    let row = |change: &Change| {
        Row::new([
            Value::CountChange(change.by(|it| it.objects)),
            Value::BytesChange(change.by(|it| it.shallow_bytes)),
            Value::BytesChange(change.by(|it| it.retained_bytes)),
            Value::Count(change.after.objects),
            Value::Bytes(change.after.shallow_bytes),
            Value::Bytes(change.after.retained_bytes),
            change.name.as_str().into(),
        ])
        .about(subject_of(change))
    };
    Listing::new("Classes, by change", &columns, diff.classes.iter().map(row))
        .if_empty("Every class has the same objects and bytes in both dumps.")
}
