//! petgraph's view of the graph, with no copy.

use std::iter::{Copied, Map};
use std::ops::Range;
use std::slice;

use petgraph::visit::{GraphBase, IntoNeighbors, IntoNodeIdentifiers, NodeCount, NodeIndexable, VisitMap, Visitable};

use super::Graph;
use crate::ObjectId;

impl GraphBase for Graph {
    type NodeId = ObjectId;
    type EdgeId = (ObjectId, ObjectId);
}

impl<'a> IntoNeighbors for &'a Graph {
    type Neighbors = Copied<slice::Iter<'a, ObjectId>>;

    fn neighbors(self, object: ObjectId) -> Self::Neighbors {
        self.targets(object).iter().copied()
    }
}

impl IntoNodeIdentifiers for &Graph {
    type NodeIdentifiers = Map<Range<u32>, fn(u32) -> ObjectId>;

    fn node_identifiers(self) -> Self::NodeIdentifiers {
        (0..self.object_count() as u32).map(ObjectId)
    }
}

impl NodeCount for Graph {
    fn node_count(&self) -> usize {
        self.object_count()
    }
}

impl NodeIndexable for Graph {
    fn node_bound(&self) -> usize {
        self.object_count()
    }

    fn to_index(&self, object: ObjectId) -> usize {
        object.index()
    }

    fn from_index(&self, index: usize) -> ObjectId {
        ObjectId(index as u32)
    }
}

/// The objects that a traversal has seen.
#[derive(Clone, Debug)]
pub struct Seen(Vec<bool>);

impl VisitMap<ObjectId> for Seen {
    fn visit(&mut self, object: ObjectId) -> bool {
        !std::mem::replace(&mut self.0[object.index()], true)
    }

    fn is_visited(&self, object: &ObjectId) -> bool {
        self.0[object.index()]
    }

    fn unvisit(&mut self, object: ObjectId) -> bool {
        std::mem::replace(&mut self.0[object.index()], false)
    }
}

impl Visitable for Graph {
    type Map = Seen;

    fn visit_map(&self) -> Seen {
        Seen(vec![false; self.object_count()])
    }

    fn reset_map(&self, map: &mut Seen) {
        *map = self.visit_map();
    }
}
