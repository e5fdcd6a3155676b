//! Names and descriptors. All but the checks here take them to be well formed.

use crate::Type;

/// The most dimensions of an array, and the most slots of a method's arguments.
pub const LIMIT: usize = 255;

/// How a [`Type`] sits in a frame.
pub trait Slots {
    /// How many slots a value takes.
    fn slots(self) -> usize;
    /// The type that it is computed in.
    fn widened(self) -> Type;
}

impl Slots for Type {
    fn slots(self) -> usize {
        1 + usize::from(matches!(self, Self::Long | Self::Double))
    }

    fn widened(self) -> Type {
        if matches!(self, Self::Boolean | Self::Byte | Self::Char | Self::Short) { Self::Int } else { self }
    }
}

/// The type of a field's descriptor; none for `V`.
pub fn type_of(descriptor: &str) -> Option<Type> {
    Some(match descriptor.as_bytes().first()? {
        b'L' | b'[' => Type::Object,
        b'I' => Type::Int,
        b'J' => Type::Long,
        b'Z' => Type::Boolean,
        b'B' => Type::Byte,
        b'C' => Type::Char,
        b'S' => Type::Short,
        b'F' => Type::Float,
        b'D' => Type::Double,
        _ => return None,
    })
}

/// The class that a field's descriptor names, as a class constant would; none for a primitive.
pub fn class_name(descriptor: &str) -> Option<&str> {
    if descriptor.starts_with('[') { Some(descriptor) } else { descriptor.strip_prefix('L')?.strip_suffix(';') }
}

/// The name of the class of arrays of a class.
pub fn array_of(class: &str) -> String {
    if class.starts_with('[') { format!("[{class}") } else { format!("[L{class};") }
}

/// A class's package, which is empty for the unnamed one.
pub fn package(class: &str) -> &str {
    class.rsplit_once('/').map_or("", |(package, _)| package)
}

/// Takes one field's descriptor off the front.
fn split_field<'a>(rest: &mut &'a str) -> Option<&'a str> {
    let element = rest.trim_start_matches('[');
    let length = match type_of(element)? {
        Type::Object => element.bytes().position(|byte| byte == b';')? + 1,
        _ => 1,
    };
    let field;
    (field, *rest) = rest.split_at(rest.len() - element.len() + length);
    Some(field)
}

/// The descriptors of a method's parameters.
pub fn parameters(method: &str) -> impl Iterator<Item = &str> + Clone {
    let mut rest = method.get(1..).unwrap_or_default();
    std::iter::from_fn(move || split_field(&mut rest))
}

/// The descriptor of a method's result.
pub fn result(method: &str) -> &str {
    // A class's name may hold a parenthesis.
    method.get(parameters(method).map(str::len).sum::<usize>() + 2..).unwrap_or_default()
}

/// The types of a method's parameters.
pub fn parameter_types(method: &str) -> impl Iterator<Item = Type> + Clone {
    parameters(method).filter_map(type_of)
}

/// The slots that a method's parameters take.
pub fn parameter_slots(method: &str) -> usize {
    parameter_types(method).map(Slots::slots).sum()
}

/// Whether this may name a field.
pub fn is_field_name(name: &str) -> bool {
    !name.is_empty() && !name.bytes().any(|byte| matches!(byte, b'.' | b';' | b'[' | b'/'))
}

/// Whether this may name a method.
pub fn is_method_name(name: &str) -> bool {
    matches!(name, "<init>" | "<clinit>") || (is_field_name(name) && !name.contains(['<', '>']))
}

/// Whether this may name a class, or a class of arrays.
pub fn is_class_name(name: &str) -> bool {
    if name.starts_with('[') { is_field(name) } else { name.split('/').all(is_field_name) }
}

/// Whether this is a field's descriptor.
pub fn is_field(descriptor: &str) -> bool {
    let (mut rest, element) = (descriptor, descriptor.trim_start_matches('['));
    let is_one = split_field(&mut rest).is_some() && rest.is_empty() && descriptor.len() - element.len() <= LIMIT;
    is_one && class_name(element).is_none_or(|name| name.split('/').all(is_field_name))
}

/// Whether this is a method's descriptor.
pub fn is_method(descriptor: &str) -> bool {
    let end = parameters(descriptor).map(str::len).sum::<usize>() + 1;
    let has_parentheses = descriptor.starts_with('(') && descriptor.as_bytes().get(end) == Some(&b')');
    let has_result = || result(descriptor) == "V" || is_field(result(descriptor));
    has_parentheses && parameters(descriptor).all(is_field) && has_result() && parameter_slots(descriptor) <= LIMIT
}
