//! Tells a collection's own tables and nodes from what was put in it. Trees and paths leave the former out.

use heapglass_heap::{ClassId, Link, ObjectId, Type};

use super::entries::{KEY, VALUE};
use super::{Role, Shape};
use crate::{Java, names};

/// How much of a key is shown.
const KEY_TEXT: usize = 60;
/// These extend a map's node, and hold no entry.
const MARKER_NODES: [&str; 3] = ["$TreeBin", "$ForwardingNode", "$ReservationNode"];

/// How far a way down from a collection has got.
#[derive(Clone, Copy, Debug)]
pub struct Descent {
    /// The collection, or the last one to which that hands its work.
    layer: ObjectId,
    /// Whether a table or a node has been passed. An array or a collection below those is an entry.
    is_below_part: bool,
    /// Whether a set has been passed, so that only the keys of its map count.
    is_of_set: bool,
}

/// Where in its collection an object is.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Place {
    /// In a list.
    Index(u32),
    /// It is a map's key.
    Key,
    /// It is a map's value, under this key.
    Value(Option<ObjectId>),
    /// In any other collection.
    Entry,
}

impl Descent {
    /// The start of a way down from an object. None unless that is a collection.
    #[inline]
    pub fn from(java: &Java<'_>, object: ObjectId) -> Option<Self> {
        let is_collection = java.role(java.class_id(object)).is_collection();
        is_collection.then_some(Self { layer: object, is_below_part: false, is_of_set: false })
    }

    /// The way on through the next object. None if that is no part of the collection.
    #[inline]
    pub fn through(self, java: &Java<'_>, object: ObjectId) -> Option<Self> {
        let class = java.class_id(object);
        let into_part = Self { is_below_part: true, ..self };
        match java.role(class) {
            Role::Part => Some(into_part),
            _ if self.is_below_part => None,
            Role::Plain => (java.classes()[class].element == Some(Type::Object)).then_some(into_part),
            _ if java.wrapped(self.layer) == Some(object) => {
                Some(Self { layer: object, is_of_set: self.is_of_set || java.is_set_of(self.layer, object), ..self })
            }
            _ => None,
        }
    }

    /// Whether the collection has values as well as keys, if its nodes do.
    pub fn may_have_values(self) -> bool {
        !self.is_of_set
    }

    /// The place that a link leads to from here, where the way has reached `part`. None if that is no table or node.
    pub fn place(self, java: &Java<'_>, part: ObjectId, link: Link) -> Option<Place> {
        if !self.is_below_part {
            return None;
        }
        let field = java.linked_field(link).map_or_default(|(_, name)| name);
        let is_list = matches!(java.role(java.class_id(self.layer)), Role::Known(Shape::List(_)));
        Some(match link {
            Link::Element(index) if is_list => Place::Index(index),
            _ if self.is_of_set => Place::Entry,
            _ if VALUE.contains(&field) => Place::Value(java.entry(part).key),
            _ if KEY.contains(&field) && java.entry(part).value.is_some() => Place::Key,
            _ => Place::Entry,
        })
    }
}

impl Place {
    /// In words: `[3]`, `key`, `value` or `entry`. With `shows_values`, a value has its key: `["ann"]`.
    pub fn text(self, java: &Java<'_>, shows_values: bool) -> String {
        match self {
            Self::Index(index) => format!("[{index}]"),
            Self::Key => "key".to_owned(),
            Self::Value(key) if shows_values => format!("[{}]", java.key_text(key)),
            Self::Value(_) => "value".to_owned(),
            Self::Entry => "entry".to_owned(),
        }
    }
}

impl Java<'_> {
    /// A map's key in a few words, which may be secret.
    pub fn key_text(&self, key: Option<ObjectId>) -> String {
        self.preview(self.reference_to(key), KEY_TEXT)
    }

    /// Whether an object is a table, a node or an inner layer, given the object that owns it.
    pub fn is_inside(&self, owner: ObjectId, object: ObjectId) -> bool {
        match Descent::from(self, owner) {
            Some(descent) => descent.through(self, object).is_some(),
            None => self.role(self.class_id(object)) == Role::Part && self.role(self.class_id(owner)) == Role::Part,
        }
    }

    /// Whether each instance of a class holds one [entry](Self::entry) of one of the JDK's collections.
    pub fn is_entry_node(&self, class: ClassId) -> bool {
        let name = &self.classes()[class].name;
        self.role(class) == Role::Part
            && names::is_platform(name)
            && !MARKER_NODES.iter().any(|marker| name.ends_with(marker))
            && KEY.iter().any(|field| self.classes().field(class, field).is_some())
    }
}
