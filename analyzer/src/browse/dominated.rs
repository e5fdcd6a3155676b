//! The dominator tree, a level at a time: by object and by class.

use heapglass_heap::{ClassId, Node};
use heapglass_report::{Column, Label, Value, code};

use super::listing::Page;
use super::objects::{self, COLUMNS};
use super::{Group, Item, Listing, Query, Subject};
use crate::java::Java;
use crate::rows::{LOST_ROOTS, RETAINED, SHARE, counted};

/// A child that has most of its parent comes opened, down to so many levels.
const OPENED_LEVELS: usize = 8;
/// It shows only so many of its own children at first, which would otherwise bury its siblings.
const OPENED_ROWS: usize = 8;
const SHOWN_OWNERS: usize = 40;

const CLASS_COLUMNS: [Column; 4] = [RETAINED, SHARE, Label::both("objects", "Objects"), Label::both("class", "Class")];

pub(super) fn children(java: &Java<'_>, parent: Node, page: Page<'_>) -> Listing {
    let items = level(java, parent, None, page, OPENED_LEVELS);
    listing(java, parent, items).noting("Each object stands under the one that alone keeps it alive.")
}

pub(super) fn payload(java: &Java<'_>, link: Node, page: Page<'_>) -> Listing {
    listing(java, link, level(java, link, next_link(java, link), page, 0))
}

fn listing(java: &Java<'_>, parent: Node, items: Vec<Item>) -> Listing {
    let title = java.tree().object(parent).map(|it| format!("Retained by {}", objects::located(java, it)));
    Listing::new(title.unwrap_or("Dominator tree".to_owned()), &COLUMNS, items)
}

fn level(java: &Java<'_>, parent: Node, except: Option<Node>, page: Page<'_>, opened_levels: usize) -> Vec<Item> {
    let (tree, mut rest, mut rest_bytes) = (java.tree(), 0, 0);
    let all = tree.children(parent).filter(|&child| Some(child) != except).inspect(|&child| {
        rest += 1;
        rest_bytes += tree.retained_bytes(child);
    });
    let biggest = tree.biggest(all, page.end);
    rest -= biggest.len() as u64;
    rest_bytes -= biggest.iter().map(|&child| tree.retained_bytes(child)).sum::<u64>();

    let shown = biggest.get(page.skip..).unwrap_or_default();
    let row = |(&child, lead): (&Node, String)| {
        let item = item(java, child, &lead);
        let is_most = tree.retained_bytes(child) > tree.retained_bytes(parent) / 2;
        if is_most && starts_list(java, child) {
            let list = format!("{lead}linked list of {}", class_name(java, child));
            Item { cells: [&item.cells[..COLUMNS.len() - 1], &[list.into()]].concat(), ..item }
                .asking(Query::Links(child))
        } else if is_most && opened_levels > 0 {
            let page = Page { query: &Query::Dominated(child), skip: 0, end: OPENED_ROWS };
            item.above(level(java, child, None, page, opened_levels - 1), true)
        } else {
            item
        }
    };
    let more =
        (rest > 0).then(|| page.more(objects::sum(java, rest_bytes, counted(rest, "more object", "more objects"))));
    shown.iter().zip(leads(java, parent, shown)).map(row).chain(more).collect()
}

/// For each child, the reference that leads from its parent to it, if one does.
fn leads(java: &Java<'_>, parent: Node, children: &[Node]) -> Vec<String> {
    let objects: Vec<_> = children.iter().filter_map(|&child| java.tree().object(child)).collect();
    let Some(parent) = java.tree().object(parent) else { return vec![String::new(); children.len()] };
    let text = |link| java.link_text(parent, link) + " → ";
    java.links(parent, &objects).into_iter().map(|link| link.map(text).unwrap_or_default()).collect()
}

fn item(java: &Java<'_>, node: Node, lead: &str) -> Item {
    let tree = java.tree();
    let item = match tree.object(node) {
        Some(object) => objects::item(java, object, lead),
        None => objects::sum(java, tree.retained_bytes(node), LOST_ROOTS.to_owned()),
    };
    item.asking(tree.children(node).next().map(|_| Query::Dominated(node)))
}

fn class_of(java: &Java<'_>, node: Node) -> Option<ClassId> {
    java.tree().object(node).map(|object| java.class_id(object))
}

fn class_name<'a>(java: &'a Java<'_>, node: Node) -> &'a str {
    class_of(java, node).map_or("", |class| &java.classes()[class].name)
}

