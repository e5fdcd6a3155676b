//! Memory outside the heap: direct and mapped buffers, the segments of an `Arena`, and Netty's pools.

use heapglass_heap::{ObjectId, Value};
use rustc_hash::FxHashMap;

use crate::Java;

const BUFFER: &str = "java.nio.DirectByteBuffer";
/// A node in the list of what an `Arena` frees when it is closed.
const CLEANUP: &str = "jdk.internal.foreign.MemorySessionImpl$ResourceList$ResourceCleanup";
/// Builds often relocate Netty, so its classes are known by the ends of their names.
const NETTY_ARENA: &str = "netty.buffer.PoolArena";
const NETTY_BUFFER: &str = "netty.buffer.PooledByteBuf";
const NETTY_CACHED: &str = "netty.buffer.PoolThreadCache$MemoryRegionCache$Entry";

/// The methods that take memory from Netty, and from the JDK, each as the end of `Class.method`.
pub const POOL_METHODS: &[&str] =
    &[".directBuffer", ".ioBuffer", "Allocator.buffer", "Allocator.heapBuffer", "Buf.retain"];
/// See [`POOL_METHODS`].
pub const JDK_METHODS: &[&str] = &["Buffer.allocateDirect", "Arena.allocate", "Arena.allocateFrom", "FileChannel.map"];

/// What kind of memory a [`Block`] is.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Source {
    /// A direct buffer's, which is freed with the buffer.
    Direct,
    /// A mapped file.
    Mapped,
    /// A direct buffer's that native code or a library must free.
    Native,
    /// An `Arena`'s.
    Arena,
    /// A part of one of Netty's pools, which a buffer has borrowed.
    Pooled,
}

impl Source {
    /// Its name in reports.
    pub fn name(self) -> &'static str {
        match self {
            Self::Direct => "direct",
            Self::Mapped => "mapped",
            Self::Native => "native",
            Self::Arena => "arena",
            Self::Pooled => "pooled",
        }
    }
}

/// Some memory outside the heap.
#[derive(Clone, Copy, Debug)]
pub struct Block {
    /// The object that stands for it.
    pub object: ObjectId,
    /// Its kind.
    pub source: Source,
    /// Its size.
    pub bytes: u64,
}

/// The blocks that reachable objects stand for. No byte is in two of them.
pub fn blocks(java: &Java<'_>) -> Vec<Block> {
    let is_owner = java.subclasses_of(|name| name == BUFFER || name == CLEANUP || name.ends_with(NETTY_BUFFER));
    let mut blocks = Vec::new();
    let mut lent = FxHashMap::<ObjectId, u64>::default();
    for object in java.reachable_instances(|class| is_owner[class.index()]) {
        if let Some(chunk) = java.follow(object, "chunk") {
            let memory = java.follow(chunk, "memory").filter(|&memory| is_owner[java.class_id(memory).index()]);
            let bytes = java.integer(object, "maxLength").unwrap_or(0).max(0) as u64;
            if let Some(memory) = memory {
                *lent.entry(java.follow(memory, "att").unwrap_or(memory)).or_default() += bytes;
                blocks.push(Block { object, source: Source::Pooled, bytes });
            }
        } else {
            blocks.extend(buffer(java, object).or_else(|| segment(java, object)));
        }
    }
    for block in &mut blocks {
        block.bytes = block.bytes.saturating_sub(lent.get(&block.object).copied().unwrap_or(0));
    }
    blocks
}

fn buffer(java: &Java<'_>, object: ObjectId) -> Option<Block> {
    let capacity = java.declared_field(object, "java.nio.Buffer", "capacity").and_then(Value::integer)?;
    // A slice refers to the buffer or the segment that has the memory. A cleaner that has run refers to itself.
    let attachment = java.follow(object, "att");
    let is_slice = attachment.is_some_and(|other| java.classes().extends(java.class_id(other), "java.nio.Buffer"));
    let cleaner = java.follow(object, "cleaner");
    let is_freed = cleaner.is_some_and(|cleaner| java.follow(cleaner, "next") == Some(cleaner));
    if is_slice || is_freed || java.follow(object, "segment").is_some() {
        return None;
    }
    let is_of_jvm = |owner| {
        ["jdk.internal.jimage.", "jdk.internal.perf."].iter().any(|it| java.class_of(owner).name.starts_with(it))
    };
    let source = match (java.follow(object, "fd"), cleaner) {
        (Some(_), _) => Source::Mapped,
        (None, Some(_)) => Source::Direct,
        // Every JVM has its counters and its file of classes in such buffers.
        (None, None) if java.path_to_root(object).take(4).any(is_of_jvm) => return None,
        (None, None) => Source::Native,
    };
    Some(Block { object, source, bytes: u64::try_from(capacity).ok()? })
}

/// The nodes are anonymous classes, which have captured what they need to free the memory.
fn segment(java: &Java<'_>, object: ObjectId) -> Option<Block> {
    let (source, bytes) = match java.follow(object, "val$unmapper") {
        Some(unmapper) => (Source::Mapped, java.integer(unmapper, "size")?),
        None => (Source::Arena, java.integer(object, "val$byteSize")?),
    };
    Some(Block { object, source, bytes: u64::try_from(bytes).ok()? })
}

/// The state of Netty's pools.
#[derive(Clone, Debug, Default)]
pub struct NettyPools {
    /// How many buffers their arenas have lent that no object stands for any more, so that nothing can release them.
    pub lost_buffers: u64,
}

impl NettyPools {
    /// Compares the arenas' counts with the buffers that there are.
    pub fn of(java: &Java<'_>) -> Self {
        let is_arena = java.subclasses_of(|name| name.ends_with(NETTY_ARENA));
        let is_loan = java.subclasses_of(|name| name.ends_with(NETTY_BUFFER) || name.ends_with(NETTY_CACHED));
        let mut lent = 0_i64;
        for object in java.reachable_instances(|class| is_arena[class.index()] || is_loan[class.index()]) {
            if is_loan[java.class_id(object).index()] {
                lent = lent.wrapping_sub(java.follow(object, "chunk").is_some().into());
                continue;
            }
            let total = |verb: &str| {
                let counts =
                    ["Tiny", "Small", "Normal", "Huge"].map(|size| counter(java, object, &format!("{verb}{size}")));
                counts.into_iter().flatten().fold(0, i64::wrapping_add)
            };
            lent = total("allocations").wrapping_sub(total("deallocations")).wrapping_add(lent);
        }
        Self { lost_buffers: lent.max(0) as u64 }
    }

    /// Whether a [holder](crate::Holder) of this name has a pool's memory.
    pub fn is_part(holder: &str) -> bool {
        holder.ends_with("netty.buffer.PoolChunk.memory") || holder.ends_with("netty.buffer.PoolChunk.base")
    }
}

/// A `long`, an `AtomicLong` or a `LongAdder`.
fn counter(java: &Java<'_>, owner: ObjectId, field: &str) -> Option<i64> {
    let value = java.field(owner, field)?;
    let Some(object) = java.target(value) else { return value.integer() };
    let cells = java.follow(object, "cells").and_then(|cells| java.entries(cells)).into_iter().flatten();
    let base = java.integer(object, "base").or_else(|| java.integer(object, "value"))?;
    Some(cells.filter_map(|cell| java.integer(cell.key?, "value")).fold(base, i64::wrapping_add))
}
