//! From a method's bytecode to its operations.

use std::cell::Cell;

use heapglass_classfile::Type::{self, Byte, Char, Double, Float, Int, Long, Object, Short};
use heapglass_classfile::{
    Binary, Body, Call, Code, Comparison, Condition, Constant, FieldAccess, Flow, Instruction, Slots, descriptor, flags,
};

use super::op::{Compiled, Jump, Link, Op, R, Switch};
use super::operands::{Operand, Writer};
use crate::class::MethodRef;
use crate::meta::Owned;
use crate::throw::{Result, VERIFY};

struct Translator<'a> {
    method: MethodRef,
    body: &'a Body,
    out: Writer,
    /// The instruction in hand, and the next one unless something jumps to that.
    index: usize,
    next: Option<&'a Instruction>,
    /// Whether the operations for this instruction have done the next one's work too.
    includes_next: bool,
    /// What the instruction in hand leaves on the stack, if that is not in its own slot.
    result: Option<Operand>,
    /// Jumps hold the indexes of instructions until all operations are written.
    switches: Vec<(usize, Owned<Switch>)>,
}

pub(super) fn translate(method: MethodRef, code: &Code) -> Result<Compiled> {
    if method.frame_slots > R::MAX.into() {
        return Err(VERIFY.with(format!("{} has more than {} locals and operands", method.quoted(), R::MAX - 3)));
    }
    let body = &Body::decode(code)?;
    let mut flow = Flow::of_references(&method.class.file, &method, code, body);
    let mut frames = flow.infer()?;
    let is_synchronized = method.is(flags::SYNCHRONIZED);
    let map_words = (method.frame_slots as usize).div_ceil(64);
    let mut out =
        Writer { frame: flow.entry()?, lock: code.max_locals, is_synchronized, map_words, ..Writer::default() };
    if is_synchronized {
        out.emit(if method.is_static() { Op::Mirror(out.lock, method.class) } else { Op::Move(out.lock, 0) });
        out.emit_mapped(Op::MonitorEnter(out.lock));
    }
    let body_start = out.ops.len();
    let mut it = Translator {
        method,
        body,
        out,
        index: 0,
        next: None,
        includes_next: false,
        result: None,
        switches: Vec::new(),
    };
    let mut starts = Vec::with_capacity(frames.len() + 1);
    let mut is_live = false;
    for (index, instruction) in body.instructions.iter().enumerate() {
        if let Some(frame) = frames[index].take() {
            it.out.settle(0..if is_live { it.out.stack.len() } else { 0 });
            (it.out.stack, it.out.frame, is_live) = (vec![Operand::Settled; frame.stack.len()], frame, true);
        }
        starts.push(it.out.ops.len());
        if is_live {
            it.next = body.instructions.get(index + 1).filter(|_| frames[index + 1].is_none());
            (it.index, it.out.offset, it.out.height) = (index, body.offsets[index], it.out.stack.len());
            if !std::mem::take(&mut it.includes_next) {
                it.instruction(instruction)?;
            }
            flow.step(index, &mut it.out.frame)?;
            it.out.stack.truncate(it.out.height);
            it.out.stack.extend(it.result.take());
            it.out.stack.resize(it.out.frame.stack.len(), Operand::Settled);
            is_live = instruction.falls_through();
        }
    }
    starts.push(it.out.ops.len());
    Ok(it.finish(&starts, body_start))
}

