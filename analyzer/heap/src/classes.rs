//! Classes: their names, hierarchy, fields and static values.

use std::ops::Index;
use std::sync::{Arc, OnceLock};

use bytemuck::{Pod, Zeroable};
use heapglass_hprof::{Id, IdSize, Type, Value};
use rustc_hash::FxHashMap;
use serde::{Deserialize, Serialize};

use crate::ObjectId;

/// A class's index among the [`Classes`] of one heap.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Pod, Zeroable, Serialize, Deserialize)]
#[repr(transparent)]
pub struct ClassId(pub(crate) u32);

impl ClassId {
    /// `java.lang.Class`, the class of every class object.
    pub const CLASS: Self = Self(Type::PRIMITIVES.len() as u32);

    /// The class of arrays of a primitive type. Their records do not name it.
    #[inline]
    pub fn array_of(primitive: Type) -> Self {
        Self(primitive as u32 - Type::Boolean as u32)
    }

    /// A dense index, for tables with a row per class.
    #[inline]
    pub fn index(self) -> usize {
        self.0 as usize
    }
}

/// A loaded class. Names are not keys: each loader may have its own class of a name.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Class {
    /// As in Java source: `byte[]`, `java.util.HashMap$Node`.
    pub name: String,
    /// Whether the dump gives that name. If not, it is made up from the address.
    pub is_named: bool,
    /// The class object; none if the dump names the class but does not describe it.
    pub object: Option<ObjectId>,
    /// The superclass.
    pub superclass: Option<ClassId>,
    /// The loader; none for the boot loader.
    pub loader: Option<ObjectId>,
    /// For an array class, the type of its elements.
    pub element: Option<Type>,
    /// The instance fields that this class itself declares, in the dump's order.
    pub fields: Vec<Field>,
    /// Static fields, and HotSpot's made-up ones such as `<resolved_references>`.
    pub statics: Vec<Static>,
    /// The length of an instance's values in the file, inherited fields included.
    pub(crate) value_bytes: u32,
}

/// An instance field.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Field {
    /// Its name, which a subclass may use again.
    pub name: Arc<str>,
    /// Where instances keep it.
    pub slot: FieldSlot,
}

/// Where a field's value is in any instance of its class or of a subclass: see [`Heap::read`](crate::Heap::read).
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct FieldSlot {
    /// A subclass's values come first, so only the distance from the end is the same for all.
    pub(crate) from_end: u32,
    /// The field's type.
    pub ty: Type,
}

impl FieldSlot {
    /// Decodes the field from an instance record's values.
    #[inline]
    pub fn read(self, values: &[u8], id_size: IdSize) -> Option<Value> {
        Value::read(values, values.len().checked_sub(self.from_end as usize)?, self.ty, id_size)
    }
}

/// A static field.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Static {
    /// Its name.
    pub name: Arc<str>,
    /// Its value.
    pub value: Value,
}

impl Static {
    /// Whether the JVM made this up to show what it holds for the class.
    pub fn is_made_up(&self) -> bool {
        self.name.starts_with('<')
    }
}

impl Class {
    /// The value of a static field.
    pub fn static_value(&self, name: &str) -> Option<Value> {
        self.statics.iter().find(|field| &*field.name == name).map(|field| field.value)
    }

    /// Whether the JVM made the class at run time under a name of its own, as for a lambda.
    pub fn is_hidden(&self) -> bool {
        self.name.contains("+0x") || self.name.contains("$$Lambda")
    }
}

/// All classes of a heap.
#[derive(Debug, Default, Serialize, Deserialize)]
pub struct Classes {
    all: Vec<Class>,
    by_address: FxHashMap<Id, ClassId>,
    /// Each class after its superclass.
    supers_first: Vec<ClassId>,
    #[serde(skip)]
    by_name: OnceLock<Vec<ClassId>>,
}

