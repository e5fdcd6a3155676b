//! What the command and the window both need around an analysis: flags for reading, files to write, and signals.

pub mod output;
mod reading;
pub mod signals;
mod watch;

pub use self::reading::Reading;
pub use self::watch::Watch;

/// What a report's or a tab's title calls a file.
pub fn file_name(path: &std::path::Path) -> String {
    path.file_name().unwrap_or(path.as_os_str()).to_string_lossy().into_owned()
}
