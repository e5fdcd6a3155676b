//! One wrapping around a line, and how to take it off.

use std::borrow::Cow;
use std::hash::BuildHasher;

use rustc_hash::FxBuildHasher;

use crate::dialect;
use crate::text::{self, ESCAPE};

const MONTHS: [&[u8]; 12] =
    [b"Jan", b"Feb", b"Mar", b"Apr", b"May", b"Jun", b"Jul", b"Aug", b"Sep", b"Oct", b"Nov", b"Dec"];

#[derive(Clone, Debug, PartialEq, Eq)]
pub(super) enum Layer {
    /// A terminal's colours.
    Colours,
    /// The string behind this key, as in JSON or logfmt.
    Value { key: Vec<u8> },
    /// A cell of CSV.
    Column { index: usize, delimiter: u8 },
    /// So many words come first.
    Words(usize),
    /// The prefix ends with the `count`th of this mark, and no space follows.
    Marked { mark: u8, count: usize },
}

/// Which field of a layer a value is in.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(super) struct Label {
    /// A hash of its key, and of how often that came before in the line; or its place.
    id: u64,
    pub is_pid: bool,
}

impl Label {
    fn at(place: usize) -> Self {
        Self { id: place as u64, is_pid: false }
    }
}

/// Is shown each field of a layer but the message.
pub(super) type Fields<'a> = &'a mut dyn FnMut(Label, &[u8]);

impl Layer {
    /// The outermost layer around the record in a line. None if the line starts with the record, or has none.
    pub fn around(line: &[u8]) -> Option<Self> {
        let first = Self::around_first(line)?;
        // An entry may have its message twice, once shortened.
        let length = |layer: &Self| layer.open(line, &mut |_, _| ()).map(|message| message.len());
        let rest = dialect::find_sign(line).and_then(|sign| string_end(line, sign)).map(|end| &line[end..]);
        match (&first, rest.and_then(Self::around_first)) {
            (Self::Value { .. }, Some(second @ Self::Value { .. })) if length(&second) > length(&first) => Some(second),
            _ => Some(first),
        }
    }

    fn around_first(line: &[u8]) -> Option<Self> {
        let line = line.trim_ascii_start();
        let sign = dialect::find_sign(line)?;
        if line[..sign].contains(&ESCAPE) {
            return Some(Self::Colours);
        }
        let start = dialect::record_start(line, sign);
        if start == 0 {
            return None;
        }
        let quote = opening_quote(&line[..sign]);
        let prefix = &line[..quote.unwrap_or(start)];
        if quote.is_some()
            && let Some(key) = key_at_end(prefix)
        {
            return Some(Self::Value { key: key.to_vec() });
        }
        Some(match *prefix {
            [] => Self::Column { index: 0, delimiter: b',' },
            [.., delimiter @ (b',' | b';' | b'\t')] => {
                let mut count = 0;
                for_each_cell(prefix, delimiter, &mut |_| count += 1);
                Self::Column { index: count - 1, delimiter }
            }
            [.., last] if last.is_ascii_whitespace() => Self::Words(words(prefix).count()),
            [.., mark] => Self::Marked { mark, count: memchr::memchr_iter(mark, prefix).count() },
        })
    }

    /// The message in a line, unless the line is not wrapped so.
    pub fn open<'a>(&self, line: &'a [u8], fields: Fields<'_>) -> Option<Cow<'a, [u8]>> {
        let line = line.trim_ascii_start();
        let prefix_bytes = match self {
            Self::Colours => return Some(text::plain(line)),
            Self::Value { key } => return value(line, key, fields),
            Self::Column { index, delimiter } => return column(line, *index, *delimiter, fields),
            Self::Words(count) => words(line).nth(count.checked_sub(1)?).map(|word| word.end),
            Self::Marked { mark, count } => memchr::memchr_iter(*mark, line).nth(count - 1).map(|at| at + 1),
        };
        // A line may have a shorter prefix than the rest, or none.
        let record = dialect::find_sign(line).map(|sign| dialect::record_start(line, sign));
        let (prefix, message) = line.split_at(prefix_bytes.into_iter().chain(record).min()?);
        prefix_fields(prefix, fields);
        Some(message.into())
    }
}

/// The ranges of a text's words.
fn words(text: &[u8]) -> impl Iterator<Item = std::ops::Range<usize>> {
    let mut end = 0;
    std::iter::from_fn(move || {
        let start = end + text[end..].iter().position(|byte| !byte.is_ascii_whitespace())?;
        end = text[start..].iter().position(u8::is_ascii_whitespace).map_or(text.len(), |length| start + length);
        Some(start..end)
    })
}

/// A prefix's words, which are split again as in `java[812]:` and `gc.log:12:`.
fn prefix_fields(prefix: &[u8], fields: Fields<'_>) {
    let mut follows_month = false;
    for (place, word) in words(prefix).map(|range| &prefix[range]).enumerate() {
        let is_month = MONTHS.contains(&word);
        if !is_month && !follows_month {
            let splits_at_colons = !has_clock(word);
            let goes_on = |&byte: &u8, &next: &u8| next != b'[' && !(splits_at_colons && byte == b':');
            for (nth, piece) in word.chunk_by(goes_on).enumerate() {
                fields(Label::at(place << 8 | nth), piece);
            }
        }
        follows_month = is_month;
    }
}

