//! The window as a whole: its tabs, and the one place where requests are carried out.

use std::path::PathBuf;

use egui::{Context, Id, ThemePreference, Ui};
use heapglass::browse::investigation::Investigation;
use heapglass::heap::Options;

use crate::command::Command;
use crate::dump::{Peer, investigation};
use crate::export::Export;
use crate::jobs::{Jobs, Outcome, Task};
use crate::palette::Palette;
use crate::save::SaveDialog;
use crate::settings::{Settings, Store, Theme};
use crate::shell::{Request, Shell};
use crate::source::Source;
use crate::tab::{Content, Tab};
use crate::{chrome, help, kit, pages, theme};

/// What the app starts with.
#[derive(Debug, Default)]
pub struct Setup {
    /// The files to open, each in a tab.
    pub files: Vec<PathBuf>,
    /// How to open dumps.
    pub options: Options,
    /// What to judge them with.
    pub investigation: Investigation,
    /// Where the theme and the recent files are kept; with none, they are not.
    pub settings_file: Option<PathBuf>,
}

#[derive(Debug)]
enum Dialog {
    Palette(Palette),
    Save(SaveDialog),
    Help,
}

/// The desktop app.
#[derive(Debug)]
pub struct App {
    shell: Shell,
    options: Options,
    settings: Settings,
    store: Store,
    /// Never empty.
    tabs: Vec<Tab>,
    current: usize,
    /// Each tab's content has an id of its own, so that none inherits another's scroll.
    tabs_made: u64,
    dialog: Option<Dialog>,
    picking: Option<Task<Vec<PathBuf>>>,
    notice: Option<Outcome<String>>,
}

impl App {
    /// Reads the settings and starts to open the files. The window need not exist yet.
    pub fn new(context: &Context, Setup { files, options, investigation, settings_file }: Setup) -> Self {
        let stored = settings_file.as_deref().map(Store::open).transpose();
        let notice = stored.as_ref().err().cloned().map(Err);
        let (store, settings) = stored.ok().flatten().unwrap_or_default();
        let shell = Shell {
            jobs: Jobs::new(context),
            requests: Vec::new(),
            investigation,
            acceptances: 0,
            shows_side_panel: true,
            wants_filter: false,
        };
        let tabs = vec![Tab::start(Id::unique(0))];
        let mut app = Self {
            shell,
            options,
            settings,
            store,
            tabs,
            current: 0,
            tabs_made: 0,
            dialog: None,
            picking: None,
            notice,
        };
        for file in &files {
            app.open(Source::file(file));
        }
        app.current = 0;
        theme::install(context);
        app.apply_theme(context);
        app
    }

    /// Whether any work is running on another thread.
    pub fn is_busy(&self) -> bool {
        !self.shell.jobs.running().is_empty()
    }

    fn new_id(&mut self) -> Id {
        self.tabs_made += 1;
        Id::unique(self.tabs_made)
    }

    fn replace_tab(&mut self, tab: Tab) {
        self.shell.jobs.discard(std::mem::replace(&mut self.tabs[self.current], tab));
    }

    fn open(&mut self, source: Source) {
        let is_on_dump = matches!(self.tabs[self.current].content, Content::Dump(_));
        if let Some(path) = source.path()
            && let Some(part) = investigation::add_file(&mut self.shell.investigation, path, is_on_dump)
        {
            self.notice = Some(Ok(format!("{} is now {part}.", source.name())));
            return;
        }
        let tab = Tab::open(self.new_id(), source, &self.options, &self.shell);
        if matches!(self.tabs[self.current].content, Content::Start(..) | Content::Failed(_)) {
            self.replace_tab(tab);
        } else {
            self.current = self.tabs.len();
            self.tabs.push(tab);
        }
    }

    fn close(&mut self, number: usize) {
        self.shell.jobs.discard(self.tabs.remove(number));
        if self.tabs.is_empty() {
            self.tabs = vec![Tab::start(self.new_id())];
        }
        self.current = (self.current - usize::from(number < self.current)).min(self.tabs.len() - 1);
    }

