//! What there is to say of one object or class at a glance, and what else can be asked of it.

use heapglass_heap::{ClassId, Node, ObjectId};
use heapglass_report::Value;

use super::{Query, Subject, objects};
use crate::java::Java;
use crate::rows::counted;

/// How much of a string is shown; [`Profile::whole_text`] gives all.
const TEXT: usize = 2000;

/// An object or a class, summed up.
#[derive(Clone, Debug)]
pub struct Profile {
    /// What it is.
    pub label: String,
    /// The object, or the class's object if the dump has one.
    pub object: Option<ObjectId>,
    /// That object's address.
    pub address: Option<u64>,
    /// Its place in the dominator tree, unless it is unreachable.
    pub node: Option<Node>,
    /// Its own class, or the class itself.
    pub class: ClassId,
    /// Its sizes and counts, by title.
    pub figures: Vec<(&'static str, Value)>,
    /// Its class, owner, loader and the like, by title; and how it is reachable, if not strongly.
    pub relations: Vec<(&'static str, String, Option<Subject>)>,
    /// A string's text, cut if it is long; or the value of a box.
    pub text: Option<String>,
    /// The lists of what is in it and what refers to it, by title.
    pub lists: Vec<(&'static str, Query)>,
}

impl Profile {
    /// Sums a subject up. For a class, this counts its instances.
    pub fn of(java: &Java<'_>, subject: Subject) -> Self {
        let (tree, object) = (java.tree(), subject.object(java));
        let node = object.and_then(|it| tree.node(it));
        let link = |title, object: ObjectId| (title, java.label(object), Some(Subject::of(java, object)));
        let class_link =
            |title, class: ClassId| (title, java.classes()[class].name.clone(), Some(Subject::Class(class)));
        // A class's own object retains its statics, not its instances.
        let retained = if matches!(subject, Subject::Class(_)) { "Statics retain" } else { "Retained" };
        let mut figures = Vec::from_iter(node.map(|node| (retained, Value::Bytes(tree.retained_bytes(node)))));
        let (mut relations, mut lists) = (Vec::new(), Vec::new());
        let (label, class) = match subject {
            Subject::Object(object) => {
                figures.push(("Shallow", Value::Bytes(tree.shallow_bytes(object))));
                figures.extend(node.map(|node| ("Objects", Value::Count(tree.retained_objects(node)))));
                relations.push(class_link("Class", java.class_id(object)));
                lists.extend(objects::entry_count(java, object).map(|_| ("Entries", Query::Entries(object))));
                lists.extend(java.length(object).is_none().then_some(("Fields", Query::Fields(object))));
                (java.short_label(object), java.class_id(object))
            }
            Subject::Class(id) => {
                let (class, instances) = (&java.classes()[id], java.reachable_instances(|it| it == id));
                figures.push(("Instances", Value::Count(instances.len() as u64)));
                figures.push(("Their size", Value::Bytes(instances.iter().map(|&it| tree.shallow_bytes(it)).sum())));
                relations.extend(class.superclass.map(|it| class_link("Extends", it)));
                relations
                    .push(class.loader.map_or(("Loader", "the boot loader".to_owned(), None), |it| link("Loader", it)));
                let statics = object.filter(|_| !class.statics.is_empty()).map(|it| ("Statics", Query::Fields(it)));
                lists.extend(statics.into_iter().chain([("Instances", Query::Instances(id))]));
                (format!("class {}", class.name), id)
            }
        };
        relations.extend(node.and_then(|node| tree.object(tree.parent(node)?)).map(|owner| link("Owner", owner)));
        relations.extend(object.and_then(|it| java.allocated_at(it)).map(|site| ("Made at", site, None)));
        relations.extend(
            object.filter(|&it| !java.is_alive(it)).map(|it| ("Reachable", java.reachability(it).to_owned(), None)),
        );
        lists.extend(object.map(|it| ("Referrers", Query::Referrers(it))));
        let address = object.map(|it| java.address(it));
        Self {
            label,
            object,
            address,
            node,
            class,
            figures,
            relations,
            text: object.and_then(|it| text(java, it)),
            lists,
        }
    }

    /// All the text of a string.
    pub fn whole_text(java: &Java<'_>, object: ObjectId) -> Option<String> {
        java.text(object, usize::MAX).or_else(|| text(java, object))
    }
}

fn text(java: &Java<'_>, object: ObjectId) -> Option<String> {
    let length = java.text_units(object).map(|units| units.len()).filter(|&length| length > TEXT);
    let cut = length.map(|length| format!(" ({})", counted(length as u64, "character", "characters")));
    let text = java.text(object, TEXT).map(|text| text + &cut.unwrap_or_default());
    text.or_else(|| java.unbox(object).map(|value| java.preview(value, 0)))
}
