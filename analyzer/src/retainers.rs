//! The objects that retain most, each followed down to where its memory gathers.

use std::cmp::Reverse;

use heapglass_heap::{ClassId, Node};
use heapglass_report::{Row, Section};

use crate::gathering::{Container, Gathering, Search};
use crate::java::Java;
use crate::rows::{LOST_ROOTS, group_row, node_columns, node_row};

/// A gathering is found if it has this part of its retainer, and a row is shown if it has the second.
const FOUND_PART: u64 = 64;
const SHOWN_PART: u64 = 25;
/// A retainer gets a row for each gathering if it has this part of the heap.
const BRANCHING_PART: u64 = 50;
/// Ends a row whose bytes are not all those of the gathering that it names.
const OTHERS: &str = ", among others";

/// A child of the dominator tree's top.
#[derive(Clone, Debug)]
pub struct Retainer {
    /// Its node.
    pub node: Node,
    /// Where its memory gathers, the biggest first.
    pub gatherings: Vec<Gathering>,
}

/// The `count` biggest retainers.
pub fn top(java: &Java<'_>, count: usize) -> Vec<Retainer> {
    let tree = java.tree();
    let follow = |node| Retainer { node, gatherings: search_in(java, node).below(node) };
    tree.biggest(tree.children(tree.root()), count).into_iter().map(follow).collect()
}

/// Big crowds of small retainers: memory that several roots share, so that no one object accounts for it.
pub fn shared(java: &Java<'_>) -> Vec<Gathering> {
    let mut crowds = search_in(java, java.tree().root()).shared_under(java.tree().root());
    // Classes are at the top because they are roots, not because they are shared.
    crowds.retain(|crowd| java.class_id(crowd.object) != ClassId::CLASS);
    crowds
}

fn search_in<'a>(java: &'a Java<'a>, node: Node) -> Search<'a> {
    Search { java, least_bytes: java.tree().retained_bytes(node).div_ceil(FOUND_PART), strong_only: false }
}

/// The retainers as a report's table.
pub fn section(java: &Java<'_>, retainers: &[Retainer]) -> Section {
    let rows = retainers.iter().map(|retainer| retainer.row(java)).collect();
    Section::table("top_objects", "Biggest retainers", &node_columns("What holds the memory"), rows)
}

/// The result of [`shared`] as a report's table.
pub fn shared_section(java: &Java<'_>, shared: &[Gathering]) -> Section {
    let rows = gathering_rows(java, shared, java.live_bytes() / 10);
    Section::table(
        "shared",
        "Many small retainers, which several roots share",
        &node_columns("What holds the memory"),
        rows,
    )
}

impl Retainer {
    fn row(&self, java: &Java<'_>) -> Row {
        let bytes = java.tree().retained_bytes(self.node);
        let first = self.gatherings.first().filter(|_| java.tree().object(self.node).is_some());
        if let Some(only) = first.filter(|it| it.bytes >= bytes - bytes / 5) {
            let rest = if only.bytes < bytes - bytes / SHOWN_PART { OTHERS } else { "" };
            return node_row(java, self.node, bytes, only.describe(java) + rest);
        }
        if let Some(biggest) = first.filter(|_| bytes < java.live_bytes() / BRANCHING_PART) {
            return node_row(java, self.node, bytes, biggest.describe(java) + OTHERS);
        }
        let label = java
            .tree()
            .object(self.node)
            .map_or(LOST_ROOTS.to_owned(), |object| java.way(object).leading_to(java, &java.short_label(object)));
        node_row(java, self.node, bytes, label).with_children(gathering_rows(
            java,
            &self.gatherings,
            bytes / SHOWN_PART,
        ))
    }
}

/// Gatherings that read the same, such as one static field in each of many loaders, share a row.
fn gathering_rows(java: &Java<'_>, gatherings: &[Gathering], least_bytes: u64) -> Vec<Row> {
    let mut alike: Vec<(String, Vec<&Gathering>)> = Vec::new();
    for gathering in gatherings {
        let description = gathering.describe(java);
        match alike.iter_mut().find(|(other, _)| *other == description) {
            Some((_, group)) => group.push(gathering),
            None => alike.push((description, vec![gathering])),
        }
    }
    let bytes = |group: &[&Gathering]| group.iter().map(|it| it.bytes).sum::<u64>();
    alike.retain(|(_, group)| bytes(group) >= least_bytes);
    alike.sort_by_key(|(_, group)| Reverse(bytes(group)));
    let row = |(description, group): (String, Vec<&Gathering>)| match group[..] {
        [one] if one.container != Container::Crowd => node_row(java, one.node, one.bytes, description),
        [one] => group_row(java, one.bytes, description),
        _ => group_row(java, bytes(&group), format!("{description}, {} times over", group.len())),
    };
    alike.into_iter().map(row).collect()
}
