//! From an address to its object: the look-up made for every reference in the heap.
//!
//! The address space is cut into pages of 64 KiB, of which only those that hold objects exist. A crowded page is a
//! bitmap with a rank beside each word, and answers in one cache miss. Any other is a sorted list, which also takes
//! unaligned ids. Either gives the object's rank by address, which in most dumps is its place in the file as well.
//! Class objects are not in here: they come first in the file but lie anywhere, and have a map of their own.

use bytemuck::{Pod, Zeroable};
use heapglass_hprof::Id;
use rustc_hash::FxHashMap;
use serde::{Deserialize, Serialize};

use crate::error::Result;
use crate::storage::{Frozen, Storage, Tape};

const PAGE_BITS: u32 = 16;
const WORDS_PER_PAGE: usize = 256;
/// From here on a bitmap takes at most 8 bytes an object.
const CROWDED: u32 = 256;

/// 32 possible places of objects, 8 bytes apart.
#[derive(Clone, Copy, Debug, Pod, Zeroable)]
#[repr(C)]
pub(crate) struct Word {
    taken: u32,
    rank: u32,
}

#[derive(Clone, Copy, Debug, Default, Serialize, Deserialize)]
struct Page {
    /// Where its words, or its list, start.
    start: usize,
    first_rank: u32,
    objects: u32,
    is_list: bool,
}

/// The small part of [`Addresses`].
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub(crate) struct Directory {
    pages: FxHashMap<u64, Page>,
    /// The key and start of crowded pages, by the key's low bits. A heap is one stretch, so few collide.
    shortcuts: Vec<(u64, usize)>,
    /// What to add to a rank to get the object, when the file is in address order.
    shift: u32,
}

impl Directory {
    fn new(pages: FxHashMap<u64, Page>, shift: u32) -> Self {
        let crowded = || pages.iter().filter(|(_, page)| !page.is_list);
        let mut shortcuts = vec![(u64::MAX, 0); (4 * crowded().count()).next_power_of_two()];
        let mask = shortcuts.len() - 1;
        crowded().for_each(|(&key, page)| shortcuts[key as usize & mask] = (key, page.start));
        Self { pages, shortcuts, shift }
    }
}

#[derive(Debug)]
pub(crate) struct Addresses {
    pub directory: Directory,
    pub words: Frozen<Word>,
    pub lists: Frozen<u16>,
    /// Empty when the file is in address order.
    pub object_by_rank: Frozen<u32>,
}

impl Addresses {
    #[inline]
    pub fn finder(&self) -> Finder<'_> {
        Finder {
            directory: &self.directory,
            words: &self.words,
            lists: &self.lists,
            object_by_rank: &self.object_by_rank,
        }
    }

    pub fn release(&self) {
        self.words.release_all();
        self.lists.release_all();
        self.object_by_rank.release_all();
    }
}

/// The slices of [`Addresses`], taken once for many look-ups.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Finder<'a> {
    directory: &'a Directory,
    words: &'a [Word],
    lists: &'a [u16],
    object_by_rank: &'a [u32],
}

impl Finder<'_> {
    #[inline(always)]
    pub fn find(&self, address: Id) -> Option<u32> {
        let rank = match self.shortcut(address) {
            Some(word) => self.rank_in_word(word, address as u16),
            None => self.rank_by_map(address),
        }?;
        Some(self.object_by_rank.get(rank as usize).copied().unwrap_or(rank + self.directory.shift))
    }

    /// The index of the address's word.
    #[inline]
    fn shortcut(&self, address: Id) -> Option<usize> {
        let (key, shortcuts) = (address >> PAGE_BITS, &self.directory.shortcuts);
        let (found, start) = shortcuts[key as usize & (shortcuts.len() - 1)];
        (found == key).then_some(start + word_of(address as u16))
    }

    #[inline(never)]
    fn rank_by_map(&self, address: Id) -> Option<u32> {
        self.rank(*self.directory.pages.get(&(address >> PAGE_BITS))?, address as u16)
    }

    #[inline]
    fn rank(&self, page: Page, low: u16) -> Option<u32> {
        if !page.is_list {
            return self.rank_in_word(page.start + word_of(low), low);
        }
        let list = &self.lists[page.start..][..page.objects as usize];
        let at = list.partition_point(|&other| other < low);
        (list.get(at) == Some(&low)).then_some(page.first_rank + at as u32)
    }

    #[inline]
    fn rank_in_word(&self, word: usize, low: u16) -> Option<u32> {
        let (word, bit) = (self.words[word], bit_of(low));
        (word.taken & bit != 0 && low.is_multiple_of(8)).then(|| word.rank + (word.taken & (bit - 1)).count_ones())
    }
}

