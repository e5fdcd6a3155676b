//! The list of all keys.

use egui::Ui;

use crate::command::Command;
use crate::{kit, theme};

const LOCAL_KEYS: [(&str, &[(&str, &str)]); 3] = [
    (
        "In a table",
        &[
            ("Move", "↑ ↓ Page keys Home End"),
            ("Expand, collapse", "→ ←"),
            ("Open the row", "Enter"),
            ("Copy the row", "Ctrl+C"),
        ],
    ),
    ("In the treemap", &[("Choose a region", "Arrows"), ("Zoom in, out", "Enter, Backspace")]),
    (
        "In a chart",
        &[
            ("Choose a range", "Drag"),
            ("Zoom", "+ − Ctrl+wheel"),
            ("Pan", "← → Shift+wheel"),
            ("Show all", "Home, double click"),
        ],
    ),
];

pub fn show(ui: &mut Ui) {
    let row = |ui: &mut Ui, what: &str, keys: &str| {
        egui::Sides::new().height(16.0).spacing(8.0).show(ui, |ui| ui.label(what), |ui| ui.weak(keys));
    };
    ui.set_width(700.0);
    ui.heading("Keyboard shortcuts");
    ui.spacing_mut().item_spacing.x = 40.0;
    ui.columns(2, |columns| {
        let ui = &mut columns[0];

        kit::subheading(ui, "Anywhere");
        for command in Command::all().filter(|command| command.shortcut().is_some()) {
            row(ui, command.label(), &command.keys(&ui.ctx().clone()));
        }
        row(ui, "Switch views", &format!("{} to 9", Command::View(0).keys(ui.ctx())));
        row(ui, "Next control", "Tab");
        row(ui, "Larger, smaller text", "Ctrl+Plus, Ctrl+Minus");
        for (title, keys) in LOCAL_KEYS {
            kit::subheading(&mut columns[1], title);
            for (what, keys) in keys {
                row(&mut columns[1], what, keys);
            }
        }
    });
    ui.add_space(4.0);
    ui.label(
        egui::RichText::new("Esc closes this, clears a filter and cancels loading.")
            .font(theme::regular(theme::SMALL))
            .weak(),
    );
}
