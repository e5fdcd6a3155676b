//! Says what holds the memory in a Java heap dump, and what is wrong in a GC log.
//!
//! [`heap`] opens the dump. [`java`] reads it as a Java programmer would: strings, collections, threads. [`memory`] says
//! who holds what, [`code`] which lines fill it, and [`leaks`] gives verdicts. [`dump`] presents their answers as [`rows`] and as a [`report`].
//! [`gclog`] reads a log, and [`gc`] presents that; [`jfr`] and [`recording`] do so for Flight Recorder.
//! [`browse`] has what a window needs besides. [`live`] watches running
//! JVMs, [`query`] runs SQL and OQL, and [`sharing`] writes what may leave the machine.
//!
//! ```no_run
//! use heapglass::heap::{Heap, Options, Silent};
//! use heapglass::java::Java;
//!
//! let heap = Heap::open("app.hprof".as_ref(), &Options::default(), &Silent)?;
//! let java = Java::new(&heap);
//! for retainer in heapglass::retainers::top(&java, 20) {
//!     for gathering in &retainer.points {
//!         println!("{} bytes: {}", gathering.bytes, gathering.describe(&java));
//!     }
//! }
//! # Ok::<(), heapglass::heap::Error>(())
//! ```

pub use heapglass_memory::retainers;
pub use {
    heapglass_code as code, heapglass_gclog as gclog, heapglass_heap as heap, heapglass_java as java,
    heapglass_jfr as jfr, heapglass_leaks as leaks, heapglass_live as live, heapglass_memory as memory,
    heapglass_query as query, heapglass_report as report, heapglass_sharing as sharing, heapglass_unpack as unpack,
};

pub mod browse;
pub mod dump;
pub mod gc;
pub mod program;
pub mod recording;
pub mod rows;
