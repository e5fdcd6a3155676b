//! The one model of rows, for the terminal, the files and the window.

use std::convert::Infallible;
use std::sync::Arc;

use crate::Value;

/// A row, with a value for each column.
///
/// A row about a heap has a `Subject`, and may have a `Query` for the rows below it. A file can follow neither.
#[derive(Clone, Debug, PartialEq)]
pub struct Row<Subject = Infallible, Query = Infallible> {
    /// The values.
    pub cells: Vec<Value>,
    /// What it is about.
    pub subject: Option<Subject>,
    /// The way to the rows below it, which are `children` in JSON.
    pub below: Below<Subject, Query>,
    /// Whether those are shown without being asked for.
    pub is_open: bool,
    /// Whether their order means something, as that of a stack's frames does, so that they are never sorted.
    pub keeps_order: bool,
}

/// What lies below a [`Row`].
#[derive(Clone, Debug, PartialEq)]
pub enum Below<Subject, Query> {
    /// Nothing.
    Nothing,
    /// These rows.
    Known(Vec<Arc<Row<Subject, Query>>>),
    /// The answer to a query.
    Ask(Query),
    /// The row stands for the rest of a long list, and gives way to the query's answer from this row on.
    More(Query, usize),
}

impl<Subject, Query> Row<Subject, Query> {
    /// A row about nothing, with nothing below it.
    pub fn new(cells: impl Into<Vec<Value>>) -> Self {
        Self { cells: cells.into(), subject: None, below: Below::Nothing, is_open: false, keeps_order: false }
    }

    /// A row of so many cells that has only text, in the last.
    pub fn remark(width: usize, text: String) -> Self {
        let mut cells = vec![Value::None; width - 1];
        cells.push(text.into());
        Self::new(cells)
    }

    /// The row, about this.
    pub fn about(self, subject: impl Into<Option<Subject>>) -> Self {
        Self { subject: subject.into(), ..self }
    }

    /// The row, with the answer to a query below it.
    pub fn asking(self, query: impl Into<Option<Query>>) -> Self {
        Self { below: query.into().map_or(Below::Nothing, Below::Ask), ..self }
    }

    /// The row, open on these children if there are any.
    pub fn with_children(self, children: Vec<Self>) -> Self {
        if children.is_empty() {
            return self;
        }
        Self { below: Below::Known(children.into_iter().map(Arc::new).collect()), is_open: true, ..self }
    }

    /// The row, with its children out of sight.
    pub fn closed(self) -> Self {
        Self { is_open: false, ..self }
    }

    /// The rows below it, if no query is needed for them.
    pub fn children(&self) -> &[Arc<Self>] {
        if let Below::Known(children) = &self.below { children } else { &[] }
    }

    /// The last cell's text.
    pub fn text(&self) -> &str {
        if let Some(Value::Text(text)) = self.cells.last() { text } else { "" }
    }

    /// Whether it stands for the rest of a long list.
    pub fn is_rest(&self) -> bool {
        matches!(self.below, Below::More(..))
    }

    /// The cells of the row and of all that is open below it, without subjects and queries.
    pub fn unlinked<OtherSubject, OtherQuery>(&self) -> Row<OtherSubject, OtherQuery> {
        let shown = if self.is_open { self.children() } else { &[] };
        let row = Row { keeps_order: self.keeps_order, ..Row::new(self.cells.clone()) };
        row.with_children(shown.iter().map(|child| child.unlinked()).collect())
    }
}
