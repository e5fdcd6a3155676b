//! The brackets before a unified log's message, in whatever choice. They are told apart by shape.

use crate::dialect::tokens::{date, decimal};
use crate::recorder::Stamp;

/// Milliseconds past this are a date; an uptime of that many would be three years.
const DATE_MILLIS: f64 = 1e11;

/// The decorators and the message.
#[inline]
pub(super) fn split(line: &[u8]) -> (&[u8], &[u8]) {
    let mut end = 0;
    while line.get(end) == Some(&b'[')
        && let Some(length) = memchr::memchr(b']', &line[end..])
    {
        end += length + 1;
    }
    // Indented messages are details, and one space tells them from the rest.
    (&line[..end], line[end..].strip_prefix(b" ").unwrap_or(&line[end..]))
}

/// The decorators with which some text ends.
pub(super) fn at_end(text: &[u8]) -> &[u8] {
    let (text, mut start) = (text.trim_ascii_end(), text.trim_ascii_end().len());
    while text[..start].ends_with(b"]")
        && let Some(open) = memchr::memrchr(b'[', &text[..start])
    {
        start = open;
    }
    &text[start..]
}

fn starts_with_digit(text: &&[u8]) -> bool {
    text.first().is_some_and(u8::is_ascii_digit)
}

pub(super) fn stamp(decorators: &[u8]) -> Stamp {
    let (mut stamp, mut nanos) = (Stamp::default(), None);
    let contents = decorators.split(|&byte| byte == b'[').skip(1);
    // Level and tags come last.
    for content in contents.skip_while(|it| !starts_with_digit(it)).take_while(starts_with_digit) {
        match decimal(content) {
            Ok(([b's', b']' | b' ', ..], seconds)) => stamp.uptime = Some(seconds),
            Ok(([b'm', b's', b']' | b' ', ..], millis)) if millis < DATE_MILLIS => stamp.uptime = Some(millis / 1e3),
            Ok(([b'm', b's', b']' | b' ', ..], millis)) => stamp.date = Some(millis / 1e3),
            // `timenanos` comes before `uptimenanos`, and counts from some moment that serves as well.
            Ok(([b'n', b's', b']' | b' ', ..], count)) => nanos = Some(count / 1e9),
            Ok(([b'-', ..], _)) => stamp.date = date(content).ok().map(|(_, seconds)| seconds).or(stamp.date),
            _ => {}
        }
    }
    Stamp { uptime: stamp.uptime.or(nanos), ..stamp }
}
