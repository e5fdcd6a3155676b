//! Writes the records that the readers yield.

use std::io::{self, Read, Write};

use crate::heap_record::tag as heap_tag;
use crate::record::tag;
use crate::{ClassDump, Header, HeapRecord, Id, IdSize, PrimitiveArray, Record, Root, RootKind, Value};

/// As HotSpot does since JDK 11: a longer record gets a segment to itself.
const SEGMENT_BYTES: usize = 1 << 20;

/// Writes a dump, gathering heap records into segments that never split one.
///
/// The usual order is symbols, class names, frames and traces, heap records, and [`Record::HeapEnd`].
#[derive(Debug)]
pub struct Writer<W: Write> {
    out: W,
    segment: Body,
}

impl<W: Write> Writer<W> {
    /// Writes the header. Small writes follow, so `out` should be buffered.
    pub fn new(mut out: W, header: Header) -> io::Result<Self> {
        out.write_all(header.version.signature())?;
        out.write_all(&(header.id_size as u32).to_be_bytes())?;
        out.write_all(&header.timestamp_millis.to_be_bytes())?;
        Ok(Self { out, segment: Body { bytes: Vec::new(), id_size: header.id_size } })
    }

    /// Writes a top-level record, behind any heap records so far.
    pub fn record(&mut self, record: &Record<'_>) -> io::Result<()> {
        self.end_segment(self.segment.bytes.len())?;
        let body = &mut Body { bytes: Vec::new(), id_size: self.segment.id_size };
        let (tag, body) = match record {
            Record::Symbol { id, text } => (tag::UTF8, body.id(*id).raw(text)),
            Record::LoadClass(load) => {
                (tag::LOAD_CLASS, body.u4(load.serial).id(load.class).u4(load.trace).id(load.name))
            }
            Record::Frame(frame) => {
                body.id(frame.id).id(frame.method).id(frame.signature).id(frame.source_file);
                (tag::FRAME, body.u4(frame.class_serial).u4(frame.line as u32))
            }
            Record::Trace(trace) => {
                body.u4(trace.serial).u4(trace.thread).u4(fitted(trace.frames.len())?);
                (tag::TRACE, trace.frames.iter().fold(body, |body, &frame| body.id(frame)))
            }
            Record::Heap(segment) => {
                let tag = if segment.whole_heap { tag::HEAP_DUMP } else { tag::HEAP_SEGMENT };
                return write_record(&mut self.out, tag, segment.bytes);
            }
            Record::HeapEnd => (tag::HEAP_END, body),
            Record::Other { tag, body: bytes } => (*tag, body.raw(bytes)),
        };
        write_record(&mut self.out, tag, &body.bytes)
    }

    /// Adds a record to the heap.
    pub fn heap_record(&mut self, record: &HeapRecord<'_>) -> io::Result<()> {
        let earlier = self.segment.bytes.len();
        self.segment.heap_record(record)?;
        if self.segment.bytes.len() > SEGMENT_BYTES { self.end_segment(earlier) } else { Ok(()) }
    }

    /// Adds an array with zeros in place of its content. A long one takes no memory.
    pub fn blank_array(&mut self, array: PrimitiveArray<'_>) -> io::Result<()> {
        static ZEROS: [u8; 1 << 16] = [0; 1 << 16];
        if let Some(bytes) = ZEROS.get(..array.bytes.len()) {
            return self.heap_record(&HeapRecord::PrimitiveArray(PrimitiveArray { bytes, ..array }));
        }
        self.end_segment(self.segment.bytes.len())?;
        let mut head = Body { bytes: Vec::new(), id_size: self.segment.id_size };
        head.array_head(heap_tag::PRIMITIVE_ARRAY, &array);
        write_prefix(&mut self.out, tag::HEAP_SEGMENT, head.bytes.len() + array.bytes.len())?;
        io::copy(&mut head.bytes.chain(io::repeat(0).take(array.bytes.len() as u64)), &mut self.out).map(drop)
    }

    /// Writes what is pending, flushes, and gives `out` back.
    pub fn finish(mut self) -> io::Result<W> {
        self.end_segment(self.segment.bytes.len())?;
        self.out.flush()?;
        Ok(self.out)
    }

    fn end_segment(&mut self, length: usize) -> io::Result<()> {
        if length > 0 {
            write_record(&mut self.out, tag::HEAP_SEGMENT, &self.segment.bytes[..length])?;
            self.segment.bytes.drain(..length);
        }
        Ok(())
    }
}

