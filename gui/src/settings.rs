//! What the window remembers between runs.

use std::path::{Path, PathBuf};
use std::{fs, io};

use heapglass::program::output;
use serde::{Deserialize, Serialize};

use crate::jobs::{Derived, Jobs};

/// Every later release must read every earlier version.
const VERSION: u32 = 1;
const RECENT_FILES: usize = 8;

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Theme {
    #[default]
    System,
    Light,
    Dark,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default)]
pub struct Settings {
    version: u32,
    pub theme: Theme,
    /// The last one opened first.
    pub recent: Vec<PathBuf>,
}

impl Default for Settings {
    fn default() -> Self {
        Self { version: VERSION, theme: Theme::default(), recent: Vec::new() }
    }
}

impl Settings {
    pub fn remember(&mut self, file: &Path) {
        // JSON cannot hold a name that is not Unicode.
        if file.to_str().is_some() {
            self.recent.retain(|other| other != file);
            self.recent.insert(0, file.to_owned());
            self.recent.truncate(RECENT_FILES);
        }
    }
}

/// The settings' file, which follows their changes.
#[derive(Debug, Default)]
pub struct Store {
    /// The file, and what it held at the start.
    file: Option<(PathBuf, Settings)>,
    written: Derived<Settings, ()>,
}

impl Store {
    /// A file that cannot be understood is an error, and is then left as it is.
    pub fn open(file: &Path) -> Result<(Self, Settings), String> {
        let read = || -> anyhow::Result<Settings> {
            let settings: Settings = match fs::read_to_string(file) {
                Err(error) if error.kind() == io::ErrorKind::NotFound => Settings::default(),
                text => serde_json::from_str(text?.trim_start_matches('\u{feff}'))?,
            };
            anyhow::ensure!(settings.version <= VERSION, "a newer Heapglass wrote it");
            Ok(settings)
        };
        let settings = read().map_err(|cause| format!("Settings are not kept: {}: {cause}", file.display()))?;
        Ok((Self { file: Some((file.to_owned(), settings.clone())), written: Derived::default() }, settings))
    }

    /// Writes the settings if they have changed. Gives the reason, once, if that failed.
    pub fn keep(&mut self, settings: &Settings, jobs: &Jobs) -> Option<String> {
        let (file, _) = self.file.as_ref().filter(|(_, first)| first != settings || self.written.value().is_some())?;
        let has_ended = self.written.follow(settings, || {
            let file = file.clone();
            let settings = settings.clone();
            jobs.start(Jobs::UNSEEN, move |_| {
                file.parent().map(fs::create_dir_all).transpose()?;
                Ok(output::replace(&file, &(serde_json::to_string_pretty(&settings)? + "\n"))?)
            })
        });
        let failure = self.written.failure().filter(|_| has_ended)?;
        Some(format!("Settings are not kept: {}: {failure}", file.display()))
    }
}
