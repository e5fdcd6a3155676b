//! `Thread`, parking, and the natives of `java.lang.ref`.

use std::time::Duration;

use heapglass_gc::Ref;

use super::Natives;
use super::lang::since_1970;
use crate::meta::Meta;
use crate::threads::{Status, Thread};
use crate::throw::{ILLEGAL_ARGUMENT, INTERRUPTED, Result, UNSUPPORTED};
use crate::value::{Array, Obj, Value};
use crate::vm::Vm;

pub(super) fn of(class: &str, n: &mut Natives) {
    match class {
        "java/lang/Thread" => thread(n),
        "sun/management/ThreadImpl" => n.add("getThreads", all_threads),
        "jdk/internal/misc/Unsafe" => {
            n.add("park", park);
            n.add("unpark", |vm: &Vm, (): (), thread: Option<Obj>| {
                let Some(thread) = thread.map(|it| vm.running_thread(it)).transpose()?.flatten() else { return Ok(()) };
                thread.has_permit.set(true);
                Ok(if matches!(thread.status(), Some(Status::Parked | Status::TimedParked)) {
                    vm.wake(thread.id);
                })
            });
        }
        "java/lang/ref/Reference" | "java/lang/ref/PhantomReference" => reference(n),
        _ => {}
    }
}

impl Vm {
    /// The thread of a `Thread` that is alive.
    pub(in crate::jdk17) fn running_thread(&self, object: Obj) -> Result<Option<Meta<Thread>>> {
        self.get::<u64>(object, "eetop").map(|id| self.thread_with_id(id as u32))
    }

    pub(super) fn is_interrupted(&self) -> bool {
        self.scope(|| self.get(self.current_thread(), "interrupted").unwrap_or(false))
    }

    /// Throws, and clears the flag, if the running thread is interrupted.
    pub(super) fn check_interrupt(&self, message: Option<&str>) -> Result<()> {
        if !self.is_interrupted() {
            return Ok(());
        }
        self.set(self.current_thread(), "interrupted", &false)?;
        Err(message.map_or_else(|| INTERRUPTED.bare(), |message| INTERRUPTED.with(message)))
    }
}

fn all_threads(vm: &Vm) -> Result<Array<Obj>> {
    Ok(Array("[Ljava/lang/Thread;", vm.threads().iter().filter_map(|thread| vm.handle(thread.object.get())).collect()))
}

fn thread(n: &mut Natives) {
    n.add("currentThread", |vm: &Vm| Ok(vm.current_thread()));
    n.add("start0", |vm: &Vm, this: Obj| {
        vm.start_java_thread(this, |vm| vm.call_virtual(vm.current_thread(), "run", "()V", &[]))
    });
    n.add("yield", |vm: &Vm| Ok(vm.end_turn()));
    n.add("sleep", |vm: &Vm, millis: i64| {
        let millis = u64::try_from(millis).map_err(|_| ILLEGAL_ARGUMENT.with("timeout value is negative"))?;
        while !vm.is_interrupted() && !vm.block(Status::Sleeping, Some(Duration::from_millis(millis))) {}
        vm.check_interrupt(Some("sleep interrupted"))
    });
    n.add("interrupt0", |vm: &Vm, this: Obj| {
        Ok(vm.running_thread(this)?.into_iter().for_each(|thread| vm.wake(thread.id)))
    });
    n.add("isAlive", |vm: &Vm, this: Obj| Ok(vm.running_thread(this)?.is_some()));
    n.add("holdsLock", |vm: &Vm, object: Obj| Ok(vm.monitor_owner(vm.raw(object)) == vm.thread().id));
    n.add("getThreads", all_threads);
    n.add("dumpThreads", |vm: &Vm, threads: Box<[Obj]>| {
        let trace = |&thread: &Obj| vm.running_thread(thread)?.map(|it| vm.stack_trace_of(&it)).transpose();
        Ok(Array("[[Ljava/lang/StackTraceElement;", threads.iter().map(trace).collect::<Result<_>>()?))
    });
    // Threads take equal turns, and the system sees only one.
    n.idle("setPriority0 setNativeName clearInterruptEvent");
    n.add("stop0 suspend0 resume0", |_: &Vm| -> Result<()> {
        Err(UNSUPPORTED.with("this VM does not stop or suspend threads"))
    });
}

/// `time` is in milliseconds since 1970 if it is absolute, and else in nanoseconds from now, with 0 for ever.
fn park(vm: &Vm, (): (), is_absolute: bool, time: i64) -> Result<()> {
    let timeout = match u64::try_from(time).unwrap_or(1) {
        millis if is_absolute => Some(Duration::from_millis(millis).saturating_sub(since_1970())),
        nanos => (nanos > 0).then(|| Duration::from_nanos(nanos)),
    };
    if !vm.thread().has_permit.get() && !vm.is_interrupted() {
        vm.block(if timeout.is_some() { Status::TimedParked } else { Status::Parked }, timeout);
    }
    Ok(vm.thread().has_permit.set(false))
}

fn reference(n: &mut Natives) {
    n.add("refersTo0", |vm: &Vm, this: Obj, other: Ref| Ok(vm.get::<Ref>(this, "referent")? == other));
    n.add("clear0", |vm: &Vm, this: Obj| vm.set(this, "referent", &Value::Object(None)));
    n.add("hasReferencePendingList", |vm: &Vm| Ok(!vm.memory.pending.get().is_null()));
    n.add("getAndClearReferencePendingList", |vm: &Vm| Ok(vm.handle(vm.memory.pending.take())));
    n.add("waitForReferencePendingList", |vm: &Vm| {
        while vm.memory.pending.get().is_null() {
            vm.memory.reference_handler.set(Some(vm.thread().id));
            vm.block(Status::Runnable, None);
        }
        Ok(())
    });
}
