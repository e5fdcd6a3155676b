//! The facts of a dump as a whole.

use std::cmp::Reverse;

use heapglass_heap::{ClassId, Heap, Ownership};
use heapglass_report::{Label, Row, Section, Value};
use rustc_hash::FxHashMap;

use crate::java::{Java, jvm, names};
use crate::rows::counted;

/// The totals of a heap, and what is known of its JVM.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Overview {
    /// The version of Java.
    pub java_version: Option<String>,
    /// Reachable objects.
    pub objects: u64,
    /// Their bytes.
    pub bytes: u64,
    /// Of those, the bytes that only weak, soft, phantom or final references keep.
    pub weak_bytes: u64,
    /// Reachable classes.
    pub classes: u64,
    /// Live threads.
    pub threads: u64,
    /// Of those, the virtual ones.
    pub virtual_threads: u64,
    /// Of those, the ones whose stacks the dump leaves out, as JDK 21 does for parked ones.
    pub stackless_threads: u64,
    /// The thread that threw `OutOfMemoryError`, and its innermost frame outside the JDK.
    pub out_of_memory: Option<(String, Option<String>)>,
}

impl Overview {
    /// Gathers the facts.
    pub fn of(java: &Java<'_>) -> Self {
        let (tree, threads) = (java.tree(), java.java_threads());
        let is_reachable =
            |(_, class): &(ClassId, &heapglass_heap::Class)| class.object.and_then(|it| tree.node(it)).is_some();
        let out_of_memory = java.out_of_memory_thread().map(|thread| {
            let frame = java
                .frames(thread)
                .find(|frame| !names::is_platform(&frame.class))
                .or_else(|| java.frames(thread).nth(1));
            (java.thread_name(thread.object), frame.map(Java::frame_text))
        });
        Self {
            java_version: jvm::version(java),
            objects: tree.retained_objects(tree.root()),
            bytes: java.live_bytes(),
            weak_bytes: java.live_bytes() - tree.strong_bytes(tree.root()),
            classes: java.classes().iter().filter(is_reachable).count() as u64,
            threads: threads.len() as u64,
            virtual_threads: threads.iter().filter(|thread| thread.is_virtual).count() as u64,
            stackless_threads: threads.iter().filter(|thread| thread.stack.is_none()).count() as u64,
            out_of_memory,
        }
    }

    /// The facts as a report's `summary`.
    pub fn section(&self, heap: &Heap) -> Section {
        let (layout, (unreachable, unreachable_bytes)) = (heap.layout(), heap.tree().unreachable());
        let amount = |objects, bytes| format!("{} in {}", Value::Bytes(bytes), counted(objects, "object", "objects"));
        let millis = i64::try_from(heap.header().timestamp_millis).ok().filter(|&millis| millis > 0);
        let taken = millis.and_then(|millis| jiff::Timestamp::from_second(millis / 1000).ok());
        let virtuals =
            (self.virtual_threads > 0).then(|| format!(", {} of them virtual", Value::Count(self.virtual_threads)));
        let thrower = self.out_of_memory.as_ref().map(|(thread, frame)| {
            format!(
                "thrown in thread {thread}{}",
                frame.as_ref().map(|frame| format!(", at {frame}")).unwrap_or_default()
            )
        });
        let facts = vec![
            Label::both("java_version", "Java").is(self.java_version.clone()),
            Label::both("taken", "Taken").is(taken.map(|time| time.to_string())),
            Label::title("Layout").is(format!(
                "{}-byte headers, {}-byte references, {}-byte alignment",
                layout.header_bytes, layout.reference_bytes, layout.alignment
            )),
            Label::key("header_bytes").is(Value::Bytes(layout.header_bytes.into())),
            Label::key("reference_bytes").is(Value::Bytes(layout.reference_bytes.into())),
            Label::key("alignment").is(Value::Bytes(layout.alignment.into())),
            Label::title(if heap.is_complete() { "Live" } else { "Recovered" }).is(amount(self.objects, self.bytes)),
            Label::key("objects").is(Value::Count(self.objects)),
            Label::key("shallow_bytes").is(Value::Bytes(self.bytes)),
            Label::title("Not strongly held")
                .is((self.weak_bytes > 0).then(|| format!("{} of that", Value::Bytes(self.weak_bytes)))),
            Label::key("weakly_held_bytes").is(Value::Bytes(self.weak_bytes)),
            Label::title("Unreachable")
                .is(heap.is_complete().then(|| amount(unreachable.len() as u64, unreachable_bytes))),
            Label::key("unreachable_objects").is(Value::Count(unreachable.len() as u64)),
            Label::key("unreachable_bytes").is(Value::Bytes(unreachable_bytes)),
            Label::both("classes", "Classes").is(Value::Count(self.classes)),
            Label::title("Threads").is(format!("{}{}", Value::Count(self.threads), virtuals.unwrap_or_default())),
            Label::key("threads").is(Value::Count(self.threads)),
            Label::key("virtual_threads").is(Value::Count(self.virtual_threads)),
            Label::title("OutOfMemoryError").is(thrower),
            Label::key("out_of_memory_thread").is(self.out_of_memory.as_ref().map(|(thread, _)| thread.as_str())),
            Label::both("dangling_references", "References to nothing").is(Value::Count(heap.dangling_references())),
            Label::key("refs").is(if heap.ownership() == Ownership::All { "all" } else { "strong" }),
            Label::key("snapshot").is(Value::Count(heap.snapshot().number.into())),
            Label::key("snapshots").is(Value::Count(heap.snapshot().of.into())),
            Label::key("redacted").is(heap.is_redacted()),
            Label::key("complete").is(heap.is_complete()),
        ];
        Section::facts("summary", "Overview", facts)
    }

    /// The biggest classes among the unreachable objects, if those are a quarter of the dump.
    pub fn unreachable_section(&self, heap: &Heap) -> Section {
        let (objects, bytes) = heap.tree().unreachable();
        let mut totals = FxHashMap::<ClassId, (u64, u64)>::default();
        for &object in if bytes * 3 >= self.bytes { objects } else { &[] } {
            let (bytes, count) = totals.entry(heap.class_id(object)).or_default();
            (*bytes, *count) = (*bytes + heap.tree().shallow_bytes(object), *count + 1);
        }
        let mut totals: Vec<_> =
            totals.into_iter().map(|(class, sums)| (Reverse(sums), heap.classes()[class].name.as_str())).collect();
        totals.sort_unstable();
        let row = |&(Reverse((bytes, count)), name): &(Reverse<(u64, u64)>, &str)| {
            Row::new([Value::Bytes(bytes), Value::Count(count), name.into()])
        };
        let note = (self.stackless_threads > 0).then(|| {
            let threads = counted(self.stackless_threads, "parked virtual thread", "parked virtual threads");
            format!("This JVM does not dump the stacks of its {threads}, so what only they hold counts as unreachable. JDK 25 does.")
        });
        let columns =
            [Label::both("shallow_bytes", "Shallow"), Label::both("objects", "Objects"), Label::both("class", "Class")];
        Section::table("unreachable", "Unreachable", &columns, totals.iter().take(5).map(row).collect()).with_note(note)
    }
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
    let redacted = heap.is_redacted().then(|| {
        let [one, other] = crate::leaks::Kind::NEEDING_VALUES.map(|kind| heapglass_report::code(kind.rule().id));
        format!("This dump is redacted. Leaks of the kinds {one} and {other} cannot be judged, nor a collection beside a field for its limit.")
    });
    incomplete.into_iter().chain(more).chain(redacted).collect()
}
