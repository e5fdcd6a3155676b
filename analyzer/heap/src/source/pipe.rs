//! Saves a dump that comes through a pipe, since it must be read more than once.

use std::fs::File;
use std::io::{self, Read, Seek, Write};

use heapglass_hprof::Header;

use crate::error::{Error, Result};
use crate::progress::Progress;
use crate::storage::Storage;
use crate::storage::mapping::WINDOW_BYTES;

/// Copies all of `pipe` to a scratch file, in the first of `places` that has room. What was received moves along.
pub(crate) fn receive(pipe: &File, places: &[Storage], progress: &dyn Progress) -> Result<File> {
    progress.begin("Receiving", 0);
    let mut block = next_block(pipe)?;
    if !heapglass_unpack::is_packed(&block) {
        Header::parse(&block)?;
    }
    let mut received = Received { file: None, bytes: 0 };
    let mut places = places.iter().peekable();
    while let Some(place) = places.next() {
        let mut outcome = received.move_to(place);
        while outcome.is_ok() && !block.is_empty() {
            outcome = received.append(&block, place);
            if outcome.is_ok() {
                progress.step(received.bytes)?;
                block = next_block(pipe)?;
            }
        }
        match outcome {
            Ok(()) => break,
            Err(cause) if places.peek().is_none() => return Err(place.error(cause)),
            Err(_) => {}
        }
    }
    Ok(received.file.expect("the last place took all, or gave an error"))
}

fn next_block(pipe: &File) -> Result<Vec<u8>> {
    let mut block = Vec::with_capacity(WINDOW_BYTES);
    pipe.take(WINDOW_BYTES as u64).read_to_end(&mut block).map_err(Error::Read)?;
    Ok(block)
}

struct Received {
    file: Option<File>,
    /// The file may be longer, by a part of a block whose writing failed.
    bytes: u64,
}

impl Received {
    fn move_to(&mut self, place: &Storage) -> io::Result<()> {
        place.prepare()?;
        place.check_room(self.bytes)?;
        let mut moved = place.scratch_file()?;
        if let Some(old) = &mut self.file {
            old.rewind()?;
            io::copy(&mut old.take(self.bytes), &mut moved)?;
        }
        self.file = Some(moved);
        Ok(())
    }

    fn append(&mut self, block: &[u8], place: &Storage) -> io::Result<()> {
        if !place.may_suit(self.bytes) {
            return Err(io::Error::new(io::ErrorKind::OutOfMemory, "it is too big, and no folder has room for it"));
        }
        place.check_room(block.len() as u64)?;
        self.file.as_ref().expect("it has been moved to a place").write_all(block)?;
        self.bytes += block.len() as u64;
        Ok(())
    }
}
