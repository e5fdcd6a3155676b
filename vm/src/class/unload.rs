//! What classes, loaders and modules hold in the heap, and their end when that is dead.

use heapglass_classfile::Type;
use heapglass_gc::{Ref, Visitor};

use super::ClassRef;
use crate::meta::Owned;
use crate::vm::Vm;

impl ClassRef {
    /// Visits its static references, and the objects that its constants have resolved to.
    pub fn visit_statics(self, visit: Visitor<'_>) {
        let mut update = |cell: &std::cell::Cell<u64>| cell.set(visit(Ref(cell.get() as u32)).0.into());
        self.fields()
            .iter()
            .filter(|it| it.ty == Type::Object && it.is_static())
            .for_each(|field| update(field.cell()));
        self.pins.borrow().iter().for_each(|pin| update(&pin.share().object));
    }

    /// The objects that its constants have resolved to.
    pub fn pinned(self) -> Vec<Ref> {
        self.pins.borrow().iter().map(|pin| Ref(pin.share().object.get() as u32)).collect()
    }

    /// The classes that must stay loaded for as long as it does.
    pub fn needed_classes(self) -> Vec<Self> {
        let near = [self.superclass(), self.array.get(), self.nest_host.get()].into_iter().flatten();
        near.chain(self.interfaces.iter().copied()).chain(self.dependencies.borrow().iter().copied()).collect()
    }
}

impl Vm {
    /// Visits the mirrors of the classes that never unload, and the boot loader's modules.
    pub fn visit_permanent_classes(&self, visit: Visitor<'_>) {
        self.all_classes()
            .into_iter()
            .filter(|class| class.is_permanent)
            .for_each(|class| class.mirror.update(&mut *visit));
        let modules = self.classes.modules.borrow();
        let boot = modules.named.values().filter(|module| module.loader.is_boot()).map(|module| &module.object);
        boot.chain([&modules.boot_unnamed]).for_each(|module| module.update(&mut *visit));
    }

    /// Visits all else that classes, loaders and modules refer to.
    pub fn visit_class_data(&self, visit: Visitor<'_>) {
        for class in self.classes.table.borrow().iter().flatten().map(Owned::share) {
            class.visit_statics(visit);
            if !class.is_permanent {
                class.mirror.update(&mut *visit);
            }
        }
        self.classes.loaders.borrow().values().for_each(|loader| loader.object.update(&mut *visit));
        let modules = self.classes.modules.borrow();
        modules
            .named
            .values()
            .filter(|module| !module.loader.is_boot())
            .for_each(|module| module.object.update(&mut *visit));
    }

    pub fn unload_dead(&self, is_live: &dyn Fn(Ref) -> bool) {
        let stays = |class: ClassRef| class.is_permanent || is_live(class.mirror.get());
        let mut loaders = self.classes.loaders.borrow_mut();
        loaders.retain(|id, loader| id.is_boot() || is_live(loader.object.get()));
        self.classes.modules.borrow_mut().named.retain(|_, module| loaders.contains_key(&module.loader));
        self.classes.constraints.borrow_mut().retain_loaders(|loader| loaders.contains_key(loader));
        let dead: Vec<_> = self.all_classes().into_iter().filter(|&class| !stays(class)).collect();
        if dead.is_empty() {
            return;
        }
        loaders.values_mut().for_each(|loader| loader.classes.retain(|_, class| stays(*class)));
        self.dispatch.withdraw_provisional();
        self.memory.sites.forget_fingerprints();
        dead.iter().for_each(|&class| self.log_unloading(class));
        for class in dead {
            self.memory.metaspace.update(|used| used - class.metaspace_bytes);
            self.classes.unloaded.update(|count| count + 1);
            self.heap.remove_shape(class.id);
            let id = class.id as usize;
            self.classes.table.borrow_mut()[id] = None;
        }
    }
}
