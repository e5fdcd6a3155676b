//! Objects and bytes by class, package, class loader or allocation site.

use heapglass_java::{Java, Subject, names};
use heapglass_memory::histogram::{Bucket, Grouping, NO_PACKAGE, histogram};
use heapglass_report::{Label, Section, Value, more};
use rustc_hash::FxHashMap;

use crate::rows::columns::{ADDRESS, CLASS, OBJECTS, RETAINED, SHALLOW, SHARE};
use crate::rows::object::address;
use crate::rows::{Listing, Row};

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
    listing(grouping, buckets(grouping).into_iter().map(with_classes).collect())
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
