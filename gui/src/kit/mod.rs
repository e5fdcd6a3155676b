//! The widgets that every view is made of.

pub mod axes;
pub mod branches;
pub mod finding;
pub mod icons;
mod paths;
pub mod table;
pub mod text;
pub mod tracks;
pub mod tree;

use egui::{
    Align, Button, Color32, Context, Frame, Key, Layout, Margin, Rect, Response, RichText, Sense, StrokeKind, Ui, vec2,
};
use heapglass::report::{Fact, shown};

pub use self::paths::{pick, typed_path};
use crate::jobs::{Derived, Watch};
use crate::theme::{self, RADIUS, SMALL, colors};

pub const FIELD_MARGIN: Margin = Margin::symmetric(8, 4);
/// The room around a view.
pub const PAGE_MARGIN: Margin = Margin::symmetric(16, 12);

pub fn card_frame(ui: &Ui) -> Frame {
    Frame::new().fill(colors(ui).card).stroke((1.0, colors(ui).line)).corner_radius(RADIUS)
}

/// A box as wide as there is room.
pub fn card(ui: &mut Ui, content: impl FnOnce(&mut Ui)) -> Response {
    let card = card_frame(ui).inner_margin(Margin::symmetric(16, 12)).show(ui, |ui| {
        ui.set_width(ui.available_width());
        content(ui);
    });
    card.response
}

/// A card with a coloured edge.
pub fn toned_card(ui: &mut Ui, tone: Color32, content: impl FnOnce(&mut Ui)) -> Response {
    let card = card(ui, content);
    let edge = ui.painter().with_clip_rect(card.rect.with_max_x(card.rect.left() + 4.0));
    edge.rect_filled(card.rect, RADIUS, tone);
    card
}

pub fn subheading(ui: &mut Ui, title: &str) {
    ui.add_space(10.0);
    ui.label(RichText::new(title).font(theme::strong(14.0)));
}

pub fn caption(ui: &mut Ui, words: &str) -> Response {
    ui.label(RichText::new(words).font(theme::regular(SMALL)).weak())
}

pub fn primary_button(ui: &mut Ui, label: &str) -> Response {
    let button = ui.add(
        Button::new(RichText::new(label).color(colors(ui).card))
            .fill(colors(ui).accent)
            .stroke((1.0, colors(ui).accent)),
    );
    focus_ring(ui, &button);
    button
}

pub fn copy_link(ui: &mut Ui, label: &str, text: impl FnOnce() -> String) -> Response {
    let link = ui.link(RichText::new(label).font(theme::regular(SMALL)));
    if link.clicked() {
        ui.ctx().copy_text(text());
    }
    link
}

/// Buttons of which one is chosen. Gives the one that was clicked.
pub fn switch<'a>(ui: &mut Ui, labels: impl IntoIterator<Item = &'a str>, chosen: usize) -> Option<usize> {
    let gap = std::mem::replace(&mut ui.spacing_mut().item_spacing.x, 2.0);
    let mut clicked = None;
    for (number, label) in labels.into_iter().enumerate() {
        let color = if number == chosen { colors(ui).accent } else { colors(ui).quiet };
        let button = Button::selectable(number == chosen, RichText::new(label).color(color)).stroke(egui::Stroke::NONE);
        let button = ui.add(button.wrap_mode(egui::TextWrapMode::Extend));
        focus_ring(ui, &button);
        clicked = button.clicked().then_some(number).or(clicked);
    }
    ui.spacing_mut().item_spacing.x = gap;
    ui.add_space(gap);
    clicked
}

/// A part of a whole, as a widget.
pub fn share_bar(ui: &mut Ui, share: f64, width: f32, color: Color32) {
    let (rect, _) = ui.allocate_exact_size(vec2(width, 6.0), Sense::hover());
    paint_share(ui, rect, share, color);
}

fn paint_share(ui: &Ui, rect: Rect, share: f64, color: Color32) {
    ui.painter().rect_filled(rect, 3, colors(ui).line.gamma_multiply(0.7));
    let width = rect.width() * share.clamp(0.0, 1.0) as f32;
    if width >= 0.25 {
        ui.painter().rect_filled(rect.with_max_x(rect.left() + width.max(1.5)), 3, color);
    }
}

/// A figure under its title.
pub fn figure<R>(ui: &mut Ui, title: &str, value: impl FnOnce(&mut Ui) -> R) -> R {
    let column = ui.vertical(|ui| {
        ui.spacing_mut().item_spacing.y = 1.0;
        ui.style_mut().wrap_mode = Some(egui::TextWrapMode::Extend);
        caption(ui, title);
        ui.style_mut().override_font_id = Some(theme::strong(16.0));
        value(ui)
    });
    column.inner
}

/// A column of fixed width within a line.
pub fn column(ui: &mut Ui, width: f32, content: impl FnOnce(&mut Ui)) {
    ui.vertical(|ui| {
        ui.set_width(width);
        content(ui);
    });
}

/// A line that starts with a title of fixed width.
pub fn titled(ui: &mut Ui, title: &str, width: f32, content: impl FnOnce(&mut Ui)) {
    ui.horizontal_top(|ui| {
        column(ui, width, |ui| _ = ui.weak(title));
        ui.vertical(content);
    });
}

pub fn facts(ui: &mut Ui, facts: &[Fact]) {
    for (title, value) in shown(facts) {
        titled(ui, title, 130.0, |ui| {
            ui.add(egui::Label::new(text::safe(&value.to_string())).selectable(true).wrap());
        });
    }
}

