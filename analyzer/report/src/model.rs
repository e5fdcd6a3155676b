//! The shapes that every report is made of.

use crate::{Chart, Finding, Findings, Row, Rule, Status, Value};

/// The answer to one command.
#[derive(Clone, Debug, PartialEq)]
pub struct Report {
    /// What the report is about.
    pub title: String,
    /// What a reader must know before trusting the rest, such as damage to the input.
    pub warnings: Vec<String>,
    /// The parts, the most important first.
    pub sections: Vec<Section>,
    /// Whether all of the input could be read.
    pub complete: bool,
}

impl Report {
    /// Whether any finding fails the gate.
    pub fn has_failure(&self) -> bool {
        self.findings().flat_map(|findings| &findings.list).any(|finding| finding.status == Status::Failed)
    }

    pub(crate) fn sections_for_programs(&self) -> impl Iterator<Item = &Section> {
        self.sections.iter().filter(|section| section.audience != Audience::People)
    }

    fn findings(&self) -> impl Iterator<Item = &Findings> {
        self.sections.iter().filter_map(|section| if let Body::Findings(it) = &section.body { Some(it) } else { None })
    }

    /// Each check that was run, with its findings from all sections.
    pub(crate) fn findings_by_rule(&self) -> impl Iterator<Item = (&Rule, Vec<&Finding>)> {
        let all = || self.findings().flat_map(|findings| &findings.list);
        self.findings()
            .flat_map(|it| &it.rules)
            .map(move |rule| (rule, all().filter(|it| it.rule == rule.id).collect()))
    }
}

/// A titled part of a report.
#[derive(Clone, Debug, PartialEq)]
pub struct Section {
    /// Its key in JSON.
    pub key: &'static str,
    /// Its heading. Here and in the note, names stand between backticks: see [`code`](crate::code).
    pub title: String,
    /// Its content.
    pub body: Body,
    /// A remark for people. An empty section without one is shown only to programs.
    pub note: Option<String>,
    /// Who gets it.
    pub audience: Audience,
}

/// Who a section is for.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Audience {
    /// Every format has it.
    All,
    /// JSON and CSV leave it out.
    People,
    /// Only JSON and CSV have it.
    Programs,
}

impl Section {
    /// The key of a section whose facts stand at the top of the JSON.
    pub const TOP: &str = "overview";

    /// The key of a table that JSON has as a list of `columns`, and `rows` that are lists.
    pub const GRID: &str = "rows";

    /// A section of any shape.
    pub fn new(key: &'static str, title: impl Into<String>, body: Body) -> Self {
        Self { key, title: title.into(), body, note: None, audience: Audience::All }
    }

    /// A section of facts.
    pub fn facts(key: &'static str, title: impl Into<String>, facts: Vec<Fact>) -> Self {
        Self::new(key, title, Body::Facts(facts))
    }

    /// A section with a table or a tree.
    pub fn table(key: &'static str, title: impl Into<String>, columns: &[Column], rows: Vec<Row>) -> Self {
        Self::new(key, title, Body::Table(Table { columns: columns.to_vec(), rows }))
    }

    /// Adds a remark, if there is one.
    pub fn with_note(self, note: impl Into<Option<String>>) -> Self {
        Self { note: note.into(), ..self }
    }

    /// Whether people see the section.
    pub fn is_shown(&self) -> bool {
        if self.audience == Audience::Programs {
            return false;
        }
        self.note.is_some()
            || match &self.body {
                Body::Facts(facts) => shown(facts).next().is_some(),
                Body::Table(table) => !table.rows.is_empty(),
                Body::Findings(findings) => !findings.list.is_empty(),
                Body::Charts(charts) => !charts.is_empty(),
            }
    }
}

/// The shapes of content.
#[derive(Clone, Debug, PartialEq)]
pub enum Body {
    /// Named values.
    Facts(Vec<Fact>),
    /// Rows, which make a tree when they have children.
    Table(Table),
    /// What some checks found.
    Findings(Findings),
    /// Charts. A terminal gets a line for the first.
    Charts(Vec<Chart>),
}

/// What programs and people call a value. Either may be missing, to hide the value from them.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Label {
    /// For programs.
    pub key: Option<&'static str>,
    /// For people.
    pub title: Option<&'static str>,
}

/// A table's column is only its label: the values carry their types.
pub type Column = Label;

impl Label {
    /// For programs and people.
    pub const fn both(key: &'static str, title: &'static str) -> Self {
        Self { key: Some(key), title: Some(title) }
    }

    /// For programs alone.
    pub const fn key(key: &'static str) -> Self {
        Self { key: Some(key), title: None }
    }

    /// For people alone.
    pub const fn title(title: &'static str) -> Self {
        Self { key: None, title: Some(title) }
    }

    /// The fact that this label has a value.
    pub fn is(self, value: impl Into<Value>) -> Fact {
        Fact { label: self, value: value.into() }
    }
}

/// A named value. People are not shown one that is [`Value::None`].
#[derive(Clone, Debug, PartialEq)]
pub struct Fact {
    /// Its name.
    pub label: Label,
    /// Its value.
    pub value: Value,
}

/// The facts that people see, with their titles.
pub fn shown(facts: &[Fact]) -> impl Iterator<Item = (&'static str, &Value)> + Clone {
    facts.iter().filter(|fact| fact.value != Value::None).filter_map(|fact| Some((fact.label.title?, &fact.value)))
}

/// Rows under columns. In a tree, the last column that people see is the indented one.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Table {
    /// The columns.
    pub columns: Vec<Column>,
    /// The rows at the top.
    pub rows: Vec<Row>,
}

/// A row as people see it.
pub(crate) struct Line<'a> {
    /// Box-drawing characters that show its place in the tree.
    pub branches: String,
    pub cells: Vec<&'a Value>,
}

impl Table {
    pub(crate) fn titles(&self) -> Vec<&'static str> {
        self.columns.iter().filter_map(|column| column.title).collect()
    }

    /// Every row, each before its children.
    pub(crate) fn lines(&self) -> Vec<Line<'_>> {
        let mut lines = Vec::new();
        for row in &self.rows {
            self.add_lines(row, String::new(), "", &mut lines);
        }
        lines
    }

    fn add_lines<'a>(&self, row: &'a Row, branches: String, trunk: &str, lines: &mut Vec<Line<'a>>) {
        let cells = row.cells.iter().zip(&self.columns).filter(|(_, column)| column.title.is_some());
        lines.push(Line { branches, cells: cells.map(|(cell, _)| cell).collect() });
        for (index, child) in row.children().iter().enumerate() {
            let (branch, below) = if index + 1 == row.children().len() { ("└ ", "  ") } else { ("├ ", "│ ") };
            self.add_lines(child, format!("{trunk}{branch}"), &format!("{trunk}{below}"), lines);
        }
    }
}

/// For each column that people see, whether it holds numbers and so is set to the right.
pub(crate) fn numeric_columns(lines: &[Line<'_>], columns: usize) -> Vec<bool> {
    (0..columns).map(|column| lines.iter().any(|line| line.cells[column].is_number())).collect()
}
