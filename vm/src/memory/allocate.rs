//! New objects and arrays, their elements, and the errors of running out.

use heapglass_classfile::Type;
use heapglass_gc::Cause;
use heapglass_gc::layout::{ALIGNMENT, ELEMENTS, HASH, LENGTH, REFERENCE};

use crate::class::{Class, ClassRef, Kind};
use crate::sealed::Obstacle;
use crate::throw::{INDEX, NEGATIVE_SIZE, OUT_OF_MEMORY, Result, Throw, Throwable};
use crate::value::{Obj, Value};
use crate::vm::Vm;

const LONGEST_ARRAY: usize = i32::MAX as usize - 2;
const HEAP_SPACE: &str = "Java heap space";

fn element_type(array: &Class) -> Type {
    if let Kind::Array(ty, _) = array.kind { ty } else { Type::Byte }
}

impl Vm {
    #[inline]
    fn allocate(&self, class: ClassRef, bytes: usize) -> Result<Obj> {
        self.mind_budget(0);
        let object = if self.memory.uses_reserve.get() {
            self.heap.allocate_in_reserve(class.id, bytes)
        } else {
            self.heap.allocate(class.id, bytes, self)
        };
        object.filter(|_| self.options.heap.has_tags).into_iter().for_each(|object| self.track(object));
        object.map(|object| self.hold(object)).ok_or_else(|| self.out_of_memory(HEAP_SPACE))
    }

    /// An instance whose fields are all zero.
    pub fn new_object(&self, class: ClassRef) -> Result<Obj> {
        self.allocate(class, class.layout.bytes() as usize)
    }

    pub fn new_array(&self, class: ClassRef, length: usize) -> Result<Obj> {
        if length > LONGEST_ARRAY {
            return Err(self.out_of_memory("Requested array size exceeds VM limit"));
        }
        let bytes = (ELEMENTS + length * element_type(&class).bytes(REFERENCE)).next_multiple_of(ALIGNMENT);
        self.allocate(class, bytes).inspect(|&array| self.heap.write(self.raw(array), LENGTH, length as u32))
    }

    pub fn new_primitive_array(&self, ty: Type, length: usize) -> Result<Obj> {
        self.new_array(self.array_class(self.primitive(Some(ty))?)?, length)
    }

    /// An array of arrays, as deep as there are lengths.
    pub fn new_arrays(&self, class: ClassRef, lengths: &[i32]) -> Result<Obj> {
        if let Some(negative) = lengths.iter().find(|&&length| length < 0) {
            return Err(NEGATIVE_SIZE.with(negative.to_string()));
        }
        let array = self.new_array(class, lengths[0] as usize)?;
        if let Some(component) = class.component().filter(|_| lengths.len() > 1) {
            for index in 0..lengths[0] as usize {
                self.scope(|| {
                    self.new_arrays(component, &lengths[1..])
                        .map(|inner| self.set_element(array, index, Value::Object(Some(inner))))
                })?;
            }
        }
        Ok(array)
    }

    pub fn clone_object(&self, object: Obj) -> Result<Obj> {
        let copy = self.allocate(self.class_of(object), self.heap.size(self.raw(object)))?;
        self.heap.copy_contents(self.raw(object), self.raw(copy));
        Ok(copy)
    }

    /// Each thread draws hashes from a sequence of its own, so they are the same on every run.
    pub fn identity_hash(&self, object: heapglass_gc::Ref) -> u32 {
        while self.heap.read::<u32>(object, HASH) == 0 {
            let seed = &self.thread().hash_seed;
            seed.update(|seed| seed.wrapping_mul(0x5851_f42d_4c95_7f2d).wrapping_add(0x1405_7b7e_f767_814f));
            self.heap.write(object, HASH, (seed.get() >> 33) as u32);
        }
        self.heap.read(object, HASH)
    }

    pub fn length(&self, array: Obj) -> usize {
        self.heap.length(self.raw(array))
    }

