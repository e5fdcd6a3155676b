//! The heap as a Java programmer sees it: strings, boxes, collections, threads, and names for ways through them.

pub mod collections;
pub mod jvm;
pub mod names;
mod strings;
mod threads;
mod values;
mod way;

use std::ops::Deref;

use heapglass_heap::{ClassId, Heap, ObjectId};

use self::collections::Role;
pub use self::threads::JavaThread;
pub use self::way::{Step, Way};

/// A heap, and what is known of the library classes in it. It is cheap to make, and derefs to the [`Heap`].
#[derive(Debug)]
pub struct Java<'heap> {
    heap: &'heap Heap,
    roles: Vec<Role>,
}

impl<'heap> Java<'heap> {
    /// Looks the classes over; no object is read.
    pub fn new(heap: &'heap Heap) -> Self {
        Self { heap, roles: collections::roles(heap.classes()) }
    }

    /// The part that a class plays in collections.
    #[inline]
    pub fn role(&self, class: ClassId) -> Role {
        self.roles[class.index()]
    }

    /// What an object retains; 0 if it is unreachable.
    pub fn retained(&self, object: ObjectId) -> u64 {
        self.tree().node(object).map_or(0, |node| self.tree().retained_bytes(node))
    }

    /// The bytes of all reachable objects.
    pub fn live_bytes(&self) -> u64 {
        self.tree().retained_bytes(self.tree().root())
    }

    /// The reachable instances of the classes that `wanted` picks.
    pub fn reachable_instances(&self, wanted: impl Fn(ClassId) -> bool) -> Vec<ObjectId> {
        let mut instances = self.instances(wanted);
        instances.retain(|&object| self.tree().node(object).is_some());
        instances
    }

    /// A static field of the JDK, by the names of its class and itself.
    pub fn static_field(&self, class: &str, field: &str) -> Option<heapglass_heap::Value> {
        self.classes().named(class).find_map(|class| self.classes()[class].static_value(field))
    }
}

impl Deref for Java<'_> {
    type Target = Heap;

    #[inline]
    fn deref(&self) -> &Heap {
        self.heap
    }
}
