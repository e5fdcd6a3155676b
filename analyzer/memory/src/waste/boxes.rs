//! Numbers in boxes of their own.

use heapglass_heap::{ObjectId, Type};
use heapglass_java::Java;
use rustc_hash::FxHashSet;

use super::Kind;

const BOXES: [(&str, Type); 7] = [
    ("Byte", Type::Byte),
    ("Character", Type::Char),
    ("Double", Type::Double),
    ("Float", Type::Float),
    ("Integer", Type::Int),
    ("Long", Type::Long),
    ("Short", Type::Short),
];

#[derive(Debug)]
pub struct Boxes {
    /// By class.
    types: Vec<Option<Type>>,
    /// The JDK keeps those of small numbers in any case.
    cached: FxHashSet<ObjectId>,
}

impl Boxes {
    pub fn new(java: &Java<'_>) -> Self {
        let ty = |name: &str| {
            let simple = name.strip_prefix("java.lang.")?;
            BOXES.iter().find(|(listed, _)| *listed == simple).map(|&(_, ty)| ty)
        };
        let caches = BOXES
            .iter()
            .filter_map(|(name, _)| java.target(java.static_field(&format!("java.lang.{name}${name}Cache"), "cache")?));
        Self {
            types: java.classes().iter().map(|(_, class)| ty(&class.name)).collect(),
            cached: caches.filter_map(|cache| java.entries(cache)).flatten().filter_map(|entry| entry.key).collect(),
        }
    }

    /// The box goes, and the number takes the place of the reference to it.
    #[inline]
    pub fn judge(&self, java: &Java<'_>, object: ObjectId) -> Option<(Kind, u64)> {
        let ty = self.types[java.class_id(object).index()]?;
        if self.cached.contains(&object) {
            return None;
        }
        let growth = ty.bytes(0).saturating_sub(java.layout().reference_bytes as usize);
        Some((Kind::BoxedNumbers, java.tree().shallow_bytes(object).saturating_sub(growth as u64)))
    }
}
