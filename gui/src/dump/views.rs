//! The choice of a dump's views: a list at the side or, in a narrow window, a menu at the top.

use egui::{Align, Button, ComboBox, Frame, Layout, Margin, Panel, RichText, ScrollArea, Stroke, Ui, vec2};

use super::explorer::Explorer;
use crate::command::Command;
use crate::intent::view::{NAMES, View};
use crate::kit;
use crate::theme::{self, colors};

const LIST_WIDTH: f32 = 148.0;
/// What a view and the inspector need, side by side.
const LEAST_WIDTH_BESIDE: f32 = 800.0;
const SAVE_BUTTONS_HEIGHT: f32 = 62.0;

pub fn show(ui: &mut Ui, current: &View, explorer: &mut Explorer<'_>) {
    let frame = Frame::new().fill(colors(ui).page);
    if explorer.shell.shows_side_panel && ui.available_width() < LIST_WIDTH + LEAST_WIDTH_BESIDE {
        let panel = Panel::top("menu of views").frame(frame.inner_margin(Margin::symmetric(16, 4)));
        panel.show(ui, |ui| ui.horizontal(|ui| menu(ui, current, explorer)));
        return;
    }
    let panel = Panel::left("views").frame(frame.inner_margin(Margin::symmetric(8, 10)));
    panel.exact_size(LIST_WIDTH).resizable(false).show(ui, |ui| {
        let room = ScrollArea::vertical().max_height(ui.available_height() - SAVE_BUTTONS_HEIGHT);
        room.show(ui, |ui| list(ui, current, explorer));
        ui.with_layout(Layout::bottom_up(Align::Center).with_cross_justify(true), |ui| save_buttons(ui, explorer));
    });
}

fn menu(ui: &mut Ui, current: &View, explorer: &mut Explorer<'_>) {
    let choice = ComboBox::from_id_salt("view").selected_text(NAMES[current.number()]).width(LIST_WIDTH).height(420.0);
    choice.show_ui(ui, |ui| list(ui, current, explorer)).response.accessible_name("The view");
    save_buttons(ui, explorer);
}

fn list(ui: &mut Ui, current: &View, explorer: &mut Explorer<'_>) {
    let colors = colors(ui);
    let cards = &explorer.verdict.cards;
    ui.spacing_mut().item_spacing.y = 2.0;
    for (number, name) in NAMES.into_iter().enumerate() {
        let is_current = current.number() == number;
        let words = RichText::new(name).color(if is_current { colors.accent } else { colors.text });
        let badge = cards.first().filter(|_| number == View::Leaks.number()).map(|first| {
            RichText::new(cards.len().to_string())
                .font(theme::strong(theme::SMALL))
                .color(kit::finding::tone(ui, first))
        });
        let button = Button::selectable(is_current, words).right_text(badge.unwrap_or_default()).stroke(Stroke::NONE);
        let button = ui.add(button.min_size(vec2(ui.available_width(), 28.0))).accessible_name(name);
        kit::focus_ring(ui, &button);
        explorer.shell.run_if(&button.on_hover_text(Command::View(number).keys(ui.ctx())), Command::View(number));
    }
}

fn save_buttons(ui: &mut Ui, explorer: &mut Explorer<'_>) {
    ui.spacing_mut().item_spacing.y = 6.0;
    explorer.shell.run_if(&ui.button("Save report…"), Command::SaveHtml);
    explorer.shell.run_if(&ui.button("Save as CSV…"), Command::SaveCsv);
}
