//! `Unsafe`: memory by address, and fields by offset. As in any JVM, a wrong one is the caller's fault.
//!
//! Only one thread runs at a time and none is stopped within a native, so every access is atomic and ordered.
#![expect(unsafe_code)]

use std::ptr::with_exposed_provenance_mut as pointer;

use heapglass_classfile::Type::{self, Boolean, Byte, Char, Double, Float, Int, Long, Object, Short};
use heapglass_gc::Ref;
use heapglass_gc::layout::{ELEMENTS, REFERENCE};

use super::Natives;
use crate::class::{ClassRef, Field, FieldRef, Kind};
use crate::throw::{INTERNAL, Result};
use crate::value::{Obj, Value, narrowed};
use crate::vm::Vm;

/// Static fields are not in their class's mirror, but are given as if they were, from this offset on.
const STATICS: usize = 1 << 20;

pub(super) fn offset_of(vm: &Vm, field: FieldRef) -> usize {
    vm.note_use(field, false);
    if field.is_static() { STATICS + 8 * field.offset as usize } else { field.offset as usize }
}

/// Memory outside the heap that the library has vouched for.
pub(super) fn read(address: usize, count: usize) -> Vec<u8> {
    // SAFETY: the library passes only its own buffers, within their bounds.
    (0..count).map(|index| unsafe { *pointer::<u8>(address + index) }).collect()
}

pub(super) fn write(address: usize, bytes: &[u8]) {
    // SAFETY: as for `read`.
    unsafe { pointer::<u8>(address).copy_from(bytes.as_ptr(), bytes.len()) }
}

/// A field, an element, or with no object an address.
#[derive(Clone, Copy)]
struct Place<'a>(&'a Vm, Ref, usize);

impl<'a> Place<'a> {
    #[inline]
    fn static_field(self) -> Option<&'a Field> {
        let Self(vm, object, offset) = self;
        let number = offset.checked_sub(STATICS).filter(|_| !object.is_null() && vm.is_mirror(object))? / 8;
        vm.mirrored(object).get().fields().iter().find(|field| field.is_static() && field.offset as usize == number)
    }

    fn pointer(self, bytes: usize) -> *mut u8 {
        if self.1.is_null() { pointer(self.2) } else { self.0.heap.pointer(self.1, self.2, bytes) }
    }

    #[inline]
    fn load(self, ty: Type) -> u64 {
        let (mut slot, bytes) = (0u64, ty.bytes(REFERENCE));
        match self.static_field() {
            Some(field) => slot = field.cell().get() & u64::MAX >> (64 - 8 * bytes),
            // SAFETY: see the module. The slot has room for any type, and its low bytes come first.
            None if self.1.is_null() => unsafe { self.pointer(bytes).copy_to((&raw mut slot).cast(), bytes) },
            None => return self.0.load(self.1, self.2, ty),
        }
        narrowed(slot, ty)
    }

    #[inline]
    fn store(self, ty: Type, slot: u64) {
        match self.static_field() {
            Some(field) => field.cell().set(narrowed(slot, field.ty)),
            None if self.1.is_null() => write(self.2, &slot.to_ne_bytes()[..ty.bytes(REFERENCE)]),
            None => self.0.store(self.1, self.2, ty, slot),
        }
    }

    /// Gives what was there.
    #[inline]
    fn exchange(self, ty: Type, expected: u64, new: u64) -> u64 {
        let found = self.load(ty);
        if found == expected {
            self.store(ty, new);
        }
        found
    }
}

pub(super) fn of(class: &str, n: &mut Natives) {
    match class {
        "jdk/internal/misc/Unsafe" => {
            accesses(n);
            layouts(n);
            blocks(n);
        }
        // No thread is ever stopped in the middle of an access.
        "jdk/internal/misc/ScopedMemoryAccess" => n.constant("closeScope0", true),
        _ => {}
    }
}

