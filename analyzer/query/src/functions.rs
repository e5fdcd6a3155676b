//! The functions that SQL has for objects. Each gives null for what is no object.

use std::sync::Arc;

use heapglass_heap::{ClassId, HeapRecord, ObjectId, Type, Value};
use heapglass_java::{Java, select};
use regex::Regex;
use rusqlite::functions::{Context, FunctionFlags};
use rusqlite::types::ValueRef;
use rusqlite::{Connection, Error, Result};

use super::cell::{Cell, address_in, follow};
use super::shared::Scope;

/// The functions that may give an object. They are listed because a computed column has no declared type.
pub const GIVING_OBJECTS: [&str; 4] = ["field", "static", "dominator", "class_object"];
/// The types of MAT's own model, which are all that `IMPLEMENTS` can test.
pub const MODEL_TYPES: [&str; 7] =
    ["IObject", "IClass", "IClassLoader", "IInstance", "IArray", "IObjectArray", "IPrimitiveArray"];
/// How much of a string `describe` gives.
const DESCRIBED_UNITS: usize = 200;

type OfObject = fn(&Scope, ObjectId) -> Cell<'static>;
type General = fn(&Scope, &mut Context<'_>) -> Result<Cell<'static>>;

const OF_OBJECT: [(&str, OfObject); 11] = [
    ("text", |scope, object| scope.java().text(object, usize::MAX).into()),
    ("describe", |scope, object| {
        scope.java().preview(Value::Object(scope.java().address(object)), DESCRIBED_UNITS).into()
    }),
    ("unbox", |scope, object| scope.java().unbox(object).map(|value| Cell::of(scope.java(), value)).into()),
    ("size", |scope, object| size(scope.java(), object).into()),
    ("shallow", |scope, object| scope.java().tree().shallow_bytes(object).into()),
    ("retained", |scope, object| scope.java().retained(object).into()),
    ("dominator", |scope, object| scope.dominator(object).map(|it| scope.java().address(it)).into()),
    ("holder", |scope, object| scope.java().holder(object).name.into()),
    ("class_of", |scope, object| scope.java().class_of(object).name.clone().into()),
    ("class_object", |scope, object| scope.java().class_of(object).object.map(|it| scope.java().address(it)).into()),
    ("oql_elements", |scope, object| elements(scope.java(), object).into()),
];

/// Those with `oql_` are for translations alone.
const GENERAL: [(&str, i32, General); 11] = [
    ("field", 2, |scope, call| Ok(member(scope, call).map(|value| Cell::of(scope.java(), value)).into())),
    ("static", 2, static_field),
    ("instance_of", 2, |scope, call| {
        let java = scope.java();
        let classes = classes(scope, call, 1)?;
        Ok(object(scope, call, 0)
            .map(|instance| java.classes().lineage(java.class_id(instance)).any(|class| classes.contains(&class)))
            .into())
    }),
    ("dominates", 2, |scope, call| {
        let pair = object(scope, call, 0).zip(object(scope, call, 1));
        Ok(pair.map(|(outer, inner)| scope.java().owns(outer, inner)).into())
    }),
    ("to_hex", 1, |_, call| Ok(address_in(call.get_raw(0)).map(|number| format!("{number:#x}")).into())),
    ("regexp", 2, |_, call| {
        let pattern = call.get_or_create_aux(0, |pattern| pattern_of(pattern.as_str().unwrap_or_default()))?;
        Ok(call.get_raw(1).as_str().ok().map(|text| pattern.is_match(text)).into())
    }),
    ("oql_field", 2, |scope, call| {
        Ok(match member(scope, call) {
            Some(Value::Object(address)) if scope.java().find(address).is_some() => Cell::Marked(address),
            value => value.map(|value| Cell::of(scope.java(), value)).into(),
        })
    }),
    ("oql_number", 2, |scope, call| {
        let java = scope.java();
        let unboxed = |value| java.target(value).and_then(|boxed| java.unbox(boxed)).unwrap_or(value);
        Ok(member(scope, call).map(|value| Cell::of(java, unboxed(value))).into())
    }),
    ("oql_object", 1, |scope, call| Ok(object(scope, call, 0).map(|it| Cell::Marked(scope.java().address(it))).into())),
    ("oql_string", 1, |scope, call| Ok(to_string(scope, call))),
    ("oql_is", 2, |scope, call| {
        Ok(object(scope, call, 0)
            .map(|object| is_model_type(scope.java(), object, call.get_raw(1).as_str().unwrap_or_default()))
            .into())
    }),
];

pub fn register(connection: &Connection, scope: &Scope) -> Result<()> {
    let flags = FunctionFlags::SQLITE_UTF8 | FunctionFlags::SQLITE_DETERMINISTIC;
    for (name, function) in OF_OBJECT {
        let scope = scope.clone();
        connection.create_scalar_function(name, 1, flags, move |call| {
            Ok(object(&scope, call, 0).map_or_default(|it| function(&scope, it)))
        })?;
    }
    for (name, arguments, function) in GENERAL {
        let scope = scope.clone();
        connection.create_scalar_function(name, arguments, flags, move |call| function(&scope, call))?;
    }
    Ok(())
}

/// The names that users may call.
pub fn names() -> impl Iterator<Item = &'static str> {
    let of_object = OF_OBJECT.into_iter().map(|(name, _)| name);
    let general = GENERAL.into_iter().map(|(name, ..)| name);
    of_object.chain(general).filter(|name| !name.starts_with("oql_"))
}

