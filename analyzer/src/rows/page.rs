//! A stretch of a long list, in its own order or in one that the user asks for.

use heapglass_heap::Progress;
use rayon::prelude::*;

use super::arrange::{Filter, Sort, SortKey};
use super::{Below, Query, Row};

/// So many rows are made, judged and dropped at a time.
const BATCH_ROWS: usize = 1 << 16;

/// The stretch of a query's answer that is asked for, and for whom.
#[derive(Clone, Copy)]
pub(crate) struct Page<'a> {
    /// What to ask for the rest. A report asks nothing.
    pub query: Option<&'a Query>,
    pub skip: usize,
    pub end: usize,
    /// Whether the content of strings and arrays may be shown, which may be secret.
    pub shows_values: bool,
    pub order: Option<&'a Order<'a>>,
}

/// A filter and an order that the user has chosen.
pub(crate) struct Order<'a> {
    pub filter: Filter,
    pub sort: Option<Sort>,
    pub progress: &'a dyn Progress,
}

impl Page<'_> {
    /// The first `count` rows.
    pub fn first(count: usize, shows_values: bool) -> Self {
        Self { query: None, skip: 0, end: count, shows_values, order: None }
    }

    /// Makes a row stand for all that follows the page.
    pub fn rest(self, row: Row) -> Row {
        Row { below: self.query.map_or(Below::Nothing, |query| Below::More(query.clone(), self.end)), ..row }
    }

    /// The page of a list of `count` rows, and how many rows pass the filter. If the work is cancelled, some are missing.
    pub fn rows(self, count: usize, row_at: impl Fn(usize) -> Row + Sync) -> (Vec<Row>, u64) {
        let Some(Order { filter, sort, progress }) = self.order else {
            return ((self.skip..self.end.min(count)).map(row_at).collect(), count as u64);
        };
        progress.begin("Sorting", count as u64);
        let mut best: Vec<(Option<SortKey>, usize)> = Vec::new();
        let mut passed = 0;
        for start in (0..count).step_by(BATCH_ROWS).take_while(|&start| progress.step(start as u64).is_ok()) {
            let before = best.len();
            best.par_extend((start..count.min(start + BATCH_ROWS)).into_par_iter().filter_map(|index| {
                let cells = row_at(index).cells;
                filter.admits(&cells).then(|| (sort.map(|sort| SortKey::of(&cells[sort.column])), index))
            }));
            passed += (best.len() - before) as u64;
            if let Some(sort) = sort {
                best.par_sort_by(|(one, _), (other, _)| match (one, other) {
                    (Some(one), Some(other)) => one.order(other, sort.descending),
                    _ => std::cmp::Ordering::Equal,
                });
            }
            best.truncate(self.end);
        }
        (best.into_iter().skip(self.skip).map(|(_, index)| row_at(index)).collect(), passed)
    }

    /// How many of a list's first rows are needed for the page.
    pub fn needed(self) -> usize {
        if self.order.is_some() { usize::MAX } else { self.end }
    }
}
