//! Reports as a few shapes, and one renderer for each format.
//!
//! An analysis describes its result once, as facts and tables. Each value has a key for programs, a title for
//! people, or both. No renderer knows any analysis, and text from a dump stays text in every format.

mod json;
mod model;
mod text;
mod value;

pub use model::{Body, Column, Fact, Label, Report, Row, Section, Table};
pub use text::printable;
pub use value::Value;

/// A way to write a report.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Format {
    /// For a terminal, with ANSI styles that `anstream` strips elsewhere.
    Text,
    /// One object, with `"schema": 1`.
    Json,
}

impl Report {
    /// The report in a format. The same report gives the same bytes.
    pub fn render(&self, format: Format) -> String {
        match format {
            Format::Text => text::render(self),
            Format::Json => json::render(self),
        }
    }
}
