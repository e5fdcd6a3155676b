//! Linking: a class is verified, with its supertypes, before any of its code runs.

use std::cell::Cell;

use heapglass_classfile::{Flow, Hierarchy, Name, flags};

use super::{ClassRef, State};
use crate::throw::{Result, STACK_OVERFLOW, Throw};
use crate::vm::Vm;

/// Other classes, as one class's loader sees them.
struct Neighbours<'a> {
    vm: &'a Vm,
    class: ClassRef,
    failure: Cell<Option<Throw>>,
}

impl Vm {
    pub fn link(&self, class: ClassRef) -> Result<()> {
        if class.state.get() != State::Loaded {
            return Ok(());
        } else if self.thread().is_short_of_native_stack() {
            return Err(STACK_OVERFLOW.bare());
        }
        class.superclass().iter().chain(&class.interfaces).try_for_each(|&other| self.link(other))?;
        let neighbours = Neighbours { vm: self, class, failure: Cell::new(None) };
        for method in class.methods().iter().filter(|_| !class.is_trusted) {
            let verdict = self.scope(|| Flow::verify(&class.file, method, &neighbours));
            // Version 50 is verified again by inference if its stack maps fail, which may forgive a missing class.
            let failure = neighbours.failure.take();
            verdict.map_err(|error| failure.unwrap_or_else(|| error.into()))?;
        }
        // Loading other classes may have let another thread get ahead.
        if class.state.get() == State::Loaded {
            class.state.set(State::Linked);
        }
        Ok(())
    }
}

impl Neighbours<'_> {
    fn load(&self, name: &str) -> Option<ClassRef> {
        // Since Java 21, a switch that covers every case throws this otherwise. To verify that, its superclass will do.
        let is_newer = self.vm.seal.is_some() && name == "java/lang/MatchException";
        let name = if is_newer { "java/lang/RuntimeException" } else { name };
        self.vm.load_for(self.class, name).map_err(|failure| self.failure.set(Some(failure))).ok()
    }
}

impl Hierarchy for Neighbours<'_> {
    fn is_interface(&self, class: &str) -> Option<bool> {
        Some(self.load(class)?.is_interface())
    }

    fn extends(&self, class: &str, superclass: &str) -> Option<bool> {
        Some(self.load(class)?.is_subtype_of(self.load(superclass)?))
    }

    fn common_superclass(&self, one: &str, other: &str) -> Option<Name> {
        let (one, other) = (self.load(one)?, self.load(other)?);
        let mut common = one.lineage().filter(|&it| !it.is_interface() && other.is_subtype_of(it));
        // The name must mean the same class here as it does to its subclasses.
        common.find(|&it| self.load(&it.name) == Some(it)).map(|it| it.name.clone())
    }

    fn declares_field(&self, name: &str, descriptor: &str) -> bool {
        self.class.find_field(name, descriptor).is_some_and(|field| field.class == self.class)
    }

    fn is_protected_elsewhere(&self, class: &str, name: &str, descriptor: &str) -> bool {
        let lineage = self.class.lineage().skip(1).skip_while(|it| *it.name != *class);
        let mut members = lineage.filter_map(|it| {
            let field = || it.field(name).filter(|field| *field.descriptor == *descriptor).map(|field| field.flags);
            Some((it, it.method(name, descriptor).map(|method| method.flags).or_else(field)?))
        });
        members.next().is_some_and(|(owner, flags)| flags & flags::PROTECTED != 0 && !self.class.shares_package(owner))
    }
}
