//! A running JVM's tab. Its charts come from the counters alone; only the buttons pause the JVM.

mod generations;
pub mod list;
mod threads;

use std::path::PathBuf;
use std::sync::Arc;

use egui::{Align, CentralPanel, Frame, Layout, Margin, RichText, ScrollArea, TextEdit, Ui};
use heapglass::live::{DumpOptions, Jvm, Recorder, Sample, reports};
use heapglass::report::{Body, Chart, Format, Report, Section, Value};

use self::threads::Threads;
use crate::command::Command;
use crate::document::Document;
use crate::export::Export;
use crate::history::History;
use crate::jobs::{Derived, Jobs, Task};
use crate::kit::axes::Range;
use crate::kit::tracks::{Scene, Steer, Tracks};
use crate::kit::{self, text};
use crate::shell::{Request, Shell};
use crate::source::Source;
use crate::theme::{self, BODY, colors};

const VIEWS: [&str; 3] = ["Overview", "Generations", "Threads"];
const GENERATIONS: usize = 1;
const THREADS: usize = 2;
/// How far back the charts reach.
const SPANS: [(&str, f64); 3] = [("2 min", 120.0), ("1 hour", 3600.0), ("All", f64::MAX)];
/// A young chart grows into an axis of this many seconds, so that it does not shrink with each sample.
const SHORTEST_AXIS: f64 = 30.0;
const COLLECTING: &str = "Collecting";

#[derive(Debug)]
pub struct LiveTab {
    jvm: Arc<Jvm>,
    recorder: Arc<Recorder>,
    /// Of the views.
    history: History<usize>,
    span: usize,
    /// A range that the user chose, which does not move on.
    frozen: Option<Range>,
    /// By the view, the range and the time of the last sample.
    charts: Derived<(usize, Range, f64), Vec<Chart>>,
    tracks: Tracks,
    threads: Threads,
    warnings: Vec<String>,
    dump_folder: String,
    /// A collection, or a dump with its file.
    action: Option<Task<Option<PathBuf>>>,
}

/// What the recorder has in this frame.
struct Now {
    last: Option<Sample>,
    whole: Range,
    has_ended: bool,
}

impl LiveTab {
    pub fn open(pid: u32) -> anyhow::Result<Self> {
        let jvm = Arc::new(Jvm::open(pid)?);
        let folder = dirs::download_dir().filter(|it| it.is_dir()).or_else(dirs::home_dir).unwrap_or_default();
        Ok(Self {
            recorder: Arc::new(Recorder::start(Arc::clone(&jvm))?),
            jvm,
            history: History::new(0),
            span: 0,
            frozen: None,
            charts: Derived::default(),
            tracks: Tracks::default(),
            threads: Threads::default(),
            warnings: Vec::new(),
            dump_folder: folder.display().to_string(),
            action: None,
        })
    }

    fn catch_up(&mut self, ui: &Ui, shell: &mut Shell) -> Now {
        match Task::finished(&mut self.action) {
            Some(Ok(Some(dump))) => shell.requests.push(Request::Open(Source::File(dump))),
            Some(Ok(None)) => shell.requests.push(Request::Tell(Ok("The JVM has collected.".to_owned()))),
            Some(Err(cause)) => shell.requests.push(Request::Tell(Err(format!("Not done: {cause}.")))),
            None => {}
        }
        let timeline = self.recorder.timeline();
        let [first, last] =
            [timeline.samples.first(), timeline.samples.last()].map(|it| it.map_or(0.0, |it| it.uptime_seconds));
        let ended =
            timeline.has_ended.then(|| format!("This JVM has ended, after {}. Its charts stay.", Value::Seconds(last)));
        let warnings =
            Vec::from_iter(ended.or(timeline.problem.as_ref().map(|why| format!("There are no figures: {why}."))));
        if warnings != self.warnings {
            self.warnings = warnings;
            ui.ctx().request_repaint();
        } else if !timeline.has_ended {
            ui.ctx().request_repaint_after(Recorder::PERIOD);
        }
        Now {
            last: timeline.samples.last().cloned(),
            whole: (first, last.max(first + SHORTEST_AXIS)),
            has_ended: timeline.has_ended,
        }
    }

