//! Reads and writes HPROF, the format of Java heap dumps.
//!
//! A file is a [`Header`] and a run of [`Record`]s. Some of those are [`Segment`]s, which hold the
//! [`HeapRecord`]s: classes, objects and roots. Parsed values borrow from the input under the lifetime
//! `'data`, so mapping the file is the caller's business, and segments can go to different threads.
//!
//! No input causes a panic. Both iterators yield an [`Error`] for a damaged stretch and go on behind it.
//!
//! ```
//! use heapglass_hprof::{Dump, DumpBuilder, HeapRecord, Record, Type};
//!
//! let mut builder = DumpBuilder::new();
//! let node = builder.class("demo.Node", &[("next", Type::Object)]);
//! let tail = builder.instance(node, &[]);
//! let head = builder.instance(node, &[("next", tail.into())]);
//! builder.root(head);
//! let bytes = builder.to_bytes();
//!
//! let mut instances = 0;
//! for record in Dump::parse(&bytes)?.records() {
//!     if let (_, Record::Heap(segment)) = record? {
//!         instances += segment.records().filter(|each| matches!(each, Ok((_, HeapRecord::Instance(_))))).count();
//!     }
//! }
//! assert_eq!(instances, 2);
//! # Ok::<(), heapglass_hprof::Error>(())
//! ```

mod builder;
mod error;
pub mod gzip;
mod header;
mod heap_record;
pub mod names;
mod parse;
mod record;
mod root;
mod segment;
mod value;
mod writer;

pub use builder::DumpBuilder;
pub use error::{Error, ErrorKind};
pub use header::{Header, Version};
pub use heap_record::{ClassDump, Field, HeapRecord, Instance, ObjectArray, PrimitiveArray, StaticField};
pub use record::{Dump, Frame, Framing, LoadClass, Record, Records, Trace};
pub use root::{Root, RootKind};
pub use segment::{HeapRecords, Segment};
pub use value::{Id, IdSize, Type, Value};
pub use writer::Writer;
