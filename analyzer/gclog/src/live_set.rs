//! The live set: what the heap holds once the old generation has been collected, and where that is heading.
//!
//! The heap after young collections climbs in a healthy program too, so those alone say nothing.

use crate::event::{Event, Flags, Kind};
use crate::log::Run;
use crate::view::View;

/// One run's measurements of its live set.
#[derive(Clone, Debug, Default)]
pub struct LiveSet<'log> {
    /// The collections after which the heap was close to it, each with those bytes.
    pub floors: Vec<(&'log Event, f64)>,
}

/// A straight line through some measurements.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Trend {
    /// The slope.
    pub bytes_per_second: f64,
}

impl<'log> LiveSet<'log> {
    /// After a full collection, after a concurrent one, and after the young and mixed ones that finish an old cycle.
    pub fn of(view: &View<'log>, run: &Run) -> Self {
        let (mut floors, mut is_awaited, mut follows_floor) = (Vec::new(), false, false);
        for event in view.events_of(run) {
            is_awaited |= event.flags.contains(Flags::ENDS_OLD_CYCLE);
            let Some(heap) = event.heap().filter(|_| event.kind != Kind::CyclePause) else { continue };
            if event.kind == Kind::Mixed && follows_floor {
                floors.pop();
            }
            let is_floor = event.flags.contains(Flags::SETTLES)
                || event.kind == Kind::Mixed
                || (is_awaited && event.kind == Kind::Young);
            floors.extend(is_floor.then_some((event, heap.after())));
            (is_awaited, follows_floor) = (is_awaited && !is_floor, is_floor && event.kind != Kind::Full);
        }
        Self { floors }
    }

    /// Its trend, if there are three measurements with times.
    pub fn trend(&self) -> Option<Trend> {
        Trend::through(&self.floors)
    }
}

impl Trend {
    /// The median slope from each measurement to the one half the series later, which a few outliers do not move.
    pub(crate) fn through(floors: &[(&Event, f64)]) -> Option<Self> {
        let pairs = floors.iter().zip(&floors[floors.len() / 2..]).filter(|(early, late)| late.0.end > early.0.end);
        let mut slopes: Vec<f64> = pairs.map(|(early, late)| (late.1 - early.1) / (late.0.end - early.0.end)).collect();
        let middle = slopes.len() / 2;
        (slopes.len() >= 2).then(|| Self { bytes_per_second: *slopes.select_nth_unstable_by(middle, f64::total_cmp).1 })
    }
}
