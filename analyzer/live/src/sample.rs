//! A JVM's figures at one moment, from whichever counters its collector has.

use std::time::Duration;

use heapglass_serviceability::counters::Counters;
use heapglass_serviceability::names;

/// A part of a JVM's memory.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Space {
    /// Where objects are allocated.
    Eden,
    /// One of the two that young objects are copied between. G1 leaves it empty.
    Survivor0,
    /// The other.
    Survivor1,
    /// ZGC's young generation, which is not divided.
    Young,
    /// The old generation.
    Old,
    /// All of a heap that has no generations.
    Whole,
    /// Classes and their code.
    Metaspace,
    /// The part of that which compressed class pointers reach.
    Classes,
}

impl Space {
    /// All, with the heap's first.
    pub const ALL: [Self; 8] = [
        Self::Eden,
        Self::Survivor0,
        Self::Survivor1,
        Self::Young,
        Self::Old,
        Self::Whole,
        Self::Metaspace,
        Self::Classes,
    ];

    /// Its name.
    pub fn name(self) -> &'static str {
        ["Eden", "Survivor 0", "Survivor 1", "Young", "Old", "Heap", "Metaspace", "Class space"][self as usize]
    }

    fn is_in_heap(self) -> bool {
        !matches!(self, Self::Metaspace | Self::Classes)
    }
}

/// How full a space is, in bytes.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Usage {
    /// What is in use, garbage too.
    pub used: u64,
    /// Its size now.
    pub capacity: u64,
    /// What it may grow to, if that is known.
    pub max: Option<u64>,
}

/// The collections of one kind so far.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Collections {
    /// How many.
    pub count: u64,
    /// How long they took.
    pub seconds: f64,
}

/// A JVM's figures at one moment.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Sample {
    /// The moment, since the JVM's start.
    pub uptime_seconds: f64,
    /// The processor time that the process has used.
    pub cpu_seconds: f64,
    spaces: [Option<Usage>; Space::ALL.len()],
    max_heap_bytes: u64,
    /// Young ones, full ones, and the pauses of concurrent cycles: `jstat`'s YGC, FGC and CGC.
    pub collections: [Option<Collections>; 3],
    /// The cause of the last one.
    pub last_cause: Option<String>,
    /// The classes that are loaded now.
    pub classes: Option<u64>,
    /// The threads that are alive, without virtual ones.
    pub threads: Option<u64>,
    /// Those of them that are daemons.
    pub daemon_threads: Option<u64>,
    /// The bytes that have survived one young collection, two, and so on. Parallel, ZGC and Shenandoah do not tell.
    pub bytes_by_age: Vec<u64>,
    /// The age at which objects are promoted, and the most that this can be.
    pub tenuring_threshold: Option<(u64, u64)>,
    /// Whether the spaces are as the last collection left them, as under Serial and Parallel from JDK 25 on.
    pub lags: bool,
}

