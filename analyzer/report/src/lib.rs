//! Reports as a few shapes, and one renderer for each format.
//!
//! An analysis describes its result once, as facts, tables, findings and charts. Each value has a key for programs, a title for
//! people, or both. No renderer knows any analysis, and text from a dump stays text in every format.

mod chart;
mod csv;
mod finding;
mod html;
mod json;
mod junit;
mod markdown;
mod model;
mod row;
mod sarif;
mod stream;
mod text;
mod value;

pub use chart::{Chart, Mark, Series, Unit};
pub use csv::write_csv;
pub use finding::{Finding, Findings, Rule, Status, code, pieces, shared_start};
pub use model::{Audience, Body, Column, Fact, Label, Report, Section, Table, shown};
pub use row::{Below, Row};
pub use stream::Stream;
pub use text::printable;
pub use value::{Value, counted, more};

/// A way to write a report.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Format {
    /// For a terminal, with ANSI styles that `anstream` strips elsewhere.
    Text,
    /// One object, with `"schema": 1`.
    Json,
    /// For a comment on a pull request.
    Markdown,
    /// One self-contained page.
    Html,
    /// All rows in one table.
    Csv,
    /// The findings as test results.
    Junit,
    /// The findings as SARIF 2.1.0.
    Sarif,
}

impl Report {
    /// The report in a format. The same report gives the same bytes.
    pub fn render(&self, format: Format) -> String {
        const IN_MEMORY: &str = "writing to memory does not fail";
        let utf8 = |bytes| String::from_utf8(bytes).expect("only strings were written");
        match format {
            Format::Text => text::render(self),
            Format::Json => json::render(self),
            Format::Markdown => markdown::render(self).expect(IN_MEMORY),
            Format::Html => html::render(self),
            Format::Csv => utf8(csv::render(self).expect(IN_MEMORY)),
            Format::Junit => utf8(junit::render(self).expect(IN_MEMORY)),
            Format::Sarif => sarif::render(self),
        }
    }
}
