//! The columns that several tables have.

use heapglass_report::{Column, Label};

pub const RETAINED: Column = Label::both("retained_bytes", "Retained");
/// A holder has its part of what it shares with others too.
pub const HELD: Column = Label::both("retained_bytes", "Held");
pub const SHARE: Column = Label::title("Share");
pub const SHALLOW: Column = Label::both("shallow_bytes", "Shallow");
pub const OBJECTS: Column = Label::both("objects", "Objects");
pub const ADDRESS: Column = Label::both("address", "Address");
pub const CLASS: Column = Label::both("class", "Class");
pub const CLASS_KEY: Column = Label::key("class");

/// The last column, which says in words what a row is.
pub const fn description(title: &'static str) -> Column {
    Label::both("description", title)
}
