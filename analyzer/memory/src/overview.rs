//! The facts of a dump as a whole.

use heapglass_heap::ClassId;
use heapglass_java::{Java, jvm, names};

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
        let tree = java.tree();
        let threads = java.java_threads();
        let is_reachable = |(_, class): &(ClassId, &heapglass_heap::Class)| {
            class.object.and_then(|object| tree.node(object)).is_some()
        };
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
}
