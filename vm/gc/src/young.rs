//! The young collection: Cheney's copying, into a survivor space and the old generation.

use crate::references::{Discovered, Tracer};
use crate::space::Space;
use crate::{Heap, Ref, Roots, Shape, World, layout};

struct Copier<'a> {
    heap: &'a Heap,
    shapes: &'a [Shape],
    to: &'a Space,
    /// How far the survivor space and the old generation have been scanned.
    scanned: [usize; 2],
    bytes_by_age: [usize; 15],
    discovered: Vec<Discovered>,
}

impl Heap {
    /// Gives the references to queue, and the survivors' bytes by age.
    pub(crate) fn collect_young(&self, world: &dyn World) -> (Vec<Ref>, [usize; 15]) {
        let (shapes, to, old_top) = (self.shapes.borrow(), &self.survivors[1 - self.from.get()], self.old.top.get());
        let mut copier = Copier {
            heap: self,
            shapes: &shapes,
            to,
            scanned: [to.start, old_top],
            bytes_by_age: [0; 15],
            discovered: Vec::new(),
        };
        world.roots(Roots::Young, &mut |object| copier.evacuate(object));
        for slot in self.remembered.take() {
            self.is_remembered.remove(slot / layout::REFERENCE);
            copier.follow(slot);
        }
        copier.finish();
        let pending = self.judge_references(&mut copier);

        self.eden.empty();
        self.survivors[self.from.replace(1 - self.from.get())].empty();
        self.usual_promotion.update(|usual| (3 * usual + self.old.top.get() - old_top) / 4);
        // Objects stay young for as long as that leaves the survivor space half free.
        let totals =
            copier.bytes_by_age.iter().scan(0, |total, bytes| Some(std::mem::replace(total, *total + bytes) + bytes));
        let threshold = totals.take_while(|&total| total <= to.capacity.get() / 2).count() as u32 + 1;
        self.tenuring_threshold.set(threshold.min(self.config.max_tenuring_threshold));
        (pending, copier.bytes_by_age)
    }
}

impl Copier<'_> {
    #[inline]
    fn evacuate(&mut self, object: Ref) -> Ref {
        self.survivor(object).unwrap_or_else(|| self.copy(object))
    }

    fn copy(&mut self, object: Ref) -> Ref {
        let heap = self.heap;
        let (state, bytes) = (
            heap.read::<u32>(object, layout::STATE),
            heap.size_as(object, &self.shapes[heap.class_of(object) as usize]),
        );
        let age = (state & layout::AGE) >> layout::AGE_SHIFT;
        let young =
            (age < heap.tenuring_threshold.get()).then(|| self.to.take(bytes, self.to.capacity.get())).flatten();
        let copy = Ref::at(young.unwrap_or_else(|| heap.old.top.replace(heap.old.top.get() + bytes)));
        heap.relocate(object, copy, bytes);
        if young.is_some() {
            heap.write(copy, layout::STATE, state + (1 << layout::AGE_SHIFT));
            self.bytes_by_age[age as usize] += bytes;
        }
        heap.write(object, layout::STATE, [layout::FORWARDED, copy.0]);
        copy
    }
}

impl Tracer for Copier<'_> {
    #[inline]
    fn survivor(&self, object: Ref) -> Option<Ref> {
        if object.address() < self.heap.young_start || self.to.occupied().contains(&object.address()) {
            return Some(object);
        }
        let [state, copy]: [u32; 2] = self.heap.read(object, layout::STATE);
        (state & layout::FORWARDED != 0).then_some(Ref(copy))
    }

    #[inline]
    fn follow(&mut self, slot: usize) {
        let object: Ref = self.heap.memory.read(slot);
        if object.address() >= self.heap.young_start {
            let copy = self.evacuate(object);
            self.heap.memory.write(slot, copy);
            self.heap.after_write(slot, copy);
        }
    }

    fn finish(&mut self) {
        let (heap, shapes, spaces) = (self.heap, self.shapes, [self.to, &self.heap.old]);
        while let Some(space) = (0..2).find(|&space| self.scanned[space] < spaces[space].top.get()) {
            let object = Ref::at(self.scanned[space]);
            let shape = &shapes[heap.class_of(object) as usize];
            self.scanned[space] += heap.size_as(object, shape);
            heap.trace(object, shape, false, self);
        }
    }

    fn discovered(&mut self) -> &mut Vec<Discovered> {
        &mut self.discovered
    }
}
