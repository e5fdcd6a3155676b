//! How long each phase of a command takes, for `--timings`.

use std::time::{Duration, Instant};

use cpu_time::ProcessTime;

const FIRST_PHASE: &str = "Starting";

/// When a phase began, by the clock and by the processor time of all threads.
#[derive(Debug)]
struct Mark {
    phase: &'static str,
    wall: Instant,
    processor: Duration,
}

impl Mark {
    fn now(phase: &'static str) -> Self {
        let processor = ProcessTime::try_now().map_or_default(|time| time.as_duration());
        Self { phase, wall: Instant::now(), processor }
    }
}

/// The phases so far. They are written to standard error when this is dropped.
#[derive(Debug)]
pub struct Timings(Vec<Mark>);

impl Timings {
    pub fn start() -> Self {
        Self(vec![Mark::now(FIRST_PHASE)])
    }

    pub fn begin(&mut self, phase: &'static str) {
        if self.0.last().is_none_or(|last| last.phase != phase) {
            self.0.push(Mark::now(phase));
        }
    }
}

impl Drop for Timings {
    fn drop(&mut self) {
        self.0.push(Mark::now(""));
        let print = |phase: &str, from: &Mark, to: &Mark| {
            let wall = (to.wall - from.wall).as_secs_f64();
            let processor = to.processor.saturating_sub(from.processor).as_secs_f64();
            eprintln!("{wall:9.3} s {processor:9.3} s  {phase}");
        };
        eprintln!("{:>11} {:>11}  Phase", "Wall", "Processor");
        for pair in self.0.windows(2) {
            print(pair[0].phase, &pair[0], &pair[1]);
        }
        print(&format!("In all, on {} threads", rayon::current_num_threads()), &self.0[0], &self.0[self.0.len() - 1]);
    }
}
