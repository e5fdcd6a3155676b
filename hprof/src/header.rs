//! The start of a file, which also tells a dump from other files.

use nom::Parser;
use nom::bytes::complete::take;

use crate::parse::{u4, u8};
use crate::{Error, ErrorKind, IdSize};

/// The revision of the format.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
pub enum Version {
    /// 1.0.1: the heap is one record.
    Unsegmented,
    /// 1.0.2: the heap is a run of segments and an end record.
    Segmented,
    /// 1.0.3: segments, with Android's extra records.
    Android,
}

impl Version {
    const ALL: [Self; 3] = [Self::Unsegmented, Self::Segmented, Self::Android];

    pub(crate) fn signature(self) -> &'static [u8; 19] {
        match self {
            Self::Unsegmented => b"JAVA PROFILE 1.0.1\0",
            Self::Segmented => b"JAVA PROFILE 1.0.2\0",
            Self::Android => b"JAVA PROFILE 1.0.3\0",
        }
    }
}

/// What a file says before its first record.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
pub struct Header {
    /// The revision of the format.
    pub version: Version,
    /// The width of identifiers.
    pub id_size: IdSize,
    /// When the dump was begun, in milliseconds since 1970.
    pub timestamp_millis: u64,
}

impl Header {
    /// The header's size in a file.
    pub const BYTES: usize = 31;

    /// Reads the header at the start of `data`, or says what kind of file this is instead.
    pub fn parse(data: &[u8]) -> Result<Self, Error> {
        if let Some(kind) = foreign_kind(data) {
            return Err(kind.at(0));
        }
        let (_, (signature, id_bytes, timestamp_millis)) =
            (take(19usize), u4, u8).parse(data).map_err(|_| ErrorKind::Cut.at(0))?;
        let version = Version::ALL.into_iter().find(|version| version.signature() == signature);
        let version = version.ok_or(ErrorKind::UnknownVersion.at(0))?;
        let id_size = match id_bytes {
            4 => IdSize::Four,
            8 => IdSize::Eight,
            other => return Err(ErrorKind::IdSize(other).at(19)),
        };
        Ok(Self { version, id_size, timestamp_millis })
    }
}

fn foreign_kind(data: &[u8]) -> Option<ErrorKind> {
    if data.is_empty() {
        Some(ErrorKind::Empty)
    } else if data.starts_with(b"\0\x12portable heap dump") {
        Some(ErrorKind::OpenJ9)
    } else if data.starts_with(b"JAVA PROFILE 1.0.1,") {
        Some(ErrorKind::TextFormat)
    } else if data.starts_with(b"JAVA PROFILE ") {
        None
    } else {
        Some(ErrorKind::NotHprof)
    }
}
