//! The top level of a file: symbols, class names, stack traces and the heap's segments.

use nom::Parser;
use nom::combinator::{eof, rest, verify};
use nom::multi::length_count;

use crate::parse::{Parsed, id, u1, u4};
use crate::{Error, ErrorKind, Header, Id, IdSize, Segment};

pub(crate) mod tag {
    pub const UTF8: u8 = 0x01;
    pub const LOAD_CLASS: u8 = 0x02;
    pub const FRAME: u8 = 0x04;
    pub const TRACE: u8 = 0x05;
    pub const HEAP_DUMP: u8 = 0x0C;
    pub const HEAP_SEGMENT: u8 = 0x1C;
    pub const HEAP_END: u8 = 0x2C;

    /// Beside those above: unloaded classes, and the old agent's thread, site and CPU records.
    pub fn is_known(tag: u8) -> bool {
        matches!(tag, 0x01..=0x07 | 0x0A..=0x0E | HEAP_SEGMENT | HEAP_END)
    }
}

/// A tag, a time and a length come before each record's body.
const PREFIX_BYTES: usize = 9;

/// A record at the top level of a file.
#[derive(Clone, Debug, PartialEq)]
pub enum Record<'data> {
    /// A name that other records refer to.
    Symbol {
        /// What they call it.
        id: Id,
        /// In modified UTF-8: see [`names::decode`](crate::names::decode).
        text: &'data [u8],
    },
    /// The name of a class. Some JVMs repeat it under several serial numbers.
    LoadClass(LoadClass),
    /// A stack frame.
    Frame(Frame),
    /// A stack trace.
    Trace(Trace),
    /// A part of a heap, or all of one.
    Heap(Segment<'data>),
    /// The end of a heap that came in segments. Another heap may follow.
    HeapEnd,
    /// A record that says nothing about the heap.
    Other {
        /// Its tag.
        tag: u8,
        /// Its bytes.
        body: &'data [u8],
    },
}

/// Gives a class its name and the serial number by which frames know it.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct LoadClass {
    /// The number by which frames know the class.
    pub serial: u32,
    /// The class object.
    pub class: Id,
    /// The trace of its loading.
    pub trace: u32,
    /// The symbol with its name.
    pub name: Id,
}

/// A place in a method.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Frame {
    /// What traces call it.
    pub id: Id,
    /// The symbol with the method's name.
    pub method: Id,
    /// The symbol with the method's descriptor.
    pub signature: Id,
    /// The symbol with the source file's name, or 0.
    pub source_file: Id,
    /// See [`LoadClass::serial`].
    pub class_serial: u32,
    /// Positive when known; -3 in a native method.
    pub line: i32,
}

/// A thread's stack, or the place where objects were allocated.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Trace {
    /// What roots and objects call it.
    pub serial: u32,
    /// The serial number of its thread.
    pub thread: u32,
    /// The innermost frame first.
    pub frames: Vec<Id>,
}

/// An HPROF file whose header has been read.
#[derive(Clone, Copy, Debug)]
pub struct Dump<'data> {
    data: &'data [u8],
    header: Header,
}

impl<'data> Dump<'data> {
    /// Reads the header and nothing more. For compressed files see [`gzip`](crate::gzip).
    pub fn parse(data: &'data [u8]) -> Result<Self, Error> {
        Ok(Self { data, header: Header::parse(data)? })
    }

    /// The file's header.
    pub fn header(&self) -> Header {
        self.header
    }

    /// The records, each with its offset. Segments are stepped over, not read.
    pub fn records(&self) -> Records<'data> {
        self.records_from(Header::BYTES)
    }

    /// The records from the [position](Records::position) at which an earlier reading stopped.
    pub fn records_from(&self, position: usize) -> Records<'data> {
        Records { data: self.data, at: position, id_size: self.header.id_size, owed: None, is_growing: false }
    }
}

/// See [`Dump::records`].
#[derive(Clone, Debug)]
pub struct Records<'data> {
    data: &'data [u8],
    at: usize,
    id_size: IdSize,
    /// A cut segment is worth reading, so its error follows it.
    owed: Option<Error>,
    is_growing: bool,
}

impl<'data> Iterator for Records<'data> {
    type Item = Result<(u64, Record<'data>), Error>;

    fn next(&mut self) -> Option<Self::Item> {
        if self.at >= self.data.len() {
            return self.owed.take().map(Err);
        }
        let start = self.at;
        if self.is_growing {
            return self.read_if_settled().map(|record| Ok((start as u64, record)));
        }
        Some(self.read().map(|record| (start as u64, record)).map_err(|kind| {
            let resumed = (start + 1..self.data.len()).find(|&at| starts_records(&self.data[at..]));
            self.at = resumed.unwrap_or(self.data.len());
            let misreported = kind == ErrorKind::Cut && resumed.is_some();
            if misreported { ErrorKind::Overrun } else { kind }.at(start as u64)
        }))
    }
}

impl<'data> Records<'data> {
    /// For the start of a file of which more is to come: stops at the first record that the rest could give another
    /// meaning. That is one that is not all there yet, or is damaged.
    pub fn so_far(self) -> Self {
        Self { is_growing: true, ..self }
    }

    /// Where the next record starts.
    pub fn position(&self) -> usize {
        self.at
    }

    fn read_if_settled(&mut self) -> Option<Record<'data>> {
        let (after, (tag, length)) = prefix(&self.data[self.at..]).ok()?;
        // The lengths of these two are not always true: see `segment`.
        let may_be_longer = tag == tag::HEAP_DUMP || (tag == tag::HEAP_SEGMENT && length == 0);
        if may_be_longer || length > after.len() {
            return None;
        }
        self.read().ok()
    }

