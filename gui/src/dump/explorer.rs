//! What every view of a dump works with: questions on other threads, links, and the menu of an object.

use std::sync::Arc;

use egui::{Response, Ui};
use heapglass::browse::{Dump, Verdict};
use heapglass::dump::paths::Chain;
use heapglass::heap::Progress;
use heapglass::java::{Java, Subject};
use heapglass::jfr::Recording;
use heapglass::rows::Query;

use crate::intent::Intent;
use crate::intent::action::Action;
use crate::intent::view::View;
use crate::jobs::{Jobs, Task};
use crate::kit::branches::Asker;
use crate::kit::finding;
use crate::kit::table::{Fit, Gesture};
use crate::kit::tree::{Host, Tree};
use crate::shell::{Request, Shell};

/// A dump in another tab.
#[derive(Debug)]
pub struct Peer {
    pub id: egui::Id,
    pub dump: Arc<Dump>,
}

/// Asks a dump something, on another thread.
pub fn ask<T: Send + 'static>(
    dump: &Arc<Dump>,
    recording: Option<Arc<Recording>>,
    jobs: &Jobs,
    phase: &'static str,
    question: impl FnOnce(&Java<'_>, &dyn Progress) -> anyhow::Result<T> + Send + 'static,
) -> Task<T> {
    let dump = Arc::clone(dump);
    jobs.start(phase, move |progress| question(&dump.java(recording.as_deref())?, progress))
}

#[derive(Debug)]
pub struct Explorer<'a> {
    pub dump: &'a Arc<Dump>,
    pub verdict: &'a Arc<Verdict>,
    pub peers: &'a [Peer],
    pub shell: &'a mut Shell,
}

impl Explorer<'_> {
    pub fn request(&mut self, intent: Intent) {
        self.shell.requests.push(Request::InDump(intent));
    }

    pub fn ask<T: Send + 'static>(
        &self,
        phase: &'static str,
        question: impl FnOnce(&Java<'_>, &dyn Progress) -> anyhow::Result<T> + Send + 'static,
    ) -> Task<T> {
        ask(self.dump, self.verdict.recording.clone(), &self.shell.jobs, phase, question)
    }

    pub fn tree_of(&self, query: &Query) -> Task<Tree> {
        let query = query.clone();
        self.ask("Listing", move |java, progress| Ok(Tree::new(query.ask(java, 0, progress)?)))
    }

    /// Makes a widget a link to a subject, with that subject's menu.
    pub fn link(&mut self, widget: &Response, subject: Subject) {
        if widget.clicked() {
            self.shell.shows_side_panel = true;
            self.request(Intent::Inspect(subject));
        }
        widget.context_menu(|ui| self.menu(ui, subject));
    }

    pub fn chain(&mut self, ui: &mut Ui, chain: &Chain, shared_hops: usize) {
        if let Some(local) = finding::chain(ui, chain, shared_hops, &mut |link, subject| self.link(link, subject)) {
            self.request(Intent::Go(View::List(Query::Threads), Some(local)));
        }
    }

    /// Shows a tree whose cursor the inspector follows.
    pub fn tree(&mut self, ui: &mut Ui, tree: &mut Tree, name: &str, fit: Fit) {
        match tree.show(ui, name, fit, self) {
            Some((subject, Gesture::Open)) => self.request(Intent::Open(subject)),
            Some((subject, _)) => self.request(Intent::Select(subject)),
            None => {}
        }
    }
}

impl Host for Explorer<'_> {
    fn jobs(&self) -> &Jobs {
        &self.shell.jobs
    }

    fn asker(&self) -> Option<Asker> {
        let dump = Arc::clone(self.dump);
        let recording = self.verdict.recording.clone();
        Some(Box::new(move |query, skip, progress| Ok(query.ask(&dump.java(recording.as_deref())?, skip, progress)?)))
    }

    fn menu(&mut self, ui: &mut Ui, subject: Subject) {
        ui.spacing_mut().item_spacing.y = 0.0;
        for &(action, name) in Action::menu(subject) {
            if action == Action::CopyName {
                ui.separator();
            }
            if ui.button(name).clicked() {
                self.request(Intent::Do(action, subject));
            }
        }
    }

    fn complain(&mut self, cause: String) {
        self.shell.requests.push(Request::Tell(Err(cause)));
    }
}
