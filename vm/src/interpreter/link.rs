//! Replaces an unlinked operation, when it is first run, with one that has its class, offset or method at hand.

use std::cell::Cell;

use heapglass_classfile::{Constant, Type, descriptor, flags};
use heapglass_gc::layout::REFERENCE;

use super::op::{Forward, Link, Op, R};
use crate::class::{ClassRef, FieldRef, Kind, MethodRef, State};
use crate::meta::Meta;
use crate::throw::{ILLEGAL_ACCESS, INCOMPATIBLE, Result, Throwable};
use crate::value::Value;
use crate::vm::Vm;

impl Vm {
    pub(super) fn link_op(
        &self,
        op: &Cell<Op>,
        method: MethodRef,
        link: Link,
        [first, second]: [R; 2],
        index: u16,
    ) -> Result<()> {
        let (from, class) = (method.class, || self.resolve_class(method.class, index));
        let new_array = |class: ClassRef| match class.kind {
            Kind::Array(element, _) => Op::NewArray(first, second, element.bytes(REFERENCE) as u16, class.id),
            _ => unreachable!("it is an array class"),
        };
        let (linked, to_initialize) = match link {
            Link::Constant => (self.link_constant(from, first, index)?, None),
            Link::GetStatic | Link::PutStatic | Link::Get | Link::Put => {
                let field = self.field_for(method, link, index)?;
                self.note_use(field, true);
                (access(link, field, first, second), field.is_static().then_some(field.class))
            }
            Link::Dynamic => (Op::CallSite(first, second, self.link_call_site(from, index)?), None),
            Link::Virtual | Link::Special | Link::Static | Link::Interface => {
                self.link_call(from, link, [first, second], index)?
            }
            Link::New => match class()? {
                class if class.is(flags::ABSTRACT | flags::INTERFACE) => {
                    return Err(Throwable("java/lang/InstantiationError").with(class.java_name()));
                }
                class if class.is_finalizable.get() => (Op::NewFinalizable(first, class), Some(class)),
                class => (Op::New(first, class.id, class.layout.bytes()), Some(class)),
            },
            Link::NewArray => (new_array(self.array_class(class()?)?), None),
            Link::NewPrimitiveArray => (
                new_array(
                    self.array_class(self.primitive(Type::PRIMITIVES.into_iter().find(|&ty| ty as u16 == index))?)?,
                ),
                None,
            ),
            Link::NewArrays => (Op::NewArrays(first, second, class()?), None),
            // Null passes without the class being resolved, so it need not exist.
            Link::CheckCast | Link::InstanceOf if self.thread().stack.top().object(second).is_null() => {
                self.thread().stack.top().set(first, 0);
                self.thread().stack.top().advance();
                return Ok(());
            }
            Link::CheckCast => class().map(|class| (Op::CheckCast(second, class.id, class), None))?,
            Link::InstanceOf => (Op::InstanceOf(first, second, class()?), None),
        };
        to_initialize.map_or(Ok(()), |class| self.initialize(class))?;
        let is_guests_static =
            matches!(link, Link::GetStatic | Link::PutStatic) && to_initialize.is_some_and(|it| self.is_guest(it));
        match op.get() {
            Op::Unlinked(..)
                if !is_guests_static && to_initialize.is_none_or(|class| class.state.get() == State::Initialized) =>
            {
                op.set(linked);
            }
            Op::Unlinked(..) => self.dispatch.link_provisionally(op, linked),
            // Another thread was quicker.
            _ => {}
        }
        Ok(())
    }

    fn link_constant(&self, from: ClassRef, to: R, index: u16) -> Result<Op> {
        let pool = &from.file.pool;
        Ok(match pool.get(index) {
            Constant::Class(_) => Op::Mirror(to, self.resolve_class(from, index)?),
            Constant::Dynamic(..) if descriptor::class_name(pool.member(index)?.descriptor).is_none() => {
                let Value::Object(boxed) = self.constant(from, index)? else {
                    unreachable!("a dynamic constant is an object")
                };
                Op::Const(to, self.to_slot(self.unbox_as(boxed, descriptor::type_of(pool.member(index)?.descriptor))?))
            }
            _ => Op::GetStatic(to, Meta::of(&self.resolve_object(from, index)?.object)),
        })
    }

