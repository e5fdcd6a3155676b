//! Lists over the whole heap: classes, loaders, threads and roots.

use std::cmp::Reverse;
use std::collections::BTreeMap;

use heapglass_heap::{ClassId, Error, GroupTotals, ObjectId, Progress};
use heapglass_report::{Column, Label, Row, Value, code};
use rustc_hash::FxHashMap;

use super::listing::Page;
use super::{Item, Listing, Query, Subject, objects};
use crate::histogram::{self, Grouping};
use crate::java::{Java, names};
use crate::leaks::classloader::is_closed;
use crate::paths::merged::MergedPaths;
use crate::rows::{ADDRESS, RETAINED, SHARE, address, counted};
use crate::threads;

const OBJECTS: Column = Label::both("objects", "Objects");
const SHALLOW: Column = Label::both("shallow_bytes", "Shallow");
/// How many locals a frame shows, and how many ways a place in merged paths.
const WIDEST: usize = 200;

pub(super) fn histogram(java: &Java<'_>, grouping: Grouping) -> Listing {
    let groups = |grouping| histogram::histogram(java, java.tree().root(), grouping);
    let row = |name: &str, totals: GroupTotals, subject| {
        let share = Value::share(totals.shallow_bytes, java.live_bytes());
        let [shallow, retained] = [totals.shallow_bytes, totals.retained_bytes].map(Value::Bytes);
        Item::new([shallow, share, Value::Count(totals.objects), retained, name.into()], subject)
    };
    let class_row = |class: &histogram::Group| row(&class.name, class.totals, class.class.map(Subject::Class));
    let classes = groups(Grouping::Class);
    let (title, items): (_, Vec<Item>) = if matches!(grouping, Grouping::Class | Grouping::Name) {
        (Label::both("class", "Class"), classes.iter().map(class_row).collect())
    } else if grouping == Grouping::Site {
        (Label::both("site", "Allocated at"), groups(grouping).iter().map(class_row).collect())
    } else {
        let mut members = FxHashMap::<_, Vec<_>>::default();
        for class in &classes {
            let key =
                if grouping == Grouping::Loader { ("", class.loader) } else { (names::package(&class.name), None) };
            members.entry(key).or_default().push(class);
        }
        let outer_row = |group: histogram::Group| {
            let package =
                if grouping == Grouping::Loader || group.name == histogram::NO_PACKAGE { "" } else { &group.name };
            let inner = members.get(&(package, group.loader));
            let inner: Vec<_> = inner.into_iter().flatten().map(|class| class_row(class)).collect();
            row(&group.name, group.totals, group.loader.map(Subject::Object)).above(inner, false)
        };
        let title = if grouping == Grouping::Loader { "Loader or class" } else { "Package or class" };
        (Label::both("name", title), groups(grouping).into_iter().map(outer_row).collect())
    };
    let listing = Listing::new("Histogram", &[SHALLOW, SHARE, OBJECTS, RETAINED, title], items);
    Listing { summed: &["objects", "shallow_bytes"], ..listing }
        .noting("Reachable objects. A group's retained size is a lower bound.")
}

pub(super) fn merged_paths(java: &Java<'_>, class: ClassId, progress: &dyn Progress) -> Result<Listing, Error> {
    let merged = MergedPaths::of(java, &java.reachable_instances(|it| it == class), progress)?;
    let title = format!("Paths to every {}", code(&java.classes()[class].name));
    Ok(Listing::of_section(merged.section(java, title, WIDEST), |row| Item::of_row(java, row))
        .noting("From the roots down, with how many instances each way leads to. A row selects one example.")
        .if_empty("No instance of this class is reachable."))
}

pub(super) fn threads(java: &Java<'_>) -> Listing {
    let local = |row: Row| {
        let item = Item::of_row(java, row);
        let contents = item.subject.and_then(|it| objects::contents(java, it.object(java)?));
        item.asking(contents)
    };
    let frame = |Row { cells, children }| Item::new(cells, None).above(children.into_iter().map(local), false);
    let group = |(rank, group): (usize, &threads::StackGroup<'_>)| {
        let (first, count) = (group.threads[0].object, group.threads.len() as u64);
        let Row { cells, children } = group.row(java, WIDEST);
        let each = Item::remark(&threads::COLUMNS, format!("each of the {}", counted(count, "thread", "threads")));
        let each = (count > 1).then(|| each.asking(Query::ThreadsLike(first)));
        Item::new(cells, Some(Subject::Object(first)))
            .above(each.into_iter().chain(children.into_iter().map(frame)), rank == 0)
    };
    Listing::new("Threads", &threads::COLUMNS, threads::groups(java).iter().enumerate().map(group))
        .noting("Threads with the same stack share a row. A frame opens on its locals.")
        .if_empty("This dump records no threads.")
}

