//! What every view of a dump works with: questions on other threads, links, and the menu of an object.

use std::sync::Arc;

use egui::{Response, Ui};
use heapglass::browse::{Chain, Dump, Listing, Query, Subject};
use heapglass::heap::Progress;
use heapglass::java::Java;

use super::verb::Verb;
use super::view::View;
use crate::app::{Request, Shell};
use crate::jobs::{Jobs, Task};
use crate::kit::finding;
use crate::kit::table::{Fit, Gesture};
use crate::kit::tree::{Host, Load, Tree};

/// What the user asks of a dump's tab.
#[derive(Debug)]
pub enum Wish {
    /// Have the inspector follow a cursor. This is no step in the history.
    Select(Subject),
    /// Follow a link to a subject.
    Inspect(Subject),
    /// List a class's instances, or what is in an object.
    Open(Subject),
    Do(Verb, Subject),
    /// Show a view, and in it a subject.
    Go(View, Option<Subject>),
}

/// Asks a dump something, on another thread.
pub fn ask<T: Send + 'static>(
    dump: &Arc<Dump>,
    jobs: &Jobs,
    phase: &'static str,
    question: impl FnOnce(&Java<'_>, &dyn Progress) -> anyhow::Result<T> + Send + 'static,
) -> Task<T> {
    let dump = Arc::clone(dump);
    jobs.start(phase, move |progress| question(&dump.java()?, progress))
}

#[derive(Debug)]
pub struct Desk<'a> {
    pub dump: &'a Arc<Dump>,
    pub shell: &'a mut Shell,
}

impl Desk<'_> {
    pub fn wish(&mut self, wish: Wish) {
        self.shell.requests.push(Request::InDump(wish));
    }

    pub fn ask<T: Send + 'static>(
        &self,
        phase: &'static str,
        question: impl FnOnce(&Java<'_>, &dyn Progress) -> anyhow::Result<T> + Send + 'static,
    ) -> Task<T> {
        ask(self.dump, &self.shell.jobs, phase, question)
    }

    pub fn tree_of(&self, query: &Query) -> Task<Tree> {
        let query = query.clone();
        self.ask("Listing", move |java, progress| Ok(Tree::new(query.ask(java, 0, progress)?)))
    }

    /// Makes a widget a link to a subject, with that subject's menu.
    pub fn link(&mut self, widget: &Response, subject: Subject) {
        if widget.clicked() {
            self.shell.shows_side_panel = true;
            self.wish(Wish::Inspect(subject));
        }
        widget.context_menu(|ui| self.menu(ui, subject));
    }

    pub fn chain(&mut self, ui: &mut Ui, chain: &Chain) {
        if let Some(local) = finding::chain(ui, chain, &mut |link, subject| self.link(link, subject)) {
            self.wish(Wish::Go(View::List(Query::Threads), Some(local)));
        }
    }

    /// Shows a tree whose cursor the inspector follows.
    pub fn tree(&mut self, ui: &mut Ui, tree: &mut Tree, name: &str, fit: Fit) {
        match tree.show(ui, name, fit, self) {
            Some((subject, Gesture::Open)) => self.wish(Wish::Open(subject)),
            Some((subject, _)) => self.wish(Wish::Select(subject)),
            None => {}
        }
    }
}

impl Host for Desk<'_> {
    fn jobs(&self) -> &Jobs {
        &self.shell.jobs
    }

    fn fetch(&self, query: Query, skip: usize, parent: Arc<Listing>) -> Option<Load> {
        Some(self.ask("Listing", move |java, progress| Ok(query.ask(java, skip, progress)?.items_in(&parent.columns))))
    }

    fn menu(&mut self, ui: &mut Ui, subject: Subject) {
        ui.spacing_mut().item_spacing.y = 0.0;
        for &(verb, name) in Verb::menu(subject) {
            if verb == Verb::CopyName {
                ui.separator();
            }
            if ui.button(name).clicked() {
                self.wish(Wish::Do(verb, subject));
            }
        }
    }

    fn complain(&mut self, cause: String) {
        self.shell.requests.push(Request::Tell(Err(cause)));
    }
}
