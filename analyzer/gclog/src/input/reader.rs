//! Reads one file after another in blocks of lines, and hands each line to its JVM.

use std::io::{self, Read};
use std::path::Path;

use encoding_rs_io::DecodeReaderBytesBuilder;
use heapglass_jfr::{Recording, is_recording};
use heapglass_unpack::{MOST_USELESS_BYTES, Member, is_text};

use super::{Error, Logs, document, rotation};
use crate::carrier::{Carrier, is_piece};
use crate::dialect;
use crate::jvms::Jvms;
use crate::recorder::Stamp;
use crate::sender::Sender;
use crate::text::{self, lines};

const BLOCK_BYTES: usize = text::LONGEST_LINE;
/// What is held in memory of an export that has its newest line first.
const MOST_HELD_BYTES: usize = 2 << 30;

/// What a file turned out to be.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Found {
    Log,
    Nothing,
    Other,
}

/// Where in time a file starts.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub(super) struct Beginning {
    pub stamp: Option<Stamp>,
    pub id: Option<u32>,
}

/// The message in a line.
struct Held {
    line: u32,
    sender: Sender,
    message: Vec<u8>,
    is_piece: bool,
}

#[derive(Default)]
pub(super) struct Reader {
    jvms: Jvms,
    carrier: Carrier,
    /// The line being read, counted through all files.
    line: u32,
    /// Each log's name, and how many lines came before it.
    files: Vec<(String, u32)>,
    /// The lines of this file, if they are to be read backwards.
    held: Vec<Held>,
    held_bytes: usize,
    is_peeking: bool,
    pub skipped_files: Vec<String>,
    damage: Vec<String>,
    recording: Recording,
    recording_files: Vec<String>,
}

impl Reader {
    /// Reads only until it is known where in time a file starts.
    pub fn peek(input: impl Read) -> Beginning {
        let mut reader = Self { is_peeking: true, ..Self::default() };
        // Whatever is wrong with the file is reported when it is read.
        let _ = reader.plain("", input.take(MOST_USELESS_BYTES));
        let (stamp, id) = reader.jvms.beginning();
        Beginning { stamp, id }
    }

    /// Reads a file that may be inflating.
    pub fn member(&mut self, name: &str, mut member: Member<'_>) -> Result<Found, Error> {
        if is_recording(member.start) {
            let known_problems = self.recording.problems.len();
            self.recording.read_more(member).map_err(|cause| Error::Recording { file: name.to_owned(), cause })?;
            self.damage
                .extend(self.recording.problems[known_problems..].iter().map(|problem| format!("{name}: {problem}")));
            self.recording_files.push(name.to_owned());
            return Ok(Found::Log);
        }
        // A heap dump holds the JVM's own messages, which would pass for a log.
        if !is_text(member.start) {
            return Ok(Found::Other);
        }
        let packed_bytes = std::cell::Cell::new(0);
        let input = Noting(|buffer: &mut [u8]| {
            packed_bytes.set(member.packed_bytes());
            member.read(buffer)
        });
        self.file(name, input, &|| packed_bytes.get())
    }

    /// Reads a file that is not packed.
    pub fn plain(&mut self, name: &str, input: impl Read) -> Result<Found, Error> {
        self.file(name, input, &|| u64::MAX)
    }

    fn file(&mut self, name: &str, input: impl Read, packed_bytes: &dyn Fn() -> u64) -> Result<Found, Error> {
        let lines_before = self.line;
        let mut text = DecodeReaderBytesBuilder::new().utf8_passthru(true).strip_bom(true).build(input);
        let outcome = self.blocks(&mut text, packed_bytes, true);
        for held in std::mem::take(&mut self.held).into_iter().rev() {
            self.jvms.message(held.line, &held.sender, &held.message, held.is_piece);
        }
        self.held_bytes = 0;
        let is_log = self.jvms.end_file(self.line);
        match outcome {
            Err(cause) if is_log => {
                self.damage.push(format!("{name}: cannot be read past line {}: {cause}", self.line - lines_before));
            }
            Err(cause) => return Err(Error::Read { file: name.to_owned(), cause }),
            Ok(()) if is_log => {}
            Ok(()) if self.line == lines_before => return Ok(Found::Nothing),
            Ok(()) => return Ok(Found::Other),
        }
        let short_name = Path::new(name).file_name().map_or(name.into(), |it| it.to_string_lossy());
        self.files.push((short_name.into_owned(), lines_before));
        Ok(Found::Log)
    }

