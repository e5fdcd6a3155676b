//! A log's charts, as data.

use heapglass_gclog::{Event, Flow, Kind, LiveSet, Log, Occupancy, Run, Space, View};
use heapglass_report::Value::Millis;
use heapglass_report::{Chart, Mark, Series, Unit};
use rayon::prelude::*;

/// The kinds that stop a thread, each a series of dots.
const STOPS: [Kind; 6] = [Kind::Young, Kind::Mixed, Kind::CyclePause, Kind::Degenerated, Kind::Full, Kind::Stall];
/// A rate is taken over at least this part of the log: between two collections close together it is noise.
const RATE_PART: f64 = 1.0 / 300.0;

/// The heap, the pauses, the rates and each space on one axis, then the distribution of pauses.
/// A chart with nothing to show is left out.
pub fn charts(view: &View<'_>) -> Vec<Chart> {
    let axis = Axis::of(view);
    let stops =
        || STOPS.map(|kind| axis.series(kind.name(), Mark::Dots, |event| (event.kind == kind).then_some(event.millis)));
    let rates = || {
        [axis.rate("allocation", |flow| Some(flow.allocated_bytes)), axis.rate("promotion", |flow| flow.promoted_bytes)]
    };
    let space = |space, title| axis.occupancy(title, |event| view.log.space(event, space));
    let makers: [&(dyn Fn() -> Chart + Sync); 8] = [
        &|| axis.heap(),
        &|| axis.chart("Pauses and stalls", Unit::Millis, stops().into()),
        &|| axis.chart("Rates", Unit::BytesPerSecond, rates().into()),
        &|| space(Space::Eden, "Eden"),
        &|| space(Space::Survivors, "Survivors"),
        &|| space(Space::Old, "Old generation"),
        &|| space(Space::Metaspace, "Metaspace"),
        &|| distribution(view),
    ];
    makers.par_iter().filter_map(|make| without_empty(make())).collect()
}

/// The heap after collections and its capacity: enough for a sparkline.
pub fn heap_outline(view: &View<'_>) -> Option<Chart> {
    let axis = Axis::of(view);
    let (after, capacity) = rayon::join(|| axis.after(Event::heap), || axis.capacity(Event::heap));
    without_empty(axis.chart("Heap", Unit::Bytes, vec![after, capacity]))
}

/// The part of a log between two places in its charts.
pub fn within(log: &Log, (from, to): (f64, f64)) -> View<'_> {
    let mut view = log.all();
    if view.has_times() {
        return log.between(from, to);
    }
    for Run { events, .. } in &mut view.runs {
        let [start, end] = [from.ceil() - 1.0, to].map(|number| (number as usize).clamp(events.start, events.end));
        *events = start..end.max(start);
    }
    view.runs.retain(|run| !run.events.is_empty());
    view
}

fn without_empty(mut chart: Chart) -> Option<Chart> {
    chart.series.retain(|series| series.points.iter().any(|point| point.1 > 0.0));
    (!chart.series.is_empty()).then_some(chart)
}

/// Time, or for a log without it, the number of the event.
pub(crate) struct Axis<'a> {
    view: &'a View<'a>,
    is_time: bool,
    pub range: (f64, f64),
}

impl<'a> Axis<'a> {
    pub fn of(view: &'a View<'a>) -> Self {
        let is_time = view.log.all().has_times();
        let ends = |run: &Run| if is_time { run.span } else { Some((run.events.start as f64, run.events.end as f64)) };
        let range = view.runs.iter().filter_map(ends).reduce(|first, later| (first.0, later.1));
        Self { view, is_time, range: range.unwrap_or_default() }
    }

    pub fn x(&self, event: &Event) -> f64 {
        let number = || self.view.log.events().element_offset(event).unwrap_or_default() as f64 + 1.0;
        if self.is_time { event.end().unwrap_or(self.range.0) } else { number() }
    }

    fn chart(&self, title: &str, y: Unit, series: Vec<Series>) -> Chart {
        let x = if self.is_time { ("Time", Unit::Seconds) } else { ("Event", Unit::Count) };
        Chart { title: title.to_owned(), x, range: self.range, categories: Vec::new(), y, series }
    }

