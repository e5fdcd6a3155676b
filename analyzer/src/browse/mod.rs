//! What a window needs besides [rows](crate::rows), with no window in it: opening, first pages, search and filters.
//!
//! Any call may read the disk, and belongs on a worker thread. Answers show the heap's text.

mod answer;
mod arrange;
mod compare;
mod input;
pub mod log;
mod search;
mod verdict;

pub use self::answer::answer_listing;
pub use self::arrange::{Arrangement, Filter, Sort, arrange};
pub use self::compare::Comparison;
pub use self::input::{Dump, Input, OpenError, Opening};
pub use self::search::{Match, search};
pub use self::verdict::{Card, Verdict};
pub use heapglass_leaks::{Piece, Sentence};
