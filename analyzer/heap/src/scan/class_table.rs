//! Puts classes together from their names, their descriptions and their instances, which come in any order.

use std::sync::Arc;

use heapglass_hprof::{ClassDump, Id, IdSize, LoadClass, Type};
use rayon::prelude::*;
use rustc_hash::FxHashMap;

use crate::classes::{Class, ClassId, Classes, Field, FieldSlot, Static};
use crate::declarations::Symbols;
use crate::objects::ObjectId;

#[derive(Debug)]
pub(crate) struct ClassTable {
    pub by_address: FxHashMap<Id, ClassId>,
    classes: Vec<Class>,
    descriptions: Vec<(ClassId, Box<ClassDump>)>,
}

impl ClassTable {
    /// Starts with the classes that records imply without naming, then adds those declared so far.
    pub fn new(loads: &[LoadClass], symbols: &Symbols<'_>) -> Self {
        let arrays = Type::PRIMITIVES.map(|ty| (format!("{}[]", ty.spelling().0), Some(ty)));
        let implied = arrays.into_iter().chain([("java.lang.Class".to_owned(), None)]);
        let classes =
            implied.map(|(name, element)| Class { name, is_named: true, element, ..Class::default() }).collect();
        let mut table = Self { by_address: FxHashMap::default(), classes, descriptions: Vec::new() };
        table.declare(loads, symbols);
        table
    }

    /// Takes in the names of classes.
    pub fn declare(&mut self, loads: &[LoadClass], symbols: &Symbols<'_>) {
        let named = loads.par_iter().filter_map(|load| Some((load, symbols.class_name(load)?)));
        for (load, name) in named.collect::<Vec<_>>() {
            let implied = self.classes[..=ClassId::CLASS.index()].iter().position(|class| class.name == name);
            if let Some(index) = implied {
                self.by_address.entry(load.class).or_insert(ClassId(index as u32));
            }
            let id = self.intern(load.class, name.ends_with("[]"));
            if id > ClassId::CLASS {
                self.classes[id.index()].name = name;
                self.classes[id.index()].is_named = true;
            }
        }
    }

    pub fn count(&self) -> usize {
        self.classes.len()
    }

    /// The class at this address, made up if nothing has named it yet.
    pub fn intern(&mut self, address: Id, is_array: bool) -> ClassId {
        *self.by_address.entry(address).or_insert_with(|| {
            let name = format!("unknown-class-{address:#x}{}", if is_array { "[]" } else { "" });
            self.classes.push(Class { name, element: is_array.then_some(Type::Object), ..Class::default() });
            ClassId(self.classes.len() as u32 - 1)
        })
    }

    pub fn describe(&mut self, object: ObjectId, description: Box<ClassDump>) -> ClassId {
        let id = self.intern(description.id, false);
        // Android lists some classes twice.
        if *self.classes[id.index()].object.get_or_insert(object) == object {
            self.descriptions.push((id, description));
        }
        id
    }

    /// Gives the classes, and the instance size that each one's record states.
    pub fn finish(
        mut self,
        symbols: &mut Symbols<'_>,
        id_size: IdSize,
        mut find: impl FnMut(Id) -> Option<ObjectId>,
    ) -> (Classes, Vec<u32>) {
        let mut stated_bytes = vec![0; self.classes.len()];
        let mut name = |symbol| symbols.text(symbol).unwrap_or_else(|| Arc::from("?"));
        for (id, dump) in self.descriptions {
            let class = &mut self.classes[id.index()];
            class.superclass = self.by_address.get(&dump.superclass).copied().filter(|_| dump.superclass != 0);
            class.loader = find(dump.loader);
            let slot = |ty| FieldSlot { from_end: 0, ty };
            class.fields =
                dump.fields.iter().map(|field| Field { name: name(field.name), slot: slot(field.ty) }).collect();
            class.statics =
                dump.statics.iter().map(|field| Static { name: name(field.name), value: field.value }).collect();
            stated_bytes[id.index()] = dump.instance_bytes;
        }
        (Classes::new(self.classes, self.by_address, id_size), stated_bytes)
    }
}
