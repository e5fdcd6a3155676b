//! The counter file: a prologue, then entries that each hold a name and a number or a text.

use std::collections::HashMap;

/// With the user's name after it, this is the folder of that user's counter files. Each is named for its process.
pub const FOLDER_PREFIX: &str = "hsperfdata_";
/// HotSpot's `PerfDataMemorySize` is at most this.
pub const MOST_BYTES: usize = 2 << 20;

const MAGIC: [u8; 4] = [0xca, 0xfe, 0xc0, 0xc0];
const MAJOR_VERSION: u8 = 2;
const PROLOGUE_BYTES: usize = 32;
const ENTRY_HEADER_BYTES: usize = 20;
/// A file's size must be a multiple of the page size, whatever that is.
const SIZE_GRAIN: usize = 64 << 10;
/// A text that changes has this much room, so that no entry after it ever moves.
const CHANGING_TEXT_BYTES: usize = 80;
const LONGEST_TEXT: usize = 1024;

/// Why bytes are no counter file.
#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
#[expect(missing_docs, reason = "the messages say it")]
pub enum Error {
    #[error("the JVM has not finished writing them")]
    NotReady,
    #[error("the file is not HotSpot's")]
    Foreign,
    #[error("the file has version {0}, and only {MAJOR_VERSION} is known")]
    Version(u8),
    #[error("the file is damaged at byte {0}")]
    Damaged(usize),
}

#[derive(Clone, Copy, Debug)]
enum Value<'data> {
    Number(i64),
    Text(&'data [u8]),
}

/// The counters at one moment. Any of them may be missing.
#[derive(Clone, Debug)]
pub struct Counters<'data>(HashMap<&'data [u8], Value<'data>>);

fn until_zero(bytes: &[u8]) -> &[u8] {
    bytes.split(|&byte| byte == 0).next().unwrap_or_default()
}

/// Numbers in the byte order of the JVM's machine.
#[derive(Clone, Copy)]
struct Order {
    is_little: bool,
}

impl Order {
    fn read<const N: usize>(self, bytes: &[u8], at: usize) -> Option<u64> {
        let bytes = bytes.get(at..)?.first_chunk::<N>()?.iter();
        let shift = |number, &byte| number << 8 | u64::from(byte);
        Some(if self.is_little { bytes.rfold(0, shift) } else { bytes.fold(0, shift) })
    }

    fn size(self, bytes: &[u8], at: usize) -> Option<usize> {
        self.read::<4>(bytes, at).map(|size| size as usize)
    }

    /// The first entry's length, name and value. Values of other types are not known to exist, and are passed over.
    fn entry(self, rest: &[u8]) -> Option<(usize, &[u8], Option<Value<'_>>)> {
        let entry = rest.get(..self.size(rest, 0)?).filter(|entry| entry.len() >= ENTRY_HEADER_BYTES)?;
        let (name, data) = (entry.get(self.size(entry, 4)?..)?, entry.get(self.size(entry, 16)?..)?);
        let value = match (entry[12], self.size(entry, 8)?) {
            (b'J', 0) => Some(Value::Number(self.read::<8>(data, 0)? as i64)),
            (b'B', length) => Some(Value::Text(until_zero(data.get(..length)?))),
            _ => None,
        };
        Some((entry.len(), until_zero(name), value))
    }
}

impl<'data> Counters<'data> {
    /// Reads a file's bytes.
    pub fn parse(bytes: &'data [u8]) -> Result<Self, Error> {
        let order = match bytes.first_chunk::<PROLOGUE_BYTES>() {
            None | Some([0, 0, 0, 0, ..]) => return Err(Error::NotReady),
            Some(prologue) if !prologue.starts_with(&MAGIC) => return Err(Error::Foreign),
            Some(&[_, _, _, _, _, major, ..]) if major != MAJOR_VERSION => return Err(Error::Version(major)),
            Some([_, _, _, _, _, _, _, 0, ..]) => return Err(Error::NotReady),
            Some(prologue) => Order { is_little: prologue[4] == 1 },
        };
        let [mut at, count] = [24, 28].map(|at| order.size(bytes, at).unwrap_or_default());
        let mut counters = HashMap::new();
        for left in (0..count).rev() {
            match bytes.get(at..).and_then(|rest| order.entry(rest)) {
                Some((length, name, value)) => {
                    counters.extend(value.map(|value| (name, value)));
                    at += length;
                }
                // HotSpot counts an entry before it writes it.
                None if left == 0 && order.size(bytes, at) == Some(0) => {}
                None => return Err(Error::Damaged(at)),
            }
        }
        Ok(Self(counters))
    }

