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
    text[start_at_end(text)..].trim_ascii_end()
}

/// Where those start; the text's end if it has none.
pub(crate) fn start_at_end(text: &[u8]) -> usize {
    let mut start = text.len();
    let mut rest = text.trim_ascii_end();
    while rest.ends_with(b"]")
        && let Some(open) = memchr::memrchr(b'[', rest)
    {
        start = open;
        rest = &rest[..open];
    }
    start
}

/// Who wrote a line, as far as its decorators say.
#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct Writer<'a> {
    pub host: Option<&'a [u8]>,
    pub pid: Option<&'a [u8]>,
    /// A pid and a thread's id look alike, so of a lone number it is not known which it is.
    pub may_be_thread: bool,
}

impl<'a> Writer<'a> {
    /// They come in a fixed order: times, host, pid, thread, level, tags.
    pub fn of(line: &'a [u8]) -> Self {
        const LEVELS: [&[u8]; 5] = [b"trace", b"debug", b"info", b"warning", b"error"];
        let mut writer = Self::default();
        for bracket in split(line).0.split(|&byte| byte == b'[').skip(1) {
            let Some(content) = bracket.strip_suffix(b"]").map(<[u8]>::trim_ascii) else { break };
            let is_tags = matches!(content, b"" | b"gc" | b"safepoint") || content.contains(&b',');
            if is_time(content) {
                continue;
            }
            if is_tags || content.contains(&b' ') || LEVELS.iter().any(|level| level.eq_ignore_ascii_case(content)) {
                break;
            } else if content.iter().all(u8::is_ascii_digit) {
                writer.may_be_thread = writer.pid.is_none();
                writer.pid.get_or_insert(content);
            } else if writer.pid.is_none() {
                writer.host.get_or_insert(content);
            }
        }
        writer
    }
}

/// A container's host is named in hex, and so may start with a digit too.
fn is_time(content: &[u8]) -> bool {
    decimal(content).is_ok_and(|(unit, _)| matches!(unit, b"s" | b"ms" | b"ns") || unit.contains(&b':'))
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
