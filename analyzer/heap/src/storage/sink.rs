//! Writes a tape's bytes to its file, and adds up their checksum.

use std::fs::File;
use std::io::{self, Write};
use std::sync::mpsc::{SyncSender, sync_channel};
use std::thread::JoinHandle;

use super::Storage;

/// A shorter tape is not worth a thread.
const LEAST_HANDED_OVER: usize = 4 << 20;
/// How many blocks may wait for the thread.
const QUEUED: usize = 8;

/// A file that is being written. After a failure it takes no more.
#[derive(Debug)]
pub(super) struct Written {
    pub file: File,
    pub checksum: crc32fast::Hasher,
    pub failure: Option<io::Error>,
    bytes: usize,
    storage: Storage,
}

impl Written {
    fn write(&mut self, bytes: &[u8]) {
        self.bytes += bytes.len();
        self.checksum.update(bytes);
        if self.failure.is_none() {
            self.failure = self.storage.check_room(bytes.len() as u64).and_then(|()| self.file.write_all(bytes)).err();
        }
    }
}

/// Writes at once, or by way of a thread of its own.
#[derive(Debug)]
pub(super) struct Sink {
    /// Exactly one of the two is there.
    here: Option<Written>,
    behind: Option<(SyncSender<Vec<u8>>, JoinHandle<Written>)>,
    may_hand_over: bool,
}

impl Sink {
    pub fn new(storage: &Storage, may_hand_over: bool) -> io::Result<Self> {
        let (file, checksum) = (storage.scratch_file()?, crc32fast::Hasher::new());
        let written = Written { file, checksum, failure: None, bytes: 0, storage: storage.clone() };
        Ok(Self { here: Some(written), behind: None, may_hand_over })
    }

    pub fn write(&mut self, bytes: &[u8]) {
        let is_due = |it: &mut Written| self.may_hand_over && it.bytes >= LEAST_HANDED_OVER && it.failure.is_none();
        if let Some(mut written) = self.here.take_if(is_due) {
            let (blocks, queue) = sync_channel::<Vec<u8>>(QUEUED);
            let write_all = move || {
                while written.failure.is_none()
                    && let Ok(block) = queue.recv()
                {
                    written.write(&block);
                }
                written
            };
            self.behind = Some((blocks, std::thread::spawn(write_all)));
        }
        // The thread hangs up when it has failed.
        if self.behind.as_ref().is_none_or(|(blocks, _)| blocks.send(bytes.to_vec()).is_err()) {
            self.settle().write(bytes);
        }
    }

    /// A failure, which may show a few blocks late.
    pub fn take_failure(&mut self) -> Option<io::Error> {
        self.here.as_mut()?.failure.take()
    }

    /// The file, once all is in it.
    pub fn file(&mut self) -> &File {
        &self.settle().file
    }

    /// Waits until all is in the file.
    pub fn finish(mut self) -> Written {
        self.settle();
        self.here.expect("it has settled")
    }

    fn settle(&mut self) -> &mut Written {
        self.here.get_or_insert_with(|| {
            let (blocks, thread) = self.behind.take().expect("what is not here is behind");
            drop(blocks);
            thread.join().expect("writing does not panic")
        })
    }
}
