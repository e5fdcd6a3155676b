//! Takes what the dialects find, and keeps one clock through restarts.

use rustc_hash::FxHashMap;

use crate::event::{Event, Flags, Kind, Name, Occupancy, Space};
use crate::gap::{Gap, Loss, Numbering, Returns};
use crate::log::{Collector, Log, Run, Survival};

const DISORDER_SECONDS: f64 = 5.0;

/// A time as a line gives it.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub(crate) struct Stamp {
    pub uptime: Option<f64>,
    /// Seconds since 1970.
    pub date: Option<f64>,
}

impl Stamp {
    pub fn later(self, millis: f64) -> Self {
        Self { uptime: self.uptime.map(|it| it + millis / 1000.0), date: self.date.map(|it| it + millis / 1000.0) }
    }
}

/// The spaces of one collection, as far as they are known.
#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct Spaces {
    pub each: [Option<Occupancy>; 4],
    /// Eden and survivors together, where the log does not tell them apart.
    pub young: Option<Occupancy>,
}

impl Spaces {
    pub fn set(&mut self, space: Space, occupancy: Occupancy) {
        self.each[space as usize] = Some(occupancy);
    }
}

/// What is known of the JVM whose lines are being read.
#[derive(Debug, Default)]
struct Current {
    run: Run,
    /// What to add to its uptime.
    offset: f64,
    last_uptime: Option<f64>,
    last_date: Option<f64>,
    survivor_bytes: f32,
    numbering: Numbering,
    /// The id of the newest young pause.
    young_id: Option<u32>,
    /// Whether the newest record of JDK 8's was Parallel's.
    had_parallel: Option<bool>,
    /// How often a record could not have followed the one before it.
    repeats: u32,
}

#[derive(Debug)]
pub(crate) struct Recorder {
    pub log: Log,
    /// The line being read.
    pub line: u32,
    /// Whether anything of a GC log has been seen in this file.
    pub recognised: bool,
    /// The first time in this file, by which files are ordered.
    pub first_stamp: Option<Stamp>,
    names: FxHashMap<Box<[u8]>, Name>,
    current: Current,
    returns: Returns,
    /// How many pauses followed the one before them, going by their ids.
    pub pauses_in_sequence: usize,
    /// How many pauses were found to lie within another, and were taken back.
    pub nested_pauses: usize,
    /// The last line of the files before this one.
    line_before_file: u32,
    /// Whether this file has had a pause or a gap.
    has_file_begun: bool,
    /// Whether the next stop is for a heap dump.
    pub is_dumping: bool,
}

impl Default for Recorder {
    fn default() -> Self {
        Self {
            log: Log { names: vec![String::new()], ..Log::default() },
            line: 0,
            recognised: false,
            first_stamp: None,
            names: FxHashMap::from_iter([(Box::default(), Name::default())]),
            current: Current::default(),
            returns: Returns::default(),
            pauses_in_sequence: 0,
            nested_pauses: 0,
            line_before_file: 0,
            has_file_begun: false,
            is_dumping: false,
        }
    }
}

impl Recorder {
    pub fn name(&mut self, text: &[u8]) -> Name {
        if let Some(&name) = self.names.get(text) {
            return name;
        }
        let Ok(name) = u16::try_from(self.log.names.len()).map(Name) else { return Name::default() };
        self.names.insert(text.into(), name);
        self.log.names.push(String::from_utf8_lossy(text).into_owned());
        name
    }

    pub fn run(&mut self) -> &mut Run {
        self.recognised = true;
        &mut self.current.run
    }

    /// Notes the collector, unless it is known.
    pub fn suggest(&mut self, collector: Collector) {
        self.run().collector.get_or_insert(collector);
    }

    /// Notes the collector that a record's generations are of. Parallel's never come with another's.
    pub fn generations_of(&mut self, collector: Collector) {
        let is_parallel = collector == Collector::Parallel;
        if self.current.had_parallel.replace(is_parallel).is_some_and(|had_parallel| had_parallel != is_parallel) {
            self.repeat();
        }
        match collector {
            // CMS may have Serial's young generation.
            Collector::Cms => self.run().collector = Some(collector),
            _ => self.suggest(collector),
        }
    }

    /// A line that a JVM writes only as it starts.
    pub fn start_of_jvm(&mut self, stamp: Stamp) {
        if self.log.events.len() > self.current.run.events.start {
            self.next_run();
        }
        self.recognised = true;
        self.clock(stamp);
    }

