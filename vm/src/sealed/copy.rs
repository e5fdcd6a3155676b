//! Makes objects again from a dump.
//!
//! The interpreter trusts types, and a dump is only a file. So each value is checked against the place where it goes.

use heapglass_classfile::{Type, descriptor, flags};
use heapglass_hprof::{Id, Value as Dumped};
use rustc_hash::{FxHashMap, FxHashSet};

use super::{GUEST, Obstacle, Recipe, Seal};
use crate::class::{ClassRef, FieldRef, Kind, LoaderId};
use crate::throw::Throw;
use crate::value::{NULL, Obj, Value};
use crate::vm::Vm;

type Result<T> = std::result::Result<T, Obstacle>;

/// Every handle is a root, so collections slow down with more.
const KEPT_COPIES: usize = 5000;
const MOST_COPIES_PER_KEY: usize = 1 << 20;
const ENUM: &str = "java/lang/Enum";
/// An application's class may extend these, whose fields only hold caches and counts of changes.
const PLAIN_BASES: [&str; 2] = ["java/util/AbstractList", "java/util/AbstractMap"];

/// The JDK refused to make one of its objects from these values.
impl From<Throw> for Obstacle {
    fn from(_: Throw) -> Self {
        Self::Unknown
    }
}

/// It lasts as long as the scope that it was made in.
pub(super) struct Copies<'a> {
    vm: &'a Vm,
    seal: &'a Seal,
    loader: LoaderId,
    made: FxHashMap<Id, Obj>,
    /// How many of those the statics hold, once they are filled.
    for_statics: Option<usize>,
    /// The ids of the classes that have the dump's fields.
    matched: FxHashSet<u32>,
}

impl<'a> Copies<'a> {
    pub fn new(vm: &'a Vm, seal: &'a Seal, loader: LoaderId) -> Self {
        Self { vm, seal, loader, made: FxHashMap::default(), for_statics: None, matched: FxHashSet::default() }
    }

    pub fn is_full(&self) -> bool {
        self.made.len() > KEPT_COPIES + 2 * self.for_statics.unwrap_or(0)
    }

    /// With the key's class. After a failure, some copies may be incomplete.
    pub fn hash_code(&mut self, key: Id) -> Result<(i32, ClassRef)> {
        if self.for_statics.is_none() {
            for field in self.seal.statics_read() {
                let dumped = GUEST.with(|guest| guest.static_field(key, &field.class.name, &field.name));
                let value = self.for_field(field, dumped)?;
                field.cell().set(self.vm.to_slot(value));
            }
            self.for_statics = Some(self.made.len());
        }
        let (vm, key) = (
            self.vm,
            self.object(key).map_err(|other| if self.has_plain_hash(key) { Obstacle::Identity } else { other })?,
        );
        let code = vm.scope(|| {
            vm.call_virtual(key, "hashCode", "()I", &[]).map_err(|failure| {
                if vm.is_a(vm.catch(failure), "java/lang/LinkageError") {
                    Obstacle::MissingClass
                } else {
                    Obstacle::Throws
                }
            })
        });
        Ok((code?, vm.class_of(key)))
    }

    /// Whether it has `Object`'s, so that its fields do not matter.
    fn has_plain_hash(&self, key: Id) -> bool {
        let Some(Recipe::Instance(class)) = GUEST.with(|guest| guest.recipe(key)) else { return false };
        self.class(&class)
            .ok()
            .and_then(|class| class.find_method("hashCode", "()I"))
            .is_some_and(|method| method.class.superclass().is_none())
    }

    fn class(&self, name: &str) -> Result<ClassRef> {
        self.vm.find_class(self.loader, name).map_err(|_| Obstacle::MissingClass)
    }

    fn object(&mut self, id: Id) -> Result<Obj> {
        let vm = self.vm;
        if let Some(&made) = self.made.get(&id) {
            return Ok(made);
        } else if self.made.len() > MOST_COPIES_PER_KEY || vm.thread().is_short_of_native_stack() {
            return Err(Obstacle::Budget);
        }
        let made = match GUEST.with(|guest| guest.recipe(id)).ok_or(Obstacle::Unknown)? {
            Recipe::Instance(class) => self.instance(id, self.class(&class)?)?,

            Recipe::Text(units) if self.seal.surroundings.interns_strings => vm.interned(&units)?,
            Recipe::Text(units) => vm.new_string(&units)?,
            Recipe::Class(name) => vm.mirror(self.class(&name)?),
            Recipe::Array(class, elements) => {
                let class = self.class(&class)?;
                let Kind::Array(ty, component) = class.kind else { return Err(Obstacle::Mismatch) };
                let array = vm.new_array(class, elements.len())?;
                self.made.insert(id, array);
                for (index, element) in elements.into_iter().enumerate() {
                    vm.set_element(array, index, self.value(element, ty, |_| Ok(component))?);
                }
                array
            }
            Recipe::Constant(class, name) => {
                let class = vm.boot_class(&class).ok().filter(|it| it.is(flags::PUBLIC)).ok_or(Obstacle::Unknown)?;
                let descriptor = "(Ljava/lang/Class;Ljava/lang/String;)Ljava/lang/Enum;";
                vm.call_jdk(ENUM, "valueOf", descriptor, &[&class, &name])?
            }
            Recipe::Call(method, arguments) => self.call(method, arguments)?,
            Recipe::Collection(class, elements) => {
                let collection = vm.construct(class, "()V", &[])?;
                self.filled(id, collection, ["add", "(Ljava/lang/Object;)Z"], elements.as_chunks::<1>().0)?
            }
            Recipe::Map(class, capacity, entries) => {
                let map = match capacity {
                    Some(capacity) => vm.construct(class, "(I)V", &[&capacity])?,
                    None => vm.construct(class, "()V", &[])?,
                };
                self.filled(id, map, ["put", "(Ljava/lang/Object;Ljava/lang/Object;)Ljava/lang/Object;"], &entries)?
            }
        };
        self.made.insert(id, made);
        Ok(made)
    }

