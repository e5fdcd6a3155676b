//! The table of a range's events, and all that is known of the selected one.

use std::sync::Arc;

use egui::{Align, Frame, Layout, Margin, Panel, RichText, Ui};
use heapglass::browse::log::{COLUMNS, Choice, OpenLog};
use heapglass::rows::Arrangement;

use crate::command::Command;
use crate::export::Export;
use crate::jobs::Derived;
use crate::kit::axes::Range;
use crate::kit::icons::{self, Icon};
use crate::kit::table::{self, Fit, Fold, Line, Table, TableState};
use crate::kit::{self, text};
use crate::shell::Shell;
use crate::theme::{self, colors};

const MARGIN: Margin = Margin::symmetric(12, 8);

#[derive(Debug, Default)]
pub struct Events {
    filter: String,
    shows_all: bool,
    table: TableState,
    rows: Derived<Choice, Arrangement>,
    selected: Option<u32>,
    /// Whether to scroll to the selected event once the rows are there.
    is_sought: bool,
}

impl Events {
    pub fn selected(&self) -> Option<u32> {
        self.selected
    }

    pub fn select(&mut self, event: u32) {
        self.selected = Some(event);
        self.is_sought = true;
    }

    fn choice(&self, range: Range) -> Choice {
        Choice { range, only_stops: !self.shows_all, filter: self.filter.trim().to_owned(), sort: self.table.sort }
    }

    pub fn show(&mut self, ui: &mut Ui, log: &Arc<OpenLog>, range: Range, shell: &mut Shell) {
        ui.take_available_space();
        Frame::new().inner_margin(Margin { top: 12, bottom: 0, ..MARGIN }).show(ui, |ui| self.controls(ui, shell));
        let choice = self.choice(range);
        let has_come = self.rows.follow(&choice, || {
            let log = Arc::clone(log);
            let choice = choice.clone();
            shell.jobs.start("Sorting", move |_| log.events(&choice).map_err(anyhow::Error::msg))
        });
        if let Some(rows) = self.rows.value().filter(|_| has_come || (self.is_sought && self.rows.is_for(&choice))) {
            self.table.cursor = self.selected.and_then(|event| rows.order.iter().position(|&it| it == event));
            self.table.wanted = self.table.cursor.filter(|_| self.is_sought || choice.sort.is_none()).or(Some(0));
            self.is_sought &= !self.rows.is_for(&choice);
        }
        let bottom = |name| Panel::bottom(name).frame(Frame::new().inner_margin(MARGIN)).resizable(false);
        if let Some(event) = self.selected {
            bottom("selected event").show(ui, |ui| details(ui, log, event));
        }
        if let Some(rows) = self.rows.value() {
            bottom("count").show(ui, |ui| table::footer(ui, (rows.order.len(), rows.unfiltered), &[]));
        }
        let Some(rows) = kit::ready(ui, &mut self.rows) else { return };
        match (rows.order.len(), rows.unfiltered) {
            (0, 0) if self.shows_all => kit::empty_state(ui, "No event is in this range.", "Choose a wider one."),
            (0, 0) => kit::empty_state(ui, "No pause is in this range.", "Choose a wider one, or show all events."),
            (0, _) => kit::empty_state(ui, "No event passes the filter.", "Esc clears it."),
            (count, _) => {
                let line = |row: usize| Line { cells: log.cells(rows.order[row]).into(), depth: 0, fold: Fold::Flat };
                let columns = log.columns();
                let table = Table {
                    name: "Events",
                    columns: &columns,
                    count,
                    line: &line,
                    menu: &mut |_, _| {},
                    grid: None,
                    is_sortable: true,
                    fit: Fit::Main,
                };
                if let Some((row, _)) = table.show(ui, &mut self.table) {
                    self.selected = Some(rows.order[row]);
                    ui.ctx().request_repaint();
                }
            }
        }
    }

    fn controls(&mut self, ui: &mut Ui, shell: &mut Shell) {
        ui.horizontal(|ui| {
            self.shows_all = kit::switch(ui, ["Pauses and stalls", "All events"], self.shows_all.into())
                .map_or(self.shows_all, |it| it == 1);
            ui.with_layout(Layout::right_to_left(Align::Center), |ui| {
                shell.run_if(&icons::button(ui, Icon::Cross, "Hide the events"), Command::SidePanel);
            });
        });
        table::filter_box(ui, &mut self.filter, "Filter", "a word, or duration>50ms", &mut shell.wants_filter);
    }

    /// The events as they are listed, with all of their columns.
    pub fn csv(&self, log: &Arc<OpenLog>, range: Range) -> Export {
        let log = Arc::clone(log);
        let choice = self.choice(range);
        Export::new("events.csv", move |out| {
            Ok(log.write_csv(&log.events(&choice).map_err(anyhow::Error::msg)?.order, out)?)
        })
    }
}

fn details(ui: &mut Ui, log: &OpenLog, event: u32) {
    let cells = log.cells(event);
    let title = format!("{}: {}", cells[0], cells[COLUMNS.len() - 1]);
    ui.label(RichText::new(text::safe(&title)).font(theme::strong(theme::BODY)).color(colors(ui).text));
    ui.spacing_mut().item_spacing.y = 2.0;
    ui.spacing_mut().interact_size.y = 16.0;
    for (title, value) in log.details(event) {
        kit::titled(ui, &text::capitalised(title), 76.0, |ui| {
            _ = ui.add(egui::Label::new(text::safe(&value)).selectable(true));
        });
    }
}