/// Says why there is nothing here, and what to do about it.
pub fn empty_state(ui: &mut Ui, title: &str, remedy: &str) {
    ui.vertical_centered(|ui| {
        ui.add_space((ui.available_height() * 0.25).clamp(12.0, 120.0));
        ui.label(RichText::new(text::safe(title)).font(theme::strong(14.0)).weak());
        if !remedy.is_empty() {
            ui.weak(remedy);
        }
        ui.add_space(12.0);
    });
}

/// The value, if it is there; otherwise this shows that it is being worked out, or why it failed.
pub fn ready<'a, K: Clone + PartialEq, T>(ui: &mut Ui, derived: &'a mut Derived<K, T>) -> Option<&'a mut T> {
    let is_slow = derived.is_slow();
    match derived.outcome() {
        Some(Ok(value)) => return Some(value),
        Some(Err(cause)) => empty_state(ui, &text::capitalised(cause), ""),
        None if is_slow => empty_state(ui, "Working it out…", ""),
        None => {}
    }
    None
}

/// A card that shows how far a job is. Returns whether the user cancels it.
pub fn progress(ui: &mut Ui, title: &str, watch: &Watch) -> bool {
    let mut is_cancelled = escape_pressed(ui);
    card(ui, |ui| {
        let (phase, part) = watch.state();
        ui.heading(title);
        let percent = part.map_or_default(|part| format!(" {:.0}%", part * 100.0));
        let elapsed = format!("{:.0} s", watch.started.elapsed().as_secs_f32().floor());
        egui::Sides::new().show(ui, |ui| ui.label(format!("{phase}…{percent}")), |ui| ui.weak(elapsed));
        // A phase of unknown length is a full bar in a paler colour.
        let color = if part.is_some() { colors(ui).accent } else { colors(ui).selected };
        share_bar(ui, part.map_or(1.0, f64::from), ui.available_width(), color);
        ui.add_space(6.0);
        is_cancelled |= ui.add(Button::new("Cancel").shortcut_text("Esc")).accessible_name("Cancel").clicked();
    });
    is_cancelled
}

/// Shows a modal dialog. `form` and this both return whether it stays open.
pub fn dialog(context: &Context, form: impl FnOnce(&mut Ui) -> bool) -> bool {
    let id = egui::Id::unique("dialog");
    let area = egui::Modal::default_area(id).anchor(egui::Align2::CENTER_TOP, [0.0, 60.0]).fade_in(false);
    let frame = Frame::popup(&context.global_style()).inner_margin(16).corner_radius(10);
    let modal = egui::Modal::new(id).area(area).frame(frame).show(context, form);
    let stays_open = modal.inner && !modal.should_close();
    if !stays_open {
        context.request_repaint();
    }
    stays_open
}

/// Whether Esc was pressed, and not for a dialog or a menu.
pub fn escape_pressed(ui: &Ui) -> bool {
    let is_covered = ui.memory(|memory| memory.top_modal_layer().is_some()) || egui::Popup::is_any_open(ui.ctx());
    !is_covered && ui.input(|input| input.key_pressed(Key::Escape))
}

/// Gives a widget the keyboard if nothing has it, so that typing always goes somewhere.
pub fn focus_if_free(widget: &Response) {
    let is_free = widget.ctx.memory(|memory| memory.focused().is_none() && memory.allows_interaction(widget.layer_id));
    let is_disturbed = widget.ctx.input(|input| input.pointer.any_down() || input.key_pressed(Key::Tab));
    if is_free && !is_disturbed && widget.enabled() && !egui::Popup::is_any_open(&widget.ctx) {
        widget.request_focus();
    }
}

pub fn focus_ring(ui: &Ui, widget: &Response) {
    if widget.has_focus() {
        ui.painter().rect_stroke(widget.rect, RADIUS, (1.5, colors(ui).accent), StrokeKind::Outside);
    }
}

/// Whether a widget has the keyboard because the user moved it there, and so needs to see that.
pub fn was_tabbed_to(widget: &Response) -> bool {
    widget.focused_via().is_some_and(|direction| direction != egui::FocusDirection::None)
}

/// A colour's sample and its name, in a legend.
pub fn swatch(ui: &mut Ui, size: egui::Vec2, color: Color32, name: &str) {
    ui.add_space(6.0);
    let (rect, _) = ui.allocate_exact_size(size, Sense::hover());
    ui.painter().rect_filled(rect, 3, color);
    caption(ui, &text::safe(name));
}

/// One line of a legend. What does not fit is cut off.
pub fn legend(ui: &mut Ui) -> Ui {
    let (_, rect) = ui.allocate_space(vec2(ui.available_width(), 18.0));
    let mut line = ui.new_child(egui::UiBuilder::new().max_rect(rect).layout(Layout::left_to_right(Align::Center)));
    line.shrink_clip_rect(rect);
    line.spacing_mut().item_spacing.x = 5.0;
    line
}

/// Keeps the arrow keys for a widget while it has the keyboard, and says whether it does.
pub fn takes_arrows(widget: &Response) -> bool {
    let arrows = egui::EventFilter { horizontal_arrows: true, vertical_arrows: true, ..Default::default() };
    widget.ctx.memory_mut(|memory| memory.set_focus_lock_filter(widget.id, arrows));
    if widget.gained_focus() {
        widget.ctx.request_repaint();
    }
    if widget.gained_focus() && was_tabbed_to(widget) {
        widget.scroll_to_me(None);
    }
    // The key that brought the keyboard here, such as Enter in a filter, is not for this widget.
    widget.ctx.memory(|memory| memory.has_focus(widget.id) && memory.had_focus_last_frame(widget.id))
}

/// How much of the room a side panel may take, and leave the view usable.
pub fn widest_side_panel(room: f32) -> f32 {
    (room * 0.6).min(room - 480.0)
}
