//! Tables and trees on a page.
//!
//! The first rows are plain markup, so that they can be read where scripts may not run. The others are the same markup,
//! compressed, and `tables.js` brings them in.

use std::io::Write;

use base64::prelude::{BASE64_STANDARD, Engine};
use flate2::Compression;
use flate2::write::GzEncoder;
use maud::{Markup, html};

use crate::model::numeric_columns;
use crate::{Row, Table, Value, counted, printable};

/// So many rows at the top of a table are plain markup.
const PLAIN_ROWS: usize = 100;
/// The others may take so much of the page, which is enough for some 40,000 classes.
const MOST_PACKED_BYTES: usize = 1_500_000;

/// How a table's columns are shown.
struct Layout {
    /// For each column that people see, its index among all.
    shown: Vec<usize>,
    is_numeric: Vec<bool>,
    /// The one that says what a row is.
    name: usize,
    /// The one of shares, which are drawn.
    bar: Option<usize>,
    /// The one of addresses, which a narrow screen leaves out.
    address: Option<usize>,
}

/// A table that stays as it is.
pub(super) fn plain(table: &Table) -> Markup {
    let layout = Layout::of(table);
    html! {
        @if !table.rows.is_empty() {
            div.scroll { table { (layout.head(table)) tbody { @for row in &table.rows { (layout.rows(row, 0, true)) } } } }
        }
    }
}

/// A table that can be sorted, filtered and opened.
pub(super) fn arrangeable(table: &Table, title: &str) -> Markup {
    let layout = Layout::of(table);
    let (first, others) = table.rows.split_at(table.rows.len().min(PLAIN_ROWS));
    let (packed, packed_count) = layout.packed(others);
    html! {
        @if !first.is_empty() {
            div.scroll {
                table data-title=(printable(&title.replace('`', ""))) data-more=[packed] {
                    (layout.head(table))
                    tbody { @for row in first { (layout.rows(row, 0, true)) } }
                }
            }
        }
        @if packed_count > 0 {
            noscript { p.note { (counted(packed_count as u64, "more row needs", "more rows need")) " scripts." } }
        }
        @if packed_count < others.len() {
            p.note {
                "For its size, the page leaves out " (counted((others.len() - packed_count) as u64, "row", "rows"))
                " with the smallest figures. JSON and CSV have them."
            }
        }
    }
}

impl Layout {
    fn of(table: &Table) -> Self {
        let shown: Vec<usize> = (0..table.columns.len()).filter(|&at| table.columns[at].title.is_some()).collect();
        let is_numeric = numeric_columns(&table.lines(), shown.len());
        // Most tables end with it. Those that are for reading across start with it, and have no key for it.
        let is_first = shown.first().is_some_and(|&at| table.columns[at].key.is_none() && !is_numeric[0]);
        let name = if is_first { 0 } else { shown.len().saturating_sub(1) };
        let bar = table.titles().iter().position(|&title| title == "Share");
        let address = table.titles().iter().position(|&title| title == "Address");
        Self { shown, is_numeric, name, bar, address }
    }

    fn head(&self, table: &Table) -> Markup {
        html! {
            thead { tr { @for (column, title) in table.titles().into_iter().enumerate() {
                th.number[self.is_numeric[column]].name[column == self.name].address[self.address == Some(column)] scope="col" { (title) }
            } } }
        }
    }

    /// A row, and then all below it.
    fn rows(&self, row: &Row, depth: usize, is_in_sight: bool) -> Markup {
        let state = (!row.children().is_empty()).then_some(row.is_open);
        html! {
            tr style=[(depth > 0).then(|| format!("--depth:{depth}"))] data-open=[state] data-keeps-order[row.keeps_order] hidden[!is_in_sight] {
                @for (column, &at) in self.shown.iter().enumerate() { (self.cell(&row.cells[at], column)) }
            }
            @for child in row.children() { (self.rows(child, depth + 1, is_in_sight && row.is_open)) }
        }
    }

    fn cell(&self, value: &Value, column: usize) -> Markup {
        let share = value.number().filter(|_| self.bar == Some(column));
        let bar = share.map(|share| format!("--share:{:.1}%", share * 100.0));
        let exact = value
            .number()
            .map(|number| if number.abs() < 1.0 { (number as f32).to_string() } else { number.to_string() });
        html! {
            td.number[self.is_numeric[column]].name[column == self.name].address[self.address == Some(column)]
                data-value=[exact] style=[bar] { (printable(&value.to_string())) }
        }
    }

    /// As many of the rows as fit, and how many those are. Those go first that are last in every order.
    fn packed(&self, rows: &[Row]) -> (Option<String>, usize) {
        const IN_MEMORY: &str = "writing to memory does not fail";
        let ranks = self.best_ranks(rows);
        let mut worst_rank = rows.len();
        while worst_rank > 0 {
            let kept: Vec<&Row> =
                rows.iter().zip(&ranks).filter(|(_, rank)| **rank < worst_rank).map(|(row, _)| row).collect();
            let mut gzip = GzEncoder::new(Vec::new(), Compression::default());
            for row in &kept {
                gzip.write_all(self.rows(row, 0, true).into_string().as_bytes()).expect(IN_MEMORY);
            }
            let text = BASE64_STANDARD.encode(gzip.finish().expect(IN_MEMORY));
            if text.len() <= MOST_PACKED_BYTES {
                return (Some(text), kept.len());
            }
            worst_rank = (0.9 * worst_rank as f64 * MOST_PACKED_BYTES as f64 / text.len() as f64) as usize;
        }
        (None, 0)
    }

    /// For each row, its best place in the table's own order and in that of any column of numbers.
    fn best_ranks(&self, rows: &[Row]) -> Vec<usize> {
        let mut ranks: Vec<usize> = (0..rows.len()).collect();
        for (&at, _) in self.shown.iter().zip(&self.is_numeric).filter(|(_, is_numeric)| **is_numeric) {
            let size = |index: usize| rows[index].cells[at].number().unwrap_or(0.0).abs();
            let mut order: Vec<usize> = (0..rows.len()).collect();
            order.sort_by(|&one, &other| size(other).total_cmp(&size(one)));
            for (rank, index) in order.into_iter().enumerate() {
                ranks[index] = ranks[index].min(rank);
            }
        }
        ranks
    }
}
