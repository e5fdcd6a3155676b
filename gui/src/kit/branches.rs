//! The rows of a tree that are in sight, after a filter and in an order.

use std::borrow::Cow;
use std::sync::Arc;

use anyhow::{Error, Result};
use heapglass::heap::Progress;
use heapglass::report::Value;
use heapglass::rows::{Below, Listing, Query, Row, Sort, arrange};

/// Gives a query's answer from a row on. It is for a worker to call.
pub type Asker = Box<dyn Fn(&Query, usize, &dyn Progress) -> Result<Listing> + Send>;

/// Rows that the user has opened, with the children that came for them.
pub type Fetched = Vec<(Arc<Row>, Arc<[Arc<Row>]>)>;

#[derive(Clone, Debug)]
pub struct Branch {
    pub row: Arc<Row>,
    pub depth: usize,
    pub is_open: bool,
}

/// The top rows that pass the filter, and what they add up to.
#[derive(Debug)]
pub struct Arranged {
    pub branches: Vec<Branch>,
    pub count: usize,
    pub sums: Vec<String>,
    /// Their numbers among all the top rows.
    passed: Vec<u32>,
}

pub fn add_branches(branches: &mut Vec<Branch>, rows: impl IntoIterator<Item = Arc<Row>>, depth: usize) {
    for row in rows {
        branches.push(Branch { row: Arc::clone(&row), depth, is_open: row.is_open });
        if row.is_open {
            add_branches(branches, row.children().iter().cloned(), depth + 1);
        }
    }
}

/// The rows that pass a filter, in order, and the sums of the listing's columns over them.
pub fn arranged(listing: &Listing, rows: &[Arc<Row>], filter: &str, sort: Option<Sort>) -> Result<Arranged> {
    let cells = |index: u32| Cow::Borrowed(&rows[index as usize].cells[..]);
    let all = (0..rows.len() as u32).collect();
    let arrangement = arrange(all, cells, (&listing.columns, listing.summed), filter, sort).map_err(Error::msg)?;
    let sums = listing.columns.iter().zip(&arrangement.sums).filter(|(_, sum)| **sum != Value::None);
    let sums = sums.map(|(column, sum)| format!("{sum} {}", column.title.unwrap_or_default().to_lowercase())).collect();
    let mut branches = Vec::new();
    add_branches(&mut branches, arrangement.order.iter().map(|&index| Arc::clone(&rows[index as usize])), 0);
    Ok(Arranged { branches, count: arrangement.order.len(), sums, passed: arrangement.order })
}

/// Filters every level of a tree that has been opened, with the rows that its long lists have not shown yet.
pub struct Arranger {
    pub listing: Arc<Listing>,
    pub fetched: Fetched,
    pub ask: Option<Asker>,
    pub filter: String,
    pub sort: Option<Sort>,
}

impl Arranger {
    /// First come the rows that fail the filter but have one below them that passes, and then those that pass.
    pub fn run(&self, progress: &dyn Progress) -> Result<Arranged> {
        self.level(&self.listing.rows, self.sort, progress)
    }

    fn level(&self, rows: &[Arc<Row>], sort: Option<Sort>, progress: &dyn Progress) -> Result<Arranged> {
        let mut level = arranged(&self.listing, rows, &self.filter, sort)?;
        let mut has_passed = vec![false; rows.len()];
        for &index in &level.passed {
            has_passed[index as usize] = true;
        }
        // Only the analyser has all the rows of a long list.
        if let (Some(Below::More(query, _)), Some(ask)) = (rows.last().map(|row| &row.below), &self.ask)
            && (sort.is_some() || !self.filter.is_empty())
        {
            let query = query.clone().arranged(&self.filter, sort).map_err(Error::msg)?;
            level = arranged(&self.listing, &ask(&query, 0, progress)?.rows_in(&self.listing.columns), "", None)?;
        }
        let mut groups = Vec::new();
        for (row, _) in
            rows.iter().zip(has_passed).filter(|(row, has_passed)| !has_passed && !self.children(row).is_empty())
        {
            let below = self.level(self.children(row), self.sort.filter(|_| !row.keeps_order), progress)?.branches;
            if !below.is_empty() {
                level.count += 1;
                groups.push(Branch { row: Arc::clone(row), depth: 0, is_open: true });
                groups.extend(below.into_iter().map(|branch| Branch { depth: branch.depth + 1, ..branch }));
            }
        }
        level.branches.splice(..0, groups);
        Ok(level)
    }

    fn children<'a>(&'a self, row: &'a Arc<Row>) -> &'a [Arc<Row>] {
        let fetched = self.fetched.iter().find(|(parent, _)| Arc::ptr_eq(parent, row));
        fetched.map_or(row.children(), |(_, children)| children)
    }
}
