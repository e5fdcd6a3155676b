//! One page that needs nothing else, and is allowed to fetch nothing.

use maud::{DOCTYPE, Markup, PreEscaped, html};
use serde_json::json;

use crate::finding::pieces;
use crate::model::{numeric_columns, shown};
use crate::{Body, Chart, Finding, Report, Section, Share, Status, Table, Value, printable};

const POLICY: &str = "default-src 'none'; style-src 'unsafe-inline'; script-src 'unsafe-inline'; img-src data:";

pub(crate) fn render(report: &Report) -> String {
    let mut sections: Vec<&Section> = report.sections.iter().filter(|section| section.is_shown()).collect();
    sections.sort_by_key(|section| !matches!(section.body, Body::Findings(_)));
    let has_charts = sections.iter().any(|section| matches!(section.body, Body::Charts(_)));
    let page = html! {
        (DOCTYPE)
        html lang="en" {
            head {
                meta charset="utf-8";
                meta name="viewport" content="width=device-width, initial-scale=1";
                meta http-equiv="Content-Security-Policy" content=(POLICY);
                link rel="icon" href="data:,";
                title { (printable(&report.title)) " · Heapglass" }
                @if has_charts { style { (PreEscaped(include_str!("../../vendor/uplot/uPlot.min.css"))) } }
                style { (PreEscaped(include_str!("page.css"))) }
            }
            body {
                header { span { "Heapglass" } h1 { (printable(&report.title)) } }
                @for warning in &report.warnings { p.warning role="alert" { (sentence(warning)) } }
                @for each in sections { (section(each)) }
                script { (PreEscaped(include_str!("sort.js"))) }
                @if has_charts {
                    script { (PreEscaped(include_str!("../../vendor/uplot/uPlot.iife.min.js"))) }
                    script { (PreEscaped(include_str!("charts.js"))) }
                }
            }
        }
    };
    page.into_string() + "\n"
}

fn section(section: &Section) -> Markup {
    html! {
        section id=(section.key) {
            h2 { (sentence(&section.title)) }
            @match &section.body {
                Body::Facts(facts) => dl {
                    @for (title, value) in shown(facts) { div { dt { (title) } dd { (printable(&value.to_string())) } } }
                },
                Body::Table(rows) => (table(rows, true)),
                Body::Findings(findings) => @for each in &findings.for_people() { (finding(each)) },
                Body::Charts(charts) => {
                    p.note { "Drag over a chart to zoom, and double-click to go back." }
                    @for each in charts { figure { figcaption { (each.title) } div data-chart=(chart_data(each)) {} } }
                },
                Body::Shares(whole) => div.icicle { (share(whole, whole.bytes, whole.bytes, None)) },
            }
            @if let Some(note) = &section.note { p.note { (sentence(note)) } }
        }
    }
}

fn sentence(text: &str) -> Markup {
    html! { @for (piece, is_name) in pieces(text) { @if is_name { code { (printable(piece)) } } @else { (printable(piece)) } } }
}

fn finding(finding: &Finding) -> Markup {
    html! {
        article.failed[finding.status == Status::Failed].accepted[finding.reason().is_some()] {
            p.kind { (finding.heading()) }
            h3 { (sentence(&finding.summary)) }
            @if let Some(reason) = finding.reason() { p { strong { "Reason: " } (printable(reason)) } }
            ul { @for evidence in &finding.evidence { li { (sentence(evidence)) } } }
            (table(&finding.path, false))
            p { strong { "Fix: " } (sentence(&finding.fix)) }
        }
    }
}

/// Each top row has a `tbody` with the rows below it, so that sorting keeps them together.
fn table(table: &Table, sortable: bool) -> Markup {
    let titles = table.titles();
    let lines = table.lines();
    let numeric = numeric_columns(&lines, titles.len());
    html! {
        @if !lines.is_empty() {
            div.scroll { table {
                thead { tr { @for (title, &numeric) in titles.iter().zip(&numeric) {
                    th.number[numeric] scope="col" { @if sortable { button type="button" { (title) } } @else { (title) } }
                } } }
                @for group in lines.chunk_by(|_, next| !next.branches.is_empty()) {
                    tbody { @for line in group { tr { @for (column, &value) in line.cells.iter().enumerate() {
                        (cell(value, if column + 1 == titles.len() { &line.branches } else { "" }))
                    } } } }
                }
            } }
        }
    }
}

fn cell(value: &Value, branches: &str) -> Markup {
    let exact = value.is_number().then(|| crate::json::value(value).to_string());
    let bar = if let Value::Share(share) = value { Some(format!("--share:{:.1}%", share * 100.0)) } else { None };
    html! {
        td.number[exact.is_some()].address[matches!(value, Value::Address(_))] data-value=[exact] style=[bar] {
            @if !branches.is_empty() { span.branches { (branches) } }
            (printable(&value.to_string()))
        }
    }
}

/// What `charts.js` draws. Numbers are rounded to what can be seen, which halves the page.
fn chart_data(chart: &Chart) -> String {
    let rounded = |number: f64| {
        if number.abs() < 1e5 { json!((number * 1e3).round() / 1e3) } else { json!(number.round() as i64) }
    };
    let series = chart.series.iter().map(|series| {
        let x: Vec<f64> = series.points.iter().map(|point| (point.0 * 1e4).round() / 1e4).collect();
        let y: Vec<_> = series.points.iter().map(|point| (!point.1.is_nan()).then(|| rounded(point.1))).collect();
        json!({ "name": series.name, "mark": format!("{:?}", series.mark), "x": x, "y": y })
    });
    let data = json!({
        "xTitle": chart.x.0,
        "xUnit": format!("{:?}", chart.x.1),
        "range": chart.range,
        "categories": chart.categories,
        "yUnit": format!("{:?}", chart.y),
        "series": series.collect::<Vec<_>>(),
    });
    data.to_string()
}

/// A bar of the icicle, with those below it. Each branch off the main stem gets a hue of its own.
fn share(part: &Share, parent_bytes: u64, all_bytes: u64, hue: Option<usize>) -> Markup {
    let width = format!("width:{:.3}%", 100.0 * part.bytes as f64 / parent_bytes.max(1) as f64);
    let style = hue.map_or(width.clone(), |hue| format!("{width};--hue:{hue}"));
    let label = printable(&part.label);
    let bytes = Value::Bytes(part.bytes);
    let is_wide = part.bytes > all_bytes / 2;
    html! {
        div style=(style) {
            p title={ (label) "\n" (bytes) ", " (Value::share(part.bytes, all_bytes)) } { b { (bytes) } " " (label) }
            div { @for (index, child) in part.parts.iter().enumerate() {
                (share(child, part.bytes, all_bytes, (is_wide && index > 0).then(|| 210 + 47 * index)))
            } }
        }
    }
}
