//! Files, folders and standard input, as lines in order of time.

use std::fs::{self, File};
use std::io::{self, BufRead, BufReader, Read};
use std::path::{Path, PathBuf};

use encoding_rs_io::DecodeReaderBytesBuilder;
use flate2::bufread::MultiGzDecoder;

use crate::dialect::Dialects;
use crate::log::Log;
use crate::recorder::{Recorder, Stamp};

/// Also the longest line that is read as one. The longest that a JVM writes is its command line.
const BUFFER_BYTES: usize = 256 << 10;

/// Why there is no log.
#[derive(Debug, thiserror::Error)]
#[expect(missing_docs, reason = "the messages say it")]
pub enum Error {
    #[error("{file}: cannot read it: {cause}")]
    Read { file: String, cause: io::Error },
    #[error("{0}: the file is empty")]
    Empty(String),
    #[error("{0}: not a GC log: no line of it is one that a JVM's collector writes")]
    NotALog(String),
}

/// One file to read. One that was found in a folder need not be a log.
struct Input {
    path: PathBuf,
    is_named: bool,
}

impl Log {
    /// Reads a log from anything, gzipped or not.
    pub fn parse(name: &str, input: impl Read) -> Result<Self, Error> {
        let mut reader = Reader::new();
        match reader.file(name, input, false)? {
            Found::Log => Ok(reader.finish()),
            other => Err(other.error(name.to_owned())),
        }
    }

    /// Reads files, the files of folders, and `-` for standard input as one log, in order of time.
    ///
    /// `progress` is told the bytes read so far and in all, and may return false to stop early.
    pub fn read(paths: &[PathBuf], progress: &mut dyn FnMut(u64, u64) -> bool) -> Result<Self, Error> {
        let inputs = in_order_of_time(list(paths)?);
        let total = inputs.iter().filter_map(|input| input.path.metadata().ok()).map(|metadata| metadata.len()).sum();
        let (mut reader, mut done, mut refusal) = (Reader::new(), 0, None);
        for Input { path, is_named } in &inputs {
            let name = if path == Path::new("-") { "standard input".to_owned() } else { path.display().to_string() };
            let watched = Watched(open(path).map_err(|cause| Error::Read { file: name.clone(), cause })?, |bytes| {
                done += bytes;
                progress(done, total)
            });
            match reader.file(&name, watched, false)? {
                Found::Log => {}
                Found::Other if *is_named => return Err(Error::NotALog(name)),
                Found::Other => reader.recorder.log.skipped_files.push(name),
                // The newest of a rotated set may have nothing in it yet.
                Found::Nothing => refusal = is_named.then_some(Error::Empty(name)),
            }
        }
        if reader.recorder.log.files.is_empty() {
            return Err(refusal.unwrap_or_else(|| {
                Error::NotALog(paths.first().map(|it| it.display().to_string()).unwrap_or_default())
            }));
        }
        Ok(reader.finish())
    }
}

fn open(path: &Path) -> io::Result<Box<dyn Read>> {
    Ok(if path == Path::new("-") { Box::new(io::stdin()) } else { Box::new(File::open(path)?) })
}

fn list(paths: &[PathBuf]) -> Result<Vec<Input>, Error> {
    let mut inputs = Vec::new();
    for path in paths {
        if path.is_dir() {
            let files = fs::read_dir(path).map_err(|cause| Error::Read { file: path.display().to_string(), cause })?;
            inputs.extend(
                files
                    .flatten()
                    .map(|file| file.path())
                    .filter(|it| it.is_file())
                    .map(|path| Input { path, is_named: false }),
            );
        } else {
            inputs.push(Input { path: path.clone(), is_named: true });
        }
    }
    // A file that is named twice would count each pause twice.
    let mut seen = std::collections::HashSet::new();
    inputs.retain(|input| seen.insert(fs::canonicalize(&input.path).unwrap_or_else(|_| input.path.clone())));
    Ok(inputs)
}

