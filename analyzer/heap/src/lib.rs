//! Opens a Java heap dump and answers for its objects: class, size, references, dominators and paths from roots.
//!
//! An object is a dense index, [`ObjectId`], into flat columns. Field values stay in the file and are decoded on
//! demand. An open [`Heap`] never changes, and threads may share it. It knows no class of Java's library beyond
//! those that the JVM itself treats specially.
//!
//! ```no_run
//! use heapglass_heap::{Heap, Options, Silent};
//!
//! let heap = Heap::open("app.hprof".as_ref(), &Options::default(), &Silent)?;
//! let tree = heap.tree();
//! for node in tree.biggest(tree.children(tree.root()), 5) {
//!     if let Some(object) = tree.object(node) {
//!         println!("{} retains {} bytes", heap.class_of(object).name, tree.retained_bytes(node));
//!     }
//! }
//! # Ok::<(), heapglass_heap::Error>(())
//! ```

mod addresses;
mod cache;
mod classes;
mod declarations;
mod dominators;
mod error;
mod graph;
mod heap;
mod objects;
mod open;
mod options;
mod paths;
mod pipeline;
mod progress;
mod references;
mod roots;
mod scan;
mod sizes;
mod source;
mod storage;
mod stretch;
mod sweep;
mod threads;
mod tree;

pub use classes::{Class, ClassId, Classes, Field, FieldSlot, Static};
pub use error::{Error, Problem};
pub use graph::Graph;
pub use heap::Heap;
pub use heapglass_hprof::names::to_source as source_name;
pub use heapglass_hprof::{ErrorKind as FormatError, Header, HeapRecord, Id, IdSize, RootKind, Type, Value, Version};
pub use objects::{MAX_OBJECTS, ObjectId};
pub use options::{CacheOptions, Options, Ownership, Snapshot};
pub use progress::{ClassCount, Progress, Silent};
pub use references::Link;
pub use sizes::Layout;
pub use storage::system::{create_private_folder, data_limit, free_disk_bytes, memory_limit};
pub use storage::whole_file::{WholeFile, gzip_level};
pub use stretch::{REDACTED_MARK, Stretch};
pub use threads::{Frame, Local, Site, Thread};
pub use tree::{DominatorTree, GroupTotals, Node};