impl Translator<'_> {
    fn finish(self, starts: &[usize], body_start: usize) -> Compiled {
        let distance = |from: usize, target: Jump| starts[target as usize] as Jump - from as Jump;
        for (from, switch) in self.switches.iter().map(|(from, switch)| (*from, switch.share())) {
            switch
                .cases
                .iter()
                .map(|case| &case.1)
                .chain([&switch.default])
                .for_each(|jump| jump.update(|it| distance(from, it)));
        }
        let Writer { mut ops, origins, maps, lock, .. } = self.out;
        ops.iter_mut()
            .enumerate()
            .filter_map(|(from, op)| Some((from, op.jump()?)))
            .for_each(|(from, jump)| *jump = distance(from, *jump));
        Compiled {
            ops: ops.into_iter().map(Cell::new).collect(),
            handlers: self
                .body
                .handlers
                .iter()
                .map(|it| (starts[it.range.start]..starts[it.range.end], starts[it.target], it.class))
                .collect(),
            _switches: self.switches.into_iter().map(|(_, switch)| switch).collect(),
            origins,
            maps,
            lock,
            body_start,
        }
    }

    /// Where a result goes: straight to a local, if the next instruction would store it there.
    fn destination(&mut self) -> R {
        let Some(&Instruction::Store(ty, local)) = self.next else { return self.out.slot(self.out.height) };
        self.out.detach(local, ty);
        self.result = Some(Operand::Copy(local));
        local
    }

    fn unary(&mut self, ty: Type, op: impl FnOnce(R, R) -> Op) {
        let from = self.out.take(ty);
        let to = self.destination();
        self.out.emit(op(to, from));
    }

    fn unlinked(&mut self, link: impl Into<Link>, first: R, second: R, index: u16) {
        self.out.emit_mapped(Op::Unlinked(link.into(), first, second, index));
    }

    /// For an instruction that takes one operand or none, and gives one.
    fn unlinked_result(&mut self, link: impl Into<Link>, operand: Option<Type>, index: u16) {
        let from = operand.map_or(0, |ty| self.out.take(ty));
        let to = self.destination();
        self.unlinked(link, to, from, index);
    }

    fn instruction(&mut self, instruction: &Instruction) -> Result<()> {
        use Instruction as I;
        let out = &mut self.out;
        match *instruction {
            I::Nop | I::Jsr(_) | I::Ret(_) => {}
            I::Push(_, bits) => self.result = Some(Operand::Const(bits)),
            I::Constant(index, _) => match *self.method.class.file.pool.get(index) {
                Constant::Integer(int) => self.result = Some(Operand::Const((int as u32).into())),
                Constant::Float(bits) => self.result = Some(Operand::Const(bits.into())),
                Constant::Long(long) => self.result = Some(Operand::Const(long as u64)),
                Constant::Double(bits) => self.result = Some(Operand::Const(bits)),
                _ => self.unlinked_result(Link::Constant, None, index),
            },
            I::Load(_, local) => self.result = Some(Operand::Copy(local)),
            I::Store(ty, local) => match (out.take_operand(ty), out.detach(local, ty)).0 {
                Operand::Copy(from) if from != local => out.emit(Op::Move(local, from)),
                Operand::Const(value) => out.emit(Op::Const(local, value)),
                _ => {}
            },
            I::Increment(local, step) => self.increment(local, step),
            I::ArrayLoad(ty) => {
                let index = out.take(Int);
                let array = out.take(Object);
                let to = self.destination();
                self.out.emit_mapped(array_load(ty)(to, array, index));
            }
            I::ArrayStore(ty) => {
                let value = out.take(ty);
                let index = out.take(Int);
                let array = out.take(Object);
                out.emit_mapped(array_store(ty)(value, array, index));
            }
            I::Pop(slots) => out.height -= usize::from(slots),
            I::Dup { slots, under } => self.duplicate(slots.into(), under.into()),
            I::Swap => {
                self.duplicate(1, 1);
                self.out.height -= 1;
            }
            I::Binary(ty, operator) => self.binary(ty, operator),
            I::Negate(Float) => self.unary(Float, |to, from| Op::XorBy(to, from, 1 << 31)),
            I::Negate(Double) => self.unary(Double, |to, from| Op::XorBy(to, from, i64::MIN)),
            I::Negate(ty) => self.unary(ty, |to, from| Op::MulBy(to, from, -1)),
            I::Convert(from, to) => self.unary(from, conversion(from, to)),
            I::Compare(ty, if_nan) => self.compare(ty, if_nan),
            I::If(comparison, condition, target) => self.branch(comparison, condition, target),
            I::Goto(target) => {
                out.settle(0..out.height);
                if target > self.index {
                    out.emit(Op::Goto(target as Jump));
                } else {
                    out.emit_mapped(Op::Loop(target as Jump));
                }
            }
            I::Switch(ref switch) => {
                let key = out.take(Int);
                self.before_jump(instruction.targets().min().unwrap_or_default());
                let cases = switch.cases.iter().map(|&(key, target)| (key, Cell::new(target as Jump))).collect();
                let switch = Owned::new(Switch { cases, default: Cell::new(switch.default as Jump) });
                self.out.emit(Op::Switch(key, switch.share()));
                self.switches.push((self.out.ops.len() - 1, switch));
            }
            I::Return(ty) => {
                let op = ty.map_or(Op::ReturnVoid, |ty| Op::Return(out.take(ty)));
                out.is_synchronized.then(|| out.emit_mapped(Op::MonitorExit(out.lock)));
                out.emit(op);
            }
            I::Field(access, index) => self.field(access, index)?,
            I::Invoke(call, index) => self.invoke(call, index)?,
            I::New(class) => self.unlinked_result(Link::New, None, class),
            I::NewPrimitiveArray(ty) => self.unlinked_result(Link::NewPrimitiveArray, Some(Int), ty as u16),
            I::NewArray(class) => self.unlinked_result(Link::NewArray, Some(Int), class),
            I::NewArrays(class, count) => {
                let start = out.take_in_place(count.into());
                self.unlinked(Link::NewArrays, start, count.into(), class);
            }
            I::InstanceOf(class) => self.unlinked_result(Link::InstanceOf, Some(Object), class),
            I::CheckCast(class) => {
                let object = out.take(Object);
                out.height += 1;
                self.unlinked(Link::CheckCast, object, object, class);
            }
            I::ArrayLength => {
                let array = out.take(Object);
                let to = self.destination();
                self.out.emit_mapped(Op::ArrayLength(to, array));
            }
            I::Throw => self.consume(Op::Throw),
            I::MonitorEnter => self.consume(Op::MonitorEnter),
            I::MonitorExit => self.consume(Op::MonitorExit),
        }
        Ok(())
    }

    fn consume(&mut self, op: fn(R) -> Op) {
        let object = self.out.take(Object);
        self.out.emit_mapped(op(object));
    }

    fn increment(&mut self, local: R, step: i16) {
        self.out.detach(local, Int);
        match self.next {
            Some(&Instruction::Goto(target)) if target <= self.index => {
                self.out.settle(0..self.out.height);
                self.out.emit_mapped(Op::CountAndLoop(local, step.into(), target as Jump));
                self.includes_next = true;
            }
            _ => self.out.emit(Op::AddBy(local, local, step.into())),
        }
    }

    fn duplicate(&mut self, slots: usize, under: usize) {
        let top = self.out.height;
        let out = &mut self.out;
        if under == 0 {
            for position in top - slots..top {
                let operand = out.stack[position];
                let is_half = out.frame.stack[position] == heapglass_classfile::Slot::Half;
                out.stack.push(if operand == Operand::Settled && !is_half {
                    Operand::Copy(out.slot(position))
                } else {
                    operand
                });
            }
        } else {
            let start = top - slots - under;
            out.settle(start..top);
            let moves =
                (start..top).rev().map(|from| (from + slots, from)).chain((0..slots).map(|at| (start + at, top + at)));
            moves.for_each(|(to, from)| out.emit(Op::Move(out.slot(to), out.slot(from))));
            out.stack.resize(top + slots, Operand::Settled);
        }
        out.height += slots;
    }

    fn binary(&mut self, ty: Type, operator: Binary) {
        let is_division = matches!(operator, Binary::Div | Binary::Rem);
        let is_usable = |value| matches!(ty, Int | Long) && !(is_division && matches!(value, 0 | -1));
        if let Some(constant) = self.out.take_constant(operator.right(ty), is_usable) {
            return self.unary(ty, |to, from| with_constant(ty, operator, to, from, constant));
        }
        let right = self.out.take(operator.right(ty));
        let left = self.out.take(ty);
        let to = self.destination();
        let op = with_slots(ty, operator)(to, left, right);
        if is_division { self.out.emit_mapped(op) } else { self.out.emit(op) }
    }

    fn compare(&mut self, ty: Type, if_nan: i8) {
        let right = self.out.take(ty);
        let left = self.out.take(ty);
        if let (Long, Some(&Instruction::If(Comparison::Zero(_), condition, target))) = (ty, self.next) {
            self.includes_next = true;
            return self.branch_on_slots(
                [Op::IfEqLong, Op::IfNeLong, Op::IfLtLong, Op::IfGeLong],
                [left, right],
                condition,
                target,
            );
        }
        let to = self.destination();
        self.out.emit(match ty {
            Long => Op::CompareLong(to, left, right),
            Float => Op::CompareFloat(to, left, right, if_nan),
            _ => Op::CompareDouble(to, left, right, if_nan),
        });
    }

    /// Every block starts with its operands settled, and every loop polls.
    fn before_jump(&mut self, target: usize) {
        self.out.settle(0..self.out.height);
        if target <= self.index {
            self.out.emit_mapped(Op::Poll);
        }
    }

    fn branch(&mut self, comparison: Comparison, condition: Condition, target: usize) {
        let constant =
            if let Comparison::Pair(ty) = comparison { self.out.take_constant(ty, |_| true) } else { Some(0) };
        let last = self.out.take(Int);
        if let Some(constant) = constant {
            self.before_jump(target);
            let op = [Op::IfEqTo, Op::IfNeTo, Op::IfLtTo, Op::IfGeTo, Op::IfGtTo, Op::IfLeTo][condition as usize];
            self.out.emit(op(last, constant as i32, target as Jump));
        } else {
            let first = self.out.take(Int);
            self.branch_on_slots([Op::IfEq, Op::IfNe, Op::IfLt, Op::IfGe], [first, last], condition, target);
        }
    }

    /// `a > b` is `b < a`, and `a <= b` is `b >= a`.
    fn branch_on_slots(
        &mut self,
        ops: [fn(R, R, Jump) -> Op; 4],
        [left, right]: [R; 2],
        condition: Condition,
        target: usize,
    ) {
        self.before_jump(target);
        self.out.emit(match condition {
            Condition::Gt | Condition::Le => ops[condition as usize - 2](right, left, target as Jump),
            _ => ops[condition as usize](left, right, target as Jump),
        });
    }

    fn field(&mut self, access: FieldAccess, index: u16) -> Result<()> {
        let ty = descriptor::type_of(self.method.class.file.pool.member(index)?.descriptor).unwrap_or(Object);
        match access {
            FieldAccess::GetStatic => self.unlinked_result(access, None, index),
            FieldAccess::Get => self.unlinked_result(access, Some(Object), index),
            FieldAccess::PutStatic | FieldAccess::Put => {
                let value = self.out.take(ty);
                let object = if access == FieldAccess::Put { self.out.take(Object) } else { 0 };
                self.unlinked(access, value, object, index);
            }
        }
        Ok(())
    }

    fn invoke(&mut self, call: Call, index: u16) -> Result<()> {
        let pool = &self.method.get().class.file.pool;
        let member = pool.member(index)?;
        if call == Call::Special
            && &**member.name == "<init>"
            && &**member.descriptor == "()V"
            && &**pool.class(member.class)? == "java/lang/Object"
        {
            self.consume(Op::Construct);
        } else {
            let slots = descriptor::parameter_slots(member.descriptor) + usize::from(call.has_receiver());
            let start = self.out.take_in_place(slots);
            self.unlinked(call, start, start + slots as R, index);
        }
        Ok(())
    }
}

