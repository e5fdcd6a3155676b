//! What the command and the window both need around an analysis: flags for reading, files to write, and signals.

pub mod output;
mod reading;
pub mod signals;
mod watch;

pub use self::reading::Reading;
pub use self::watch::Watch;
