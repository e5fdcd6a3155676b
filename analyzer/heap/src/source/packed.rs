//! Inflates a packed dump into a scratch file.

use std::fs::File;
use std::io::{Read, Seek};
use std::ops::ControlFlow;

use heapglass_hprof::{ErrorKind, Framing, Header, gzip};
use heapglass_unpack::{Location, MOST_USELESS_BYTES, Member, START_BYTES};
use memmap2::Mmap;

use super::{MemberEnd, Watcher};
use crate::error::{Error, Problem, Result};
use crate::progress::Progress;
use crate::storage::mapping::{self, WINDOW_BYTES};
use crate::storage::{Storage, Tape};

pub(super) struct Plain {
    pub map: Mmap,
    /// Why inflating stopped early, if it did.
    pub problem: Option<Problem>,
    /// Empty unless the file is nothing but small and sound gzip members.
    pub member_ends: Vec<MemberEnd>,
}

/// `packed` is the map of `file`.
pub(super) fn unpack(
    file: &File,
    packed: &Mmap,
    location: &Location,
    watcher: Watcher<'_>,
    storage: &Storage,
    progress: &dyn Progress,
) -> Result<Plain> {
    progress.begin("Inflating", packed.len() as u64);
    if gzip::is_gzip(packed)
        && location.inner().is_none()
        && let Some(plain) = inflate_in_parallel(packed, watcher, storage, progress)?
    {
        return Ok(plain);
    }
    extract(file, location, storage, progress)
}

/// For HotSpot's own gzip. None if there is another packing inside it.
fn inflate_in_parallel(
    packed: &Mmap,
    watcher: Watcher<'_>,
    storage: &Storage,
    progress: &dyn Progress,
) -> Result<Option<Plain>> {
    let mut batches = gzip::inflate(packed);
    let mut next = batches.next();
    if let Some(Ok(blocks)) = &next {
        let start: Vec<u8> = blocks.iter().flat_map(|block| &block.bytes).copied().take(START_BYTES).collect();
        if heapglass_unpack::is_packed(&start) {
            return Ok(None);
        }
    }
    let mut inflated = Inflated::new(storage)?;
    let mut released = 0;
    let mut member_ends = Vec::new();
    let mut is_all_members = true;
    while let Some(Ok(blocks)) = next {
        let mut plain = inflated.tape.len();
        for block in &blocks {
            plain += block.bytes.len();
            member_ends.push(MemberEnd { packed: block.consumed, plain });
            is_all_members &= block.is_member;
        }
        let append = || {
            blocks.iter().try_for_each(|block| inflated.append(&block.bytes, block.consumed as u64))?;
            watcher(&inflated.tape.written_so_far()?)
        };
        let appended;
        (next, appended) = rayon::join(|| batches.next(), append);
        appended?;
        let consumed = blocks.last().map_or(released, |block| block.consumed);
        mapping::release(packed, released - released % WINDOW_BYTES..consumed);
        released = consumed;
        progress.step(consumed as u64)?;
    }
    let failure = next.and_then(Result::err).map(|error| error.to_string());
    if !is_all_members || failure.is_some() {
        member_ends.clear();
    }
    Ok(Some(Plain { member_ends, ..inflated.finish(failure)? }))
}

/// Takes the one dump that `location` stands for. The whole archive is looked through, for there may be more.
fn extract(mut file: &File, location: &Location, storage: &Storage, progress: &dyn Progress) -> Result<Plain> {
    file.rewind().map_err(Error::Read)?;
    let mut names = Vec::new();
    let mut first = None;
    let walked = heapglass_unpack::walk(file, &|done| progress.step(done).is_ok(), &mut |mut member| {
        let is_in_archive = !member.name.is_empty();
        if !location.includes(member.name) || (is_in_archive && !is_dump(member.start)) {
            return ControlFlow::Continue(());
        }
        names.push(member.name.to_owned());
        match first.get_or_insert_with(|| copy(&mut member, storage)) {
            Ok((_, None)) => ControlFlow::Continue(()),
            _ => ControlFlow::Break(()),
        }
    });
    if progress.is_cancelled() {
        return Err(Error::Cancelled);
    }
    if names.len() > 1 {
        return Err(Error::SeveralDumps(names));
    }
    match first {
        Some(copied) => {
            let (inflated, failure) = copied?;
            inflated.finish(failure.or(walked.err().map(|cause| format!("the archive is cut or corrupt: {cause}"))))
        }
        None => Err(walked.map_or_else(Error::Read, |()| Error::NoDumpInArchive)),
    }
}

/// A dump of a kind that is not read counts too, so that the error can say what it is.
fn is_dump(start: &[u8]) -> bool {
    !Header::parse(start).is_err_and(|error| matches!(error.kind, ErrorKind::NotHprof | ErrorKind::Empty))
}

/// Gives all that could be read, and why there is no more if the packing is damaged.
fn copy(member: &mut Member<'_>, storage: &Storage) -> Result<(Inflated, Option<String>)> {
    let mut inflated = Inflated::new(storage)?;
    let mut block = Vec::with_capacity(WINDOW_BYTES);
    loop {
        block.clear();
        let outcome = member.by_ref().take(WINDOW_BYTES as u64).read_to_end(&mut block);
        inflated.append(&block, member.packed_bytes())?;
        match outcome {
            Ok(0) => return Ok((inflated, None)),
            Ok(_) => {}
            Err(cause) => return Ok((inflated, Some(format!("the packed data is cut or corrupt: {cause}")))),
        }
    }
}

/// A dump as it comes out. What is no dump, or is no dump any more, is refused before it fills the disk.
struct Inflated {
    tape: Tape<u8>,
    header: Vec<u8>,
    framing: Framing,
    /// How much of the packed file had been read when the last record was met.
    packed_at_last_record: u64,
}

impl Inflated {
    fn new(storage: &Storage) -> Result<Self> {
        Ok(Self { tape: storage.tape()?, header: Vec::new(), framing: Framing::default(), packed_at_last_record: 0 })
    }

    fn append(&mut self, bytes: &[u8], packed_bytes: u64) -> Result<()> {
        self.header.extend(bytes.iter().take(Header::BYTES - self.header.len()));
        if self.header.len() == Header::BYTES {
            Header::parse(&self.header)?;
        }
        self.tape.extend(bytes);
        let unframed = self.framing.follow(bytes);
        if unframed == 0 {
            self.packed_at_last_record = packed_bytes;
        } else if heapglass_unpack::is_bomb(unframed, packed_bytes - self.packed_at_last_record) {
            let cause = format!("it inflates to over {} MiB in which there is no record", MOST_USELESS_BYTES >> 20);
            return Err(Error::NoHeap(Some(Problem { offset: self.tape.len() as u64 - unframed, cause })));
        }
        self.tape.check()
    }

    fn finish(self, failure: Option<String>) -> Result<Plain> {
        let problem = failure.map(|cause| Problem { offset: self.tape.len() as u64, cause });
        if problem.is_some() && self.tape.len() < Header::BYTES {
            return Err(Error::NoHeap(problem));
        }
        Ok(Plain { map: self.tape.finish()?.into_map(), problem, member_ends: Vec::new() })
    }
}