    fn instance(&mut self, id: Id, class: ClassRef) -> Result<Obj> {
        let (vm, seal) = (self.vm, self.seal);
        let dumped = |field: FieldRef| GUEST.with(|guest| guest.field(id, &field.class.name, &field.name));
        if !self.matched.contains(&class.id) {
            self.check(class, dumped)?;
        }
        let object = vm.new_object(class)?;
        self.made.insert(id, object);
        for owner in class.lineage() {
            let of_enum =
                ["name", "ordinal"].into_iter().filter(|_| &*owner.name == ENUM).filter_map(|it| owner.field(it));
            for field in seal.fields_read(owner).chain(of_enum) {
                let value = self.for_field(field, dumped(field))?;
                vm.store(vm.raw(object), field.offset as usize, field.ty, vm.to_slot(value));
            }
        }
        Ok(object)
    }

    /// An agent may have added fields to a dumped class, but none is ever taken away.
    fn check(&mut self, class: ClassRef, dumped: impl Fn(FieldRef) -> Option<Dumped>) -> Result<()> {
        if !self.vm.is_guest(class) || class.is(flags::ABSTRACT | flags::INTERFACE) {
            return Err(Obstacle::Mismatch);
        }
        for owner in class.lineage().filter(|it| &*it.name != ENUM && !PLAIN_BASES.contains(&&*it.name)) {
            for field in owner.get().fields().iter().filter(|it| !it.is_static()).map(crate::meta::Meta::of) {
                if !self.vm.is_guest(owner) {
                    return Err(Obstacle::Unknown);
                } else if dumped(field).is_none_or(|value| value.ty() != field.ty) {
                    return Err(Obstacle::Mismatch);
                }
            }
        }
        self.vm.initialize(class).map_err(|_| Obstacle::MissingClass)?;
        self.matched.insert(class.id);
        Ok(())
    }

    fn call(&mut self, [class, name, signature]: [&str; 3], arguments: Vec<Dumped>) -> Result<Obj> {
        let mut values = Vec::new();
        for (argument, parameter) in arguments.into_iter().zip(descriptor::parameters(signature)) {
            let ty = descriptor::type_of(parameter).ok_or(Obstacle::Unknown)?;
            // The width of a JDK's own field may differ between versions.
            values.push(match (argument.integer(), ty) {
                (Some(number), Type::Long) => Value::Long(number),
                (Some(number), Type::Int | Type::Boolean) => Value::Int(number as i32),
                _ => self.value(argument, ty, |it| Ok(it.vm.class_for(LoaderId::BOOT, parameter)?))?,
            });
        }
        let values: Vec<_> = values.iter().map(|value| value as _).collect();
        let vm = self.vm;
        Ok(if name == "<init>" {
            vm.construct(class, signature, &values)
        } else {
            vm.call_jdk(class, name, signature, &values)
        }?)
    }

    fn filled<const N: usize>(
        &mut self,
        id: Id,
        collection: Obj,
        [adder, signature]: [&str; 2],
        entries: &[[Dumped; N]],
    ) -> Result<Obj> {
        let (vm, any) = (self.vm, self.vm.boot_class("java/lang/Object")?);
        self.made.insert(id, collection);
        for entry in entries {
            let mut values = [NULL; N];
            for (value, &dumped) in values.iter_mut().zip(entry) {
                *value = self.value(dumped, Type::Object, |_| Ok(any))?;
            }
            vm.scope(|| {
                vm.call_virtual::<()>(collection, adder, signature, &values.each_ref().map(|value| value as _))
            })?;
        }
        // Members that have become equal since would be merged.
        let size: usize = vm.call_virtual::<u32>(collection, "size", "()I", &[])? as usize;
        if size == entries.len() { Ok(collection) } else { Err(Obstacle::Unknown) }
    }

    fn for_field(&mut self, field: FieldRef, dumped: Option<Dumped>) -> Result<Value> {
        let class =
            |it: &Self| it.vm.class_for(field.class.loader, &field.descriptor).map_err(|_| Obstacle::MissingClass);
        self.value(dumped.ok_or(Obstacle::Mismatch)?, field.ty, class)
    }

    /// A value for a place of this type and, if it is an object, of that class.
    fn value(&mut self, dumped: Dumped, ty: Type, class: impl FnOnce(&Self) -> Result<ClassRef>) -> Result<Value> {
        match dumped {
            _ if dumped.ty() != ty => Err(Obstacle::Mismatch),
            Dumped::Object(0) => Ok(NULL),
            Dumped::Object(id) => {
                let object = self.object(id)?;
                let fits = self.vm.class_of(object).is_subtype_of(class(self)?);
                if fits { Ok(Value::Object(Some(object))) } else { Err(Obstacle::Unknown) }
            }
            Dumped::Float(number) => Ok(Value::Float(number)),
            Dumped::Double(number) => Ok(Value::Double(number)),
            Dumped::Long(number) => Ok(Value::Long(number)),
            Dumped::Boolean(flag) => Ok(Value::Int(flag.into())),
            narrow => narrow.integer().map(|number| Value::Int(number as i32)).ok_or(Obstacle::Mismatch),
        }
    }
}
