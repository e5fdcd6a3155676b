//! The one definition of what an object refers to, shared by the graph and by everything that names a reference.

use std::sync::OnceLock;

use heapglass_hprof::{ClassDump, HeapRecord, Id, IdSize, StaticField, Type, Value};

use crate::Ownership;
use crate::classes::{ClassId, Classes};

/// How one object refers to another.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub enum Link {
    /// An instance field: the class that declares it, and its index in [`Class::fields`](crate::Class::fields).
    Field(ClassId, u16),
    /// As [`Link::Field`], but one by which a `java.lang.ref.Reference` does not keep its target alive.
    Weak(ClassId, u16),
    /// A static field: its class, and its index in [`Class::statics`](crate::Class::statics).
    Static(ClassId, u16),
    /// An array element.
    Element(u32),
    /// From a thread to what its stack holds, with the frame's depth if known.
    Local(Option<u32>),
    /// From an object to its class.
    Class,
    /// From a class to its superclass.
    Superclass,
    /// From a class to its loader.
    Loader,
    /// From a class to its signers.
    Signers,
    /// From a class to its protection domain.
    ProtectionDomain,
}

/// Where the instances of a class keep their references.
#[derive(Debug)]
struct Plan {
    /// Offsets into an instance's values, those of weak fields first.
    slots: Box<[(u32, Link)]>,
}

#[derive(Debug)]
pub(crate) struct References {
    id_size: IdSize,
    ownership: Ownership,
    /// Made for a class when its first whole instance is met, so the file's size bounds theirs.
    plans: Vec<OnceLock<Plan>>,
}

impl References {
    pub fn new(classes: &Classes, id_size: IdSize, ownership: Ownership) -> Self {
        Self { id_size, ownership, plans: classes.iter().map(|_| OnceLock::new()).collect() }
    }

    /// Visits the ids in a record, nulls included, weak ones first. An object's class and a thread's locals are
    /// not among them. Returns false, having visited nothing, for an instance that does not fit its class.
    #[inline(always)]
    pub fn visit(
        &self,
        record: &HeapRecord<'_>,
        class: ClassId,
        classes: &Classes,
        mut visit: impl FnMut(Link, Id),
    ) -> bool {
        match record {
            HeapRecord::Instance(instance) => {
                if instance.values.len() != classes[class].value_bytes as usize {
                    return false;
                }
                for &(offset, link) in &self.plans[class.index()].get_or_init(|| Plan::new(class, classes)).slots {
                    visit(link, self.id_size.read(instance.values, offset as usize).unwrap_or_default());
                }
            }
            HeapRecord::ObjectArray(array) => {
                for (at, id) in (0..).zip(array.elements()) {
                    visit(Link::Element(at), id);
                }
            }
            HeapRecord::Class(dump) => {
                for (link, id) in self.of_class(dump, classes) {
                    visit(link, id);
                }
            }
            _ => {}
        }
        true
    }

    #[cold]
    fn of_class(&self, dump: &ClassDump, classes: &Classes) -> Vec<(Link, Id)> {
        let Some(class) = classes.at(dump.id) else { return Vec::new() };
        let reference = |(index, field): (usize, &StaticField)| match field.value {
            Value::Object(id) => Some((Link::Static(class, index as u16), id)),
            _ => None,
        };
        let mut links: Vec<_> = dump.statics.iter().enumerate().filter_map(reference).collect();
        links.extend([(Link::Superclass, dump.superclass), (Link::Loader, dump.loader)]);
        // These are real, but Eclipse MAT leaves them out.
        if self.ownership == Ownership::Strong {
            links.extend([(Link::Signers, dump.signers), (Link::ProtectionDomain, dump.protection_domain)]);
        }
        links
    }
}

impl Plan {
    fn new(class: ClassId, classes: &Classes) -> Self {
        let mut slots = Vec::new();
        for owner in classes.lineage(class) {
            let is_reference = classes[owner].name == "java.lang.ref.Reference";
            for (index, field) in
                classes[owner].fields.iter().enumerate().filter(|(_, field)| field.slot.ty == Type::Object)
            {
                // `discovered` is the collector's own list of references.
                let is_weak = is_reference && matches!(&*field.name, "referent" | "discovered");
                let link = if is_weak { Link::Weak(owner, index as u16) } else { Link::Field(owner, index as u16) };
                slots.push((classes[class].value_bytes - field.slot.from_end, link));
            }
        }
        slots.sort_by_key(|(_, link)| !matches!(link, Link::Weak(..)));
        Self { slots: slots.into() }
    }
}
