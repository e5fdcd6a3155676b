//! The way to a row's children.

use heapglass_heap::{ClassId, Node, ObjectId};
use heapglass_memory::histogram::Grouping;
use heapglass_memory::object_set::ObjectSet;

use super::arrange::Sort;

/// A question whose answer is a list.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum Query {
    /// What a node of the dominator tree owns.
    Dominated(Node),
    /// What an entry of a collection owns, by the collection's node for it, and whether that may have a value.
    Entry(Node, bool),
    /// The loaders of one class directly under a node.
    LoadersUnder(Node, ClassId),
    /// The links of a linked list, from this one on, side by side.
    Links(Node),
    /// What one link owns, but for the rest of its list.
    Payload(Node),
    /// The owners of a node, from the top of the tree down to it.
    Owners(Node),
    /// What some objects own, by class.
    ByClass(ObjectSet),
    /// All reachable objects, added up.
    Histogram(Grouping),
    /// A class's reachable instances.
    Instances(ClassId),
    /// The paths from roots to a class's instances, merged.
    MergedPaths(ClassId),
    /// Threads by their stacks, with frames and locals.
    Threads,
    /// The threads that have the same stack as this one.
    ThreadsLike(ObjectId),
    /// The kinds of root.
    Roots,
    /// The roots of one kind, by its description.
    RootsOf(&'static str),
    /// The class loaders.
    Loaders,
    /// The classes of a loader, or of the boot loader.
    ClassesOf(Option<ObjectId>),
    /// An object's fields, or a class's static fields.
    Fields(ObjectId),
    /// The entries of a collection or an array.
    Entries(ObjectId),
    /// The objects that refer to one.
    Referrers(ObjectId),
    /// Several paths from roots to an object.
    Paths(ObjectId),
    /// Wasted memory by owner, and then what buffers and references hold.
    Waste,
    /// The objects that were allocated at a line, by its text.
    AllocatedAt(String),
    /// A long list of objects, after a [`Filter`](super::Filter) and in an order.
    Arranged(Box<Query>, String, Option<Sort>),
}
