//! Tells a container's own structure from its members, for each kind of container.

use std::cell::Cell;

use heapglass_heap::{ClassId, Node, ObjectId, Type};
use heapglass_java::collections::Role;
use heapglass_java::names;

use super::members::Members;
use super::{AccumulationPoint, Container, Finder, MANY};

impl Finder<'_> {
    /// The object as a collection, an array or a linked structure, if it is one.
    pub(crate) fn container(&self, node: Node, object: ObjectId) -> Option<(AccumulationPoint, Members)> {
        let class = self.java.class_id(object);
        let (container, (entries, members)) =
            if self.java.role(class).is_collection() && !self.java.is_wrapped_without_end(object) {
                (Container::Collection, self.collection(node, object))
            } else if self.is_array(class) {
                let length = self.java.length(object).unwrap_or_default() as u64;
                (Container::Array, (length, self.members(node, |_, class| self.java.role(class) == Role::Part)))
            } else {
                (Container::Linked, self.linked(node, class)?)
            };
        Some((AccumulationPoint { entries, ..self.point(node, object, container) }, members))
    }

    pub(crate) fn is_array(&self, class: ClassId) -> bool {
        self.java.classes()[class].element == Some(Type::Object)
    }

    /// Its structure is its layers, the array in the innermost, and nodes of any number. With no count, 0 is given.
    fn collection(&self, node: Node, object: ObjectId) -> (u64, Members) {
        let java = self.java;
        let mut layers = self.java.layers(object);
        let core = layers[layers.len() - 1];
        layers.extend(java.backing_array(core));
        // A library's tries are made of arrays, and of collections that are nested in one class.
        let family = |class: ClassId| java.classes()[class].name.split('$').next();
        let is_known = matches!(java.role(java.class_id(core)), Role::Known(_));
        let is_trie_node = |class| {
            self.is_array(class) || (java.role(class) == Role::Other && family(class) == family(java.class_id(core)))
        };
        // A multimap's lists and a table's rows are not what was put in it.
        let name = &java.class_of(object).name;
        let is_nested = names::is_collection_library(name) && (name.contains("Multimap") || name.ends_with("Table"));
        let members = self.members(node, |part, class| {
            java.role(class) == Role::Part
                || layers.contains(&part)
                || (!is_known && is_trie_node(class))
                || (is_nested && (self.is_array(class) || java.role(class).is_collection()))
        });
        let in_segments = || {
            let segments = java.entries(java.follow(core, "segments")?)?;
            segments.filter_map(|segment| segment.key).map(|segment| java.stated_size(segment)).sum::<Option<u64>>()
        };
        let counted = if is_nested { &layers[..1] } else { &layers[..] };
        let mut stated = counted.iter().find_map(|&layer| java.entry_count(layer));
        if stated.is_none() && !is_nested {
            stated = in_segments().or_else(|| java.stated_size(core));
        }
        (stated.unwrap_or(0), members)
    }

    /// The structure that starts at a node, if it has many objects of its own class below it, or a few and no other part.
    fn linked(&self, node: Node, class: ClassId) -> Option<(u64, Members)> {
        const NEAR: usize = 64;
        let java = self.java;
        let tree = self.java.tree();
        let is_own_kind = |node| tree.object(node).is_some_and(|object| java.class_id(object) == class);
        // Its own kind must be close by: behind a field, or behind a list of children.
        let is_near = tree.subtree(node).skip(1).take(NEAR).chain(tree.children(node).take(NEAR)).any(is_own_kind);
        if class == ClassId::CLASS || !is_near {
            return None;
        }
        let count = Cell::new(1);
        let members = self.members(node, |_, other| {
            count.set(count.get() + u64::from(other == class));
            other == class || self.is_array(other) || !java.role(other).is_plain()
        });
        let is_long = count.get() >= MANY || (count.get() > 1 && count.get() == members.parts + 1);
        (is_long && count.get() * MANY >= members.parts).then(|| (count.get(), members))
    }
}
