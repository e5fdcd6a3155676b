//! One tab: empty, loading, failed, or showing a dump, a log or a running JVM.

use std::io::Write;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use heapglass::browse::{Input, OpenError, Opening};
use heapglass::heap;
use heapglass::unpack::Location;

use crate::command::Command;
use crate::dump::DumpTab;
use crate::jobs::{Jobs, Task};
use crate::live::LiveTab;
use crate::live::list::JvmList;
use crate::log::LogTab;
use crate::save::Export;

/// Where a tab's content comes from.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Source {
    File(PathBuf),
    Sample { name: &'static str, bytes: &'static [u8] },
    Jvm { pid: u32, name: String },
}

impl Source {
    pub const SAMPLE_DUMP: Self = Self::Sample { name: "order-cache.hprof.gz", bytes: heapglass_samples::DUMP };
    pub const SAMPLE_LOG: Self = Self::Sample { name: "g1-leak.log.gz", bytes: heapglass_samples::LOG };

    pub fn file(path: &Path) -> Self {
        Self::File(std::path::absolute(path).unwrap_or_else(|_| path.to_owned()))
    }

    pub fn path(&self) -> Option<&Path> {
        if let Self::File(path) = self { Some(path) } else { None }
    }

    pub fn name(&self) -> String {
        match self {
            Self::File(path) => heapglass::program::file_name(path),
            Self::Sample { name, .. } => (*name).to_owned(),
            Self::Jvm { pid, name } => format!("{name} {pid}"),
        }
    }

    /// Its name with its folder.
    pub fn location(&self) -> String {
        match self {
            Self::File(path) => path.display().to_string(),
            Self::Sample { name, .. } => format!("{name}, a built-in sample"),
            Self::Jvm { pid, name } => format!("{name}, process {pid}"),
        }
    }

    fn load(self, options: Opening, jobs: &Jobs) -> Task<Content> {
        jobs.start("Opening", move |progress| {
            let input = match self {
                Self::File(path) => match Input::open(&path, &options, progress) {
                    Err(OpenError::Dump(heap::Error::SeveralDumps(names))) => {
                        let archive = Location::of(&path).file().unwrap_or(&path).to_owned();
                        return Ok(Content::Choice { archive, names });
                    }
                    input => input?,
                },
                Self::Sample { bytes, .. } => {
                    let mut file = tempfile::NamedTempFile::new()?;
                    file.write_all(bytes)?;
                    Input::open(file.path(), &Opening::default(), progress)?
                }
                Self::Jvm { pid, .. } => return Ok(Content::Live(Box::new(LiveTab::open(pid)?))),
            };
            Ok(match input {
                Input::Dump(dump) => Content::Dump(Box::new(DumpTab::new(dump.into()))),
                Input::Logs(logs) => Content::Log(Box::new(LogTab::new(logs.into_iter().map(Arc::new).collect(), 0))),
            })
        })
    }
}

#[derive(Debug)]
pub enum Content {
    /// The start page, with the path typed so far.
    Start(String, Box<JvmList>),
    Loading(Task<Self>),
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

    pub fn open(id: egui::Id, source: Source, options: &Opening, jobs: &Jobs) -> Self {
        Self { id, content: Content::Loading(source.clone().load(options.clone(), jobs)), source: Some(source) }
    }

    pub fn name(&self) -> String {
        self.source.as_ref().map_or("Start".to_owned(), Source::name)
    }

    /// If loading has just ended well, gives what went wrong on the way without changing the result.
    pub fn finish_loading(&mut self) -> Option<Vec<String>> {
        let Content::Loading(task) = &self.content else { return None };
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

/// What the app asks of an open dump, log or JVM.
pub trait Document {
    /// What the reader must know for as long as it is open.
    fn warnings(&self) -> &[String];
    /// The names of its views.
    fn views(&self) -> &'static [&'static str];
    fn show_view(&mut self, number: usize);
    fn can_step(&self, steps: isize) -> bool;
    fn step(&mut self, steps: isize);
    /// The view's rows as they are shown; none if it has none yet.
    fn csv(&self) -> Option<Export>;
    /// The whole report.
    fn html(&self, title: String) -> Export;
}
