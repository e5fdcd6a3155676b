//! A listing as a tree: the flat list of its rows in sight, whose children are fetched when they are opened.

use std::borrow::Cow;
use std::collections::HashSet;
use std::sync::Arc;

use egui::Ui;
use heapglass::browse::{Sort, arrange};
use heapglass::java::Subject;
use heapglass::report::{Value, write_csv};
use heapglass::rows::{Below, Listing, Query, Row};

use super::table::{self, Fit, Fold, Gesture, Line, Table, TableState};
use crate::jobs::{Derived, Jobs, Task};
use crate::save::Export;

/// Rows that are on their way.
pub type Load = Task<Vec<Arc<Row>>>;

/// What a tree needs from the view that it is in.
pub trait Host {
    fn jobs(&self) -> &Jobs;

    /// Starts on a query's answer from a row on, in the columns of `parent`; none where listings have no queries.
    fn fetch(&self, _query: Query, _skip: usize, _parent: Arc<Listing>) -> Option<Load> {
        None
    }

    /// Adds to the context menu of a row.
    fn menu(&mut self, _ui: &mut Ui, _subject: Subject) {}

    /// Tells the user why rows did not come.
    fn complain(&mut self, _cause: String) {}
}

impl Host for Jobs {
    fn jobs(&self) -> &Jobs {
        self
    }
}

#[derive(Clone, Debug)]
struct Branch {
    item: Arc<Row>,
    depth: usize,
    is_open: bool,
}

/// The top rows that pass the filter, and what they add up to.
#[derive(Debug)]
struct Arranged {
    branches: Vec<Branch>,
    count: usize,
    sums: Vec<String>,
}

#[derive(Debug)]
pub struct Tree {
    pub listing: Arc<Listing>,
    pub filter: String,
    shown: Arranged,
    is_flat: bool,
    grid: Option<Vec<(f32, bool)>>,
    table: TableState,
    /// Holds what was shown before, once its value has been swapped in.
    arranging: Derived<(String, Option<Sort>), Arranged>,
    loads: Vec<(Arc<Row>, Load)>,
}

fn add_branches(branches: &mut Vec<Branch>, rows: impl IntoIterator<Item = Arc<Row>>, depth: usize) {
    for item in rows {
        branches.push(Branch { item: Arc::clone(&item), depth, is_open: item.is_open });
        if item.is_open {
            add_branches(branches, item.children().iter().cloned(), depth + 1);
        }
    }
}

/// The rows that pass a filter, in order, and the sums of the listing's columns over them.
fn arranged(listing: &Listing, rows: &[Arc<Row>], filter: &str, sort: Option<Sort>) -> Result<Arranged, String> {
    let cells = |row: u32| Cow::Borrowed(&rows[row as usize].cells[..]);
    let arrangement =
        arrange((0..rows.len() as u32).collect(), cells, (&listing.columns, listing.summed), filter, sort)?;
    let sums = listing.columns.iter().zip(&arrangement.sums).filter(|(_, sum)| **sum != Value::None);
    let sums = sums.map(|(column, sum)| format!("{sum} {}", column.title.unwrap_or_default().to_lowercase())).collect();
    let mut branches = Vec::new();
    add_branches(&mut branches, arrangement.order.iter().map(|&row| Arc::clone(&rows[row as usize])), 0);
    let mut count = arrangement.order.len();
    if !filter.is_empty() {
        // A row that does not pass is shown, after those that do, if one that is known to be below it passes.
        let passed: HashSet<_> = arrangement.order.iter().map(|&row| row as usize).collect();
        for (_, item) in
            rows.iter().enumerate().filter(|(row, item)| !item.children().is_empty() && !passed.contains(row))
        {
            let below = arranged(listing, item.children(), filter, sort)?.branches;
            if !below.is_empty() {
                count += 1;
                branches.push(Branch { item: Arc::clone(item), depth: 0, is_open: true });
                branches.extend(below.into_iter().map(|branch| Branch { depth: branch.depth + 1, ..branch }));
            }
        }
    }
    Ok(Arranged { branches, count, sums })
}

impl Tree {
    /// This takes time in proportion to the rows, so a long listing's tree is made on a worker.
    pub fn new(listing: Listing) -> Self {
        let shown = arranged(&listing, &listing.rows, "", None).expect("no filter, no error");
        let is_flat = listing.rows.iter().all(|item| matches!(item.below, Below::Nothing));
        let (filter, table, arranging, loads) = Default::default();
        let first_rows: Vec<_> = listing.rows.iter().take(200).map(|item| &item.cells[..]).collect();
        let grid = listing.is_grid.then(|| table::grid_columns(&listing.columns, &first_rows));
        Self { listing: Arc::new(listing), grid, filter, shown, is_flat, table, arranging, loads }
    }

