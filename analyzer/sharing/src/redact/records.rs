//! Writes the heap's records without their values. Only what was understood is written.

use std::io::{self, Write};

use heapglass_heap::{HeapRecord, ObjectId, Stretch, Type, Value, Version};
use heapglass_hprof::{ClassDump, Id, IdSize, Instance, ObjectArray, Root, Writer};
use heapglass_java::Java;
use rustc_hash::FxHashSet;

use super::references::References;
use heapglass_java::structure::{self, Structure};

pub(super) struct Redactor<'a> {
    java: &'a Java<'a>,
    structure: Structure,
    references: References<'a>,
    /// The symbols that the redacted dump has.
    symbols: FxHashSet<Id>,
    buffer: Vec<u8>,
    /// How many records near damage were not believed.
    pub left_out: u64,
}

impl<'a> Redactor<'a> {
    pub fn new(java: &'a Java<'a>, symbols: FxHashSet<Id>) -> Self {
        Self {
            java,
            structure: Structure::of(java),
            references: References::of(java),
            symbols,
            buffer: Vec::new(),
            left_out: 0,
        }
    }

    pub fn write(&mut self, stretch: &Stretch<'_>, out: &mut Writer<impl Write>) -> io::Result<()> {
        let is_damaged = stretch.is_damaged();
        for (object, record) in stretch.records() {
            match object {
                Some(object) if is_damaged && !self.is_believable(object, &record) => self.left_out += 1,
                Some(object) => self.write_object(object, record, out)?,
                None => self.write_mark(&record, out)?,
            }
        }
        Ok(())
    }

    /// Behind a damaged length, a password may be read as a record, and its letters as that record's address.
    /// A true record has an address that another one vouches for.
    fn is_believable(&self, object: ObjectId, record: &HeapRecord<'_>) -> bool {
        let java = self.java;
        match record {
            HeapRecord::Class(_) => java.as_class(object).is_some_and(|class| java.classes()[class].is_named),
            HeapRecord::PrimitiveArray(_) => {
                let dominator = java.tree().node(object).and_then(|node| java.tree().parent(node));
                let has_owner = dominator.is_some_and(|node| java.tree().object(node).is_some());
                has_owner || java.path_to_root(object).next().is_some()
            }
            _ => java.class_of(object).is_named,
        }
    }

    /// A root, or one of Android's marks.
    fn write_mark(&self, record: &HeapRecord<'_>, out: &mut Writer<impl Write>) -> io::Result<()> {
        let is_android = self.java.header().version == Version::Android;
        match *record {
            HeapRecord::Root(root) => match self.references.replace(None, root.object) {
                0 => Ok(()),
                object => out.heap_record(&HeapRecord::Root(Root { object, ..root })),
            },
            HeapRecord::HeapInfo { name, .. } if is_android && self.symbols.contains(&name) => out.heap_record(record),
            HeapRecord::Unreachable(address) if self.java.find(address).is_some() => out.heap_record(record),
            _ => Ok(()),
        }
    }

    fn write_object(
        &mut self,
        object: ObjectId,
        record: HeapRecord<'_>,
        out: &mut Writer<impl Write>,
    ) -> io::Result<()> {
        self.buffer.clear();
        match record {
            HeapRecord::Instance(instance) => {
                self.fill_instance(object, instance.values);
                out.heap_record(&HeapRecord::Instance(Instance { values: &self.buffer, ..instance }))
            }
            HeapRecord::ObjectArray(array) => {
                self.fill_array(object, array);
                out.heap_record(&HeapRecord::ObjectArray(ObjectArray { bytes: &self.buffer, ..array }))
            }
            HeapRecord::PrimitiveArray(_) if self.structure.is_version(object) => out.heap_record(&record),
            HeapRecord::PrimitiveArray(array) => out.blank_array(array),
            HeapRecord::Class(mut dump) => {
                self.blank_class(object, &mut dump);
                out.heap_record(&HeapRecord::Class(dump))
            }
            HeapRecord::Root(_) | HeapRecord::HeapInfo { .. } | HeapRecord::Unreachable(_) => Ok(()),
        }
    }

    fn fill_instance(&mut self, object: ObjectId, values: &[u8]) {
        let id_size = self.java.header().id_size;
        let layout = self.structure.layout(self.java, self.java.class_id(object));
        // One that does not fit its class is damaged, and any of its bytes may be anything.
        if layout.bytes == values.len() {
            let is_counter = self.structure.is_counter(object);
            for field in &layout.fields {
                let written = match field.slot.read(values, id_size) {
                    Some(Value::Object(address)) => Value::Object(self.references.replace(Some(object), address)),
                    Some(value) if field.is_structural || is_counter => value,
                    _ => zero(field.slot.ty),
                };
                written.write(&mut self.buffer, id_size);
            }
        }
        self.buffer.resize(values.len(), 0);
    }

    fn fill_array(&mut self, object: ObjectId, array: ObjectArray<'_>) {
        let elements = array.elements().map(|address| self.references.replace(Some(object), address));
        let write = |address| Value::Object(address).write(&mut self.buffer, array.id_size);
        if self.structure.is_hash_table(self.java.class_id(object)) {
            // An entry's place in a hash table is the low bits of its key's hash.
            let mut nodes: Vec<Id> = elements.filter(|&node| node != 0).collect();
            nodes.sort_unstable();
            nodes.into_iter().for_each(write);
        } else {
            elements.for_each(write);
        }
        self.buffer.resize(array.bytes.len(), 0);
    }

    fn blank_class(&self, object: ObjectId, dump: &mut ClassDump) {
        let replace = |address| self.references.replace(Some(object), address);
        let blank = |value| match value {
            Value::Object(address) => Value::Object(replace(address)),
            primitive => zero(primitive.ty()),
        };
        for address in [&mut dump.superclass, &mut dump.loader, &mut dump.signers, &mut dump.protection_domain] {
            *address = replace(*address);
        }
        let described = self.java.as_class(object).map(|class| &self.java.classes()[class]);
        for (index, field) in dump.statics.iter_mut().enumerate() {
            let name = described.and_then(|class| Some((class.name.as_str(), &*class.statics.get(index)?.name)));
            if !name.is_some_and(|(class, field)| structure::is_structural_static(class, field)) {
                field.value = blank(field.value);
            }
        }
        for (_, value) in &mut dump.constants {
            *value = blank(*value);
        }
        dump.constants.retain(|(_, value)| matches!(value, Value::Object(1..)));
        let names = dump.statics.iter_mut().map(|field| &mut field.name);
        for name in names.chain(dump.fields.iter_mut().map(|field| &mut field.name)) {
            if !self.symbols.contains(name) {
                *name = 0;
            }
        }
    }
}

fn zero(ty: Type) -> Value {
    Value::read(&[0; 8], 0, ty, IdSize::Eight).expect("eight bytes hold any value")
}