    fn apply_theme(&self, context: &Context) {
        context.set_theme(match self.settings.theme {
            Theme::System => ThemePreference::System,
            Theme::Light => ThemePreference::Light,
            Theme::Dark => ThemePreference::Dark,
        });
    }

    /// Takes what other threads have finished, and what the user pressed or dropped.
    fn gather(&mut self, context: &Context) {
        for tab in &mut self.tabs {
            let Some(warnings) = tab.finish_loading() else { continue };
            if let Some(path) = tab.source.as_ref().and_then(Source::path) {
                self.settings.remember(path);
            }
            if let Some(warning) = warnings.into_iter().next() {
                self.notice = Some(Err(warning));
            }
        }
        if let Some(cause) = self.store.keep(&self.settings, &self.shell.jobs) {
            self.notice = Some(Err(cause));
        }
        let mut files =
            context.input(|input| input.raw.dropped_files.iter().map(|it| it.path().to_owned()).collect::<Vec<_>>());
        match Task::finished(&mut self.picking) {
            Some(Ok(picked)) => files.extend(picked),
            Some(Err(cause)) => {
                self.run(context, Command::NewTab);
                self.notice = Some(Err(cause));
            }
            None => {}
        }
        for file in &files {
            self.open(Source::file(file));
        }
        if self.dialog.is_none()
            && let Some(command) = Command::pressed(context)
        {
            self.carry_out(context, Request::Run(command));
        }
    }

    fn carry_out(&mut self, context: &Context, request: Request) {
        self.notice = None;
        match request {
            Request::Run(command) if self.tabs[self.current].allows(command) => self.run(context, command),
            Request::Run(_) => {}
            Request::Open(source) => self.open(source),
            Request::ShowTab(number) => self.current = number,
            Request::CloseTab(number) => self.close(number),
            Request::CancelLoading => {
                let start = Tab::start(self.new_id());
                self.replace_tab(start);
            }
            Request::InDump(intent) => {
                if let Content::Dump(dump) = &mut self.tabs[self.current].content {
                    dump.carry_out(intent, &self.shell.jobs);
                }
            }
            Request::Tell(notice) => self.notice = Some(notice),
        }
    }

    fn run(&mut self, context: &Context, command: Command) {
        let count = self.tabs.len();
        let tab = &mut self.tabs[self.current];
        let name = tab.name();
        let source = tab.source.clone();
        match (command, tab.document_mut()) {
            (Command::Open | Command::OpenFolder, _) if self.picking.is_some() => {}
            (Command::Open, _) => self.picking = Some(kit::pick(&self.shell.jobs, rfd::FileDialog::pick_files)),
            (Command::OpenFolder, _) => self.picking = Some(kit::pick(&self.shell.jobs, rfd::FileDialog::pick_folders)),
            (Command::SampleDump, _) => self.open(Source::SAMPLE_DUMP),
            (Command::SampleLog, _) => self.open(Source::SAMPLE_LOG),
            (Command::Reload, _) => {
                if let Some(source) = source {
                    let again = Tab::open(self.new_id(), source, &self.options, &self.shell);
                    self.replace_tab(again);
                }
            }
            (Command::NewTab, _) => {
                let start = self.tabs.iter().position(|tab| tab.source.is_none());
                if start.is_none() {
                    let id = self.new_id();
                    self.tabs.push(Tab::start(id));
                }
                self.current = start.unwrap_or(count);
            }
            (Command::NextTab, _) => self.current = (self.current + 1) % count,
            (Command::PreviousTab, _) => self.current = (self.current + count - 1) % count,
            (Command::CloseTab, _) => self.close(self.current),
            (Command::Palette, _) => self.dialog = Some(Dialog::Palette(Palette::default())),
            (Command::Help, _) => self.dialog = Some(Dialog::Help),
            (Command::Filter, _) => self.shell.wants_filter = true,
            (Command::SidePanel, _) => self.shell.shows_side_panel ^= true,
            (Command::Theme(theme), _) => self.settings.theme = theme,
            (Command::ForgetRecent, _) => self.settings.recent.clear(),
            (Command::Quit, _) => context.send_viewport_cmd(egui::ViewportCommand::Close),
            (Command::Back, Some(document)) => document.step(-1),
            (Command::Forward, Some(document)) => document.step(1),
            (Command::View(number), Some(document)) => document.show_view(number),
            (Command::SaveCsv, Some(document)) => {
                let export = document.csv();
                self.offer(export, &name);
            }
            (Command::SaveHtml, Some(document)) => {
                let export = document.html(name.clone());
                self.offer(Some(export), &name);
            }
            (_, None) => {}
        }
    }

