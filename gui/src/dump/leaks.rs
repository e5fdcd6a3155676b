//! Each finding in full: its evidence, its lines, its path from a root and its fix; and accepting it.

use std::path::PathBuf;

use egui::{Key, RichText, ScrollArea, TextEdit, Ui};
use heapglass::browse::{Card, investigation};
use heapglass::java::Subject;
use heapglass::leaks::Kind;

use super::explorer::Explorer;
use crate::intent::Intent;
use crate::intent::view::View;
use crate::jobs::Task;
use crate::kit::{self, finding, text, tracks};
use crate::shell::Request;
use crate::theme::{self, BODY, colors};

const USUAL_ACCEPT_FILE: &str = "leaks.toml";

/// What the user has typed to accept a finding.
#[derive(Debug)]
struct Acceptance {
    /// The finding's number.
    number: usize,
    reason: String,
    file: String,
}

#[derive(Debug, Default)]
pub struct Leaks {
    acceptance: Option<Acceptance>,
    /// Gives the file that was written.
    writing: Option<Task<PathBuf>>,
}

impl Leaks {
    /// `focus` is the subject of the finding to scroll to.
    pub fn show(&mut self, ui: &mut Ui, focus: Option<Subject>, explorer: &mut Explorer<'_>) {
        match Task::finished(&mut self.writing) {
            Some(Ok(file)) => {
                explorer.shell.requests.push(Request::Tell(Ok(format!("Accepted, in {}.", file.display()))));
                explorer.shell.investigation.accept_file = Some(file);
                explorer.shell.acceptances += 1;
                self.acceptance = None;
            }
            Some(Err(cause)) => explorer.shell.requests.push(Request::Tell(Err(cause))),
            None => {}
        }
        let cards = &explorer.verdict.cards;
        ScrollArea::vertical().auto_shrink(false).content_margin(kit::PAGE_MARGIN).show(ui, |ui| {
            ui.heading("Leaks");
            if cards.is_empty() {
                all_clear(ui, explorer);
                kit::subheading(ui, "What was looked for");
                for rule in Kind::ALL.map(Kind::rule) {
                    kit::titled(ui, rule.id, 150.0, |ui| _ = ui.label(rule.description));
                }
            }
            for (number, card) in cards.iter().enumerate() {
                let shown = ui.push_id(number, |ui| {
                    kit::toned_card(ui, finding::tone(ui, card), |ui| self.finding(ui, number, explorer))
                });
                if focus.is_some() && focus == card.subject {
                    ui.scroll_to_rect(
                        shown.inner.rect.expand(if number == 0 { 60.0 } else { 8.0 }),
                        Some(egui::Align::Min),
                    );
                }
                ui.add_space(4.0);
            }
        });
    }

    fn finding(&mut self, ui: &mut Ui, number: usize, explorer: &mut Explorer<'_>) {
        let card = &explorer.verdict.cards[number];
        let mut is_begun = false;
        finding::headline(ui, card, &mut |link, subject| explorer.link(link, subject), |ui| {
            is_begun = card.accepted.is_none() && ui.link("Accept…").clicked();
        });
        if is_begun {
            let known = &explorer.shell.investigation;
            let usual = known.source_folder.clone().unwrap_or_default().join(USUAL_ACCEPT_FILE);
            let file = known.accept_file.clone().unwrap_or(usual);
            let file = std::path::absolute(&file).unwrap_or(file).display().to_string();
            self.acceptance = Some(Acceptance { number, reason: String::new(), file });
        }
        if self.acceptance.as_ref().is_some_and(|acceptance| acceptance.number == number) {
            self.ask_for_reason(ui, is_begun, explorer);
        }
        details(ui, card, card.shared_hops, explorer);
    }

    fn ask_for_reason(&mut self, ui: &mut Ui, is_begun: bool, explorer: &Explorer<'_>) {
        let Some(Acceptance { number, reason, file }) = &mut self.acceptance else { return };
        let mut is_asked = false;
        let fields = [("Why it is acceptable", &mut *reason, is_begun), ("File for the gate", &mut *file, false)];
        for (title, typed, takes_keyboard) in fields {
            kit::titled(ui, title, 130.0, |ui| {
                let editor = TextEdit::singleline(typed).desired_width(f32::INFINITY).margin(kit::FIELD_MARGIN);
                let editor = ui.add(editor).accessible_name(title);
                if takes_keyboard {
                    editor.request_focus();
                }
                is_asked |= editor.lost_focus() && ui.input(|input| input.key_pressed(Key::Enter));
            });
        }
        let is_whole = !reason.trim().is_empty() && !file.trim().is_empty() && self.writing.is_none();
        let buttons = ui.horizontal(|ui| {
            is_asked |= ui.add_enabled_ui(is_whole, |ui| kit::primary_button(ui, "Accept it")).inner.clicked();
            ui.button("Cancel").clicked()
        });
        if is_asked && is_whole {
            let finding = explorer.verdict.analysis.found.findings[*number].clone();
            let file = kit::typed_path(file);
            let reason = reason.trim().to_owned();
            self.writing = Some(explorer.shell.jobs.start("Accepting", move |_| {
                investigation::accept(&file, &finding, &reason)?;
                Ok(file)
            }));
        } else if buttons.inner || kit::escape_pressed(ui) {
            self.acceptance = None;
        }
    }
}

/// All of a card below its headline. The first `shared_hops` of its path are further up already.
pub fn details(ui: &mut Ui, card: &Card, shared_hops: usize, explorer: &mut Explorer<'_>) {
    if !card.evidence.is_empty() {
        kit::subheading(ui, "Evidence");
        finding::evidence(ui, card, &mut |link, subject| explorer.link(link, subject));
    }
    if !card.code.is_empty() {
        kit::subheading(ui, "In the code");
        finding::code(ui, &card.code);
    }
    if let Some(chart) = &card.growth {
        ui.add_space(8.0);
        tracks::still(ui, chart, 90.0);
    }
    if !card.chain.hops.is_empty() {
        kit::subheading(ui, "Why it stays alive");
        explorer.chain(ui, &card.chain, shared_hops);
        kit::copy_link(ui, "Copy the path", || card.chain.text());
    }
    if !card.fix.0.is_empty() {
        kit::subheading(ui, "Fix");
        text::sentence(ui, &card.fix, BODY);
    }
}

pub fn all_clear(ui: &mut Ui, explorer: &mut Explorer<'_>) {
    let (tone, words) = if explorer.dump.heap().is_complete() {
        (colors(ui).good, "None of the known kinds of leak is in this dump.")
    } else {
        (colors(ui).warn, "None of the known kinds of leak is in what could be read.")
    };
    kit::toned_card(ui, tone, |ui| {
        ui.label(RichText::new(words).font(theme::regular(15.0)));
        if explorer.verdict.growth.is_none() {
            ui.weak("A slow leak may still be small. Open a later dump too, and its verdict is on what grew.");
        }
        if ui.link("Why each holder is none").clicked() {
            explorer.request(Intent::Go(View::Holders, None));
        }
    });
}
