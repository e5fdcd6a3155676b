//! Retained memory as nested regions, for a treemap.

use std::cmp::Reverse;

use heapglass_heap::{ClassId, Error, Node, ObjectId, Progress};
use heapglass_java::{Java, Subject, names};
use heapglass_report::Value::Count;
use rayon::prelude::*;

use crate::object_set::ObjectSet;

/// An object stands alone if it has this part of the whole, and a crowd if it has the second.
const SINGLE_PART: u64 = 400;
const CROWD_PART: u64 = 4000;
const DEEPEST: usize = 12;

/// How far regions are divided.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Detail {
    /// Down to the entries of collections, which leaves most objects unvisited.
    Entries,
    /// As finely as a screen can show.
    Full,
}

/// An object, a crowd of objects of one class, or a remainder, with all that it retains.
#[derive(Clone, Debug, Default)]
pub struct Region {
    /// The reference that leads to it from the region around it, if one does.
    pub reference: Option<String>,
    /// What it is.
    pub name: String,
    /// Its size.
    pub bytes: u64,
    /// The object, or the crowd's class; none for a remainder.
    pub subject: Option<Subject>,
    /// The class of its objects; none for a remainder of many classes.
    pub class: Option<ClassId>,
    /// Whether that is one of the application's.
    pub is_application: bool,
    /// What to ask for to see it closer; none if it has no parts at any size.
    pub set: Option<ObjectSet>,
    /// Its parts, the biggest first. If there are any, they add up to it.
    pub parts: Vec<Region>,
}

impl Region {
    /// A set's region, with its parts.
    pub fn of(java: &Java<'_>, set: &ObjectSet, detail: Detail, progress: &dyn Progress) -> Result<Self, Error> {
        let tree = java.tree();
        let members = set.members(java);
        let bytes = members.iter().map(|&member| tree.retained_bytes(member)).sum();
        let survey = Survey { java, whole: bytes, detail, progress };
        let whole = Self { bytes, set: Some(set.clone()), ..Self::default() };
        survey.divided(whole, members, DEEPEST)
    }

    /// Its reference and its name.
    pub fn label(&self) -> String {
        self.reference.as_ref().map_or_else(|| self.name.clone(), |reference| format!("{reference} → {}", self.name))
    }

    /// The part that says best what this one is. Of those that have nearly all of it, one within the other, that is the
    /// innermost of the application's own or, failing that, the innermost.
    pub fn core(&self) -> &Self {
        let inner = self.biggest_parts().take_while(|part| part.bytes >= self.bytes - self.bytes / 10);
        inner.filter(|part| part.subject.is_some()).max_by_key(|part| part.is_application).unwrap_or(self)
    }

    /// The class that most of its bytes are in, by way of its biggest part, and that one's, and so on.
    pub fn main_class(&self) -> Option<ClassId> {
        self.biggest_parts().last()?.class
    }

    fn biggest_parts(&self) -> impl Iterator<Item = &Self> {
        std::iter::successors(Some(self), |region| region.parts.first())
    }
}

#[derive(Clone, Copy)]
struct Survey<'a> {
    java: &'a Java<'a>,
    whole: u64,
    detail: Detail,
    progress: &'a dyn Progress,
}

impl Survey<'_> {
    fn divided(self, mut region: Region, members: Vec<Node>, depth: usize) -> Result<Region, Error> {
        self.progress.step(0)?;
        let java = self.java;
        let tree = self.java.tree();
        let single_bytes = self.whole.div_ceil(SINGLE_PART);
        region.is_application =
            region.class.is_some_and(|class| java.is_application(class) && java.classes()[class].element.is_none());
        if members.iter().all(|&member| tree.children(member).next().is_none()) {
            region.set = None;
        }
        let are_entries = members.len() > 1;
        let is_divided = depth > 0 && region.bytes >= single_bytes && !(are_entries && self.detail == Detail::Entries);
        if !is_divided {
            return Ok(region);
        }
        let Some(set) = &region.set else { return Ok(region) };
        let first = tree.object(members[0]);
        let owner = if are_entries { None } else { first };
        let class = first.map(|object| java.class_id(object));
        let parts = ObjectSet::split(java, &members, single_bytes);
        drop(members);

        let (crowds, slivers): (Vec<_>, Vec<_>) =
            parts.crowds.into_iter().partition(|crowd| crowd.bytes >= self.whole / CROWD_PART);
        let mut inner = self.singles(owner, &parts.singles);
        inner.extend(crowds.into_iter().map(|crowd| {
            let name = names::simple(&java.classes()[crowd.class].name);
            let name = format!("{} × {name}", Count(crowd.members.len() as u64));
            let subject = Some(Subject::Class(crowd.class));
            let set = Some(set.narrowed(crowd.class, single_bytes));
            (
                Region { name, bytes: crowd.bytes, subject, class: Some(crowd.class), set, ..Region::default() },
                crowd.members,
            )
        }));
        let divided = inner.into_par_iter().map(|(region, members)| self.divided(region, members, depth - 1));
        region.parts = divided.collect::<Result<_, _>>()?;

        let sliver_count: u64 = slivers.iter().map(|crowd| crowd.members.len() as u64).sum();
        let sliver_bytes: u64 = slivers.iter().map(|crowd| crowd.bytes).sum();
        let own_bytes = region.bytes - sliver_bytes - region.parts.iter().map(|part| part.bytes).sum::<u64>();
        let name = format!("{} smaller objects", Count(sliver_count));
        let slivers = Region { name, bytes: sliver_bytes, ..Region::default() };
        let class_name = class.map_or("", |class| names::simple(&java.classes()[class].name));
        let name = match parts.objects_inside {
            0 => format!("{class_name}, shallow"),
            count => format!("{class_name}, shallow, with {} inner objects", Count(count)),
        };
        let own = Region { name, bytes: own_bytes, class, ..Region::default() };
        region.parts.extend([slivers, own].into_iter().filter(|part| part.bytes > 0));
        region.parts.sort_by_key(|part| Reverse(part.bytes));
        Ok(region)
    }

    fn singles(self, owner: Option<ObjectId>, nodes: &[Node]) -> Vec<(Region, Vec<Node>)> {
        let java = self.java;
        let tree = self.java.tree();
        let objects: Vec<_> = nodes.iter().filter_map(|&node| tree.object(node)).collect();
        let links = match owner {
            Some(owner) if !objects.is_empty() => java.links(owner, &objects),
            _ => Vec::new(),
        };
        let single = |(at, (&node, &object)): (usize, (&Node, &ObjectId))| {
            let link = links.get(at).copied().flatten();
            let region = Region {
                reference: owner.zip(link).map(|(owner, link)| java.link_text(owner, link)),
                name: java.short_label(object),
                bytes: tree.retained_bytes(node),
                subject: Some(Subject::of(java, object)),
                class: Some(java.class_id(object)),
                set: Some(ObjectSet::of(node)),
                ..Region::default()
            };
            (region, vec![node])
        };
        nodes.iter().zip(&objects).enumerate().map(single).collect()
    }
}
