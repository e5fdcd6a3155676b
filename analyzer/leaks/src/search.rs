//! What the kinds of leak share: the heap, the rule for "big", and what is explained so far.

use std::collections::BTreeMap;

use heapglass_heap::{ClassId, Node, ObjectId, Progress};
use heapglass_java::classpath::ClassFacts;
use heapglass_java::{Holder, Java};
use heapglass_memory::accumulation::Container;
use heapglass_memory::census::Census;
use heapglass_memory::holdings::{Holding, holdings};
use heapglass_memory::votes::voters;
use heapglass_report::Value::{self, Bytes, Count};

use super::{Error, Finding, KeyChecks, Options};

/// Growth is ignored if it is less than both the holder's size divided by this and the threshold for a big holder.
const STILL_PART: u64 = 20;

pub(super) struct Search<'a> {
    pub java: &'a Java<'a>,
    pub options: &'a mut Options,
    pub progress: &'a dyn Progress,
    pub findings: Vec<Finding>,
    pub keys: KeyChecks,
    strong_bytes: u64,
    /// Subtrees that findings account for, in order, none within another.
    explained: Vec<Node>,
}

impl<'a> Search<'a> {
    pub fn new(java: &'a Java<'a>, options: &'a mut Options, progress: &'a dyn Progress) -> Self {
        let strong_bytes = java.tree().strong_bytes(java.tree().root());
        Self {
            java,
            options,
            progress,
            findings: Vec::new(),
            keys: KeyChecks::default(),
            strong_bytes,
            explained: Vec::new(),
        }
    }

    /// Adds a finding, which accounts for all that these objects retain.
    pub fn report(&mut self, finding: Finding, explains: impl IntoIterator<Item = ObjectId>) {
        self.findings.push(finding);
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

    /// The fewest bytes that a holder can be reported with.
    pub fn least_reported(&self) -> u64 {
        let limits = self.options.thresholds;
        if self.options.baseline.is_some() {
            return limits.growth_bytes;
        }
        let share = (self.strong_bytes as f64 * limits.share) as u64;
        // In a heap of gigabytes, a few percent are already more than any table should have.
        limits.bytes.max(share).min(limits.bytes.saturating_mul(16).max(share / 10))
    }

    /// The evidence that a holder is big or, with a baseline, that it grew; none if it is not or did not.
    pub fn weigh(&self, holder: &Holder, entries: u64, bytes: u64) -> Option<String> {
        let share = Value::share(bytes, self.strong_bytes);
        let Some(baseline) = &self.options.baseline else {
            let remark = "One dump cannot show growth; --baseline compares it with an earlier one.";
            if bytes < self.least_reported() {
                return None;
            }
            return Some(format!("It is {share} of the strongly reachable heap. {remark}"));
        };
        let before = baseline.holder(&holder.name);
        let limits = self.options.thresholds;
        let grown = bytes.saturating_sub(before.retained_bytes);
        if grown < limits.growth_bytes.max(limits.bytes.min(bytes / STILL_PART)) {
            return None;
        }
        let added = Value::CountChange(entries as i64 - before.count as i64);
        let more = Bytes(grown);
        Some(format!(
            "It grew by {more} since the baseline, to {} entries ({added}) and {share} of the heap.",
            Count(entries)
        ))
    }

    /// The holders' collections, without those that a finding explains.
    pub fn unexplained_holdings(&self) -> Vec<Holding> {
        // A holder may have its bytes in several collections. A baseline's census must see the same ones.
        let least =
            if self.options.baseline.is_some() { Census::least_bytes(self.java) } else { self.least_reported() / 16 };
        let mut holdings = holdings(self.java, least);
        let has_member_explained = |collection| {
            let entries = self.java.entries(collection).into_iter().flatten();
            let members = entries.flat_map(|entry| [entry.key, entry.value.flatten()]);
            let sample = members.take(1000).flatten().take(4);
            sample.filter_map(|member| self.java.tree().node(member)).any(|node| self.is_explained(node))
        };
        for holding in &mut holdings {
            holding.points.retain(|point| {
                let shares_explained = !self.explained.is_empty()
                    && point.shared_bytes > point.bytes / 2
                    && has_member_explained(point.object);
                point.container != Container::Single && !self.is_explained(point.node) && !shares_explained
            });
        }
        holdings.retain(|holding| !holding.points.is_empty());
        holdings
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
    pub fn class_facts(&mut self, id: ClassId) -> Result<Option<ClassFacts>, Error> {
        let class = &self.java.classes()[id];
        if class.loader.is_none() {
            return Ok(None);
        }
        let Some(classpath) = self.options.classpath.as_mut() else { return Ok(None) };
        // An agent may have added fields, but none is ever taken away.
        let is_dumped = |name: &String| class.fields.iter().any(|field| *field.name == **name);
        Ok(classpath.class(&class.name)?.filter(|facts| facts.fields.iter().all(is_dumped)))
    }
}
