//! The references that a redacted dump has in place of the original's.

use heapglass_heap::{ClassId, HeapRecord, Id, ObjectId, Value};
use heapglass_java::{Java, names};
use rustc_hash::{FxHashMap, FxHashSet};

/// Two kinds of reference give values away. One that names no object may be bytes from behind a damaged length. One to
/// a box that the JDK shares tells the box's value, so that a `List<Byte>` could be read back.
#[derive(Debug)]
pub(super) struct References<'a> {
    java: &'a Java<'a>,
    /// For each shared box, the one of its class that stands in for all.
    stand_ins: FxHashMap<ObjectId, Id>,
    /// The arrays and classes in which the JDK keeps those boxes. Their own references stay.
    caches: FxHashSet<ObjectId>,
}

impl<'a> References<'a> {
    pub fn of(java: &'a Java<'a>) -> Self {
        let mut references = Self { java, stand_ins: FxHashMap::default(), caches: FxHashSet::default() };
        let mut first_of_class = FxHashMap::<ClassId, Id>::default();
        for (cache, shared) in shared_boxes(java) {
            let stand_in = *first_of_class.entry(java.class_id(shared)).or_insert(java.address(shared));
            references.stand_ins.insert(shared, stand_in);
            references.caches.insert(cache);
        }
        references
    }

    /// What to write for an address in `holder`, or in a root. 0 is null.
    #[inline]
    pub fn replace(&self, holder: Option<ObjectId>, address: Id) -> Id {
        let Some(target) = self.java.find(address) else { return 0 };
        match self.stand_ins.get(&target) {
            Some(&stand_in) if holder.is_none_or(|holder| !self.caches.contains(&holder)) => stand_in,
            _ => address,
        }
    }
}

/// Each box that a static field of `java.lang` or `java.math` holds, with the class or the array that it is in.
fn shared_boxes(java: &Java<'_>) -> Vec<(ObjectId, ObjectId)> {
    let mut held = Vec::new();
    for (_, class) in java.classes().iter() {
        let is_core = matches!(names::package(&class.name), "java.lang" | "java.math");
        if !is_core {
            continue;
        }
        let Some(class_object) = class.object else { continue };
        for field in class.statics.iter().filter(|field| !field.is_made_up()) {
            let Some(object) = java.target(field.value) else { continue };
            if let Some(HeapRecord::ObjectArray(array)) = java.record(object) {
                let elements = array.elements().filter_map(|address| java.target(Value::Object(address)));
                held.extend(elements.map(|element| (object, element)));
            } else {
                held.push((class_object, object));
            }
        }
    }
    held.retain(|&(_, object)| is_box(java, java.class_id(object)));
    held
}

fn is_box(java: &Java<'_>, class: ClassId) -> bool {
    let name = java.classes()[class].name.as_str();
    let is_number = java.classes().extends(class, "java.lang.Number");
    // The atomic numbers are counters, and none is shared for its value.
    matches!(name, "java.lang.Character" | "java.lang.Boolean") || (is_number && !name.contains(".atomic."))
}
