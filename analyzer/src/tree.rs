//! The upper levels of the dominator tree, from its top or from chosen objects.

use heapglass_heap::{Node, ObjectId};
use heapglass_report::{Body, Row, Section, Share};

use crate::java::Java;
use crate::rows::{LOST_ROOTS, counted, group_row, node_columns, node_row};

/// A node is opened only if it has this part of all that is shown.
const OPENED_PART: u64 = 100;
/// A node is drawn only if it has this part of the heap.
const VISIBLE_PART: u64 = 400;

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

/// The heap's biggest parts, for a format that can draw them.
pub fn shares_section(java: &Java<'_>) -> Section {
    let level = tree(java, Vec::new(), Limits { depth: 7, width: 24 });
    let whole = Share { label: "reachable".to_owned(), bytes: java.live_bytes(), parts: shares(java, &level, None) };
    Section::new("shares", "Retained memory", Body::Shares(whole))
        .with_note("Each bar is an object, above those that it alone keeps alive. A gap is many small ones.".to_owned())
}

fn shares(java: &Java<'_>, level: &Level, parent: Option<ObjectId>) -> Vec<Share> {
    let parts = level.described(java, parent, Java::short_label).map(|(node, below, label)| Share {
        label,
        bytes: java.tree().retained_bytes(node),
        parts: shares(java, below, java.tree().object(node)),
    });
    parts.filter(|part| part.bytes >= java.live_bytes() / VISIBLE_PART).collect()
}

fn rows(java: &Java<'_>, level: &Level, parent: Option<ObjectId>) -> Vec<Row> {
    let shown = level.described(java, parent, Java::label).map(|(node, below, description)| {
        node_row(java, node, java.tree().retained_bytes(node), description).with_children(rows(
            java,
            below,
            java.tree().object(node),
        ))
    });
    let others = (level.others > 0)
        .then(|| group_row(java, level.other_bytes, counted(level.others, "more object", "more objects")));
    shown.chain(others).collect()
}

impl Level {
    /// Each node and the level below it, with its label behind the reference from `parent`, if that has one.
    fn described<'a, 'heap>(
        &'a self,
        java: &'a Java<'heap>,
        parent: Option<ObjectId>,
        label: fn(&Java<'heap>, ObjectId) -> String,
    ) -> impl Iterator<Item = (Node, &'a Level, String)> {
        let objects: Vec<ObjectId> = self.nodes.iter().filter_map(|(node, _)| java.tree().object(*node)).collect();
        let links =
            parent.filter(|_| !objects.is_empty()).map(|parent| java.links(parent, &objects)).unwrap_or_default();
        self.nodes.iter().enumerate().map(move |(index, (node, below))| {
            let link = parent
                .zip(links.get(index).copied().flatten())
                .map(|(parent, link)| java.link_text(parent, link) + " → ");
            let own = java.tree().object(*node).map_or(LOST_ROOTS.to_owned(), |object| label(java, object));
            (*node, below, link.unwrap_or_default() + &own)
        })
    }
}
