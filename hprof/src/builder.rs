//! Small, real dumps for tests.

use std::collections::BTreeMap;
use std::io;

use crate::{
    ClassDump, Field, Frame, Header, HeapRecord, Id, IdSize, Instance, LoadClass, ObjectArray, PrimitiveArray, Record,
    Root, RootKind, StaticField, Trace, Type, Value, Version, Writer, names,
};

const ID_SIZE: IdSize = IdSize::Eight;
/// The empty trace that HotSpot gives every object.
const NO_TRACE: u32 = 1;

/// Builds a dump like one by a 64-bit HotSpot 17 with its default layout. See the [crate](crate) for an example.
///
/// Classes belong to the boot loader, and so are roots, until [`set_loader`](Self::set_loader) moves them.
/// A name or an id that the builder does not know is a mistake in the test, and panics.
#[derive(Clone, Debug)]
pub struct DumpBuilder {
    symbols: BTreeMap<String, Id>,
    class_names: BTreeMap<String, Id>,
    loads: Vec<LoadClass>,
    classes: BTreeMap<Id, ClassDump>,
    objects: BTreeMap<Id, Content>,
    stacks: Vec<Record<'static>>,
    roots: Vec<Root>,
    next_address: Id,
}

#[derive(Clone, Debug)]
enum Content {
    Instance { class: Id, values: Vec<u8> },
    ObjectArray { class: Id, bytes: Vec<u8> },
    PrimitiveArray { element: Type, bytes: Vec<u8> },
}

impl Default for DumpBuilder {
    fn default() -> Self {
        Self::new()
    }
}

impl DumpBuilder {
    /// A heap with `Object`, `Class` and the layout constants in `Unsafe`.
    pub fn new() -> Self {
        let mut builder = Self {
            symbols: BTreeMap::new(),
            class_names: BTreeMap::new(),
            loads: Vec::new(),
            classes: BTreeMap::new(),
            objects: BTreeMap::new(),
            stacks: vec![Record::Trace(Trace { serial: NO_TRACE, thread: 0, frames: Vec::new() })],
            roots: Vec::new(),
            next_address: 0x1000_0000,
        };
        builder.subclass("java.lang.Object", 0, &[]);
        builder.class("java.lang.Class", &[]);
        let constants = builder.class("jdk.internal.misc.Unsafe", &[]);
        builder.set_static(constants, "ARRAY_OBJECT_INDEX_SCALE", 4);
        builder.set_static(constants, "ARRAY_INT_BASE_OFFSET", 16);
        builder
    }

    /// The class of this name, declared as a subclass of `Object` if there is none yet.
    pub fn class(&mut self, name: &str, fields: &[(&str, Type)]) -> Id {
        let known = self.class_names.get(name).copied();
        known.unwrap_or_else(|| self.subclass(name, self.class_names["java.lang.Object"], fields))
    }

    /// Declares a class, even if one of this name exists.
    pub fn subclass(&mut self, name: &str, superclass: Id, fields: &[(&str, Type)]) -> Id {
        let id = self.allocate(0);
        let fields = fields.iter().map(|&(name, ty)| Field { name: self.symbol(name), ty }).collect();
        self.classes.insert(id, ClassDump { id, trace: NO_TRACE, superclass, fields, ..ClassDump::default() });
        let instance_bytes = self.fields(id).map(|field| field.ty.bytes(ID_SIZE.bytes()) as u32).sum();
        self.class_mut(id).instance_bytes = instance_bytes;
        let symbol = self.symbol(&names::to_internal(name));
        self.loads.push(LoadClass { serial: self.loads.len() as u32 + 1, class: id, trace: NO_TRACE, name: symbol });
        self.class_names.insert(name.to_owned(), id);
        id
    }

    /// Gives a class a static field, or a new value for it.
    pub fn set_static(&mut self, class: Id, name: &str, value: impl Into<Value>) {
        let name = self.symbol(name);
        let statics = &mut self.class_mut(class).statics;
        statics.retain(|field| field.name != name);
        statics.push(StaticField { name, value: value.into() });
    }

    /// Moves a class to another loader, so that it is no root.
    pub fn set_loader(&mut self, class: Id, loader: Id) {
        self.class_mut(class).loader = loader;
    }

    /// A new instance. Fields that are not given are null or zero.
    pub fn instance(&mut self, class: Id, values: &[(&str, Value)]) -> Id {
        let bytes = self.classes[&class].instance_bytes as usize;
        let id = self.allocate(bytes);
        self.objects.insert(id, Content::Instance { class, values: vec![0; bytes] });
        for &(name, value) in values {
            self.set(id, name, value);
        }
        id
    }

    /// Changes a field of an instance: the way to close a cycle.
    pub fn set(&mut self, object: Id, name: &str, value: impl Into<Value>) {
        let Content::Instance { class, .. } = self.objects[&object] else { panic!("{object:#x} is an array") };
        let (symbol, value) = (self.symbols[name], value.into());
        let field = self.fields(class).find(|field| field.name == symbol);
        assert_eq!(field.map(|field| field.ty), Some(value.ty()), "the type of {name}");
        let before = self.fields(class).take_while(|field| field.name != symbol);
        let offset: usize = before.map(|field| field.ty.bytes(ID_SIZE.bytes())).sum();
        let bytes = encode([value]);
        if let Some(Content::Instance { values, .. }) = self.objects.get_mut(&object) {
            values[offset..offset + bytes.len()].copy_from_slice(&bytes);
        }
    }

