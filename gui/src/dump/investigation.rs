//! The controls for all that a dump is judged with.

use std::collections::BTreeMap;
use std::ffi::OsString;
use std::path::{Path, PathBuf};

use egui::{Checkbox, Key, ScrollArea, TextEdit, Ui};
use heapglass::browse::investigation::Investigation;
use heapglass::leaks::Thresholds;
use heapglass::program::units;
use heapglass::report::Value::{Bytes, Seconds};
use rfd::FileDialog;

use super::explorer::Explorer;
use super::judgement::Judgement;
use crate::command::Command;
use crate::jobs::Task;
use crate::kit::{self, text};
use crate::shell::{Request, Shell};
use crate::theme::colors;

const TITLE_WIDTH: f32 = 130.0;

type Picker = fn(FileDialog) -> Option<Vec<PathBuf>>;

/// One thing that the user types, and may pick in a dialog.
struct Field {
    title: &'static str,
    hint: &'static str,
    read: fn(&Investigation) -> String,
    /// Takes the text without the space around it. If that is empty, the thing is dropped.
    write: fn(&mut Investigation, &str) -> Result<(), &'static str>,
    pick: Option<Picker>,
}

const FILES: [Field; 5] = [
    Field {
        title: "Class path",
        hint: "Folders and jars, as for java -cp. They give the lines of code",
        read: |it| it.classpath.as_ref().map_or_default(|list| list.to_string_lossy().into_owned()),
        write: |it, text| {
            let entries = std::env::split_paths(text).map(|entry| kit::typed_path(&entry.to_string_lossy()));
            let list = std::env::join_paths(entries).map_err(|_| "it must be a list of paths")?;
            let is_there = |entry: PathBuf| entry.exists() || entry.ends_with("*") || entry.as_os_str().is_empty();
            if !std::env::split_paths(&list).all(is_there) {
                return Err("one of these files or folders does not exist");
            }
            it.classpath = Some(list).filter(|list| !list.is_empty());
            Ok(())
        },
        pick: Some(FileDialog::pick_files),
    },
    Field {
        title: "Your packages",
        hint: "Such as com.shop. Otherwise they are worked out",
        read: |it| it.own_packages.join(", "),
        write: |it, text| {
            let names = text.split([',', ' ']).filter(|name| !name.is_empty());
            names.map(units::package).collect::<Result<_, _>>().map(|packages| it.own_packages = packages)
        },
        pick: None,
    },
    Field {
        title: "Source folder",
        hint: "It gives the source around each line",
        read: |it| shown(it.source_folder.as_deref()),
        write: |it, text| set(&mut it.source_folder, text),
        pick: Some(|dialog| Some(vec![dialog.pick_folder()?])),
    },
    Field {
        title: "Recording",
        hint: "A .jfr file of the same JVM. It gives the lines that allocate",
        read: |it| shown(it.recording.as_deref()),
        write: |it, text| set(&mut it.recording, text),
        pick: Some(|dialog| Some(vec![dialog.pick_file()?])),
    },
    Field {
        title: "Accepted findings",
        hint: "The file that the gate reads with --accept",
        read: |it| shown(it.accept_file.as_deref()),
        write: |it, text| set(&mut it.accept_file, text),
        pick: Some(|dialog| Some(vec![dialog.pick_file()?])),
    },
];

const THRESHOLDS: [Field; 6] = [
    Field {
        title: "Big from",
        hint: "A holder needs this many bytes,",
        read: |it| Bytes(it.thresholds.bytes).to_string(),
        write: |it, text| units::size(text).map(|bytes| it.thresholds.bytes = bytes),
        pick: None,
    },
    Field {
        title: "Share of the heap",
        hint: "and this share,",
        read: |it| format!("{}%", (it.thresholds.share * 100.0) as f32),
        write: |it, text| units::percent(text).map(|share| it.thresholds.share = share),
        pick: None,
    },
    Field {
        title: "Entries",
        hint: "and so many entries.",
        read: |it| it.thresholds.entries.to_string(),
        write: |it, text| count(text).map(|entries| it.thresholds.entries = entries),
        pick: None,
    },
    Field {
        title: "Growth",
        hint: "With earlier dumps, so much growth counts.",
        read: |it| Bytes(it.thresholds.growth_bytes).to_string(),
        write: |it, text| units::size(text).map(|bytes| it.thresholds.growth_bytes = bytes),
        pick: None,
    },
    Field {
        title: "Descriptors",
        hint: "Open to one file or peer.",
        read: |it| it.thresholds.descriptors.to_string(),
        write: |it, text| count(text).map(|descriptors| it.thresholds.descriptors = descriptors),
        pick: None,
    },
    Field {
        title: "Pools",
        hint: "Pools or timers that are alive.",
        read: |it| it.thresholds.threads.to_string(),
        write: |it, text| count(text).map(|threads| it.thresholds.threads = threads),
        pick: None,
    },
];

