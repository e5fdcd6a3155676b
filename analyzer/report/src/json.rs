//! JSON, for programs.

use serde_json::{Value as Json, json};

use crate::{Body, Column, Fact, Finding, Report, Row, Section, Status, Value};

/// Goes up when a key changes its meaning or goes away.
const SCHEMA: u32 = 1;

pub(crate) fn render(report: &Report) -> String {
    let mut document = json!({ "schema": SCHEMA, "complete": report.complete, "warnings": report.warnings });
    for section in report.sections_for_programs() {
        document[section.key] = match &section.body {
            Body::Facts(list) if section.key == Section::TOP => {
                for fact in list {
                    if let Some(key) = fact.label.key {
                        document[key] = value(&fact.value);
                    }
                }
                continue;
            }
            Body::Table(table) if section.key == Section::GRID => {
                document["columns"] = table.columns.iter().map(|column| column.key).collect();
                table.rows.iter().map(|row| row.cells.iter().map(value).collect::<Json>()).collect()
            }
            Body::Facts(list) => facts(list),
            Body::Table(table) => rows(&table.rows, &table.columns),
            Body::Findings(findings) => findings.list.iter().map(finding).collect(),
            Body::Charts(_) => continue,
        };
    }
    format!("{document:#}\n")
}

pub(crate) fn facts(facts: &[Fact]) -> Json {
    facts.iter().filter_map(|fact| Some((fact.label.key?, value(&fact.value)))).collect()
}

fn finding(finding: &Finding) -> Json {
    let mut object = facts(&finding.facts);
    object["fails"] = (finding.status == Status::Failed).into();
    object["reason"] = finding.reason().into();
    object["description"] = finding.summary.as_str().into();
    object["evidence"] = json!(finding.evidence);
    object["path"] = rows(&finding.path.rows, &finding.path.columns);
    object["fix"] = finding.fix.as_str().into();
    object
}

fn rows(list: &[Row], columns: &[Column]) -> Json {
    list.iter().map(|each| row(each, columns)).collect()
}

fn row(row: &Row, columns: &[Column]) -> Json {
    let keyed = columns.iter().zip(&row.cells).filter_map(|(column, cell)| Some((column.key?, value(cell))));
    let mut object: Json = keyed.collect();
    if !row.children().is_empty() {
        object["children"] = row.children().iter().map(|child| self::row(child, columns)).collect();
    }
    object
}

pub(crate) fn value(value: &Value) -> Json {
    match *value {
        Value::None => Json::Null,
        Value::Text(_) | Value::Address(_) => value.to_string().into(),
        Value::Count(number) | Value::Bytes(number) => number.into(),
        Value::List(ref texts) => texts.clone().into(),
        Value::Records(ref records) => {
            let object =
                |facts: &[(&str, Value)]| facts.iter().map(|(key, fact)| (*key, self::value(fact))).collect::<Json>();
            records.iter().map(|(_, facts)| object(facts)).collect()
        }
        Value::Integer(number) | Value::CountChange(number) | Value::BytesChange(number) => number.into(),
        Value::Share(number) | Value::ShareChange(number) | Value::Millis(number) | Value::Seconds(number) => {
            ((number * 1e6).round() / 1e6).into()
        }
        Value::Real(number) => number.into(),
        Value::Rate(rate) => (rate.round() as i64).into(),
        Value::Flag(flag) => flag.into(),
    }
}
