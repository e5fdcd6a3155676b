//! Rows under columns, whole or a page at a time.

use std::sync::Arc;

use heapglass_report::{Body, Column, Section, Value, more};

use super::{Below, Row};

/// Rows under columns. The last column is text, and is the one that a tree indents.
#[derive(Clone, Debug, Default)]
pub struct Listing {
    /// What it lists. Names stand between backticks.
    pub title: String,
    /// The columns.
    pub columns: Vec<Column>,
    /// The rows at the top.
    pub rows: Vec<Arc<Row>>,
    /// How many rows follow on later pages, if that is known.
    pub left_out: u64,
    /// What to know to read it; if there are no rows, why not.
    pub note: Option<&'static str>,
    /// The keys of the columns whose sum means something.
    pub summed: &'static [&'static str],
    /// Whether any column may be text, and all must be shown.
    pub is_grid: bool,
}

impl Listing {
    pub(crate) fn new(title: impl Into<String>, columns: &[Column], rows: impl IntoIterator<Item = Row>) -> Self {
        let rows = rows.into_iter().map(Arc::new).collect();
        Self { title: title.into(), columns: columns.to_vec(), rows, ..Self::default() }
    }

    /// A report's table that is about no heap, with its rows closed.
    pub fn of_table(section: &Section) -> Self {
        let Body::Table(table) = &section.body else { return Self::default() };
        Self::new(&section.title, &table.columns, table.rows.iter().map(|row| row.unlinked().closed()))
    }

    pub(crate) fn noting(self, note: &'static str) -> Self {
        Self { note: Some(note), ..self }
    }

    pub(crate) fn if_empty(self, why: &'static str) -> Self {
        if self.rows.is_empty() { self.noting(why) } else { self }
    }

    /// Whether it has all of its rows.
    pub fn is_whole(&self) -> bool {
        self.rows.last().is_none_or(|row| !row.is_rest())
    }

    /// Takes the titles off the columns in which no row has a value.
    pub fn hide_empty_columns(&mut self) {
        for (at, column) in self.columns.iter_mut().enumerate() {
            if self.rows.iter().all(|row| row.cells[at] == Value::None) {
                column.title = None;
            }
        }
    }

    /// The rows in another listing's columns, to stand below one of its rows.
    pub fn rows_in(&self, columns: &[Column]) -> Vec<Arc<Row>> {
        let mut sources = self.sources(columns);
        sources.pop();
        sources.push(self.columns.len().checked_sub(1));
        self.rows.iter().map(|row| rearranged(row, &sources)).collect()
    }

    /// The listing with these of its columns, under their titles.
    pub(crate) fn in_columns(self, columns: &[Column]) -> Self {
        let sources = self.sources(columns);
        Self {
            rows: self.rows.iter().map(|row| rearranged(row, &sources)).collect(),
            columns: columns.to_vec(),
            ..self
        }
    }

    /// The rows that are in sight, as a report's table.
    pub(crate) fn section(&self, key: &'static str) -> Section {
        Section::table(key, &self.title, &self.columns, self.rows.iter().map(|row| row.unlinked()).collect())
    }

    /// The first `count` rows as a report's table, with a note on how many `things` there are in all.
    pub(crate) fn first_rows(mut self, key: &'static str, count: usize, things: &str) -> Section {
        self.rows.pop_if(|_| self.left_out > 0);
        let all = self.rows.len() as u64 + self.left_out;
        self.rows.truncate(count);
        self.section(key).with_note(more(self.rows.len(), all, things))
    }

    /// For each of some columns, which of this listing's it is.
    fn sources(&self, columns: &[Column]) -> Vec<Option<usize>> {
        let is_same = |own: &Column, other: &Column| own == other || (own.key.is_some() && own.key == other.key);
        columns.iter().map(|other| self.columns.iter().position(|own| is_same(own, other))).collect()
    }
}

fn rearranged(row: &Row, sources: &[Option<usize>]) -> Arc<Row> {
    let cells = sources.iter().map(|source| source.map_or(Value::None, |at| row.cells[at].clone())).collect();
    let below = match &row.below {
        Below::Known(children) => Below::Known(children.iter().map(|child| rearranged(child, sources)).collect()),
        other => other.clone(),
    };
    Arc::new(Row { cells, below, ..*row })
}
