//! The operand stack during translation, and the operations that are written for it.
//!
//! A load or a constant is not copied to the stack but remembered, so that what uses it can name it directly.

use heapglass_classfile::{Frame, Slots, Type};

use super::op::{Op, R};

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Operand {
    /// In its own slot.
    Settled,
    /// The same as a local, or as an operand below it.
    Copy(R),
    Const(u64),
}

#[derive(Default)]
pub(super) struct Writer {
    pub ops: Vec<Op>,
    pub origins: Vec<(u16, u32)>,
    pub maps: Vec<u64>,
    /// The types before the instruction in hand, and the offset of its bytecode.
    pub frame: Frame,
    pub offset: u16,
    /// The operands before it, one for each slot.
    pub stack: Vec<Operand>,
    /// How many of those it has not taken.
    pub height: usize,
    /// The slot of the method's lock, which the operands follow, and whether that is in use.
    pub lock: R,
    pub is_synchronized: bool,
    pub map_words: usize,
}

impl Writer {
    pub fn slot(&self, position: usize) -> R {
        self.lock + 1 + position as R
    }

    /// Writes an operation that the fast loop never stops at.
    pub fn emit(&mut self, op: Op) {
        self.ops.push(op);
        self.origins.push((self.offset, 0));
    }

    /// Writes an operation with a map of the references in the frame.
    pub fn emit_mapped(&mut self, op: Op) {
        let (start, first_operand) = (self.maps.len(), usize::from(self.slot(0)));
        self.maps.resize(start + self.map_words, 0);
        let locals = self.frame.locals.iter().enumerate().filter(|(_, it)| it.is_reference()).map(|(slot, _)| slot);
        let operands = self.frame.stack.iter().zip(&self.stack).enumerate();
        let operands = operands
            .filter(|(_, (ty, it))| ty.is_reference() && **it == Operand::Settled)
            .map(|(at, _)| first_operand + at);
        for slot in locals.chain(operands).chain(self.is_synchronized.then_some(self.lock.into())) {
            self.maps[start + slot / 64] |= 1 << (slot % 64);
        }
        let previous =
            start.checked_sub(self.map_words).filter(|&previous| self.maps[previous..start] == self.maps[start..]);
        self.maps.truncate(previous.unwrap_or(start) + self.map_words);
        self.ops.push(op);
        self.origins.push((self.offset, previous.unwrap_or(start) as u32));
    }

    /// Puts the operands at some positions in their own slots.
    pub fn settle(&mut self, positions: std::ops::Range<usize>) {
        let mut position = positions.start;
        while position < positions.end {
            let to = self.slot(position);
            let (op, count) = match self.stack[position..positions.end] {
                [Operand::Copy(first), Operand::Copy(second), Operand::Copy(third), ..] => {
                    (Some(Op::Move3(to, first, second, third)), 3)
                }
                [Operand::Copy(first), Operand::Copy(second), ..] => (Some(Op::Move2(to, first, second)), 2),
                [Operand::Copy(from), ..] => (Some(Op::Move(to, from)), 1),
                [Operand::Const(value), ..] => (Some(Op::Const(to, value)), 1),
                _ => (None, 1),
            };
            op.into_iter().for_each(|op| self.emit(op));
            self.stack[position..position + count].fill(Operand::Settled);
            position += count;
        }
    }

    /// Settles the operands that are left and are copies of a local, which is about to change.
    pub fn detach(&mut self, local: R, ty: Type) {
        // A wide value in the slot before loses its second half, and with that its type.
        let changed = local.saturating_sub(1)..local + ty.slots() as R;
        for position in 0..self.height {
            let is_wide = self.frame.stack.get(position + 1) == Some(&heapglass_classfile::Slot::Half);
            if matches!(self.stack[position], Operand::Copy(it) if changed.contains(&it) && (it >= local || is_wide)) {
                self.settle(position..position + 1);
            }
        }
    }

    /// Takes the top operand as it is.
    pub fn take_operand(&mut self, ty: Type) -> Operand {
        self.height -= ty.slots();
        if self.stack[self.height] == Operand::Settled {
            Operand::Copy(self.slot(self.height))
        } else {
            self.stack[self.height]
        }
    }

    /// Takes the top operand, and gives the slot that it is in.
    pub fn take(&mut self, ty: Type) -> R {
        if let Operand::Copy(slot) = self.take_operand(ty) {
            return slot;
        }
        self.settle(self.height..self.height + 1);
        self.slot(self.height)
    }

    /// Takes the top operand if it is a constant that `is_usable`.
    pub fn take_constant(&mut self, ty: Type, is_usable: impl Fn(i64) -> bool) -> Option<i64> {
        let Operand::Const(bits) = self.stack[self.height - ty.slots()] else { return None };
        let value = if ty == Type::Long { bits as i64 } else { (bits as i32).into() };
        is_usable(value).then(|| self.height -= ty.slots()).map(|()| value)
    }

    /// Takes so many slots of operands, and gives the first of those, with each in its own.
    pub fn take_in_place(&mut self, slots: usize) -> R {
        self.settle(self.height - slots..self.height);
        self.height -= slots;
        self.slot(self.height)
    }
}
