//! Whose turn it is: threads run in the order in which they became ready.

use std::cell::{Cell, RefCell};
use std::collections::VecDeque;
use std::io;
use std::os::fd::RawFd;
use std::time::{Duration, Instant};

use super::clock::{Clock, Timer};
use super::coroutine::Native;
use super::{Status, Thread};
use crate::interpreter::{Stack, Stub};
use crate::meta::{Meta, Owned};
use crate::vm::Vm;
use crate::{Fault, jdk17};

/// The calls and rounds of loops in one turn.
const TURN_FUEL: i32 = 50_000;
/// The least that a turn counts for, so that a thread which only yields lets time pass.
const LEAST_FUEL: i32 = 100;
/// How often the files that threads wait for are looked at, while others run.
const POLL_PERIOD: Duration = Duration::from_micros(500);

#[derive(Clone, Copy)]
pub(super) struct Wait {
    status: Status,
    timer: Option<Timer>,
}

#[derive(Default)]
pub struct Scheduler {
    /// By id, less one.
    threads: RefCell<Vec<Option<Owned<Thread>>>>,
    current: Cell<Option<Meta<Thread>>>,
    ready: RefCell<VecDeque<Meta<Thread>>>,
    clock: Clock,
    /// The threads that wait for a file, each with that and the events of `poll`.
    awaited_files: RefCell<Vec<(u32, RawFd, i16)>>,
    next_poll: Cell<Duration>,
    /// The thread that waits for all others but daemons to end.
    last: Cell<Option<u32>>,
    pub(super) end: Cell<Option<Result<i32, Fault>>>,
    pub threads_made: Cell<u64>,
    pub peak: Cell<usize>,
}

impl Vm {
    /// The running thread.
    #[inline]
    pub fn thread(&self) -> &Thread {
        self.scheduler.current.get().expect("all of the VM's work is done by some thread").get()
    }

    pub fn threads(&self) -> Vec<Meta<Thread>> {
        self.scheduler.threads.borrow().iter().flatten().map(Owned::share).collect()
    }

    pub fn thread_with_id(&self, id: u32) -> Option<Meta<Thread>> {
        self.scheduler.threads.borrow().get(id.checked_sub(1)? as usize)?.as_ref().map(Owned::share)
    }

    /// Makes a thread, which runs after those that are ready now.
    pub fn spawn(
        &self,
        stack_bytes: usize,
        is_daemon: bool,
        body: impl FnOnce(&Self) + 'static,
    ) -> io::Result<Meta<Thread>> {
        let (scheduler, threads) = (&self.scheduler, &mut *self.scheduler.threads.borrow_mut());
        let index = threads.iter().position(Option::is_none).unwrap_or(threads.len());
        let thread = Owned::new(Thread {
            id: index as u32 + 1,
            object: Cell::default(),
            stack: Stack::new(stack_bytes, self.dispatch.stub(Stub::Boundary))?,
            handles: RefCell::default(),
            pending: Cell::default(),
            monitor: Cell::default(),
            is_daemon,
            started: Instant::now(),
            time_run: Cell::default(),
            has_permit: Cell::default(),
            hash_seed: Cell::new(scheduler.threads_made.get().wrapping_mul(0x9e37_79b9_7f4a_7c15)),
            defining: RefCell::default(),
            wait: Cell::default(),
            has_timed_out: Cell::default(),
            native: Native::new(stack_bytes, Box::new(body))?,
        });
        let shared = thread.share();
        threads.resize_with(threads.len().max(index + 1), || None);
        threads[index] = Some(thread);
        scheduler.threads_made.update(|count| count + 1);
        scheduler.peak.update(|peak| peak.max(threads.iter().flatten().count()));
        scheduler.ready.borrow_mut().push_back(shared);
        Ok(shared)
    }

    pub(super) fn remove_thread(&self, id: u32) {
        self.scheduler.current.set(None);
        self.scheduler.threads.borrow_mut()[id as usize - 1] = None;
        self.scheduler.last.get().into_iter().for_each(|last| self.wake(last));
    }

    /// Returns when every other thread is a daemon.
    pub fn outlast_others(&self) {
        self.scheduler.last.set(Some(self.thread().id));
        while self.threads().iter().any(|thread| !thread.is_daemon && thread.id != self.thread().id) {
            self.block(Status::Runnable, None);
        }
    }

    /// Ends the VM at once.
    pub fn halt(&self, end: Result<i32, Fault>) -> ! {
        self.scheduler.end.set(Some(end));
        loop {
            self.suspend();
        }
    }

    /// Lets the threads that are ready run first.
    pub fn end_turn(&self) {
        self.mind_budget(1);
        self.scheduler.ready.borrow_mut().push_back(Meta::of(self.thread()));
        self.suspend();
    }

