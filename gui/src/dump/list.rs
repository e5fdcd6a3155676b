//! Any query as a view: a title, the ways to see it, a filter, and its tree.

use egui::{Frame, Ui};
use heapglass::browse::Sentence;
use heapglass::java::Subject;
use heapglass::rows::Query;

use super::explorer::Explorer;
use crate::export::Export;
use crate::intent::Intent;
use crate::intent::view::{View, siblings};
use crate::jobs::Derived;
use crate::kit::table::{Fit, filter_box};
use crate::kit::tree::Tree;
use crate::kit::{self, text};

#[derive(Debug, Default)]
pub struct List(Derived<(), Tree>);

impl List {
    pub fn show(&mut self, ui: &mut Ui, query: &Query, focus: &mut Option<Subject>, explorer: &mut Explorer<'_>) {
        self.0.follow(&(), || explorer.tree_of(query));
        Frame::new().inner_margin(kit::PAGE_MARGIN).show(ui, |ui| {
            let Some(tree) = kit::ready(ui, &mut self.0) else { return };
            if let Some(subject) = focus.take() {
                tree.reveal(subject);
            }
            text::title(ui, &Sentence::from(tree.listing.title.as_str()));
            if let Some(note) = tree.listing.note.filter(|_| !tree.listing.rows.is_empty()) {
                ui.weak(note);
            }
            let siblings = siblings(query, explorer.dump, explorer.verdict.recording.is_some());
            let chosen = siblings.iter().position(|(_, sibling)| sibling == query).unwrap_or_default();
            let names = siblings.iter().map(|(name, _)| *name).collect();
            if let Some(number) = toolbar(ui, names, chosen, tree, explorer) {
                explorer.request(Intent::Go(View::List(siblings[number].1.clone()), None));
            }
            explorer.tree(ui, tree, "Rows", Fit::Main);
        });
    }

    pub fn csv(&self, name: &str) -> Option<Export> {
        Some(self.0.value()?.csv(name))
    }
}

/// The line above a tree: a switch if there are choices, and a filter if it can have one. Gives a new choice.
pub fn toolbar(
    ui: &mut Ui,
    choices: Vec<&str>,
    chosen: usize,
    tree: &mut Tree,
    explorer: &mut Explorer<'_>,
) -> Option<usize> {
    if choices.is_empty() && !tree.is_arrangeable() {
        return None;
    }
    let line = ui.horizontal(|ui| {
        let choice = if choices.is_empty() { None } else { kit::switch(ui, choices, chosen) };
        if tree.is_arrangeable() {
            let has_sizes = tree.listing.columns.iter().any(|column| column.key == Some("retained_bytes"));
            let hint = if has_sizes { "a name, or retained>1m" } else { "a name" };
            filter_box(ui, &mut tree.filter, "Filter", hint, &mut explorer.shell.wants_filter);
        }
        choice
    });
    line.inner
}
