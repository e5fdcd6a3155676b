//! Makes classes: from class files, for arrays, and for the primitive types.

use std::cell::Cell;

use heapglass_classfile::{ClassFile, Error, Member, Name, Type, descriptor, flags};
use heapglass_gc::{Shape, Strength, layout};

use super::{Class, ClassRef, Field, Kind, LoaderId, State};
use crate::interpreter::Stub;
use crate::jdk17;
use crate::meta::Owned;
use crate::sealed::Seal;
use crate::throw::{
    ILLEGAL_ACCESS, ILLEGAL_ARGUMENT, INCOMPATIBLE, LINKAGE, NO_CLASS_DEF, Result, STACK_OVERFLOW, Throwable,
};
use crate::value::Obj;
use crate::vm::Vm;

/// What comes with a class file.
#[derive(Default)]
pub struct Definition<'a> {
    pub loader: Option<Obj>,
    /// The name that it must have.
    pub name: Option<&'a str>,
    pub protection_domain: Option<Obj>,
    /// Where it came from, for `-verbose:class`.
    pub source: Option<&'a str>,
    pub hidden: Option<Hidden>,
}

#[derive(Clone, Copy)]
pub struct Hidden {
    /// The host of the nest that it joins.
    pub nest_host: Option<ClassRef>,
    /// Whether it lives as long as its loader.
    pub is_strong: bool,
}

impl Vm {
    pub fn define(&self, bytes: &[u8], definition: &Definition<'_>) -> Result<ClassRef> {
        let loader = self.loader_id(definition.loader)?;
        let newest = if self.seal.is_some() { Seal::CLASS_VERSION } else { jdk17::CLASS_VERSION };
        let mut file = parse(bytes, definition, loader, newest)?;
        self.vet_class(&file.name);
        let (superclass, interfaces) = self.load_supertypes(&file, loader)?;
        let metaspace_bytes = self.reserve_metaspace(bytes.len() + 600 + 100 * file.methods.len())?;
        let mirror = self.new_mirror()?;
        let name = match definition.hidden {
            Some(_) => {
                format!("{}+0x{:016x}", definition.name.unwrap_or(&file.name), self.classes.loaded.get() << 10).into()
            }
            None => file.name.clone(),
        };
        if loader.is_boot() {
            file.fields.extend(jdk17::injected_fields(&file.name));
        }
        let (fields, methods) = (std::mem::take(&mut file.fields), std::mem::take(&mut file.methods));
        let is_accessor = superclass.is_some_and(|it| it.lineage().any(jdk17::is_magic_accessor));
        let class = Class {
            module: self.module_of(loader, descriptor::package(&name)),
            flags: file.flags & !flags::SUPER,
            is_hidden: definition.hidden.is_some(),
            is_permanent: loader.is_boot() && definition.hidden.is_none_or(|hidden| hidden.is_strong),
            is_trusted: loader.is_boot()
                || (is_accessor && definition.loader.is_some_and(|it| jdk17::is_reflection_loader(self.class_of(it)))),
            nest_host: Cell::new(definition.hidden.and_then(|hidden| hidden.nest_host)),
            name,
            file,
            loader,
            metaspace_bytes,
            ..Class::below(superclass, &interfaces)
        };
        let owned = self.with_members(class, fields, methods);
        let class = owned.share();
        self.check_supertypes(class)?;
        if !class.is_hidden && self.loaded(loader, &class.name).is_some() {
            return Err(LINKAGE.with(format!(
                "loader {} attempted duplicate class definition for {}.",
                self.loader_name(loader),
                class.java_name()
            )));
        }
        if !class.is_hidden {
            self.record(loader, class)?;
        }
        self.enrol(owned, mirror)?;
        self.log_class(class, definition.source);
        if let Some(mirror) = mirror {
            self.set(mirror, "<protection_domain>", &definition.protection_domain)?;
        }
        if let Some(loader) = definition.loader.filter(|_| definition.hidden.is_none_or(|hidden| hidden.is_strong)) {
            self.call_jdk::<()>("java/lang/ClassLoader", "addClass", "(Ljava/lang/Class;)V", &[&loader, &class])?;
        }
        Ok(class)
    }

    fn load_supertypes(&self, file: &ClassFile, loader: LoaderId) -> Result<(Option<ClassRef>, Vec<ClassRef>)> {
        if self.thread().is_short_of_native_stack() {
            return Err(STACK_OVERFLOW.bare());
        }
        let load = |name: &Name| self.load_class(loader, name);
        self.thread().defining.borrow_mut().push((loader, file.name.clone()));
        let supertypes = file
            .superclass
            .as_ref()
            .map(load)
            .transpose()
            .and_then(|it| Ok((it, file.interfaces.iter().map(load).collect::<Result<_>>()?)));
        self.thread().defining.borrow_mut().pop();
        supertypes
    }

