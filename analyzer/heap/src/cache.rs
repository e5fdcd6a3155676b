//! The index cache: a dump's columns, each in a file, and a catalog with the rest and with their checksums.
//!
//! The catalog is named last, so an entry is there whole or not at all. Whatever is wrong with one, it is rebuilt.

use std::fs::{self, File};
use std::hash::{BuildHasher, BuildHasherDefault, DefaultHasher};
use std::io;
use std::path::PathBuf;
use std::time::{Duration, SystemTime};

use bytemuck::Pod;
use rustc_hash::FxHashMap;
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};

use crate::options::{CacheOptions, Options};
use crate::source::Input;
use crate::storage::{Frozen, Storage, system};

/// Only files that start with this are ever removed, for the folder may hold others.
const PREFIX: &str = "heapglass-index-";
const CATALOG: &str = "catalog";

/// One dump's place in the cache.
#[derive(Debug)]
pub(crate) struct Entry<'a> {
    cache: &'a CacheOptions,
    name: String,
    /// Changes with the dump and with the engine.
    stamp: String,
    booted: Option<SystemTime>,
}

/// A column's file, ready to be named.
pub(crate) type Part<'a> = (&'static str, &'a File, u32);

#[derive(Serialize, Deserialize)]
struct Envelope {
    stamp: String,
    checksums: Vec<(String, u32)>,
}

/// The columns of an entry whose catalog has been read.
pub(crate) struct Columns<'a> {
    entry: &'a Entry<'a>,
    checksums: Vec<(String, u32)>,
}

impl Columns<'_> {
    pub fn get<T: Pod>(&self, name: &str) -> Option<Frozen<T>> {
        let (_, checksum) = self.checksums.iter().find(|part| part.0 == name)?;
        let (file, seal) = (File::open(self.entry.path(name)).ok()?, self.entry.seal(*checksum));
        if seal.is_some() && file.metadata().and_then(|metadata| metadata.modified()).ok() == seal {
            return Frozen::trusted(file, *checksum);
        }
        Frozen::verified(file, *checksum).inspect(|column| _ = seal.map(|seal| column.file().set_modified(seal)))
    }
}

impl<'a> Entry<'a> {
    /// None if there is no cache, or the dump is not a file that could be recognised again.
    pub fn of(Input { file, location }: &Input, options: &'a Options) -> Option<Self> {
        let cache = options.cache.as_ref().filter(|_| location.is_file())?;
        let metadata = file.metadata().ok()?;
        let key = (fs::canonicalize(location.file()?).ok()?, location.inner(), options.snapshot, options.ownership);
        let name = format!("{PREFIX}{:016x}", BuildHasherDefault::<DefaultHasher>::default().hash_one(&key));
        let engine = concat!(env!("CARGO_PKG_VERSION"), " ", env!("ENGINE_HASH"));
        let stamp = format!("{engine} {key:?} {}", system::change_stamp(&metadata));
        Some(Self { cache, name, stamp, booted: system::boot_time() })
    }

    /// A column that is known to be sound has this as the time of its last change, and is not read to be checked.
    ///
    /// Any write moves that time. A crash could damage the file without that, but a crash is followed by a new boot.
    fn seal(&self, checksum: u32) -> Option<SystemTime> {
        self.booted?.checked_sub(Duration::from_micros(checksum.into()))
    }

    pub fn load<Catalog: DeserializeOwned>(&self) -> Option<(Catalog, Columns<'_>)> {
        let bytes = fs::read(self.path(CATALOG)).ok()?;
        let (content, checksum) = bytes.split_last_chunk()?;
        if crc32fast::hash(content) != u32::from_le_bytes(*checksum) {
            return None;
        }
        let (envelope, rest) = postcard::take_from_bytes::<Envelope>(content).ok()?;
        if envelope.stamp != self.stamp {
            return None;
        }
        // Eviction goes by this time.
        let _ =
            File::options().write(true).open(self.path(CATALOG)).and_then(|file| file.set_modified(SystemTime::now()));
        Some((postcard::from_bytes(rest).ok()?, Columns { entry: self, checksums: envelope.checksums }))
    }

    /// `storage` must be in the cache's folder, as the parts are.
    pub fn save(&self, catalog: &impl Serialize, parts: &[Part<'_>], storage: &Storage) -> io::Result<()> {
        let checksums = parts.iter().map(|&(name, _, checksum)| (name.to_owned(), checksum)).collect();
        let envelope = Envelope { stamp: self.stamp.clone(), checksums };
        let mut content = postcard::to_stdvec(&(envelope, catalog)).map_err(io::Error::other)?;
        content.extend(crc32fast::hash(&content).to_le_bytes());
        let catalog = storage.freeze(&content).map_err(io::Error::other)?;

        let files = || parts.iter().map(|part| (part.0, part.1)).chain([(CATALOG, catalog.file())]);
        let bytes = files().map(|(_, file)| Ok(file.metadata()?.len())).sum::<io::Result<u64>>()?;
        let too_big = || io::Error::other(format!("it takes {} MiB, more than the cache's limit", bytes >> 20));
        self.evict_down_to(self.cache.limit_bytes.checked_sub(bytes).ok_or_else(too_big)?)?;
        parts.iter().for_each(|&(_, file, checksum)| _ = self.seal(checksum).map(|seal| file.set_modified(seal)));
        files().try_for_each(|(name, file)| system::give_name(file, &self.path(name), true))
    }

    /// Removes this entry's old files, and other entries, those unused for longest first.
    fn evict_down_to(&self, room: u64) -> io::Result<()> {
        let mut entries: FxHashMap<String, (Option<SystemTime>, u64, Vec<PathBuf>)> = FxHashMap::default();
        for file in fs::read_dir(&self.cache.folder)?.flatten() {
            let (path, Ok(metadata)) = (file.path(), file.metadata()) else { continue };
            if let Some(name) = path.file_stem().and_then(|stem| stem.to_str()).filter(|stem| stem.starts_with(PREFIX))
            {
                let (used, bytes, files) = entries.entry(name.to_owned()).or_default();
                (*used, *bytes) = ((*used).max(metadata.modified().ok()), *bytes + metadata.len());
                files.push(path);
            }
        }
        let mut doomed = entries.remove(&self.name).unwrap_or_default().2;
        let mut others: Vec<_> = entries.into_values().collect();
        others.sort_unstable();
        let mut kept = 0;
        for (_, bytes, files) in others.into_iter().rev() {
            kept += bytes;
            doomed.extend(files.into_iter().filter(|_| kept > room));
        }
        // Another process may be doing the same.
        doomed.iter().for_each(|path| drop(fs::remove_file(path)));
        Ok(())
    }

    fn path(&self, part: &str) -> PathBuf {
        self.cache.folder.join(format!("{}.{part}", self.name))
    }
}
