//! What a heap is made of: classes, instances, arrays and roots.

use nom::Parser;
use nom::multi::length_count;

use crate::parse::{Parsed, fail, id, items, type_code, typed_value, u1, u2, u4};
use crate::{ErrorKind, Id, IdSize, Root, RootKind, Type, Value};

pub(crate) mod tag {
    pub const CLASS: u8 = 0x20;
    pub const INSTANCE: u8 = 0x21;
    pub const OBJECT_ARRAY: u8 = 0x22;
    pub const PRIMITIVE_ARRAY: u8 = 0x23;
    pub const UNREACHABLE: u8 = 0x90;
    pub const ARRAY_WITHOUT_DATA: u8 = 0xC3;
    pub const HEAP_INFO: u8 = 0xFE;
}

/// A record inside a [`Segment`](crate::Segment).
#[derive(Clone, Debug, PartialEq)]
pub enum HeapRecord<'data> {
    /// An object that is not an array or a class.
    Instance(Instance<'data>),
    /// An array of references.
    ObjectArray(ObjectArray<'data>),
    /// An array of numbers, characters or booleans.
    PrimitiveArray(PrimitiveArray<'data>),
    /// A class, with its static fields.
    Class(Box<ClassDump>),
    /// A root.
    Root(Root),
    /// Android: the objects that follow lie in another heap, such as `zygote`.
    HeapInfo {
        /// The heap's number.
        heap: u32,
        /// The symbol with its name.
        name: Id,
    },
    /// Android: an object that the runtime knows to be garbage.
    Unreachable(Id),
}

/// An object and its fields' values.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Instance<'data> {
    /// The object.
    pub id: Id,
    /// The trace of its allocation; HotSpot writes an empty one.
    pub trace: u32,
    /// Its class.
    pub class: Id,
    /// The values of [`ClassDump::fields`], then those of each superclass: see [`Value::read`].
    pub values: &'data [u8],
}

/// An array of references.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct ObjectArray<'data> {
    /// The array.
    pub id: Id,
    /// The trace of its allocation.
    pub trace: u32,
    /// The array's class, not that of its elements.
    pub class: Id,
    /// The width of each element in `bytes`.
    pub id_size: IdSize,
    /// The elements, undecoded.
    pub bytes: &'data [u8],
}

impl<'data> ObjectArray<'data> {
    /// The number of elements.
    #[inline]
    pub fn length(&self) -> usize {
        match self.id_size {
            IdSize::Four => self.bytes.len() / 4,
            IdSize::Eight => self.bytes.len() / 8,
        }
    }

    /// The element at `index`, if the array is that long.
    #[inline]
    pub fn get(&self, index: usize) -> Option<Id> {
        self.id_size.read(self.bytes, index.checked_mul(self.id_size.bytes())?)
    }

    /// The elements, nulls included.
    #[inline]
    pub fn elements(self) -> impl Iterator<Item = Id> + 'data {
        let mut rest = self.bytes;
        std::iter::from_fn(move || {
            let element;
            (rest, element) = id(self.id_size)(rest).ok()?;
            Some(element)
        })
    }
}

/// An array of a primitive type.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct PrimitiveArray<'data> {
    /// The array.
    pub id: Id,
    /// The trace of its allocation.
    pub trace: u32,
    /// The elements' type.
    pub element: Type,
    /// The number of elements.
    pub length: u32,
    /// The elements, big-endian. Empty where old versions of Android left them out.
    pub bytes: &'data [u8],
}

impl<'data> PrimitiveArray<'data> {
    /// The elements.
    pub fn elements(self) -> impl Iterator<Item = Value> + 'data {
        let chunks = self.bytes.chunks_exact(self.element.bytes(IdSize::Eight.bytes()));
        chunks.filter_map(move |bytes| Value::read(bytes, 0, self.element, IdSize::Eight))
    }
}

/// A class: its place in the hierarchy, its static values and the layout of its instances.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct ClassDump {
    /// The class object.
    pub id: Id,
    /// The trace of its loading.
    pub trace: u32,
    /// Its superclass, or 0.
    pub superclass: Id,
    /// Its loader, or 0 for the boot loader.
    pub loader: Id,
    /// Its signers, or 0.
    pub signers: Id,
    /// Its protection domain, or 0.
    pub protection_domain: Id,
    /// The true size on Android and GraalVM. HotSpot writes the length of [`Instance::values`].
    pub instance_bytes: u32,
    /// Constant-pool entries by index; only the old agent writes any.
    pub constants: Vec<(u16, Value)>,
    /// Static fields, and HotSpot's made-up ones such as `<resolved_references>`.
    pub statics: Vec<StaticField>,
    /// The instance fields that this class itself declares, in the order of their values.
    pub fields: Vec<Field>,
}

