//! Progress on a terminal.

use std::time::Duration;

use heapglass::heap::Progress;
use indicatif::{ProgressBar, ProgressFinish, ProgressStyle};

use crate::output;

/// A bar on standard error, if that is a terminal. It leaves nothing behind.
#[derive(Debug)]
pub struct Terminal(ProgressBar);

impl Terminal {
    pub fn new() -> Self {
        let bar = ProgressBar::new_spinner().with_finish(ProgressFinish::AndClear);
        if !bar.is_hidden() {
            bar.enable_steady_tick(Duration::from_millis(100));
        }
        Self(bar)
    }
}

impl Progress for Terminal {
    fn begin(&self, phase: &'static str, total: u64) {
        let template = if total == 0 { "{spinner} {msg}" } else { "{spinner} {msg:22} {bar:30} {percent:>3}%" };
        self.0.set_style(ProgressStyle::with_template(template).expect("both templates are valid"));
        self.0.set_message(phase);
        self.0.set_length(total);
        self.0.set_position(0);
    }

    fn reach(&self, done: u64) {
        self.0.set_position(done);
    }

    fn warn(&self, message: &str) {
        self.0.suspend(|| output::complain("warning", message));
    }
}
