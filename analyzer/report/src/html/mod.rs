//! One page that needs nothing else, and is allowed to fetch nothing.

mod charts;
mod tables;

use maud::{DOCTYPE, Markup, PreEscaped, html};

use crate::finding::pieces;
use crate::model::shown;
use crate::{Body, Finding, Report, Section, Status, printable};

const POLICY: &str = "default-src 'none'; style-src 'unsafe-inline'; script-src 'unsafe-inline'; img-src data:";

/// A page with more gets links to them.
const FEW_SECTIONS: usize = 3;

pub(crate) fn render(report: &Report) -> String {
    let mut sections: Vec<&Section> = report.sections.iter().filter(|section| section.is_shown()).collect();
    sections.sort_by_key(|section| !matches!(section.body, Body::Findings(_)));
    let has_charts = sections.iter().any(|section| matches!(section.body, Body::Charts(_)));
    let subject = sections.first().map(|section| format!("{} · ", section.title.replace('`', "")));
    let page = html! {
        (DOCTYPE)
        html lang="en" {
            head {
                meta charset="utf-8";
                meta name="viewport" content="width=device-width, initial-scale=1";
                meta http-equiv="Content-Security-Policy" content=(POLICY);
                link rel="icon" href="data:,";
                title { (printable(&subject.unwrap_or_default())) (printable(&report.title)) " · Heapglass" }
                @if has_charts { style { (PreEscaped(include_str!("../../vendor/uplot/uPlot.min.css"))) } }
                style { (PreEscaped(include_str!("page.css"))) }
            }
            body {
                header { span { "Heapglass" } h1 { (printable(&report.title)) } }
                @for warning in &report.warnings { p.warning role="alert" { (sentence(warning)) } }
                @if sections.len() > FEW_SECTIONS {
                    nav aria-label="Sections" { @for each in &sections { a href={ "#" (each.key) } { (sentence(&each.title)) } } }
                }
                main { @for each in sections { (section(each)) } }
                script type="module" { (PreEscaped(include_str!("tables.js"))) }
                @if has_charts {
                    script { (PreEscaped(include_str!("../../vendor/uplot/uPlot.iife.min.js"))) }
                    script type="module" { (PreEscaped(include_str!("charts.js"))) }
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
                Body::Table(rows) => (tables::arrangeable(rows, &section.title)),
                Body::Findings(findings) => @for each in &findings.for_people() { (finding(each)) },
                Body::Charts(all) => (charts::figures(all)),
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
            (tables::plain(&finding.path))
            p { strong { "Fix: " } (sentence(&finding.fix)) }
        }
    }
}
