//! What a platform has put around each line of a log: JSON, a row of CSV, a prefix, or several of those.
//!
//! No platform is known by name. The lines in which a dialect finds a record show where the JVM's text stands, and all
//! other lines are taken to be wrapped alike. What else is in the wrapping may say which JVM sent the line.

mod layer;
mod sender;

use std::borrow::Cow;

use rustc_hash::{FxHashMap, FxHashSet};

use self::layer::{Label, Layer};
pub(crate) use self::sender::Sender;
use crate::dialect;

/// So many of a block's first lines are searched for records, to see whether they are still wrapped as before.
const CHECKED_LINES: usize = 64;
/// So many lines are sampled to work a wrapping out.
const SAMPLED_LINES: usize = 4000;
/// More layers than any platform has.
const DEEPEST: usize = 4;

#[derive(Debug, Default)]
pub(crate) struct Carrier {
    /// The outermost first. Each has the labels of its fields that name the sender.
    layers: Vec<(Layer, Vec<Label>)>,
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
        self.layers.is_empty() && !self.is_newest_first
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

    fn of<'a>(lines: impl Iterator<Item = &'a [u8]>) -> Self {
        let from_first_record = lines.skip_while(|line| !dialect::has_record(line));
        let mut sample: Vec<Vec<u8>> = from_first_record.take(SAMPLED_LINES).map(<[u8]>::to_vec).collect();
        let mut layers = Vec::new();
        while layers.len() < DEEPEST
            && let Some(layer) = usual_layer(&sample)
        {
            let labels = naming_labels(&layer, &sample);
            sample = sample.iter().filter_map(|line| layer.open(line, &mut |_, _| ()).map(Cow::into_owned)).collect();
            layers.push((layer, labels));
        }
        Self {
            layers,
            is_known: true,
            is_newest_first: is_descending(&sample),
            has_naming_decorators: sample.iter().any(|line| dialect::has_names(line)),
        }
    }

    /// The JVM's text in a line, and who sent it. What is not wrapped like the rest is left as it is.
    pub fn open<'a>(&self, line: &'a [u8], sender: &mut Sender) -> Cow<'a, [u8]> {
        sender.clear();
        let mut message = Cow::Borrowed(line);
        for (layer, labels) in &self.layers {
            let mut names = Vec::new();
            let mut note = |label: Label, value: &[u8]| {
                if let Some(rank) = labels.iter().position(|naming| *naming == label)
                    && let Some(name) = sender::name_in(label, value)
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
        message
    }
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
    votes.into_iter().rev().max_by_key(|(_, count)| *count).map(|(layer, _)| layer)
}

/// The fields that nearly every record has, and whose values recur. Ids and cursors differ on each line.
fn naming_labels(layer: &Layer, sample: &[Vec<u8>]) -> Vec<Label> {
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
            let Some(name) = sender::name_in(label, value) else { return };
            if !tallies.contains_key(&label) {
                labels.push(label);
            }
            let tally = tallies.entry(label).or_default();
            tally.lines += 1;
            tally.records += is_record;
            tally.values.insert(name);
        });
    }
    labels.retain(|label| {
        let tally = &tallies[label];
        // In a short sample, each of a few senders may have only two lines.
        let most_values = (tally.lines / 8).max((tally.lines / 2).clamp(1, 8));
        tally.records * 2 > records && tally.values.len() <= most_values
    });
    labels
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
