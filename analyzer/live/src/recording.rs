//! Saving what a JVM's Flight Recorder has recorded so far.

use std::io;
use std::path::{Path, PathBuf};

use heapglass_heap::{Progress, WholeFile};
use heapglass_serviceability::attach::{self, Request};
use tempfile::TempPath;

use super::dump::at;
use super::requests::LONG;
use super::{DumpOptions, Error, Jvm, Result};

/// The name of the recorder's thread, as far as the system keeps it.
const RECORDER_THREAD: &str = "JFR Recorder";

impl Jvm {
    /// The path for a recording beside a dump: `shop.jfr` for `shop.hprof.gz`.
    pub fn recording_path(dump: &Path) -> PathBuf {
        let plain = if heapglass_heap::gzip_level(dump) > 0 { dump.with_extension("") } else { dump.to_owned() };
        if plain.extension().is_some_and(|ending| ending == "hprof") {
            plain.with_extension("jfr")
        } else {
            plain.with_added_extension("jfr")
        }
    }

    /// Saves the running recordings to a new file, and gives its size. None if there are none.
    ///
    /// Straight after a dump, its samples of old objects have the dump's addresses.
    pub fn save_recording(&self, file: &Path, options: &DumpOptions, progress: &dyn Progress) -> Result<Option<u64>> {
        let command = |text: &str| self.ask(&Request::new(attach::COMMAND, &[text]), LONG, progress, &mut || false);
        // Asking would load the recorder into a JVM that has none.
        if !self.process.has_thread(RECORDER_THREAD) || !command("JFR.check")?.contains("(running)") {
            return Ok(None);
        }
        progress.begin("Saving the recording", 0);
        let file = &std::path::absolute(file).map_err(at(file))?;
        let mut copy = WholeFile::create_new(file).map_err(at(file))?;
        let stage = self.stage(file.parent().unwrap_or(file), options.via.as_deref(), 0)?;
        let name = self.part_name();
        let inside = stage.inside.join(&name);
        let path =
            inside.to_str().filter(|path| !path.contains(['"', '%'])).ok_or_else(|| Error::BadPath(inside.clone()))?;
        // A recording holds the environment, and the JVM would make a file that all may read.
        let written = stage.outside.join(name);
        self.process.create_private_file(&written)?;
        let written = TempPath::try_from_path(written)?;
        let answer = command(&format!("JFR.dump filename=\"{path}\""))?;
        let bytes =
            io::copy(&mut self.process.open_own_file(&written).map_err(at(&written))?, &mut copy).map_err(at(file))?;
        if bytes == 0 {
            return Err(Error::Refused(answer.trim().to_owned()));
        }
        copy.finish().map_err(at(file))?;
        Ok(Some(bytes))
    }
}