    fn next_run(&mut self) {
        let (events, offset) =
            (self.log.events.len(), self.current.run.span.map_or(self.current.offset, |span| span.1));
        let next = Current { run: Run { events: events..events, ..Run::default() }, offset, ..Current::default() };
        let Current { run, numbering, .. } = std::mem::replace(&mut self.current, next);
        let kinds = || self.log.events[run.events.start..].iter().map(|event| event.kind);
        // The flag that logs pauses also names the collector.
        let has_only_safepoints = run.collector.is_none() && kinds().any(|kind| kind == Kind::Safepoint);
        let has_collected = numbering.highest() > Some(0) || kinds().any(|kind| kind == Kind::Cycle);
        let lacks_pauses = !kinds().any(Kind::is_pause) && (has_collected || has_only_safepoints);
        self.log.runs.push(Run { events: run.events.start..events, lacks_pauses, ..run });
        self.log.gaps.extend(numbering.into_gaps());
    }

    /// Threads write a little out of order; a new JVM, or a calendar that was set back, goes back by much more.
    pub fn has_gone_back(&self, stamp: Stamp) -> bool {
        match stamp.uptime {
            Some(now) => {
                self.current.last_uptime.is_some_and(|last| now < last - (last / 2.0).clamp(0.1, DISORDER_SECONDS))
            }
            None => stamp.date.zip(self.current.last_date).is_some_and(|(now, last)| now < last - DISORDER_SECONDS),
        }
    }

    /// Whether an uptime follows the last as closely as the recent events have followed each other.
    pub fn is_soon(&self, uptime: f64) -> bool {
        const RECENT_EVENTS: usize = 200;
        let events = &self.log.events[self.current.run.events.start..];
        let intervals = events.windows(2).rev().take(RECENT_EVENTS).map(|pair| pair[1].end - pair[0].end);
        let longest = intervals.fold(0.0, f64::max);
        self.current.last_uptime.is_some_and(|last| (last..=last + 4.0 * longest).contains(&uptime))
    }

    /// The stamp's time on the axis. A line that lost its stamp to another thread gets the latest.
    pub fn clock(&mut self, stamp: Stamp) -> Option<f64> {
        if self.has_gone_back(stamp) {
            if let Some((from, to)) = self.current.last_uptime.zip(stamp.uptime)
                && self.returns.note(from, to)
            {
                self.gap(Loss::Disorder, 1, self.line);
            }
            self.next_run();
        }
        self.current.last_date = stamp.date.or(self.current.last_date);
        let Current { run, offset, last_uptime, .. } = &mut self.current;
        let latest = run.span.map(|span| span.1);
        let time = match stamp {
            Stamp { uptime: Some(uptime), .. } => *offset + *last_uptime.insert(uptime),
            Stamp { date: Some(date), .. } => date - *run.epoch.get_or_insert(date - latest.unwrap_or(*offset)),
            _ => return latest,
        };
        run.epoch = run.epoch.or(stamp.date.map(|date| date - time));
        run.span = Some(run.span.map_or((time, time), |(start, end)| (start, end.max(time))));
        self.first_stamp.get_or_insert(stamp);
        Some(time)
    }

    /// Adds an event that ended at `end`, for the caller to fill in.
    pub fn event(&mut self, kind: Kind, name: &[u8], end: Stamp, millis: f64) -> &mut Event {
        // A log of dates alone may start with the end of a long pause.
        if end.uptime.is_none() && self.current.run.span.is_none() {
            self.clock(end.later(-millis));
        }
        let (name, end) = (self.name(name), self.clock(end));
        if let Some((end, (start, _))) = end.zip(self.current.run.span.as_mut()) {
            *start = start.min(end - millis / 1000.0).max(self.current.offset);
        }
        self.recognised = true;
        self.has_file_begun |= kind.is_pause();
        let (heap, cause, flags) = (Occupancy::UNKNOWN, Name::default(), Flags::empty());
        self.log.events.push_mut(Event {
            end: end.unwrap_or(f64::NAN),
            millis,
            heap,
            line: self.line,
            spaces: 0,
            name,
            cause,
            kind,
            flags,
        })
    }

    /// The index of the newest event.
    pub fn newest(&self) -> usize {
        self.log.events.len() - 1
    }

