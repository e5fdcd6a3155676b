//! A GC log, a stretch at a time. Events are known by their numbers in [`Log::events`].

use std::io::{self, Write};
use std::sync::Arc;

use heapglass_gclog::{Event, Figures, Kind, Log, Logs, Occupancy, Space, View};
use heapglass_report::{Chart, Column, Label, Report, Section, Unit, Value, write_csv};

use super::Card;
use crate::gc::gate::Gate;
use crate::gc::{self, Analysis, charts, events, warnings};
use crate::rows::{Arrangement, Listing, Sort, arrange};

/// The columns of [`OpenLog::cells`].
pub const COLUMNS: [Column; 5] = [
    Label::both("duration_ms", "Duration"),
    Label::both("end_seconds", "Time"),
    Label::both("heap_after_bytes", "After"),
    Label::both("heap_before_bytes", "Before"),
    Label::both("description", "Event"),
];

/// A log with its first answer.
#[derive(Debug)]
pub struct OpenLog {
    /// The events.
    pub log: Log,
    /// What the reader must know before trusting the rest.
    pub warnings: Vec<String>,
    /// What is wrong in the log as a whole.
    pub cards: Vec<Card>,
    /// Where its charts start and end: in seconds or, if it has no times, in events.
    pub range: (f64, f64),
    /// Which of the two.
    pub unit: Unit,
    /// All of it.
    pub whole: Arc<Stretch>,
    is_complete: bool,
}

/// Which events to list, and in what order.
#[derive(Clone, Debug, PartialEq)]
pub struct Choice {
    /// Where in the charts they are.
    pub range: (f64, f64),
    /// Whether to take only pauses and stalls.
    pub only_stops: bool,
    /// A [`Filter`](crate::rows::Filter) over the [`COLUMNS`].
    pub filter: String,
    /// An order by one of those; with none, by time.
    pub sort: Option<Sort>,
}

/// What is worked out for a range of a log.
#[derive(Clone, Debug)]
pub struct Stretch {
    /// The figures.
    pub figures: Figures,
    /// The longest pause.
    pub longest: Option<u32>,
    /// The charts.
    pub charts: Vec<Chart>,
    /// The facts, and the tables of figures.
    pub sections: Vec<Section>,
    /// Those tables that have rows.
    pub tables: Vec<Listing>,
}

impl Stretch {
    fn of(analysis: Analysis<'_>, charts: Vec<Chart>) -> Self {
        let view = &analysis.view;
        let sections = analysis.sections(Vec::new());
        let longest = view.pauses().max_by(|a, b| a.millis.total_cmp(&b.millis)).map(|it| number(view.log, it));
        let tables = sections.iter().map(Listing::of_table);
        let tables = tables.filter(|table| !table.rows.is_empty()).collect();
        Self { longest, charts, sections, tables, figures: analysis.figures }
    }
}

fn number(log: &Log, event: &Event) -> u32 {
    log.events().element_offset(event).unwrap_or_default() as u32
}

fn analysed<'log>(view: &View<'log>) -> (Analysis<'log>, Vec<Chart>) {
    rayon::join(|| Analysis::of(view.clone()), || charts::charts(view))
}

impl OpenLog {
    /// Diagnoses each JVM's log. Those with a problem come first.
    pub fn of_each(mut logs: Logs) -> Vec<Self> {
        let jvms = std::mem::take(&mut logs.jvms);
        let mut all: Vec<Self> = jvms.into_iter().map(|log| Self::new(log, &logs)).collect();
        all.sort_by_key(|open| !open.cards.iter().any(|card| card.is_problem));
        all
    }

    fn new(log: Log, files: &Logs) -> Self {
        let (analysis, charts) = analysed(&log.all());
        let gate = Gate { fails_on_any: true, ..Gate::default() };
        let cards = Card::of_section(&gate.diagnoses_section(std::slice::from_ref(&analysis)));
        let range = charts::Axis::of(&analysis.view).range;
        let mut warnings = warnings::of_damage(files);
        warnings.extend(warnings::of_gaps(&log));
        warnings.extend(warnings::of_skipped_files(files));
        let unit = if analysis.view.has_times() { Unit::Seconds } else { Unit::Count };
        let whole = Arc::new(Stretch::of(analysis, charts));
        Self { log, warnings, cards, range, unit, whole, is_complete: files.damage.is_empty() }
    }

    /// The figures and charts of a range.
    pub fn stretch(&self, range: (f64, f64)) -> Stretch {
        let (analysis, charts) = analysed(&charts::within(&self.log, range));
        Stretch::of(analysis, charts)
    }

