//! The file, sample or JVM that a tab shows.

use std::path::{Path, PathBuf};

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
}
