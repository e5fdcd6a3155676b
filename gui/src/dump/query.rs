//! SQL and OQL: an editor, and the answer with its objects as links.

use std::sync::Arc;
use std::time::Instant;

use anyhow::Context;
use egui::{Button, Frame, Key, Modifiers, RichText, ScrollArea, TextEdit, Ui};
use heapglass::browse::{Dump, answer_listing, answers_listing};
use heapglass::heap::Progress;
use heapglass::java::{Java, Subject};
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

/// Why a query has no answer, and the name of the dump if that is another tab's.
type Refusal = (query::Error, Option<String>);

#[derive(Debug, Default)]
pub struct Console {
    text: String,
    /// The latest first. They may hold secrets, and so are not stored.
    history: Vec<String>,
    is_on_all_dumps: bool,
    running: Option<Task<Result<Answered, Refusal>>>,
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
            Some(Ok(Err((error, dump)))) => {
                let cause = dump.map_or_else(|| error.to_string(), |name| format!("In {name}: {error}"));
                self.failure = Some((cause, self.history.first().and_then(|text| error.pointer(text))));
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
            if ui.horizontal(|ui| self.toolbar(ui, explorer.peers.len())).inner || is_asked {
                self.run(explorer);
            }
            self.outcome(ui, explorer);
        });
    }

    /// Returns whether to run the text.
    fn toolbar(&mut self, ui: &mut Ui, other_dumps: usize) -> bool {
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
        if other_dumps > 0 {
            ui.checkbox(&mut self.is_on_all_dumps, format!("On all {} dumps", other_dumps + 1));
        }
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
        let mut others: Vec<Arc<Dump>> =
            explorer.peers.iter().filter(|_| self.is_on_all_dumps).map(|peer| Arc::clone(&peer.dump)).collect();
        others.sort_by_key(|other| other.millis());
        self.running = Some(explorer.ask("Running the query", move |java, progress| {
            for other in &others {
                other.java(None).with_context(|| other.name.clone())?;
            }
            Ok(answer(java, &dump, &others, &text, progress))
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

fn answer(
    java: &Java<'_>,
    own: &Dump,
    others: &[Arc<Dump>],
    text: &str,
    progress: &dyn Progress,
) -> Result<Answered, Refusal> {
    let started = Instant::now();
    let answer = own.database().query(text, MOST_ROWS, progress).map_err(|error| (error, None))?;
    let mut more = Vec::new();
    for other in others {
        let theirs =
            other.database().query(text, MOST_ROWS, progress).map_err(|error| (error, Some(other.name.clone())))?;
        more.push((other.name.as_str(), theirs));
    }
    let is_cut = answer.is_cut || more.iter().any(|(_, theirs)| theirs.is_cut);
    let cut =
        if is_cut { format!(" · only the first {} rows", Value::Count(MOST_ROWS as u64)) } else { String::new() };
    let summary = format!(
        "Read as {} · {}{cut}",
        answer.language.name(),
        Value::Millis(started.elapsed().as_secs_f64() * 1000.0)
    );
    let listing =
        if more.is_empty() { answer_listing(java, answer) } else { answers_listing(java, (&own.name, answer), more) };
    Ok(Answered { tree: Tree::new(listing), summary })
}
