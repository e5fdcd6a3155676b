//! The heap's values as SQL has them.
//!
//! An object is its address, a plain integer. Where OQL must tell an object from a number, it is that address as a blob.

use std::borrow::Cow;

use heapglass_heap::{HeapRecord, ObjectId, Value};
use heapglass_java::Java;
use rusqlite::types::{Assign, ToSql, ValueRef};

#[derive(Clone, Debug, Default)]
pub enum Cell<'a> {
    #[default]
    Null,
    Integer(i64),
    Real(f64),
    Text(Cow<'a, str>),
    /// An object that is marked as one.
    Marked(u64),
}

impl Cell<'_> {
    pub fn address(java: &Java<'_>, object: ObjectId) -> Self {
        java.address(object).into()
    }

    /// A reference to no object in the dump is null, as everywhere.
    pub fn of(java: &Java<'_>, value: Value) -> Self {
        match value {
            Value::Object(address) => java.find(address).map(|_| address).into(),
            Value::Char(unit) => String::from_utf16_lossy(&[unit]).into(),
            Value::Float(number) => Self::Real(number.to_string().parse().unwrap_or(f64::NAN)),
            Value::Double(number) => Self::Real(number),
            whole => whole.integer().map_or(Self::Null, Self::Integer),
        }
    }
}

impl From<u64> for Cell<'_> {
    fn from(number: u64) -> Self {
        Self::Integer(number as i64)
    }
}

impl From<bool> for Cell<'_> {
    fn from(flag: bool) -> Self {
        Self::Integer(flag.into())
    }
}

impl From<String> for Cell<'_> {
    fn from(text: String) -> Self {
        Self::Text(text.into())
    }
}

impl<'a> From<&'a str> for Cell<'a> {
    fn from(text: &'a str) -> Self {
        Self::Text(text.into())
    }
}

impl<T: Into<Self>> From<Option<T>> for Cell<'_> {
    fn from(value: Option<T>) -> Self {
        value.map_or(Self::Null, Into::into)
    }
}

impl ToSql for Cell<'_> {
    fn to_sql(&self, to: Assign) -> rusqlite::Result<()> {
        match self {
            Self::Null => to.assign_null(),
            Self::Integer(number) => to.assign_int(*number),
            Self::Real(number) => to.assign_real(*number),
            Self::Text(text) => to.assign_transient_text(text),
            Self::Marked(address) => to.assign_transient_blob(address.to_be_bytes()),
        }
    }
}

/// The address in a value. As text, it is spelled as reports spell it.
pub fn address_in(value: ValueRef<'_>) -> Option<u64> {
    match value {
        ValueRef::Integer(address) => Some(address as u64),
        ValueRef::Blob(bytes) => bytes.try_into().ok().map(u64::from_be_bytes),
        ValueRef::Text(text) => u64::from_str_radix(str::from_utf8(text).ok()?.strip_prefix("0x")?, 16).ok(),
        ValueRef::Real(number) if number.fract() == 0.0 => Some(number as u64),
        ValueRef::Real(_) | ValueRef::Null => None,
    }
}

/// What a path such as `orders[2].customer.name` leads to. A class's fields are its static ones.
pub fn follow(java: &Java<'_>, start: ObjectId, path: &str) -> Option<Value> {
    let mut value = None;
    for step in path.split(['.', '[']).filter(|step| !step.is_empty()) {
        let object = value.map_or(Some(start), |value| java.target(value))?;
        value = Some(match step.strip_suffix(']') {
            Some(index) => element(java, object, index.parse().ok()?)?,
            None => java.field(object, step).or_else(|| absent_field(java, object, step))?,
        });
    }
    value
}

fn absent_field(java: &Java<'_>, object: ObjectId, name: &str) -> Option<Value> {
    if let Some(class) = java.as_class(object) {
        return java.classes()[class].static_value(name);
    }
    // Strings lost this field in JDK 7, and queries on the web still use it.
    if name == "count" { java.text_length(object).map(|length| Value::Int(length as i32)) } else { None }
}

/// Of an array, or of a collection in its own order.
fn element(java: &Java<'_>, object: ObjectId, index: usize) -> Option<Value> {
    match java.record(object)? {
        HeapRecord::ObjectArray(array) => array.get(index).map(Value::Object),
        HeapRecord::PrimitiveArray(array) => {
            Value::read(array.bytes, index.checked_mul(array.element.bytes(0))?, array.element, java.header().id_size)
        }
        _ => {
            let entry = java.entries(object)?.nth(index)?;
            entry.element().map(|it| Value::Object(java.address(it)))
        }
    }
}
