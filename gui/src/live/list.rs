//! The running JVMs, on the start page.

use std::time::Duration;

use egui::{Label, RichText, Ui};
use heapglass::live::{self, About, Listed};
use heapglass::report::Value;

use crate::jobs::{Derived, Jobs};
use crate::kit::{self, text};
use crate::shell::{Request, Shell};
use crate::source::Source;

/// How often the list is made anew, while the window has the keyboard.
const PERIOD: Duration = Duration::from_secs(2);

#[derive(Debug, Default)]
pub struct JvmList {
    round: u64,
    jvms: Derived<u64, Vec<Listed>>,
}

impl JvmList {
    pub fn show(&mut self, ui: &mut Ui, shell: &mut Shell) {
        if ui.input(|input| input.focused) {
            self.round = (ui.input(|input| input.time) / PERIOD.as_secs_f64()) as u64;
            ui.ctx().request_repaint_after(PERIOD);
        }
        self.jvms.follow(&self.round, || shell.jobs.start(Jobs::UNSEEN, |_| Ok(live::list()?)));
        kit::subheading(ui, "Running JVMs");
        match self.jvms.outcome() {
            Some(Ok(jvms)) if !jvms.is_empty() => {
                for jvm in jvms {
                    row(ui, jvm, shell);
                }
            }
            Some(Err(cause)) => _ = ui.weak(text::capitalised(cause) + "."),
            _ => _ = ui.weak("None. One that starts is listed here, to watch or to dump."),
        }
    }
}

/// `pid 4711 · Java 17.0.15 · g1`
pub fn remarks(about: &About) -> String {
    let parts = [
        Some(format!("pid {}", about.pid)),
        about.version.as_ref().map(|version| format!("Java {version}")),
        about.collector.map(String::from),
        about.is_in_container.then(|| "in a container".to_owned()),
    ];
    parts.into_iter().flatten().collect::<Vec<_>>().join(" · ")
}

fn row(ui: &mut Ui, Listed { about, sample, .. }: &Listed, shell: &mut Shell) {
    let figures = match sample.as_ref().map(live::Sample::heap) {
        Ok(heap) => heap.map_or_default(|heap| format!("{} in use", Value::Bytes(heap.used))),
        Err(problem) => problem.clone(),
    };
    ui.scope(|ui| {
        ui.spacing_mut().interact_size.y = 18.0;
        ui.horizontal(|ui| {
            let link = ui
                .link(text::cut_in_middle(about.short_name(), 36))
                .accessible_name(format!("Watch {}", about.title()));
            if link.on_hover_text(text::safe(&about.main)).clicked() {
                shell.requests.push(Request::Open(Source::Jvm { pid: about.pid, name: about.short_name().to_owned() }));
            }
            ui.add(Label::new(RichText::new(text::safe(&format!("{} · {figures}", remarks(about)))).weak()).truncate());
        });
    });
}
