//! Any bytes as a heap dump, through every question that is asked of one.
#![no_main]

use std::io::{self, Write};
use std::sync::{Arc, LazyLock};

use heapglass::dump::analysis::Analysis;
use heapglass::dump::{threads, waste};
use heapglass::heap::{Heap, Options, Silent};
use heapglass::java::Java;
use heapglass::memory::diff::Figures;
use heapglass::query::Database;
use heapglass::sharing::redact;
use heapglass::{leaks, memory};

static FILE: LazyLock<tempfile::NamedTempFile> =
    LazyLock::new(|| tempfile::NamedTempFile::new().expect("a scratch file"));

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    std::fs::File::create(FILE.path()).and_then(|mut file| file.write_all(bytes)).expect("room for the input");
    let Ok(heap) =
        Heap::open(FILE.path(), &Options { memory_budget: Some(1 << 28), ..Options::default() }, &Silent).map(Arc::new)
    else {
        return;
    };
    let java = Java::new(&heap);
    let analysis =
        Analysis::of(&java, &java, &mut leaks::Options::default(), 20, &Silent).expect("an open heap can be analysed");
    analysis.sections(&java, Vec::new(), true);
    threads::section(&java, 20);
    Figures::of(&java);
    let found = memory::waste::find(&java, &Silent).expect("an open heap can be swept");
    assert!(
        found.items.iter().map(|item| item.bytes).sum::<u64>() <= java.live_bytes() + 8 * java.objects().len() as u64
    );
    waste::sections(&java, &found, 20, true);
    redact::write(&java, io::sink(), &Silent).expect("an open heap can be redacted");
    let everything = "SELECT describe(address), size(address), holder(address), (SELECT count(*) FROM entries(address)) FROM objects";
    Database::new(Arc::clone(&heap)).query(everything, 200, &Silent).expect("the query is sound");
});
