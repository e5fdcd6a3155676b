//! A GC log as a report: diagnoses, figures, charts, a comparison, and a gate.

pub mod charts;
pub mod compare;
pub mod events;
pub mod gate;
pub mod jvms;
mod tables;
pub mod warnings;

use heapglass_gclog::{Diagnosis, Figures, Flags, Kind, Log, View, diagnose};
use heapglass_report::Value::{Bytes, Count, Millis, Rate, Seconds, Share};
use heapglass_report::{Body, Chart, Fact, Label, Section, Value, code};

use heapglass_report::counted;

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

    /// The key figures, these [`charts`], and the tables.
    pub fn sections(&self, charts: Vec<Chart>) -> Vec<Section> {
        let mut sections = vec![Section::facts(Section::TOP, "Overview", self.overview())];
        sections.push(Section::new("charts", "Charts", Body::Charts(charts)));
        sections.extend(tables::sections(self));
        sections
    }

    fn overview(&self) -> Vec<Fact> {
        let view = &self.view;
        let figures = &self.figures;
        let collector = self.view.collector().map(heapglass_gclog::Collector::names);
        let restarts = if view.runs.len() > 1 { format!(" in {} runs", view.runs.len()) } else { String::new() };
        let date = |run: Option<&heapglass_gclog::Run>, end: fn((f64, f64)) -> f64| {
            run.and_then(|run| events::date(run, end(run.span?)))
        };
        let pauses = figures.pauses;
        let trend = figures.live_set().and_then(|live| live.bytes_per_second);
        let dumps: Vec<f64> =
            view.events().filter(|it| it.flags.contains(Flags::HEAP_DUMP)).map(|it| it.millis).collect();
        let dump_millis = Millis(dumps.iter().fold(0.0, |sum, millis| sum + millis));
        let dump_text = format!("{}, {dump_millis} in all", counted(dumps.len() as u64, "stop", "stops"));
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
            Label::both("jvm", "JVM").is(view.log.name.clone()),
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
            Label::title("Heap dumps and counts").is((!dumps.is_empty()).then_some(dump_text)),
            Label::key("heap_dump_ms").is(dump_millis),
            Label::both("allocation_bytes_per_second", "Allocation").is(figures.allocation_rate.map(Rate)),
            Label::both("promotion_bytes_per_second", "Promotion").is(figures.promotion_rate.map(Rate)),
            Label::title("Live set")
                .is(figures.live_bytes().map(|live| format!("{}{}", bytes(live), moving.unwrap_or_default()))),
            Label::key("live_bytes").is(figures.live_bytes().map(bytes)),
            Label::key("live_trend_bytes_per_second").is(trend.map(Rate)),
            Label::both("max_heap_bytes", "Heap limit").is(view
                .runs
                .iter()
                .rev()
                .find_map(|run| view.max_heap_bytes(run))
                .map(bytes)),
            Label::key("unread_records").is(Count(view.log.unread())),
        ]
    }
}

/// What a sentence starts with to say which of several JVMs it is about.
fn about(log: &Log) -> String {
    log.name.as_ref().map_or_default(|name| format!("{}: ", code(name)))
}

pub(crate) fn bytes(amount: f64) -> Value {
    Bytes(amount.round() as u64)
}
