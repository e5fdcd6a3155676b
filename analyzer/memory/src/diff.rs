//! What grew between two dumps, which may come from separate runs.

use std::cmp::Reverse;
use std::collections::BTreeSet;

use crate::census::{Amount, Census};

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
    /// By how much a figure has changed.
    pub fn by(&self, figure: fn(&Amount) -> u64) -> i64 {
        figure(&self.after) as i64 - figure(&self.before) as i64
    }
}

/// What differs between two censuses.
#[derive(Clone, Debug)]
pub struct Diff<'a> {
    /// The earlier heap.
    pub before: &'a Census,
    /// The later one.
    pub after: &'a Census,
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
        Self { before, after, holders, classes }
    }
}
