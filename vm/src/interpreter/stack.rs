//! A thread's frames. A callee's frame starts where its caller put the arguments, so a call copies nothing.
#![expect(unsafe_code)]

use std::cell::Cell;
use std::io;
use std::marker::PhantomData;

use heapglass_classfile::{Slots, Type};
use heapglass_gc::{Ref, Visitor};
use memmap2::{MmapOptions, MmapRaw};

use super::op::{Compiled, Op, R};
use crate::class::MethodRef;

/// Beyond the limit there is room for the most arguments that a method can have.
const SLACK_SLOTS: usize = 512;

/// A place in some code.
#[derive(Clone, Copy, PartialEq, Eq)]
#[repr(transparent)]
pub struct Pc(pub(super) *const Cell<Op>);

impl Pc {
    pub(super) fn at(ops: &[Cell<Op>], index: usize) -> Self {
        Self(ops[index..].as_ptr())
    }
}

#[derive(Clone, Copy)]
#[repr(C)]
pub(super) struct Record {
    /// The operation that it is at. The fast loop keeps the top frame's to itself until it stops or calls.
    pub pc: Pc,
    pub slots: *mut u64,
    /// None where Rust code made a call, and at the bottom.
    pub method: Option<MethodRef>,
}

pub struct Stack {
    /// The slots, then the records. Each frame starts above its caller's, so there are no more records than slots.
    _memory: MmapRaw,
    pub(super) limit: *mut u64,
    bottom: *mut Record,
    pub(super) top: Cell<*mut Record>,
}

impl Stack {
    pub fn new(bytes: usize, boundary: Pc) -> io::Result<Self> {
        let slots = bytes / size_of::<u64>();
        let length = (slots + SLACK_SLOTS) * (size_of::<u64>() + size_of::<Record>());
        let memory: MmapRaw = MmapOptions::new().len(length).no_reserve_swap().map_anon()?.into();
        let first: *mut u64 = memory.as_mut_ptr().cast();
        let (limit, bottom) = (first.wrapping_add(slots), first.wrapping_add(slots + SLACK_SLOTS).cast::<Record>());
        // SAFETY: the records start within the mapping, at a multiple of 8.
        unsafe { bottom.write(Record { pc: boundary, slots: first, method: None }) };
        Ok(Self { _memory: memory, limit, bottom, top: Cell::new(bottom) })
    }

    #[inline]
    pub fn top(&self) -> Frame<'_> {
        Frame { record: self.top.get(), stack: PhantomData }
    }

    fn all(&self) -> impl Iterator<Item = Frame<'_>> {
        let below = |frame: &Frame<'_>| {
            (frame.record != self.bottom).then(|| Frame { record: frame.record.wrapping_sub(1), stack: PhantomData })
        };
        std::iter::successors(Some(self.top()), below)
    }

    /// The frames of methods, the innermost first.
    pub fn frames(&self) -> impl Iterator<Item = (MethodRef, Frame<'_>)> {
        self.all().filter_map(|frame| Some((frame.method()?, frame)))
    }

    /// Tells apart the places that the innermost frames are at. With 64 bits, a clash is too unlikely to matter.
    #[inline]
    pub fn fingerprint(&self, depth: usize) -> u64 {
        // SAFETY: all records from the bottom to the top are written, and none changes meanwhile.
        let records =
            unsafe { std::slice::from_raw_parts(self.bottom, self.top.get().offset_from_unsigned(self.bottom) + 1) };
        // Native methods share their code, so the method counts too.
        let place = |record: &Record| {
            Some(record.pc.0.addr() as u64 ^ (std::ptr::from_ref(record.method?.get()).addr() as u64).rotate_left(32))
        };
        let mixed =
            records.iter().rev().filter_map(place).take(depth).map(|place| place.wrapping_mul(0x9e37_79b9_7f4a_7c15));
        mixed.fold(0, |sum: u64, place| sum.rotate_left(23).wrapping_add(place))
    }

    /// Whether a method has room for its frame at a slot of the top one.
    pub(super) fn has_room(&self, start: usize, method: MethodRef) -> bool {
        self.top().record().slots.wrapping_add(start + method.frame_slots as usize) <= self.limit
    }

    /// Pushes a boundary and a method's frame, above all of the top frame. False if there is no room.
    pub(super) fn enter(&self, boundary: Pc, method: MethodRef) -> bool {
        let start = self.top().method().map_or(0, |it| it.frame_slots as usize) + 2;
        if !self.has_room(start, method) {
            return false;
        }
        let slots = self.top().record().slots.wrapping_add(start);
        for record in [
            Record { pc: boundary, slots, method: None },
            Record { pc: method.entry.get(), slots, method: Some(method) },
        ] {
            self.top.update(|top| top.wrapping_add(1));
            // SAFETY: the two records have moved on by at least two slots, which are within the limit.
            unsafe { self.top.get().write(record) };
        }
        true
    }

    pub(super) fn pop(&self) {
        assert!(self.top.get() != self.bottom);
        self.top.update(|top| top.wrapping_sub(1));
    }

    /// Visits each reference, with the number of its frame among the [`frames`](Self::frames).
    pub fn visit_references(&self, visit: &mut dyn FnMut(usize, Ref) -> Ref) {
        let (mut depth, mut end) = (0, usize::MAX);
        for frame in self.all() {
            // Arguments are the callee's, and it may have put anything in their place.
            let start = frame.record().slots.addr();
            frame.visit_references((std::mem::replace(&mut end, start) - start) / size_of::<u64>(), &mut |object| {
                visit(depth, object)
            });
            depth += usize::from(frame.method().is_some());
        }
    }
}

