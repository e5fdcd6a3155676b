//! The line under a series of measurements that garbage can only add to.

use crate::event::Event;
use crate::log::Log;

/// How full something was after a collection.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Measurement {
    /// The collection's index among the log's events.
    pub event: usize,
    /// Its time; in a log without times, that index.
    pub position: f64,
    /// What was left.
    pub bytes: f64,
}

impl Measurement {
    pub(crate) fn after(log: &Log, event: &Event, bytes: f64) -> Self {
        let index = log.events.element_offset(event).unwrap_or_default();
        Self { event: index, position: event.end().unwrap_or(index as f64), bytes }
    }
}

/// At each measurement, the least of it and all later ones. What never goes away again lies under that.
#[derive(Debug)]
pub(crate) struct Envelope<'a> {
    measurements: &'a [Measurement],
    levels: Vec<f64>,
}

impl<'a> Envelope<'a> {
    /// Fewer measurements show no course.
    pub const FEWEST: usize = 4;

    pub fn under(measurements: &'a [Measurement]) -> Option<Self> {
        if measurements.len() < Self::FEWEST {
            return None;
        }
        let mut levels: Vec<f64> = measurements.iter().map(|measurement| measurement.bytes).collect();
        for index in (1..levels.len()).rev() {
            levels[index - 1] = levels[index - 1].min(levels[index]);
        }
        Some(Self { measurements, levels })
    }

    /// From the first measurement's position to the last one's.
    pub fn length(&self) -> f64 {
        self.measurements[self.measurements.len() - 1].position - self.measurements[0].position
    }

    /// The level after a part of the length, from 0 to 1.
    pub fn level_at(&self, part: f64) -> f64 {
        let position = self.measurements[0].position + part * self.length();
        self.levels[self.measurements.partition_point(|it| it.position <= position).saturating_sub(1)]
    }

    pub fn low(&self) -> f64 {
        self.levels[0]
    }

    pub fn high(&self) -> f64 {
        self.levels[self.levels.len() - 1]
    }

    pub fn rise(&self) -> f64 {
        self.high() - self.low()
    }

    /// The measurements up to the one at which nine tenths of the rise are done.
    pub fn climb(&self) -> &'a [Measurement] {
        let below = self.levels.partition_point(|&level| level < self.low() + 0.9 * self.rise());
        &self.measurements[..=below.min(self.levels.len() - 1)]
    }

    /// The measurements from the last one that is no higher than a level.
    pub fn since_level(&self, bytes: f64) -> &'a [Measurement] {
        &self.measurements[self.levels.partition_point(|&level| level <= bytes).saturating_sub(1)..]
    }

    /// One jump is a change of load, and measurements that also fall far are load too.
    pub fn is_steady(&self) -> bool {
        let biggest_step = self.levels.windows(2).map(|pair| pair[1] - pair[0]).fold(0.0, f64::max);
        let excess: f64 = self.measurements.iter().zip(&self.levels).map(|(it, level)| it.bytes - level).sum();
        biggest_step < 0.8 * self.rise() && excess / (self.levels.len() as f64) < 0.25 * self.rise()
    }

    /// Whether both the middle and the end have a fair part of this rise. A warm-up has it at the start.
    pub fn still_climbs(&self, rise: f64) -> bool {
        let least = 0.12 * rise;
        self.high() - self.level_at(0.7) >= least && self.level_at(0.7) - self.level_at(0.3) >= least
    }
}

/// The median slope from each measurement to the one half the series later, which a few outliers do not move.
pub(crate) fn slope(measurements: &[Measurement]) -> Option<f64> {
    let pairs = measurements.iter().zip(&measurements[measurements.len() / 2..]);
    let mut slopes: Vec<f64> = pairs
        .filter(|(early, late)| late.position > early.position)
        .map(|(early, late)| (late.bytes - early.bytes) / (late.position - early.position))
        .collect();
    let middle = slopes.len() / 2;
    (slopes.len() >= 2).then(|| *slopes.select_nth_unstable_by(middle, f64::total_cmp).1)
}
