//! The lines that call some methods, for what no field of the program holds: the JDK's tables, threads and buffers.

use std::collections::BTreeSet;

use heapglass_classfile::Instruction;

use crate::mentions::Mention;
use crate::program::Scope;
use crate::reference::Reference;
use crate::{Error, Line, Program, Role};

impl Program<'_> {
    /// The lines in these classes that call any of some methods, each given as the end of `Class.method`.
    /// Those outside initialisers come first.
    pub fn calls(&self, classes: &BTreeSet<String>, methods: &[&str], role: Role) -> Result<Vec<Line>, Error> {
        let is_wanted = |target: Reference<'_>| {
            let mut named = methods.iter().filter_map(|wanted| wanted.strip_suffix(target.name)?.strip_suffix('.'));
            named.any(|class| target.class.replace('/', ".").ends_with(class))
        };
        let mut candidates = BTreeSet::new();
        for (class, name) in methods.iter().filter_map(|wanted| wanted.rsplit_once('.')) {
            candidates.extend(self.classes_with(&Scope::Loaded, Mention::of_call(class, name))?);
        }
        let mut callers = Vec::new();
        for class in candidates.intersection(classes) {
            callers.extend(self.methods_in(class, is_wanted)?);
        }
        let mut lines = Vec::new();
        for method in callers {
            let body = method.body();
            for (instruction, &offset) in body.instructions.iter().zip(&body.offsets) {
                let target = method.named_by(instruction).filter(|_| matches!(instruction, Instruction::Invoke(..)));
                // A constructor's call of its superclass's makes no other object.
                let is_chained = |target: Reference<'_>| {
                    target.name == "<init>" && method.class.superclass.as_deref() == Some(target.class)
                };
                if target.is_some_and(|target| is_wanted(target) && !is_chained(target)) {
                    lines.push(method.line(role, offset));
                }
            }
        }
        lines.sort_by_key(|line| (line.method.ends_with(".<clinit>"), line.method.ends_with(".<init>")));
        lines.dedup();
        Ok(lines)
    }
}
