//! Objects and bytes by class, package, class loader or allocation site.

use std::cmp::Reverse;

use heapglass_heap::{ClassId, GroupTotals, Node, ObjectId};
use heapglass_report::{Label, Row, Section, Value};
use rustc_hash::FxHashMap;

use crate::java::{Java, names};
use crate::rows::{RETAINED, SHARE, address, more};

pub(crate) const NO_PACKAGE: &str = "(no package)";
const NO_SITE: &str = "(not recorded)";
const NO_SITES: &str =
    "This dump does not say where objects were allocated. One from `heapglass-vm -XX:+TrackAllocationSites` does.";

/// What a row of a histogram stands for.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub enum Grouping {
    /// A class. Two loaders' classes of one name are two rows.
    #[default]
    Class,
    /// A class's name as it is in every run, whatever the loader.
    Name,
    /// A package, without those below it.
    Package,
    /// A loader: itself, its classes, and their instances.
    Loader,
    /// The line that allocated the objects.
    Site,
}

/// One row.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Group {
    /// The class's or package's name, or that of the loader's class.
    pub name: String,
    /// The class, if the row is one.
    pub class: Option<ClassId>,
    /// The class's loader, or the loader itself; none for the boot loader and for packages.
    pub loader: Option<ObjectId>,
    /// What its members add up to.
    pub totals: GroupTotals,
}

/// The groups of the objects at and below `top`, those with the most bytes of their own first.
pub fn histogram(java: &Java<'_>, top: Node, grouping: Grouping) -> Vec<Group> {
    let (mut groups, totals) =
        if grouping == Grouping::Site { by_site(java, top) } else { by_class(java, top, grouping) };
    groups.iter_mut().zip(totals).for_each(|(group, totals)| group.totals = totals);
    groups.retain(|group| group.totals.objects > 0);
    groups.sort_by(|a, b| {
        (Reverse(a.totals.shallow_bytes), &a.name, a.loader).cmp(&(Reverse(b.totals.shallow_bytes), &b.name, b.loader))
    });
    groups
}

/// Stacks that differ only beyond the line that they are named for are one group.
fn by_site(java: &Java<'_>, top: Node) -> (Vec<Group>, Vec<GroupTotals>) {
    let named = |name| Group { name, class: None, loader: None, totals: GroupTotals::default() };
    let (mut groups, mut numbers) = (vec![named(NO_SITE.to_owned())], FxHashMap::default());
    let mut number_of = |text: String| {
        *numbers.entry(text).or_insert_with_key(|text| {
            groups.push(named(text.clone()));
            groups.len() - 1
        })
    };
    let by_site: FxHashMap<_, _> =
        java.sites().filter_map(|site| Some((site, number_of(java.site_text(site)?)))).collect();
    let totals = java.tree().totals_by(top, groups.len(), |object| {
        java.site(object).and_then(|site| by_site.get(&site).copied()).unwrap_or(0)
    });
    (groups, totals)
}

/// For the groupings that go by an object's class.
fn by_class(java: &Java<'_>, top: Node, grouping: Grouping) -> (Vec<Group>, Vec<GroupTotals>) {
    let (mut groups, mut numbers) = (Vec::new(), FxHashMap::default());
    let mut number_of = |(id, class): (ClassId, &heapglass_heap::Class)| {
        let mut stable_name = None;
        let (key, name, loader) = match grouping {
            Grouping::Class | Grouping::Site => (Some(id), class.name.as_str(), class.loader),
            Grouping::Name => (None, stable_name.insert(names::stable(&class.name)).as_str(), None),
            Grouping::Package if names::package(&class.name).is_empty() => (None, NO_PACKAGE, None),
            Grouping::Package => (None, names::package(&class.name), None),
            Grouping::Loader => {
                (None, class.loader.map_or("(boot loader)", |it| &java.class_of(it).name), class.loader)
            }
        };
        *numbers.entry((key, name.to_owned(), loader)).or_insert_with(|| {
            groups.push(Group { name: name.to_owned(), class: key, loader, totals: GroupTotals::default() });
            groups.len() - 1
        })
    };
    let by_class: Vec<usize> = java.classes().iter().map(&mut number_of).collect();

    // A class object, with its statics, goes with the package and loader of the class that it stands for.
    let (mut exceptions, mut has_exceptions) = (FxHashMap::default(), vec![false; by_class.len()]);
    for (id, class) in java.classes().iter().filter(|_| matches!(grouping, Grouping::Package | Grouping::Loader)) {
        for object in class.object.into_iter().chain(class.loader.filter(|_| grouping == Grouping::Loader)) {
            exceptions.insert(object, by_class[id.index()]);
            has_exceptions[java.class_id(object).index()] = true;
        }
    }
    let totals = java.tree().totals_by(top, groups.len(), |object| {
        let class = java.class_id(object).index();
        has_exceptions[class].then(|| exceptions.get(&object).copied()).flatten().unwrap_or(by_class[class])
    });
    (groups, totals)
}

/// The first `count` groups as a report's table.
pub fn section(java: &Java<'_>, groups: &[Group], grouping: Grouping, count: usize) -> Section {
    let (key, name, loader) = match grouping {
        Grouping::Class | Grouping::Name => ("classes", Label::both("class", "Class"), Label::key("loader")),
        Grouping::Package => ("packages", Label::both("package", "Package"), Label { key: None, title: None }),
        Grouping::Site => ("sites", Label::both("site", "Allocated at"), Label { key: None, title: None }),
        Grouping::Loader => ("loaders", Label::both("class", "Loader"), Label::both("address", "Address")),
    };
    let columns =
        [Label::both("objects", "Objects"), Label::both("shallow_bytes", "Shallow"), SHARE, RETAINED, loader, name];
    let row = |Group { name, loader, totals, .. }: &Group| {
        Row::new([
            Value::Count(totals.objects),
            Value::Bytes(totals.shallow_bytes),
            Value::share(totals.shallow_bytes, java.live_bytes()),
            Value::Bytes(totals.retained_bytes),
            loader.map(|loader| address(java, loader)).into(),
            name.as_str().into(),
        ])
    };
    let rows = groups.iter().take(count).map(row).collect();
    let is_unrecorded = grouping == Grouping::Site && java.sites().len() == 0;
    let note = if is_unrecorded { Some(NO_SITES.to_owned()) } else { more(count, groups.len() as u64, key) };
    Section::table(key, format!("Reachable objects in {key}"), &columns, rows).with_note(note)
}
