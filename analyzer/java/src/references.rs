//! Objects that keep memory without retaining it: direct buffers, and references that are not strong.

use heapglass_heap::{ObjectId, Value};

use crate::Java;

const REFERENCE: &str = "java.lang.ref.Reference";
const STRENGTHS: [(&str, &str); 4] = [
    ("java.lang.ref.SoftReference", "soft"),
    ("java.lang.ref.WeakReference", "weak"),
    ("java.lang.ref.PhantomReference", "phantom"),
    ("java.lang.ref.FinalReference", "final"),
];

/// A buffer or a reference.
#[derive(Clone, Copy, Debug)]
pub struct Keeper {
    /// The object.
    pub object: ObjectId,
    /// `direct`, `mapped` or `native`; or `soft`, `weak`, `phantom` or `final`.
    pub kind: &'static str,
    /// What it keeps.
    pub bytes: u64,
}

/// The reachable buffers that have memory of their own outside the heap.
pub fn direct_buffers(java: &Java<'_>) -> Vec<Keeper> {
    let classes = java.classes();
    let with_own_memory = |buffer| {
        // A slice refers to the buffer or the segment that has the memory. A cleaner that has run refers to itself.
        let is_slice = java
            .follow(buffer, "att")
            .is_some_and(|attachment| classes.extends(java.class_id(attachment), "java.nio.Buffer"));
        let cleaner = java.follow(buffer, "cleaner");
        let is_freed = cleaner.is_some_and(|cleaner| java.follow(cleaner, "next") == Some(cleaner));
        if is_slice || is_freed || java.follow(buffer, "segment").is_some() {
            return None;
        }
        let capacity = java.declared_field(buffer, "java.nio.Buffer", "capacity").and_then(Value::integer)?;
        let kind = match (java.follow(buffer, "fd"), cleaner) {
            (Some(_), _) => "mapped",
            (None, Some(_)) => "direct",
            (None, None) => "native",
        };
        Some(Keeper { object: buffer, kind, bytes: u64::try_from(capacity).ok()? })
    };
    let buffers = java.reachable_instances(|class| classes.extends(class, "java.nio.DirectByteBuffer"));
    buffers.into_iter().filter_map(with_own_memory).collect()
}

/// The live references whose referents nothing else keeps.
pub fn sole_keepers(java: &Java<'_>) -> Vec<Keeper> {
    let classes = java.classes();
    let tree = java.tree();
    let strengths = classes.inherit::<Option<&str>>(|id, &above| {
        STRENGTHS.iter().find(|(class, _)| *class == classes[id].name).map(|&(_, strength)| strength).or(above)
    });
    let slot = classes.named(REFERENCE).next().and_then(|class| classes.field(class, "referent"));
    let as_keeper = |reference| {
        let referent = tree.node(java.target(java.read(reference, slot?)?)?)?;
        let own = tree.node(reference)?;
        let kind = strengths[java.class_id(reference).index()]?;
        let is_sole = tree.is_weak(referent) && !tree.is_weak(own) && tree.dominates(own, referent);
        is_sole.then(|| Keeper { object: reference, kind, bytes: tree.retained_bytes(referent) })
    };
    java.instances(|class| strengths[class.index()].is_some()).into_iter().filter_map(as_keeper).collect()
}
