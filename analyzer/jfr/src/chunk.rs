//! One chunk: its header, and the events behind that.

use rustc_hash::FxHashMap;

use crate::input::Input;
use crate::metadata::Types;
use crate::value::Context;

pub(crate) const MAGIC: &[u8] = b"FLR\0";
pub(crate) const HEADER_BYTES: usize = 68;
/// The types of the events that have the types, and the constants.
const METADATA: u64 = 0;
const CHECKPOINT: u64 = 1;

#[derive(Clone, Copy, Debug)]
pub(crate) struct Header {
    pub version: u16,
    /// With the header. While a chunk is being written this may be 0, or less than there is.
    pub bytes: u64,
    pub is_finished: bool,
    /// Seconds since 1970.
    pub start: f64,
    pub seconds: f64,
    start_ticks: u64,
    ticks_per_second: f64,
}

impl Header {
    pub fn parse(bytes: &[u8]) -> Option<Self> {
        let long = |offset: usize| Some(u64::from_be_bytes(*bytes.get(offset..)?.first_chunk()?));
        let state = *bytes.get(64).filter(|_| bytes.len() >= HEADER_BYTES && bytes.starts_with(MAGIC))?;
        Some(Self {
            version: u16::from_be_bytes([bytes[4], bytes[5]]),
            bytes: long(8)?,
            is_finished: state == 0 && long(8)? > HEADER_BYTES as u64,
            start: long(32)? as f64 / 1e9,
            seconds: long(40)? as f64 / 1e9,
            start_ticks: long(48)?,
            ticks_per_second: long(56)?.max(1) as f64,
        })
    }

    /// A time in ticks, as seconds since 1970.
    pub fn time(&self, ticks: u64) -> f64 {
        self.start + ticks.wrapping_sub(self.start_ticks) as i64 as f64 / self.ticks_per_second
    }

    /// A duration in ticks, as milliseconds.
    pub fn millis(&self, ticks: u64) -> f64 {
        ticks as f64 * 1000.0 / self.ticks_per_second
    }
}

/// The events of a chunk, each as its type and its content.
pub(crate) struct Events<'a> {
    all: Vec<(u64, Input<'a>)>,
    /// How many bytes are behind the last whole event.
    pub bytes_left: usize,
}

impl<'a> Events<'a> {
    pub fn of(mut body: &'a [u8]) -> Self {
        let mut all = Vec::new();
        while let Some((event, rest)) = split_event(body) {
            all.push(event);
            body = rest;
        }
        Self { all, bytes_left: body.len() }
    }

    /// The types. Each time that they are written they are all there, with any new ones.
    pub fn types(&self) -> Option<Types> {
        let (_, last) = self.all.iter().rfind(|(type_id, _)| *type_id == METADATA)?;
        Types::parse(*last)
    }

    /// The constants, and whether all could be read.
    pub fn context(&self, types: &'a Types) -> (Context<'a>, bool) {
        let mut context = Context { types, constants: FxHashMap::default() };
        let mut is_whole = true;
        for &(_, checkpoint) in self.all.iter().filter(|(type_id, _)| *type_id == CHECKPOINT) {
            is_whole &= add_constants(&mut context, checkpoint).is_some();
        }
        (context, is_whole)
    }

    pub fn ordinary(&self) -> impl Iterator<Item = (u64, Input<'a>)> {
        self.all.iter().copied().filter(|(type_id, _)| *type_id > CHECKPOINT)
    }
}

/// An event starts with its length, which counts itself.
fn split_event(bytes: &[u8]) -> Option<((u64, Input<'_>), &[u8])> {
    let length = usize::try_from(Input { rest: bytes }.number()?).ok()?;
    let (event, rest) = bytes.split_at_checked(length)?;
    let mut input = Input { rest: event };
    input.number()?;
    Some(((input.number()?, input), rest))
}

fn add_constants<'a>(context: &mut Context<'a>, mut input: Input<'a>) -> Option<()> {
    // Its time, its duration, the way to the one before it, and its kind.
    for _ in 0..3 {
        input.number()?;
    }
    input.byte()?;
    for _ in 0..input.count()? {
        let type_id = input.number()?;
        for _ in 0..input.count()? {
            let key = input.number()?;
            let start = input;
            context.types.skip(type_id, &mut input, 0)?;
            context.constants.insert((type_id, key), start);
        }
    }
    Some(())
}
