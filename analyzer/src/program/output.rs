//! The files that reports go to: never an input, and private to the user.

use std::fs::{self, File};
use std::io::{self, Write};
use std::path::{Path, PathBuf};

/// Fails if `file` is one of the inputs, or cannot be made for want of its folder.
pub fn check(file: &Path, inputs: &[impl AsRef<Path>]) -> io::Result<()> {
    let is_same = |input: &Path| same_file::is_same_file(input, file).unwrap_or(false);
    let is_in_folder = |input: &Path| fs::read_dir(input).is_ok_and(|it| it.flatten().any(|it| is_same(&it.path())));
    if file.is_file() && inputs.iter().map(AsRef::as_ref).any(|input| is_same(input) || is_in_folder(input)) {
        return Err(io::Error::other("this is an input, and is not overwritten"));
    }
    let folder = file.parent().filter(|folder| !folder.as_os_str().is_empty());
    if folder.is_none_or(Path::is_dir) { Ok(()) } else { Err(io::Error::other("its folder does not exist")) }
}

/// Makes or empties a file. A new one has mode 0600.
pub fn create(file: &Path) -> io::Result<File> {
    let mut options = File::options();
    #[cfg(unix)]
    std::os::unix::fs::OpenOptionsExt::mode(&mut options, 0o600);
    options.write(true).create(true).truncate(true).open(file)
}

/// Swaps a file's text in one step, so that a failure loses nothing of what it held.
pub fn replace(path: &Path, text: &str) -> io::Result<()> {
    let path = fs::canonicalize(path).or_else(|_| std::path::absolute(path))?;
    let mut file = tempfile::NamedTempFile::new_in(path.parent().unwrap_or(&path))?;
    if let Ok(old) = path.metadata() {
        file.as_file().set_permissions(old.permissions())?;
    }
    file.write_all(text.as_bytes())?;
    file.as_file().sync_all()?;
    file.persist(path).map(drop).map_err(|failure| failure.error)
}

/// The level of compression that a file's name asks for; 0 for none. The lowest is as good as any on dumps.
pub fn gzip_level(file: &Path) -> u32 {
    file.extension().is_some_and(|ending| ending.eq_ignore_ascii_case("gz")).into()
}

/// A new file of mode 0600 that gets its name only once it is whole.
#[derive(Debug)]
pub struct Whole {
    file: File,
    path: PathBuf,
}

impl Whole {
    /// Until it is finished the file has no name, so nothing of it is left if the program is killed.
    pub fn create(path: &Path) -> io::Result<Self> {
        let path = std::path::absolute(path)?;
        Ok(Self { file: heapglass_heap::unnamed_file(path.parent().unwrap_or(&path))?, path })
    }

    /// Gives it its name, in place of any file that has that.
    pub fn finish(self) -> io::Result<()> {
        heapglass_heap::give_name(&self.file, &self.path)
    }
}

impl Write for Whole {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        self.file.write(bytes)
    }

    fn flush(&mut self) -> io::Result<()> {
        self.file.flush()
    }
}
