//! Replaces `jsr` and `ret`, which compilers up to Java 1.4 used for `finally`.
//!
//! Within a subroutine a local may be a reference for one caller and not for another, which no stack map can say. So
//! the method is copied for each chain of calls, and `ret` becomes a jump. What a copy cannot reach is never run.

use crate::{Body, Error, Handler, Instruction, Result, Type, require};

const MOST_INSTRUCTIONS: usize = 2_000_000;

/// The `jsr`s that have been passed and not returned to, the outermost first.
type Calls = Vec<usize>;

pub(crate) fn inline(body: &Body) -> Result<Body> {
    // Each instruction has two places in a copy, since `jsr` becomes two.
    let size = 2 * body.instructions.len();
    let (mut copies, mut result) = (vec![Calls::new()], Body { had_subroutines: true, ..Body::default() });
    let (mut reached, mut work) = (Vec::new(), vec![0]);
    while let Some(place) = work.pop() {
        require!(copies.len() * size <= MOST_INSTRUCTIONS, Verify, "Subroutines nest too deeply");
        result.instructions.resize(copies.len() * size, Instruction::Nop);
        reached.resize(copies.len() * size, false);
        if std::mem::replace(&mut reached[place], true) {
            continue;
        }
        let (copy, index) = (place / size, place % size / 2);
        let (calls, start) = (copies[copy].clone(), copy * size);
        let mut start_of = |calls: Calls| {
            size * copies.iter().position(|it| *it == calls).unwrap_or_else(|| {
                copies.push(calls);
                copies.len() - 1
            })
        };
        let entry = |call: &usize| body.instructions[*call].targets().next();
        let mut instruction = body.instructions[index].clone();
        match instruction {
            Instruction::Jsr(target) => {
                // A subroutine that is called again was left by a jump.
                let outer = calls.iter().copied().take_while(|call| entry(call) != Some(target));
                result.instructions[place] = Instruction::Push(Type::Object, 0);
                instruction = Instruction::Goto(start_of(outer.chain([index]).collect()) + 2 * target);
            }
            Instruction::Ret(local) => {
                let keeps_address = |call| {
                    entry(call).is_some_and(|it| body.instructions[it] == Instruction::Store(Type::Object, local))
                };
                let depth =
                    calls.iter().rposition(keeps_address).filter(|&depth| calls[depth] + 1 < body.instructions.len());
                let depth = depth.ok_or_else(|| Error::Verify("Illegal return from subroutine".to_owned()))?;
                instruction = Instruction::Goto(start_of(calls[..depth].to_vec()) + 2 * (calls[depth] + 1));
            }
            _ => instruction.targets_mut().for_each(|target| *target = start + 2 * *target),
        }
        if instruction.falls_through() {
            require!(index + 1 < body.instructions.len(), Verify, "Falling off the end of the code");
            work.push(place + 2);
        }
        work.extend(instruction.targets());
        work.extend(body.handlers.iter().filter(|it| it.range.contains(&index)).map(|it| start + 2 * it.target));
        result.instructions[place + 1] = instruction;
    }
    for start in (0..copies.len()).map(|copy| copy * size) {
        result.offsets.extend(body.offsets.iter().flat_map(|&offset| [offset; 2]));
        result.handlers.extend(body.handlers.iter().map(|Handler { range, target, class }| Handler {
            range: start + 2 * range.start..start + 2 * range.end,
            target: start + 2 * target,
            class: *class,
        }));
    }
    Ok(result)
}
