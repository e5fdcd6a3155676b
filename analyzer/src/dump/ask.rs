//! Hands each query to the module that answers it.

use heapglass_heap::{Error, ObjectId, Progress};
use heapglass_java::Java;

use super::{by_class, histogram, inspect, loaders, paths, roots, threads, tree, waste};
use crate::rows::{Listing, Order, Page, Query, Sort, object};

/// How many paths to an object are listed.
const PATHS: usize = 20;
/// How many locals a frame shows, and how many branches a fork of merged paths.
const WIDEST: usize = 200;

impl Query {
    /// What is in an object: its entries if it has any to list, or else its fields.
    pub fn contents(java: &Java<'_>, object: ObjectId) -> Self {
        object::contents(java, object).unwrap_or(Self::Fields(object))
    }

    /// The query for a long list, filtered and sorted. The error says what is wrong with the filter.
    pub fn arranged(self, filter: &str, sort: Option<Sort>) -> Result<Self, String> {
        object::filter(filter)?;
        Ok(Self::Arranged(Box::new(self), filter.to_owned(), sort))
    }

    /// The answer, from its row `skip` on, with the heap's text. A long one ends in a row that stands for the rest.
    pub fn ask(&self, java: &Java<'_>, skip: usize, progress: &dyn Progress) -> Result<Listing, Error> {
        // The first page is quick, and later ones grow so that a long list takes few of them.
        let end = skip + (skip * 4).clamp(200, 20_000);
        self.answer(java, Page { query: Some(self), skip, end, shows_values: true, order: None }, progress)
    }

    fn answer(&self, java: &Java<'_>, page: Page<'_>, progress: &dyn Progress) -> Result<Listing, Error> {
        Ok(match *self {
            Self::Dominated(_) | Self::Entry(..) | Self::LoadersUnder(..) | Self::Links(_) | Self::Payload(_) => {
                tree::listing(java, self, page)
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
            Self::ClassesOf(loader) => loaders::classes(java, loader),
            Self::Fields(object) => inspect::statics_and_fields(java, object),
            Self::Entries(object) => inspect::entries(java, object, page),
            Self::Referrers(object) => inspect::referrers(java, object, page, progress)?,
            Self::Waste => waste::listing(java, &heapglass_memory::waste::find(java, progress)?),
            Self::AllocatedAt(ref site) => histogram::allocated_at(java, site, page),
            Self::Arranged(ref query, ref filter, sort) => {
                let order = Order { filter: object::filter(filter).unwrap_or_default(), sort, progress };
                let listing = query.answer(java, Page { order: Some(&order), ..page }, progress)?;
                progress.step(0)?;
                listing
            }
            Self::Paths(object) => paths::to_object(java, object, PATHS, true, progress)?,
        })
    }
}
