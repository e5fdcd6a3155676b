//! Any bytes as a Flight Recorder file, through its tables and as a GC log.
#![no_main]

use heapglass::browse::log::OpenLog;
use heapglass::gclog::Logs;
use heapglass::jfr::Recording;
use heapglass::recording;

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    let Ok(read) = Recording::read(bytes) else { return };
    recording::old_objects(&read.old_objects, 20);
    recording::allocations(&read.allocations(), 20);
    for log in Logs::parse("fuzz", bytes).map_or_default(OpenLog::of_each) {
        log.report(String::new());
    }
});
