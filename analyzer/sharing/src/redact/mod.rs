//! A dump that is safe to share: the same objects and references, with all values blank but those of its structure.

mod records;
mod references;

use std::io::{self, Write};

use heapglass_heap::{HeapRecord, Progress, REDACTED_MARK};
use heapglass_hprof::{Id, Record, Writer};
use heapglass_java::Java;
use rustc_hash::{FxHashMap, FxHashSet};

use self::records::Redactor;

/// The index's memory is released after this many stretches.
const STRETCHES_IN_MEMORY: usize = 64;

/// Writes the redacted dump, and gives the number of records near damage that were left out.
///
/// That of an incomplete dump lacks its last record, and so is incomplete too.
pub fn write(java: &Java<'_>, out: impl Write, progress: &dyn Progress) -> io::Result<u64> {
    let mut out = Writer::new(out, java.header())?;
    let (symbols, doubtful_count) = write_names(java, &mut out)?;
    let mut redactor = Redactor::new(java, symbols);
    progress.begin("Redacting", java.file_bytes());
    for (number, stretch) in java.stretches().enumerate() {
        redactor.write(&stretch, &mut out)?;
        if number % STRETCHES_IN_MEMORY == 0 {
            java.release();
        }
        progress.step(stretch.end()).map_err(io::Error::other)?;
    }
    if java.is_complete() {
        out.record(&Record::HeapEnd)?;
    }
    out.finish()?;
    Ok(redactor.left_out + doubtful_count)
}

/// HotSpot writes all of its symbols, the program's string literals among them. Only those that name something stay,
/// and are returned, with the number of those that are left out for doubt.
fn write_names(java: &Java<'_>, out: &mut Writer<impl Write>) -> io::Result<(FxHashSet<Id>, u64)> {
    let mut used = FxHashSet::default();
    let mut texts = FxHashMap::default();
    let mut doubtful = FxHashSet::default();
    for record in java.preamble() {
        match record {
            // Of two texts with one id, one is damaged, and may have turned a literal into a name.
            Record::Symbol { id, text } if *texts.entry(id).or_insert(text) != text => {
                doubtful.insert(id);
            }
            Record::LoadClass(class) => {
                used.insert(class.name);
            }
            Record::Frame(frame) => used.extend([frame.method, frame.signature, frame.source_file]),
            _ => {}
        }
    }
    for (_, class) in java.classes().iter() {
        if let Some(HeapRecord::Class(class)) = class.object.and_then(|object| java.record(object)) {
            used.extend(class.statics.iter().map(|field| field.name));
            used.extend(class.fields.iter().map(|field| field.name));
        }
    }
    if java.header().version == heapglass_heap::Version::Android {
        for stretch in java.stretches() {
            for (_, record) in stretch.records() {
                if let HeapRecord::HeapInfo { name, .. } = record {
                    used.insert(name);
                }
            }
        }
    }
    let unused = (1..Id::MAX).find(|id| !used.contains(id)).unwrap_or_default();
    out.record(&Record::Symbol { id: unused, text: REDACTED_MARK })?;
    let mut written = FxHashSet::default();
    for record in java.preamble() {
        match record {
            Record::Symbol { id, .. } if !used.contains(&id) || doubtful.contains(&id) => continue,
            Record::Symbol { id, .. } => {
                written.insert(id);
            }
            // In dumps from the old HPROF agent, these records hold thread names.
            Record::Other { .. } => continue,
            _ => {}
        }
        out.record(&record)?;
    }
    Ok((written, doubtful.len() as u64))
}
