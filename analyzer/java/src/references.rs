//! References that are not strong, and what only they keep.

use heapglass_heap::ObjectId;

use crate::Java;

const REFERENCE: &str = "java.lang.ref.Reference";
const STRENGTHS: [(&str, &str); 4] = [
    ("java.lang.ref.SoftReference", "soft"),
    ("java.lang.ref.WeakReference", "weak"),
    ("java.lang.ref.PhantomReference", "phantom"),
    ("java.lang.ref.FinalReference", "final"),
];

/// A reference.
#[derive(Clone, Copy, Debug)]
pub struct Keeper {
    /// The object.
    pub object: ObjectId,
    /// `soft`, `weak`, `phantom` or `final`.
    pub kind: &'static str,
    /// What it keeps.
    pub bytes: u64,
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
