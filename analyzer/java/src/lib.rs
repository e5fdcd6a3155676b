//! The heap as a Java programmer sees it: strings, boxes, collections, threads, and words for paths through them.
//!
//! All knowledge of the JDK's classes is in this crate. It says what is in a heap, and judges nothing.

pub mod collections;
pub mod constructors;
pub mod descriptors;
pub mod finalizers;
mod hash;
mod holder;
pub mod idioms;
pub mod jvm;
pub mod lifecycle;
pub mod loaders;
mod memo;
pub mod names;
pub mod native;
mod own;
pub mod pools;
pub mod references;
mod root_path;
pub mod samples;
pub mod select;
mod sites;
mod strings;
pub mod structure;
mod subject;
pub mod tables;
pub mod thread_locals;
pub mod thread_names;
mod threads;
mod values;

use std::ops::Deref;
use std::sync::OnceLock;

use heapglass_heap::{ClassId, Heap, ObjectId};

use self::collections::{Role, SizeSlots};
pub use self::hash::has_specified_hash;
pub use self::holder::{Hold, Holder, Holders, Origin};
pub use self::memo::Memo;
pub use self::own::OwnCode;
pub use self::root_path::{RootPath, Step};
use self::samples::Samples;
use self::strings::TextSlots;
pub use self::subject::Subject;
pub use self::threads::JavaThread;

/// A heap, and what is known of the library classes in it. It is cheap to make, and derefs to the [`Heap`].
#[derive(Debug)]
pub struct Java<'heap> {
    heap: &'heap Heap,
    roles: Vec<Role>,
    /// By class, looked up on first use.
    of_application: Vec<OnceLock<bool>>,
    size_slots: Vec<OnceLock<SizeSlots>>,
    text_slots: Vec<OnceLock<Option<TextSlots>>>,
    holders: Holders,
    samples: Option<Samples>,
    /// By object, and by the depth that was left for it.
    hashes: Memo<(ObjectId, u32), Option<i32>>,
    /// The sizes of collections that keep no count.
    counts: Memo<ObjectId, Option<u64>>,
    first_entries: Memo<(ObjectId, bool), Vec<collections::Entry>>,
}

impl<'heap> Java<'heap> {
    /// Looks the classes over; no object is read.
    pub fn new(heap: &'heap Heap) -> Self {
        let classes = heap.classes();
        let roles = collections::roles(heap.classes());
        Self {
            heap,
            roles,
            of_application: classes.iter().map(|_| OnceLock::new()).collect(),
            size_slots: classes.iter().map(|_| OnceLock::new()).collect(),
            text_slots: classes.iter().map(|_| OnceLock::new()).collect(),
            holders: Holders::default(),
            samples: None,
            hashes: Memo::default(),
            counts: Memo::default(),
            first_entries: Memo::default(),
        }
    }

    /// As [`new`](Self::new), with the samples of a recording of the same JVM if there is one.
    pub fn with_recording(heap: &'heap Heap, recording: Option<&heapglass_jfr::Recording>) -> Self {
        Self { samples: recording.map(|recording| Samples::join(heap, recording)), ..Self::new(heap) }
    }

    /// Those samples.
    pub fn samples(&self) -> Option<&Samples> {
        self.samples.as_ref()
    }

    /// The part that a class plays in collections.
    #[inline]
    pub fn role(&self, class: ClassId) -> Role {
        self.roles[class.index()]
    }

    /// Whether a class is one that users would look for in their own code or their dependencies: not the JDK's, and
    /// not a collection library's.
    pub fn is_application(&self, class: ClassId) -> bool {
        *self.of_application[class.index()].get_or_init(|| self.is_named_as_application(class))
    }

    fn is_named_as_application(&self, class: ClassId) -> bool {
        let class = &self.classes()[class];
        // Servlets, mail and JAXB share the JDK's prefixes, but not its loaders.
        let is_borrowed_prefix = || {
            let is_jdk_loader = |loader| {
                ["$PlatformClassLoader", "$ExtClassLoader"]
                    .iter()
                    .any(|ending| self.class_of(loader).name.ends_with(ending))
            };
            names::may_be_library(&class.name) && !class.loader.is_none_or(is_jdk_loader)
        };
        !names::is_collection_library(&class.name) && (!names::is_platform(&class.name) || is_borrowed_prefix())
    }

