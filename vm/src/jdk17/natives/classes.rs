//! `Class`, `ClassLoader` and `Module`.

use heapglass_classfile::{InnerClass, Name, Type, descriptor, flags};
use heapglass_gc::Ref;

use super::{Natives, raw};
use crate::class::{Audience, ClassRef, Definition, Hidden, Kind, LoaderId};
use crate::throw::{CLASS_NOT_FOUND, NO_CLASS_DEF, Result, Throwable};
use crate::value::{Array, CLASSES, OBJECTS, Obj, STRINGS, ToJava};
use crate::vm::Vm;

/// The flags of `defineClass0`.
const NESTMATE: i32 = 1;
const HIDDEN: i32 = 2;
const STRONG: i32 = 4;

pub(super) fn of(class: &str, n: &mut Natives) {
    match class {
        "java/lang/Class" => {
            identity(n);
            nesting(n);
        }
        "java/lang/ClassLoader" => loader(n),
        "java/lang/Module" => module(n),
        "jdk/internal/misc/Unsafe" => {
            n.add(
                "defineClass0",
                |vm: &Vm,
                 (): (),
                 name: Option<String>,
                 bytes: Obj,
                 start: i32,
                 count: i32,
                 loader: Option<Obj>,
                 protection_domain: Option<Obj>| {
                    define(
                        vm,
                        name,
                        &vm.read_bytes(bytes, start, count)?,
                        Definition { loader, protection_domain, ..Definition::default() },
                    )
                },
            );
            n.add("ensureClassInitialized0", |vm: &Vm, (): (), class: ClassRef| vm.initialize(class));
            n.add("shouldBeInitialized0", |_: &Vm, (): (), class: ClassRef| {
                Ok(class.state.get() != crate::class::State::Initialized)
            });
            n.add("allocateInstance", |vm: &Vm, (): (), class: ClassRef| vm.instantiate(class));
        }
        "jdk/internal/loader/BootLoader" => {
            let in_package = |vm: &Vm, package: &str| {
                vm.all_classes().into_iter().find(|it| it.loader.is_boot() && it.package() == package)
            };
            n.add("setBootLoaderUnnamedModule0", |vm: &Vm, module: Obj| Ok(vm.set_boot_unnamed_module(module)));
            n.add("getSystemPackageLocation", move |vm: &Vm, package: String| {
                Ok(in_package(vm, &package).and_then(|it| vm.module_location(it.module)))
            });
            n.add("getSystemPackageNames", |vm: &Vm| {
                let classes =
                    vm.all_classes().into_iter().filter(|it| it.loader.is_boot() && it.kind == Kind::Instance);
                Ok(Array(
                    STRINGS,
                    classes
                        .map(|it| it.package().to_owned())
                        .collect::<std::collections::BTreeSet<_>>()
                        .into_iter()
                        .collect(),
                ))
            });
        }
        "jdk/internal/reflect/Reflection" => {
            n.add("getClassAccessFlags", |_: &Vm, class: ClassRef| Ok(class.flags));
            n.add("areNestMates", |vm: &Vm, one: ClassRef, other: ClassRef| {
                Ok(vm.nest_host(one)? == vm.nest_host(other)?)
            });
        }
        "java/io/ObjectStreamClass" => {
            n.add("hasStaticInitializer", |_: &Vm, class: ClassRef| Ok(class.method("<clinit>", "()V").is_some()));
        }
        "java/security/AccessController" => {
            n.add("getProtectionDomain", |vm: &Vm, class: Obj| vm.get::<Option<Obj>>(class, "<protection_domain>"));
        }
        _ => {}
    }
}

impl Vm {
    /// A new instance for reflection, with no constructor run yet.
    pub(super) fn instantiate(&self, class: ClassRef) -> Result<Obj> {
        if class.is(flags::ABSTRACT) || self.boot_class("java/lang/Class")? == class {
            return Err(Throwable("java/lang/InstantiationException").with(class.java_name()));
        }
        self.initialize(class)?;
        let state = if class.is_finalizable.get() { heapglass_gc::layout::UNREGISTERED } else { 0 };
        self.new_object(class).inspect(|&object| self.heap.write(self.raw(object), heapglass_gc::layout::STATE, state))
    }
}

