//! Leaks as a gate judges them, and the keys that the search could not check.

use heapglass_code::{Line, Role};
use heapglass_java::Java;
use heapglass_leaks::gate::Gate;
use heapglass_leaks::{Basis, Finding, Growth, KeyChecks, Kind, Unchecked};
use heapglass_report::{self as report, Body, Findings, Label, Row, Section, Status, Table, Value, code, counted};

use super::paths::Chain;
use crate::rows::columns::ADDRESS;
use crate::rows::object::address;

const BRIEF_NOTE: &str = "--leaks gives the evidence, the path and the fix.";
/// How many causes of unchecked keys are listed.
const SHOWN_ROWS: usize = 20;

/// The findings of one dump or of several, as a gate judges them.
#[derive(Debug)]
pub struct Judged {
    findings: Vec<Finding>,
    /// The same, for a report.
    pub reported: Vec<report::Finding>,
    is_complete: bool,
}

impl Judged {
    /// The findings of one dump.
    pub fn of(gate: &Gate, java: &Java<'_>, findings: &[Finding]) -> Self {
        let reported = findings.iter().map(|finding| finding_for_report(java, finding, gate.status(finding))).collect();
        Self { findings: findings.to_vec(), reported, is_complete: java.is_complete() }
    }

    /// The findings of several, by their names. One that an earlier dump has too is given once.
    pub fn together(dumps: Vec<(String, Self)>) -> Self {
        let mut all = Self { findings: Vec::new(), reported: Vec::new(), is_complete: true };
        for (name, judged) in dumps {
            all.findings.extend(judged.findings);
            all.is_complete &= judged.is_complete;
            let known = all.reported.len();
            for finding in judged.reported {
                let is_same = |other: &&mut report::Finding| {
                    (other.rule, &other.subject, &other.status) == (finding.rule, &finding.subject, &finding.status)
                };
                match all.reported[..known].iter_mut().find(is_same) {
                    Some(earlier) => earlier.evidence.push(format!("It is in {} too.", code(&name))),
                    None => all.reported.push(in_dump(finding, &name)),
                }
            }
        }
        all
    }
}

/// A finding that says which of several dumps it is in.
pub fn in_dump(mut finding: report::Finding, name: &str) -> report::Finding {
    finding.summary.insert_str(0, &format!("{}: ", code(name)));
    finding.facts.push(Label::key("dump").is(name));
    finding
}

/// The findings; then, if there is a file of accepted ones, those, and its entries that match nothing.
pub fn sections(gate: &Gate, judged: Judged) -> Vec<Section> {
    let Judged { findings, reported, is_complete } = judged;
    let judged = reported.into_iter();
    let (known, new): (Vec<_>, Vec<_>) = judged.partition(|finding| matches!(finding.status, Status::Accepted(_)));
    let brief = gate.fail_on.is_empty();
    let note = match (new.is_empty(), known.is_empty()) {
        (true, _) if !is_complete => Some("None in what could be read."),
        (true, true) => Some("None found."),
        (true, false) => Some("None but those accepted."),
        (false, _) if brief => Some(BRIEF_NOTE),
        (false, _) => findings
            .iter()
            .any(|it| !it.is_mistake() && gate.status(it) == Status::Noted)
            .then_some("An accumulation that is merely big fails the gate only with --fail-on accumulation."),
    };
    let rules = Kind::ALL.map(Kind::rule).to_vec();
    let is_only_size = !findings.is_empty() && findings.iter().all(|finding| finding.basis == Basis::Size);
    let title = if is_only_size { "Suspects" } else { "Leaks" };
    let mut sections = vec![
        Section::new("leaks", title, Body::Findings(Findings { rules, list: new, brief }))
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
        let unmatched = accepted.unmatched(&findings).filter(|_| is_complete).map(|entry| {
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

/// Takes away what says that findings are shown only in brief.
pub(super) fn in_full(sections: &mut [Section]) {
    for section in sections {
        section.note.take_if(|note| note == BRIEF_NOTE);
    }
}

/// How sure a finding is, and by what.
pub(crate) fn qualifier(finding: &Finding) -> String {
    match finding.basis {
        Basis::Proof => finding.confidence.name().to_owned(),
        basis => format!("{} by its {}", finding.confidence.name(), basis.name()),
    }
}

/// A finding's lines of code, in a sentence for each role.
pub(crate) fn code_sentences(lines: &[Line]) -> impl Iterator<Item = String> {
    lines.chunk_by(|one, other| one.role == other.role).map(|alike| {
        let start = match alike[0].role {
            Role::Adds => "Added to at",
            Role::Removes => "Removed from at",
            Role::Allocates => "Allocated at",
        };
        format!("{start} {}.", alike.iter().map(|line| code(&line.to_string())).collect::<Vec<_>>().join(", "))
    })
}

/// Lines of code, for programs.
pub(super) fn code_value(lines: &[Line]) -> Value {
    let record = |line: &Line| {
        let facts = vec![
            ("role", line.role.name().into()),
            ("method", line.method.as_str().into()),
            ("file", line.file.as_str().into()),
            ("line", line.number.map(|number| Value::Integer(number.into())).into()),
        ];
        (format!("{} {line}", line.role.name()), facts)
    };
    Value::Records(lines.iter().map(record).collect())
}

/// The growth on the heap, outside it, and each second.
pub(super) fn growth_values(growth: Option<&Growth>) -> [Value; 3] {
    let bytes = growth.map(|growth| Value::BytesChange(growth.bytes));
    let native_bytes = growth.map(|growth| Value::BytesChange(growth.native_bytes));
    [bytes, native_bytes, growth.and_then(|growth| growth.rate).map(Value::Rate)].map(Value::from)
}

fn finding_for_report(java: &Java<'_>, finding: &Finding, status: Status) -> report::Finding {
    let holder = finding.lasting_holder();
    let path = finding.object.map_or_default(|object| Chain::to(java, object, false)).listing();
    let of_holder =
        finding.holder.class.map(|class| Line::new(Role::Adds, &java.classes()[class].name, "", None, None));
    let line = finding.code.iter().find(|line| line.role != Role::Removes).or(of_holder.as_ref());
    let [growth, native_growth, rate] = growth_values(finding.growth.as_ref());
    report::Finding {
        rule: finding.kind.rule().id,
        qualifier: qualifier(finding),
        status,
        summary: finding.summary.to_string(),
        subject: if finding.kind.is_about_class() { format!("{holder}: {}", finding.class) } else { holder },
        source: line.map(|line| (line.file.clone(), line.number)),
        facts: vec![
            Label::key("kind").is(finding.kind.rule().id),
            Label::key("confidence").is(finding.confidence.name()),
            Label::key("holder").is(finding.holder.name.as_str()),
            Label::key("class").is(finding.class.as_str()),
            Label::key("count").is(Value::Count(finding.count)),
            Label::key("retained_bytes").is(Value::Bytes(finding.retained_bytes)),
            ADDRESS.is(finding.object.map(|object| address(java, object))),
            Label::key("basis").is(finding.basis.name()),
            Label::key("native_bytes").is(Value::Bytes(finding.native_bytes)),
            Label::key("growth_bytes").is(growth),
            Label::key("native_growth_bytes").is(native_growth),
            Label::key("growth_bytes_per_second").is(rate),
            Label::key("code").is(code_value(&finding.code)),
        ],
        evidence: finding.evidence.iter().map(ToString::to_string).chain(code_sentences(&finding.code)).collect(),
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
