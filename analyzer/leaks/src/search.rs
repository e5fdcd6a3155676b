//! What the kinds of leak share: the heap, the code, and what is explained so far.

use std::cell::{OnceCell, RefCell};
use std::collections::{BTreeMap, BTreeSet};

use heapglass_code::{ClassFacts, Program};
use heapglass_heap::{ClassId, Node, ObjectId, Progress};
use heapglass_java::{Holder, Java, OwnCode};
use heapglass_memory::votes::voters;

use super::{Error, Finding, KeyChecks, Thresholds};

pub(super) struct Search<'a> {
    pub java: &'a Java<'a>,
    pub thresholds: Thresholds,
    pub program: Option<Program<'a>>,
    pub progress: &'a dyn Progress,
    /// What particular objects prove.
    pub proved: Vec<Finding>,
    pub keys: KeyChecks,
    pub strong_bytes: u64,
    pub unseen_classes: RefCell<BTreeSet<String>>,
    own_packages: &'a [String],
    own: OnceCell<OwnCode>,
    /// Subtrees that proofs account for, in order, none within another.
    explained: Vec<Node>,
}

impl<'a> Search<'a> {
    pub fn new(
        java: &'a Java<'a>,
        thresholds: Thresholds,
        own_packages: &'a [String],
        progress: &'a dyn Progress,
    ) -> Self {
        Self {
            java,
            thresholds,
            program: None,
            progress,
            proved: Vec::new(),
            keys: KeyChecks::default(),
            strong_bytes: java.tree().strong_bytes(java.tree().root()),
            unseen_classes: RefCell::default(),
            own_packages,
            own: OnceCell::new(),
            explained: Vec::new(),
        }
    }

    pub fn own(&self) -> &OwnCode {
        self.own.get_or_init(|| OwnCode::of(self.java, self.own_packages))
    }

    /// Adds a finding, which accounts for all that these objects retain.
    pub fn report(&mut self, finding: Finding, explains: impl IntoIterator<Item = ObjectId>) {
        self.proved.push(finding);
        self.explained.extend(explains.into_iter().filter_map(|object| self.java.tree().node(object)));
        self.java.tree().keep_outermost(&mut self.explained);
    }

    /// Whether earlier findings account for most of what a node retains.
    pub fn is_explained(&self, node: Node) -> bool {
        let tree = self.java.tree();
        let (before, after) = self.explained.split_at(self.explained.partition_point(|&other| other <= node));
        let inside = after.iter().take_while(|&&other| tree.dominates(node, other));
        before.last().is_some_and(|&other| tree.dominates(other, node))
            || inside.map(|&other| tree.strong_bytes(other)).sum::<u64>() > tree.strong_bytes(node) / 2
    }

    /// What these objects retain, each byte once.
    pub fn retained(&self, objects: impl IntoIterator<Item = ObjectId>) -> u64 {
        let tree = self.java.tree();
        let mut nodes: Vec<Node> = objects.into_iter().filter_map(|object| tree.node(object)).collect();
        tree.keep_outermost(&mut nodes);
        nodes
            .into_iter()
            .map(|node| if tree.is_weak(node) { tree.retained_bytes(node) } else { tree.strong_bytes(node) })
            .sum()
    }

    /// The commonest holder of some objects, by a sample of them, and one that it holds.
    pub fn usual_holder(objects: &[ObjectId], holder_of: impl Fn(ObjectId) -> Holder) -> Option<(Holder, ObjectId)> {
        let mut votes = BTreeMap::<Holder, (usize, ObjectId)>::new();
        for object in voters(objects) {
            let (count, _) = votes.entry(holder_of(object)).or_insert((0, object));
            *count += 1;
        }
        votes.into_iter().max_by_key(|(_, (count, _))| *count).map(|(holder, (_, object))| (holder, object))
    }

    /// The class file of an application's class, if the class path has one with the dumped class's fields.
    pub fn class_facts(&self, id: ClassId) -> Result<Option<ClassFacts>, Error> {
        let class = &self.java.classes()[id];
        let Some(program) = self.program.as_ref().filter(|_| class.loader.is_some()) else { return Ok(None) };
        // An agent may have added fields, but none is ever taken away.
        let is_dumped = |name: &String| class.fields.iter().any(|field| *field.name == **name);
        Ok(program.facts(&class.name)?.filter(|facts| facts.fields.iter().all(is_dumped)))
    }

    /// The program, if it has this class as it ran. If not, the class is noted for the report.
    pub fn program_with(&self, class: ClassId) -> Result<Option<&Program<'a>>, Error> {
        let is_seen = self.class_facts(class)?.is_some();
        if self.program.is_some() && !is_seen && self.own().has(class) {
            self.unseen_classes.borrow_mut().insert(self.java.classes()[class].name.clone());
        }
        Ok(self.program.as_ref().filter(|_| is_seen))
    }
}
