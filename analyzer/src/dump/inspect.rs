//! One object in full: its sizes, fields, content and referrers. All of this may show the heap's text.

use heapglass_heap::{self as heap, ClassId, Error, HeapRecord, Node, ObjectId, Progress};
use heapglass_java::collections::Entry;
use heapglass_java::select::Selection;
use heapglass_java::{Java, Subject};
use heapglass_report::{Column, Fact, Label, Section, Value, code, counted};

use super::paths::Chain;
use crate::rows::columns::{ADDRESS, CLASS, CLASS_KEY, RETAINED, SHALLOW, description};
use crate::rows::object::{self, COLUMNS, Cells, LOST_ROOTS, address, located};
use crate::rows::{Listing, Page, Query, Row};

/// How much of the inspected string a report shows, and a window; [`Profile::whole_text`] gives all.
const REPORTED_TEXT: usize = 10_000;
const SHOWN_TEXT: usize = 2000;

/// An object or a class, summed up.
#[derive(Clone, Debug)]
pub struct Profile {
    /// What it is.
    pub label: String,
    /// The address of the object, or of the class's object if the dump has one.
    pub address: Option<u64>,
    /// Its sizes and counts.
    pub figures: Vec<Fact>,
    /// Its class, owner, loader and the like, each with what it leads to.
    pub relations: Vec<(Fact, Option<Subject>)>,
    /// A string's text, cut if it is long; or the value of a box.
    pub text: Option<String>,
    /// The lists of what is in it and what refers to it, by title.
    pub lists: Vec<(&'static str, Query)>,
}

impl Profile {
    /// Sums a subject up. For a class, this counts its instances.
    pub fn of(java: &Java<'_>, subject: Subject) -> Self {
        let object = subject.object(java);
        let mut lists = Vec::new();
        let label = match subject {
            Subject::Object(object) => {
                if object::entry_count(java, object).is_some() {
                    lists.push(("Entries", Query::Entries(object)));
                }
                if java.length(object).is_none() {
                    lists.push(("Fields", Query::Fields(object)));
                }
                java.short_label(object)
            }
            Subject::Class(class) => {
                if let Some(object) = object.filter(|_| !java.classes()[class].statics.is_empty()) {
                    lists.push(("Statics", Query::Fields(object)));
                }
                lists.push(("Instances", Query::Instances(class)));
                format!("class {}", java.classes()[class].name)
            }
        };
        lists.extend(object.map(|object| ("Referrers", Query::Referrers(object))));
        Self {
            label,
            address: object.map(|object| java.address(object)),
            figures: figures(java, subject),
            relations: relations(java, subject),
            text: object.and_then(|object| text(java, object)),
            lists,
        }
    }

