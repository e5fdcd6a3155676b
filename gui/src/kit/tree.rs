//! A listing as a tree: the flat list of its rows in sight, whose children are fetched when they are opened.

use std::borrow::Cow;
use std::sync::Arc;

use egui::Ui;
use heapglass::java::Subject;
use heapglass::report::{Value, write_csv};
use heapglass::rows::{Below, Listing, Query, Row, Sort};

use super::branches::{Arranged, Arranger, Asker, Branch, Fetched, add_branches, arranged};
use super::table::{self, Fit, Fold, Gesture, Line, Table, TableState};
use crate::export::Export;
use crate::jobs::{Derived, Jobs, Task};

/// Rows that are on their way.
type Load = Task<Vec<Arc<Row>>>;

/// What a tree needs from the view that it is in.
pub trait Host {
    fn jobs(&self) -> &Jobs;

    /// None where listings have no queries.
    fn asker(&self) -> Option<Asker> {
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

#[derive(Debug)]
pub struct Tree {
    pub listing: Arc<Listing>,
    pub filter: String,
    shown: Arranged,
    is_flat: bool,
    grid: Option<Vec<(f32, bool)>>,
    table: TableState,
    /// Sorts and filters on a worker. Its result is swapped with `shown`.
    arranging: Derived<(String, Option<Sort>), Arranged>,
    loads: Vec<(Arc<Row>, Load)>,
    fetched: Fetched,
}

/// The job that is fetching a row's children.
fn load_of<'a>(loads: &'a [(Arc<Row>, Load)], row: &Arc<Row>) -> Option<&'a Load> {
    loads.iter().find(|(loading, _)| Arc::ptr_eq(loading, row)).map(|(_, load)| load)
}

impl Tree {
    /// This takes time in proportion to the rows, so a long listing's tree is made on a worker.
    pub fn new(mut listing: Listing) -> Self {
        let is_flat = listing.rows.iter().all(|row| matches!(row.below, Below::Nothing));
        if is_flat && !listing.is_grid {
            listing.hide_empty_columns();
        }
        let shown = arranged(&listing, &listing.rows, "", None).expect("no filter, no error");
        let first_rows: Vec<_> = listing.rows.iter().take(200).map(|row| &row.cells[..]).collect();
        let grid = listing.is_grid.then(|| table::grid_columns(&listing.columns, &first_rows));
        Self {
            listing: Arc::new(listing),
            filter: String::new(),
            shown,
            is_flat,
            grid,
            table: TableState::default(),
            arranging: Derived::default(),
            loads: Vec::new(),
            fetched: Vec::new(),
        }
    }

    /// The cell of the cursor's row in the column of the last click.
    pub fn clicked_cell(&self) -> Option<&Value> {
        self.shown.branches.get(self.table.cursor?)?.row.cells.get(self.table.clicked_column?)
    }

    /// Which of the listing's rows has the cursor.
    pub fn number_of_cursor(&self) -> Option<usize> {
        let branch = self.shown.branches.get(self.table.cursor?)?;
        self.listing.rows.iter().position(|row| Arc::ptr_eq(row, &branch.row))
    }

    /// Whether rows can be sorted and filtered.
    pub fn is_arrangeable(&self) -> bool {
        self.listing.rows.len() > 1
    }

