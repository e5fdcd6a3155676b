//! The best paths to many objects, merged by the fields that they go through.

use heapglass_heap::{ClassId, Error, Link, ObjectId, Progress, Type};
use heapglass_java::Java;
use heapglass_java::collections::Role;
use rustc_hash::FxHashMap;

/// Past this many hops, a path counts as its first ones.
const DEEPEST: usize = 40;

/// What merged paths have in common at one place.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
enum Hop {
    /// No surviving root leads here.
    Lost,
    /// A root: a class object as itself, anything else by its class.
    Root(Result<ObjectId, ClassId>),
    /// A field, and the class that it leads to.
    Through(Link, ClassId),
    /// A frame of a stack, and the class that it holds.
    Local(u32, Option<u32>, ClassId),
    /// An entry of a collection or an array, and its class.
    Entry(ClassId),
}

/// A place that paths go through.
#[derive(Clone, Debug)]
pub struct Branch {
    hop: Hop,
    /// The number of the branch above it.
    pub parent: usize,
    /// The first object that took this hop, and the one before it.
    pub example: (ObjectId, Option<ObjectId>),
    /// How many of the objects it leads to.
    pub objects: u64,
    /// Their own bytes.
    pub bytes: u64,
}

/// Paths as a tree from the roots. Collections' insides are skipped, and a repeated field counts once.
#[derive(Clone, Debug)]
pub struct MergedPaths {
    /// Each after its parent; the first is the top.
    branches: Vec<Branch>,
    numbers: FxHashMap<(usize, Hop), usize>,
}

impl MergedPaths {
    /// Merges the paths to `objects`. Each object on the way is read once.
    pub fn of(java: &Java<'_>, objects: &[ObjectId], progress: &dyn Progress) -> Result<Self, Error> {
        progress.begin("Merging paths", objects.len() as u64);
        let top = Branch { hop: Hop::Lost, parent: 0, example: Default::default(), objects: 0, bytes: 0 };
        let mut merged = Self { branches: vec![top], numbers: FxHashMap::default() };
        let mut branch_of = java.scratch_column()?;
        let mut new = Vec::new();
        let branch_of: &mut [u32] = &mut branch_of;
        let tree = java.tree();
        for (done, &object) in objects.iter().enumerate() {
            if done.is_multiple_of(1 << 16) {
                progress.step(done as u64)?;
            }
            let mut from = None;
            for step in java.path_to_root(object) {
                if branch_of[step.index()] != 0 {
                    from = Some(step);
                    break;
                }
                new.push(step);
            }
            while let Some(next) = new.pop() {
                let above = from.map_or(0, |from| branch_of[from.index()] as usize);
                let hop = hop(java, from, next, java.class_id(object));
                branch_of[next.index()] = hop.map_or(above, |hop| merged.follow(above, hop, (next, from))) as u32;
                from = Some(next);
            }
            let end = if from.is_some() {
                branch_of[object.index()] as usize
            } else {
                merged.follow(0, Hop::Lost, (object, None))
            };
            merged.branches[end].objects += 1;
            merged.branches[end].bytes += tree.shallow_bytes(object);
        }
        for at in (1..merged.branches.len()).rev() {
            let Branch { parent, objects, bytes, .. } = merged.branches[at];
            merged.branches[parent].objects += objects;
            merged.branches[parent].bytes += bytes;
        }
        Ok(merged)
    }

    fn follow(&mut self, parent: usize, hop: Hop, example: (ObjectId, Option<ObjectId>)) -> usize {
        *self.numbers.entry((parent, hop)).or_insert_with(|| {
            let above =
                std::iter::successors(Some(parent), |&at| Some(self.branches[at].parent)).take_while(|&at| at != 0);
            let is_field = matches!(hop, Hop::Through(..));
            if let Some(repeated) = above.clone().find(|&at| self.branches[at].hop == hop && (is_field || at == parent))
            {
                return repeated;
            }
            if above.count() >= DEEPEST {
                return parent;
            }
            self.branches.push(Branch { hop, parent, example, objects: 0, bytes: 0 });
            self.branches.len() - 1
        })
    }

    /// The places that paths go through, each after its parent. The first is the top, which all go through.
    pub fn branches(&self) -> &[Branch] {
        &self.branches
    }
}

/// The hop from one object to the next; none within a collection, unless to one of the `wanted` class.
fn hop(java: &Java<'_>, from: Option<ObjectId>, to: ObjectId, wanted: ClassId) -> Option<Hop> {
    let class = java.class_id(to);
    let Some(from) = from else { return Some(Hop::Root(if class == ClassId::CLASS { Ok(to) } else { Err(class) })) };
    let outer = java.role(java.class_id(from));
    let is_array = |object| java.class_of(object).element == Some(Type::Object);
    if is_array(from) || !outer.is_plain() {
        let is_inside = java.role(class) == Role::Part
            || (outer.is_collection() && (is_array(to) || java.role(class).is_collection()));
        return (!is_inside || class == wanted).then_some(Hop::Entry(class));
    }
    Some(match java.link(from, to)? {
        Link::Local(depth) => Hop::Local(java.thread(from)?.stack, depth, class),
        link => Hop::Through(link, class),
    })
}

impl Branch {
    /// The hop in words.
    pub fn text(&self, java: &Java<'_>) -> String {
        let (object, from) = self.example;
        let class = &java.class_of(object).name;
        let link = |link| from.map_or_default(|from| java.link_text(from, link));
        match self.hop {
            Hop::Lost => "from no surviving root".to_owned(),
            Hop::Root(Ok(_)) => java.label(object),
            Hop::Root(Err(_)) => format!("{class} ({})", java.root_text(object)),
            Hop::Through(through, _) => format!("{} → {class}", link(through)),
            Hop::Local(_, depth, _) => format!("{} → {class}", link(Link::Local(depth))),
            Hop::Entry(_) => format!("entry → {class}"),
        }
    }
}