    fn field_for(&self, method: MethodRef, link: Link, index: u16) -> Result<FieldRef> {
        let (from, field) = (method.class, self.resolve_field(method.class, index)?);
        let name = || format!("{}.{}", field.class.java_name(), field.name);
        if field.is_static() != matches!(link, Link::GetStatic | Link::PutStatic) {
            return Err(INCOMPATIBLE.with(format!(
                "Expected {}static field {}",
                if field.is_static() { "non-" } else { "" },
                name()
            )));
        }
        let initializer = if field.is_static() { "<clinit>" } else { "<init>" };
        let may_set_final = from == field.class && (from.file.version < 53 || &*method.name == initializer);
        if matches!(link, Link::Put | Link::PutStatic) && field.is(flags::FINAL) && !may_set_final {
            return Err(ILLEGAL_ACCESS.with(format!(
                "Update to final field {} attempted from {}",
                name(),
                method.quoted()
            )));
        }
        Ok(field)
    }

    fn link_call(
        &self,
        from: ClassRef,
        link: Link,
        [start, end]: [R; 2],
        index: u16,
    ) -> Result<(Op, Option<ClassRef>)> {
        let (named, method) = self.resolve_method(from, index)?;
        if method.is_static() != (link == Link::Static) {
            return Err(INCOMPATIBLE.with(format!(
                "Expected {} method {}",
                if method.is_static() { "instance not static" } else { "static" },
                method.quoted()
            )));
        }
        if method.class.has_polymorphic_methods() && method.is(flags::NATIVE) {
            let descriptor = from.file.pool.member(index)?.descriptor;
            let op = match Forward::named(&method.name) {
                Some(forward) => Op::CallStatic(start, self.polymorphic_method(forward, &method.name, descriptor)?),
                None => Op::CallSite(start, end, self.link_handle_call(from, method, descriptor)?),
            };
            return Ok((op, None));
        }
        let target = match link {
            Link::Static => return Ok((Op::CallStatic(start, method), Some(method.class))),
            Link::Special if method.is_constructor() => method,
            Link::Special => {
                // `super.run()` starts at the caller's own superclass, whichever ancestor the compiler named.
                let first = from
                    .superclass()
                    .filter(|it| !named.is_interface() && named != from && it.is_subtype_of(named))
                    .unwrap_or(named);
                let declared = first
                    .lineage()
                    .find_map(|it| it.method(&method.name, &method.descriptor).filter(|it| !it.is_static()));
                declared.map_or_else(|| first.default_method(method), Ok)?
            }
            _ if method.is_never_overridden() && !method.class.is_interface() => method,
            _ => return Ok((Op::CallVirtual(start, method.serial, method), None)),
        };
        Ok((
            inlined(target, start).filter(|_| !self.is_guest(target.class)).unwrap_or(Op::CallDirect(start, target)),
            None,
        ))
    }
}

/// A method that only returns one of its own class's fields needs no frame.
fn inlined(method: MethodRef, start: R) -> Option<Op> {
    const ALOAD_0: u8 = 42;
    const GETFIELD: u8 = 180;
    let &[ALOAD_0, GETFIELD, high, low, 172..=176] = &*method.code.as_ref()?.bytes else { return None };
    let (pool, is_verified) = (&method.class.file.pool, method.class.state.get() != State::Loaded);
    let member = pool
        .member(u16::from_be_bytes([high, low]))
        .ok()
        .filter(|it| pool.class(it.class) == Ok(&method.class.file.name))?;
    let field = method.class.field(member.name).filter(|it| it.descriptor == *member.descriptor && !it.is_static())?;
    (is_verified && !method.is(flags::SYNCHRONIZED)).then(|| access(Link::Get, field, start, start))
}

fn access(link: Link, field: FieldRef, value: R, object: R) -> Op {
    let op = match (link, field.ty) {
        (Link::GetStatic, _) => return Op::GetStatic(value, Meta::of(field.cell())),
        (Link::PutStatic, _) => return Op::PutStatic(value, Meta::of(field.cell())),
        (Link::Get, Type::Boolean | Type::Byte) => Op::GetByte,
        (Link::Get, Type::Char) => Op::GetChar,
        (Link::Get, Type::Short) => Op::GetShort,
        (Link::Get, Type::Long | Type::Double) => Op::Get64,
        (Link::Get, _) => Op::Get32,
        (_, Type::Boolean | Type::Byte) => Op::Put8,
        (_, Type::Char | Type::Short) => Op::Put16,
        (_, Type::Int | Type::Float) => Op::Put32,
        (_, Type::Long | Type::Double) => Op::Put64,
        (_, Type::Object) => Op::PutObject,
    };
    op(value, object, field.offset)
}

impl Forward {
    /// What a polymorphic method of this name does, if the VM runs it itself.
    pub fn named(name: &str) -> Option<Self> {
        match name {
            "invokeBasic" => Some(Self::Basic),
            "linkToStatic" | "linkToSpecial" => Some(Self::Direct),
            "linkToVirtual" | "linkToInterface" => Some(Self::Virtual),
            _ => None,
        }
    }
}
