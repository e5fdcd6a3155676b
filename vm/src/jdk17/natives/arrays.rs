//! `System.arraycopy` and `java.lang.reflect.Array`, and the boxing and widening that all of reflection needs.

use heapglass_classfile::Type::{self, Boolean, Byte, Char, Double, Float, Int, Long, Object, Short};
use heapglass_classfile::descriptor;
use heapglass_gc::Ref;
use heapglass_gc::layout::{ELEMENTS, REFERENCE};

use super::Natives;
use crate::class::{ClassRef, Kind};
use crate::throw::{ARRAY_INDEX, ARRAY_STORE, ILLEGAL_ARGUMENT, NULL_POINTER, Result, Throw};
use crate::value::{Obj, Value};
use crate::vm::Vm;

const BOXES: [(Type, &str); 8] = [
    (Boolean, "java/lang/Boolean"),
    (Byte, "java/lang/Byte"),
    (Char, "java/lang/Character"),
    (Short, "java/lang/Short"),
    (Int, "java/lang/Integer"),
    (Long, "java/lang/Long"),
    (Float, "java/lang/Float"),
    (Double, "java/lang/Double"),
];

pub(super) fn of(class: &str, n: &mut Natives) {
    match class {
        "java/lang/System" => n.add("arraycopy", copy),
        "java/lang/reflect/Array" => reflected(n),
        _ => {}
    }
}

fn mismatch() -> Throw {
    ILLEGAL_ARGUMENT.with("argument type mismatch")
}

/// A widening primitive conversion.
fn widened(value: Value, from: Type, to: Type) -> Result<Value> {
    let rank = |ty| [Byte, Short, Int, Long, Float, Double].iter().position(|&it| it == ty);
    let widens = rank(if from == Char { Short } else { from }).zip(rank(to)).is_some_and(|(from, to)| from < to);
    Ok(match (value, to) {
        _ if from == to => value,
        _ if !widens => return Err(mismatch()),
        (Value::Int(int), Long) => Value::Long(int.into()),
        (Value::Int(int), Float) => Value::Float(int as f32),
        (Value::Int(int), Double) => Value::Double(int.into()),
        (Value::Long(long), Float) => Value::Float(long as f32),
        (Value::Long(long), Double) => Value::Double(long as f64),
        (Value::Float(float), _) => Value::Double(float.into()),
        _ => value,
    })
}

impl Vm {
    /// A value of a type as an object: in a new box, itself, or null for `void`.
    pub(in crate::jdk17) fn boxed(&self, value: Value, ty: Option<Type>) -> Result<Option<Obj>> {
        match (value, BOXES.into_iter().find(|it| Some(it.0) == ty)) {
            (Value::Object(object), _) => Ok(object),
            (_, Some((_, class))) => self.fill(self.new_blank(class)?, &[("value", &value)]).map(Some),
            (_, None) => Ok(None),
        }
    }

    /// What is in a box, widened to a type.
    pub fn unbox_as(&self, object: Option<Obj>, ty: Option<Type>) -> Result<Value> {
        let (object, ty) = object.zip(ty).ok_or_else(|| ILLEGAL_ARGUMENT.bare())?;
        let class = self.class_of(object);
        let value = class
            .field("value")
            .filter(|_| class.loader.is_boot() && BOXES.iter().any(|it| it.1 == &*class.name))
            .ok_or_else(mismatch)?;
        widened(
            self.value_in(self.load(self.raw(object), value.offset as usize, value.ty), Some(value.ty)),
            value.ty,
            ty,
        )
    }

    /// An object as a value for a variable of a class.
    pub(super) fn converted(&self, object: Option<Obj>, class: ClassRef) -> Result<Value> {
        match class.ty() {
            Some(Object) if object.is_none_or(|it| self.class_of(it).is_subtype_of(class)) => Ok(Value::Object(object)),
            Some(Object) => Err(mismatch()),
            primitive => self.unbox_as(object, primitive),
        }
    }
}

fn copy(vm: &Vm, from: Ref, from_start: i32, to: Ref, to_start: i32, count: i32) -> Result<()> {
    if from.is_null() || to.is_null() {
        return Err(NULL_POINTER.bare());
    }
    let (source, target) = (vm.class_at(from), vm.class_at(to));
    let (ty, component) = match (source.kind, target.kind) {
        (Kind::Array(ty, _), Kind::Array(other, component)) if ty == other => (ty, component),
        _ => return Err(type_mismatch(source, target)),
    };
    let fits =
        |array: Ref, start: i32| start >= 0 && count >= 0 && start as usize + count as usize <= vm.heap.length(array);
    if !fits(from, from_start) || !fits(to, to_start) {
        return Err(out_of_bounds(
            ty,
            [("source", from_start, vm.heap.length(from)), ("destination", to_start, vm.heap.length(to))],
            count,
        ));
    }
    let (offset, count) = (|index: usize| ELEMENTS + index * ty.bytes(REFERENCE), count as usize);
    let is_refused = |index: &usize| {
        Some(vm.heap.read::<Ref>(from, offset(from_start as usize + index)))
            .is_some_and(|it| !it.is_null() && !vm.class_at(it).is_subtype_of(component))
    };
    let allowed = if source.is_subtype_of(target) { count } else { (0..count).find(is_refused).unwrap_or(count) };
    vm.heap.copy(
        (from, offset(from_start as usize)),
        (to, offset(to_start as usize)),
        allowed * ty.bytes(REFERENCE),
        ty == Object,
    );
    if allowed == count {
        return Ok(());
    }
    let (from, to) = (source.component().map_or_default(|it| it.java_name()), component.java_name());
    Err(ARRAY_STORE.with(format!("arraycopy: element type mismatch: can not cast one of the elements of {from}[] to the type of the destination array, {to}")))
}

