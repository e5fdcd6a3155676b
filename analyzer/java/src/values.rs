//! Objects and values in a few words.

use heapglass_heap::{ClassId, Field, FieldSlot, HeapRecord, ObjectId, Value};
use heapglass_report::Value::Count;

use super::{Java, names};

const BOXES: [&str; 11] = [
    "java.lang.Boolean",
    "java.lang.Byte",
    "java.lang.Character",
    "java.lang.Double",
    "java.lang.Float",
    "java.lang.Integer",
    "java.lang.Long",
    "java.lang.Short",
    "java.util.concurrent.atomic.AtomicBoolean",
    "java.util.concurrent.atomic.AtomicInteger",
    "java.util.concurrent.atomic.AtomicLong",
];
/// How many elements a preview shows.
const PREVIEWED: usize = 5;

impl Java<'_> {
    /// What an object is, with none of its content: `class Foo`, `thread main`, `byte[4,096]`, `HashMap, 3 entries`.
    pub fn label(&self, object: ObjectId) -> String {
        self.label_with(object, |name| name)
    }

    /// As [`label`](Self::label), without packages.
    pub fn short_label(&self, object: ObjectId) -> String {
        self.label_with(object, names::simple)
    }

    fn label_with(&self, object: ObjectId, spell: impl Fn(&str) -> &str) -> String {
        let class = self.class_of(object);
        let name = spell(&class.name);
        if let Some(described) = self.as_class(object) {
            format!("class {}", spell(&self.classes()[described].name))
        } else if self.thread(object).is_some() {
            format!("thread {}", self.thread_name(object))
        } else if let Some(length) = class.element.and_then(|_| self.length(object)) {
            name.replacen("[]", &format!("[{}]", Count(length as u64)), 1)
        } else if let Some(entries) = self.entry_count(object) {
            format!("{name}, {}", heapglass_report::counted(entries, "entry", "entries"))
        } else {
            name.to_owned()
        }
    }

    /// A value with its content, which may be secret: `"text"`, `42`, `State.OPEN`, `ArrayList, 2 entries [1, 2]`.
    pub fn preview(&self, value: Value, text_limit: usize) -> String {
        let Some(object) = self.target(value) else { return primitive(value) };
        let shown = |object: Option<ObjectId>| object.map_or_else(|| "null".to_owned(), |object| self.brief(object));
        if let Some(scalar) = self.scalar(object, text_limit) {
            return scalar;
        }
        let mut is_map = false;
        let mut items: Vec<String> = if let Some(HeapRecord::PrimitiveArray(array)) = self.record(object) {
            array.elements().take(PREVIEWED + 1).map(primitive).collect()
        } else {
            let entries = self.first_entries.answer(self.unwrap(object), || {
                let first = self.entries(object).into_iter().flatten().take(PREVIEWED + 1).collect();
                (first, self.slot_count(object))
            });
            let item = |entry: &super::collections::Entry| match entry.value {
                Some(value) => format!("{}={}", shown(entry.key), shown(value)),
                None => shown(entry.key),
            };
            is_map = entries.iter().any(|entry| entry.value.is_some());
            entries.iter().map(item).collect()
        };
        if let Some(last) = items.get_mut(PREVIEWED) {
            "…".clone_into(last);
        }
        let label = self.label(object);
        let items = items.join(", ");
        if items.is_empty() {
            label
        } else if is_map {
            format!("{label} {{{items}}}")
        } else {
            format!("{label} [{items}]")
        }
    }

    /// The first fields of an application's object, as ` {id=7, name="Ann", …}`. Empty for any other, and for an enum.
    pub fn fields_preview(&self, object: ObjectId) -> String {
        let class = self.class_id(object);
        if !self.is_application(class)
            || !self.role(class).is_plain()
            || self.classes().extends(class, "java.lang.Enum")
        {
            return String::new();
        }
        let shown = |(name, value): (String, Value)| match self.target(value) {
            Some(target) => format!("{name}={}", self.brief(target)),
            None => format!("{name}={}", primitive(value)),
        };
        let mut items: Vec<String> = self.fields(object).into_iter().take(PREVIEWED + 1).map(shown).collect();
        if let Some(last) = items.get_mut(PREVIEWED) {
            "…".clone_into(last);
        }
        if items.is_empty() { String::new() } else { format!(" {{{}}}", items.join(", ")) }
    }

    /// A value within a preview.
    fn brief(&self, object: ObjectId) -> String {
        self.scalar(object, 24).unwrap_or_else(|| self.short_label(object))
    }

    /// An instance's fields by name, each class's in the order of its source. A hidden one has its class's name too.
    pub fn fields(&self, object: ObjectId) -> Vec<(String, Value)> {
        let slots = self.named_slots(self.class_id(object)).into_iter();
        slots.filter_map(|(name, slot)| Some((name, self.read(object, slot)?))).collect()
    }

    /// The names of [`fields`](Self::fields) in a class, and where its instances keep them.
    pub fn named_slots(&self, class: ClassId) -> Vec<(String, FieldSlot)> {
        let classes = self.classes();
        let named = |(owner, field): (ClassId, &Field)| {
            let is_hidden = classes.field(class, &field.name) != Some(field.slot);
            let name =
                if is_hidden { format!("{}.{}", classes[owner].name, field.name) } else { field.name.to_string() };
            (name, field.slot)
        };
        // Up to JDK 20, dumps list each class's fields backwards. `String` shows which way this one does.
        let string = classes.named("java.lang.String").next().and_then(|string| classes[string].fields.first());
        let mut fields: Vec<_> = classes.fields(class).collect();
        if string.is_some_and(|field| &*field.name != "value") {
            fields.chunk_by_mut(|(owner, _), (next_owner, _)| owner == next_owner).for_each(<[_]>::reverse);
        }
        fields.into_iter().map(named).collect()
    }

    /// A reference to an object, or null.
    pub fn reference_to(&self, object: Option<ObjectId>) -> Value {
        Value::Object(object.map_or(0, |object| self.address(object)))
    }

    /// The value of a box such as `Integer`.
    pub fn unbox(&self, object: ObjectId) -> Option<Value> {
        if BOXES.contains(&&*self.class_of(object).name) { self.field(object, "value") } else { None }
    }

    fn scalar(&self, object: ObjectId, text_limit: usize) -> Option<String> {
        let class = self.class_id(object);
        if self.classes().extends(class, "java.lang.Enum") {
            let constant =
                self.text(self.target(self.declared_field(object, "java.lang.Enum", "name")?)?, text_limit)?;
            return Some(format!("{}.{constant}", names::simple(&self.classes()[class].name)));
        }
        self.text(object, text_limit).map(|text| format!("{text:?}")).or_else(|| self.unbox(object).map(primitive))
    }
}

fn primitive(value: Value) -> String {
    match value {
        Value::Object(0) => "null".to_owned(),
        Value::Object(address) => format!("{address:#x}, which is not in the dump"),
        Value::Boolean(flag) => flag.to_string(),
        Value::Char(unit) => {
            char::from_u32(unit.into()).map_or_else(|| format!("'\\u{unit:04x}'"), |c| format!("{c:?}"))
        }
        Value::Float(number) => format!("{number:?}"),
        Value::Double(number) => format!("{number:?}"),
        whole => whole.integer().unwrap_or_default().to_string(),
    }
}