pub(super) fn threads_like(java: &Java<'_>, thread: ObjectId, page: Page<'_>) -> Listing {
    let group = threads::groups(java).into_iter().find(|group| group.threads.iter().any(|it| it.object == thread));
    let alike: Vec<_> = group.iter().flat_map(|group| &group.threads).map(|thread| thread.object).collect();
    Listing::new("Threads", &objects::COLUMNS, objects::biggest(java, &alike, page, |it| objects::item(java, it, "")))
}

fn roots_by_kind(java: &Java<'_>) -> BTreeMap<&'static str, Vec<ObjectId>> {
    let mut kinds = BTreeMap::<_, Vec<_>>::new();
    java.roots().iter().for_each(|&(object, kind)| kinds.entry(Java::root_kind_text(kind)).or_default().push(object));
    kinds.values_mut().for_each(Vec::dedup);
    kinds
}

pub(super) fn roots(java: &Java<'_>) -> Listing {
    let retained = |roots: &[ObjectId]| roots.iter().map(|&root| java.retained(root)).sum::<u64>();
    let mut kinds: Vec<_> = roots_by_kind(java).into_iter().collect();
    kinds.sort_by_cached_key(|(_, roots)| Reverse(retained(roots)));
    let row = |(kind, roots): (&'static str, Vec<ObjectId>)| {
        let text = format!("{}: {kind}", counted(roots.len() as u64, "root", "roots"));
        objects::sum(java, retained(&roots), text).asking(Query::RootsOf(kind))
    };
    Listing::new("Roots", &objects::COLUMNS, kinds.into_iter().map(row))
        .noting("What the JVM keeps alive by itself. Locals are under Threads; what several roots share is in no row.")
        .if_empty("This dump records no roots.")
}

pub(super) fn roots_of(java: &Java<'_>, kind: &'static str, page: Page<'_>) -> Listing {
    let roots = roots_by_kind(java).remove(kind).unwrap_or_default();
    Listing::new("Roots", &objects::COLUMNS, objects::biggest(java, &roots, page, |it| objects::item(java, it, "")))
}

pub(super) fn loaders(java: &Java<'_>) -> Listing {
    let mut class_counts = FxHashMap::<_, u64>::default();
    java.classes()
        .iter()
        .filter(|(_, it)| it.element.is_none())
        .for_each(|(_, it)| *class_counts.entry(it.loader).or_default() += 1);
    let mut groups = histogram::histogram(java, java.tree().root(), Grouping::Loader);
    groups.sort_by_key(|group| Reverse(group.totals.retained_bytes));
    let row = |histogram::Group { name, loader, totals, .. }| {
        let own_name = loader
            .and_then(|it| java.text(java.target(java.declared_field(it, "java.lang.ClassLoader", "name")?)?, 80));
        let state = if loader.is_some_and(|it| is_closed(java, it)) { "closed: " } else { "" };
        let cells = [
            Value::Bytes(totals.retained_bytes),
            Value::share(totals.retained_bytes, java.live_bytes()),
            Value::Count(class_counts.get(&loader).copied().unwrap_or(0)),
            Value::Count(totals.objects),
            loader.map(|it| address(java, it)).into(),
            format!("{state}{name}{}", own_name.map(|it| format!(" {it:?}")).unwrap_or_default()).into(),
        ];
        Item::new(cells, loader.map(Subject::Object)).asking(Query::ClassesOf(loader))
    };
    let columns =
        [RETAINED, SHARE, Label::both("classes", "Classes"), OBJECTS, ADDRESS, Label::both("name", "Loader or class")];
    Listing { summed: &["classes", "objects"], ..Listing::new("Class loaders", &columns, groups.into_iter().map(row)) }
        .noting(
            "Each loader with its classes' instances and all that those retain, so rows overlap. One that is closed and \
             still here cannot be unloaded.",
        )
}

pub(super) fn classes_of(java: &Java<'_>, loader: Option<ObjectId>, page: Page<'_>) -> Listing {
    let own = java.classes().iter().filter(|(_, class)| class.loader == loader && class.element.is_none());
    let own: Vec<_> = own.filter_map(|(_, class)| class.object).collect();
    Listing::new("Classes", &objects::COLUMNS, objects::biggest(java, &own, page, |it| objects::item(java, it, "")))
}