    /// The cell of the cursor's row in the column of the last click.
    pub fn clicked_cell(&self) -> Option<&Value> {
        self.shown.branches.get(self.table.cursor?)?.item.cells.get(self.table.clicked_column?)
    }

    /// Whether rows can be sorted and filtered.
    pub fn is_arrangeable(&self) -> bool {
        self.listing.is_whole() && self.listing.rows.len() > 1
    }

    /// Moves the cursor to the first row about a subject, opening known rows on the way.
    pub fn reveal(&mut self, subject: Subject) {
        fn holds(item: &Row, subject: Subject) -> bool {
            item.subject == Some(subject) || item.children().iter().any(|it| holds(it, subject))
        }
        let mut from = 0;
        while let Some(row) =
            (from..self.shown.branches.len()).find(|&row| holds(&self.shown.branches[row].item, subject))
        {
            let Branch { item, is_open, .. } = self.shown.branches[row].clone();
            if item.subject == Some(subject) {
                return self.table.move_to(row);
            } else if !is_open {
                self.insert(row, item.children());
            }
            from = row + 1;
        }
    }

    /// Shows the tree and, unless it is inline, its footer. Gives what was done to a row with a subject.
    pub fn show(&mut self, ui: &mut Ui, name: &str, fit: Fit, host: &mut dyn Host) -> Option<(Subject, Gesture)> {
        self.catch_up(host);
        let gesture = match fit {
            Fit::Inline => super::card_frame(ui).show(ui, |ui| self.table(ui, name, fit, host)).inner,
            Fit::Main => table::boxed(ui, 20.0, |ui| self.table(ui, name, fit, host)),
            Fit::Side => self.table(ui, name, fit, host),
        };
        if fit == Fit::Main && self.listing.is_whole() {
            table::footer(ui, (self.shown.count, self.listing.rows.len()), &self.shown.sums);
        }
        let (row, gesture) = gesture?;
        ui.ctx().request_repaint();
        let (row, gesture) = self.obey(row, gesture, host)?;
        Some((self.shown.branches[row].item.subject?, gesture))
    }

    fn table(&mut self, ui: &mut Ui, name: &str, fit: Fit, host: &mut dyn Host) -> Option<(usize, Gesture)> {
        let emptiness = match self.arranging.failure() {
            Some(cause) => Some((cause, "For example: HashMap -Node objects>1000")),
            None if self.listing.rows.is_empty() => Some((self.listing.note.unwrap_or("There is nothing here."), "")),
            None if self.shown.branches.is_empty() => Some(("No row passes the filter.", "Esc clears it.")),
            None => None,
        };
        if let Some((cause, remedy)) = emptiness {
            super::empty_state(ui, cause, remedy);
            return None;
        }
        let is_sortable = fit != Fit::Side && self.is_arrangeable();
        let branches = &self.shown.branches;
        let line = |row: usize| {
            let Branch { item, depth, is_open } = &branches[row];
            let fold = match item.below {
                _ if self.is_flat => Fold::Flat,
                _ if self
                    .loads
                    .iter()
                    .any(|(it, task)| Arc::ptr_eq(it, item) && task.watch.started.elapsed() >= Jobs::TICK / 2) =>
                {
                    Fold::Loading
                }
                Below::Nothing => Fold::Leaf,
                Below::More(..) => Fold::More,
                _ if *is_open => Fold::Open,
                _ => Fold::Closed,
            };
            Line { cells: Cow::Borrowed(&item.cells), depth: *depth, fold }
        };
        let menu =
            &mut |ui: &mut Ui, row: usize| branches[row].item.subject.into_iter().for_each(|it| host.menu(ui, it));
        Table {
            name,
            columns: &self.listing.columns,
            count: branches.len(),
            line: &line,
            menu,
            grid: self.grid.as_deref(),
            is_sortable,
            fit,
        }
        .show(ui, &mut self.table)
    }

    /// Takes in a new order of rows, and children that have come.
    fn catch_up(&mut self, host: &mut dyn Host) {
        let key = (self.filter.trim().to_owned(), self.table.sort);
        let is_untouched = key == Default::default() && self.arranging.outcome().is_none();
        let start = || {
            let listing = Arc::clone(&self.listing);
            let (filter, sort) = key.clone();
            host.jobs()
                .start("Sorting", move |_| arranged(&listing, &listing.rows, &filter, sort).map_err(anyhow::Error::msg))
        };
        if !is_untouched
            && self.arranging.follow(&key, start)
            && let Some(Ok(new)) = self.arranging.outcome()
        {
            std::mem::swap(&mut self.shown, new);
            host.jobs().discard(std::mem::take(&mut new.branches));
            self.table.cursor = None;
            self.table.wanted = Some(0);
            self.loads.clear();
        }

        let mut ended = Vec::new();
        self.loads.retain(|(item, task)| task.poll().map(|outcome| ended.push((Arc::clone(item), outcome))).is_none());
        for (item, outcome) in ended {
            let Some(row) = self.shown.branches.iter().position(|branch| Arc::ptr_eq(&branch.item, &item)) else {
                continue;
            };
            match outcome {
                Ok(rows) => self.insert(row, &rows),
                Err(cause) => host.complain(cause),
            }
        }
    }

