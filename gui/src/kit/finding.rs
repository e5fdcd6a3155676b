//! A leak or a diagnosis, and the path from a root drawn as a chain.

use egui::{Align, Color32, Layout, Response, RichText, Ui, pos2};
use heapglass::browse::Card;
use heapglass::dump::paths::Chain;
use heapglass::java::Subject;
use heapglass::report::Value;

use super::text;
use crate::theme::{self, BODY, SMALL, colors};

/// Is handed each link, with what it leads to.
pub type Linker<'a> = &'a mut dyn FnMut(&Response, Subject);

pub fn tone(ui: &Ui, card: &Card) -> Color32 {
    if card.is_problem { colors(ui).bad } else { colors(ui).warn }
}

/// The kind, the share and the one sentence. `action` goes at the right of the first line.
pub fn headline(ui: &mut Ui, card: &Card, link: Linker<'_>, action: impl FnOnce(&mut Ui)) {
    let tone = tone(ui, card);
    ui.spacing_mut().interact_size.y = 16.0;
    ui.horizontal(|ui| {
        ui.label(RichText::new(card.kind).font(theme::strong(BODY)).color(tone));
        ui.weak(&card.qualifier);
        ui.with_layout(Layout::right_to_left(Align::Center), |ui| {
            action(ui);
            if let Some((bytes, share)) = card.weight {
                ui.add_space(8.0);
                ui.label(format!("{} · {}", Value::Bytes(bytes), Value::Share(share)));
                if ui.available_width() > 100.0 {
                    super::share_bar(ui, share, 80.0, tone);
                }
            }
        });
    });
    text::linked_sentence(ui, &card.summary, 15.0, link);
}

pub fn evidence(ui: &mut Ui, card: &Card, link: Linker<'_>) {
    for sentence in &card.evidence {
        ui.horizontal_top(|ui| {
            ui.weak("•");
            ui.vertical(|ui| text::linked_sentence(ui, sentence, BODY, link));
        });
    }
}

/// Draws a path as a line with a dot for each object. The first `shared_hops` are drawn further up already.
/// Gives the local whose frame was clicked.
pub fn chain(ui: &mut Ui, chain: &Chain, shared_hops: usize, link: Linker<'_>) -> Option<Subject> {
    const GUTTER: f32 = 18.0;
    let colors = colors(ui);
    let left = ui.cursor().left() + 5.0;
    let rail = ui.painter().add(egui::Shape::Noop);
    let mut dots = Vec::new();
    let mut frame = None;
    ui.scope(|ui| {
        ui.spacing_mut().item_spacing = egui::vec2(0.0, 2.0);
        ui.spacing_mut().interact_size.y = 14.0;
        if shared_hops > 0 {
            ui.weak("It starts as a path above does, and then:");
        }
        for hop in &chain.hops[shared_hops..] {
            let skipped =
                hop.skipped.map(|steps| format!("{} more steps, then ", Value::Count(steps))).unwrap_or_default();
            let reference = hop.reference.as_ref().map_or(format!("root: {}", chain.root), |it| skipped + it);
            ui.horizontal(|ui| {
                ui.add_space(GUTTER);
                let color = if hop.is_local { colors.accent } else { colors.quiet };
                let words = text::line(ui, &reference, theme::regular(SMALL), color, ui.available_width());
                if !hop.is_local {
                    ui.label(words);
                } else if ui.link(words).on_hover_text("Show this frame in Threads").clicked() {
                    frame = Some(hop.subject);
                }
            });
            ui.horizontal(|ui| {
                ui.add_space(GUTTER);
                let name = text::name_link(ui, &hop.label, ui.available_width() - 70.0);
                link(&name, hop.subject);
                dots.push(pos2(left, name.rect.center().y));
                ui.with_layout(Layout::right_to_left(Align::Center), |ui| {
                    super::caption(ui, &Value::Bytes(hop.retained_bytes).to_string()).on_hover_text("Retained");
                });
            });
            ui.add_space(3.0);
        }
    });
    let (&first, &last) = dots.first().zip(dots.last())?;
    ui.painter().set(rail, egui::Shape::line_segment([first, last], (1.5, colors.wash(colors.quiet, 0.5))));
    for dot in dots {
        ui.painter().circle(dot, 3.5, if dot == last { colors.accent } else { colors.card }, (1.5, colors.accent));
    }
    frame
}
