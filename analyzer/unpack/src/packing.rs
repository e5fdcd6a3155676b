//! The packings, by their first bytes.

use std::io::{self, BufRead, Read};

use bzip2::bufread::BzDecoder;
use flate2::bufread::GzDecoder;

/// So many of a file's first bytes tell its packing.
pub const START_BYTES: usize = 512;

const TAR_CHECKSUM: std::ops::Range<usize> = 148..156;
/// `zstd --long=31`, which people use on dumps. The library's own limit is lower.
const ZSTD_WINDOW_LOG: u32 = 31;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Packing {
    Compressed(Compression),
    Tar,
    Zip,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Compression {
    Gzip,
    Zstd,
    Xz,
    Bzip2,
}

/// Whether a file that starts so is an archive or is compressed.
pub fn is_packed(start: &[u8]) -> bool {
    Packing::of(start).is_some()
}

/// Whether a file that starts so is text.
pub fn is_text(start: &[u8]) -> bool {
    let is_utf16 = start.starts_with(b"\xff\xfe") || start.starts_with(b"\xfe\xff");
    // Rotation by `copytruncate` leaves zeros in place of a log's old lines.
    let zeros = start.iter().take_while(|&&byte| byte == 0).count();
    // An application may print a stray zero. The header of any binary format has more.
    is_utf16 || start[zeros..].split(|&byte| byte == 0).count() <= 3
}

impl Packing {
    pub fn of(start: &[u8]) -> Option<Self> {
        let compression = match start {
            [0x1f, 0x8b, 8, ..] => Compression::Gzip,
            // `pzstd` starts with a frame that is to be skipped.
            [0x28, 0xb5, 0x2f, 0xfd, ..] | [0x50..=0x5f, 0x2a, 0x4d, 0x18, ..] => Compression::Zstd,
            [0xfd, b'7', b'z', b'X', b'Z', 0, ..] => Compression::Xz,
            [b'B', b'Z', b'h', b'1'..=b'9', 0x31 | 0x17, ..] => Compression::Bzip2,
            [b'P', b'K', 3, 4, ..] | [b'P', b'K', 5, 6, ..] => return Some(Self::Zip),
            _ if is_tar(start) => return Some(Self::Tar),
            _ => return None,
        };
        Some(Self::Compressed(compression))
    }
}

/// Old tars and labelled ones have no magic word, but all have a sum of their header's bytes.
fn is_tar(start: &[u8]) -> bool {
    if start.len() < START_BYTES {
        return false;
    }
    let header = start[..START_BYTES].iter().enumerate();
    let sum = header.map(|(at, &byte)| u32::from(if TAR_CHECKSUM.contains(&at) { b' ' } else { byte })).sum::<u32>();
    tar::Header::from_byte_slice(&start[..START_BYTES]).cksum().is_ok_and(|stated| stated == sum)
}

impl Compression {
    /// Each of these reads on through several streams in one file, as parallel compressors write them.
    pub fn decoder<'a>(self, input: impl BufRead + 'a) -> io::Result<Box<dyn Read + 'a>> {
        Ok(match self {
            Self::Gzip => Box::new(Streams::new(input, GzDecoder::new, GzDecoder::into_inner)),
            Self::Xz => Box::new(lzma_rust2::XzReader::new(input, true)),
            Self::Bzip2 => Box::new(Streams::new(input, BzDecoder::new, BzDecoder::into_inner)),
            Self::Zstd => {
                let mut decoder = zstd::Decoder::with_buffer(input)?;
                decoder.window_log_max(ZSTD_WINDOW_LOG)?;
                Box::new(decoder)
            }
        })
    }
}

/// One compressed stream after another. Unlike the libraries' own readers, it allows the zeros with which `tar` and `dd`
/// fill their last block.
struct Streams<Input, Decoder> {
    decoder: Option<Decoder>,
    open: fn(Input) -> Decoder,
    close: fn(Decoder) -> Input,
}

impl<Input, Decoder> Streams<Input, Decoder> {
    fn new(input: Input, open: fn(Input) -> Decoder, close: fn(Decoder) -> Input) -> Self {
        Self { decoder: Some(open(input)), open, close }
    }
}

impl<Input: BufRead, Decoder: Read> Read for Streams<Input, Decoder> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        while let Some(mut decoder) = self.decoder.take() {
            let count = decoder.read(buffer);
            if buffer.is_empty() || !matches!(count, Ok(0)) {
                self.decoder = Some(decoder);
                return count;
            }
            let mut input = (self.close)(decoder);
            while input.fill_buf()?.first() == Some(&0) {
                input.consume(1);
            }
            if !input.fill_buf()?.is_empty() {
                self.decoder = Some((self.open)(input));
            }
        }
        Ok(0)
    }
}
