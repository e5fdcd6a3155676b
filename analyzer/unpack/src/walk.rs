//! Visits the plain files inside an input, in the order in which they are stored.

use std::cell::Cell;
use std::collections::HashMap;
use std::fs::File;
use std::io::{self, BufReader, Read, Seek, SeekFrom, Write};
use std::ops::ControlFlow;

use crate::limits::{self, DEEPEST};
use crate::packing::{Packing, START_BYTES};
use crate::tar_forms;

const BUFFER_BYTES: usize = 64 << 10;
/// The limits are checked after each so many bytes.
const STEP_BYTES: u64 = 16 << 20;
/// These are zip files too, but hold classes. An archive of a whole server has hundreds.
const JAVA_ARCHIVES: [&str; 3] = [".jar", ".war", ".ear"];

/// A plain file. Reading it gives its content from the start.
pub struct Member<'a> {
    /// Its path in the archive; empty if the input is no archive.
    pub name: &'a str,
    /// Its first [`START_BYTES`] bytes.
    pub start: &'a [u8],
    content: &'a mut dyn Read,
    meter: &'a Meter<'a>,
}

impl Member<'_> {
    /// How much of the input has been read so far.
    pub fn packed_bytes(&self) -> u64 {
        self.meter.packed_bytes.get()
    }

    /// Copies the content, unless it inflates beyond belief.
    pub fn copy_to(&mut self, out: &mut dyn Write) -> io::Result<()> {
        self.meter.copy(self.content, out)
    }
}

impl Read for Member<'_> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        self.content.read(buffer)
    }
}

/// Shows `visit` each plain file in `file`, which is that file itself if it is not packed. It may be a pipe.
///
/// `progress` is told how much of `file` has been read, and may return false to stop with an error.
pub fn walk(
    file: &File,
    progress: &dyn Fn(u64) -> bool,
    visit: &mut dyn FnMut(Member<'_>) -> ControlFlow<()>,
) -> io::Result<()> {
    let meter = Meter::new(progress);
    let mut walker = Walker { meter: &meter, visit };
    let mut input = Metered { input: file, meter: &meter };
    let mut start = Vec::new();
    input.by_ref().take(START_BYTES as u64).read_to_end(&mut start)?;
    // A zip has its list of members at the end. In a file it can be read in place.
    if Packing::of(&start) == Some(Packing::Zip) && file.metadata()?.is_file() {
        return walker.zip(input, "", 1).map(drop);
    }
    walker.stream(&mut start.chain(input), "", 0).map(drop)
}

/// As [`walk`], for bytes from anywhere.
pub fn walk_stream(input: impl Read, visit: &mut dyn FnMut(Member<'_>) -> ControlFlow<()>) -> io::Result<()> {
    let meter = Meter::new(&|_| true);
    let mut walker = Walker { meter: &meter, visit };
    walker.stream(&mut Metered { input, meter: &meter }, "", 0).map(drop)
}

struct Walker<'a> {
    meter: &'a Meter<'a>,
    visit: &'a mut dyn FnMut(Member<'_>) -> ControlFlow<()>,
}

