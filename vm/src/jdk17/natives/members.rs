//! Reflection on fields, methods, constructors and record components. A member's `slot` is its index in its class.

use heapglass_classfile::{Attributes, Constant, Name, flags};

use super::Natives;
use crate::class::{ClassRef, FieldRef, MethodRef};
use crate::meta::Meta;
use crate::throw::{ILLEGAL_ARGUMENT, NULL_POINTER, Result};
use crate::value::{Array, CLASSES, Obj, ToJava, Value};
use crate::vm::Vm;

const ANNOTATIONS: &str = "RuntimeVisibleAnnotations";
const TYPE_ANNOTATIONS: &str = "RuntimeVisibleTypeAnnotations";
/// The flags that the language knows.
const FIELD_FLAGS: u16 = 0x50df;
const METHOD_FLAGS: u16 = 0x1dff;

pub(super) fn of(class: &str, n: &mut Natives) {
    match class {
        "java/lang/Class" => declared(n),
        "java/lang/reflect/Field" => n.add("getTypeAnnotationBytes0", |vm: &Vm, this: Obj| {
            Ok(bytes(&vm.reflected_field(this)?.attributes, TYPE_ANNOTATIONS))
        }),
        "java/lang/reflect/Executable" => {
            n.add("getTypeAnnotationBytes0", |vm: &Vm, this: Obj| {
                Ok(bytes(&vm.reflected_method(this)?.attributes, TYPE_ANNOTATIONS))
            });
            n.add("getParameters0", parameters);
        }
        "jdk/internal/reflect/NativeMethodAccessorImpl" => n.add("invoke0", invoke),
        "jdk/internal/reflect/NativeConstructorAccessorImpl" => {
            n.add("newInstance0", |vm: &Vm, constructor: Obj, arguments: Option<Box<[Option<Obj>]>>| {
                let method = vm.reflected_method(constructor)?;
                let object = vm.instantiate(method.class)?;
                call(vm, constructor, method, Some(object), &arguments.unwrap_or_default()).map(|_| object)
            });
        }
        "jdk/internal/reflect/ConstantPool" => constant_pool(n),
        _ => {}
    }
}

fn bytes(attributes: &Attributes, name: &str) -> Option<Vec<u8>> {
    attributes.get(name).map(|bytes| bytes.to_vec())
}

fn signature(attributes: &Attributes, class: ClassRef) -> Result<Option<Name>> {
    Ok(attributes.text("Signature", &class.file.pool)?.cloned())
}

impl Vm {
    pub(super) fn reflected_field(&self, field: Obj) -> Result<FieldRef> {
        Ok(Meta::of(&self.get::<ClassRef>(field, "clazz")?.fields()[self.get::<u32>(field, "slot")? as usize]))
    }

    pub(super) fn reflected_method(&self, method: Obj) -> Result<MethodRef> {
        Ok(self.method_at(self.get(method, "clazz")?, self.get(method, "slot")?))
    }
}

/// A field, by its index, which becomes a `Field` when it is handed to Java.
struct Reflected(FieldRef, usize);

impl ToJava for Reflected {
    fn to_value(&self, vm: &Vm) -> Result<Value> {
        let (Self(field, slot), object) = (self, vm.new_blank("java/lang/reflect/Field")?);
        vm.fill(
            object,
            &[
                ("clazz", &field.class),
                ("slot", &(*slot as u32)),
                ("name", &field.name),
                ("modifiers", &(field.flags & FIELD_FLAGS)),
            ],
        )?;
        vm.fill(
            object,
            &[
                ("type", &vm.class_for(field.class.loader, &field.descriptor)?),
                ("trustedFinal", &field.is_trusted_final()),
            ],
        )?;
        vm.fill(
            object,
            &[
                ("signature", &signature(&field.attributes, field.class)?),
                ("annotations", &bytes(&field.attributes, ANNOTATIONS)),
            ],
        )?
        .to_value(vm)
    }
}

