//! The Heapglass desktop app. It draws what [`heapglass::browse`] works out, and analyses nothing itself.
//!
//! Where a tab is, is one plain value with a history, and each pane is derived from that on a worker thread. Views
//! change nothing but their own scroll and folds: they hand back what the user asked for, and the app does it.

mod app;
mod chrome;
mod command;
mod document;
mod dump;
mod export;
mod help;
mod history;
mod intent;
mod jobs;
mod kit;
mod live;
mod log;
mod pages;
mod palette;
mod save;
mod settings;
mod shell;
mod source;
mod tab;
mod theme;

pub use app::{App, Setup};
pub use kit::icons::window_icon as icon;
