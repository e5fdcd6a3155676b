//! Garbage-collection roots.

use nom::Parser;
use nom::combinator::cond;

use crate::parse::{Parsed, id, u4};
use crate::{Id, IdSize};

/// Why the JVM keeps an object. The discriminant is the record's tag.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
pub enum RootKind {
    /// A global reference of native code or of the JVM itself.
    JniGlobal = 0x01,
    /// A local reference of a native method.
    JniLocal = 0x02,
    /// A local variable or operand of a Java method.
    JavaFrame = 0x03,
    /// Found on a thread's native stack.
    NativeStack = 0x04,
    /// A class of the boot loader.
    StickyClass = 0x05,
    /// What a thread is blocked on.
    ThreadBlock = 0x06,
    /// A monitor that is held or waited for.
    MonitorUsed = 0x07,
    /// A live thread.
    Thread = 0x08,
    /// Android: an interned string.
    InternedString = 0x89,
    /// Android: waiting for its finalizer.
    Finalizing = 0x8A,
    /// Android: held by a debugger.
    Debugger = 0x8B,
    /// Android: a reference that is being cleared.
    ReferenceCleanup = 0x8C,
    /// Android: held by the runtime.
    VmInternal = 0x8D,
    /// Android: a monitor held by native code.
    JniMonitor = 0x8E,
    /// The JVM does not say.
    Unknown = 0xFF,
}

impl RootKind {
    /// Every kind.
    pub const ALL: [Self; 15] = [
        Self::JniGlobal,
        Self::JniLocal,
        Self::JavaFrame,
        Self::NativeStack,
        Self::StickyClass,
        Self::ThreadBlock,
        Self::MonitorUsed,
        Self::Thread,
        Self::InternedString,
        Self::Finalizing,
        Self::Debugger,
        Self::ReferenceCleanup,
        Self::VmInternal,
        Self::JniMonitor,
        Self::Unknown,
    ];

    /// Whether records of this kind have a [`Root::thread`].
    pub fn has_thread(self) -> bool {
        self.has_position() || matches!(self, Self::NativeStack | Self::ThreadBlock)
    }

    /// Whether records of this kind have a [`Root::position`].
    pub fn has_position(self) -> bool {
        matches!(self, Self::JniLocal | Self::JavaFrame | Self::Thread | Self::JniMonitor)
    }
}

/// An object that the JVM keeps whatever refers to it. The object may be missing from the dump.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Root {
    /// Why it is kept.
    pub kind: RootKind,
    /// The object.
    pub object: Id,
    /// The serial number of the thread that is or holds the object.
    pub thread: Option<u32>,
    /// For a thread, the serial number of its trace. Otherwise the frame's depth in it, or `u32::MAX` if unknown.
    pub position: Option<u32>,
}

impl Root {
    /// A root of a kind that belongs to no thread.
    pub fn global(kind: RootKind, object: Id) -> Self {
        Self { kind, object, thread: None, position: None }
    }

    pub(crate) fn parse(input: &[u8], kind: RootKind, id_size: IdSize) -> Parsed<'_, Self> {
        let id = id(id_size);
        (id, cond(kind == RootKind::JniGlobal, id), cond(kind.has_thread(), u4), cond(kind.has_position(), u4))
            .map(|(object, _handle, thread, position)| Self { kind, object, thread, position })
            .parse(input)
    }
}
