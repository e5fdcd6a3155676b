//! The interpreter's inner loop.
//!
//! It runs operations until one needs more than a few instructions, and stops there without having changed anything.
//! So it never allocates slowly, collects, throws or lets another thread run.
#![expect(unsafe_code)]

use std::cmp::Ordering;

use heapglass_gc::Ref;
use heapglass_gc::layout::{ALIGNMENT, CLASS, ELEMENTS, LENGTH, LOCK_SHIFT, STATE, UNREGISTERED};

use super::op::Op;
use super::stack::{Pc, Record, Stack};
use crate::vm::Vm;

/// What a slot can be read as and written from.
trait Slot: Copy {
    fn read(slot: u64) -> Self;
    fn written(self) -> u64;
}

macro_rules! slots {
    ($($ty:ty: |$slot:ident| $read:expr, |$value:ident| $written:expr;)*) => {$(
        impl Slot for $ty {
            #[inline(always)]
            fn read($slot: u64) -> Self {
                $read
            }

            #[inline(always)]
            fn written(self) -> u64 {
                let $value = self;
                $written
            }
        }
    )*};
}

slots! {
    i8: |slot| slot as i8, |value| i32::from(value).written();
    i16: |slot| slot as i16, |value| i32::from(value).written();
    u16: |slot| slot as u16, |value| value.into();
    i32: |slot| slot as i32, |value| (value as u32).into();
    u32: |slot| slot as u32, |value| value.into();
    i64: |slot| slot as i64, |value| value as u64;
    u64: |slot| slot, |value| value;
    f32: |slot| f32::from_bits(slot as u32), |value| value.to_bits().into();
    f64: |slot| f64::from_bits(slot), |value| value.to_bits();
}

#[inline(always)]
fn compare<T: PartialOrd>(left: &T, right: &T, if_nan: i8) -> i32 {
    left.partial_cmp(right).map_or(if_nan, |order: Ordering| order as i8).into()
}

