//! The holder of an object: the field that a programmer would look at to let it go.

use std::sync::{Mutex, PoisonError};

use heapglass_heap::{ClassId, Link, ObjectId};
use rustc_hash::FxHashMap;

use super::{Java, names};

/// Along a long root path, the trail is cached at every so many objects.
const REMEMBERED_STEP: usize = 4;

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
    /// The holder on an object's best path. Asking for that of every object takes linear time.
    pub fn holder(&self, object: ObjectId) -> Holder {
        self.holders.of(self, object, |_| true)
    }
}

/// Finds holders, and remembers the paths that it has been along.
#[derive(Debug, Default)]
pub struct Holders(Mutex<FxHashMap<ObjectId, Trail>>);

impl Holders {
    /// The holder among the fields of classes that `may_hold` allows. That must be the same in each call.
    pub fn of(&self, java: &Java<'_>, object: ObjectId, may_hold: impl Fn(ClassId) -> bool) -> Holder {
        let mut remembered = self.0.lock().unwrap_or_else(PoisonError::into_inner);
        let mut unvisited = Vec::new();
        let mut start = None;
        for step in java.path_to_root(object) {
            start = remembered.get(&step).map(|&trail| (step, trail));
            if start.is_some() {
                break;
            }
            unvisited.push(step);
        }
        let Some((mut from, mut trail)) = start.or_else(|| unvisited.pop().map(|root| (root, Trail::at(java, root))))
        else {
            return Holder { name: "(lost with the rest of the dump)".to_owned(), class: None, origin: Origin::Lost };
        };
        for (steps_left, &to) in unvisited.iter().enumerate().rev() {
            trail.follow(java, from, to, &may_hold);
            if steps_left > 0 && steps_left.is_multiple_of(REMEMBERED_STEP) {
                remembered.insert(to, trail);
            }
            from = to;
        }
        trail.holder(java)
    }
}

/// What matters of a path, from its root to some object. What comes before its last static field only keeps that
/// field's class loaded, and is forgotten.
#[derive(Clone, Copy, Debug)]
struct Trail {
    root: ObjectId,
    origin: Origin,
    /// The reference out of the root, which for a thread may be a frame's.
    first_link: Option<Link>,
    first_field: Option<Link>,
    /// The last field of the application's.
    own_field: Option<Link>,
}

impl Trail {
    fn at(java: &Java<'_>, root: ObjectId) -> Self {
        let origin = if java.thread(root).is_some() { Origin::Thread } else { Origin::Native };
        Self { root, origin, first_link: None, first_field: None, own_field: None }
    }

    fn follow(&mut self, java: &Java<'_>, from: ObjectId, to: ObjectId, may_hold: impl Fn(ClassId) -> bool) {
        // An element is no field, and finding its index would take as long as the array is.
        if java.class_of(from).element.is_some() {
            return;
        }
        let Some(link) = java.link(from, to) else { return };
        self.first_link.get_or_insert(link);
        if matches!(link, Link::Field(..)) && java.is_loader(java.class_id(from)) {
            self.origin = Origin::Loader;
        }
        let Some((class, _)) = java.linked_field(link).filter(|&(class, _)| may_hold(class)) else { return };
        if matches!(link, Link::Static(..)) {
            *self = Self { origin: Origin::Static, first_field: None, own_field: None, ..*self };
        }
        self.first_field.get_or_insert(link);
        if java.is_application(class) && !java.classes()[class].is_hidden() {
            self.own_field = Some(link);
        }
    }

    fn holder(&self, java: &Java<'_>) -> Holder {
        let Self { root, origin, .. } = *self;
        let classes = java.classes();
        let field = |link: Option<Link>| java.linked_field(link?);
        let spell = |(class, field): (ClassId, &str)| format!("{}.{field}", names::stable(&classes[class].name));
        if let Some((class, name)) = field(self.own_field) {
            return Holder { name: spell((class, name)), class: Some(class), origin };
        }
        if java.thread(root).is_some() && !matches!(self.first_field, Some(Link::Static(..))) {
            let frame = self.first_link.and_then(|link| java.linked_frame(root, link));
            let class = frame.and_then(|frame| classes.named(&frame.class).next());
            let class = class.filter(|&class| java.is_application(class));
            return Holder { name: format!("thread {}", java.thread_name(root)), class, origin };
        }
        let name = field(self.first_field).map_or_else(|| format!("({})", java.root_text(root)), spell);
        Holder { name, class: None, origin }
    }
}
