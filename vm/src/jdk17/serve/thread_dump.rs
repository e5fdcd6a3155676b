//! Every thread's stack and locks. This makes no Java object, so it works in a full heap.

use heapglass_gc::Ref;
use heapglass_serviceability::threads::{self as dump, Frame, JavaThread, Lock, ThreadDump, Use};

use crate::class::{ClassRef, LoaderId, MethodRef};
use crate::jdk17::properties::{VM_NAME, VM_VERSION};
use crate::threads::{Status, Thread};
use crate::throw::Result;
use crate::value::Obj;
use crate::vm::Vm;

const OWNABLE: &str = "java/util/concurrent/locks/AbstractOwnableSynchronizer";
/// As HotSpot's `MaxJavaStackTraceDepth`.
const DEEPEST: usize = 1024;

impl Vm {
    /// With `lists_synchronizers`, this searches the heap for the locks of `java.util.concurrent`.
    pub(super) fn thread_dump(&self, lists_synchronizers: bool) -> String {
        let threads: Vec<_> = self.threads().into_iter().filter(|thread| !thread.object.get().is_null()).collect();
        let held = lists_synchronizers.then(|| {
            self.heap.objects().filter_map(|lock| Some((self.synchronizer_owner(lock)?, lock))).collect::<Vec<_>>()
        });
        let describe = |thread: &Thread| -> Result<dump::Thread> {
            let (object, wait) = (self.hold(thread.object.get()), self.wait_of(thread)?);
            let owner = wait.and_then(|(used, lock)| match used {
                Use::Parks => self.synchronizer_owner(lock),
                Use::WaitsOn => None,
                _ => Some(self.monitor_owner(lock)),
            });
            let own =
                |held: &Vec<(u32, Ref)>| held.iter().filter(|it| it.0 == thread.id).map(|it| self.lock(it.1)).collect();
            Ok(dump::Thread {
                name: self.get(object, "name")?,
                address: thread.id.into(),
                java: Some(JavaThread {
                    id: self.get(object, "tid")?,
                    is_daemon: thread.is_daemon,
                    priority: self.get::<i32>(object, "priority")? as u32,
                }),
                native_id: Some(std::process::id()),
                cpu_seconds: Some(thread.time_run.get().as_secs_f64()),
                elapsed_seconds: Some(thread.started.elapsed().as_secs_f64()),
                state: state(thread.status().unwrap_or(Status::Runnable)).to_owned(),
                frames: self.frames_of(thread, wait),
                synchronizers: held.as_ref().map(own),
                blocked_by: owner.and_then(|owner| threads.iter().position(|it| it.id == owner)),
            })
        };
        // A `Thread` that is still being made has no name yet.
        let threads = threads.iter().map(|thread| self.scope(|| describe(thread)).unwrap_or_default()).collect();
        let dump = ThreadDump { vm: format!("{VM_NAME} ({VM_VERSION} interpreted mode)"), threads };
        format!("{}\n{dump}", jiff::Timestamp::now().strftime("%Y-%m-%d %H:%M:%S"))
    }

    fn lock(&self, object: Ref) -> Lock {
        let mirrored = self.is_mirror(object).then(|| format!(" for {}", self.mirrored(object).java_name()));
        Lock {
            address: crate::memory::address_in_dump(object),
            class: self.class_at(object).java_name() + &mirrored.unwrap_or_default(),
        }
    }

    /// The id of the thread that holds an object, if that is a lock of `java.util.concurrent`.
    fn synchronizer_owner(&self, object: Ref) -> Option<u32> {
        self.loaded(LoaderId::BOOT, OWNABLE).filter(|&class| self.class_at(object).is_subtype_of(class))?;
        self.scope(|| {
            let owner = self.get::<Option<Obj>>(self.hold(object), "exclusiveOwnerThread").ok()??;
            self.running_thread(owner).ok()?.map(|thread| thread.id)
        })
    }

    fn wait_of(&self, thread: &Thread) -> Result<Option<(Use, Ref)>> {
        let is_in_wait =
            thread.stack.frames().next().is_some_and(|(method, _)| method.code.is_none() && &*method.name == "wait");
        let (used, lock) = match thread.status() {
            Some(Status::Blocked) if is_in_wait => (Use::Reenters, thread.monitor.get()),
            Some(Status::Blocked) => (Use::Enters, thread.monitor.get()),
            Some(Status::Waiting | Status::TimedWaiting) => (Use::WaitsOn, thread.monitor.get()),
            Some(Status::Parked | Status::TimedParked) => {
                (Use::Parks, self.get(self.hold(thread.object.get()), "parkBlocker")?)
            }
            _ => return Ok(None),
        };
        Ok((!lock.is_null()).then_some((used, lock)))
    }

    fn frames_of(&self, thread: &Thread, mut wait: Option<(Use, Ref)>) -> Vec<Frame> {
        let visible = thread.stack.frames().filter(|(method, _)| !method.is_hidden()).take(DEEPEST);
        let frames = visible.map(|(method, frame)| {
            let held = frame.monitors().into_iter().filter(|&lock| self.monitor_owner(lock) == thread.id);
            let locks = wait.take().into_iter().chain(held.map(|lock| (Use::Holds, lock)));
            Frame {
                place: self.place(method, frame.offset()),
                locks: locks.map(|(used, lock)| (used, self.lock(lock))).collect(),
            }
        });
        frames.collect()
    }

    /// `java.base@17.0.15`
    pub(super) fn module_text(&self, class: ClassRef) -> Option<String> {
        let version = self.module_version(class.module).map(|version| format!("@{version}"));
        Some(self.module_name(class.module)? + &version.unwrap_or_default())
    }

    fn place(&self, method: MethodRef, offset: u16) -> String {
        let source = match (method.class.source_file(), method.code.as_ref().map(|code| code.attributes.line(offset))) {
            (_, None) => "Native Method".to_owned(),
            (Some(file), Some(Some(line))) => format!("{file}:{line}"),
            (file, _) => file.unwrap_or("Unknown Source").to_owned(),
        };
        let module = self.module_text(method.class).map_or_default(|module| module + "/");
        format!("{}.{}({module}{source})", method.class.java_name(), method.name)
    }
}

fn state(status: Status) -> &'static str {
    match status {
        Status::Ended => "TERMINATED",
        Status::Runnable => "RUNNABLE",
        Status::Sleeping => "TIMED_WAITING (sleeping)",
        Status::Waiting => "WAITING (on object monitor)",
        Status::TimedWaiting => "TIMED_WAITING (on object monitor)",
        Status::Parked => "WAITING (parking)",
        Status::TimedParked => "TIMED_WAITING (parking)",
        Status::Blocked => "BLOCKED (on object monitor)",
    }
}
