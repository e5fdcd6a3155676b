//! An application's code: where its class files are, and which of their lines fill and empty a field.
//!
//! This crate knows bytecode and the names that collections give their methods. It knows no heap, and judges nothing.
//! Classes are named as in Java source, with `$` before a nested one.

mod calls;
mod classpath;
mod facts;
mod flow;
mod line;
mod mentions;
mod program;
mod reference;
mod size_test;
mod trace;
mod uses;
mod verbs;

pub use self::classpath::{ClassPath, Error};
pub use self::facts::ClassFacts;
pub use self::line::{Line, Role};
pub use self::program::Program;
pub use self::size_test::Bound;
pub use self::uses::{Eviction, Limit, Uses};
