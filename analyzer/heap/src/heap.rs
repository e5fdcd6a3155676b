//! An open heap, and the questions that it answers.

use std::ops::DerefMut;
use std::sync::OnceLock;

use heapglass_hprof::{Header, HeapRecord, Id, RootKind, Value};
use serde::{Deserialize, Serialize};

use crate::classes::{Class, ClassId, Classes, FieldSlot};
use crate::error::{Problem, Problems, Result};
use crate::graph::{self, Graph};
use crate::objects::{ObjectId, Objects};
use crate::paths::Paths;
use crate::references::{Link, References};
use crate::roots::Roots;
use crate::storage::Storage;
use crate::threads::{Frame, Site, Stacks, Thread};
use crate::{DominatorTree, Layout, Ownership, Progress, Snapshot};

#[derive(Debug, Serialize, Deserialize)]
pub(crate) struct Facts {
    pub header: Header,
    pub snapshot: Snapshot,
    pub layout: Layout,
    pub ownership: Ownership,
    pub dangling: u64,
    pub problems: Problems,
    pub roots: Roots,
    pub stacks: Stacks,
}

/// A heap dump with its index. Questions take constant time unless they say otherwise.
#[derive(Debug)]
pub struct Heap {
    pub(crate) facts: Facts,
    pub(crate) objects: Objects,
    pub(crate) references: References,
    pub(crate) tree: DominatorTree,
    pub(crate) paths: Paths,
    pub(crate) graph: OnceLock<Graph>,
    pub(crate) storage: Storage,
}

/// The dump as a whole.
impl Heap {
    /// The file's header.
    pub fn header(&self) -> Header {
        self.facts.header
    }

    /// Which of the file's heaps this is.
    pub fn snapshot(&self) -> Snapshot {
        self.facts.snapshot
    }

    /// How the JVM laid objects out.
    pub fn layout(&self) -> Layout {
        self.facts.layout
    }

    /// The rule that the tree was built by.
    pub fn ownership(&self) -> Ownership {
        self.facts.ownership
    }

    /// The first twenty kinds of damage met. With any, objects, references and roots may be missing.
    pub fn problems(&self) -> &[Problem] {
        self.facts.problems.list()
    }

    /// Whether the dump was read whole.
    pub fn is_complete(&self) -> bool {
        self.problems().is_empty()
    }

    /// How many references and roots name no object, and so count as null. A sound HotSpot dump has some.
    pub fn dangling_references(&self) -> u64 {
        self.facts.dangling
    }

    /// The classes.
    pub fn classes(&self) -> &Classes {
        &self.objects.classes
    }

    /// The dominator tree, which has the sizes.
    pub fn tree(&self) -> &DominatorTree {
        &self.tree
    }

    /// Whether an object is in the tree, however weakly it is held.
    #[inline]
    pub fn is_reachable(&self, object: ObjectId) -> bool {
        self.tree.node(object).is_some()
    }

    /// The object graph. The first call reads the whole dump again.
    pub fn graph(&self, progress: &dyn Progress) -> Result<&Graph> {
        if let Some(graph) = self.graph.get() {
            return Ok(graph);
        }
        let (graph, _) =
            graph::build(&self.objects, &self.references, &self.facts.roots, &self.storage, progress, |_| ())?;
        Ok(self.graph.get_or_init(|| graph))
    }

    /// A zeroed table with a row per object, by [`ObjectId::index`]. It goes to a scratch file if memory is short.
    pub fn scratch_column(&self) -> Result<impl DerefMut<Target = [u32]> + Send + use<>> {
        self.scratch_column_of()
    }

    /// As [`scratch_column`](Self::scratch_column), with rows of any plain type.
    pub fn scratch_column_of<T: bytemuck::Pod + Send>(&self) -> Result<impl DerefMut<Target = [T]> + Send + use<T>> {
        self.storage.column(self.objects.count())
    }

    /// Every object, reachable or not, in the file's order.
    pub fn objects(&self) -> impl ExactSizeIterator<Item = ObjectId> + use<> {
        (0..self.objects.count() as u32).map(ObjectId)
    }
}