/// A static field and its value.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct StaticField {
    /// The symbol with its name.
    pub name: Id,
    /// Its value.
    pub value: Value,
}

/// An instance field.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Field {
    /// The symbol with its name.
    pub name: Id,
    /// Its type.
    pub ty: Type,
}

impl<'data> HeapRecord<'data> {
    /// Reads the record at the start of `input`, and gives what follows it as well.
    #[inline(always)]
    pub fn parse(input: &'data [u8], id_size: IdSize) -> Result<(&'data [u8], Self), ErrorKind> {
        let (input, tag) = u1(input)?;
        Ok(match tag {
            tag::INSTANCE => instance(input, id_size)?,
            tag::OBJECT_ARRAY => object_array(input, id_size)?,
            tag::PRIMITIVE_ARRAY => primitive_array(input, id_size, true)?,
            _ => rare_record(input, tag, id_size)?,
        })
    }

    /// The object that this record describes; none for a root or a mark.
    #[inline]
    pub fn object_id(&self) -> Option<Id> {
        match self {
            Self::Instance(instance) => Some(instance.id),
            Self::ObjectArray(array) => Some(array.id),
            Self::PrimitiveArray(array) => Some(array.id),
            Self::Class(class) => Some(class.id),
            Self::Root(_) | Self::HeapInfo { .. } | Self::Unreachable(_) => None,
        }
    }
}

#[inline]
fn instance(input: &[u8], id_size: IdSize) -> Parsed<'_, HeapRecord<'_>> {
    let (input, (id, trace, class, length)) = (id(id_size), u4, id(id_size), u4).parse(input)?;
    let (input, values) = items(input, length, 1)?;
    Ok((input, HeapRecord::Instance(Instance { id, trace, class, values })))
}

#[inline]
fn object_array(input: &[u8], id_size: IdSize) -> Parsed<'_, HeapRecord<'_>> {
    let (input, (id, trace, length, class)) = (id(id_size), u4, u4, id(id_size)).parse(input)?;
    let (input, bytes) = items(input, length, id_size.bytes())?;
    Ok((input, HeapRecord::ObjectArray(ObjectArray { id, trace, class, id_size, bytes })))
}

#[inline]
fn primitive_array(input: &[u8], id_size: IdSize, with_data: bool) -> Parsed<'_, HeapRecord<'_>> {
    let (input, (id, trace, length, element)) = (id(id_size), u4, u4, type_code).parse(input)?;
    if element == Type::Object {
        return fail(ErrorKind::UnknownType(element as u8));
    }
    let (input, bytes) = items(input, if with_data { length } else { 0 }, element.bytes(0))?;
    Ok((input, HeapRecord::PrimitiveArray(PrimitiveArray { id, trace, element, length, bytes })))
}

#[cold]
fn rare_record(input: &[u8], tag: u8, id_size: IdSize) -> Parsed<'_, HeapRecord<'_>> {
    match tag {
        tag::CLASS => class(input, id_size),
        tag::ARRAY_WITHOUT_DATA => primitive_array(input, id_size, false),
        tag::UNREACHABLE => id(id_size).map(HeapRecord::Unreachable).parse(input),
        tag::HEAP_INFO => (u4, id(id_size)).map(|(heap, name)| HeapRecord::HeapInfo { heap, name }).parse(input),
        _ => match RootKind::ALL.into_iter().find(|&kind| kind as u8 == tag) {
            Some(kind) => Root::parse(input, kind, id_size).map(|(rest, root)| (rest, HeapRecord::Root(root))),
            None => fail(ErrorKind::UnknownTag(tag)),
        },
    }
}

fn class(input: &[u8], id_size: IdSize) -> Parsed<'_, HeapRecord<'_>> {
    let (any_id, value) = (id(id_size), typed_value(id_size));
    let (input, (id, trace, superclass, loader, signers, protection_domain, _reserved, instance_bytes)) =
        (any_id, u4, any_id, any_id, any_id, any_id, (any_id, any_id), u4).parse(input)?;
    let (input, (constants, statics, fields)) = (
        length_count(u2, (u2, value)),
        length_count(u2, (any_id, value).map(|(name, value)| StaticField { name, value })),
        length_count(u2, (any_id, type_code).map(|(name, ty)| Field { name, ty })),
    )
        .parse(input)?;
    let class = ClassDump {
        id,
        trace,
        superclass,
        loader,
        signers,
        protection_domain,
        instance_bytes,
        constants,
        statics,
        fields,
    };
    Ok((input, HeapRecord::Class(Box::new(class))))
}
