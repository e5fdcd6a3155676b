//! Finds the branches that compare a collection's size with a limit.

use std::ops::Range;

use heapglass_classfile::{Body, Comparison, FieldAccess, Instruction, Type};

use crate::flow::{Fact, Flow};
use crate::program::Method;
use crate::reference::reference;

/// What the code compares before it removes an entry, or refuses one.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Bound {
    /// The size, with this number.
    Entries(u64),
    /// The size, with a field.
    Field {
        /// The class through which the code reads it.
        class: String,
        /// Its name.
        name: String,
    },
    /// A total that it keeps, such as of bytes.
    Total,
}

/// The bound that the branch at this index tests, if it compares the size, or a total that the method keeps, with a limit.
pub(crate) fn size_test(method: &Method, flow: &Flow, index: usize) -> Option<Bound> {
    let (left, right) = match (&flow.body.instructions[index], flow.operands(index, 1)?) {
        (Instruction::If(Comparison::Pair(Type::Int), ..), _) => {
            flow.operands(index, 2).map(|pair| (pair[0], pair[1]))?
        }
        (_, &[Fact::Compared(at)]) => flow.operands(at, 4).map(|slots| (slots[0], slots[2]))?,
        _ => return None,
    };
    let is_written = |field| {
        let writes = [FieldAccess::Put, FieldAccess::PutStatic].map(|access| Instruction::Field(access, field));
        flow.body.instructions.iter().any(|instruction| writes.contains(instruction))
    };
    [(left, right), (right, left)].into_iter().find_map(|pair| match pair {
        (Fact::Size, Fact::Number(limit @ 2..)) => Some(Bound::Entries(limit as u64)),
        (Fact::Size, Fact::NumberField(field)) if !is_written(field) => {
            let field = reference(&method.class.pool, field)?;
            Some(Bound::Field { class: field.class.replace('/', "."), name: field.name.to_owned() })
        }
        (Fact::NumberField(total), Fact::NumberField(limit)) if is_written(total) && !is_written(limit) => {
            Some(Bound::Total)
        }
        (Fact::NumberField(total), Fact::Number(2..)) if is_written(total) => Some(Bound::Total),
        _ => None,
    })
}

/// The instructions that run or not by the branch at this index.
pub(crate) fn decided_by(body: &Body, index: usize) -> Range<usize> {
    let Instruction::If(_, _, target) = body.instructions[index] else { return 0..0 };
    if target <= index {
        return target..index;
    }
    match body.instructions[target - 1] {
        // The rest of a condition with `||`, or the jump over an `else`.
        Instruction::If(_, _, end) | Instruction::Goto(end) if end > target => index..end,
        Instruction::Return(_) | Instruction::Throw => index..body.instructions.len(),
        _ => index..target,
    }
}
