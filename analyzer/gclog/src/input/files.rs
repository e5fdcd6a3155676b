//! Lists the files that some paths stand for, and reads them in order of time.

use std::collections::HashSet;
use std::fs::{self, File};
use std::io::{self, Read, Seek, SeekFrom};
use std::ops::{ControlFlow, Range};
use std::path::{Path, PathBuf};
use std::time::SystemTime;

use heapglass_unpack::{Location, Member, is_text};

use super::Error;
use super::reader::{Beginning, Found, Reader};
use super::rotation::is_packed_copy;

/// A file that the user named, or one in a folder that the user named.
struct Input {
    location: Location,
    name: String,
    /// One that was found in a folder need not be a log.
    is_named: bool,
    bytes: u64,
    modified: Option<SystemTime>,
}

/// A plain file that may be a log.
struct Part<'a> {
    input: &'a Input,
    name: String,
    /// Where it is in the spool. None if it is all of its input, and is read from there.
    spooled: Option<Range<u64>>,
    beginning: Beginning,
}

pub(super) struct Inputs {
    files: Vec<Input>,
    /// Folders within folders, which may well have another JVM's logs.
    inner_folders: Vec<String>,
}

impl Inputs {
    pub fn list(paths: &[PathBuf]) -> Result<Self, Error> {
        let mut inputs = Vec::new();
        let mut inner_folders = Vec::new();
        for path in paths {
            if path.is_dir() {
                let entries = fs::read_dir(path).map_err(unreadable(&path.display().to_string()))?;
                for entry in entries.flatten().map(|entry| entry.path()) {
                    if entry.is_file() {
                        inputs.push(Input::new(&entry, false));
                    } else if entry.is_dir() && !paths.contains(&entry) {
                        inner_folders.push(format!("{}/", entry.display()));
                    }
                }
            } else {
                inputs.push(Input::new(path, true));
            }
        }
        // A file that is named twice would count each pause twice.
        let mut seen = HashSet::new();
        inputs.retain(|Input { location, .. }| {
            let file = location.file().map(|file| fs::canonicalize(file).unwrap_or_else(|_| file.to_owned()));
            seen.insert((file, location.inner().map(Path::to_owned)))
        });
        Ok(Self { files: inputs, inner_folders })
    }

    /// Gives the error to report if no file turns out to be a log.
    pub fn read(&self, reader: &mut Reader, progress: &dyn Fn(u64, u64) -> bool) -> Result<Option<Error>, Error> {
        reader.skipped_files.extend_from_slice(&self.inner_folders);
        let total = self.files.iter().map(|input| input.bytes).sum();
        let mut pass = Pass { reader, progress, total, done: 0, spool: None, refusal: None };
        let mut parts = Vec::new();
        for input in &self.files {
            parts.extend(pass.take_apart(input, self.files.len() == 1)?);
        }
        put_in_order_of_time(&mut parts);
        for part in &parts {
            let is_original = |it: &Part<'_>| is_packed_copy(&part.name, &it.name) && it.beginning == part.beginning;
            if parts.iter().any(is_original) {
                pass.reader.skipped_files.push(part.name.clone());
            } else {
                pass.read(part)?;
            }
        }
        Ok(pass.refusal)
    }
}

impl Input {
    fn new(path: &Path, is_named: bool) -> Self {
        let location = Location::of(path);
        let metadata = location.file().and_then(|file| file.metadata().ok());
        Self {
            name: location.file().map_or("standard input".to_owned(), |file| file.display().to_string()),
            location,
            is_named,
            bytes: metadata.as_ref().map_or(0, fs::Metadata::len),
            modified: metadata.and_then(|metadata| metadata.modified().ok()),
        }
    }
}

fn unreadable(file: &str) -> impl Fn(io::Error) -> Error {
    move |cause| Error::Read { file: file.to_owned(), cause }
}

/// Rotated files wrap round, so their names say nothing. Dates order them if all have one; else uptimes, else ids.
fn put_in_order_of_time(parts: &mut [Part<'_>]) {
    let all_dated = parts.iter().filter_map(|part| part.beginning.stamp).all(|stamp| stamp.date.is_some());
    let time = |part: &Part<'_>| {
        let stamp = part.beginning.stamp.unwrap_or_default();
        // Files that each begin with a JVM's start are told apart by when they were written.
        let uptime = stamp.uptime.map(|uptime| if uptime < 1.0 { 0.0 } else { uptime });
        let time = if all_dated { stamp.date } else { uptime };
        time.or(part.beginning.id.map(f64::from)).unwrap_or(f64::MAX)
    };
    parts.sort_by(|a, b| {
        time(a).total_cmp(&time(b)).then(a.input.modified.cmp(&b.input.modified)).then_with(|| a.name.cmp(&b.name))
    });
}