fn word_of(low: u16) -> usize {
    usize::from(low >> 8)
}

fn bit_of(low: u16) -> u32 {
    1 << (low >> 3 & 31)
}

/// The addresses in one chunk of the file, in its order.
#[derive(Debug, Default)]
pub(crate) struct AddressBatch {
    lows: Vec<u16>,
    /// A page, where in `lows` its objects start, and the first one's place in the chunk.
    runs: Vec<(u64, u32, u32)>,
    first: Id,
    last: Id,
    unordered: bool,
    interrupted: bool,
}

impl AddressBatch {
    #[inline]
    pub fn push(&mut self, address: Id, place: usize) {
        if (address ^ self.last) >> PAGE_BITS != 0 || self.lows.is_empty() || self.interrupted {
            if self.lows.is_empty() {
                self.first = address;
            }
            self.runs.push((address >> PAGE_BITS, self.lows.len() as u32, place as u32));
            self.interrupted = false;
        }
        self.unordered |= address <= self.last;
        self.last = address;
        self.lows.push(address as u16);
    }

    /// Notes that the next place goes to an object that is not indexed.
    pub fn skip(&mut self) {
        self.interrupted = true;
    }
}

/// Objects that follow each other in the file and lie in one page.
#[derive(Clone, Copy, Debug, Pod, Zeroable)]
#[repr(C)]
struct Run {
    page: u32,
    first_object: u32,
    length: u32,
}

#[derive(Debug)]
pub(crate) struct AddressesBuilder {
    page_numbers: FxHashMap<u64, u32>,
    pages: Vec<Page>,
    lows: Tape<u16>,
    runs: Tape<Run>,
    /// All low bits seen, or-ed together.
    low_bits: u16,
    last: Id,
    shift: Option<u32>,
    unordered: bool,
}

impl AddressesBuilder {
    pub fn new(storage: &Storage) -> Result<Self> {
        let (lows, runs) = (storage.tape()?, storage.tape()?);
        let (page_numbers, pages) = Default::default();
        Ok(Self { page_numbers, pages, lows, runs, low_bits: 0, last: 0, shift: None, unordered: false })
    }

    pub fn append(&mut self, batch: &AddressBatch, first_object: u32) {
        let ends = batch.runs.iter().skip(1).map(|run| run.1).chain([batch.lows.len() as u32]);
        for (&(key, start, place), end) in batch.runs.iter().zip(ends) {
            let page = *self.page_numbers.entry(key).or_insert_with(|| {
                self.pages.push(Page::default());
                self.pages.len() as u32 - 1
            });
            let bits = batch.lows[start as usize..end as usize].iter().fold(0, |bits, low| bits | low);
            self.low_bits |= bits;
            self.pages[page as usize].is_list |= bits % 8 != 0;
            self.pages[page as usize].objects += end - start;
            let run = Run { page, first_object: first_object + place, length: end - start };
            let shift = run.first_object - (self.lows.len() as u32 + start);
            self.unordered |= *self.shift.get_or_insert(shift) != shift;
            self.runs.push(run);
        }
        if !batch.lows.is_empty() {
            self.unordered |= batch.unordered || batch.first <= self.last;
            self.last = batch.last;
        }
        self.lows.extend(&batch.lows);
    }

