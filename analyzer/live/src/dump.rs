//! Taking a dump. The JVM writes it, as its own user and in its own file system, and it is fetched from there.

use std::io::{self, Read, Write};
use std::path::{Path, PathBuf};

use heapglass_heap::{Progress, WholeFile, free_disk_bytes, gzip_level};
use heapglass_hprof::gzip::Deflate;
use heapglass_serviceability::FOLDER;
use heapglass_serviceability::attach::{self, DUMP_CREATED, Request};
use tempfile::TempPath;

use super::requests::{LONG, objects};
use super::{DumpFiles, Error, Jvm, Result};

/// How to take a dump.
#[derive(Clone, Debug, Default)]
pub struct DumpOptions {
    /// Leave garbage in, and so spare the JVM a full collection.
    pub keeps_garbage: bool,
    /// A folder for the JVM to write to first, by its own path to it.
    pub via: Option<PathBuf>,
    /// Go on even if there may be no room.
    pub is_forced: bool,
}

pub(super) fn at(path: &Path) -> impl Fn(io::Error) -> Error {
    |cause| Error::File(path.to_owned(), cause)
}

/// A folder for the JVM to write to, by its path and by ours.
pub(super) struct Stage {
    pub inside: PathBuf,
    pub outside: PathBuf,
}

impl Jvm {
    /// Dumps the heap to a new file, gzipped if its name ends in `.gz`, and gives its size. The JVM pauses while it
    /// writes, and not for the compression. The file appears only once it is whole.
    pub fn dump(&self, file: &Path, options: &DumpOptions, progress: &dyn Progress) -> Result<u64> {
        let file = &std::path::absolute(file).map_err(at(file))?;
        // Made first, so that the JVM is not paused for a file that cannot be written.
        let mut copy = WholeFile::create_new(file).map_err(at(file))?;
        let folder = file.parent().unwrap_or(file);
        let level = gzip_level(file);
        let expected = self.expected_dump_bytes()?;
        let needed = if options.is_forced { 0 } else { expected };
        let needed_by_jvm = DumpFiles::room_needed(self.about.version.as_deref(), needed);
        let stage = self.stage(folder, options.via.as_deref(), needed_by_jvm)?;
        let is_beside = same_file::is_same_file(&stage.outside, folder).unwrap_or(false);
        let needs_copy = level > 0 || !is_beside || !self.process.is_own();
        let copy_bytes = if !needs_copy {
            0
        } else if level > 0 {
            needed / 2
        } else {
            needed
        };
        check_room(folder, folder, copy_bytes + if is_beside { needed } else { 0 })?;

        let name = self.part_name();
        let written = TempPath::try_from_path(if is_beside { folder } else { &stage.outside }.join(&name))?;
        self.write_dump(&stage.inside.join(name), &written, expected, options, progress)?;
        if needs_copy {
            let source = self.process.open_own_file(&written).map_err(at(&written))?;
            // From here on, nothing is left behind even if this program is killed.
            drop(written);
            progress.begin(if level > 0 { "Compressing" } else { "Fetching the dump" }, source.metadata()?.len());
            fetch(source, Deflate::new(&mut copy, level), progress)
                .map_err(|cause| if progress.is_cancelled() { Error::Cancelled } else { at(file)(cause) })?;
            copy.finish().map_err(at(file))?;
        } else {
            written.persist_noclobber(file).map_err(|failure| at(file)(failure.error))?;
        }
        Ok(file.metadata().map_err(at(file))?.len())
    }

    /// A path in a folder for its next dump, such as `Shop-4711-2.hprof`.
    pub fn unused_dump_path(&self, folder: &Path) -> PathBuf {
        let name: String =
            self.about.short_name().chars().filter(|&c| c.is_alphanumeric() || c == '-').take(60).collect();
        let mut paths = (1..u32::MAX).map(|number| folder.join(format!("{name}-{}-{number}.hprof", self.about.pid)));
        paths.find(|path| !path.exists()).unwrap_or_default()
    }

