//! Java's values in Rust code: handles that survive collections, conversions, and fields by name.

use std::num::NonZeroU32;

use heapglass_classfile::{Name, Type};
use heapglass_gc::Ref;

use crate::class::{ClassRef, Field};
use crate::throw::{NO_SUCH_FIELD, NULL_POINTER, Result};
use crate::vm::Vm;

/// An object that Rust code holds. It is good until the native method or the [scope](Vm::scope) that made it ends.
#[derive(Clone, Copy, Debug)]
pub struct Obj(NonZeroU32);

/// Any value. Booleans, bytes, chars and shorts are ints.
#[derive(Clone, Copy, Debug)]
pub enum Value {
    Void,
    Int(i32),
    Long(i64),
    Float(f32),
    Double(f64),
    Object(Option<Obj>),
}

impl Vm {
    /// A handle on an object; none for null.
    #[inline]
    pub fn handle(&self, object: Ref) -> Option<Obj> {
        (!object.is_null()).then(|| self.hold(object))
    }

    /// A handle on an object that is not null.
    #[inline]
    pub fn hold(&self, object: Ref) -> Obj {
        let mut handles = self.handles.borrow_mut();
        handles.push(object);
        Obj(NonZeroU32::MIN.saturating_add(handles.len() as u32 - 1))
    }

    /// Where an object is now.
    #[inline]
    pub fn raw(&self, object: impl Into<Option<Obj>>) -> Ref {
        object.into().map_or(Ref::NULL, |object| self.handles.borrow()[object.0.get() as usize - 1])
    }

    /// Lets go of the handles that `work` makes. Its result must hold none of them.
    #[inline]
    pub fn scope<T>(&self, work: impl FnOnce() -> T) -> T {
        let count = self.handles.borrow().len();
        let result = work();
        self.handles.borrow_mut().truncate(count);
        result
    }

    /// A value as a frame holds it.
    #[inline]
    pub fn to_slot(&self, value: Value) -> u64 {
        match value {
            Value::Void => 0,
            Value::Int(int) => (int as u32).into(),
            Value::Long(long) => long as u64,
            Value::Float(float) => float.to_bits().into(),
            Value::Double(double) => double.to_bits(),
            Value::Object(object) => self.raw(object).0.into(),
        }
    }

    pub fn value_in(&self, slot: u64, ty: Option<Type>) -> Value {
        match ty {
            None => Value::Void,
            Some(Type::Long) => Value::Long(slot as i64),
            Some(Type::Float) => Value::Float(f32::from_bits(slot as u32)),
            Some(Type::Double) => Value::Double(f64::from_bits(slot)),
            Some(Type::Object) => Value::Object(self.handle(Ref(slot as u32))),
            Some(_) => Value::Int(slot as i32),
        }
    }

    /// A field or an element, as a frame holds it.
    #[inline]
    pub fn load(&self, object: Ref, offset: usize, ty: Type) -> u64 {
        match ty.bytes(4) {
            1 => narrowed(self.heap.read::<u8>(object, offset).into(), ty),
            2 => narrowed(self.heap.read::<u16>(object, offset).into(), ty),
            4 => self.heap.read::<u32>(object, offset).into(),
            _ => self.heap.read(object, offset),
        }
    }

    #[inline]
    pub fn store(&self, object: Ref, offset: usize, ty: Type, slot: u64) {
        match ty.bytes(0) {
            0 => self.heap.write_reference(object, offset, Ref(slot as u32)),
            1 => self.heap.write(object, offset, slot as u8),
            2 => self.heap.write(object, offset, slot as u16),
            4 => self.heap.write(object, offset, slot as u32),
            _ => self.heap.write(object, offset, slot),
        }
    }

    /// A field that one of the JDK's classes declares, whatever a subclass may hide it with.
    fn jdk_field(&self, object: Obj, name: &str) -> Result<&Field> {
        let classes = self.class_of(object).lineage().filter(|class| class.loader.is_boot());
        classes
            .flat_map(|class| class.get().fields())
            .find(|it| &*it.name == name && !it.is_static())
            .ok_or_else(|| NO_SUCH_FIELD.with(name))
    }

