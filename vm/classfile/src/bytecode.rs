//! Decodes a method's bytes.

use std::ops::Range;

use crate::Type::{Byte, Char, Double, Float, Int, Long, Object, Short};
use crate::reader::Reader;
use crate::{
    Binary, Call, Code, Comparison, Condition, Error, FieldAccess, Instruction, Result, Switch, Type, require,
    subroutines,
};

/// The types in the order in which each family of opcodes has them.
const TYPES: [Type; 8] = [Int, Long, Float, Double, Object, Byte, Char, Short];
const CONDITIONS: [Condition; 6] =
    [Condition::Eq, Condition::Ne, Condition::Lt, Condition::Ge, Condition::Gt, Condition::Le];

/// A method's instructions.
#[derive(Clone, Debug, Default)]
pub struct Body {
    /// In order.
    pub instructions: Vec<Instruction>,
    /// Where each is in the method's bytes.
    pub offsets: Vec<u16>,
    /// In the order in which they are tried.
    pub handlers: Vec<Handler>,
    /// Whether subroutines were copied in, so that the method's stack maps do not fit it.
    pub had_subroutines: bool,
}

/// An exception handler, by indexes of instructions.
#[derive(Clone, Debug)]
pub struct Handler {
    /// What it covers.
    pub range: Range<usize>,
    /// Where it starts.
    pub target: usize,
    /// The index of the class that it catches; 0 for all.
    pub class: u16,
}

impl Body {
    /// Decodes code. Every target is then an instruction, and there is no `jsr` or `ret`.
    pub fn decode(code: &Code) -> Result<Self> {
        let (mut body, input) = (Self::default(), &mut Reader::new(&code.bytes));
        while !input.is_done() {
            body.offsets.push(input.position() as u16);
            body.instructions.push(instruction(input).map_err(|error| Error::Verify(error.to_string()))?);
        }
        let index_of = |offset: usize| {
            let index = u16::try_from(offset).ok().and_then(|offset| body.offsets.binary_search(&offset).ok());
            index.ok_or_else(|| Error::Verify(format!("Illegal target of jump, branch or handler: {offset}")))
        };
        for target in body.instructions.iter_mut().flat_map(Instruction::targets_mut) {
            *target = index_of(*target)?;
        }
        for &[start, end, target, class] in &code.handlers {
            let end = if usize::from(end) == code.bytes.len() { body.offsets.len() } else { index_of(end.into())? };
            body.handlers.push(Handler {
                range: index_of(start.into())?..end,
                target: index_of(target.into())?,
                class,
            });
        }
        let has_subroutines =
            body.instructions.iter().any(|it| matches!(it, Instruction::Jsr(_) | Instruction::Ret(_)));
        if has_subroutines { subroutines::inline(&body) } else { Ok(body) }
    }
}

