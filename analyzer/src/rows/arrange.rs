//! Filtering and sorting the rows of any table.

use std::borrow::Cow;
use std::cmp::Ordering;

use heapglass_report::{Body, Column, Section, Value, more};

use crate::program::units;

/// An order of rows.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Sort {
    /// The column that decides.
    pub column: usize,
    /// Whether the biggest comes first.
    pub descending: bool,
}

/// What a cell is sorted by.
#[derive(Clone, Debug)]
pub(super) struct SortKey(Option<(f64, String)>);

impl SortKey {
    pub fn of(cell: &Value) -> Self {
        Self(match cell {
            Value::None => None,
            Value::Text(text) => Some((0.0, with_padded_numbers(&text.to_lowercase()))),
            Value::Address(address) => Some((*address as f64, String::new())),
            other => Some((other.number().unwrap_or_default(), String::new())),
        })
    }

    /// Cells without a value come last in either direction.
    pub fn order(&self, other: &Self, descending: bool) -> Ordering {
        let (Some(own), Some(theirs)) = (&self.0, &other.0) else { return self.0.is_none().cmp(&other.0.is_none()) };
        let order = own.0.total_cmp(&theirs.0).then_with(|| own.1.cmp(&theirs.1));
        if descending { order.reverse() } else { order }
    }
}

/// So that `[9]` comes before `[10]`.
fn with_padded_numbers(text: &str) -> String {
    const DIGITS: usize = 20;
    let mut padded = Vec::with_capacity(text.len() + DIGITS);
    for run in text.as_bytes().chunk_by(|one, next| one.is_ascii_digit() == next.is_ascii_digit()) {
        if run[0].is_ascii_digit() {
            padded.resize(padded.len() + DIGITS.saturating_sub(run.len()), b'0');
        }
        padded.extend(run);
    }
    String::from_utf8(padded).expect("only digits were added, before digits")
}

/// Conditions that a row must all meet.
///
/// A word must be in the row's text, in any letter case; `-word` must not. `retained>10m`, `objects<=500` and
/// `duration=10ms..1s` compare the column whose title starts so; with no title, the first one that can take the amount.
#[derive(Clone, Debug, Default)]
pub struct Filter(Vec<Term>);

#[derive(Clone, Debug)]
enum Term {
    Text { word: String, is_wanted: bool },
    Between { column: usize, least: f64, most: f64 },
}

impl Filter {
    /// Reads a filter. `examples` has a value of each column's type. The error says what to type instead.
    pub fn parse(text: &str, columns: &[Column], examples: &[Value]) -> Result<Self, String> {
        let mut words: Vec<String> = Vec::new();
        for word in text.split_whitespace() {
            // People type `size > 10 MB` as readily as `size>10MB`.
            let continues = |last: &&mut String| {
                let is_unit = last.contains(OPERATORS) && last.ends_with(char::is_numeric) && is_unit(word);
                is_unit
                    || last.ends_with(OPERATORS)
                    || last.ends_with("..")
                    || word.starts_with("..")
                    || (word.starts_with(OPERATORS) && column_named(columns, last).is_some())
            };
            match words.last_mut().filter(continues) {
                Some(last) => last.push_str(word),
                None => words.push(word.to_owned()),
            }
        }
        words.iter().map(|word| Term::parse(word, columns, examples)).collect::<Result<_, _>>().map(Self)
    }

    pub(super) fn admits(&self, cells: &[Value]) -> bool {
        self.0.iter().all(|term| match term {
            Term::Text { word, is_wanted } => {
                let has_word = |cell: &Value| cell.number().is_none() && cell.to_string().to_lowercase().contains(word);
                cells.iter().any(has_word) == *is_wanted
            }
            Term::Between { column, least, most } => {
                cells[*column].number().is_some_and(|it| (*least..=*most).contains(&it))
            }
        })
    }
}

const OPERATORS: [char; 3] = ['<', '>', '='];

fn is_unit(word: &str) -> bool {
    let amount = format!("1{word}");
    units::size(&amount).is_ok() || units::millis(&amount).is_ok() || word == "%"
}

fn column_named(columns: &[Column], name: &str) -> Option<usize> {
    let name = name.to_lowercase();
    columns.iter().position(|column| column.title.is_some_and(|title| title.to_lowercase().starts_with(&name)))
}

/// An amount in the unit of `example`.
fn amount(text: &str, example: &Value) -> Option<f64> {
    let (sign, text) = text.strip_prefix('-').map_or((1.0, text.trim_start_matches('+')), |rest| (-1.0, rest));
    let amount = match example {
        Value::Bytes(_) | Value::BytesChange(_) => units::size(text).ok().map(|bytes| bytes as f64),
        Value::Count(_) | Value::CountChange(_) => {
            let digits = text.to_lowercase().replace([',', '_'], "").replace('k', "e3").replace('m', "e6");
            digits.parse().ok()
        }
        Value::Share(_) => units::percent(text).ok(),
        Value::Millis(_) => units::millis(text).ok(),
        Value::Seconds(_) => units::seconds(text, 1.0),
        _ => None,
    };
    amount.map(|amount| sign * amount)
}

