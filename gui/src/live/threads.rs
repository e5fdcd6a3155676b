//! A running JVM's threads. A thread dump pauses the JVM, so one is taken only on request.

use std::sync::Arc;
use std::time::{Duration, Instant};

use egui::{RichText, ScrollArea, Ui};
use heapglass::live::Jvm;
use heapglass::report::{Section, Value};
use heapglass::rows::{Listing, Row};

use crate::export::Export;
use crate::jobs::{Outcome, Task};
use crate::kit::table::{Fit, filter_box};
use crate::kit::tree::Tree;
use crate::kit::{self, text};
use crate::shell::Shell;
use crate::theme::{self, BODY, colors};

const SAMPLE: Duration = Duration::from_millis(500);

#[derive(Debug)]
struct Taken {
    at: Instant,
    sections: Vec<Section>,
    deadlocks: Listing,
    /// Each with its share of one processor.
    hot: Vec<(f64, String)>,
    stacks: Tree,
}

#[derive(Debug, Default)]
pub struct Threads {
    taking: Option<Task<Taken>>,
    taken: Option<Taken>,
    failure: Option<String>,
}

impl Threads {
    pub fn show(&mut self, ui: &mut Ui, jvm: &Arc<Jvm>, has_ended: bool, shell: &mut Shell) {
        if let Some(outcome) = Task::finished(&mut self.taking) {
            self.take_in(outcome);
        }
        ui.horizontal(|ui| {
            if ui.add_enabled(self.taking.is_none() && !has_ended, egui::Button::new("Take a thread dump")).clicked() {
                let jvm = Arc::clone(jvm);
                self.taking = Some(shell.jobs.start("Asking for the stacks", move |progress| {
                    let dump = jvm.stacks(SAMPLE, progress)?;
                    let sections = dump.sections(usize::MAX);
                    let [_, deadlocks, _, stacks] = sections.each_ref().map(Listing::of_table);
                    Ok(Taken {
                        at: Instant::now(),
                        sections: sections.into(),
                        deadlocks,
                        hot: dump.hot_threads(),
                        stacks: Tree::new(stacks),
                    })
                }));
            }
            if let Some(failure) = &self.failure {
                ui.label(RichText::new(text::safe(&format!("Not taken: {failure}."))).color(colors(ui).bad));
            } else if let Some(taken) = &mut self.taken {
                if !has_ended {
                    ui.weak(format!("{} s ago", Value::Count(taken.at.elapsed().as_secs())));
                }
                filter_box(ui, &mut taken.stacks.filter, "Filter", "a thread or a method", &mut shell.wants_filter);
            }
        });
        let Some(taken) = &mut self.taken else {
            let remedy =
                "A thread dump shows the stacks, the deadlocks and the hot threads. It pauses the JVM for a moment.";
            return kit::empty_state(ui, "No thread dump yet.", remedy);
        };
        ScrollArea::vertical().max_height(ui.available_height() * 0.55).show(ui, |ui| {
            for cycle in &taken.deadlocks.rows {
                deadlock(ui, cycle);
            }
            hot(ui, &taken.hot, taken.deadlocks.rows.is_empty());
        });
        taken.stacks.show(ui, "Stacks", Fit::Main, &mut shell.jobs);
    }

    fn take_in(&mut self, outcome: Outcome<Taken>) {
        self.failure = outcome.as_ref().err().cloned();
        self.taken = outcome.ok().or(self.taken.take());
    }

    pub fn csv(&self) -> Option<Export> {
        Some(self.taken.as_ref()?.stacks.csv("stacks"))
    }

    pub fn sections(&self) -> Vec<Section> {
        self.taken.as_ref().map_or_default(|taken| taken.sections.clone())
    }
}

fn line(ui: &mut Ui, words: &str, color: egui::Color32) {
    ui.label(text::name_line(ui, words, ui.available_width(), color));
}

fn deadlock(ui: &mut Ui, cycle: &Row) {
    let colors = colors(ui);
    kit::toned_card(ui, colors.bad, |ui| {
        ui.spacing_mut().interact_size.y = 16.0;
        ui.label(
            RichText::new(text::safe(&format!("Deadlock: {}", cycle.text())))
                .font(theme::strong(BODY))
                .color(colors.bad),
        );
        for step in cycle.children() {
            ui.horizontal(|ui| {
                line(ui, step.text(), colors.text);
                for place in step.children() {
                    line(ui, place.text(), colors.quiet);
                }
            });
        }
    });
}

fn hot(ui: &mut Ui, hot: &[(f64, String)], has_no_deadlock: bool) {
    let colors = colors(ui);
    if hot.is_empty() {
        let words = if has_no_deadlock { "No deadlock, and no hot thread." } else { "No hot thread." };
        kit::toned_card(ui, colors.good, |ui| _ = ui.label(words));
        return;
    }
    kit::toned_card(ui, colors.warn, |ui| {
        ui.spacing_mut().interact_size.y = 16.0;
        ui.label(
            RichText::new("Hot threads, by their share of one processor").font(theme::strong(BODY)).color(colors.warn),
        );
        for (share, place) in hot {
            ui.horizontal(|ui| {
                kit::share_bar(ui, *share, 60.0, colors.warn);
                kit::column(ui, 48.0, |ui| _ = ui.label(Value::Share(*share).to_string()));
                line(ui, place, colors.text);
            });
        }
    });
}