    /// The largest power of two that divides every address, within what a JVM allows.
    pub fn alignment(&self) -> u32 {
        if self.lows.len() < 64 { 8 } else { 1 << self.low_bits.trailing_zeros().clamp(3, 8) }
    }

    pub fn finish(mut self, storage: &Storage) -> Result<Addresses> {
        let (word_count, list_length) = self.place_pages();
        let (pages, lows, runs) = (self.pages, self.lows.finish()?, self.runs.finish()?);
        let (mut words, mut lists) = (storage.column(word_count)?, storage.column(list_length)?);
        fill(&pages, &runs, &lows, &mut words, &mut lists);

        let by_key = self.page_numbers.iter().map(|(&key, &number)| (key, pages[number as usize])).collect();
        let shift = if self.unordered { 0 } else { self.shift.unwrap_or(0) };
        let directory = Directory::new(by_key, shift);
        let mut object_by_rank = storage.column(if self.unordered { lows.len() } else { 0 })?;
        if self.unordered {
            let (finder, object_by_rank) = (
                Finder { directory: &directory, words: &words, lists: &lists, object_by_rank: &[] },
                &mut *object_by_rank,
            );
            replay(&runs, &lows, |run, lows| {
                let ranks = lows.iter().filter_map(|&low| finder.rank(pages[run.page as usize], low));
                ranks.zip(run.first_object..).for_each(|(rank, object)| object_by_rank[rank as usize] = object);
            });
        }
        let (words, lists) = (storage.freeze(&words)?, storage.freeze(&lists)?);
        Ok(Addresses { directory, words, lists, object_by_rank: storage.freeze(&object_by_rank)? })
    }

    /// Gives each page its form and place, and returns how many words and list entries there are.
    fn place_pages(&mut self) -> (usize, usize) {
        let mut in_order: Vec<(u64, u32)> = self.page_numbers.iter().map(|(&key, &number)| (key, number)).collect();
        in_order.sort_unstable();
        let (mut rank, mut words, mut entries) = (0, 0, 0);
        for (_, number) in in_order {
            let page = &mut self.pages[number as usize];
            page.is_list |= page.objects < CROWDED;
            let (next, length) =
                if page.is_list { (&mut entries, page.objects as usize) } else { (&mut words, WORDS_PER_PAGE) };
            (page.start, page.first_rank) = (*next, rank);
            *next += length;
            rank += page.objects;
        }
        (words, entries)
    }
}

fn fill(pages: &[Page], runs: &Frozen<Run>, lows: &Frozen<u16>, words: &mut [Word], lists: &mut [u16]) {
    let mut filled = vec![0; pages.len()];
    replay(runs, lows, |run, lows| {
        let (page, filled) = (pages[run.page as usize], &mut filled[run.page as usize]);
        if page.is_list {
            lists[page.start + *filled..][..lows.len()].copy_from_slice(lows);
            *filled += lows.len();
        } else {
            let words = &mut words[page.start..][..WORDS_PER_PAGE];
            lows.iter().for_each(|&low| words[word_of(low)].taken |= bit_of(low));
        }
    });
    for page in pages {
        if page.is_list {
            lists[page.start..][..page.objects as usize].sort_unstable();
        } else {
            words[page.start..][..WORDS_PER_PAGE].iter_mut().fold(page.first_rank, |rank, word| {
                word.rank = rank;
                rank + word.taken.count_ones()
            });
        }
    }
}

fn replay(runs: &Frozen<Run>, lows: &Frozen<u16>, mut visit: impl FnMut(Run, &[u16])) {
    let mut lows = lows.reader();
    runs.blocks().flatten().for_each(|&run| visit(run, lows.take(run.length as usize)));
}
