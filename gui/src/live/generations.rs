//! Gauges of the spaces, and the survivors by age.

use egui::{Align2, Color32, Rect, Role, Sense, StrokeKind, Ui, WidgetInfo, pos2, vec2};
use heapglass::live::{Sample, Space, Usage};
use heapglass::report::Value::{self, Bytes};

use crate::kit::{self, tracks};
use crate::theme::{self, BODY, SMALL, colors};

const HEIGHT: f32 = 64.0;

pub fn show(ui: &mut Ui, sample: &Sample) {
    let spaces: Vec<_> = sample.spaces().filter(|(space, _)| *space != Space::Classes).collect();
    let has_ages = !sample.bytes_by_age.is_empty();
    kit::card(ui, |ui| {
        ui.horizontal_top(|ui| {
            let width = ui.available_width() * if has_ages { 0.66 } else { 1.0 };
            kit::column(ui, width, |ui| {
                ui.columns(spaces.len().max(1), |columns| {
                    for (ui, &(space, usage)) in columns.iter_mut().zip(&spaces) {
                        gauge(ui, space, usage);
                    }
                });
            });
            if has_ages {
                ui.add_space(8.0);
                ui.vertical(|ui| ages(ui, sample));
            }
        });
    });
}

fn title(ui: &mut Ui, words: &str) {
    ui.add(egui::Label::new(egui::RichText::new(words).font(theme::strong(BODY))).truncate());
}

/// A vessel that fills from the bottom.
fn gauge(ui: &mut Ui, space: Space, Usage { used, capacity, .. }: Usage) {
    title(ui, space.name());
    let colors = colors(ui);
    let (rect, gauge) = ui.allocate_exact_size(vec2(ui.available_width(), HEIGHT), Sense::hover());
    let color = tracks::space_color(colors, space.name());
    let share = used as f64 / capacity.max(1) as f64;
    let level = rect.with_min_y(rect.bottom() - rect.height() * share.min(1.0) as f32);
    ui.painter().rect_filled(rect, 4, colors.wash(color, 0.08));
    ui.painter().with_clip_rect(level.intersect(ui.clip_rect())).rect_filled(rect, 4, colors.wash(color, 0.55));
    ui.painter().rect_stroke(rect, 4, (1.0, colors.wash(color, 0.7)), StrokeKind::Inside);
    let words = if capacity == 0 { "–".to_owned() } else { format!("{:.0}%", share * 100.0) };
    ui.painter().text(rect.center(), Align2::CENTER_CENTER, words, theme::strong(16.0), colors.text);
    let amounts =
        if capacity == 0 { "no size now".to_owned() } else { format!("{} of {}", Bytes(used), Bytes(capacity)) };
    gauge.widget_info(|| WidgetInfo::labeled(Role::Meter, true, format!("{}: {amounts}", space.name())));
    // Columns justify wrapped text, and `vertical` turns that off.
    ui.vertical(|ui| kit::caption(ui, &if rect.width() < 130.0 { amounts.replace(" of", "\nof") } else { amounts }));
}

fn ages(ui: &mut Ui, sample: &Sample) {
    let colors = colors(ui);
    let threshold = sample.tenuring_threshold.map_or(u64::MAX, |it| it.0);
    title(ui, "Survivors by age");
    let (_, rect) = ui.allocate_space(vec2(ui.available_width(), HEIGHT));
    let step = rect.width() / sample.bytes_by_age.len() as f32;
    let floor = rect.bottom() - 14.0;
    let most = sample.bytes_by_age.iter().copied().max().unwrap_or_default().max(1);
    for (&bytes, age) in sample.bytes_by_age.iter().zip(1u8..) {
        let left = rect.left() + step * f32::from(age - 1);
        let column = Rect::from_min_max(pos2(left + 1.0, rect.top()), pos2(left + step - 1.0, floor));
        let height = if bytes == 0 { 0.0 } else { (column.height() * (bytes as f32 / most as f32)).max(2.0) };
        // The next collection promotes those that have reached the threshold.
        let color: Color32 =
            tracks::space_color(colors, if u64::from(age) >= threshold { Space::Old } else { Space::Survivor0 }.name());
        ui.painter().rect_filled(column, 2, colors.wash(color, 0.1));
        ui.painter().rect_filled(column.with_min_y(floor - height), 2, color);
        if step > 16.0 || age % 2 == 1 {
            ui.painter().text(
                column.center_bottom(),
                Align2::CENTER_TOP,
                age,
                theme::regular(SMALL - 1.0),
                colors.quiet,
            );
        }
        let bar = ui.interact(column, ui.scope_id().with(age), Sense::hover());
        let words = format!("Age {age}: {}", Bytes(bytes));
        bar.widget_info(|| WidgetInfo::labeled(Role::Meter, true, &words));
        bar.on_hover_text(words);
    }
    if let Some((threshold, most)) = sample.tenuring_threshold {
        kit::caption(ui, &format!("Promoted at age {}, of at most {}", Value::Count(threshold), Value::Count(most)));
    }
}
