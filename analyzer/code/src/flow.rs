//! Follows a field's value through one method: which locals and operands may be it, or come from it.

use heapglass_classfile::{Body, Call, Comparison, Constant, FieldAccess, Instruction, Slots, Type, descriptor, flags};

use crate::program::Method;
use crate::reference::{Reference, reference};
use crate::verbs::{self, Verb};

/// Collections within collections are followed so deep.
const DEEPEST: u8 = 3;
/// Each instruction is looked at so often on average at most. Real code needs two or three rounds.
const MOST_ROUNDS: usize = 32;

/// What is known of a value. Where two ways meet, the greater is kept.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Fact {
    Null,
    /// The object that the method runs on.
    This,
    Number(i64),
    /// An object that the instruction of this index has made.
    Fresh(usize),
    /// A number from the field at this index of the pool.
    NumberField(u16),
    Other,
    /// A comparison of two longs, by the index of its instruction.
    Compared(usize),
    /// The holder's number of entries.
    Size,
    /// A copy of the field's value, or a new object that has it.
    Derived,
    /// Something so many levels within the field's value, which may be a collection too.
    Inner(u8),
    /// The field's value, or a view of it.
    Held,
}

impl Fact {
    pub fn is_traced(self) -> bool {
        matches!(self, Self::Held | Self::Inner(_))
    }

    fn entry(self) -> Self {
        match self {
            Self::Held => Self::Inner(1),
            Self::Inner(depth) if depth < DEEPEST => Self::Inner(depth + 1),
            _ => Self::Other,
        }
    }

    fn join(self, other: Self) -> Self {
        let is_plain = |fact| matches!(fact, Self::Number(_) | Self::NumberField(_));
        if self != other && is_plain(self.max(other)) { Self::Other } else { self.max(other) }
    }
}

/// Where traced values come from, outside a method.
pub(crate) trait Sources {
    /// What reading a field, or calling a method, gives. None if that is not traced.
    fn give(&self, member: Reference<'_>) -> Option<Fact>;
}

/// For a method in which only its own arguments matter.
pub(crate) struct NoSources;

impl Sources for NoSources {
    fn give(&self, _: Reference<'_>) -> Option<Fact> {
        None
    }
}

#[derive(Clone, Debug, PartialEq, Eq)]
struct Frame {
    locals: Vec<Fact>,
    /// A long or a double takes two slots.
    stack: Vec<Fact>,
}

/// A method's instructions, and the operands before each.
pub(crate) struct Flow {
    pub body: Body,
    frames: Vec<Option<Frame>>,
    /// False if the method is too tangled to follow.
    pub is_whole: bool,
}

impl Flow {
    /// `argument` is a slot of the method's that starts with a traced value.
    pub fn of(method: &Method, sources: &dyn Sources, argument: Option<(usize, Fact)>) -> Self {
        let body = method.body();
        let mut flow = Self { frames: vec![None; body.instructions.len()], body, is_whole: true };
        let mut locals = vec![Fact::Other; method.member().code.as_ref().map_or(0, |code| code.max_locals.into())];
        if let Some(first) = locals.first_mut().filter(|_| !method.member().is(flags::STATIC)) {
            *first = Fact::This;
        }
        if let Some((slot, fact)) = argument.filter(|&(slot, _)| slot < locals.len()) {
            locals[slot] = fact;
        }
        let mut waiting = std::collections::BTreeSet::new();
        waiting.extend(flow.merge(0, &Frame { locals, stack: Vec::new() }));
        for _ in 0..MOST_ROUNDS * flow.frames.len() {
            let Some(index) = waiting.pop_first() else { break };
            let Some(mut frame) = flow.frames[index].clone() else { continue };
            let handlers = flow.body.handlers.iter().filter(|handler| handler.range.contains(&index));
            for target in handlers.map(|handler| handler.target).collect::<Vec<_>>() {
                waiting.extend(flow.merge(target, &Frame { locals: frame.locals.clone(), stack: vec![Fact::Other] }));
            }
            let instruction = flow.body.instructions[index].clone();
            frame.step(method, sources, index, &instruction);
            for target in instruction.targets().chain(instruction.falls_through().then_some(index + 1)) {
                waiting.extend(flow.merge(target, &frame));
            }
        }
        flow.is_whole = waiting.is_empty();
        flow
    }

    /// Gives the index if that has changed what is known there.
    fn merge(&mut self, index: usize, frame: &Frame) -> Option<usize> {
        let known = self.frames.get_mut(index)?;
        let mut joined = frame.clone();
        if let Some(known) = known {
            let all = joined.locals.iter_mut().zip(&known.locals).chain(joined.stack.iter_mut().zip(&known.stack));
            all.for_each(|(fact, &earlier)| *fact = fact.join(earlier));
        }
        (known.replace(joined.clone()) != Some(joined)).then_some(index)
    }

