//! The VM's calls into `java.lang.invoke`, which does the linking of call sites and of dynamic constants itself.

use heapglass_classfile::{Constant, Type, descriptor};
use heapglass_gc::Ref;

use crate::class::{ClassRef, MethodRef, Pin};
use crate::meta::Meta;
use crate::throw::{INTERNAL, Result};
use crate::value::{Array, CLASSES, OBJECTS, Obj, ToJava, Value};
use crate::vm::Vm;

const NATIVES: &str = "java/lang/invoke/MethodHandleNatives";
pub(super) const RESOLVED_METHOD: &str = "java/lang/invoke/ResolvedMethodName";

/// The offsets on the way from a method handle to its method.
pub(super) struct Offsets {
    form: usize,
    entry: usize,
    method: usize,
    class: usize,
    index: usize,
}

impl Vm {
    #[inline]
    fn handle_offsets(&self) -> Result<&Offsets> {
        if let Some(offsets) = self.natives.handle_offsets.get() {
            return Ok(offsets);
        }
        let offset = |class: &str, field| {
            self.boot_class(&format!("java/lang/invoke/{class}"))
                .map(|it| it.field(field).map_or(0, |it| it.offset as usize))
        };
        let offsets = Offsets {
            form: offset("MethodHandle", "form")?,
            entry: offset("LambdaForm", "vmentry")?,
            method: offset("MemberName", "method")?,
            class: offset("ResolvedMethodName", "<class>")?,
            index: offset("ResolvedMethodName", "<index>")?,
        };
        Ok(self.natives.handle_offsets.get_or_init(|| offsets))
    }

    /// The method that a `MemberName` has been resolved to.
    #[inline]
    pub fn member_method(&self, member: Ref) -> Result<MethodRef> {
        let offsets = self.handle_offsets()?;
        let resolved = Some(member)
            .filter(|it| !it.is_null())
            .map(|it| self.heap.read::<Ref>(it, offsets.method))
            .filter(|it| !it.is_null());
        let resolved = resolved.ok_or_else(|| INTERNAL.with("the member is not resolved"))?;
        Ok(self.method_at(
            self.class_with_id(self.heap.read(resolved, offsets.class)),
            self.heap.read(resolved, offsets.index),
        ))
    }

    /// The method that runs a `MethodHandle`.
    #[inline]
    pub fn handle_entry(&self, handle: Ref) -> Result<MethodRef> {
        let offsets = self.handle_offsets()?;
        self.member_method(self.heap.read(self.heap.read(handle, offsets.form), offsets.entry))
    }

    /// The classes of a method's parameters and of its result.
    pub(super) fn signature(&self, from: ClassRef, descriptor: &str) -> Result<(Vec<ClassRef>, ClassRef)> {
        let parameters =
            descriptor::parameters(descriptor).map(|it| self.class_for(from.loader, it)).collect::<Result<_>>()?;
        Ok((parameters, self.class_for(from.loader, descriptor::result(descriptor))?))
    }

    pub fn method_type(&self, from: ClassRef, descriptor: &str) -> Result<Obj> {
        let (parameters, result) = self.signature(from, descriptor)?;
        self.call_jdk(
            NATIVES,
            "findMethodHandleType",
            "(Ljava/lang/Class;[Ljava/lang/Class;)Ljava/lang/invoke/MethodType;",
            &[&result, &Array(CLASSES, parameters)],
        )
    }

    /// A `MethodType` for a method's descriptor, and a `Class` for a field's.
    fn type_object(&self, from: ClassRef, descriptor: &str) -> Result<Obj> {
        if descriptor.starts_with('(') {
            self.method_type(from, descriptor)
        } else {
            self.class_for(from.loader, descriptor).map(|it| self.mirror(it))
        }
    }

