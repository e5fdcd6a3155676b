//! The rows that a query yields.

use std::sync::Arc;

use heapglass_heap::{ClassId, ObjectId};
use heapglass_report::{Body, Column, Row, Section, Value};

use super::Query;
use crate::java::Java;

/// What can be selected, inspected and linked to.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Subject {
    /// An object that is no class.
    Object(ObjectId),
    /// A class.
    Class(ClassId),
}

impl Subject {
    /// An object; for a class object, its class.
    pub fn of(java: &Java<'_>, object: ObjectId) -> Self {
        java.as_class(object).map_or(Self::Object(object), Self::Class)
    }

    /// The object itself, or the class's object if the dump has one.
    pub fn object(self, java: &Java<'_>) -> Option<ObjectId> {
        match self {
            Self::Object(object) => Some(object),
            Self::Class(class) => java.classes()[class].object,
        }
    }
}

/// Rows under columns. The last column is text, and is the one that a tree indents.
#[derive(Clone, Debug, Default)]
pub struct Listing {
    /// What it lists. Names stand between backticks.
    pub title: String,
    /// The columns.
    pub columns: Vec<Column>,
    /// The rows at the top.
    pub items: Vec<Arc<Item>>,
    /// What to know to read it; if there are no rows, why not.
    pub note: Option<&'static str>,
    /// The keys of the columns whose sum means something.
    pub summed: &'static [&'static str],
    /// Whether any column may be text, and all must be shown.
    pub is_grid: bool,
}

/// A row.
#[derive(Clone, Debug)]
pub struct Item {
    /// A value for each column.
    pub cells: Vec<Value>,
    /// What it is about.
    pub subject: Option<Subject>,
    /// The rows below it.
    pub below: Below,
    /// Whether to show those at first, if they are known.
    pub is_open: bool,
}

/// What lies below an [`Item`].
#[derive(Clone, Debug)]
pub enum Below {
    /// Nothing.
    Nothing,
    /// These rows.
    Known(Vec<Arc<Item>>),
    /// The answer to a query.
    Ask(Query),
    /// The item stands for the rest of a long list, and gives way to the query's answer from this row on.
    More(Query, usize),
}

impl Item {
    pub(super) fn new(cells: impl Into<Vec<Value>>, subject: Option<Subject>) -> Self {
        Self { cells: cells.into(), subject, below: Below::Nothing, is_open: false }
    }

    /// A row with only text.
    pub(super) fn remark(columns: &[Column], text: String) -> Self {
        let mut cells = vec![Value::None; columns.len() - 1];
        cells.push(text.into());
        Self::new(cells, None)
    }

    pub(super) fn asking(self, query: impl Into<Option<Query>>) -> Self {
        Self { below: query.into().map_or(Below::Nothing, Below::Ask), ..self }
    }

    pub(super) fn above(self, items: impl IntoIterator<Item = Item>, is_open: bool) -> Self {
        let items: Vec<_> = items.into_iter().map(Arc::new).collect();
        if items.is_empty() { self } else { Self { below: Below::Known(items), is_open, ..self } }
    }

    /// A report's row, all open, about the object whose address it has.
    pub(super) fn of_row(java: &Java<'_>, Row { cells, children }: Row) -> Self {
        let object = cells.iter().find_map(|cell| if let Value::Address(it) = *cell { java.find(it) } else { None });
        let children = children.into_iter().map(|row| Self::of_row(java, row));
        Self::new(cells, object.map(|it| Subject::of(java, it))).above(children, true)
    }

    /// The last cell's text.
    pub fn text(&self) -> &str {
        if let Some(Value::Text(text)) = self.cells.last() { text } else { "" }
    }

    /// The rows below it, if no query is needed for them.
    pub fn known(&self) -> &[Arc<Item>] {
        if let Below::Known(items) = &self.below { items } else { &[] }
    }

    fn rearranged(&self, sources: &[Option<usize>]) -> Arc<Self> {
        let cells = sources.iter().map(|source| source.map(|at| self.cells[at].clone()).into()).collect();
        let below = match &self.below {
            Below::Known(items) => Below::Known(items.iter().map(|item| item.rearranged(sources)).collect()),
            other => other.clone(),
        };
        Arc::new(Self { cells, below, ..*self })
    }
}

impl Listing {
    pub(super) fn new(title: impl Into<String>, columns: &[Column], items: impl IntoIterator<Item = Item>) -> Self {
        let items = items.into_iter().map(Arc::new).collect();
        Self { title: title.into(), columns: columns.to_vec(), items, ..Self::default() }
    }

    /// A report's table, with each row made an item by `item`.
    pub(super) fn of_section(section: Section, item: impl FnMut(Row) -> Item) -> Self {
        let Body::Table(table) = section.body else { return Self::default() };
        Self::new(section.title, &table.columns, table.rows.into_iter().map(item))
    }

    /// A report's table that is about no heap, with its rows closed.
    pub fn of_table(section: Section) -> Self {
        fn item(row: Row, is_open: bool) -> Item {
            Item::new(row.cells, None).above(row.children.into_iter().map(|row| item(row, true)), is_open)
        }
        Self::of_section(section, |row| item(row, false))
    }

    /// A query's answer. Each row is about its first object.
    pub fn of_answer(java: &Java<'_>, answer: crate::query::Answer) -> Self {
        let (columns, rows) =
            (answer.labels(), answer.rows.into_iter().map(|cells| Item::of_row(java, Row::new(cells))));
        Self { is_grid: true, ..Self::new("", &columns, rows).if_empty("The query has no rows.") }
    }

    pub(super) fn noting(self, note: &'static str) -> Self {
        Self { note: Some(note), ..self }
    }

    pub(super) fn if_empty(self, why: &'static str) -> Self {
        if self.items.is_empty() { self.noting(why) } else { self }
    }

    /// Whether it has all of its rows, so that sorting and filtering them tells the truth.
    pub fn is_whole(&self) -> bool {
        self.items.last().is_none_or(|item| !matches!(item.below, Below::More(..)))
    }

    /// The items in another listing's columns, to stand below one of its rows.
    pub fn items_in(&self, columns: &[Column]) -> Vec<Arc<Item>> {
        let source = |column: &Column| {
            self.columns.iter().position(|it| it.key.is_some() && it.key == column.key || it == column)
        };
        let mut sources: Vec<_> = columns.iter().map(source).collect();
        sources.pop();
        sources.push(self.columns.len().checked_sub(1));
        self.items.iter().map(|item| item.rearranged(&sources)).collect()
    }
}

/// The stretch of a long list that is asked for.
#[derive(Clone, Copy, Debug)]
pub(super) struct Page<'a> {
    pub query: &'a Query,
    pub skip: usize,
    pub end: usize,
}

impl<'a> Page<'a> {
    /// The first page is quick, and later ones grow so that a long list takes few of them.
    pub fn new(query: &'a Query, skip: usize) -> Self {
        Self { query, skip, end: skip + (skip * 4).clamp(200, 20_000) }
    }

    /// Makes an item stand for all that follows the page.
    pub fn more(self, item: Item) -> Item {
        Item { below: Below::More(self.query.clone(), self.end), ..item }
    }
}