fn accesses(n: &mut Natives) {
    let types = [
        (Int, "Int"),
        (Long, "Long"),
        (Object, "Reference"),
        (Boolean, "Boolean"),
        (Byte, "Byte"),
        (Char, "Char"),
        (Short, "Short"),
        (Float, "Float"),
        (Double, "Double"),
    ];
    for (ty, name) in types.into_iter().filter(|(_, name)| n.method.name.contains(name)).collect::<Vec<_>>() {
        let put = &format!("put{name} put{name}Volatile");
        n.add(&format!("get{name} get{name}Volatile"), move |vm: &Vm, (): (), it: Ref, at: usize| {
            Ok(vm.value_in(Place(vm, it, at).load(ty), Some(ty)))
        });
        n.add(
            put,
            move |vm: &Vm, (): (), it: Ref, at: usize, value: u32| Ok(Place(vm, it, at).store(ty, value.into())),
        );
        n.add(put, move |vm: &Vm, (): (), it: Ref, at: usize, value: u64| Ok(Place(vm, it, at).store(ty, value)));
        n.add(put, move |vm: &Vm, (): (), it: Ref, at: usize, value: f32| {
            Ok(Place(vm, it, at).store(ty, value.to_bits().into()))
        });
        n.add(put, move |vm: &Vm, (): (), it: Ref, at: usize, value: f64| {
            Ok(Place(vm, it, at).store(ty, value.to_bits()))
        });
        n.add(put, move |vm: &Vm, (): (), it: Ref, at: usize, value: Ref| {
            Ok(Place(vm, it, at).store(ty, value.0.into()))
        });

        let (names, gives_value) =
            (&format!("compareAndSet{name} compareAndExchange{name}"), n.method.name.contains("Exchange"));
        let swap = move |place: Place<'_>, expected: u64, new: u64| {
            let found = place.exchange(ty, expected, new);
            Ok(if gives_value { place.0.value_in(found, Some(ty)) } else { Value::Int((found == expected).into()) })
        };
        n.add(names, move |vm: &Vm, (): (), it: Ref, at: usize, old: u32, new: u32| {
            swap(Place(vm, it, at), old.into(), new.into())
        });
        n.add(names, move |vm: &Vm, (): (), it: Ref, at: usize, old: u64, new: u64| swap(Place(vm, it, at), old, new));
        n.add(names, move |vm: &Vm, (): (), it: Ref, at: usize, old: Ref, new: Ref| {
            swap(Place(vm, it, at), old.0.into(), new.0.into())
        });
    }
    n.idle("loadFence storeFence fullFence");
    n.add("throwException", |vm: &Vm, (): (), exception: Obj| -> Result<()> { Err(vm.throw(exception)) });
}

fn layouts(n: &mut Natives) {
    n.add("objectFieldOffset0 staticFieldOffset0", |vm: &Vm, (): (), field: Obj| {
        vm.reflected_field(field).map(|field| offset_of(vm, field))
    });
    n.add("objectFieldOffset1", |vm: &Vm, (): (), class: ClassRef, name: String| {
        class.field(&name).map(|field| offset_of(vm, field)).ok_or_else(|| INTERNAL.with(name))
    });
    n.add("staticFieldBase0", |vm: &Vm, (): (), field: Obj| Ok(vm.reflected_field(field)?.class));
    for (native, size) in
        [("arrayBaseOffset0", (|_| ELEMENTS) as fn(Type) -> usize), ("arrayIndexScale0", |ty| ty.bytes(REFERENCE))]
    {
        n.add(native, move |_: &Vm, (): (), class: ClassRef| match class.kind {
            Kind::Array(ty, _) => Ok(size(ty) as i32),
            _ => Err(crate::throw::ILLEGAL_ARGUMENT.with("not an array class")),
        });
    }
}

fn blocks(n: &mut Natives) {
    // SAFETY, for each of these: see the module.
    #![expect(clippy::undocumented_unsafe_blocks)]
    n.add("allocateMemory0", |_: &Vm, (): (), bytes: usize| Ok(unsafe { libc::malloc(bytes) }.expose_provenance()));
    n.add("reallocateMemory0", |_: &Vm, (): (), old: usize, bytes: usize| {
        Ok(unsafe { libc::realloc(pointer(old), bytes) }.expose_provenance())
    });
    n.add("freeMemory0", |_: &Vm, (): (), address: usize| Ok(unsafe { libc::free(pointer(address)) }));
    n.add("setMemory0", |vm: &Vm, (): (), it: Ref, at: usize, bytes: usize, value: u32| {
        Ok(unsafe { Place(vm, it, at).pointer(bytes).write_bytes(value as u8, bytes) })
    });
    n.add("copyMemory0", |vm: &Vm, (): (), from: Ref, from_at: usize, to: Ref, to_at: usize, bytes: usize| {
        Ok(unsafe { Place(vm, from, from_at).pointer(bytes).copy_to(Place(vm, to, to_at).pointer(bytes), bytes) })
    });
    n.add(
        "copySwapMemory0",
        |vm: &Vm, (): (), from: Ref, from_at: usize, to: Ref, to_at: usize, bytes: usize, element_bytes: usize| {
            let mut copy = read(Place(vm, from, from_at).pointer(bytes).expose_provenance(), bytes);
            copy.chunks_mut(element_bytes).for_each(<[u8]>::reverse);
            Ok(write(Place(vm, to, to_at).pointer(bytes).expose_provenance(), &copy))
        },
    );
}
