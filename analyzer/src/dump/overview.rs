//! The facts of a dump as a whole.

use std::cmp::Reverse;

use heapglass_heap::{ClassId, Heap, Ownership};
use heapglass_memory::account::Amount;
use heapglass_memory::overview::Overview;
use heapglass_report::{Fact, Label, Row, Section, Value, counted};
use rustc_hash::FxHashMap;

/// The totals, and what is known of the JVM.
pub(super) fn facts(overview: &Overview, total: Amount, heap: &Heap) -> Vec<Fact> {
    let layout = heap.layout();
    let (unreachable, unreachable_bytes) = heap.tree().unreachable();
    let amount = |objects, bytes| format!("{} in {}", Value::Bytes(bytes), counted(objects, "object", "objects"));
    let millis = i64::try_from(heap.header().timestamp_millis).ok().filter(|&millis| millis > 0);
    let taken = millis.and_then(|millis| jiff::Timestamp::from_second(millis / 1000).ok());
    let virtuals =
        (overview.virtual_threads > 0).then(|| format!(", {} of them virtual", Value::Count(overview.virtual_threads)));
    let thrower = overview.out_of_memory.as_ref().map(|(thread, frame)| {
        format!("thrown in thread {thread}{}", frame.as_ref().map_or_default(|frame| format!(", at {frame}")))
    });
    vec![
        Label::both("java_version", "Java").is(overview.java_version.clone()),
        Label::both("taken", "Taken").is(taken.map(|time| time.to_string())),
        Label::title("Layout").is(format!(
            "{}-byte headers, {}-byte references, {}-byte alignment",
            layout.header_bytes, layout.reference_bytes, layout.alignment
        )),
        Label::key("header_bytes").is(Value::Bytes(layout.header_bytes.into())),
        Label::key("reference_bytes").is(Value::Bytes(layout.reference_bytes.into())),
        Label::key("alignment").is(Value::Bytes(layout.alignment.into())),
        Label::title(if heap.is_complete() { "Live" } else { "Recovered" })
            .is(amount(overview.objects, overview.bytes)),
        Label::key("objects").is(Value::Count(overview.objects)),
        Label::key("shallow_bytes").is(Value::Bytes(overview.bytes)),
        Label::title("Not strongly held")
            .is((overview.weak_bytes > 0).then(|| format!("{} of that", Value::Bytes(overview.weak_bytes)))),
        Label::key("weakly_held_bytes").is(Value::Bytes(overview.weak_bytes)),
        Label::title("Unreachable").is(heap.is_complete().then(|| amount(unreachable.len() as u64, unreachable_bytes))),
        Label::key("unreachable_objects").is(Value::Count(unreachable.len() as u64)),
        Label::key("unreachable_bytes").is(Value::Bytes(unreachable_bytes)),
        Label::title("Outside the heap")
            .is((total.native_bytes >= 1 << 20).then_some(Value::Bytes(total.native_bytes))),
        Label::key("native_bytes").is(Value::Bytes(total.native_bytes)),
        Label::title("Mapped files").is((total.mapped_bytes > 0).then_some(Value::Bytes(total.mapped_bytes))),
        Label::key("mapped_bytes").is(Value::Bytes(total.mapped_bytes)),
        Label::title("Open files and sockets").is((total.descriptors > 0).then_some(Value::Count(total.descriptors))),
        Label::key("descriptors").is(Value::Count(total.descriptors)),
        Label::both("classes", "Classes").is(Value::Count(overview.classes)),
        Label::both("class_loaders", "Class loaders").is(Value::Count(total.loaders)),
        Label::title("Threads").is(format!("{}{}", Value::Count(overview.threads), virtuals.unwrap_or_default())),
        Label::key("threads").is(Value::Count(overview.threads)),
        Label::key("virtual_threads").is(Value::Count(overview.virtual_threads)),
        Label::title("OutOfMemoryError").is(thrower),
        Label::key("out_of_memory_thread").is(overview.out_of_memory.as_ref().map(|(thread, _)| thread.as_str())),
        Label::both("dangling_references", "References to nothing").is(Value::Count(heap.dangling_references())),
        Label::key("refs").is(if heap.ownership() == Ownership::All { "all" } else { "strong" }),
        Label::key("snapshot").is(Value::Count(heap.snapshot().number.into())),
        Label::key("snapshots").is(Value::Count(heap.snapshot().of.into())),
        Label::key("redacted").is(heap.is_redacted()),
        Label::key("complete").is(heap.is_complete()),
    ]
}

/// The biggest classes among the unreachable objects, if those are a quarter of the dump.
pub(super) fn unreachable_section(overview: &Overview, heap: &Heap) -> Section {
    let (objects, bytes) = heap.tree().unreachable();
    let mut totals = FxHashMap::<ClassId, (u64, u64)>::default();
    for &object in if bytes * 3 >= overview.bytes { objects } else { &[] } {
        let (bytes, count) = totals.entry(heap.class_id(object)).or_default();
        *bytes += heap.tree().shallow_bytes(object);
        *count += 1;
    }
    let mut totals: Vec<_> =
        totals.into_iter().map(|(class, sums)| (Reverse(sums), heap.classes()[class].name.as_str())).collect();
    totals.sort_unstable();
    let row = |&(Reverse((bytes, count)), name): &(Reverse<(u64, u64)>, &str)| {
        Row::new([Value::Bytes(bytes), Value::Count(count), name.into()])
    };
    let note = (overview.stackless_threads > 0).then(|| {
        let threads = counted(overview.stackless_threads, "parked virtual thread", "parked virtual threads");
        format!("This JVM does not dump the stacks of its {threads}, so what only they hold counts as unreachable. JDK 25 does.")
    });
    let columns =
        [Label::both("shallow_bytes", "Shallow"), Label::both("objects", "Objects"), Label::both("class", "Class")];
    Section::table("unreachable", "Unreachable", &columns, totals.iter().take(5).map(row).collect()).with_note(note)
}

/// What the reader of any report on this heap must be told.
pub fn warnings(heap: &Heap) -> Vec<String> {
    let snapshot = heap.snapshot();
    let incomplete = heap.problems().first().map(|problem| {
        format!("Incomplete dump: {problem}. Objects and references are missing, so sizes and owners may be wrong.")
    });
    let more = (snapshot.of > 1).then(|| {
        format!("This is snapshot {} of {} in the file; --snapshot picks another.", snapshot.number, snapshot.of)
    });
    let redacted = heap.is_redacted().then(|| "This dump is redacted.".to_owned());
    incomplete.into_iter().chain(more).chain(redacted).collect()
}
