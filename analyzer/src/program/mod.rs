//! What the command and the window both need around an analysis: flags for reading, files to write, and signals.

pub mod output;
mod reading;
pub mod signals;

pub use self::reading::Reading;
