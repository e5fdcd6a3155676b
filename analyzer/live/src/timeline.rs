//! A JVM's figures over time, and their charts.

use std::sync::mpsc::{self, RecvTimeoutError, Sender};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::time::Duration;

use heapglass_report::{Chart, Mark, Row, Section, Series, Unit};

use super::{Error, Jvm, Sample, Space, Usage, reports};

/// Beyond so many samples, the older half is thinned out.
const MOST_SAMPLES: usize = 30_000;

/// Samples in order of time.
#[derive(Clone, Debug, Default)]
pub struct Timeline {
    /// The samples.
    pub samples: Vec<Sample>,
    /// Why the last attempt gave none, if it did not.
    pub problem: Option<String>,
    /// Whether the JVM has exited.
    pub has_ended: bool,
}

/// Samples a JVM on a thread of its own, until that exits or this is dropped.
#[derive(Debug)]
pub struct Recorder {
    timeline: Arc<Mutex<Timeline>>,
    _alive: Sender<()>,
}

impl Recorder {
    /// The time between two samples.
    pub const PERIOD: Duration = Duration::from_millis(500);

    /// Takes the first sample at once.
    pub fn start(jvm: Arc<Jvm>) -> std::io::Result<Self> {
        let mut first = Timeline::default();
        first.add(jvm.sample());
        let timeline = Arc::new(Mutex::new(first));
        let (alive, dropped) = mpsc::channel();
        let shared = Arc::clone(&timeline);
        std::thread::Builder::new().spawn(move || {
            while dropped.recv_timeout(Self::PERIOD) == Err(RecvTimeoutError::Timeout) {
                let sample = jvm.sample();
                if !shared.lock().unwrap_or_else(PoisonError::into_inner).add(sample) {
                    break;
                }
            }
        })?;
        Ok(Self { timeline, _alive: alive })
    }

    /// The samples so far. No more are added while this is held.
    pub fn timeline(&self) -> MutexGuard<'_, Timeline> {
        self.timeline.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

impl Timeline {
    /// Says whether more may come.
    fn add(&mut self, sample: super::Result<Sample>) -> bool {
        self.has_ended = matches!(sample, Err(Error::Exited));
        self.problem = None;
        match sample {
            Ok(sample) => self.samples.push(sample),
            Err(Error::Exited) => {}
            Err(problem) => self.problem = Some(problem.to_string()),
        }
        if self.samples.len() > MOST_SAMPLES {
            let mut number = 0;
            self.samples.retain(|_| {
                let is_kept = number % 2 == 0 || number > MOST_SAMPLES / 2;
                number += 1;
                is_kept
            });
        }
        !self.has_ended
    }

    /// The samples in a range of uptime, and one on either side so that lines reach its edges.
    fn within(&self, (from, to): (f64, f64)) -> &[Sample] {
        let first = self.samples.partition_point(|sample| sample.uptime_seconds < from);
        let end = self.samples.partition_point(|sample| sample.uptime_seconds < to);
        &self.samples[first.saturating_sub(2)..self.samples.len().min(end + 1)]
    }

    /// Charts of the heap, Metaspace, the processor, threads and classes.
    pub fn overview(&self, range: (f64, f64)) -> Vec<Chart> {
        let plot = Plot { samples: self.within(range), range };
        let count = |name, of: fn(&Sample) -> Option<u64>| {
            plot.series(name, Mark::Line, |sample| of(sample).map(|count| count as f64))
        };
        let load = |name, of: fn((f64, f64)) -> f64| {
            let points = plot
                .samples
                .array_windows()
                .map(|[earlier, sample]| (sample.uptime_seconds, of(sample.loads_since(earlier))));
            Series::thinned(name, Mark::Line, range, points)
        };
        vec![
            plot.usage("Heap", Sample::heap),
            plot.chart(
                "CPU, of one processor",
                Unit::Share,
                vec![load("process", |(cpu, _)| cpu), load("time in GC", |(_, gc)| gc)],
            ),
            plot.usage(Space::Metaspace.name(), |it| it.space(Space::Metaspace)),
            plot.chart(
                "Threads",
                Unit::Count,
                vec![count("live", |it| it.threads), count("daemon", |it| it.daemon_threads)],
            ),
            plot.chart("Classes", Unit::Count, vec![count("loaded", |it| it.classes)]),
        ]
    }

    /// A chart for each space that the collector has.
    pub fn spaces(&self, range: (f64, f64)) -> Vec<Chart> {
        let plot = Plot { samples: self.within(range), range };
        let spaces =
            self.samples.last().into_iter().flat_map(Sample::spaces).filter(|(space, _)| *space != Space::Classes);
        spaces.map(|(space, _)| plot.usage(space.name(), |it| it.space(space))).collect()
    }

    /// All samples, as `stat` gives them.
    pub fn section(&self) -> Section {
        let earlier = [None].into_iter().chain(self.samples.iter().map(Some));
        let columns = self.samples.first().map_or_default(|first| reports::line(first, None).0);
        let lines = self.samples.iter().zip(earlier).map(|(sample, earlier)| reports::line(sample, earlier));
        let rows = lines.filter(|(own, _)| *own == columns).map(|(_, cells)| Row::new(cells)).collect();
        Section::table("samples", "Samples", &columns, rows)
    }
}

struct Plot<'a> {
    samples: &'a [Sample],
    range: (f64, f64),
}

impl Plot<'_> {
    fn series(&self, name: &str, mark: Mark, of: impl Fn(&Sample) -> Option<f64>) -> Series {
        let points = self.samples.iter().map(|sample| (sample.uptime_seconds, of(sample).unwrap_or(f64::NAN)));
        Series::thinned(name, mark, self.range, points)
    }

    fn chart(&self, title: &str, y: Unit, series: Vec<Series>) -> Chart {
        Chart {
            title: title.to_owned(),
            x: ("Uptime", Unit::Seconds),
            range: self.range,
            categories: Vec::new(),
            y,
            series,
        }
    }

    fn usage(&self, title: &str, of: impl Fn(&Sample) -> Option<Usage>) -> Chart {
        let used = self.series("used", Mark::Line, |sample| Some(of(sample)?.used as f64));
        let capacity = self.series("capacity", Mark::Limit, |sample| Some(of(sample)?.capacity as f64));
        self.chart(title, Unit::Bytes, vec![used, capacity])
    }
}
