//! The forms that dumps come in: any order of ids and records, several heaps, sizes past 32 bits.

use fastrand::Rng;
use heapglass_heap::{Error, Header, HeapRecord, Id, IdSize, Options, RootKind, Snapshot, Type, Value, Version};
use heapglass_hprof::{ClassDump, DumpBuilder, Field, Instance, LoadClass, PrimitiveArray, Record, Root, Writer};

use crate::{open, retained, try_open};

const NODE: Id = 2;

/// A dump for each list of addresses: a chain of `Node`s whose class comes last, as the old agent has it.
fn chains(id_size: IdSize, heaps: &[&[Id]]) -> std::io::Result<Vec<u8>> {
    let mut out = Writer::new(Vec::new(), Header { version: Version::Segmented, id_size, timestamp_millis: 0 })?;
    out.record(&Record::Symbol { id: 1, text: b"Node" })?;
    for addresses in heaps {
        out.heap_record(&HeapRecord::Root(Root::global(RootKind::JniGlobal, addresses[0])))?;
        for (at, &id) in addresses.iter().enumerate() {
            let mut values = Vec::new();
            Value::Object(addresses.get(at + 1).copied().unwrap_or(0)).write(&mut values, id_size);
            out.heap_record(&HeapRecord::Instance(Instance { id, trace: 0, class: NODE, values: &values }))?;
        }
        out.record(&Record::LoadClass(LoadClass { serial: 1, class: NODE, trace: 0, name: 1 }))?;
        let fields = vec![Field { name: 1, ty: Type::Object }];
        out.heap_record(&HeapRecord::Class(Box::new(ClassDump { id: NODE, fields, ..ClassDump::default() })))?;
        out.record(&Record::HeapEnd)?;
    }
    out.finish()
}

#[test]
fn every_address_is_found_however_they_are_spread() {
    let mut rng = Rng::with_seed(5);
    let dense = || (0..20_000).map(|n| 0x7000_0000 + 16 * n);
    let spreads: [(IdSize, Vec<Id>); 5] = [
        (IdSize::Eight, dense().collect()),
        (IdSize::Four, (0..20_000).map(|n| 0x5000_0001 + n).collect()),
        (IdSize::Eight, dense().chain(dense().map(|address| address + (1 << 44))).collect()),
        (IdSize::Eight, (1..5000).map(|n| n * 70_008).collect()),
        (IdSize::Eight, (0..5000).map(|_| rng.u64(9..)).collect()),
    ];
    for (id_size, mut addresses) in spreads {
        for _ in ["as made", "shuffled"] {
            let heap = open(&chains(id_size, &[&addresses]).unwrap());
            assert!(heap.is_complete());
            for (at, &address) in addresses.iter().enumerate() {
                let object = heap.find(address).unwrap();
                assert_eq!((heap.address(object), heap.class_of(object).name.as_str()), (address, "Node"));
                assert_eq!(
                    heap.tree().retained_objects(heap.tree().node(object).unwrap()),
                    (addresses.len() - at) as u64
                );
            }
            assert_eq!([0, 0x7000_0008, 0x7000_0011, u64::MAX].map(|address| heap.find(address)), [None; 4]);
            rng.shuffle(&mut addresses);
        }
    }
}

#[test]
fn each_snapshot_is_a_heap_of_its_own() {
    let bytes = chains(IdSize::Four, &[&[64, 80], &[64, 96, 112]]).unwrap();
    let pick = |snapshot| try_open(&bytes, &Options { snapshot, ..Options::default() });
    for (number, retained_bytes) in [(1, 32), (2, 48)] {
        let heap = pick(number).unwrap();
        assert_eq!((heap.snapshot(), retained(&heap, 64)), (Snapshot { number, of: 2 }, Some(retained_bytes)));
    }
    assert!(matches!(pick(3), Err(Error::NoSuchSnapshot { wanted: 3, held: 2 })));
}

/// Android's arrays without data make this a file of a few hundred bytes.
#[test]
fn sizes_pass_4_gib() -> std::io::Result<()> {
    let mut dump = DumpBuilder::new();
    let owner = dump.array(&[8, 16, 24]);
    dump.root(owner);
    let bytes = dump.to_bytes();
    let mut more = Writer::new(Vec::new(), Header::parse(&bytes).unwrap())?;
    for id in [8, 16, 24] {
        more.heap_record(&HeapRecord::PrimitiveArray(PrimitiveArray {
            id,
            trace: 1,
            element: Type::Long,
            length: 1 << 30,
            bytes: &[],
        }))?;
    }
    more.record(&Record::HeapEnd)?;
    let heap = open(&[&bytes[..bytes.len() - 9], &more.finish()?[Header::BYTES..]].concat());
    assert_eq!(retained(&heap, 16), Some((8 << 30) + 16));
    assert_eq!(retained(&heap, owner), Some(3 * ((8 << 30) + 16) + 32));
    Ok(())
}

#[test]
fn a_stack_holds_its_locals_for_its_thread() {
    let mut dump = DumpBuilder::new();
    let (class, local) = (dump.class("Demo", &[]), dump.primitive_array(Type::Byte, &[0; 1000]));
    let thread = dump.thread("main", &[(class, "work", 9, &[]), (class, "main", 3, &[local])]);
    let heap = open(&dump.to_bytes());
    let (thread, local) = (heap.find(thread).unwrap(), heap.find(local).unwrap());
    assert_eq!(heap.path_to_root(local).collect::<Vec<_>>(), [local, thread]);
    assert_eq!(heap.link(thread, local), Some(heapglass_heap::Link::Local(Some(1))));
    let frames: Vec<_> =
        heap.frames(&heap.threads()[0]).map(|frame| (&*frame.class, &*frame.method, frame.line)).collect();
    assert_eq!(frames, [("Demo", "work", Some(9)), ("Demo", "main", Some(3))]);
}

#[test]
fn lengths_and_rows_around_16_bits_are_exact() {
    let mut dump = DumpBuilder::new();
    let mut expected = Vec::new();
    for length in [65_534, 65_535, 65_536, 3, 140_000, 0] {
        let mut elements = vec![dump.primitive_array(Type::Byte, &[1]); length / 2];
        elements.resize(length, dump.primitive_array(Type::Byte, &vec![0; length]));
        let array = dump.array(&elements);
        dump.root(array);
        let held_bytes = if length == 0 { 0 } else { 24 + (16 + length).next_multiple_of(8) };
        expected.push((array, (16 + 4 * length).next_multiple_of(8) + held_bytes));
    }
    let heap = open(&dump.to_bytes());
    for (array, bytes) in expected {
        assert_eq!(retained(&heap, array), Some(bytes as u64));
    }
}
