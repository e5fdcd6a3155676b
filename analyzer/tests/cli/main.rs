//! The `heapglass` command as users run it, on dumps by a real HotSpot and on built ones.

mod android;
mod browse;
mod commands;
mod figures;
mod formats;
mod gate;
mod gc;
mod hotspot;
#[cfg(target_os = "linux")]
mod keys;
mod leaks;
#[cfg(target_os = "linux")]
mod live;
mod manners;
#[cfg(target_os = "linux")]
mod mishaps;
mod packed;
mod query;
mod recordings;
mod secrets;
mod services;
mod sharing;
mod support;