impl Op {
    fn jump(&mut self) -> Option<&mut Jump> {
        use Op::{
            CountAndLoop, Goto, IfEq, IfEqLong, IfEqTo, IfGe, IfGeLong, IfGeTo, IfGtTo, IfLeTo, IfLt, IfLtLong, IfLtTo,
            IfNe, IfNeLong, IfNeTo, Loop,
        };
        match self {
            IfEq(.., jump)
            | IfNe(.., jump)
            | IfLt(.., jump)
            | IfGe(.., jump)
            | Goto(jump)
            | Loop(jump)
            | CountAndLoop(.., jump)
            | IfEqLong(.., jump)
            | IfNeLong(.., jump)
            | IfLtLong(.., jump)
            | IfGeLong(.., jump)
            | IfEqTo(.., jump)
            | IfNeTo(.., jump)
            | IfLtTo(.., jump)
            | IfGeTo(.., jump)
            | IfGtTo(.., jump)
            | IfLeTo(.., jump) => Some(jump),
            _ => None,
        }
    }
}

fn array_load(ty: Type) -> fn(R, R, R) -> Op {
    match ty {
        Byte => Op::LoadByte,
        Char => Op::LoadChar,
        Short => Op::LoadShort,
        _ if ty.slots() == 2 => Op::Load64,
        _ => Op::Load32,
    }
}

