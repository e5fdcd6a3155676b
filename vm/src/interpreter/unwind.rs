//! Finds the handler for an exception.

use super::op::{Compiled, R};
use super::stack::{Frame, Pc};
use crate::class::MethodRef;
use crate::throw::{Result, Throw};
use crate::value::Obj;
use crate::vm::Vm;

impl Vm {
    /// Pops frames until one handles the exception. Fails if a call from Rust code comes first.
    #[cold]
    pub(super) fn unwind(&self, throw: Throw) -> Result<()> {
        // A loop can be made of nothing but a handler.
        if self.fuel.replace(self.fuel.get() - 1) < 0 && matches!(throw, Throw::Pending) {
            self.end_turn();
        }
        let (mut exception, stack) = (self.catch(throw), &self.thread().stack);
        while let Some(method) = stack.top().method() {
            let frame = stack.top();
            if let Some((compiled, index)) = frame.position().filter(|(compiled, index)| *index >= compiled.body_start)
            {
                if let Some(handler) = self.find_handler(frame, method, (compiled, index), &mut exception) {
                    frame.set(compiled.lock + 1, self.raw(exception).0.into());
                    frame.go_to(Pc::at(&compiled.ops, handler));
                    return Ok(());
                }
                if method.is(heapglass_classfile::flags::SYNCHRONIZED) {
                    // If the method gave its own lock up, there is nothing left to do.
                    let _ = self.monitor_exit(frame.object(compiled.lock));
                }
            }
            stack.pop();
        }
        Err(self.throw(exception))
    }

    /// If a handler's class cannot be loaded, the error of that goes on in the exception's place.
    fn find_handler(
        &self,
        frame: Frame<'_>,
        method: MethodRef,
        (compiled, index): (&Compiled, usize),
        exception: &mut Obj,
    ) -> Option<usize> {
        for &(_, handler, class) in compiled.handlers.iter().filter(|(range, ..)| range.contains(&index)) {
            // Loading may collect, and a callee has left anything in what the map takes for its arguments.
            (compiled.lock + 1..method.frame_slots as R).for_each(|slot| frame.set(slot, 0));
            match (class != 0).then(|| self.resolve_class(method.class, class)).transpose() {
                Ok(class) if class.is_none_or(|class| self.class_of(*exception).is_subtype_of(class)) => {
                    return Some(handler);
                }
                Ok(_) => {}
                Err(failure) => *exception = self.catch(failure),
            }
        }
        None
    }
}