    fn check_supertypes(&self, class: ClassRef) -> Result<()> {
        let (Some(superclass), false) = (class.superclass(), class.loader.is_boot()) else { return Ok(()) };
        let refuse = |error: Throwable, why: &str, other: ClassRef| {
            Err(error.with(format!("class {} {why} {}", class.java_name(), other.java_name())))
        };
        if superclass.is_interface() {
            return refuse(INCOMPATIBLE, "has as its superclass the interface", superclass);
        } else if superclass.is(flags::FINAL) {
            return refuse(INCOMPATIBLE, "cannot inherit from final class", superclass);
        }
        for &other in class.interfaces.iter().chain([&superclass]) {
            let permitted = other.file.attributes.indexes("PermittedSubclasses")?;
            let names_it = || {
                permitted.iter().any(|&it| other.file.pool.class(it) == Ok(&class.name)) && other.module == class.module
            };
            if other != superclass && !other.is_interface() {
                return refuse(INCOMPATIBLE, "cannot implement the class", other);
            } else if !permitted.is_empty() && !names_it() {
                return refuse(INCOMPATIBLE, "cannot inherit from sealed type", other);
            } else if !self.can_access_class(class, other) {
                return refuse(ILLEGAL_ACCESS, "cannot access its supertype", other);
            }
        }
        let finals = superclass
            .lineage()
            .flat_map(|it| it.get().methods())
            .filter(|it| it.is(flags::FINAL) && !it.is(flags::STATIC | flags::PRIVATE));
        for method in finals.filter(|it| it.is(flags::PUBLIC | flags::PROTECTED) || class.shares_package(it.class)) {
            if class.method(&method.name, &method.descriptor).is_some_and(|own| !own.is(flags::STATIC | flags::PRIVATE))
            {
                return refuse(INCOMPATIBLE, &format!("overrides the final method {} of", method.name), method.class);
            }
        }
        Ok(())
    }

    fn with_members(&self, mut class: Class, fields: Vec<Member>, methods: Vec<Member>) -> Owned<Class> {
        let type_of = |field: &Member| descriptor::type_of(&field.descriptor).unwrap_or(Type::Object);
        let instance_types: Vec<_> = fields.iter().filter(|it| !it.is(flags::STATIC)).map(type_of).collect();
        let (mut offsets, mut numbers) = (class.layout.add(&instance_types).into_iter(), 0..);
        class.statics = vec![Cell::new(0); fields.len() - instance_types.len()].into();
        let offsets: Vec<_> =
            fields.iter().filter_map(|it| if it.is(flags::STATIC) { numbers.next() } else { offsets.next() }).collect();
        class.id = self.heap.add_shape(shape(&class));

        let owned = Owned::new(class);
        let class = owned.share();
        let field = |(member, offset)| Field { class, ty: type_of(&member), offset, member };
        class.fields.get_or_init(|| fields.into_iter().zip(offsets).map(field).collect());
        let method = |(index, member): (usize, Member)| {
            let stub = if member.is(flags::ABSTRACT) { Stub::Abstract } else { Stub::Unprepared };
            self.new_method(class, index, member, stub)
        };
        class.methods.get_or_init(|| methods.into_iter().enumerate().map(method).collect());
        if let Some(finalize) = class.method("finalize", "()V").filter(|it| !it.is_static()) {
            class.is_finalizable.set(finalize.code.as_ref().is_some_and(|code| code.bytes.len() > 1));
        }
        owned
    }

    /// None for the first few classes, which get theirs once `java.lang.Class` is there.
    fn new_mirror(&self) -> Result<Option<Obj>> {
        self.classes.mirrors.get().map(|&(class, _)| self.new_object(class)).transpose()
    }

    fn enrol(&self, owned: Owned<Class>, mirror: Option<Obj>) -> Result<ClassRef> {
        let class = owned.share();
        let mut table = self.classes.table.borrow_mut();
        let length = table.len().max(class.id as usize + 1);
        table.resize_with(length, || None);
        table[class.id as usize] = Some(owned);
        drop(table);
        self.memory.metaspace.update(|used| used + class.metaspace_bytes);
        self.classes.loaded.update(|count| count + 1);
        mirror.map_or(Ok(()), |mirror| self.attach_mirror(class, mirror)).map(|()| class)
    }

    fn attach_mirror(&self, class: ClassRef, mirror: Obj) -> Result<()> {
        class.mirror.set(self.raw(mirror));
        let (loader, module) = (self.loader_object(class.loader), self.module_object(class.module)?);
        self.fill(
            mirror,
            &[
                ("<id>", &class.id),
                ("classLoader", &loader),
                ("module", &module),
                ("componentType", &class.component()),
            ],
        )
        .map(drop)
    }

    /// Loads `java.lang.Class`, and gives a mirror to it and to each class that it needed.
    pub fn start_mirrors(&self) -> Result<()> {
        let mirrors = self.boot_class("java/lang/Class")?;
        self.classes.mirrors.get_or_init(|| (mirrors, mirrors.field("<id>").map_or(0, |it| it.offset as usize)));
        self.all_classes().into_iter().try_for_each(|class| self.attach_mirror(class, self.new_object(mirrors)?))
    }