/// Rotated files wrap round, so their names say nothing. Dates order them if all have one; else uptimes, else ids.
fn in_order_of_time(inputs: Vec<Input>) -> Vec<Input> {
    let is_alone = inputs.len() == 1;
    let peek = |input: Input| {
        let mut reader = Reader::new();
        // A pipe cannot be read twice.
        if !is_alone
            && input.path.is_file()
            && let Ok(file) = File::open(&input.path)
        {
            let _ = reader.file("", file, true);
        }
        let first_id = reader.dialects.first_id().map(f64::from);
        (reader.recorder.first_stamp, first_id, input.path.metadata().and_then(|it| it.modified()).ok(), input)
    };
    let mut peeked: Vec<_> = inputs.into_iter().map(peek).collect();
    let all_dated = peeked.iter().filter_map(|it| it.0).all(|stamp| stamp.date.is_some());
    // Files that each begin with a JVM's start are told apart by when they were written.
    let time = |stamp: Stamp| {
        if all_dated { stamp.date } else { stamp.uptime.map(|uptime| if uptime < 1.0 { 0.0 } else { uptime }) }
    };
    peeked.sort_by(|a, b| {
        let [first, second] = [a, b].map(|it| it.0.and_then(time).or(it.1).unwrap_or(f64::MAX));
        first.total_cmp(&second).then_with(|| (a.2, &a.3.path).cmp(&(b.2, &b.3.path)))
    });
    peeked.into_iter().map(|it| it.3).collect()
}

/// Counts what is read, and fails once the counter says to stop.
struct Watched<R, F>(R, F);

impl<R: Read, F: FnMut(u64) -> bool> Read for Watched<R, F> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let count = self.0.read(buffer)?;
        if self.1(count as u64) { Ok(count) } else { Err(io::Error::other("cancelled")) }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
enum Found {
    Log,
    Nothing,
    Other,
}

impl Found {
    fn error(self, name: String) -> Error {
        if self == Self::Nothing { Error::Empty(name) } else { Error::NotALog(name) }
    }
}

struct Reader {
    recorder: Recorder,
    dialects: Dialects,
}

impl Reader {
    fn new() -> Self {
        Self { recorder: Recorder::new(), dialects: Dialects::default() }
    }

    /// Reads a file; if `peeking`, only until it is known where in time it starts.
    fn file(&mut self, name: &str, input: impl Read, peeking: bool) -> Result<Found, Error> {
        let (lines_before, mut input) = (self.recorder.line, BufReader::with_capacity(BUFFER_BYTES / 4, input));
        self.recorder.recognised = false;
        let failed = |cause| Error::Read { file: name.to_owned(), cause };
        let is_gzip = input.fill_buf().map_err(failed)?.starts_with(b"\x1f\x8b");
        let bytes: Box<dyn Read> = if is_gzip { Box::new(MultiGzDecoder::new(input)) } else { Box::new(input) };
        let text = DecodeReaderBytesBuilder::new().utf8_passthru(true).strip_bom(true).build(bytes);
        match self.lines(text, peeking) {
            Err(cause) if self.recorder.recognised => {
                self.recorder
                    .log
                    .damage
                    .push(format!("{name}: cannot be read past line {}: {cause}", self.recorder.line - lines_before));
            }
            result => result.map_err(failed)?,
        }
        if !self.recorder.recognised {
            return Ok(if self.recorder.line == lines_before { Found::Nothing } else { Found::Other });
        }
        let short = Path::new(name).file_name().map_or(name.into(), |it| it.to_string_lossy());
        self.recorder.log.files.push((short.into_owned(), lines_before));
        Ok(Found::Log)
    }

    fn lines(&mut self, mut text: impl Read, peeking: bool) -> io::Result<()> {
        let (mut buffer, mut filled, mut after_return) = (vec![0; BUFFER_BYTES], 0, false);
        let lines_before = self.recorder.line;
        loop {
            let count = text.read(&mut buffer[filled..])?;
            if self.recorder.line == lines_before && buffer.starts_with(b"JAVA PROFILE") {
                // A heap dump holds the JVM's own messages, which would pass for a log.
                self.recorder.line += 1;
                return Ok(());
            }
            let (bytes, mut start) = (&buffer[..filled + count], 0);
            for end in memchr::memchr2_iter(b'\n', b'\r', &bytes[filled..]).map(|at| filled + at) {
                if !(after_return && end == start && bytes[end] == b'\n') {
                    self.line(&bytes[start..end]);
                }
                (start, after_return) = (end + 1, bytes[end] == b'\r');
            }
            if start < bytes.len() && (count == 0 || bytes.len() - start == BUFFER_BYTES) {
                self.line(&bytes[start..]);
                start = bytes.len();
            }
            if count == 0 || (peeking && self.recorder.recognised) {
                return Ok(());
            }
            buffer.copy_within(start..filled + count, 0);
            filled = filled + count - start;
        }
    }

    #[inline]
    fn line(&mut self, line: &[u8]) {
        self.recorder.line = self.recorder.line.saturating_add(1);
        self.dialects.line(line, &mut self.recorder);
    }

    fn finish(mut self) -> Log {
        self.dialects.finish(&mut self.recorder);
        self.recorder.finish()
    }
}
