//! Several JVMs from one stream, side by side.

use heapglass_gclog::{Kind, Problem};
use heapglass_report::Value::{Count, Millis, Seconds, Share};
use heapglass_report::{Label, Row, Section, Value, code};

use super::gate::Gate;
use super::{Analysis, bytes};

/// The JVM that a report describes in full: one that fails the gate, or else has a problem, and of those the one with
/// the lowest throughput. `analyses` is not empty.
pub fn worst<'a, 'log>(analyses: &'a [Analysis<'log>], gate: &Gate) -> &'a Analysis<'log> {
    let trouble = |it: &Analysis<'_>| {
        let has_problem = it.diagnoses.iter().any(|diagnosis| diagnosis.problem != Problem::ThinLog);
        (gate.is_failed_by(it), has_problem)
    };
    let time_lost = |it: &Analysis<'_>| it.figures.throughput.map_or(0.0, |throughput| 1.0 - throughput);
    let worst = analyses.iter().max_by(|a, b| {
        let by_pause = a.figures.pauses.max_ms.total_cmp(&b.figures.pauses.max_ms);
        trouble(a).cmp(&trouble(b)).then(time_lost(a).total_cmp(&time_lost(b))).then(by_pause)
    });
    worst.expect("there is a JVM")
}

/// A row for each JVM, if there are several. `described` is the one that the rest of the report is about.
pub fn section(analyses: &[Analysis<'_>], described: &Analysis<'_>) -> Option<Section> {
    let name = described.view.log.name.as_ref().filter(|_| analyses.len() > 1)?;
    let columns = [
        Label::both("seconds", "Time"),
        Label::both("pauses", "Pauses"),
        Label::key("total_ms"),
        Label::both("max_ms", "Longest"),
        Label::both("full_gcs", "Full"),
        Label::both("throughput", "Throughput"),
        Label::both("live_bytes", "Live set"),
        Label::both("collector", "Collector"),
        Label::key("diagnoses"),
        Label::both("jvm", "JVM"),
    ];
    let row = |Analysis { view, figures, diagnoses }: &Analysis<'_>| {
        Row::new([
            view.seconds().map(Seconds).into(),
            Count(figures.pauses.count),
            Millis(figures.pauses.total_ms),
            Millis(figures.pauses.max_ms),
            Count(figures.total_of(Kind::Full).0),
            figures.throughput.map(Share).into(),
            figures.live_bytes().map(bytes).into(),
            view.collector().map(|collector| collector.names().0).into(),
            Value::List(diagnoses.iter().map(|diagnosis| diagnosis.problem.rule().id.to_owned()).collect()),
            view.log.name.clone().into(),
        ])
    };
    let note = format!("What follows is about the worst, {}; --jvm picks another.", code(name));
    Some(Section::table("jvms", "JVMs", &columns, analyses.iter().map(row).collect()).with_note(note))
}
