//! Collections: the JDK's by a table of their fields, and other libraries' by their shape.

mod entries;
pub mod filings;
mod insides;
pub mod limits;
mod shapes;

use heapglass_heap::{ClassId, Classes, FieldSlot, ObjectId};

pub use self::entries::Entry;
pub use self::insides::{Descent, Place};
pub use self::shapes::{Names, Shape};
use super::{Java, names};

/// A dump lists no interfaces, so a collection is known by a superclass, or by its name within a collection library.
const SUPERCLASSES: [&str; 3] =
    ["java.util.AbstractMap", "java.util.AbstractCollection", "scala.collection.AbstractIterable"];
const ENDINGS: [&str; 12] =
    ["Map", "Set", "List", "Queue", "Deque", "Collection", "Cache", "Table", "Multimap", "Multiset", "Vector", "Bag"];
/// What collections call their number of entries.
pub const SIZE_FIELDS: Names =
    &["size", "elementCount", "count", "baseCount", "contentSize", "size0", "_size", "occupied", "len", "totalSize"];

/// What hash maps call their array of bins.
const TABLE: Names = &["table", "segments", "elementData"];

/// No program wraps a collection more often.
const DEEPEST: usize = 32;

/// Where a class keeps its number of entries, and where it keeps more of that under contention.
pub(super) type SizeSlots = [Option<FieldSlot>; 2];

/// The part that a class plays in collections.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Role {
    /// None.
    #[default]
    Plain,
    /// One of the JDK's, whose entries can be listed.
    Known(Shape),
    /// A collection whose fields are not known.
    Other,
    /// A node, segment or table inside a collection.
    Part,
}

impl Role {
    /// Whether the class has nothing to do with collections.
    pub fn is_plain(self) -> bool {
        self == Self::Plain
    }

    /// Whether the class is a collection.
    pub fn is_collection(self) -> bool {
        matches!(self, Self::Known(_) | Self::Other)
    }
}

pub(super) fn roles(classes: &Classes) -> Vec<Role> {
    classes.inherit(|id, &inherited: &Role| {
        let name = classes[id].name.trim_end_matches("[]");
        let is_library = names::is_collection_library(name);
        let is_named_part =
            ["Node", "Entry", "Bin", "Index", "Segment", "Link"].iter().any(|ending| name.ends_with(ending));
        let is_jdk_part = (matches!(names::package(name), "java.util" | "java.util.concurrent")
            && name.contains('$')
            && is_named_part)
            || matches!(
                name,
                "java.util.concurrent.atomic.AtomicReferenceArray" | "java.lang.ThreadLocal$ThreadLocalMap$Entry"
            );
        let is_named_collection = is_library && ENDINGS.iter().any(|ending| name.ends_with(ending));
        match shapes::shape_of(&classes[id]) {
            Some(shape) => Role::Known(shape),
            // A segment of an old ConcurrentHashMap or a library's node may extend anything.
            None if is_jdk_part => Role::Part,
            None if inherited.is_collection() => inherited,
            None if classes[id].element.is_none() && (is_named_collection || SUPERCLASSES.contains(&name)) => {
                Role::Other
            }
            None if inherited == Role::Part => Role::Part,
            None if is_library => Role::Part,
            None => Role::Plain,
        }
    })
}