/// One reading of all inputs.
struct Pass<'a> {
    reader: &'a mut Reader,
    progress: &'a dyn Fn(u64, u64) -> bool,
    total: u64,
    done: u64,
    /// A file without a name, for what cannot be read twice: pipes, and the members of archives.
    spool: Option<File>,
    refusal: Option<Error>,
}

impl Pass<'_> {
    /// Finds an input's parts, and where in time each begins. A lone file needs no order, and is read at once.
    fn take_apart<'a>(&mut self, input: &'a Input, is_alone: bool) -> Result<Vec<Part<'a>>, Error> {
        let mut parts = Vec::new();
        let mut is_matched = false;
        self.walk(input, |pass, member| {
            if !input.location.includes(member.name) {
                return Ok(());
            }
            is_matched = true;
            let is_whole = member.name.is_empty();
            let name = if is_whole { input.name.clone() } else { format!("{}/{}", input.name, member.name) };
            if (is_whole && is_alone) || heapglass_jfr::is_recording(member.start) {
                let found = pass.reader.member(&name, member)?;
                pass.note(found, name, input.is_named)?;
            } else if !is_text(member.start) {
                pass.note(Found::Other, name, input.is_named && is_whole)?;
            } else if is_whole && input.location.is_file() {
                parts.push(Part { input, name, spooled: None, beginning: Reader::peek(member) });
            } else {
                let range = pass.spool(member).map_err(unreadable(&name))?;
                let beginning = Reader::peek(spooled(pass.spool.as_ref(), &range).map_err(unreadable(&name))?);
                parts.push(Part { input, name, spooled: Some(range), beginning });
            }
            Ok(())
        })?;
        if let Some(inner) = input.location.inner().filter(|_| !is_matched) {
            let cause = io::Error::other(format!("it is no archive with {} in it", inner.display()));
            return Err(unreadable(&input.name)(cause));
        }
        Ok(parts)
    }

    fn read(&mut self, part: &Part<'_>) -> Result<(), Error> {
        let is_named = part.input.is_named && part.name == part.input.name;
        if let Some(range) = &part.spooled {
            let text = spooled(self.spool.as_ref(), range).map_err(unreadable(&part.name))?;
            let found = self.reader.plain(&part.name, text)?;
            return self.note(found, part.name.clone(), is_named);
        }
        self.walk(part.input, |pass, member| {
            let found = pass.reader.member(&part.name, member)?;
            pass.note(found, part.name.clone(), is_named)
        })?;
        self.done += part.input.bytes;
        Ok(())
    }

    fn walk(
        &mut self,
        input: &Input,
        mut visit: impl FnMut(&mut Self, Member<'_>) -> Result<(), Error>,
    ) -> Result<(), Error> {
        let file = input.location.open().map_err(unreadable(&input.name))?;
        let Self { progress, done, total, .. } = *self;
        let mut outcome = Ok(());
        let walked = heapglass_unpack::walk(&file, &|bytes| progress(done + bytes, total), &mut |member| {
            outcome = visit(self, member);
            if outcome.is_ok() { ControlFlow::Continue(()) } else { ControlFlow::Break(()) }
        });
        outcome.and(walked.map_err(unreadable(&input.name)))
    }

    fn spool(&mut self, mut member: Member<'_>) -> io::Result<Range<u64>> {
        let spool = match &mut self.spool {
            Some(spool) => spool,
            none => none.insert(tempfile::tempfile()?),
        };
        let start = spool.seek(SeekFrom::End(0))?;
        member.copy_to(spool)?;
        Ok(start..spool.stream_position()?)
    }

    fn note(&mut self, found: Found, name: String, is_named: bool) -> Result<(), Error> {
        match found {
            Found::Other if is_named => return Err(Error::NotALog(name)),
            Found::Other => self.reader.skipped_files.push(name),
            // The newest of a rotated set may have nothing in it yet.
            Found::Nothing if is_named => self.refusal = Some(Error::Empty(name)),
            Found::Nothing | Found::Log => {}
        }
        Ok(())
    }
}

fn spooled<'a>(spool: Option<&'a File>, range: &Range<u64>) -> io::Result<impl Read + use<'a>> {
    let mut spool = spool.expect("a range comes from the spool");
    spool.seek(SeekFrom::Start(range.start))?;
    Ok(spool.take(range.end - range.start))
}