/// The one child that is of the same class.
fn next_link(java: &Java<'_>, link: Node) -> Option<Node> {
    let class = class_of(java, link).filter(|&class| class != ClassId::CLASS)?;
    let mut alike = java.tree().children(link).filter(|&child| class_of(java, child) == Some(class));
    alike.next().filter(|_| alike.next().is_none())
}

fn starts_list(java: &Java<'_>, node: Node) -> bool {
    std::iter::successors(Some(node), |&link| next_link(java, link)).nth(4).is_some()
}

/// A list would nest as deep as it is long, so its links stand side by side, each with only what it adds.
pub(super) fn links(java: &Java<'_>, first: Node, page: Page<'_>) -> Listing {
    let tree = java.tree();
    let mut links = std::iter::successors(Some(first), |&link| next_link(java, link)).zip(1..).skip(page.skip);
    let row = |(link, number): (Node, u64)| {
        let next = next_link(java, link);
        let own = |figure: &dyn Fn(Node) -> u64| figure(link) - next.map_or(0, figure);
        let (bytes, objects) = (own(&|it| tree.retained_bytes(it)), own(&|it| tree.retained_objects(it)));
        let mut item = item(java, link, &format!("link {} → ", Value::Count(number)));
        item.cells[..2].clone_from_slice(&objects::sum(java, bytes, String::new()).cells[..2]);
        item.cells[3] = Value::Count(objects);
        item.asking((objects > 1).then_some(Query::Payload(link)))
    };
    let mut items: Vec<Item> = links.by_ref().take(page.end - page.skip).map(row).collect();
    let more = |(link, _)| page.more(objects::sum(java, tree.retained_bytes(link), "more links".to_owned()));
    items.extend(links.next().map(more));
    listing(java, first, items)
}

pub(super) fn owners(java: &Java<'_>, node: Node) -> Listing {
    let tree = java.tree();
    let with_parent = |node| Some((node, tree.parent(node)?));
    let mut upwards = std::iter::successors(with_parent(node), |&(_, parent)| with_parent(parent));
    let rows =
        upwards.by_ref().take(SHOWN_OWNERS).map(|(node, parent)| item(java, node, &leads(java, parent, &[node])[0]));
    let mut top = rows.reduce(|inner, outer| outer.above([inner], true));
    if upwards.next().is_some() {
        top = Some(Item::remark(&COLUMNS, "more owners above".to_owned()).above(top, true));
    }
    let title = tree.object(node).map(|it| format!("Owners of {}", objects::located(java, it)));
    Listing::new(title.unwrap_or_default(), &COLUMNS, top)
        .noting("Its place in the dominator tree, without its owners' other objects. Each alone keeps the next alive.")
}

pub(super) fn by_class(java: &Java<'_>, group: &Group) -> Listing {
    let title = group.class().map(|class| format!("Retained by {}", code(&java.classes()[class].name)));
    Listing::new(
        title.unwrap_or("Dominator tree".to_owned()),
        &CLASS_COLUMNS,
        classes(java, group, &group.members(java), OPENED_LEVELS),
    )
    .noting("Objects of one class with the same classes above them share a row.")
}

fn classes(java: &Java<'_>, group: &Group, members: &[Node], opened_levels: usize) -> Vec<Item> {
    let parts = Group::split(java, members, u64::MAX);
    let cells = |bytes, count, text: String| {
        [Value::Bytes(bytes), Value::share(bytes, java.live_bytes()), Value::Count(count), text.into()]
    };
    let row = |crowd: &super::group::Crowd| {
        let (inner, name) = (group.narrowed(crowd.class, u64::MAX), java.classes()[crowd.class].name.clone());
        let item = Item::new(cells(crowd.bytes, crowd.members.len() as u64, name), Some(Subject::Class(crowd.class)));
        if crowd.bytes > parts.bytes / 2 && opened_levels > 0 {
            item.above(classes(java, &inner, &crowd.members, opened_levels - 1), true)
        } else {
            let owns_any = crowd.members.iter().any(|&member| java.tree().children(member).next().is_some());
            item.asking(owns_any.then_some(Query::ByClass(inner)))
        }
    };
    let linked = group.class().filter(|_| parts.linked > 0).map(|class| {
        let text = format!("{}, linked from those above", java.classes()[class].name);
        Item::new(cells(parts.linked_bytes, parts.linked, text), Some(Subject::Class(class)))
    });
    parts.crowds.iter().map(row).chain(linked).collect()
}
