//! What threads keep in their `ThreadLocal`s.

use heapglass_heap::{Node, ObjectId};

use crate::Java;

const TABLE: &str = "java.lang.ThreadLocal$ThreadLocalMap";
/// If only its thread holds a value, the thread's table is within so many steps of it on its root path.
const NEAR_STEPS: usize = 16;

/// One thread's value of one `ThreadLocal`.
#[derive(Clone, Copy, Debug)]
pub struct ThreadLocalValue {
    /// The thread.
    pub thread: ObjectId,
    /// The `ThreadLocal`. None if that is dead, so that nothing can read the value again.
    pub key: Option<ObjectId>,
    /// The value.
    pub object: ObjectId,
    /// Its place in the dominator tree.
    pub node: Node,
}

/// The values of all threads, without those that a static field holds anyway.
pub fn values(java: &Java<'_>) -> Vec<ThreadLocalValue> {
    let is_of_thread = |step| java.thread(step).is_some() || is_table_part(java, step);
    let mut values = Vec::new();
    for thread in java.java_threads().into_iter().map(|thread| thread.object) {
        let tables =
            ["threadLocals", "inheritableThreadLocals"].map(|name| java.target(java.thread_field(thread, name)?));
        for entry in tables.into_iter().flatten().filter_map(|table| java.entries(table)).flatten() {
            if let Some(object) = entry.value.flatten()
                && let Some(node) = java.tree().node(object)
                && java.path_to_root(object).take(NEAR_STEPS).any(is_of_thread)
            {
                let key = entry.key.filter(|&key| java.is_alive(key));
                values.push(ThreadLocalValue { thread, key, object, node });
            }
        }
    }
    values
}

/// Whether an object is a thread's table of values, or a part of one.
pub fn is_table_part(java: &Java<'_>, object: ObjectId) -> bool {
    java.class_of(object).name.starts_with(TABLE)
}
