//! What a platform has put around each line of a log: JSON, a row of CSV, a prefix, or several of those.
//!
//! No platform is known by name. The lines in which a dialect finds a record show where the JVM's text stands, and all
//! other lines are taken to be wrapped alike. What else is in the wrapping may say which JVM sent the line.

mod layer;
mod naming;

use std::borrow::Cow;

use self::layer::{Label, Layer};
use self::naming::Field;
use crate::dialect;
use crate::jvms::Jvms;
use crate::sender::Sender;

/// So many of a block's first lines are searched for records, to see whether they are still wrapped as before.
const CHECKED_LINES: usize = 64;
/// So many lines are sampled to work a wrapping out.
const SAMPLED_LINES: usize = 4000;
/// More layers than any platform has.
const DEEPEST: usize = 4;

#[derive(Debug, Default)]
pub(crate) struct Carrier {
    /// The outermost first.
    layers: Vec<Layer>,
    /// The fields that name the sender.
    naming: Vec<Field>,
    /// What is put behind each line.
    suffix: Vec<u8>,
    /// Whether any record has been seen.
    is_known: bool,
    /// Most queries of a log store give that order.
    pub is_newest_first: bool,
    /// Whether the JVM's own decorators have a host or a pid.
    pub has_naming_decorators: bool,
}

impl Carrier {
    /// Whether the lines are as the JVM wrote them.
    pub fn is_bare(&self) -> bool {
        self.layers.is_empty() && self.suffix.is_empty() && !self.is_newest_first
    }

    /// Looks at a block of lines, and works their wrapping out unless it is the one so far.
    pub fn adapt<'a>(&mut self, lines: impl Iterator<Item = &'a [u8]> + Clone) {
        let checked = lines.clone().take(if self.is_known { CHECKED_LINES } else { usize::MAX });
        let mut records = checked.filter(|line| dialect::has_record(line)).peekable();
        if records.peek().is_none() {
            return;
        }
        if !self.is_known || !records.any(|line| self.fits(line)) {
            *self = Self::of(lines);
        }
    }

    fn fits(&self, line: &[u8]) -> bool {
        let message = self.open(line, &mut Sender::default());
        let is_opened = self.layers.is_empty() || message.len() < line.len();
        is_opened && Layer::around(&message).is_none() && (self.has_naming_decorators || !dialect::has_names(&message))
    }

    pub fn of<'a>(lines: impl Iterator<Item = &'a [u8]>) -> Self {
        let from_first_record = lines.skip_while(|line| !dialect::has_record(line));
        let wrapped: Vec<&[u8]> = from_first_record.take(SAMPLED_LINES).collect();
        let mut sample: Vec<Vec<u8>> = wrapped.iter().map(|line| line.to_vec()).collect();
        let mut layers = Vec::new();
        let mut fields = Vec::new();
        while layers.len() < DEEPEST
            && let Some(layer) = usual_layer(&sample)
        {
            fields.extend(naming::recurring_fields(layers.len(), &layer, &sample));
            sample = sample.iter().filter_map(|line| layer.open(line, &mut |_, _| ()).map(Cow::into_owned)).collect();
            layers.push(layer);
        }
        let mut carrier = Self {
            layers,
            naming: Vec::new(),
            suffix: common_suffix(&sample),
            is_known: true,
            is_newest_first: is_descending(&sample),
            has_naming_decorators: sample.iter().any(|line| dialect::has_names(line)),
        };
        carrier.naming = naming::choose(fields, |naming| {
            carrier.naming = naming.to_vec();
            carrier.coherence(&wrapped)
        });
        carrier
    }

    /// How well some lines hang together when they are read so.
    fn coherence(&self, lines: &[&[u8]]) -> usize {
        let mut jvms = Jvms::default();
        jvms.reads_decorators = self.has_naming_decorators;
        let mut sender = Sender::default();
        for number in 0..lines.len() {
            let line = lines[if self.is_newest_first { lines.len() - 1 - number } else { number }];
            let message = self.open(line, &mut sender);
            jvms.message(number as u32 + 1, &sender, &message, is_piece(line));
        }
        jvms.coherence()
    }

    /// The JVM's text in a line, and who sent it. What is not wrapped like the rest is left as it is.
    pub fn open<'a>(&self, line: &'a [u8], sender: &mut Sender) -> Cow<'a, [u8]> {
        sender.clear();
        let mut message = Cow::Borrowed(line);
        for (depth, layer) in self.layers.iter().enumerate() {
            let mut names = Vec::new();
            let mut note = |label: Label, value: &[u8]| {
                if let Some(rank) = self.naming.iter().position(|field| field.depth == depth && field.label == label)
                    && let Some(name) = naming::text_in(label, value)
                {
                    names.push((rank, name));
                }
            };
            let inner = match &message {
                Cow::Borrowed(outer) => layer.open(outer, &mut note),
                Cow::Owned(outer) => layer.open(outer, &mut note).map(|inner| Cow::Owned(inner.into_owned())),
            };
            let Some(inner) = inner else { break };
            message = inner;
            // The keys of a JSON object need not keep their order.
            names.sort_unstable();
            names.into_iter().for_each(|(_, name)| sender.push(name));
        }
        if !self.suffix.is_empty()
            && let Some(length) = message.trim_ascii_end().strip_suffix(self.suffix.as_slice()).map(<[u8]>::len)
        {
            message.to_mut().truncate(length);
        }
        message
    }
}

