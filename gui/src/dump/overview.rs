//! The first page on a dump: the verdict, the biggest retainers, a treemap and the facts.

use egui::{RichText, ScrollArea, Ui};
use heapglass::browse::Dump;
use heapglass::report::Value::{Bytes, Count};

use super::explorer::Explorer;
use super::leaks;
use super::treemap::Treemap;
use crate::intent::Intent;
use crate::intent::view::View;
use crate::kit::table::Fit;
use crate::kit::tree::Tree;
use crate::kit::{self, finding};
use crate::theme::colors;

/// More findings than this would push all else out of sight; Leaks has them all.
const SHOWN_FINDINGS: usize = 6;

#[derive(Debug)]
pub struct Overview {
    treemap: Treemap,
    tables: Vec<Tree>,
}

impl Overview {
    pub fn new(dump: &Dump) -> Self {
        Self { treemap: Treemap::default(), tables: dump.verdict.tables.iter().cloned().map(Tree::new).collect() }
    }

    pub fn show(&mut self, ui: &mut Ui, explorer: &mut Explorer<'_>) {
        ScrollArea::vertical().auto_shrink(false).content_margin(kit::PAGE_MARGIN).show(ui, |ui| {
            headline(ui, explorer.dump);
            findings(ui, explorer);
            kit::subheading(ui, "Where the memory is");
            self.treemap.show_map(ui, &Vec::new(), Some(220.0), explorer);
            for tree in &mut self.tables {
                let title = tree.listing.title.clone();
                kit::subheading(ui, &title);
                explorer.tree(ui, tree, &title, Fit::Inline);
            }
            kit::subheading(ui, "The JVM");
            kit::card(ui, |ui| kit::facts(ui, &explorer.dump.verdict.facts));
        });
    }
}

fn headline(ui: &mut Ui, dump: &Dump) {
    let overview = &dump.verdict.analysis.overview;
    let cards = &dump.verdict.cards;
    let verdict = match cards.iter().filter(|card| card.is_problem).count() {
        0 if !dump.heap().is_complete() => "No leak found in what could be read".to_owned(),
        0 if cards.is_empty() => "No leak found".to_owned(),
        0 if cards.len() == 1 => "One suspect, by its size alone".to_owned(),
        0 => format!("{} suspects, by their size alone", cards.len()),
        1 => "One leak found".to_owned(),
        leaks => format!("{leaks} leaks found"),
    };
    ui.heading(verdict);
    let state = if dump.heap().is_complete() { "live" } else { "recovered" };
    let java = overview.java_version.as_ref().map(|version| format!(", on Java {version}")).unwrap_or_default();
    ui.weak(kit::text::safe(&format!(
        "{} {state} in {} objects{java}",
        Bytes(overview.bytes),
        Count(overview.objects)
    )));
    if let Some((thread, frame)) = &overview.out_of_memory {
        let frame = frame.as_ref().map(|frame| format!(", at {frame}")).unwrap_or_default();
        let words = kit::text::safe(&format!("OutOfMemoryError was thrown in thread {thread}{frame}"));
        ui.label(RichText::new(words).color(colors(ui).bad));
    }
    ui.add_space(6.0);
}

fn findings(ui: &mut Ui, explorer: &mut Explorer<'_>) {
    let cards = &explorer.dump.verdict.cards;
    if cards.is_empty() {
        leaks::all_clear(ui, explorer.dump);
    }
    for card in cards.iter().take(SHOWN_FINDINGS) {
        let mut is_wanted = false;
        kit::toned_card(ui, finding::tone(ui, card), |ui| {
            finding::headline(ui, card, &mut |link, subject| explorer.link(link, subject), |ui| {
                is_wanted = ui.link("Evidence").clicked();
            });
        });
        if is_wanted {
            explorer.request(Intent::Go(View::Leaks, leaks::subject(card)));
        }
    }
    if cards.len() > SHOWN_FINDINGS && ui.link(format!("All {} findings", cards.len())).clicked() {
        explorer.request(Intent::Go(View::Leaks, None));
    }
}
