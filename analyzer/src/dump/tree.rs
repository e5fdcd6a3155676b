//! The dominator tree by object.

use heapglass_heap::{Node, ObjectId};
use heapglass_java::collections::{Descent, Entry, Place};
use heapglass_java::{Java, Subject};
use heapglass_memory::tree::{Child, Kind, Level, loaders_by_class, next_link, starts_list};
use heapglass_report::Value::Count;
use heapglass_report::{Section, Value, counted};

use crate::rows::object::{COLUMNS, Cells, located, tree_columns};
use crate::rows::{Below, Listing, Page, Query, Row};

const TITLE: &str = "Dominator tree";
/// A report opens a row only if it has this part of all that is shown.
const OPENED_PART: u64 = 100;
/// In a window, a child that has most of its parent comes opened, down to so many levels.
const OPENED_LEVELS: usize = 8;
/// It shows only so many of its own children at first, which would otherwise bury its siblings.
const OPENED_ROWS: usize = 8;
/// A page has at least so much of the tree, below the rows with this part of it. Those with the second part come open.
const PAGE_LIMITS: Limits = Limits { depth: 12, width: 20 };
const PAGE_PART: u64 = 300;
const PAGE_OPENED_PART: u64 = 10;
const SHOWN_OWNERS: usize = 40;

/// How much of the tree a report shows.
#[derive(Clone, Copy, Debug)]
pub struct Limits {
    /// Levels below the first.
    pub depth: usize,
    /// Children of each row.
    pub width: usize,
}

/// A row, and what it retains.
type Weighed = (Row, u64);

/// The tree below these nodes; below the top if there are none. It has no values.
pub fn section(java: &Java<'_>, starts: Vec<Node>, limits: Limits) -> Section {
    let (rows, bytes) = top_rows(java, starts, limits.width);
    let opening = Opening { levels: limits.depth, width: limits.width, least_bytes: bytes / OPENED_PART };
    Listing::new(TITLE, &COLUMNS, opening.open(java, rows, false)).in_columns(&tree_columns("Object")).section("tree")
}

/// As [`section`], with many more rows, which the reader of a page can open.
pub fn page_section(java: &Java<'_>, starts: Vec<Node>, limits: Limits) -> Section {
    fn open_big(row: &Row, levels: usize, least_bytes: u64) -> heapglass_report::Row {
        let children = row.children().iter().map(|child| open_big(child, levels.saturating_sub(1), least_bytes));
        let is_big = matches!(row.cells[0], Value::Bytes(bytes) if bytes >= least_bytes);
        let row = heapglass_report::Row::new(row.cells.clone()).with_children(children.collect());
        if is_big && levels > 0 { row } else { row.closed() }
    }
    let width = limits.width.max(PAGE_LIMITS.width);
    let (rows, bytes) = top_rows(java, starts, 4 * width);
    let opening = Opening { levels: limits.depth.max(PAGE_LIMITS.depth), width, least_bytes: bytes / PAGE_PART };
    let listing = Listing::new(TITLE, &COLUMNS, opening.open(java, rows, false)).in_columns(&tree_columns("Object"));
    let rows = listing.rows.iter().map(|row| open_big(row, limits.depth, bytes / PAGE_OPENED_PART));
    Section::table("tree", TITLE, &listing.columns, rows.collect())
}

/// The rows for some nodes, or for the top if there are none, and what all of those retain.
fn top_rows(java: &Java<'_>, mut starts: Vec<Node>, count: usize) -> (Vec<Weighed>, u64) {
    let tree = java.tree();
    let page = Page::first(count, false);
    tree.keep_outermost(&mut starts);
    if starts.is_empty() {
        return (rows(java, &Query::Dominated(tree.root()), page), java.live_bytes());
    }
    let level = Level::of(java, &starts, count);
    (level_rows(java, tree.root(), &level, page), starts.iter().map(|&node| tree.retained_bytes(node)).sum())
}

/// A page of one level.
pub(super) fn listing(java: &Java<'_>, query: &Query, page: Page<'_>) -> Listing {
    let tree = java.tree();
    let Query::Dominated(parent) = *query else {
        return Listing::new(TITLE, &COLUMNS, rows(java, query, page).into_iter().map(|(row, _)| row));
    };
    let opening =
        Opening { levels: OPENED_LEVELS, width: OPENED_ROWS, least_bytes: tree.retained_bytes(parent) / 2 + 1 };
    let title = tree.object(parent).map_or(TITLE.to_owned(), |object| format!("Retained by {}", located(java, object)));
    Listing::new(title, &COLUMNS, opening.open(java, rows(java, query, page), page.shows_values))
        .noting("Each object stands under the one that alone keeps it alive.")
}

/// Which rows come with their children in sight.
#[derive(Clone, Copy)]
struct Opening {
    levels: usize,
    width: usize,
    least_bytes: u64,
}

