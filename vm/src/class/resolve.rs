//! From the entries of a constant pool to classes, members and objects: section 5.4.3 of the JVM's specification.

use heapglass_classfile::{Constant, MemberRef, descriptor, flags};
use heapglass_gc::Ref;

use super::members::quoted;
use super::{ClassRef, FieldRef, MethodRef, Pin};
use crate::meta::Meta;
use crate::throw::{ILLEGAL_ACCESS, INCOMPATIBLE, LINKAGE, NO_SUCH_FIELD, NO_SUCH_METHOD, Result, STACK_OVERFLOW};
use crate::value::{ToJava, Value};
use crate::vm::Vm;

#[derive(Clone, Copy)]
pub(super) enum Resolved {
    Class(ClassRef),
    Object(Meta<Pin>),
    /// With this error, which every later attempt gets too.
    Failed(Meta<Pin>),
}

impl Vm {
    /// Loads a class that another names. A hidden class knows only itself by its own name.
    pub(super) fn load_for(&self, from: ClassRef, name: &str) -> Result<ClassRef> {
        let element = name.trim_start_matches('[');
        if *from.file.name == *name {
            Ok(from)
        } else if from.is_hidden && element != name && descriptor::class_name(element) == Some(&from.file.name) {
            (element.len()..name.len()).try_fold(from, |class, _| self.array_class(class))
        } else {
            self.load_class(from.loader, name)
        }
    }

    /// The first result that any thread gets stands.
    fn once(&self, from: ClassRef, index: u16, resolve: impl FnOnce() -> Result<Resolved>) -> Result<Resolved> {
        let known = from.resolved.borrow().get(&index).copied();
        let resolved = known.map_or_else(resolve, Ok).or_else(|failure| {
            let error = self.catch(failure);
            if self.is_a(error, LINKAGE.0) {
                Ok(Resolved::Failed(from.pin(self.raw(error), None)))
            } else {
                Err(self.throw(error))
            }
        })?;
        match *from.resolved.borrow_mut().entry(index).or_insert(resolved) {
            Resolved::Failed(error) => Err(self.throw(self.hold(Ref(error.object.get() as u32)))),
            resolved => Ok(resolved),
        }
    }

    pub fn resolve_class(&self, from: ClassRef, index: u16) -> Result<ClassRef> {
        let name = from.file.pool.class(index)?;
        let resolved = self.once(from, index, || {
            let class = self.load_for(from, name)?;
            if !self.can_access_class(from, class) {
                let (to, from) = (class.element(), from.java_name());
                return Err(ILLEGAL_ACCESS.with(format!(
                    "failed to access class {} (in {}) from class {from}",
                    to.java_name(),
                    self.whereabouts(to)
                )));
            }
            from.depend_on(class);
            Ok(Resolved::Class(class))
        })?;
        if let Resolved::Class(class) = resolved { Ok(class) } else { unreachable!("the entry names a class") }
    }

    pub fn resolve_field(&self, from: ClassRef, index: u16) -> Result<FieldRef> {
        let MemberRef { class, name, descriptor, .. } = from.file.pool.member(index)?;
        let named = self.resolve_class(from, class)?;
        let field = named.find_field(name, descriptor).ok_or_else(|| NO_SUCH_FIELD.with(&**name))?;
        if !self.can_access_member(from, named, field.class, field.flags)? {
            let (from, owner) = (from.java_name(), field.class.java_name());
            return Err(ILLEGAL_ACCESS
                .with(format!("class {from} tried to access {}field {owner}.{name}", visibility(field.flags))));
        }
        self.constrain(from, field.class, descriptor).map(|()| field)
    }

    /// Gives the class that the entry names, and the method.
    pub fn resolve_method(&self, from: ClassRef, index: u16) -> Result<(ClassRef, MethodRef)> {
        let MemberRef { class, name, descriptor, is_interface } = from.file.pool.member(index)?;
        let named = self.resolve_class(from, class)?;
        if named.is_interface() != is_interface {
            let (found, wanted) = if is_interface { ("class", "interface") } else { ("interface", "class") };
            return Err(INCOMPATIBLE.with(format!("Found {found} {}, but {wanted} was expected", named.java_name())));
        }
        let method =
            named.find_method(name, descriptor).ok_or_else(|| NO_SUCH_METHOD.with(quoted(named, name, descriptor)))?;
        if !self.can_access_member(from, named, method.class, method.flags)? {
            let message = format!(
                "class {} tried to access {}method {}",
                from.java_name(),
                visibility(method.flags),
                method.quoted()
            );
            return Err(ILLEGAL_ACCESS.with(message));
        }
        self.constrain(from, method.class, &method.descriptor).map(|()| (named, method))
    }

