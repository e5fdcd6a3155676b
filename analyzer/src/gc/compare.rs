//! Two logs side by side, as before and after a change of flags.

use heapglass_gclog::Kind;
use heapglass_report::Value::{Count, Millis, Rate, Seconds, Share};
use heapglass_report::{Label, Row, Section, Value, code};

use super::{Analysis, bytes};

/// A change of less than this part is not judged.
const NOISE: f64 = 0.05;
/// Logs whose lengths differ by less than this part have totals that can be compared.
const AS_LONG: f64 = 0.2;

type Figure = fn(&Analysis<'_>) -> Option<f64>;
type Unit = fn(f64) -> Value;

/// Key, title, figure and unit. Runs differ in length, so counts are also given by the hour.
const FIGURES: [(&str, &str, Figure, Unit); 16] = [
    ("seconds", "Time", |it| it.view.seconds(), Seconds),
    ("throughput", "Throughput", |it| it.figures.throughput, Share),
    (
        "worst_minute_throughput",
        "Throughput in the worst minute",
        |it| Some(it.figures.worst_minute?.throughput),
        Share,
    ),
    ("pauses", "Pauses", |it| pauses(it, it.figures.pauses.count as f64), count),
    (
        "pauses_per_hour",
        "Pauses an hour",
        |it| pauses(it, it.figures.pauses.count as f64 * 3600.0 / it.view.seconds()?),
        count,
    ),
    ("total_ms", "Time in pauses", |it| pauses(it, it.figures.pauses.total_ms), Millis),
    ("p50_ms", "p50 pause", |it| pauses(it, it.figures.pauses.p50_ms), Millis),
    ("p95_ms", "p95 pause", |it| pauses(it, it.figures.pauses.p95_ms), Millis),
    ("p99_ms", "p99 pause", |it| pauses(it, it.figures.pauses.p99_ms), Millis),
    ("max_ms", "Longest pause", |it| pauses(it, it.figures.pauses.max_ms), Millis),
    ("full_gcs", "Full collections", |it| Some(it.figures.total_of(Kind::Full).0 as f64), count),
    ("stall_ms", "Time in stalls", |it| Some(it.figures.total_of(Kind::Stall).1), Millis),
    ("allocation_bytes_per_second", "Allocation", |it| it.figures.allocation_rate, Rate),
    ("promotion_bytes_per_second", "Promotion", |it| it.figures.promotion_rate, Rate),
    ("live_bytes", "Live set", |it| it.figures.live_bytes(), bytes),
    ("peak_bytes", "Most of the heap in use", |it| Some(it.figures.heap?.max_before), bytes),
];

fn pauses(analysis: &Analysis<'_>, figure: f64) -> Option<f64> {
    (!analysis.view.lacks_pauses()).then_some(figure)
}

fn count(number: f64) -> Value {
    Count(number.round() as u64)
}

/// Whether a change is for the better. Totals say nothing where one log is much longer.
fn judgement(key: &str, old: f64, new: f64, is_as_long: bool) -> Option<&'static str> {
    let cost = |figure: f64| match key {
        "throughput" | "worst_minute_throughput" => Some(1.0 - figure),
        "p50_ms" | "p95_ms" | "p99_ms" | "max_ms" | "promotion_bytes_per_second" | "live_bytes" => Some(figure),
        "total_ms" | "full_gcs" | "stall_ms" if is_as_long => Some(figure),
        _ => None,
    };
    let old = cost(old)?;
    let new = cost(new)?;
    ((new - old).abs() > NOISE * old.max(new)).then_some(if new < old { "better" } else { "worse" })
}

/// A row for each figure that either log has. `name` is that of the earlier one's file.
pub fn section(name: &str, before: &Analysis<'_>, after: &Analysis<'_>) -> Section {
    let words = |key: &str, title: &str, of: fn(&Analysis<'_>) -> Value| {
        Row::new([key.into(), title.into(), of(before), of(after), Value::None, Value::None])
    };
    let diagnoses = |it: &Analysis<'_>| match &it.diagnoses[..] {
        [] => "none".into(),
        some => some.iter().map(|it| it.problem.rule().id).collect::<Vec<_>>().join(", ").into(),
    };
    let lengths = before.view.seconds().zip(after.view.seconds());
    let is_as_long = lengths.is_some_and(|(old, new)| (new - old).abs() <= AS_LONG * old.max(new));
    let numbers = FIGURES.iter().filter_map(|&(key, title, figure, unit)| {
        let old = figure(before);
        let new = figure(after);
        let change = old.zip(new).filter(|&(old, _)| old > 0.0).map(|(old, new)| Value::ShareChange(new / old - 1.0));
        let judgement = old.zip(new).and_then(|(old, new)| judgement(key, old, new, is_as_long));
        let cells =
            [key.into(), title.into(), old.map(unit).into(), new.map(unit).into(), change.into(), judgement.into()];
        old.or(new).map(|_| Row::new(cells))
    });
    let collector = words("collector", "Collector", |it| it.view.collector().map(|it| it.names().0).into());
    let rows = [collector].into_iter().chain(numbers).chain([words("diagnoses", "Diagnoses", diagnoses)]);
    let columns = [
        Label::key("figure"),
        Label::title("Figure"),
        Label::both("before", "Baseline"),
        Label::both("after", "This log"),
        Label::both("change", "Change"),
        Label::both("judgement", "It is"),
    ];
    Section::table("comparison", format!("Against the baseline, {}", code(name)), &columns, rows.collect())
}
