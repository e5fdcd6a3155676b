//! A GC log's tab: diagnoses, key figures and charts, beside the events. One range rules all but the diagnoses.

mod events;
mod summary;

use std::sync::Arc;

use egui::{Align, CentralPanel, Frame, Layout, Margin, Panel, ScrollArea, Ui};
use heapglass::browse::Dump;
use heapglass::browse::log::{OpenLog, Stretch};
use heapglass::report::{Body, Format, Report, Section, Value};

use self::events::Events;
use crate::command::Command;
use crate::document::Document;
use crate::dump::Peer;
use crate::export::Export;
use crate::history::History;
use crate::jobs::{Derived, Task};
use crate::kit::axes::{self, Range};
use crate::kit::table::Fit;
use crate::kit::tracks::{Scene, Steer, Tracks};
use crate::kit::tree::Tree;
use crate::kit::{self, text};
use crate::shell::Shell;
use crate::theme::colors;

const VIEWS: [&str; 2] = ["Charts", "Statistics"];
/// The heap and the pauses come first, and get more room.
const HEIGHTS: [f32; 3] = [170.0, 140.0, 100.0];

#[derive(Clone, Copy, Debug, PartialEq)]
struct Place {
    shows_statistics: bool,
    range: Range,
}

#[derive(Debug)]
pub struct LogTab {
    /// One for each JVM that wrote to the file.
    jvms: Vec<Arc<OpenLog>>,
    /// The one that is shown.
    log: Arc<OpenLog>,
    history: History<Place>,
    /// The figures of the range, and its tables.
    stretch: Derived<Range, (Arc<Stretch>, Vec<Tree>)>,
    tracks: Tracks,
    events: Events,
    picking: Option<Task<Option<u32>>>,
}

impl LogTab {
    pub fn new(jvms: Vec<Arc<OpenLog>>, shown: usize) -> Self {
        let log = Arc::clone(&jvms[shown]);
        let history = History::new(Place { shows_statistics: false, range: log.range });
        Self {
            jvms,
            log,
            history,
            stretch: Derived::default(),
            tracks: Tracks::default(),
            events: Events::default(),
            picking: None,
        }
    }

    pub fn show(&mut self, ui: &mut Ui, dumps: &[Peer], shell: &mut Shell) {
        if let Some(other) = self.choose_jvm(ui) {
            *self = Self::new(std::mem::take(&mut self.jvms), other);
        }
        let Place { shows_statistics, range } = *self.history.here();
        self.stretch.follow(&range, || {
            let log = Arc::clone(&self.log);
            shell.jobs.start("Adding up", move |_| {
                let stretch = if range == log.range { Arc::clone(&log.whole) } else { Arc::new(log.stretch(range)) };
                let trees = stretch.tables.iter().cloned().map(Tree::new).collect();
                Ok((stretch, trees))
            })
        });
        if let Some(Ok(Some(event))) = Task::finished(&mut self.picking) {
            self.select(event, shell);
        }
        shell.shows_side_panel |= shell.wants_filter;
        if shell.shows_side_panel {
            let frame = Frame::new().fill(colors(ui).card);
            let room = ui.available_width();
            let panel = Panel::right("events")
                .frame(frame)
                .default_size((room * 0.3).max(350.0))
                .size_range(320.0..=kit::widest_side_panel(room).max(320.0));
            panel.show(ui, |ui| self.events.show(ui, &self.log, range, shell));
        }
        CentralPanel::no_frame().frame(Frame::new().fill(colors(ui).page)).show(ui, |ui| {
            Frame::new().inner_margin(Margin { bottom: 0, ..kit::PAGE_MARGIN }).show(ui, |ui| self.toolbar(ui, shell));
            let page = ScrollArea::vertical().id_salt(shows_statistics).auto_shrink(false);
            page.content_margin(Margin { top: 2, ..kit::PAGE_MARGIN }).show(ui, |ui| {
                if shows_statistics { self.statistics(ui, shell) } else { self.charts(ui, dumps, shell) }
            });
        });
    }

    /// A bar with the names of the JVMs, if there are several. Returns the one that was clicked.
    fn choose_jvm(&self, ui: &mut Ui) -> Option<usize> {
        if self.jvms.len() == 1 {
            return None;
        }
        let shown = self.jvms.iter().position(|jvm| Arc::ptr_eq(jvm, &self.log))?;
        let names: Vec<_> =
            self.jvms.iter().map(|jvm| text::safe(jvm.log.name.as_deref().unwrap_or_default())).collect();
        let bar = Panel::top("jvms").show(ui, |ui| {
            let row = ScrollArea::horizontal().show(ui, |ui| {
                ui.horizontal(|ui| {
                    ui.weak(format!("{} JVMs wrote this log:", names.len()));
                    kit::switch(ui, names.iter().map(|name| &**name), shown)
                })
            });
            row.inner.inner
        });
        bar.inner.filter(|&clicked| clicked != shown)
    }

    fn select(&mut self, event: u32, shell: &mut Shell) {
        shell.shows_side_panel = true;
        self.events.select(event);
    }

    fn shown(&self) -> Arc<Stretch> {
        Arc::clone(self.stretch.value().map_or(&self.log.whole, |(stretch, _)| stretch))
    }

