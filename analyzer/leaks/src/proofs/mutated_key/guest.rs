//! Shows a dump and its class path to the sealed VM.

use std::cell::RefCell;

use heapglass_code::ClassPath;
use heapglass_heap::{ClassId, HeapRecord, ObjectId, Progress, Type, Value};
use heapglass_java::constructors::{CALLS, EMPTY, KEPT_CLASSES};
use heapglass_java::{Java, has_specified_hash};
use heapglass_vm::sealed::{Guest, Recipe};

use super::surroundings::Order;

/// More elements than these are not copied.
const LONGEST: usize = 1 << 22;
/// A longer wrapper is not rebuilt as another class, because those classes are slow to fill.
const LONGEST_DISGUISED: usize = 500;

pub(super) struct Dump<'a> {
    java: &'a Java<'a>,
    classpath: RefCell<&'a mut ClassPath>,
    progress: &'a dyn Progress,
    pub order: Order,
    /// The first class file that could not be read.
    pub failure: RefCell<Option<heapglass_code::Error>>,
}

/// `a.B[]` as `[La/B;`.
fn internal(name: &str) -> String {
    let element = name.trim_end_matches("[]");
    let depth = (name.len() - element.len()) / 2;
    let path = element.replace('.', "/");
    match Type::PRIMITIVES.into_iter().find(|ty| ty.spelling().0 == element) {
        _ if depth == 0 => path,
        Some(primitive) => format!("{}{}", "[".repeat(depth), primitive.spelling().1),
        None => format!("{}L{path};", "[".repeat(depth)),
    }
}

fn is_same(dotted: &str, internal: &str) -> bool {
    dotted.bytes().eq(internal.bytes().map(|byte| if byte == b'/' { b'.' } else { byte }))
}

impl<'a> Dump<'a> {
    pub fn new(java: &'a Java<'a>, classpath: &'a mut ClassPath, progress: &'a dyn Progress) -> Self {
        Self {
            java,
            classpath: RefCell::new(classpath),
            progress,
            order: Order::default(),
            failure: RefCell::default(),
        }
    }

    fn array(&self, object: ObjectId) -> Option<Vec<Value>> {
        let id_size = self.java.header().id_size;
        let length = self.java.length(object).filter(|&it| it <= LONGEST)?;
        let (bytes, ty) = match self.java.record(object)? {
            HeapRecord::PrimitiveArray(array) => (array.bytes, array.element),
            HeapRecord::ObjectArray(array) => (array.bytes, Type::Object),
            _ => return None,
        };
        (0..length).map(|index| Value::read(bytes, index * (bytes.len() / length), ty, id_size)).collect()
    }

    fn collection(&self, object: ObjectId, class: &str) -> Option<Recipe> {
        let java = self.java;
        // A wrapper has the hash of what it wraps, which may be anything.
        let layers = java.layers(object);
        if !layers.iter().all(|&layer| has_specified_hash(&java.class_of(layer).name)) {
            return None;
        }
        let value = |member: Option<ObjectId>| Value::Object(member.map_or(0, |member| java.address(member)));
        let mut entries: Vec<_> =
            java.entries(object)?.take(LONGEST).map(|entry| [entry.key, entry.value.flatten()].map(value)).collect();
        // A collection caught in the middle of a change proves nothing.
        if java.entry_count(object) != Some(entries.len() as u64) {
            return None;
        }
        let has_own_order = layers.iter().any(|&layer| java.follow(layer, "comparator").is_some());
        let kept = if has_own_order { None } else { KEPT_CLASSES.into_iter().find(|&kept| kept == class) };
        // `Set.of` and `Map.of` start anywhere, and a table that is filled anew has an order of its own.
        let is_new_table = kept.is_some_and(|class| class.contains("Hash"));
        let is_salted = |&layer: &ObjectId| {
            let name = &java.class_of(layer).name;
            name.contains("ImmutableCollections$") && !name.contains("List")
        };
        if is_new_table || layers.iter().any(is_salted) {
            self.order.arrange(&mut entries);
        }
        let capacity = if is_new_table { self.order.capacity(entries.len()) } else { None };
        let elements = || entries.iter().map(|[element, _]| *element).collect();
        // A wrapper is made as a plain collection. Code that asks for its class must not always get the same answer.
        let is_disguised = class.contains('$') && self.order == Order::Rotated && entries.len() <= LONGEST_DISGUISED;
        Some(match class {
            _ if is_disguised && class.contains("List") => Recipe::Collection("java/util/LinkedList", elements()),
            _ if is_disguised && class.contains("Set") => {
                Recipe::Collection("java/util/concurrent/CopyOnWriteArraySet", elements())
            }
            _ if is_disguised && !entries.as_flattened().contains(&Value::Object(0)) => {
                Recipe::Map("java/util/concurrent/ConcurrentHashMap", None, entries)
            }
            _ if class.contains("Set") => Recipe::Collection(kept.unwrap_or("java/util/LinkedHashSet"), elements()),
            _ if class.contains("Map") || class.ends_with("Hashtable") => {
                Recipe::Map(kept.unwrap_or("java/util/LinkedHashMap"), capacity, entries)
            }
            _ => Recipe::Collection(kept.unwrap_or("java/util/ArrayList"), elements()),
        })
    }
}