    pub fn show(&mut self, ui: &mut Ui, shell: &mut Shell) {
        let now = self.catch_up(ui, shell);
        let view = *self.history.here();
        CentralPanel::no_frame().frame(Frame::new().fill(colors(ui).page)).show(ui, |ui| {
            Frame::new().inner_margin(Margin { bottom: 0, ..kit::PAGE_MARGIN }).show(ui, |ui| {
                self.heading(ui, &now, shell);
                self.toolbar(ui, &now, shell);
            });
            let margin = Margin { top: 2, ..kit::PAGE_MARGIN };
            if view == THREADS {
                Frame::new().inner_margin(margin).show(ui, |ui| self.threads.show(ui, &self.jvm, now.has_ended, shell));
                return;
            }
            ScrollArea::vertical().id_salt(view).auto_shrink(false).content_margin(margin).show(ui, |ui| {
                match &now.last {
                    Some(sample) => self.figures_and_charts(ui, sample, now.whole, shell),
                    None => kit::empty_state(ui, "There is nothing to chart.", "Threads and dumps may still work."),
                }
            });
        });
    }

    fn heading(&mut self, ui: &mut Ui, now: &Now, shell: &Shell) {
        let about = self.jvm.about.clone();
        let is_free = self.action.is_none() && !now.has_ended;
        ui.horizontal(|ui| {
            ui.with_layout(Layout::right_to_left(Align::Center), |ui| {
                let dump = ui.add_enabled_ui(is_free, |ui| kit::primary_button(ui, "Take a heap dump")).inner;
                if dump.on_hover_text("The JVM pauses while it writes").clicked() {
                    let jvm = Arc::clone(&self.jvm);
                    let folder = kit::typed_path(&self.dump_folder);
                    self.action = Some(shell.jobs.start("Dumping the heap", move |progress| {
                        let file = jvm.unused_dump_path(&folder);
                        jvm.dump(&file, &DumpOptions::default(), progress)?;
                        Ok(Some(file))
                    }));
                }
                let collect = ui.add_enabled(is_free, egui::Button::new("Collect"));
                if collect.on_hover_text("The JVM pauses for a full collection").clicked() {
                    let jvm = Arc::clone(&self.jvm);
                    self.action =
                        Some(shell.jobs.start(COLLECTING, move |progress| Ok(jvm.collect(progress).map(|()| None)?)));
                }
                ui.with_layout(Layout::left_to_right(Align::Center), |ui| {
                    ui.heading(text::cut_in_middle(about.short_name(), 32));
                    let (state, tone) =
                        if now.has_ended { ("Ended", colors(ui).warn) } else { ("Running", colors(ui).good) };
                    ui.label(RichText::new(state).font(theme::strong(BODY)).color(tone));
                    ui.add(egui::Label::new(RichText::new(text::safe(&list::remarks(&about))).weak()).truncate());
                });
            });
        });
    }

    fn toolbar(&mut self, ui: &mut Ui, now: &Now, shell: &mut Shell) {
        let view = *self.history.here();
        ui.horizontal(|ui| {
            if let Some(view) = kit::switch(ui, VIEWS, view) {
                self.show_view(view);
            }
            if view != THREADS && now.last.is_some() {
                ui.separator();
                let chosen = if self.frozen.is_some() { SPANS.len() } else { self.span };
                if let Some(span) = kit::switch(ui, SPANS.map(|span| span.0), chosen) {
                    self.span = span;
                    self.frozen = None;
                }
            }
            ui.with_layout(Layout::right_to_left(Align::Center), |ui| {
                shell.run_if(&ui.button("Save report…"), Command::SaveHtml);
                let width = (ui.available_width() - 100.0).min(220.0);
                if !now.has_ended && width > 60.0 {
                    let field =
                        TextEdit::singleline(&mut self.dump_folder).desired_width(width).margin(kit::FIELD_MARGIN);
                    ui.add(field).accessible_name("Folder for dumps");
                    ui.weak("Dumps go to");
                }
            });
        });
    }