    /// Gives an event its spaces, working out what the log leaves implied.
    pub fn attach(&mut self, index: usize, mut spaces: Spaces) {
        let event = &mut self.log.events[index];
        let [eden, survivors, old, _] = &mut spaces.each;
        if let Some(young) = spaces.young {
            *old = old.or(event.heap.without(young).known());
            if eden.is_none() {
                // A young collection empties eden; a full one empties the survivors first.
                let after = if event.kind == Kind::Full { 0.0 } else { young.after };
                let kept =
                    Occupancy { before: self.current.survivor_bytes.min(young.before), after, capacity: f32::NAN };
                (*eden, *survivors) = (Some(young.without(kept)), Some(kept));
            }
        } else if let (Some(eden), Some(survivors), None) = (*eden, *survivors, *old) {
            *old = event.heap.without(eden).without(survivors).known();
        }
        self.current.survivor_bytes = survivors.map_or(self.current.survivor_bytes, |it| it.after);
        if spaces.each.iter().any(Option::is_some) {
            if event.spaces == 0 {
                self.log.spaces.push([Occupancy::UNKNOWN; 4]);
                event.spaces = self.log.spaces.len() as u32;
            }
            let kept = &mut self.log.spaces[event.spaces as usize - 1];
            kept.iter_mut().zip(spaces.each).for_each(|(kept, new)| *kept = new.unwrap_or(*kept));
        }
    }

    /// The processor's seconds for a pause, and the clock's.
    pub fn cpu_times(&mut self, index: usize, processor: f64, real: f64) {
        // These are in hundredths, so a short pause proves nothing.
        if let Some(event) = self.log.events.get_mut(index).filter(|_| real >= 0.1 && real > 2.0 * processor) {
            event.flags |= Flags::STARVED;
        }
    }

    pub fn survival(&mut self, age: u8, bytes: f64) {
        self.log.survivals.push(Survival { event: self.log.events.len() as u32, age, bytes: bytes as f32 });
    }

    /// Notes the `GC(n)` of this line.
    #[inline]
    pub fn collection_id(&mut self, id: u32) {
        self.current.numbering.note(id, self.log.events.len(), self.line);
    }

    /// The highest `GC(n)` of this run.
    pub fn highest_id(&self) -> Option<u32> {
        self.current.numbering.highest()
    }

    /// Notes the id of the young pause that was just recorded.
    pub fn young_pause_id(&mut self, id: u32) {
        self.current.numbering.settle();
        if self.current.young_id.replace(id).is_some_and(|last| id <= last) {
            self.repeat();
        }
    }

    /// One record out of order may be a file that overlaps the one before.
    fn repeat(&mut self) {
        self.current.repeats += 1;
        if self.current.repeats > 1 {
            self.gap(Loss::Disorder, 1, self.line);
        }
    }

    /// How well what was read hangs together: a point for each pause, for each of its sizes, for being next in
    /// sequence, and for finding the old generation as the pause before had left it.
    pub fn coherence(&self) -> usize {
        let pauses = self.log.events.iter().filter(|event| event.kind.is_pause());
        let olds: Vec<Occupancy> = pauses.clone().filter_map(|pause| self.log.space(pause, Space::Old)).collect();
        let is_link = |pair: &&[Occupancy]| pair[0].after > 0.0 && pair[0].after.to_bits() == pair[1].before.to_bits();
        let with_sizes = pauses.clone().filter(|pause| pause.heap().is_some()).count();
        let spaces = self.log.spaces.iter().flatten().filter_map(|space| space.known()).count();
        let links = self.pauses_in_sequence + olds.windows(2).filter(is_link).count();
        // A pause within another has earned all eight.
        pauses.count() + with_sizes + spaces + links + 8 * self.nested_pauses
    }

    pub fn gap(&mut self, loss: Loss, count: u64, line: u32) {
        self.has_file_begun = true;
        self.log.gaps.push(Gap { loss, count, event: self.log.events.len(), line });
    }

    /// The record on this line is cut short or not understood.
    pub fn unread(&mut self) {
        self.gap(Loss::Unread, 1, self.line);
    }

    /// The record that began on `line` never ended.
    pub fn unfinished(&mut self, line: u32) {
        self.gap(if line <= self.line_before_file { Loss::Cut } else { Loss::Unread }, 1, line);
    }

    /// This line ends a record that never began.
    pub fn unstarted(&mut self) {
        self.gap(if self.has_file_begun { Loss::Unread } else { Loss::Cut }, 1, self.line);
    }

    pub fn end_file(&mut self) {
        if let Some(gap) = self.log.gaps.last_mut().filter(|gap| gap.loss == Loss::Unread && gap.line == self.line) {
            gap.loss = Loss::Cut;
        }
        // In a file that is read backwards, the first line comes last.
        self.line_before_file = self.line.max(self.log.events.last().map_or(0, |event| event.line));
        self.has_file_begun = false;
        self.recognised = false;
    }

    pub fn finish(mut self) -> Log {
        self.next_run();
        self.log.gaps.sort_by_key(|gap| gap.event);
        self.log
    }
}
