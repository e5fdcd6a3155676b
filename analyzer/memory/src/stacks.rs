//! Threads, grouped by equal stacks.

use std::cmp::Reverse;
use std::collections::BTreeMap;

use heapglass_java::{Java, JavaThread};

/// Threads with the same stack.
#[derive(Clone, Debug)]
pub struct StackGroup<'heap> {
    /// The threads, those that retain most first.
    pub threads: Vec<JavaThread<'heap>>,
    /// What they retain together.
    pub retained_bytes: u64,
}

/// The groups: that of a thread which threw `OutOfMemoryError` first, then by what they retain.
pub fn groups<'heap>(java: &'heap Java<'_>) -> Vec<StackGroup<'heap>> {
    let mut by_stack = BTreeMap::<_, Vec<_>>::new();
    for thread in java.java_threads() {
        by_stack.entry((thread.is_virtual, thread.stack.map(|it| it.stack))).or_default().push(thread);
    }
    let group = |mut threads: Vec<JavaThread<'heap>>| {
        threads.sort_by_cached_key(|thread| Reverse(java.retained(thread.object)));
        StackGroup { retained_bytes: threads.iter().map(|thread| java.retained(thread.object)).sum(), threads }
    };
    let mut groups: Vec<_> = by_stack.into_values().map(group).collect();
    let thrower = java.out_of_memory_thread().map(|thread| thread.object);
    groups.sort_by_cached_key(|group| {
        Reverse((group.threads.iter().any(|thread| Some(thread.object) == thrower), group.retained_bytes))
    });
    groups
}
