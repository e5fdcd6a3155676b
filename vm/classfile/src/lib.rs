//! Java class files: their format, their instructions, and the types that flow through those.
//!
//! [`ClassFile::parse`] checks the format. [`Body::decode`] turns a method's bytes into [`Instruction`]s, and a
//! [`Flow`] works out the type of every local and operand: to verify the method, or to find its references. No input
//! causes a panic. The crate knows no loader; a verifier asks about other classes through [`Hierarchy`].

mod attributes;
mod bytecode;
mod class;
pub mod descriptor;
pub mod flags;
mod flow;
mod instruction;
mod jars;
mod pool;
mod reader;
mod subroutines;

pub use attributes::{Attributes, Bootstrap, InnerClass, RecordComponent};
pub use bytecode::{Body, Handler};
pub use class::{ClassFile, Code, Member};
pub use descriptor::Slots;
pub use flow::{Flow, Frame, Hierarchy, Slot};
pub use heapglass_hprof::Type;
pub use instruction::{Binary, Call, Comparison, Condition, FieldAccess, Instruction, Switch};
pub use jars::jars_in;
pub use pool::{Constant, MemberRef, Pool};
pub use reader::Bytes;

/// A name or a descriptor, as a class file spells it: `java/lang/String`, `[I`.
pub type Name = std::rc::Rc<str>;

/// Why a class is refused. Each has a `LinkageError` of its own.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
pub enum Error {
    /// It is no class file.
    #[error("{0}")]
    Format(String),
    /// It is of a version that is not supported.
    #[error("class file version {0}.{1}")]
    Version(u16, u16),
    /// Its code is not type-safe.
    #[error("{0}")]
    Verify(String),
    /// The [`Hierarchy`] could not load a class, and knows why.
    #[error("a class could not be loaded")]
    Unloadable,
}

type Result<T, E = Error> = std::result::Result<T, E>;

/// Fails with an error of this kind unless the condition holds.
macro_rules! require {
    ($condition:expr, $kind:ident, $($message:tt)+) => {
        if !$condition {
            return Err($crate::Error::$kind(format!($($message)+)));
        }
    };
}
use require;
