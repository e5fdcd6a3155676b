//! Open files and sockets.
//!
//! A closed object may keep its descriptor's number, so each kind of owner is asked in its own way.

use heapglass_heap::{HeapRecord, ObjectId, Value};
use rustc_hash::FxHashSet;

use crate::Java;

/// The methods that open a descriptor, each as the end of `Class.method`.
pub const OPENERS: &[&str] = &[
    "FileInputStream.<init>",
    "FileOutputStream.<init>",
    "FileReader.<init>",
    "FileWriter.<init>",
    "RandomAccessFile.<init>",
    "Socket.<init>",
    "Socket.accept",
    "Channel.open",
    "Channel.accept",
    "Files.list",
    "Files.lines",
    "Files.walk",
    "Files.newDirectoryStream",
    "Files.newInputStream",
    "Files.newOutputStream",
    "Files.newBufferedReader",
    "Files.newBufferedWriter",
];

/// An open file, folder or socket.
#[derive(Clone, Debug)]
pub struct Descriptor {
    /// The live object that owns it.
    pub owner: ObjectId,
    /// The class that users know the owner as.
    pub class: &'static str,
    /// What it is open to.
    pub target: Target,
    /// Whether a thread is reading or writing it, or a selector watches it.
    pub is_attended: bool,
}

/// What a descriptor is open to. It is compared, never shown: a path may be secret.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Target {
    /// A file or a folder, by its path.
    File(String),
    /// The other end of a socket.
    Peer {
        /// The numbers of its address.
        address: Vec<i64>,
        /// Its port.
        port: i64,
    },
    /// Whoever connected to this port of the JVM's.
    Accepted(i64),
    /// The owner does not say.
    Unknown,
}

/// What an open owner has.
struct Opening {
    /// What is the same for all owners of one descriptor.
    identity: ObjectId,
    target: Target,
    /// A socket's own port.
    local_port: Option<i64>,
    is_attended: bool,
}

