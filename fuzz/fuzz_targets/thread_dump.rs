//! Any bytes as a saved thread dump, and as a JVM's other answers.
#![no_main]

use heapglass::live::{Stacks, reports};
use heapglass_serviceability::attach::{Reply, Request};
use heapglass_serviceability::histogram::Histogram;

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    if let Ok(stacks) = Stacks::read(bytes) {
        stacks.sections(usize::MAX);
        std::hint::black_box(stacks.dump.to_string());
    }
    reports::classes(&Histogram::parse(&String::from_utf8_lossy(bytes)), 20);
    let _ = (Request::read(bytes), Reply::parse(bytes));
});
