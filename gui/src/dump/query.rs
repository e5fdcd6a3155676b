//! SQL and OQL: an editor, and the answer with its objects as links.

use std::sync::Arc;
use std::time::Instant;

use egui::{Button, Frame, Key, Modifiers, RichText, ScrollArea, TextEdit, Ui};
use heapglass::browse::answer_listing;
use heapglass::java::Subject;
use heapglass::query::{self, EXAMPLES};
use heapglass::report::Value;

use super::explorer::Explorer;
use crate::export::Export;
use crate::intent::Intent;
use crate::jobs::Task;
use crate::kit::table::{Fit, Gesture};
use crate::kit::tree::Tree;
use crate::kit::{self, text};
use crate::theme::colors;

const MOST_ROWS: usize = 100_000;
const REMEMBERED: usize = 30;

#[derive(Debug)]
struct Answered {
    tree: Tree,
    summary: String,
}

#[derive(Debug, Default)]
pub struct Console {
    text: String,
    /// The latest first. They may hold secrets, and so are not stored.
    history: Vec<String>,
    running: Option<Task<Result<Answered, query::Error>>>,
    answered: Option<Answered>,
    /// The cause, and the lines that point to its place.
    failure: Option<(String, Option<[String; 2]>)>,
    /// Looks up the object in the cell that was clicked.
    linking: Option<Task<Option<Subject>>>,
}

impl Console {
    pub fn show(&mut self, ui: &mut Ui, explorer: &mut Explorer<'_>) {
        match Task::finished(&mut self.running) {
            Some(Ok(Ok(answered))) => self.answered = Some(answered),
            Some(Ok(Err(error))) => {
                self.failure = Some((error.to_string(), self.history.first().and_then(|text| error.pointer(text))));
            }
            Some(Err(cause)) => self.failure = Some((cause, None)),
            None => {}
        }
        if let Some(Ok(Some(subject))) = Task::finished(&mut self.linking) {
            explorer.request(Intent::Select(subject));
        }
        Frame::new().inner_margin(kit::PAGE_MARGIN).show(ui, |ui| {
            ui.heading("Query");
            let is_asked = ui.input_mut(|input| input.consume_key(Modifiers::COMMAND, Key::Enter));
            ScrollArea::vertical().max_height(160.0).show(ui, |ui| {
                let editor = TextEdit::multiline(&mut self.text)
                    .font(egui::TextStyle::Monospace)
                    .desired_rows(4)
                    .desired_width(f32::INFINITY);
                let editor = ui.add(editor.hint_text("SQL, or Eclipse MAT's OQL").margin(kit::FIELD_MARGIN));
                kit::focus_if_free(&editor.accessible_name("Query text"));
            });
            if ui.horizontal(|ui| self.toolbar(ui)).inner || is_asked {
                self.run(explorer);
            }
            self.outcome(ui, explorer);
        });
    }

    /// Returns whether to run the text.
    fn toolbar(&mut self, ui: &mut Ui) -> bool {
        let mut is_asked = false;
        if self.running.is_none() {
            is_asked = kit::primary_button(ui, "Run").on_hover_text("Ctrl+Enter").clicked();
        } else if ui.add(Button::new("Cancel").shortcut_text("Esc")).accessible_name("Cancel").clicked()
            || kit::escape_pressed(ui)
        {
            self.running = None;
            self.failure = Some(("Cancelled.".to_owned(), None));
        }
        let mut menu = |ui: &mut Ui, name: &str, entries: Vec<(String, &str)>| {
            egui::Popup::menu(&ui.add_enabled(!entries.is_empty(), Button::new(name))).show(|ui| {
                for (title, query) in entries {
                    if ui.button(title).clicked() {
                        query.clone_into(&mut self.text);
                        is_asked = true;
                    }
                }
            });
        };
        menu(ui, "Examples", EXAMPLES.iter().map(|&(title, query)| (title.to_owned(), query)).collect());
        let in_one_line =
            |query: &str| text::cut_in_middle(&query.split_whitespace().collect::<Vec<_>>().join(" "), 90);
        menu(ui, "History", self.history.iter().map(|query| (in_one_line(query), query.as_str())).collect());
        if let Some(answered) = &self.answered {
            ui.weak(&answered.summary);
        }
        is_asked
    }

    fn run(&mut self, explorer: &Explorer<'_>) {
        let text = self.text.clone();
        let dump = Arc::clone(explorer.dump);
        if text.trim().is_empty() {
            return;
        }
        self.history.retain(|earlier| *earlier != text);
        self.history.insert(0, text.clone());
        self.history.truncate(REMEMBERED);
        // Drop the old answer, or it would look like the answer to the new query.
        explorer.shell.jobs.discard(self.answered.take());
        self.failure = None;
        self.running = Some(explorer.ask("Running the query", move |java, progress| {
            let started = Instant::now();
            Ok(dump.database().query(&text, MOST_ROWS, progress).map(|answer| {
                let cut = if answer.is_cut {
                    format!(" · only the first {} rows", Value::Count(MOST_ROWS as u64))
                } else {
                    String::new()
                };
                let summary = format!(
                    "Read as {} · {}{cut}",
                    answer.language.name(),
                    Value::Millis(started.elapsed().as_secs_f64() * 1000.0)
                );
                Answered { tree: Tree::new(answer_listing(java, answer)), summary }
            }))
        }));
    }

    fn outcome(&mut self, ui: &mut Ui, explorer: &mut Explorer<'_>) {
        if let Some((cause, pointer)) = &self.failure {
            kit::toned_card(ui, colors(ui).bad, |ui| {
                ui.label(text::safe(cause));
                if let Some(lines) = pointer {
                    ui.add(egui::Label::new(RichText::new(lines.join("\n")).monospace()).extend());
                }
            });
        } else if let Some(Answered { tree, .. }) = &mut self.answered {
            match (tree.show(ui, "Answer", Fit::Main, explorer), tree.clicked_cell()) {
                (Some((subject, Gesture::Open)), _) => explorer.request(Intent::Open(subject)),
                (Some((_, Gesture::Click)), Some(&Value::Address(address))) => {
                    self.linking = Some(
                        explorer.ask("Looking", move |java, _| Ok(java.find(address).map(|it| Subject::of(java, it)))),
                    );
                }
                (Some((subject, _)), _) => explorer.request(Intent::Select(subject)),
                (None, _) => {}
            }
        } else if self.running.is_none() {
            let tables = "Each class is a table with its fields as columns, beside objects, refs, classes, roots, threads and entries(x).";
            kit::empty_state(ui, "Type a query, or take one from Examples.", tables);
        }
    }

    pub fn csv(&self) -> Option<Export> {
        Some(self.answered.as_ref()?.tree.csv("query"))
    }
}