impl Guest for Dump<'_> {
    fn class_file(&self, class: &str) -> Option<Vec<u8>> {
        let found = self.classpath.borrow_mut().class_file(&class.replace('/', "."));
        match found {
            Ok(file) => file.map(|(_, bytes)| bytes),
            Err(failure) => {
                self.failure.borrow_mut().get_or_insert(failure);
                None
            }
        }
    }

    fn recipe(&self, address: u64) -> Option<Recipe> {
        let java = self.java;
        let classes = self.java.classes();
        let object = self.java.find(address)?;
        let id = java.class_id(object);
        let name = java.class_of(object).name.as_str();
        if name == "java.lang.String" {
            return Some(Recipe::Text(java.text_units(object)?.collect()));
        } else if let Some(mirrored) = java.as_class(object) {
            return Some(Recipe::Class(internal(&classes[mirrored].name)));
        } else if classes[id].element.is_some() {
            return Some(Recipe::Array(internal(name), self.array(object)?));
        } else if java.is_from_class_path(id) {
            return (!classes[id].is_hidden()).then(|| Recipe::Instance(internal(name)));
        } else if let Some((_, method)) = EMPTY.into_iter().find(|(class, _)| *class == name) {
            return Some(Recipe::Call(method, Vec::new()));
        } else if let Some((method, fields)) = CALLS.iter().find(|([class, ..], _)| is_same(name, class)) {
            // A date that is being edited has its time elsewhere, and then has no known hash.
            if name == "java.util.Date" && java.hash_code(object).is_none() {
                return None;
            }
            // Windows hashes a file without regard to case.
            if name == "java.io.File" && classes.named("java.io.UnixFileSystem").next().is_none() {
                return None;
            }
            let arguments = fields.iter().map(|field| java.field(object, field)).collect::<Option<_>>()?;
            return Some(Recipe::Call(*method, arguments));
        }
        let is_enum =
            |class: &ClassId| classes[*class].superclass.is_some_and(|parent| classes[parent].name == "java.lang.Enum");
        match classes.lineage(id).find(is_enum) {
            Some(class) => {
                let constant = java.target(java.declared_field(object, "java.lang.Enum", "name")?)?;
                Some(Recipe::Constant(internal(&classes[class].name), java.text(constant, 200)?))
            }
            None => self.collection(object, &internal(name)),
        }
    }

    fn field(&self, address: u64, class: &str, name: &str) -> Option<Value> {
        let classes = self.java.classes();
        let object = self.java.find(address)?;
        let mut fields = classes.fields(self.java.class_id(object));
        let (_, field) = fields.find(|(owner, field)| *field.name == *name && is_same(&classes[*owner].name, class))?;
        self.java.read(object, field.slot)
    }

    fn static_field(&self, key: u64, class: &str, name: &str) -> Option<Value> {
        let classes = self.java.classes();
        let loader = self.java.class_of(self.java.find(key)?).loader;
        let candidates: Vec<_> = classes.named(&class.replace('/', ".")).map(|it| &classes[it]).collect();
        let only = if candidates.len() == 1 { candidates.first() } else { None };
        candidates.iter().find(|it| it.loader == loader).or(only)?.static_value(name)
    }

    fn is_cancelled(&self) -> bool {
        self.progress.is_cancelled()
    }
}
