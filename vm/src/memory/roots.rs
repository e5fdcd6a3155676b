//! The VM as the collector sees it.

use heapglass_gc::{Collection, Generation, Ref, Roots, Visitor, World};

use crate::threads::Thread;
use crate::vm::Vm;

/// What keeps an object alive by itself.
#[derive(Clone, Copy)]
pub(super) enum Holder<'a> {
    /// The object is this thread's own.
    Thread(&'a Thread),
    /// It is in this thread's frame of this depth, or else held by the VM's code on that thread.
    Stack(&'a Thread, Option<usize>),
    /// It is a class that never unloads, or one of the boot loader's modules.
    BootLoader,
    Vm,
}

impl Vm {
    /// The one list of strong roots, for the collector, the verifier and dumps.
    pub(super) fn visit_strong_roots(&self, visit: &mut dyn FnMut(Holder<'_>, Ref) -> Ref) {
        for thread in self.threads() {
            thread.object.update(|object| visit(Holder::Thread(&thread), object));
            thread.stack.visit_references(&mut |depth, object| visit(Holder::Stack(&thread, Some(depth)), object));
            let handles = if thread.id == self.thread().id { &self.handles } else { &thread.handles };
            let mut held = |object| visit(Holder::Stack(&thread, None), object);
            handles.borrow_mut().iter_mut().for_each(|object| *object = held(*object));
            thread.pending.update(&mut held);
            thread.monitor.update(&mut held);
            // A class must outlive its code. Its mirror's place is updated later, with the class's other data.
            thread
                .stack
                .frames()
                .filter(|(method, _)| !method.class.is_permanent)
                .for_each(|(method, _)| _ = held(method.class.mirror.get()));
        }
        self.visit_permanent_classes(&mut |object| visit(Holder::BootLoader, object));
        for root in [&self.memory.pending, &self.memory.last_resort].into_iter().chain(&self.natives.objects) {
            root.update(|object| visit(Holder::Vm, object));
        }
    }
}

impl World for Vm {
    fn roots(&self, which: Roots, visit: Visitor<'_>) {
        self.visit_strong_roots(&mut |_, object| visit(object));
        if which != Roots::Strong {
            self.visit_class_data(visit);
            self.memory.strings.borrow_mut().visit(which, |string| self.heap.is_old(string), visit);
        }
    }

    fn held_by_mirror(&self, mirror: Ref, visit: Visitor<'_>) {
        // One that is still being made stands for `Object`, whose id is 0.
        let class = self.mirrored(mirror);
        class.visit_statics(visit);
        class.needed_classes().into_iter().for_each(|needed| _ = visit(needed.mirror.get()));
    }

    fn mirror(&self, class: u32) -> Ref {
        self.class_with_id(class).mirror.get()
    }

    fn sweep(&self, is_live: &dyn Fn(Ref) -> bool) {
        self.memory.metaspace_before.set(self.memory.metaspace.get());
        self.memory.strings.borrow_mut().sweep(is_live);
        self.unload_dead(is_live);
    }

    fn collected(&self, collection: &Collection) {
        let (memory, Collection { generation, before, duration, pending, .. }) = (&self.memory, collection);
        if *generation == Generation::Young {
            memory.metaspace_before.set(memory.metaspace.get());
        }
        memory.last_collected.set(Some(*generation));
        self.queue_references(pending);
        self.log_collection(collection);
        let used = [before.eden.used, before.from.used, before.old.used, memory.metaspace_before.get()];
        memory.peaks.update(|peaks| std::array::from_fn(|pool| peaks[pool].max(used[pool])));
        let (count, total, last) = &mut memory.totals.borrow_mut()[*generation as usize];
        (*count, *total, *last) = (*count + 1, *total + *duration, Some(collection.clone()));
        if let Some(Err(corruption)) = self.options.heap.poisons.then(|| self.heap.verify(self)) {
            self.halt(Err(corruption.into()));
        }
    }
}
