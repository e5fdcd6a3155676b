//! The holders of one dump or of several, lined up by name.
//!
//! A field that many entries of one collection have is a part of that collection, not a holder of its own. Which
//! fields those are is decided once for all dumps, so that each is divided alike, and the holders' growth adds up to
//! the heap's.

mod course;

use std::cmp::Reverse;
use std::collections::{BTreeMap, BTreeSet};

use heapglass_java::Java;

pub use self::course::Course;
use crate::account::{Account, Amount, KEPT_ABOVE, Key, REST};

/// From so many objects with one field on, those may be some collection's entries.
const SEVERAL_PLACES: u64 = 4;
/// No field is a part of more collections, one within the other.
const DEEPEST: usize = 32;

/// An account in figures. It outlives the heap.
#[derive(Clone, Debug, Default)]
pub struct Census {
    /// When the dump was taken, in milliseconds since 1970.
    pub millis: u64,
    holdings: BTreeMap<Key, Tally>,
}

#[derive(Clone, Debug)]
struct Tally {
    amount: Amount,
    class: String,
    is_among_alike: bool,
}

impl Census {
    /// The figures of an account.
    pub fn of(java: &Java<'_>, account: &Account) -> Self {
        let tallies = account.holdings.iter().map(|holding| {
            let tally =
                Tally { amount: holding.amount, class: holding.class(java), is_among_alike: holding.is_among_alike };
            (holding.key.clone(), tally)
        });
        Self { millis: java.header().timestamp_millis, holdings: tallies.collect() }
    }

    /// How many objects with a field were seen, whatever holds them.
    fn places(&self, name: &str) -> u64 {
        let named = self.holdings.range(Key::named(name)..).take_while(|(key, _)| key.name == name);
        named.map(|(_, tally)| tally.amount.places).sum()
    }

    fn amount(&self, key: &Key) -> Amount {
        self.holdings.get(key).map_or_default(|tally| tally.amount)
    }
}

/// One holder through all dumps.
#[derive(Clone, Debug)]
pub struct Line {
    /// The holding to name it by: its own collection or, if that has only its entries' growth, what grew in those.
    pub main: Key,
    /// The class that this holds most of.
    pub class: String,
    /// All holdings that are counted in it.
    pub parts: Vec<Key>,
    /// What they add up to in each dump. The entries and places are those of the main one.
    pub amounts: Vec<Amount>,
}

impl Line {
    /// What it had in the first dump.
    pub fn first(&self) -> Amount {
        self.amounts[0]
    }

    /// What it has in the last.
    pub fn last(&self) -> Amount {
        self.amounts[self.amounts.len() - 1]
    }

    /// By how much a figure has changed from the first to the last.
    pub fn change(&self, figure: impl Fn(&Amount) -> u64) -> i64 {
        figure(&self.last()).wrapping_sub(figure(&self.first())) as i64
    }

    /// Whether more entries explain a fair part of its growth, as against bigger ones.
    pub fn grew_by_entries(&self) -> bool {
        let last = self.last();
        let bytes_of_each = last.memory_bytes() as f64 / last.entries.max(1) as f64;
        3.0 * bytes_of_each * self.change(|it| it.entries) as f64 >= self.change(Amount::memory_bytes) as f64
    }

    /// Whether it stands for what is too scattered to have a holder.
    pub fn is_rest(&self) -> bool {
        self.main.name == REST
    }
}

/// The holders of some dumps.
#[derive(Clone, Debug)]
pub struct Series {
    /// Those that have most in the last dump first.
    pub lines: Vec<Line>,
    /// The seconds from the first dump to each. None unless each is later than the one before.
    pub seconds: Option<Vec<f64>>,
    /// By how many bytes all holdings of each name have changed, whichever lines they are in.
    change_by_name: BTreeMap<String, i64>,
}

impl Series {
    /// Lines up at least one census, the earliest first.
    pub fn of(censuses: &[Census]) -> Self {
        let keys: BTreeSet<&Key> = censuses.iter().flat_map(|census| census.holdings.keys()).collect();
        let most_bytes = |key: &Key| censuses.iter().map(|census| census.amount(key).bytes).max();
        // A part's key has the start of its parent's.
        let mut by_start = BTreeMap::<(&str, &[String]), &Key>::new();
        for &key in &keys {
            let start = &key.above[..key.above.len().min(KEPT_ABOVE - 1)];
            let biggest = by_start.entry((&key.name, start)).or_insert(key);
            if most_bytes(key) > most_bytes(biggest) {
                *biggest = key;
            }
        }
        let mut by_head = BTreeMap::<(&str, Option<&Key>), Vec<Key>>::new();
        for &key in &keys {
            let mut name = key.name.as_str();
            let mut head = Some(key);
            for _ in 0..DEEPEST {
                let Some((parent, above)) =
                    head.filter(|head| is_part(head, censuses)).and_then(|head| head.above.split_first())
                else {
                    break;
                };
                name = parent;
                head = by_start.get(&(name, above)).copied();
            }
            // The path to an object may differ from dump to dump. Keys that some dump lacks go by their names alone.
            let is_in_all = |head: &&Key| censuses.iter().all(|census| census.holdings.contains_key(head));
            by_head.entry((name, head.filter(is_in_all))).or_default().push(key.clone());
        }
        let mut lines: Vec<Line> = by_head.into_iter().map(|((name, _), parts)| line(name, &parts, censuses)).collect();
        join_renamed(&mut lines);
        lines.sort_by_key(|line| Reverse(line.last().memory_bytes()));
        let is_in_order = censuses.len() > 1 && censuses.windows(2).all(|pair| pair[0].millis < pair[1].millis);
        let seconds = censuses.iter().map(|census| census.millis.saturating_sub(censuses[0].millis) as f64 / 1000.0);
        let mut change_by_name = BTreeMap::new();
        for key in keys {
            let bytes = |census: &Census| census.amount(key).memory_bytes() as i64;
            let change: &mut i64 = change_by_name.entry(key.name.clone()).or_default();
            *change = change.wrapping_add(bytes(&censuses[censuses.len() - 1]).wrapping_sub(bytes(&censuses[0])));
        }
        Self { lines, seconds: is_in_order.then(|| seconds.collect()), change_by_name }
    }

