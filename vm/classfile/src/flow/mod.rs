//! The types of a method's locals and operands at each instruction.
//!
//! One set of rules serves two ends. With a [`Hierarchy`] it is the verifier. Without one all references are alike,
//! and it tells a collector which slots hold them.

mod stack_maps;
mod step;
mod types;

pub use self::types::{Hierarchy, Slot};
use self::types::{THROWABLE, Types};
use crate::{Body, ClassFile, Code, Error, Instruction, Member, Result, descriptor, flags, require};

/// Frames are kept for each block, so a method with very many of both would take gigabytes.
const MOST_SLOTS: usize = 1 << 25;

/// The types at one instruction. A long or a double is followed by [`Slot::Half`].
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Frame {
    /// As many as the method has.
    pub locals: Vec<Slot>,
    /// The top last.
    pub stack: Vec<Slot>,
    /// In a constructor, whether it has yet to call another.
    is_this_unready: bool,
}

/// The analysis of one method.
pub struct Flow<'a> {
    class: &'a ClassFile,
    method: &'a Member,
    code: &'a Code,
    body: &'a Body,
    types: Types<'a>,
}

impl<'a> Flow<'a> {
    /// An analysis that takes all references to be alike, and so loads no class.
    pub fn of_references(class: &'a ClassFile, method: &'a Member, code: &'a Code, body: &'a Body) -> Self {
        Self { class, method, code, body, types: Types::new(None) }
    }

    /// Verifies a method: against its stack maps, or by inference if it is older than those.
    pub fn verify(class: &ClassFile, method: &Member, hierarchy: &dyn Hierarchy) -> Result<()> {
        let Some(code) = &method.code else { return Ok(()) };
        let verify = || {
            let body = &Body::decode(code)?;
            require!(!body.had_subroutines || class.version <= 50, Verify, "Bad instruction: jsr or ret");
            let mut flow = Flow { class, method, code, body, types: Types::new(Some(hierarchy)) };
            match class.version {
                51.. => flow.check(),
                50 if !body.had_subroutines && flow.check().is_ok() => Ok(()),
                _ => flow.infer().map(drop),
            }
        };
        verify().map_err(|error| match error {
            Error::Verify(cause) => {
                Error::Verify(format!("{cause} in {}.{}{}", class.name, method.name, method.descriptor))
            }
            other => other,
        })
    }

    /// The arguments' types, with no unused locals after them.
    fn arguments(&mut self) -> Vec<Slot> {
        let is_constructor = &*self.method.name == "<init>" && self.class.superclass.is_some();
        let this =
            if is_constructor { self.types.known(Slot::UnreadyThis) } else { self.types.class(&self.class.name) };
        let mut locals = Vec::from_iter((!self.method.is(flags::STATIC)).then_some(this));
        descriptor::parameters(&self.method.descriptor)
            .for_each(|it| self.types.of_descriptor(it).push_to(&mut locals));
        locals
    }

    fn frame(&self, mut locals: Vec<Slot>, stack: Vec<Slot>) -> Result<Frame> {
        require!(
            locals.len() <= self.code.max_locals.into() && stack.len() <= self.code.max_stack.into(),
            Verify,
            "A frame exceeds the method's size"
        );
        let is_this_unready = locals.contains(&Slot::UnreadyThis);
        locals.resize(self.code.max_locals.into(), Slot::Top);
        Ok(Frame { locals, stack, is_this_unready })
    }

    /// The frame in which the method starts.
    pub fn entry(&mut self) -> Result<Frame> {
        let arguments = self.arguments();
        self.frame(arguments, Vec::new())
    }

    fn check_size(&self, frames: usize) -> Result<()> {
        let slots = usize::from(self.code.max_locals) + usize::from(self.code.max_stack);
        require!(frames * slots <= MOST_SLOTS, Verify, "The method has too many branches and locals");
        Ok(())
    }

