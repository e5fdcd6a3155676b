//! Any bytes as a GC log, through its diagnoses and charts to a page.
#![no_main]

use heapglass::browse::log::OpenLog;
use heapglass::gclog::Logs;
use heapglass::report::Format;

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    for log in Logs::parse("fuzz", bytes).map_or_default(OpenLog::of_each) {
        let report = log.report(String::new());
        for format in [Format::Text, Format::Html] {
            report.render(format);
        }
    }
});