pub(super) fn collector(counters: &Counters<'_>) -> Option<&'static str> {
    const SIGNS: [(&str, &str); 6] = [
        ("CMS", "cms"),
        ("GarbageFirst", "g1"),
        ("ParScav", "parallel"),
        ("MSC", "serial"),
        ("Shenandoah", "shenandoah"),
        ("Z", "zgc"),
    ];
    let kinds = (0..3).map(|number| names::collector(number)[0].clone());
    let words: String = kinds.chain([names::POLICY.to_owned()]).filter_map(|name| counters.text(&name)).collect();
    if words.is_empty() {
        // Epsilon has a heap, but names no collector.
        return counters.text(&format!("{}.name", names::generation(1))).map(|_| "epsilon");
    }
    SIGNS.into_iter().find(|(sign, _)| words.contains(sign)).map(|(_, name)| name)
}

fn usage(counters: &Counters<'_>, prefix: &str) -> Option<Usage> {
    let [used, capacity, max] = names::sizes(prefix).map(|name| counters.number(&name));
    Some(Usage { used: used?, capacity: capacity?, max })
}

impl Sample {
    /// The figures in a JVM's counters, with the two times that those do not have.
    pub fn read(counters: &Counters<'_>, uptime: Duration, cpu_time: Duration) -> Self {
        let [first, survivor0, survivor1] = [0, 1, 2].map(|number| usage(counters, &names::space(0, number)));
        let (eden, young) = if survivor0.is_some() { (first, None) } else { (None, first) };
        let last = usage(counters, &names::space(1, 0));
        let (old, whole) = if first.is_some() { (last, None) } else { (None, last) };
        // Their `maxCapacity` is the addresses that are reserved so far, and no limit. Serial has no figures until it collects.
        let [metaspace, classes] = [names::METASPACE, names::CLASS_SPACE]
            .map(|prefix| usage(counters, prefix).map(|usage| Usage { max: None, ..usage }));

        let collector = collector(counters);
        let [young_max, old_max] =
            [0, 1].map(|number| counters.number(&names::sizes(&names::generation(number))[2]).unwrap_or(0));
        let has_fixed_generations = matches!(collector, Some("serial" | "parallel" | "cms"));
        let frequency = counters.number(names::FREQUENCY).filter(|&hertz| hertz > 0).map_or(1e9, |hertz| hertz as f64);
        let collections = [0, 1, 2].map(|number| {
            let [_, count, ticks] = names::collector(number).map(|name| counters.number(&name));
            Some(Collections { count: count?, seconds: ticks? as f64 / frequency })
        });
        let sum = |names: [&str; 2]| Some(counters.number(names[0])? + counters.number(names[1]).unwrap_or(0));
        Self {
            uptime_seconds: uptime.as_secs_f64(),
            cpu_seconds: cpu_time.as_secs_f64(),
            spaces: [eden, survivor0, survivor1, young, old, whole, metaspace, classes],
            max_heap_bytes: if has_fixed_generations {
                young_max.saturating_add(old_max)
            } else {
                young_max.max(old_max)
            },
            collections,
            last_cause: counters.text(names::LAST_CAUSE).filter(|cause| cause != names::NO_CAUSE),
            classes: sum(names::LOADED_CLASSES)
                .map(|loaded| loaded.saturating_sub(sum(names::UNLOADED_CLASSES).unwrap_or(0))),
            threads: counters.number(names::LIVE_THREADS),
            daemon_threads: counters.number(names::DAEMON_THREADS),
            bytes_by_age: (1..16).map_while(|age| counters.number(&names::age(age))).collect(),
            tenuring_threshold: counters
                .number(names::TENURING_THRESHOLD)
                .zip(counters.number(names::MAX_TENURING_THRESHOLD)),
            lags: has_fixed_generations && counters.number(names::TICKS).is_none(),
        }
    }

    /// One space, if this collector has it.
    pub fn space(&self, space: Space) -> Option<Usage> {
        self.spaces[space as usize]
    }

    /// The spaces that this collector has.
    pub fn spaces(&self) -> impl Iterator<Item = (Space, Usage)> {
        Space::ALL.into_iter().filter_map(|space| Some((space, self.space(space)?)))
    }

    /// All spaces of the heap together.
    pub fn heap(&self) -> Option<Usage> {
        let parts = self.spaces().filter(|(space, _)| space.is_in_heap()).map(|(_, usage)| usage);
        let sum = parts.reduce(|a, b| Usage {
            used: a.used.saturating_add(b.used),
            capacity: a.capacity.saturating_add(b.capacity),
            max: None,
        })?;
        Some(Usage { max: Some(self.max_heap_bytes), ..sum })
    }

    /// The time of all collections so far.
    pub fn gc_seconds(&self) -> f64 {
        self.collections.iter().flatten().fold(0.0, |sum, kind| sum + kind.seconds)
    }

    /// The processors that it has used since an earlier sample, and the part of that time that it has collected.
    pub fn loads_since(&self, earlier: &Self) -> (f64, f64) {
        let seconds = (self.uptime_seconds - earlier.uptime_seconds).max(1e-3);
        ((self.cpu_seconds - earlier.cpu_seconds) / seconds, (self.gc_seconds() - earlier.gc_seconds()) / seconds)
    }
}
