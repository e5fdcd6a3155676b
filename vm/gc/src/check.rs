//! The heap verifier.

use crate::{Heap, Ref, Roots, World, layout};

/// A heap that is not as the collector needs it. This is a fault of the VM's, or a misuse of `Unsafe`.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[expect(missing_docs, reason = "the messages say it")]
pub enum Corruption {
    #[error("the object at {0:#x} has no known class")]
    Header(usize),
    #[error("a root refers to {0:#x}, where no object starts")]
    Root(usize),
    #[error("the slot at {0:#x} refers to {1:#x}, where no object starts")]
    Slot(usize, usize),
    #[error("the old slot at {0:#x} refers to a young object, but is not remembered")]
    Forgotten(usize),
}

impl Heap {
    /// Checks every header, every reference and the remembered set.
    pub fn verify(&self, world: &dyn World) -> Result<(), Corruption> {
        let result = self.mark_all().and_then(|()| self.check_references(world));
        for space in self.occupied_spaces() {
            self.marks.clear(space.start / layout::ALIGNMENT..space.top.get() / layout::ALIGNMENT);
        }
        result
    }

    fn mark_all(&self) -> Result<(), Corruption> {
        let shapes = self.shapes.borrow();
        for space in self.occupied_spaces() {
            let mut address = space.start;
            while address < space.top.get() {
                let object = Ref::at(address);
                let is_in_place = self.read::<u32>(object, layout::STATE) & layout::FORWARDED == 0;
                let shape = shapes.get(self.class_of(object) as usize).filter(|shape| shape.bytes > 0 && is_in_place);
                address += self.size_as(object, shape.ok_or(Corruption::Header(address))?);
                self.marks.insert(object.0 as usize);
            }
        }
        Ok(())
    }

    fn check_references(&self, world: &dyn World) -> Result<(), Corruption> {
        let is_in_a_space =
            |it: Ref| self.occupied_spaces().iter().any(|space| space.occupied().contains(&it.address()));
        let is_sound =
            |object: Ref| object.is_null() || (is_in_a_space(object) && self.marks.contains(object.0 as usize));
        let (shapes, mut fault) = (self.shapes.borrow(), None);
        world.roots(Roots::All, &mut |object| {
            fault = fault.take().or((!is_sound(object)).then_some(Corruption::Root(object.address())));
            object
        });
        for object in self.objects() {
            self.for_each_slot_and_referent(object, &shapes[self.class_of(object) as usize], |slot| {
                let target: Ref = self.memory.read(slot);
                let is_old_to_young = slot < self.young_start && target.address() >= self.young_start;
                if !is_sound(target) {
                    fault.get_or_insert(Corruption::Slot(slot, target.address()));
                } else if is_old_to_young && !self.is_remembered.contains(slot / layout::REFERENCE) {
                    fault.get_or_insert(Corruption::Forgotten(slot));
                }
            });
        }
        fault.map_or(Ok(()), Err)
    }
}
