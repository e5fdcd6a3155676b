//! The values that say how a heap is built, and nothing of its data.
//!
//! A redacted dump keeps these. `docs/sharing.md` lists them, and must say the same.

use std::sync::OnceLock;

use crate::collections::limits::{AGE_FIELDS, LIMIT_FIELDS};
use crate::collections::{Role, SIZE_FIELDS};
use crate::{Java, jvm, names};
use heapglass_heap::{ClassId, Field, FieldSlot, ObjectId, Type};
use rustc_hash::FxHashSet;

/// In the collections of the JDK and of known libraries, beside their sizes and limits.
const COLLECTION_FIELDS: [&str; 8] =
    ["head", "tail", "takeIndex", "putIndex", "modCount", "accessOrder", "threshold", "loadFactor"];

/// By the class that declares them.
const FIELDS: [(&str, &[&str]); 11] = [
    ("java.lang.AbstractStringBuilder", &["count", "coder"]),
    ("java.lang.String", &["coder", "count", "offset"]),
    ("java.lang.Thread", &["threadStatus", "daemon", "priority", "tid"]),
    ("java.lang.Thread$FieldHolder", &["threadStatus", "daemon", "priority"]),
    ("java.lang.VirtualThread", &["state"]),
    ("java.lang.ref.ReferenceQueue", &["queueLength"]),
    ("java.nio.Buffer", &["capacity"]),
    ("java.util.concurrent.ConcurrentHashMap$CounterCell", &["value"]),
    ("jdk.internal.loader.URLClassPath", &["closed"]),
    ("jdk.internal.vm.StackChunk", &["size"]),
    ("sun.misc.URLClassPath", &["closed"]),
];

/// The JVM's layout, its byte order, and whether it finalizes.
pub fn is_structural_static(class: &str, field: &str) -> bool {
    match class {
        "jdk.internal.misc.Unsafe" | "sun.misc.Unsafe" => field.starts_with("ARRAY_") || field == "ADDRESS_SIZE",
        "java.lang.StringUTF16" => field.ends_with("_BYTE_SHIFT"),
        "java.lang.ref.Finalizer" => field == "ENABLED",
        _ => false,
    }
}

/// Where those values are in one heap.
#[derive(Debug)]
pub struct Structure {
    /// By class, made on first use.
    layouts: Vec<OnceLock<Layout>>,
    hash_tables: Vec<bool>,
    /// The atomic numbers in which queues keep their sizes.
    counters: FxHashSet<ObjectId>,
    /// The array with the text of Java's version.
    version: Option<ObjectId>,
}

/// A class's instance fields, in the order of their values.
#[derive(Debug)]
pub struct Layout {
    /// The fields.
    pub fields: Vec<LaidField>,
    /// What their values take in a dump.
    pub bytes: usize,
}

/// One of those.
#[derive(Debug)]
pub struct LaidField {
    /// Where its value is.
    pub slot: FieldSlot,
    /// Whether that is structure.
    pub is_structural: bool,
}

/// An application's subclass of a collection may mean anything by a field's name.
fn is_structural(java: &Java<'_>, declarer: ClassId, field: &Field) -> bool {
    let name = &*field.name;
    let role = java.role(declarer);
    let is_library_collection = !role.is_plain() && !java.is_application(declarer);
    let of_library =
        || [&COLLECTION_FIELDS[..], &LIMIT_FIELDS, &AGE_FIELDS, SIZE_FIELDS].iter().any(|names| names.contains(&name));
    (is_library_collection && of_library())
        || (role == Role::Other
            && SIZE_FIELDS.iter().find(|size| java.classes().field(declarer, size).is_some()) == Some(&name))
        || FIELDS.iter().any(|(class, fields)| *class == java.classes()[declarer].name && fields.contains(&name))
}

impl Structure {
    /// Looks at every collection that counts with an atomic number.
    pub fn of(java: &Java<'_>) -> Self {
        let classes = java.classes();
        let counter = |class: ClassId| {
            if !java.role(class).is_collection() {
                return None;
            }
            let (_, field) = classes.fields(class).find(|&(declarer, field)| {
                field.slot.ty == Type::Object
                    && SIZE_FIELDS.contains(&&*field.name)
                    && is_structural(java, declarer, field)
            })?;
            Some(field.slot)
        };
        let counters = java.instances(|class| counter(class).is_some()).into_iter().filter_map(|collection| {
            let counter = java.target(java.read(collection, counter(java.class_id(collection))?)?)?;
            // A box may be shared with anything.
            java.class_of(counter).name.starts_with("java.util.concurrent.atomic.").then_some(counter)
        });
        let is_hash_table = |name: &str| {
            matches!(names::package(name), "java.util" | "java.util.concurrent" | "java.lang")
                && (name.ends_with("$Node[]") || name.ends_with("Entry[]"))
                && !name.starts_with("java.util.Map$")
        };
        Self {
            layouts: classes.iter().map(|_| OnceLock::new()).collect(),
            hash_tables: classes.iter().map(|(_, class)| is_hash_table(&class.name)).collect(),
            counters: counters.collect(),
            version: version_array(java),
        }
    }

    /// Whether an object is a collection's count.
    pub fn is_counter(&self, object: ObjectId) -> bool {
        self.counters.contains(&object)
    }

    /// Whether an array has the text of Java's version.
    pub fn is_version(&self, object: ObjectId) -> bool {
        self.version == Some(object)
    }

    /// Whether a class is that of a hash table's array, whose order tells of the keys.
    pub fn is_hash_table(&self, class: ClassId) -> bool {
        self.hash_tables[class.index()]
    }

    /// The fields of a class.
    pub fn layout(&self, java: &Java<'_>, class: ClassId) -> &Layout {
        self.layouts[class.index()].get_or_init(|| {
            let lay =
                |(declarer, field)| LaidField { is_structural: is_structural(java, declarer, field), slot: field.slot };
            let fields: Vec<_> = java.classes().fields(class).map(lay).collect();
            let id_bytes = java.header().id_size.bytes();
            Layout { bytes: fields.iter().map(|field| field.slot.ty.bytes(id_bytes)).sum(), fields }
        })
    }
}

/// None unless the array holds a version and nothing else. Up to JDK 6 a string may be a part of a long array, and in a
/// damaged dump it may be any array.
fn version_array(java: &Java<'_>) -> Option<ObjectId> {
    let string = jvm::version_string(java)?;
    let array = java.follow(string, "value")?;
    let text = java.text(string, jvm::LONGEST_VERSION)?;
    let is_version = text.starts_with(|first: char| first.is_ascii_digit())
        && text.chars().all(|each| each.is_ascii_alphanumeric() || "._+-".contains(each));
    (is_version && java.length(array) == Some(text.len())).then_some(array)
}
