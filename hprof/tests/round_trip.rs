//! What the writer writes, the readers read; and they get past damage.

use std::io::Write;

use fastrand::Rng;
use heapglass_hprof::*;

const TYPES: [Type; 8] = Type::PRIMITIVES;

fn random_id(rng: &mut Rng, size: IdSize) -> Id {
    if size == IdSize::Four { rng.u32(1..).into() } else { rng.u64(1..) }
}

fn random_value(rng: &mut Rng, size: IdSize) -> Value {
    match rng.u8(..9) {
        0 => Value::Object(random_id(rng, size)),
        1 => Value::Boolean(rng.bool()),
        2 => Value::Char(rng.u16(..)),
        3 => Value::Float(rng.f32() - 0.5),
        4 => Value::Double(rng.f64() - 0.5),
        5 => Value::Byte(rng.i8(..)),
        6 => Value::Short(rng.i16(..)),
        7 => Value::Int(rng.i32(..)),
        _ => Value::Long(rng.i64(..)),
    }
}

fn random_heap_record<'a>(rng: &mut Rng, id_size: IdSize, noise: &'a [u8]) -> HeapRecord<'a> {
    let (id, class, trace, length) = (random_id(rng, id_size), random_id(rng, id_size), rng.u32(..), rng.usize(..600));
    let element = TYPES[rng.usize(..TYPES.len())];
    let array =
        PrimitiveArray { id, trace, element, length: length as u32, bytes: &noise[..length * element.bytes(0)] };
    match rng.u8(..9) {
        0 | 1 => HeapRecord::Instance(Instance { id, trace, class, values: &noise[..length] }),
        2 => HeapRecord::ObjectArray(ObjectArray {
            id,
            trace,
            class,
            id_size,
            bytes: &noise[..length * id_size.bytes()],
        }),
        3 => HeapRecord::PrimitiveArray(array),
        4 => HeapRecord::PrimitiveArray(PrimitiveArray { bytes: &[], ..array }),
        5 => HeapRecord::Class(Box::new(ClassDump {
            id,
            trace,
            superclass: class,
            loader: random_id(rng, id_size),
            signers: random_id(rng, id_size),
            protection_domain: random_id(rng, id_size),
            instance_bytes: rng.u32(..),
            constants: (0..rng.u16(..3)).map(|index| (index, random_value(rng, id_size))).collect(),
            statics: (0..rng.u64(..5)).map(|name| StaticField { name, value: random_value(rng, id_size) }).collect(),
            fields: (0..rng.u64(..5)).map(|name| Field { name, ty: random_value(rng, id_size).ty() }).collect(),
        })),
        6 => HeapRecord::HeapInfo { heap: trace, name: id },
        7 => HeapRecord::Unreachable(id),
        _ => {
            let kind = RootKind::ALL[rng.usize(..RootKind::ALL.len())];
            let (thread, position) = (kind.has_thread().then_some(trace), kind.has_position().then(|| rng.u32(..)));
            HeapRecord::Root(Root { kind, object: id, thread, position })
        }
    }
}

fn noise() -> Vec<u8> {
    let mut rng = Rng::with_seed(1);
    std::iter::repeat_with(|| rng.u8(..)).take(8 * 600).collect()
}

fn write(id_size: IdSize, top: &[Record<'_>], heap: &[HeapRecord<'_>]) -> Vec<u8> {
    let mut out =
        Writer::new(Vec::new(), Header { version: Version::Segmented, id_size, timestamp_millis: 7 }).expect("writes");
    top.iter().try_for_each(|record| out.record(record)).expect("writes");
    heap.iter().try_for_each(|record| out.heap_record(record)).expect("writes");
    out.record(&Record::HeapEnd).expect("writes");
    out.finish().expect("writes")
}

#[derive(Default)]
struct Read<'a> {
    top: Vec<Record<'a>>,
    segments: Vec<Segment<'a>>,
    heap: Vec<HeapRecord<'a>>,
    errors: Vec<Error>,
}

