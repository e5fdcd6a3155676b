//! The answers on a heap dump, as [rows](crate::rows) and as a report's sections. Each question has one module.

pub mod analysis;
mod ask;
mod by_class;
pub mod diff;
pub mod findings;
pub(crate) mod growth;
pub mod histogram;
pub(crate) mod holders;
pub mod inspect;
mod loaders;
pub mod overview;
pub mod paths;
mod retainers;
mod roots;
pub mod threads;
pub mod tree;
pub mod waste;
