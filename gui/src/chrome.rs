//! What stands around every tab: the top bar, the banner and the status bar.

use std::sync::Arc;

use egui::{Align, Align2, Button, Frame, Layout, Margin, Panel, RichText, ScrollArea, Stroke, Ui, vec2};
use heapglass::browse::Sentence;
use heapglass::heap::Progress;

use crate::command::Command;
use crate::jobs::{Jobs, Outcome, Watch};
use crate::kit::icons::{self, Icon};
use crate::kit::{self, text};
use crate::shell::{Request, Shell};
use crate::source::Source;
use crate::tab::{Content, Tab};
use crate::theme::{self, SMALL, colors};

/// A longer name is cut in the middle, since files often differ only at their ends.
const TAB_LETTERS: usize = 30;

pub fn top_bar(ui: &mut Ui, tabs: &[Tab], current: usize, shell: &mut Shell) {
    let frame = Frame::new().fill(colors(ui).page).inner_margin(Margin::symmetric(8, 6));
    Panel::top("top bar").frame(frame).show(ui, |ui| {
        ui.spacing_mut().item_spacing.x = 4.0;
        let tab = &tabs[current];
        ui.horizontal(|ui| {
            let menu = icons::button(ui, Icon::Menu, "Menu");
            egui::Popup::menu(&menu).show(|ui| self::menu(ui, tab, shell));
            for (icon, command) in [(Icon::Left, Command::Back), (Icon::Right, Command::Forward)] {
                let button =
                    ui.add_enabled_ui(tab.allows(command), |ui| icons::button(ui, icon, command.label())).inner;
                shell.run_if(&button, command);
            }
            let search_width = 250.0;
            ScrollArea::horizontal().max_width(ui.available_width() - search_width - 8.0).show(ui, |ui| {
                for (number, tab) in tabs.iter().enumerate() {
                    handle(ui, tab, number, number == current, shell);
                }
                shell.run_if(&icons::button(ui, Icon::Plus, Command::NewTab.label()), Command::NewTab);
            });
            ui.with_layout(Layout::right_to_left(Align::Center), |ui| {
                let hint =
                    if matches!(tab.content, Content::Dump(_)) { "Go to a class or address" } else { "Find a command" };
                let button = Button::new(RichText::new(hint).weak()).shortcut_text(Command::Palette.keys(ui.ctx()));
                shell.run_if(&ui.add(button.min_size(vec2(search_width, 26.0))), Command::Palette);
            });
        });
    });
}

fn menu(ui: &mut Ui, tab: &Tab, shell: &mut Shell) {
    ui.set_min_width(290.0);
    ui.spacing_mut().item_spacing.y = 0.0;
    for (number, group) in Command::GROUPS.into_iter().enumerate() {
        if number > 0 {
            ui.separator();
        }
        for &command in group {
            let button = Button::new(command.label()).shortcut_text(command.keys(ui.ctx()));
            shell.run_if(&ui.add_enabled(tab.allows(command), button), command);
        }
    }
}

fn handle(ui: &mut Ui, tab: &Tab, number: usize, is_current: bool, shell: &mut Shell) {
    let colors = colors(ui);
    let frame = Frame::new().corner_radius(theme::RADIUS).inner_margin(Margin { left: 10, ..Margin::ZERO });
    let frame =
        if is_current { frame.fill(colors.card).stroke((1.0, colors.line)) } else { frame.stroke((1.0, colors.page)) };
    let handle = frame.show(ui, |ui| {
        let color = match tab.content {
            Content::Failed(_) => colors.bad,
            _ if is_current => colors.text,
            _ => colors.quiet,
        };
        let name = text::cut_in_middle(&tab.name(), TAB_LETTERS);
        let button = ui.add(Button::new(RichText::new(&name).color(color)).frame(false));
        let button = button.on_hover_text(text::safe(&tab.source.as_ref().map_or(name.clone(), Source::location)));
        kit::focus_ring(ui, &button);
        if button.clicked() {
            shell.requests.push(Request::ShowTab(number));
        }
        if icons::button(ui, Icon::Cross, &format!("Close {name}")).clicked() || button.middle_clicked() {
            shell.requests.push(Request::CloseTab(number));
        }
    });
    if is_current {
        // Scroll to a tab only when it becomes current, so that the user can still scroll the strip.
        let key = egui::Id::unique("tab in sight");
        if ui.data(|data| data.get_temp(key)) != Some((number, tab.name())) {
            ui.data_mut(|data| data.insert_temp(key, (number, tab.name())));
            handle.response.scroll_to_me(None);
        }
    }
}

pub fn banner(ui: &mut Ui, warnings: &[String]) {
    if warnings.is_empty() {
        return;
    }
    let colors = colors(ui);
    let frame = Frame::new().fill(colors.wash(colors.warn, 0.18)).inner_margin(Margin::symmetric(16, 8));
    Panel::top("banner").frame(frame).show(ui, |ui| {
        for warning in warnings.iter().take(4) {
            text::sentence(ui, &Sentence::from(warning.as_str()), theme::BODY);
        }
    });
}

pub fn status_bar(ui: &mut Ui, tab: &Tab, notice: Option<&Outcome<String>>, shell: &mut Shell) {
    let colors = colors(ui);
    let frame = Frame::new().fill(colors.page).inner_margin(Margin::symmetric(12, 0));
    Panel::bottom("status bar").frame(frame).exact_size(26.0).show(ui, |ui| {
        ui.style_mut().override_font_id = Some(theme::regular(SMALL));
        ui.with_layout(Layout::right_to_left(Align::Center), |ui| {
            shell.run_if(&ui.link("Shortcuts"), Command::Help);
            let is_seen = |job: &&Arc<Watch>| {
                job.state().0 != Jobs::UNSEEN && !job.is_cancelled() && job.started.elapsed() >= Jobs::TICK / 2
            };
            if let Some((phase, part)) = shell.jobs.running().iter().find(is_seen).map(|job| job.state()) {
                if let Some(part) = part {
                    kit::share_bar(ui, part.into(), 80.0, colors.accent);
                }
                ui.label(format!("{phase}…"));
            }
            let (words, color) = match notice {
                Some(Ok(words)) => (words.clone(), colors.good),
                Some(Err(words)) => (words.clone(), colors.bad),
                None => (tab.source.as_ref().map_or_default(Source::location), colors.quiet),
            };
            ui.with_layout(Layout::left_to_right(Align::Center), |ui| {
                ui.add(egui::Label::new(RichText::new(text::safe(&words)).color(color)).truncate());
            });
        });
    });
}

/// Covers the window while a file is held over it.
pub fn drop_target(ui: &Ui) {
    if ui.input(|input| input.raw.hovered_files.is_empty()) {
        return;
    }
    let colors = colors(ui);
    let rect = ui.ctx().content_rect().shrink(16.0);
    let painter = ui.ctx().layer_painter(egui::LayerId::new(egui::Order::Foreground, egui::Id::unique("drop target")));
    painter.rect(
        rect,
        12,
        colors.selected.gamma_multiply(0.94),
        Stroke::new(2.0, colors.accent),
        egui::StrokeKind::Inside,
    );
    painter.text(rect.center(), Align2::CENTER_CENTER, "Drop to open", theme::strong(24.0), colors.accent);
}
