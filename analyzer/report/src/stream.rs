//! A table whose rows are written as they come.

use std::io::{self, Write};

use crate::text::QUIET;
use crate::{Column, Value, printable};

/// Text has its titles again after so many rows, so that a terminal always shows them.
const ROWS_UNDER_TITLES: usize = 20;

/// Writes a table a row at a time, as text or CSV.
#[derive(Debug)]
pub struct Stream {
    is_csv: bool,
    /// Each column's, in text. They only ever grow.
    widths: Vec<usize>,
    written: usize,
}

impl Stream {
    /// One that writes CSV, or else text.
    pub fn new(is_csv: bool) -> Self {
        Self { is_csv, widths: Vec::new(), written: 0 }
    }

    /// Writes a row, under the columns' names if it is time for those.
    pub fn row(&mut self, columns: &[Column], cells: &[Value], out: &mut dyn Write) -> io::Result<()> {
        let name = |column: &Column| if self.is_csv { column.key } else { column.title };
        let (names, cells): (Vec<_>, Vec<_>) =
            columns.iter().zip(cells).filter_map(|(column, cell)| Some((name(column)?, cell))).unzip();
        self.written += 1;
        if self.is_csv {
            let header = (self.written == 1).then_some(&names[..]);
            return crate::csv::write_rows(header, [cells.into_iter().cloned().collect()].into_iter(), out);
        }
        self.widths.resize(names.len(), 0);
        for ((width, name), cell) in self.widths.iter_mut().zip(&names).zip(&cells) {
            let usual = if let Value::Count(_) = cell {
                4
            } else if let Value::None | Value::Share(_) = cell {
                6
            } else {
                9
            };
            *width = [*width, usual, name.len(), cell.to_string().len()].into_iter().max().unwrap_or_default();
        }
        let line = |texts: Vec<String>| {
            texts
                .iter()
                .zip(&self.widths)
                .map(|(text, width)| format!("{:>width$}", printable(text)))
                .collect::<Vec<_>>()
                .join("  ")
        };
        if self.written % ROWS_UNDER_TITLES == 1 {
            writeln!(out, "{QUIET}{}{QUIET:#}", line(names.iter().map(ToString::to_string).collect()))?;
        }
        writeln!(out, "{}", line(cells.iter().map(ToString::to_string).collect()))?;
        out.flush()
    }
}
