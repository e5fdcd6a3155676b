//! One box for all: classes, addresses, static fields, views and commands.

use egui::{Button, Key, Modifiers, TextEdit, Ui, vec2};
use heapglass::browse::{Match, search};

use crate::command::Command;
use crate::document::Document;
use crate::dump;
use crate::intent::Intent;
use crate::jobs::Derived;
use crate::kit::{self, text};
use crate::shell::{Request, Shell};
use crate::tab::{Content, Tab};

const SHOWN: usize = 12;
const WIDTH: f32 = 600.0;

#[derive(Debug, Default)]
pub struct Palette {
    text: String,
    cursor: usize,
    matches: Derived<String, Vec<Match>>,
    /// Enter was pressed before the matches for the text were there.
    is_confirmed: bool,
}

/// A line of the palette: its words, its keys, and what it does.
struct Offer(String, String, Request);

impl Palette {
    /// Returns whether it stays open.
    pub fn show(&mut self, ui: &mut Ui, tab: &Tab, shell: &mut Shell) -> bool {
        ui.set_width(WIDTH);
        let [up, down, enter] = [Key::ArrowUp, Key::ArrowDown, Key::Enter]
            .map(|key| ui.input_mut(|it| it.consume_key(Modifiers::NONE, key)));
        let dump = if let Content::Dump(tab) = &tab.content { Some(tab.dump()) } else { None };
        let hint = if dump.is_some() { "A class, an address, Class.staticField or a command" } else { "A command" };
        let field = TextEdit::singleline(&mut self.text).hint_text(hint).desired_width(f32::INFINITY);
        let field = ui.add(field.margin(kit::FIELD_MARGIN)).accessible_name("Go to");
        field.request_focus();
        if let Some(dump) = &dump {
            let text = self.text.clone();
            self.matches.follow(&self.text, || {
                dump::ask(dump, None, &shell.jobs, "Searching", move |java, _| Ok(search(java, &text, SHOWN)))
            });
        }

        let offers = self.offers(ui, tab);
        let cursor = if field.changed() { 0 } else { self.cursor + usize::from(down) };
        self.cursor = cursor.saturating_sub(usize::from(up)).min(offers.len().saturating_sub(1));
        let is_current = dump.is_none() || self.matches.is_for(&self.text);
        self.is_confirmed |= enter;
        let is_confirmed = is_current && std::mem::take(&mut self.is_confirmed);
        if offers.is_empty() && is_current {
            ui.weak(self.matches.failure().unwrap_or("No class, address or command matches."));
        }
        ui.spacing_mut().item_spacing.y = 1.0;
        for (number, Offer(label, keys, request)) in offers.into_iter().enumerate() {
            let words = text::name_line(ui, &label, WIDTH - 130.0, ui.visuals().text_color());
            let button =
                Button::selectable(number == self.cursor, words).shortcut_text(keys).min_size(vec2(WIDTH, 26.0));
            if ui.add(button.sense(egui::Sense::CLICK)).clicked() || (is_confirmed && number == self.cursor) {
                shell.requests.push(request);
                return false;
            }
        }
        true
    }

    fn offers(&self, ui: &Ui, tab: &Tab) -> Vec<Offer> {
        let wanted = self.text.trim().to_lowercase();
        let views =
            tab.document().into_iter().flat_map(Document::views).zip(0..).map(|(name, at)| (*name, Command::View(at)));
        let commands = Command::all().filter(|&it| it != Command::Palette && tab.allows(it)).map(|it| (it.label(), it));
        let commands = views.chain(commands).filter(|(label, _)| label.to_lowercase().contains(&wanted));
        let (exact, others): (Vec<_>, Vec<_>) = commands.partition(|(label, _)| label.to_lowercase() == wanted);
        let command =
            |(label, command): (&str, Command)| Offer(label.to_owned(), command.keys(ui.ctx()), Request::Run(command));
        let found = self.matches.value().into_iter().flatten().take(SHOWN - others.len().min(3) - exact.len());
        let found = found.map(|it| Offer(it.label.clone(), String::new(), Request::InDump(Intent::Open(it.subject))));
        exact.into_iter().map(command).chain(found).chain(others.into_iter().map(command)).take(SHOWN).collect()
    }
}