/// A `Method` or a `Constructor`.
impl ToJava for MethodRef {
    fn to_value(&self, vm: &Vm) -> Result<Value> {
        let (class, attributes) = (self.class, &self.attributes);
        let object = vm.new_blank(if self.is_constructor() {
            "java/lang/reflect/Constructor"
        } else {
            "java/lang/reflect/Method"
        })?;
        let (parameters, result) = vm.signature(class, &self.descriptor)?;
        let thrown = attributes
            .indexes("Exceptions")?
            .into_iter()
            .map(|it| vm.load_class(class.loader, class.file.pool.class(it)?));
        vm.fill(
            object,
            &[
                ("clazz", &class),
                ("slot", &self.index),
                ("modifiers", &(self.flags & METHOD_FLAGS)),
                ("signature", &signature(attributes, class)?),
            ],
        )?;
        vm.fill(
            object,
            &[
                ("parameterTypes", &Array(CLASSES, parameters)),
                ("exceptionTypes", &Array(CLASSES, thrown.collect::<Result<_>>()?)),
            ],
        )?;
        vm.fill(
            object,
            &[
                ("annotations", &bytes(attributes, ANNOTATIONS)),
                ("parameterAnnotations", &bytes(attributes, "RuntimeVisibleParameterAnnotations")),
            ],
        )?;
        if !self.is_constructor() {
            vm.fill(
                object,
                &[
                    ("name", &self.name),
                    ("returnType", &result),
                    ("annotationDefault", &bytes(attributes, "AnnotationDefault")),
                ],
            )?;
        }
        object.to_value(vm)
    }
}

fn declared(n: &mut Natives) {
    n.add("getDeclaredFields0", |vm: &Vm, this: ClassRef, only_public: bool| {
        let fields = this
            .fields()
            .iter()
            .enumerate()
            .filter(|(_, it)| !it.is_injected() && (it.is(flags::PUBLIC) || !only_public));
        vm.link(this).map(|()| {
            Array("[Ljava/lang/reflect/Field;", fields.map(|(slot, field)| Reflected(Meta::of(field), slot)).collect())
        })
    });
    for (native, array, are_constructors) in [
        ("getDeclaredMethods0", "[Ljava/lang/reflect/Method;", false),
        ("getDeclaredConstructors0", "[Ljava/lang/reflect/Constructor;", true),
    ] {
        n.add(native, move |vm: &Vm, this: ClassRef, only_public: bool| {
            let methods =
                this.methods().iter().filter(|it| it.is_constructor() == are_constructors && &*it.name != "<clinit>");
            vm.link(this).map(|()| {
                Array(array, methods.filter(|it| it.is(flags::PUBLIC) || !only_public).map(Meta::of).collect())
            })
        });
    }
    n.add("getRecordComponents0", |vm: &Vm, this: ClassRef| {
        let component = |it: heapglass_classfile::RecordComponent| {
            let (object, accessor) = (
                vm.new_blank("java/lang/reflect/RecordComponent")?,
                this.method(&it.name, &format!("(){}", it.descriptor)),
            );
            vm.fill(
                object,
                &[
                    ("clazz", &this),
                    ("name", &it.name),
                    ("type", &vm.class_for(this.loader, &it.descriptor)?),
                    ("accessor", &accessor),
                ],
            )?;
            vm.fill(
                object,
                &[
                    ("signature", &signature(&it.attributes, this)?),
                    ("annotations", &bytes(&it.attributes, ANNOTATIONS)),
                ],
            )?;
            vm.fill(object, &[("typeAnnotations", &bytes(&it.attributes, TYPE_ANNOTATIONS))])
        };
        let components = this.file.attributes.record_components(&this.file.pool)?.into_iter().map(component);
        Ok(Array("[Ljava/lang/reflect/RecordComponent;", components.collect::<Result<_>>()?))
    });
    n.add("getGenericSignature0", |_: &Vm, this: ClassRef| signature(&this.file.attributes, this));
    n.add("getRawAnnotations", |_: &Vm, this: ClassRef| Ok(bytes(&this.file.attributes, ANNOTATIONS)));
    n.add("getRawTypeAnnotations", |_: &Vm, this: ClassRef| Ok(bytes(&this.file.attributes, TYPE_ANNOTATIONS)));
    n.add("getConstantPool", |vm: &Vm, this: Obj| {
        vm.fill(vm.new_blank("jdk/internal/reflect/ConstantPool")?, &[("constantPoolOop", &this)])
    });
}

