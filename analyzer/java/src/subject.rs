//! What a row or a link is about.

use heapglass_heap::{ClassId, ObjectId};

use crate::Java;

/// What can be selected, inspected and linked to. A thread is its object, and a holder the object that it holds.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Subject {
    /// An object that is no class.
    Object(ObjectId),
    /// A class.
    Class(ClassId),
}

impl Subject {
    /// An object; for a class object, its class.
    pub fn of(java: &Java<'_>, object: ObjectId) -> Self {
        java.as_class(object).map_or(Self::Object(object), Self::Class)
    }

    /// The object itself, or the class's object if the dump has one.
    pub fn object(self, java: &Java<'_>) -> Option<ObjectId> {
        match self {
            Self::Object(object) => Some(object),
            Self::Class(class) => java.classes()[class].object,
        }
    }
}