fn shown(path: Option<&Path>) -> String {
    path.map_or_default(|path| path.display().to_string())
}

fn set(path: &mut Option<PathBuf>, text: &str) -> Result<(), &'static str> {
    let typed = (!text.is_empty()).then(|| kit::typed_path(text));
    if typed.as_ref().is_some_and(|typed| !typed.exists()) {
        return Err("there is no such file or folder");
    }
    *path = typed;
    Ok(())
}

fn count(text: &str) -> Result<u64, &'static str> {
    text.parse().map_err(|_| "it must be a whole number")
}

/// Takes in a file that is no dump and no log, and says as what. A recording is a log too, so it needs a dump to go with.
pub fn add_file(investigation: &mut Investigation, path: &Path, is_for_dump: bool) -> Option<&'static str> {
    match path.extension()?.to_str()?.to_lowercase().as_str() {
        "jar" | "war" => {
            let known = investigation.classpath.iter().flat_map(std::env::split_paths).filter(|other| other != path);
            let list: OsString = std::env::join_paths(known.chain([path.to_owned()])).ok()?;
            investigation.classpath = Some(list);
            Some("on the class path")
        }
        "toml" => {
            investigation.accept_file = Some(path.to_owned());
            Some("the file of accepted findings")
        }
        "jfr" if is_for_dump => {
            investigation.recording = Some(path.to_owned());
            Some("the dump's recording")
        }
        _ => None,
    }
}

#[derive(Debug, Default)]
pub struct Form {
    /// The title of the field that has the keyboard, and its text so far.
    draft: Option<(&'static str, String)>,
    /// By a field's title, the text that it did not take, and why.
    refused: BTreeMap<&'static str, (String, &'static str)>,
    /// The number of the field whose dialog is open.
    picking: Option<(usize, Task<Vec<PathBuf>>)>,
}

impl Form {
    pub fn show(&mut self, ui: &mut Ui, judgement: &mut Judgement, explorer: &mut Explorer<'_>) {
        self.take_picked(explorer.shell);
        ScrollArea::vertical().auto_shrink(false).content_margin(kit::PAGE_MARGIN).show(ui, |ui| {
            ui.heading("Investigation");
            ui.weak("The verdict follows whatever you change here. You can also drop dumps, logs, jars and recordings on the window.");
            kit::subheading(ui, "Earlier dumps");
            kit::card(ui, |ui| dumps(ui, judgement, explorer));
            let shell = &mut *explorer.shell;
            kit::subheading(ui, "The application");
            kit::card(ui, |ui| {
                for number in 0..FILES.len() {
                    self.file(ui, number, shell);
                }
                for field in &FILES {
                    self.refusal(ui, field);
                }
            });
            kit::subheading(ui, "Thresholds");
            kit::card(ui, |ui| {
                for field in &THRESHOLDS {
                    ui.horizontal(|ui| {
                        self.text(ui, field, "", 90.0, shell);
                        if !self.refusal(ui, field) {
                            ui.weak(field.hint);
                        }
                    });
                }
                if shell.investigation.thresholds != Thresholds::default() && ui.link("Back to the defaults").clicked() {
                    shell.investigation.thresholds = Thresholds::default();
                    self.refused.retain(|title, _| THRESHOLDS.iter().all(|field| field.title != *title));
                }
            });
        });
    }

