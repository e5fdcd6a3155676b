//! Open files and sockets.
//!
//! A closed object may keep its descriptor's number, so each kind of owner is asked in its own way.

use std::collections::BTreeMap;

use heapglass_heap::{ObjectId, Value};
use rustc_hash::FxHashSet;

use crate::Java;

/// What a descriptor is open to. It is compared, never shown: a path may be secret.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Target {
    /// By its path.
    File(String),
    /// The other end of a socket.
    Peer {
        /// The numbers of its address.
        address: Vec<i64>,
        /// Its port.
        port: i64,
    },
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

/// One live owner for each open descriptor, by the class that users know it as and by what it is open to.
pub fn open_owners(java: &Java<'_>) -> BTreeMap<(&'static str, Target), Vec<ObjectId>> {
    let owners = java.alive_extending(&OWNERS.map(|(declaring, ..)| declaring));
    let mut seen = FxHashSet::default();
    let mut by_target = BTreeMap::<_, Vec<ObjectId>>::new();
    for (declaring, known_as, read) in OWNERS {
        for &owner in &owners {
            if java.classes().extends(java.class_id(owner), declaring)
                && !is_closed(java, owner, declaring)
                && let Some((descriptor, target)) = read(java, owner, declaring)
                && is_open(java, descriptor)
                && seen.insert(descriptor)
            {
                by_target.entry((known_as, target)).or_default().push(owner);
            }
        }
    }
    by_target
}

/// The last of the JDK's buffers and readers around a stream.
pub fn outermost_stream(java: &Java<'_>, stream: ObjectId) -> ObjectId {
    let is_wrapper = |&outer: &ObjectId| {
        ["java.io.", "sun.nio."].iter().any(|package| java.class_of(outer).name.starts_with(package))
    };
    java.path_to_root(stream).skip(1).take(8).take_while(is_wrapper).last().unwrap_or(stream)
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
    let path = java.text(follow(java, owner, class, "path")?, 1 << 16)?;
    Some((follow(java, owner, class, "fd")?, Target::File(path)))
}

fn socket(java: &Java<'_>, owner: ObjectId, class: &str) -> Option<(ObjectId, Target)> {
    let outer = follow(java, owner, class, "impl")?;
    let inner = java.follow(outer, "delegate").unwrap_or(outer);
    let closed_state = java.static_field("sun.nio.ch.NioSocketImpl", "ST_CLOSED");
    if closed_state.is_some() && java.field(inner, "state") == closed_state {
        return None;
    }
    Some((java.follow(inner, "fd")?, peer(java, java.follow(inner, "address")?, java.integer(inner, "port")?)?))
}

fn socket_channel(java: &Java<'_>, owner: ObjectId, class: &str) -> Option<(ObjectId, Target)> {
    let remote = java.follow(follow(java, owner, class, "remoteAddress")?, "holder")?;
    Some((follow(java, owner, class, "fd")?, peer(java, java.follow(remote, "addr")?, java.integer(remote, "port")?)?))
}

fn peer(java: &Java<'_>, inet_address: ObjectId, port: i64) -> Option<Target> {
    let address =
        match java.follow(inet_address, "holder6").and_then(|holder| java.record(java.follow(holder, "ipaddress")?)) {
            Some(heapglass_heap::HeapRecord::PrimitiveArray(bytes)) => {
                bytes.elements().filter_map(Value::integer).collect()
            }
            _ => vec![java.integer(java.follow(inet_address, "holder").unwrap_or(inet_address), "address")?],
        };
    Some(Target::Peer { address, port })
}
