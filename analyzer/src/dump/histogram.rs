//! Objects and bytes by class, package, class loader or allocation site.

use std::sync::Arc;

use heapglass_heap::{ClassCount, ObjectId};
use heapglass_java::{Java, Subject, names, samples};
use heapglass_jfr::OldObject;
use heapglass_memory::histogram::{Bucket, Grouping, NO_PACKAGE, NO_SITE, histogram};
use heapglass_report::{Label, Section, Value, more};
use rustc_hash::{FxHashMap, FxHashSet};

use crate::rows::columns::{ADDRESS, CLASS, OBJECTS, RETAINED, SHALLOW, SHARE};
use crate::rows::object::{self, Cells, address};
use crate::rows::{Listing, Page, Query, Row};

const NO_SITES: &str = "This dump does not say where objects were allocated. Give a recording with --jfr, or take one from `heapglass-vm -XX:+TrackAllocationSites`.";

/// The first `count` rows as a report's table.
pub fn section(java: &Java<'_>, grouping: Grouping, count: usize) -> Section {
    if let Some(sampled) = crate::recording::old_objects_in(java, count).filter(|_| grouping == Grouping::Site) {
        return sampled;
    }
    let key = match grouping {
        Grouping::Class | Grouping::Name => "classes",
        Grouping::Package => "packages",
        Grouping::Site => "sites",
        Grouping::Loader => "loaders",
    };
    let buckets = histogram(java, java.tree().root(), grouping);
    let is_unrecorded = grouping == Grouping::Site && java.sites().len() == 0;
    let note = if is_unrecorded { Some(NO_SITES.to_owned()) } else { more(count, buckets.len() as u64, key) };
    let rows = buckets.iter().take(count).map(|bucket| row(java, bucket)).collect();
    Listing { title: format!("Reachable objects in {key}"), ..listing(grouping, rows) }.section(key).with_note(note)
}

/// All rows. A package or a loader has its classes below it.
pub(super) fn with_classes(java: &Java<'_>, grouping: Grouping) -> Listing {
    if let Some(sampled) = crate::recording::old_objects_in(java, usize::MAX).filter(|_| grouping == Grouping::Site) {
        return linked_to_objects(&Listing::of_table(&sampled));
    }
    let buckets = |grouping| histogram(java, java.tree().root(), grouping);
    let mut classes_by_bucket = FxHashMap::<_, Vec<Row>>::default();
    if matches!(grouping, Grouping::Package | Grouping::Loader) {
        for class in buckets(Grouping::Class) {
            let key = match (grouping, names::package(&class.name)) {
                (Grouping::Loader, _) => (None, class.loader),
                (_, "") => (Some(NO_PACKAGE.to_owned()), None),
                (_, package) => (Some(package.to_owned()), None),
            };
            classes_by_bucket.entry(key).or_default().push(row(java, &class));
        }
    }
    let with_classes = |bucket: Bucket| {
        let key = ((grouping == Grouping::Package).then(|| bucket.name.clone()), bucket.loader);
        row(java, &bucket).with_children(classes_by_bucket.remove(&key).unwrap_or_default()).closed()
    };
    let listing = listing(grouping, buckets(grouping).into_iter().map(with_classes).collect());
    if grouping == Grouping::Site { linked_to_objects(&listing) } else { listing }
}

/// What is known of the classes while a dump opens.
pub fn preview(mut classes: Vec<ClassCount>) -> Listing {
    classes.sort_by_key(|count| std::cmp::Reverse(count.shallow_bytes));
    let all_bytes = classes.iter().map(|count| count.shallow_bytes).sum();
    let row = |ClassCount { class, objects, shallow_bytes }| {
        Row::new([
            Value::Count(objects),
            Value::Bytes(shallow_bytes),
            Value::share(shallow_bytes, all_bytes),
            class.into(),
        ])
    };
    let listing = Listing::new("Histogram", &[OBJECTS, SHALLOW, SHARE, CLASS], classes.into_iter().map(row));
    Listing { summed: &["objects", "shallow_bytes"], ..listing }
}

/// Has each row of sites open on its objects.
fn linked_to_objects(sites: &Listing) -> Listing {
    let column = sites.columns.iter().position(|column| column.key == Some("site")).unwrap_or_default();
    let linked = |row: &Arc<Row>| Arc::new(Row::clone(row).asking(Query::AllocatedAt(row.cells[column].to_string())));
    Listing { rows: sites.rows.iter().map(linked).collect(), ..sites.clone() }
}

/// The objects of a site, or of a recording's samples there.
pub(super) fn allocated_at(java: &Java<'_>, site: &str, page: Page<'_>) -> Listing {
    let objects: Vec<ObjectId> = if let Some(recorded) = java.samples() {
        let is_there = |sample: &OldObject| samples::site(&sample.stack).is_some_and(|frame| frame.to_string() == site);
        recorded.objects().into_iter().filter(|(_, sample)| is_there(sample)).map(|(object, _)| object).collect()
    } else {
        let sites: FxHashSet<_> =
            java.sites().filter(|&other| java.site_text(other).is_some_and(|text| text == site)).collect();
        let is_there = |&object: &ObjectId| java.site(object).map_or(site == NO_SITE, |other| sites.contains(&other));
        java.objects().filter(|&object| java.is_reachable(object)).filter(is_there).collect()
    };
    if java.samples().is_none() {
        return object::biggest(java, site, &objects, page);
    }
    // A recording's sites have no column of bytes.
    object::biggest_by(java, site, &objects, page, |object, _| {
        let mut cells = Cells::of_object(java, object, page.shows_values);
        cells.description = format!("{} in {}", Value::Bytes(java.retained(object)), cells.description);
        Cells { bytes: None, ..cells }.row(java)
    })
}

fn listing(grouping: Grouping, rows: Vec<Row>) -> Listing {
    let hidden = Label { key: None, title: None };
    let (loader, name) = match grouping {
        Grouping::Class | Grouping::Name => (Label::key("loader"), CLASS),
        Grouping::Package => (hidden, Label::both("package", "Package")),
        Grouping::Site => (hidden, Label::both("site", "Allocated at")),
        Grouping::Loader => (ADDRESS, Label::both("class", "Loader")),
    };
    let listing = Listing::new("Histogram", &[OBJECTS, SHALLOW, SHARE, RETAINED, loader, name], rows);
    Listing { summed: &["objects", "shallow_bytes"], ..listing }
        .noting("Reachable objects. A group's retained size is a lower bound.")
}

fn row(java: &Java<'_>, Bucket { name, class, loader, totals }: &Bucket) -> Row {
    let row = Row::new([
        Value::Count(totals.objects),
        Value::Bytes(totals.shallow_bytes),
        Value::share(totals.shallow_bytes, java.live_bytes()),
        Value::Bytes(totals.retained_bytes),
        loader.map(|loader| address(java, loader)).into(),
        name.as_str().into(),
    ]);
    row.about(class.map(Subject::Class).or(loader.map(Subject::Object)))
}
