//! The text of strings, in every form that JVMs have kept it.

use heapglass_heap::{ClassId, FieldSlot, HeapRecord, ObjectId, Type};

use super::Java;

/// The fields of a class that has text. A `char[]` has none.
#[derive(Clone, Copy, Debug)]
pub(super) struct TextSlots {
    value: Option<FieldSlot>,
    coder: Option<FieldSlot>,
    offset: Option<FieldSlot>,
    count: Option<FieldSlot>,
    /// A `char[]` is big-endian like all of the file, but UTF-16 in a `byte[]` is in the dumped machine's order.
    is_little_endian: bool,
    is_redacted: bool,
}

/// Some text's bytes.
struct Encoded<'heap> {
    bytes: &'heap [u8],
    /// The bytes of a unit: 1 for Latin-1, 2 for UTF-16.
    width: usize,
    is_little_endian: bool,
    is_blanked: bool,
}

impl<'heap> Encoded<'heap> {
    fn units(self) -> impl ExactSizeIterator<Item = u16> + use<'heap> {
        self.bytes.chunks_exact(self.width).map(move |unit| match *unit {
            [low, high] if self.is_little_endian => u16::from_le_bytes([low, high]),
            [high, low] => u16::from_be_bytes([high, low]),
            _ => unit[0].into(),
        })
    }
}

impl Java<'_> {
    fn find_text_slots(&self, class: ClassId) -> Option<TextSlots> {
        const WITH_TEXT: [&str; 4] =
            ["java.lang.String", "java.lang.StringBuilder", "java.lang.StringBuffer", "char[]"];
        if !WITH_TEXT.contains(&&*self.classes()[class].name) {
            return None;
        }
        let [value, coder, offset, count] =
            ["value", "coder", "offset", "count"].map(|name| self.classes().field(class, name));
        let high_byte_shift =
            self.static_field("java.lang.StringUTF16", "HI_BYTE_SHIFT").and_then(heapglass_heap::Value::integer);
        let is_little_endian = high_byte_shift != Some(8);
        Some(TextSlots { value, coder, offset, count, is_little_endian, is_redacted: self.is_redacted() })
    }

    fn encoded(&self, object: ObjectId) -> Option<Encoded<'_>> {
        let class = self.class_id(object);
        let slots = (*self.text_slots[class.index()].get_or_init(|| self.find_text_slots(class)))?;
        let record = self.record(object)?;
        let values = if let HeapRecord::Instance(instance) = record { instance.values } else { &[] };
        let read = |slot: Option<FieldSlot>| slot?.read(values, self.header().id_size);
        let record = if slots.value.is_some() { self.record(self.target(read(slots.value)?)?)? } else { record };
        let HeapRecord::PrimitiveArray(array) = record else { return None };
        let number = |slot| usize::try_from(read(slot)?.integer()?).ok();
        let wide_bytes = array.element == Type::Byte && number(slots.coder) == Some(1);
        let width = if wide_bytes || array.element == Type::Char { 2 } else { 1 };
        let rest = array.bytes.get(number(slots.offset).unwrap_or(0).saturating_mul(width)..).unwrap_or_default();
        let bytes = &rest[..rest.len().min(number(slots.count).unwrap_or(usize::MAX).saturating_mul(width))];
        let is_blanked = slots.is_redacted && !bytes.is_empty() && bytes.iter().take(2).all(|&byte| byte == 0);
        Some(Encoded { bytes, width, is_little_endian: wide_bytes && slots.is_little_endian, is_blanked })
    }

    /// The UTF-16 units of a `String`, a string builder or a `char[]`; none for any other object, or if it is redacted.
    pub fn text_units(&self, object: ObjectId) -> Option<impl ExactSizeIterator<Item = u16>> {
        self.encoded(object).filter(|it| !it.is_blanked).map(Encoded::units)
    }

    /// How many those are, even if it is redacted.
    pub fn text_length(&self, object: ObjectId) -> Option<usize> {
        self.encoded(object).map(|it| it.bytes.len() / it.width)
    }

    /// The text of a string, cut with an ellipsis behind `limit` units.
    pub fn text(&self, object: ObjectId, limit: usize) -> Option<String> {
        let encoded = self.encoded(object).filter(|it| !it.is_blanked)?;
        if encoded.width == 1 && encoded.bytes.len() <= limit && encoded.bytes.is_ascii() {
            return String::from_utf8(encoded.bytes.to_vec()).ok();
        }
        let units = encoded.units();
        let is_cut = units.len() > limit;
        let mut text: String =
            char::decode_utf16(units.take(limit)).map(|c| c.unwrap_or(char::REPLACEMENT_CHARACTER)).collect();
        if is_cut {
            text.push('…');
        }
        Some(text)
    }
}
