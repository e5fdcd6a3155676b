//! The live set: what the heap holds once the old generation has been collected, and where that is heading.
//!
//! The diagnoses, the overview and the chart all show this one.

mod floors;

use crate::envelope::{Envelope, Measurement, slope};
use crate::event::{Event, Flags, Kind, Occupancy};
use crate::log::{Collector, Log, Run};
use crate::view::View;

/// The part of its room from which a heap counts as full.
pub(crate) const FULL: f64 = 0.8;
/// A run this long is past its warm-up, so a slower climb counts.
const LONG_RUN_SECONDS: f64 = 1800.0;
/// So many measurements show a climb more surely, so a lower one counts.
const MANY_FLOORS: usize = 6;
/// The part of the time in full collections from which a JVM with a full heap is thrashing.
const THRASHING: f64 = 0.02;
/// A spike is over within this time, and within a tenth of the time that came before it.
const SPIKE_SECONDS: f64 = 300.0;
/// In a heap that is far bigger than its program needs, a climb counts from this size on.
const LEAST_CLIMB_BYTES: f64 = 16.0 * 1024.0 * 1024.0;

/// ZGC comes to keep a page of 2 MiB for each age of its young objects, however few they are.
const ZGC_SURVIVOR_BYTES: f64 = 15.0 * 2.0 * 1024.0 * 1024.0;

/// One run's live set.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct LiveSet {
    /// Its measurements. They end where the heap was full, if the program then let go of everything and soon ended.
    pub floors: Vec<Measurement>,
    /// How fast it changes; if it filled the heap, how fast it did so. None without times.
    pub bytes_per_second: Option<f64>,
    /// Where it is heading.
    pub course: Course,
    /// The bytes that objects can fill, if the log tells.
    pub room_bytes: Option<f64>,
    /// Whether the JVM said that it gave up on an allocation.
    pub ran_out: bool,
}

/// Where a live set is heading.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub enum Course {
    /// Nowhere.
    #[default]
    Level,
    /// It climbs steadily.
    Leak,
    /// It filled the heap all of a sudden.
    Spike {
        /// The last collection that left much room.
        from: Measurement,
        /// The first that left the heap full.
        to: Measurement,
    },
    /// What collections leave climbs, but the log cannot tell whether that is alive or only not collected yet.
    Unknown {
        /// The level after the warm-up.
        from_bytes: f64,
        /// The level at the end.
        to_bytes: f64,
    },
}

impl LiveSet {
    /// No course is drawn across a restart, so each run has its own. A tangled log has none.
    pub fn of_each_run(view: &View<'_>) -> Vec<Self> {
        if view.is_tangled() { Vec::new() } else { view.runs.iter().map(|run| Self::of(view, run)).collect() }
    }

    fn of(view: &View<'_>, run: &Run) -> Self {
        let events = view.events_of(run);
        let room_bytes = room(view, run);
        let ran_out = events.iter().any(|event| event.flags.contains(Flags::OUT_OF_MEMORY));
        let mut floors = floors::floors(view.log, events);
        let peak = floors.iter().map(|floor| floor.bytes).fold(0.0, f64::max);
        let is_full = ran_out || room_bytes.is_some_and(|room| peak >= FULL * room);
        let ends_full = is_full && drop_aftermath(&mut floors, peak, run);

        let envelope = Envelope::under(&floors);
        let climb = envelope.as_ref().map(Envelope::climb).filter(|climb| ends_full && climb.len() >= 3);
        let mut rate = slope(climb.unwrap_or(&floors));
        // Without a limit, the most that was in use gives the sizes their scale.
        let most_used = || events.iter().filter_map(Event::heap).map(Occupancy::before).fold(0.0, f64::max);
        let judge = Judge { log: view.log, run, scale: room_bytes.unwrap_or_else(most_used), ends_full, ran_out };
        let ceilings = floors::ceilings(view.log, events);
        let course = if let Some(spike) = judge.spike(&floors, &ceilings, peak).filter(|_| is_full) {
            spike
        } else if rate.is_none_or(|rate| rate > 0.0) && envelope.as_ref().is_some_and(|it| judge.is_leak(&floors, it)) {
            Course::Leak
        } else if let Some(late) = envelope.as_ref().and_then(|it| judge.late_leak(&floors, it)) {
            rate = slope(late);
            Course::Leak
        } else {
            judge.unexplained_climb(&floors, &ceilings).unwrap_or_default()
        };
        Self { bytes_per_second: rate.filter(|_| run.span.is_some()), floors, course, room_bytes, ran_out }
    }