    /// A counter that is a number, and not negative.
    pub fn number(&self, name: &str) -> Option<u64> {
        if let Value::Number(number) = *self.0.get(name.as_bytes())? { number.try_into().ok() } else { None }
    }

    /// A counter that is a text.
    pub fn text(&self, name: &str) -> Option<String> {
        if let Value::Text(text) = *self.0.get(name.as_bytes())? {
            Some(String::from_utf8_lossy(text).into())
        } else {
            None
        }
    }
}

/// What a number counts.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[expect(missing_docs, reason = "the names say it")]
pub enum Unit {
    None = 1,
    Bytes = 2,
    Ticks = 3,
    Events = 4,
    Hertz = 6,
}

const TEXT_UNIT: u8 = 5;
const CONSTANT: u8 = 1;
const VARIABLE: u8 = 3;

/// Makes a counter file. The same calls with other numbers and changing texts put every value in the same place.
#[derive(Clone, Debug, Default)]
pub struct Writer {
    entries: Vec<u8>,
    count: u32,
}

impl Writer {
    /// Adds a number.
    pub fn number(&mut self, name: &str, unit: Unit, value: u64) {
        self.entry(name, [b'J', unit as u8, VARIABLE], 0, &value.to_le_bytes());
    }

    /// Adds a text that is always the same. A long one is cut, as HotSpot cuts it.
    pub fn text(&mut self, name: &str, text: &str) {
        self.padded_text(name, text, text.len().min(LONGEST_TEXT), CONSTANT);
    }

    /// Adds a short text that may change.
    pub fn changing_text(&mut self, name: &str, text: &str) {
        self.padded_text(name, text, CHANGING_TEXT_BYTES, VARIABLE);
    }

    fn padded_text(&mut self, name: &str, text: &str, room: usize, variability: u8) {
        let mut bytes = text.as_bytes()[..text.floor_char_boundary(room)].to_vec();
        bytes.resize(room + 1, 0);
        self.entry(name, [b'B', TEXT_UNIT, variability], bytes.len(), &bytes);
    }

    fn entry(&mut self, name: &str, [ty, unit, variability]: [u8; 3], elements: usize, data: &[u8]) {
        let (out, data_at) = (&mut self.entries, (ENTRY_HEADER_BYTES + name.len() + 1).next_multiple_of(8));
        let (start, length) = (out.len(), (data_at + data.len()).next_multiple_of(8));
        let is_supported = name.starts_with("java.");
        out.extend([length, ENTRY_HEADER_BYTES, elements].into_iter().flat_map(|size| (size as u32).to_le_bytes()));
        out.extend([ty, is_supported.into(), unit, variability]);
        out.extend((data_at as u32).to_le_bytes().into_iter().chain(name.bytes()));
        out.resize(start + data_at, 0);
        out.extend(data);
        out.resize(start + length, 0);
        self.count += 1;
    }

    /// The bytes that are in use, and the size of the file, which has zeros after them.
    pub fn finish(self) -> (Vec<u8>, usize) {
        const LITTLE_ENDIAN_AND_READY: [u8; 4] = [1, MAJOR_VERSION, 0, 1];
        let used = PROLOGUE_BYTES + self.entries.len();
        // Between them are the bytes that did not fit, and the time at which an entry was last added.
        let sizes = [used as u32, 0, 0, 0, PROLOGUE_BYTES as u32, self.count].map(u32::to_le_bytes);
        let bytes = [&MAGIC, &LITTLE_ENDIAN_AND_READY, sizes.as_flattened(), &self.entries].concat();
        (bytes, used.next_multiple_of(SIZE_GRAIN))
    }
}