/// Roots, threads and paths.
impl Heap {
    /// The global roots, in order. An object appears once for each kind of root that it is.
    pub fn roots(&self) -> &[(ObjectId, RootKind)] {
        &self.facts.roots.global
    }

    /// The kinds of global root that an object is.
    pub fn root_kinds(&self, object: ObjectId) -> impl Iterator<Item = RootKind> {
        self.facts.roots.kinds(object)
    }

    /// The live threads, in the order of their objects.
    pub fn threads(&self) -> &[Thread] {
        &self.facts.roots.threads
    }

    /// The live thread whose object this is.
    pub fn thread(&self, object: ObjectId) -> Option<&Thread> {
        self.facts.roots.threads_from(object).first().filter(|thread| thread.object == object)
    }

    /// A thread's frames, the innermost first.
    pub fn frames(&self, thread: &Thread) -> impl ExactSizeIterator<Item = &Frame> {
        self.facts.stacks.frames(thread.stack)
    }

    /// The stacks that allocated objects. HotSpot records none; our VM and the old hprof agent can.
    pub fn sites(&self) -> impl ExactSizeIterator<Item = Site> {
        self.facts.stacks.sites.iter().map(|(_, site)| *site)
    }

    /// Where an object was allocated, if the dump says.
    pub fn site(&self, object: ObjectId) -> Option<Site> {
        let sites = Some(&self.facts.stacks.sites).filter(|sites| !sites.is_empty())?;
        let trace = match self.record(object)? {
            HeapRecord::Instance(instance) => instance.trace,
            HeapRecord::ObjectArray(array) => array.trace,
            HeapRecord::PrimitiveArray(array) => array.trace,
            _ => return None,
        };
        sites.binary_search_by_key(&trace, |(serial, _)| *serial).ok().map(|at| sites[at].1)
    }

    /// A site's frames, the innermost first.
    pub fn site_frames(&self, site: Site) -> impl ExactSizeIterator<Item = &Frame> {
        self.facts.stacks.frames(site.0)
    }

    /// The object, then each one before it on its best path from a root; nothing if no surviving root reaches it.
    ///
    /// The best path is the shortest from a static field or a global root; failing that, the shortest through a
    /// thread; failing that, through a weak reference. Classes that can never be unloaded count as roots here.
    #[inline]
    pub fn path_to_root(&self, object: ObjectId) -> impl Iterator<Item = ObjectId> {
        std::iter::successors(Some(object).filter(|&it| self.paths.reaches(it)), |&it| self.paths.previous(it))
    }
}

/// Single objects.
impl Heap {
    /// The object at an address.
    #[inline]
    pub fn find(&self, address: Id) -> Option<ObjectId> {
        self.objects.find(address)
    }

    /// The object that a value refers to, unless it is null, dangling or no reference.
    #[inline]
    pub fn target(&self, value: Value) -> Option<ObjectId> {
        if let Value::Object(address) = value { self.find(address) } else { None }
    }

