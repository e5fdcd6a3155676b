//! What a running HotSpot and its tools say to each other. Each format is here in both directions, for a tool and
//! for a VM. Nothing here touches a file or a process, and no input causes a panic.
//!
//! | Module | Format | The JDK's tool |
//! |---|---|---|
//! | [`counters`], [`names`] | The file of performance counters | `jps`, `jstat` |
//! | [`attach`] | Requests and replies on the attach socket | `jcmd` |
//! | [`threads`] | Thread dumps | `jstack` |
//! | [`histogram`] | Class histograms | `jmap -histo` |

pub mod attach;
pub mod counters;
pub mod histogram;
pub mod names;
pub mod threads;

/// Where Linux JVMs keep their counters and sockets, whatever `java.io.tmpdir` and `TMPDIR` say.
pub const FOLDER: &str = "/tmp";
