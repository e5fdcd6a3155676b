//! All holders with their verdicts, and below them the evidence on the one that is selected.

use egui::{Frame, Panel, ScrollArea, Ui};
use heapglass::browse::Verdict;

use super::explorer::Explorer;
use super::{leaks, list};
use crate::export::Export;
use crate::kit::table::Fit;
use crate::kit::tree::Tree;
use crate::kit::{self, finding};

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
            let panel =
                Panel::bottom("holder").frame(Frame::new()).resizable(true).default_size(ui.available_height() / 2.0);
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
