//! The `heapglass-vm` program, against HotSpot and through the analyser.

mod command_line;
mod dumps;
mod logs;
mod programs;
mod support;
mod tools;