impl Opening {
    fn open(self, java: &Java<'_>, rows: Vec<Weighed>, shows_values: bool) -> Vec<Row> {
        let open = |(row, bytes): Weighed| match &row.below {
            Below::Ask(query) if self.levels > 0 && bytes >= self.least_bytes => {
                let children =
                    self::rows(java, query, Page { query: Some(query), ..Page::first(self.width, shows_values) });
                row.with_children(Self { levels: self.levels - 1, ..self }.open(java, children, shows_values))
            }
            _ => row,
        };
        rows.into_iter().map(open).collect()
    }
}

/// The rows for any query on this tree.
fn rows(java: &Java<'_>, query: &Query, page: Page<'_>) -> Vec<Weighed> {
    let below = |parent, except| level_rows(java, parent, &Level::below(java, parent, except, page.needed()), page);
    match *query {
        Query::Dominated(parent) => below(parent, None),
        Query::Payload(link) => below(link, next_link(java, link)),
        Query::Links(first) => links(java, first, page),
        Query::LoadersUnder(parent, class) => {
            let loaders = loaders_by_class(java, parent).remove(&class).unwrap_or_default();
            level_rows(java, parent, &Level::of(java, &loaders, page.needed()), page)
        }
        Query::Entry(node, may_have_value) => {
            let (element, key) = owned_parts(java, node, entry(java, node, may_have_value));
            let mut rows = Vec::new();
            if page.skip == 0 {
                rows.extend(key.map(|key| object_row(java, key, Some("key"), page)));
            }
            rows.extend(element.into_iter().flat_map(|element| below(element, None)));
            rows
        }
        _ => Vec::new(),
    }
}

fn level_rows(java: &Java<'_>, parent: Node, level: &Level, page: Page<'_>) -> Vec<Weighed> {
    let tree = java.tree();
    let objects: Vec<ObjectId> = level.children.iter().filter_map(|child| tree.object(child.node)).collect();
    let owner = tree.object(parent);
    let links = owner.map_or_default(|owner| java.links(owner, &objects));
    let (rows, passed) = page.rows(level.children.len(), |index| {
        let child = &level.children[index];
        let reference = owner.zip(links.get(index).copied().flatten()).map(|(owner, link)| java.link_text(owner, link));
        match child.kind {
            Kind::Object if child.bytes > tree.retained_bytes(parent) / 2 && starts_list(java, child.node) => {
                list_row(java, child.node, reference.as_deref())
            }
            Kind::Object => object_row(java, child.node, reference.as_deref(), page).0,
            Kind::Entry { may_have_value } => entry_row(java, child, may_have_value, page),
            Kind::Loaders(count) => loaders_row(java, parent, child, count),
        }
    });
    if page.order.is_some() {
        return arranged(rows, passed, page);
    }
    let mut rows: Vec<Weighed> =
        rows.into_iter().zip(level.children.iter().skip(page.skip).map(|child| child.bytes)).collect();
    let sum = |bytes, text| Cells::of_sum(bytes, text).row(java);
    if level.others > 0 {
        let is_collection = owner.is_some_and(|owner| Descent::from(java, owner).is_some());
        let [one, many] = if is_collection { ["more entry", "more entries"] } else { ["more object", "more objects"] };
        rows.push((page.rest(sum(level.other_bytes + level.inside_bytes, counted(level.others, one, many))), 0));
    } else if level.inside_bytes > tree.retained_bytes(parent) / 2 {
        // A table that is far too big for its entries is what the reader is looking for.
        rows.push((sum(level.inside_bytes, "its own tables".to_owned()), 0));
    }
    rows
}

/// Rows in the user's own order, of which none comes opened.
fn arranged(mut rows: Vec<Row>, passed: u64, page: Page<'_>) -> Vec<Weighed> {
    let left_out = passed.saturating_sub(page.end as u64);
    if left_out > 0 {
        rows.push(page.rest(Row::remark(COLUMNS.len(), counted(left_out, "more row", "more rows"))));
    }
    rows.into_iter().map(|row| (row, 0)).collect()
}

fn object_row(java: &Java<'_>, node: Node, reference: Option<&str>, page: Page<'_>) -> Weighed {
    let tree = java.tree();
    let row = Cells::of_node(java, node, page.shows_values).behind(reference).row(java);
    (row.asking(tree.children(node).next().map(|_| Query::Dominated(node))), tree.retained_bytes(node))
}

/// An entry is shown as its value or element, and has the bytes of its key and its node too.
fn entry_row(java: &Java<'_>, child: &Child, may_have_value: bool, page: Page<'_>) -> Row {
    let entry = entry(java, child.node, may_have_value);
    let cells = match entry.element() {
        Some(element) => Cells::of_object(java, element, page.shows_values),
        None => Cells::of_sum(0, "null".to_owned()),
    };
    let reference = entry.value.map(|_| Place::Value(entry.key).text(java, page.shows_values));
    let cells = Cells { bytes: Some(child.bytes), objects: Some(child.objects), ..cells.behind(reference.as_deref()) };
    let (element, key) = owned_parts(java, child.node, entry);
    let owns_more = key.is_some() || element.is_some_and(|element| java.tree().retained_objects(element) > 1);
    cells.row(java).asking(owns_more.then_some(Query::Entry(child.node, may_have_value)))
}

