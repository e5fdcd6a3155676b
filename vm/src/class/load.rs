//! From a name to a class, by way of a loader.

use std::cell::Cell;

use heapglass_classfile::{Name, descriptor};
use heapglass_gc::Ref;
use rustc_hash::FxHashMap;

use super::{ClassRef, Definition};
use crate::throw::{CLASS_CIRCULARITY, CLASS_NOT_FOUND, NO_CLASS_DEF, Result};
use crate::value::Obj;
use crate::vm::Vm;

/// A class loader. The default is the boot loader.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct LoaderId(u32);

impl LoaderId {
    pub const BOOT: Self = Self(0);

    pub fn is_boot(self) -> bool {
        self == Self::BOOT
    }
}

#[derive(Default)]
pub(super) struct Loader {
    /// This does not keep the loader alive.
    pub object: Cell<Ref>,
    /// The classes that it has defined, or has found through others.
    pub classes: FxHashMap<Name, ClassRef>,
    /// The named module of each package that is in one.
    pub packages: FxHashMap<Box<str>, u32>,
}

impl Vm {
    pub fn loader_id(&self, loader: Option<Obj>) -> Result<LoaderId> {
        let Some(loader) = loader else { return Ok(LoaderId::BOOT) };
        if self.get::<u32>(loader, "<id>")? == 0 {
            self.classes.loaders_made.update(|count| count + 1);
            let (id, object) = (self.classes.loaders_made.get(), Cell::new(self.raw(loader)));
            self.classes.loaders.borrow_mut().insert(LoaderId(id), Loader { object, ..Loader::default() });
            self.set(loader, "<id>", &id)?;
        }
        self.get(loader, "<id>").map(LoaderId)
    }

    pub fn loader_object(&self, loader: LoaderId) -> Option<Obj> {
        self.handle(self.classes.loaders.borrow().get(&loader)?.object.get())
    }

    /// The class that a loader already knows by this name.
    pub fn loaded(&self, loader: LoaderId, name: &str) -> Option<ClassRef> {
        self.classes.loaders.borrow().get(&loader)?.classes.get(name).copied()
    }

    /// Makes a loader know a class by its name.
    pub(super) fn record(&self, loader: LoaderId, class: ClassRef) -> Result<()> {
        self.check_constraints(loader, class)?;
        self.classes.loaders.borrow_mut().entry(loader).or_default().classes.insert(class.name.clone(), class);
        Ok(())
    }

    /// One of the JDK's classes, which may not be initialised yet.
    pub fn boot_class(&self, name: &str) -> Result<ClassRef> {
        self.load_class(LoaderId::BOOT, name)
    }

    /// As [`find_class`](Self::find_class), but with the error that the JVM's own use of a missing class gives.
    pub fn load_class(&self, loader: LoaderId, name: &str) -> Result<ClassRef> {
        self.find_class(loader, name).map_err(|failure| {
            // The classes of these very exceptions are loaded at the start, and cannot be missing.
            let cause = self.catch(failure);
            if self.is_a(cause, CLASS_NOT_FOUND.0) {
                self.throw_caused(NO_CLASS_DEF.with(name), cause)
            } else {
                self.throw(cause)
            }
        })
    }

    /// Loads a class or an array class. It stays loaded until the handles of the current scope go.
    pub fn find_class(&self, loader: LoaderId, name: &str) -> Result<ClassRef> {
        let class = match (self.loaded(loader, name), name.strip_prefix('[')) {
            (Some(class), _) => class,
            (None, Some(component)) => {
                let component = match descriptor::class_name(component) {
                    Some(name) => self.find_class(loader, name)?,
                    None => self.primitive(descriptor::type_of(component))?,
                };
                self.array_class(component)?
            }
            (None, None) if self.thread().defining.borrow().iter().any(|it| it.0 == loader && *it.1 == *name) => {
                return Err(CLASS_CIRCULARITY.with(name));
            }
            (None, None) if let Some(class) = self.find_guest_class(loader, name)? => class,
            (None, None) => match self.loader_object(loader) {
                Some(object) => self.ask_loader(object, loader, name)?,
                None => self.find_boot_class(name)?.ok_or_else(|| CLASS_NOT_FOUND.with(name))?,
            },
        };
        if !class.is_permanent {
            self.mirror(class);
        }
        Ok(class)
    }

    /// The class of a field's descriptor, or of `V`.
    pub fn class_for(&self, loader: LoaderId, descriptor: &str) -> Result<ClassRef> {
        match descriptor::class_name(descriptor) {
            Some(name) => self.load_class(loader, name),
            None => self.primitive(descriptor::type_of(descriptor)),
        }
    }

    pub fn find_boot_class(&self, name: &str) -> Result<Option<ClassRef>> {
        if let Some(class) = self.loaded(LoaderId::BOOT, name) {
            return Ok(Some(class));
        }
        let Some(module) = self.module_name(self.module_of(LoaderId::BOOT, descriptor::package(name))) else {
            return Ok(None);
        };
        let Some(bytes) = self.jdk.image.find(&format!("/{module}/{name}.class")) else { return Ok(None) };
        self.define(
            bytes,
            &Definition { name: Some(name), source: Some(&format!("jrt:/{module}")), ..Definition::default() },
        )
        .map(Some)
    }

    fn ask_loader(&self, object: Obj, loader: LoaderId, name: &str) -> Result<ClassRef> {
        let dotted = name.replace('/', ".");
        let ask = || {
            self.call_virtual::<Option<ClassRef>>(
                object,
                "loadClass",
                "(Ljava/lang/String;)Ljava/lang/Class;",
                &[&dotted],
            )
        };
        let is_parallel = self.get::<Option<Obj>>(object, "parallelLockMap")?.is_some();
        let class = if is_parallel { ask() } else { self.synchronized(object, ask) }?;
        let class = class.filter(|class| {
            *class.name == *name && !class.is_hidden && class.ty() == Some(heapglass_classfile::Type::Object)
        });
        let class = class.ok_or_else(|| CLASS_NOT_FOUND.with(name))?;
        // The first answer stands, whatever a loader says later.
        self.loaded(loader, name).map_or_else(|| self.record(loader, class).map(|()| class), Ok)
    }
}
