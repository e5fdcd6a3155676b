//! Green threads: each Java thread is a coroutine, and they take turns by a count of their calls and loops.

mod clock;
mod coroutine;
mod monitor;
mod scheduler;

use std::cell::{Cell, RefCell};
use std::time::{Duration, Instant};

use heapglass_classfile::Name;
use heapglass_gc::Ref;

pub use self::coroutine::run;
pub use self::monitor::Monitors;
pub use self::scheduler::Scheduler;
use crate::class::LoaderId;
use crate::interpreter::Stack;

pub struct Thread {
    /// From 1. It is used again once the thread has ended.
    pub id: u32,
    /// Its `java.lang.Thread`.
    pub object: Cell<Ref>,
    pub stack: Stack,
    /// Its Rust code's handles, while it is not running.
    pub handles: RefCell<Vec<Ref>>,
    /// The exception that its Rust code is passing on.
    pub pending: Cell<Ref>,
    /// The object whose monitor it waits for or on, while it does.
    pub monitor: Cell<Ref>,
    pub is_daemon: bool,
    pub started: Instant,
    /// The length of its turns so far.
    pub time_run: Cell<Duration>,
    /// Whether its next `park` returns at once.
    pub has_permit: Cell<bool>,
    pub hash_seed: Cell<u64>,
    /// The classes whose supertypes it is loading.
    pub defining: RefCell<Vec<(LoaderId, Name)>>,
    /// What it waits for, if it is not ready to run.
    wait: Cell<Option<scheduler::Wait>>,
    has_timed_out: Cell<bool>,
    native: coroutine::Native,
}

/// What a thread is doing, in the bits of `Thread.threadStatus`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Status {
    Ended = 0x2,
    Runnable = 0x5,
    Sleeping = 0xe1,
    Waiting = 0x191,
    TimedWaiting = 0x1a1,
    Parked = 0x291,
    TimedParked = 0x2a1,
    Blocked = 0x401,
}
