//! What a `*` in a class path stands for.

use std::io;
use std::path::{Path, PathBuf};

/// The jars in a folder, by name. An empty path is the working folder.
pub fn jars_in(folder: &Path) -> io::Result<Vec<PathBuf>> {
    let files = folder.join(".").read_dir()?.flatten().map(|file| folder.join(file.file_name()));
    let mut jars: Vec<_> = files.filter(|it| it.extension().is_some_and(|it| it.eq_ignore_ascii_case("jar"))).collect();
    jars.sort();
    Ok(jars)
}
