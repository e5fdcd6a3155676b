//! Finds a record of any dialect in a line, whatever stands around it.

use std::sync::LazyLock;

use aho_corasick::AhoCorasick;

use super::tokens::integer;
use super::unified::{COLLECTORS, Writer};
use super::{legacy, openj9, unified};
use crate::recorder::Recorder;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
enum Sign {
    /// `GC(`, which a number must follow.
    Id,
    /// `Using `, which a collector must follow.
    Start,
    /// The words that start a record or a header of JDK 8 or older.
    Legacy,
    /// An element's name. JSON may have escaped the `<` before it.
    Element,
}

const SIGNS: [(&str, Sign); 15] = [
    ("GC(", Sign::Id),
    ("Using ", Sign::Start),
    ("[GC", Sign::Legacy),
    ("[Full GC", Sign::Legacy),
    ("[Pause ", Sign::Legacy),
    ("[Incremental GC", Sign::Legacy),
    (" msec: ", Sign::Legacy),
    (" GC: before ", Sign::Legacy),
    ("CommandLine flags: ", Sign::Legacy),
    ("verbosegc ", Sign::Element),
    ("exclusive-start ", Sign::Element),
    ("exclusive-end ", Sign::Element),
    ("af type=", Sign::Element),
    ("sys id=", Sign::Element),
    ("time totalms=", Sign::Element),
];

static FINDER: LazyLock<AhoCorasick> =
    LazyLock::new(|| AhoCorasick::new(SIGNS.map(|(text, _)| text)).expect("so few words fit any automaton"));

/// Where the first words are that only a collector's log has.
pub(crate) fn find_sign(line: &[u8]) -> Option<usize> {
    let is_true = |found: &aho_corasick::Match| {
        let (before, after) = (&line[..found.start()], &line[found.end()..]);
        match SIGNS[found.pattern().as_usize()] {
            (_, Sign::Id) => integer(after).is_ok_and(|(rest, _)| rest.starts_with(b") ")),
            (_, Sign::Start) => COLLECTORS.iter().filter_map(|(name, _)| after.strip_prefix(name.as_bytes())).any(ends),
            ("[GC", _) => legacy::opens_record(before, &line[found.start() + 1..]),
            (" msec: ", _) => [&b"Incremental GC"[..], b"Full GC", b" GC: "].iter().any(|it| after.starts_with(it)),
            (_, Sign::Legacy) => true,
            (_, Sign::Element) => before.ends_with(b"<") || before.ends_with(b"\\u003c"),
        }
    };
    FINDER.find_iter(line).find(is_true).map(|found| found.start())
}

/// Whether a message ends here, be it with its line, its string or its cell.
fn ends(rest: &[u8]) -> bool {
    matches!(rest.trim_ascii_start().first(), None | Some(b'"' | b'\\' | b',' | b';' | 0x1b))
}

pub(crate) fn has_record(line: &[u8]) -> bool {
    find_sign(line).is_some()
}

/// Where the JVM's own text starts, in a line that has a sign at this place.
pub(crate) fn record_start(line: &[u8], sign: usize) -> usize {
    let before = &line[..sign];
    match line[sign] {
        b'G' | b'U' => unified::start_of_decorators(before),
        b'[' => legacy::start_of_stamps(before),
        // A native image has a time between its bracket and its words.
        b' ' => before.iter().rposition(|byte| !byte.is_ascii_digit() && *byte != b'[').map_or(0, |at| at + 1),
        b'C' => sign,
        _ => sign - 1,
    }
}

/// What a line's decorators say of who wrote it, even behind output that did not end its own line.
pub(crate) fn writer(line: &[u8]) -> Writer<'_> {
    let start = if line.starts_with(b"[") { None } else { find_sign(line).map(|sign| record_start(line, sign)) };
    Writer::of(&line[start.unwrap_or(0)..])
}

/// What follows the duration in a unified log's line for a pause, where the JVM itself writes nothing.
pub(crate) fn behind_pause(line: &[u8]) -> Option<&[u8]> {
    let pause = &line[memchr::memmem::find(line, b") Pause ")?..];
    let unit = pause.windows(3).position(|three| three[0].is_ascii_digit() && &three[1..] == b"ms")?;
    Some(pause[unit + 3..].trim_ascii())
}

/// Whether a line is a record whose decorators have a host or a pid.
pub(crate) fn has_names(line: &[u8]) -> bool {
    let writer = Writer::of(line.trim_ascii_start());
    (writer.host.is_some() || writer.pid.is_some()) && has_record(line)
}

/// A number that rises from each record of a JVM to the next: its time, or else its id.
pub(crate) fn position(line: &[u8]) -> Option<f64> {
    let sign = find_sign(line)?;
    let stamp = match line[sign] {
        b'G' | b'U' => return unified::position(line),
        b'[' => legacy::stamp_at_end(&line[..sign]),
        _ => openj9::stamp(line),
    };
    stamp.uptime.or(stamp.date)
}

/// Whether a line is a record that goes on exactly where a JVM has got to. A date alone shows nothing of that.
pub(crate) fn goes_on(line: &[u8], recorder: &Recorder) -> bool {
    match find_sign(line).map(|sign| (sign, line[sign])) {
        Some((sign, b'G')) => unified::goes_on(&line[record_start(line, sign)..], recorder),
        Some((sign, b'[')) => legacy::stamp_at_end(&line[..sign]).uptime.is_some_and(|uptime| recorder.is_soon(uptime)),
        _ => false,
    }
}
