//! Compressed dumps: HotSpot's many small members, inflated and deflated in parallel, and plain gzip.

use std::io::{self, Read, Write};

use flate2::Compression;
use flate2::bufread::GzDecoder;
use flate2::write::GzEncoder;
use rayon::prelude::*;

/// The most that HotSpot puts in one member, and the most that one [`Block`] holds.
const BLOCK_BYTES: usize = 1 << 20;
/// The magic number and the one compression method.
const MAGIC: &[u8] = b"\x1f\x8b\x08";

/// Whether `data` is compressed with gzip.
pub fn is_gzip(data: &[u8]) -> bool {
    data.starts_with(MAGIC)
}

/// The next bytes of the inflated file.
#[derive(Debug)]
pub struct Block {
    /// The bytes.
    pub bytes: Vec<u8>,
    /// How much of the compressed file is used up.
    pub consumed: usize,
    /// Whether it is a whole member, which [`small_member`] can inflate again by itself.
    pub is_member: bool,
}

/// The compressed stream is cut or corrupt. All that came before it has been yielded.
#[derive(Debug, thiserror::Error)]
#[error("the gzip stream is cut or corrupt (at compressed byte {offset}): {cause}")]
pub struct Error {
    /// How far the compressed file could be read.
    pub offset: usize,
    cause: std::io::Error,
}

/// Inflates `data` in batches of blocks. A batch is made on rayon's threads if the members allow it.
pub fn inflate(data: &[u8]) -> Inflate<'_> {
    Inflate { data, at: 0, streaming: None, failure: None }
}

/// See [`inflate`].
#[derive(Debug)]
pub struct Inflate<'data> {
    data: &'data [u8],
    /// Where the next member starts.
    at: usize,
    /// A member too big for one block, part-way through.
    streaming: Option<GzDecoder<&'data [u8]>>,
    failure: Option<Error>,
}

impl Iterator for Inflate<'_> {
    type Item = Result<Vec<Block>, Error>;

    fn next(&mut self) -> Option<Self::Item> {
        if let Some(decoder) = self.streaming.take() {
            return Some(Ok(vec![self.stream(decoder)]));
        }
        // Like gzip itself, ignore the zeros with which tapes and disks pad a file.
        if self.data[self.at..].iter().all(|&byte| byte == 0) {
            return self.failure.take().map(Err);
        }
        let members = self.small_members();
        Some(Ok(if members.is_empty() { vec![self.stream(GzDecoder::new(&self.data[self.at..]))] } else { members }))
    }
}

impl<'data> Inflate<'data> {
    /// The file has no index, so guess where members start, and keep those that start where the last one ended.
    fn small_members(&mut self) -> Vec<Block> {
        let (data, batch) = (self.data, 4 * rayon::current_num_threads());
        let window = &data[self.at..data.len().min(self.at + batch * BLOCK_BYTES)];
        let guesses: Vec<usize> = memchr::memmem::find_iter(window, MAGIC).take(batch).map(|at| self.at + at).collect();
        let inflated: Vec<_> = guesses.into_par_iter().filter_map(|at| Some((at, small_member(data, at)?))).collect();
        let mut blocks = Vec::new();
        for (start, block) in inflated {
            if start == self.at {
                self.at = block.consumed;
                blocks.push(block);
            }
        }
        blocks
    }

    fn stream(&mut self, mut decoder: GzDecoder<&'data [u8]>) -> Block {
        let mut bytes = Vec::with_capacity(BLOCK_BYTES);
        let result = decoder.by_ref().take(BLOCK_BYTES as u64).read_to_end(&mut bytes);
        let consumed = self.data.len() - decoder.get_ref().len();
        match result {
            Ok(BLOCK_BYTES) => self.streaming = Some(decoder),
            Ok(_) => self.at = consumed,
            Err(cause) => (self.at, self.failure) = (self.data.len(), Some(Error { offset: consumed, cause })),
        }
        Block { bytes, consumed, is_member: false }
    }
}

/// The member at `start`, if there is one that fits a block and passes its checksum.
pub fn small_member(data: &[u8], start: usize) -> Option<Block> {
    let mut decoder = GzDecoder::new(&data[start..]);
    let mut bytes = Vec::with_capacity(BLOCK_BYTES + 1);
    let length = decoder.by_ref().take(BLOCK_BYTES as u64 + 1).read_to_end(&mut bytes).ok()?;
    (length <= BLOCK_BYTES).then(|| Block { bytes, consumed: data.len() - decoder.get_ref().len(), is_member: true })
}

/// Writes many small members as HotSpot does, so that they can be made and read side by side. It must be flushed.
#[derive(Debug)]
pub struct Deflate<W> {
    out: W,
    level: u32,
    pending: Vec<u8>,
}

impl<W: Write> Deflate<W> {
    const BATCH_BYTES: usize = 8 * BLOCK_BYTES;

    /// `level` is from 1 to 9. With 0 this is only a buffer, and the output is no gzip.
    pub fn new(out: W, level: u32) -> Self {
        Self { out, level, pending: Vec::new() }
    }

    /// Gives the output back, without what has not been flushed.
    pub fn into_inner(self) -> W {
        self.out
    }
}

impl<W: Write> Write for Deflate<W> {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        if self.pending.len() == Self::BATCH_BYTES {
            self.flush()?;
        }
        let taken = bytes.len().min(Self::BATCH_BYTES - self.pending.len());
        self.pending.extend(&bytes[..taken]);
        Ok(taken)
    }

    fn flush(&mut self) -> io::Result<()> {
        let level = Compression::new(self.level);
        let member = |block| {
            let mut member = GzEncoder::new(Vec::new(), level);
            member.write_all(block).and_then(|()| member.finish())
        };
        if self.level == 0 {
            self.out.write_all(&self.pending)?;
        } else {
            let members: io::Result<Vec<_>> = self.pending.par_chunks(BLOCK_BYTES).map(member).collect();
            members?.iter().try_for_each(|member| self.out.write_all(member))?;
        }
        self.pending.clear();
        self.out.flush()
    }
}
