//! The time by which sleeping threads wake.
//!
//! At first it counts the work that threads do, so that they wake in the same order on every run. It is slower than real
//! time, which a sleep must also take. Once a program reads the clock or waits for the outside world its runs differ
//! anyway, and from then on this is real time.

use std::cell::{Cell, RefCell};
use std::collections::BTreeMap;
use std::time::{Duration, Instant};

/// About the least that a call or a round of a loop takes.
const TIME_OF_FUEL: Duration = Duration::from_nanos(2);
/// A longer wait is for ever.
const LONGEST: Duration = Duration::from_hours(1_000_000);

/// A timer's time on this clock, and a number that orders equal ones.
pub(super) type Timer = (Duration, u64);

pub(super) struct Clock {
    started: Instant,
    counted: Cell<Duration>,
    is_real: Cell<bool>,
    /// With each timer's thread, and the real time before which it must not wake.
    timers: RefCell<BTreeMap<Timer, (u32, Duration)>>,
    timers_made: Cell<u64>,
}

impl Default for Clock {
    fn default() -> Self {
        Self {
            started: Instant::now(),
            counted: Cell::default(),
            is_real: Cell::default(),
            timers: RefCell::default(),
            timers_made: Cell::default(),
        }
    }
}

impl Clock {
    pub fn now(&self) -> Duration {
        if self.is_real.get() { self.started.elapsed() } else { self.counted.get() }
    }

    pub fn count(&self, fuel: u32) {
        self.counted.update(|time| time + TIME_OF_FUEL * fuel);
    }

    /// Says whether this changed anything, and so the timers must be reset.
    pub fn become_real(&self) -> bool {
        !self.is_real.replace(true)
    }

    pub fn set(&self, thread: u32, timeout: Duration) -> Timer {
        self.timers_made.update(|count| count + 1);
        let (timeout, number) = (timeout.min(LONGEST), self.timers_made.get());
        let timer = (self.now() + timeout, number);
        self.timers.borrow_mut().insert(timer, (thread, self.started.elapsed() + timeout));
        timer
    }

    pub fn cancel(&self, timer: Timer) {
        self.timers.borrow_mut().remove(&timer);
    }

    /// Moves each timer to its real time, and gives it with its thread.
    pub fn reset_timers(&self) -> Vec<(u32, Timer)> {
        let moved =
            self.timers.take().into_iter().map(|((_, number), (thread, real))| ((real, number), (thread, real)));
        self.timers.replace(moved.collect());
        self.timers.borrow().iter().map(|(&timer, &(thread, _))| (thread, timer)).collect()
    }

    /// The real time until the first timer may go off.
    pub fn until_first(&self) -> Option<Duration> {
        self.timers.borrow().first_key_value().map(|(_, (_, real))| real.saturating_sub(self.started.elapsed()))
    }

    /// Skips to the first timer's time, since nothing has anything to do before.
    pub fn skip_to_first(&self) {
        if let Some(((time, _), _)) = self.timers.borrow().first_key_value() {
            self.counted.update(|now| now.max(*time));
        }
    }

    /// The thread of the first timer, if its time has come.
    pub fn due(&self) -> Option<u32> {
        let (thread, _) = *self.timers.borrow().first_key_value().filter(|((time, _), _)| *time <= self.now())?.1;
        std::thread::sleep(self.until_first()?);
        Some(thread)
    }
}