    /// The newest measurement.
    pub fn bytes(&self) -> Option<f64> {
        self.floors.last().map(|floor| floor.bytes)
    }
}

/// The bytes that a run's objects can fill. Parallel's survivor spaces grow to a ninth of `-Xmx` each, and one is
/// always empty, so once that heap has grown to its end, the capacity that it logs is the better measure.
fn room(view: &View<'_>, run: &Run) -> Option<f64> {
    let limit = view.max_heap_bytes(run)?;
    if run.collector != Some(Collector::Parallel) {
        return Some(limit);
    }
    let fulls = view.events_of(run).iter().filter(|event| event.kind == Kind::Full);
    let mut capacities = fulls.filter_map(|event| event.heap()?.capacity());
    Some(capacities.rfind(|&capacity| capacity >= FULL * limit).unwrap_or(limit))
}

/// A program that catches its `OutOfMemoryError` may let go of everything. Unless it then ran on for longer than it
/// had before, that is dropped. Says whether the floors now end at their peak.
fn drop_aftermath(floors: &mut Vec<Measurement>, peak: f64, run: &Run) -> bool {
    let Some(last_high) = floors.iter().rposition(|floor| floor.bytes >= 0.9 * peak) else { return false };
    let start = run.span.map_or(run.events.start as f64, |(start, _)| start);
    let at_peak = floors[last_high].position;
    let ran_on = floors[floors.len() - 1].position - at_peak;
    if ran_on > at_peak - start {
        return false;
    }
    floors.truncate(last_high + 1);
    true
}

struct Judge<'a> {
    log: &'a Log,
    run: &'a Run,
    /// What a size is a large or a small part of.
    scale: f64,
    ends_full: bool,
    ran_out: bool,
}

