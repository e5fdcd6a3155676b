//! A dump or a log, explored a step at a time: all that a window shows, with no window in it.
//!
//! A [`Query`] is a plain value, and its answer is a [`Listing`]. Each [`Item`] in that names what it is about and
//! the query for the rows below it, so a front end needs one tree and no knowledge of heaps. Any call may read the
//! disk, and belongs on a worker thread. Listings show the heap's text.

mod arrange;
mod catalog;
mod chain;
mod compare;
mod dominated;
mod group;
mod input;
mod listing;
pub mod log;
mod objects;
mod profile;
mod regions;
mod search;
mod verdict;
mod waste;

use heapglass_heap::{ClassId, Error, Node, ObjectId, Progress};

pub use self::arrange::{Arrangement, Filter, Sort, arrange};
pub use self::chain::{Chain, Hop};
pub use self::compare::Comparison;
pub use self::group::Group;
pub use self::input::{Dump, Input, OpenError, Opening};
pub use self::listing::{Below, Item, Listing, Subject};
pub use self::profile::Profile;
pub use self::regions::{Detail, Region};
pub use self::search::{Match, search};
pub use self::verdict::{Card, Piece, Sentence, Verdict};
use crate::histogram::Grouping;
use crate::java::Java;

/// A question whose answer is a list.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum Query {
    /// What a node of the dominator tree owns.
    Dominated(Node),
    /// The links of a linked list, from this one on, side by side.
    Links(Node),
    /// What one link owns, but for the rest of its list.
    Payload(Node),
    /// The owners of a node, from the top of the tree down to it.
    Owners(Node),
    /// What a group owns, by class.
    ByClass(Group),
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
}

impl Query {
    /// What is in an object: its entries if it has any to list, or else its fields.
    pub fn contents(java: &Java<'_>, object: ObjectId) -> Self {
        objects::contents(java, object).unwrap_or(Self::Fields(object))
    }

    /// The answer, from its row `skip` on. A long one ends in an item that is [`Below::More`].
    pub fn ask(&self, java: &Java<'_>, skip: usize, progress: &dyn Progress) -> Result<Listing, Error> {
        let page = listing::Page::new(self, skip);
        Ok(match *self {
            Self::Dominated(node) => dominated::children(java, node, page),
            Self::Links(first) => dominated::links(java, first, page),
            Self::Payload(link) => dominated::payload(java, link, page),
            Self::Owners(node) => dominated::owners(java, node),
            Self::ByClass(ref group) => dominated::by_class(java, group),
            Self::Histogram(grouping) => catalog::histogram(java, grouping),
            Self::Instances(class) => objects::instances(java, class, page),
            Self::MergedPaths(class) => catalog::merged_paths(java, class, progress)?,
            Self::Threads => catalog::threads(java),
            Self::ThreadsLike(thread) => catalog::threads_like(java, thread, page),
            Self::Roots => catalog::roots(java),
            Self::RootsOf(kind) => catalog::roots_of(java, kind, page),
            Self::Loaders => catalog::loaders(java),
            Self::ClassesOf(loader) => catalog::classes_of(java, loader, page),
            Self::Fields(object) => objects::fields(java, object),
            Self::Entries(object) => objects::entries(java, object, page),
            Self::Referrers(object) => objects::referrers(java, object, page, progress)?,
            Self::Waste => waste::waste(java, progress)?,
            Self::Paths(object) => objects::paths(java, object, progress)?,
        })
    }
}
