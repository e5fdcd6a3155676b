//! The packings, by their first bytes.

use std::io::{self, BufRead, Read};

/// So many of a file's first bytes tell its packing.
pub const START_BYTES: usize = 512;

const TAR_MAGIC_OFFSET: usize = 257;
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
    is_utf16 || !start[zeros..].contains(&0)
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

fn is_tar(start: &[u8]) -> bool {
    let magic = start.get(TAR_MAGIC_OFFSET..).unwrap_or_default();
    magic.starts_with(b"ustar\0") || magic.starts_with(b"ustar  \0")
}

impl Compression {
    /// Each of these reads on through several streams in one file, as parallel compressors write them.
    pub fn decoder<'a>(self, input: impl BufRead + 'a) -> io::Result<Box<dyn Read + 'a>> {
        Ok(match self {
            Self::Gzip => Box::new(flate2::bufread::MultiGzDecoder::new(input)),
            Self::Xz => Box::new(lzma_rust2::XzReader::new(input, true)),
            Self::Bzip2 => Box::new(bzip2::bufread::MultiBzDecoder::new(input)),
            Self::Zstd => {
                let mut decoder = zstd::Decoder::with_buffer(input)?;
                decoder.window_log_max(ZSTD_WINDOW_LOG)?;
                Box::new(decoder)
            }
        })
    }
}