impl Judge<'_> {
    fn spike(&self, floors: &[Measurement], ceilings: &[Measurement], peak: f64) -> Option<Course> {
        let (start, _) = self.run.span?;
        let to = *floors.iter().find(|floor| floor.bytes >= 0.9 * peak)?;
        let from = *ceilings.iter().rfind(|it| it.event < to.event && it.bytes <= peak - 0.4 * self.scale)?;
        let seconds = to.position - from.position;
        (seconds <= SPIKE_SECONDS.min((from.position - start) / 10.0)).then_some(Course::Spike { from, to })
    }

    fn is_leak(&self, floors: &[Measurement], envelope: &Envelope<'_>) -> bool {
        let event = |floor: &Measurement| &self.log.events[floor.event];
        if !envelope.is_steady() {
            return false;
        }
        if self.ends_full {
            // A floor that is high from early on means too small a heap, but a leak may keep a JVM thrashing for long.
            let climb = envelope.climb();
            let thrashes = self.ran_out || self.thrashes(&floors[climb.len() - 1..]);
            let least_length = if thrashes { 0.1 } else { 0.3 } * envelope.length();
            let climb_length = climb[climb.len() - 1].position - climb[0].position;
            return envelope.rise() >= 0.05 * self.scale && climb_length >= least_length;
        }
        let warm = envelope.level_at(0.1);
        let is_long = self.run.span.is_some() && envelope.length() >= LONG_RUN_SECONDS;
        let creeps = is_long && envelope.high() - warm >= (0.02 * self.scale).max(0.25 * warm);
        // The collections that Metaspace forces are those of a program's start. What ZGC and Shenandoah leave is
        // counted in whole pages, and has all that was allocated meanwhile in it.
        let telling = floors
            .iter()
            .map(event)
            .filter(|it| it.kind.is_pause() && !self.log.text(it.cause).starts_with("Metadata GC"));
        let least_rise = if telling.count() < MANY_FLOORS {
            0.2 * self.scale
        } else {
            (0.25 * envelope.low()).clamp(0.1 * self.scale, 0.2 * self.scale)
        };
        let last = event(&floors[floors.len() - 1]);
        let least_rise =
            if self.log.text(last.name).starts_with("Major") { least_rise.max(ZGC_SURVIVOR_BYTES) } else { least_rise };
        let sure_rise = envelope.rise() - doubt(last);
        envelope.still_climbs(envelope.rise()) && (creeps || sure_rise >= least_rise)
    }

    /// Whether full collections take a fair part of the time from the first of these measurements on.
    fn thrashes(&self, floors: &[Measurement]) -> bool {
        let [first, .., last] = floors else { return false };
        let fulls = self.log.events[first.event + 1..=last.event].iter().filter(|event| event.kind == Kind::Full);
        let paused_seconds = fulls.map(|event| event.millis / 1000.0).sum::<f64>();
        let seconds = if self.run.span.is_some() { last.position - first.position } else { 0.0 };
        paused_seconds > THRASHING * seconds
    }

    /// The measurements of a leak that began after the live set had long been level.
    fn late_leak<'a>(&self, floors: &[Measurement], envelope: &Envelope<'a>) -> Option<&'a [Measurement]> {
        let late = envelope.since_level(envelope.level_at(0.3) + 0.05 * envelope.rise());
        let envelope = Envelope::under(late).filter(|_| late.len() >= 2 * MANY_FLOORS)?;
        // A load that has been high before and fell again is a cycle.
        let was_level = floors[..floors.len() - late.len()].iter().all(|it| it.bytes <= envelope.level_at(0.3));
        (was_level && envelope.rise() >= 0.2 * self.scale && self.is_leak(late, &envelope)).then_some(late)
    }

    fn unexplained_climb(&self, floors: &[Measurement], ceilings: &[Measurement]) -> Option<Course> {
        let above = Envelope::under(ceilings)?;
        // Too few measurements to show a course may still be far apart.
        if let [.., earlier, last] = floors
            && floors.len() < Envelope::FEWEST
            && earlier.position >= ceilings[0].position + 0.1 * above.length()
            && last.bytes - earlier.bytes >= 0.2 * self.scale
        {
            return Some(Course::Unknown { from_bytes: earlier.bytes, to_bytes: last.bytes });
        }
        // Where the live set was measured often and until late, those measurements have the last word.
        let late = ceilings[0].position + 0.7 * above.length();
        let is_measured = floors.len() >= MANY_FLOORS && floors[floors.len() - 1].position >= late;
        let envelope = if is_measured { Envelope::under(floors).filter(Envelope::is_steady)? } else { above };
        let from_bytes = envelope.level_at(0.3);
        let rise = envelope.high() - from_bytes;
        let least_rise = (0.05 * self.scale).min(LEAST_CLIMB_BYTES.max(0.2 * from_bytes));
        let noise = if self.run.collector == Some(Collector::Zgc) { ZGC_SURVIVOR_BYTES } else { 0.0 };
        (rise > least_rise.max(noise) && envelope.still_climbs(rise))
            .then_some(Course::Unknown { from_bytes, to_bytes: envelope.high() })
    }
}

/// How much garbage a measurement may hide. Shenandoah skips evacuation if whole regions hold 70% of the garbage.
fn doubt(event: &Event) -> f64 {
    let heap = event.heap().filter(|_| event.flags.contains(Flags::SKIPS_EVACUATION));
    heap.map_or(0.0, |heap| (heap.before() - heap.after()).max(0.0) * 30.0 / 70.0)
}
