//! A dump that stays open while its file may change, and is judged anew as the investigation does.

use std::io;
use std::sync::{Arc, OnceLock};

use heapglass_heap::{Heap, Progress};
use heapglass_java::{Java, names};
use heapglass_jfr::Recording;
use heapglass_leaks as leaks;
use heapglass_memory::diff::Figures;
use heapglass_query::Database;
use heapglass_report::code;
use rustc_hash::FxHashSet;

use super::Verdict;
use super::investigation::{Error, Investigation};
use crate::dump::overview;
use crate::program::Watch;

/// An open dump.
#[derive(Debug)]
pub struct Dump {
    /// The name of its file.
    pub name: String,
    heap: Arc<Heap>,
    watch: Watch,
    application_classes: FxHashSet<String>,
    database: OnceLock<Database>,
    figures: OnceLock<Figures>,
}

impl Dump {
    pub(super) fn new(heap: Heap, name: String, watch: Watch) -> Self {
        let java = Java::new(&heap);
        let own = heap.classes().iter().filter(|&(id, class)| java.is_application(id) && class.element.is_none());
        let application_classes = own.map(|(_, class)| names::stable(&class.name)).collect();
        Self {
            name,
            heap: heap.into(),
            watch,
            application_classes,
            database: OnceLock::new(),
            figures: OnceLock::new(),
        }
    }

    /// The heap, for what does not read the file: its classes and the shape of its tree.
    pub fn heap(&self) -> &Heap {
        &self.heap
    }

    /// When it was taken, in milliseconds since 1970.
    pub fn millis(&self) -> u64 {
        self.heap.header().timestamp_millis
    }

    /// Whether two dumps seem to be of one program: most of the classes that are not the JDK's are in both.
    pub fn is_like(&self, other: &Self) -> bool {
        let common = self.application_classes.intersection(&other.application_classes).count();
        3 * common >= 2 * self.application_classes.len().max(other.application_classes.len())
    }

    /// The heap, to run queries on. Ask [`java`](Self::java) first whether the file is still the same.
    pub fn database(&self) -> &Database {
        self.database.get_or_init(|| Database::new(Arc::clone(&self.heap)))
    }

    /// The heap, to ask questions of. This fails if the file was written to, as by a new dump in its place.
    pub fn java(&self, recording: Option<&Recording>) -> io::Result<Java<'_>> {
        self.watch.check()?;
        Ok(Java::with_recording(&self.heap, recording))
    }

    /// What comparing it takes. That is worked out once.
    pub(super) fn figures(&self, progress: &dyn Progress) -> Result<&Figures, Error> {
        let java = self.java(None)?;
        let figures = self.figures.get_or_init(|| {
            let figures = Figures::of(&java);
            // So that only one heap's index is in memory.
            java.release();
            figures
        });
        if progress.is_cancelled() {
            return Err(leaks::Error::from(heapglass_heap::Error::Cancelled).into());
        }
        Ok(figures)
    }

    /// Judges it, against any earlier dumps.
    pub fn verdict(
        &self,
        investigation: &Investigation,
        earlier: &[Arc<Self>],
        progress: &dyn Progress,
    ) -> Result<Verdict, Error> {
        self.watch.check()?;
        progress.begin("Counting the earlier dumps", earlier.len() as u64);
        let mut baselines = Vec::new();
        let mut warnings = Vec::new();
        for dump in earlier {
            baselines.push(dump.figures(progress)?.census.clone());
            warnings.extend(
                overview::warnings(dump.heap()).iter().map(|warning| format!("{}: {warning}", code(&dump.name))),
            );
            progress.reach(baselines.len() as u64);
        }
        Verdict::of(&self.heap, investigation, baselines, warnings, progress)
    }
}