    /// Whether an instruction that uses a field or calls a method does so on another object than the method's own.
    pub fn is_on_other_object(&self, method: &Method, index: usize) -> bool {
        let slots = match self.body.instructions[index] {
            Instruction::Field(FieldAccess::Get, _) => 1,
            Instruction::Invoke(call, called) if call.has_receiver() => call_shape(method, call, called).0,
            _ => return false,
        };
        self.operands(index, slots).is_some_and(|operands| !matches!(operands[0], Fact::This | Fact::Fresh(_)))
    }

    /// The top `count` slots before an instruction, the lowest first. None if the instruction is never reached.
    pub fn operands(&self, index: usize, count: usize) -> Option<&[Fact]> {
        let stack = &self.frames.get(index)?.as_ref()?.stack;
        stack.get(stack.len().checked_sub(count)?..)
    }
}

/// The slots that a call takes off the stack, and its descriptor.
pub(crate) fn call_shape(method: &Method, call: Call, index: u16) -> (usize, &str) {
    let descriptor = method.class.pool.member(index).map_or("()V", |member| member.descriptor);
    (descriptor::parameter_slots(descriptor) + usize::from(call.has_receiver()), descriptor)
}

impl Frame {
    fn pop(&mut self, slots: usize) -> Vec<Fact> {
        let mut taken = self.stack.split_off(self.stack.len().saturating_sub(slots));
        taken.resize(slots, Fact::Other);
        taken
    }

    fn push(&mut self, slots: usize, fact: Fact) {
        self.stack.extend(std::iter::repeat_n(fact, slots));
    }

    /// Takes so many slots, and leaves a value of which nothing is known.
    fn replace(&mut self, taken: usize, given: usize) {
        self.pop(taken);
        self.push(given, Fact::Other);
    }

    /// Something has been learnt of an object, wherever else it is.
    fn rename(&mut self, old: Fact, new: Fact) {
        if matches!(old, Fact::Fresh(_)) {
            self.locals.iter_mut().chain(&mut self.stack).filter(|fact| **fact == old).for_each(|fact| *fact = new);
        }
    }

    fn step(&mut self, method: &Method, sources: &dyn Sources, index: usize, instruction: &Instruction) {
        use Instruction as I;
        let pool = &method.class.pool;
        match *instruction {
            I::Nop | I::Goto(_) | I::Jsr(_) | I::Ret(_) | I::Return(_) | I::Throw | I::Negate(_) => {}
            I::Push(Type::Object, _) => self.push(1, Fact::Null),
            I::Push(Type::Int, bits) => self.push(1, Fact::Number((bits as i32).into())),
            I::Push(ty, _) => self.push(ty.slots(), Fact::Other),
            I::Constant(constant, slots) => match *pool.get(constant) {
                Constant::Integer(number) => self.push(1, Fact::Number(number.into())),
                Constant::Long(number) => self.push(2, Fact::Number(number)),
                _ => self.push(slots.into(), Fact::Other),
            },
            I::Load(ty, local) => {
                self.push(ty.slots(), self.locals.get(usize::from(local)).copied().unwrap_or(Fact::Other));
            }
            I::Store(ty, local) => {
                let fact = self.pop(ty.slots())[0];
                self.store(local, fact);
            }
            I::Increment(local, _) => self.store(local, Fact::Other),
            I::ArrayLoad(ty) => {
                let array = self.pop(2)[0];
                self.push(ty.slots(), if ty == Type::Object { array.entry() } else { Fact::Other });
            }
            I::ArrayStore(ty) => self.replace(2 + ty.slots(), 0),
            I::Pop(slots) => self.replace(slots.into(), 0),
            I::Dup { slots, under } => {
                let taken = self.pop(usize::from(slots + under));
                self.stack.extend(&taken[usize::from(under)..]);
                self.stack.extend(taken);
            }
            I::Swap => {
                let taken = self.pop(2);
                self.stack.extend(taken.into_iter().rev());
            }
            I::Binary(ty, operator) => {
                // `size() + 1 > LIMIT` is a test of the size too.
                let has_size = self.pop(ty.slots() + operator.right(ty).slots()).contains(&Fact::Size);
                self.push(ty.slots(), if has_size { Fact::Size } else { Fact::Other });
            }
            I::Convert(from, to) => {
                let fact = self.pop(from.slots())[0];
                self.push(to.slots(), fact);
            }
            I::Compare(ty, _) => {
                self.pop(2 * ty.slots());
                self.push(1, Fact::Compared(index));
            }
            I::If(Comparison::Pair(_), ..) => self.replace(2, 0),
            I::If(..) | I::Switch(_) | I::MonitorEnter | I::MonitorExit => self.replace(1, 0),
            I::Field(access, field) => self.field(method, sources, access, field),
            I::Invoke(call, called) => self.invoke(method, sources, index, call, called),
            I::New(_) => self.push(1, Fact::Fresh(index)),
            I::NewPrimitiveArray(_) | I::NewArray(_) => {
                self.pop(1);
                self.push(1, Fact::Fresh(index));
            }
            I::NewArrays(_, dimensions) => {
                self.pop(dimensions.into());
                self.push(1, Fact::Fresh(index));
            }
            I::ArrayLength | I::InstanceOf(_) => self.replace(1, 1),
            I::CheckCast(class) => {
                let is_container = pool.class(class).is_ok_and(|class| verbs::is_container(class));
                if matches!(self.stack.last(), Some(Fact::Inner(_))) && !is_container {
                    self.replace(1, 1);
                }
            }
        }
    }

