//! A GC log as a report: diagnoses, figures, charts, a comparison, and a gate.

pub mod charts;
pub mod compare;
pub mod events;
pub mod gate;
mod tables;

use heapglass_gclog::{Diagnosis, Figures, Kind, Log, Problem, View, diagnose};
use heapglass_report::Value::{Bytes, Count, Millis, Rate, Seconds, Share};
use heapglass_report::{Body, Chart, Fact, Finding, Findings, Label, Section, Status, Table, Value, code};

use crate::rows::counted;

/// A view of a log with all that is worked out from it.
#[derive(Clone, Debug)]
pub struct Analysis<'log> {
    /// The events.
    pub view: View<'log>,
    /// Their figures.
    pub figures: Figures,
    /// What is wrong.
    pub diagnoses: Vec<Diagnosis>,
}

impl<'log> Analysis<'log> {
    /// Works it all out.
    pub fn of(view: View<'log>) -> Self {
        let figures = Figures::of(&view);
        Self { diagnoses: diagnose(&view, &figures), view, figures }
    }

    /// The diagnoses, of which those in `fail_on` fail a gate.
    pub fn diagnoses_section(&self, fail_on: &[Problem]) -> Section {
        let finding = |diagnosis: &Diagnosis| Finding {
            rule: diagnosis.problem.rule().id,
            qualifier: if diagnosis.problem == Problem::ThinLog { "note" } else { "problem" }.to_owned(),
            status: if fail_on.contains(&diagnosis.problem) { Status::Failed } else { Status::Noted },
            summary: diagnosis.summary.clone(),
            subject: diagnosis.problem.rule().id.to_owned(),
            source_file: None,
            facts: vec![
                Label::key("kind").is(diagnosis.problem.rule().id),
                Label::key("growth_bytes_per_second").is(diagnosis.forecast.map(|(rate, _)| Rate(rate))),
                Label::key("full_in_seconds").is(diagnosis.forecast.map(|(_, seconds)| Seconds(seconds))),
            ],
            evidence: diagnosis.evidence.clone(),
            path: Table::default(),
            fix: diagnosis.next_step.clone(),
        };
        let findings = Findings {
            rules: Problem::all().map(Problem::rule).collect(),
            list: self.diagnoses.iter().map(finding).collect(),
            brief: false,
        };
        let has_collection = self.view.events().any(|event| event.kind != Kind::Safepoint);
        let note = self
            .diagnoses
            .is_empty()
            .then(|| if has_collection { "No problem found." } else { "No collection yet." }.to_owned());
        Section::new("diagnoses", "Diagnoses", Body::Findings(findings)).with_note(note)
    }

    /// The key figures, these [`charts`], and the tables.
    pub fn sections(&self, charts: Vec<Chart>) -> Vec<Section> {
        let mut sections = vec![Section::facts(Section::TOP, "Overview", self.overview())];
        sections.push(Section::new("charts", "Charts", Body::Charts(charts)));
        sections.extend(tables::sections(self));
        sections
    }