fn identity(n: &mut Natives) {
    n.add("forName0", |vm: &Vm, dotted: String, initializes: bool, loader: Option<Obj>| {
        let name = dotted.replace('.', "/");
        if dotted.contains('/') || !descriptor::is_class_name(&name) {
            return Err(CLASS_NOT_FOUND.with(if dotted.contains('/') { dotted } else { name }));
        }
        let class = vm.find_class(vm.loader_id(loader)?, &name)?;
        if initializes { vm.initialize(class).map(|()| class) } else { Ok(class) }
    });
    n.add("getPrimitiveClass", |vm: &Vm, name: String| {
        vm.primitive(Type::PRIMITIVES.into_iter().find(|ty| ty.spelling().0 == name))
    });
    n.add("initClassName", |vm: &Vm, this: ClassRef| {
        let name = Name::from(this.java_name()).to_value(vm)?;
        vm.set(vm.mirror(this), "name", &name).map(|()| name)
    });
    n.add("isInstance", |vm: &Vm, this: Ref, object: Ref| {
        Ok(!object.is_null() && vm.class_at(object).is_subtype_of(vm.mirrored(this)))
    });
    n.add("isAssignableFrom", |_: &Vm, this: ClassRef, other: ClassRef| Ok(other.is_subtype_of(this)));
    n.add("isInterface", |_: &Vm, this: ClassRef| Ok(this.is_interface()));
    n.add("isArray", |_: &Vm, this: ClassRef| Ok(this.component().is_some()));
    n.add("isPrimitive", |_: &Vm, this: ClassRef| Ok(matches!(this.kind, Kind::Primitive(_))));
    n.add("isHidden", |_: &Vm, this: ClassRef| Ok(this.is_hidden && this.kind == Kind::Instance));
    n.add("isRecord0", |_: &Vm, this: ClassRef| Ok(this.is_record()));
    n.add("getSuperclass", |_: &Vm, this: ClassRef| Ok(this.superclass().filter(|_| !this.is_interface())));
    n.add("getInterfaces0", |_: &Vm, this: ClassRef| Ok(Array(CLASSES, this.interfaces.to_vec())));
    n.add("getModifiers", |_: &Vm, this: ClassRef| {
        let own = own_row(this.element())?.map_or(this.element().flags, |row| row.flags) & !flags::SUPER & 0x7fff;
        Ok(if this.component().is_some() { own & flags::VISIBILITY | flags::ABSTRACT | flags::FINAL } else { own })
    });
    n.add("getProtectionDomain0", |vm: &Vm, this: Obj| vm.get::<Option<Obj>>(this, "<protection_domain>"));
    n.add("getSigners", |vm: &Vm, this: Obj| {
        vm.get::<Option<Obj>>(this, "<signers>")?.map(|it| vm.clone_object(it)).transpose()
    });
    n.add("setSigners", |vm: &Vm, this: Obj, signers: Option<Obj>| vm.set(this, "<signers>", &signers));
    n.add("desiredAssertionStatus0", |vm: &Vm, class: ClassRef| {
        let (name, rules) = (class.java_name(), &vm.options.assertions);
        let reach = |target: &str| match target.strip_suffix("...") {
            Some("") => class.package().is_empty().then_some(1),
            Some(package) => name.strip_prefix(package).filter(|rest| rest.starts_with('.')).map(|_| package.len()),
            None if target.is_empty() => (!class.loader.is_boot()).then_some(0),
            None => (target == name).then_some(usize::MAX),
        };
        let closest =
            rules.iter().filter_map(|(is_on, target)| Some((reach(target)?, *is_on))).max_by_key(|(reach, _)| *reach);
        Ok(closest.map_or(class.loader.is_boot() && vm.options.system_assertions, |(_, is_on)| is_on))
    });
}

