//! The JVM's two hundred opcodes, as the few things that they do. A target is the index of an instruction.
#![expect(missing_docs, reason = "the specification's own names")]

use crate::Type;

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Instruction {
    Nop,
    /// A value by its bits; of type `Object`, null.
    Push(Type, u64),
    /// An index into the pool, and the slots that the constant must take.
    Constant(u16, u8),
    Load(Type, u16),
    Store(Type, u16),
    Increment(u16, i16),
    /// `Byte` stands for booleans too, here and in the next.
    ArrayLoad(Type),
    ArrayStore(Type),
    /// Drops so many slots.
    Pop(u8),
    /// Copies the top `slots` to below the `under` slots beneath them.
    Dup {
        slots: u8,
        under: u8,
    },
    Swap,
    Binary(Type, Binary),
    Negate(Type),
    Convert(Type, Type),
    /// With what a NaN gives.
    Compare(Type, i8),
    If(Comparison, Condition, usize),
    Goto(usize),
    Switch(Box<Switch>),
    /// These two are gone from a decoded body.
    Jsr(usize),
    Ret(u16),
    Return(Option<Type>),
    Field(FieldAccess, u16),
    Invoke(Call, u16),
    New(u16),
    NewPrimitiveArray(Type),
    NewArray(u16),
    /// The class, and how many dimensions are given.
    NewArrays(u16, u8),
    ArrayLength,
    Throw,
    CheckCast(u16),
    InstanceOf(u16),
    MonitorEnter,
    MonitorExit,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Binary {
    Add,
    Sub,
    Mul,
    Div,
    Rem,
    Shl,
    Shr,
    Ushr,
    And,
    Or,
    Xor,
}

impl Binary {
    /// The type of the right operand.
    pub fn right(self, left: Type) -> Type {
        if matches!(self, Self::Shl | Self::Shr | Self::Ushr) { Type::Int } else { left }
    }
}

/// What a branch looks at.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Comparison {
    /// One value, against zero or null.
    Zero(Type),
    Pair(Type),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Condition {
    Eq,
    Ne,
    Lt,
    Ge,
    Gt,
    Le,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Switch {
    /// By rising key.
    pub cases: Vec<(i32, usize)>,
    pub default: usize,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum FieldAccess {
    GetStatic,
    PutStatic,
    Get,
    Put,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Call {
    Virtual,
    Special,
    Static,
    Interface,
    Dynamic,
}

impl Call {
    pub fn has_receiver(self) -> bool {
        !matches!(self, Self::Static | Self::Dynamic)
    }
}

impl Instruction {
    /// Where it may jump to.
    pub fn targets(&self) -> impl Iterator<Item = usize> {
        let (cases, last) = match self {
            Self::If(_, _, target) | Self::Goto(target) | Self::Jsr(target) => (&[][..], Some(*target)),
            Self::Switch(switch) => (&switch.cases[..], Some(switch.default)),
            _ => (&[][..], None),
        };
        cases.iter().map(|case| case.1).chain(last)
    }

    pub(crate) fn targets_mut(&mut self) -> impl Iterator<Item = &mut usize> {
        let (cases, last) = match self {
            Self::If(_, _, target) | Self::Goto(target) | Self::Jsr(target) => (&mut [][..], Some(target)),
            Self::Switch(switch) => (&mut switch.cases[..], Some(&mut switch.default)),
            _ => (&mut [][..], None),
        };
        cases.iter_mut().map(|case| &mut case.1).chain(last)
    }

    /// Whether the next instruction may follow it.
    pub fn falls_through(&self) -> bool {
        !matches!(self, Self::Goto(_) | Self::Switch(_) | Self::Jsr(_) | Self::Ret(_) | Self::Return(_) | Self::Throw)
    }
}
