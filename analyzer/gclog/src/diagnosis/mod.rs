//! What is wrong, going by a log.

mod causes;
mod heap;
mod time;

use heapglass_report::Rule;
use heapglass_report::Value::{Bytes, Count, Seconds};
use rayon::prelude::*;

use crate::event::Event;
use crate::figures::Figures;
use crate::view::View;

/// The problems that a log can show.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[expect(missing_docs, reason = "`rule` describes each")]
pub enum Problem {
    Leak,
    Spike,
    HeapExhausted,
    Metaspace,
    ConcurrentCycleLate,
    EvacuationFailure,
    RepeatedFullGc,
    HighOverhead,
    LongPauses,
    ExplicitGc,
    Humongous,
    StopsOutsideGc,
    ThinLog,
}

type Check = fn(&View<'_>, &Figures) -> Option<Diagnosis>;

/// Causes come before their symptoms.
const PROBLEMS: [(Problem, &str, &str, Check); 13] = [
    (Problem::Leak, "leak", "The live set climbs towards the heap's limit.", heap::leak),
    (Problem::Spike, "spike", "The live set fills the heap all of a sudden.", heap::spike),
    (
        Problem::HeapExhausted,
        "heap-exhausted",
        "Full collections follow each other and free next to nothing.",
        heap::exhausted,
    ),
    (Problem::Metaspace, "metaspace", "Class metadata keeps growing, or forcing collections.", causes::metaspace),
    (
        Problem::ConcurrentCycleLate,
        "concurrent-cycle-late",
        "The heap fills before a concurrent cycle is done.",
        heap::cycle_late,
    ),
    (
        Problem::EvacuationFailure,
        "evacuation-failure",
        "There is no room to copy or promote live objects to.",
        heap::evacuation_failure,
    ),
    (Problem::RepeatedFullGc, "repeated-full-gc", "The whole heap is collected again and again.", heap::repeated_full),
    (Problem::HighOverhead, "high-overhead", "Pauses take much of the time.", time::overhead),
    (Problem::LongPauses, "long-pauses", "Some pauses are long.", time::long_pauses),
    (Problem::ExplicitGc, "explicit-gc", "Code calls System.gc().", causes::explicit),
    (Problem::Humongous, "humongous", "Huge objects start many of G1's collections.", causes::humongous),
    (
        Problem::StopsOutsideGc,
        "stops-outside-gc",
        "Threads are stopped far longer than the collector needs.",
        time::other_stops,
    ),
    (Problem::ThinLog, "thin-log", "The log lacks what some figures need.", time::thin_log),
];

impl Problem {
    /// Every problem.
    pub fn all() -> impl Iterator<Item = Self> {
        PROBLEMS.iter().map(|row| row.0)
    }

    /// Its name, and what it is.
    pub fn rule(self) -> Rule {
        let (_, id, description, _) = PROBLEMS[self as usize];
        Rule { id, description }
    }
}

/// A problem that a log shows.
#[derive(Clone, Debug, PartialEq)]
pub struct Diagnosis {
    /// Which it is.
    pub problem: Problem,
    /// What is wrong, in one sentence.
    pub summary: String,
    /// Times, sizes and lines.
    pub evidence: Vec<String>,
    /// What to do next.
    pub next_step: String,
    /// For a leak, the bytes that the live set grows by each second, and the seconds until the heap is full if its
    /// limit is known.
    pub forecast: Option<(f64, Option<f64>)>,
}

impl Diagnosis {
    fn new(
        problem: Problem,
        summary: String,
        evidence: impl IntoIterator<Item = String>,
        next_step: impl Into<String>,
    ) -> Self {
        Self { problem, summary, evidence: evidence.into_iter().collect(), next_step: next_step.into(), forecast: None }
    }
}

/// The problems that a view shows, causes first. The figures must be that view's.
pub fn diagnose(view: &View<'_>, figures: &Figures) -> Vec<Diagnosis> {
    PROBLEMS.par_iter().filter_map(|row| row.3(view, figures)).collect()
}

/// `12.5 s (line 40)`.
fn place_in_time(view: &View<'_>, event: &Event) -> String {
    let place = view.log.place(event);
    event.end().map_or_else(|| place.to_string(), |end| format!("{} ({place})", Seconds(end)))
}

/// `at 12.5 s (line 40)`.
fn at(view: &View<'_>, event: &Event) -> String {
    format!("at {}", place_in_time(view, event))
}

/// How many events there are, and a sentence that says where.
fn occurrences<'a>(view: &View<'_>, mut events: impl Iterator<Item = &'a Event>) -> Option<(u64, String)> {
    let first = events.next()?;
    Some(match events.zip(2..).last() {
        Some((last, count)) => (count, format!("The first is {}, and the last {}.", at(view, first), at(view, last))),
        None => (1, format!("It is {}.", at(view, first))),
    })
}

fn times(count: u64) -> String {
    if count == 1 { "once".to_owned() } else { format!("{} times", Count(count)) }
}

fn bytes(amount: f64) -> heapglass_report::Value {
    Bytes(amount as u64)
}
