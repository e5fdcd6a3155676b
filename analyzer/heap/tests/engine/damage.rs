//! Cut and corrupted dumps, and work that is cancelled.

use std::io::Write;

use fastrand::Rng;
use heapglass_heap::{Error, Heap, Id, Options, Progress, Type, Value};
use heapglass_hprof::gzip::Deflate;
use heapglass_hprof::{Dump, DumpBuilder};

use crate::{open, retained, try_open};

/// A cycle of two that owns an array, and the array.
fn owner_in_a_cycle() -> (DumpBuilder, Id, Id) {
    let mut dump = DumpBuilder::new();
    let class = dump.class("Node", &[("next", Type::Object), ("data", Type::Object)]);
    let data = dump.primitive_array(Type::Byte, &[0; 1000]);
    let owner = dump.instance(class, &[("data", data.into())]);
    let other = dump.instance(class, &[("next", owner.into())]);
    dump.set(owner, "next", other);
    dump.root(owner);
    (dump, owner, data)
}

#[test]
fn lost_roots_make_no_garbage_and_keep_ownership() {
    let (dump, owner, data) = owner_in_a_cycle();
    let bytes = dump.to_bytes();
    // The end record, and the one root before it.
    let heap = open(&bytes[..bytes.len() - 9 - 17]);
    let tree = heap.tree();
    assert!(!heap.is_complete() && tree.unreachable().0.is_empty());
    assert_eq!(tree.parent(tree.node(heap.find(owner).unwrap()).unwrap()), tree.stand_in());
    assert_eq!((retained(&heap, owner), retained(&heap, data)), (Some(1016 + 48), Some(1016)));
    assert_eq!(tree.retained_objects(tree.root()), heap.objects().len() as u64);
}

#[test]
fn dangling_ids_are_null_and_counted() {
    let mut dump = DumpBuilder::new();
    let array = dump.array(&[0x123, 0, 0x456]);
    dump.root(array);
    dump.root(0x789);
    let heap = open(&dump.to_bytes());
    assert_eq!((heap.is_complete(), heap.dangling_references(), retained(&heap, array)), (true, 3, Some(32)));
}

#[test]
fn a_dangling_referent_makes_no_other_reference_weak() {
    let mut dump = DumpBuilder::new();
    let reference = dump.class("java.lang.ref.Reference", &[("referent", Type::Object), ("queue", Type::Object)]);
    let [strong, weak] = [(); 2].map(|()| dump.array(&[]));
    let broken = dump.instance(reference, &[("referent", Value::Object(0x123)), ("queue", strong.into())]);
    let sound = dump.instance(reference, &[("referent", weak.into())]);
    dump.root(broken);
    dump.root(sound);
    let heap = open(&dump.to_bytes());
    let is_weak = |address| heap.tree().is_weak(heap.tree().node(heap.find(address).unwrap()).unwrap());
    assert_eq!([strong, weak].map(is_weak), [false, true]);
}

#[test]
fn any_damage_gives_a_consistent_heap_or_an_error() {
    let (mut dump, ..) = owner_in_a_cycle();
    let (class, text) = (dump.class("Demo", &[]), dump.string("text"));
    dump.thread("main", &[(class, "main", 1, &[text])]);
    let (whole, mut opened) = (dump.to_bytes(), 0);
    for seed in 0..1500 {
        let (mut rng, mut bytes) = (Rng::with_seed(seed), whole.clone());
        for _ in 0..rng.u8(1..6) {
            let (at, length) = (rng.usize(31..bytes.len() - 8), rng.usize(1..=8));
            match rng.u8(..3) {
                0 => bytes[at..at + length].fill([0, 0xFF][rng.usize(..2)]),
                1 => rng.fill(&mut bytes[at..at + length]),
                _ => bytes.copy_within(at..at + length, rng.usize(31..whole.len() - 8)),
            }
        }
        let Ok(heap) = try_open(&bytes, &Options::default()) else { continue };
        let tree = heap.tree();
        assert_eq!(tree.retained_objects(tree.root()) + tree.unreachable().0.len() as u64, heap.objects().len() as u64);
        let all_bytes: u64 = heap.objects().map(|object| tree.shallow_bytes(object)).sum();
        assert_eq!(tree.retained_bytes(tree.root()) + tree.unreachable().1, all_bytes, "seed {seed}");
        opened += 1;
    }
    assert!(opened > 1400);
}

#[test]
fn cancelling_stops_the_work() {
    struct Cancelled;
    impl Progress for Cancelled {
        fn is_cancelled(&self) -> bool {
            true
        }
    }
    let file = tempfile::NamedTempFile::new().unwrap();
    std::fs::write(&file, DumpBuilder::new().to_bytes()).unwrap();
    assert!(matches!(Heap::open(file.path(), &Options::default(), &Cancelled), Err(Error::Cancelled)));
}

/// A gzipped dump is read while it is inflated, before its end is known.
#[test]
fn a_gzipped_dump_reads_as_the_plain_one_whatever_its_damage() {
    let mut dump = DumpBuilder::new();
    let arrays: Vec<Id> = (0..750).map(|_| dump.primitive_array(Type::Byte, &[7; 16_000])).collect();
    let table = dump.array(&arrays);
    dump.root(table);
    let whole = dump.to_bytes();
    let starts: Vec<usize> = Dump::parse(&whole).unwrap().records().map(|record| record.unwrap().0 as usize).collect();
    let outcome = |bytes: &[u8]| {
        let heap = try_open(bytes, &Options::default()).map_err(|error| error.to_string())?;
        let names: Vec<String> = heap.classes().iter().map(|(_, class)| class.name.clone()).collect();
        Ok::<_, String>((heap.objects().len(), retained(&heap, table), heap.problems().to_vec(), names))
    };
    for seed in 0..24 {
        let mut rng = Rng::with_seed(seed);
        let mut bytes = whole.clone();
        // A record has a tag, four bytes of time and four of length. The last ones are the heap's.
        let start = starts[starts.len() - 1 - rng.usize(..16)];
        match seed % 6 {
            0 => {}
            1 => bytes[start] = 0x77,
            2 => bytes[start] = 0x0C,
            3 => bytes[start + 5..start + 9].fill(0),
            4 => rng.fill(&mut bytes[start + 6..start + 9]),
            _ => bytes.truncate(start + rng.usize(..9)),
        }
        let mut packer = Deflate::new(Vec::new(), 1);
        packer.write_all(&bytes).and_then(|()| packer.flush()).unwrap();
        assert_eq!(outcome(&packer.into_inner()), outcome(&bytes), "seed {seed}");
    }
}
