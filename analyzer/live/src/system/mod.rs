//! All that watching needs from the operating system. Only Linux has it so far.

#[cfg(target_os = "linux")]
mod linux;

use std::collections::HashMap;
use std::fmt::Debug;
use std::fs::File;
use std::io::{self, Read, Write};
use std::path::{Path, PathBuf};
use std::time::Duration;

#[cfg(target_os = "linux")]
pub use self::linux::{jvm, jvms};
use super::Result;

/// The programs that take `java`'s command line.
pub const LAUNCHERS: [&str; 2] = ["java", "heapglass-vm"];

/// A connection on which a read gives up after a moment, with `WouldBlock`.
pub trait Connection: Read + Write + Send {}

impl<T: Read + Write + Send> Connection for T {}

/// A folder that a JVM can write to.
#[derive(Debug)]
pub struct Folder {
    /// The path to it from here.
    pub outside: PathBuf,
    /// Whether its files take memory, which in a container is the JVM's own.
    pub is_in_memory: bool,
}

/// A JVM's process. Its methods fail with `Exited` once it has, even if its pid is used again.
pub trait Process: Debug + Send + Sync {
    fn pid(&self) -> u32;
    fn command_line(&self) -> Vec<String>;
    /// A variable of the environment that it was started in.
    fn variable(&self, name: &str) -> Option<String>;
    /// The start of a file, by the JVM's own path to it, if the JVM may read that.
    fn text_file(&self, path: &Path) -> Result<String>;
    fn age(&self) -> Duration;
    fn is_in_container(&self) -> bool;
    /// Whether it runs as the user that this program does.
    fn is_own(&self) -> bool;
    /// Fails if it has exited or is stopped.
    fn check_running(&self) -> Result<()>;
    fn cpu_time(&self) -> Result<Duration>;
    /// By the threads' numbers as the JVM sees them.
    fn thread_cpu_times(&self) -> HashMap<u32, Duration>;
    /// Whether any of its threads has a name that starts so.
    fn has_thread(&self, start: &str) -> bool;
    fn resident_bytes(&self) -> Result<u64>;
    /// The bytes of its counter file, if it has one.
    fn counters(&self) -> Result<Option<Vec<u8>>>;
    /// Connects to its attach socket. If there is none, it is signalled to make one, but only if `may_signal` agrees.
    fn attach(&self, may_signal: &(dyn Fn() -> Result<()> + Sync)) -> Result<Box<dyn Connection>>;
    fn working_folder(&self) -> Option<PathBuf>;
    /// A folder by the JVM's own path to it, if the JVM may write there.
    fn writable_folder(&self, path: &Path) -> Option<Folder>;
    /// Makes a new, empty file that only the JVM's user may read and write.
    fn create_private_file(&self, path: &Path) -> Result<()>;
    /// Opens a file only if it is a plain one of the JVM's user, so that a container cannot hand over another's.
    fn open_own_file(&self, path: &Path) -> io::Result<File>;
}

#[cfg(not(target_os = "linux"))]
pub fn jvm(_pid: u32) -> Result<Box<dyn Process>> {
    Err(super::Error::Unsupported)
}

#[cfg(not(target_os = "linux"))]
pub fn jvms() -> Result<Vec<Box<dyn Process>>> {
    Err(super::Error::Unsupported)
}
