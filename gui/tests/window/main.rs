//! Real tasks on real files, through the window's controls.

mod dumps;
mod logs;
mod manners;
mod support;
