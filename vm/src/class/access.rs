//! Who may use which class and member: section 5.4.4 of the JVM's specification.

use heapglass_classfile::flags;

use super::ClassRef;
use crate::throw::Result;
use crate::vm::Vm;

impl ClassRef {
    /// Whether both are in one run-time package.
    pub fn shares_package(self, other: Self) -> bool {
        self.loader == other.loader && self.package() == other.package()
    }
}

impl Vm {
    pub(super) fn can_access_class(&self, from: ClassRef, class: ClassRef) -> bool {
        let class = class.element();
        let is_exported =
            || class.ty() != Some(heapglass_classfile::Type::Object) || self.is_exported(class, from.module);
        from.is_trusted || from.shares_package(class) || (class.is(flags::PUBLIC) && is_exported())
    }

    /// `named` is the class by which `from` refers to the member, and `owner` the one that declares it.
    pub(super) fn can_access_member(
        &self,
        from: ClassRef,
        named: ClassRef,
        owner: ClassRef,
        flags: u16,
    ) -> Result<bool> {
        let is_related = || {
            flags & flags::STATIC != 0
                || from.is_subtype_of(named)
                || named.is_subtype_of(from)
                || named.component().is_some()
        };
        Ok(match flags & flags::VISIBILITY {
            _ if from.is_trusted || from == owner => true,
            flags::PUBLIC => true,
            flags::PRIVATE => self.nest_host(from)? == self.nest_host(owner)?,
            flags::PROTECTED if from.is_subtype_of(owner) && is_related() => true,
            _ => from.shares_package(owner),
        })
    }

    /// A class whose claim to a nest does not hold is its own host.
    pub fn nest_host(&self, class: ClassRef) -> Result<ClassRef> {
        if let Some(host) = class.nest_host.get() {
            return Ok(host);
        }
        let claimed =
            match class.file.attributes.index("NestHost")?.filter(|_| !class.is_hidden && class.file.version >= 55) {
                Some(index) => self.resolve_class(class, index).map(Some).or_else(|failure| {
                    let error = self.catch(failure);
                    if self.is_a(error, "java/lang/VirtualMachineError") { Err(self.throw(error)) } else { Ok(None) }
                })?,
                None => None,
            };
        let lists_it = |host: &ClassRef| {
            let members = host.file.attributes.indexes("NestMembers").unwrap_or_default();
            host.shares_package(class)
                && members.into_iter().any(|member| host.file.pool.class(member) == Ok(&class.name))
        };
        let host = claimed.filter(lists_it).unwrap_or(class);
        class.nest_host.set(Some(host));
        Ok(host)
    }
}
