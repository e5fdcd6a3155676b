//! What of a heap may leave the machine: a dump without its values, and tables without text.

pub mod export;
pub mod redact;