    fn overview(&self) -> Vec<Fact> {
        let (view, figures, collector) =
            (&self.view, &self.figures, self.view.collector().map(heapglass_gclog::Collector::names));
        let restarts = if view.runs.len() > 1 { format!(" in {} runs", view.runs.len()) } else { String::new() };
        let date = |run: Option<&heapglass_gclog::Run>, end: fn((f64, f64)) -> f64| {
            run.and_then(|run| events::date(run, end(run.span?)))
        };
        let (pauses, trend) = (figures.pauses, figures.live_trend.map(|trend| trend.bytes_per_second));
        let pause_text = format!(
            "{}, {} in all; p99 {}, the longest {}",
            Count(pauses.count),
            Millis(pauses.total_ms),
            Millis(pauses.p99_ms),
            Millis(pauses.max_ms)
        );
        let worst = figures
            .worst_minute
            .map(|it| format!("; {} in the worst minute, from {}", Share(it.throughput), Seconds(it.start)));
        let moving = trend
            .filter(|&rate| rate != 0.0)
            .map(|rate| format!(", {} by {}", if rate < 0.0 { "falling" } else { "rising" }, Rate(rate.abs())));
        let apart = |kind, one, many| {
            Some(figures.total_of(kind))
                .filter(|it| it.0 > 0)
                .map(|(count, millis)| format!("{}, {} in all", counted(count, one, many), Millis(millis)))
        };
        vec![
            Label::key("collector").is(collector.map(|names| names.0)),
            Label::title("Collector").is(collector.map_or("not named in the log", |names| names.1)),
            Label::both("start", "From").is(date(view.runs.first(), |span| span.0)),
            Label::both("end", "To").is(date(view.runs.last(), |span| span.1)),
            Label::title("Time").is(view.seconds().map(|seconds| format!("{}{restarts}", Seconds(seconds)))),
            Label::key("seconds").is(view.seconds().map(Seconds)),
            Label::key("runs").is(Count(view.runs.len() as u64)),
            Label::title("Pauses").is((pauses.count > 0).then_some(pause_text)),
            Label::both("full_gcs", "Full collections").is(Count(figures.total_of(Kind::Full).0)),
            Label::title("Throughput")
                .is(figures.throughput.map(|share| format!("{}{}", Share(share), worst.unwrap_or_default()))),
            Label::key("throughput").is(figures.throughput.map(Share)),
            Label::key("worst_minute_throughput").is(figures.worst_minute.map(|it| Share(it.throughput))),
            Label::key("worst_minute_start").is(figures.worst_minute.map(|it| Seconds(it.start))),
            Label::title("Stalls").is(apart(Kind::Stall, "stall", "stalls")),
            Label::key("stall_ms").is(Millis(figures.total_of(Kind::Stall).1)),
            Label::title("Safepoints")
                .is(apart(Kind::Safepoint, "stop", "stops").map(|text| text + ", pauses included")),
            Label::key("safepoint_ms")
                .is(Some(figures.total_of(Kind::Safepoint)).filter(|it| it.0 > 0).map(|it| Millis(it.1))),
            Label::both("allocation_bytes_per_second", "Allocation").is(figures.allocation_rate.map(Rate)),
            Label::both("promotion_bytes_per_second", "Promotion").is(figures.promotion_rate.map(Rate)),
            Label::title("Live set")
                .is(figures.live_bytes.map(|live| format!("{}{}", bytes(live), moving.unwrap_or_default()))),
            Label::key("live_bytes").is(figures.live_bytes.map(bytes)),
            Label::key("live_trend_bytes_per_second").is(trend.map(Rate)),
            Label::both("max_heap_bytes", "Heap limit").is(view
                .runs
                .iter()
                .rev()
                .find_map(|run| view.max_heap_bytes(run))
                .map(bytes)),
            Label::key("unread_records").is(Count(view.log.unread)),
        ]
    }
}

/// What the reader of any report on this log must be told.
pub fn warnings(log: &Log) -> Vec<String> {
    let places: Vec<String> = log.unread_places().map(|place| place.to_string()).collect();
    let unread = (log.unread > 0).then(|| {
        let (records, others) = (
            counted(log.unread, "GC record is", "GC records are"),
            if log.unread > places.len() as u64 { ", …" } else { "" },
        );
        format!("{records} cut short or not understood, and left out: {}{others}.", places.join(", "))
    });
    let skipped = log.skipped_files.iter().map(|file| code(file)).collect::<Vec<_>>().join(", ");
    let skipped = (!skipped.is_empty()).then(|| format!("Left out, as no GC log: {skipped}."));
    log.damage.iter().map(|damage| format!("Incomplete log: {}.", code(damage))).chain(unread).chain(skipped).collect()
}

pub(crate) fn bytes(amount: f64) -> Value {
    Bytes(amount.round() as u64)
}
