//! What stands above a log's charts: its diagnoses and key figures.

use egui::{RichText, Ui};
use heapglass::browse::Card;
use heapglass::browse::log::{OpenLog, Stretch};
use heapglass::gclog::Kind;
use heapglass::report::Chart;
use heapglass::report::Value::{self, Bytes, Count, Millis, Rate, Share};

use crate::kit::{self, finding, text};
use crate::theme::{self, BODY, colors};

const FIGURE_WIDTH: f32 = 104.0;

pub fn diagnoses(ui: &mut Ui, log: &OpenLog) {
    if log.cards.is_empty() {
        let words = match (log.log.events(), log.log.gaps()) {
            ([], []) => "The log has no collection yet.",
            ([], _) => "No pause could be read.",
            _ => "No problem found.",
        };
        kit::toned_card(ui, colors(ui).good, |ui| _ = ui.label(RichText::new(words).font(theme::regular(15.0))));
    }
    let Some(first) = log.cards.first() else { return };
    kit::toned_card(ui, finding::tone(ui, first), |ui| {
        ui.spacing_mut().interact_size.y = 18.0;
        for card in &log.cards {
            ui.push_id((card.kind, card.summary.text()), |ui| diagnosis(ui, card));
        }
    });
}

/// One line, so that several leave the charts in sight; the rest unfolds.
fn diagnosis(ui: &mut Ui, card: &Card) {
    const KIND_WIDTH: f32 = 150.0;
    let id = ui.scope_id().with("unfolded");
    let mut is_open = ui.data(|data| data.get_temp(id)).unwrap_or(false);
    ui.horizontal_top(|ui| {
        let kind = RichText::new(card.kind).font(theme::strong(BODY)).color(finding::tone(ui, card));
        kit::column(ui, KIND_WIDTH, |ui| _ = ui.label(kind));
        kit::column(ui, ui.available_width() - 66.0, |ui| {
            text::sentence(ui, &card.summary, BODY);
            if is_open {
                finding::evidence(ui, card, &mut |_, _| {});
                ui.label(RichText::new("Next step").font(theme::strong(BODY)));
                text::sentence(ui, &card.fix, BODY);
                ui.add_space(6.0);
            }
        });
        is_open ^= ui
            .link(if is_open { "Less" } else { "Evidence" })
            .accessible_name(format!("Evidence for {}", card.kind))
            .clicked();
    });
    ui.data_mut(|data| data.insert_temp(id, is_open));
}

/// Returns whether the longest pause was clicked.
pub fn key_figures(ui: &mut Ui, stretch: &Stretch) -> bool {
    let figures = &stretch.figures;
    let mut is_clicked = false;
    let pauses = Some(figures.pauses).filter(|pauses| pauses.count > 0);
    let all: [(&str, Option<Value>); 7] = [
        ("Longest pause", pauses.map(|it| Millis(it.max_ms))),
        ("p99 of pauses", pauses.map(|it| Millis(it.p99_ms))),
        ("Throughput", figures.throughput.map(Share)),
        ("Pauses", Some(Count(figures.pauses.count))),
        ("Full collections", Some(Count(figures.total_of(Kind::Full).0))),
        ("Last live set", figures.live_bytes().map(|bytes| Bytes(bytes as u64))),
        ("Allocation", figures.allocation_rate.map(Rate)),
    ];
    kit::card(ui, |ui| {
        let across = ((ui.available_width() / FIGURE_WIDTH) as usize).clamp(1, all.len());
        let across = all.len().div_ceil(all.len().div_ceil(across));
        for (row, figures) in all.chunks(across).enumerate() {
            ui.columns(across, |columns| {
                for (column, (ui, (title, value))) in columns.iter_mut().zip(figures).enumerate() {
                    kit::figure(ui, title, |ui| match value {
                        Some(value) if row + column == 0 => {
                            is_clicked = ui.link(value.to_string()).accessible_name("Show the longest pause").clicked();
                        }
                        Some(value) => _ = ui.label(value.to_string()).accessible_name(format!("{title}: {value}")),
                        None => _ = ui.weak("–").on_hover_text("The log does not tell, for this range"),
                    });
                }
            });
        }
    });
    is_clicked
}

/// A chart of categories, as a bar for each.
pub fn bars(ui: &mut Ui, chart: &Chart) {
    let counts = || chart.series.iter().flat_map(|series| &series.points).map(|point| point.1);
    let most = counts().fold(1.0, f64::max);
    ui.spacing_mut().interact_size.y = 14.0;
    for (category, count) in chart.categories.iter().zip(counts()) {
        kit::titled(ui, &format!("up to {category}"), 130.0, |ui| {
            ui.horizontal(|ui| {
                kit::share_bar(ui, count / most, ui.available_width() - 80.0, colors(ui).accent);
                ui.label(Count(count as u64).to_string());
            });
        });
    }
}