    fn toolbar(&mut self, ui: &mut Ui, shell: &mut Shell) {
        let place = *self.history.here();
        ui.horizontal(|ui| {
            if let Some(view) = kit::switch(ui, VIEWS, usize::from(place.shows_statistics)) {
                self.show_view(view);
            }
            if place.range == self.log.range {
                ui.weak(if place.shows_statistics { "The whole log" } else { "Drag over a chart to choose a range" });
            } else {
                ui.label(axes::range_text(place.range, self.log.unit));
                if ui.link("Show all").clicked() {
                    self.history.go(Place { range: self.log.range, ..place });
                }
            }
            ui.with_layout(Layout::right_to_left(Align::Center), |ui| {
                shell.run_if(&ui.button("Save report…"), Command::SaveHtml);
                if ui.available_width() > 130.0 {
                    shell.run_if(&ui.button("Save as CSV…"), Command::SaveCsv);
                }
            });
        });
    }

    fn charts(&mut self, ui: &mut Ui, dumps: &[Peer], shell: &mut Shell) {
        let place = *self.history.here();
        let stretch = self.shown();
        summary::diagnoses(ui, &self.log);
        if summary::key_figures(ui, &stretch)
            && let Some(event) = stretch.longest
        {
            self.select(event, shell);
        }
        let dumps = &self.place_dumps(ui, dumps);
        let marked = self.events.selected().map(|event| self.log.position(event));
        let outlines = &self.log.whole.charts;
        let charts = &stretch.charts;
        let scene =
            Scene { outlines, charts, heights: &HEIGHTS, whole: self.log.range, range: place.range, marked, dumps };
        match self.tracks.show(ui, &scene) {
            Some(Steer::Choose(range)) => self.history.go(Place { range, ..place }),
            // The first nudge is a step in the history, so that Back returns to the whole log.
            Some(Steer::Nudge(range)) if place.range == self.log.range => self.history.go(Place { range, ..place }),
            Some(Steer::Nudge(range)) => self.history.here_mut().range = range,
            Some(Steer::Pick(distance)) => {
                let log = Arc::clone(&self.log);
                self.picking = Some(shell.jobs.start("Looking", move |_| Ok(log.nearest_stop(place.range, distance))));
            }
            None => return,
        }
        ui.ctx().request_repaint();
    }

    /// Where the open dumps were taken. A line says so, or why one has no place.
    fn place_dumps(&self, ui: &mut Ui, dumps: &[Peer]) -> Vec<(f64, String)> {
        let mut dumps: Vec<&Dump> = dumps.iter().map(|peer| &*peer.dump).collect();
        dumps.sort_by_key(|dump| dump.millis());
        let mut places = Vec::new();
        let mut words = Vec::new();
        for dump in dumps {
            match self.log.position_of_date(dump.millis()) {
                Ok(at) => {
                    words.push(format!("{} at {}", dump.name, Value::Seconds(at)));
                    places.push((at, dump.name.clone()));
                }
                Err(cause) => words.push(format!("{} ({cause})", dump.name)),
            }
        }
        if !words.is_empty() {
            kit::caption(ui, &text::safe(&format!("Dumps: {}", words.join(", "))));
        }
        places
    }

    fn statistics(&mut self, ui: &mut Ui, shell: &mut Shell) {
        let Some((stretch, trees)) = kit::ready(ui, &mut self.stretch) else { return };
        if let Some(Section { body: Body::Facts(facts), .. }) = stretch.sections.first() {
            kit::card(ui, |ui| kit::facts(ui, facts));
        }
        for chart in stretch.charts.iter().filter(|chart| !chart.categories.is_empty()) {
            kit::subheading(ui, &chart.title);
            kit::card(ui, |ui| summary::bars(ui, chart));
        }
        for tree in trees {
            let title = tree.listing.title.clone();
            kit::subheading(ui, &title);
            tree.show(ui, &title, Fit::Inline, &mut shell.jobs);
        }
    }
}

impl Document for LogTab {
    fn warnings(&self) -> &[String] {
        &self.log.warnings
    }

    fn views(&self) -> &'static [&'static str] {
        &VIEWS
    }

    fn show_view(&mut self, number: usize) {
        self.history.go(Place { shows_statistics: number == 1, ..*self.history.here() });
    }

    fn can_step(&self, steps: isize) -> bool {
        self.history.can_step(steps)
    }

    fn step(&mut self, steps: isize) {
        self.history.step(steps);
    }

    fn csv(&self) -> Option<Export> {
        let Place { shows_statistics, range } = *self.history.here();
        if !shows_statistics {
            return Some(self.events.csv(&self.log, range));
        }
        let sections = self.shown().sections.clone();
        let report = Report { title: String::new(), warnings: Vec::new(), sections, complete: true };
        Some(Export::new("statistics.csv", move |out| Ok(out.write_all(report.render(Format::Csv).as_bytes())?)))
    }

    fn html(&self, title: String) -> Export {
        let log = Arc::clone(&self.log);
        Export::new("report.html", move |out| {
            Ok(out.write_all(log.report(title.clone()).render(Format::Html).as_bytes())?)
        })
    }
}
