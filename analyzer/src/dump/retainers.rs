//! The biggest retainers, each followed down to its accumulation points.

use std::cmp::Reverse;

use heapglass_heap::ClassId;
use heapglass_java::{Java, Subject, names};
use heapglass_memory::accumulation::{AccumulationPoint, Container};
use heapglass_memory::retainers::{Lesser, Retainer};
use heapglass_report::Value::Count;
use heapglass_report::{Audience, Section, counted};

use crate::rows::object::{COLUMNS, Cells, tree_columns};
use crate::rows::{Listing, Row};

/// An accumulation point is shown if it has this part of its retainer.
const SHOWN_PART: u64 = 25;
/// A retainer gets a row for each accumulation point if it has this part of the heap.
const BRANCHING_PART: u64 = 50;
/// Ends a row whose bytes are not all those of the accumulation point that it names.
const OTHERS: &str = ", among others";
const TITLE: &str = "Biggest retainers";

/// What retainers that share a row have in common.
#[derive(PartialEq)]
enum Likeness {
    Loader(ClassId),
    Words(String),
}

/// People get one row for the loaders of a class, and for retainers that read the same, and rows that add up to the heap.
/// Programs get each retainer by itself.
pub(super) fn sections(java: &Java<'_>, top: &[Retainer], lesser: &[Lesser]) -> Vec<Section> {
    let rows = with_rows(java, top);
    let grouped = grouped_listing(java, &rows, lesser);
    let each = listing(TITLE, rows.into_iter().map(|(_, row)| row).collect());
    vec![
        Section { audience: Audience::People, ..grouped.section("top_objects") },
        Section { audience: Audience::Programs, ..each.section("top_objects") },
    ]
}

pub(super) fn top_listing(java: &Java<'_>, top: &[Retainer], lesser: &[Lesser]) -> Listing {
    grouped_listing(java, &with_rows(java, top), lesser)
}

fn with_rows<'a>(java: &Java<'_>, top: &'a [Retainer]) -> Vec<(&'a Retainer, Row)> {
    top.iter().map(|retainer| (retainer, row(java, retainer))).collect()
}

fn grouped_listing(java: &Java<'_>, top: &[(&Retainer, Row)], lesser: &[Lesser]) -> Listing {
    let tree = java.tree();
    let likeness =
        |(retainer, row): &(&Retainer, Row)| match tree.object(retainer.node).map(|object| java.class_id(object)) {
            Some(class) if java.is_loader(class) => Likeness::Loader(class),
            _ => Likeness::Words(row.text().to_owned()),
        };
    let mut rows = Vec::new();
    for (likeness, alike) in grouped(top, likeness) {
        let bytes = alike.iter().map(|(retainer, _)| tree.retained_bytes(retainer.node)).sum();
        let count = Count(alike.len() as u64);
        let points: Vec<_> = alike.iter().flat_map(|(retainer, _)| retainer.points.clone()).collect();
        let (_, first) = alike[0];
        let sum = |text| Cells::of_sum(bytes, text).row(java);
        let row = match likeness {
            _ if alike.len() == 1 => first.clone(),
            Likeness::Words(words) if first.children().is_empty() => {
                sum(format!("{words}, {count} times over")).about(first.subject)
            }
            Likeness::Words(words) => {
                sum(format!("{count} × {words}")).with_children(point_rows(java, &points, bytes / SHOWN_PART))
            }
            Likeness::Loader(class) => sum(format!("{count} × {}", names::simple(&java.classes()[class].name)))
                .about(Subject::Class(class))
                .with_children(point_rows(java, &points, bytes / SHOWN_PART)),
        };
        rows.push((bytes, row));
    }
    let (crowds, rest) =
        lesser.split_at(lesser.partition_point(|group| group.bytes >= java.live_bytes() / BRANCHING_PART));
    for crowd in crowds {
        let text = format!(
            "{} × {}, each a small retainer",
            Count(crowd.count),
            names::simple(&java.classes()[crowd.class].name)
        );
        rows.push((crowd.bytes, Cells::of_sum(crowd.bytes, text).row(java).about(Subject::Class(crowd.class))));
    }
    rows.sort_by_key(|&(bytes, _)| Reverse(bytes));
    let mut rows: Vec<Row> = rows.into_iter().map(|(_, row)| row).collect();
    if !rest.is_empty() {
        let text = counted(rest.iter().map(|group| group.count).sum(), "smaller retainer", "smaller retainers");
        rows.push(Cells::of_sum(rest.iter().map(|group| group.bytes).sum(), text).row(java));
    }
    listing(TITLE, rows)
}

pub(super) fn shared_listing(java: &Java<'_>, shared: &[AccumulationPoint]) -> Listing {
    listing("Many small retainers, which several roots share", point_rows(java, shared, java.live_bytes() / 10))
}

fn listing(title: &str, rows: Vec<Row>) -> Listing {
    Listing::new(title, &COLUMNS, rows).in_columns(&tree_columns("What holds the memory"))
}

fn row(java: &Java<'_>, retainer: &Retainer) -> Row {
    let cells = Cells::of_node(java, retainer.node, false);
    let bytes = java.tree().retained_bytes(retainer.node);
    let points = &retainer.points;
    let (description, children) = match (cells.object, points.first()) {
        (Some(_), Some(only)) if only.bytes >= bytes - bytes / SHOWN_PART => (only.describe(java), Vec::new()),
        (Some(_), Some(main)) if main.bytes >= bytes - bytes / 5 || bytes < java.live_bytes() / BRANCHING_PART => {
            (main.describe(java) + OTHERS, Vec::new())
        }
        (object, _) => {
            let label = object.map(|object| java.root_path(object).leading_to(java, &java.short_label(object)));
            (label.unwrap_or(cells.description.clone()), point_rows(java, points, bytes / SHOWN_PART))
        }
    };
    Cells { description, ..cells }.row(java).asking(None).with_children(children)
}

/// Points that read the same, such as one static field in each of many loaders, share a row.
fn point_rows(java: &Java<'_>, points: &[AccumulationPoint], least_bytes: u64) -> Vec<Row> {
    let bytes = |alike: &[&AccumulationPoint]| alike.iter().map(|point| point.bytes).sum::<u64>();
    let mut groups = grouped(points, |point| point.describe(java));
    groups.retain(|(_, alike)| bytes(alike) >= least_bytes);
    groups.sort_by_key(|(_, alike)| Reverse(bytes(alike)));
    let cells = |(description, alike): (String, Vec<&AccumulationPoint>)| match alike[..] {
        [one] if one.container == Container::Crowd => Cells::of_sum(one.bytes, description),
        [one] => Cells { bytes: Some(one.bytes), description, ..Cells::of_node(java, one.node, false) },
        _ => Cells::of_sum(bytes(&alike), format!("{description}, {} times over", alike.len())),
    };
    groups.into_iter().map(|group| cells(group).row(java).asking(None)).collect()
}

/// The items of each key, in the order of the first.
fn grouped<Item, Key: PartialEq>(items: &[Item], key_of: impl Fn(&Item) -> Key) -> Vec<(Key, Vec<&Item>)> {
    let mut groups: Vec<(Key, Vec<&Item>)> = Vec::new();
    for item in items {
        let key = key_of(item);
        match groups.iter_mut().find(|(other, _)| *other == key) {
            Some((_, alike)) => alike.push(item),
            None => groups.push((key, vec![item])),
        }
    }
    groups
}