fn write_record(out: &mut impl Write, tag: u8, body: &[u8]) -> io::Result<()> {
    write_prefix(out, tag, body.len()).and_then(|()| out.write_all(body))
}

fn write_prefix(out: &mut impl Write, tag: u8, length: usize) -> io::Result<()> {
    out.write_all(&[tag, 0, 0, 0, 0])?;
    out.write_all(&fitted::<u32>(length)?.to_be_bytes())
}

fn fitted<T: TryFrom<usize>>(length: usize) -> io::Result<T> {
    T::try_from(length).map_err(|_| io::Error::other(format!("a length of {length} does not fit an HPROF record")))
}

#[derive(Debug)]
struct Body {
    bytes: Vec<u8>,
    id_size: IdSize,
}

impl Body {
    fn raw(&mut self, bytes: &[u8]) -> &mut Self {
        self.bytes.extend_from_slice(bytes);
        self
    }

    fn u1(&mut self, number: u8) -> &mut Self {
        self.raw(&[number])
    }

    fn u2(&mut self, number: u16) -> &mut Self {
        self.raw(&number.to_be_bytes())
    }

    fn u4(&mut self, number: u32) -> &mut Self {
        self.raw(&number.to_be_bytes())
    }

    fn id(&mut self, id: Id) -> &mut Self {
        Value::Object(id).write(&mut self.bytes, self.id_size);
        self
    }

    fn typed_value(&mut self, value: Value) -> &mut Self {
        self.u1(value.ty() as u8);
        value.write(&mut self.bytes, self.id_size);
        self
    }

    fn heap_record(&mut self, record: &HeapRecord<'_>) -> io::Result<&mut Self> {
        Ok(match record {
            HeapRecord::Instance(it) => self
                .u1(heap_tag::INSTANCE)
                .id(it.id)
                .u4(it.trace)
                .id(it.class)
                .u4(fitted(it.values.len())?)
                .raw(it.values),
            HeapRecord::ObjectArray(it) => self
                .u1(heap_tag::OBJECT_ARRAY)
                .id(it.id)
                .u4(it.trace)
                .u4(fitted(it.length())?)
                .id(it.class)
                .raw(it.bytes),
            HeapRecord::PrimitiveArray(it) => {
                let left_out = it.bytes.is_empty() && it.length > 0;
                let tag = if left_out { heap_tag::ARRAY_WITHOUT_DATA } else { heap_tag::PRIMITIVE_ARRAY };
                self.array_head(tag, it).raw(it.bytes)
            }
            HeapRecord::Class(class) => self.class(class)?,
            HeapRecord::Root(root) => self.root(root),
            HeapRecord::HeapInfo { heap, name } => self.u1(heap_tag::HEAP_INFO).u4(*heap).id(*name),
            HeapRecord::Unreachable(id) => self.u1(heap_tag::UNREACHABLE).id(*id),
        })
    }

    fn array_head(&mut self, tag: u8, array: &PrimitiveArray<'_>) -> &mut Self {
        self.u1(tag).id(array.id).u4(array.trace).u4(array.length).u1(array.element as u8)
    }

    fn class(&mut self, class: &ClassDump) -> io::Result<&mut Self> {
        self.u1(heap_tag::CLASS).id(class.id).u4(class.trace).id(class.superclass).id(class.loader);
        self.id(class.signers).id(class.protection_domain).id(0).id(0).u4(class.instance_bytes);
        self.u2(fitted(class.constants.len())?);
        for &(index, value) in &class.constants {
            self.u2(index).typed_value(value);
        }
        self.u2(fitted(class.statics.len())?);
        for field in &class.statics {
            self.id(field.name).typed_value(field.value);
        }
        self.u2(fitted(class.fields.len())?);
        Ok(class.fields.iter().fold(self, |body, field| body.id(field.name).u1(field.ty as u8)))
    }

    fn root(&mut self, root: &Root) -> &mut Self {
        self.u1(root.kind as u8).id(root.object);
        if root.kind == RootKind::JniGlobal {
            self.id(0);
        }
        if root.kind.has_thread() {
            self.u4(root.thread.unwrap_or_default());
        }
        if root.kind.has_position() {
            self.u4(root.position.unwrap_or(u32::MAX));
        }
        self
    }
}
