//! The holder of an object: the field that a programmer would look at to let it go.

use std::sync::{Mutex, PoisonError};

use heapglass_heap::{ClassId, Link, ObjectId};
use rustc_hash::FxHashMap;

use super::{Java, names, tables};

const CLASS_VALUE_ENTRY: &str = "java.lang.ClassValue$Entry";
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

impl Holder {
    /// Whether it is a thread, and no field.
    pub fn is_thread(&self) -> bool {
        self.name.starts_with("thread ")
    }
}

/// A holder, and the objects at its two ends on one path.
#[derive(Clone, Debug)]
pub struct Hold {
    /// The holder.
    pub holder: Holder,
    /// The object or class that has the field; or the thread.
    pub owner: ObjectId,
    /// What the field refers to; or the thread.
    pub held: ObjectId,
    /// Where the path starts.
    pub root: ObjectId,
}

impl Java<'_> {
    /// The holder on an object's best path. Asking for that of every object takes linear time.
    pub fn holder(&self, object: ObjectId) -> Holder {
        self.hold(object).holder
    }

    /// As [`holder`](Self::holder), with the objects at its ends.
    pub fn hold(&self, object: ObjectId) -> Hold {
        self.holders.of(self, object, |_| true)
    }
}

/// Finds holders, and remembers the paths that it has been along.
#[derive(Debug, Default)]
pub struct Holders(Mutex<FxHashMap<ObjectId, Trail>>);

impl Holders {
    /// The holder among the fields of classes that `may_hold` allows. That must be the same in each call.
    pub fn of(&self, java: &Java<'_>, object: ObjectId, may_hold: impl Fn(ClassId) -> bool) -> Hold {
        let Some(trail) = self.trail(java, object, &may_hold) else {
            let name = "(lost with the rest of the dump)".to_owned();
            let holder = Holder { name, class: None, origin: Origin::Lost };
            return Hold { holder, owner: object, held: object, root: object };
        };
        // Users know the values of a `ClassValue` by the field that has the `ClassValue`.
        if let (Some((entry, value)), None) = (trail.class_value, trail.own_field)
            && let Some(key) = java.follow(entry, "referent").and_then(|version| java.follow(version, "classValue"))
            && let Some(to_key) = self.trail(java, key, &may_hold)
        {
            return Hold { held: value, ..to_key.hold(java) };
        }
        trail.hold(java)
    }

    fn trail(&self, java: &Java<'_>, object: ObjectId, may_hold: &impl Fn(ClassId) -> bool) -> Option<Trail> {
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
        let (mut from, mut trail) = start.or_else(|| unvisited.pop().map(|root| (root, Trail::at(java, root))))?;
        for (steps_left, &to) in unvisited.iter().enumerate().rev() {
            trail.follow(java, from, to, may_hold);
            if steps_left > 0 && steps_left.is_multiple_of(REMEMBERED_STEP) {
                remembered.insert(to, trail);
            }
            from = to;
        }
        Some(trail)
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
    first_field: Option<Passage>,
    /// The last field of the application's, or of one of the JDK's tables that applications fill.
    own_field: Option<Passage>,
    /// The entry of a `ClassValue` that the path goes through, and its value.
    class_value: Option<(ObjectId, ObjectId)>,
}

/// A step through a field.
#[derive(Clone, Copy, Debug)]
struct Passage {
    link: Link,
    from: ObjectId,
    to: ObjectId,
}

impl Trail {
    fn at(java: &Java<'_>, root: ObjectId) -> Self {
        let origin = if java.thread(root).is_some() { Origin::Thread } else { Origin::Native };
        Self { root, origin, first_link: None, first_field: None, own_field: None, class_value: None }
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
        if java.class_of(from).name == CLASS_VALUE_ENTRY {
            self.class_value = Some((from, to));
            self.origin = Origin::Static;
        }
        let Some((class, field)) = java.linked_field(link).filter(|&(class, _)| may_hold(class)) else { return };
        if matches!(link, Link::Static(..)) {
            *self = Self { origin: Origin::Static, first_field: None, own_field: None, class_value: None, ..*self };
        }
        let passage = Passage { link, from, to };
        self.first_field.get_or_insert(passage);
        let declarer = &java.classes()[class];
        let is_own = java.is_application(class) && !declarer.is_hidden();
        let is_repeat = self.own_field.is_some_and(|last| last.link == link);
        if !is_repeat && (is_own || tables::is_table(&declarer.name, field)) {
            self.own_field = Some(passage);
        }
    }

    fn hold(&self, java: &Java<'_>) -> Hold {
        let Self { root, origin, .. } = *self;
        let classes = java.classes();
        let starts_at_static = self.first_field.is_some_and(|first| matches!(first.link, Link::Static(..)));
        if self.own_field.is_none() && java.thread(root).is_some() && !starts_at_static {
            let frame = self.first_link.and_then(|link| java.linked_frame(root, link));
            let class = frame.and_then(|frame| classes.named(&frame.class).next());
            let class = class.filter(|&class| java.is_application(class));
            let holder = Holder { name: format!("thread {}", java.thread_name(root)), class, origin };
            return Hold { holder, owner: root, held: root, root };
        }
        if let Some(passage) = self.own_field.or(self.first_field)
            && let Some((class, field)) = java.linked_field(passage.link)
        {
            let name = format!("{}.{field}", names::stable(&classes[class].name));
            let class = Some(class).filter(|&class| self.own_field.is_some() && java.is_application(class));
            return Hold { holder: Holder { name, class, origin }, owner: passage.from, held: passage.to, root };
        }
        let holder = Holder { name: format!("({})", java.root_text(root)), class: None, origin };
        Hold { holder, owner: root, held: root, root }
    }
}
