//! What an entry of a constant pool refers to.

use heapglass_classfile::{Constant, MemberRef, Pool, descriptor};

use crate::verbs;

/// A field or a method, as an instruction names it.
#[derive(Clone, Copy)]
pub(crate) struct Reference<'a> {
    /// With slashes.
    pub class: &'a str,
    pub name: &'a str,
    pub descriptor: &'a str,
}

impl Reference<'_> {
    /// Whether it is a field whose type is a collection.
    pub fn is_container(self) -> bool {
        descriptor::class_name(self.descriptor).is_some_and(verbs::is_container)
    }

    /// Whether it is a field whose type is its own class, as `next` is.
    pub fn is_link(self) -> bool {
        descriptor::class_name(self.descriptor) == Some(self.class)
    }
}

/// The field or method at an index of a class's pool.
pub(crate) fn reference(pool: &Pool, index: u16) -> Option<Reference<'_>> {
    if !matches!(pool.get(index), Constant::Field(..) | Constant::Method(..) | Constant::InterfaceMethod(..)) {
        return None;
    }
    let MemberRef { class: owner, name, descriptor, .. } = pool.member(index).ok()?;
    Some(Reference { class: pool.class(owner).ok()?, name, descriptor })
}