fn array_store(ty: Type) -> fn(R, R, R) -> Op {
    match ty.bytes(0) {
        0 => Op::StoreObject,
        1 => Op::Store8,
        2 => Op::Store16,
        4 => Op::Store32,
        _ => Op::Store64,
    }
}

fn conversion(from: Type, to: Type) -> fn(R, R) -> Op {
    match (from, to) {
        (Int, Long) => Op::IntToLong,
        (Int, Float) => Op::IntToFloat,
        (Int, Double) => Op::IntToDouble,
        (Int, Byte) => Op::IntToByte,
        (Int, Short) => Op::IntToShort,
        (Int, _) => |to, from| Op::AndBy(to, from, 0xffff),
        (Long, Float) => Op::LongToFloat,
        (Long, Double) => Op::LongToDouble,
        (Long, _) => Op::Move,
        (Float, Int) => Op::FloatToInt,
        (Float, Long) => Op::FloatToLong,
        (Float, _) => Op::FloatToDouble,
        (_, Int) => Op::DoubleToInt,
        (_, Long) => Op::DoubleToLong,
        _ => Op::DoubleToFloat,
    }
}

fn with_slots(ty: Type, operator: Binary) -> fn(R, R, R) -> Op {
    let in_order_of_binary: &[fn(R, R, R) -> Op] = match ty {
        Int => &[
            Op::AddInt,
            Op::SubInt,
            Op::MulInt,
            Op::DivInt,
            Op::RemInt,
            Op::ShlInt,
            Op::ShrInt,
            Op::UshrInt,
            Op::And,
            Op::Or,
            Op::Xor,
        ],
        Long => &[
            Op::AddLong,
            Op::SubLong,
            Op::MulLong,
            Op::DivLong,
            Op::RemLong,
            Op::ShlLong,
            Op::ShrLong,
            Op::UshrLong,
            Op::And,
            Op::Or,
            Op::Xor,
        ],
        Float => &[Op::AddFloat, Op::SubFloat, Op::MulFloat, Op::DivFloat, Op::RemFloat],
        _ => &[Op::AddDouble, Op::SubDouble, Op::MulDouble, Op::DivDouble, Op::RemDouble],
    };
    in_order_of_binary[operator as usize]
}

fn with_constant(ty: Type, operator: Binary, to: R, from: R, constant: i64) -> Op {
    let op = match (operator, ty) {
        (Binary::Sub, _) => return Op::AddBy(to, from, constant.wrapping_neg()),
        (Binary::Shl, _) => return Op::ShlBy(to, from, constant & if ty == Int { 31 } else { 63 }),
        (Binary::Add, _) => Op::AddBy,
        (Binary::Mul, _) => Op::MulBy,
        (Binary::And, _) => Op::AndBy,
        (Binary::Or, _) => Op::OrBy,
        (Binary::Xor, _) => Op::XorBy,
        (Binary::Shr, Int) => Op::ShrIntBy,
        (Binary::Ushr, Int) => Op::UshrIntBy,
        (Binary::Div, Int) => Op::DivIntBy,
        (Binary::Rem, Int) => Op::RemIntBy,
        (Binary::Shr, _) => Op::ShrLongBy,
        (Binary::Ushr, _) => Op::UshrLongBy,
        (Binary::Div, _) => Op::DivLongBy,
        (Binary::Rem, _) => Op::RemLongBy,
    };
    op(to, from, constant)
}
