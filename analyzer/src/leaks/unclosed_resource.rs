//! Many descriptors open to one file or one peer.
//!
//! A closed object may keep its descriptor's number, so each kind of owner is asked in its own way.

use std::collections::BTreeMap;

use heapglass_heap::{ObjectId, Value};
use heapglass_report::Value::Count;
use heapglass_report::code;
use rustc_hash::FxHashSet;

use super::{Confidence, Finding, Kind, Search};
use crate::java::Java;

const FIX: &str = "Open it in a try-with-resources statement, or close the old one before opening the next. \
                   If this is a pool of that size, accept the finding or raise --min-descriptors.";

/// What a descriptor is open to. It is compared, never shown: a path may be secret.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
enum Target {
    File(String),
    Peer { address: Vec<i64>, port: i64 },
}

/// Gives an open owner's descriptor and target. The class is the one in the table, whose fields a subclass may hide.
type Reader = fn(&Java<'_>, ObjectId, &str) -> Option<(ObjectId, Target)>;

/// The class that has the fields, the one that users know, and how to read it. A stream comes before its channel.
const OWNERS: [(&str, &str, Reader); 8] = [
    ("java.io.FileInputStream", "java.io.FileInputStream", file),
    ("java.io.FileOutputStream", "java.io.FileOutputStream", file),
    ("java.io.RandomAccessFile", "java.io.RandomAccessFile", file),
    ("sun.nio.ch.FileChannelImpl", "java.nio.channels.FileChannel", file),
    ("java.net.Socket", "java.net.Socket", socket),
    ("sun.nio.ch.SocketChannelImpl", "java.nio.channels.SocketChannel", socket_channel),
    ("sun.nio.ch.DatagramChannelImpl", "java.nio.channels.DatagramChannel", socket_channel),
    ("sun.nio.ch.AsynchronousSocketChannelImpl", "java.nio.channels.AsynchronousSocketChannel", socket_channel),
];

pub(super) fn find(search: &mut Search<'_>) {
    let (java, mut seen) = (search.java, FxHashSet::default());
    let owners = search.alive_extending(&OWNERS.map(|row| row.0));
    let mut by_target = BTreeMap::<_, Vec<ObjectId>>::new();
    for (declaring, known_as, read) in OWNERS {
        for &owner in owners.iter().filter(|&&it| java.classes().extends(java.class_id(it), declaring)) {
            if let Some((descriptor, target)) = read(java, owner, declaring)
                && is_open(java, descriptor)
                && seen.insert(descriptor)
            {
                by_target.entry((known_as, target)).or_default().push(owner);
            }
        }
    }
    // One holder that forgets two files has made one mistake.
    let mut by_holder = BTreeMap::<_, (ObjectId, Vec<ObjectId>, Vec<Target>)>::new();
    for ((class, target), owners) in
        by_target.into_iter().filter(|it| it.1.len() as u64 >= search.options.thresholds.descriptors)
    {
        let Some((holder, example)) = Search::usual_holder(&owners, |it| java.holder(it)) else { continue };
        let (_, all, targets) = by_holder.entry((holder, class)).or_insert((example, Vec::new(), Vec::new()));
        all.extend(owners);
        targets.push(target);
    }
    for ((holder, class), (object, owners, targets)) in by_holder {
        let place = match &targets[..] {
            [Target::File(_)] => "the same file".to_owned(),
            [Target::Peer { port, .. }] => format!("the same host and port {port}"),
            several => format!("just {} files or peers", several.len()),
        };
        let count = owners.len() as u64;
        let finding = Finding {
            kind: Kind::UnclosedResource,
            confidence: Confidence::Suspect,
            summary: format!("{} × {} are open to {place}, held by {}.", Count(count), code(class), code(&holder.name)),
            evidence: vec![
                "Each has a descriptor of its own and is not closed. That is a fact; that they are forgotten is inferred.".to_owned(),
                format!("Inspect `{:#x}` to see what it is open to.", java.address(object)),
            ],
            holder,
            class: class.to_owned(),
            count,
            retained_bytes: search.retained(owners.iter().copied()),
            object,
            fix: FIX,
        };
        // A buffer around a stream is bigger than the stream, and part of the same mistake.
        let is_wrapper =
            |&it: &ObjectId| ["java.io.", "sun.nio."].iter().any(|package| java.class_of(it).name.starts_with(package));
        let wrappers =
            owners.iter().map(|&it| java.path_to_root(it).skip(1).take(8).take_while(is_wrapper).last().unwrap_or(it));
        search.report(finding, wrappers);
    }
}

/// 0 to 2 are the standard streams. Windows has handles for files.
fn is_open(java: &Java<'_>, descriptor: ObjectId) -> bool {
    let number = |name| java.integer(descriptor, name).unwrap_or(-1);
    (number("fd") > 2 || number("handle") > 2) && number("closed") != 1
}

fn is_closed(java: &Java<'_>, owner: ObjectId, class: &str) -> bool {
    let flag = |name| java.declared_field(owner, class, name).and_then(Value::integer);
    flag("closed") == Some(1) || flag("open") == Some(0)
}

fn follow(java: &Java<'_>, owner: ObjectId, class: &str, field: &str) -> Option<ObjectId> {
    java.target(java.declared_field(owner, class, field)?)
}

fn file(java: &Java<'_>, owner: ObjectId, class: &str) -> Option<(ObjectId, Target)> {
    let path = java.text(follow(java, owner, class, "path")?, 1 << 16).filter(|_| !is_closed(java, owner, class))?;
    Some((follow(java, owner, class, "fd")?, Target::File(path)))
}

fn socket(java: &Java<'_>, owner: ObjectId, class: &str) -> Option<(ObjectId, Target)> {
    let outer = follow(java, owner, class, "impl").filter(|_| !is_closed(java, owner, class))?;
    let inner = java.follow(outer, "delegate").unwrap_or(outer);
    let closed_state = java.static_field("sun.nio.ch.NioSocketImpl", "ST_CLOSED");
    if closed_state.is_some() && java.field(inner, "state") == closed_state {
        return None;
    }
    Some((java.follow(inner, "fd")?, peer(java, java.follow(inner, "address")?, java.integer(inner, "port")?)?))
}

fn socket_channel(java: &Java<'_>, owner: ObjectId, class: &str) -> Option<(ObjectId, Target)> {
    let remote = java
        .follow(follow(java, owner, class, "remoteAddress")?, "holder")
        .filter(|_| !is_closed(java, owner, class))?;
    Some((follow(java, owner, class, "fd")?, peer(java, java.follow(remote, "addr")?, java.integer(remote, "port")?)?))
}

fn peer(java: &Java<'_>, inet_address: ObjectId, port: i64) -> Option<Target> {
    let address = match java.follow(inet_address, "holder6").and_then(|it| java.record(java.follow(it, "ipaddress")?)) {
        Some(heapglass_heap::HeapRecord::PrimitiveArray(bytes)) => {
            bytes.elements().filter_map(Value::integer).collect()
        }
        _ => vec![java.integer(java.follow(inet_address, "holder").unwrap_or(inet_address), "address")?],
    };
    Some(Target::Peer { address, port })
}
