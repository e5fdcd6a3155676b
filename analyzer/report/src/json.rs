//! JSON, for programs.

use serde_json::{Map, Value as Json, json};

use crate::{Body, Column, Fact, Report, Row, Value};

/// Goes up when a key changes its meaning or goes away.
const SCHEMA: u32 = 1;

pub(crate) fn render(report: &Report) -> String {
    let mut document = json!({ "schema": SCHEMA, "warnings": report.warnings });
    for section in &report.sections {
        document[section.key] = match &section.body {
            Body::Facts(facts) => Json::Object(object(facts)),
            Body::Table(table) => rows(&table.rows, &table.columns),
        };
    }
    format!("{document:#}\n")
}

fn object(facts: &[Fact]) -> Map<String, Json> {
    facts.iter().filter_map(|fact| Some((fact.label.key?.to_owned(), value(&fact.value)))).collect()
}

fn rows(list: &[Row], columns: &[Column]) -> Json {
    let row = |row: &Row| {
        let keyed =
            columns.iter().zip(&row.cells).filter_map(|(column, cell)| Some((column.key?.to_owned(), value(cell))));
        let children = (!row.children.is_empty()).then(|| ("children".to_owned(), rows(&row.children, columns)));
        Json::Object(keyed.chain(children).collect())
    };
    list.iter().map(row).collect()
}

fn value(value: &Value) -> Json {
    match *value {
        Value::None => Json::Null,
        Value::Text(_) | Value::Address(_) => value.to_string().into(),
        Value::Count(number) | Value::Bytes(number) => number.into(),
        Value::Share(share) => ((share * 1e4).round() / 1e4).into(),
        Value::Flag(flag) => flag.into(),
    }
}
