//! The upper levels of the dominator tree, from its top or from chosen objects.

use heapglass_heap::{Node, ObjectId};
use heapglass_report::{Row, Section};

use crate::java::Java;
use crate::rows::{LOST_ROOTS, counted, group_row, node_columns, node_row};

/// A node is opened only if it has this part of all that is shown.
const OPENED_PART: u64 = 100;

/// How much of the tree to show.
#[derive(Clone, Copy, Debug)]
pub struct Limits {
    /// Levels below the first.
    pub depth: usize,
    /// Children of each node.
    pub width: usize,
}

/// Nodes that are shown side by side, the biggest first, and what is left out beside them.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Level {
    /// The nodes, each with the level below it.
    pub nodes: Vec<(Node, Level)>,
    /// How many smaller ones there are.
    pub others: u64,
    /// What those retain.
    pub other_bytes: u64,
}

/// The tree below these nodes; below the top if there are none.
pub fn tree(java: &Java<'_>, mut starts: Vec<Node>, limits: Limits) -> Level {
    let tree = java.tree();
    if starts.is_empty() {
        return level(java, tree.children(tree.root()), limits, java.live_bytes() / OPENED_PART);
    }
    tree.keep_outermost(&mut starts);
    let bytes: u64 = starts.iter().map(|&node| tree.retained_bytes(node)).sum();
    level(java, starts.into_iter(), limits, bytes / OPENED_PART)
}

fn level(java: &Java<'_>, nodes: impl Iterator<Item = Node>, limits: Limits, opened_bytes: u64) -> Level {
    let (tree, mut level) = (java.tree(), Level::default());
    let counted = nodes.inspect(|&node| {
        level.others += 1;
        level.other_bytes += tree.retained_bytes(node);
    });
    for node in tree.biggest(counted, limits.width) {
        level.others -= 1;
        level.other_bytes -= tree.retained_bytes(node);
        let depth = limits.depth.checked_sub(1).filter(|_| tree.retained_bytes(node) >= opened_bytes);
        let below = depth.map(|depth| self::level(java, tree.children(node), Limits { depth, ..limits }, opened_bytes));
        level.nodes.push((node, below.unwrap_or_default()));
    }
    level
}

/// The levels as a report's tree.
pub fn section(java: &Java<'_>, level: &Level) -> Section {
    Section::table("tree", "Dominator tree", &node_columns("Object"), rows(java, level, None))
}

fn rows(java: &Java<'_>, level: &Level, parent: Option<ObjectId>) -> Vec<Row> {
    let tree = java.tree();
    let objects: Vec<ObjectId> = level.nodes.iter().filter_map(|(node, _)| tree.object(*node)).collect();
    let links = parent.filter(|_| !objects.is_empty()).map(|parent| java.links(parent, &objects)).unwrap_or_default();
    let row = |(index, (node, below)): (usize, &(Node, Level))| {
        let object = tree.object(*node);
        let link =
            parent.zip(links.get(index).copied().flatten()).map(|(parent, link)| java.link_text(parent, link) + " → ");
        let description = link.unwrap_or_default() + &object.map_or(LOST_ROOTS.to_owned(), |object| java.label(object));
        node_row(java, *node, tree.retained_bytes(*node), description).with_children(rows(java, below, object))
    };
    let others = (level.others > 0)
        .then(|| group_row(java, level.other_bytes, counted(level.others, "more object", "more objects")));
    level.nodes.iter().enumerate().map(row).chain(others).collect()
}
