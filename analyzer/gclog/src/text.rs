//! A block of text as lines, with what a console or a web page has done to it undone.

use std::borrow::Cow;

use crate::dialect;

/// The longest line that is read as one. The longest that a JVM writes is its command line.
pub(crate) const LONGEST_LINE: usize = 256 << 10;
pub(crate) const ESCAPE: u8 = 0x1b;
const NO_BREAK_SPACE: &str = "\u{a0}";
const SAMPLED_BYTES: usize = 64 << 10;
/// The widths of consoles.
const WIDTHS: std::ops::RangeInclusive<usize> = 60..=260;

/// Lines end with `\n`, `\r\n` or `\r`.
#[inline]
pub(crate) fn lines(text: &[u8]) -> impl Iterator<Item = &[u8]> + Clone {
    let mut start = 0;
    let ends = memchr::memchr2_iter(b'\n', b'\r', text).chain([text.len()]);
    ends.filter_map(move |end| {
        let line = &text[start..end];
        let follows_return = start > 0 && text[start - 1] == b'\r';
        start = end + 1;
        match text.get(end) {
            None if line.is_empty() => None,
            Some(b'\n') if line.is_empty() && follows_return => None,
            _ => Some(line),
        }
    })
}

/// Without colours, and with plain spaces.
#[inline]
pub(crate) fn plain(text: &[u8]) -> Cow<'_, [u8]> {
    if memchr::memchr2(ESCAPE, NO_BREAK_SPACE.as_bytes()[0], text).is_none() {
        return text.into();
    }
    let spaced = String::from_utf8_lossy(text).replace(NO_BREAK_SPACE, " ");
    anstream::adapter::strip_bytes(spaced.as_bytes()).into_vec().into()
}

/// The width at which a console has broken the lines, if one has.
pub(crate) fn wrap_width(text: &[u8]) -> Option<usize> {
    let sample = &text[..text.len().min(SAMPLED_BYTES)];
    let width = lines(sample).map(<[u8]>::len).max().filter(|width| WIDTHS.contains(width))?;
    (whole_records(&unwrapped(sample, width)) >= whole_records(sample) + 3).then_some(width)
}

fn whole_records(text: &[u8]) -> usize {
    let ends_record = |line: &[u8]| [&b"]"[..], b"ms", b">"].iter().any(|end| line.trim_ascii_end().ends_with(end));
    lines(text).filter(|line| ends_record(line) && dialect::has_record(line)).count()
}

/// Joins broken lines. Empty lines follow each, so that all others keep their numbers.
pub(crate) fn unwrapped(text: &[u8], width: usize) -> Vec<u8> {
    let mut joined = Vec::with_capacity(text.len());
    let mut pieces = 0;
    let mut lines = lines(text).peekable();
    while let Some(line) = lines.next() {
        joined.extend_from_slice(line);
        pieces += 1;
        if line.len() != width || lines.peek().is_none_or(|next| starts_line(next)) {
            joined.extend(std::iter::repeat_n(b'\n', std::mem::take(&mut pieces)));
        }
    }
    joined
}

/// Whether a piece starts as a line of a log does: with a time, a decorator or a record.
fn starts_line(piece: &[u8]) -> bool {
    match piece {
        [b'[', b'0'..=b'9', ..] => true,
        _ => dialect::find_sign(piece).is_some_and(|sign| dialect::record_start(piece, sign) == 0),
    }
}
