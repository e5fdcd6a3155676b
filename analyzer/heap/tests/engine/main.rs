//! The engine through its public interface, on dumps that each test builds.

mod cache;
mod damage;
mod dominators;
mod formats;

use heapglass_heap::{Error, Heap, Id, Options, Silent};

fn try_open(bytes: &[u8], options: &Options) -> Result<Heap, Error> {
    let file = tempfile::NamedTempFile::new().expect("a temporary file");
    std::fs::write(&file, bytes).expect("room for the dump");
    Heap::open(file.path(), options, &Silent)
}

fn open(bytes: &[u8]) -> Heap {
    try_open(bytes, &Options::default()).expect("a dump")
}

/// What the object at an address retains, if it is reachable.
fn retained(heap: &Heap, address: Id) -> Option<u64> {
    heap.tree().node(heap.find(address)?).map(|node| heap.tree().retained_bytes(node))
}
