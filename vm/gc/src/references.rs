//! Soft, weak, final and phantom references, for both kinds of collection.

use crate::{Heap, Ref, Shape, Strength};

/// A `Reference` whose referent was not followed.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Discovered {
    reference: Ref,
    strength: Strength,
    slot: usize,
}

pub(crate) trait Tracer {
    /// Where an object is now, if it has been found alive.
    fn survivor(&self, object: Ref) -> Option<Ref>;
    /// Keeps the object in a slot alive, and updates the slot.
    fn follow(&mut self, slot: usize);
    /// Goes on until all that is reachable is alive.
    fn finish(&mut self);
    /// The references that have been met and not judged yet.
    fn discovered(&mut self) -> &mut Vec<Discovered>;
}

impl Heap {
    /// Follows all of an object's references, but for a referent that is to be judged later.
    #[inline]
    pub(crate) fn trace(&self, object: Ref, shape: &Shape, clears_soft: bool, tracer: &mut impl Tracer) {
        self.for_each_slot(object, shape, |slot| tracer.follow(slot));
        let Some((strength, offset)) = shape.referent else { return };
        let slot = object.address() + offset as usize;
        match strength {
            Strength::Soft if !clears_soft => tracer.follow(slot),
            Strength::Final(next) if !self.read::<Ref>(object, next as usize).is_null() => tracer.follow(slot),
            _ if self.memory.read::<Ref>(slot).is_null() => {}
            _ => tracer.discovered().push(Discovered { reference: object, strength, slot }),
        }
    }

    /// Clears the references whose referents are dead, and revives what is to be finalized. Gives those references.
    pub(crate) fn judge_references(&self, tracer: &mut impl Tracer) -> Vec<Ref> {
        let mut pending = Vec::new();
        let mut judge = |tracer: &mut dyn Tracer, is_due: fn(Strength) -> bool| {
            let due: Vec<_> = tracer.discovered().extract_if(.., |it| is_due(it.strength)).collect();
            // All are judged before any is revived: two objects that refer to each other are both finalized.
            let (dead, alive): (Vec<_>, Vec<_>) =
                due.into_iter().partition(|it| tracer.survivor(self.memory.read(it.slot)).is_none());
            alive.into_iter().for_each(|it| tracer.follow(it.slot));
            for Discovered { reference, strength, slot } in dead {
                pending.push(reference);
                if let Strength::Final(next) = strength {
                    self.write_reference(reference, next as usize, reference);
                    tracer.follow(slot);
                } else {
                    self.memory.write(slot, Ref::NULL);
                }
            }
            tracer.finish();
        };
        judge(tracer, |strength| matches!(strength, Strength::Soft | Strength::Weak));
        while tracer.discovered().iter().any(|it| matches!(it.strength, Strength::Final(_))) {
            judge(tracer, |strength| matches!(strength, Strength::Final(_)));
        }
        judge(tracer, |_| true);
        pending
    }
}
