//! Requests to a dump's tab, and the actions and views that they name.

pub mod action;
pub mod view;

use heapglass::java::Subject;

use self::action::Action;
use self::view::View;

/// What the user asks of a dump's tab.
#[derive(Debug)]
pub enum Intent {
    /// Have the inspector follow a cursor. This is no step in the history.
    Select(Subject),
    /// Follow a link to a subject.
    Inspect(Subject),
    /// List a class's instances, or what is in an object.
    Open(Subject),
    Do(Action, Subject),
    /// Show a view, and in it a subject.
    Go(View, Option<Subject>),
}
