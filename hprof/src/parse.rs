//! The nom parsers that all records are made of.
//!
//! Numbers are read as whole words: nom's own go byte by byte, and these run billions of times.

use crate::{ErrorKind, Id, IdSize, Type, Value};

pub(crate) type Parsed<'data, T> = nom::IResult<&'data [u8], T, ErrorKind>;

#[inline]
pub(crate) fn fail<'data, T>(kind: ErrorKind) -> Parsed<'data, T> {
    Err(nom::Err::Error(kind))
}

#[inline]
fn word<const N: usize, T>(input: &[u8], decode: impl Fn([u8; N]) -> T) -> Parsed<'_, T> {
    match input.split_first_chunk() {
        Some((bytes, rest)) => Ok((rest, decode(*bytes))),
        None => fail(ErrorKind::Overrun),
    }
}

#[inline]
pub(crate) fn u1(input: &[u8]) -> Parsed<'_, u8> {
    word(input, u8::from_be_bytes)
}

#[inline]
pub(crate) fn u2(input: &[u8]) -> Parsed<'_, u16> {
    word(input, u16::from_be_bytes)
}

#[inline]
pub(crate) fn u4(input: &[u8]) -> Parsed<'_, u32> {
    word(input, u32::from_be_bytes)
}

#[inline]
pub(crate) fn u8(input: &[u8]) -> Parsed<'_, u64> {
    word(input, u64::from_be_bytes)
}

#[inline]
pub(crate) fn id(size: IdSize) -> impl Fn(&[u8]) -> Parsed<'_, Id> + Copy {
    move |input| match size {
        IdSize::Four => word(input, |bytes| Id::from(u32::from_be_bytes(bytes))),
        IdSize::Eight => u8(input),
    }
}

/// `count` items of `width` bytes each, left undecoded.
#[inline]
pub(crate) fn items(input: &[u8], count: u32, width: usize) -> Parsed<'_, &[u8]> {
    match (count as usize).checked_mul(width).and_then(|length| input.split_at_checked(length)) {
        Some((bytes, rest)) => Ok((rest, bytes)),
        None => fail(ErrorKind::Overrun),
    }
}

#[inline]
pub(crate) fn type_code(input: &[u8]) -> Parsed<'_, Type> {
    let (rest, code) = u1(input)?;
    Type::from_code(code).map_or(fail(ErrorKind::UnknownType(code)), |ty| Ok((rest, ty)))
}

#[inline]
pub(crate) fn value(input: &[u8], ty: Type, size: IdSize) -> Parsed<'_, Value> {
    match ty {
        Type::Object => id(size)(input).map(|(rest, id)| (rest, Value::Object(id))),
        Type::Boolean => word(input, |[byte]| Value::Boolean(byte != 0)),
        Type::Char => word(input, |bytes| Value::Char(u16::from_be_bytes(bytes))),
        Type::Float => word(input, |bytes| Value::Float(f32::from_be_bytes(bytes))),
        Type::Double => word(input, |bytes| Value::Double(f64::from_be_bytes(bytes))),
        Type::Byte => word(input, |bytes| Value::Byte(i8::from_be_bytes(bytes))),
        Type::Short => word(input, |bytes| Value::Short(i16::from_be_bytes(bytes))),
        Type::Int => word(input, |bytes| Value::Int(i32::from_be_bytes(bytes))),
        Type::Long => word(input, |bytes| Value::Long(i64::from_be_bytes(bytes))),
    }
}

/// A value that follows its type code.
pub(crate) fn typed_value(size: IdSize) -> impl Fn(&[u8]) -> Parsed<'_, Value> + Copy {
    move |input| type_code(input).and_then(|(rest, ty)| value(rest, ty, size))
}