/// What `InnerClasses` says of the class itself.
fn own_row(class: ClassRef) -> Result<Option<InnerClass>> {
    Ok(class
        .file
        .attributes
        .inner_classes()?
        .into_iter()
        .find(|row| class.file.pool.class(row.inner) == Ok(&class.file.name)))
}

fn nesting(n: &mut Natives) {
    /// The classes of an attribute that can be loaded.
    fn listed(vm: &Vm, class: ClassRef, attribute: &str) -> Result<Vec<ClassRef>> {
        Ok(class
            .file
            .attributes
            .indexes(attribute)?
            .into_iter()
            .filter_map(|index| vm.resolve_class(class, index).ok())
            .collect())
    }
    n.add("getDeclaringClass0", |vm: &Vm, this: ClassRef| {
        own_row(this)?
            .filter(|row| row.outer != 0 && !this.is_hidden)
            .map(|row| vm.resolve_class(this, row.outer))
            .transpose()
    });
    n.add("getSimpleBinaryName0", |_: &Vm, this: ClassRef| {
        Ok(own_row(this)?.and_then(|row| this.file.pool.text(row.name).ok().cloned()))
    });
    n.add("getDeclaredClasses0", |vm: &Vm, this: ClassRef| {
        let members = this
            .file
            .attributes
            .inner_classes()?
            .into_iter()
            .filter(|row| this.file.pool.class(row.outer) == Ok(&this.file.name));
        Ok(Array(CLASSES, members.map(|row| vm.resolve_class(this, row.inner)).collect::<Result<_>>()?))
    });
    n.add("getEnclosingMethod0", |vm: &Vm, this: ClassRef| {
        let Some((class, method)) = this.file.attributes.enclosing_method()? else { return Ok(None) };
        let (name, descriptor) = this.file.pool.name_and_type(method).ok().map(|(a, b)| (a.clone(), b.clone())).unzip();
        Ok(Some(Array(
            OBJECTS,
            vec![vm.resolve_class(this, class)?.to_value(vm)?, name.to_value(vm)?, descriptor.to_value(vm)?],
        )))
    });
    n.add("getNestHost0", |vm: &Vm, this: ClassRef| vm.nest_host(this));
    n.add("getNestMembers0", |vm: &Vm, this: ClassRef| {
        let host = vm.nest_host(this)?;
        let members = listed(vm, host, "NestMembers")?
            .into_iter()
            .filter(|&member| vm.nest_host(member).is_ok_and(|it| it == host));
        Ok(Array(CLASSES, [host].into_iter().chain(members).collect()))
    });
    n.add("getPermittedSubclasses0", |vm: &Vm, this: ClassRef| {
        this.file
            .attributes
            .get("PermittedSubclasses")
            .map(|_| Ok(Array(CLASSES, listed(vm, this, "PermittedSubclasses")?)))
            .transpose()
    });
}

fn define(vm: &Vm, name: Option<String>, bytes: &[u8], definition: Definition<'_>) -> Result<ClassRef> {
    let name = name.map(|name| name.replace('.', "/"));
    if let Some(name) = name.as_ref().filter(|name| name.starts_with('[')) {
        return Err(NO_CLASS_DEF.with(name));
    }
    vm.define(bytes, &Definition { name: name.as_deref(), ..definition })
}

