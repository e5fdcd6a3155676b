//! The files that reports go to: never an input or other data, and private to the user.

use std::fs::{self, File};
use std::io::{self, Read, Write};
use std::path::Path;

use heapglass_gclog::Logs;
use heapglass_heap::WholeFile;

/// So much of a file is read to tell what it is.
const SAMPLE_BYTES: u64 = 256 << 10;

/// Fails if a report must not be written to `file`, or cannot be for want of its folder.
pub fn check(file: &Path, inputs: &[impl AsRef<Path>]) -> io::Result<()> {
    check_not_input(file, inputs)?;
    if let Some(content) = valuable_content(file) {
        return Err(io::Error::other(format!("this is {content}, and is not overwritten")));
    }
    let folder = file.parent().filter(|folder| !folder.as_os_str().is_empty());
    if folder.is_none_or(Path::is_dir) { Ok(()) } else { Err(io::Error::other("its folder does not exist")) }
}

/// Fails if `file` is one of the inputs, or is in a folder that is one.
pub fn check_not_input(file: &Path, inputs: &[impl AsRef<Path>]) -> io::Result<()> {
    let is_same = |input: &Path| same_file::is_same_file(input, file).unwrap_or(false);
    let is_in_folder = |input: &Path| fs::read_dir(input).is_ok_and(|it| it.flatten().any(|it| is_same(&it.path())));
    if file.is_file() && inputs.iter().map(AsRef::as_ref).any(|input| is_same(input) || is_in_folder(input)) {
        return Err(io::Error::other("this is an input, and is not overwritten"));
    }
    Ok(())
}

/// What a file holds, if that cannot be an earlier report. One slip of tab completion would lose it.
fn valuable_content(file: &Path) -> Option<&'static str> {
    if !file.is_file() {
        return None;
    }
    let mut start = Vec::new();
    if File::open(file).and_then(|file| file.take(SAMPLE_BYTES).read_to_end(&mut start)).is_err() {
        return Some("a file that cannot be read");
    }
    if start.starts_with(b"JAVA PROFILE") {
        Some("a heap dump")
    } else if heapglass_unpack::is_packed(&start) {
        Some("an archive")
    } else if !heapglass_unpack::is_text(&start) {
        Some("no text file")
    } else if Logs::parse("", start.as_slice()).is_ok() {
        Some("a GC log")
    } else {
        None
    }
}

/// Makes or empties a file, for rows that others are to see as they come. A new one has mode 0600.
pub fn create(file: &Path) -> io::Result<File> {
    let mut options = File::options();
    #[cfg(unix)]
    std::os::unix::fs::OpenOptionsExt::mode(&mut options, 0o600);
    options.write(true).create(true).truncate(true).open(file)
}

/// Writes a file in one step, so that a failure loses nothing of what it held. A device or a pipe is written as it is.
pub fn write<E: From<io::Error>>(
    path: &Path,
    content: impl FnOnce(&mut (dyn Write + 'static)) -> Result<(), E>,
) -> Result<(), E> {
    // What `/dev/stdout` leads to may be a plain file, which the shell has open.
    if path.starts_with("/dev") || path.metadata().is_ok_and(|it| !it.is_file()) {
        return content(&mut create(path)?);
    }
    let mut out = io::BufWriter::new(WholeFile::create(path)?);
    content(&mut out)?;
    let whole = out.into_inner().map_err(io::IntoInnerError::into_error)?;
    whole.sync()?;
    Ok(whole.finish()?)
}

/// As [`write()`], for a text.
pub fn replace(path: &Path, text: &str) -> io::Result<()> {
    write(path, |out| out.write_all(text.as_bytes()))
}
