//! This dump against another that is open.

use std::sync::Arc;

use egui::{Frame, Ui};
use heapglass::browse::Comparison;
use heapglass::report::{Fact, shown};

use super::explorer::{Explorer, Peer};
use super::list::toolbar;
use crate::command::Command;
use crate::export::Export;
use crate::jobs::Derived;
use crate::kit::table::Fit;
use crate::kit::tree::Tree;
use crate::kit::{self, text};
use crate::theme::colors;

const TABLES: [&str; 2] = ["Holders", "Classes"];

#[derive(Debug)]
struct Compared {
    is_one_program: bool,
    facts: Vec<Fact>,
    trees: [Tree; 2],
}

#[derive(Debug, Default)]
pub struct Compare {
    other: Option<egui::Id>,
    table: usize,
    is_cancelled: bool,
    compared: Derived<egui::Id, Compared>,
}

impl Compare {
    pub fn show(&mut self, ui: &mut Ui, explorer: &mut Explorer<'_>) {
        let peers = explorer.peers;
        Frame::new().inner_margin(kit::PAGE_MARGIN).show(ui, |ui| {
            ui.heading("Compare");
            let Some(other) = peers.iter().find(|peer| Some(peer.id) == self.other).or(peers.first()) else {
                kit::empty_state(
                    ui,
                    "No other dump is open.",
                    "Open an earlier or a later dump of the same program, and this shows what grew.",
                );
                ui.vertical_centered(|ui| {
                    explorer.shell.run_if(&kit::primary_button(ui, "Open another dump…"), Command::Open);
                });
                return;
            };
            if self.compared.value().is_some() && !self.compared.is_for(&other.id) {
                // Drop the old figures, or they would show under the name of the newly chosen dump.
                explorer.shell.jobs.discard(std::mem::take(&mut self.compared));
            }
            self.choice(ui, peers, other, other.dump.millis() <= explorer.dump.millis());
            if !self.follow(ui, other, explorer) {
                return;
            }
            let Some(compared) = kit::ready(ui, &mut self.compared) else { return };
            if !compared.is_one_program {
                ui.colored_label(colors(ui).warn, "By their classes, these dumps are of different programs.");
            }
            kit::card(ui, |ui| {
                ui.horizontal(|ui| {
                    ui.spacing_mut().item_spacing.x = 28.0;
                    for (title, value) in shown(&compared.facts) {
                        kit::figure(ui, title, |ui| ui.label(value.to_string()));
                    }
                });
            });
            if let Some(table) = toolbar(ui, TABLES.into(), self.table, &mut compared.trees[self.table], explorer) {
                self.table = table;
            }
            explorer.tree(ui, &mut compared.trees[self.table], TABLES[self.table], Fit::Main);
        });
    }

    /// Starts on the comparison, and shows how far it is. Returns whether there is none to wait for.
    fn follow(&mut self, ui: &mut Ui, other: &Peer, explorer: &Explorer<'_>) -> bool {
        if self.is_cancelled {
            ui.weak("The comparison was cancelled.");
            self.is_cancelled = !kit::primary_button(ui, "Compare them").clicked();
            return false;
        }
        self.compared.follow(&other.id, || {
            let own = Arc::clone(explorer.dump);
            let other = Arc::clone(&other.dump);
            explorer.shell.jobs.start("Comparing", move |progress| {
                let Comparison { facts, holders, classes } = Comparison::of(&own, &other, progress)?;
                Ok(Compared { is_one_program: own.is_like(&other), facts, trees: [holders, classes].map(Tree::new) })
            })
        });
        let Some(watch) = self.compared.watch() else { return true };
        if kit::progress(ui, "Comparing", watch) {
            self.is_cancelled = true;
            self.compared = Derived::default();
        }
        false
    }

    fn choice(&mut self, ui: &mut Ui, peers: &[Peer], other: &Peer, is_other_earlier: bool) {
        ui.horizontal(|ui| {
            let label = ui.weak(if is_other_earlier {
                "What changed since the earlier"
            } else {
                "What changed until the later"
            });
            let name = |peer: &Peer| text::cut_in_middle(&peer.dump.name, 36);
            let choice = egui::ComboBox::from_id_salt("other dump").selected_text(name(other)).show_ui(ui, |ui| {
                for peer in peers {
                    ui.selectable_value(&mut self.other, Some(peer.id), name(peer));
                }
            });
            choice.response.labelled_by(label.id).accessible_name("The other dump");
        });
    }

    pub fn csv(&self) -> Option<Export> {
        Some(self.compared.value()?.trees[self.table].csv(TABLES[self.table]))
    }
}
