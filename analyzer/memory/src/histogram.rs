//! Objects and bytes by class, package, class loader or allocation site.

use std::cmp::Reverse;

use heapglass_heap::{ClassId, GroupTotals, Node, ObjectId};
use heapglass_java::{Java, names};
use rustc_hash::FxHashMap;

/// The name of the default package.
pub const NO_PACKAGE: &str = "(no package)";
/// The name of the site of objects that have none.
pub const NO_SITE: &str = "(not recorded)";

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
pub struct Bucket {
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
pub fn histogram(java: &Java<'_>, top: Node, grouping: Grouping) -> Vec<Bucket> {
    let (mut groups, totals) =
        if grouping == Grouping::Site { by_site(java, top) } else { by_class(java, top, grouping) };
    for (group, totals) in groups.iter_mut().zip(totals) {
        group.totals = totals;
    }
    groups.retain(|group| group.totals.objects > 0);
    groups.sort_by(|a, b| {
        (Reverse(a.totals.shallow_bytes), &a.name, a.loader).cmp(&(Reverse(b.totals.shallow_bytes), &b.name, b.loader))
    });
    groups
}

/// Stacks that differ only beyond the line that they are named for are one group.
fn by_site(java: &Java<'_>, top: Node) -> (Vec<Bucket>, Vec<GroupTotals>) {
    let named = |name| Bucket { name, class: None, loader: None, totals: GroupTotals::default() };
    let mut groups = vec![named(NO_SITE.to_owned())];
    let mut numbers = FxHashMap::default();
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
fn by_class(java: &Java<'_>, top: Node, grouping: Grouping) -> (Vec<Bucket>, Vec<GroupTotals>) {
    let mut groups = Vec::new();
    let mut numbers = FxHashMap::default();
    let mut number_of = |(id, class): (ClassId, &heapglass_heap::Class)| {
        let mut stable_name = None;
        let (key, name, loader) = match grouping {
            Grouping::Class | Grouping::Site => (Some(id), class.name.as_str(), class.loader),
            Grouping::Name => (None, stable_name.insert(names::stable(&class.name)).as_str(), None),
            Grouping::Package if names::package(&class.name).is_empty() => (None, NO_PACKAGE, None),
            Grouping::Package => (None, names::package(&class.name), None),
            Grouping::Loader => {
                (None, class.loader.map_or("(boot loader)", |loader| &java.class_of(loader).name), class.loader)
            }
        };
        *numbers.entry((key, name.to_owned(), loader)).or_insert_with(|| {
            groups.push(Bucket { name: name.to_owned(), class: key, loader, totals: GroupTotals::default() });
            groups.len() - 1
        })
    };
    let by_class: Vec<usize> = java.classes().iter().map(&mut number_of).collect();

    // A class object, with its statics, goes with the package and loader of the class that it stands for.
    let mut exceptions = FxHashMap::default();
    let mut has_exceptions = vec![false; by_class.len()];
    if matches!(grouping, Grouping::Package | Grouping::Loader) {
        for (id, class) in java.classes().iter() {
            let loader = if grouping == Grouping::Loader { class.loader } else { None };
            for object in [class.object, loader].into_iter().flatten() {
                exceptions.insert(object, by_class[id.index()]);
                has_exceptions[java.class_id(object).index()] = true;
            }
        }
    }
    let totals = java.tree().totals_by(top, groups.len(), |object| {
        let class = java.class_id(object).index();
        if has_exceptions[class]
            && let Some(&group) = exceptions.get(&object)
        {
            group
        } else {
            by_class[class]
        }
    });
    (groups, totals)
}
