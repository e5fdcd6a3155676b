//! Paths from the user: picked in the system's dialog, or typed.

use std::path::PathBuf;
use std::time::{Duration, Instant};

use rfd::FileDialog;

use crate::jobs::{Jobs, Task};

/// A missing dialog looks like a cancelled one, except that nobody cancels this fast.
const QUICKEST_CANCEL: Duration = Duration::from_millis(400);

/// Runs the system's file dialog. Cancelling it gives no paths.
pub fn pick(jobs: &Jobs, ask: impl FnOnce(FileDialog) -> Option<Vec<PathBuf>> + Send + 'static) -> Task<Vec<PathBuf>> {
    jobs.start(Jobs::UNSEEN, |_| {
        let started = Instant::now();
        let picked = ask(FileDialog::new());
        anyhow::ensure!(
            picked.is_some() || started.elapsed() > QUICKEST_CANCEL,
            "This desktop has no file dialog. Type the path, or install xdg-desktop-portal or zenity."
        );
        Ok(picked.unwrap_or_default())
    })
}

/// A path as it is typed or pasted: in quotes, as a `file:` address, or from the home folder.
pub fn typed_path(text: &str) -> PathBuf {
    let text = text.trim();
    let text = ['"', '\''].iter().find_map(|&quote| text.strip_prefix(quote)?.strip_suffix(quote)).unwrap_or(text);
    if let Some(encoded) = text.strip_prefix("file://") {
        return percent_encoding::percent_decode_str(encoded).decode_utf8_lossy().as_ref().into();
    }
    text.strip_prefix("~/").and_then(|rest| Some(dirs::home_dir()?.join(rest))).unwrap_or_else(|| text.into())
}