    /// The report on all of the log.
    pub fn report(&self, title: String) -> Report {
        let (analysis, charts) = analysed(&self.log.all());
        let mut sections = Gate::default().sections(std::slice::from_ref(&analysis));
        sections.extend(analysis.sections(charts));
        Report { title, warnings: self.warnings.clone(), sections, complete: self.is_complete }
    }

    /// The chosen events. The error says what is wrong with the filter.
    pub fn events(&self, choice: &Choice) -> Result<Arrangement, String> {
        let view = charts::within(&self.log, choice.range);
        let events = view.events().filter(|event| !choice.only_stops || is_stop(event));
        let numbers = events.map(|event| number(&self.log, event)).collect();
        arrange(numbers, |event| self.cells(event).into(), (&COLUMNS, &[]), &choice.filter, choice.sort)
    }

    /// The [`COLUMNS`], of which those that this log cannot fill have no title.
    pub fn columns(&self) -> [Column; 5] {
        let has_sizes = self.whole.figures.heap.is_some();
        let mut columns = COLUMNS;
        for (column, is_filled) in columns.iter_mut().zip([true, self.unit == Unit::Seconds, has_sizes, has_sizes]) {
            column.title = column.title.filter(|_| is_filled);
        }
        columns
    }

    /// An event in the [`COLUMNS`].
    pub fn cells(&self, event: u32) -> Vec<Value> {
        let event = &self.log.events()[event as usize];
        let text = events::description(&self.log, event);
        let [after, before] =
            [Occupancy::after, Occupancy::before].map(|when| event.heap().map(when).map(gc::bytes).into());
        vec![Value::Millis(event.millis), event.end().map(Value::Seconds).into(), after, before, text.into()]
    }

    /// All that is known of an event, by title.
    pub fn details(&self, event: u32) -> Vec<(&'static str, String)> {
        let log = &self.log;
        let event = &self.log.events()[event as usize];
        let spaces = Space::ALL.map(|space| (space.name(), log.space(event, space)));
        let sizes = [("heap", event.heap())].into_iter().chain(spaces).filter_map(|(name, sizes)| {
            let capacity = sizes?.capacity().map_or_default(|it| format!(" of {}", gc::bytes(it)));
            Some((name, format!("{} → {}{capacity}", gc::bytes(sizes?.before()), gc::bytes(sizes?.after()))))
        });
        let date = events::date_of(log, event).map(|date| ("began", date));
        date.into_iter().chain(sizes).chain([("in the log", log.place(event).to_string().replace('`', ""))]).collect()
    }

    /// Where a date, in milliseconds since 1970, stands in the charts. The error says why it has no place there.
    pub fn position_of_date(&self, millis: u64) -> Result<f64, &'static str> {
        // A log's last line may be some time before the dump that ended its JVM.
        const SLACK_SECONDS: f64 = 60.0;
        let runs = self.log.all().runs;
        let dated: Vec<_> = runs.iter().filter_map(|run| run.span.zip(run.epoch)).collect();
        let within = |slack: f64| {
            dated.iter().find_map(|&((start, end), epoch)| {
                let time = millis as f64 / 1000.0 - epoch;
                (start - slack..=end + slack).contains(&time).then(|| time.clamp(start, end))
            })
        };
        let why_not = if dated.is_empty() { "the log has no dates" } else { "not in the log's time" };
        within(0.0).or_else(|| within(SLACK_SECONDS)).ok_or(why_not)
    }

    /// Where an event stands in the charts.
    pub fn position(&self, event: u32) -> f64 {
        charts::Axis::of(&self.log.all()).x(&self.log.events()[event as usize])
    }

    /// Of the stops in a range, the one that `distance` puts nearest, given its position and its milliseconds.
    pub fn nearest_stop(&self, range: (f64, f64), distance: impl Fn(f64, f64) -> f64) -> Option<u32> {
        let view = charts::within(&self.log, range);
        let axis = charts::Axis::of(&view);
        let distances = view.events().filter(|it| is_stop(it)).map(|it| (distance(axis.x(it), it.millis), it));
        distances.min_by(|a, b| a.0.total_cmp(&b.0)).map(|(_, event)| number(&self.log, event))
    }

    /// Writes events as `heapglass gc --format csv` does.
    pub fn write_csv(&self, events: &[u32], out: impl Write) -> io::Result<()> {
        write_csv(
            &events::keys(),
            events.iter().map(|&it| events::row(&self.log, &self.log.events()[it as usize])),
            out,
        )
    }
}

fn is_stop(event: &Event) -> bool {
    event.kind.is_pause() || event.kind == Kind::Stall
}
