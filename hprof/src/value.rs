//! Identifiers, Java's types and their values.

use crate::parse;

/// Names an object or a symbol. For HotSpot's objects it is the address; 0 is null.
pub type Id = u64;

/// How wide every [`Id`] in a file is.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
pub enum IdSize {
    /// 32-bit JVMs, Android and the old hprof agent.
    Four = 4,
    /// 64-bit JVMs, whether or not they compress references.
    Eight = 8,
}

impl IdSize {
    /// The width in bytes.
    #[inline]
    pub fn bytes(self) -> usize {
        self as usize
    }

    /// The identifier that starts at `offset`, if all of it is there.
    #[inline]
    pub fn read(self, bytes: &[u8], offset: usize) -> Option<Id> {
        parse::id(self)(bytes.get(offset..)?).ok().map(|(_, id)| id)
    }
}

/// The type of a field or an array element. The discriminant is its code in the file.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
#[expect(missing_docs, reason = "Java's own names")]
pub enum Type {
    Object = 2,
    Boolean = 4,
    Char = 5,
    Float = 6,
    Double = 7,
    Byte = 8,
    Short = 9,
    Int = 10,
    Long = 11,
}

impl Type {
    /// Every type but `Object`, in the order of their codes.
    pub const PRIMITIVES: [Self; 8] =
        [Self::Boolean, Self::Char, Self::Float, Self::Double, Self::Byte, Self::Short, Self::Int, Self::Long];

    #[inline]
    pub(crate) fn from_code(code: u8) -> Option<Self> {
        match code {
            2 => Some(Self::Object),
            4..=11 => Some(Self::PRIMITIVES[usize::from(code) - 4]),
            _ => None,
        }
    }

    /// The bytes that a value takes where a reference takes `reference_bytes`.
    #[inline]
    pub fn bytes(self, reference_bytes: usize) -> usize {
        match self {
            Self::Object => reference_bytes,
            Self::Boolean | Self::Byte => 1,
            Self::Char | Self::Short => 2,
            Self::Float | Self::Int => 4,
            Self::Double | Self::Long => 8,
        }
    }

    /// The name in Java source, and the letter in a descriptor.
    pub fn spelling(self) -> (&'static str, char) {
        match self {
            Self::Object => ("java.lang.Object", 'L'),
            Self::Boolean => ("boolean", 'Z'),
            Self::Char => ("char", 'C'),
            Self::Float => ("float", 'F'),
            Self::Double => ("double", 'D'),
            Self::Byte => ("byte", 'B'),
            Self::Short => ("short", 'S'),
            Self::Int => ("int", 'I'),
            Self::Long => ("long", 'J'),
        }
    }
}

/// The value of a field or an array element.
#[derive(Clone, Copy, Debug, PartialEq)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
#[expect(missing_docs, reason = "Java's own names")]
pub enum Value {
    Object(Id),
    Boolean(bool),
    Char(u16),
    Float(f32),
    Double(f64),
    Byte(i8),
    Short(i16),
    Int(i32),
    Long(i64),
}

impl Value {
    /// The value of type `ty` that starts at `offset`, if all of it is there.
    #[inline]
    pub fn read(bytes: &[u8], offset: usize, ty: Type, id_size: IdSize) -> Option<Self> {
        parse::value(bytes.get(offset..)?, ty, id_size).ok().map(|(_, value)| value)
    }

    /// The value's type.
    pub fn ty(self) -> Type {
        match self {
            Self::Object(_) => Type::Object,
            Self::Boolean(_) => Type::Boolean,
            Self::Char(_) => Type::Char,
            Self::Float(_) => Type::Float,
            Self::Double(_) => Type::Double,
            Self::Byte(_) => Type::Byte,
            Self::Short(_) => Type::Short,
            Self::Int(_) => Type::Int,
            Self::Long(_) => Type::Long,
        }
    }

    /// A whole number of any width; a boolean is 0 or 1.
    #[inline]
    pub fn integer(self) -> Option<i64> {
        match self {
            Self::Boolean(value) => Some(value.into()),
            Self::Char(value) => Some(value.into()),
            Self::Byte(value) => Some(value.into()),
            Self::Short(value) => Some(value.into()),
            Self::Int(value) => Some(value.into()),
            Self::Long(value) => Some(value),
            Self::Object(_) | Self::Float(_) | Self::Double(_) => None,
        }
    }

    /// Appends the value as a file holds it.
    pub fn write(self, out: &mut Vec<u8>, id_size: IdSize) {
        let bits = match self {
            Self::Object(id) => id,
            Self::Float(value) => value.to_bits().into(),
            Self::Double(value) => value.to_bits(),
            _ => self.integer().unwrap_or_default() as u64,
        };
        out.extend_from_slice(&bits.to_be_bytes()[8 - self.ty().bytes(id_size.bytes())..]);
    }
}

macro_rules! value_from {
    ($($rust:ty => $variant:ident),*) => {$(
        impl From<$rust> for Value {
            fn from(value: $rust) -> Self {
                Self::$variant(value)
            }
        }
    )*};
}
value_from!(Id => Object, bool => Boolean, i8 => Byte, i32 => Int, i64 => Long, f64 => Double);