/// Whether a text has a time of day in it.
pub(super) fn has_clock(text: &[u8]) -> bool {
    text.windows(6).any(|six| matches!(six, [b'0'..=b'9', b':', b'0'..=b'9', b'0'..=b'9', b':', b'0'..=b'9']))
}

/// Where the string starts that is still open at the end of some text.
fn opening_quote(text: &[u8]) -> Option<usize> {
    let mut at = 0;
    loop {
        let quote = at + memchr::memchr(b'"', &text[at..])?;
        match string_end(text, quote) {
            Some(end) => at = end,
            None => return Some(quote),
        }
    }
}

/// The end of the string that opens at `quote`, behind its closing quote.
fn string_end(text: &[u8], quote: usize) -> Option<usize> {
    let mut at = quote + 1;
    loop {
        at += memchr::memchr2(b'"', b'\\', text.get(at..)?)?;
        if text[at] == b'"' {
            return Some(at + 1);
        }
        at += 2;
    }
}

/// `log` from a text that ends in `"log": ` or `log=`.
fn key_at_end(text: &[u8]) -> Option<&[u8]> {
    if let Some(key) = text.strip_suffix(b"=") {
        return key.rsplit(u8::is_ascii_whitespace).next();
    }
    let key = text.trim_ascii_end().strip_suffix(b":")?.trim_ascii_end().strip_suffix(b"\"")?;
    Some(&key[memchr::memrchr(b'"', key)? + 1..])
}

/// Goes through the values of JSON or logfmt at any depth, and decodes the string behind `wanted`.
fn value<'a>(line: &'a [u8], wanted: &[u8], fields: Fields<'_>) -> Option<Cow<'a, [u8]>> {
    let mut message: Option<&[u8]> = None;
    let mut listed = None;
    let mut key_hashes: Vec<u64> = Vec::new();
    let mut field = |key: &[u8], token: &[u8]| {
        let hash = FxBuildHasher.hash_one(key);
        let id = hash.wrapping_add(key_hashes.iter().filter(|&&earlier| earlier == hash).count() as u64);
        let is_pid = key.len() >= 3 && key[key.len() - 3..].eq_ignore_ascii_case(b"pid");
        key_hashes.push(hash);
        fields(Label { id, is_pid }, unquoted(token));
    };
    // The items of a list all have its key.
    let mut key = None;
    let mut at = 0;
    while let Some(&first) = line.get(at) {
        // The journal writes a message that is not plain text as a list of bytes.
        if first == b'[' && key == Some(wanted) {
            let mut lists = serde_json::Deserializer::from_slice(&line[at..]).into_iter::<Vec<u8>>();
            if let Some(Ok(bytes)) = lists.next() {
                listed = Some(bytes);
                at += lists.byte_offset();
                continue;
            }
        }
        let end = if first == b'"' {
            string_end(line, at)?
        } else {
            let length = line[at..].iter().position(|byte| b" \t,:={}[]\"".contains(byte));
            length.map_or(line.len(), |length| at + length)
        };
        let token = &line[at..end];
        at = end.max(at + 1);
        let rest = line[end..].trim_ascii_start();
        if token.is_empty() {
            continue;
        }
        if rest.starts_with(b"=") || (first == b'"' && rest.starts_with(b":")) {
            key = Some(unquoted(token));
        } else if key == Some(wanted) && first == b'"' {
            // Objects within the entry may use the key too, for something shorter.
            match message.replace(token) {
                Some(other) if other.len() > token.len() => {
                    message = Some(other);
                    field(wanted, token);
                }
                Some(other) => field(wanted, other),
                None => {}
            }
        } else if let Some(key) = key {
            field(key, token);
        }
    }
    match message {
        None => listed.map(Cow::Owned),
        Some(message) if !message.contains(&b'\\') => Some(unquoted(message).into()),
        Some(message) => serde_json::from_slice::<String>(message).ok().map(|text| text.into_bytes().into()),
    }
}

fn unquoted(token: &[u8]) -> &[u8] {
    if let [b'"', text @ .., b'"'] = token { text } else { token }
}

fn column<'a>(line: &[u8], index: usize, delimiter: u8, fields: Fields<'_>) -> Option<Cow<'a, [u8]>> {
    let mut message = None;
    let mut place = 0;
    for_each_cell(line, delimiter, &mut |cell| {
        if place == index {
            message = Some(cell.to_vec().into());
        } else {
            fields(Label::at(place), cell);
        }
        place += 1;
    });
    message
}

fn for_each_cell(mut row: &[u8], delimiter: u8, visit: &mut dyn FnMut(&[u8])) {
    use csv_core::ReadFieldResult::{Field, InputEmpty};
    thread_local! {
        /// Making a reader takes longer than reading a row.
        static READER: std::cell::RefCell<Option<(u8, csv_core::Reader)>> = const { std::cell::RefCell::new(None) };
    }
    READER.with_borrow_mut(|kept| {
        kept.take_if(|(other, _)| *other != delimiter);
        let new = || (delimiter, csv_core::ReaderBuilder::new().delimiter(delimiter).build());
        let (_, reader) = kept.get_or_insert_with(new);
        reader.reset();
        let mut cell = vec![0; row.len() + 1];
        let mut length = 0;
        loop {
            let (result, read, written) = reader.read_field(row, &mut cell[length..]);
            row = &row[read..];
            length += written;
            match result {
                // The next call, with no input, ends the last cell.
                InputEmpty => {}
                Field { .. } => visit(&cell[..std::mem::take(&mut length)]),
                _ => return,
            }
        }
    });
}