    fn read(&mut self) -> Result<Record<'data>, ErrorKind> {
        let (after, (tag, length)) = prefix(&self.data[self.at..]).map_err(|_| ErrorKind::Cut)?;
        if !tag::is_known(tag) {
            return Err(ErrorKind::UnknownTag(tag));
        }
        if let tag::HEAP_DUMP | tag::HEAP_SEGMENT = tag {
            return Ok(Record::Heap(self.segment(tag, length, after)));
        }
        let body = after.get(..length).ok_or(ErrorKind::Cut)?;
        let (_, record) = record(body, tag, self.id_size)?;
        self.at += PREFIX_BYTES + length;
        Ok(record)
    }

    fn segment(&mut self, tag: u8, stated: usize, after: &'data [u8]) -> Segment<'data> {
        // Old JVMs let the length of their one heap record wrap at 4 GiB.
        let wrapped = tag == tag::HEAP_DUMP && after.len() as u32 == stated as u32;
        // JDK 8 fills in the length afterwards, so a dump that failed still has 0 there.
        let unfinished = stated == 0 && !after.is_empty() && !starts_records(after);
        let mut length = if wrapped { after.len() } else { stated };
        let mut cut = false;
        if unfinished || length > after.len() {
            // The length may also be merely corrupt, and then more segments follow.
            let next = memchr::memchr_iter(tag::HEAP_SEGMENT, after).find(|&at| starts_records(&after[at..]));
            (length, cut) = (next.unwrap_or(after.len()), next.is_none());
            self.owed.get_or_insert(if cut { ErrorKind::Cut } else { ErrorKind::Overrun }.at(self.at as u64));
        }
        let offset = self.at + PREFIX_BYTES;
        self.at = offset + length;
        Segment {
            offset: offset as u64,
            bytes: &after[..length],
            id_size: self.id_size,
            whole_heap: tag == tag::HEAP_DUMP,
            cut,
        }
    }
}

/// Follows the lengths of a file's records while its bytes go by, to tell a dump from what only starts like one.
#[derive(Clone, Debug)]
pub struct Framing {
    /// The bytes before the next record; none once there was no record where one should be.
    skipped: Option<usize>,
    prefix: Vec<u8>,
    unframed: u64,
}

impl Default for Framing {
    fn default() -> Self {
        Self { skipped: Some(Header::BYTES), prefix: Vec::new(), unframed: 0 }
    }
}

impl Framing {
    /// Takes the next bytes, and gives how many have gone by since the lengths last led to a record.
    pub fn follow(&mut self, mut bytes: &[u8]) -> u64 {
        while let Some(skipped) = self.skipped {
            let rest = bytes.get(skipped..).unwrap_or_default();
            let (part, after) = rest.split_at(rest.len().min(PREFIX_BYTES - self.prefix.len()));
            self.prefix.extend(part);
            let Ok((_, (tag, length))) = prefix(&self.prefix) else {
                self.skipped = Some(skipped.saturating_sub(bytes.len()));
                return 0;
            };
            (self.skipped, bytes) = (tag::is_known(tag).then_some(length), after);
            self.prefix.clear();
        }
        self.unframed += bytes.len() as u64;
        self.unframed
    }
}

fn prefix(input: &[u8]) -> Parsed<'_, (u8, usize)> {
    (u1, u4, u4).map(|(tag, _time, length)| (tag, length as usize)).parse(input)
}

/// Whether a believable run of records starts here: the way back in after damage.
///
/// Every JVM writes 0 as each record's time; only the old agent's files cannot be resumed.
fn starts_records(mut input: &[u8]) -> bool {
    const CONVINCING: usize = 4;
    let mut last = 0;
    for _ in 0..CONVINCING {
        match *input {
            [] => return last == tag::HEAP_END,
            [tag, 0, 0, 0, 0, a, b, c, d, ref after @ ..] if tag::is_known(tag) => {
                let length = u32::from_be_bytes([a, b, c, d]) as usize;
                let believable = (length == 0) == (tag == tag::HEAP_END);
                let Some(next) = after.get(length..).filter(|_| believable) else { return false };
                (input, last) = (next, tag);
            }
            _ => return false,
        }
    }
    true
}

fn record(body: &[u8], tag: u8, id_size: IdSize) -> Parsed<'_, Record<'_>> {
    let id = id(id_size);
    match tag {
        tag::UTF8 => {
            // Modified UTF-8 has no zero byte. With one, a damaged length has swallowed the records behind the name.
            let text = verify(rest, |text: &[u8]| !text.contains(&0));
            (id, text).map(|(id, text)| Record::Symbol { id, text }).parse(body)
        }
        tag::LOAD_CLASS => (u4, id, u4, id)
            .map(|(serial, class, trace, name)| Record::LoadClass(LoadClass { serial, class, trace, name }))
            .parse(body),
        tag::FRAME => (id, id, id, id, u4, u4)
            .map(|(id, method, signature, source_file, class_serial, line)| {
                Record::Frame(Frame { id, method, signature, source_file, class_serial, line: line as i32 })
            })
            .parse(body),
        tag::TRACE => (u4, u4, length_count(u4, id))
            .map(|(serial, thread, frames)| Record::Trace(Trace { serial, thread, frames }))
            .parse(body),
        tag::HEAP_END => eof.map(|_| Record::HeapEnd).parse(body),
        _ => Ok((&[], Record::Other { tag, body })),
    }
}
