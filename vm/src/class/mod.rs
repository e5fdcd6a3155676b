//! Classes at run time: their members, their loaders, and the steps from a name to an initialised class.

mod access;
mod constraints;
mod define;
mod initialize;
mod layout;
mod load;
mod members;
mod modules;
mod resolve;
mod select;
mod unload;
mod verify;

use std::cell::{Cell, OnceCell, RefCell};
use std::collections::BTreeMap;

use heapglass_classfile::{ClassFile, Name, Type, descriptor, flags};
use heapglass_gc::Ref;
use rustc_hash::FxHashMap;

pub use self::define::{Definition, Hidden};
pub use self::initialize::State;
use self::layout::Layout;
pub use self::load::LoaderId;
pub use self::members::{Field, FieldRef, Method, MethodRef, quoted};
pub use self::modules::{Audience, ModuleId};
use self::resolve::Resolved;
use crate::meta::{Meta, Owned};
use crate::value::Obj;
use crate::vm::Vm;

pub type ClassRef = Meta<Class>;

#[derive(Clone, Copy, Default, PartialEq, Eq)]
pub enum Kind {
    #[default]
    Instance,
    /// The type of its elements, and their class.
    Array(Type, ClassRef),
    /// None is `void`.
    Primitive(Option<Type>),
}

/// A class, an interface, an array class or a primitive type.
#[derive(Default)]
pub struct Class {
    /// The number in its instances' headers. It is never used again, so a cache by it never goes stale.
    pub id: u32,
    pub name: Name,
    pub kind: Kind,
    pub flags: u16,
    /// Its constants and attributes. The members have been moved out.
    pub file: ClassFile,
    pub loader: LoaderId,
    pub module: ModuleId,
    /// Its superclasses, `Object` first.
    ancestors: Box<[ClassRef]>,
    /// The interfaces that it names.
    pub interfaces: Box<[ClassRef]>,
    all_interfaces: Box<[ClassRef]>,
    fields: OnceCell<Box<[Field]>>,
    methods: OnceCell<Box<[Method]>>,
    pub layout: Layout,
    /// Each static field, as a frame would hold it.
    statics: Box<[Cell<u64>]>,
    /// Whether it has no name that a loader knows.
    pub is_hidden: bool,
    /// Whether it is a root, and so is never unloaded.
    pub is_permanent: bool,
    /// Whether it is the JDK's own, and is neither verified nor checked for access.
    pub is_trusted: bool,
    pub is_finalizable: Cell<bool>,
    pub state: Cell<State>,
    /// Its `java.lang.Class`.
    pub mirror: Cell<Ref>,
    array: Cell<Option<ClassRef>>,
    nest_host: Cell<Option<ClassRef>>,
    resolved: RefCell<FxHashMap<u16, Resolved>>,
    /// By the serial number of a method that is called on an instance, the method that runs.
    selections: RefCell<FxHashMap<u32, MethodRef>>,
    /// The objects that its constants and call sites have resolved to.
    pins: RefCell<Vec<Owned<Pin>>>,
    /// The classes that it has resolved and that could otherwise be unloaded before it.
    dependencies: RefCell<Vec<ClassRef>>,
    metaspace_bytes: usize,
}

/// An object that a class keeps alive, at an address that its code can hold. A call site has its method too.
pub struct Pin {
    pub object: Cell<u64>,
    pub method: Option<MethodRef>,
}

impl Class {
    pub fn fields(&self) -> &[Field] {
        self.fields.get().map_or(&[], |fields| fields)
    }

    pub fn methods(&self) -> &[Method] {
        self.methods.get().map_or(&[], |methods| methods)
    }

    pub fn is(&self, flags: u16) -> bool {
        self.flags & flags != 0
    }

    pub fn is_interface(&self) -> bool {
        self.is(flags::INTERFACE)
    }

    /// For an interface, this is `Object`.
    pub fn superclass(&self) -> Option<ClassRef> {
        self.ancestors.last().copied()
    }

    /// The class of an array's elements.
    #[inline]
    pub fn component(&self) -> Option<ClassRef> {
        if let Kind::Array(_, component) = self.kind { Some(component) } else { None }
    }

    /// The type of a variable of this class; none for `void`.
    pub fn ty(&self) -> Option<Type> {
        if let Kind::Primitive(ty) = self.kind { ty } else { Some(Type::Object) }
    }

    pub fn package(&self) -> &str {
        descriptor::package(&self.name)
    }