fn entry(java: &Java<'_>, node: Node, may_have_value: bool) -> Entry {
    let entry = java.tree().object(node).map_or(Entry { key: None, value: None }, |object| java.entry(object));
    Entry { value: entry.value.filter(|_| may_have_value), ..entry }
}

/// The object that an entry's row shows, and the key if that is another, as far as the entry's node owns them.
fn owned_parts(java: &Java<'_>, node: Node, entry: Entry) -> (Option<Node>, Option<Node>) {
    let tree = java.tree();
    let owned = |object: Option<ObjectId>| tree.node(object?).filter(|&part| tree.dominates(node, part));
    let element = owned(entry.element());
    // A value may own its key.
    let is_apart = |&key: &Node| element.is_none_or(|element| !tree.dominates(element, key));
    (element, owned(entry.key).filter(is_apart))
}

fn loaders_row(java: &Java<'_>, parent: Node, child: &Child, count: u64) -> Row {
    let class = java.tree().object(child.node).map(|loader| java.class_id(loader));
    let name = class.map_or("", |class| &java.classes()[class].name);
    let cells =
        Cells { objects: Some(child.objects), ..Cells::of_sum(child.bytes, format!("{} × {name}", Count(count))) };
    cells.row(java).about(class.map(Subject::Class)).asking(class.map(|class| Query::LoadersUnder(parent, class)))
}

fn list_row(java: &Java<'_>, first: Node, reference: Option<&str>) -> Row {
    let cells = Cells::of_node(java, first, false);
    let cells = Cells { description: format!("linked list of {}", cells.description), ..cells };
    cells.behind(reference).row(java).asking(Query::Links(first))
}

/// A hand-made list would nest as deep as it is long, so its links stand side by side, each with only what it adds.
fn links(java: &Java<'_>, first: Node, page: Page<'_>) -> Vec<Weighed> {
    let tree = java.tree();
    let links = std::iter::successors(Some(first), |&link| next_link(java, link)).zip(1..);
    let row = |(link, number): (Node, u64)| {
        let next = next_link(java, link);
        let bytes = tree.retained_bytes(link) - next.map_or(0, |next| tree.retained_bytes(next));
        let objects = tree.retained_objects(link) - next.map_or(0, |next| tree.retained_objects(next));
        let cells = Cells::of_node(java, link, page.shows_values).behind(Some(&format!("link {}", Count(number))));
        let row = Cells { bytes: Some(bytes), objects: Some(objects), ..cells }.row(java);
        (row.asking((objects > 1).then_some(Query::Payload(link))), bytes)
    };
    if page.order.is_some() {
        let all: Vec<(Node, u64)> = links.collect();
        let (rows, passed) = page.rows(all.len(), |index| row(all[index]).0);
        return arranged(rows, passed, page);
    }
    let mut links = links.skip(page.skip);
    let mut rows: Vec<Weighed> = links.by_ref().take(page.end - page.skip).map(row).collect();
    if let Some((link, _)) = links.next() {
        rows.push((page.rest(Cells::of_sum(tree.retained_bytes(link), "more links".to_owned()).row(java)), 0));
    }
    rows
}

/// A node under its owners, without their other children and without the insides of collections.
pub(super) fn owners(java: &Java<'_>, node: Node) -> Listing {
    let tree = java.tree();
    let with_parent = |node| Some((node, tree.parent(node)?));
    let upwards = std::iter::successors(with_parent(node), |&(_, parent)| with_parent(parent));
    let is_inside = |&(inner, parent): &(Node, Node)| {
        tree.object(parent).zip(tree.object(inner)).is_some_and(|(outer, inner)| java.is_inside(outer, inner))
    };
    let mut shown = upwards.filter(|pair| pair.0 == node || !is_inside(pair));
    let row = |(node, parent): (Node, Node)| {
        let pair =
            tree.object(parent).zip(tree.object(node)).filter(|&(owner, _)| java.role(java.class_id(owner)).is_plain());
        let reference = pair.and_then(|(owner, object)| Some(java.link_text(owner, java.link(owner, object)?)));
        object_row(java, node, reference.as_deref(), Page::first(0, true)).0
    };
    let mut top = shown.by_ref().take(SHOWN_OWNERS).map(row).reduce(|inner, outer| outer.with_children(vec![inner]));
    if shown.next().is_some() {
        top = Some(Row::remark(COLUMNS.len(), "more owners above".to_owned()).with_children(Vec::from_iter(top)));
    }
    let title = tree.object(node).map(|object| format!("Owners of {}", located(java, object)));
    Listing::new(title.unwrap_or_default(), &COLUMNS, top)
        .noting("Its place in the dominator tree, without its owners' other objects. Each alone keeps the next alive.")
}
