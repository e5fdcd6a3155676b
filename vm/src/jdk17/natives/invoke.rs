//! `MethodHandleNatives`: it ties a `MemberName` to a field or a method.

use heapglass_classfile::flags;

use super::{Natives, raw};
use crate::class::{ClassRef, FieldRef, MethodRef};
use crate::interpreter::Forward;
use crate::jdk17::handles::RESOLVED_METHOD;
use crate::throw::{INCOMPATIBLE, LINKAGE, NO_SUCH_FIELD, NO_SUCH_METHOD, Result};
use crate::value::Obj;
use crate::vm::Vm;

/// The bits of `MemberName.flags` above the member's own.
const IS_METHOD: u32 = 1 << 16;
const IS_CONSTRUCTOR: u32 = 1 << 17;
const IS_FIELD: u32 = 1 << 18;
const CALLER_SENSITIVE: u32 = 1 << 20;
const TRUSTED_FINAL: u32 = 1 << 21;
const KIND_SHIFT: u32 = 24;

/// The kinds of reference.
const GET_FIELD: u32 = 1;
const PUT_FIELD: u32 = 3;
const VIRTUAL: u32 = 5;
const STATIC: u32 = 6;
const SPECIAL: u32 = 7;
const INTERFACE: u32 = 9;

pub(super) fn of(class: &str, n: &mut Natives) {
    if class != "java/lang/invoke/MethodHandleNatives" {
        return;
    }
    n.add("init", |vm: &Vm, member: Obj, reflected: Obj| {
        if vm.is_a(reflected, "java/lang/reflect/Field") {
            return tie_field(vm, member, vm.reflected_field(reflected)?, false);
        }
        let method = vm.reflected_method(reflected)?;
        // The library resolves those by their signature itself.
        if is_polymorphic(method) { Ok(()) } else { vm.tie_method(member, method, true) }
    });
    n.add("resolve", |vm: &Vm, member: Obj, (): (), _modes: i32, is_speculative: bool| match resolve(vm, member) {
        Ok(()) => Ok(Some(member)),
        Err(_) if is_speculative => Ok(None),
        Err(failure) => Err(failure),
    });
    n.add("expand", |vm: &Vm, member: Obj| {
        let method = vm.member_method(vm.raw(member))?;
        if vm.get::<Option<Obj>>(member, "type")?.is_none() {
            vm.set(member, "type", &method.descriptor)?;
        }
        vm.set(member, "name", &method.name)
    });
    n.add("objectFieldOffset staticFieldOffset", |vm: &Vm, member: Obj| vm.get::<u64>(member, "<offset>"));
    n.add("staticFieldBase", |vm: &Vm, member: Obj| vm.get::<Obj>(member, "clazz"));
    n.add("setCallSiteTargetNormal setCallSiteTargetVolatile", |vm: &Vm, site: Obj, target: Obj| {
        vm.set(site, "target", &target)
    });
    // There is no compiled code to depend on a call site.
    n.idle("clearCallSiteContext");
}

fn is_polymorphic(method: MethodRef) -> bool {
    method.class.has_polymorphic_methods() && method.is(flags::NATIVE)
}

/// The descriptor of a `MethodType`, a `Class`, or a string that is one already.
fn descriptor(vm: &Vm, member: Obj) -> Result<String> {
    let ty: Obj = vm.get(member, "type")?;
    if vm.is_mirror(vm.raw(ty)) {
        return Ok(vm.mirrored(vm.raw(ty)).descriptor());
    } else if vm.is_a(ty, "java/lang/String") {
        return vm.get(member, "type");
    }
    let parameters: String = vm.get::<Box<[ClassRef]>>(ty, "ptypes")?.iter().map(|class| class.descriptor()).collect();
    Ok(format!("({parameters}){}", vm.get::<ClassRef>(ty, "rtype")?.descriptor()))
}

