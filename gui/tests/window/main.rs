//! Real tasks on real files, through the window's controls.

mod dumps;
mod investigations;
#[cfg(target_os = "linux")]
mod live;
mod logs;
mod manners;
mod support;
