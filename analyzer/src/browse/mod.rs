//! What a window needs besides [rows](crate::rows), with no window in it: opening, verdicts, comparisons and search.
//!
//! Any call may read the disk, and belongs on a worker thread. Answers show the heap's text.

mod answer;
mod card;
mod compare;
mod dump;
mod excerpt;
mod input;
pub mod investigation;
pub mod log;
mod search;
mod verdict;

pub use self::answer::{answer_listing, answers_listing};
pub use self::card::Card;
pub use self::compare::Comparison;
pub use self::dump::Dump;
pub use self::excerpt::SourceLine;
pub use self::input::{Input, OpenError};
pub use self::search::{Match, search};
pub use self::verdict::Verdict;
pub use heapglass_leaks::{Piece, Sentence};