    /// As `Class.getName` gives it.
    pub fn java_name(&self) -> String {
        let name = self.name.replace('/', ".");
        if self.is_hidden { name.replace("+0x", "/0x") } else { name }
    }

    pub fn source_file(&self) -> Option<&str> {
        self.file.attributes.text("SourceFile", &self.file.pool).ok().flatten().map(|name| &**name)
    }

    pub fn descriptor(&self) -> String {
        match self.kind {
            Kind::Instance => format!("L{};", self.name),
            Kind::Array(..) => self.name.to_string(),
            Kind::Primitive(ty) => ty.map_or('V', |ty| ty.spelling().1).to_string(),
        }
    }

    pub fn pin(&self, object: Ref, method: Option<MethodRef>) -> Meta<Pin> {
        let pin = Owned::new(Pin { object: Cell::new(object.0.into()), method });
        let shared = pin.share();
        self.pins.borrow_mut().push(pin);
        shared
    }
}

impl ClassRef {
    /// The class, then its superclasses.
    pub fn lineage(self) -> impl DoubleEndedIterator<Item = Self> + Clone {
        [self].into_iter().chain(self.get().ancestors.iter().rev().copied())
    }

    /// What is left of an array class without all of its dimensions.
    pub fn element(self) -> Self {
        std::iter::successors(Some(self), |class| class.component()).last().unwrap_or(self)
    }

    /// Whether an instance of this class is one of the other too.
    #[inline]
    pub fn is_subtype_of(self, other: Self) -> bool {
        self == other || self.ancestors.get(other.ancestors.len()) == Some(&other) || self.is_subtype_sideways(other)
    }

    fn is_subtype_sideways(self, other: Self) -> bool {
        match (self.component(), other.component()) {
            (Some(own), Some(other)) => own.is_subtype_of(other),
            _ => other.is_interface() && self.all_interfaces.contains(&other),
        }
    }

    /// Keeps another class loaded for as long as this one is.
    fn depend_on(self, other: Self) {
        let is_tied_anyway = other.is_permanent || (other.loader == self.loader && !other.is_hidden) || other == self;
        if !is_tied_anyway && !self.dependencies.borrow().contains(&other) {
            self.dependencies.borrow_mut().push(other);
        }
    }
}

/// All classes of a VM.
#[derive(Default)]
pub struct Classes {
    /// By id.
    table: RefCell<Vec<Option<Owned<Class>>>>,
    loaders: RefCell<BTreeMap<LoaderId, load::Loader>>,
    loaders_made: Cell<u32>,
    modules: RefCell<modules::Modules>,
    constraints: RefCell<constraints::Constraints>,
    /// Each [`Type`]'s class by its code, and `void`'s at 0.
    primitives: [Cell<Option<ClassRef>>; 12],
    /// `java.lang.Class`, and where a mirror has its class's id.
    mirrors: OnceCell<(ClassRef, usize)>,
    /// The methods that stand for the JVM's own calls of method handles, one for each signature.
    polymorphic: RefCell<members::Polymorphic>,
    methods_made: Cell<u32>,
    /// The threads that wait for another to initialise a class.
    waiting: RefCell<Vec<u32>>,
    pub unloaded: Cell<u64>,
    pub loaded: Cell<u64>,
}

impl Vm {
    #[inline]
    pub fn class_with_id(&self, id: u32) -> ClassRef {
        self.classes.table.borrow()[id as usize].as_ref().expect("a class outlives what refers to it").share()
    }

    #[inline]
    pub fn class_at(&self, object: Ref) -> ClassRef {
        self.class_with_id(self.heap.class_of(object))
    }

    #[inline]
    pub fn class_of(&self, object: Obj) -> ClassRef {
        self.class_at(self.raw(object))
    }

    /// The class that a `java.lang.Class` stands for.
    #[inline]
    pub fn mirrored(&self, mirror: Ref) -> ClassRef {
        self.class_with_id(self.heap.read(mirror, self.classes.mirrors.get().map_or(0, |it| it.1)))
    }

    pub fn is_mirror(&self, object: Ref) -> bool {
        self.classes.mirrors.get().is_some_and(|(class, _)| class.id == self.heap.class_of(object))
    }

    pub fn mirror(&self, class: ClassRef) -> Obj {
        self.hold(class.mirror.get())
    }

    /// Every class, in the order of their definition.
    pub fn all_classes(&self) -> Vec<ClassRef> {
        self.classes.table.borrow().iter().flatten().map(Owned::share).collect()
    }
}
