//! Android's library has other names for the classes and fields that some kinds are known by.

use heapglass_hprof::{DumpBuilder, Type, Value};
use serde_json::Value as Json;

use crate::support::{built, json, rows};

fn findings(name: &str, dump: &DumpBuilder) -> Vec<[Json; 3]> {
    let report = json("analyze", &built(name, dump), &[]);
    rows(&report["leaks"]).iter().map(|finding| ["kind", "holder", "count"].map(|key| finding[key].clone())).collect()
}

#[test]
fn open_streams_are_counted_and_closed_ones_are_not() {
    let mut dump = DumpBuilder::new();
    let descriptor_class = dump.class("java.io.FileDescriptor", &[("descriptor", Type::Int)]);
    let stream_class = dump.class("java.io.FileInputStream", &[("fd", Type::Object), ("path", Type::Object)]);
    let path = Value::Object(dump.string("/data/settings"));
    let mut streams = Vec::new();
    for number in (10..130).chain([-1; 50]) {
        let descriptor = dump.instance(descriptor_class, &[("descriptor", Value::Int(number))]);
        streams.push(dump.instance(stream_class, &[("fd", Value::Object(descriptor)), ("path", path)]));
    }
    let array = dump.array(&streams);
    let app = dump.class("com.shop.App", &[]);
    dump.set_static(app, "streams", Value::Object(array));
    let expected: [Json; 3] = ["unclosed-resource".into(), "com.shop.App.streams".into(), 120.into()];
    assert_eq!(findings("android-streams.hprof", &dump), [expected]);
}

#[test]
fn a_backlog_is_found_with_no_stacks() {
    let mut dump = DumpBuilder::new();
    let reference = dump.class("java.lang.ref.Reference", &[("referent", Type::Object), ("queueNext", Type::Object)]);
    let finalizer = dump.subclass("java.lang.ref.FinalizerReference", reference, &[("zombie", Type::Object)]);
    let bitmap = dump.class("com.shop.Bitmap", &[]);
    let mut head = 0;
    for _ in 0..1500 {
        let dead = dump.instance(bitmap, &[]);
        head = dump.instance(finalizer, &[("zombie", Value::Object(dead)), ("queueNext", Value::Object(head))]);
    }
    let queue_class = dump.class("java.lang.ref.ReferenceQueue", &[("head", Type::Object)]);
    let queue = dump.instance(queue_class, &[("head", Value::Object(head))]);
    dump.set_static(finalizer, "queue", Value::Object(queue));
    let daemon_class = dump.class("java.lang.Daemons$FinalizerDaemon", &[("finalizingObject", Type::Object)]);
    let stuck = dump.instance(bitmap, &[]);
    let daemon = dump.instance(daemon_class, &[("finalizingObject", Value::Object(stuck))]);
    dump.set_static(daemon_class, "INSTANCE", Value::Object(daemon));
    let expected: [Json; 3] = ["finalizer-backlog".into(), "com.shop.Bitmap.finalize".into(), 1500.into()];
    assert_eq!(findings("android-backlog.hprof", &dump), [expected]);
}
