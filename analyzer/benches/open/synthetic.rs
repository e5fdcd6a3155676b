//! Dumps of awkward shapes, written directly: the graphs on which dominator algorithms turn quadratic or overflow.

use std::fs::File;
use std::io::{self, BufWriter};
use std::path::Path;

use heapglass_hprof::{
    ClassDump, Field, Header, HeapRecord, IdSize, Instance, LoadClass, Record, Root, RootKind, Type, Version, Writer,
};

/// For a node and the number of nodes, the nodes that its two fields refer to. Node 0 is the root.
type Edges = fn(u64, u64) -> [u64; 2];

/// Each shape's name, edges, and nodes for each class.
pub const SHAPES: [(&str, Edges, u64); 7] = [
    ("list", |at, _| [at + 1, NULL], u64::MAX),
    ("ladder", |at, _| [at + 1, at + 2], u64::MAX),
    ("comb", comb, u64::MAX),
    ("fan-in", |at, count| [at + 1, count - 1], u64::MAX),
    ("dead-cycles", |at, _| if at == 0 { [NULL; 2] } else { [at ^ 1, at + 2] }, u64::MAX),
    ("classes", |at, _| [2 * at + 1, 2 * at + 2], 20),
    ("random", |at, count| [at + 1, fastrand::Rng::with_seed(at).u64(..count)], u64::MAX),
];
const NULL: u64 = u64::MAX;

/// A long handle, at whose end is a list of teeth; a second list, from the root, leads to each tooth too.
fn comb(at: u64, count: u64) -> [u64; 2] {
    let quarter = count / 4;
    match at / quarter {
        0 => [at + 1, if at == 0 { 2 * quarter } else { NULL }],
        1 | 2 => [if (at + 1).is_multiple_of(quarter) { NULL } else { at + 1 }, 3 * quarter + at % quarter],
        _ => [NULL; 2],
    }
}

pub fn write(path: &Path, edges: Edges, count: u64, nodes_per_class: u64) -> io::Result<()> {
    let id_size = IdSize::Eight;
    let mut out = Writer::new(
        BufWriter::new(File::create(path)?),
        Header { version: Version::Segmented, id_size, timestamp_millis: 0 },
    )?;
    let (node, class) = (|at: u64| if at < count { (1 << 32) + 24 * at } else { 0 }, |number: u64| 1024 + 128 * number);
    let classes = count.div_ceil(nodes_per_class);
    out.record(&Record::Symbol { id: 1, text: b"first" })?;
    out.record(&Record::Symbol { id: 2, text: b"second" })?;
    for number in 0..classes {
        out.record(&Record::Symbol {
            id: class(number),
            text: format!("bench/p{}/Node{number}", number / 50).as_bytes(),
        })?;
        out.record(&Record::LoadClass(LoadClass {
            serial: number as u32,
            class: class(number),
            trace: 0,
            name: class(number),
        }))?;
    }
    for number in 0..classes {
        let fields = [1, 2].map(|name| Field { name, ty: Type::Object }).to_vec();
        out.heap_record(&HeapRecord::Class(Box::new(ClassDump { id: class(number), fields, ..ClassDump::default() })))?;
    }
    out.heap_record(&HeapRecord::Root(Root::global(RootKind::JniGlobal, node(0))))?;
    for at in 0..count {
        let values = edges(at, count).map(|target| node(target).to_be_bytes());
        let instance =
            Instance { id: node(at), trace: 0, class: class(at / nodes_per_class), values: values.as_flattened() };
        out.heap_record(&HeapRecord::Instance(instance))?;
    }
    out.record(&Record::HeapEnd)?;
    out.finish().map(drop)
}