/// A frame that is on a stack.
#[derive(Clone, Copy)]
pub struct Frame<'stack> {
    record: *mut Record,
    stack: PhantomData<&'stack Stack>,
}

impl<'stack> Frame<'stack> {
    #[inline]
    fn record(self) -> Record {
        // SAFETY: it is a record of the stack, at or below its top when this was made, and so has been written.
        unsafe { self.record.read() }
    }

    #[inline]
    fn update(self, record: Record) {
        // SAFETY: as above; no reference to a record is ever held.
        unsafe { self.record.write(record) }
    }

    #[inline]
    pub fn method(self) -> Option<MethodRef> {
        self.record().method
    }

    #[inline]
    pub(super) fn op(self) -> &'stack Cell<Op> {
        // SAFETY: a frame keeps its method's class loaded, and never leaves that method's code or the stubs.
        unsafe { &*self.record().pc.0 }
    }

    #[inline]
    fn slot(self, slot: R) -> &'stack Cell<u64> {
        debug_assert!(u32::from(slot) < self.method().map_or(1, |it| it.frame_slots));
        // SAFETY: slots come from the method's operations or descriptor, and room for its frame has been checked.
        unsafe { &*self.record().slots.add(slot.into()).cast() }
    }

    #[inline]
    pub fn get(self, slot: R) -> u64 {
        self.slot(slot).get()
    }

    #[inline]
    pub(super) fn set(self, slot: R, value: u64) {
        self.slot(slot).set(value);
    }

    #[inline]
    pub(super) fn object(self, slot: R) -> Ref {
        Ref(self.get(slot) as u32)
    }

    #[inline]
    pub(super) fn go_to(self, pc: Pc) {
        self.update(Record { pc, ..self.record() });
    }

    /// Goes on to the next operation, which every one that falls through has.
    #[inline]
    pub(super) fn advance(self) {
        self.go_to(Pc(self.record().pc.0.wrapping_add(1)));
    }

    /// Becomes the frame of another method, with the same arguments.
    #[inline]
    pub(super) fn restart_as(self, method: MethodRef) {
        self.update(Record { pc: method.entry.get(), method: Some(method), ..self.record() });
    }

    /// Its code and its place in that; none in a stub.
    pub(super) fn position(self) -> Option<(&'stack Compiled, usize)> {
        let compiled = self.method()?.get().compiled.get()?;
        Some((compiled, compiled.ops.element_offset(self.op())?))
    }

    /// The offset of the bytecode that it is at.
    pub fn offset(self) -> u16 {
        self.position().map_or(0, |(compiled, index)| compiled.origins[index].0)
    }

    /// The objects that it may have locked: those in the variables that its code unlocks, the last first.
    pub fn monitors(self) -> Vec<Ref> {
        let Some((compiled, index)) = self.position() else { return Vec::new() };
        let map = &compiled.maps[compiled.origins[index].1 as usize..];
        let unlocked =
            compiled.ops.iter().filter_map(|op| if let Op::MonitorExit(slot) = op.get() { Some(slot) } else { None });
        // A slot above the variables may be a callee's by now.
        let is_reference = |&slot: &R| slot <= compiled.lock && map[slot as usize / 64] >> (slot % 64) & 1 != 0;
        let slots: std::collections::BTreeSet<R> = unlocked.filter(is_reference).collect();
        slots.into_iter().rev().map(|slot| self.object(slot)).filter(|object| !object.is_null()).collect()
    }

    fn visit_references(self, own_slots: usize, visit: Visitor<'_>) {
        let Some(method) = self.method() else { return };
        let mut update = |slot: usize| self.set(slot as R, visit(self.object(slot as R)).0.into());
        if let Some((compiled, index)) = self.position() {
            let map = &compiled.maps[compiled.origins[index].1 as usize..];
            (0..own_slots.min(method.frame_slots as usize))
                .filter(|slot| map[slot / 64] >> (slot % 64) & 1 != 0)
                .for_each(update);
        } else {
            method.argument_types().fold(0, |slot, ty| {
                (ty == Type::Object).then(|| update(slot));
                slot + ty.slots()
            });
        }
    }
}
