//! Running JVMs as report sections.

use heapglass_hprof::names::to_source;
use heapglass_report::Value::{Bytes, Count, Millis, Seconds, Share};
use heapglass_report::{Column, Label, Row, Section, Value, more};

use super::histogram::Histogram;
use super::{About, Listed, Sample, Space};

const PID: Label = Label::both("pid", "PID");
const VERSION: Label = Label::both("version", "Java");
const COLLECTOR: Label = Label::both("collector", "Collector");
const UPTIME: Label = Label::both("uptime_seconds", "Uptime");
const USED: Label = Label::both("heap_used_bytes", "Heap used");
const MAX: Label = Label::both("heap_max_bytes", "Max heap");

/// What the reader of a JVM's figures must know.
pub fn caveat(about: &About, sample: &Sample) -> Option<&'static str> {
    let cycles = "Shenandoah counts its concurrent cycles as full collections, and their whole length as GC time.";
    let lag = "This JVM updates the figures of its spaces only when it collects.";
    if sample.lags {
        Some(lag)
    } else if about.collector == Some("shenandoah") {
        Some(cycles)
    } else {
        None
    }
}

/// The table of `ps`.
pub fn jvms(jvms: &[Listed]) -> Section {
    let columns = [
        PID,
        VERSION,
        COLLECTOR,
        USED,
        MAX,
        UPTIME,
        Label::key("container"),
        Label::key("problem"),
        Label::key("main"),
        Label::title("Main"),
    ];
    let row = |Listed { about, uptime, sample }: &Listed| {
        let heap = sample.as_ref().ok().and_then(Sample::heap);
        let problem = sample.as_ref().err().cloned();
        let mut described = about.main.clone();
        if about.is_in_container {
            described += " (in a container)";
        }
        if let Some(problem) = &problem {
            described = format!("{described} ({problem})");
        }
        Row::new([
            Value::Integer(about.pid.into()),
            about.version.clone().into(),
            about.collector.into(),
            heap.map(|it| Bytes(it.used)).into(),
            heap.and_then(|it| it.max).map(Bytes).into(),
            Seconds(uptime.as_secs_f64()),
            about.is_in_container.into(),
            problem.into(),
            about.main.as_str().into(),
            described.into(),
        ])
    };
    Section::table("jvms", "Running JVMs", &columns, jvms.iter().map(row).collect())
        .with_note(jvms.is_empty().then(|| "None is running.".to_owned()))
}

/// The heap's configuration, and each space's use.
pub fn heap(about: &About, sample: &Sample) -> Vec<Section> {
    // Other flags may hold commands or passwords.
    let is_on_memory = |flag: &&String| {
        let name = flag.split('=').next().unwrap_or_default();
        let topics = ["Size", "Ratio", "Percent", "GC", "Pause", "Tenuring", "RAM", "Compressed", "Compact"];
        flag.starts_with("-Xm") || (name.starts_with("-XX:") && topics.iter().any(|topic| name.contains(topic)))
    };
    let mut seen = std::collections::HashSet::new();
    let flags: Vec<_> = about.flags.iter().filter(is_on_memory).filter(|flag| seen.insert(*flag)).cloned().collect();
    let heap = sample.heap();
    let threshold = sample.tenuring_threshold;
    let configuration = vec![
        PID.is(Value::Integer(about.pid.into())),
        Label::both("main", "Main").is(about.main.as_str()),
        Label::both("vm", "VM").is(about.vm.clone()),
        VERSION.is(about.version.clone()),
        COLLECTOR.is(about.collector),
        UPTIME.is(Seconds(sample.uptime_seconds)),
        USED.is(heap.map(|it| Bytes(it.used))),
        Label::both("heap_capacity_bytes", "Heap size").is(heap.map(|it| Bytes(it.capacity))),
        MAX.is(heap.and_then(|it| it.max).map(Bytes)),
        Label::both("tenuring_threshold", "Tenuring age").is(threshold.map(|(age, _)| Count(age))),
        Label::both("max_tenuring_threshold", "Most tenuring age").is(threshold.map(|(_, most)| Count(most))),
        Label::both("last_cause", "Last collection").is(sample.last_cause.clone()),
        Label::both("flags", "Memory flags").is((!flags.is_empty()).then_some(Value::List(flags))),
    ];
    let columns = [
        Label::both("used_bytes", "Used"),
        Label::both("capacity_bytes", "Size"),
        Label::title("Of size"),
        Label::both("max_bytes", "Max"),
        Label::both("space", "Space"),
    ];
    let rows = sample.spaces().map(|(space, usage)| {
        Row::new([
            Bytes(usage.used),
            Bytes(usage.capacity),
            Value::share(usage.used, usage.capacity),
            usage.max.map(Bytes).into(),
            space.name().into(),
        ])
    });
    vec![
        Section::facts("configuration", "Configuration", configuration),
        Section::table("spaces", "Spaces", &columns, rows.collect()).with_note(caveat(about, sample).map(String::from)),
    ]
}

