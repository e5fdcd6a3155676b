//! A JVM for studying memory. It runs class files on the class library of an installed JDK 17, with a precise
//! generational collector and green threads, and writes HotSpot's GC logs and heap dumps.
//!
//! | Module | Knows |
//! |---|---|
//! | `class` | Loading, linking, initialisation, resolution and unloading |
//! | `interpreter` | The form that bytecode is translated into, frames, calls and exceptions |
//! | `memory` | Allocation, roots, strings, GC logs and dumps, above [`heapglass_gc`] |
//! | `threads` | The scheduler and monitors |
//! | [`sealed`] | Running a dump's `hashCode()` with nothing in reach |
//! | `jdk17` | All that depends on the JDK's version: start-up, native methods, and serving its tools |
//!
//! ```no_run
//! let words = ["-Xmx64m", "-cp", "classes", "Main"].map(String::from);
//! let status = heapglass_vm::run(heapglass_vm::Options::parse(&words)?)?;
//! # Ok::<(), heapglass_vm::Fault>(())
//! ```

#[cfg(not(target_os = "linux"))]
compile_error!("heapglass-vm runs on Linux only; `heapglass` and `heapglass-gui` do not need it");

mod class;
mod interpreter;
mod jdk17;
mod memory;
mod meta;
mod options;
pub mod sealed;
mod threads;
mod throw;
mod value;
mod vm;

use std::path::PathBuf;

pub use options::{Options, USAGE};

/// The VM could not start or go on. What a Java program throws is never one of these.
#[derive(Debug, thiserror::Error)]
#[expect(missing_docs, reason = "the messages say it")]
pub enum Fault {
    #[error("{0}")]
    Usage(String),
    #[error(
        "{0}\nheapglass-vm runs on the class library of a JDK 17. Install one, such as Debian's openjdk-17-jdk-headless, and set JAVA_HOME to it."
    )]
    Jdk(String),
    #[error("{}: {}", .0.display(), .1)]
    File(PathBuf, std::io::Error),
    #[error("cannot reserve memory: {0}")]
    Memory(std::io::Error),
    #[error("the class library did not start: {0}")]
    Boot(String),
    #[error("the heap is corrupt: {0}")]
    Corrupt(#[from] heapglass_gc::Corruption),
}

/// Runs a program to its end, and gives its exit status.
pub fn run(options: Options) -> Result<i32, Fault> {
    let vm = std::rc::Rc::new(vm::Vm::new(options, None)?);
    vm.spawn(vm.options.stack_bytes, false, jdk17::launch).map_err(Fault::Memory)?;
    let end = threads::run(&vm);
    vm.services.stop();
    vm.log_exit();
    end
}
