//! Which collections measure the live set.
//!
//! The heap after young collections climbs in a healthy program too, so those alone say nothing.

use crate::envelope::{Envelope, Measurement};
use crate::event::{Event, Flags, Kind};
use crate::log::Log;

/// The heap after each collection of the old generation.
///
/// The figure for a cycle of G1 or CMS is only an upper bound, since it is taken at a young pause. Among enough full
/// collections it would be noise, and is left out. Before the first of those it still shows a climb, if it is lower.
pub(super) fn floors(log: &Log, events: &[Event]) -> Vec<Measurement> {
    let mut all = after_old_collections(log, events);
    let is_exact = |floor: &Measurement| log.events[floor.event].flags.contains(Flags::SETTLES);
    let exact: Vec<Measurement> = all.iter().copied().filter(is_exact).collect();
    if reach_the_end(&exact, &all) {
        all.retain(|floor| is_exact(floor) || (floor.event < exact[0].event && floor.bytes < exact[0].bytes));
    }
    all
}

/// The heap after every collection. The live set is no more than that.
pub(super) fn ceilings(log: &Log, events: &[Event]) -> Vec<Measurement> {
    let collections = events.iter().filter(|event| event.kind != Kind::CyclePause);
    collections.filter_map(|event| Some(Measurement::after(log, event, event.heap()?.after()))).collect()
}

fn after_old_collections(log: &Log, events: &[Event]) -> Vec<Measurement> {
    let mut floors: Vec<Measurement> = Vec::new();
    let mut cycle = Cycle::Done;
    for event in events {
        if event.flags.contains(Flags::ENDS_OLD_CYCLE) {
            cycle = Cycle::Marked;
        }
        let Some(heap) = event.heap().filter(|_| event.kind != Kind::CyclePause) else { continue };
        let measurement = Measurement::after(log, event, heap.after());
        let ends_cycle = event.kind == Kind::Mixed || (event.kind == Kind::Young && cycle == Cycle::Marked);
        if event.flags.contains(Flags::SETTLES) {
            floors.push(measurement);
            cycle = Cycle::Done;
        } else if !ends_cycle {
            cycle = if cycle == Cycle::Marked { cycle } else { Cycle::Done };
        } else if event.flags.contains(Flags::EVACUATION_FAILURE) {
            // What could not be moved stays where it is, garbage and all. The cycle has measured nothing.
            floors.pop_if(|_| cycle == Cycle::Measured);
            cycle = Cycle::Failed;
        } else if cycle == Cycle::Measured {
            if let Some(earlier) = floors.last_mut().filter(|earlier| measurement.bytes <= earlier.bytes) {
                *earlier = measurement;
            }
        } else if cycle != Cycle::Failed {
            floors.push(measurement);
            cycle = Cycle::Measured;
        }
    }
    floors
}

/// How far a concurrent collection of the old generation has got.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
enum Cycle {
    /// The next young collection shows what it has freed.
    Marked,
    /// The last floor is its own. A mixed collection may yet lower that.
    Measured,
    Failed,
    Done,
}

/// Whether some of the measurements go on to the end of all, with no long gap.
fn reach_the_end(some: &[Measurement], all: &[Measurement]) -> bool {
    let ([.., last], [start, .., end]) = (some, all) else { return false };
    let gaps = some.windows(2).map(|pair| pair[1].position - pair[0].position);
    let longest_gap = gaps.fold(end.position - last.position, f64::max);
    some.len() >= Envelope::FEWEST && longest_gap <= (end.position - start.position) / 4.0
}
