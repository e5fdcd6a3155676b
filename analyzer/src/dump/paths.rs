//! Why objects are alive: the root paths of one object, or the merged paths of many.

use std::cmp::Reverse;

use heapglass_heap::{Error, Link, ObjectId, Progress};
use heapglass_java::{Java, RootPath, Step, Subject};
use heapglass_memory::paths::merged::{Branch, MergedPaths};
use heapglass_report::{Column, Label, Section, Value, code, counted};

use crate::rows::columns::{ADDRESS, CLASS_KEY, OBJECTS, RETAINED, SHALLOW, description};
use crate::rows::object::address;
use crate::rows::{Listing, Row};

const COLUMNS: [Column; 5] = [RETAINED, ADDRESS, CLASS_KEY, Label::key("reference"), description("Path")];
const MERGED_COLUMNS: [Column; 4] = [OBJECTS, SHALLOW, Label::both("example", "For example"), description("Path")];

/// A root path as it is shown: without the insides of collections, and without the middle of a very long one.
#[derive(Clone, Debug, Default)]
pub struct Chain {
    /// Why the path may start where it does.
    pub root: &'static str,
    /// The objects on it, the root first. It has none if no root in the dump reaches the object.
    pub hops: Vec<Hop>,
}

/// One object on a [`Chain`].
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Hop {
    /// How many steps before this one are left out.
    pub skipped: Option<u64>,
    /// The reference that leads to it; none at the root.
    pub reference: Option<String>,
    /// Whether that reference is a local in a thread's frame.
    pub is_local: bool,
    /// What the object is.
    pub label: String,
    /// The object.
    pub subject: Subject,
    /// What it retains.
    pub retained_bytes: u64,
    address: u64,
    class: String,
}

impl Chain {
    /// The best path to an object. `shows_values` allows the keys of maps in it.
    pub fn to(java: &Java<'_>, object: ObjectId, shows_values: bool) -> Self {
        Self::along(java, &java.root_path(object), shows_values)
    }

    fn along(java: &Java<'_>, path: &RootPath, shows_values: bool) -> Self {
        let path = path.folded(java);
        let (first, skipped, last) = path.abridged();
        let hop = |(index, step): (usize, &Step)| Hop {
            skipped: skipped.filter(|_| index == first.len()),
            reference: step.reference(java, shows_values),
            is_local: matches!(step.from, Some((_, Link::Local(_)))),
            label: java.label(step.object),
            subject: Subject::of(java, step.object),
            retained_bytes: java.retained(step.object),
            address: java.address(step.object),
            class: java.class_of(step.object).name.clone(),
        };
        let root = first.first().map_or("", |step| java.root_text(step.object));
        Self { root, hops: first.iter().chain(last).enumerate().map(hop).collect() }
    }

    /// The path as lines of text.
    pub fn text(&self) -> String {
        self.rows().iter().map(Row::text).collect::<Vec<_>>().join("\n  ") + "\n"
    }

    pub(super) fn listing(&self) -> Listing {
        Listing::new("Path from a root", &COLUMNS, self.rows())
    }

    fn rows(&self) -> Vec<Row> {
        let mut rows = Vec::new();
        for hop in &self.hops {
            if let Some(skipped) = hop.skipped {
                rows.push(Row::remark(COLUMNS.len(), format!("… {} more steps", Value::Count(skipped))));
            }
            let description = match &hop.reference {
                Some(reference) => format!("{reference} → {}", hop.label),
                None => format!("{} ({})", hop.label, self.root),
            };
            let cells = [
                Value::Bytes(hop.retained_bytes),
                Value::Address(hop.address),
                hop.class.as_str().into(),
                hop.reference.clone().into(),
                description.into(),
            ];
            rows.push(Row::new(cells).about(hop.subject));
        }
        rows
    }
}

/// Up to `count` paths to an object, as a report's tree. It has no values.
pub fn section(java: &Java<'_>, object: ObjectId, count: usize, progress: &dyn Progress) -> Result<Section, Error> {
    let listing = to_object(java, object, count, false, progress)?;
    Ok(listing.section("paths").with_note(listing.note.filter(|_| listing.rows.is_empty()).map(String::from)))
}