/// Targets are left as offsets.
fn instruction(input: &mut Reader<'_>) -> Result<Instruction> {
    use Instruction as I;
    let (start, opcode) = (input.position(), input.u1()?);
    let nth = |first: u8| usize::from(opcode - first);
    let near = |input: &mut Reader<'_>| Ok(start.wrapping_add_signed((input.u2()? as i16).into()));
    let int = |value: i32| I::Push(Int, (value as u32).into());
    Ok(match opcode {
        0 => I::Nop,
        1 => I::Push(Object, 0),
        2..=8 => int(i32::from(opcode) - 3),
        9..=10 => I::Push(Long, nth(9) as u64),
        11..=13 => I::Push(Float, f32::from(opcode - 11).to_bits().into()),
        14..=15 => I::Push(Double, f64::from(opcode - 14).to_bits()),
        16 => int((input.u1()? as i8).into()),
        17 => int((input.u2()? as i16).into()),
        18 => I::Constant(input.u1()?.into(), 1),
        19..=20 => I::Constant(input.u2()?, opcode - 18),
        21..=25 => I::Load(TYPES[nth(21)], input.u1()?.into()),
        26..=45 => I::Load(TYPES[nth(26) / 4], nth(26) as u16 % 4),
        46..=53 => I::ArrayLoad(TYPES[nth(46)]),
        54..=58 => I::Store(TYPES[nth(54)], input.u1()?.into()),
        59..=78 => I::Store(TYPES[nth(59) / 4], nth(59) as u16 % 4),
        79..=86 => I::ArrayStore(TYPES[nth(79)]),
        87..=88 => I::Pop(opcode - 86),
        89..=94 => I::Dup { slots: 1 + (opcode - 89) / 3, under: (opcode - 89) % 3 },
        95 => I::Swap,
        96..=115 => I::Binary(
            TYPES[nth(96) % 4],
            [Binary::Add, Binary::Sub, Binary::Mul, Binary::Div, Binary::Rem][nth(96) / 4],
        ),
        116..=119 => I::Negate(TYPES[nth(116)]),
        120..=131 => I::Binary(
            TYPES[nth(120) % 2],
            [Binary::Shl, Binary::Shr, Binary::Ushr, Binary::And, Binary::Or, Binary::Xor][nth(120) / 2],
        ),
        132 => I::Increment(input.u1()?.into(), (input.u1()? as i8).into()),
        // Each of the four types to the other three.
        133..=144 => I::Convert(TYPES[nth(133) / 3], TYPES[nth(133) % 3 + usize::from(nth(133) % 3 >= nth(133) / 3)]),
        145..=147 => I::Convert(Int, TYPES[5 + nth(145)]),
        148 => I::Compare(Long, 0),
        149..=152 => I::Compare(TYPES[2 + nth(149) / 2], [-1, 1][nth(149) % 2]),
        153..=158 => I::If(Comparison::Zero(Int), CONDITIONS[nth(153)], near(input)?),
        159..=164 => I::If(Comparison::Pair(Int), CONDITIONS[nth(159)], near(input)?),
        165..=166 => I::If(Comparison::Pair(Object), CONDITIONS[nth(165)], near(input)?),
        167 => I::Goto(near(input)?),
        168 => I::Jsr(near(input)?),
        169 => I::Ret(input.u1()?.into()),
        170..=171 => I::Switch(Box::new(switch(input, start, opcode == 170)?)),
        172..=176 => I::Return(Some(TYPES[nth(172)])),
        177 => I::Return(None),
        178..=181 => I::Field(
            [FieldAccess::GetStatic, FieldAccess::PutStatic, FieldAccess::Get, FieldAccess::Put][nth(178)],
            input.u2()?,
        ),
        182..=184 => I::Invoke([Call::Virtual, Call::Special, Call::Static][nth(182)], input.u2()?),
        185..=186 => I::Invoke([Call::Interface, Call::Dynamic][nth(185)], (input.u4()? >> 16) as u16),
        187 => I::New(input.u2()?),
        188 => {
            let code = input.u1()?;
            let element = Type::PRIMITIVES.into_iter().find(|&ty| ty as u8 == code);
            I::NewPrimitiveArray(element.ok_or_else(|| Error::Verify(format!("Illegal primitive array type {code}")))?)
        }
        189 => I::NewArray(input.u2()?),
        190 => I::ArrayLength,
        191 => I::Throw,
        192 => I::CheckCast(input.u2()?),
        193 => I::InstanceOf(input.u2()?),
        194 => I::MonitorEnter,
        195 => I::MonitorExit,
        196 => wide(input)?,
        197 => I::NewArrays(input.u2()?, input.u1()?),
        198..=199 => I::If(Comparison::Zero(Object), CONDITIONS[nth(198)], near(input)?),
        200 => I::Goto(far(input, start)?),
        201 => I::Jsr(far(input, start)?),
        _ => return Err(Error::Verify(format!("Bad instruction: {opcode:x}"))),
    })
}

fn far(input: &mut Reader<'_>, start: usize) -> Result<usize> {
    Ok(start.wrapping_add_signed(input.u4()? as i32 as isize))
}

fn wide(input: &mut Reader<'_>) -> Result<Instruction> {
    let (opcode, local) = (input.u1()?, input.u2()?);
    Ok(match opcode {
        21..=25 => Instruction::Load(TYPES[usize::from(opcode - 21)], local),
        54..=58 => Instruction::Store(TYPES[usize::from(opcode - 54)], local),
        132 => Instruction::Increment(local, input.u2()? as i16),
        169 => Instruction::Ret(local),
        _ => return Err(Error::Verify(format!("Bad wide instruction: {opcode:x}"))),
    })
}

fn switch(input: &mut Reader<'_>, start: usize, is_table: bool) -> Result<Switch> {
    input.take(3 - start % 4)?;
    let (default, first) = (far(input, start)?, input.u4()? as i32);
    let cases: Vec<(i32, usize)> = if is_table {
        let last = input.u4()? as i32;
        require!(first <= last, Verify, "low must be less than or equal to high in tableswitch");
        (first..=last).map(|key| Ok((key, far(input, start)?))).collect::<Result<_>>()?
    } else {
        (0..first as u32).map(|_| Ok((input.u4()? as i32, far(input, start)?))).collect::<Result<_>>()?
    };
    require!(cases.is_sorted_by(|a, b| a.0 < b.0), Verify, "Bad lookupswitch instruction");
    Ok(Switch { cases, default })
}
