//! Places in the JDK's own objects where things pile up, each for a reason of its own.

use heapglass_heap::ObjectId;

use crate::{Java, lifecycle};

/// How far above a container its owner is looked for.
const NEAR_STEPS: usize = 4;

/// One such place.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Idiom {
    /// An `ObjectOutputStream` or an `ObjectInputStream` remembers each object that went through it.
    ObjectStream,
    /// An exception's suppressed exceptions, or its chain of causes.
    Exception,
    /// A collection is wrapped again and again.
    Wrappers,
    /// Each future waits for the next.
    Futures,
    /// A queue.
    Queue,
}

impl Idiom {
    /// The one that a container is in.
    pub fn of(java: &Java<'_>, container: ObjectId) -> Option<Self> {
        let is_within = |class| {
            java.path_to_root(container).take(NEAR_STEPS).any(|step| java.classes().extends(java.class_id(step), class))
        };
        let name = &java.class_of(container).name;
        if is_within("java.io.ObjectOutputStream") || is_within("java.io.ObjectInputStream") {
            Some(Self::ObjectStream)
        } else if is_within("java.lang.Throwable") {
            Some(Self::Exception)
        } else if java.is_wrapped_without_end(container) {
            Some(Self::Wrappers)
        } else if name == "java.util.concurrent.CompletableFuture" || lifecycle::is_callback(java, container) {
            Some(Self::Futures)
        } else {
            (name.ends_with("Queue") || name.ends_with("BlockingDeque")).then_some(Self::Queue)
        }
    }
}
