//! Monitors. An object's header holds its owner's id, until it is entered twice, contended or waited on. From then
//! until it is free again, the header holds the number of a full monitor.

use std::cell::RefCell;
use std::collections::VecDeque;
use std::time::Duration;

use heapglass_gc::Ref;
use heapglass_gc::layout::{LOCK_SHIFT, STATE};

use super::Status;
use crate::throw::{ILLEGAL_MONITOR, Result};
use crate::value::Obj;
use crate::vm::Vm;

/// The lock's top bit.
const INFLATED: u32 = 1 << (u32::BITS - LOCK_SHIFT - 1);

#[derive(Default)]
struct Monitor {
    /// 0 for none.
    owner: u32,
    holds: u64,
    /// It goes to these in order, so none starves.
    entering: VecDeque<u32>,
    waiting: VecDeque<u32>,
}

#[derive(Default)]
pub struct Monitors {
    all: RefCell<Vec<Monitor>>,
    free: RefCell<Vec<u32>>,
}

impl Vm {
    fn lock_of(&self, object: Ref) -> u32 {
        self.heap.read::<u32>(object, STATE) >> LOCK_SHIFT
    }

    fn set_lock(&self, object: Ref, lock: u32) {
        self.heap.write(object, STATE, self.heap.read::<u32>(object, STATE) % (1 << LOCK_SHIFT) + (lock << LOCK_SHIFT));
    }

    /// Works on an object's full monitor, which is given up afterwards if nobody needs it.
    fn with_monitor<T>(&self, object: Ref, work: impl FnOnce(&mut Monitor) -> T) -> T {
        let (mut all, lock) = (self.monitors.all.borrow_mut(), self.lock_of(object));
        let number = if lock & INFLATED == 0 {
            self.monitors.free.borrow_mut().pop().unwrap_or(all.len() as u32)
        } else {
            lock ^ INFLATED
        };
        if number as usize == all.len() {
            all.push(Monitor::default());
        }
        let monitor = &mut all[number as usize];
        if lock & INFLATED == 0 {
            (monitor.owner, monitor.holds) = (lock, (lock != 0).into());
        }
        let result = work(monitor);
        let is_simple = monitor.holds <= 1 && monitor.entering.is_empty() && monitor.waiting.is_empty();
        self.set_lock(object, if is_simple { monitor.owner } else { number | INFLATED });
        self.monitors.free.borrow_mut().extend(is_simple.then_some(number));
        result
    }

    /// The id of the thread that holds an object's monitor, or 0.
    pub fn monitor_owner(&self, object: Ref) -> u32 {
        self.with_monitor(object, |monitor| monitor.owner)
    }

    fn block_on(&self, object: Obj, status: Status, timeout: Option<Duration>) -> bool {
        self.thread().monitor.set(self.raw(object));
        (self.block(status, timeout), self.thread().monitor.take()).0
    }

    pub fn monitor_enter(&self, object: Obj) {
        let me = self.thread().id;
        self.with_monitor(self.raw(object), |monitor| match monitor.owner {
            owner if owner == me || owner == 0 => (monitor.owner, monitor.holds) = (me, monitor.holds + 1),
            _ => monitor.entering.push_back(me),
        });
        while self.monitor_owner(self.raw(object)) != me {
            self.block_on(object, Status::Blocked, None);
        }
    }

    fn as_owner<T>(&self, object: Ref, work: impl FnOnce(&mut Monitor) -> T) -> Result<T> {
        let result = self.with_monitor(object, |monitor| (monitor.owner == self.thread().id).then(|| work(monitor)));
        result.ok_or_else(|| ILLEGAL_MONITOR.with("current thread is not owner"))
    }

    fn hand_over(&self, monitor: &mut Monitor) {
        monitor.owner = monitor.entering.pop_front().unwrap_or(0);
        monitor.holds = (monitor.owner != 0).into();
        self.wake(monitor.owner);
    }

    pub fn monitor_exit(&self, object: Ref) -> Result<()> {
        self.as_owner(object, |monitor| if monitor.holds > 1 { monitor.holds -= 1 } else { self.hand_over(monitor) })
    }

    pub fn synchronized<T>(&self, object: Obj, work: impl FnOnce() -> Result<T>) -> Result<T> {
        self.monitor_enter(object);
        let result = work();
        self.monitor_exit(self.raw(object)).and(result)
    }

    /// Gives the monitor up until a notification, the timeout or `is_interrupted`. Says whether it was notified.
    pub fn monitor_wait(
        &self,
        object: Obj,
        timeout: Option<Duration>,
        is_interrupted: impl Fn() -> bool,
    ) -> Result<bool> {
        let me = self.thread().id;
        let holds = self.as_owner(self.raw(object), |monitor| {
            monitor.waiting.push_back(me);
            (monitor.holds, self.hand_over(monitor)).0
        })?;
        let is_waiting = || self.with_monitor(self.raw(object), |monitor| monitor.waiting.contains(&me));
        let status = if timeout.is_some() { Status::TimedWaiting } else { Status::Waiting };
        while is_waiting() && !is_interrupted() && !self.block_on(object, status, timeout) {}
        let was_notified = !is_waiting();
        if was_notified {
            while self.monitor_owner(self.raw(object)) != me {
                self.block_on(object, Status::Blocked, None);
            }
        } else {
            self.with_monitor(self.raw(object), |monitor| monitor.waiting.retain(|&thread| thread != me));
            self.monitor_enter(object);
        }
        self.as_owner(self.raw(object), |monitor| monitor.holds = holds).map(|()| was_notified)
    }

    /// Moves so many of the waiting threads to those that are to enter.
    pub fn monitor_notify(&self, object: Ref, count: usize) -> Result<()> {
        self.as_owner(object, |monitor| {
            for thread in monitor.waiting.drain(..count.min(monitor.waiting.len())) {
                monitor.entering.push_back(thread);
                self.redirect(thread, Status::Blocked);
            }
        })
    }
}
