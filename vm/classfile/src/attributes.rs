//! Attributes, kept as bytes and read when they are asked for. Numbers in them are indexes into the pool.

use crate::reader::Reader;
use crate::{Bytes, Name, Pool, Result, require};

/// The attributes of a class, a member or some code.
#[derive(Clone, Debug, Default)]
pub struct Attributes(Vec<(Name, Bytes)>);

/// A row of `InnerClasses`. An index of 0 means none.
#[derive(Clone, Copy, Debug)]
pub struct InnerClass {
    /// The nested class.
    pub inner: u16,
    /// The class that it is a member of.
    pub outer: u16,
    /// Its simple name.
    pub name: u16,
    /// Its flags in the source.
    pub flags: u16,
}

/// A row of `BootstrapMethods`.
#[derive(Clone, Debug)]
pub struct Bootstrap {
    /// The method's handle.
    pub method: u16,
    /// Its constant arguments.
    pub arguments: Vec<u16>,
}

/// A row of `Record`.
#[derive(Clone, Debug)]
pub struct RecordComponent {
    /// Its name.
    pub name: Name,
    /// Its type.
    pub descriptor: Name,
    /// Its signature and annotations.
    pub attributes: Attributes,
}

impl Attributes {
    pub(crate) fn parse(input: &mut Reader<'_>, pool: &Pool) -> Result<Self> {
        let attribute = |input: &mut Reader<'_>| {
            let (name, length) = (pool.text(input.u2()?)?.clone(), input.u4()?);
            Ok((name, input.bytes(length as usize)?))
        };
        input.list(attribute).map(Self)
    }

    /// An attribute's bytes.
    pub fn get(&self, name: &str) -> Option<&Bytes> {
        self.0.iter().find(|(other, _)| &**other == name).map(|(_, bytes)| bytes)
    }

    /// Reads all of an attribute, if it is there.
    pub(crate) fn read<'a, T>(
        &'a self,
        name: &str,
        read: impl FnOnce(&mut Reader<'a>) -> Result<T>,
    ) -> Result<Option<T>> {
        let Some(mut input) = self.get(name).map(Reader::new) else { return Ok(None) };
        let value = read(&mut input)?;
        require!(input.is_done(), Format, "Wrong {name} attribute length");
        Ok(Some(value))
    }

    fn rows<'a, T>(&'a self, name: &str, row: impl FnMut(&mut Reader<'a>) -> Result<T>) -> Result<Vec<T>> {
        self.read(name, |input| input.list(row)).map(Option::unwrap_or_default)
    }

    /// An attribute that is one index, such as `NestHost` or `ConstantValue`.
    pub fn index(&self, name: &str) -> Result<Option<u16>> {
        self.read(name, Reader::u2)
    }

    /// An attribute that names one text, such as `SourceFile` or `Signature`.
    pub fn text<'a>(&self, name: &str, pool: &'a Pool) -> Result<Option<&'a Name>> {
        self.index(name)?.map(|index| pool.text(index)).transpose()
    }

    /// An attribute that is a list of indexes, such as `Exceptions` or `NestMembers`.
    pub fn indexes(&self, name: &str) -> Result<Vec<u16>> {
        self.rows(name, Reader::u2)
    }

    /// The nested classes that a class mentions.
    pub fn inner_classes(&self) -> Result<Vec<InnerClass>> {
        self.rows("InnerClasses", |it| {
            Ok(InnerClass { inner: it.u2()?, outer: it.u2()?, name: it.u2()?, flags: it.u2()? })
        })
    }

    /// For a local class, the class around it, and the method's name and type or 0.
    pub fn enclosing_method(&self) -> Result<Option<(u16, u16)>> {
        self.read("EnclosingMethod", |input| Ok((input.u2()?, input.u2()?)))
    }

    /// The methods that link a class's dynamic constants and calls.
    pub fn bootstrap_methods(&self) -> Result<Vec<Bootstrap>> {
        self.rows("BootstrapMethods", |input| Ok(Bootstrap { method: input.u2()?, arguments: input.list(Reader::u2)? }))
    }

    /// A record's components.
    pub fn record_components(&self, pool: &Pool) -> Result<Vec<RecordComponent>> {
        self.rows("Record", |input| {
            let (name, descriptor) = (pool.text(input.u2()?)?.clone(), pool.text(input.u2()?)?.clone());
            require!(
                crate::descriptor::is_field(&descriptor),
                Format,
                "Record component \"{name}\" has illegal signature"
            );
            Ok(RecordComponent { name, descriptor, attributes: Self::parse(input, pool)? })
        })
    }

    /// The name, or 0, and the flags of each of a method's parameters.
    pub fn parameters(&self) -> Result<Option<Vec<(u16, u16)>>> {
        self.read("MethodParameters", |input| (0..input.u1()?).map(|_| Ok((input.u2()?, input.u2()?))).collect())
    }

    /// The line of the source that an offset in some code comes from.
    pub fn line(&self, offset: u16) -> Option<u16> {
        let tables = self.0.iter().filter(|(name, _)| &**name == "LineNumberTable");
        let rows = tables.flat_map(|(_, table)| table.get(2..).unwrap_or_default().as_chunks::<4>().0);
        let rows = rows.map(|&[a, b, c, d]| (u16::from_be_bytes([a, b]), u16::from_be_bytes([c, d])));
        rows.filter(|&(start, _)| start <= offset).min_by_key(|&(start, _)| offset - start).map(|(_, line)| line)
    }

    /// Whether there is an annotation of this type that is visible at run time.
    pub fn has_annotation(&self, descriptor: &str, pool: &Pool) -> bool {
        let types = self.rows("RuntimeVisibleAnnotations", |input| annotation(input, 0)).unwrap_or_default();
        types.into_iter().any(|ty| pool.text(ty).is_ok_and(|ty| &**ty == descriptor))
    }
}

/// Reads past an annotation, and gives its type.
fn annotation(input: &mut Reader<'_>, depth: usize) -> Result<u16> {
    let ty = input.u2()?;
    input.list(|input| input.u2().and_then(|_| skip_value(input, depth))).map(|_| ty)
}

fn skip_value(input: &mut Reader<'_>, depth: usize) -> Result<()> {
    require!(depth < 64, Format, "Annotations nest too deeply");
    match input.u1()? {
        b'e' => input.u4().map(drop),
        b'@' => annotation(input, depth + 1).map(drop),
        b'[' => input.list(|input| skip_value(input, depth + 1)).map(drop),
        _ => input.u2().map(drop),
    }
}
