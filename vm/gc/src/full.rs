//! The full collection: mark, choose new addresses, update references, and slide objects down in their order.

use crate::references::{Discovered, Tracer};
use crate::{Heap, Ref, Roots, Shape, World, layout};

struct Marker<'a> {
    heap: &'a Heap,
    shapes: &'a [Shape],
    world: &'a dyn World,
    clears_soft: bool,
    work: Vec<Ref>,
    /// By class, whether an instance has been met.
    has_instances: Vec<bool>,
    discovered: Vec<Discovered>,
}

impl Heap {
    /// Gives the references to queue.
    pub(crate) fn collect_full(&self, clears_soft: bool, world: &dyn World) -> Vec<Ref> {
        let mut pending = self.mark(clears_soft, world);
        world.sweep(&|object| self.is_marked(object));
        self.remembered.take().into_iter().for_each(|slot| self.is_remembered.remove(slot / layout::REFERENCE));

        let shapes = self.shapes.borrow();
        let ranges =
            self.occupied_spaces().map(|space| space.start / layout::ALIGNMENT..space.top.get() / layout::ALIGNMENT);
        let live = |space: usize| {
            let objects = self.marks.within(ranges[space].clone()).map(|number| Ref(number as u32));
            objects.map(|object| (object, &shapes[self.class_of(object) as usize]))
        };
        // The new address takes the place of the hash, and the few hashes that there are wait here.
        let mut hashes = Vec::new();
        self.occupied_spaces().into_iter().for_each(crate::space::Space::empty);
        for space in 0..3 {
            for (object, shape) in live(space) {
                let (moved, hash) =
                    (self.place(self.size_as(object, shape), space), self.read::<u32>(object, layout::HASH));
                hashes.extend((hash != 0).then_some((moved, hash)));
                self.write(object, layout::HASH, moved);
            }
        }

        let moved = |object: Ref| if object.is_null() { object } else { self.read(object, layout::HASH) };
        world.roots(Roots::All, &mut |object| moved(object));
        pending.iter_mut().for_each(|reference| *reference = moved(*reference));
        for (object, shape) in (0..3).flat_map(live) {
            let start = moved(object).address();
            self.for_each_slot_and_referent(object, shape, |slot| {
                let target = moved(self.memory.read(slot));
                self.memory.write(slot, target);
                self.after_write(start + (slot - object.address()), target);
            });
        }
        for (object, shape) in (0..3).flat_map(live) {
            let destination = moved(object);
            self.write(object, layout::HASH, 0u32);
            if destination != object {
                self.relocate(object, destination, self.size_as(object, shape));
            }
        }
        hashes.into_iter().for_each(|(object, hash)| self.write(object, layout::HASH, hash));
        ranges.into_iter().for_each(|range| self.marks.clear(range));
        pending
    }

    /// The lowest place that has room, which is at worst the object's own space.
    #[inline]
    fn place(&self, bytes: usize, own_space: usize) -> Ref {
        let spaces = self.occupied_spaces();
        let eden = || self.eden.take(bytes, self.eden.capacity.get());
        let lower = self.old.take(bytes, self.old.max_capacity).or_else(|| (own_space > 0).then(eden).flatten());
        Ref::at(lower.unwrap_or_else(|| spaces[own_space].top.replace(spaces[own_space].top.get() + bytes)))
    }

    fn is_marked(&self, object: Ref) -> bool {
        self.marks.contains(object.0 as usize)
    }

    fn mark(&self, clears_soft: bool, world: &dyn World) -> Vec<Ref> {
        let shapes = self.shapes.borrow();
        let has_instances = vec![false; shapes.len()];
        let mut marker = Marker {
            heap: self,
            shapes: &shapes,
            world,
            clears_soft,
            work: Vec::new(),
            has_instances,
            discovered: Vec::new(),
        };
        world.roots(Roots::Strong, &mut |object| marker.mark(object));
        marker.finish();
        self.judge_references(&mut marker)
    }
}

impl Marker<'_> {
    #[inline]
    fn mark(&mut self, object: Ref) -> Ref {
        if !object.is_null() && self.heap.marks.insert(object.0 as usize) {
            self.work.push(object);
        }
        object
    }
}

impl Tracer for Marker<'_> {
    fn survivor(&self, object: Ref) -> Option<Ref> {
        self.heap.is_marked(object).then_some(object)
    }

    #[inline]
    fn follow(&mut self, slot: usize) {
        self.mark(self.heap.memory.read(slot));
    }

    fn finish(&mut self) {
        let (heap, shapes, world) = (self.heap, self.shapes, self.world);
        while let Some(object) = self.work.pop() {
            let class = heap.class_of(object);
            if !std::mem::replace(&mut self.has_instances[class as usize], true) {
                self.mark(world.mirror(class));
            }
            if shapes[class as usize].is_mirror {
                world.held_by_mirror(object, &mut |held| self.mark(held));
            }
            heap.trace(object, &shapes[class as usize], self.clears_soft, self);
        }
    }

    fn discovered(&mut self) -> &mut Vec<Discovered> {
        &mut self.discovered
    }
}
