//! What a class file says that a dump does not.

use heapglass_classfile::{ClassFile, Member, flags};

/// The facts of one class.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct ClassFacts {
    /// The names of its instance fields, by which to tell that it is the class that was dumped.
    pub fields: Vec<String>,
    /// If it declares `finalize()`, whether that does more than return.
    pub finalizer: Option<bool>,
}

pub(super) fn facts(class: &ClassFile) -> ClassFacts {
    const RETURN: &[u8] = &[0xB1];
    let is_of_instances = |member: &&Member| !member.is(flags::STATIC);
    let method = |name, descriptor| {
        class
            .methods
            .iter()
            .filter(is_of_instances)
            .find(|method| &*method.name == name && &*method.descriptor == descriptor)
    };
    ClassFacts {
        fields: class.fields.iter().filter(is_of_instances).map(|field| field.name.to_string()).collect(),
        finalizer: method("finalize", "()V")
            .map(|finalize| finalize.code.as_ref().is_none_or(|code| *code.bytes != *RETURN)),
    }
}
