//! Where a finding's objects were allocated, if the dump records allocation sites.

use heapglass_code::{Line, Role};
use heapglass_heap::{ObjectId, Site};
use heapglass_java::{Java, names};
use heapglass_memory::votes::{commonest, voters};
use heapglass_report::code;

use super::Finding;

pub(super) fn add(java: &Java<'_>, finding: &mut Finding) {
    let Some(frame) = usual_site(java, finding).and_then(|site| java.site_frame(site)) else { return };
    let line = Line::new(Role::Allocates, &frame.class, &frame.method, frame.source_file.as_deref(), frame.line);
    finding.summary = std::mem::take(&mut finding.summary).then(format!(" Allocated at {}.", code(&line.to_string())));
    finding.code.retain(|other| other.role != Role::Allocates);
    finding.code.push(line);
}

/// The commonest allocation site in a sample of the instances, preferring those that the finding's object dominates.
fn usual_site(java: &Java<'_>, finding: &Finding) -> Option<Site> {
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
    // Stacks that differ only beyond the line that they are named for count together.
    let sites: Vec<Site> = voters(&objects).filter_map(|object| java.site(object)).collect();
    let usual = commonest(sites.iter().map(|&site| java.site_text(site)))?;
    sites.into_iter().find(|&site| java.site_text(site) == usual)
}