    pub fn get<T: FromJava>(&self, object: Obj, name: &str) -> Result<T> {
        let field = self.jdk_field(object, name)?;
        T::from_slot(self, self.load(self.raw(object), field.offset as usize, field.ty))
    }

    pub fn set(&self, object: Obj, name: &str, value: &dyn ToJava) -> Result<()> {
        let (field, value) = (self.jdk_field(object, name)?, value.to_value(self)?);
        self.store(self.raw(object), field.offset as usize, field.ty, self.to_slot(value));
        Ok(())
    }

    /// Sets several fields, and gives the object back.
    pub fn fill(&self, object: Obj, fields: &[(&str, &dyn ToJava)]) -> Result<Obj> {
        self.scope(|| fields.iter().try_for_each(|(name, value)| self.set(object, name, *value))).map(|()| object)
    }

    /// Sets a static field of one of the JDK's classes.
    pub fn set_static(&self, class: &str, name: &str, value: &dyn ToJava) -> Result<()> {
        let (class, value) = (self.boot_class(class)?, value.to_value(self)?);
        let field = class
            .fields()
            .iter()
            .find(|it| &*it.name == name && it.is_static())
            .ok_or_else(|| NO_SUCH_FIELD.with(name))?;
        field.cell().set(self.to_slot(value));
        Ok(())
    }
}

/// A slot cut to a type's bits, and widened to an int again.
#[inline]
pub fn narrowed(slot: u64, ty: Type) -> u64 {
    match ty {
        Type::Boolean => slot & 0xff,
        Type::Byte => (i32::from(slot as i8) as u32).into(),
        Type::Char => slot & 0xffff,
        Type::Short => (i32::from(slot as i16) as u32).into(),
        _ => slot,
    }
}

/// What a native method can take, or a field be read as. This allocates nothing in the heap.
pub trait FromJava: Sized {
    /// The type that it is computed in.
    const TYPE: Type = Type::Object;

    fn from_slot(vm: &Vm, slot: u64) -> Result<Self>;
}

/// What a native method can return, a field be set to, or a method be passed.
pub trait ToJava {
    fn to_value(&self, vm: &Vm) -> Result<Value>;
}

macro_rules! primitives {
    ($($rust:ty: $variant:ident, |$slot:ident| $from:expr, |$value:ident| $to:expr;)*) => {$(
        impl FromJava for $rust {
            const TYPE: Type = Type::$variant;

            #[inline]
            fn from_slot(_: &Vm, $slot: u64) -> Result<Self> {
                Ok($from)
            }
        }

        impl ToJava for $rust {
            #[inline]
            fn to_value(&self, _: &Vm) -> Result<Value> {
                let $value = *self;
                Ok(Value::$variant($to))
            }
        }
    )*};
}

primitives! {
    bool: Int, |slot| slot as u32 != 0, |value| value.into();
    i32: Int, |slot| slot as i32, |value| value;
    u32: Int, |slot| slot as u32, |value| value as i32;
    u16: Int, |slot| slot as u16, |value| value.into();
    i64: Long, |slot| slot as i64, |value| value;
    u64: Long, |slot| slot, |value| value as i64;
    usize: Long, |slot| slot as usize, |value| value as i64;
    f32: Float, |slot| f32::from_bits(slot as u32), |value| value;
    f64: Double, |slot| f64::from_bits(slot), |value| value;
}

/// As an argument, an object that is of no interest.
impl FromJava for () {
    fn from_slot(_: &Vm, _: u64) -> Result<Self> {
        Ok(())
    }
}

/// For a native method that neither allocates nor blocks while it uses the object.
impl FromJava for Ref {
    #[inline]
    fn from_slot(_: &Vm, slot: u64) -> Result<Self> {
        Ok(Self(slot as u32))
    }
}

