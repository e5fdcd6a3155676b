//! The values that a redacted dump keeps. `docs/sharing.md` lists them, and must say the same.

use std::sync::OnceLock;

use heapglass_heap::{ClassId, Field, ObjectId, Type};
use rustc_hash::FxHashSet;

use crate::java::collections::{Role, SIZE_FIELDS};
use crate::java::{Java, jvm, names};
use crate::leaks::bounds::{AGE_FIELDS, LIMIT_FIELDS};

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
pub(super) fn is_kept_static(class: &str, field: &str) -> bool {
    match class {
        "jdk.internal.misc.Unsafe" | "sun.misc.Unsafe" => field.starts_with("ARRAY_") || field == "ADDRESS_SIZE",
        "java.lang.StringUTF16" => field.ends_with("_BYTE_SHIFT"),
        "java.lang.ref.Finalizer" => field == "ENABLED",
        _ => false,
    }
}

#[derive(Debug)]
pub(super) struct Kept {
    /// By class: ones in the bytes of an instance's values that stay.
    masks: Vec<OnceLock<Vec<u8>>>,
    hash_tables: Vec<bool>,
    /// The text of Java's version, and the counters in which queues keep their sizes.
    whole: FxHashSet<ObjectId>,
}

/// An application's subclass of a collection may mean anything by a field's name.
fn is_kept(java: &Java<'_>, declarer: ClassId, field: &Field) -> bool {
    let (name, role) = (&*field.name, java.role(declarer));
    let is_library_collection = !role.is_plain() && !java.is_application(declarer);
    let of_library =
        || [&COLLECTION_FIELDS[..], &LIMIT_FIELDS, &AGE_FIELDS, SIZE_FIELDS].iter().any(|names| names.contains(&name));
    (is_library_collection && of_library())
        || (role == Role::Other
            && SIZE_FIELDS.iter().find(|it| java.classes().field(declarer, it).is_some()) == Some(&name))
        || FIELDS.iter().any(|(class, fields)| *class == java.classes()[declarer].name && fields.contains(&name))
}

impl Kept {
    pub fn of(java: &Java<'_>) -> Self {
        let classes = java.classes();
        let counter = |class: ClassId| {
            let mut fields = classes.fields(class).filter(|_| java.role(class).is_collection());
            fields
                .find(|&(declarer, it)| {
                    it.slot.ty == Type::Object && SIZE_FIELDS.contains(&&*it.name) && is_kept(java, declarer, it)
                })
                .map(|(_, it)| it.slot)
        };
        let counters = java.instances(|class| counter(class).is_some()).into_iter().filter_map(|collection| {
            let counter = java.target(java.read(collection, counter(java.class_id(collection))?)?)?;
            // A box may be shared with anything.
            java.class_of(counter).name.starts_with("java.util.concurrent.atomic.").then_some(counter)
        });
        let version = jvm::version_string(java).and_then(|string| java.follow(string, "value"));
        let is_hash_table = |name: &str| {
            matches!(names::package(name), "java.util" | "java.util.concurrent" | "java.lang")
                && (name.ends_with("$Node[]") || name.ends_with("Entry[]"))
                && !name.starts_with("java.util.Map$")
        };
        Self {
            masks: classes.iter().map(|_| OnceLock::new()).collect(),
            hash_tables: classes.iter().map(|(_, class)| is_hash_table(&class.name)).collect(),
            // Up to JDK 6 a string may be a part of a long array.
            whole: counters.chain(version.filter(|&array| java.length(array) <= Some(jvm::LONGEST_VERSION))).collect(),
        }
    }

    pub fn is_whole(&self, object: ObjectId) -> bool {
        self.whole.contains(&object)
    }

    pub fn is_hash_table(&self, class: ClassId) -> bool {
        self.hash_tables[class.index()]
    }

    pub fn mask(&self, java: &Java<'_>, class: ClassId) -> &[u8] {
        self.masks[class.index()].get_or_init(|| {
            let bytes = |(declarer, field): (ClassId, &Field)| {
                let stays = field.slot.ty == Type::Object || is_kept(java, declarer, field);
                std::iter::repeat_n(if stays { u8::MAX } else { 0 }, field.slot.ty.bytes(java.header().id_size.bytes()))
            };
            java.classes().fields(class).flat_map(bytes).collect()
        })
    }
}