    fn take_picked(&mut self, shell: &mut Shell) {
        let Some((number, outcome)) = self.picking.as_ref().and_then(|(number, task)| Some((*number, task.poll()?)))
        else {
            return;
        };
        self.picking = None;
        match outcome.map(std::env::join_paths) {
            Ok(Ok(list)) if !list.is_empty() => self.write(&FILES[number], &list.to_string_lossy(), shell),
            Ok(Ok(_)) => {}
            Ok(Err(cause)) => shell.requests.push(Request::Tell(Err(cause.to_string()))),
            Err(cause) => shell.requests.push(Request::Tell(Err(cause))),
        }
    }

    fn file(&mut self, ui: &mut Ui, number: usize, shell: &mut Shell) {
        const BUTTONS_WIDTH: f32 = 160.0;
        let field = &FILES[number];
        ui.horizontal(|ui| {
            self.text(ui, field, field.hint, ui.available_width() - TITLE_WIDTH - BUTTONS_WIDTH, shell);
            if let Some(pick) = field.pick
                && ui.button("Choose…").accessible_name(format!("Choose: {}", field.title)).clicked()
            {
                self.picking = Some((number, kit::pick(&shell.jobs, pick)));
            }
            let is_set = !self.text_of(field, shell).is_empty();
            if is_set && ui.link("Drop").accessible_name(format!("Drop: {}", field.title)).clicked() {
                self.write(field, "", shell);
            }
        });
    }

    /// The text counts once the user leaves the field, or presses Enter.
    fn text(&mut self, ui: &mut Ui, field: &Field, hint: &str, width: f32, shell: &mut Shell) {
        kit::column(ui, TITLE_WIDTH, |ui| {
            ui.add_space(kit::FIELD_MARGIN.topf());
            ui.weak(field.title);
        });
        let current = self.text_of(field, shell);
        let draft = self.draft.take_if(|(title, _)| *title == field.title);
        let mut typed = draft.map_or_else(|| current.clone(), |(_, text)| text);
        let editor = TextEdit::singleline(&mut typed).hint_text(hint).desired_width(width).margin(kit::FIELD_MARGIN);
        let color = self.refused.contains_key(field.title).then(|| colors(ui).bad);
        let editor = ui.add(editor.text_color_opt(color)).accessible_name(field.title);
        if editor.has_focus() {
            self.draft = Some((field.title, typed));
        } else if typed != current && !ui.input(|input| input.key_pressed(Key::Escape)) {
            self.write(field, typed.trim(), shell);
        }
    }

    fn text_of(&self, field: &Field, shell: &Shell) -> String {
        self.refused.get(field.title).map_or_else(|| (field.read)(&shell.investigation), |(text, _)| text.clone())
    }

    fn write(&mut self, field: &Field, text: &str, shell: &mut Shell) {
        match (field.write)(&mut shell.investigation, text) {
            Ok(()) => self.refused.remove(field.title),
            Err(cause) => self.refused.insert(field.title, (text.to_owned(), cause)),
        };
    }

    /// Says why a field's text does not count, and returns whether that is so.
    fn refusal(&self, ui: &mut Ui, field: &Field) -> bool {
        let Some((_, cause)) = self.refused.get(field.title) else { return false };
        ui.colored_label(colors(ui).bad, format!("{}: {cause}.", field.title));
        true
    }
}

fn dumps(ui: &mut Ui, judgement: &mut Judgement, explorer: &mut Explorer<'_>) {
    let own = explorer.dump;
    let mut peers: Vec<_> = explorer.peers.iter().collect();
    peers.sort_by_key(|peer| peer.dump.millis());
    for peer in &peers {
        let is_earlier = peer.dump.millis() < own.millis();
        let apart = Seconds(peer.dump.millis().abs_diff(own.millis()) as f64 / 1000.0);
        let mut is_baseline = judgement.is_baseline(own, peer);
        ui.horizontal(|ui| {
            let tick = Checkbox::new(&mut is_baseline, text::cut_in_middle(&peer.dump.name, 60));
            if ui.add_enabled(is_earlier, tick).changed() {
                judgement.choose(peer, is_baseline);
            }
            ui.weak(if is_earlier {
                format!("{apart} earlier")
            } else {
                format!("{apart} later, so its own tab has the verdict on both")
            });
        });
    }
    if peers.is_empty() {
        ui.weak("With an earlier dump of the same program, growth is the evidence. With several, a leak is told from a cache that fills.");
    }
    explorer.shell.run_if(&ui.button("Add a dump or a GC log…"), Command::Open);
}