/// Compiles a regular expression. The error is cut to one line, to fit into a message.
pub fn pattern_of(text: &str) -> std::result::Result<Regex, String> {
    Regex::new(text).map_err(|error| {
        format!("the pattern is not understood: {}", error.to_string().rsplit("error: ").next().unwrap_or_default())
    })
}

fn object(scope: &Scope, call: &Context<'_>, argument: usize) -> Option<ObjectId> {
    scope.object(call.get_raw(argument))
}

fn member(scope: &Scope, call: &Context<'_>) -> Option<Value> {
    follow(scope.java(), object(scope, call, 0)?, call.get_raw(1).as_str().ok()?)
}

fn classes(scope: &Scope, call: &Context<'_>, argument: i32) -> Result<Arc<Vec<ClassId>>> {
    call.get_or_create_aux(argument, |name| select::classes(scope.java(), name.as_str().unwrap_or_default()))
}

fn static_field(scope: &Scope, call: &mut Context<'_>) -> Result<Cell<'static>> {
    let java = scope.java();
    let classes = classes(scope, call, 0)?;
    let name = call.get_raw(1).as_str().unwrap_or_default();
    let value = select::static_values(java, &classes, name).map_err(|error| Error::UserFunctionError(error.into()))?[0];
    Ok(Cell::of(java, value))
}

fn size(java: &Java<'_>, object: ObjectId) -> Option<u64> {
    java.length(object).or_else(|| java.text_length(object)).map(|it| it as u64).or_else(|| java.entry_count(object))
}

/// An array's elements as JSON.
fn elements(java: &Java<'_>, array: ObjectId) -> Option<String> {
    let spell = |value| match Cell::of(java, value) {
        Cell::Integer(number) => Some(number.to_string()),
        Cell::Real(number) => number.is_finite().then(|| format!("{number:?}")),
        _ => value.integer().map(|unit| unit.to_string()),
    };
    let all: Vec<_> = match java.record(array)? {
        HeapRecord::PrimitiveArray(array) => array.elements().filter_map(spell).collect(),
        HeapRecord::ObjectArray(array) => array.elements().map(Value::Object).filter_map(spell).collect(),
        _ => return None,
    };
    Some(format!("[{}]", all.join(",")))
}

/// As MAT's `toString`: a string's text, the letters of a `byte[]`, a box's value, the name of a class, a thread or a constant; else null.
fn to_string(scope: &Scope, call: &Context<'_>) -> Cell<'static> {
    let java = scope.java();
    let of_object = |object| {
        let named = |class| {
            java.declared_field(object, class, "name").and_then(|name| java.text(java.target(name)?, usize::MAX))
        };
        let boxed = || java.unbox(object).map(|value| java.preview(value, 0).trim_matches('\'').to_owned());
        let class = || java.as_class(object).map(|class| java.classes()[class].name.clone());
        let letters = || match java.record(object)? {
            HeapRecord::PrimitiveArray(array) if array.element == Type::Byte => {
                Some(array.bytes.iter().copied().map(char::from).collect())
            }
            _ => None,
        };
        java.text(object, usize::MAX)
            .or_else(letters)
            .or_else(boxed)
            .or_else(class)
            .or_else(|| named("java.lang.Enum"))
            .or_else(|| named("java.lang.Thread"))
    };
    match call.get_raw(0) {
        ValueRef::Null => Cell::Null,
        ValueRef::Integer(number) => number.to_string().into(),
        ValueRef::Real(number) => format!("{number:?}").into(),
        ValueRef::Text(text) => String::from_utf8_lossy(text).into_owned().into(),
        ValueRef::Blob(_) => object(scope, call, 0).and_then(of_object).into(),
    }
}

fn is_model_type(java: &Java<'_>, object: ObjectId, name: &str) -> bool {
    let element = java.class_of(object).element;
    let is_class = java.as_class(object).is_some();
    match name {
        "IClass" => is_class,
        "IClassLoader" => java.is_loader(java.class_id(object)),
        "IInstance" => !is_class && element.is_none(),
        "IArray" => element.is_some(),
        "IObjectArray" => element == Some(Type::Object),
        "IPrimitiveArray" => element.is_some_and(|element| element != Type::Object),
        _ => true,
    }
}
