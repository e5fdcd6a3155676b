//! The lines of `gc*` that give a collection's spaces before its own line ends it.

use nom::Parser;
use nom::combinator::opt;
use nom::sequence::delimited;

use crate::dialect::common::{Generation, generation};
use crate::dialect::tokens::{after, integer, parse_after, size, transition, word};
use crate::event::{Occupancy, Space};
use crate::log::Collector;
use crate::recorder::{Recorder, Spaces};

#[derive(Clone, Copy, Debug, Default)]
pub(super) struct Details {
    spaces: Spaces,
    /// G1 counts eden, survivors and old in regions.
    regions: [Option<Occupancy>; 3],
    /// Those and all others, before the collection.
    regions_before: f32,
    /// Which of ZGC's tables is being printed.
    table: Option<Space>,
}

impl Details {
    /// Takes a message that may be a detail.
    #[inline]
    pub fn message(&mut self, text: &[u8], recorder: &mut Recorder) {
        const REGIONS: [&str; 5] =
            ["Eden regions: ", "Survivor regions: ", "Old regions: ", "Humongous regions: ", "Archive regions: "];
        if let Some((nth, counts)) =
            REGIONS.iter().enumerate().find_map(|(nth, it)| Some((nth, text.strip_prefix(it.as_bytes())?)))
        {
            self.count_regions(nth, counts);
        } else if let Some((generation, collector)) = generation(text) {
            self.generation(generation, text);
            collector.into_iter().for_each(|collector| recorder.suggest(collector));
        } else if text.ends_with(b" Statistics:") {
            self.table = [("Young", Space::Eden), ("Old", Space::Old)]
                .iter()
                .find(|it| text.starts_with(it.0.as_bytes()))
                .map(|it| it.1);
        } else if let Some(space) = self.table
            && let Some(row) = text.trim_ascii_start().strip_prefix(b"Used:")
        {
            let mut sizes = row.split(|&byte| byte == b' ').filter_map(|cell| size(cell).ok()).map(|(_, bytes)| bytes);
            if let Some((first, last)) = sizes.next().zip(sizes.next_back()) {
                let before = self.spaces.each[space as usize].map_or(first, |earlier| earlier.before);
                self.spaces.set(space, Occupancy { before, after: last, capacity: f32::NAN });
            }
        }
    }

    /// Takes an indented message of a native image's.
    pub fn native_message(&mut self, text: &[u8], recorder: &mut Recorder) {
        for (name, space) in [(" Eden:", Space::Eden), (" Survivor:", Space::Survivors), (" Old:", Space::Old)] {
            if let Some(occupancy) = parse_after(text, name, transition) {
                self.spaces.set(space, occupancy);
            }
        }
        if let Some(bytes) = parse_after(text, "Maximum heap size:", size) {
            recorder.run().max_heap_bytes = Some(bytes.into());
        }
    }

    pub fn is_in_table(&self) -> bool {
        self.table.is_some()
    }

    fn count_regions(&mut self, nth: usize, counts: &[u8]) {
        if let Ok((_, (before, (), after, capacity))) =
            (integer, word("->"), integer, opt(delimited(word("("), integer, word(")")))).parse(counts)
        {
            self.regions_before += before as f32;
            if let Some(slot) = self.regions.get_mut(nth) {
                *slot = Some(Occupancy {
                    before: before as f32,
                    after: after as f32,
                    capacity: capacity.map_or(f32::NAN, |it| it as f32),
                });
            }
        }
    }

    fn generation(&mut self, generation: Generation, text: &[u8]) {
        // ZGC gives Metaspace only once, as `6M used`.
        let used =
            || {
                after(text, ": ")
                    .and_then(|it| (size, word(" used")).parse(it).ok())
                    .map(|(_, (bytes, ()))| Occupancy { before: bytes, after: bytes, capacity: f32::NAN })
            };
        match (generation, parse_after(text, ":", transition).or_else(used)) {
            (_, None) => {}
            (Generation::Space(space), Some(occupancy)) => self.spaces.set(space, occupancy),
            (Generation::Young, young) => {
                self.spaces.young = young;
                self.spaces.each[Space::Eden as usize] = parse_after(text, "Eden:", transition);
                self.spaces.each[Space::Survivors as usize] = parse_after(text, "From:", transition);
            }
        }
    }

    /// The spaces, for a collection around which the heap was so.
    pub fn into_spaces(mut self, heap: Occupancy, recorder: &mut Recorder) -> Spaces {
        if self.regions_before > 0.0 {
            recorder.suggest(Collector::G1);
            // A rotated log may have lost its header. Regions are a power of two, and those in use are mostly full.
            let guess = 2f32.powf((heap.before / self.regions_before).log2().ceil().max(20.0));
            let bytes = recorder.run().region_bytes.map_or(guess, |bytes| bytes as f32);
            for (space, regions) in self.spaces.each.iter_mut().zip(self.regions) {
                *space = regions.map(|it| Occupancy {
                    before: it.before * bytes,
                    after: it.after * bytes,
                    capacity: it.capacity * bytes,
                });
            }
        }
        self.spaces
    }
}
