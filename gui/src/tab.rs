//! One tab: empty, loading, failed, or showing a dump, a log or a running JVM.

use std::path::PathBuf;
use std::sync::Arc;

use heapglass::browse::{Input, OpenError};
use heapglass::heap::{self, Options};
use heapglass::unpack::Location;

use crate::command::Command;
use crate::document::Document;
use crate::dump::DumpTab;
use crate::jobs::Task;
use crate::kit::tree::Tree;
use crate::live::LiveTab;
use crate::live::list::JvmList;
use crate::log::LogTab;
use crate::shell::Shell;
use crate::source::Source;

#[derive(Debug)]
pub enum Content {
    /// The start page, with the path typed so far.
    Start(String, Box<JvmList>),
    /// With a dump's histogram, as soon as there is one.
    Loading(Task<Self>, Option<Box<Tree>>),
    Failed(String),
    /// The dumps in an archive that has several.
    Choice {
        archive: PathBuf,
        names: Vec<String>,
    },
    Dump(Box<DumpTab>),
    Log(Box<LogTab>),
    Live(Box<LiveTab>),
}

#[derive(Debug)]
pub struct Tab {
    pub id: egui::Id,
    /// None on the start page.
    pub source: Option<Source>,
    pub content: Content,
}

impl Tab {
    pub fn start(id: egui::Id) -> Self {
        Self { id, source: None, content: Content::Start(String::new(), Box::default()) }
    }

    pub fn open(id: egui::Id, source: Source, options: &Options, shell: &Shell) -> Self {
        let content = Content::Loading(load(source.clone(), options.clone(), shell), None);
        Self { id, source: Some(source), content }
    }

    pub fn name(&self) -> String {
        self.source.as_ref().map_or("Start".to_owned(), Source::name)
    }

    /// If loading has just ended well, gives what went wrong on the way without changing the result.
    pub fn finish_loading(&mut self) -> Option<Vec<String>> {
        let Content::Loading(task, _) = &self.content else { return None };
        let outcome = task.poll()?;
        let warnings = task.watch.take_warnings();
        self.content = outcome.unwrap_or_else(Content::Failed);
        self.document().map(|_| warnings)
    }

    pub fn document(&self) -> Option<&dyn Document> {
        match &self.content {
            Content::Dump(dump) => Some(&**dump),
            Content::Log(log) => Some(&**log),
            Content::Live(live) => Some(&**live),
            _ => None,
        }
    }

    pub fn document_mut(&mut self) -> Option<&mut dyn Document> {
        match &mut self.content {
            Content::Dump(dump) => Some(&mut **dump),
            Content::Log(log) => Some(&mut **log),
            Content::Live(live) => Some(&mut **live),
            _ => None,
        }
    }

    /// Whether a command means anything here and now.
    pub fn allows(&self, command: Command) -> bool {
        let document = self.document();
        match command {
            Command::Back => document.is_some_and(|it| it.can_step(-1)),
            Command::Forward => document.is_some_and(|it| it.can_step(1)),
            Command::View(number) => document.is_some_and(|it| number < it.views().len()),
            Command::SaveCsv | Command::SaveHtml | Command::Filter | Command::SidePanel => document.is_some(),
            Command::Reload => self.source.is_some(),
            _ => true,
        }
    }
}

fn load(source: Source, options: Options, shell: &Shell) -> Task<Content> {
    let investigation = shell.investigation.clone();
    shell.jobs.start("Opening", move |progress| {
        let input = match source {
            Source::File(path) => match Input::open(&path, &options, progress) {
                Err(OpenError::Dump(heap::Error::SeveralDumps(names))) => {
                    let archive = Location::of(&path).file().unwrap_or(&path).to_owned();
                    return Ok(Content::Choice { archive, names });
                }
                input => input?,
            },
            Source::Sample { name, bytes } => {
                let folder = tempfile::tempdir()?;
                let file = folder.path().join(name);
                std::fs::write(&file, bytes)?;
                Input::open(&file, &Options::default(), progress)?
            }
            Source::Jvm { pid, .. } => return Ok(Content::Live(Box::new(LiveTab::open(pid)?))),
        };
        Ok(match input {
            Input::Dump(dump) => Content::Dump(Box::new(DumpTab::new(dump.into(), investigation, progress)?)),
            Input::Logs(logs) => Content::Log(Box::new(LogTab::new(logs.into_iter().map(Arc::new).collect(), 0))),
        })
    })
}
