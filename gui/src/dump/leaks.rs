//! Each finding in full: its evidence, its path from a root, and its fix.

use egui::{RichText, ScrollArea, Ui};
use heapglass::browse::{Card, Dump};
use heapglass::java::Subject;
use heapglass::leaks::Kind;

use super::explorer::Explorer;
use crate::kit::{self, finding, text};
use crate::theme::{self, BODY, colors};

/// The object that a finding is about.
pub fn subject(card: &Card) -> Option<Subject> {
    card.chain.hops.last().map(|hop| hop.subject)
}

/// `focus` is the subject of the finding to scroll to.
pub fn show(ui: &mut Ui, focus: Option<Subject>, explorer: &mut Explorer<'_>) {
    let cards = &explorer.dump.verdict.cards;
    ScrollArea::vertical().auto_shrink(false).content_margin(kit::PAGE_MARGIN).show(ui, |ui| {
        ui.heading("Leaks");
        if cards.is_empty() {
            all_clear(ui, explorer.dump);
            kit::subheading(ui, "What was looked for");
            for rule in Kind::ALL.map(Kind::rule) {
                kit::titled(ui, rule.id, 150.0, |ui| _ = ui.label(rule.description));
            }
        }
        for (number, card) in cards.iter().enumerate() {
            let shown = kit::toned_card(ui, finding::tone(ui, card), |ui| in_full(ui, card, explorer));
            if focus.is_some() && focus == subject(card) {
                ui.scroll_to_rect(shown.rect.expand(if number == 0 { 60.0 } else { 8.0 }), Some(egui::Align::Min));
            }
            ui.add_space(4.0);
        }
    });
}

fn in_full(ui: &mut Ui, card: &Card, explorer: &mut Explorer<'_>) {
    finding::headline(ui, card, &mut |link, subject| explorer.link(link, subject), |_| {});
    if !card.evidence.is_empty() {
        kit::subheading(ui, "Evidence");
        finding::evidence(ui, card, &mut |link, subject| explorer.link(link, subject));
    }
    if !card.chain.hops.is_empty() {
        kit::subheading(ui, "Why it stays alive");
        explorer.chain(ui, &card.chain, card.shared_hops);
        kit::copy_link(ui, "Copy the path", || card.chain.text());
    }
    kit::subheading(ui, "Fix");
    text::sentence(ui, &card.fix, BODY);
}

pub fn all_clear(ui: &mut Ui, dump: &Dump) {
    let (tone, words) = if dump.heap().is_complete() {
        (colors(ui).good, "None of the known kinds of leak is in this dump.")
    } else {
        (colors(ui).warn, "None of the known kinds of leak is in what could be read.")
    };
    kit::toned_card(ui, tone, |ui| {
        ui.label(RichText::new(words).font(theme::regular(15.0)));
        ui.weak("A slow leak may still be small. Open a later dump too, and Compare shows what grew.");
    });
}