    /// A new `Object[]`.
    pub fn array(&mut self, elements: &[Id]) -> Id {
        let class = self.class("java.lang.Object[]", &[]);
        let bytes = encode(elements.iter().copied().map(Value::Object));
        let id = self.allocate(bytes.len());
        self.objects.insert(id, Content::ObjectArray { class, bytes });
        id
    }

    /// A new array of a primitive type, from its big-endian bytes.
    pub fn primitive_array(&mut self, element: Type, bytes: &[u8]) -> Id {
        self.class(&format!("{}[]", element.spelling().0), &[]);
        let id = self.allocate(bytes.len());
        self.objects.insert(id, Content::PrimitiveArray { element, bytes: bytes.to_vec() });
        id
    }

    /// A new `String`, in UTF-16 as on a little-endian machine unless it is ASCII.
    pub fn string(&mut self, text: &str) -> Id {
        let class =
            self.class("java.lang.String", &[("value", Type::Object), ("coder", Type::Byte), ("hash", Type::Int)]);
        let wide = !text.is_ascii();
        let bytes = if wide { text.encode_utf16().flat_map(u16::to_le_bytes).collect() } else { Vec::from(text) };
        let value = self.primitive_array(Type::Byte, &bytes);
        self.instance(class, &[("value", value.into()), ("coder", i8::from(wide).into())])
    }

    /// Makes an object a global root.
    pub fn root(&mut self, object: Id) {
        self.roots.push(Root::global(RootKind::JniGlobal, object));
    }

    /// A new live thread. Each frame, the innermost first, is a class, a method, a line and its locals.
    pub fn thread(&mut self, name: &str, frames: &[(Id, &str, i32, &[Id])]) -> Id {
        let class = self.class("java.lang.Thread", &[("name", Type::Object), ("threadLocals", Type::Object)]);
        let name = self.string(name);
        let object = self.instance(class, &[("name", name.into())]);
        let serial = NO_TRACE + self.stacks.len() as u32;
        let held = |kind, object, position| Root { kind, object, thread: Some(serial), position: Some(position) };
        self.roots.push(held(RootKind::Thread, object, serial));
        let mut trace = Trace { serial, thread: serial, frames: Vec::new() };
        for (depth, &(class, method, line, locals)) in (0..).zip(frames) {
            let id = self.stacks.len() as Id;
            let class_serial = self.loads.iter().find(|load| load.class == class).expect("a declared class").serial;
            let (method, signature) = (self.symbol(method), self.symbol("()V"));
            self.stacks.push(Record::Frame(Frame { id, method, signature, source_file: 0, class_serial, line }));
            trace.frames.push(id);
            self.roots.extend(locals.iter().map(|&local| held(RootKind::JavaFrame, local, depth)));
        }
        self.stacks.push(Record::Trace(trace));
        object
    }

    /// The file, with classes, objects and roots in JDK 17's order.
    pub fn to_bytes(&self) -> Vec<u8> {
        self.write().expect("a test's heap fits the format")
    }

    fn write(&self) -> io::Result<Vec<u8>> {
        let mut out =
            Writer::new(Vec::new(), Header { version: Version::Segmented, id_size: ID_SIZE, timestamp_millis: 0 })?;
        for (text, &id) in &self.symbols {
            out.record(&Record::Symbol { id, text: &names::encode(text) })?;
        }
        self.loads.iter().try_for_each(|&load| out.record(&Record::LoadClass(load)))?;
        self.stacks.iter().try_for_each(|record| out.record(record))?;
        for class in self.classes.values() {
            out.heap_record(&HeapRecord::Class(Box::new(class.clone())))?;
        }
        for (&id, object) in &self.objects {
            out.heap_record(&object.record(id))?;
        }
        let boot_classes = self.classes.values().filter(|class| class.loader == 0);
        for root in boot_classes.map(|class| Root::global(RootKind::StickyClass, class.id)).chain(self.roots.clone()) {
            out.heap_record(&HeapRecord::Root(root))?;
        }
        out.record(&Record::HeapEnd)?;
        out.finish()
    }

    fn symbol(&mut self, text: &str) -> Id {
        let next = self.symbols.len() as Id + 1;
        *self.symbols.entry(text.to_owned()).or_insert(next)
    }

    /// Leaves a gap behind each object, and keeps to no alignment above 8.
    fn allocate(&mut self, bytes: usize) -> Id {
        let address = self.next_address;
        self.next_address += bytes.next_multiple_of(16) as Id + 1032;
        address
    }

    fn class_mut(&mut self, class: Id) -> &mut ClassDump {
        self.classes.get_mut(&class).expect("a declared class")
    }

    fn fields(&self, class: Id) -> impl Iterator<Item = &Field> {
        std::iter::successors(self.classes.get(&class), |class| self.classes.get(&class.superclass))
            .flat_map(|class| &class.fields)
    }
}

impl Content {
    fn record(&self, id: Id) -> HeapRecord<'_> {
        let trace = NO_TRACE;
        match *self {
            Self::Instance { class, ref values } => HeapRecord::Instance(Instance { id, trace, class, values }),
            Self::ObjectArray { class, ref bytes } => {
                HeapRecord::ObjectArray(ObjectArray { id, trace, class, id_size: ID_SIZE, bytes })
            }
            Self::PrimitiveArray { element, ref bytes } => {
                let length = (bytes.len() / element.bytes(ID_SIZE.bytes())) as u32;
                HeapRecord::PrimitiveArray(PrimitiveArray { id, trace, element, length, bytes })
            }
        }
    }
}

fn encode(values: impl IntoIterator<Item = Value>) -> Vec<u8> {
    let mut bytes = Vec::new();
    for value in values {
        value.write(&mut bytes, ID_SIZE);
    }
    bytes
}
