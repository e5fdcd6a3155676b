//! The holder of an object: the field that a programmer would look at to let it go.

use heapglass_heap::{ClassId, Link, ObjectId};

use super::{Java, Way, names};

/// What a path starts from.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Origin {
    /// A static field.
    Static,
    /// A thread's stack or fields.
    Thread,
    /// A class loader's own fields.
    Loader,
    /// Native code or the JVM itself.
    Native,
    /// Nothing that the dump still has.
    Lost,
}

/// Who holds an object.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Holder {
    /// `Class.field` for the nearest field that is not the JDK's own; else `thread NAME`, or the JDK's static field.
    pub name: String,
    /// The application's class that declares that field, or whose method holds the object in a local variable.
    pub class: Option<ClassId>,
    /// What the path starts from.
    pub origin: Origin,
}

impl Java<'_> {
    /// The holder on an object's best path.
    pub fn holder(&self, object: ObjectId) -> Holder {
        self.way(object).holder(self, |_| true)
    }
}

impl Way {
    /// The holder of the path's last object, among the fields of classes that `may_hold` allows.
    pub fn holder(&self, java: &Java<'_>, may_hold: impl Fn(ClassId) -> bool) -> Holder {
        let Some(root) = self.steps.first().map(|step| step.object) else {
            return Holder { name: "(lost with the rest of the dump)".to_owned(), class: None, origin: Origin::Lost };
        };
        let (classes, links) = (java.classes(), self.steps.iter().filter_map(|step| step.from));
        let field = |link| java.linked_field(link).filter(|&(class, _)| may_hold(class));
        let starts_here = |(from, link)| match link {
            Link::Static(..) => field(link).map(|_| Origin::Static),
            Link::Field(..) if java.is_loader(java.class_id(from)) => Some(Origin::Loader),
            _ => None,
        };
        let is_thread = java.thread(root).is_some();
        let origin = links.clone().rev().find_map(starts_here).unwrap_or(if is_thread {
            Origin::Thread
        } else {
            Origin::Native
        });

        // What comes before the last static field only keeps that field's class loaded.
        let is_static = |link| matches!(link, Link::Static(..)) && field(link).is_some();
        let since_static =
            links.clone().rev().position(|(_, link)| is_static(link)).map_or(usize::MAX, |steps| steps + 1);
        let fields = links.clone().rev().take(since_static).filter_map(|(_, link)| field(link));
        let spell = |(class, field): (ClassId, &str)| format!("{}.{field}", names::stable(&classes[class].name));
        if let Some(own) = fields.clone().find(|&(class, _)| java.is_application(class) && !classes[class].is_hidden())
        {
            return Holder { name: spell(own), class: Some(own.0), origin };
        }
        if is_thread && since_static == usize::MAX {
            let frame = links.clone().next().and_then(|(thread, link)| java.linked_frame(thread, link));
            let class =
                frame.and_then(|frame| classes.named(&frame.class).next()).filter(|&class| java.is_application(class));
            return Holder { name: format!("thread {}", java.thread_name(root)), class, origin };
        }
        let name = fields.last().map_or_else(|| format!("({})", java.root_text(root)), spell);
        Holder { name, class: None, origin }
    }
}
