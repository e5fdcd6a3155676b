//! Leaks as a gate judges them, and the keys that the search could not check.

use heapglass_java::Java;
use heapglass_leaks::gate::Gate;
use heapglass_leaks::{Finding, KeyChecks, Kind, Unchecked};
use heapglass_report::{self as report, Body, Findings, Label, Row, Section, Status, Table, Value, counted};

use super::paths::Chain;
use crate::rows::columns::ADDRESS;
use crate::rows::object::address;

/// How many causes of unchecked keys are listed.
const SHOWN_ROWS: usize = 20;

/// The findings; then, if there is a file of accepted ones, those, and its entries that match nothing.
pub fn sections(gate: &Gate, java: &Java<'_>, findings: &[Finding]) -> Vec<Section> {
    let judged = findings.iter().map(|finding| finding_for_report(java, finding, gate.status(finding)));
    let (known, new): (Vec<_>, Vec<_>) = judged.partition(|finding| matches!(finding.status, Status::Accepted(_)));
    let brief = gate.fail_on.is_empty();
    let note = match (new.is_empty(), known.is_empty()) {
        (true, _) if !java.is_complete() => Some("None in what could be read."),
        (true, true) => Some("None found."),
        (true, false) => Some("None but those accepted."),
        (false, _) if brief => Some("--leaks gives the evidence, the path and the fix."),
        (false, _) => findings
            .iter()
            .any(|it| it.kind == Kind::Accumulation && gate.status(it) == Status::Noted)
            .then_some("An accumulation fails the gate only with --fail-on accumulation."),
    };
    let rules = Kind::ALL.map(Kind::rule).to_vec();
    let mut sections = vec![
        Section::new("leaks", "Leaks", Body::Findings(Findings { rules, list: new, brief }))
            .with_note(note.map(String::from)),
    ];
    if let Some(accepted) = &gate.accepted {
        sections.push(Section::new(
            "accepted",
            "Accepted",
            Body::Findings(Findings { rules: Vec::new(), list: known, brief }),
        ));
        let columns = [
            Label::both("kind", "Kind"),
            Label::both("holder", "Holder"),
            Label::both("class", "Class"),
            Label::both("reason", "Reason"),
        ];
        let unmatched = accepted.unmatched(findings).filter(|_| java.is_complete()).map(|entry| {
            Row::new([
                entry.kind.rule().id.into(),
                entry.holder.as_str().into(),
                entry.class.clone().into(),
                entry.reason.as_str().into(),
            ])
        });
        sections.push(Section::table(
            "unmatched",
            "Accepted, but no longer found: remove these",
            &columns,
            unmatched.collect(),
        ));
    }
    sections
}

fn finding_for_report(java: &Java<'_>, finding: &Finding, status: Status) -> report::Finding {
    let source_file = |class: &str| class.split('$').next().unwrap_or(class).replace('.', "/") + ".java";
    let holder = finding.lasting_holder();
    let path = Chain::to(java, finding.object, false).listing();
    report::Finding {
        rule: finding.kind.rule().id,
        qualifier: finding.confidence.name().to_owned(),
        status,
        summary: finding.summary.clone(),
        subject: if finding.kind.is_about_class() { format!("{holder}: {}", finding.class) } else { holder },
        source_file: finding.holder.class.map(|class| source_file(&java.classes()[class].name)),
        facts: vec![
            Label::key("kind").is(finding.kind.rule().id),
            Label::key("confidence").is(finding.confidence.name()),
            Label::key("holder").is(finding.holder.name.as_str()),
            Label::key("class").is(finding.class.as_str()),
            Label::key("count").is(Value::Count(finding.count)),
            Label::key("retained_bytes").is(Value::Bytes(finding.retained_bytes)),
            ADDRESS.is(address(java, finding.object)),
        ],
        evidence: finding.evidence.clone(),
        path: Table { rows: path.rows.iter().map(|row| row.unlinked()).collect(), columns: path.columns },
        fix: finding.fix.to_owned(),
    }
}

/// The keys that were not checked, as a report's table.
pub(super) fn unchecked_keys(keys: &KeyChecks) -> Section {
    let columns =
        [Label::both("keys", "Keys"), Label::key("class"), Label::key("cause"), Label::title("Which, and why")];
    let row = |Unchecked { count, class, cause }: &Unchecked| {
        let text = class.as_ref().map_or_else(|| cause.clone(), |class| format!("{class}: {cause}"));
        Row::new([Value::Count(*count), class.as_deref().into(), cause.as_str().into(), text.into()])
    };
    let rows = keys.unchecked.iter().take(SHOWN_ROWS).map(row).collect();
    let rest = (keys.unchecked.len() > SHOWN_ROWS)
        .then(|| format!(" These are the biggest of {} groups.", keys.unchecked.len()));
    let note =
        format!("hashCode() was run on {}.{}", counted(keys.checked, "other", "others"), rest.unwrap_or_default());
    Section::table("unchecked_keys", "Keys not checked for changes", &columns, rows)
        .with_note((keys.checked > 0 && !keys.unchecked.is_empty()).then_some(note))
}
