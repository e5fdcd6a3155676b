//! What changed through some dumps, which may come from separate runs.

use std::cmp::Reverse;
use std::collections::BTreeMap;

use heapglass_heap::{GroupTotals, ObjectId};
use heapglass_java::Java;

use crate::account::{Account, Key, Precision};
use crate::histogram::{Grouping, histogram};
use crate::series::{Census, Series};

/// A heap in figures, under names that are the same from run to run. It outlives the heap.
#[derive(Clone, Debug)]
pub struct Figures {
    /// The holders.
    pub census: Census,
    /// Classes of one name are added up.
    classes: BTreeMap<String, GroupTotals>,
    /// The object to show for each holding.
    pub objects: BTreeMap<Key, ObjectId>,
}

impl Figures {
    /// Counts a heap.
    pub fn of(java: &Java<'_>) -> Self {
        let (account, groups) = rayon::join(
            || Account::of(java, Precision::ForComparing),
            || histogram(java, java.tree().root(), Grouping::Name),
        );
        Self {
            census: Census::of(java, &account),
            classes: groups.into_iter().map(|group| (group.name, group.totals)).collect(),
            objects: account.holdings.iter().skip(1).map(|holding| (holding.key.clone(), holding.object())).collect(),
        }
    }
}

/// A class, or the whole heap, in the first dump and in the last.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Change {
    /// The class.
    pub name: String,
    /// How much there was.
    pub before: GroupTotals,
    /// How much there is.
    pub after: GroupTotals,
}

impl Change {
    /// By how much a figure has changed.
    pub fn by(&self, figure: fn(&GroupTotals) -> u64) -> i64 {
        figure(&self.after) as i64 - figure(&self.before) as i64
    }
}

/// Any two dumps differ by this much in many places, if only by the chance of a sample.
pub const SLIGHT_BYTES: i64 = 16 << 10;

/// What differs between some heaps.
#[derive(Clone, Debug)]
pub struct Diff {
    /// The reachable objects and their bytes.
    pub total: Change,
    /// The holders that changed, those that grew most first, then those that shrank most, and last the slight changes.
    pub holders: Series,
    /// The classes that changed, by how much their own bytes did either way.
    pub classes: Vec<Change>,
}

impl Diff {
    /// Compares at least one heap's figures, the earliest first.
    pub fn new(heaps: &[&Figures]) -> Self {
        let mut holders = Series::of(&heaps.iter().map(|heap| heap.census.clone()).collect::<Vec<_>>());
        holders.lines.retain(|line| line.amounts.iter().any(|amount| *amount != line.first()));
        holders.lines.sort_by_key(|line| {
            let change = line.change(|it| it.bytes + it.soft_bytes);
            (change.abs() < SLIGHT_BYTES, change < 0, Reverse(change.abs()))
        });

        let mut by_name = BTreeMap::<&str, Change>::new();
        for (name, &totals) in &heaps[0].classes {
            by_name.entry(name).or_default().before = totals;
        }
        for (name, &totals) in &heaps[heaps.len() - 1].classes {
            by_name.entry(name).or_default().after = totals;
        }
        let mut total = Change::default();
        for change in by_name.values() {
            for (sum, totals) in [(&mut total.before, change.before), (&mut total.after, change.after)] {
                sum.objects += totals.objects;
                sum.shallow_bytes += totals.shallow_bytes;
            }
        }
        by_name.retain(|_, change| change.before != change.after);
        let mut classes: Vec<Change> =
            by_name.into_iter().map(|(name, change)| Change { name: name.to_owned(), ..change }).collect();
        classes.sort_by_key(|change| {
            Reverse((change.by(|it| it.shallow_bytes).abs(), change.by(|it| it.retained_bytes).abs()))
        });
        Self { total, holders, classes }
    }
}