impl Java<'_> {
    /// How many entries a collection has. None for other objects, and for a library's that does not say.
    ///
    /// A few of the JDK's keep no count, and are walked.
    pub fn entry_count(&self, collection: ObjectId) -> Option<u64> {
        let (inner, _) = self.unwrap(collection);
        match self.role(self.class_id(inner)) {
            Role::Known(Shape::List(_)) => {
                self.stated_size(inner).or_else(|| Some(self.length(self.backing_array(inner)?)? as u64))
            }
            Role::Known(_) => self.stated_size(inner).or_else(|| self.count_entries(inner)),
            Role::Other => self.stated_size(inner),
            Role::Plain | Role::Part => None,
        }
    }

    fn count_entries(&self, collection: ObjectId) -> Option<u64> {
        self.counts.answer(collection, || {
            let count = self.entries(collection).map(|entries| entries.count() as u64);
            (count, count.unwrap_or(0).max(self.slot_count(collection)))
        })
    }

    /// How long a collection's array is, however few entries it has.
    pub(super) fn slot_count(&self, collection: ObjectId) -> u64 {
        let (inner, _) = self.unwrap(collection);
        self.backing_array(inner).and_then(|array| self.length(array)).unwrap_or(0) as u64
    }

    /// The number in an object's `size` field, or whatever it calls that.
    pub fn stated_size(&self, object: ObjectId) -> Option<u64> {
        let class = self.class_id(object);
        let [size, cells] = *self.size_slots[class.index()].get_or_init(|| self.find_size_slots(class));
        let value = self.read(object, size?)?;
        let size = value.integer().or_else(|| self.unbox(self.target(value)?)?.integer())?;
        // Under contention a ConcurrentHashMap counts in cells as well.
        let cells = cells.and_then(|slot| self.entries(self.target(self.read(object, slot)?)?)).into_iter().flatten();
        u64::try_from(cells.filter_map(|cell| self.integer(cell.key?, "value")).fold(size, i64::wrapping_add)).ok()
    }

    fn find_size_slots(&self, own: ClassId) -> SizeSlots {
        // An application's subclass may have a field of such a name with another meaning.
        let classes = self.classes();
        let declares_size = |&class: &ClassId| self.role(class).is_plain() || !self.is_application(class);
        let class = match self.role(own) {
            Role::Known(_) => classes.lineage(own).find(declares_size).unwrap_or(own),
            _ => own,
        };
        [SIZE_FIELDS.iter().find_map(|name| classes.field(class, name)), classes.field(class, "counterCells")]
    }

    /// Whether an object is one of the JDK's sets, and has its elements as the keys of this map.
    pub fn is_set_of(&self, set: ObjectId, map: ObjectId) -> bool {
        matches!(self.role(self.class_id(set)), Role::Known(Shape::KeysOf(_))) && self.wrapped(set) == Some(map)
    }

    /// The collection that one of the JDK's wrappers or sets hands its work to.
    pub fn wrapped(&self, collection: ObjectId) -> Option<ObjectId> {
        let Role::Known(Shape::Wraps(field) | Shape::KeysOf(field)) = self.role(self.class_id(collection)) else {
            return None;
        };
        self.follow_any(collection, field)
    }

    /// The collection inside all such wrappers, and whether one of them shows only its keys.
    pub fn unwrap(&self, collection: ObjectId) -> (ObjectId, bool) {
        let layers = std::iter::successors(Some(collection), |&outer| self.wrapped(outer)).take(DEEPEST);
        layers.fold((collection, false), |(_, keys_only), layer| {
            (layer, keys_only || matches!(self.role(self.class_id(layer)), Role::Known(Shape::KeysOf(_))))
        })
    }

    /// Whether a collection is a wrapper around a wrapper, more often than any program means to.
    pub fn is_wrapped_without_end(&self, collection: ObjectId) -> bool {
        self.wrapped(self.unwrap(collection).0).is_some()
    }

    /// A collection, and each one or part inside it to which it hands its work.
    pub fn layers(&self, collection: ObjectId) -> Vec<ObjectId> {
        let mut layers = vec![collection];
        while layers.len() < DEEPEST
            && let Some(&outer) = layers.last()
        {
            let inner = match self.role(self.class_id(outer)) {
                Role::Known(_) => self.wrapped(outer),
                Role::Other | Role::Part => self.main_part(outer),
                Role::Plain => None,
            };
            let Some(inner) = inner.filter(|inner| !layers.contains(inner)) else { break };
            layers.push(inner);
        }
        layers
    }

    /// The collection or counted node of another class that makes up most of a library's collection.
    fn main_part(&self, outer: ObjectId) -> Option<ObjectId> {
        let mut best = None;
        self.for_each_reference(outer, |_, part| {
            let class = self.class_id(part);
            if self.classes()[class].element.is_none() && class != self.class_id(outer) && !self.role(class).is_plain()
            {
                best = best.max(Some((self.retained(part), part)));
            }
        });
        let is_entry = |part| self.role(self.class_id(part)) == Role::Part && self.stated_size(part).is_none();
        best.filter(|&(bytes, part)| bytes > self.retained(outer) / 2 && !is_entry(part)).map(|(_, part)| part)
    }

    /// The set or wrapper through which the application holds a collection.
    pub fn outermost_wrapper(&self, collection: ObjectId) -> ObjectId {
        let pairs = self.path_to_root(collection).zip(self.path_to_root(collection).skip(1));
        pairs
            .take_while(|&(inner, outer)| self.wrapped(outer) == Some(inner))
            .last()
            .map_or(collection, |(_, outer)| outer)
    }

    /// The array in which one of the JDK's collections keeps its entries.
    pub fn backing_array(&self, collection: ObjectId) -> Option<ObjectId> {
        match self.role(self.class_id(collection)) {
            Role::Known(
                Shape::List(array)
                | Shape::Slots(array)
                | Shape::Ring(array, _)
                | Shape::Pairs(array)
                | Shape::Parallel(_, array),
            ) => self.follow_any(collection, array),
            Role::Known(Shape::Table) => self.follow_any(collection, TABLE),
            _ => None,
        }
    }

    /// The first of these fields that the object has, as the JDK declares it if a subclass has one too.
    fn field_any(&self, object: ObjectId, fields: Names) -> Option<heapglass_heap::Value> {
        let classes = self.classes();
        let class = classes.lineage(self.class_id(object)).find(|&class| names::is_platform(&classes[class].name))?;
        self.read(object, fields.iter().find_map(|name| classes.field(class, name))?)
    }

    fn follow_any(&self, object: ObjectId, fields: Names) -> Option<ObjectId> {
        self.target(self.field_any(object, fields)?)
    }
}
