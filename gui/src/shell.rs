//! What views are handed, and what they ask of the app in return.

use heapglass::browse::investigation::Investigation;

use crate::command::Command;
use crate::intent::Intent;
use crate::jobs::{Jobs, Outcome};
use crate::source::Source;

/// What a part of the window asks the app to do.
#[derive(Debug)]
pub enum Request {
    Run(Command),
    Open(Source),
    ShowTab(usize),
    CloseTab(usize),
    CancelLoading,
    /// Something for the dump in the current tab.
    InDump(Intent),
    /// Words for the status bar: of success, or of failure.
    Tell(Outcome<String>),
}

/// What every view is handed.
#[derive(Debug)]
pub struct Shell {
    pub jobs: Jobs,
    pub requests: Vec<Request>,
    /// What all dumps are judged with.
    pub investigation: Investigation,
    /// How many findings were accepted, so that verdicts know to read the file again.
    pub acceptances: u32,
    pub shows_side_panel: bool,
    /// Whether the filter box is to take the keyboard in this frame.
    pub wants_filter: bool,
}

impl Shell {
    /// Asks for a command if its button was clicked.
    pub fn run_if(&mut self, button: &egui::Response, command: Command) {
        if button.clicked() {
            self.requests.push(Request::Run(command));
        }
    }
}
