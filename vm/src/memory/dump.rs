//! The heap as HPROF 1.0.2, the way HotSpot writes it.

use std::io::{self, Write};

use heapglass_gc::Ref;
use heapglass_gc::layout::{ELEMENTS, REFERENCE};
use heapglass_hprof::{
    self as hprof, ClassDump, Header, HeapRecord, Id, IdSize, Record, Root, RootKind, Type, Value, Version, Writer,
};
use rustc_hash::FxHashMap;

use super::roots::Holder;
use crate::class::{ClassRef, Field, Kind, LoaderId, MethodRef};
use crate::threads::Thread;
use crate::vm::Vm;

/// The heap's addresses start here, where HotSpot's compressed references could reach too.
const BASE: Id = 0x1000_0000;
/// The trace of everything whose origin is not known.
const NO_TRACE: u32 = 1;
/// The traces of threads have the numbers below this.
const FIRST_SITE_TRACE: u32 = 1 << 24;
/// A record's length has 32 bits, so a longer array is cut.
const MOST_ARRAY_BYTES: usize = u32::MAX as usize - 64;

pub fn id(object: Ref) -> Id {
    if object.is_null() { 0 } else { BASE + object.address() as Id }
}

fn value(slot: u64, ty: Type) -> Value {
    let bytes = if ty == Type::Object { id(Ref(slot as u32)) } else { slot }.to_be_bytes();
    Value::read(&bytes, bytes.len() - ty.bytes(8), ty, IdSize::Eight).expect("eight bytes hold any value")
}

/// The fields that a dump shows.
fn fields(class: ClassRef, are_static: bool) -> impl Iterator<Item = &'static Field> {
    class.get().fields().iter().filter(move |field| field.is_static() == are_static && !field.is_injected())
}

struct Dumper<'a, W: Write> {
    vm: &'a Vm,
    out: Writer<W>,
    symbols: FxHashMap<String, Id>,
    frames_written: Id,
    /// For one object's values.
    buffer: Vec<u8>,
}

impl Vm {
    pub(super) fn write_dump(&self, out: impl Write, is_out_of_memory: bool) -> io::Result<()> {
        let header = Header {
            version: Version::Segmented,
            id_size: IdSize::Eight,
            timestamp_millis: jiff::Timestamp::now().as_millisecond() as u64,
        };
        let mut dumper = Dumper {
            vm: self,
            out: Writer::new(out, header)?,
            symbols: FxHashMap::default(),
            frames_written: 0,
            buffer: Vec::new(),
        };
        let classes = self.all_classes().into_iter().filter(|class| !matches!(class.kind, Kind::Primitive(_)));
        let classes: Vec<_> = classes.map(|class| dumper.class(class)).collect::<io::Result<_>>()?;
        dumper.out.record(&Record::Trace(hprof::Trace { serial: NO_TRACE, thread: 0, frames: Vec::new() }))?;
        dumper.sites()?;
        let thrower = is_out_of_memory.then(|| self.thread().id);
        self.threads().into_iter().try_for_each(|thread| dumper.stack(&thread, Some(thread.id) == thrower))?;

        classes.into_iter().try_for_each(|class| dumper.out.heap_record(&HeapRecord::Class(Box::new(class))))?;
        self.heap.objects().try_for_each(|object| dumper.object(object))?;
        self.roots_to_dump(thrower).into_iter().try_for_each(|root| dumper.out.heap_record(&HeapRecord::Root(root)))?;
        dumper.out.record(&Record::HeapEnd)?;
        dumper.out.finish().map(drop)
    }

    fn roots_to_dump(&self, thrower: Option<u32>) -> Vec<Root> {
        let mut roots = Vec::new();
        self.visit_strong_roots(&mut |holder, object| {
            let (kind, thread, position) = match holder {
                Holder::Thread(thread) => (RootKind::Thread, Some(thread.id), Some(NO_TRACE + thread.id)),
                Holder::Stack(thread, Some(depth)) => {
                    (RootKind::JavaFrame, Some(thread.id), Some(depth as u32 + u32::from(Some(thread.id) == thrower)))
                }
                Holder::Stack(thread, None) => (RootKind::JniLocal, Some(thread.id), None),
                Holder::BootLoader if !object.is_null() && self.is_class_in_dump(object) => {
                    (RootKind::StickyClass, None, None)
                }
                Holder::BootLoader | Holder::Vm => (RootKind::JniGlobal, None, None),
            };
            roots.extend((!object.is_null()).then_some(Root { kind, object: id(object), thread, position }));
            object
        });
        roots
    }

    /// The mirrors of primitive types are plain instances there.
    fn is_class_in_dump(&self, object: Ref) -> bool {
        self.is_mirror(object)
            && self.mirrored(object).mirror.get() == object
            && !matches!(self.mirrored(object).kind, Kind::Primitive(_))
    }
}

