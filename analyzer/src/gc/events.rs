//! Every event as a row, for export.

use heapglass_gclog::{Event, Flags, Kind, Log, Occupancy, Run, Space, View};
use heapglass_report::Value::{self, Count, Millis, Seconds};

use super::bytes;

/// The columns of [`rows`].
pub fn keys() -> Vec<String> {
    let spaces = ["heap"].into_iter().chain(Space::ALL.map(Space::name));
    let sizes = spaces.flat_map(|space| ["before", "after", "capacity"].map(|when| format!("{space}_{when}_bytes")));
    let facts = ["run", "start_seconds", "date", "kind", "is_pause", "name", "cause", "failure", "duration_ms"];
    facts.map(String::from).into_iter().chain(sizes).chain(["file", "line", "jvm"].map(String::from)).collect()
}

/// The events in order, made as they are asked for.
pub fn rows<'a>(view: &'a View<'a>) -> impl Iterator<Item = Vec<Value>> {
    view.events().map(|event| row(view.log, event))
}

/// One event in the columns of [`keys`].
pub fn row(log: &Log, event: &Event) -> Vec<Value> {
    let place = log.place(event);
    let failures = [
        (Flags::CONCURRENT_FAILURE, "concurrent"),
        (Flags::EVACUATION_FAILURE, "evacuation"),
        (Flags::OUT_OF_MEMORY, "out-of-memory"),
    ];
    let mut cells = vec![
        Count(run_of(log, event) as u64 + 1),
        event.start().map(Seconds).into(),
        date_of(log, event).into(),
        event.kind.name().into(),
        event.kind.is_pause().into(),
        log.text(event.name).into(),
        log.text(event.cause).into(),
        failures.iter().find(|(flag, _)| event.flags.contains(*flag)).map(|it| it.1).into(),
        Millis(event.millis),
    ];
    for sizes in [event.heap()].into_iter().chain(Space::ALL.map(|space| log.space(event, space))) {
        cells.extend(
            [sizes.map(Occupancy::before), sizes.map(Occupancy::after), sizes.and_then(Occupancy::capacity)]
                .map(|it| it.map(bytes).into()),
        );
    }
    cells.extend([place.file.or(log.files().next()).into(), Count(place.line.into()), log.name.clone().into()]);
    cells
}

fn run_of(log: &Log, event: &Event) -> usize {
    let index = log.events().element_offset(event).unwrap_or_default();
    log.runs().partition_point(|run| run.events.end <= index)
}

/// When an event began, if the log has dates.
pub(crate) fn date_of(log: &Log, event: &Event) -> Option<String> {
    date(log.runs().get(run_of(log, event))?, event.start()?)
}

/// A time in a run as a date in UTC, if the log has dates.
pub(super) fn date(run: &Run, time: f64) -> Option<String> {
    jiff::Timestamp::from_millisecond(((run.epoch? + time) * 1000.0).round() as i64)
        .ok()
        .map(|date| format!("{date:.3}"))
}

/// What an event is, and its cause.
pub fn description(log: &Log, event: &Event) -> String {
    let name = match (event.kind, log.text(event.name)) {
        (Kind::Mixed, _) => "Mixed",
        (kind, "") => kind.name(),
        (_, name) => name,
    };
    let cause = log.text(event.cause);
    if cause.is_empty() { name.to_owned() } else { format!("{name} ({cause})") }
}