fn parameters(vm: &Vm, executable: Obj) -> Result<Option<Array<Obj>>> {
    let method = vm.reflected_method(executable)?;
    let parameter = |((name, flags), index): ((u16, u16), i32)| {
        let name = (name != 0)
            .then(|| method.class.file.pool.text(name).cloned())
            .transpose()
            .map_err(|error| ILLEGAL_ARGUMENT.with(error.to_string()))?;
        vm.fill(
            vm.new_blank("java/lang/reflect/Parameter")?,
            &[("name", &name), ("modifiers", &flags), ("executable", &executable), ("index", &index)],
        )
    };
    let all = |rows: Vec<_>| {
        Ok(Array("[Ljava/lang/reflect/Parameter;", rows.into_iter().zip(0..).map(parameter).collect::<Result<_>>()?))
    };
    method.attributes.parameters()?.map(all).transpose()
}

fn invoke(
    vm: &Vm,
    reflected: Obj,
    receiver: Option<Obj>,
    arguments: Option<Box<[Option<Obj>]>>,
) -> Result<Option<Obj>> {
    let method = vm.reflected_method(reflected)?;
    vm.initialize(method.class)?;
    let receiver = (!method.is_static()).then(|| receiver.ok_or_else(|| NULL_POINTER.bare())).transpose()?;
    let target = match receiver.map(|it| vm.class_of(it)) {
        Some(class) if !class.is_subtype_of(method.class) => {
            return Err(ILLEGAL_ARGUMENT.with("object is not an instance of declaring class"));
        }
        Some(class) => vm.select(class, method).map_err(|failure| wrapped(vm, failure))?,
        None => method,
    };
    let result = call(vm, reflected, target, receiver, &arguments.unwrap_or_default())?;
    vm.boxed(result, vm.get::<ClassRef>(reflected, "returnType")?.ty())
}

/// Checks and unboxes the arguments, and wraps what the method throws.
fn call(vm: &Vm, reflected: Obj, target: MethodRef, receiver: Option<Obj>, arguments: &[Option<Obj>]) -> Result<Value> {
    let types: Box<[ClassRef]> = vm.get(reflected, "parameterTypes")?;
    if types.len() != arguments.len() {
        return Err(ILLEGAL_ARGUMENT.with("wrong number of arguments"));
    }
    let converted = types.iter().zip(arguments).map(|(&class, &argument)| vm.converted(argument, class));
    let values: Vec<_> = receiver.map(|it| it.to_value(vm)).into_iter().chain(converted).collect::<Result<_>>()?;
    vm.invoke(target, &values).map_err(|failure| wrapped(vm, failure))
}

fn wrapped(vm: &Vm, failure: crate::throw::Throw) -> crate::throw::Throw {
    let wrapper =
        vm.construct("java/lang/reflect/InvocationTargetException", "(Ljava/lang/Throwable;)V", &[&vm.catch(failure)]);
    wrapper.map_or_else(|other| other, |wrapper| vm.throw(wrapper))
}

/// As much as annotations need.
fn constant_pool(n: &mut Natives) {
    let wrong = || ILLEGAL_ARGUMENT.with("Wrong type at constant pool index");
    n.add("getSize0", |_: &Vm, (): (), class: ClassRef| Ok(class.file.pool.count() as u32));
    n.add("getUTF8At0", move |vm: &Vm, (): (), class: ClassRef, index: u16| {
        vm.interned(&class.file.pool.units(index).map_err(|_| wrong())?)
    });
    for (native, is_of_type) in [
        ("getIntAt0", (|it| matches!(it, Constant::Integer(_))) as fn(&Constant) -> bool),
        ("getLongAt0", |it| matches!(it, Constant::Long(_))),
        ("getFloatAt0", |it| matches!(it, Constant::Float(_))),
        ("getDoubleAt0", |it| matches!(it, Constant::Double(_))),
        ("getStringAt0", |it| matches!(it, Constant::String(_))),
        ("getClassAt0", |it| matches!(it, Constant::Class(_))),
    ] {
        n.add(
            native,
            move |vm: &Vm, (): (), class: ClassRef, index: u16| {
                if is_of_type(class.file.pool.get(index)) { vm.constant(class, index) } else { Err(wrong()) }
            },
        );
    }
}
