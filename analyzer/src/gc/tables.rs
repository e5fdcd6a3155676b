//! A log's figures in tables.

use heapglass_gclog::{Durations, Event, Kind, SpaceFigures};
use heapglass_report::Value::{Count, Millis};
use heapglass_report::{Column, Label, Row, Section, Value};

use super::{Analysis, bytes, events};

const DURATIONS: [Column; 6] = [
    Label::both("count", "Count"),
    Label::both("total_ms", "Total"),
    Label::both("p50_ms", "p50"),
    Label::both("p95_ms", "p95"),
    Label::both("p99_ms", "p99"),
    Label::both("max_ms", "Longest"),
];

fn duration_cells(it: &Durations) -> [Value; 6] {
    [Count(it.count), Millis(it.total_ms), Millis(it.p50_ms), Millis(it.p95_ms), Millis(it.p99_ms), Millis(it.max_ms)]
}

pub(super) fn sections(analysis: &Analysis<'_>) -> Vec<Section> {
    let figures = &analysis.figures;
    let log = analysis.view.log;
    let by_name = |key, title, wanted: fn(Kind) -> bool| {
        let rows = figures.by_name.iter().filter(|row| wanted(row.0)).map(|&(kind, name, durations)| {
            let name = match (kind, log.text(name)) {
                (Kind::Mixed, _) => "Mixed",
                (_, "") => "(not named)",
                (_, name) => name,
            };
            Row::new([&duration_cells(&durations)[..], &[kind.name().into(), name.into()]].concat())
        });
        Section::table(
            key,
            title,
            &[&DURATIONS[..], &[Label::key("kind"), Label::both("name", "Name")]].concat(),
            rows.collect(),
        )
    };
    let cause_row = |(cause, durations): &(_, Durations)| {
        Row::new([&duration_cells(durations)[..], &[log.text(*cause).into()]].concat())
    };
    let totals = DURATIONS
        .iter()
        .zip(duration_cells(&figures.pauses))
        .map(|(column, value)| Label { title: None, ..*column }.is(value));
    vec![
        Section::facts("pauses", "All pauses", totals.collect()),
        longest(analysis),
        by_name("pauses_by_kind", "Pauses by kind", Kind::is_pause),
        Section::table(
            "pauses_by_cause",
            "Pauses by cause",
            &[&DURATIONS[..], &[Label::both("cause", "Cause")]].concat(),
            figures.by_cause.iter().map(cause_row).collect(),
        ),
        spaces(analysis),
        by_name("concurrent", "Concurrent work, which is no pause", |kind| matches!(kind, Kind::Cycle | Kind::Phase)),
        by_name("stalls", "Stalls, each of one thread", |kind| kind == Kind::Stall),
        by_name("safepoints", "Safepoints, which include the pauses", |kind| kind == Kind::Safepoint),
        ages(analysis),
    ]
}

fn longest(analysis: &Analysis<'_>) -> Section {
    const COUNT: usize = 5;
    let log = analysis.view.log;
    let mut longest: Vec<&Event> = Vec::new();
    for pause in analysis.view.pauses() {
        if longest.len() < COUNT || pause.millis > longest[COUNT - 1].millis {
            longest.insert(longest.partition_point(|other| other.millis >= pause.millis), pause);
            longest.truncate(COUNT);
        }
    }
    let has_times = analysis.view.has_times();
    let has_dates = longest.iter().any(|pause| events::date_of(log, pause).is_some());
    let columns = [
        Label::both("duration_ms", "Duration"),
        Label { key: Some("end_seconds"), title: has_times.then_some("Ended at") },
        Label::key("date"),
        Label::both("place", "In the log"),
        Label::key("description"),
        Label::title(if has_dates { "Pause, and when it began" } else { "Pause" }),
    ];
    let row = |pause: &Event| {
        let description = events::description(log, pause);
        let date = events::date_of(log, pause);
        let text = date.as_ref().map_or_else(|| description.clone(), |date| format!("{description}, {date}"));
        Row::new([
            Millis(pause.millis),
            pause.end().map(Value::Seconds).into(),
            date.into(),
            log.place(pause).to_string().replace('`', "").into(),
            description.into(),
            text.into(),
        ])
    };
    Section::table("longest_pauses", "Longest pauses", &columns, longest.into_iter().map(row).collect())
}

fn spaces(analysis: &Analysis<'_>) -> Section {
    let columns = [
        Label::both("mean_before_bytes", "Mean before"),
        Label::both("mean_after_bytes", "Mean after"),
        Label::both("max_before_bytes", "Most before"),
        Label::both("max_after_bytes", "Most after"),
        Label::both("capacity_bytes", "Capacity"),
        Label::both("space", "Space"),
    ];
    let row = |(name, it): (&str, SpaceFigures)| {
        Row::new([
            bytes(it.mean_before),
            bytes(it.mean_after),
            bytes(it.max_before),
            bytes(it.max_after),
            it.max_capacity.map(bytes).into(),
            name.into(),
        ])
    };
    let parts = analysis.figures.spaces.iter().map(|(space, figures)| (space.name(), *figures));
    Section::table(
        "spaces",
        "Occupancy around collections",
        &columns,
        analysis.figures.heap.map(|heap| ("heap", heap)).into_iter().chain(parts).map(row).collect(),
    )
}

fn ages(analysis: &Analysis<'_>) -> Section {
    let columns = [
        Label::both("age", "Age"),
        Label::both("mean_bytes", "Mean"),
        Label::both("max_bytes", "Most"),
        Label::both("collections", "Collections"),
    ];
    let rows =
        analysis.figures.ages.iter().map(|it| {
            Row::new([Count(it.age.into()), bytes(it.mean_bytes), bytes(it.max_bytes), Count(it.collections)])
        });
    Section::table("ages", "Survivors by age", &columns, rows.collect())
}
