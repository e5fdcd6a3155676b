//! From an address to its object: the look-up made for every reference in the heap.
//!
//! The address space is cut into pages of 64 KiB, of which only those that hold objects exist. A crowded page is a
//! bitmap with a rank beside each word, and answers in one cache miss. Any other is a sorted list, which also takes
//! unaligned ids. Either gives the object's rank by address. Where the file has a page's objects together and in order,
//! as most collectors leave them, that rank is the object. Only the other pages need a table from ranks to objects.
//! Class objects are not in here: they come first in the file but lie anywhere, and have a map of their own.

use bytemuck::{Pod, Zeroable};
use heapglass_hprof::Id;
use rustc_hash::FxHashMap;
use serde::{Deserialize, Serialize};

use crate::error::Result;
use crate::storage::mapping::prefetch;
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
    /// Whether its ranks are those of the table.
    is_scattered: bool,
}

/// The small part of [`Addresses`].
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub(crate) struct Directory {
    pages: FxHashMap<u64, Page>,
    /// Crowded pages, by their keys' low bits. A heap is one stretch, so few collide.
    shortcuts: Vec<Shortcut>,
}

#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
struct Shortcut {
    key: u64,
    /// Which of the crowded pages it is.
    number: u32,
    is_scattered: bool,
}

impl Shortcut {
    #[inline(always)]
    fn word_of(self, address: Id) -> usize {
        self.number as usize * WORDS_PER_PAGE + word_of(address as u16)
    }
}

impl Directory {
    fn new(pages: FxHashMap<u64, Page>) -> Self {
        let crowded = || pages.iter().filter(|(_, page)| !page.is_list);
        let unused = Shortcut { key: u64::MAX, number: 0, is_scattered: false };
        let mut shortcuts = vec![unused; (4 * crowded().count()).next_power_of_two()];
        let mask = shortcuts.len() - 1;
        for (&key, page) in crowded() {
            let number = (page.start / WORDS_PER_PAGE) as u32;
            shortcuts[key as usize & mask] = Shortcut { key, number, is_scattered: page.is_scattered };
        }
        Self { pages, shortcuts }
    }
}

#[derive(Debug)]
pub(crate) struct Addresses {
    pub directory: Directory,
    pub words: Frozen<Word>,
    pub lists: Frozen<u16>,
    /// For the pages that are scattered over the file.
    pub object_by_rank: Frozen<u32>,
}

impl Addresses {
    #[inline]
    pub fn finder(&self) -> Finder<'_> {
        Finder {
            pages: &self.directory.pages,
            shortcuts: &self.directory.shortcuts,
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
    pages: &'a FxHashMap<u64, Page>,
    shortcuts: &'a [Shortcut],
    words: &'a [Word],
    lists: &'a [u16],
    object_by_rank: &'a [u32],
}

impl Finder<'_> {
    #[inline(always)]
    pub fn find(&self, address: Id) -> Option<u32> {
        let shortcut = self.shortcut(address);
        if shortcut.key != address >> PAGE_BITS {
            return self.find_by_map(address);
        }
        let rank = self.rank_in_word(shortcut.word_of(address), address as u16)?;
        Some(if shortcut.is_scattered { self.object_by_rank[rank as usize] } else { rank })
    }

    #[inline(always)]
    pub fn prefetch(&self, address: Id) {
        prefetch(self.words, self.shortcut(address).word_of(address));
    }

    /// The shortcut to the address's page, if that has one.
    #[inline(always)]
    fn shortcut(&self, address: Id) -> Shortcut {
        self.shortcuts[(address >> PAGE_BITS) as usize & (self.shortcuts.len() - 1)]
    }

    #[inline(never)]
    fn find_by_map(&self, address: Id) -> Option<u32> {
        let page = *self.pages.get(&(address >> PAGE_BITS))?;
        let rank = self.rank(page, address as u16)?;
        Some(if page.is_scattered { self.object_by_rank[rank as usize] } else { rank })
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
    last: Id,
    interrupted: bool,
}

impl AddressBatch {
    #[inline]
    pub fn push(&mut self, address: Id, place: usize) {
        if (address ^ self.last) >> PAGE_BITS != 0 || self.lows.is_empty() || self.interrupted {
            self.runs.push((address >> PAGE_BITS, self.lows.len() as u32, place as u32));
            self.interrupted = false;
        }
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
    /// For each page, the low bits of its latest object.
    last_lows: Vec<u16>,
}

impl AddressesBuilder {
    pub fn new(storage: &Storage) -> Result<Self> {
        let (lows, runs) = (storage.background_tape()?, storage.tape()?);
        let (page_numbers, pages) = Default::default();
        Ok(Self { page_numbers, pages, lows, runs, low_bits: 0, last_lows: Vec::new() })
    }

