//! A leak or a diagnosis, and the path from a root drawn as a chain.

use egui::{Align, Color32, Frame, Label, Layout, Response, RichText, Ui, pos2};
use heapglass::browse::{Card, SourceLine};
use heapglass::dump::paths::Chain;
use heapglass::java::Subject;
use heapglass::report::Value;

use super::text;
use crate::theme::{self, BODY, SMALL, colors};

/// Is handed each link, with what it leads to.
pub type Linker<'a> = &'a mut dyn FnMut(&Response, Subject);

pub fn tone(ui: &Ui, card: &Card) -> Color32 {
    let is_finding = !card.fix.0.is_empty() && card.accepted.is_none();
    match (card.is_problem, is_finding) {
        (true, _) => colors(ui).bad,
        (false, true) => colors(ui).warn,
        (false, false) => colors(ui).quiet,
    }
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
    if let Some(reason) = &card.accepted {
        ui.weak(text::safe(&format!("Accepted: {reason}")));
    }
}

/// Lines of code. The first has the source around it, and each other one on a click.
pub fn code(ui: &mut Ui, lines: &[SourceLine]) {
    for (number, SourceLine { line, excerpt }) in lines.iter().enumerate() {
        let id = ui.scope_id().with(("source", number));
        let mut is_open = ui.data(|data| data.get_temp(id)).unwrap_or(number == 0);
        super::titled(ui, &text::capitalised(line.role.name()), 66.0, |ui| {
            let name = line.to_string();
            if excerpt.as_ref().is_ok_and(Vec::is_empty) {
                ui.add(Label::new(text::name_line(ui, &name, ui.available_width(), colors(ui).text)).selectable(true));
                return;
            }
            is_open ^= text::name_link(ui, &name, ui.available_width()).clicked();
            match excerpt {
                Ok(lines) if is_open => source(ui, lines, line.number),
                Err(cause) if is_open => _ = ui.weak(*cause),
                _ => {}
            }
        });
        ui.data_mut(|data| data.insert_temp(id, is_open));
    }
}

fn source(ui: &mut Ui, lines: &[(u32, String)], marked: Option<u32>) {
    let colors = colors(ui);
    let indent_of = |text: &str| text.len() - text.trim_start_matches(' ').len();
    let indent = lines.iter().filter(|(_, text)| !text.trim().is_empty()).map(|(_, text)| indent_of(text)).min();
    Frame::new().fill(colors.page).corner_radius(theme::RADIUS).inner_margin(6).show(ui, |ui| {
        ui.spacing_mut().item_spacing.y = 0.0;
        for (number, text) in lines {
            let is_marked = Some(*number) == marked;
            let text = text::cut_in_middle(text.get(indent.unwrap_or(0)..).unwrap_or_default(), 400);
            let words = RichText::new(format!("{number:>5}  {text}")).monospace();
            Frame::new().fill(if is_marked { colors.selected } else { colors.page }).inner_margin(1).show(ui, |ui| {
                ui.set_width(ui.available_width());
                ui.add(Label::new(if is_marked { words } else { words.weak() }).selectable(true).truncate());
            });
        }
    });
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
            let skipped = hop.skipped.map_or_default(|steps| format!("{} more steps, then ", Value::Count(steps)));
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
