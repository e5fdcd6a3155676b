//! Reads a file of the JDK's Flight Recorder, of JDK 11 to 25.
//!
//! A file is a row of chunks. Each describes its own types, and has pools of the constants that its events refer to.
//! Only what tells of memory is read into a [`Recording`]: never the environment, the arguments or a thread's name.
//! No input causes a panic.

mod chunk;
mod collections;
mod input;
mod metadata;
mod recording;
mod stacks;
mod value;

pub use self::collections::{Collection, Phase, Run, Usage};
pub use self::recording::{Allocation, Error, OldObject, Recording, is_recording};
pub use self::stacks::{Frame, Stack};
