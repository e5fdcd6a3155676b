//! The constant pool.

use crate::reader::{Bytes, Reader};
use crate::{Error, Name, Result, descriptor, require};

/// An entry. Numbers in it are indexes of other entries unless they say otherwise.
#[derive(Clone, Debug)]
#[expect(missing_docs, reason = "the specification's own names")]
pub enum Constant {
    /// Entry 0, and the one after a long or a double.
    Unusable,
    /// The text, and its exact units if it has a lone surrogate.
    Utf8(Name, Option<Box<[u16]>>),
    Integer(i32),
    Float(u32),
    Long(i64),
    Double(u64),
    Class(u16),
    String(u16),
    Field(u16, u16),
    Method(u16, u16),
    InterfaceMethod(u16, u16),
    NameAndType(u16, u16),
    /// The kind of reference, and the member.
    MethodHandle(u8, u16),
    MethodType(u16),
    /// The number of a bootstrap method, and a name and type.
    Dynamic(u16, u16),
    /// The same.
    InvokeDynamic(u16, u16),
}

/// A field or a method, by name.
#[derive(Clone, Copy, Debug)]
pub struct MemberRef<'a> {
    /// The index of its class.
    pub class: u16,
    /// Its name.
    pub name: &'a Name,
    /// Its type.
    pub descriptor: &'a Name,
    /// Whether it is given as an interface's method.
    pub is_interface: bool,
}

/// A class's constants.
#[derive(Clone, Debug, Default)]
pub struct Pool(Vec<Constant>);

fn utf8(bytes: &[u8]) -> Result<Constant> {
    if let Some(text) = str::from_utf8(bytes).ok().filter(|_| bytes.iter().all(|byte| (1..0xf0).contains(byte))) {
        return Ok(Constant::Utf8(text.into(), None));
    }
    // Java's variant spells each UTF-16 unit by itself, and zero in two bytes.
    let (mut units, mut rest) = (Vec::new(), bytes);
    let bits = |byte: u8, mask: u8, shift: u8| u16::from(byte & mask) << shift;
    while !rest.is_empty() {
        let (unit, length) = match *rest {
            [only @ 1..0x80, ..] => (only.into(), 1),
            [high @ 0xc0..0xe0, low @ 0x80..0xc0, ..] => (bits(high, 0x1f, 6) | bits(low, 0x3f, 0), 2),
            [high @ 0xe0..0xf0, mid @ 0x80..0xc0, low @ 0x80..0xc0, ..] => {
                (bits(high, 0xf, 12) | bits(mid, 0x3f, 6) | bits(low, 0x3f, 0), 3)
            }
            _ => return Err(Error::Format("Illegal UTF8 string in constant pool".to_owned())),
        };
        units.push(unit);
        rest = &rest[length..];
    }
    Ok(match String::from_utf16(&units) {
        Ok(text) => Constant::Utf8(text.into(), None),
        Err(_) => Constant::Utf8(String::from_utf16_lossy(&units).into(), Some(units.into())),
    })
}

impl Pool {
    /// Reads a class file only as far as its pool, which is not checked.
    pub fn of_class_file(bytes: &[u8]) -> Result<Self> {
        let bytes = Bytes::from(bytes);
        let input = &mut Reader::new(&bytes);
        let (_magic, _minor, version) = (input.u4()?, input.u2()?, input.u2()?);
        Self::parse(input, version)
    }

    pub(crate) fn parse(input: &mut Reader<'_>, version: u16) -> Result<Self> {
        let count = usize::from(input.u2()?);
        let mut entries = Vec::with_capacity(count);
        entries.push(Constant::Unusable);
        while entries.len() < count {
            let entry = match input.u1()? {
                1 => input.u2().and_then(|length| utf8(input.take(length.into())?))?,
                3 => Constant::Integer(input.u4()? as i32),
                4 => Constant::Float(input.u4()?),
                5 => Constant::Long(input.u8()? as i64),
                6 => Constant::Double(input.u8()?),
                7 => Constant::Class(input.u2()?),
                8 => Constant::String(input.u2()?),
                9 => Constant::Field(input.u2()?, input.u2()?),
                10 => Constant::Method(input.u2()?, input.u2()?),
                11 => Constant::InterfaceMethod(input.u2()?, input.u2()?),
                12 => Constant::NameAndType(input.u2()?, input.u2()?),
                15 if version >= 51 => Constant::MethodHandle(input.u1()?, input.u2()?),
                16 if version >= 51 => Constant::MethodType(input.u2()?),
                17 if version >= 55 => Constant::Dynamic(input.u2()?, input.u2()?),
                18 if version >= 51 => Constant::InvokeDynamic(input.u2()?, input.u2()?),
                tag => return Err(Error::Format(format!("Unknown constant tag {tag}"))),
            };
            let is_wide = matches!(entry, Constant::Long(_) | Constant::Double(_));
            entries.push(entry);
            entries.extend(is_wide.then_some(Constant::Unusable));
        }
        require!(entries.len() == count, Format, "Invalid constant pool size {count}");
        Ok(Self(entries))
    }

