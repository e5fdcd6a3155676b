//! The length of each array, in two bytes unless it is long.

use rustc_hash::FxHashMap;

use crate::error::Result;
use crate::objects::ObjectId;
use crate::storage::{Frozen, Storage, Tape};

/// In place of a length that is in the map.
const LONG: u16 = u16::MAX;

/// An array's length; for a class object, one more than the index of the class that it stands for; otherwise 0.
#[derive(Debug)]
pub(crate) struct Lengths {
    short: Frozen<u16>,
    long: FxHashMap<ObjectId, u32>,
}

impl Lengths {
    /// The lengths of some objects, 0 for what is none. They are gathered first, so that the cache misses overlap.
    pub fn of(&self, objects: &[ObjectId]) -> Vec<u32> {
        let short = &*self.short;
        let mut lengths: Vec<u32> =
            objects.iter().map(|object| short.get(object.index()).map_or(0, |&it| it.into())).collect();
        for (length, object) in lengths.iter_mut().zip(objects).filter(|(length, _)| **length == LONG.into()) {
            *length = self.long[object];
        }
        lengths
    }
}

#[derive(Debug)]
pub(super) struct LengthsBuilder {
    short: Tape<u16>,
    long: FxHashMap<ObjectId, u32>,
}

impl LengthsBuilder {
    pub fn new(storage: &Storage) -> Result<Self> {
        Ok(Self { short: storage.background_tape()?, long: FxHashMap::default() })
    }

    pub fn append(&mut self, lengths: &[u32]) {
        let short: Vec<u16> = lengths.iter().map(|&length| length.min(LONG.into()) as u16).collect();
        if short.contains(&LONG) {
            let objects = (self.short.len() as u32..).map(ObjectId);
            self.long.extend(objects.zip(lengths.iter().copied()).filter(|&(_, length)| length >= LONG.into()));
        }
        self.short.extend(&short);
    }

    pub fn finish(self) -> Result<Lengths> {
        Ok(Lengths { short: self.short.finish()?, long: self.long })
    }
}