impl Term {
    fn parse(word: &str, columns: &[Column], examples: &[Value]) -> Result<Self, String> {
        let (name, rest) = word.split_at(word.find(OPERATORS).unwrap_or(word.len()));
        let (operator, amounts) = rest.split_at(rest.len() - rest.trim_start_matches(OPERATORS).len());
        if !amounts.trim_start_matches(['-', '+']).starts_with(char::is_numeric) {
            let unwanted = word.strip_prefix('-').filter(|it| !it.is_empty());
            return Ok(Self::Text { word: unwanted.unwrap_or(word).to_lowercase(), is_wanted: unwanted.is_none() });
        }
        let between = |column: usize| {
            let (low, high) = amounts.split_once("..").unwrap_or((amounts, amounts));
            let low = amount(low, examples.get(column)?)?;
            let high = amount(high, &examples[column])?;
            let (least, most) = match operator {
                ">" => (high.next_up(), f64::MAX),
                ">=" => (low, f64::MAX),
                "<" => (f64::MIN, low.next_down()),
                "<=" => (f64::MIN, high),
                "=" | "==" => (low, high),
                _ => return None,
            };
            Some(Self::Between { column, least, most })
        };
        let term = if name.is_empty() {
            (0..columns.len()).filter(|&at| columns[at].title.is_some()).find_map(between)
        } else {
            between(column_named(columns, name).ok_or_else(|| format!("No column is called “{name}”."))?)
        };
        term.ok_or_else(|| format!("“{word}” is no comparison. Write an amount with its unit, or a range: =1..5."))
    }
}

/// The rows that pass a filter, in order.
#[derive(Clone, Debug, Default)]
pub struct Arrangement {
    /// Their numbers.
    pub order: Vec<u32>,
    /// How many there were before the filter.
    pub unfiltered: usize,
    /// For each column, their sum if it was asked for.
    pub sums: Vec<Value>,
}

/// Filters and sorts `rows`. `summed` has the keys of the columns to add up. Rows without a value sort last.
pub fn arrange<'a>(
    mut rows: Vec<u32>,
    cells: impl Fn(u32) -> Cow<'a, [Value]>,
    (columns, summed): (&[Column], &[&str]),
    filter: &str,
    sort: Option<Sort>,
) -> Result<Arrangement, String> {
    let unfiltered = rows.len();
    if !filter.trim().is_empty() && !rows.is_empty() {
        let sample: Vec<_> = rows.iter().take(1000).map(|&row| cells(row)).collect();
        let example = |at: usize| sample.iter().map(|it| &it[at]).find(|it| **it != Value::None).cloned().into();
        let filter = Filter::parse(filter, columns, &(0..columns.len()).map(example).collect::<Vec<_>>())?;
        rows.retain(|&row| filter.admits(&cells(row)));
    }
    if let Some(Sort { column, descending }) = sort {
        let mut keyed: Vec<_> = rows.iter().map(|&row| (SortKey::of(&cells(row)[column]), row)).collect();
        keyed.sort_by(|(one, _), (other, _)| one.order(other, descending));
        rows = keyed.into_iter().map(|(_, row)| row).collect();
    }
    let sum = |(at, column): (usize, &Column)| {
        let values = rows.iter().filter(|_| column.key.is_some_and(|key| summed.contains(&key)));
        let added = values.map(|&row| cells(row)[at].clone()).reduce(|sum, value| match (sum, value) {
            (Value::Count(a), Value::Count(b)) => Value::Count(a + b),
            (Value::Bytes(a), Value::Bytes(b)) => Value::Bytes(a + b),
            (Value::Millis(a), Value::Millis(b)) => Value::Millis(a + b),
            (Value::None, only) | (only, _) => only,
        });
        added.into()
    };
    Ok(Arrangement { sums: columns.iter().enumerate().map(sum).collect(), order: rows, unfiltered })
}

/// Sorts the tables that have a column of this key or title, and cuts all to `count` rows. The error lists the columns.
pub fn sort_tables(sections: &mut [Section], name: &str, is_reversed: bool, count: usize) -> Result<(), String> {
    let name = name.trim().to_lowercase();
    let mut keys = Vec::new();
    let mut is_known = false;
    for section in sections {
        let Body::Table(table) = &mut section.body else { continue };
        let is_named = |column: &Column| {
            column.key.is_some_and(|key| key == name) || column.title.is_some_and(|title| title.to_lowercase() == name)
        };
        if let Some(column) = table.columns.iter().position(is_named) {
            let descending = table.rows.iter().any(|row| row.cells[column].number().is_some()) != is_reversed;
            let mut keyed: Vec<_> = table.rows.drain(..).map(|row| (SortKey::of(&row.cells[column]), row)).collect();
            keyed.sort_by(|(one, _), (other, _)| one.order(other, descending));
            table.rows = keyed.into_iter().map(|(_, row)| row).collect();
            is_known = true;
        }
        keys.extend(table.columns.iter().filter_map(|column| column.key));
        section.note = more(count, table.rows.len() as u64, "rows").or(section.note.take());
        table.rows.truncate(count);
    }
    keys.sort_unstable();
    keys.dedup();
    if is_known { Ok(()) } else { Err(format!("no column is called {name}; there are {}", keys.join(", "))) }
}