    /// Where the object is kept that a string, a method type, a method handle or a dynamic constant comes to.
    pub fn resolve_object(&self, from: ClassRef, index: u16) -> Result<Meta<Pin>> {
        // A dynamic constant may be among its own arguments.
        if self.thread().is_short_of_native_stack() {
            return Err(STACK_OVERFLOW.bare());
        }
        let pool = &from.file.pool;
        let resolved = self.once(from, index, || {
            let object = match *pool.get(index) {
                Constant::String(text) => Some(self.interned(&pool.units(text)?)?),
                Constant::MethodType(text) => Some(self.method_type(from, pool.text(text)?)?),
                Constant::MethodHandle(kind, member) => Some(self.method_handle(from, kind, member)?),
                _ => self.dynamic_constant(from, index)?,
            };
            Ok(Resolved::Object(from.pin(self.raw(object), None)))
        })?;
        if let Resolved::Object(pin) = resolved { Ok(pin) } else { Err(INCOMPATIBLE.with("The entry is no constant")) }
    }

    /// The value of any constant. A dynamic one of a primitive type is in a box.
    pub fn constant(&self, from: ClassRef, index: u16) -> Result<Value> {
        Ok(match *from.file.pool.get(index) {
            Constant::Integer(int) => Value::Int(int),
            Constant::Long(long) => Value::Long(long),
            Constant::Float(bits) => Value::Float(f32::from_bits(bits)),
            Constant::Double(bits) => Value::Double(f64::from_bits(bits)),
            Constant::Class(_) => self.resolve_class(from, index)?.to_value(self)?,
            _ => Value::Object(self.handle(Ref(self.resolve_object(from, index)?.object.get() as u32))),
        })
    }
}

fn visibility(flags: u16) -> &'static str {
    match flags & flags::VISIBILITY {
        flags::PRIVATE => "private ",
        flags::PROTECTED => "protected ",
        _ => "",
    }
}

impl ClassRef {
    pub fn find_field(self, name: &str, descriptor: &str) -> Option<FieldRef> {
        let classes = self.lineage().flat_map(|class| {
            let inherited = class.superclass().map_or(0, |it| it.all_interfaces.len());
            [class].into_iter().chain(class.get().all_interfaces[inherited..].iter().copied())
        });
        let mut fields = classes.flat_map(|class| class.get().fields());
        fields.find(|it| *it.name == *name && *it.descriptor == *descriptor && !it.is_injected()).map(Meta::of)
    }

    /// The method that a name and a descriptor mean in this class, which may be an inherited one.
    pub fn find_method(self, name: &str, descriptor: &str) -> Option<MethodRef> {
        if name == "<init>" {
            return self.method(name, descriptor);
        }
        let is_inherited =
            |it: &MethodRef| !self.is_interface() || it.class == self || (it.is(flags::PUBLIC) && !it.is_static());
        let declared = |class: Self| class.polymorphic(name).or_else(|| class.method(name, descriptor));
        self.lineage().find_map(declared).filter(is_inherited).or_else(|| {
            let candidates = self.most_specific(name, descriptor);
            candidates.iter().find(|it| !it.is(flags::ABSTRACT)).or(candidates.first()).copied()
        })
    }

    /// The method of a method handle or a variable handle that takes any arguments.
    fn polymorphic(self, name: &str) -> Option<MethodRef> {
        let methods = if self.has_polymorphic_methods() { self.get().methods() } else { &[] };
        methods.iter().find(|it| *it.name == *name && it.is(flags::NATIVE) && it.is(flags::VARARGS)).map(Meta::of)
    }

    pub fn has_polymorphic_methods(self) -> bool {
        self.loader.is_boot() && matches!(&*self.name, "java/lang/invoke/MethodHandle" | "java/lang/invoke/VarHandle")
    }
}