fn read(bytes: &[u8]) -> Read<'_> {
    let mut read = Read::default();
    for record in Dump::parse(bytes).expect("a header").records() {
        match record {
            Ok((_, Record::Heap(segment))) => {
                read.segments.push(segment);
                for record in segment.records() {
                    match record {
                        Ok((_, record)) => read.heap.push(record),
                        Err(error) => read.errors.push(error),
                    }
                }
            }
            Ok((_, record)) => read.top.push(record),
            Err(error) => read.errors.push(error),
        }
    }
    read
}

fn instances(count: u64) -> Vec<HeapRecord<'static>> {
    (1..=count).map(|n| HeapRecord::Instance(Instance { id: n * 4096, trace: 1, class: 8, values: &[0; 7] })).collect()
}

#[test]
fn every_record_round_trips() {
    let noise = noise();
    for (seed, id_size) in (0..6).zip([IdSize::Four, IdSize::Eight].into_iter().cycle()) {
        let mut rng = Rng::with_seed(seed);
        let [a, b, c, d] = [(); 4].map(|()| random_id(&mut rng, id_size));
        let mut top = vec![
            Record::Symbol { id: a, text: b"name" },
            Record::LoadClass(LoadClass { serial: 3, class: b, trace: 4, name: a }),
            Record::Frame(Frame { id: a, method: b, signature: c, source_file: d, class_serial: 3, line: -3 }),
            Record::Trace(Trace { serial: 4, thread: 5, frames: vec![a, b, c] }),
            Record::Other { tag: 0x0E, body: &noise[..6] },
        ];
        let heap: Vec<_> = (0..6000).map(|_| random_heap_record(&mut rng, id_size, &noise)).collect();
        let bytes = write(id_size, &top, &heap);
        let read = read(&bytes);
        top.push(Record::HeapEnd);
        assert_eq!((read.top, read.errors), (top, vec![]));
        assert!(read.heap == heap, "seed {seed}");
        assert!(read.segments.len() > 1 && read.segments.iter().all(|segment| segment.bytes.len() <= 1 << 20));
    }
}

#[test]
fn splitting_a_segment_keeps_its_records_and_offsets() {
    let bytes = write(IdSize::Eight, &[], &instances(5000));
    let whole = read(&bytes).segments[0];
    let (mut parts, mut rest) = (Vec::new(), Some(whole));
    while let Some((part, more)) = rest.map(|segment| segment.split(1000)) {
        parts.push(part);
        rest = more;
    }
    assert!(parts.len() > 100);
    assert!(parts.iter().flat_map(Segment::records).eq(whole.records()));
}

#[test]
fn a_cut_file_gives_every_whole_record_and_one_error() {
    let (heap, first, each) = (instances(40), Header::BYTES + 9, 32);
    let bytes = write(IdSize::Eight, &[], &heap);
    for length in (first..bytes.len()).filter(|&length| length != bytes.len() - 9) {
        let read = read(&bytes[..length]);
        assert_eq!(read.heap, heap[..heap.len().min((length - first) / each)], "cut at {length}");
        assert_eq!(read.errors.iter().map(|error| error.kind).collect::<Vec<_>>(), [ErrorKind::Cut]);
    }
}

#[test]
fn a_segment_that_jdk_8_never_finished_is_read_to_the_end() {
    let heap = instances(40);
    let mut bytes = write(IdSize::Eight, &[], &heap);
    bytes.truncate(bytes.len() - 9);
    bytes[Header::BYTES + 5..][..4].fill(0);
    let read = read(&bytes);
    assert_eq!((read.heap, read.errors), (heap, vec![Error { offset: 31, kind: ErrorKind::Cut }]));
}

#[test]
fn reading_resumes_behind_damage() {
    let (symbols, heap): (Vec<_>, _) =
        ((1..20).map(|id| Record::Symbol { id, text: b"abc" }).collect(), instances(100));
    let mut bytes = write(IdSize::Eight, &symbols, &heap);
    let (bad_symbol, bad_instance) = (Header::BYTES + 5 * 20, Header::BYTES + 19 * 20 + 9 + 50 * 32);
    bytes[bad_symbol + 5] = 0xFF;
    bytes[bad_instance] = 0x77;
    let read = read(&bytes);
    assert_eq!((read.top.len(), read.heap.len()), (18 + 1, 99));
    let places: Vec<_> = read.errors.iter().map(|error| (error.offset as usize, error.kind)).collect();
    assert_eq!(places, [(bad_symbol, ErrorKind::Overrun), (bad_instance, ErrorKind::UnknownTag(0x77))]);
}

