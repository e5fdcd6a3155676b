//! Finds the files in whatever a dump or a log was packed in: zip, tar, gzip, zstd, xz or bzip2, one inside another.
//!
//! Packings are known by content, never by name. A [`Location`] says what a path stands for, and [`walk`] visits each
//! plain file in it. Nothing is written under a name.

mod limits;
mod location;
mod packing;
mod tar_forms;
mod walk;

pub use limits::{MOST_USELESS_BYTES, is_bomb};
pub use location::Location;
pub use packing::{START_BYTES, is_packed, is_text};
pub use walk::{Member, walk, walk_stream};