fn loader(n: &mut Natives) {
    n.add(
        "defineClass1",
        |vm: &Vm,
         loader: Option<Obj>,
         name: Option<String>,
         bytes: Obj,
         start: i32,
         count: i32,
         protection_domain: Option<Obj>,
         source: Option<String>| {
            define(
                vm,
                name,
                &vm.read_bytes(bytes, start, count)?,
                Definition { loader, protection_domain, source: source.as_deref(), ..Definition::default() },
            )
        },
    );
    n.add(
        "defineClass2",
        |vm: &Vm,
         loader: Option<Obj>,
         name: Option<String>,
         buffer: Obj,
         start: i32,
         count: i32,
         protection_domain: Option<Obj>,
         source: Option<String>| {
            let bytes = raw::read(vm.get::<usize>(buffer, "address")? + start as usize, count as usize);
            define(
                vm,
                name,
                &bytes,
                Definition { loader, protection_domain, source: source.as_deref(), ..Definition::default() },
            )
        },
    );
    n.add(
        "defineClass0",
        |vm: &Vm,
         loader: Option<Obj>,
         lookup: ClassRef,
         name: Option<String>,
         bytes: Obj,
         start: i32,
         count: i32,
         protection_domain: Option<Obj>,
         initializes: bool,
         flags: i32,
         data: Option<Obj>| {
            let nest_host = (flags & NESTMATE != 0).then(|| vm.nest_host(lookup)).transpose()?;
            let (hidden, source) = (
                (flags & HIDDEN != 0).then_some(Hidden { nest_host, is_strong: flags & STRONG != 0 }),
                lookup.java_name(),
            );
            let class = define(
                vm,
                name,
                &vm.read_bytes(bytes, start, count)?,
                Definition { loader, protection_domain, hidden, source: Some(&source), name: None },
            )?;
            vm.set(vm.mirror(class), "classData", &data)?;
            if initializes { vm.initialize(class) } else { vm.link(class) }.map(|()| class)
        },
    );
    n.add("findBootstrapClass", |vm: &Vm, name: String| vm.find_boot_class(&name.replace('.', "/")));
    n.add("findLoadedClass0", |vm: &Vm, this: Obj, name: Option<String>| {
        let loader: LoaderId = vm.loader_id(Some(this))?;
        Ok(name.and_then(|name| vm.loaded(loader, &name.replace('.', "/"))))
    });
    n.add("retrieveDirectives", |vm: &Vm| {
        let rules = &vm.options.assertions;
        let (packages, classes): (Vec<_>, Vec<_>) =
            rules.iter().filter(|(_, target)| !target.is_empty()).partition(|(_, target)| target.ends_with("..."));
        let names = |rules: &[&(bool, String)]| {
            Array(STRINGS, rules.iter().map(|(_, target)| target.trim_end_matches("...").to_owned()).collect())
        };
        let states = |rules: &[&(bool, String)]| Array("[Z", rules.iter().map(|(is_on, _)| *is_on).collect());
        let default = rules.iter().rfind(|(_, target)| target.is_empty()).is_some_and(|(is_on, _)| *is_on);
        let directives = vm.new_blank("java/lang/AssertionStatusDirectives")?;
        vm.fill(
            directives,
            &[("classes", &names(&classes)), ("classEnabled", &states(&classes)), ("deflt", &default)],
        )?;
        vm.fill(directives, &[("packages", &names(&packages)), ("packageEnabled", &states(&packages))])
    });
}

fn module(n: &mut Natives) {
    /// Null stands for all unnamed modules.
    fn audience(vm: &Vm, module: Option<Obj>) -> Result<Audience> {
        module.map_or(Ok(Audience::AllUnnamed), |module| vm.module_id(module).map(Audience::One))
    }
    n.add(
        "defineModule0",
        |vm: &Vm,
         module: Obj,
         is_open: bool,
         version: Option<String>,
         location: Option<String>,
         packages: Option<Box<[String]>>| {
            vm.define_module(module, is_open, [version, location], &packages.unwrap_or_default())
        },
    );
    n.add("addReads0", |vm: &Vm, from: Obj, to: Option<Obj>| Ok(vm.add_reads(vm.module_id(from)?, audience(vm, to)?)));
    n.add("addExports0", |vm: &Vm, from: Obj, package: String, to: Option<Obj>| {
        Ok(vm.add_export(vm.module_id(from)?, &package, audience(vm, to)?))
    });
    for (native, audience) in [("addExportsToAll0", Audience::All), ("addExportsToAllUnnamed0", Audience::AllUnnamed)] {
        n.add(native, move |vm: &Vm, from: Obj, package: String| {
            Ok(vm.add_export(vm.module_id(from)?, &package, audience))
        });
    }
}
