//! The state of one JVM. All of its Java threads run on one thread of the system's, so cells are enough to share it.

use std::cell::{Cell, RefCell};
use std::time::Instant;

use heapglass_gc::{Heap, Ref};

use crate::class::Classes;
use crate::interpreter::Dispatch;
use crate::jdk17::{Jdk, NativeState, Services};
use crate::memory::Memory;
use crate::sealed::Seal;
use crate::threads::{Monitors, Scheduler};
use crate::{Fault, Options};

pub struct Vm {
    pub options: Options,
    pub started: Instant,
    pub jdk: Jdk,
    pub heap: Heap,
    pub memory: Memory,
    pub classes: Classes,
    pub dispatch: Dispatch,
    pub scheduler: Scheduler,
    pub monitors: Monitors,
    pub natives: NativeState,
    pub services: Services,
    /// Only in a VM that runs code on a dump.
    pub seal: Option<Seal>,
    /// What the running thread's Rust code holds; see [`Obj`](crate::value::Obj).
    pub handles: RefCell<Vec<Ref>>,
    /// The calls and backward jumps that are left of the running thread's turn.
    pub fuel: Cell<i32>,
}

impl Vm {
    pub fn new(options: Options, seal: Option<Seal>) -> Result<Self, Fault> {
        let (started, jdk) = (Instant::now(), Jdk::find()?);
        Ok(Self {
            started,
            heap: Heap::new(options.heap.clone()).map_err(Fault::Memory)?,
            memory: Memory::new(&options, started)?,
            classes: Classes::default(),
            dispatch: Dispatch::default(),
            scheduler: Scheduler::default(),
            monitors: Monitors::default(),
            natives: NativeState::default(),
            services: Services::default(),
            handles: RefCell::default(),
            fuel: Cell::new(0),
            jdk,
            options,
            seal,
        })
    }
}
