//! JUnit XML: a test for each finding, and one that passes for each check that found nothing.

use std::io;

use quick_xml::Writer;
use quick_xml::events::{BytesDecl, BytesText, Event};

use crate::{Finding, Report, Status, printable, text};

/// A test, and unless it passed, the element that says what became of it, with a message and details.
struct Case {
    class: String,
    name: String,
    outcome: Option<(&'static str, String, String)>,
}

pub(crate) fn render(report: &Report) -> io::Result<Vec<u8>> {
    let mut cases = Vec::new();
    for (rule, findings) in report.findings_by_rule() {
        let class = format!("heapglass.{}", rule.id);
        if findings.is_empty() {
            cases.push(Case { class: class.clone(), name: "nothing found".to_owned(), outcome: None });
        }
        cases.extend(findings.into_iter().map(|finding| case(class.clone(), finding)));
    }
    if !report.complete {
        let outcome = Some(("error", report.warnings.join(" "), String::new()));
        cases.push(Case { class: "heapglass.input".to_owned(), name: "complete".to_owned(), outcome });
    }

    let count = |element| {
        cases.iter().filter(|case| case.outcome.as_ref().is_some_and(|it| it.0 == element)).count().to_string()
    };
    let totals = [
        ("tests", cases.len().to_string()),
        ("failures", count("failure")),
        ("errors", count("error")),
        ("skipped", count("skipped")),
    ];
    let mut out = Writer::new_with_indent(Vec::new(), ' ', 2);
    out.write_event(Event::Decl(BytesDecl::new("1.0", Some("UTF-8"), None)))?;
    let suite = out.create_element("testsuite").with_attribute(("name", &*printable(&report.title)));
    suite.with_attributes(totals.iter().map(|(name, total)| (*name, total.as_str()))).write_inner_content(|out| {
        for Case { class, name, outcome } in &cases {
            let test = out
                .create_element("testcase")
                .with_attributes([("classname", class.as_str()), ("name", &printable(name))]);
            let Some((element, message, details)) = outcome else {
                test.write_empty()?;
                continue;
            };
            test.write_inner_content(|out| {
                let element = out.create_element(*element).with_attribute(("message", &*printable(message)));
                element.write_text_content(BytesText::new(details)).map(drop)
            })?;
        }
        Ok(())
    })?;
    Ok([out.into_inner(), b"\n".to_vec()].concat())
}

fn case(class: String, finding: &Finding) -> Case {
    let (element, message) = match &finding.status {
        Status::Failed => ("failure", finding.summary.clone()),
        Status::Noted => ("skipped", finding.summary.clone()),
        Status::Accepted(reason) => ("skipped", format!("Accepted: {reason}")),
    };
    Case { class, name: finding.subject.clone(), outcome: Some((element, message, text::plain_details(finding))) }
}
