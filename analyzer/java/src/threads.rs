//! Threads: their names and states, and virtual ones that the JVM does not list.

use heapglass_heap::{Frame, ObjectId, Thread};

use super::{Java, names, thread_names};

const VIRTUAL_THREAD: &str = "java.lang.VirtualThread";
/// `VirtualThread.state` before it starts and after it ends.
const NOT_RUNNING: [i64; 2] = [0, TERMINATED];
const TERMINATED: i64 = 99;
/// JVMTI's bits in `threadStatus`, the most telling first.
const STATES: [(i64, &str); 5] =
    [(0x400, "blocked"), (0x20, "timed waiting"), (0x10, "waiting"), (0x04, "runnable"), (0x02, "terminated")];

/// A live thread.
#[derive(Clone, Copy, Debug)]
pub struct JavaThread<'heap> {
    /// Its `java.lang.Thread`.
    pub object: ObjectId,
    /// Its stack. JDK 21 records none for a parked virtual thread.
    pub stack: Option<&'heap Thread>,
    /// Whether it is a virtual thread.
    pub is_virtual: bool,
}

impl Java<'_> {
    /// Whether a thread is one of a pool's, and waits for work.
    pub fn is_idle_in_pool(&self, thread: ObjectId) -> bool {
        let Some(thread) = self.thread(thread) else { return false };
        self.frames(thread).any(|frame| matches!(&*frame.method, "getTask" | "awaitWork"))
    }

    /// Whether a thread waits, with no time limit, for another to wake it.
    pub fn waits_for_good(&self, thread: JavaThread<'_>) -> bool {
        if !thread.is_virtual {
            return matches!(self.thread_state(thread.object), Some("waiting" | "blocked"));
        }
        let state = self.field(thread.object, "state");
        ["PARKED", "PINNED", "WAIT", "BLOCKED"].iter().any(|name| self.static_field(VIRTUAL_THREAD, name) == state)
    }

    /// Whether a thread has run and ended.
    pub fn has_terminated(&self, thread: ObjectId) -> bool {
        let virtual_state =
            self.declared_field(thread, VIRTUAL_THREAD, "state").and_then(heapglass_heap::Value::integer);
        virtual_state == Some(TERMINATED) || self.thread_state(thread) == Some("terminated")
    }

    /// The `Runnable` that a platform thread was made with.
    pub fn thread_task(&self, thread: ObjectId) -> Option<ObjectId> {
        let held = || self.field(self.target(self.thread_field(thread, "holder")?)?, "task");
        self.target(self.thread_field(thread, "target").or_else(held)?)
    }

    /// Every live thread.
    pub fn java_threads(&self) -> Vec<JavaThread<'_>> {
        let is_virtual = |object| self.class_of(object).name == VIRTUAL_THREAD;
        let mut unlisted = self.reachable_instances(|class| self.classes()[class].name == VIRTUAL_THREAD);
        unlisted.retain(|&thread| {
            self.thread(thread).is_none()
                && self.integer(thread, "state").is_some_and(|state| !NOT_RUNNING.contains(&state))
        });
        let listed = self.threads().iter().map(|thread| (thread.object, Some(thread)));
        let all = listed.chain(unlisted.into_iter().map(|object| (object, None)));
        all.map(|(object, stack)| JavaThread { object, stack, is_virtual: is_virtual(object) }).collect()
    }

    /// The [plain part](thread_names::plain_part) of a thread's name, which a report may show.
    pub fn thread_name(&self, thread: ObjectId) -> String {
        let whole = self.given_name(thread).unwrap_or_default();
        self.name_or_id(thread, thread_names::plain_part(&whole))
    }

    /// A thread's name in full. It may hold a request, with its secrets.
    pub fn whole_thread_name(&self, thread: ObjectId) -> String {
        self.name_or_id(thread, &self.given_name(thread).unwrap_or_default())
    }

    fn given_name(&self, thread: ObjectId) -> Option<String> {
        self.text(self.target(self.thread_field(thread, "name")?)?, 200)
    }

    fn name_or_id(&self, thread: ObjectId, name: &str) -> String {
        if !name.is_empty() {
            return name.to_owned();
        }
        match self.thread_field(thread, "tid").and_then(heapglass_heap::Value::integer) {
            Some(id) => format!("#{id}"),
            None => format!("{:#x}", self.address(thread)),
        }
    }

    /// A platform thread's state, as `Thread.getState` would give it.
    pub fn thread_state(&self, thread: ObjectId) -> Option<&'static str> {
        // Since JDK 19 a platform thread keeps it in a holder.
        let held = || self.field(self.target(self.thread_field(thread, "holder")?)?, "threadStatus");
        let status = self.thread_field(thread, "threadStatus").or_else(held)?.integer()?;
        STATES.iter().find(|(bit, _)| status & bit != 0).map(|(_, state)| *state)
    }

    /// The thread whose `OutOfMemoryError` caused the dump. HotSpot puts that constructor on top of its stack.
    pub fn out_of_memory_thread(&self) -> Option<&Thread> {
        let throws = |frame: &Frame| &*frame.class == "java.lang.OutOfMemoryError" && &*frame.method == "<init>";
        self.threads().iter().find(|thread| self.frames(thread).next().is_some_and(throws))
    }

    /// A field of `Thread` itself, which a subclass may hide with one of its own.
    pub fn thread_field(&self, thread: ObjectId, name: &str) -> Option<heapglass_heap::Value> {
        self.declared_field(thread, "java.lang.Thread", name)
    }

    /// A frame as a stack trace shows it.
    pub fn frame_text(frame: &Frame) -> String {
        let place = match (&frame.source_file, frame.line) {
            _ if frame.is_native => "Native Method".to_owned(),
            (Some(file), Some(line)) => format!("{file}:{line}"),
            (Some(file), None) => file.to_string(),
            (None, Some(line)) => format!("line {line}"),
            (None, None) => "Unknown Source".to_owned(),
        };
        format!("{}.{}({place})", frame.class, frame.method)
    }

    /// A frame in few words: `Demo.main() line 9`.
    pub fn short_frame_text(frame: &Frame) -> String {
        let line = frame.line.map_or_default(|line| format!(" line {line}"));
        format!("{}.{}(){line}", names::simple(&frame.class), frame.method)
    }
}
