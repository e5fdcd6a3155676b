//! Progress on a terminal.

use std::sync::{Mutex, PoisonError};
use std::time::Duration;

use heapglass::heap::Progress;
use indicatif::{ProgressBar, ProgressFinish, ProgressStyle};

use crate::output;
use crate::timings::Timings;

/// A bar on standard error, if that is a terminal. It leaves nothing behind.
#[derive(Debug)]
pub struct Terminal {
    bar: ProgressBar,
    timings: Option<Mutex<Timings>>,
}

impl Terminal {
    pub fn new(has_timings: bool) -> Self {
        let bar = ProgressBar::new_spinner().with_finish(ProgressFinish::AndClear);
        if !bar.is_hidden() {
            bar.enable_steady_tick(Duration::from_millis(100));
        }
        Self { bar, timings: has_timings.then(|| Mutex::new(Timings::start())) }
    }
}

impl Progress for Terminal {
    fn begin(&self, phase: &'static str, total: u64) {
        if let Some(timings) = &self.timings {
            timings.lock().unwrap_or_else(PoisonError::into_inner).begin(phase);
        }
        let template = if total == 0 { "{spinner} {msg}" } else { "{spinner} {msg:22} {bar:30} {percent:>3}%" };
        self.bar.set_style(ProgressStyle::with_template(template).expect("both templates are valid"));
        self.bar.set_message(phase);
        self.bar.set_length(total);
        self.bar.set_position(0);
    }

    fn reach(&self, done: u64) {
        self.bar.set_position(done);
    }

    fn warn(&self, message: &str) {
        self.bar.suspend(|| output::complain("warning", message));
    }
}
