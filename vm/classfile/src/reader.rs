//! Big-endian numbers from a class file's bytes.

use std::ops::{Deref, Range};
use std::rc::Rc;

use crate::{Error, Result};

/// A stretch of a class file, which keeps the file alive.
#[derive(Clone, Debug, Default)]
pub struct Bytes {
    file: Rc<[u8]>,
    range: Range<usize>,
}

impl From<&[u8]> for Bytes {
    fn from(file: &[u8]) -> Self {
        Self { file: file.into(), range: 0..file.len() }
    }
}

impl Deref for Bytes {
    type Target = [u8];

    fn deref(&self) -> &[u8] {
        &self.file[self.range.clone()]
    }
}

#[derive(Debug)]
pub(crate) struct Reader<'a> {
    whole: &'a Bytes,
    rest: &'a [u8],
}

impl<'a> Reader<'a> {
    pub fn new(whole: &'a Bytes) -> Self {
        Self { whole, rest: whole }
    }

    pub fn position(&self) -> usize {
        self.whole.range.len() - self.rest.len()
    }

    pub fn is_done(&self) -> bool {
        self.rest.is_empty()
    }

    pub fn take(&mut self, count: usize) -> Result<&'a [u8]> {
        self.rest.split_off(..count).ok_or_else(truncated)
    }

    pub fn bytes(&mut self, count: usize) -> Result<Bytes> {
        let start = self.whole.range.start + self.position();
        self.take(count).map(|_| Bytes { file: Rc::clone(&self.whole.file), range: start..start + count })
    }

    fn array<const N: usize>(&mut self) -> Result<[u8; N]> {
        let (&array, rest) = self.rest.split_first_chunk().ok_or_else(truncated)?;
        self.rest = rest;
        Ok(array)
    }

    pub fn u1(&mut self) -> Result<u8> {
        self.array().map(u8::from_be_bytes)
    }

    pub fn u2(&mut self) -> Result<u16> {
        self.array().map(u16::from_be_bytes)
    }

    pub fn u4(&mut self) -> Result<u32> {
        self.array().map(u32::from_be_bytes)
    }

    pub fn u8(&mut self) -> Result<u64> {
        self.array().map(u64::from_be_bytes)
    }

    /// A count of two bytes, and so many items.
    pub fn list<T>(&mut self, mut item: impl FnMut(&mut Self) -> Result<T>) -> Result<Vec<T>> {
        (0..self.u2()?).map(|_| item(self)).collect()
    }
}

#[cold]
fn truncated() -> Error {
    Error::Format("Truncated class file".to_owned())
}
