//! Hands each query to the module that answers it.

use heapglass_heap::{Error, ObjectId, Progress};
use heapglass_java::Java;

use super::{by_class, histogram, inspect, loaders, paths, roots, threads, tree, waste};
use crate::rows::{Listing, Page, Query, object};

/// How many paths to an object are listed.
const PATHS: usize = 20;
/// How many locals a frame shows, and how many branches a fork of merged paths.
const WIDEST: usize = 200;

impl Query {
    /// What is in an object: its entries if it has any to list, or else its fields.
    pub fn contents(java: &Java<'_>, object: ObjectId) -> Self {
        object::contents(java, object).unwrap_or(Self::Fields(object))
    }

    /// The answer, from its row `skip` on, with the heap's text. A long one ends in a row that stands for the rest.
    pub fn ask(&self, java: &Java<'_>, skip: usize, progress: &dyn Progress) -> Result<Listing, Error> {
        // The first page is quick, and later ones grow so that a long list takes few of them.
        let page = Page { query: self, skip, end: skip + (skip * 4).clamp(200, 20_000), shows_values: true };
        Ok(match *self {
            Self::Dominated(_) | Self::Entry(..) | Self::LoadersUnder(..) | Self::Links(_) | Self::Payload(_) => {
                tree::listing(java, page)
            }
            Self::Owners(node) => tree::owners(java, node),
            Self::ByClass(ref set) => by_class::listing(java, set),
            Self::Histogram(grouping) => histogram::with_classes(java, grouping),
            Self::Instances(class) => inspect::instances(java, &[class], page),
            Self::MergedPaths(class) => {
                let instances = java.reachable_instances(|other| other == class);
                paths::merged(java, &java.classes()[class].name, &instances, WIDEST, progress)?
            }
            Self::Threads => threads::listing(java, WIDEST),
            Self::ThreadsLike(thread) => threads::alike(java, thread, page),
            Self::Roots => roots::kinds(java),
            Self::RootsOf(kind) => roots::of_kind(java, kind, page),
            Self::Loaders => loaders::listing(java),
            Self::ClassesOf(loader) => loaders::classes(java, loader, page),
            Self::Fields(object) => inspect::statics_and_fields(java, object),
            Self::Entries(object) => inspect::entries(java, object, page),
            Self::Referrers(object) => inspect::referrers(java, object, page, progress)?,
            Self::Waste => waste::listing(java, &heapglass_memory::waste::find(java, progress)?),
            Self::Paths(object) => paths::to_object(java, object, PATHS, true, progress)?,
        })
    }
}