    /// Moves the cursor to the first row about a subject, opening known rows on the way.
    pub fn reveal(&mut self, subject: Subject) {
        fn holds(row: &Row, subject: Subject) -> bool {
            row.subject == Some(subject) || row.children().iter().any(|it| holds(it, subject))
        }
        let mut index = 0;
        while let Some(branch) = self.shown.branches.get(index) {
            if branch.row.subject == Some(subject) {
                return self.table.move_to(index);
            }
            if !branch.is_open && holds(&branch.row, subject) {
                let row = Arc::clone(&branch.row);
                self.insert(index, row.children());
            }
            index += 1;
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
        let (index, gesture) = gesture?;
        ui.ctx().request_repaint();
        let (index, gesture) = self.obey(index, gesture, host)?;
        Some((self.shown.branches[index].row.subject?, gesture))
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
        let is_sortable = self.is_arrangeable();
        let branches = &self.shown.branches;
        let line = |index: usize| {
            let Branch { row, depth, is_open } = &branches[index];
            let is_slow = load_of(&self.loads, row).is_some_and(|load| load.watch.started.elapsed() >= Jobs::TICK / 2);
            let fold = match row.below {
                _ if self.is_flat => Fold::Flat,
                _ if is_slow => Fold::Loading,
                Below::Nothing => Fold::Leaf,
                Below::More(..) => Fold::More,
                _ if *is_open => Fold::Open,
                _ => Fold::Closed,
            };
            Line { cells: Cow::Borrowed(&row.cells), depth: *depth, fold }
        };
        let menu = &mut |ui: &mut Ui, index: usize| {
            if let Some(subject) = branches[index].row.subject {
                host.menu(ui, subject);
            }
        };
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
            let (filter, sort) = key.clone();
            let listing = Arc::clone(&self.listing);
            let arranger = Arranger { listing, fetched: self.fetched.clone(), ask: host.asker(), filter, sort };
            host.jobs().start("Sorting", move |progress| arranger.run(progress))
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

        for (row, load) in std::mem::take(&mut self.loads) {
            let Some(outcome) = load.poll() else {
                self.loads.push((row, load));
                continue;
            };
            let Some(index) = self.shown.branches.iter().position(|branch| Arc::ptr_eq(&branch.row, &row)) else {
                continue;
            };
            match outcome {
                Ok(rows) => {
                    self.insert(index, &rows);
                    if matches!(row.below, Below::Ask(_)) {
                        self.fetched.push((row, rows.into()));
                    }
                }
                Err(cause) => host.complain(cause),
            }
        }
    }

    /// Puts rows below a row, or in its place if it only stood for them.
    fn insert(&mut self, index: usize, rows: &[Arc<Row>]) {
        let parent = &mut self.shown.branches[index];
        parent.is_open = true;
        let is_replaced = matches!(parent.row.below, Below::More(..));
        let depth = if is_replaced { parent.depth } else { parent.depth + 1 };
        let mut new = Vec::new();
        add_branches(&mut new, rows.iter().cloned(), depth);
        let removed = usize::from(is_replaced);
        if let Some(cursor) = &mut self.table.cursor
            && *cursor > index
        {
            *cursor = *cursor + new.len() - removed;
        }
        self.shown.branches.splice(index + 1 - removed..=index, new);
    }

    /// Opens and closes rows. Gives back any gesture that is for the view.
    fn obey(&mut self, index: usize, gesture: Gesture, host: &dyn Host) -> Option<(usize, Gesture)> {
        let Branch { row, depth, is_open } = self.shown.branches[index].clone();
        match gesture {
            Gesture::Click | Gesture::Reach => return Some((index, gesture)),
            Gesture::Open if row.subject.is_some() => return Some((index, gesture)),
            Gesture::Expand if is_open => {
                let child = index + 1;
                if self.shown.branches.get(child)?.depth <= depth {
                    return None;
                }
                self.table.move_to(child);
                return Some((child, Gesture::Reach));
            }
            Gesture::Collapse if !is_open => {
                let parent = self.shown.branches[..index].iter().rposition(|branch| branch.depth < depth)?;
                self.table.move_to(parent);
                return Some((parent, Gesture::Reach));
            }
            _ if is_open => self.close(index),
            _ => self.open(index, row, host),
        }
        None
    }

    fn close(&mut self, index: usize) {
        let branches = &mut self.shown.branches;
        let below = branches[index + 1..].iter().take_while(|branch| branch.depth > branches[index].depth).count();
        branches[index].is_open = false;
        branches.drain(index + 1..=index + below);
        if let Some(cursor) = &mut self.table.cursor
            && *cursor > index
        {
            *cursor = cursor.saturating_sub(below).max(index);
        }
    }

    fn open(&mut self, index: usize, row: Arc<Row>, host: &dyn Host) {
        if load_of(&self.loads, &row).is_some() {
            return;
        }
        let task = match &row.below {
            Below::Nothing => None,
            Below::Known(rows) if self.table.sort.is_none() || row.keeps_order => return self.insert(index, rows),
            Below::Known(rows) => {
                let listing = Arc::clone(&self.listing);
                let rows = rows.clone();
                let sort = self.table.sort;
                Some(host.jobs().start("Sorting", move |_| {
                    let branches = arranged(&listing, &rows, "", sort)?.branches;
                    Ok(branches.into_iter().filter(|branch| branch.depth == 0).map(|branch| branch.row).collect())
                }))
            }
            Below::Ask(query) => self.fetch(query.clone(), 0, host),
            Below::More(query, skip) => self.fetch(query.clone(), *skip, host),
        };
        if let Some(task) = task {
            self.loads.push((row, task));
        }
    }

    fn fetch(&self, query: Query, skip: usize, host: &dyn Host) -> Option<Load> {
        let ask = host.asker()?;
        let listing = Arc::clone(&self.listing);
        Some(host.jobs().start("Listing", move |progress| Ok(ask(&query, skip, progress)?.rows_in(&listing.columns))))
    }

    /// The rows as they are shown, with exact values.
    pub fn csv(&self, name: &str) -> Export {
        let listing = Arc::clone(&self.listing);
        let branches = self.shown.branches.clone();
        let is_flat = self.is_flat;
        Export::new(format!("{}.csv", name.to_lowercase().replace(' ', "-")), move |out| {
            let keyed = || listing.columns.iter().enumerate().filter_map(|(at, column)| Some((at, column.key?)));
            let mut keys: Vec<_> = keyed().map(|(_, key)| key).collect();
            if !is_flat {
                keys.push("depth");
            }
            let cells = |Branch { row, depth, .. }: &Branch| {
                let mut cells: Vec<_> = keyed().map(|(at, _)| row.cells[at].clone()).collect();
                if !is_flat {
                    cells.push(Value::Count(*depth as u64));
                }
                cells
            };
            Ok(write_csv(&keys, branches.iter().map(cells), out)?)
        })
    }
}
