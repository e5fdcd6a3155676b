//! The times before a record of JDK 8 or older: a date, an uptime, both, both twice, or neither.

use crate::dialect::tokens::{date, decimal};
use crate::recorder::Stamp;

/// `2027-01-02T07:20:18.041+0000`.
const DATE_BYTES: usize = 28;

/// The stamp with which some text ends.
pub(in crate::dialect) fn at_end(text: &[u8]) -> Stamp {
    split(text).1
}

/// Where that stamp starts; the text's end if it has none.
pub(in crate::dialect) fn start_at_end(text: &[u8]) -> usize {
    split(text).0.len()
}

/// What comes before the stamp, and the stamp.
fn split(mut text: &[u8]) -> (&[u8], Stamp) {
    let mut stamp = Stamp::default();
    let mut before_stamp = text;
    while let Some(before) = text.trim_ascii_end().strip_suffix(b":") {
        let known = stamp;
        let dated = before.len().checked_sub(DATE_BYTES).filter(|&start| before[start + 10] == b'T');
        let digits = before.iter().rposition(|byte| !matches!(byte, b'0'..=b'9' | b'.' | b',')).map_or(0, |at| at + 1);
        text = if let Some((start, Ok((_, seconds)))) = dated.map(|start| (start, date(&before[start..]))) {
            stamp.date.get_or_insert(seconds);
            &before[..start]
        } else if let Some(numbered) = before[..digits].strip_suffix(b"#") {
            numbered
        } else {
            stamp.uptime = stamp.uptime.or(uptime(&before[digits..], &before[..digits]));
            &before[..digits]
        };
        if stamp != known || before[..digits].ends_with(b"#") {
            before_stamp = text;
        }
        if stamp.uptime.is_some() && stamp.date.is_some() {
            break;
        }
    }
    (before_stamp, stamp)
}

/// An uptime has three decimals. Two threads may have written two of them, or a zone and one, with nothing between.
fn uptime(number: &[u8], before: &[u8]) -> Option<f64> {
    // The seconds of a prefix's `07:20:29.380: ` are no uptime.
    if matches!(before, [.., b'0'..=b'9', b'0'..=b'9', b':', b'0'..=b'9', b'0'..=b'9', b':']) {
        return None;
    }
    let is_separator = |byte: &u8| matches!(byte, b'.' | b',');
    let separator = number.iter().rposition(is_separator).filter(|&at| at + 4 == number.len())?;
    let glued = if before.ends_with(b"+") || before.ends_with(b"-") { 4 } else { 0 };
    let start = number[..separator].iter().rposition(is_separator).map_or(glued, |earlier| earlier + 4);
    decimal(number.get(start..).filter(|_| start < separator)?).ok().map(|(_, seconds)| seconds)
}
