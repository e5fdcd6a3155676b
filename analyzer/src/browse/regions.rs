//! Retained memory as nested regions, for a treemap.

use std::cmp::Reverse;

use heapglass_heap::{ClassId, Error, Node, ObjectId, Progress};
use heapglass_report::Value::Count;
use rayon::prelude::*;

use super::{Group, Subject};
use crate::java::collections::Role;
use crate::java::{Java, names};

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
    /// What it is.
    pub label: String,
    /// Its size.
    pub bytes: u64,
    /// The object, or the crowd's class; none for a remainder.
    pub subject: Option<Subject>,
    /// The class of its objects; none for a remainder of many classes.
    pub class: Option<ClassId>,
    /// Whether that is one of the application's.
    pub is_application: bool,
    /// What to ask for to see it closer; none if it has no parts at any size.
    pub group: Option<Group>,
    /// Its parts, the biggest first. If there are any, they add up to it.
    pub parts: Vec<Region>,
}

impl Region {
    /// A group's region, with its parts.
    pub fn of(java: &Java<'_>, group: &Group, detail: Detail, progress: &dyn Progress) -> Result<Self, Error> {
        let (tree, members) = (java.tree(), group.members(java));
        let bytes = members.iter().map(|&member| tree.retained_bytes(member)).sum();
        let survey = Survey { java, whole: bytes, detail, progress };
        let whole = Self { bytes, group: Some(group.clone()), ..Self::default() };
        survey.divided(whole, members, DEEPEST)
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
        let (java, tree, single_bytes) = (self.java, self.java.tree(), self.whole.div_ceil(SINGLE_PART));
        region.is_application =
            region.class.is_some_and(|class| java.is_application(class) && java.classes()[class].element.is_none());
        region.group.take_if(|_| members.iter().all(|&member| tree.children(member).next().is_none()));
        let are_entries = members.len() > 1 && region.class.is_some_and(|class| java.role(class) != Role::Part);
        let is_divided = depth > 0 && region.bytes >= single_bytes && !(are_entries && self.detail == Detail::Entries);
        let Some(group) = region.group.as_ref().filter(|_| is_divided) else {
            return Ok(region);
        };
        let owner = tree.object(members[0]).filter(|_| members.len() == 1);
        let class = tree.object(members[0]).map(|it| java.class_id(it));
        let parts = Group::split(java, &members, single_bytes);
        drop(members);

        let (crowds, slivers): (Vec<_>, Vec<_>) =
            parts.crowds.into_iter().partition(|crowd| crowd.bytes >= self.whole / CROWD_PART);
        let mut inner = self.singles(owner, &parts.singles);
        inner.extend(crowds.into_iter().map(|crowd| {
            let name = names::simple(&java.classes()[crowd.class].name);
            let label = format!("{} × {name}", Count(crowd.members.len() as u64));
            let (subject, group) = (Some(Subject::Class(crowd.class)), Some(group.narrowed(crowd.class, single_bytes)));
            (
                Region { label, bytes: crowd.bytes, subject, class: Some(crowd.class), group, ..Region::default() },
                crowd.members,
            )
        }));
        let divided = inner.into_par_iter().map(|(region, members)| self.divided(region, members, depth - 1));
        region.parts = divided.collect::<Result<_, _>>()?;

        let (sliver_count, sliver_bytes) =
            slivers.iter().fold((0, 0), |(count, bytes), it| (count + it.members.len() as u64, bytes + it.bytes));
        let own_bytes = region.bytes - sliver_bytes - region.parts.iter().map(|part| part.bytes).sum::<u64>();
        let linked = if parts.linked > 0 { format!(", with {} linked", Count(parts.linked)) } else { String::new() };
        let label = format!("{} smaller objects", Count(sliver_count));
        let slivers = Region { label, bytes: sliver_bytes, ..Region::default() };
        let name = class.map_or("", |class| names::simple(&java.classes()[class].name));
        let own = Region { label: format!("{name}, shallow{linked}"), bytes: own_bytes, class, ..Region::default() };
        region.parts.extend([slivers, own].into_iter().filter(|part| part.bytes > 0));
        region.parts.sort_by_key(|part| Reverse(part.bytes));
        Ok(region)
    }

    fn singles(self, owner: Option<ObjectId>, nodes: &[Node]) -> Vec<(Region, Vec<Node>)> {
        let (java, tree) = (self.java, self.java.tree());
        let objects: Vec<_> = nodes.iter().filter_map(|&node| tree.object(node)).collect();
        let links = owner.filter(|_| !objects.is_empty()).map(|it| java.links(it, &objects)).unwrap_or_default();
        let single = |(at, (&node, &object)): (usize, (&Node, &ObjectId))| {
            let lead = owner.zip(links.get(at).copied().flatten()).map(|(it, link)| java.link_text(it, link) + " → ");
            let region = Region {
                label: lead.unwrap_or_default() + &java.short_label(object),
                bytes: tree.retained_bytes(node),
                subject: Some(Subject::of(java, object)),
                class: Some(java.class_id(object)),
                group: Some(Group::of(node)),
                ..Region::default()
            };
            (region, vec![node])
        };
        nodes.iter().zip(&objects).enumerate().map(single).collect()
    }
}
