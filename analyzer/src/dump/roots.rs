//! What the JVM keeps alive by itself.

use std::cmp::Reverse;
use std::collections::BTreeMap;

use heapglass_heap::ObjectId;
use heapglass_java::Java;
use heapglass_report::counted;

use crate::rows::object::{self, COLUMNS, Cells};
use crate::rows::{Listing, Page, Query};

pub(super) fn kinds(java: &Java<'_>) -> Listing {
    let retained = |roots: &[ObjectId]| roots.iter().map(|&root| java.retained(root)).sum::<u64>();
    let mut kinds: Vec<_> = by_kind(java).into_iter().collect();
    kinds.sort_by_cached_key(|(_, roots)| Reverse(retained(roots)));
    let row = |(kind, roots): (&'static str, Vec<ObjectId>)| {
        let text = format!("{}: {kind}", counted(roots.len() as u64, "root", "roots"));
        Cells::of_sum(retained(&roots), text).row(java).asking(Query::RootsOf(kind))
    };
    Listing::new("Roots", &COLUMNS, kinds.into_iter().map(row))
        .noting("What the JVM keeps alive by itself. Locals are under Threads; what several roots share is in no row.")
        .if_empty("This dump records no roots.")
}

pub(super) fn of_kind(java: &Java<'_>, kind: &'static str, page: Page<'_>) -> Listing {
    object::biggest(java, "Roots", &by_kind(java).remove(kind).unwrap_or_default(), page)
}

fn by_kind(java: &Java<'_>) -> BTreeMap<&'static str, Vec<ObjectId>> {
    let mut kinds = BTreeMap::<_, Vec<_>>::new();
    for &(object, kind) in java.roots() {
        kinds.entry(Java::root_kind_text(kind)).or_default().push(object);
    }
    kinds.values_mut().for_each(Vec::dedup);
    kinds
}
