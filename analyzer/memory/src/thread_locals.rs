//! The values of `ThreadLocal`s, added up over all threads.

use std::collections::BTreeMap;

use heapglass_heap::Node;
use heapglass_java::thread_locals::{self, ThreadLocalValue};
use heapglass_java::{Holder, Java, Origin, names};

use crate::accumulation::AccumulationPoint;
use crate::votes::commonest;

/// The values of one field's `ThreadLocal`s or, where those are dead, the values of one class.
#[derive(Clone, Debug)]
pub struct ThreadLocalHolding {
    /// The holder of the `ThreadLocal`s.
    pub holder: Holder,
    /// There is at least one.
    pub values: Vec<ThreadLocalValue>,
    /// What they retain together.
    pub bytes: u64,
    /// Whether the `ThreadLocal`s are dead.
    pub is_dead: bool,
}

impl ThreadLocalHolding {
    /// The class of most values.
    pub fn class(&self, java: &Java<'_>) -> String {
        let class = commonest(self.values.iter().map(|value| java.class_id(value.object)));
        class.map(|class| names::stable(&java.classes()[class].name)).unwrap_or_default()
    }
}

/// All of them, by their holders' names.
pub fn holdings(java: &Java<'_>) -> Vec<ThreadLocalHolding> {
    let mut holder_of_key = BTreeMap::new();
    let mut holdings = BTreeMap::new();
    for value in thread_locals::values(java) {
        let holder = if let Some(key) = value.key {
            holder_of_key.entry(key).or_insert_with(|| java.holder(key)).clone()
        } else {
            let name = format!("(a dead ThreadLocal of {})", names::stable(&java.class_of(value.object).name));
            Holder { name, class: None, origin: Origin::Thread }
        };
        let new = ThreadLocalHolding { holder, values: Vec::new(), bytes: 0, is_dead: value.key.is_none() };
        holdings.entry(names::without_numbers(&new.holder.name)).or_insert(new).values.push(value);
    }
    for holding in holdings.values_mut() {
        let mut nodes: Vec<Node> = holding.values.iter().map(|value| value.node).collect();
        java.tree().keep_outermost(&mut nodes);
        holding.bytes = nodes.into_iter().map(|node| java.tree().strong_bytes(node)).sum();
    }
    holdings.into_values().collect()
}

/// Whether a point is a thread's table of values, or lies within one of these values, which are in order.
pub(crate) fn is_inside(java: &Java<'_>, point: &AccumulationPoint, values: &[Node]) -> bool {
    let before = values[..values.partition_point(|&value| value <= point.node)].last();
    thread_locals::is_table_part(java, point.object)
        || before.is_some_and(|&value| java.tree().dominates(value, point.node))
}