/// The zeros between the two records are never touched, so they take no memory.
#[test]
fn lengths_past_2_gib_are_unsigned_and_may_wrap_at_4() {
    const ARRAY: usize = 3 << 30;
    for (tag, arrays) in [(0x1C, 1), (0x0C, 2)] {
        let length = arrays * (18 + ARRAY);
        let mut bytes = vec![0; Header::BYTES + 9 + length];
        bytes[..Header::BYTES].copy_from_slice(&write(IdSize::Eight, &[], &[])[..Header::BYTES]);
        bytes[Header::BYTES] = tag;
        bytes[Header::BYTES + 5..][..4].copy_from_slice(&(length as u32).to_be_bytes());
        for start in (Header::BYTES + 9..bytes.len()).step_by(18 + ARRAY) {
            let head = [&[0x23][..], &8u64.to_be_bytes(), &[0; 4], &(ARRAY as u32).to_be_bytes(), &[Type::Byte as u8]]
                .concat();
            bytes[start..][..18].copy_from_slice(&head);
        }
        let read = read(&bytes);
        assert_eq!((read.heap.len(), read.errors), (arrays, vec![]));
    }
}

#[test]
fn foreign_files_are_named() {
    let kind = |bytes: &[u8]| Dump::parse(bytes).map(drop).map_err(|error| error.kind);
    assert_eq!(kind(b""), Err(ErrorKind::Empty));
    assert_eq!(kind(b"Exception in thread main"), Err(ErrorKind::NotHprof));
    assert_eq!(kind(b"\0\x12portable heap dump\0\0"), Err(ErrorKind::OpenJ9));
    assert_eq!(kind(b"JAVA PROFILE 1.0.1, created Mon"), Err(ErrorKind::TextFormat));
    assert_eq!(kind(b"JAVA PROFILE 1.0.2\0\0\0\0\x05\0\0\0\0\0\0\0\0"), Err(ErrorKind::IdSize(5)));
}

#[test]
fn names_are_spelled_as_in_source() {
    for (internal, source) in
        [("[[I", "int[][]"), ("[Lx/Y$Z;", "x.Y$Z[]"), ("java/lang/Long", "java.lang.Long"), ("B", "B")]
    {
        assert_eq!((names::to_source(internal), names::to_internal(source)), (source.to_owned(), internal.to_owned()));
    }
    assert_eq!(names::to_source("java.lang.Class[]"), "java.lang.Class[]");
    assert_eq!(names::decode(b"\xED\xA0\xB5\xED\xB0\x80\xC0\x80"), "\u{1D400}\0");
}

fn gzip_members(data: &[u8], member_bytes: usize, level: u32) -> Vec<u8> {
    let member = |part| {
        let mut encoder = flate2::write::GzEncoder::new(Vec::new(), flate2::Compression::new(level));
        encoder.write_all(part).and_then(|()| encoder.finish()).expect("compresses")
    };
    data.chunks(member_bytes).flat_map(member).collect()
}

fn inflate(compressed: &[u8]) -> (Vec<u8>, bool) {
    let batches: Vec<_> = gzip::inflate(compressed).collect();
    (
        batches.iter().flatten().flatten().flat_map(|block| block.bytes.clone()).collect(),
        batches.iter().all(Result::is_ok),
    )
}

#[test]
fn gzip_is_read_whatever_its_members() {
    // Stored without compression, the inner file looks like members of the outer one.
    let data = [gzip_members(&noise(), 100, 6), noise().repeat(700)].concat();
    for (member_bytes, level) in [(usize::MAX, 1), (1 << 20, 1), (50_000, 0), (1_500_000, 0)] {
        let compressed = gzip_members(&data, member_bytes, level);
        assert!(inflate(&compressed) == (data.clone(), true), "members of {member_bytes}");
        let (start, whole) = inflate(&compressed[..compressed.len() / 2]);
        assert!(!whole && start.len() > data.len() / 4 && data.starts_with(&start));
    }
}
