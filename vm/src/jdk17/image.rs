//! The JDK's `lib/modules`: a perfect hash from the names of classes and resources to their bytes.

use std::fs::File;
use std::io;
use std::path::Path;

use memmap2::Mmap;

const HEADER_BYTES: usize = 28;
const HASH_MULTIPLIER: u32 = 0x0100_0193;

/// The attributes of a location.
const MODULE: usize = 1;
const PARENT: usize = 2;
const BASE: usize = 3;
const EXTENSION: usize = 4;
const OFFSET: usize = 5;
const COMPRESSED_SIZE: usize = 6;
const SIZE: usize = 7;

pub struct Image {
    pub bytes: Mmap,
    entries: usize,
    /// Where each part starts.
    locations: usize,
    strings: usize,
    contents: usize,
}

impl Image {
    pub fn open(path: &Path) -> io::Result<Self> {
        // SAFETY: an installed JDK is not changed in place; HotSpot maps this file too.
        #[expect(unsafe_code)]
        let bytes = unsafe { Mmap::map(&File::open(path)?)? };
        let mut image = Self { bytes, entries: 0, locations: 0, strings: 0, contents: 0 };
        let [magic, entries, location_bytes, string_bytes] =
            [0, 4, 5, 6].map(|index| image.word(4 * index).unwrap_or(0) as usize);
        (image.entries, image.locations) = (entries, HEADER_BYTES + 8 * entries);
        (image.strings, image.contents) =
            (image.locations + location_bytes, image.locations + location_bytes + string_bytes);
        let probe =
            (magic == 0xcafe_dada && entries > 0).then(|| image.locate("/java.base/java/lang/Object.class")).flatten();
        match probe {
            Some(location) if location[COMPRESSED_SIZE] == 0 => Ok(image),
            Some(_) => Err(io::Error::other("it was compressed by jlink")),
            None => Err(io::Error::other("it is no image of Java's modules")),
        }
    }

    fn word(&self, offset: usize) -> Option<u32> {
        self.bytes.get(offset..)?.first_chunk().copied().map(u32::from_ne_bytes)
    }

    fn string(&self, offset: usize) -> Option<&str> {
        std::ffi::CStr::from_bytes_until_nul(self.bytes.get(self.strings + offset..)?).ok()?.to_str().ok()
    }

    fn locate(&self, name: &str) -> Option<[usize; 8]> {
        let hash = |seed| {
            (name.bytes().fold(seed, |hash: u32, byte| hash.wrapping_mul(HASH_MULTIPLIER) ^ u32::from(byte))
                & !(1 << 31)) as usize
                % self.entries
        };
        let index = match self.word(HEADER_BYTES + 4 * hash(HASH_MULTIPLIER))? as i32 {
            0 => return None,
            direct @ ..0 => !direct as usize,
            seed => hash(seed as u32),
        };
        let (mut location, mut rest) = (
            [0; 8],
            self.bytes.get(self.locations + self.word(HEADER_BYTES + 4 * (self.entries + index))? as usize..)?,
        );
        while let Some(&head) = rest.split_off_first().filter(|&&head| head >> 3 != 0) {
            *location.get_mut(usize::from(head >> 3))? =
                rest.split_off(..=usize::from(head & 7))?.iter().fold(0, |value, &byte| value << 8 | usize::from(byte));
        }
        // Any name hashes to some entry.
        let [module, parent, base, extension] =
            [MODULE, PARENT, BASE, EXTENSION].map(|part| self.string(location[part]).unwrap_or_default());
        (name == format!("/{module}/{parent}/{base}.{extension}")).then_some(location)
    }

    /// The bytes of something like `/java.base/java/lang/Object.class`.
    pub fn find(&self, name: &str) -> Option<&[u8]> {
        self.locate(name).and_then(|location| self.bytes.get(self.contents + location[OFFSET]..)?.get(..location[SIZE]))
    }
}
