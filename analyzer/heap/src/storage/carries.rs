//! Rising 64-bit numbers at 32 bits each.

use serde::{Deserialize, Serialize};

/// The upper halves of a rising sequence whose lower halves are kept elsewhere: the indexes at which they go up.
///
/// File offsets and running sizes pass 32 bits, but only once in 4 GiB.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub(crate) struct Carries(Vec<u32>);

impl Carries {
    /// Takes in the next values, from index `first` on, and puts their lower halves in `lower`.
    pub(super) fn narrow(&mut self, first: usize, values: &[u64], lower: &mut [u32]) {
        lower.iter_mut().zip(values).for_each(|(lower, &value)| *lower = value as u32);
        let highest = values.last().map_or(0, |value| value >> 32);
        for upper in self.0.len() as u64..highest {
            self.0.push((first + values.partition_point(|value| value >> 32 <= upper)) as u32);
        }
    }

    #[inline]
    pub fn widen(&self, index: usize, lower: u32) -> u64 {
        if self.0.is_empty() { lower.into() } else { self.upper(index) << 32 | u64::from(lower) }
    }

    #[inline(never)]
    fn upper(&self, index: usize) -> u64 {
        self.0.partition_point(|&carry| carry as usize <= index) as u64
    }
}
