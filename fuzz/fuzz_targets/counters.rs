//! Any bytes as a counter file, through to the lines of `stat` and `heap`.
#![no_main]

use std::time::Duration;

use heapglass::live::{About, Sample, reports};
use heapglass_serviceability::counters::Counters;

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    if let Ok(counters) = Counters::parse(bytes) {
        let sample = Sample::read(&counters, Duration::ZERO, Duration::ZERO);
        reports::line(&sample, Some(&sample)).1.iter().for_each(|cell| drop(cell.to_string()));
        reports::heap(&About::default(), &sample);
    }
});
