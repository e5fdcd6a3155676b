//! The pages of a tab that has nothing to show yet: start, loading, a choice of dumps, and failure.

use std::path::{Path, PathBuf};

use egui::{CentralPanel, Key, Label, RichText, ScrollArea, TextEdit, Ui, vec2};
use heapglass::browse::Sentence;

use crate::command::Command;
use crate::jobs::Watch;
use crate::kit::table::{Fit, filter_box};
use crate::kit::tree::Tree;
use crate::kit::{self, icons, text};
use crate::live::list::JvmList;
use crate::shell::{Request, Shell};
use crate::source::Source;
use crate::theme::{self, colors};

const WIDTH: f32 = 600.0;
const RECIPES: [(&str, &str); 4] = [
    ("A dump, now", "jcmd PID GC.heap_dump /tmp/app.hprof"),
    ("A dump, at the error", "-XX:+HeapDumpOnOutOfMemoryError"),
    ("A GC log", "-Xlog:gc*:file=gc.log:time,uptime,level,tags"),
    ("A GC log, on JDK 8", "-Xloggc:gc.log -XX:+PrintGCDetails"),
];

/// A column in the middle of the tab, for content of about this height.
fn centred(ui: &mut Ui, height: f32, content: impl FnOnce(&mut Ui)) {
    CentralPanel::default().show(ui, |ui| {
        let room = ui.available_size() - vec2(WIDTH, height);
        ScrollArea::vertical().auto_shrink(false).show(ui, |ui| {
            ui.add_space((room.y * 0.4).max(8.0));
            ui.horizontal_top(|ui| {
                ui.add_space((room.x / 2.0).max(0.0));
                kit::column(ui, WIDTH, content);
            });
        });
    });
}

pub fn start(ui: &mut Ui, typed: &mut String, jvms: &mut JvmList, recent: &[PathBuf], shell: &mut Shell) {
    centred(ui, 460.0 + recent.len() as f32 * 24.0, |ui| {
        ui.horizontal(|ui| {
            icons::logo(ui, 48.0);
            ui.add_space(4.0);
            ui.vertical(|ui| {
                ui.spacing_mut().item_spacing.y = 0.0;
                ui.label(RichText::new("Heapglass").font(theme::strong(24.0)));
                ui.weak("What holds a JVM's memory, and why it pauses.");
            });
        });
        ui.add_space(10.0);
        kit::card(ui, |ui| opener(ui, typed, shell));
        jvms.show(ui, shell);
        if !recent.is_empty() {
            kit::subheading(ui, "Recent");
            for path in recent {
                recent_file(ui, Source::File(path.clone()), shell);
            }
        }
        kit::subheading(ui, "How to get a dump or a log");
        egui::Grid::new("recipes").spacing([16.0, 0.0]).show(ui, |ui| {
            for (what, how) in RECIPES {
                ui.weak(what);
                ui.add(Label::new(RichText::new(how).monospace()).selectable(true));
                kit::copy_link(ui, "Copy", || how.to_owned()).accessible_name(format!("Copy: {what}"));
                ui.end_row();
            }
        });
    });
}

fn opener(ui: &mut Ui, typed: &mut String, shell: &mut Shell) {
    ui.label(RichText::new("Drop a heap dump or a GC log here").font(theme::strong(15.0)));
    ui.weak("Archives and folders of rotated logs open too. Nothing leaves this computer.");
    ui.add_space(4.0);
    ui.horizontal(|ui| {
        shell.run_if(&kit::primary_button(ui, Command::Open.label()), Command::Open);
        let field =
            TextEdit::singleline(typed).hint_text("or type a path and press Enter").desired_width(f32::INFINITY);
        let field = ui.add(field.margin(kit::FIELD_MARGIN)).accessible_name("Path to open");
        if field.lost_focus() && ui.input(|input| input.key_pressed(Key::Enter)) && !typed.trim().is_empty() {
            shell.requests.push(Request::Open(Source::file(&kit::typed_path(typed))));
        }
        kit::focus_if_free(&field);
    });
    ui.horizontal(|ui| {
        ui.weak("Nothing at hand?");
        shell.run_if(&ui.link(Command::SampleDump.label()), Command::SampleDump);
        ui.weak("·");
        shell.run_if(&ui.link(Command::SampleLog.label()), Command::SampleLog);
    });
}

fn recent_file(ui: &mut Ui, source: Source, shell: &mut Shell) {
    ui.spacing_mut().interact_size.y = 18.0;
    ui.horizontal(|ui| {
        let link = ui.link(text::cut_in_middle(&source.name(), 50));
        let folder = source.path().and_then(|path| path.parent()).map_or_default(|it| it.display().to_string());
        ui.add(Label::new(RichText::new(text::safe(&folder)).weak()).truncate());
        if link.clicked() {
            shell.requests.push(Request::Open(source));
        }
    });
    ui.spacing_mut().interact_size.y = 24.0;
}

pub fn loading(ui: &mut Ui, name: &str, watch: &Watch, histogram: &mut Option<Box<Tree>>, shell: &mut Shell) {
    if let Some(listing) = watch.take_histogram() {
        *histogram = Some(Box::new(Tree::new(listing)));
    }
    let title = format!("Opening {}", text::cut_in_middle(name, 50));
    let mut is_cancelled = false;
    if let Some(tree) = histogram {
        CentralPanel::default().show(ui, |ui| {
            // Esc clears the filter first.
            is_cancelled = kit::progress(ui, &title, watch) && (tree.filter.is_empty() || !kit::escape_pressed(ui));
            kit::subheading(ui, "Meanwhile: all of its objects by class, the unreachable ones too");
            ui.horizontal(|ui| filter_box(ui, &mut tree.filter, "Filter", "a name", &mut shell.wants_filter));
            tree.show(ui, "Histogram", Fit::Main, &mut shell.jobs);
        });
    } else {
        centred(ui, 160.0, |ui| is_cancelled = kit::progress(ui, &title, watch));
    }
    if is_cancelled {
        shell.requests.push(Request::CancelLoading);
    }
}

pub fn choice(ui: &mut Ui, archive: &Path, names: &[String], shell: &mut Shell) {
    centred(ui, 100.0 + names.len() as f32 * 24.0, |ui| {
        kit::card(ui, |ui| {
            ui.heading(format!("This archive has {} dumps", names.len()));
            ui.weak("Each opens in a tab of its own.");
            for name in names {
                if ui.link(text::cut_in_middle(name, 80)).clicked() {
                    shell.requests.push(Request::Open(Source::File(archive.join(name))));
                }
            }
        });
    });
}

pub fn failure(ui: &mut Ui, location: &str, cause: &str, is_jvm: bool, shell: &mut Shell) {
    centred(ui, 220.0, |ui| {
        kit::toned_card(ui, colors(ui).bad, |ui| {
            ui.heading(if is_jvm { "This JVM cannot be watched" } else { "This file did not open" });
            ui.add(Label::new(RichText::new(text::safe(location)).monospace()).selectable(true).wrap());
            text::sentence(ui, &Sentence::from(format!("{}.", text::capitalised(cause))), 14.0);
            if !is_jvm {
                ui.weak("Heapglass reads HPROF heap dumps and the GC logs of HotSpot and OpenJ9, plain or packed.");
            }
            ui.add_space(4.0);
            ui.horizontal(|ui| {
                shell.run_if(&kit::primary_button(ui, "Open another…"), Command::Open);
                shell.run_if(&ui.button("Try again"), Command::Reload);
                kit::copy_link(ui, "Copy the message", || format!("{location}: {cause}"));
            });
        });
    });
}