/// Runs the top frame of the running thread, whose id is the mark of its locks.
#[expect(
    clippy::too_many_lines,
    clippy::cast_ptr_alignment,
    reason = "one line for each operation, on aligned objects"
)]
#[inline(never)]
pub(super) fn run<const TRACKS_SITES: bool>(vm: &Vm, stack: &Stack, thread: u32) {
    // SAFETY: the code is verified, and was translated with the slots and jumps of its own frame and operations. So each
    // slot is within the frame, whose room was checked at the call; each reference is null, which is checked, or an
    // object of the class whose field offset is used; and each index is checked against its array's length.
    unsafe {
        let (heap, base) = (&vm.heap, vm.heap.pointer(Ref::NULL, 0, 0));
        let (mut top, mut fuel) = (stack.top.get(), vm.fuel.get());
        let (mut pc, mut slots) = ((*top).pc.0, (*top).slots);
        'run: loop {
            macro_rules! get {
                ($slot:expr, $ty:ty) => {
                    <$ty>::read(*slots.add($slot as usize))
                };
            }
            macro_rules! set {
                ($slot:expr, $value:expr) => {{
                    let value = Slot::written($value);
                    *slots.add($slot as usize) = value;
                }};
            }
            macro_rules! stop_if {
                ($condition:expr) => {
                    if $condition {
                        std::hint::cold_path();
                        break 'run;
                    }
                };
            }
            macro_rules! poll {
                () => {{
                    fuel -= 1;
                    stop_if!(fuel < 0);
                }};
            }
            macro_rules! jump {
                ($jump:expr) => {{
                    pc = pc.offset($jump as isize);
                    continue 'run;
                }};
            }
            macro_rules! branch {
                ($condition:expr, $jump:expr) => {
                    if $condition {
                        jump!($jump)
                    }
                };
            }
            macro_rules! unary {
                ($to:expr, $from:expr, $ty:ty, |$x:ident| $value:expr) => {{
                    let $x = get!($from, $ty);
                    set!($to, $value)
                }};
            }
            macro_rules! binary {
                ($to:expr, $left:expr, $right:expr, $ty:ty, |$a:ident, $b:ident| $value:expr) => {{
                    let ($a, $b) = (get!($left, $ty), get!($right, $ty));
                    set!($to, $value)
                }};
            }
            macro_rules! object {
                ($slot:expr) => {{
                    let object = get!($slot, u32) as usize;
                    stop_if!(object == 0);
                    base.add(object * ALIGNMENT)
                }};
            }
            macro_rules! at {
                ($object:expr, $offset:expr, $ty:ty) => {
                    *$object.add($offset as usize).cast::<$ty>()
                };
            }
            macro_rules! element {
                ($array:expr, $index:expr, $ty:ty) => {{
                    let (array, index) = (object!($array), get!($index, u32));
                    stop_if!(index >= at!(array, LENGTH, u32));
                    array.add(ELEMENTS).cast::<$ty>().add(index as usize)
                }};
            }
            macro_rules! write_reference {
                ($place:expr, $value:expr) => {{
                    let (place, value): (*mut u32, u32) = ($place, $value);
                    *place = value;
                    heap.after_write(place.addr() - base.addr(), Ref(value));
                }};
            }
            macro_rules! call {
                ($start:expr, $method:expr) => {{
                    let (method, start) = ($method, slots.add($start as usize));
                    stop_if!(start.wrapping_add(method.frame_slots as usize) > stack.limit);
                    poll!();
                    (*top).pc = Pc(pc);
                    (top, slots, pc) = (top.add(1), start, method.entry.get().0);
                    ((*top).slots, (*top).method) = (slots, Some(method));
                    continue 'run;
                }};
            }
            macro_rules! leave {
                () => {{
                    top = top.sub(1);
                    let Record { pc: caller, slots: caller_slots, .. } = *top;
                    (pc, slots) = (caller.0, caller_slots);
                }};
            }
            macro_rules! allocate {
                ($to:expr, $class:expr, $bytes:expr) => {{
                    let Some(address) = heap.take_quickly($bytes) else { break 'run };
                    at!(base.add(address), CLASS, u32) = $class;
                    set!($to, (address / ALIGNMENT) as u32);
                    if TRACKS_SITES {
                        (*top).pc = Pc(pc);
                        stack.top.set(top);
                        vm.track(Ref((address / ALIGNMENT) as u32));
                    }
                    base.add(address)
                }};
            }

            match *(*pc).as_ptr() {
                Op::Move(to, from) => set!(to, get!(from, u64)),
                Op::Move2(to, first, second) => {
                    set!(to, get!(first, u64));
                    set!(to as usize + 1, get!(second, u64));
                }
                Op::Move3(to, first, second, third) => {
                    set!(to, get!(first, u64));
                    set!(to as usize + 1, get!(second, u64));
                    set!(to as usize + 2, get!(third, u64));
                }
                Op::Const(to, value) => set!(to, value),
                Op::Mirror(to, class) => set!(to, class.mirror.get().0),

                Op::AddInt(to, a, b) => binary!(to, a, b, i32, |a, b| a.wrapping_add(b)),
                Op::SubInt(to, a, b) => binary!(to, a, b, i32, |a, b| a.wrapping_sub(b)),
                Op::MulInt(to, a, b) => binary!(to, a, b, i32, |a, b| a.wrapping_mul(b)),
                Op::DivInt(to, a, b) => binary!(to, a, b, i32, |a, b| if b == 0 { break } else { a.wrapping_div(b) }),
                Op::RemInt(to, a, b) => binary!(to, a, b, i32, |a, b| if b == 0 { break } else { a.wrapping_rem(b) }),
                Op::ShlInt(to, a, b) => binary!(to, a, b, u32, |a, b| a.wrapping_shl(b)),
                Op::ShrInt(to, a, b) => binary!(to, a, b, i32, |a, b| a.wrapping_shr(b as u32)),
                Op::UshrInt(to, a, b) => binary!(to, a, b, u32, |a, b| a.wrapping_shr(b)),
                Op::And(to, a, b) => binary!(to, a, b, u64, |a, b| a & b),
                Op::Or(to, a, b) => binary!(to, a, b, u64, |a, b| a | b),
                Op::Xor(to, a, b) => binary!(to, a, b, u64, |a, b| a ^ b),
                Op::AddLong(to, a, b) => binary!(to, a, b, i64, |a, b| a.wrapping_add(b)),
                Op::SubLong(to, a, b) => binary!(to, a, b, i64, |a, b| a.wrapping_sub(b)),
                Op::MulLong(to, a, b) => binary!(to, a, b, i64, |a, b| a.wrapping_mul(b)),
                Op::DivLong(to, a, b) => binary!(to, a, b, i64, |a, b| if b == 0 { break } else { a.wrapping_div(b) }),
                Op::RemLong(to, a, b) => binary!(to, a, b, i64, |a, b| if b == 0 { break } else { a.wrapping_rem(b) }),
                Op::ShlLong(to, a, b) => binary!(to, a, b, u64, |a, b| a.wrapping_shl(b as u32)),
                Op::ShrLong(to, a, b) => binary!(to, a, b, i64, |a, b| a.wrapping_shr(b as u32)),
                Op::UshrLong(to, a, b) => binary!(to, a, b, u64, |a, b| a.wrapping_shr(b as u32)),
                Op::AddFloat(to, a, b) => binary!(to, a, b, f32, |a, b| a + b),
                Op::SubFloat(to, a, b) => binary!(to, a, b, f32, |a, b| a - b),
                Op::MulFloat(to, a, b) => binary!(to, a, b, f32, |a, b| a * b),
                Op::DivFloat(to, a, b) => binary!(to, a, b, f32, |a, b| a / b),
                Op::RemFloat(to, a, b) => binary!(to, a, b, f32, |a, b| a % b),
                Op::AddDouble(to, a, b) => binary!(to, a, b, f64, |a, b| a + b),
                Op::SubDouble(to, a, b) => binary!(to, a, b, f64, |a, b| a - b),
                Op::MulDouble(to, a, b) => binary!(to, a, b, f64, |a, b| a * b),
                Op::DivDouble(to, a, b) => binary!(to, a, b, f64, |a, b| a / b),
                Op::RemDouble(to, a, b) => binary!(to, a, b, f64, |a, b| a % b),

                Op::AddBy(to, a, b) => unary!(to, a, i64, |a| a.wrapping_add(b)),
                Op::MulBy(to, a, b) => unary!(to, a, i64, |a| a.wrapping_mul(b)),
                Op::AndBy(to, a, b) => unary!(to, a, i64, |a| a & b),
                Op::OrBy(to, a, b) => unary!(to, a, i64, |a| a | b),
                Op::XorBy(to, a, b) => unary!(to, a, i64, |a| a ^ b),
                Op::ShlBy(to, a, b) => unary!(to, a, i64, |a| a.wrapping_shl(b as u32)),
                Op::ShrIntBy(to, a, b) => unary!(to, a, i32, |a| a.wrapping_shr(b as u32)),
                Op::UshrIntBy(to, a, b) => unary!(to, a, u32, |a| a.wrapping_shr(b as u32)),
                Op::DivIntBy(to, a, b) => unary!(to, a, i32, |a| a.checked_div(b as i32).unwrap_unchecked()),
                Op::RemIntBy(to, a, b) => unary!(to, a, i32, |a| a.checked_rem(b as i32).unwrap_unchecked()),
                Op::ShrLongBy(to, a, b) => unary!(to, a, i64, |a| a.wrapping_shr(b as u32)),
                Op::UshrLongBy(to, a, b) => unary!(to, a, u64, |a| a.wrapping_shr(b as u32)),
                Op::DivLongBy(to, a, b) => unary!(to, a, i64, |a| a.checked_div(b).unwrap_unchecked()),
                Op::RemLongBy(to, a, b) => unary!(to, a, i64, |a| a.checked_rem(b).unwrap_unchecked()),

                Op::IntToLong(to, from) => unary!(to, from, i32, |x| i64::from(x)),
                Op::IntToFloat(to, from) => unary!(to, from, i32, |x| x as f32),
                Op::IntToDouble(to, from) => unary!(to, from, i32, |x| f64::from(x)),
                Op::IntToByte(to, from) => set!(to, get!(from, i8)),
                Op::IntToShort(to, from) => set!(to, get!(from, i16)),
                Op::LongToFloat(to, from) => unary!(to, from, i64, |x| x as f32),
                Op::LongToDouble(to, from) => unary!(to, from, i64, |x| x as f64),
                Op::FloatToInt(to, from) => unary!(to, from, f32, |x| x as i32),
                Op::FloatToLong(to, from) => unary!(to, from, f32, |x| x as i64),
                Op::FloatToDouble(to, from) => unary!(to, from, f32, |x| f64::from(x)),
                Op::DoubleToInt(to, from) => unary!(to, from, f64, |x| x as i32),
                Op::DoubleToLong(to, from) => unary!(to, from, f64, |x| x as i64),
                Op::DoubleToFloat(to, from) => unary!(to, from, f64, |x| x as f32),
                Op::CompareLong(to, a, b) => binary!(to, a, b, i64, |a, b| a.cmp(&b) as i32),
                Op::CompareFloat(to, a, b, if_nan) => binary!(to, a, b, f32, |a, b| compare(&a, &b, if_nan)),
                Op::CompareDouble(to, a, b, if_nan) => binary!(to, a, b, f64, |a, b| compare(&a, &b, if_nan)),

                Op::IfEq(a, b, jump) => branch!(get!(a, i32) == get!(b, i32), jump),
                Op::IfNe(a, b, jump) => branch!(get!(a, i32) != get!(b, i32), jump),
                Op::IfLt(a, b, jump) => branch!(get!(a, i32) < get!(b, i32), jump),
                Op::IfGe(a, b, jump) => branch!(get!(a, i32) >= get!(b, i32), jump),
                Op::IfEqLong(a, b, jump) => branch!(get!(a, i64) == get!(b, i64), jump),
                Op::IfNeLong(a, b, jump) => branch!(get!(a, i64) != get!(b, i64), jump),
                Op::IfLtLong(a, b, jump) => branch!(get!(a, i64) < get!(b, i64), jump),
                Op::IfGeLong(a, b, jump) => branch!(get!(a, i64) >= get!(b, i64), jump),
                Op::IfEqTo(a, b, jump) => branch!(get!(a, i32) == b, jump),
                Op::IfNeTo(a, b, jump) => branch!(get!(a, i32) != b, jump),
                Op::IfLtTo(a, b, jump) => branch!(get!(a, i32) < b, jump),
                Op::IfGeTo(a, b, jump) => branch!(get!(a, i32) >= b, jump),
                Op::IfGtTo(a, b, jump) => branch!(get!(a, i32) > b, jump),
                Op::IfLeTo(a, b, jump) => branch!(get!(a, i32) <= b, jump),
                Op::Goto(jump) => jump!(jump),
                Op::Switch(key, switch) => jump!(switch.jump(get!(key, i32))),
                Op::Poll => poll!(),
                Op::Loop(jump) => {
                    poll!();
                    jump!(jump)
                }
                Op::CountAndLoop(counter, step, jump) => {
                    poll!();
                    unary!(counter, counter, i32, |count| count.wrapping_add(step));
                    jump!(jump)
                }

                Op::ArrayLength(to, array) => set!(to, at!(object!(array), LENGTH, u32)),
                Op::LoadByte(to, array, index) => set!(to, *element!(array, index, i8)),
                Op::LoadChar(to, array, index) => set!(to, *element!(array, index, u16)),
                Op::LoadShort(to, array, index) => set!(to, *element!(array, index, i16)),
                Op::Load32(to, array, index) => set!(to, *element!(array, index, u32)),
                Op::Load64(to, array, index) => set!(to, *element!(array, index, u64)),
                Op::Store8(from, array, index) => *element!(array, index, i8) = get!(from, i8),
                Op::Store16(from, array, index) => *element!(array, index, u16) = get!(from, u16),
                Op::Store32(from, array, index) => *element!(array, index, u32) = get!(from, u32),
                Op::Store64(from, array, index) => *element!(array, index, u64) = get!(from, u64),
                Op::StoreObject(from, array, index) => {
                    let (place, value) = (element!(array, index, u32), get!(from, u32));
                    stop_if!(value != 0 && !vm.may_hold(Ref(get!(array, u32)), Ref(value)));
                    write_reference!(place, value);
                }
                Op::GetByte(to, object, offset) => set!(to, at!(object!(object), offset, i8)),
                Op::GetChar(to, object, offset) => set!(to, at!(object!(object), offset, u16)),
                Op::GetShort(to, object, offset) => set!(to, at!(object!(object), offset, i16)),
                Op::Get32(to, object, offset) => set!(to, at!(object!(object), offset, u32)),
                Op::Get64(to, object, offset) => set!(to, at!(object!(object), offset, u64)),
                Op::Put8(from, object, offset) => at!(object!(object), offset, i8) = get!(from, i8),
                Op::Put16(from, object, offset) => at!(object!(object), offset, u16) = get!(from, u16),
                Op::Put32(from, object, offset) => at!(object!(object), offset, u32) = get!(from, u32),
                Op::Put64(from, object, offset) => at!(object!(object), offset, u64) = get!(from, u64),
                Op::PutObject(from, object, offset) => {
                    write_reference!(object!(object).add(offset as usize).cast(), get!(from, u32));
                }
                Op::GetStatic(to, cell) => set!(to, cell.get().get()),
                Op::PutStatic(from, cell) => cell.set(get!(from, u64)),

                Op::New(to, class, bytes) => _ = allocate!(to, class, bytes as usize),
                Op::NewArray(to, length, element_bytes, class) => {
                    // A negative length is too long for what is at hand.
                    let length = get!(length, u32);
                    let bytes = (ELEMENTS + length as usize * usize::from(element_bytes)).next_multiple_of(ALIGNMENT);
                    at!(allocate!(to, class, bytes), LENGTH, u32) = length;
                }
                Op::Construct(object) => stop_if!(at!(object!(object), STATE, u32) & UNREGISTERED != 0),
                Op::CheckCast(object, known, class) => {
                    let object = Ref(get!(object, u32));
                    if !object.is_null() && at!(base.add(object.address()), CLASS, u32) != known {
                        stop_if!(!vm.class_at(object).is_subtype_of(class));
                        if let Op::CheckCast(_, known, _) = &mut *(*pc).as_ptr() {
                            *known = heap.class_of(object);
                        }
                    }
                }
                Op::InstanceOf(to, object, class) => {
                    unary!(to, object, u32, |it| u32::from(it != 0 && vm.class_at(Ref(it)).is_subtype_of(class)));
                }
                Op::MonitorEnter(object) => {
                    let state = object!(object).add(STATE).cast::<u32>();
                    stop_if!(*state >> LOCK_SHIFT != 0);
                    *state |= thread << LOCK_SHIFT;
                }
                Op::MonitorExit(object) => {
                    let state = object!(object).add(STATE).cast::<u32>();
                    stop_if!(*state >> LOCK_SHIFT != thread);
                    *state ^= thread << LOCK_SHIFT;
                }

                Op::CallStatic(start, method) => call!(start, method),
                Op::CallDirect(start, method) => {
                    stop_if!(get!(start, u32) == 0);
                    call!(start, method)
                }
                Op::CallVirtual(start, serial, _) => {
                    let Some(method) = vm.dispatch.cached(at!(object!(start), CLASS, u32), serial) else { break };
                    call!(start, method)
                }
                Op::CallSite(start, appendix, site) => {
                    set!(appendix, site.object.get());
                    call!(start, site.method.unwrap_unchecked())
                }
                Op::Return(result) => {
                    set!(0, get!(result, u64));
                    leave!();
                }
                Op::ReturnVoid => leave!(),

                Op::NewFinalizable(..)
                | Op::NewArrays(..)
                | Op::Throw(_)
                | Op::Unlinked(..)
                | Op::Prepare
                | Op::Abstract
                | Op::Native
                | Op::Forward(..)
                | Op::Exit => break,
            }
            pc = pc.add(1);
        }
        (*top).pc = Pc(pc);
        stack.top.set(top);
        vm.fuel.set(fuel);
    }
}