/// The library checks access itself.
fn resolve(vm: &Vm, member: Obj) -> Result<()> {
    let (class, name, wanted): (ClassRef, String, u32) =
        (vm.get(member, "clazz")?, vm.get(member, "name")?, vm.get(member, "flags")?);
    let (descriptor, kind) = (descriptor(vm, member)?, wanted >> KIND_SHIFT & 0xf);
    vm.link(class)?;
    if wanted & IS_FIELD != 0 {
        let field = class.find_field(&name, &descriptor).ok_or_else(|| NO_SUCH_FIELD.with(name))?;
        return check_types(vm, member, field.class).and_then(|()| tie_field(vm, member, field, kind >= PUT_FIELD));
    }
    let method = class.find_method(&name, &descriptor).filter(|it| &*it.name != "<clinit>");
    let method = method.ok_or_else(|| NO_SUCH_METHOD.with(crate::class::quoted(class, &name, &descriptor)))?;
    let method = match Forward::named(&name) {
        _ if !is_polymorphic(method) => check_types(vm, member, method.class).map(|()| method)?,
        Some(forward) => vm.polymorphic_method(forward, &name, &descriptor)?,
        None => return Err(LINKAGE.with("a polymorphic method is linked by the library")),
    };
    if method.is_static() != (kind == STATIC)
        || (matches!(kind, VIRTUAL | INTERFACE) && class.is_interface() != (kind == INTERFACE))
    {
        return Err(INCOMPATIBLE.with(format!("Wrong kind of call for {}", method.quoted())));
    }
    vm.tie_method(member, method, matches!(kind, VIRTUAL | INTERFACE))?;
    // A method that a class has from an interface is called on that class.
    if kind == VIRTUAL && method.class.is_interface() {
        let flags = vm.get::<u32>(member, "flags")? & !(0xf << KIND_SHIFT) | VIRTUAL << KIND_SHIFT;
        vm.fill(member, &[("flags", &flags), ("clazz", &class)])?;
    }
    Ok(())
}

/// The classes in a member's type must be those that its own class means by their names.
fn check_types(vm: &Vm, member: Obj, owner: ClassRef) -> Result<()> {
    let ty: Obj = vm.get(member, "type")?;
    let classes = match vm.is_mirror(vm.raw(ty)) {
        true => vec![vm.mirrored(vm.raw(ty))],
        false if vm.is_a(ty, "java/lang/String") => Vec::new(),
        false => [&vm.get::<Box<[ClassRef]>>(ty, "ptypes")?[..], &[vm.get(ty, "rtype")?]].concat(),
    };
    classes.into_iter().try_for_each(|class| vm.constrain(class, owner, &class.descriptor()))
}

fn tie_field(vm: &Vm, member: Obj, field: FieldRef, is_setter: bool) -> Result<()> {
    let kind = if is_setter { PUT_FIELD } else { GET_FIELD } + u32::from(field.is_static());
    let flags = u32::from(field.flags)
        | IS_FIELD
        | kind << KIND_SHIFT
        | if field.is_trusted_final() { TRUSTED_FINAL } else { 0 };
    vm.fill(member, &[("clazz", &field.class), ("flags", &flags), ("<offset>", &raw::offset_of(vm, field))]).map(drop)
}

impl Vm {
    pub(super) fn tie_method(&self, member: Obj, method: MethodRef, dispatches: bool) -> Result<()> {
        let kind = match dispatches && !method.is_never_overridden() {
            _ if method.is_static() => STATIC,
            true if method.class.is_interface() => INTERFACE,
            true => VIRTUAL,
            false => SPECIAL,
        };
        let sort = if method.is_constructor() { IS_CONSTRUCTOR } else { IS_METHOD };
        let sensitivity =
            if method.has_annotation("Ljdk/internal/reflect/CallerSensitive;") { CALLER_SENSITIVE } else { 0 };
        let resolved = self.fill(
            self.new_blank(RESOLVED_METHOD)?,
            &[("<holder>", &method.class), ("<class>", &method.class.id), ("<index>", &method.index)],
        )?;
        let flags = u32::from(method.flags) | sort | sensitivity | kind << KIND_SHIFT;
        self.fill(member, &[("clazz", &method.class), ("flags", &flags), ("method", &resolved)]).map(drop)
    }
}
