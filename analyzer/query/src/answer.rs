//! The rows of a query.

use std::collections::BTreeSet;
use std::sync::{Mutex, PoisonError};

use heapglass_report::{Column, Label, Row, Section, Value};

/// What a text was read as.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Language {
    /// SQLite's.
    Sql,
    /// Eclipse MAT's.
    Oql,
}

impl Language {
    /// Its name.
    pub fn name(self) -> &'static str {
        if self == Self::Sql { "SQL" } else { "OQL" }
    }
}

/// The rows of a query. An object is a [`Value::Address`].
#[derive(Clone, Debug, PartialEq)]
pub struct Answer {
    /// What the text was read as.
    pub language: Language,
    /// The columns' names, no two the same.
    pub columns: Vec<String>,
    /// The rows.
    pub rows: Vec<Vec<Value>>,
    /// Whether there were more rows than were asked for.
    pub is_cut: bool,
}

impl Answer {
    /// The columns as reports and lists have them.
    pub fn labels(&self) -> Vec<Column> {
        self.columns.iter().map(|name| lasting(name)).map(|name| Label::both(name, name)).collect()
    }

    /// The answer as a report.
    pub fn into_sections(self) -> [Section; 2] {
        let labels = self.labels();
        let count = self.rows.len();
        let language = self.language.name();
        let facts = vec![Label::key("language").is(language.to_lowercase()), Label::key("more_rows").is(self.is_cut)];
        let rows = heapglass_report::counted(count as u64, "row", "rows");
        let note = if self.is_cut { format!("The first {rows}; --top or --all shows more.") } else { rows + "." };
        let table = Section::table(
            Section::GRID,
            format!("Read as {language}"),
            &labels,
            self.rows.into_iter().map(Row::new).collect(),
        );
        [Section::facts(Section::TOP, "", facts), table.with_note(note)]
    }
}

/// Labels are static, so each name that a user gives a column is kept, once, for as long as the program runs.
fn lasting(name: &str) -> &'static str {
    static NAMES: Mutex<BTreeSet<&'static str>> = Mutex::new(BTreeSet::new());
    let mut names = NAMES.lock().unwrap_or_else(PoisonError::into_inner);
    let known = names.get(name).copied().unwrap_or_else(|| String::leak(name.to_owned()));
    names.insert(known);
    known
}
