//! The operations, and the cases of operations, that the fast loop stops at.

use heapglass_gc::Ref;
use heapglass_gc::layout::{STATE, UNREGISTERED};

use super::dispatch::Stub;
use super::op::{Forward, Op, R};
use super::stack::Frame;
use super::translate::translate;
use crate::class::{ClassRef, MethodRef};
use crate::jdk17;
use crate::throw::{
    self, ABSTRACT_METHOD, ARITHMETIC, ARRAY_INDEX, ARRAY_STORE, CLASS_CAST, NULL_POINTER, Result, Throw,
};
use crate::value::{FromJava, Obj};
use crate::vm::Vm;

/// What a native method costs of a thread's turn.
const NATIVE_FUEL: i32 = 8;

impl Vm {
    /// Does the operation that a frame is at, or clears the way for the fast loop to try it again.
    #[inline]
    pub(super) fn step_slowly(&self, frame: Frame<'_>, method: MethodRef) -> Result<()> {
        let object = |slot: R| Obj::from_slot(self, frame.get(slot));
        let made = |to: R, new: Obj| frame.set(to, self.raw(new).0.into());
        match frame.op().get() {
            Op::Native => {
                let result = method.native.get().expect("it was bound when it was prepared")(self, frame)?;
                frame.set(0, self.to_slot(result));
                self.fuel.update(|fuel| fuel - NATIVE_FUEL);
            }
            Op::Forward(kind, last) => return self.forward(frame, kind, last.into()),
            Op::Prepare => return self.prepare(method).map(|()| frame.restart_as(method)),
            Op::Unlinked(link, first, second, index) => {
                return self.link_op(frame.op(), method, link, [first, second], index);
            }

            Op::New(to, class, _) => made(to, self.new_object(self.class_with_id(class))?),
            Op::NewFinalizable(to, class) => {
                made(to, self.new_object(class)?);
                self.heap.write(frame.object(to), STATE, UNREGISTERED);
            }
            Op::NewArray(to, length, _, class) => {
                made(to, self.new_arrays(self.class_with_id(class), &[frame.get(length) as i32])?);
            }
            Op::NewArrays(start, count, class) => {
                made(
                    start,
                    self.new_arrays(
                        class,
                        &(start..start + count).map(|slot| frame.get(slot) as i32).collect::<Vec<_>>(),
                    )?,
                );
            }
            Op::Construct(new) => {
                let new = object(new)?;
                self.heap.write(self.raw(new), STATE, self.heap.read::<u32>(self.raw(new), STATE) & !UNREGISTERED);
                self.register_finalizer(new)?;
            }
            Op::MonitorEnter(lock) => self.monitor_enter(object(lock)?),
            Op::MonitorExit(lock) => self.monitor_exit(self.raw(object(lock)?))?,

            Op::Poll | Op::Loop(_) | Op::CountAndLoop(..) => {
                self.end_turn();
                return Ok(());
            }
            Op::CallStatic(..) | Op::CallSite(..) => return self.before_call(),
            Op::CallDirect(start, _) => return object(start).and_then(|_| self.before_call()),
            Op::CallVirtual(start, serial, called) => {
                let class = self.class_of(object(start)?);
                if self.dispatch.cached(class.id, serial).is_some() {
                    return self.before_call();
                }
                return self.select(class, called).map(|selected| self.dispatch.cache(class.id, serial, selected));
            }
            Op::Throw(exception) => return Err(self.throw(object(exception)?)),
            Op::Abstract => return Err(ABSTRACT_METHOD.with(method.quoted())),
            op => return Err(self.failure(op, frame)),
        }
        frame.advance();
        Ok(())
    }

    /// A call that is ready to go stops only for want of fuel or of stack.
    fn before_call(&self) -> Result<()> {
        if self.fuel.get() < 0 {
            self.end_turn();
            Ok(())
        } else {
            Err(throw::STACK_OVERFLOW.bare())
        }
    }

    fn prepare(&self, method: MethodRef) -> Result<()> {
        let entry = match (jdk17::bind(self, method), &method.code) {
            (Some(native), _) => {
                method.native.get_or_init(|| native);
                self.dispatch.stub(Stub::Native)
            }
            (None, Some(code)) => {
                let compiled = Box::new(translate(method, code)?);
                super::Pc::at(&method.compiled.get_or_init(|| compiled).ops, 0)
            }
            (None, None) => return Err(throw::UNSATISFIED_LINK.with(method.quoted())),
        };
        method.entry.set(entry);
        Ok(())
    }

    #[inline]
    fn forward(&self, frame: Frame<'_>, kind: Forward, last: R) -> Result<()> {
        let receiver = || Some(frame.object(0)).filter(|it| !it.is_null()).ok_or_else(|| NULL_POINTER.bare());
        let target = match kind {
            Forward::Basic => self.handle_entry(receiver()?)?,
            Forward::Direct => self
                .member_method(frame.object(last))
                .and_then(|it| if it.is_static() { Ok(it) } else { receiver().map(|_| it) })?,
            Forward::Virtual => self.select(self.class_at(receiver()?), self.member_method(frame.object(last))?)?,
        };
        if self.thread().stack.has_room(0, target) {
            frame.restart_as(target);
            Ok(())
        } else {
            Err(throw::STACK_OVERFLOW.bare())
        }
    }

    /// Whether an object may be stored in an array.
    #[inline(never)]
    pub fn may_hold(&self, array: Ref, object: Ref) -> bool {
        self.class_at(array).component().is_some_and(|component| self.class_at(object).is_subtype_of(component))
    }

    /// The exception of an operation that has no slow way to succeed.
    #[cold]
    fn failure(&self, op: Op, frame: Frame<'_>) -> Throw {
        match op {
            Op::DivInt(..) | Op::RemInt(..) | Op::DivLong(..) | Op::RemLong(..) => ARITHMETIC.with("/ by zero"),
            Op::CheckCast(object, _, class) => self.cast_failure(self.class_at(frame.object(object)), class),
            Op::LoadByte(value, array, index)
            | Op::LoadChar(value, array, index)
            | Op::LoadShort(value, array, index)
            | Op::Load32(value, array, index)
            | Op::Load64(value, array, index)
            | Op::Store8(value, array, index)
            | Op::Store16(value, array, index)
            | Op::Store32(value, array, index)
            | Op::Store64(value, array, index)
            | Op::StoreObject(value, array, index)
                if !frame.object(array).is_null() =>
            {
                let (index, length) = (frame.get(index) as i32, self.heap.length(frame.object(array)));
                if (index as usize) < length {
                    ARRAY_STORE.with(self.class_at(frame.object(value)).java_name())
                } else {
                    ARRAY_INDEX.with(format!("Index {index} out of bounds for length {length}"))
                }
            }
            _ => NULL_POINTER.bare(),
        }
    }

    fn cast_failure(&self, class: ClassRef, wanted: ClassRef) -> Throw {
        let ([from, to], [here, there]) =
            ([class, wanted].map(|it| it.java_name()), [class, wanted].map(|it| self.whereabouts(it)));
        let places = if class.module == wanted.module {
            format!("{from} and {to} are in {here}")
        } else {
            format!("{from} is in {here}; {to} is in {there}")
        };
        CLASS_CAST.with(format!("class {from} cannot be cast to class {to} ({places})"))
    }
}