/// The first `count` classes of a JVM's own histogram.
pub fn classes(Histogram(rows): &Histogram, count: usize) -> Section {
    let all = rows.iter().map(|row| row.bytes).fold(0, u64::saturating_add);
    let columns = [
        Label::both("objects", "Objects"),
        Label::both("shallow_bytes", "Shallow"),
        Label::title("Share"),
        Label::both("class", "Class"),
    ];
    // A dump has a `+` where a hidden class's name has its `/`.
    let shown = rows.iter().take(count).map(|row| {
        Row::new([
            Count(row.objects),
            Bytes(row.bytes),
            Value::share(row.bytes, all),
            to_source(&row.class.replace('/', "+")).into(),
        ])
    });
    Section::table("classes", "Objects in classes", &columns, shown.collect()).with_note(more(
        count,
        rows.len() as u64,
        "classes",
    ))
}

/// One line of `stat`. A JVM always gives the same columns. The loads are since the `earlier` sample.
pub fn line(sample: &Sample, earlier: Option<&Sample>) -> (Vec<Column>, Vec<Value>) {
    const SPACES: [(&str, &str, Option<&str>); Space::ALL.len()] = [
        ("eden_used_bytes", "eden_capacity_bytes", Some("Eden")),
        ("survivor0_used_bytes", "survivor0_capacity_bytes", Some("S0")),
        ("survivor1_used_bytes", "survivor1_capacity_bytes", Some("S1")),
        ("young_used_bytes", "young_capacity_bytes", Some("Young")),
        ("old_used_bytes", "old_capacity_bytes", Some("Old")),
        ("", "", None),
        ("metaspace_used_bytes", "metaspace_capacity_bytes", Some("Metaspace")),
        ("class_space_used_bytes", "class_space_capacity_bytes", None),
    ];
    const KINDS: [(Label, &str); 3] = [
        (Label::both("young_gcs", "YGC"), "young_gc_ms"),
        (Label::both("full_gcs", "FGC"), "full_gc_ms"),
        (Label::both("concurrent_gcs", "CGC"), "concurrent_gc_ms"),
    ];
    let heap = sample.heap();
    let loads = earlier.map(|earlier| sample.loads_since(earlier));
    let mut facts = vec![
        UPTIME.is(Seconds(sample.uptime_seconds)),
        USED.is(heap.map(|it| Bytes(it.used))),
        Label::both("heap_capacity_bytes", "Heap size").is(heap.map(|it| Bytes(it.capacity))),
    ];
    for (space, usage) in sample.spaces().filter(|(space, _)| *space != Space::Whole) {
        let (used, capacity, title) = SPACES[space as usize];
        facts.extend([
            Label { key: Some(used), title }.is(Bytes(usage.used)),
            Label::key(capacity).is(Bytes(usage.capacity)),
        ]);
    }
    for ((count, time), kind) in KINDS.into_iter().zip(sample.collections) {
        if let Some(kind) = kind {
            facts.push(count.is(Count(kind.count)));
            facts.push(Label::key(time).is(Millis(kind.seconds * 1000.0)));
        }
    }
    facts.extend([
        Label::both("gc_ms", "GC time").is(Millis(sample.gc_seconds() * 1000.0)),
        Label::both("gc_share", "GC").is(loads.map(|(_, gc)| Share(gc))),
        Label::both("cpu", "CPU").is(loads.map(|(cpu, _)| Share(cpu))),
        Label::both("classes", "Classes").is(sample.classes.map(Count)),
        Label::both("threads", "Threads").is(sample.threads.map(Count)),
    ]);
    facts.into_iter().map(|fact| (fact.label, fact.value)).unzip()
}
