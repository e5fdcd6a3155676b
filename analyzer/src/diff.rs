//! What grew between two dumps, which may come from separate runs.

use std::cmp::Reverse;
use std::collections::{BTreeMap, BTreeSet};

use heapglass_heap::ObjectId;
use heapglass_report::{Label, Row, Section, Value};

use crate::histogram::{Grouping, histogram};
use crate::holdings::holdings;
use crate::java::{Java, names};
use crate::leaks::thread_local;
use crate::rows::more;

/// How much there is of something.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Amount {
    /// Objects of a class, or entries of a holder.
    pub count: u64,
    /// A class's own bytes.
    pub shallow_bytes: u64,
    /// What it retains.
    pub retained_bytes: u64,
}

/// What one holder holds.
#[derive(Clone, Debug)]
pub struct Held {
    /// How much.
    pub amount: Amount,
    /// The class that it holds most of.
    pub class: String,
    /// Its biggest container or value, in the heap that was counted.
    pub object: Option<ObjectId>,
}

/// A heap in figures, under names that are the same from run to run. It outlives the heap.
#[derive(Clone, Debug, Default)]
pub struct Census {
    /// Reachable objects and their bytes.
    pub total: Amount,
    /// By [`names::without_numbers`] of the holder.
    pub holders: BTreeMap<String, Held>,
    /// By class. Classes of one name are added up.
    pub classes: BTreeMap<String, Amount>,
}

impl Census {
    /// Counts a heap. Holders of less than 16 KiB or a 5,000th of it are left out.
    pub fn of(java: &Java<'_>) -> Self {
        let (tree, mut census) = (java.tree(), Self::default());
        census.total = Amount {
            count: tree.retained_objects(tree.root()),
            shallow_bytes: java.live_bytes(),
            retained_bytes: java.live_bytes(),
        };
        let mut add = |holder: &str, count, retained_bytes, class, object| {
            let held = census.holders.entry(names::without_numbers(holder));
            held.or_insert(Held { amount: Amount::default(), class, object }).amount.add(Amount {
                count,
                shallow_bytes: 0,
                retained_bytes,
            });
        };
        let (least_bytes, groups) = (Self::least_bytes(java), thread_local::groups(java));
        let mut values: Vec<_> = groups.iter().flat_map(|group| &group.values).map(|value| value.node).collect();
        values.sort_unstable();
        for group in groups.iter().filter(|group| group.bytes >= least_bytes) {
            add(
                &group.holder.name,
                group.values.len() as u64,
                group.bytes,
                group.class(java),
                group.values.first().map(|it| it.object),
            );
        }
        for mut holding in holdings(java, least_bytes) {
            // What a thread-local holds is counted under its own field, not under each thread.
            holding.gatherings.retain(|it| !thread_local::is_inside(java, it, &values));
            if !holding.gatherings.is_empty() {
                add(
                    &holding.holder.name,
                    holding.entries(),
                    holding.bytes(),
                    holding.class(java),
                    Some(holding.main().object),
                );
            }
        }
        for group in histogram(java, tree.root(), Grouping::Name) {
            let totals = group.totals;
            let amount = Amount {
                count: totals.objects,
                shallow_bytes: totals.shallow_bytes,
                retained_bytes: totals.retained_bytes,
            };
            census.classes.insert(group.name, amount);
        }
        census
    }

    pub(crate) fn least_bytes(java: &Java<'_>) -> u64 {
        (java.live_bytes() / 5000).max(16 << 10)
    }

    /// What a holder held; nothing if it was too small to be counted.
    pub fn holder(&self, name: &str) -> Amount {
        self.holders.get(&names::without_numbers(name)).map(|held| held.amount).unwrap_or_default()
    }
}

impl Amount {
    fn add(&mut self, other: Self) {
        self.count += other.count;
        self.shallow_bytes += other.shallow_bytes;
        self.retained_bytes += other.retained_bytes;
    }
}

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