    /// Waits to be woken, or for some time. It may be woken for any reason, so its caller must check its own.
    /// Says whether the time is up.
    pub fn block(&self, status: Status, timeout: Option<Duration>) -> bool {
        let (thread, clock) = (self.thread(), &self.scheduler.clock);
        thread.wait.set(Some(Wait { status, timer: timeout.map(|timeout| clock.set(thread.id, timeout)) }));
        thread.has_timed_out.set(false);
        self.publish_status(thread, status);
        self.suspend();
        self.publish_status(thread, Status::Runnable);
        thread.has_timed_out.get()
    }

    /// The same, but until a file is ready too.
    pub fn block_on_file(&self, file: RawFd, events: i16, timeout: Option<Duration>) -> bool {
        self.block_on_files([file], events, timeout)
    }

    /// The same, for any of several files.
    pub fn block_on_files(
        &self,
        files: impl IntoIterator<Item = RawFd>,
        events: i16,
        timeout: Option<Duration>,
    ) -> bool {
        self.scheduler
            .awaited_files
            .borrow_mut()
            .extend(files.into_iter().map(|file| (self.thread().id, file, events)));
        self.block(Status::Runnable, timeout)
    }

    /// Makes a thread ready, if it waits.
    pub fn wake(&self, id: u32) {
        let Some((thread, wait)) = self.thread_with_id(id).and_then(|thread| Some((thread, thread.wait.take()?)))
        else {
            return;
        };
        wait.timer.into_iter().for_each(|timer| self.scheduler.clock.cancel(timer));
        self.scheduler.awaited_files.borrow_mut().retain(|(waiter, ..)| *waiter != id);
        self.scheduler.ready.borrow_mut().push_back(thread);
    }

    /// Has a waiting thread wait for something else, and with no timer.
    pub(super) fn redirect(&self, id: u32, status: Status) {
        let Some((thread, wait)) = self.thread_with_id(id).and_then(|thread| Some((thread, thread.wait.get()?))) else {
            return;
        };
        wait.timer.into_iter().for_each(|timer| self.scheduler.clock.cancel(timer));
        thread.wait.set(Some(Wait { status, timer: None }));
        self.publish_status(&thread, status);
    }

    /// The program has looked at the outside world, so its runs need no longer be alike.
    pub fn follow_real_time(&self) {
        for (id, timer) in
            if self.scheduler.clock.become_real() { self.scheduler.clock.reset_timers() } else { Vec::new() }
        {
            self.thread_with_id(id)
                .into_iter()
                .for_each(|it| it.wait.update(|wait| wait.map(|wait| Wait { timer: Some(timer), ..wait })));
        }
    }

    /// Ends the last thread's turn, and waits until there is one to run.
    pub(super) fn choose_thread(&self) -> Meta<Thread> {
        let Scheduler { clock, ready, current, next_poll, .. } = &self.scheduler;
        clock.count((TURN_FUEL - self.fuel.replace(TURN_FUEL)).max(LEAST_FUEL) as u32);
        loop {
            let until_counters = self.tend_counters();
            if ready.borrow().is_empty() {
                let until_timer = clock.until_first();
                let timeout = until_timer.into_iter().chain(until_counters).min();
                if !self.poll_files(timeout) && timeout == until_timer {
                    clock.skip_to_first();
                }
            } else if clock.now() >= next_poll.get() {
                next_poll.set(clock.now() + POLL_PERIOD);
                self.poll_files(Some(Duration::ZERO));
            }
            while let Some(id) = clock.due() {
                self.thread_with_id(id).into_iter().for_each(|thread| thread.has_timed_out.set(true));
                self.wake(id);
            }
            if let Some(thread) = ready.borrow_mut().pop_front() {
                current.set(Some(thread));
                return thread;
            }
        }
    }

    /// Wakes the threads whose files are ready, and says whether it returned before the time was up.
    fn poll_files(&self, timeout: Option<Duration>) -> bool {
        let awaited = self.scheduler.awaited_files.borrow().clone();
        let mut files: Vec<_> =
            awaited.iter().map(|&(_, fd, events)| libc::pollfd { fd, events, revents: 0 }).collect();
        let is_early = (!files.is_empty() || timeout != Some(Duration::ZERO))
            && !matches!(jdk17::poll(&mut files, timeout), Ok(0));
        files.iter().zip(awaited).filter(|(file, _)| file.revents != 0).for_each(|(_, (thread, ..))| self.wake(thread));
        is_early
    }
}

impl Thread {
    /// What it waits in; none if it is ready.
    pub fn status(&self) -> Option<Status> {
        self.wait.get().map(|wait| wait.status)
    }
}
