//! Says what holds the memory in a Java heap dump, and what is wrong in a GC log.
//!
//! [`heap`] opens the dump. [`java`] reads it as a Java programmer would: strings, collections, threads. Each
//! question then has a module, with a typed answer and that answer as a [`report`]. [`gclog`] reads a log, and [`gc`]
//! reports on it. [`browse`] answers a window's questions on both, a step at a time. [`live`] watches running JVMs.
//!
//! ```no_run
//! use heapglass::heap::{Heap, Options, Silent};
//! use heapglass::java::Java;
//!
//! let heap = Heap::open("app.hprof".as_ref(), &Options::default(), &Silent)?;
//! let java = Java::new(&heap);
//! for retainer in heapglass::retainers::top(&java, 20) {
//!     for gathering in &retainer.gatherings {
//!         println!("{} bytes: {}", gathering.bytes, gathering.describe(&java));
//!     }
//! }
//! # Ok::<(), heapglass::heap::Error>(())
//! ```

pub use {heapglass_gclog as gclog, heapglass_heap as heap, heapglass_report as report, heapglass_unpack as unpack};

pub mod analysis;
pub mod browse;
pub mod census;
pub mod classpath;
pub mod diff;
pub mod export;
pub mod gate;
pub mod gathering;
pub mod gc;
pub mod histogram;
pub mod holdings;
pub mod inspect;
pub mod java;
pub mod leaks;
pub mod live;
pub mod overview;
pub mod paths;
pub mod program;
pub mod query;
pub mod redact;
pub mod retainers;
mod rows;
pub mod select;
pub mod shares;
pub mod threads;
pub mod tree;
pub mod typed;
pub mod waste;