    /// Fails unless a folder has room for so many of its dumps.
    pub fn check_room_for(&self, folder: &Path, dumps: u32) -> Result<()> {
        check_room(folder, folder, self.expected_dump_bytes()?.saturating_mul(dumps.into()))
    }

    /// A name for a file that the JVM is to write.
    pub(super) fn part_name(&self) -> String {
        format!("heapglass-{}-{}.part", self.about.pid, jiff::Timestamp::now().as_microsecond())
    }

    /// Records are bigger than objects, and a dump has all classes and names too.
    fn expected_dump_bytes(&self) -> Result<u64> {
        const LEAST: u64 = 16 << 20;
        let used = self.sample().ok().filter(|sample| !sample.lags).and_then(|sample| Some(sample.heap()?.used));
        let used = match used {
            Some(used) => used,
            None => self.process.resident_bytes()?,
        };
        Ok(LEAST + used * 2)
    }

    /// Prefers the dump's folder if the JVM sees it too. Other folders must be on a disk, to spare the JVM's memory.
    pub(super) fn stage(&self, folder: &Path, via: Option<&Path>, needed: u64) -> Result<Stage> {
        let others = [FOLDER.into(), "/var/tmp".into()].into_iter().chain(self.process.working_folder());
        let candidates =
            via.map_or_else(|| [folder.to_owned()].into_iter().chain(others).collect(), |via| vec![via.to_owned()]);
        let mut complaint = None;
        for (number, inside) in candidates.into_iter().enumerate() {
            let Some(writable) = self.process.writable_folder(&inside) else { continue };
            let is_same = same_file::is_same_file(&writable.outside, folder).unwrap_or(false);
            if via.is_some() || is_same || (number > 0 && !writable.is_in_memory) {
                match check_room(&writable.outside, &inside, needed) {
                    Ok(()) => return Ok(Stage { inside, outside: writable.outside }),
                    Err(no_room) => complaint = complaint.or(Some(no_room)),
                }
            }
        }
        Err(complaint.unwrap_or(Error::NowhereToWrite))
    }

    fn write_dump(
        &self,
        inside: &Path,
        outside: &Path,
        expected: u64,
        options: &DumpOptions,
        progress: &dyn Progress,
    ) -> Result<()> {
        let path = inside.to_str().ok_or_else(|| Error::BadPath(inside.to_owned()))?;
        let files = DumpFiles(outside);
        let mut known = (0, 0);
        progress.begin("Dumping the heap", expected);
        let mut has_advanced = || {
            let before = known;
            known = files.bytes();
            let (own_bytes, part_bytes) = known;
            progress.reach(own_bytes.max(part_bytes));
            known != before
        };
        let request = Request::new(attach::DUMP_HEAP, &[path, objects(options.keeps_garbage)]);
        let answer = self.ask(&request, LONG, progress, &mut has_advanced);
        files.remove_parts();
        let text = answer?;
        let last_line = || text.trim().lines().next_back().unwrap_or_default().to_owned();
        if text.contains(DUMP_CREATED) { Ok(()) } else { Err(Error::Refused(last_line())) }
    }
}

fn check_room(folder: &Path, shown_as: &Path, needed: u64) -> Result<()> {
    match free_disk_bytes(folder) {
        Some(free) if free < needed => Err(Error::NoRoom { folder: shown_as.to_owned(), free, needed }),
        _ => Ok(()),
    }
}

fn fetch(mut source: impl Read, mut out: impl Write, progress: &dyn Progress) -> io::Result<()> {
    const STEP: u64 = 8 << 20;
    let mut done = 0;
    while io::copy(&mut source.by_ref().take(STEP), &mut out)? > 0 {
        done += STEP;
        progress.step(done).map_err(io::Error::other)?;
    }
    out.flush()
}