fn array_word(ty: Type) -> &'static str {
    if ty == Object { "object array" } else { ty.spelling().0 }
}

#[cold]
fn type_mismatch(source: ClassRef, target: ClassRef) -> Throw {
    ARRAY_STORE.with(match (source.kind, target.kind) {
        (Kind::Array(from, _), Kind::Array(to, _)) => {
            format!("arraycopy: type mismatch: can not copy {}[] into {}[]", array_word(from), array_word(to))
        }
        (Kind::Array(..), _) => format!("arraycopy: destination type {} is not an array", target.java_name()),
        _ => format!("arraycopy: source type {} is not an array", source.java_name()),
    })
}

#[cold]
fn out_of_bounds(ty: Type, sides: [(&str, i32, usize); 2], count: i32) -> Throw {
    let beyond =
        |what: String, length: usize| format!("arraycopy: {what} out of bounds for {}[{length}]", array_word(ty));
    let negative =
        sides.iter().find(|it| it.1 < 0).map(|(side, start, length)| beyond(format!("{side} index {start}"), *length));
    let ends = sides.iter().map(|&(side, start, length)| (side, i64::from(start) + i64::from(count), length));
    let too_far = || {
        ends.clone()
            .find(|it| it.1 > it.2 as i64 && count >= 0)
            .map(|(side, end, length)| beyond(format!("last {side} index {end}"), length))
    };
    ARRAY_INDEX.with(negative.or_else(too_far).unwrap_or_else(|| format!("arraycopy: length {count} is negative")))
}

fn reflected(n: &mut Natives) {
    fn kind(vm: &Vm, array: Obj) -> Result<(Type, ClassRef)> {
        if let Kind::Array(ty, component) = vm.class_of(array).kind {
            Ok((ty, component))
        } else {
            Err(ILLEGAL_ARGUMENT.with("Argument is not an array"))
        }
    }
    fn checked(vm: &Vm, array: Obj, index: i32) -> Result<usize> {
        usize::try_from(index).ok().filter(|&index| index < vm.length(array)).ok_or_else(|| ARRAY_INDEX.bare())
    }
    fn get(vm: &Vm, array: Obj, index: i32) -> Result<(Value, Type)> {
        let (ty, _) = kind(vm, array)?;
        Ok((vm.value_in(vm.element(array, checked(vm, array, index)?, ty), Some(ty)), ty))
    }
    fn set(vm: &Vm, array: Obj, index: i32, value: Value, ty: Type) -> Result<()> {
        let value = widened(value, ty, kind(vm, array)?.0)?;
        Ok(vm.set_element(array, checked(vm, array, index)?, value))
    }
    n.add("getLength", |vm: &Vm, array: Obj| kind(vm, array).map(|_| vm.length(array) as i32));
    n.add("get", |vm: &Vm, array: Obj, index: i32| {
        get(vm, array, index).and_then(|(value, ty)| vm.boxed(value, Some(ty)))
    });
    n.add("set", |vm: &Vm, array: Obj, index: i32, object: Option<Obj>| {
        let ((ty, component), index) = (kind(vm, array)?, checked(vm, array, index)?);
        let value = vm
            .converted(object, component)
            .map_err(|it| if ty == Object { ILLEGAL_ARGUMENT.with("array element type mismatch") } else { it })?;
        Ok(vm.set_element(array, index, value))
    });
    for (ty, name) in [
        (Boolean, "Boolean"),
        (Byte, "Byte"),
        (Char, "Char"),
        (Short, "Short"),
        (Int, "Int"),
        (Long, "Long"),
        (Float, "Float"),
        (Double, "Double"),
    ] {
        let setter = &format!("set{name}");
        n.add(&format!("get{name}"), move |vm: &Vm, array: Obj, index: i32| {
            get(vm, array, index).and_then(|(value, from)| widened(value, from, ty))
        });
        n.add(setter, move |vm: &Vm, array: Obj, index: i32, value: i32| set(vm, array, index, Value::Int(value), ty));
        n.add(setter, move |vm: &Vm, array: Obj, index: i32, value: i64| set(vm, array, index, Value::Long(value), ty));
        n.add(setter, move |vm: &Vm, array: Obj, index: i32, value: f32| {
            set(vm, array, index, Value::Float(value), ty)
        });
        n.add(setter, move |vm: &Vm, array: Obj, index: i32, value: f64| {
            set(vm, array, index, Value::Double(value), ty)
        });
    }
    n.add("newArray", |vm: &Vm, component: ClassRef, length: i32| vm.new_arrays(vm.array_class(component)?, &[length]));
    n.add("multiNewArray", |vm: &Vm, element: ClassRef, lengths: Box<[i32]>| {
        if !(1..=descriptor::LIMIT).contains(&lengths.len()) {
            return Err(ILLEGAL_ARGUMENT.with("Wrong number of dimensions"));
        }
        vm.new_arrays(lengths.iter().try_fold(element, |class, _| vm.array_class(class))?, &lengths)
    });
}
