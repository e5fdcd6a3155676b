//! Runs bytecode.
//!
//! A method is [translated](translate) on its first call into [operations](op) on the slots of its frame, with a map
//! of its references for each one that can stop. The [fast] loop runs the usual case of each, and leaves all else to
//! the [slow] one: linking, natives, collections, exceptions and the end of a thread's turn.

mod call;
mod dispatch;
mod fast;
mod link;
mod op;
mod operands;
mod slow;
mod stack;
mod translate;
mod unwind;

pub use self::dispatch::{Dispatch, Stub};
pub use self::op::{Compiled, Forward};
pub use self::stack::{Frame, Pc, Stack};
