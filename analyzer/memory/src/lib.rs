//! Who holds what in a heap. Each module answers one question with typed values, and none gives a verdict.
//!
//! An *accumulation point* is a collection, an array or a linked structure in which retained memory spreads out over many
//! objects. Its *holder* is the field that a programmer would look at to let it go.

pub mod account;
pub mod accumulation;
pub mod diff;
pub mod histogram;
pub mod object_set;
pub mod overview;
pub mod paths;
pub mod regions;
pub mod retainers;
pub mod series;
pub mod stacks;
pub mod tree;
pub mod votes;
pub mod waste;
