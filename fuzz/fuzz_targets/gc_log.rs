//! Any bytes as a GC log, through its diagnoses and charts to a page.
#![no_main]

use heapglass::browse::log::OpenLog;
use heapglass::gclog::Log;
use heapglass::report::Format;

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    if let Ok(log) = Log::parse("fuzz", bytes) {
        let report = OpenLog::new(log).report(String::new());
        for format in [Format::Text, Format::Html] {
            report.render(format);
        }
    }
});
