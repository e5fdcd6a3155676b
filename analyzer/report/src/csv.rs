//! CSV: the report's rows as one table, for a spreadsheet or a script.
//!
//! Several tables share the columns that have the same key, and `section` tells their rows apart.
//! A tree's rows follow their parents, with a `depth`.

use std::io::{self, Write};

use crate::{Body, Column, Report, Row, Section, Value, printable};

type Record = Vec<(&'static str, Value)>;

pub(crate) fn render(report: &Report) -> io::Result<Vec<u8>> {
    let mut keys = Vec::new();
    let mut records = Vec::<Record>::new();
    let listed: Vec<_> =
        report.sections_for_programs().filter(|it| matches!(it.body, Body::Table(_) | Body::Findings(_))).collect();
    let mut out = Vec::new();
    if let [Section { key: Section::GRID, body: Body::Table(table), .. }] = listed[..] {
        // The user names these columns.
        let keys: Vec<_> = table.columns.iter().map(|column| text(&column.key.into())).collect();
        return write_csv(&keys, table.rows.iter().map(|row| row.cells.clone()), &mut out).map(|()| out);
    }
    keys.extend((listed.len() > 1).then_some("section"));
    for section in listed {
        let first = records.len();
        match &section.body {
            Body::Table(table) => {
                keys.extend(table.columns.iter().filter_map(|column| column.key));
                for row in &table.rows {
                    add_row(row, &table.columns, 0, &mut records);
                }
            }
            Body::Findings(findings) => records.extend(findings.list.iter().map(|finding| {
                let facts = finding.facts.iter().filter_map(|fact| Some((fact.label.key?, fact.value.clone())));
                facts.chain([("description", finding.summary.as_str().into())]).collect()
            })),
            Body::Facts(_) | Body::Charts(_) => {}
        }
        keys.extend(
            records[first..]
                .iter()
                .flatten()
                .filter(|cell| cell.0 != "depth" || cell.1 != Value::Count(0))
                .map(|cell| cell.0),
        );
        for record in &mut records[first..] {
            record.push(("section", section.key.into()));
        }
    }
    let mut seen = std::collections::HashSet::new();
    keys.retain(|&key| seen.insert(key));

    let cell = |record: &Record, key| record.iter().find(|cell| cell.0 == key).map_or_default(|cell| cell.1.clone());
    write_csv(&keys, records.iter().map(|record| keys.iter().map(|&key| cell(record, key)).collect()), &mut out)?;
    Ok(out)
}

/// Writes rows as they come, for a table too long to keep.
pub fn write_csv(keys: &[impl AsRef<[u8]>], rows: impl Iterator<Item = Vec<Value>>, out: impl Write) -> io::Result<()> {
    write_rows(Some(keys), rows, out)
}

pub(crate) fn write_rows(
    keys: Option<&[impl AsRef<[u8]>]>,
    rows: impl Iterator<Item = Vec<Value>>,
    out: impl Write,
) -> io::Result<()> {
    let mut out = csv::Writer::from_writer(out);
    // Callers must see a closed pipe for what it is.
    let unwrapped = |error: csv::Error| match error.into_kind() {
        csv::ErrorKind::Io(error) => error,
        other => io::Error::other(format!("{other:?}")),
    };
    keys.into_iter().try_for_each(|keys| out.write_record(keys)).map_err(unwrapped)?;
    for row in rows {
        out.write_record(row.iter().map(text)).map_err(unwrapped)?;
    }
    out.flush()
}

fn add_row(row: &Row, columns: &[Column], depth: u64, records: &mut Vec<Record>) {
    let cells = columns.iter().zip(&row.cells).filter_map(|(column, cell)| Some((column.key?, cell.clone())));
    records.push(cells.chain([("depth", Value::Count(depth))]).collect());
    for child in row.children() {
        add_row(child, columns, depth + 1, records);
    }
}

fn text(value: &Value) -> String {
    match value {
        // A spreadsheet runs a cell that starts like a formula, quoted or not.
        Value::Text(text) if text.trim_start().starts_with(['=', '+', '-', '@']) => format!("'{}", printable(text)),
        Value::List(_) | Value::Records(_) => text(&value.to_string().into()),
        Value::None => String::new(),
        Value::Text(_) | Value::Address(_) => printable(&value.to_string()).into_owned(),
        exact => crate::json::value(exact).to_string(),
    }
}
