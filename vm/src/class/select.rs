//! Which method a call runs: section 5.4.6 of the JVM's specification.
//!
//! There are no virtual tables. Selection is done on a first call, and the interpreter caches it.

use heapglass_classfile::flags;

use super::{ClassRef, MethodRef};
use crate::throw::{ABSTRACT_METHOD, ILLEGAL_ACCESS, INCOMPATIBLE, Result};
use crate::vm::Vm;

impl ClassRef {
    /// The methods of its interfaces that no other of them overrides.
    pub(super) fn most_specific(self, name: &str, descriptor: &str) -> Vec<MethodRef> {
        let declared = self.all_interfaces.iter().filter_map(|interface| interface.method(name, descriptor));
        let all: Vec<_> = declared.filter(|it| !it.is(flags::PRIVATE | flags::STATIC)).collect();
        let is_overridden =
            |method: &MethodRef| all.iter().any(|other| other != method && other.class.is_subtype_of(method.class));
        all.iter().copied().filter(|method| !is_overridden(method)).collect()
    }

    /// The one default method, for a class that has no other method of this name and descriptor.
    pub fn default_method(self, called: MethodRef) -> Result<MethodRef> {
        let mut defaults = self.most_specific(&called.name, &called.descriptor);
        defaults.retain(|it| !it.is(flags::ABSTRACT));
        match defaults[..] {
            [only] => Ok(only),
            [] => Err(ABSTRACT_METHOD.with(format!(
                "Receiver class {} does not define or inherit an implementation of {}",
                self.java_name(),
                called.quoted()
            ))),
            _ => Err(INCOMPATIBLE.with(format!("Conflicting default methods for {}", called.quoted()))),
        }
    }
}

impl Vm {
    /// The method that runs when `called` is invoked on an instance of `class`.
    pub fn select(&self, class: ClassRef, called: MethodRef) -> Result<MethodRef> {
        if let Some(&known) = class.selections.borrow().get(&called.serial) {
            return Ok(known);
        } else if !class.is_subtype_of(called.class) {
            let (class, interface) = (class.java_name(), called.class.java_name());
            return Err(
                INCOMPATIBLE.with(format!("Class {class} does not implement the requested interface {interface}"))
            );
        }
        // Down from the method's own class: one that is private to a package is also overridden by way of a method
        // of that package which makes it public.
        let (mut selected, mut is_visible_to_all) = (None, called.is(flags::PUBLIC | flags::PROTECTED));
        for owner in class.lineage().rev().filter(|it| called.class.is_interface() || it.is_subtype_of(called.class)) {
            let candidate =
                owner.method(&called.name, &called.descriptor).filter(|it| !it.is(flags::PRIVATE | flags::STATIC));
            if let Some(method) = candidate.filter(|_| is_visible_to_all || owner.shares_package(called.class)) {
                selected = Some(method);
                is_visible_to_all |= method.is(flags::PUBLIC | flags::PROTECTED);
            }
        }
        let selected = if called.is(flags::PRIVATE) {
            called
        } else {
            selected.map_or_else(|| class.default_method(called), Ok)?
        };
        if called.class.is_interface() && !selected.is(flags::PUBLIC | flags::PRIVATE) {
            return Err(ILLEGAL_ACCESS.with(selected.quoted()));
        }
        self.constrain(selected.class, called.class, &called.descriptor)?;
        class.selections.borrow_mut().insert(called.serial, selected);
        Ok(selected)
    }
}