    /// Puts rows below a row, or in its place if it only stood for them.
    fn insert(&mut self, row: usize, rows: &[Arc<Row>]) {
        let parent = &mut self.shown.branches[row];
        let mut new = Vec::new();
        let start = if matches!(parent.item.below, Below::More(..)) { row } else { row + 1 };
        parent.is_open = true;
        add_branches(&mut new, rows.iter().cloned(), parent.depth + start - row);
        let added = new.len();
        self.shown.branches.splice(start..=row, new);
        self.table.cursor =
            self.table.cursor.map(|cursor| if cursor > row { cursor + added + start - row - 1 } else { cursor });
    }

    /// Opens and closes rows. Gives back any gesture that is for the view.
    fn obey(&mut self, row: usize, gesture: Gesture, host: &dyn Host) -> Option<(usize, Gesture)> {
        let Branch { item, depth, is_open } = self.shown.branches[row].clone();
        match gesture {
            Gesture::Click | Gesture::Reach => return Some((row, gesture)),
            Gesture::Open if item.subject.is_some() => return Some((row, gesture)),
            Gesture::Expand if is_open => {
                let child =
                    Some(row + 1).filter(|&next| self.shown.branches.get(next).is_some_and(|it| it.depth > depth))?;
                self.table.move_to(child);
                return Some((child, Gesture::Reach));
            }
            Gesture::Collapse if !is_open => {
                let parent = self.shown.branches[..row].iter().rposition(|branch| branch.depth < depth)?;
                self.table.move_to(parent);
                return Some((parent, Gesture::Reach));
            }
            _ if is_open => self.close(row),
            _ => self.open(row, item, host),
        }
        None
    }

    fn close(&mut self, row: usize) {
        let branches = &mut self.shown.branches;
        let below = branches[row + 1..].iter().take_while(|branch| branch.depth > branches[row].depth).count();
        branches[row].is_open = false;
        branches.drain(row + 1..=row + below);
        self.table.cursor =
            self.table.cursor.map(|cursor| if cursor > row { cursor.saturating_sub(below).max(row) } else { cursor });
    }

    fn open(&mut self, row: usize, item: Arc<Row>, host: &dyn Host) {
        if self.loads.iter().any(|(loading, _)| Arc::ptr_eq(loading, &item)) {
            return;
        }
        let task = match &item.below {
            Below::Nothing => None,
            Below::Known(rows) if self.table.sort.is_none() => return self.insert(row, rows),
            Below::Known(rows) => {
                let listing = Arc::clone(&self.listing);
                let rows = rows.clone();
                let sort = self.table.sort;
                Some(host.jobs().start("Sorting", move |_| {
                    let branches = arranged(&listing, &rows, "", sort).map_err(anyhow::Error::msg)?.branches;
                    Ok(branches.into_iter().filter(|branch| branch.depth == 0).map(|branch| branch.item).collect())
                }))
            }
            Below::Ask(query) => host.fetch(query.clone(), 0, Arc::clone(&self.listing)),
            Below::More(query, skip) => host.fetch(query.clone(), *skip, Arc::clone(&self.listing)),
        };
        self.loads.extend(task.map(|task| (item, task)));
    }

    /// The rows as they are shown, with exact values.
    pub fn csv(&self, name: &str) -> Export {
        let listing = Arc::clone(&self.listing);
        let branches = self.shown.branches.clone();
        let is_flat = self.is_flat;
        Export::new(format!("{}.csv", name.to_lowercase().replace(' ', "-")), move |out| {
            let keyed = || listing.columns.iter().enumerate().filter_map(|(at, column)| Some((at, column.key?)));
            let keys: Vec<_> = keyed().map(|(_, key)| key).chain((!is_flat).then_some("depth")).collect();
            let cells = |Branch { item, depth, .. }: &Branch| {
                keyed()
                    .map(|(at, _)| item.cells[at].clone())
                    .chain((!is_flat).then_some(Value::Count(*depth as u64)))
                    .collect()
            };
            Ok(write_csv(&keys, branches.iter().map(cells), out)?)
        })
    }
}
