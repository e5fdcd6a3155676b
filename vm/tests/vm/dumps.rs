//! Heap dumps, as the analyser reads them.

use std::fs;
use std::os::unix::fs::PermissionsExt;
use std::path::Path;

use heapglass::code::ClassPath;
use heapglass::heap::{Heap, Options, Silent};
use heapglass::java::Java;
use heapglass::leaks::{self, Kind};
use heapglass::memory::histogram::{Grouping, histogram};

use crate::support::{CLASSES, assert_has, folder, in_package, launch, vm};

fn open(dump: &Path) -> Heap {
    Heap::open(dump, &Options { cache: None, ..Options::default() }, &Silent).expect("a dump")
}

fn findings(dump: &Path) -> Vec<(Kind, String)> {
    let heap = open(dump);
    assert_eq!(heap.problems(), []);
    let classpath = ClassPath::open(CLASSES.as_os_str()).expect("the classes");
    let mut options = leaks::Options { classpath: Some(classpath), ..leaks::Options::default() };
    let found = leaks::find(&Java::new(&heap), &mut options, &Silent).expect("a search");
    found.findings.iter().map(|finding| (finding.kind, finding.lasting_holder())).collect()
}

#[test]
fn each_sample_has_its_one_finding() {
    let folder = folder("samples");
    let samples = [
        ("Students", "accumulation", "thread main"),
        ("GrowingVector", "static-collection", "GrowingVector.history"),
        ("ChangedMember", "mutated-key", "ChangedMember.corners"),
        ("SelfSaver", "resurrected-finalizer", "SelfSaver.saved"),
        ("StuckFinalizer", "finalizer-backlog", "StuckFinalizer$Image.finalize"),
        ("UnclosedFiles", "unclosed-resource", "UnclosedFiles.readers"),
        ("RequestLog", "thread-local", "RequestLog.log"),
        ("PluginReload", "classloader", "PluginReload.listeners"),
    ];
    for (program, kind, holder) in samples {
        launch(vm(), &folder, &format!("-Xmx512m {program} dump.hprof")).succeeded();
        assert_eq!(findings(&folder.join("dump.hprof")), [(Kind::named(kind).unwrap(), holder.to_owned())]);
    }
}

#[test]
fn running_out_of_memory_writes_a_private_dump_and_keeps_any_older_one() {
    let folder = folder("out-of-memory");
    let words = "-Xmx48m -XX:+HeapDumpOnOutOfMemoryError -XX:HeapDumpPath=dump.gz -XX:HeapDumpGzipLevel=1 OrderCache";
    let (run, dump) = (launch(vm(), &folder, words), folder.join("dump.gz"));
    assert_eq!(run.code, Some(1));
    assert_has(&run.out, "java.lang.OutOfMemoryError: Java heap space");
    assert_eq!(fs::metadata(&dump).unwrap().permissions().mode() & 0o777, 0o600);
    assert!(fs::read(&dump).unwrap().starts_with(b"\x1f\x8b"));
    assert_eq!(findings(&dump)[0].0, Kind::StaticCollection);

    fs::write(&dump, "older").unwrap();
    assert_has(&launch(vm(), &folder, words).out, "Unable to create dump.gz: File exists");
    assert_eq!((fs::read_to_string(&dump).unwrap().as_str(), fs::read_dir(&folder).unwrap().count()), ("older", 1));
}

#[test]
fn every_run_dumps_the_same_bytes() {
    /// The format's name, the size of an identifier, and the time.
    const HEADER_BYTES: usize = 19 + 4 + 8;
    let folder = folder("same-dump");
    let [first, second] = [(); 2].map(|()| {
        launch(vm(), &folder, "-XX:+HeapDumpAtExit -XX:HeapDumpPath=dump.hprof Language").succeeded();
        let bytes = fs::read(folder.join("dump.hprof")).unwrap();
        fs::remove_file(folder.join("dump.hprof")).unwrap();
        bytes
    });
    assert!(first[HEADER_BYTES..] == second[HEADER_BYTES..]);
}

#[test]
fn tracked_objects_keep_their_line_through_collections() {
    let (folder, source) = (folder("sites"), fs::read_to_string(in_package("../samples/GrowingVector.java")).unwrap());
    let line_of = |code| source.lines().position(|line| line.contains(code)).unwrap() + 1;
    launch(vm(), &folder, "-Xmx64m -Xmn2m -XX:+TrackAllocationSites GrowingVector dump.hprof").succeeded();
    let heap = open(&folder.join("dump.hprof"));
    let java = Java::new(&heap);

    let found = leaks::find(&java, &mut leaks::Options::default(), &Silent).unwrap();
    assert_has(&found.findings[0].summary.to_string(), &format!("(GrowingVector.java:{})`.", line_of("new Report(")));
    let biggest = &histogram(&java, java.tree().root(), Grouping::Site)[0];
    assert!(biggest.name.ends_with(&format!("(GrowingVector.java:{})", line_of("new char["))), "{}", biggest.name);
    assert_eq!(biggest.totals.objects, 3000);
}
