//! How long work shows itself and is stopped, in a terminal or a window.

use crate::error::{Error, Result};

/// The objects of one class, reachable or not.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct ClassCount {
    /// Its name.
    pub class: String,
    /// How many there are.
    pub objects: u64,
    /// Their own bytes.
    pub shallow_bytes: u64,
}

/// Watches long work. Any thread may call it.
pub trait Progress: Sync {
    /// A phase of `total` steps begins; 0 if their number is unknown.
    fn begin(&self, _phase: &'static str, _total: u64) {}

    /// So many steps of the phase are done.
    fn reach(&self, _done: u64) {}

    /// Something went wrong that does not change the result, such as an unwritable cache.
    fn warn(&self, _message: &str) {}

    /// Whether to spend a moment on a [`preview`](Self::preview).
    fn wants_preview(&self) -> bool {
        false
    }

    /// The dump's objects are counted, long before it is known which are reachable.
    fn preview(&self, _classes: Vec<ClassCount>) {}

    /// Whether to give up with [`Error::Cancelled`].
    fn is_cancelled(&self) -> bool {
        false
    }
}

/// Shows nothing and never cancels.
#[derive(Clone, Copy, Debug)]
pub struct Silent;

impl Progress for Silent {}

impl dyn Progress + '_ {
    /// Reports that so many steps are done, and fails if the work is cancelled.
    pub fn step(&self, done: u64) -> Result<()> {
        self.reach(done);
        if self.is_cancelled() { Err(Error::Cancelled) } else { Ok(()) }
    }
}
