//! SARIF 2.1.0, for code-scanning services.

use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, utf8_percent_encode};
use serde_json::{Value as Json, json};

use crate::{Finding, Report, Status, printable};

const NOT_IN_A_PATH: &AsciiSet = &NON_ALPHANUMERIC.remove(b'/').remove(b'.').remove(b'-').remove(b'_');

pub(crate) fn render(report: &Report) -> String {
    let mut rules = Vec::new();
    let mut results = Vec::new();
    for (rule, findings) in report.findings_by_rule() {
        rules.push(json!({ "id": rule.id, "shortDescription": message(rule.description) }));
        // GitHub ignores SARIF's suppressions, and would raise an alert for each accepted finding.
        let open = findings.into_iter().filter(|finding| finding.reason().is_none());
        results.extend(open.map(|finding| result(finding, &report.title)));
    }
    let level = if report.complete { "warning" } else { "error" };
    let notices: Vec<Json> =
        report.warnings.iter().map(|text| json!({ "level": level, "message": message(text) })).collect();
    let log = json!({
        "$schema": "https://docs.oasis-open.org/sarif/sarif/v2.1.0/errata01/os/schemas/sarif-schema-2.1.0.json",
        "version": "2.1.0",
        "runs": [{
            "tool": { "driver": { "name": "Heapglass", "version": env!("CARGO_PKG_VERSION"), "rules": rules } },
            "invocations": [{ "executionSuccessful": report.complete, "toolExecutionNotifications": notices }],
            "results": results,
        }],
    });
    format!("{log:#}\n")
}

fn result(finding: &Finding, input: &str) -> Json {
    let text = [&finding.summary]
        .into_iter()
        .chain(&finding.evidence)
        .chain([&finding.fix])
        .cloned()
        .collect::<Vec<_>>()
        .join(" ");
    let (file, line) = finding.source.as_ref().map_or((input, None), |(file, line)| (file, *line));
    let uri = utf8_percent_encode(file, NOT_IN_A_PATH).to_string();
    let identity = format!("{} {}", finding.rule, finding.subject);
    // GitHub reads only this fingerprint. With ours, an alert stays the same when its line is edited.
    let line_hash = format!("{:016x}:1", xxhash_rust::xxh3::xxh3_64(identity.as_bytes()));
    json!({
        "ruleId": finding.rule,
        "level": if finding.status == Status::Failed { "error" } else { "note" },
        "message": message(&text),
        "locations": [{
            "physicalLocation": { "artifactLocation": { "uri": uri }, "region": { "startLine": line.unwrap_or(1) } },
            "logicalLocations": [{ "fullyQualifiedName": finding.subject }],
        }],
        "partialFingerprints": { "primaryLocationLineHash": line_hash, "heapglass/v1": identity },
        "properties": crate::json::facts(&finding.facts),
    })
}

/// In SARIF's plain text, braces mark arguments and `[…](…)` is a link.
fn message(text: &str) -> Json {
    json!({ "text": printable(text).replace('{', "{{").replace('}', "}}").replace("](", "] (") })
}