/// Each root, with the steps from it below.
pub(super) fn to_object(
    java: &Java<'_>,
    object: ObjectId,
    count: usize,
    shows_values: bool,
    progress: &dyn Progress,
) -> Result<Listing, Error> {
    let under_root = |path: &RootPath| {
        let mut rows = Chain::along(java, path, shows_values).rows().into_iter();
        Some(rows.next()?.with_children(rows.collect()))
    };
    let why_none = match java.tree().node(object) {
        None => "No root reaches this object: it is garbage, or held where a dump does not look.",
        Some(_) => "No surviving root reaches this object; its path is among what the dump lost.",
    };
    let title = format!("Paths to {} at {}", code(&java.label(object)), address(java, object));
    let paths = heapglass_memory::paths::paths(java, object, count, progress)?;
    Ok(Listing::new(title, &COLUMNS, paths.iter().filter_map(under_root))
        .noting("Each path leads through another referrer. Weak references count only where nothing else leads.")
        .if_empty(why_none))
}

/// The merged paths to the objects that `name` stands for, as a report's tree with at most `width` branches at a fork.
pub fn merged_section(
    java: &Java<'_>,
    name: &str,
    objects: &[ObjectId],
    width: usize,
    progress: &dyn Progress,
) -> Result<Section, Error> {
    Ok(merged(java, name, objects, width, progress)?.section("merged_paths"))
}

pub(super) fn merged(
    java: &Java<'_>,
    name: &str,
    objects: &[ObjectId],
    width: usize,
    progress: &dyn Progress,
) -> Result<Listing, Error> {
    let merged = MergedPaths::of(java, objects, progress)?;
    let branches = merged.branches();
    let mut children = vec![Vec::new(); branches.len()];
    for (number, branch) in branches.iter().enumerate().skip(1) {
        children[branch.parent].push(number);
    }
    for fork in &mut children {
        fork.sort_by_key(|&number| Reverse(branches[number].objects));
    }
    let forks = Forks { java, branches, children, width };
    Ok(Listing::new(format!("Paths to every {}", code(name)), &MERGED_COLUMNS, forks.rows(0))
        .noting("From the roots down, with how many instances each way leads to. A row selects one example.")
        .if_empty("No instance of this class is reachable."))
}

struct Forks<'a> {
    java: &'a Java<'a>,
    branches: &'a [Branch],
    /// The numbers of each branch's children, those with most objects first.
    children: Vec<Vec<usize>>,
    width: usize,
}

impl Forks<'_> {
    /// Branches with under a hundredth of the objects would bury the answer.
    fn is_notable(&self, number: usize) -> bool {
        self.branches[number].objects * 100 >= self.branches[0].objects
    }

    fn rows(&self, parent: usize) -> Vec<Row> {
        let children = &self.children[parent];
        let notable = children.iter().filter(|&&child| self.is_notable(child)).count();
        let (shown, rest) = children.split_at(notable.max(2).min(self.width).min(children.len()));
        let mut rows = Vec::new();
        for &number in shown {
            let branch = &self.branches[number];
            let (example, _) = branch.example;
            let text = branch.text(self.java);
            let cells =
                [Value::Count(branch.objects), Value::Bytes(branch.bytes), address(self.java, example), text.into()];
            let below = if self.is_notable(number) { self.rows(number) } else { Vec::new() };
            rows.push(Row::new(cells).about(Subject::of(self.java, example)).with_children(below));
        }
        if !rest.is_empty() {
            let sum = |figure: fn(&Branch) -> u64| rest.iter().map(|&number| figure(&self.branches[number])).sum();
            let text = counted(rest.len() as u64, "more way", "more ways");
            rows.push(Row::new([
                Value::Count(sum(|it| it.objects)),
                Value::Bytes(sum(|it| it.bytes)),
                Value::None,
                text.into(),
            ]));
        }
        rows
    }
}