    pub fn method_handle(&self, from: ClassRef, kind: u8, member: u16) -> Result<Obj> {
        const LINK: &str =
            "(Ljava/lang/Class;ILjava/lang/Class;Ljava/lang/String;Ljava/lang/Object;)Ljava/lang/invoke/MethodHandle;";
        let member = from.file.pool.member(member)?;
        let (class, ty) = (self.resolve_class(from, member.class)?, self.type_object(from, member.descriptor)?);
        self.call_jdk(NATIVES, "linkMethodHandleConstant", LINK, &[&from, &i32::from(kind), &class, member.name, &ty])
    }

    /// Calls the library with a dynamic entry's bootstrap method, name, type and arguments, and then with `more`.
    fn bootstrap(
        &self,
        from: ClassRef,
        index: u16,
        (name, descriptor): (&str, &str),
        more: &[&dyn ToJava],
    ) -> Result<Option<Obj>> {
        let entry = from.file.pool.member(index)?;
        let bootstrap = &from.file.bootstraps[usize::from(entry.class)];
        let boxed = |&index: &u16| {
            let ty = match from.file.pool.get(index) {
                Constant::Integer(_) => Type::Int,
                Constant::Long(_) => Type::Long,
                Constant::Float(_) => Type::Float,
                Constant::Double(_) => Type::Double,
                _ => Type::Object,
            };
            self.boxed(self.constant(from, index)?, Some(ty))
        };
        let (method, ty) = (self.constant(from, bootstrap.method)?, self.type_object(from, entry.descriptor)?);
        let arguments = Array(OBJECTS, bootstrap.arguments.iter().map(boxed).collect::<Result<_>>()?);
        self.call_jdk(
            NATIVES,
            name,
            descriptor,
            &[&[&from as &dyn ToJava, &i32::from(index), &method, entry.name, &ty, &arguments], more].concat(),
        )
    }

    pub fn dynamic_constant(&self, from: ClassRef, index: u16) -> Result<Option<Obj>> {
        const LINK: &str = "(Ljava/lang/Object;ILjava/lang/Object;Ljava/lang/Object;Ljava/lang/Object;Ljava/lang/Object;)Ljava/lang/Object;";
        self.bootstrap(from, index, ("linkDynamicConstant", LINK), &[])
    }

    /// `link` gives a member, and puts the object to pass to it in an array.
    fn site(&self, from: ClassRef, link: impl FnOnce(&Value) -> Result<Option<Obj>>) -> Result<Meta<Pin>> {
        let holder = self.new_array(self.boot_class(OBJECTS)?, 1)?;
        let member = link(&Value::Object(Some(holder)))?;
        let method = self.member_method(self.raw(member))?;
        from.pin(self.raw(member), None);
        Ok(from.pin(Ref(self.element(holder, 0, Type::Object) as u32), Some(method)))
    }

    /// Links an `invokedynamic`.
    pub fn link_call_site(&self, from: ClassRef, index: u16) -> Result<Meta<Pin>> {
        const LINK: &str = "(Ljava/lang/Object;ILjava/lang/Object;Ljava/lang/Object;Ljava/lang/Object;Ljava/lang/Object;[Ljava/lang/Object;)Ljava/lang/invoke/MemberName;";
        self.site(from, |holder| self.bootstrap(from, index, ("linkCallSite", LINK), &[holder]))
    }

    /// Links a call of `invoke`, `invokeExact`, or an access by a `VarHandle`.
    pub fn link_handle_call(&self, from: ClassRef, method: MethodRef, descriptor: &str) -> Result<Meta<Pin>> {
        const LINK: &str = "(Ljava/lang/Class;ILjava/lang/Class;Ljava/lang/String;Ljava/lang/Object;[Ljava/lang/Object;)Ljava/lang/invoke/MemberName;";
        const VIRTUAL: i32 = 5;
        let ty = self.method_type(from, descriptor)?;
        self.site(from, |holder| {
            self.call_jdk(NATIVES, "linkMethod", LINK, &[&from, &VIRTUAL, &method.class, &method.name, &ty, holder])
        })
    }
}