    fn blocks(&mut self, text: &mut dyn Read, packed_bytes: &dyn Fn() -> u64, may_be_document: bool) -> io::Result<()> {
        let mut block = Vec::with_capacity(BLOCK_BYTES);
        let mut is_first = may_be_document;
        let mut useless_bytes = 0;
        let mut wrap_width = None;
        loop {
            let outcome = text.take((BLOCK_BYTES - block.len()) as u64).read_to_end(&mut block);
            if std::mem::take(&mut is_first) && document::starts(&block) {
                let lines = document::as_lines(block.as_slice().chain(text))?;
                return self.blocks(&mut lines.as_slice(), packed_bytes, false);
            }
            let is_last = block.len() < BLOCK_BYTES;
            let whole_lines = if is_last { block.len() } else { end_of_last_line(&block) };
            let events_before = self.jvms.event_count();
            let plain = text::plain(&block[..whole_lines]);
            match *wrap_width.get_or_insert_with(|| text::wrap_width(&plain)) {
                Some(width) => self.block(&text::unwrapped(&plain, width)),
                None => self.block(&plain),
            }
            block.drain(..whole_lines);
            outcome?;
            if is_last || (self.is_peeking && self.jvms.is_recognised()) {
                return Ok(());
            }
            useless_bytes =
                if self.jvms.event_count() == events_before { useless_bytes + whole_lines as u64 } else { 0 };
            if heapglass_unpack::is_bomb(useless_bytes, packed_bytes()) {
                let mebibytes = MOST_USELESS_BYTES >> 20;
                return Err(io::Error::other(format!(
                    "it inflates to over {mebibytes} MiB in which there is no record"
                )));
            } else if self.held_bytes > MOST_HELD_BYTES {
                let gibibytes = MOST_HELD_BYTES >> 30;
                return Err(io::Error::other(format!("a log with its newest line first may have {gibibytes} GiB")));
            }
        }
    }

    fn block(&mut self, block: &[u8]) {
        self.carrier.adapt(lines(block));
        let mut lines = lines(block).peekable();
        if self.carrier.is_bare() {
            self.jvms.reads_decorators |= self.carrier.has_naming_decorators;
            let nobody = Sender::default();
            let is_json = |line: &&[u8]| line.starts_with(b"{\"") && dialect::has_record(line);
            while let Some(line) = lines.next_if(|line| !is_json(line)) {
                self.line = self.line.saturating_add(1);
                self.jvms.line(self.line, &nobody, line);
            }
            self.jvms.allows_renaming = self.jvms.is_recognised();
            if lines.peek().is_none() {
                return;
            }
            self.carrier = Carrier::of(lines.clone().filter(|line| line.starts_with(b"{\"")));
        }
        self.jvms.reads_decorators |= self.carrier.has_naming_decorators;
        let mut sender = Sender::default();
        for line in lines {
            self.line = self.line.saturating_add(1);
            let message = self.carrier.open(line, &mut sender);
            let is_piece = is_piece(line);
            if self.carrier.is_newest_first {
                self.held_bytes += message.len();
                self.held.push(Held { line: self.line, sender: sender.clone(), message: message.into(), is_piece });
            } else {
                self.jvms.message(self.line, &sender, &message, is_piece);
            }
        }
        self.jvms.allows_renaming = self.jvms.is_recognised();
    }

    /// None if no file was a log.
    pub fn finish(mut self) -> Option<Logs> {
        let mut jvms = self.jvms.finish(&self.files, self.line);
        jvms.iter_mut().for_each(rotation::note_missing_files);
        if self.files.is_empty() || jvms.is_empty() {
            jvms = vec![dialect::recording::log_of(&self.recording.runs, self.recording_files.first()?)];
        } else {
            // A log beside a recording is presumably of the same run, and has more.
            self.skipped_files
                .extend(self.recording_files.iter().map(|name| format!("{name} (but for its allocations)")));
        }
        Some(Logs {
            jvms,
            skipped_files: self.skipped_files,
            damage: self.damage,
            allocations: self.recording.allocations(),
        })
    }
}

/// A function as a reader.
struct Noting<F>(F);

impl<F: FnMut(&mut [u8]) -> io::Result<usize>> Read for Noting<F> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        self.0(buffer)
    }
}

/// A block that is all one line ends with itself. A `\r` at the very end may have its `\n` in the next block.
fn end_of_last_line(block: &[u8]) -> usize {
    let block_without_return = block.strip_suffix(b"\r").unwrap_or(block);
    memchr::memrchr2(b'\n', b'\r', block_without_return).map_or(block.len(), |end| end + 1)
}
