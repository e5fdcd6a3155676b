//! The form that bytecode is translated into.

use std::cell::Cell;
use std::ops::Range;

use heapglass_classfile::{Call, FieldAccess};

use crate::class::{ClassRef, MethodRef, Pin};
use crate::meta::Meta;

/// A slot of the frame: the locals come first, then the method's lock, then the operands.
pub type R = u16;
/// A jump, in operations from the one that makes it.
pub type Jump = i32;

/// One step. The destination comes first. An int or a reference is the low half of its slot.
#[derive(Clone, Copy)]
#[repr(u8)]
#[rustfmt::skip]
pub enum Op {
    Move(R, R),
    /// To a slot and the next.
    Move2(R, R, R),
    Move3(R, R, R, R),
    Const(R, u64),
    Mirror(R, ClassRef),

    AddInt(R, R, R), SubInt(R, R, R), MulInt(R, R, R), DivInt(R, R, R), RemInt(R, R, R),
    ShlInt(R, R, R), ShrInt(R, R, R), UshrInt(R, R, R),
    AddLong(R, R, R), SubLong(R, R, R), MulLong(R, R, R), DivLong(R, R, R), RemLong(R, R, R),
    ShlLong(R, R, R), ShrLong(R, R, R), UshrLong(R, R, R), And(R, R, R), Or(R, R, R), Xor(R, R, R),
    AddFloat(R, R, R), SubFloat(R, R, R), MulFloat(R, R, R), DivFloat(R, R, R), RemFloat(R, R, R),
    AddDouble(R, R, R), SubDouble(R, R, R), MulDouble(R, R, R), DivDouble(R, R, R), RemDouble(R, R, R),

    // With a constant on the right. These five give the same low bits for ints and longs; no divisor is 0 or -1.
    AddBy(R, R, i64), MulBy(R, R, i64), AndBy(R, R, i64), OrBy(R, R, i64), XorBy(R, R, i64),
    /// The count is already cut to the type's width.
    ShlBy(R, R, i64),
    ShrIntBy(R, R, i64), UshrIntBy(R, R, i64), DivIntBy(R, R, i64), RemIntBy(R, R, i64),
    ShrLongBy(R, R, i64), UshrLongBy(R, R, i64), DivLongBy(R, R, i64), RemLongBy(R, R, i64),

    IntToLong(R, R), IntToFloat(R, R), IntToDouble(R, R), IntToByte(R, R), IntToShort(R, R),
    LongToFloat(R, R), LongToDouble(R, R),
    FloatToInt(R, R), FloatToLong(R, R), FloatToDouble(R, R),
    DoubleToInt(R, R), DoubleToLong(R, R), DoubleToFloat(R, R),
    CompareLong(R, R, R),
    /// With what a NaN gives.
    CompareFloat(R, R, R, i8),
    CompareDouble(R, R, R, i8),

    // These only jump forward, unless a `Poll` comes just before.
    IfEq(R, R, Jump), IfNe(R, R, Jump), IfLt(R, R, Jump), IfGe(R, R, Jump),
    IfEqLong(R, R, Jump), IfNeLong(R, R, Jump), IfLtLong(R, R, Jump), IfGeLong(R, R, Jump),
    IfEqTo(R, i32, Jump), IfNeTo(R, i32, Jump), IfLtTo(R, i32, Jump), IfGeTo(R, i32, Jump), IfGtTo(R, i32, Jump), IfLeTo(R, i32, Jump),
    Goto(Jump),
    Switch(R, Meta<Switch>),
    /// Ends the thread's turn if its fuel is used up.
    Poll,
    /// Polls, and jumps back.
    Loop(Jump),
    /// Polls, adds to an int, and jumps back.
    CountAndLoop(R, i32, Jump),

    ArrayLength(R, R),
    // The value, the array and the index.
    LoadByte(R, R, R), LoadChar(R, R, R), LoadShort(R, R, R), Load32(R, R, R), Load64(R, R, R),
    Store8(R, R, R), Store16(R, R, R), Store32(R, R, R), Store64(R, R, R), StoreObject(R, R, R),
    // The value, the object and the field's offset.
    GetByte(R, R, u32), GetChar(R, R, u32), GetShort(R, R, u32), Get32(R, R, u32), Get64(R, R, u32),
    Put8(R, R, u32), Put16(R, R, u32), Put32(R, R, u32), Put64(R, R, u32), PutObject(R, R, u32),
    /// A static field, or a constant object.
    GetStatic(R, Meta<Cell<u64>>),
    PutStatic(R, Meta<Cell<u64>>),

