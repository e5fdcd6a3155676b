//! Each thread's native stack, and the switch between them.
//!
//! With a stack of its own, a thread can stop anywhere: in a class loader that the verifier called, or in a native
//! method. So the VM's code is written straight down, and calls Java code as it would any function.
#![expect(unsafe_code)]

use std::cell::{Cell, RefCell};
use std::io;
use std::rc::Rc;

use corosensei::stack::{DefaultStack, Stack};
use corosensei::{Coroutine, CoroutineResult, Yielder};

use super::Thread;
use crate::Fault;
use crate::vm::Vm;

/// Before a call from Rust code, this much must be left for all that Rust code may then do.
const HEADROOM_BYTES: usize = 192 << 10;

type Body = Box<dyn FnOnce(&Vm)>;

pub(super) struct Native {
    unstarted: RefCell<Option<(DefaultStack, Body)>>,
    /// The stack grows down to here.
    limit: usize,
    yielder: Cell<*const Yielder<(), ()>>,
}

impl Native {
    pub fn new(java_stack_bytes: usize, body: Body) -> io::Result<Self> {
        let stack = DefaultStack::new(2 * java_stack_bytes + 2 * HEADROOM_BYTES)?;
        Ok(Self {
            limit: stack.limit().get(),
            unstarted: RefCell::new(Some((stack, body))),
            yielder: Cell::new(std::ptr::null()),
        })
    }
}

impl Thread {
    /// Only for the running thread.
    pub fn is_short_of_native_stack(&self) -> bool {
        let here = 0u8;
        (&raw const here).addr() < self.native.limit + HEADROOM_BYTES
    }
}

impl Vm {
    /// Leaves the running thread until it is next chosen. No `RefCell` may be borrowed.
    pub(super) fn suspend(&self) {
        // SAFETY: the running thread's coroutine has stored its yielder, which lives on its stack until it returns.
        unsafe { &*self.thread().native.yielder.get() }.suspend(());
    }
}

/// Runs threads until one of them ends the VM.
pub fn run(vm: &Rc<Vm>) -> Result<i32, Fault> {
    let mut coroutines: Vec<Option<Coroutine<(), (), ()>>> = Vec::new();
    loop {
        let thread = vm.choose_thread();
        let index = thread.id as usize;
        if let Some((stack, body)) = thread.native.unstarted.take() {
            let vm = Rc::clone(vm);
            coroutines.resize_with(coroutines.len().max(index + 1), || None);
            coroutines[index] = Some(Coroutine::with_stack(stack, move |yielder, ()| {
                vm.thread().native.yielder.set(yielder);
                body(&vm);
            }));
        }
        vm.handles.swap(&thread.handles);
        let resumed = std::time::Instant::now();
        let outcome = coroutines[index].as_mut().map(|coroutine| coroutine.resume(()));
        thread.time_run.update(|time| time + resumed.elapsed());
        vm.handles.swap(&thread.handles);
        vm.dispatch.withdraw_provisional();
        if matches!(outcome, Some(CoroutineResult::Return(()))) {
            coroutines[index] = None;
            vm.remove_thread(thread.id);
        }
        if let Some(end) = vm.scheduler.end.take() {
            return end;
        }
    }
}