    pub fn array_class(&self, component: ClassRef) -> Result<ClassRef> {
        if let Some(array) = component.array.get() {
            return Ok(array);
        }
        let element =
            component.ty().filter(|_| component.name.bytes().take_while(|&it| it == b'[').count() < descriptor::LIMIT);
        let element = element.ok_or_else(|| ILLEGAL_ARGUMENT.bare())?;
        let interfaces = [self.boot_class("java/lang/Cloneable")?, self.boot_class("java/io/Serializable")?];
        let (object, mirror) = (self.boot_class("java/lang/Object")?, self.new_mirror()?);
        let element_bytes = element.bytes(layout::REFERENCE) as u32;
        let shape = Shape {
            bytes: layout::ELEMENTS as u32,
            element_bytes,
            has_reference_elements: element == Type::Object,
            ..Shape::default()
        };
        let array = Class {
            id: self.heap.add_shape(shape),
            name: format!("[{}", component.descriptor()).into(),
            kind: Kind::Array(element, component),
            flags: component.flags & flags::PUBLIC | flags::FINAL | flags::ABSTRACT,
            loader: component.loader,
            module: component.module,
            is_hidden: component.is_hidden,
            is_permanent: component.is_permanent,
            state: Cell::new(State::Initialized),
            ..Class::below(Some(object), &interfaces)
        };
        self.enrol(Owned::new(array), mirror).inspect(|&array| component.array.set(Some(array)))
    }

    /// The class of a primitive type, or of `void`.
    pub fn primitive(&self, ty: Option<Type>) -> Result<ClassRef> {
        let known = &self.classes.primitives[ty.map_or(0, |ty| ty as usize)];
        if let Some(class) = known.get() {
            return Ok(class);
        }
        let mirror = self.new_mirror()?;
        let class = Class {
            id: self.heap.add_shape(Shape::default()),
            name: ty.map_or("void", |ty| ty.spelling().0).into(),
            kind: Kind::Primitive(ty),
            flags: flags::PUBLIC | flags::FINAL | flags::ABSTRACT,
            module: self.module_of(LoaderId::BOOT, "java/lang"),
            is_permanent: true,
            state: Cell::new(State::Initialized),
            ..Class::default()
        };
        self.enrol(Owned::new(class), mirror).inspect(|&class| known.set(Some(class)))
    }
}

impl Class {
    /// What a class has from its supertypes.
    fn below(superclass: Option<ClassRef>, interfaces: &[ClassRef]) -> Self {
        let mut all_interfaces = superclass.map_or_else(Vec::new, |it| it.all_interfaces.to_vec());
        for &interface in interfaces.iter().flat_map(|it| [it].into_iter().chain(&it.all_interfaces)) {
            all_interfaces.extend((!all_interfaces.contains(&interface)).then_some(interface));
        }
        Self {
            ancestors: superclass.iter().flat_map(|it| it.lineage().rev()).collect(),
            interfaces: interfaces.into(),
            all_interfaces: all_interfaces.into(),
            layout: superclass.map_or_default(|it| it.layout.clone()),
            is_finalizable: Cell::new(superclass.is_some_and(|it| it.is_finalizable.get())),
            ..Self::default()
        }
    }
}

fn parse(bytes: &[u8], definition: &Definition<'_>, loader: LoaderId, newest: u16) -> Result<ClassFile> {
    let name = definition.name.unwrap_or("<Unknown>");
    let file = ClassFile::parse(bytes, Some(newest), loader.is_boot()).map_err(|error| match error {
        Error::Version(..) => Throwable("java/lang/UnsupportedClassVersionError").with(format!(
            "{name} has {error}; this version of the Java Runtime only recognizes class file versions up to {newest}.0"
        )),
        other => Error::Format(format!("{other} in class file {name}")).into(),
    })?;
    if definition.hidden.is_none() && definition.name.is_some_and(|name| name != &*file.name) {
        return Err(NO_CLASS_DEF.with(format!("{name} (wrong name: {})", file.name)));
    }
    Ok(file)
}

fn shape(class: &Class) -> Shape {
    let jdk_ancestors = || class.ancestors.iter().filter(|it| it.loader.is_boot());
    let offset =
        |name| jdk_ancestors().find(|it| &*it.name == "java/lang/ref/Reference")?.field(name).map(|field| field.offset);
    let names = jdk_ancestors().map(|it| &it.name).chain(class.loader.is_boot().then_some(&class.name));
    let strength = names.rev().find_map(|name| match name.strip_prefix("java/lang/ref/")? {
        "SoftReference" => Some(Strength::Soft),
        "WeakReference" => Some(Strength::Weak),
        "FinalReference" => offset("next").map(Strength::Final),
        "PhantomReference" => Some(Strength::Phantom),
        _ => None,
    });
    let referent = strength.zip(offset("referent"));
    let references = class.layout.references.iter().copied().filter(|&offset| referent.is_none_or(|it| it.1 != offset));
    let is_mirror = class.loader.is_boot() && &*class.name == "java/lang/Class";
    Shape { bytes: class.layout.bytes(), references: references.collect(), referent, is_mirror, ..Shape::default() }
}