impl Walker<'_> {
    fn stream(&mut self, input: &mut dyn Read, name: &str, depth: usize) -> io::Result<ControlFlow<()>> {
        if depth > DEEPEST {
            return Err(io::Error::other(format!("it is packed over {DEEPEST} times, which is the limit")));
        }
        let mut start = Vec::new();
        input.take(START_BYTES as u64).read_to_end(&mut start)?;
        let mut content = start.as_slice().chain(input);
        match Packing::of(&start) {
            Some(Packing::Compressed(compression)) => {
                let mut decoder = compression.decoder(BufReader::with_capacity(BUFFER_BYTES, content))?;
                self.stream(&mut decoder, name, depth + 1)
            }
            Some(Packing::Tar) => self.tar(&mut content, name, depth + 1),
            Some(Packing::Zip) if !JAVA_ARCHIVES.iter().any(|ending| name.ends_with(ending)) => {
                let mut copy = tempfile::tempfile()?;
                self.meter.copy(&mut content, &mut copy)?;
                self.zip(copy, name, depth + 1)
            }
            _ => Ok((self.visit)(Member { name, start: &start, content: &mut content, meter: self.meter })),
        }
    }

    fn tar(&mut self, input: &mut dyn Read, name: &str, depth: usize) -> io::Result<ControlFlow<()>> {
        let mut archive = tar::Archive::new(tar_forms::without_label(input)?);
        let mut names = Names::below(name);
        for entry in archive.entries()? {
            let mut entry = entry?;
            let kind = entry.header().entry_type();
            if kind.is_file() || kind.is_gnu_sparse() {
                let (path, mut content) = tar_forms::file(&mut entry)?;
                if self.stream(&mut content, &names.next(&path), depth)?.is_break() {
                    return Ok(ControlFlow::Break(()));
                }
            }
            self.meter.copy(&mut entry, &mut io::sink())?;
        }
        // A tar has no checksum of its content. That of the compression around it comes at the very end.
        self.meter.copy(&mut archive.into_inner(), &mut io::sink())?;
        Ok(ControlFlow::Continue(()))
    }

    fn zip(&mut self, input: impl Read + Seek, name: &str, depth: usize) -> io::Result<ControlFlow<()>> {
        let mut archive = zip::ZipArchive::new(BufReader::with_capacity(BUFFER_BYTES, input))?;
        let mut names = Names::below(name);
        // The library's list has only the last member of each name, so such an archive is read from its start.
        if archive.has_duplicate_names() {
            let start = archive.offset();
            let mut input = archive.into_inner();
            input.seek(SeekFrom::Start(start))?;
            while let Some(entry) = zip::read::read_zipfile_from_stream(&mut input)? {
                if self.zip_member(entry, &mut names, depth)?.is_break() {
                    return Ok(ControlFlow::Break(()));
                }
            }
            return Ok(ControlFlow::Continue(()));
        }
        for index in 0..archive.len() {
            if self.zip_member(archive.by_index(index)?, &mut names, depth)?.is_break() {
                return Ok(ControlFlow::Break(()));
            }
        }
        Ok(ControlFlow::Continue(()))
    }

    fn zip_member(
        &mut self,
        mut entry: zip::read::ZipFile<'_, impl Read>,
        names: &mut Names<'_>,
        depth: usize,
    ) -> io::Result<ControlFlow<()>> {
        if !entry.is_file() {
            return Ok(ControlFlow::Continue(()));
        }
        let name = names.next(&entry.name()?);
        self.stream(&mut entry, &name, depth)
    }
}

/// Names an archive's members.
struct Names<'a> {
    archive: &'a str,
    seen: HashMap<String, u32>,
}

impl<'a> Names<'a> {
    fn below(archive: &'a str) -> Self {
        Self { archive, seen: HashMap::new() }
    }

    /// The name has no `./` or `/` first. A file that was added beside an older one of its name gets a number.
    fn next(&mut self, path: &str) -> String {
        let parts = self.archive.split('/').chain(path.split(['/', '\\']));
        let name = parts.filter(|part| !matches!(*part, "" | ".")).collect::<Vec<_>>().join("/");
        let nth = self.seen.entry(name.clone()).or_default();
        *nth += 1;
        if *nth == 1 { name } else { format!("{name}~{nth}") }
    }
}

/// Counts what goes in, and what comes out without being parsed.
struct Meter<'a> {
    packed_bytes: Cell<u64>,
    unparsed_bytes: Cell<u64>,
    progress: &'a dyn Fn(u64) -> bool,
}

impl<'a> Meter<'a> {
    fn new(progress: &'a dyn Fn(u64) -> bool) -> Self {
        Self { packed_bytes: Cell::new(0), unparsed_bytes: Cell::new(0), progress }
    }

    fn copy(&self, input: &mut dyn Read, out: &mut dyn Write) -> io::Result<()> {
        loop {
            let count = io::copy(&mut input.take(STEP_BYTES), out)?;
            if count == 0 {
                return Ok(());
            }
            self.unparsed_bytes.update(|bytes| bytes + count);
            limits::check_unparsed(self.unparsed_bytes.get(), self.packed_bytes.get())?;
        }
    }
}

struct Metered<'a, R> {
    input: R,
    meter: &'a Meter<'a>,
}

impl<R: Read> Read for Metered<'_, R> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let count = self.input.read(buffer)?;
        self.meter.packed_bytes.update(|bytes| bytes + count as u64);
        let may_go_on = (self.meter.progress)(self.meter.packed_bytes.get());
        if may_go_on { Ok(count) } else { Err(io::Error::other("cancelled")) }
    }
}

impl<R: Seek> Seek for Metered<'_, R> {
    fn seek(&mut self, position: SeekFrom) -> io::Result<u64> {
        self.input.seek(position)
    }
}
