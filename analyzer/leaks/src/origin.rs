//! Where a finding's objects were allocated, if the dump records allocation sites.

use heapglass_heap::ObjectId;
use heapglass_java::{Java, names};
use heapglass_memory::votes::{commonest, voters};
use heapglass_report::code;

use super::Finding;

pub(super) fn add(java: &Java<'_>, finding: &mut Finding) {
    if let Some(site) = usual_site(java, finding) {
        finding.summary = std::mem::take(&mut finding.summary).then(format!(" Allocated at {}.", code(&site)));
    }
}

/// The commonest allocation site in a sample of the instances, preferring those that the finding's object dominates.
fn usual_site(java: &Java<'_>, finding: &Finding) -> Option<String> {
    let tree = java.tree();
    java.sites().next()?;
    let is_of_class: Vec<_> =
        java.classes().iter().map(|(_, class)| names::stable(&class.name) == finding.class).collect();
    let all = java.reachable_instances(|class| is_of_class[class.index()]);
    let is_owned = |object: &ObjectId| {
        finding
            .object
            .and_then(|owner| tree.node(owner))
            .zip(tree.node(*object))
            .is_some_and(|(owner, node)| tree.dominates(owner, node))
    };
    let owned: Vec<_> = all.iter().copied().filter(is_owned).collect();
    // JDK classes and arrays are used everywhere, so their other instances say nothing about this leak.
    let objects = if owned.is_empty() && !names::is_platform(&finding.class) && !finding.class.ends_with("[]") {
        all
    } else {
        owned
    };
    commonest(voters(&objects).filter_map(|it| java.allocated_at(it)))
}
