//! A dump that is safe to share: the same objects and references, with all values blank but those of its structure.

mod kept;

use std::io::{self, Write};

use heapglass_heap::{HeapRecord, ObjectId, Progress, REDACTED_MARK, Type, Value};
use heapglass_hprof::{Id, IdSize, Instance, ObjectArray, Record, Writer};
use rustc_hash::FxHashSet;

use self::kept::Kept;
use crate::java::Java;

/// The index is given back after so many stretches.
const STRETCHES_IN_MEMORY: usize = 64;

/// Writes the redacted dump. That of an incomplete one lacks its last record, and so is incomplete too.
pub fn write(java: &Java<'_>, out: impl Write, progress: &dyn Progress) -> io::Result<()> {
    let (kept, mut out) = (Kept::of(java), Writer::new(out, java.header())?);
    write_names(java, &mut out)?;
    progress.begin("Redacting", java.file_bytes());
    let mut buffer = Vec::new();
    for (number, stretch) in java.stretches().enumerate() {
        for (object, record) in stretch.records() {
            match object {
                Some(object) => write_object(java, &kept, object, record, &mut buffer, &mut out)?,
                None => out.heap_record(&record)?,
            }
        }
        (number % STRETCHES_IN_MEMORY == 0).then(|| java.release());
        progress.step(stretch.end()).map_err(io::Error::other)?;
    }
    if java.is_complete() {
        out.record(&Record::HeapEnd)?;
    }
    out.finish().map(drop)
}

/// HotSpot writes all of its symbols, the program's string literals among them. Only those that name something stay.
fn write_names(java: &Java<'_>, out: &mut Writer<impl Write>) -> io::Result<()> {
    let mut used = FxHashSet::default();
    for record in java.preamble() {
        match record {
            Record::LoadClass(class) => used.extend([class.name]),
            Record::Frame(frame) => used.extend([frame.method, frame.signature, frame.source_file]),
            _ => {}
        }
    }
    for (_, class) in java.classes().iter() {
        if let Some(HeapRecord::Class(class)) = class.object.and_then(|object| java.record(object)) {
            used.extend(
                class.statics.iter().map(|field| field.name).chain(class.fields.iter().map(|field| field.name)),
            );
        }
    }
    if java.header().version == heapglass_heap::Version::Android {
        let heap_name = |(_, record)| if let HeapRecord::HeapInfo { name, .. } = record { Some(name) } else { None };
        java.stretches().for_each(|stretch| used.extend(stretch.records().filter_map(heap_name)));
    }
    let unused = (1..Id::MAX).find(|id| !used.contains(id)).unwrap_or_default();
    out.record(&Record::Symbol { id: unused, text: REDACTED_MARK })?;
    java.preamble().try_for_each(|record| match record {
        Record::Symbol { id, .. } if !used.contains(&id) => Ok(()),
        // The old agent's have the names of threads.
        Record::Other { .. } => Ok(()),
        record => out.record(&record),
    })
}

fn write_object(
    java: &Java<'_>,
    kept: &Kept,
    object: ObjectId,
    record: HeapRecord<'_>,
    buffer: &mut Vec<u8>,
    out: &mut Writer<impl Write>,
) -> io::Result<()> {
    let class = java.class_id(object);
    buffer.clear();
    match record {
        HeapRecord::Instance(_) | HeapRecord::PrimitiveArray(_) if kept.is_whole(object) => out.heap_record(&record),
        HeapRecord::Instance(instance) => {
            // One that does not fit its class is damaged, and any of its bytes may be anything.
            let mask =
                Some(kept.mask(java, class)).filter(|mask| mask.len() == instance.values.len()).unwrap_or_default();
            buffer.extend(instance.values.iter().zip(mask).map(|(byte, mask)| byte & mask));
            buffer.resize(instance.values.len(), 0);
            out.heap_record(&HeapRecord::Instance(Instance { values: buffer, ..instance }))
        }
        HeapRecord::PrimitiveArray(array) => out.blank_array(array),
        // An entry's place in a hash table is the low bits of its key's hash.
        HeapRecord::ObjectArray(array) if kept.is_hash_table(class) => {
            let mut nodes: Vec<Id> = array.elements().filter(|&node| node != 0).collect();
            nodes.sort_unstable();
            nodes.into_iter().for_each(|node| Value::Object(node).write(buffer, array.id_size));
            buffer.resize(array.bytes.len(), 0);
            out.heap_record(&HeapRecord::ObjectArray(ObjectArray { bytes: buffer, ..array }))
        }
        HeapRecord::Class(mut dump) => {
            let described = java.as_class(object).map(|class| &java.classes()[class]);
            for (at, field) in dump.statics.iter_mut().enumerate() {
                let name = described.and_then(|class| Some((class.name.as_str(), &*class.statics.get(at)?.name)));
                if !name.is_some_and(|(class, field)| kept::is_kept_static(class, field)) {
                    field.value = blank(field.value);
                }
            }
            dump.constants.iter_mut().for_each(|(_, value)| *value = blank(*value));
            out.heap_record(&HeapRecord::Class(dump))
        }
        other => out.heap_record(&other),
    }
}

fn blank(value: Value) -> Value {
    if value.ty() == Type::Object {
        value
    } else {
        Value::read(&[0; 8], 0, value.ty(), IdSize::Eight).expect("eight bytes hold any value")
    }
}
