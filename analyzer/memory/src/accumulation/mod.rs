//! Where memory gathers: the collections, arrays and linked structures below an object that account for its size.
//!
//! The top 20 and the [account](crate::account) both start from here.

mod containers;
mod crowds;
mod finder;
pub(crate) mod members;

use heapglass_heap::{ClassId, Node, ObjectId};
use heapglass_java::{Java, names};
use heapglass_report::{Value::Count, counted};

pub use self::finder::Finder;

/// So many objects of a class that lead to each other are a structure, not a few wrappers.
pub(crate) const MANY: u64 = 16;

/// What kind of thing holds the memory.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Container {
    /// A collection, with any wrappers around it.
    Collection,
    /// An array of objects.
    Array,
    /// Objects of one class that lead to each other: a hand-made list, tree or graph.
    Linked,
    /// Many objects of one class that have several owners, none of them a collection that could be named.
    Crowd,
    /// One object, such as a big array of bytes, or one with many different small parts.
    Single,
}

/// A place where memory gathers.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct AccumulationPoint {
    /// The container; for a crowd, one of its objects.
    pub object: ObjectId,
    /// That object's node.
    pub node: Node,
    /// What kind of container it is.
    pub container: Container,
    /// What it accounts for: what it retains, less accumulation points inside it, plus `shared_bytes`.
    pub bytes: u64,
    /// The bytes of entries that it holds but something else holds too.
    pub shared_bytes: u64,
    /// Its entries, elements or objects.
    pub entries: u64,
    /// The class of key, value or element that retains most, and one of them.
    pub member: Option<(ClassId, ObjectId)>,
}

impl AccumulationPoint {
    /// The class of key, value or element that retains most.
    pub fn member_class(&self) -> Option<ClassId> {
        self.member.map(|(class, _)| class)
    }

    /// Some of its entries, spread over the first thousand: of each, the key or value of the member's class.
    pub fn sample(&self, java: &Java<'_>, count: usize) -> Vec<ObjectId> {
        const SCANNED: usize = 1024;
        let wanted =
            if self.container == Container::Linked { Some(java.class_id(self.object)) } else { self.member_class() };
        let is_wanted = |object: &ObjectId| Some(java.class_id(*object)) == wanted;
        let found: Vec<ObjectId> = if let Some(entries) = java.entries(self.object) {
            entries.take(SCANNED).filter_map(|entry| entry.key.filter(is_wanted).or(entry.element())).collect()
        } else {
            let mut below = Vec::new();
            let mut visits = 0;
            java.tree().descend(self.node, |node| {
                let object = java.tree().object(node).filter(is_wanted);
                below.extend(object);
                visits += 1;
                visits < SCANNED && (object.is_none() || self.container == Container::Linked)
            });
            below
        };
        found.iter().copied().step_by(found.len().div_ceil(count).max(1)).collect()
    }

    /// The way there and what is there: `static Shop.orders → HashMap, 823,529 entries of Order`.
    pub fn describe(&self, java: &Java<'_>) -> String {
        let name = |class: ClassId| names::simple(&java.classes()[class].name);
        let own = name(java.class_id(self.object));
        let count = Count(self.entries);
        let is_map =
            || java.entries(self.object).is_none_or(|mut entries| entries.next().is_some_and(|it| it.value.is_some()));
        let content = match (self.container, self.member_class().map(name)) {
            (Container::Collection, Some(member)) if is_map() => {
                format!("{own}, {} of {member}", counted(self.entries, "entry", "entries"))
            }
            (Container::Collection, Some(member)) => format!("{own}, {count} × {member}"),
            (Container::Array, Some(member)) => format!("{}, {count} × {member}", java.short_label(self.object)),
            (Container::Linked, Some(member)) => format!("{count} linked {own} with {member}"),
            (Container::Linked, None) => format!("{count} linked {own}"),
            (Container::Crowd, _) => {
                return format!("{count} × {own}, such as {}", self.typical_part(java).describe(java));
            }
            _ => java.short_label(self.object),
        };
        let shared = if self.shared_bytes > self.bytes / 2 { ", shared with other owners" } else { "" };
        java.root_path(self.object).leading_to(java, &(content + shared))
    }

    /// Where the memory of a crowd's one object gathers.
    fn typical_part(&self, java: &Java<'_>) -> Self {
        let search =
            Finder { java, least_bytes: java.tree().retained_bytes(self.node).div_ceil(4), strong_only: false };
        let part = search.below(self.node).into_iter().find(|it| it.container != Container::Crowd);
        part.unwrap_or_else(|| search.point(self.node, self.object, Container::Single))
    }
}

/// What to look at when the user names nothing: the biggest accumulation point.
pub fn biggest(java: &Java<'_>) -> Option<ObjectId> {
    let tree = java.tree();
    let finder = Finder { java, least_bytes: java.live_bytes().div_ceil(100), strong_only: false };
    let biggest = finder.below(tree.root()).first().map(|point| point.object);
    biggest.or_else(|| tree.children(tree.root()).find_map(|node| tree.object(node)))
}