    /// Whether a class comes from the application's class path, not from the JDK.
    pub fn is_from_class_path(&self, class: ClassId) -> bool {
        let class = &self.classes()[class];
        class.loader.is_some() && class.element.is_none() && !names::is_platform(&class.name)
    }

    /// Whether `inner` would be freed with `outer`.
    pub fn owns(&self, outer: ObjectId, inner: ObjectId) -> bool {
        self.tree()
            .node(outer)
            .zip(self.tree().node(inner))
            .is_some_and(|(outer, inner)| self.tree().dominates(outer, inner))
    }

    /// A field as the named class sees it, which a subclass may hide with one of its own.
    pub fn declared_field(&self, object: ObjectId, class: &str, field: &str) -> Option<heapglass_heap::Value> {
        let classes = self.classes();
        let class = classes.lineage(self.class_id(object)).find(|&ancestor| classes[ancestor].name == class)?;
        self.read(object, classes.field(class, field)?)
    }

    /// Whether a class's instances are class loaders.
    pub fn is_loader(&self, class: ClassId) -> bool {
        self.classes().extends(class, "java.lang.ClassLoader")
    }

    /// For each class, whether its name or a superclass's is one that `is_wanted` picks.
    pub fn subclasses_of(&self, is_wanted: impl Fn(&str) -> bool) -> Vec<bool> {
        let classes = self.classes();
        classes.inherit(|id, &inherited: &bool| inherited || is_wanted(&classes[id].name))
    }

    /// The live instances of some of the JDK's classes and their subclasses.
    pub fn alive_extending(&self, names: &[&str]) -> Vec<ObjectId> {
        let extends = self.subclasses_of(|name| names.contains(&name));
        let mut instances = self.instances(|class| extends[class.index()]);
        instances.retain(|&object| self.is_alive(object));
        instances
    }

    /// What an object retains; 0 if it is unreachable.
    pub fn retained(&self, object: ObjectId) -> u64 {
        self.tree().node(object).map_or(0, |node| self.tree().retained_bytes(node))
    }

    /// The `count` objects that retain most; the unreachable ones come last.
    pub fn biggest(&self, objects: &[ObjectId], count: usize) -> Vec<ObjectId> {
        let tree = self.tree();
        let live = tree.biggest(objects.iter().filter_map(|&it| tree.node(it)), count);
        let dead = objects.iter().copied().filter(|&it| tree.node(it).is_none());
        live.into_iter().filter_map(|it| tree.object(it)).chain(dead).take(count).collect()
    }

    /// How an object is reachable, in words.
    pub fn reachability(&self, object: ObjectId) -> &'static str {
        let tree = self.tree();
        match tree.node(object) {
            None => "unreachable",
            Some(node) if tree.is_weak(node) => "only through weak, soft, phantom or final references",
            Some(node) if tree.stand_in().is_some_and(|lost| tree.dominates(lost, node)) => "from no surviving root",
            Some(_) => "from a root",
        }
    }

    /// Whether a surviving root holds the object strongly.
    pub fn is_alive(&self, object: ObjectId) -> bool {
        let tree = self.tree();
        tree.node(object)
            .is_some_and(|node| !tree.is_weak(node) && tree.stand_in().is_none_or(|lost| !tree.dominates(lost, node)))
    }

    /// The bytes of all reachable objects.
    pub fn live_bytes(&self) -> u64 {
        self.tree().retained_bytes(self.tree().root())
    }

    /// A static field of the JDK, by the names of its class and itself.
    pub fn static_field(&self, class: &str, field: &str) -> Option<heapglass_heap::Value> {
        self.classes().named(class).find_map(|class| self.classes()[class].static_value(field))
    }
}

impl Deref for Java<'_> {
    type Target = Heap;

    #[inline]
    fn deref(&self) -> &Heap {
        self.heap
    }
}