impl<W: Write> Dumper<'_, W> {
    fn symbol(&mut self, text: &str) -> io::Result<Id> {
        if let Some(&known) = self.symbols.get(text) {
            return Ok(known);
        }
        let id = self.symbols.len() as Id + 1;
        self.symbols.insert(text.to_owned(), id);
        self.out.record(&Record::Symbol { id, text: text.as_bytes() }).map(|()| id)
    }

    /// Writes a class's names, and gives its record for the heap.
    fn class(&mut self, class: ClassRef) -> io::Result<ClassDump> {
        let (vm, own, name) = (self.vm, id(class.mirror.get()), self.symbol(&class.name)?);
        self.out.record(&Record::LoadClass(hprof::LoadClass {
            serial: class.id + 1,
            class: own,
            trace: NO_TRACE,
            name,
        }))?;
        let held = |field| vm.scope(|| vm.get(vm.mirror(class), field).map_or(0, id));
        let mut statics = Vec::new();
        for field in fields(class, true) {
            statics.push(hprof::StaticField {
                name: self.symbol(&field.name)?,
                value: value(field.cell().get(), field.ty),
            });
        }
        // HotSpot's name for what a class's constants keep alive, which readers know not to count as a field.
        let constants = class
            .pinned()
            .into_iter()
            .map(id)
            .chain(["classData", "classValueMap", "reflectionData", "name"].map(held));
        for constant in constants.filter(|&it| it != 0).take(usize::from(u16::MAX) - statics.len()) {
            statics.push(hprof::StaticField {
                name: self.symbol("<resolved_references>")?,
                value: Value::Object(constant),
            });
        }
        Ok(ClassDump {
            id: own,
            trace: NO_TRACE,
            superclass: class.superclass().map_or(0, |it| id(it.mirror.get())),
            loader: held("classLoader"),
            signers: held("<signers>"),
            protection_domain: held("<protection_domain>"),
            instance_bytes: class
                .lineage()
                .flat_map(|it| fields(it, false))
                .map(|field| field.ty.bytes(8) as u32)
                .sum(),
            constants: Vec::new(),
            statics,
            fields: fields(class, false)
                .map(|field| Ok(hprof::Field { name: self.symbol(&field.name)?, ty: field.ty }))
                .collect::<io::Result<_>>()?,
        })
    }

    /// HotSpot marks the thread that ran out of memory with a frame for the error's constructor.
    fn stack(&mut self, thread: &Thread, is_thrower: bool) -> io::Result<()> {
        let error = self.vm.loaded(LoaderId::BOOT, crate::throw::OUT_OF_MEMORY.0).filter(|_| is_thrower);
        let marker = error.and_then(|class| class.method("<init>", "()V")).map(|method| (method, 0));
        let frames = thread.stack.frames().map(|(method, frame)| (method, frame.offset()));
        self.trace(NO_TRACE + thread.id, thread.id, marker.into_iter().chain(frames))
    }

    /// A frame must name a class in the dump, so those of unloaded classes are left out. So are the JDK's adapters.
    fn sites(&mut self) -> io::Result<()> {
        let (vm, numbers) = (self.vm, self.vm.memory.sites.numbers.borrow());
        let classes: FxHashMap<_, _> = vm.all_classes().into_iter().map(|class| (class.id, class)).collect();
        let mut sites: Vec<_> = numbers.iter().collect();
        sites.sort_by_key(|(_, number)| **number);
        sites.into_iter().try_for_each(|(places, number)| {
            let frames = places
                .iter()
                .filter_map(|&(class, method, offset)| Some((vm.method_at(*classes.get(&class)?, method), offset)));
            self.trace(FIRST_SITE_TRACE + number, 0, frames.filter(|(method, _)| !method.is_hidden()))
        })
    }

    fn trace(&mut self, serial: u32, thread: u32, places: impl Iterator<Item = (MethodRef, u16)>) -> io::Result<()> {
        let mut frames = Vec::new();
        for (method, offset) in places {
            let source = method.class.source_file().unwrap_or("Unknown Source");
            let line = method.code.as_ref().map_or(-3, |code| code.attributes.line(offset).map_or(-1, i32::from));
            let [name, signature, source_file] =
                [self.symbol(&method.name)?, self.symbol(&method.descriptor)?, self.symbol(source)?];
            self.frames_written += 1;
            frames.push(self.frames_written);
            let frame = hprof::Frame {
                id: self.frames_written,
                method: name,
                signature,
                source_file,
                class_serial: method.class.id + 1,
                line,
            };
            self.out.record(&Record::Frame(frame))?;
        }
        self.out.record(&Record::Trace(hprof::Trace { serial, thread, frames }))
    }

    fn object(&mut self, object: Ref) -> io::Result<()> {
        let (vm, buffer, class) = (self.vm, &mut self.buffer, self.vm.class_at(object));
        let (own, class_id, trace) =
            (id(object), id(class.mirror.get()), vm.heap.tag(object).map_or(NO_TRACE, |site| FIRST_SITE_TRACE + site));
        buffer.clear();
        let mut write = |offset: usize, ty: Type| value(vm.load(object, offset, ty), ty).write(buffer, IdSize::Eight);
        let record = if let Kind::Array(element, _) = class.kind {
            let length = vm.heap.length(object).min(MOST_ARRAY_BYTES / element.bytes(8));
            if element.bytes(REFERENCE) == 1 {
                buffer.extend(vm.heap.bytes(object, ELEMENTS, length).iter().map(std::cell::Cell::get));
            } else {
                (0..length).for_each(|index| write(ELEMENTS + index * element.bytes(REFERENCE), element));
            }
            match element {
                Type::Object => HeapRecord::ObjectArray(hprof::ObjectArray {
                    id: own,
                    trace,
                    class: class_id,
                    id_size: IdSize::Eight,
                    bytes: buffer,
                }),
                _ => HeapRecord::PrimitiveArray(hprof::PrimitiveArray {
                    id: own,
                    trace,
                    element,
                    length: length as u32,
                    bytes: buffer,
                }),
            }
        } else if vm.is_class_in_dump(object) {
            return Ok(());
        } else {
            class.lineage().flat_map(|it| fields(it, false)).for_each(|field| write(field.offset as usize, field.ty));
            HeapRecord::Instance(hprof::Instance { id: own, trace, class: class_id, values: buffer })
        };
        self.out.heap_record(&record)
    }
}
