//! What grew between two dumps, which may come from separate runs.

use std::cmp::Reverse;
use std::collections::BTreeSet;

use heapglass_report::{Label, Row, Section, Value};

use crate::census::{Amount, Census};
use crate::java::names;
use crate::rows::more;

/// Something in both dumps.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Change<'a> {
    /// The holder or class.
    pub name: &'a str,
    /// How much there was.
    pub before: Amount,
    /// How much there is.
    pub after: Amount,
}

impl Change<'_> {
    fn by(&self, figure: fn(&Amount) -> u64) -> i64 {
        figure(&self.after) as i64 - figure(&self.before) as i64
    }
}

/// What differs between two censuses.
#[derive(Clone, Debug)]
pub struct Diff<'a> {
    censuses: [&'a Census; 2],
    /// The holders that changed, the one that grew most first.
    pub holders: Vec<Change<'a>>,
    /// The classes that changed, by how much their own bytes did either way.
    pub classes: Vec<Change<'a>>,
}

impl<'a> Diff<'a> {
    /// Compares two censuses.
    pub fn new(before: &'a Census, after: &'a Census) -> Self {
        let changes = |names: BTreeSet<&'a String>, amount: fn(&Census, &str) -> Amount| -> Vec<Change<'a>> {
            let all =
                names.into_iter().map(|name| Change { name, before: amount(before, name), after: amount(after, name) });
            all.filter(|change| change.before != change.after).collect()
        };
        let mut holders = changes(before.holders.keys().chain(after.holders.keys()).collect(), Census::holder);
        let of_class = |census: &Census, name: &str| census.classes.get(name).copied().unwrap_or_default();
        let mut classes = changes(before.classes.keys().chain(after.classes.keys()).collect(), of_class);
        holders.sort_by_key(|change| Reverse(change.by(|it| it.retained_bytes)));
        classes.sort_by_key(|change| {
            Reverse((change.by(|it| it.shallow_bytes).abs(), change.by(|it| it.retained_bytes).abs()))
        });
        Self { censuses: [before, after], holders, classes }
    }

    /// The totals, then at most `count` holders and classes.
    pub fn sections(&self, count: usize) -> [Section; 3] {
        let [before, after] = self.censuses;
        let total = Change { name: "", before: before.total, after: after.total };
        let summary = vec![
            Label::both("shallow_bytes_before", "Before").is(Value::Bytes(total.before.shallow_bytes)),
            Label::both("shallow_bytes_after", "After").is(Value::Bytes(total.after.shallow_bytes)),
            Label::both("shallow_bytes_change", "Change").is(Value::BytesChange(total.by(|it| it.shallow_bytes))),
            Label::both("objects_change", "Objects").is(Value::CountChange(total.by(|it| it.count))),
        ];
        let retained_change = Label::both("retained_bytes_change", "Retained ±");
        let holder_columns = [
            retained_change,
            Label::both("retained_bytes", "Retained"),
            Label::both("count_change", "Entries ±"),
            Label::both("count", "Entries"),
            Label::key("class"),
            Label::key("holder"),
            Label::title("Holder"),
        ];
        let holder_row = |change: &Change<'_>| {
            let class =
                after.holders.get(change.name).or(before.holders.get(change.name)).map_or("", |held| &held.class);
            Row::new([
                Value::BytesChange(change.by(|it| it.retained_bytes)),
                Value::Bytes(change.after.retained_bytes),
                Value::CountChange(change.by(|it| it.count)),
                Value::Count(change.after.count),
                class.into(),
                change.name.into(),
                format!("{}, of {}", change.name, names::simple(class)).into(),
            ])
        };
        let class_columns = [
            Label::both("objects_change", "Objects ±"),
            Label::both("shallow_bytes_change", "Shallow ±"),
            retained_change,
            Label::both("objects", "Objects"),
            Label::key("shallow_bytes"),
            Label::key("retained_bytes"),
            Label::both("class", "Class"),
        ];
        let class_row = |change: &Change<'_>| {
            Row::new([
                Value::CountChange(change.by(|it| it.count)),
                Value::BytesChange(change.by(|it| it.shallow_bytes)),
                Value::BytesChange(change.by(|it| it.retained_bytes)),
                Value::Count(change.after.count),
                Value::Bytes(change.after.shallow_bytes),
                Value::Bytes(change.after.retained_bytes),
                change.name.into(),
            ])
        };
        [
            Section::facts("summary", "Reachable heap", summary),
            Section::table(
                "holders",
                "Holders, by growth",
                &holder_columns,
                self.holders.iter().take(count).map(holder_row).collect(),
            )
            .with_note(more(count, self.holders.len() as u64, "holders")),
            Section::table(
                "classes",
                "Classes, by change",
                &class_columns,
                self.classes.iter().take(count).map(class_row).collect(),
            )
            .with_note(more(count, self.classes.len() as u64, "classes")),
        ]
    }
}