    fn store(&mut self, local: u16, fact: Fact) {
        if let Some(slot) = self.locals.get_mut(usize::from(local)) {
            *slot = fact;
        }
    }

    fn field(&mut self, method: &Method, sources: &dyn Sources, access: FieldAccess, index: u16) {
        let Some(field) = reference(&method.class.pool, index) else { return };
        let ty = descriptor::type_of(field.descriptor).unwrap_or(Type::Int);
        let traced = sources.give(field);
        let is_written = matches!(access, FieldAccess::Put | FieldAccess::PutStatic);
        let value = is_written.then(|| self.pop(ty.slots())[0]);
        let owner = matches!(access, FieldAccess::Get | FieldAccess::Put).then(|| self.pop(1)[0]);
        match (owner, value) {
            (_, Some(value)) if traced.is_some() => self.rename(value, traced.unwrap_or(value)),
            // A new link that is joined to a hand-made list, at either end, stands for all of the list.
            (Some(owner), Some(value)) if field.is_link() && value.is_traced() => self.rename(owner, Fact::Derived),
            (Some(owner), Some(value)) if field.is_link() && owner.is_traced() => self.rename(value, Fact::Derived),
            (_, Some(_)) => {}
            (Some(owner), None)
                if traced.is_none() && (field.is_link() || field.is_container()) && owner.is_traced() =>
            {
                self.push(1, Fact::Inner(1));
            }
            (_, None) => {
                let untraced =
                    if matches!(ty, Type::Int | Type::Long) { Fact::NumberField(index) } else { Fact::Other };
                self.push(ty.slots(), traced.unwrap_or(untraced));
            }
        }
    }

    fn invoke(&mut self, method: &Method, sources: &dyn Sources, index: usize, call: Call, called: u16) {
        let (slots, descriptor) = call_shape(method, call, called);
        let arguments = self.pop(slots);
        let result = descriptor::result(descriptor);
        let result_slots = descriptor::type_of(result).map_or(0, Slots::slots);
        let Some(target) = reference(&method.class.pool, called) else {
            return self.push(result_slots, Fact::Other);
        };
        let first = arguments.first().copied().unwrap_or(Fact::Other);
        let has_held = arguments.iter().any(|&fact| matches!(fact, Fact::Held | Fact::Derived));
        let gives_entry =
            result == "Ljava/lang/Object;" || descriptor::class_name(result).is_some_and(verbs::is_container);
        let fact = match (sources.give(target), Verb::of(target.name)) {
            (Some(traced), _) => traced,
            _ if target.name == "<init>" => return self.rename(first, if has_held { Fact::Derived } else { first }),
            (_, Verb::Counts) if first.is_traced() && call.has_receiver() => Fact::Size,
            _ if descriptor::type_of(result) != Some(Type::Object) => Fact::Other,
            _ if !call.has_receiver() && verbs::wraps(target.name) => first,
            _ if !call.has_receiver() => {
                if has_held {
                    Fact::Derived
                } else {
                    Fact::Fresh(index)
                }
            }
            // A builder gives itself back, or what it has built.
            _ if matches!(first, Fact::Fresh(_)) => first,
            (_, Verb::Views) if first.is_traced() => first,
            _ if first.is_traced()
                && descriptor::class_name(result) == Some(target.class)
                && target.name == "append" =>
            {
                first
            }
            _ if target.name == "clone" && has_held => Fact::Derived,
            (_, Verb::Fetches | Verb::Adds) if gives_entry => first.entry(),
            _ => Fact::Other,
        };
        self.push(result_slots, fact);
    }
}