impl Classes {
    /// Links the classes up. Slots must have their types, and get their places here.
    pub(crate) fn new(mut all: Vec<Class>, by_address: FxHashMap<Id, ClassId>, id_size: IdSize) -> Self {
        let supers_first = order_supers_first(&mut all);
        for id in &supers_first {
            let mut bytes = all[id.index()].superclass.map_or(0, |parent| all[parent.index()].value_bytes);
            let class = &mut all[id.index()];
            for field in class.fields.iter_mut().rev() {
                bytes = bytes.saturating_add(field.slot.ty.bytes(id_size.bytes()) as u32);
                field.slot.from_end = bytes;
            }
            class.value_bytes = bytes;
        }
        Self { all, by_address, supers_first, by_name: OnceLock::new() }
    }

    /// How many classes there are, those that are only named included.
    pub fn count(&self) -> usize {
        self.all.len()
    }

    /// Every class, in the order of [`ClassId::index`].
    pub fn iter(&self) -> impl Iterator<Item = (ClassId, &Class)> {
        (0..).map(ClassId).zip(&self.all)
    }

    /// The class whose class object has this address.
    #[inline]
    pub fn at(&self, address: Id) -> Option<ClassId> {
        self.by_address.get(&address).copied()
    }

    /// The classes of this name, that of the boot loader first.
    pub fn named(&self, name: &str) -> impl Iterator<Item = ClassId> {
        let sorted = self.by_name.get_or_init(|| {
            let mut ids: Vec<ClassId> = self.iter().map(|(id, _)| id).collect();
            ids.sort_by_key(|&id| (&self[id].name, self[id].object.is_none(), self[id].loader));
            ids
        });
        let first = sorted.partition_point(|&id| self[id].name.as_str() < name);
        sorted[first..].iter().copied().take_while(move |&id| self[id].name == name)
    }

    /// The class and its superclasses, upwards.
    pub fn lineage(&self, class: ClassId) -> impl Iterator<Item = ClassId> {
        std::iter::successors(Some(class), |&id| self[id].superclass)
    }

    /// Whether the class has this name or extends a class that has.
    pub fn extends(&self, class: ClassId, name: &str) -> bool {
        self.lineage(class).any(|id| self[id].name == name)
    }

    /// An instance's fields, each with the class that declares it, the subclass's first.
    pub fn fields(&self, class: ClassId) -> impl Iterator<Item = (ClassId, &Field)> {
        self.lineage(class).flat_map(|id| self[id].fields.iter().map(move |field| (id, field)))
    }

    /// The field that code in `class` would mean by this name.
    pub fn field(&self, class: ClassId, name: &str) -> Option<FieldSlot> {
        self.fields(class).find(|(_, field)| &*field.name == name).map(|(_, field)| field.slot)
    }

    /// A table with a row per class, each made from the class and its superclass's row.
    pub fn inherit<T: Clone + Default>(&self, mut row: impl FnMut(ClassId, &T) -> T) -> Vec<T> {
        let (mut table, none) = (vec![T::default(); self.count()], T::default());
        for &id in &self.supers_first {
            table[id.index()] = row(id, self[id].superclass.map_or(&none, |parent| &table[parent.index()]));
        }
        table
    }
}

impl Index<ClassId> for Classes {
    type Output = Class;

    #[inline]
    fn index(&self, id: ClassId) -> &Class {
        &self.all[id.index()]
    }
}

/// Also cuts any loop of superclasses, which only a corrupt file has.
fn order_supers_first(classes: &mut [Class]) -> Vec<ClassId> {
    let (mut order, mut seen_in_walk) = (Vec::with_capacity(classes.len()), vec![None; classes.len()]);
    for walk in (0..classes.len() as u32).map(ClassId) {
        let (start, mut next) = (order.len(), Some(walk));
        while let Some(id) = next.filter(|id| seen_in_walk[id.index()].is_none()) {
            seen_in_walk[id.index()] = Some(walk);
            order.push(id);
            let class = &mut classes[id.index()];
            class.superclass.take_if(|parent| seen_in_walk[parent.index()] == Some(walk));
            next = class.superclass;
        }
        order[start..].reverse();
    }
    order
}
