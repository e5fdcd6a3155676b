//! What each instruction needs of a frame, and does to it.

use super::types::{OBJECT, THROWABLE, component};
use super::{Flow, Frame, Slot};
use crate::{
    Call, Comparison, Constant, Error, FieldAccess, Instruction, MemberRef, Result, Slots, Type, descriptor, require,
};

const BAD_OPERAND: &str = "Bad type on operand stack";

impl Flow<'_> {
    /// Turns the frame before an instruction into the one after it.
    pub fn step(&mut self, index: usize, frame: &mut Frame) -> Result<()> {
        use Instruction as I;
        let pool = &self.class.pool;
        let result = match self.body.instructions[index] {
            I::Nop | I::Goto(_) | I::Jsr(_) | I::Ret(_) => None,
            I::Push(Type::Object, _) => Some(self.types.known(Slot::Null)),
            I::Push(ty, _) => Some(Slot::of(ty)),
            I::Constant(index, slots) => Some(self.constant(index, slots)?),
            I::Load(ty, local) => Some(load(frame, ty, local)?),
            I::Store(ty, local) => {
                self.pop_any(frame, ty).and_then(|value| store(frame, value, local)).map(|()| None)?
            }
            I::Increment(local, _) => load(frame, Type::Int, local).map(|_| None)?,
            I::ArrayLoad(ty) => Some(self.pop(frame, Slot::Int).and_then(|_| self.pop_array(frame, Some(ty)))?),
            I::ArrayStore(ty) => {
                self.pop(frame, Slot::of(ty)).and_then(|_| self.pop(frame, Slot::Int))?;
                self.pop_array(frame, Some(ty)).map(|_| None)?
            }
            I::Pop(slots) => boundary(frame, slots).map(|start| frame.stack.truncate(start)).map(|()| None)?,
            I::Dup { slots, under } => {
                let (copied, start) =
                    (frame.stack[boundary(frame, slots)?..].to_vec(), boundary(frame, slots + under)?);
                frame.stack.splice(start..start, copied);
                None
            }
            I::Swap => boundary(frame, 1)
                .and(boundary(frame, 2))
                .map(|start| frame.stack.swap(start, start + 1))
                .map(|()| None)?,
            I::Binary(ty, operator) => self.operate(frame, &[ty, operator.right(ty)], Some(ty))?,
            I::Negate(ty) => self.operate(frame, &[ty], Some(ty))?,
            I::Convert(from, to) => self.operate(frame, &[from], Some(to))?,
            I::Compare(ty, _) => self.operate(frame, &[ty, ty], Some(Type::Int))?,
            I::If(Comparison::Zero(ty), ..) => self.operate(frame, &[ty], None)?,
            I::If(Comparison::Pair(ty), ..) => self.operate(frame, &[ty, ty], None)?,
            I::Switch(_) => self.operate(frame, &[Type::Int], None)?,
            I::MonitorEnter | I::MonitorExit => self.operate(frame, &[Type::Object], None)?,
            I::Return(ty) => self.leave(frame, ty).map(|()| None)?,
            I::Field(access, index) => self.field(frame, access, index)?,
            I::Invoke(call, index) => self.invoke(frame, call, index)?,
            I::New(class) => {
                require!(!pool.class(class)?.starts_with('['), Verify, "Illegal new instruction");
                // What an earlier round of a loop made here must not pass for this object.
                let new = Slot::Unready(index as u32);
                frame
                    .locals
                    .iter_mut()
                    .chain(&mut frame.stack)
                    .filter(|slot| **slot == new)
                    .for_each(|slot| *slot = Slot::Top);
                Some(self.types.known(new))
            }
            I::NewPrimitiveArray(ty) => Some(self.new_array(frame, &format!("[{}", ty.spelling().1), 1)?),
            I::NewArray(class) => Some(self.new_array(frame, &descriptor::array_of(pool.class(class)?), 1)?),
            I::NewArrays(class, dimensions) => Some(self.new_array(frame, pool.class(class)?, dimensions)?),
            I::ArrayLength => self.pop_array(frame, None).map(|_| Some(Slot::Int))?,
            I::Throw => self.pop(frame, THROWABLE).map(|_| None)?,
            I::CheckCast(class) => {
                self.pop(frame, OBJECT).and(pool.class(class)).map(|name| Some(self.types.class(name)))?
            }
            I::InstanceOf(class) => self.pop(frame, OBJECT).and(pool.class(class)).map(|_| Some(Slot::Int))?,
        };
        result.into_iter().for_each(|slot| slot.push_to(&mut frame.stack));
        require!(frame.stack.len() <= self.code.max_stack.into(), Verify, "Operand stack overflow");
        Ok(())
    }

    fn pop(&self, frame: &mut Frame, wanted: Slot) -> Result<Slot> {
        require!(!wanted.is_wide() || frame.stack.pop() == Some(Slot::Half), Verify, "{BAD_OPERAND}");
        let value = frame.stack.pop().ok_or_else(underflow)?;
        require!(self.types.fits(value, wanted)?, Verify, "{BAD_OPERAND}");
        Ok(value)
    }

    /// As [`pop`](Self::pop), but a reference may be to an object that is not constructed yet.
    fn pop_any(&self, frame: &mut Frame, ty: Type) -> Result<Slot> {
        let reference = frame.stack.pop_if(|top| ty == Type::Object && top.is_reference());
        reference.map_or_else(|| self.pop(frame, Slot::of(ty)), Ok)
    }

    fn operate(&self, frame: &mut Frame, operands: &[Type], result: Option<Type>) -> Result<Option<Slot>> {
        operands.iter().rev().try_for_each(|&ty| self.pop_any(frame, ty).map(drop))?;
        Ok(result.map(Slot::of))
    }

    /// Pops an array of a type, or of any, and gives the type of its elements.
    fn pop_array(&mut self, frame: &mut Frame, ty: Option<Type>) -> Result<Slot> {
        let array = self.pop(frame, OBJECT)?;
        let Some(name) = self.types.name(array) else {
            return Ok(ty.filter(|&ty| ty != Type::Object).map_or(array, Slot::of));
        };
        let element = name
            .strip_prefix('[')
            .and_then(descriptor::type_of)
            .map(|it| if it == Type::Boolean { Type::Byte } else { it });
        require!(element.is_some() && (ty.is_none() || ty == element), Verify, "{BAD_OPERAND}");
        Ok(component(&name).map_or(element.map_or(Slot::Top, Slot::of), |class| self.types.class(class)))
    }

    fn new_array(&mut self, frame: &mut Frame, class: &str, given: u8) -> Result<Slot> {
        let dimensions = class.len() - class.trim_start_matches('[').len();
        require!(
            (1..=dimensions).contains(&given.into()) && dimensions <= descriptor::LIMIT,
            Verify,
            "Illegal dimension in array"
        );
        (0..given).try_for_each(|_| self.pop(frame, Slot::Int).map(drop))?;
        Ok(self.types.class(class))
    }

    fn constant(&mut self, index: u16, slots: u8) -> Result<Slot> {
        let slot = match self.class.pool.get(index) {
            Constant::Integer(_) => Slot::Int,
            Constant::Float(_) => Slot::Float,
            Constant::Long(_) => Slot::Long,
            Constant::Double(_) => Slot::Double,
            Constant::String(_) => self.types.class("java/lang/String"),
            Constant::Class(_) => self.types.class("java/lang/Class"),
            Constant::MethodType(_) => self.types.class("java/lang/invoke/MethodType"),
            Constant::MethodHandle(..) => self.types.class("java/lang/invoke/MethodHandle"),
            Constant::Dynamic(..) => self.types.of_descriptor(self.class.pool.member(index)?.descriptor),
            _ => Slot::Top,
        };
        require!(
            slot != Slot::Top && slot.is_wide() == (slots == 2),
            Verify,
            "Illegal type at constant pool entry {index}"
        );
        Ok(slot)
    }

    fn leave(&mut self, frame: &mut Frame, ty: Option<Type>) -> Result<()> {
        let result = descriptor::result(&self.method.descriptor);
        require!(descriptor::type_of(result).map(Slots::widened) == ty, Verify, "Wrong return type in function");
        require!(!frame.is_this_unready, Verify, "Constructor must call super() or this() before return");
        let wanted = self.types.of_descriptor(result);
        if ty.is_some() { self.pop(frame, wanted).map(drop) } else { Ok(()) }
    }

    fn field(&mut self, frame: &mut Frame, access: FieldAccess, index: u16) -> Result<Option<Slot>> {
        let pool = &self.class.pool;
        require!(matches!(pool.get(index), Constant::Field(..)), Verify, "Illegal type at constant pool entry {index}");
        let field = pool.member(index)?;
        let (ty, class) = (self.types.of_descriptor(field.descriptor), pool.class(field.class)?);
        let is_put = matches!(access, FieldAccess::Put | FieldAccess::PutStatic);
        if is_put {
            self.pop(frame, ty)?;
        }
        // An inner class sets its reference to the outer one before it calls `super()`.
        let is_own = || {
            *class == self.class.name
                && self.types.hierarchy.is_some_and(|it| it.declares_field(field.name, field.descriptor))
        };
        let is_early =
            frame.stack.pop_if(|top| access == FieldAccess::Put && *top == Slot::UnreadyThis && is_own()).is_some();
        if matches!(access, FieldAccess::Get | FieldAccess::Put) && !is_early {
            self.pop_receiver(frame, class, field)?;
        }
        Ok((!is_put).then_some(ty))
    }

    /// A protected member from another package may be used only on one's own kind.
    fn pop_receiver(&mut self, frame: &mut Frame, class: &str, member: MemberRef<'_>) -> Result<()> {
        let (wanted, own) = (self.types.class(class), self.types.class(&self.class.name));
        let receiver = self.pop(frame, wanted)?;
        let is_array_clone =
            &**member.name == "clone" && self.types.name(receiver).is_some_and(|it| it.starts_with('['));
        if receiver != own && !is_array_clone && self.is_protected_elsewhere(class, member) {
            require!(self.types.fits(receiver, own)?, Verify, "Bad access to protected data");
        }
        Ok(())
    }

    fn is_protected_elsewhere(&self, class: &str, member: MemberRef<'_>) -> bool {
        self.types.hierarchy.is_some_and(|it| it.is_protected_elsewhere(class, member.name, member.descriptor))
    }

    fn invoke(&mut self, frame: &mut Frame, call: Call, index: u16) -> Result<Option<Slot>> {
        let pool = &self.class.pool;
        let is_of_kind = match pool.get(index) {
            Constant::Method(..) => matches!(call, Call::Virtual | Call::Special | Call::Static),
            Constant::InterfaceMethod(..) => {
                call == Call::Interface || (matches!(call, Call::Special | Call::Static) && self.class.version >= 52)
            }
            entry => call == Call::Dynamic && matches!(entry, Constant::InvokeDynamic(..)),
        };
        require!(is_of_kind, Verify, "Illegal type at constant pool entry {index}");
        let method = pool.member(index)?;
        let parameters: Vec<_> =
            descriptor::parameters(method.descriptor).map(|it| self.types.of_descriptor(it)).collect();
        parameters.into_iter().rev().try_for_each(|wanted| self.pop(frame, wanted).map(drop))?;
        match (call, &**method.name == "<init>") {
            (Call::Special, true) if !method.is_interface => {
                self.construct(frame, pool.class(method.class)?, method)?;
            }
            (_, true) => return Err(Error::Verify("Illegal call to internal method".to_owned())),
            (Call::Special, _) => {
                let (own, class) = (self.types.class(&self.class.name), pool.class(method.class)?);
                let is_direct = self.class.interfaces.contains(class) || *class == self.class.name;
                let wanted = self.types.class(class);
                require!(
                    is_direct || (!method.is_interface && self.types.fits(own, wanted)?),
                    Verify,
                    "Bad invokespecial instruction"
                );
                self.pop(frame, own)?;
            }
            (Call::Virtual | Call::Interface, _) => self.pop_receiver(frame, pool.class(method.class)?, method)?,
            (Call::Static | Call::Dynamic, _) => {}
        }
        Ok(Some(descriptor::result(method.descriptor)).filter(|&it| it != "V").map(|it| self.types.of_descriptor(it)))
    }

    fn construct(&mut self, frame: &mut Frame, class: &str, constructor: MemberRef<'_>) -> Result<()> {
        let (unready, own) = (self.pop_any(frame, Type::Object)?, self.class);
        let made = match unready {
            _ if self.types.hierarchy.is_none() => return Ok(()),
            Slot::UnreadyThis => (*class == *own.name || Some(class) == own.superclass.as_deref()).then_some(&own.name),
            Slot::Unready(index) => match self.body.instructions[index as usize] {
                Instruction::New(new) if !self.is_protected_elsewhere(class, constructor) => {
                    Some(own.pool.class(new)?).filter(|it| ***it == *class)
                }
                _ => None,
            },
            _ => None,
        };
        let made = self.types.class(made.ok_or_else(|| Error::Verify("Bad <init> method call".to_owned()))?);
        frame.is_this_unready &= unready != Slot::UnreadyThis;
        frame.locals.iter_mut().chain(&mut frame.stack).filter(|slot| **slot == unready).for_each(|slot| *slot = made);
        Ok(())
    }
}

