//! Fields and methods at run time.

use std::cell::{Cell, OnceCell};
use std::ops::Deref;

use heapglass_classfile::{Member, Name, Type, flags};
use rustc_hash::FxHashMap;

use super::{Class, ClassRef};
use crate::interpreter::{Compiled, Forward, Pc, Stub};
use crate::jdk17::Native;
use crate::meta::{Meta, Owned};
use crate::throw::Result;
use crate::vm::Vm;

pub type FieldRef = Meta<Field>;
pub type MethodRef = Meta<Method>;

pub struct Field {
    pub(super) member: Member,
    pub class: ClassRef,
    pub ty: Type,
    /// Where it is in an instance; for a static one, its number among those.
    pub offset: u32,
}

impl Field {
    pub fn is_static(&self) -> bool {
        self.is(flags::STATIC)
    }

    /// Whether the VM added it to one of the JDK's classes, for its own use.
    pub fn is_injected(&self) -> bool {
        self.class.is_trusted && self.name.starts_with('<')
    }

    /// A static field's value.
    pub fn cell(&self) -> &Cell<u64> {
        &self.class.statics[self.offset as usize]
    }

    /// Whether not even reflection may change it.
    pub fn is_trusted_final(&self) -> bool {
        self.is(flags::FINAL) && (self.is_static() || self.class.is_hidden || self.class.is_record())
    }
}

impl Deref for Field {
    type Target = Member;

    fn deref(&self) -> &Member {
        &self.member
    }
}

#[repr(C)]
pub struct Method {
    /// Where a call goes: a stub at first, and then its translated code.
    pub entry: Cell<Pc>,
    /// The slots that its frame takes.
    pub frame_slots: u32,
    /// No other method ever has this number.
    pub serial: u32,
    pub class: ClassRef,
    /// Its number in its class, by which Java objects refer to it.
    pub index: u32,
    member: Member,
    pub compiled: OnceCell<Box<Compiled>>,
    pub native: OnceCell<Native>,
    is_hidden: OnceCell<bool>,
}

impl Deref for Method {
    type Target = Member;

    fn deref(&self) -> &Member {
        &self.member
    }
}

/// The indexes of polymorphic methods start above any class's own.
const FIRST_POLYMORPHIC: u32 = 1 << 16;

#[derive(Default)]
pub(super) struct Polymorphic {
    methods: Vec<Owned<Method>>,
    by_signature: FxHashMap<(Forward, Name), MethodRef>,
}

impl Method {
    pub fn is_static(&self) -> bool {
        self.is(flags::STATIC)
    }

    pub fn is_constructor(&self) -> bool {
        &*self.name == "<init>"
    }

    /// Whether a call needs no look at its receiver's class.
    pub fn is_never_overridden(&self) -> bool {
        self.is(flags::PRIVATE | flags::FINAL | flags::STATIC) || self.class.is(flags::FINAL) || self.is_constructor()
    }

    /// Only the JDK may annotate for the VM.
    pub fn has_annotation(&self, descriptor: &str) -> bool {
        self.class.is_trusted && self.attributes.has_annotation(descriptor, &self.class.file.pool)
    }

    /// Whether stack traces leave it out.
    pub fn is_hidden(&self) -> bool {
        let is_marked = || self.has_annotation("Ljdk/internal/vm/annotation/Hidden;");
        *self.is_hidden.get_or_init(|| self.class.is_hidden || self.index >= FIRST_POLYMORPHIC || is_marked())
    }

    /// As errors name it: `'void demo.Main.run(int)'`.
    pub fn quoted(&self) -> String {
        quoted(self.class, &self.name, &self.descriptor)
    }
}

pub fn quoted(class: ClassRef, name: &str, descriptor: &str) -> String {
    use heapglass_classfile::descriptor::{parameters, result};
    let spelled = |ty: &str| match heapglass_hprof::names::to_source(&format!("[{ty}")) {
        _ if ty == "V" => "void".to_owned(),
        array => array.strip_suffix("[]").unwrap_or(&array).to_owned(),
    };
    let parameters: Vec<_> = parameters(descriptor).map(spelled).collect();
    format!("'{} {}.{name}({})'", spelled(result(descriptor)), class.java_name(), parameters.join(", "))
}

impl Class {
    /// A method that this class itself declares.
    pub fn method(&self, name: &str, descriptor: &str) -> Option<MethodRef> {
        self.methods().iter().find(|it| *it.name == *name && *it.descriptor == *descriptor).map(Meta::of)
    }

    /// A field that this class itself declares.
    pub fn field(&self, name: &str) -> Option<FieldRef> {
        self.fields().iter().find(|it| *it.name == *name).map(Meta::of)
    }

    pub fn is_record(&self) -> bool {
        self.is(flags::FINAL)
            && self.superclass().is_some_and(|it| &*it.name == "java/lang/Record")
            && self.file.attributes.get("Record").is_some()
    }
}

impl Vm {
    pub(super) fn new_method(&self, class: ClassRef, index: usize, member: Member, stub: Stub) -> Method {
        // Besides the method's own, a frame has a slot for its lock, and two for the interpreter to shuffle with.
        let own_slots = member
            .code
            .as_ref()
            .map_or_else(|| member.argument_slots() as u32, |it| u32::from(it.max_locals) + u32::from(it.max_stack));
        self.classes.methods_made.update(|count| count + 1);
        Method {
            entry: Cell::new(self.dispatch.stub(stub)),
            frame_slots: own_slots + 3,
            serial: self.classes.methods_made.get(),
            class,
            index: index as u32,
            member,
            compiled: OnceCell::new(),
            native: OnceCell::new(),
            is_hidden: OnceCell::new(),
        }
    }

    /// The method with this [`index`](Method::index).
    pub fn method_at(&self, class: ClassRef, index: u32) -> MethodRef {
        match index.checked_sub(FIRST_POLYMORPHIC) {
            Some(index) => self.classes.polymorphic.borrow().methods[index as usize].share(),
            None => Meta::of(&class.methods()[index as usize]),
        }
    }

    /// `invokeBasic` or one of the `linkTo` methods, for one signature.
    pub fn polymorphic_method(&self, forward: Forward, name: &str, descriptor: &str) -> Result<MethodRef> {
        let (class, key) = (self.boot_class("java/lang/invoke/MethodHandle")?, (forward, Name::from(descriptor)));
        let Polymorphic { methods, by_signature } = &mut *self.classes.polymorphic.borrow_mut();
        Ok(*by_signature.entry(key).or_insert_with(|| {
            let flags = flags::NATIVE
                | flags::FINAL
                | flags::SYNTHETIC
                | if forward == Forward::Basic { 0 } else { flags::STATIC };
            let member = Member { flags, name: name.into(), descriptor: descriptor.into(), ..Member::default() };
            let index = FIRST_POLYMORPHIC as usize + methods.len();
            let stub = Stub::Forward(forward, member.argument_slots().saturating_sub(1) as u8);
            methods.push(Owned::new(self.new_method(class, index, member, stub)));
            methods[methods.len() - 1].share()
        }))
    }
}
