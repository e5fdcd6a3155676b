//! The text of strings, in every form that JVMs have kept it.

use heapglass_heap::{HeapRecord, ObjectId, Type};

use super::Java;

impl Java<'_> {
    /// The UTF-16 units of a `String`, a string builder or a `char[]`; none for any other object.
    pub fn text_units(&self, object: ObjectId) -> Option<impl ExactSizeIterator<Item = u16>> {
        let holder = match &*self.class_of(object).name {
            "java.lang.String" | "java.lang.StringBuilder" | "java.lang.StringBuffer" => Some(object),
            "char[]" => None,
            _ => return None,
        };
        let array = holder.map_or(Some(object), |holder| self.follow(holder, "value"))?;
        let HeapRecord::PrimitiveArray(array) = self.record(array)? else { return None };
        let number = |name| holder.and_then(|holder| usize::try_from(self.integer(holder, name)?).ok());
        let wide_bytes = array.element == Type::Byte && number("coder") == Some(1);
        let width = if wide_bytes || array.element == Type::Char { 2 } else { 1 };
        // A `char[]` is big-endian like all of the file, but UTF-16 in a `byte[]` is in the dumped machine's order.
        let high_byte_shift = || self.static_field("java.lang.StringUTF16", "HI_BYTE_SHIFT")?.integer();
        let little_endian = wide_bytes && high_byte_shift() != Some(8);
        let units = array.bytes.chunks_exact(width).skip(number("offset").unwrap_or(0));
        Some(units.take(number("count").unwrap_or(usize::MAX)).map(move |unit| match *unit {
            [low, high] if little_endian => u16::from_le_bytes([low, high]),
            [high, low] => u16::from_be_bytes([high, low]),
            _ => unit[0].into(),
        }))
    }

    /// The text of a string, cut with an ellipsis behind `limit` units.
    pub fn text(&self, object: ObjectId, limit: usize) -> Option<String> {
        let units = self.text_units(object)?;
        let ellipsis = (units.len() > limit).then_some('…');
        Some(
            char::decode_utf16(units.take(limit))
                .map(|c| c.unwrap_or(char::REPLACEMENT_CHARACTER))
                .chain(ellipsis)
                .collect(),
        )
    }
}