    /// The index must be within the array, here and in the next.
    pub fn element(&self, array: Obj, index: usize, ty: Type) -> u64 {
        self.load(self.raw(array), ELEMENTS + index * ty.bytes(REFERENCE), ty)
    }

    pub fn set_element(&self, array: Obj, index: usize, value: Value) {
        let ty = element_type(&self.class_of(array));
        self.store(self.raw(array), ELEMENTS + index * ty.bytes(REFERENCE), ty, self.to_slot(value));
    }

    /// Some of an array of bytes, until the next allocation.
    pub fn bytes(&self, array: Obj, start: i32, count: i32) -> Result<&[std::cell::Cell<u8>]> {
        let is_within = start >= 0 && count >= 0 && start as usize + count as usize <= self.length(array);
        is_within
            .then(|| self.heap.bytes(self.raw(array), ELEMENTS + start as usize, count as usize))
            .ok_or_else(|| INDEX.bare())
    }

    pub fn read_bytes(&self, array: Obj, start: i32, count: i32) -> Result<Vec<u8>> {
        Ok(self.bytes(array, start, count)?.iter().map(std::cell::Cell::get).collect())
    }

    pub fn write_bytes(&self, array: Obj, start: i32, bytes: &[u8]) -> Result<()> {
        self.bytes(array, start, bytes.len() as i32)?.iter().zip(bytes).for_each(|(cell, &byte)| cell.set(byte));
        Ok(())
    }

    /// Makes sure that a class of this size fits, by unloading others if need be.
    pub fn reserve_metaspace(&self, bytes: usize) -> Result<usize> {
        let (memory, limit) = (&self.memory, self.options.max_metaspace_bytes.unwrap_or(usize::MAX));
        let exceeds = |limit: usize| memory.metaspace.get() + bytes > limit;
        if exceeds(memory.metaspace_threshold.get().min(limit)) {
            self.heap.collect_all(Cause::Metadata, false, self);
            memory.metaspace_threshold.update(|threshold| threshold.max((memory.metaspace.get() + bytes) / 3 * 5));
        }
        if exceeds(limit) {
            self.heap.collect_all(Cause::LastMetadata, true, self);
        }
        if exceeds(limit) { Err(self.out_of_memory("Metaspace")) } else { Ok(bytes) }
    }

    #[cold]
    fn out_of_memory(&self, message: &str) -> Throw {
        self.breach_seal(Obstacle::Budget);
        if !self.memory.uses_reserve.get() {
            self.dump_on_out_of_memory(message);
        }
        OUT_OF_MEMORY.with(message)
    }

    /// An error for running out of memory or stack, with its stack trace. This runs no Java code.
    pub fn resource_error(&self, error: Throwable, message: Option<&str>) -> Obj {
        let make = || {
            let error =
                self.new_object(self.loaded(crate::class::LoaderId::BOOT, error.0).ok_or_else(|| error.bare())?)?;
            self.set(error, "detailMessage", &message).and_then(|()| self.fill_in_stack_trace(error))
        };
        let on_heap = if error == OUT_OF_MEMORY { None } else { make().ok() };
        let anywhere = on_heap.or_else(|| {
            self.memory.uses_reserve.set(true);
            (make().ok(), self.memory.uses_reserve.set(false)).0
        });
        let too_early = || {
            self.halt(Err(crate::Fault::Boot(format!("{} {}", error.0.replace('/', "."), message.unwrap_or_default()))))
        };
        anywhere.or_else(|| self.handle(self.memory.last_resort.get())).unwrap_or_else(too_early)
    }

    pub fn prepare_last_resort(&self) -> Result<()> {
        let error = self.fill(self.new_blank(OUT_OF_MEMORY.0)?, &[("detailMessage", &HEAP_SPACE)])?;
        self.memory.last_resort.set(self.raw(error));
        Ok(())
    }
}