    /// With the class's id and an instance's size.
    New(R, u32, u32),
    NewFinalizable(R, ClassRef),
    /// With the length, the size of an element, and the class's id.
    NewArray(R, R, u16, u32),
    /// The lengths start in the slot that the array goes to.
    NewArrays(R, u16, ClassRef),
    /// All that `Object`'s constructor does: it registers an object that has a finalizer.
    Construct(R),
    /// With the id of the last class that passed.
    CheckCast(R, u32, ClassRef),
    InstanceOf(R, R, ClassRef),
    MonitorEnter(R),
    MonitorExit(R),
    Throw(R),

    // The arguments start in this slot, which becomes the callee's first and gets its result.
    CallStatic(R, MethodRef),
    CallDirect(R, MethodRef),
    /// With the method's serial number.
    CallVirtual(R, u32, MethodRef),
    /// A linked call site, whose object is passed in the second slot as one more argument.
    CallSite(R, R, Meta<Pin>),
    Return(R),
    ReturnVoid,

    /// To be replaced when it is first run: two slots, and an index into the constant pool.
    Unlinked(Link, R, R, u16),

    // The stubs, which are all the code that some methods have.
    Prepare,
    Abstract,
    Native,
    /// With the slot of the last argument.
    Forward(Forward, u8),
    /// Back to the Rust code that made the call.
    Exit,
}

const _: () = assert!(size_of::<Op>() == 16);

/// What an [`Op::Unlinked`] is to become.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Link {
    Constant,
    GetStatic,
    PutStatic,
    Get,
    Put,
    Virtual,
    Special,
    Static,
    Interface,
    Dynamic,
    New,
    NewArray,
    /// In place of an index, the code of the elements' type.
    NewPrimitiveArray,
    NewArrays,
    CheckCast,
    InstanceOf,
}

impl From<FieldAccess> for Link {
    fn from(access: FieldAccess) -> Self {
        [Self::GetStatic, Self::PutStatic, Self::Get, Self::Put][access as usize]
    }
}

impl From<Call> for Link {
    fn from(call: Call) -> Self {
        [Self::Virtual, Self::Special, Self::Static, Self::Interface, Self::Dynamic][call as usize]
    }
}

/// The calls that method handles are made of. Each passes its arguments on to another method.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Forward {
    /// To the code of the handle that is its receiver.
    Basic,
    /// To the member that is its last argument.
    Direct,
    /// To the receiver's version of that member.
    Virtual,
}

pub struct Switch {
    /// By rising key.
    pub cases: Box<[(i32, Cell<Jump>)]>,
    pub default: Cell<Jump>,
}

impl Switch {
    #[inline]
    pub fn jump(&self, key: i32) -> Jump {
        // Where the keys have no gaps, a key's distance from the first is its place.
        let guess = self.cases.first().and_then(|first| self.cases.get(key.wrapping_sub(first.0) as usize));
        let search = || self.cases.binary_search_by_key(&key, |case| case.0).ok().map(|at| &self.cases[at]);
        guess.filter(|case| case.0 == key).or_else(search).map_or(&self.default, |case| &case.1).get()
    }
}

/// A translated method.
#[derive(Default)]
pub struct Compiled {
    pub ops: Box<[Cell<Op>]>,
    /// For each operation, the offset of its bytecode, and where its map starts.
    pub origins: Vec<(u16, u32)>,
    /// A bit for each slot that holds a reference, in as many words as the frame needs.
    pub maps: Vec<u64>,
    /// By indexes of operations.
    pub handlers: Vec<(Range<usize>, usize, u16)>,
    /// What the operations point at.
    pub _switches: Vec<crate::meta::Owned<Switch>>,
    /// The slot of the method's lock. The operands follow it.
    pub lock: R,
    /// The first operation that runs with that lock taken.
    pub body_start: usize,
}
