//! Symbols as text, and class names as Java source spells them.

use std::borrow::Cow;

use crate::Type;

/// Decodes a symbol from the JVM's modified UTF-8; what is not valid becomes U+FFFD.
pub fn decode(symbol: &[u8]) -> Cow<'_, str> {
    simd_cesu8::mutf8::decode_lossy(symbol)
}

/// Encodes a symbol in the JVM's modified UTF-8.
pub fn encode(text: &str) -> Cow<'_, [u8]> {
    simd_cesu8::mutf8::encode(text)
}

/// A class name of any producer as in Java source: `[Ljava/lang/String;` gives `java.lang.String[]`.
pub fn to_source(name: &str) -> String {
    let element = name.trim_start_matches('[');
    let dimensions = name.len() - element.len();
    let primitive = Type::PRIMITIVES.map(Type::spelling).into_iter().find(|&(_, letter)| element.chars().eq([letter]));
    let element = match primitive {
        _ if dimensions == 0 => element,
        Some((keyword, _)) => keyword,
        None => element.strip_prefix('L').and_then(|name| name.strip_suffix(';')).unwrap_or(element),
    };
    element.replace('/', ".") + &"[]".repeat(dimensions)
}

/// The reverse of [`to_source`]: a name as HotSpot writes it.
pub fn to_internal(name: &str) -> String {
    let element = name.trim_end_matches("[]");
    let dimensions = "[".repeat((name.len() - element.len()) / 2);
    let slashed = element.replace('.', "/");
    match Type::PRIMITIVES.map(Type::spelling).into_iter().find(|&(keyword, _)| keyword == element) {
        _ if dimensions.is_empty() => slashed,
        Some((_, letter)) => format!("{dimensions}{letter}"),
        None => format!("{dimensions}L{slashed};"),
    }
}