/// Reads an owner, unless it is closed. The class is the one in the table, whose fields a subclass may hide.
type Reader = fn(&Java<'_>, ObjectId, &str) -> Option<Opening>;

/// The class that has the fields, the one that users know, and how to read it. A stream comes before its channel.
const OWNERS: [(&str, &str, Reader); 10] = [
    ("java.io.FileInputStream", "java.io.FileInputStream", file),
    ("java.io.FileOutputStream", "java.io.FileOutputStream", file),
    ("java.io.RandomAccessFile", "java.io.RandomAccessFile", file),
    ("sun.nio.ch.FileChannelImpl", "java.nio.channels.FileChannel", file),
    ("sun.nio.fs.UnixDirectoryStream", "java.nio.file.DirectoryStream", folder),
    ("sun.nio.fs.WindowsDirectoryStream", "java.nio.file.DirectoryStream", folder),
    ("java.net.Socket", "java.net.Socket", socket),
    ("sun.nio.ch.SocketChannelImpl", "java.nio.channels.SocketChannel", socket_channel),
    ("sun.nio.ch.DatagramChannelImpl", "java.nio.channels.DatagramChannel", socket_channel),
    ("sun.nio.ch.AsynchronousSocketChannelImpl", "java.nio.channels.AsynchronousSocketChannel", socket_channel),
];

/// Each open descriptor, with one of its live owners.
pub fn open(java: &Java<'_>) -> Vec<Descriptor> {
    let owners = java.alive_extending(&OWNERS.map(|(declaring, ..)| declaring));
    let mut seen = FxHashSet::default();
    let mut openings = Vec::new();
    for (declaring, class, read) in OWNERS {
        for &owner in &owners {
            if java.classes().extends(java.class_id(owner), declaring)
                && !is_closed(java, owner, declaring)
                && let Some(opening) = read(java, owner, declaring)
                && seen.insert(opening.identity)
            {
                openings.push((owner, class, opening));
            }
        }
    }
    // Only sockets that were accepted share their own port.
    let mut ports = FxHashSet::default();
    let all_ports = openings.iter().filter_map(|(.., opening)| opening.local_port);
    let shared_ports: FxHashSet<i64> = all_ports.filter(|&port| port > 0 && !ports.insert(port)).collect();
    let descriptor = |(owner, class, opening): (ObjectId, &'static str, Opening)| {
        let listening_port = opening.local_port.filter(|port| shared_ports.contains(port));
        let target = listening_port.map_or(opening.target, Target::Accepted);
        Descriptor { owner, class, target, is_attended: opening.is_attended }
    };
    openings.into_iter().map(descriptor).collect()
}

/// The last of the JDK's buffers and readers around a stream.
pub fn outermost_stream(java: &Java<'_>, stream: ObjectId) -> ObjectId {
    let is_wrapper = |&outer: &ObjectId| {
        ["java.io.", "sun.nio."].iter().any(|package| java.class_of(outer).name.starts_with(package))
    };
    java.path_to_root(stream).skip(1).take(8).take_while(is_wrapper).last().unwrap_or(stream)
}

/// 0 to 2 are the standard streams. Windows has handles for files, and Android another name.
fn if_open(java: &Java<'_>, descriptor: ObjectId) -> Option<ObjectId> {
    let number = |name| java.integer(descriptor, name).unwrap_or(-1);
    let has_number = ["fd", "handle", "descriptor"].into_iter().any(|name| number(name) > 2);
    (has_number && number("closed") != 1).then_some(descriptor)
}

fn is_closed(java: &Java<'_>, owner: ObjectId, class: &str) -> bool {
    let flag = |name| java.declared_field(owner, class, name).and_then(Value::integer);
    ["closed", "isClosed"].map(flag).contains(&Some(1)) || ["open", "isOpen"].map(flag).contains(&Some(0))
}

fn follow(java: &Java<'_>, owner: ObjectId, class: &str, field: &str) -> Option<ObjectId> {
    java.target(java.declared_field(owner, class, field)?)
}

fn file(java: &Java<'_>, owner: ObjectId, class: &str) -> Option<Opening> {
    let path = follow(java, owner, class, "path").and_then(|path| java.text(path, 1 << 16));
    let identity = if_open(java, follow(java, owner, class, "fd")?)?;
    Some(Opening { identity, target: path.map_or(Target::Unknown, Target::File), local_port: None, is_attended: false })
}

fn folder(java: &Java<'_>, owner: ObjectId, class: &str) -> Option<Opening> {
    let path = java.follow(follow(java, owner, class, "dir")?, "path")?;
    let path = match java.record(path)? {
        HeapRecord::PrimitiveArray(bytes) => {
            bytes.elements().filter_map(Value::integer).map(|byte| char::from(byte as u8)).collect()
        }
        _ => java.text(path, 1 << 16)?,
    };
    Some(Opening { identity: owner, target: Target::File(path), local_port: None, is_attended: false })
}

fn socket(java: &Java<'_>, owner: ObjectId, class: &str) -> Option<Opening> {
    let outer = follow(java, owner, class, "impl")?;
    let inner = java.follow(outer, "delegate").unwrap_or(outer);
    let closed_state = java.static_field("sun.nio.ch.NioSocketImpl", "ST_CLOSED");
    if closed_state.is_some() && java.field(inner, "state") == closed_state {
        return None;
    }
    Some(Opening {
        identity: if_open(java, java.follow(inner, "fd")?)?,
        target: peer(java, java.follow(inner, "address")?, java.integer(inner, "port")?)?,
        local_port: java.integer(inner, "localport"),
        is_attended: has_any(java, inner, &["readerThread", "writerThread", "fdUseCount"]),
    })
}

fn socket_channel(java: &Java<'_>, owner: ObjectId, class: &str) -> Option<Opening> {
    let end = |field| java.follow(follow(java, owner, class, field)?, "holder");
    let remote = end("remoteAddress")?;
    Some(Opening {
        identity: if_open(java, follow(java, owner, class, "fd")?)?,
        target: peer(java, java.follow(remote, "addr")?, java.integer(remote, "port")?)?,
        local_port: end("localAddress").and_then(|local| java.integer(local, "port")),
        is_attended: has_any(java, owner, &["keyCount", "readerThread", "writerThread", "reading"]),
    })
}

/// Whether any of these fields is neither zero nor null.
fn has_any(java: &Java<'_>, object: ObjectId, fields: &[&str]) -> bool {
    let mut values = fields.iter().filter_map(|name| java.field(object, name));
    values.any(|value| value != Value::Object(0) && value.integer() != Some(0))
}

fn peer(java: &Java<'_>, inet_address: ObjectId, port: i64) -> Option<Target> {
    // Android has the bytes in the address itself.
    let with_bytes = java.follow(inet_address, "holder6").unwrap_or(inet_address);
    let address = match java.follow(with_bytes, "ipaddress").and_then(|bytes| java.record(bytes)) {
        Some(HeapRecord::PrimitiveArray(bytes)) => bytes.elements().filter_map(Value::integer).collect(),
        _ => vec![java.integer(java.follow(inet_address, "holder").unwrap_or(inet_address), "address")?],
    };
    Some(Target::Peer { address, port })
}
