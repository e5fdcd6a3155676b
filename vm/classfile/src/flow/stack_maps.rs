//! Reads `StackMapTable`: the frames that the compiler declares.

use super::{Flow, Frame, Slot};
use crate::reader::Reader;
use crate::{Error, Instruction, Result, require};

impl Flow<'_> {
    /// The frame that is declared for each instruction, if one is.
    pub(super) fn declared_frames(&mut self) -> Result<Vec<Option<Frame>>> {
        let (mut frames, mut locals, mut next_offset) = (vec![None; self.body.offsets.len()], self.arguments(), 0);
        self.code.attributes.read("StackMapTable", |input| {
            let count = input.u2()?;
            self.check_size(count.into())?;
            for _ in 0..count {
                let kind = input.u1()?;
                let offset = next_offset + usize::from(if kind < 128 { u16::from(kind % 64) } else { input.u2()? });
                let mut stack = Vec::new();
                match kind {
                    0..64 | 251 => {}
                    64..128 | 247 => self.read_slots(input, 1, &mut stack)?,
                    128..247 => {
                        return Err(Error::Format("StackMapTable format error: reserved frame type".to_owned()));
                    }
                    248..251 => {
                        for _ in kind..251 {
                            locals.pop_if(|last| *last == Slot::Half);
                            require!(locals.pop().is_some(), Format, "StackMapTable format error: bad chop");
                        }
                    }
                    252..255 => self.read_slots(input, (kind - 251).into(), &mut locals)?,
                    255 => {
                        locals.clear();
                        for slots in [&mut locals, &mut stack] {
                            let count = input.u2()?;
                            self.read_slots(input, count, slots)?;
                        }
                    }
                }
                frames[self.index_at(offset)?] = Some(self.frame(locals.clone(), stack)?);
                next_offset = offset + 1;
            }
            Ok(())
        })?;
        Ok(frames)
    }

    fn index_at(&self, offset: usize) -> Result<usize> {
        let index = self.body.offsets.binary_search_by_key(&offset, |&it| it.into());
        index.map_err(|_| Error::Verify("StackMapTable error: bad offset".to_owned()))
    }

    fn read_slots(&mut self, input: &mut Reader<'_>, count: u16, slots: &mut Vec<Slot>) -> Result<()> {
        const SIMPLE: [Slot; 7] =
            [Slot::Top, Slot::Int, Slot::Float, Slot::Double, Slot::Long, Slot::Null, Slot::UnreadyThis];
        for _ in 0..count {
            let slot = match input.u1()? {
                tag @ 0..7 => SIMPLE[usize::from(tag)],
                7 => self.types.class(self.class.pool.class(input.u2()?)?),
                8 => {
                    let index = self.index_at(input.u2()?.into())?;
                    require!(
                        matches!(self.body.instructions[index], Instruction::New(_)),
                        Format,
                        "StackMapTable format error: bad offset for Uninitialized"
                    );
                    Slot::Unready(index as u32)
                }
                _ => return Err(Error::Format("StackMapTable format error: bad verification type".to_owned())),
            };
            slot.push_to(slots);
        }
        Ok(())
    }
}
