//! What the tabs of dumps, logs and JVMs have in common.

use crate::export::Export;

/// What the app asks of an open dump, log or JVM.
pub trait Document {
    /// What the reader must know for as long as it is open.
    fn warnings(&self) -> &[String];
    /// The names of its views.
    fn views(&self) -> &'static [&'static str];
    fn show_view(&mut self, number: usize);
    fn can_step(&self, steps: isize) -> bool;
    fn step(&mut self, steps: isize);
    /// The view's rows as they are shown; none if it has none yet.
    fn csv(&self) -> Option<Export>;
    /// The whole report.
    fn html(&self, title: String) -> Export;
}
