//! Modules: which packages are in each, and who may use them.

use std::cell::Cell;
use std::collections::BTreeMap;

use heapglass_gc::Ref;
use rustc_hash::{FxHashMap, FxHashSet};

use super::{ClassRef, LoaderId};
use crate::throw::{ILLEGAL_ARGUMENT, Result};
use crate::value::Obj;
use crate::vm::Vm;

const JAVA_BASE: u32 = 0;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum ModuleId {
    Named(u32),
    /// Each loader has one for all that is in no other.
    Unnamed(LoaderId),
}

impl Default for ModuleId {
    fn default() -> Self {
        Self::Named(JAVA_BASE)
    }
}

/// Whom a module reads, or exports a package to.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Audience {
    All,
    AllUnnamed,
    One(ModuleId),
}

#[derive(Default)]
pub(super) struct Module {
    /// Its loader keeps it alive.
    pub object: Cell<Ref>,
    pub loader: LoaderId,
    name: String,
    version: Option<String>,
    location: Option<String>,
    is_open: bool,
    reads: FxHashSet<Audience>,
    exports: FxHashMap<Box<str>, FxHashSet<Audience>>,
}

#[derive(Default)]
pub(super) struct Modules {
    pub named: BTreeMap<u32, Module>,
    made: u32,
    pub boot_unnamed: Cell<Ref>,
}

fn includes(audiences: &FxHashSet<Audience>, module: ModuleId) -> bool {
    let is_unnamed = matches!(module, ModuleId::Unnamed(_));
    audiences.contains(&Audience::All)
        || audiences.contains(&Audience::One(module))
        || (is_unnamed && audiences.contains(&Audience::AllUnnamed))
}

impl Vm {
    pub(super) fn module_of(&self, loader: LoaderId, package: &str) -> ModuleId {
        let named = self.classes.loaders.borrow().get(&loader).and_then(|it| it.packages.get(package).copied());
        let is_too_early = self.classes.modules.borrow().named.is_empty() && loader.is_boot();
        named.or(is_too_early.then_some(JAVA_BASE)).map_or(ModuleId::Unnamed(loader), ModuleId::Named)
    }

    fn with_module<T>(&self, module: ModuleId, work: impl FnOnce(&mut Module) -> T) -> Option<T> {
        let ModuleId::Named(id) = module else { return None };
        self.classes.modules.borrow_mut().named.get_mut(&id).map(work)
    }

    pub fn module_name(&self, module: ModuleId) -> Option<String> {
        self.with_module(module, |it| it.name.clone())
            .or_else(|| (module == ModuleId::default()).then(|| "java.base".to_owned()))
    }

    pub fn module_version(&self, module: ModuleId) -> Option<String> {
        self.with_module(module, |it| it.version.clone()).flatten()
    }

    pub fn module_location(&self, module: ModuleId) -> Option<String> {
        self.with_module(module, |it| it.location.clone()).flatten()
    }

    pub(super) fn module_object(&self, module: ModuleId) -> Result<Option<Obj>> {
        match module {
            ModuleId::Named(_) => Ok(self.with_module(module, |it| self.hold(it.object.get()))),
            ModuleId::Unnamed(loader) => match self.loader_object(loader) {
                Some(loader) => self.get(loader, "unnamedModule"),
                None => Ok(self.handle(self.classes.modules.borrow().boot_unnamed.get())),
            },
        }
    }

    pub fn module_id(&self, module: Obj) -> Result<ModuleId> {
        match self.get::<Option<Obj>>(module, "name")? {
            Some(_) => self.get(module, "<id>").map(ModuleId::Named),
            None => self.loader_id(self.get(module, "loader")?).map(ModuleId::Unnamed),
        }
    }

    pub fn set_boot_unnamed_module(&self, module: Obj) {
        self.classes.modules.borrow().boot_unnamed.set(self.raw(module));
    }

    /// The first one is `java.base`.
    pub fn define_module(
        &self,
        object: Obj,
        is_open: bool,
        [version, location]: [Option<String>; 2],
        packages: &[String],
    ) -> Result<()> {
        let (name, loader_object): (String, Option<Obj>) = (self.get(object, "name")?, self.get(object, "loader")?);
        let (loader, id) = (self.loader_id(loader_object)?, self.classes.modules.borrow().made);
        let is_jdk_loader =
            loader_object.is_none_or(|it| self.is_a(it, "jdk/internal/loader/ClassLoaders$PlatformClassLoader"));
        let mut loaders = self.classes.loaders.borrow_mut();
        let known = &mut loaders.entry(loader).or_default().packages;
        let packages: Vec<Box<str>> = packages.iter().map(|package| package.replace('.', "/").into()).collect();
        if let Some(package) =
            packages.iter().find(|it| known.contains_key(*it) || (!is_jdk_loader && it.starts_with("java/")))
        {
            return Err(ILLEGAL_ARGUMENT.with(format!("Package {package} cannot be defined for module {name}")));
        }
        known.extend(packages.into_iter().map(|package| (package, id)));
        drop(loaders);

        let module = Module {
            object: Cell::new(self.raw(object)),
            loader,
            name,
            version,
            location,
            is_open,
            ..Module::default()
        };
        let mut modules = self.classes.modules.borrow_mut();
        modules.named.insert(id, module);
        modules.made += 1;
        drop(modules);
        self.set(object, "<id>", &id)?;
        if let Some(loader) = loader_object {
            self.set(object, "<next>", &self.get::<Option<Obj>>(loader, "<modules>")?)?;
            self.set(loader, "<modules>", &object)?;
        }
        let earlier = if id == JAVA_BASE { self.all_classes() } else { Vec::new() };
        earlier.into_iter().try_for_each(|class| self.scope(|| self.set(self.mirror(class), "module", &object)))
    }

    pub fn add_reads(&self, module: ModuleId, audience: Audience) {
        self.with_module(module, |it| it.reads.insert(audience));
    }

    pub fn add_export(&self, module: ModuleId, package: &str, audience: Audience) {
        self.with_module(module, |it| it.exports.entry(package.replace('.', "/").into()).or_default().insert(audience));
    }

    /// Whether a module reads a class's module, and is exported its package.
    pub(super) fn is_exported(&self, class: ClassRef, reader: ModuleId) -> bool {
        let reads = || {
            class.module == ModuleId::default()
                || self.with_module(reader, |it| includes(&it.reads, class.module)) != Some(false)
        };
        let exports =
            |it: &mut Module| it.is_open || it.exports.get(class.package()).is_some_and(|to| includes(to, reader));
        class.module == reader || (reads() && self.with_module(class.module, exports) != Some(false))
    }

    /// As errors name a loader: `'app'`, or `demo.PluginLoader @1b6d3586`.
    pub fn loader_name(&self, loader: LoaderId) -> String {
        self.loader_object(loader)
            .and_then(|it| self.get(it, "nameAndId").ok())
            .unwrap_or_else(|| "'bootstrap'".to_owned())
    }

    /// As errors say where a class is: `module java.base of loader 'bootstrap'`.
    pub fn whereabouts(&self, class: ClassRef) -> String {
        let module =
            self.module_name(class.module).map_or("unnamed module".to_owned(), |name| format!("module {name}"));
        format!("{module} of loader {}", self.loader_name(class.loader))
    }
}
