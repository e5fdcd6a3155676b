//! The exact dominator tree.
//!
//! Most objects have one referrer, which is then their dominator. So the [`walk`] sets aside each subtree of such
//! objects whole, as *pendants*, and numbers only the *skeleton*: the shared objects and those above them, about a
//! fifth of a usual heap. [`semi_nca`] finds the skeleton's dominators, and [`arrange`] lays everything out in the
//! tree's preorder.

mod arrange;
mod lost;
mod marks;
mod semi_nca;
mod skeleton;
mod walk;

pub(crate) use arrange::{Shape, arrange};
pub(crate) use marks::Marks;
pub(crate) use walk::{Reach, walk};