impl FromJava for Obj {
    #[inline]
    fn from_slot(vm: &Vm, slot: u64) -> Result<Self> {
        vm.handle(Ref(slot as u32)).ok_or_else(|| NULL_POINTER.bare())
    }
}

impl FromJava for ClassRef {
    #[inline]
    fn from_slot(vm: &Vm, slot: u64) -> Result<Self> {
        Obj::from_slot(vm, slot).map(|mirror| vm.mirrored(vm.raw(mirror)))
    }
}

impl FromJava for String {
    fn from_slot(vm: &Vm, slot: u64) -> Result<Self> {
        Obj::from_slot(vm, slot).map(|string| Self::from_utf16_lossy(&vm.units(vm.raw(string))))
    }
}

impl FromJava for Vec<u8> {
    fn from_slot(vm: &Vm, slot: u64) -> Result<Self> {
        Obj::from_slot(vm, slot).and_then(|array| vm.read_bytes(array, 0, vm.length(array) as i32))
    }
}

/// An array of objects.
impl<T: FromJava> FromJava for Box<[T]> {
    fn from_slot(vm: &Vm, slot: u64) -> Result<Self> {
        let array = Obj::from_slot(vm, slot)?;
        (0..vm.length(array)).map(|index| T::from_slot(vm, vm.element(array, index, T::TYPE))).collect()
    }
}

impl<T: FromJava> FromJava for Option<T> {
    #[inline]
    fn from_slot(vm: &Vm, slot: u64) -> Result<Self> {
        (slot as u32 != 0).then(|| T::from_slot(vm, slot)).transpose()
    }
}

impl ToJava for () {
    fn to_value(&self, _: &Vm) -> Result<Value> {
        Ok(Value::Void)
    }
}

impl ToJava for Value {
    fn to_value(&self, _: &Vm) -> Result<Value> {
        Ok(*self)
    }
}

impl ToJava for Obj {
    fn to_value(&self, _: &Vm) -> Result<Value> {
        Ok(Value::Object(Some(*self)))
    }
}

impl ToJava for ClassRef {
    fn to_value(&self, vm: &Vm) -> Result<Value> {
        Ok(Value::Object(vm.handle(self.mirror.get())))
    }
}

impl ToJava for &str {
    fn to_value(&self, vm: &Vm) -> Result<Value> {
        vm.new_string(&self.encode_utf16().collect::<Vec<_>>())?.to_value(vm)
    }
}

impl ToJava for String {
    fn to_value(&self, vm: &Vm) -> Result<Value> {
        self.as_str().to_value(vm)
    }
}

/// Reflection compares names by identity, so they are interned.
impl ToJava for Name {
    fn to_value(&self, vm: &Vm) -> Result<Value> {
        vm.interned(&self.encode_utf16().collect::<Vec<_>>())?.to_value(vm)
    }
}

impl ToJava for Vec<u8> {
    fn to_value(&self, vm: &Vm) -> Result<Value> {
        let array = vm.new_primitive_array(Type::Byte, self.len())?;
        vm.write_bytes(array, 0, self).and_then(|()| array.to_value(vm))
    }
}

impl<T: ToJava> ToJava for Option<T> {
    fn to_value(&self, vm: &Vm) -> Result<Value> {
        self.as_ref().map_or(Ok(Value::Object(None)), |value| value.to_value(vm))
    }
}

/// A new array, by the name of its class.
pub struct Array<T>(pub &'static str, pub Vec<T>);

impl<T: ToJava> ToJava for Array<T> {
    fn to_value(&self, vm: &Vm) -> Result<Value> {
        let array = vm.new_array(vm.boot_class(self.0)?, self.1.len())?;
        for (index, element) in self.1.iter().enumerate() {
            vm.scope(|| element.to_value(vm).map(|value| vm.set_element(array, index, value)))?;
        }
        array.to_value(vm)
    }
}

pub const CLASSES: &str = "[Ljava/lang/Class;";
pub const OBJECTS: &str = "[Ljava/lang/Object;";
pub const STRINGS: &str = "[Ljava/lang/String;";
pub const NULL: Value = Value::Object(None);
