//! Any text as SQL or OQL, run on a small heap.
#![no_main]

use std::io::Write;
use std::sync::LazyLock;
use std::time::{Duration, Instant};

use heapglass::heap::{Heap, Options, Progress, Silent, Type};
use heapglass::query::Database;
use heapglass_hprof::DumpBuilder;

static DATABASE: LazyLock<Database> = LazyLock::new(|| {
    let mut dump = DumpBuilder::new();
    let node = dump.class("demo.Node", &[("next", Type::Object), ("size", Type::Int)]);
    let tail = dump.instance(node, &[]);
    let head = dump.instance(node, &[("next", tail.into())]);
    dump.root(head);
    let mut file = tempfile::NamedTempFile::new().expect("a scratch file");
    file.write_all(&dump.to_bytes()).expect("room for the dump");
    Database::new(Heap::open(file.path(), &Options::default(), &Silent).expect("a sound dump").into())
});

/// SQL can loop for ever.
struct Until(Instant);

impl Progress for Until {
    fn is_cancelled(&self) -> bool {
        Instant::now() > self.0
    }
}

libfuzzer_sys::fuzz_target!(|text: &str| {
    match DATABASE.query(text, 100, &Until(Instant::now() + Duration::from_millis(200))) {
        Ok(answer) => assert!(answer.rows.iter().all(|row| row.len() == answer.columns.len())),
        Err(error) => drop(error.pointer(text)),
    }
});