    fn offer(&mut self, export: Option<Export>, name: &str) {
        let inputs = self.tabs.iter().filter_map(|tab| Some(tab.source.as_ref()?.path()?.to_owned())).collect();
        self.dialog = export.map(|export| Dialog::Save(SaveDialog::new(export, name, inputs)));
        self.notice = self.dialog.is_none().then(|| Err("This view has no rows to save.".to_owned()));
    }

    fn show_tab(&mut self, ui: &mut Ui) {
        // The tab to the left comes first, because it is the likeliest one to compare with.
        let others = self.tabs[..self.current].iter().rev().chain(&self.tabs[self.current + 1..]);
        let peer = |tab: &Tab| match &tab.content {
            Content::Dump(other) => Some(Peer { id: tab.id, dump: other.dump() }),
            _ => None,
        };
        let peers: Vec<_> = others.filter_map(peer).collect();
        let shell = &mut self.shell;
        let tab = &mut self.tabs[self.current];
        chrome::banner(ui, tab.document().map_or(&[], |document| document.warnings()));
        let location = tab.source.as_ref().map_or_default(Source::location);
        let name = tab.name();
        let is_jvm = matches!(tab.source, Some(Source::Jvm { .. }));
        ui.push_id(tab.id, |ui| match &mut tab.content {
            Content::Start(typed, jvms) => pages::start(ui, typed, jvms, &self.settings.recent, shell),
            Content::Loading(task, histogram) => pages::loading(ui, &name, &task.watch, histogram, shell),
            Content::Failed(cause) => pages::failure(ui, &location, cause, is_jvm, shell),
            Content::Choice { archive, names } => pages::choice(ui, archive, names, shell),
            Content::Dump(dump) => dump.show(ui, &peers, shell),
            Content::Log(log) => log.show(ui, &peers, shell),
            Content::Live(live) => live.show(ui, shell),
        });
    }

    fn show_dialog(&mut self, context: &Context) {
        let Some(dialog) = &mut self.dialog else { return };
        let tab = &self.tabs[self.current];
        let shell = &mut self.shell;
        let stays_open = kit::dialog(context, |ui| match dialog {
            Dialog::Palette(palette) => palette.show(ui, tab, shell),
            Dialog::Save(save) => save.show(ui, shell),
            Dialog::Help => {
                help::show(ui);
                !ui.button("Close").clicked()
            }
        });
        if !stays_open {
            self.dialog = None;
        }
    }
}

impl eframe::App for App {
    fn ui(&mut self, ui: &mut Ui, _frame: &mut eframe::Frame) {
        let context = ui.ctx().clone();
        self.gather(&context);
        chrome::top_bar(ui, &self.tabs, self.current, &mut self.shell);
        chrome::status_bar(ui, &self.tabs[self.current], self.notice.as_ref(), &mut self.shell);
        self.show_tab(ui);
        self.show_dialog(&context);
        chrome::drop_target(ui);

        if std::mem::take(&mut self.shell.wants_filter) {
            self.notice = Some(Err("This view has no filter. The histogram has one.".to_owned()));
        }
        for request in std::mem::take(&mut self.shell.requests) {
            self.carry_out(&context, request);
            context.request_repaint();
        }
        self.apply_theme(&context);
        if self.shell.jobs.running().iter().any(|job| job.state().0 != Jobs::UNSEEN) {
            context.request_repaint_after(Jobs::TICK);
        }
    }
}
