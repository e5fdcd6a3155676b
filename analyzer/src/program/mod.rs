//! What the command and the window both need around an analysis: flags for reading, files to write, and signals.

pub mod memory;
pub mod output;
mod reading;
pub mod signals;
pub mod sources;
pub mod units;
mod watch;

use std::path::Path;

pub use self::reading::Reading;
pub use self::watch::Watch;

/// What a report's or a tab's title calls a file.
pub fn file_name(path: &Path) -> String {
    shown_path(path.file_name().map_or(path, Path::new))
}

/// What a message calls a file.
pub fn shown_path(path: &Path) -> String {
    if path == "-" { "standard input".to_owned() } else { path.display().to_string() }
}
