//! Writes a dump of a few objects to standard output: a thread, a map, a list, a weak reference, strings and arrays.

use std::io::{self, Write};

use heapglass_hprof::Type::{Int, Long, Object};
use heapglass_hprof::{DumpBuilder, Value};

fn main() -> io::Result<()> {
    let mut dump = DumpBuilder::new();
    let node =
        dump.class("java.util.HashMap$Node", &[("hash", Int), ("key", Object), ("value", Object), ("next", Object)]);
    let map = dump.class("java.util.HashMap", &[("table", Object), ("size", Int)]);
    let list = dump.class("java.util.ArrayList", &[("elementData", Object), ("size", Int)]);
    let reference = dump.class("java.lang.ref.Reference", &[("referent", Object)]);
    let weak = dump.subclass("java.lang.ref.WeakReference", reference, &[]);
    let shop = dump.class("demo.Shop", &[("orders", Object), ("last", Object)]);

    let (name, twin, numbers) = (dump.string("order"), dump.string("order"), dump.primitive_array(Long, &[0; 64]));
    let elements = dump.array(&[name, twin, 0, 0]);
    let key = dump.instance(list, &[("elementData", elements.into()), ("size", Value::Int(2))]);
    let entry = dump.instance(node, &[("key", key.into()), ("value", twin.into())]);
    let table = dump.array(&[0, entry]);
    let orders = dump.instance(map, &[("table", table.into()), ("size", Value::Int(1))]);
    let watcher = dump.instance(weak, &[("referent", numbers.into())]);
    let instance = dump.instance(shop, &[("orders", orders.into()), ("last", watcher.into())]);
    dump.set_static(shop, "INSTANCE", instance);
    dump.root(shop);
    dump.thread("main", &[(shop, "run", 7, &[instance])]);
    io::stdout().write_all(&dump.to_bytes())
}
