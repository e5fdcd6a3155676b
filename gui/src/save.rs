//! Saving a view or a report. The path can be typed, since not every desktop has a file dialog.

use std::path::PathBuf;
use std::sync::Arc;

use egui::{Key, RichText, TextEdit, Ui};
use heapglass::program::output;

use crate::export::Export;
use crate::jobs::Task;
use crate::kit::{self, text};
use crate::shell::{Request, Shell};

#[derive(Debug)]
enum Attempt {
    Saved(PathBuf),
    Exists,
}

#[derive(Debug)]
pub struct SaveDialog {
    export: Export,
    /// The open files, which are never written to.
    inputs: Vec<PathBuf>,
    path: String,
    picking: Option<Task<Vec<PathBuf>>>,
    saving: Option<Task<Attempt>>,
    /// The path as it was typed when it turned out to exist.
    existing: Option<String>,
    failure: Option<String>,
}

impl SaveDialog {
    pub fn new(export: Export, input_name: &str, inputs: Vec<PathBuf>) -> Self {
        let name = format!("{}-{}", input_name.split('.').next().unwrap_or_default(), export.ending);
        let path = std::path::absolute(&name).map_or(name, |path| path.display().to_string());
        Self { export, inputs, path, picking: None, saving: None, existing: None, failure: None }
    }

    /// Returns whether it stays open.
    pub fn show(&mut self, ui: &mut Ui, shell: &mut Shell) -> bool {
        match Task::finished(&mut self.saving) {
            Some(Ok(Attempt::Saved(path))) => {
                shell.requests.push(Request::Tell(Ok(format!("Saved {}", path.display()))));
                return false;
            }
            Some(Ok(Attempt::Exists)) => self.existing = Some(self.path.clone()),
            Some(Err(cause)) => self.failure = Some(format!("Not saved: {cause}.")),
            None => {}
        }
        match Task::finished(&mut self.picking).map(|picked| picked.map(|mut paths| paths.pop())) {
            Some(Ok(Some(path))) => {
                self.path = path.display().to_string();
                // The system's dialog has asked about replacing.
                self.save(path, true, shell);
            }
            Some(Err(cause)) => self.failure = Some(cause),
            _ => {}
        }
        self.form(ui, shell)
    }

    fn form(&mut self, ui: &mut Ui, shell: &Shell) -> bool {
        ui.set_width(560.0);
        ui.heading("Save as");
        let field = TextEdit::singleline(&mut self.path).desired_width(f32::INFINITY).margin(kit::FIELD_MARGIN);
        let field = ui.add_enabled(self.saving.is_none(), field).accessible_name("File to save");
        let is_entered = field.lost_focus() && ui.input(|input| input.key_pressed(Key::Enter));
        kit::focus_if_free(&field);
        let exists = self.existing.as_ref() == Some(&self.path);
        match &self.failure {
            Some(failure) => ui.label(RichText::new(text::safe(failure)).color(ui.visuals().error_fg_color)),
            None if exists => ui.label(RichText::new("That file exists.").color(ui.visuals().warn_fg_color)),
            None if self.export.ending.ends_with("csv") => {
                ui.weak("It holds what the view shows, any text from the heap too.")
            }
            None => ui.weak("One page that needs no network. It holds no text from the heap but names."),
        };
        let buttons = ui.horizontal(|ui| {
            let save = ui.add_enabled_ui(self.saving.is_none(), |ui| {
                kit::primary_button(ui, if exists { "Replace" } else { "Save" })
            });
            if save.inner.clicked() || is_entered {
                self.save(kit::typed_path(&self.path), exists, shell);
            }
            if ui.add_enabled(self.picking.is_none(), egui::Button::new("Browse…")).clicked() {
                let name = kit::typed_path(&self.path).file_name().unwrap_or_default().to_string_lossy().into_owned();
                self.picking =
                    Some(kit::pick(&shell.jobs, |dialog| Some(vec![dialog.set_file_name(name).save_file()?])));
            }
            ui.button("Cancel").clicked()
        });
        !buttons.inner
    }

    fn save(&mut self, path: PathBuf, may_replace: bool, shell: &Shell) {
        let write = Arc::clone(&self.export.write);
        let inputs = self.inputs.clone();
        self.failure = None;
        self.saving = Some(shell.jobs.start("Saving", move |_| {
            output::check(&path, &inputs)?;
            if path.is_file() && !may_replace {
                return Ok(Attempt::Exists);
            }
            output::write(&path, |out| write(out))?;
            Ok(Attempt::Saved(path))
        }));
    }
}