    /// Whether a line has mostly taken over what the same fields of other objects had. Shared objects move so.
    pub fn has_only_moved(&self, line: &Line) -> bool {
        let names: BTreeSet<&String> = line.parts.iter().map(|key| &key.name).collect();
        let changes = names.into_iter().filter_map(|name| self.change_by_name.get(name));
        changes.fold(0_i64, |sum, &change| sum.saturating_add(change.max(0))) < line.change(Amount::memory_bytes) / 2
    }

    /// How a figure of a line went. `least` is the growth that counts.
    pub fn course(&self, line: &Line, figure: impl Fn(&Amount) -> u64, least: u64) -> Course {
        Course::of(&line.amounts.iter().map(figure).collect::<Vec<_>>(), self.seconds.as_deref(), least)
    }

    /// By how much a figure of a line grew each second.
    pub fn rate(&self, line: &Line, figure: impl Fn(&Amount) -> u64) -> Option<f64> {
        Some(line.change(figure) as f64 / self.seconds.as_ref()?.last()?)
    }
}

/// Whether a holding is a part of its parent's entries.
fn is_part(key: &Key, censuses: &[Census]) -> bool {
    let tallies = || censuses.iter().filter_map(|census| census.holdings.get(key));
    let places = || censuses.iter().map(|census| census.amount(key).places);
    let fewest = places().min().unwrap_or(0);
    let most = places().max().unwrap_or(0);
    // Many short collections are a table's rows. A few long ones are shards, or the tables of a few tenants.
    let is_row = |amount: Amount| amount.places >= SEVERAL_PLACES && amount.entries < amount.places * amount.places;
    // An object whose best path has changed is missing under one key, but not under the field's name.
    let fewest = if most > 1 { fewest } else { censuses.iter().map(|it| it.places(&key.name)).min().unwrap_or(0) };
    let has_multiplied = most >= SEVERAL_PLACES && 2 * most > 3 * fewest;
    let may_have_been_missed = fewest < most && tallies().any(|tally| tally.is_among_alike);
    tallies().any(|tally| is_row(tally.amount)) || has_multiplied || may_have_been_missed
}

fn line(name: &str, parts: &[Key], censuses: &[Census]) -> Line {
    let sum = |census: &Census, is_counted: &dyn Fn(&Key) -> bool| -> Amount {
        parts.iter().filter(|key| is_counted(key)).map(|key| census.amount(key)).sum()
    };
    let led_by = |main: &Key| {
        let amounts = censuses.iter().map(|census| {
            let own = sum(census, &|key| key.name == main.name);
            Amount { entries: own.entries, places: own.places, ..sum(census, &|_| true) }
        });
        let tally = censuses.iter().rev().find_map(|census| census.holdings.get(main));
        let class = tally.map_or_default(|tally| tally.class.clone());
        Line { main: main.clone(), class, parts: parts.to_vec(), amounts: amounts.collect() }
    };
    let last = &censuses[censuses.len() - 1];
    let bytes = |key: &&Key| (last.holdings.contains_key(key), last.amount(key).memory_bytes());
    let own = led_by(parts.iter().max_by_key(|key| (key.name == name, bytes(key))).unwrap_or(&parts[0]));
    let counts = |amount: &Amount| amount.threads + amount.virtual_threads + amount.loaders;
    let is_explained = match censuses.len() {
        1 => own.last().entries + counts(&own.last()) > 0,
        _ => own.grew_by_entries() || own.change(counts) > 0,
    };
    if is_explained && last.holdings.contains_key(&own.main) {
        return own;
    }
    let growth = |key: &&Key| {
        let before = if censuses.len() > 1 { censuses[0].amount(key).memory_bytes() } else { 0 };
        (last.holdings.contains_key(key), last.amount(key).memory_bytes().saturating_sub(before))
    };
    parts.iter().max_by_key(growth).map_or(own, led_by)
}

/// Where two fields lead to the same objects, the best path may take one in one dump and the other in the next. A
/// holder that has come from nothing is joined with one of the same class that has gone.
fn join_renamed(lines: &mut Vec<Line>) {
    const NEGLIGIBLE_PART: u64 = 8;
    const LEAST_BYTES: u64 = 64 << 10;
    let is_gone =
        |line: &Line| line.first().bytes >= LEAST_BYTES && line.last().bytes < line.first().bytes / NEGLIGIBLE_PART;
    let mut gone: Vec<Line> = lines.extract_if(.., |line| is_gone(line) && !line.is_rest()).collect();
    for line in lines.iter_mut().filter(|line| line.first().bytes < line.last().bytes / NEGLIGIBLE_PART) {
        let fitting_bytes = line.last().bytes / NEGLIGIBLE_PART..line.last().bytes.saturating_mul(2);
        let is_like = |other: &Line| other.class == line.class && fitting_bytes.contains(&other.first().bytes);
        let Some(index) = gone.iter().position(is_like) else { continue };
        let earlier = gone.remove(index);
        line.parts.extend(earlier.parts);
        for (amount, other) in line.amounts.iter_mut().zip(earlier.amounts) {
            let entries = amount.entries.max(other.entries);
            *amount += other;
            amount.entries = entries;
        }
    }
    lines.extend(gone);
}
