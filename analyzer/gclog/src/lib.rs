//! Reads a JVM's GC log, in any dialect, and says what is wrong.
//!
//! Every dialect yields the same [`Event`]s. A [`Log`] holds those of one JVM, and [`Logs`] has one for each JVM in
//! some files. A [`View`] is a range of time in a log, and [`Figures`] and [`diagnose`] work on a view.
//!
//! ```
//! use heapglass_gclog::{Figures, Log};
//!
//! let text = "[2.000s][info][gc] GC(0) Pause Young (Normal) (G1 Evacuation Pause) 24M->3M(64M) 12.500ms\n";
//! let log = Log::parse("gc.log", text.as_bytes())?;
//! assert_eq!(Figures::of(&log.all()).pauses.total_ms, 12.5);
//! # Ok::<(), heapglass_gclog::Error>(())
//! ```

mod carrier;
mod diagnosis;
mod dialect;
mod envelope;
mod event;
mod figures;
mod gap;
mod input;
mod jvms;
mod live_set;
mod log;
mod recorder;
mod sender;
mod text;
mod view;

pub use diagnosis::{Diagnosis, Problem, diagnose};
pub use envelope::Measurement;
pub use event::{Event, Flags, Kind, Name, Occupancy, Space};
pub use figures::{Age, Durations, Figures, SpaceFigures, WorstMinute};
pub use gap::{Gap, Loss};
pub use input::{Error, Logs};
pub use live_set::{Course, LiveSet};
pub use log::{Collector, Dialect, Log, Place, Run};
pub use view::{Flow, View};