/// Whether a line is marked as going on in the next, as container runtimes do it.
pub(crate) fn is_piece(line: &[u8]) -> bool {
    const PREFIX_BYTES: usize = 200;
    let prefix = &line[..line.len().min(PREFIX_BYTES)];
    memchr::memchr_iter(b'P', prefix).any(|at| {
        (prefix[..at].ends_with(b" stdout ") || prefix[..at].ends_with(b" stderr ")) && line.get(at + 1) == Some(&b' ')
    })
}

/// The commonest layer around the sample's records. None if any is bare: the others then only follow the application's
/// output on their lines.
fn usual_layer(sample: &[Vec<u8>]) -> Option<Layer> {
    let records: Vec<&Vec<u8>> = sample.iter().filter(|line| dialect::has_record(line)).collect();
    let mut votes: Vec<(Layer, usize)> = Vec::new();
    // The first may have lost its wrapping where the file was cut.
    for line in records.iter().skip(usize::from(records.len() > 2)) {
        let layer = Layer::around(line)?;
        match votes.iter_mut().find(|(other, _)| *other == layer) {
            Some((_, count)) => *count += 1,
            None => votes.push((layer, 1)),
        }
    }
    // Of a message and its shortened copy, the one with more text is wanted.
    if votes.len() > 1 && votes.iter().all(|(layer, _)| matches!(layer, Layer::Value { .. })) {
        for (layer, weight) in &mut votes {
            *weight = records.iter().filter_map(|line| layer.open(line, &mut |_, _| ())).map(|text| text.len()).sum();
        }
    }
    votes.into_iter().rev().max_by_key(|(_, weight)| *weight).map(|(layer, _)| layer)
}

/// What follows each pause of the sample, such as a table's border or a logger's name.
fn common_suffix(sample: &[Vec<u8>]) -> Vec<u8> {
    let mut suffixes = sample.iter().filter_map(|line| dialect::behind_pause(line));
    let first = suffixes.next().unwrap_or_default();
    if suffixes.all(|other| other == first) { first.to_vec() } else { Vec::new() }
}

/// Whether each record is mostly older than the one before it.
fn is_descending(sample: &[Vec<u8>]) -> bool {
    let positions: Vec<f64> = sample.iter().filter_map(|line| dialect::position(line.trim_ascii())).collect();
    // Several JVMs may take turns, so each record is compared with the nearest in time of the few before it.
    let steps = positions.iter().enumerate().filter_map(|(index, &position)| {
        let earlier = &positions[index.saturating_sub(16)..index];
        earlier.iter().map(|other| position - other).min_by(|a, b| a.abs().total_cmp(&b.abs()))
    });
    let steps: Vec<f64> = steps.collect();
    let falls = steps.iter().filter(|&&step| step < 0.0).count();
    let rises = steps.iter().filter(|&&step| step > 0.0).count();
    falls >= 2 && falls > 3 * rises
}