    /// All the text of a string.
    pub fn whole_text(java: &Java<'_>, object: ObjectId) -> Option<String> {
        java.text(object, usize::MAX).or_else(|| text(java, object))
    }
}

fn figures(java: &Java<'_>, subject: Subject) -> Vec<Fact> {
    let tree = java.tree();
    let object = subject.object(java);
    let node = object.and_then(|object| tree.node(object));
    let mut figures = vec![
        RETAINED.is(node.map(|node| Value::Bytes(tree.retained_bytes(node)))),
        SHALLOW.is(object.map(|object| Value::Bytes(tree.shallow_bytes(object)))),
        Label::both("retained_objects", "Objects").is(node.map(|node| Value::Count(tree.retained_objects(node)))),
    ];
    if let Subject::Class(class) = subject {
        // A class's own object retains its statics, not its instances.
        for (figure, title) in figures.iter_mut().zip([Some("Statics retain"), None, None]) {
            figure.label.title = title;
        }
        let instances = java.reachable_instances(|other| other == class);
        let bytes = instances.iter().map(|&instance| tree.shallow_bytes(instance)).sum();
        figures.push(Label::title("Instances").is(Value::Count(instances.len() as u64)));
        figures.push(Label::title("Their size").is(Value::Bytes(bytes)));
    }
    figures
}

fn relations(java: &Java<'_>, subject: Subject) -> Vec<(Fact, Option<Subject>)> {
    let tree = java.tree();
    let object = subject.object(java);
    let described = if let Subject::Class(class) = subject { Some(&java.classes()[class]) } else { None };
    let to_class = |label: Label, class: Option<ClassId>| {
        (label.is(class.map(|class| java.classes()[class].name.as_str())), class.map(Subject::Class))
    };
    let to_object = |label: Label, object: Option<ObjectId>| {
        let text = object.map(|object| format!("{} at {}", java.label(object), address(java, object)));
        (label.is(text), object.map(|object| Subject::of(java, object)))
    };
    let parent: Option<Node> = object.and_then(|object| tree.parent(tree.node(object)?));
    let owner = parent.and_then(|parent| tree.object(parent));
    let is_alive = object.is_none_or(|object| java.is_alive(object));
    let reachable = Label { key: Some("reachable"), title: (!is_alive).then_some("Reachable") };
    let root = object.filter(|&object| java.root_kinds(object).next().is_some());
    let unlinked = [
        Label::title("Owner").is(parent.filter(|&parent| Some(parent) == tree.stand_in()).map(|_| LOST_ROOTS)),
        Label::key("dominator").is(owner.map(|owner| address(java, owner))),
        Label::title("Loader").is(described.filter(|class| class.loader.is_none()).map(|_| "the boot loader")),
        Label::both("allocated_at", "Made at").is(object.and_then(|object| java.allocated_at(object))),
        reachable.is(object.map(|object| java.reachability(object))),
        Label::both("root", "Root").is(root.map(|root| java.root_text(root))),
    ];
    let mut relations = vec![
        to_class(if described.is_some() { CLASS_KEY } else { CLASS }, object.map(|object| java.class_id(object))),
        to_class(Label::both("superclass", "Extends"), described.and_then(|class| class.superclass)),
        to_object(Label::both("loader", "Loader"), described.and_then(|class| class.loader)),
        to_object(Label::title("Owner"), owner),
    ];
    relations.extend(unlinked.map(|fact| (fact, None)));
    relations
}

fn text(java: &Java<'_>, object: ObjectId) -> Option<String> {
    let Some(text) = java.text(object, SHOWN_TEXT) else {
        return java.unbox(object).map(|value| java.preview(value, 0));
    };
    let length = java.text_units(object)?.len();
    Some(if length > SHOWN_TEXT {
        format!("{text} ({})", counted(length as u64, "character", "characters"))
    } else {
        text
    })
}

/// The sections about an object; for a class, about its class object and its biggest instances.
/// Lists are cut at `count` rows.
pub fn sections(
    java: &Java<'_>,
    selection: &Selection,
    count: usize,
    progress: &dyn Progress,
) -> Result<Vec<Section>, Error> {
    let table = |listing: Listing, title: &str, name| {
        let columns = [Label::both("name", name), RETAINED, ADDRESS, CLASS_KEY, Label::both("value", "Value")];
        Listing { title: title.to_owned(), ..listing.in_columns(&columns) }
    };
    let page = Page::first(count, true);
    let (candidates, instances) = match selection {
        Selection::Object(object) => (vec![*object], None),
        Selection::Targets(objects) => (objects.clone(), Some(object::biggest(java, "", objects, page))),
        Selection::Classes(classes) => {
            let objects = classes.iter().filter_map(|&class| java.classes()[class].object);
            (objects.collect(), Some(instances(java, classes, page)))
        }
    };
    let instances =
        instances.map(|all| table(all, "Biggest instances", "#").first_rows("instances", count, "instances"));
    let Some(object) = candidates.iter().copied().max_by_key(|&object| java.retained(object)) else {
        return Ok(Vec::from_iter(instances));
    };
    let has_copies = matches!(selection, Selection::Classes(_)) && candidates.len() > 1;
    let note = has_copies
        .then(|| format!("{} loaders have a class of this name; this is the one that retains most.", candidates.len()));
    let list = |rows| Listing::new("", &COLUMNS, rows);
    let mut sections = vec![
        facts(java, object).with_note(note),
        table(list(fields(java, object)), "Fields", "Name").section("fields"),
        table(list(statics(java, object)), "Static fields", "Name").section("statics"),
        table(entries(java, object, page), "Entries", "Key").first_rows("entries", count, "entries"),
    ];
    sections.extend(instances);
    sections.push(Chain::to(java, object, true).listing().section("path"));
    let columns: [Column; 5] = [Label::key("reference"), RETAINED, ADDRESS, CLASS_KEY, description("Referrer")];
    // The content of other objects was not asked for.
    let referrers = referrers(java, object, Page { shows_values: false, ..page }, progress)?;
    let referrers = Listing { title: "Referrers".to_owned(), ..referrers };
    sections.push(referrers.in_columns(&columns).first_rows("referrers", count, "referrers"));
    Ok(sections)
}

fn facts(java: &Java<'_>, object: ObjectId) -> Section {
    let Profile { figures, relations, .. } = Profile::of(java, Subject::of(java, object));
    let value = java.preview(java.reference_to(Some(object)), REPORTED_TEXT);
    let mut facts = vec![ADDRESS.is(address(java, object)), Label::both("value", "Value").is(value)];
    facts.extend(figures);
    facts.extend(relations.into_iter().map(|(fact, _)| fact));
    Section::facts("object", "Object", facts)
}

fn fields(java: &Java<'_>, object: ObjectId) -> Vec<Row> {
    java.fields(object).into_iter().map(|(name, value)| Cells::of_value(java, name, value).row(java)).collect()
}

fn statics(java: &Java<'_>, object: ObjectId) -> Vec<Row> {
    let statics = java.as_class(object).into_iter().flat_map(|class| &java.classes()[class].statics);
    statics.map(|field| Cells::of_value(java, field.name.to_string(), field.value).row(java)).collect()
}

pub(super) fn statics_and_fields(java: &Java<'_>, object: ObjectId) -> Listing {
    let rows = statics(java, object).into_iter().chain(fields(java, object));
    Listing::new(format!("Fields of {}", located(java, object)), &COLUMNS, rows).if_empty("It has no fields.")
}

pub(super) fn entries(java: &Java<'_>, object: ObjectId, page: Page<'_>) -> Listing {
    let row = |name: String, value| Cells::of_value(java, name, value).row(java);
    let entry_row = |(index, entry): (usize, Entry)| {
        let key = java.reference_to(entry.key);
        let Some(value) = entry.value.map(|value| java.reference_to(value)) else {
            return row(format!("[{index}]"), key);
        };
        let parts = vec![row("key".to_owned(), key), row("value".to_owned(), value)];
        row(java.key_text(entry.key), value).with_children(parts).closed()
    };
    let count = object::entry_count(java, object).unwrap_or(0);
    let (rows, all) = if let Some(HeapRecord::PrimitiveArray(array)) = java.record(object) {
        let element = |index: usize| {
            heap::Value::read(array.bytes, index * array.element.bytes(0), array.element, java.header().id_size)
        };
        let count = if array.bytes.is_empty() { 0 } else { count as usize };
        page.rows(count, |index| row(format!("[{index}]"), element(index).unwrap_or(heap::Value::Object(0))))
    } else {
        let entries: Vec<Entry> = java.entries(object).into_iter().flatten().take(page.needed()).collect();
        let (rows, passed) = page.rows(entries.len(), |index| entry_row((index, entries[index])));
        (rows, if page.order.is_some() { passed } else { count })
    };
    let title = format!("Entries of {}", located(java, object));
    object::paged(&title, rows, page, all, ["more entry", "more entries"]).if_empty("It is empty.")
}

pub(super) fn referrers(
    java: &Java<'_>,
    object: ObjectId,
    page: Page<'_>,
    progress: &dyn Progress,
) -> Result<Listing, Error> {
    let row = |referrer, _| {
        let mut cells = Cells::of_object(java, referrer, page.shows_values);
        if let Some(link) = java.link(referrer, object) {
            let reference = java.link_text(referrer, link);
            cells.description = format!("{reference} of {}", cells.description);
            cells.reference = Some(reference);
        }
        cells.row(java).asking(Query::Referrers(referrer))
    };
    let title = format!("Referrers of {}", located(java, object));
    let referrers = java.referrers(object, progress)?;
    Ok(object::biggest_by(java, &title, &referrers, page, row).if_empty("No object refers to it."))
}

/// The classes have one name.
pub(super) fn instances(java: &Java<'_>, classes: &[ClassId], page: Page<'_>) -> Listing {
    let instances = java.reachable_instances(|class| classes.contains(&class));
    let count = counted(instances.len() as u64, "instance", "instances");
    object::biggest(java, &format!("{count} of {}", code(&java.classes()[classes[0]].name)), &instances, page)
        .noting("Those that retain most come first.")
        .if_empty("No instance of this class is reachable.")
}