    fn figures_and_charts(&mut self, ui: &mut Ui, sample: &Sample, whole: Range, shell: &Shell) {
        let view = *self.history.here();
        let range = self.frozen.unwrap_or((whole.0.max(whole.1 - SPANS[self.span].1), whole.1));
        self.charts.follow(&(view, range, sample.uptime_seconds), || {
            let recorder = Arc::clone(&self.recorder);
            shell.jobs.start(Jobs::UNSEEN, move |_| {
                let timeline = recorder.timeline();
                Ok(if view == GENERATIONS { timeline.spaces(range) } else { timeline.overview(range) })
            })
        });
        if view == GENERATIONS {
            generations::show(ui, sample);
        } else {
            key_figures(ui, sample);
        }
        if let Some(caveat) = reports::caveat(&self.jvm.about, sample) {
            ui.weak(caveat);
        }
        let Some(charts) = self.charts.value().filter(|charts| !charts.is_empty()) else { return };
        // The charts share the height that is left, but each keeps a minimum.
        let room = ui.clip_rect().bottom() - ui.cursor().top() - 8.0 - 48.0 * charts.len() as f32;
        let first = if view == GENERATIONS { 1.0 } else { 2.0 };
        let height = (room / (charts.len() as f32 + first - 1.0)).max(56.0);
        let scene = Scene {
            dumps: &[],
            outlines: charts,
            charts,
            heights: &[first * height, height],
            whole,
            range: charts[0].range,
            marked: None,
        };
        match self.tracks.show(ui, &scene) {
            Some(Steer::Choose(range) | Steer::Nudge(range)) => self.frozen = Some(range).filter(|&it| it != whole),
            Some(Steer::Pick(_)) | None => {}
        }
    }

    fn export(
        &self,
        ending: &str,
        format: Format,
        sections: impl Fn(&Recorder) -> Vec<Section> + Send + Sync + 'static,
    ) -> Export {
        let recorder = Arc::clone(&self.recorder);
        let title = self.jvm.about.title();
        let warnings = self.warnings.clone();
        Export::new(ending, move |out| {
            let report = Report {
                title: title.clone(),
                warnings: warnings.clone(),
                sections: sections(&recorder),
                complete: true,
            };
            Ok(out.write_all(report.render(format).as_bytes())?)
        })
    }
}

fn key_figures(ui: &mut Ui, sample: &Sample) {
    let heap = sample.heap();
    let count = |kind: usize| sample.collections[kind].map(|it| Value::Count(it.count));
    let figures = [
        ("Heap used", heap.map(|it| Value::Bytes(it.used))),
        ("Max heap", heap.and_then(|it| it.max).map(Value::Bytes)),
        ("Young GCs", count(0)),
        ("Full GCs", count(1)),
        ("Cycle pauses", count(2)),
        ("GC time", Some(Value::Millis(sample.gc_seconds() * 1000.0))),
        ("Threads", sample.threads.map(Value::Count)),
        ("Uptime", Some(Value::Seconds(sample.uptime_seconds.floor()))),
    ];
    let known: Vec<_> = figures
        .into_iter()
        .filter_map(|(title, value)| Some((title, value?.to_string().replace(".00 s", " s"))))
        .collect();
    kit::card(ui, |ui| {
        ui.columns(known.len(), |columns| {
            for (ui, (title, value)) in columns.iter_mut().zip(&known) {
                kit::figure(ui, title, |ui| ui.label(value).accessible_name(format!("{title}: {value}")));
            }
        });
    });
}

impl Document for LiveTab {
    fn warnings(&self) -> &[String] {
        &self.warnings
    }

    fn views(&self) -> &'static [&'static str] {
        &VIEWS
    }

    fn show_view(&mut self, number: usize) {
        self.history.go(number);
    }

    fn can_step(&self, steps: isize) -> bool {
        self.history.can_step(steps)
    }

    fn step(&mut self, steps: isize) {
        self.history.step(steps);
    }

    fn csv(&self) -> Option<Export> {
        if *self.history.here() == THREADS {
            return self.threads.csv();
        }
        Some(self.export("samples.csv", Format::Csv, |recorder| vec![recorder.timeline().section()]))
    }

    fn html(&self, _title: String) -> Export {
        let about = self.jvm.about.clone();
        let threads = self.threads.sections();
        self.export("report.html", Format::Html, move |recorder| {
            let timeline = recorder.timeline();
            let figures = timeline.samples.first().zip(timeline.samples.last()).map(|(first, last)| {
                let range = (first.uptime_seconds, last.uptime_seconds);
                let spaces =
                    timeline.spaces(range).into_iter().filter(|chart| !matches!(&*chart.title, "Heap" | "Metaspace"));
                let charts = Body::Charts(timeline.overview(range).into_iter().chain(spaces).collect());
                [reports::heap(&about, last), vec![Section::new("charts", "Charts", charts)]].concat()
            });
            [figures.unwrap_or_default(), threads.clone()].concat()
        })
    }
}
