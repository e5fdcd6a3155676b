//! Class loaders, and their classes.

use std::cmp::Reverse;

use heapglass_heap::ObjectId;
use heapglass_java::{Java, Subject};
use heapglass_memory::histogram::{Bucket, Grouping, histogram};
use heapglass_report::{Label, Value};
use rustc_hash::FxHashMap;

use crate::rows::columns::{ADDRESS, OBJECTS, RETAINED, SHARE};
use crate::rows::object::{self, address};
use crate::rows::{Listing, Page, Query, Row};

pub(super) fn listing(java: &Java<'_>) -> Listing {
    let mut class_counts = FxHashMap::<_, u64>::default();
    for (_, class) in java.classes().iter().filter(|(_, class)| class.element.is_none()) {
        *class_counts.entry(class.loader).or_default() += 1;
    }
    let mut buckets = histogram(java, java.tree().root(), Grouping::Loader);
    buckets.sort_by_key(|bucket| Reverse(bucket.totals.retained_bytes));
    let row = |Bucket { name, loader, totals, .. }| {
        let own_name = loader.and_then(|loader| java.loader_name(loader)).map(|name| format!(" {name:?}"));
        let state = if loader.is_some_and(|loader| java.is_closed_loader(loader)) { "closed: " } else { "" };
        let row = Row::new([
            Value::Bytes(totals.retained_bytes),
            Value::share(totals.retained_bytes, java.live_bytes()),
            Value::Count(class_counts.get(&loader).copied().unwrap_or(0)),
            Value::Count(totals.objects),
            loader.map(|loader| address(java, loader)).into(),
            format!("{state}{name}{}", own_name.unwrap_or_default()).into(),
        ]);
        row.about(loader.map(Subject::Object)).asking(Query::ClassesOf(loader))
    };
    let columns =
        [RETAINED, SHARE, Label::both("classes", "Classes"), OBJECTS, ADDRESS, Label::both("name", "Loader or class")];
    Listing { summed: &["classes", "objects"], ..Listing::new("Class loaders", &columns, buckets.into_iter().map(row)) }
        .noting(
            "Each loader with its classes' instances and all that those retain, so rows overlap. One that is closed and \
             still here cannot be unloaded.",
        )
}

pub(super) fn classes(java: &Java<'_>, loader: Option<ObjectId>, page: Page<'_>) -> Listing {
    let own = java.classes().iter().filter(|(_, class)| class.loader == loader && class.element.is_none());
    let objects: Vec<_> = own.filter_map(|(_, class)| class.object).collect();
    object::biggest(java, "Classes", &objects, page)
}