    /// An object's record in the file. `None` only if the file has been changed since it was opened.
    #[inline]
    pub fn record(&self, object: ObjectId) -> Option<HeapRecord<'_>> {
        self.objects.record(object)
    }

    /// An object's address.
    pub fn address(&self, object: ObjectId) -> Id {
        self.record(object).and_then(|record| record.object_id()).unwrap_or_default()
    }

    /// An object's class.
    #[inline]
    pub fn class_id(&self, object: ObjectId) -> ClassId {
        self.objects.class_of[object.index()]
    }

    /// An object's class.
    #[inline]
    pub fn class_of(&self, object: ObjectId) -> &Class {
        &self.classes()[self.class_id(object)]
    }

    /// The class that a class object stands for.
    pub fn as_class(&self, object: ObjectId) -> Option<ClassId> {
        (self.class_id(object) == ClassId::CLASS).then(|| self.classes().at(self.address(object))).flatten()
    }

    /// An array's length.
    pub fn length(&self, object: ObjectId) -> Option<usize> {
        match self.record(object)? {
            HeapRecord::ObjectArray(array) => Some(array.length()),
            HeapRecord::PrimitiveArray(array) => Some(array.length as usize),
            _ => None,
        }
    }

    /// A field's value. The slot must come from the object's class or a superclass.
    #[inline]
    pub fn read(&self, object: ObjectId, slot: FieldSlot) -> Option<Value> {
        let HeapRecord::Instance(instance) = self.record(object)? else { return None };
        slot.read(instance.values, self.objects.id_size)
    }

    /// A field's value, by name. For many objects, look the [slot](Classes::field) up once.
    pub fn field(&self, object: ObjectId, name: &str) -> Option<Value> {
        self.read(object, self.classes().field(self.class_id(object), name)?)
    }

    /// The object that a field refers to.
    pub fn follow(&self, object: ObjectId, name: &str) -> Option<ObjectId> {
        self.target(self.field(object, name)?)
    }

    /// A field that is a whole number or a boolean.
    pub fn integer(&self, object: ObjectId, name: &str) -> Option<i64> {
        self.field(object, name)?.integer()
    }

    /// Visits all that an object refers to, its class last.
    pub fn for_each_reference(&self, object: ObjectId, mut visit: impl FnMut(Link, ObjectId)) {
        let resolver = self.objects.resolver();
        self.for_each_address(object, |link, address| {
            resolver.find(address).into_iter().for_each(|it| visit(link, it));
        });
        for local in self.thread(object).into_iter().flat_map(|thread| &thread.locals) {
            visit(Link::Local(local.depth), local.object);
        }
        if let Some(class) = self.class_of(object).object {
            visit(Link::Class, class);
        }
    }

    /// As [`for_each_reference`](Self::for_each_reference) for a record at hand, with each target's address and without
    /// the class.
    #[inline]
    pub fn for_each_reference_in(
        &self,
        object: ObjectId,
        record: &HeapRecord<'_>,
        mut visit: impl FnMut(Link, ObjectId, Id),
    ) {
        let (resolver, class) = (self.objects.resolver(), self.class_id(object));
        self.references.visit(record, class, self.classes(), |link, address| {
            resolver.find(address).into_iter().for_each(|target| visit(link, target, address));
        });
        for local in self.thread(object).into_iter().flat_map(|thread| &thread.locals) {
            visit(Link::Local(local.depth), local.object, self.address(local.object));
        }
    }

    /// How `from` refers to `to`, strongly if it does. The time grows with the length of `from`.
    pub fn link(&self, from: ObjectId, to: ObjectId) -> Option<Link> {
        let [link] = self.links(from, &[to])[..] else { return None };
        link
    }

    /// As [`link`](Self::link), for several targets in one reading of `from`.
    pub fn links(&self, from: ObjectId, targets: &[ObjectId]) -> Vec<Option<Link>> {
        let mut wanted: Vec<(Id, usize)> = targets.iter().map(|&target| self.address(target)).zip(0..).collect();
        wanted.sort_unstable();
        let mut links = vec![None; targets.len()];
        self.for_each_address(from, |link, address| {
            if let Ok(at) = wanted.binary_search_by_key(&address, |entry| entry.0)
                && let found @ (None | Some(Link::Weak(..))) = &mut links[wanted[at].1]
            {
                *found = Some(link);
            }
        });
        for (link, &target) in links.iter_mut().zip(targets).filter(|(link, _)| link.is_none()) {
            *link = self.unrecorded_link(from, target);
        }
        links
    }

    fn for_each_address(&self, object: ObjectId, visit: impl FnMut(Link, Id)) {
        if let Some(record) = self.record(object) {
            self.references.visit(&record, self.class_id(object), self.classes(), visit);
        }
    }

    fn unrecorded_link(&self, from: ObjectId, to: ObjectId) -> Option<Link> {
        if self.class_of(from).object == Some(to) {
            return Some(Link::Class);
        }
        // Of the frames that hold an object, the outermost most likely made it.
        let locals = &self.thread(from)?.locals;
        let local = locals[..locals.partition_point(|local| local.object <= to)].last()?;
        (local.object == to).then_some(Link::Local(local.depth))
    }
}