    pub fn append(&mut self, batch: &AddressBatch, first_object: u32) {
        let ends = batch.runs.iter().skip(1).map(|run| run.1).chain([batch.lows.len() as u32]);
        for (&(key, start, place), end) in batch.runs.iter().zip(ends) {
            let run_lows = &batch.lows[start as usize..end as usize];
            let first_object = first_object + place;
            let number = *self.page_numbers.entry(key).or_insert_with(|| {
                self.pages.push(Page { first_rank: first_object, ..Page::default() });
                self.last_lows.push(0);
                self.pages.len() as u32 - 1
            });
            let page = &mut self.pages[number as usize];
            let last_low = std::mem::replace(&mut self.last_lows[number as usize], run_lows[run_lows.len() - 1]);
            let goes_on =
                page.objects == 0 || (page.first_rank + page.objects == first_object && last_low < run_lows[0]);
            // With no early exit, the compiler compares many at a time.
            let falls = run_lows.iter().zip(&run_lows[1..]).filter(|(low, next)| low >= next).count();
            let bits = run_lows.iter().fold(0, |bits, low| bits | low);
            page.is_scattered |= !goes_on || falls > 0;
            page.is_list |= bits % 8 != 0;
            page.objects += end - start;
            self.low_bits |= bits;
            self.runs.push(Run { page: number, first_object, length: end - start });
        }
        self.lows.extend(&batch.lows);
    }

    /// The largest power of two that divides every address, within what a JVM allows.
    pub fn alignment(&self) -> u32 {
        if self.lows.len() < 64 { 8 } else { 1 << self.low_bits.trailing_zeros().clamp(3, 8) }
    }

    pub fn finish(mut self, storage: &Storage) -> Result<Addresses> {
        let [word_count, list_length, scattered_count] = self.place_pages();
        let (pages, lows, runs) = (self.pages, self.lows.finish()?, self.runs.finish()?);
        let (mut words, mut lists) = (storage.column(word_count)?, storage.column(list_length)?);
        fill(&pages, &runs, &lows, &mut words, &mut lists);

        let by_key = self.page_numbers.iter().map(|(&key, &number)| (key, pages[number as usize])).collect();
        let directory = Directory::new(by_key);
        let mut object_by_rank = storage.column(scattered_count)?;
        if scattered_count > 0 {
            let Directory { pages: by_key, shortcuts } = &directory;
            let finder = Finder { pages: by_key, shortcuts, words: &words, lists: &lists, object_by_rank: &[] };
            let object_by_rank = &mut *object_by_rank;
            replay(&runs, &lows, |run, lows| {
                let page = pages[run.page as usize];
                if page.is_scattered {
                    let ranks = lows.iter().filter_map(|&low| finder.rank(page, low));
                    ranks.zip(run.first_object..).for_each(|(rank, object)| object_by_rank[rank as usize] = object);
                }
            });
        }
        Ok(Addresses {
            directory,
            words: words.freeze(storage)?,
            lists: lists.freeze(storage)?,
            object_by_rank: object_by_rank.freeze(storage)?,
        })
    }

    /// Gives each page its form and place, and returns how many words, list entries and scattered objects there are.
    fn place_pages(&mut self) -> [usize; 3] {
        let mut in_order: Vec<(u64, u32)> = self.page_numbers.iter().map(|(&key, &number)| (key, number)).collect();
        in_order.sort_unstable();
        let (mut rank, mut words, mut entries) = (0, 0, 0);
        for (_, number) in in_order {
            let page = &mut self.pages[number as usize];
            page.is_list |= page.objects < CROWDED;
            let (next, length) =
                if page.is_list { (&mut entries, page.objects as usize) } else { (&mut words, WORDS_PER_PAGE) };
            page.start = *next;
            *next += length;
            if page.is_scattered {
                page.first_rank = rank;
                rank += page.objects;
            }
        }
        [words, entries, rank as usize]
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
