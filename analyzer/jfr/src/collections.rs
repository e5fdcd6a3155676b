//! The garbage collections of one JVM.

use std::collections::BTreeMap;

use crate::chunk::Header;
use crate::value::Value;

/// What a recording has of one JVM. Times are seconds since 1970.
#[derive(Clone, Debug, Default)]
pub struct Run {
    /// When the JVM started, if that was recorded.
    pub jvm_start: Option<f64>,
    /// From the recording's start to its end.
    pub span: Option<(f64, f64)>,
    /// The name of the old generation's collector, such as `G1Old`.
    pub collector: Option<String>,
    /// `-Xmx`.
    pub max_heap_bytes: Option<u64>,
    /// The size of G1's regions.
    pub region_bytes: Option<u64>,
    /// By their ids.
    pub collections: BTreeMap<u32, Collection>,
    /// The times for which a thread waited for memory.
    pub stalls: Vec<Phase>,
    /// Whether events of some kind were lost, because the recorder could not keep up.
    pub has_lost_data: bool,
}

/// One collection, or one concurrent cycle.
#[derive(Clone, Debug, Default)]
pub struct Collection {
    /// All of it, under its collector's name, such as `G1New`. None if the recording ends before it does.
    pub whole: Option<Phase>,
    /// Why it happened.
    pub cause: String,
    /// The kind of a young collection of G1's, such as `Mixed`.
    pub g1_type: String,
    /// Its pauses.
    pub pauses: Vec<Phase>,
    /// Its work beside the application.
    pub concurrent: Vec<Phase>,
    /// The memory before it.
    pub before: Usage,
    /// The memory after it.
    pub after: Usage,
    /// Whether there was no room to copy or promote objects to.
    pub has_failed_to_evacuate: bool,
    /// Whether the heap filled up before a concurrent cycle was done.
    pub is_concurrent_failure: bool,
    /// The bytes that survived it, by age.
    pub survivors: BTreeMap<u8, u64>,
    /// The seconds that it took of the processor, and of the clock.
    pub times: Option<(f64, f64)>,
}

/// A stretch of time.
#[derive(Clone, Debug, PartialEq)]
pub struct Phase {
    /// What the JVM calls it.
    pub name: String,
    /// When it began.
    pub start: f64,
    /// How long it took.
    pub millis: f64,
}

/// The bytes in use at one time, as far as they were recorded.
#[derive(Clone, Copy, Debug, Default)]
#[expect(missing_docs, reason = "the spaces' own names")]
pub struct Usage {
    pub heap: Option<u64>,
    pub committed: Option<u64>,
    pub eden: Option<u64>,
    pub survivors: Option<u64>,
    pub metaspace: Option<u64>,
}

impl Run {
    /// Takes an event, if it is about the collector.
    pub(crate) fn add(&mut self, event: Value<'_>, header: &Header) -> Option<()> {
        let phase = |name: String| {
            Some(Phase {
                name,
                start: header.time(event.number("startTime")?),
                millis: header.millis(event.number("duration")?),
            })
        };
        match event.type_name() {
            "jdk.GCConfiguration" => self.collector = event.text("oldCollector"),
            "jdk.GCHeapConfiguration" => self.max_heap_bytes = event.number("maxSize"),
            "jdk.UnsignedLongFlag" if event.text("name")? == "G1HeapRegionSize" => {
                self.region_bytes = event.number("value").filter(|&bytes| bytes > 0);
            }
            "jdk.ZAllocationStall" => self.stalls.push(phase(String::new())?),
            "jdk.DataLoss" => self.has_lost_data = true,
            "jdk.GarbageCollection" => {
                let collection = self.collection(event)?;
                collection.whole = phase(event.text("name")?);
                collection.cause = event.text("cause")?;
            }
            "jdk.GCPhasePause" => self.collection(event)?.pauses.push(phase(event.text("name")?)?),
            "jdk.GCPhaseConcurrent" => self.collection(event)?.concurrent.push(phase(event.text("name")?)?),
            "jdk.G1GarbageCollection" => self.collection(event)?.g1_type = event.text("type")?,
            "jdk.EvacuationFailed" | "jdk.PromotionFailed" => self.collection(event)?.has_failed_to_evacuate = true,
            "jdk.ConcurrentModeFailure" => self.collection(event)?.is_concurrent_failure = true,
            "jdk.TenuringDistribution" => {
                self.collection(event)?
                    .survivors
                    .insert(u8::try_from(event.number("age")?).ok()?, event.number("size")?);
            }
            "jdk.GCCPUTime" => {
                let seconds = |name| Some(event.number(name)? as f64 / 1e9);
                self.collection(event)?.times =
                    Some((seconds("userTime")? + seconds("systemTime")?, seconds("realTime")?));
            }
            _ => self.add_usage(event)?,
        }
        Some(())
    }

    fn add_usage(&mut self, event: Value<'_>) -> Option<()> {
        let within = |space: &str, figure: &str| event.get(space)?.number(figure);
        match event.type_name() {
            "jdk.GCHeapSummary" => {
                let usage = self.usage(event)?;
                usage.heap = event.number("heapUsed");
                usage.committed = within("heapSpace", "committedSize");
            }
            "jdk.G1HeapSummary" => {
                let usage = self.usage(event)?;
                usage.eden = event.number("edenUsedSize");
                usage.survivors = event.number("survivorUsedSize");
            }
            "jdk.PSHeapSummary" => {
                let usage = self.usage(event)?;
                usage.eden = within("edenSpace", "used");
                usage.survivors = within("fromSpace", "used");
            }
            "jdk.MetaspaceSummary" => self.usage(event)?.metaspace = within("metaspace", "used"),
            _ => {}
        }
        Some(())
    }

    fn collection(&mut self, event: Value<'_>) -> Option<&mut Collection> {
        // Work outside any collection has the id -1.
        let id = u32::try_from(event.number("gcId")? as i32).ok()?;
        Some(self.collections.entry(id).or_default())
    }

    fn usage(&mut self, event: Value<'_>) -> Option<&mut Usage> {
        let is_before = event.text("when")?.starts_with("Before");
        let collection = self.collection(event)?;
        Some(if is_before { &mut collection.before } else { &mut collection.after })
    }
}