    /// Checks that every entry refers to others of the right kinds, with legal names.
    pub(crate) fn check(&self, bootstrap_methods: usize) -> Result<()> {
        for (entry, index) in self.0.iter().zip(0..=u16::MAX) {
            let is_legal = match *entry {
                Constant::Class(name) => descriptor::is_class_name(self.text(name)?),
                Constant::String(text) => self.text(text).is_ok(),
                Constant::NameAndType(..) => self.name_and_type(index).is_ok(),
                Constant::MethodType(text) => descriptor::is_method(self.text(text)?),
                Constant::Field(class, member) => self.class(class).and(self.is_field(member))?,
                Constant::Method(class, member) | Constant::InterfaceMethod(class, member) => {
                    self.class(class).and(self.is_method(member))?
                }
                Constant::Dynamic(method, member) => {
                    usize::from(method) < bootstrap_methods && self.is_field(member)?
                }
                Constant::InvokeDynamic(method, member) => {
                    usize::from(method) < bootstrap_methods && self.is_method(member)?
                }
                Constant::MethodHandle(kind, member) => match (kind, self.get(member)) {
                    (1..=4, Constant::Field(..)) => true,
                    (5..=8, Constant::Method(..)) | (6 | 7 | 9, Constant::InterfaceMethod(..)) => {
                        (&**self.member(member)?.name == "<init>") == (kind == 8)
                    }
                    _ => false,
                },
                _ => true,
            };
            require!(is_legal, Format, "Illegal constant pool entry {index}");
        }
        Ok(())
    }

    fn is_field(&self, name_and_type: u16) -> Result<bool> {
        let (name, ty) = self.name_and_type(name_and_type)?;
        Ok(descriptor::is_field_name(name) && descriptor::is_field(ty))
    }

    fn is_method(&self, name_and_type: u16) -> Result<bool> {
        let (name, ty) = self.name_and_type(name_and_type)?;
        let is_special_name_right = !name.starts_with('<') || (&**name == "<init>" && ty.ends_with(")V"));
        Ok(descriptor::is_method_name(name) && descriptor::is_method(ty) && is_special_name_right)
    }

    /// How many entries there are, the unusable ones included.
    pub fn count(&self) -> usize {
        self.0.len()
    }

    /// An entry; an unusable one if there is none.
    pub fn get(&self, index: u16) -> &Constant {
        self.0.get(usize::from(index)).unwrap_or(&Constant::Unusable)
    }

    /// The text of a `Utf8` entry.
    pub fn text(&self, index: u16) -> Result<&Name> {
        if let Constant::Utf8(text, _) = self.get(index) { Ok(text) } else { Err(wrong(index)) }
    }

    /// The exact UTF-16 of a `Utf8` entry.
    pub fn units(&self, index: u16) -> Result<Vec<u16>> {
        match self.get(index) {
            Constant::Utf8(_, Some(units)) => Ok(units.to_vec()),
            _ => Ok(self.text(index)?.encode_utf16().collect()),
        }
    }

    /// The name in a `Class` entry.
    pub fn class(&self, index: u16) -> Result<&Name> {
        if let Constant::Class(name) = *self.get(index) { self.text(name) } else { Err(wrong(index)) }
    }

    /// The two texts of a `NameAndType` entry.
    pub fn name_and_type(&self, index: u16) -> Result<(&Name, &Name)> {
        let Constant::NameAndType(name, ty) = *self.get(index) else { return Err(wrong(index)) };
        Ok((self.text(name)?, self.text(ty)?))
    }

    /// A field, a method, or a dynamic entry, whose `class` is then the number of its bootstrap method.
    pub fn member(&self, index: u16) -> Result<MemberRef<'_>> {
        use Constant::{Dynamic, Field, InterfaceMethod, InvokeDynamic, Method};
        let entry = self.get(index);
        let (Field(class, member)
        | Method(class, member)
        | InterfaceMethod(class, member)
        | Dynamic(class, member)
        | InvokeDynamic(class, member)) = *entry
        else {
            return Err(wrong(index));
        };
        let (name, descriptor) = self.name_and_type(member)?;
        Ok(MemberRef { class, name, descriptor, is_interface: matches!(entry, InterfaceMethod(..)) })
    }
}

#[cold]
fn wrong(index: u16) -> Error {
    Error::Format(format!("Invalid constant pool index {index}"))
}