    /// No line is drawn across a restart.
    fn joined<Points: Iterator<Item = (f64, f64)>>(
        &self,
        name: &str,
        mark: Mark,
        of_run: impl Fn(&'a Run) -> Points,
    ) -> Series {
        let gap =
            |run: &Run| run.span.filter(|_| self.is_time).map_or(run.events.end as f64 + 0.5, |span| span.1 + 0.001);
        let runs = self.view.runs.iter().flat_map(|run| of_run(run).chain([(gap(run), f64::NAN)]));
        Series::thinned(name, mark, self.range, runs)
    }

    fn series(&self, name: &str, mark: Mark, y: impl Fn(&Event) -> Option<f64>) -> Series {
        self.joined(name, mark, |run| {
            self.view
                .events_of(run)
                .iter()
                .filter_map(|event| Some((y(event)?, event)))
                .map(|(y, event)| (self.x(event), y))
        })
    }

    fn after(&self, of: impl Fn(&Event) -> Option<Occupancy>) -> Series {
        self.series("after collections", Mark::Line, |event| of(event).map(Occupancy::after))
    }

    fn capacity(&self, of: impl Fn(&Event) -> Option<Occupancy>) -> Series {
        self.series("capacity", Mark::Limit, |event| of(event)?.capacity())
    }

    fn occupancy(&self, title: &str, of: impl Fn(&Event) -> Option<Occupancy>) -> Chart {
        let before = self.series("before", Mark::Line, |event| of(event).map(Occupancy::before));
        // Metaspace's figure is at times a gigabyte of reserved addresses, which would flatten the rest.
        let capacity = (title != "Metaspace").then(|| self.capacity(&of));
        self.chart(title, Unit::Bytes, [self.after(&of), before].into_iter().chain(capacity).collect())
    }

    fn heap(&self) -> Chart {
        let mut chart = self.occupancy("Heap", Event::heap);
        let floors = LiveSet::of_each_run(self.view).into_iter().flat_map(|live| live.floors);
        chart.series.push(Series::thinned(
            "live set",
            Mark::Dots,
            self.range,
            floors.map(|floor| (self.x(&self.view.log.events()[floor.event]), floor.bytes)),
        ));
        chart
    }

    fn rate(&self, name: &str, bytes_of: fn(&Flow<'_>) -> Option<f64>) -> Series {
        let least_seconds = (self.range.1 - self.range.0) * RATE_PART;
        self.joined(name, Mark::Line, |run| {
            let mut seconds = 0.0;
            let mut bytes = None;
            self.view.flows(run).filter_map(move |flow| {
                seconds += flow.seconds?;
                bytes = bytes_of(&flow).map(|more| more + bytes.unwrap_or(0.0)).or(bytes);
                let total = bytes.take_if(|_| seconds > least_seconds)?;
                Some((self.x(flow.event), total / std::mem::take(&mut seconds)))
            })
        })
    }
}

/// How many pauses fall between each two steps of 1, 2, 5, 10 and so on.
fn distribution(view: &View<'_>) -> Chart {
    let bounds: Vec<f64> = (-2..7).flat_map(|power| [1.0, 2.0, 5.0].map(|step| step * 10f64.powi(power))).collect();
    let mut counts = vec![0u32; bounds.len()];
    view.pauses()
        .for_each(|pause| counts[bounds.partition_point(|&bound| bound < pause.millis).min(bounds.len() - 1)] += 1);
    let used = counts.iter().position(|&count| count > 0).unwrap_or(0)
        ..counts.iter().rposition(|&count| count > 0).map_or(0, |last| last + 1);
    let points = (0..).map(f64::from).zip(counts[used.clone()].iter().copied().map(f64::from)).collect();
    Chart {
        title: "Distribution of pauses".to_owned(),
        x: ("Duration, up to", Unit::Count),
        range: (-0.6, used.len() as f64 - 0.4),
        categories: bounds[used].iter().map(|&bound| Millis(bound).to_string()).collect(),
        y: Unit::Count,
        series: vec![Series { name: "pauses".to_owned(), mark: Mark::Bars, points }],
    }
}
