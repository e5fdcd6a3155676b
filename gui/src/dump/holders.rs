//! All holders with their verdicts, and below them the evidence on the one that is selected.

use egui::{Frame, Panel, ScrollArea, Ui};
use heapglass::browse::Verdict;

use super::explorer::Explorer;
use super::{leaks, list};
use crate::export::Export;
use crate::kit::table::Fit;
use crate::kit::tree::Tree;
use crate::kit::{self, finding};

/// The heading, the filter and a few rows.
const LEAST_LIST_HEIGHT: f32 = 260.0;

#[derive(Debug)]
pub struct Holders(Tree);

impl Holders {
    pub fn new(verdict: &Verdict) -> Self {
        Self(Tree::new(verdict.holders.clone()))
    }

    pub fn show(&mut self, ui: &mut Ui, explorer: &mut Explorer<'_>) {
        let verdict = explorer.verdict;
        let selected = self.0.number_of_cursor().unwrap_or(0);
        if let Some(card) = verdict.holder_cards.get(selected) {
            let room = ui.available_height();
            let panel = Panel::bottom("holder").frame(Frame::new()).resizable(true);
            let panel = panel.default_size(room / 2.0).max_size((room - LEAST_LIST_HEIGHT).max(room / 3.0));
            panel.show(ui, |ui| {
                ScrollArea::vertical().id_salt(selected).auto_shrink(false).content_margin(kit::PAGE_MARGIN).show(
                    ui,
                    |ui| {
                        kit::toned_card(ui, finding::tone(ui, card), |ui| {
                            finding::headline(ui, card, &mut |link, subject| explorer.link(link, subject), |_| {});
                            leaks::details(ui, card, 0, explorer);
                        });
                    },
                );
            });
        }
        Frame::new().inner_margin(kit::PAGE_MARGIN).show(ui, |ui| {
            ui.heading("Holders");
            ui.weak("The whole heap, divided among the fields and threads that hold it.");
            list::toolbar(ui, Vec::new(), 0, &mut self.0, explorer);
            explorer.tree(ui, &mut self.0, "Holders", Fit::Main);
        });
    }

    pub fn csv(&self) -> Export {
        self.0.csv("holders")
    }
}
