//! Which of a wrapping's fields say what JVM a line is from.
//!
//! A pod's name does and a thread's does not, though they look alike. So a sample is read in several ways, to see in
//! which the logs hang together best.

use rustc_hash::{FxHashMap, FxHashSet};

use super::layer::{Label, Layer, has_clock};
use crate::dialect;
use crate::sender::pid;

/// So many fields with several values are tried.
const MOST_TRIED: usize = 12;
/// Words that a platform puts on some of a sender's lines and not on others.
const PASSING_WORDS: [&str; 29] = [
    "stdout", "stderr", "f", "p", "trace", "debug", "info", "notice", "warn", "warning", "error", "default", "unknown",
    "status", "true", "false", "null", "am", "pm", "mon", "tue", "wed", "thu", "fri", "sat", "sun", "cet", "cest",
    "utc",
];

/// A field that nearly every record has, and whose values recur. Ids and cursors differ on each line.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) struct Field {
    /// Of its layer.
    pub depth: usize,
    pub label: Label,
    has_names: bool,
    varies: bool,
}

pub(super) fn recurring_fields(depth: usize, layer: &Layer, sample: &[Vec<u8>]) -> Vec<Field> {
    #[derive(Default)]
    struct Tally {
        lines: usize,
        records: usize,
        values: FxHashSet<String>,
    }
    let mut labels = Vec::new();
    let mut tallies = FxHashMap::<Label, Tally>::default();
    let mut records = 0;
    for line in sample {
        let is_record = usize::from(dialect::has_record(line));
        records += is_record;
        layer.open(line, &mut |label, value| {
            let Some(text) = text_in(label, value) else { return };
            if !tallies.contains_key(&label) {
                labels.push(label);
            }
            let tally = tallies.entry(label).or_default();
            tally.lines += 1;
            tally.records += is_record;
            tally.values.insert(text);
        });
    }
    let recurring = labels.into_iter().filter_map(|label| {
        let Tally { lines, values, .. } = &tallies[&label];
        // In a short sample, each of a few senders may have only two lines.
        let most_values = (lines / 8).max((lines / 2).clamp(1, 8));
        let has_names = values.iter().all(|text| looks_like_name(text));
        let field = Field { depth, label, has_names, varies: values.len() > 1 };
        (tallies[&label].records * 2 > records && values.len() <= most_values).then_some(field)
    });
    recurring.collect()
}

/// The fields by which to tell senders apart: those that raise the coherence, and all with names that do not lower it.
pub(super) fn choose(fields: Vec<Field>, mut coherence: impl FnMut(&[Field]) -> usize) -> Vec<Field> {
    let mut chosen: Vec<Field> = fields.iter().copied().filter(|field| field.has_names && !field.varies).collect();
    let mut open: Vec<Field> = fields.iter().copied().filter(|field| field.varies).collect();
    open.sort_by_key(|field| !field.has_names);
    open.truncate(MOST_TRIED);
    while !open.is_empty() {
        let so_far = coherence(&chosen);
        let gains = open.iter().enumerate().filter_map(|(index, &field)| {
            let gain = coherence(&[chosen.as_slice(), &[field]].concat()).checked_sub(so_far)?;
            (gain > 0 || field.has_names).then_some((gain, field.has_names, index))
        });
        let Some((.., best)) = gains.max() else { break };
        chosen.push(open.remove(best));
    }
    fields.into_iter().filter(|field| chosen.contains(field)).collect()
}

/// What a field holds, without the punctuation around it.
pub(super) fn text_in(label: Label, value: &[u8]) -> Option<String> {
    let text = str::from_utf8(value).ok()?.trim_matches(|each: char| !each.is_alphanumeric());
    let is_pid = (label.is_pid || value.starts_with(b"[")) && text.bytes().all(|byte| byte.is_ascii_digit());
    match text {
        "" => None,
        _ if PASSING_WORDS.iter().any(|word| word.eq_ignore_ascii_case(text)) => None,
        _ if is_pid => Some(pid(text.as_bytes())),
        _ => Some(text.to_owned()),
    }
}

/// Whether a field's text is no time and no bare number.
fn looks_like_name(text: &str) -> bool {
    text.parse::<std::net::Ipv4Addr>().is_ok() || (text.contains(char::is_alphabetic) && !has_clock(text.as_bytes()))
}