    /// Steps over an instruction, and shows `visit` each place that it can jump or throw to, with the frame there.
    fn visit_successors(
        &mut self,
        index: usize,
        frame: &mut Frame,
        are_locals_new: bool,
        mut visit: impl FnMut(&mut Types<'a>, usize, &Frame) -> Result<()>,
    ) -> Result<()> {
        let body = self.body;
        for handler in
            body.handlers.iter().filter(|it| it.range.contains(&index) && (are_locals_new || it.range.start == index))
        {
            let caught =
                if handler.class == 0 { THROWABLE } else { self.types.class(self.class.pool.class(handler.class)?) };
            require!(
                self.code.max_stack > 0 && self.types.fits(caught, THROWABLE)?,
                Verify,
                "Catch type is not a subclass of Throwable"
            );
            let operands = std::mem::replace(&mut frame.stack, vec![self.types.known(caught)]);
            visit(&mut self.types, handler.target, frame)?;
            frame.stack = operands;
        }
        let located = |error| match error {
            Error::Verify(cause) | Error::Format(cause) => {
                Error::Verify(format!("{cause} at offset {}", body.offsets[index]))
            }
            other => other,
        };
        self.step(index, frame).map_err(located)?;
        let instruction = &body.instructions[index];
        require!(
            !instruction.falls_through() || index + 1 < body.instructions.len(),
            Verify,
            "Control flow falls through code end"
        );
        instruction.targets().try_for_each(|target| visit(&mut self.types, target, frame)).map_err(located)
    }

    /// Whether the instruction before this one may have changed the type of a local.
    fn follows_change(&self, index: usize) -> bool {
        index == 0
            || matches!(
                self.body.instructions[index - 1],
                Instruction::Store(..) | Instruction::Invoke(crate::Call::Special, _) | Instruction::New(_)
            )
    }

    /// One pass, in which every jump must fit the frame that the compiler declared for its target.
    fn check(&mut self) -> Result<()> {
        let (declared, mut current) = (self.declared_frames()?, Some(self.entry()?));
        let fits = |types: &mut Types<'a>, target: usize, frame: &Frame| {
            let Some(declared) = &declared[target] else {
                return Err(Error::Verify("Expecting a stackmap frame at branch target".to_owned()));
            };
            require!(types.frame_fits(frame, declared)?, Verify, "Inconsistent stackmap frames");
            Ok(())
        };
        for (index, instruction) in self.body.instructions.iter().enumerate() {
            if let Some(frame) = current.as_ref().filter(|_| declared[index].is_some()) {
                fits(&mut self.types, index, frame)?;
            }
            let frame = declared[index].clone().or(current);
            let mut frame = frame.ok_or_else(|| Error::Verify("Expecting a stack map frame".to_owned()))?;
            self.visit_successors(index, &mut frame, declared[index].is_some() || self.follows_change(index), fits)?;
            current = instruction.falls_through().then_some(frame);
        }
        Ok(())
    }

    /// The frame at the start and at each instruction that is jumped or thrown to; none at others, and in dead code.
    pub fn infer(&mut self) -> Result<Vec<Option<Frame>>> {
        let (instructions, handlers) = (&self.body.instructions, &self.body.handlers);
        let mut is_target = vec![false; instructions.len()];
        instructions
            .iter()
            .flat_map(Instruction::targets)
            .chain(handlers.iter().map(|it| it.target))
            .for_each(|it| is_target[it] = true);
        self.check_size(is_target.iter().filter(|it| **it).count())?;
        let (mut frames, mut work) = (vec![None; instructions.len()], std::collections::BTreeSet::from([0]));
        frames[0] = Some(self.entry()?);
        while let Some((start, mut frame)) = work.pop_first().and_then(|start| Some((start, frames[start].clone()?))) {
            let mut merge = |types: &mut Types<'a>, target: usize, frame: &Frame| {
                let has_changed = match &mut frames[target] {
                    Some(known) => types.merge_frames(known, frame)?,
                    unknown => unknown.replace(frame.clone()).is_none(),
                };
                work.extend(has_changed.then_some(target));
                Ok(())
            };
            for index in start.. {
                self.visit_successors(index, &mut frame, index == start || self.follows_change(index), &mut merge)?;
                if !instructions[index].falls_through() {
                    break;
                } else if is_target[index + 1] {
                    merge(&mut self.types, index + 1, &frame)?;
                    break;
                }
            }
        }
        Ok(frames)
    }
}