fn underflow() -> Error {
    Error::Verify("Operand stack underflow".to_owned())
}

/// Where the top so many slots start, which must not be in the middle of a long or a double.
fn boundary(frame: &Frame, slots: u8) -> Result<usize> {
    let start = frame.stack.len().checked_sub(slots.into()).ok_or_else(underflow)?;
    require!(frame.stack[start] != Slot::Half && !frame.stack[start..].contains(&Slot::Top), Verify, "{BAD_OPERAND}");
    Ok(start)
}

fn load(frame: &Frame, ty: Type, local: u16) -> Result<Slot> {
    match *frame.locals.get(local.into()..).unwrap_or_default() {
        [value, ..] if ty == Type::Object && value.is_reference() => Ok(value),
        [value, Slot::Half, ..] if value == Slot::of(ty) => Ok(value),
        [value, ..] if value == Slot::of(ty) && !value.is_wide() => Ok(value),
        _ => Err(Error::Verify("Bad local variable type".to_owned())),
    }
}

fn store(frame: &mut Frame, value: Slot, local: u16) -> Result<()> {
    let (start, values) = (usize::from(local), &[value, Slot::Half][..=usize::from(value.is_wide())]);
    let slots = frame.locals.get_mut(start..start + values.len());
    slots.ok_or_else(|| Error::Verify("Local variable table overflow".to_owned()))?.copy_from_slice(values);
    // Half of a long or a double is nothing.
    frame.locals[..start].last_mut().into_iter().filter(|it| it.is_wide()).for_each(|it| *it = Slot::Top);
    frame
        .locals
        .get_mut(start + values.len())
        .into_iter()
        .filter(|it| **it == Slot::Half)
        .for_each(|it| *it = Slot::Top);
    Ok(())
}
