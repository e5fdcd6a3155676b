//! Stamps the index cache with a hash of the code that fills it, so that no change can serve a stale index.

use std::hash::{DefaultHasher, Hasher};
use std::path::Path;
use std::{env, fs, io};

fn main() -> io::Result<()> {
    let mut hasher = DefaultHasher::new();
    let parsers = env::var("DEP_HEAPGLASS_HPROF_SOURCE").map_err(io::Error::other)?;
    let folders = ["src", &parsers];
    for folder in folders {
        hash_folder(Path::new(folder), &mut hasher)?;
        println!("cargo::rerun-if-changed={folder}");
    }
    println!("cargo::rustc-env=ENGINE_HASH={:016x}", hasher.finish());
    println!("cargo::rustc-env=ENGINE_SOURCES={}", folders.join(";"));
    Ok(())
}

fn hash_folder(folder: &Path, hasher: &mut DefaultHasher) -> io::Result<()> {
    let mut paths = fs::read_dir(folder)?.map(|entry| Ok(entry?.path())).collect::<io::Result<Vec<_>>>()?;
    paths.sort();
    for path in paths {
        if path.is_dir() { hash_folder(&path, hasher)? } else { hasher.write(&fs::read(&path)?) }
    }
    Ok(())
}
