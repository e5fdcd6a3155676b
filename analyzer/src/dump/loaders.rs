//! Class loaders, and their classes.

use std::cmp::Reverse;

use heapglass_heap::ObjectId;
use heapglass_java::{Java, Subject};
use heapglass_memory::histogram::{Bucket, Grouping, histogram};
use heapglass_report::{Column, Label, Value};
use rustc_hash::FxHashMap;

use crate::rows::columns::{ADDRESS, OBJECTS, RETAINED, SHARE};
use crate::rows::object::{self, address};
use crate::rows::{Listing, Query, Row};

const COLUMNS: [Column; 6] =
    [RETAINED, SHARE, Label::both("classes", "Classes"), OBJECTS, ADDRESS, Label::both("name", "Loader or class")];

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
    Listing { summed: &["classes", "objects"], ..Listing::new("Class loaders", &COLUMNS, buckets.into_iter().map(row)) }
        .noting(
            "Each loader with its classes' instances and all that those retain, so rows overlap. One that is closed and \
             still here cannot be unloaded.",
        )
}

/// Each class with its instances, as its loader's row counts them.
pub(super) fn classes(java: &Java<'_>, loader: Option<ObjectId>) -> Listing {
    let buckets = histogram(java, java.tree().root(), Grouping::Class);
    let totals: FxHashMap<_, _> =
        buckets.into_iter().filter_map(|bucket| Some((bucket.class?, bucket.totals))).collect();
    let own = java.classes().iter().filter(|(_, class)| class.loader == loader && class.element.is_none());
    let mut rows = Vec::new();
    for (id, class) in own {
        let totals = totals.get(&id).copied().unwrap_or_default();
        let static_bytes = class.object.map_or(0, |object| java.retained(object));
        let bytes = totals.retained_bytes.max(static_bytes);
        let part = if static_bytes > totals.retained_bytes { ", by its statics" } else { ", by its instances" };
        let row = Row::new([
            Value::Bytes(bytes),
            Value::share(bytes, java.live_bytes()),
            Value::None,
            Value::Count(totals.objects),
            class.object.map(|object| address(java, object)).into(),
            format!("class {}{part}", class.name).into(),
        ]);
        let statics = class.object.and_then(|object| object::contents(java, object));
        rows.push((bytes, row.about(Subject::Class(id)).asking(statics)));
    }
    rows.sort_by_key(|&(bytes, _)| Reverse(bytes));
    Listing::new("Classes", &COLUMNS, rows.into_iter().map(|(_, row)| row))
}
