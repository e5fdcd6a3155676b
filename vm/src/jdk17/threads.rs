//! `java.lang.Thread` and the library's own threads, as the VM must treat them.

use heapglass_gc::Ref;

use crate::class::LoaderId;
use crate::threads::{Status, Thread};
use crate::throw::{OUT_OF_MEMORY, Result};
use crate::value::Obj;
use crate::vm::Vm;

pub(super) const THREAD: &str = "java/lang/Thread";
const NORMAL_PRIORITY: i32 = 5;

impl Vm {
    pub(super) fn current_thread(&self) -> Obj {
        self.hold(self.thread().object.get())
    }

    /// Gives the running thread a new `Thread`, whose constructor takes itself for its parent.
    pub(super) fn attach(&self, name: &str, group: Obj) -> Result<()> {
        let object = self.fill(
            self.new_blank(THREAD)?,
            &[("priority", &NORMAL_PRIORITY), ("eetop", &u64::from(self.thread().id))],
        )?;
        self.thread().object.set(self.raw(object));
        self.call_jdk::<()>(
            THREAD,
            "<init>",
            "(Ljava/lang/ThreadGroup;Ljava/lang/String;)V",
            &[&object, &group, &name],
        )?;
        self.publish_status(self.thread(), Status::Runnable);
        Ok(())
    }

    /// Starts a thread for a `Thread`.
    pub(super) fn start_java_thread(&self, object: Obj, run: impl FnOnce(&Self) -> Result<()> + 'static) -> Result<()> {
        let stack_bytes = Some(self.get::<i64>(object, "stackSize")?)
            .filter(|&bytes| bytes > 0)
            .map_or(self.options.stack_bytes, |it| it.clamp(64 << 10, 1 << 30) as usize);
        let thread =
            self.spawn(stack_bytes, self.get(object, "daemon")?, |vm| vm.end_java_thread(vm.scope(|| run(vm))));
        let thread = thread.map_err(|_| {
            OUT_OF_MEMORY
                .with("unable to create native thread: possibly out of memory or process/resource limits reached")
        })?;
        thread.object.set(self.raw(object));
        self.publish_status(&thread, Status::Runnable);
        self.set(object, "eetop", &u64::from(thread.id))
    }

    /// Reports what the running thread died of, and tells those who wait for it.
    pub(super) fn end_java_thread(&self, outcome: Result<()>) {
        let object = self.current_thread();
        if let Err(failure) = outcome {
            let dispatch = self.call_jdk::<()>(
                THREAD,
                "dispatchUncaughtException",
                "(Ljava/lang/Throwable;)V",
                &[&object, &self.catch(failure)],
            );
            if let Err(again) = dispatch {
                let (error, name) = (
                    self.class_of(self.catch(again)).java_name(),
                    self.get::<String>(object, "name").unwrap_or_default(),
                );
                eprintln!("\nException: {error} thrown from the UncaughtExceptionHandler in thread \"{name}\"");
            }
        }
        // Whatever these throw, the thread ends, and there is nobody left to tell.
        let _ = self.call_jdk::<()>(THREAD, "exit", "()V", &[&object]);
        let _ = self.synchronized(object, || {
            self.publish_status(self.thread(), Status::Ended);
            self.set(object, "eetop", &0u64).and_then(|()| self.monitor_notify(self.raw(object), usize::MAX))
        });
    }

    /// A field of one of the library's classes that is loaded from the start.
    fn early_offset(&self, class: &str, field: &str) -> usize {
        self.loaded(LoaderId::BOOT, class).and_then(|class| class.field(field)).map_or(0, |field| field.offset as usize)
    }

    pub fn publish_status(&self, thread: &Thread, status: Status) {
        if !thread.object.get().is_null() {
            let offset = self.natives.thread_status.get_or_init(|| self.early_offset(THREAD, "threadStatus"));
            self.heap.write(thread.object.get(), *offset, status as u32);
        }
    }

    pub fn register_finalizer(&self, object: Obj) -> Result<()> {
        if self.seal.is_some() {
            // The seal does not bind the finalizer's thread.
            return Ok(());
        }
        self.call_jdk("java/lang/ref/Finalizer", "register", "(Ljava/lang/Object;)V", &[&object])
    }

    /// Hands references that the collector has cleared to the library's Reference Handler.
    pub fn queue_references(&self, references: &[Ref]) {
        if !references.is_empty() {
            let (link, pending) = (self.early_offset("java/lang/ref/Reference", "discovered"), &self.memory.pending);
            references
                .iter()
                .for_each(|&reference| self.heap.write_reference(reference, link, pending.replace(reference)));
            self.memory.reference_handler.take().into_iter().for_each(|handler| self.wake(handler));
        }
    }
}
