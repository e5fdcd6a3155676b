//! Loading constraints: two loaders whose classes pass objects to each other must mean the same class by its name.

use heapglass_classfile::{Name, descriptor};
use rustc_hash::FxHashMap;

use super::{ClassRef, LoaderId};
use crate::throw::{LINKAGE, Result};
use crate::vm::Vm;

/// For each name, the groups of loaders that must agree on it.
#[derive(Default)]
pub(super) struct Constraints(FxHashMap<Name, Vec<Vec<LoaderId>>>);

impl Constraints {
    pub fn retain_loaders(&mut self, is_alive: impl Fn(&LoaderId) -> bool) {
        self.0.retain(|_, groups| {
            groups.iter_mut().for_each(|group| group.retain(&is_alive));
            groups.retain(|group| group.len() > 1);
            !groups.is_empty()
        });
    }
}

impl Vm {
    /// Binds two classes' loaders on every class in a field's or a method's descriptor.
    pub fn constrain(&self, one: ClassRef, other: ClassRef, descriptor: &str) -> Result<()> {
        let loaders = [one.loader, other.loader];
        if one.loader == other.loader || one.is_trusted && !one.loader.is_boot() {
            return Ok(());
        }
        let is_method = descriptor.starts_with('(');
        let types = descriptor::parameters(descriptor).filter(|_| is_method).chain([if is_method {
            descriptor::result(descriptor)
        } else {
            descriptor
        }]);
        // Only the JDK may define a class in `java`, so all agree on those.
        for name in types
            .filter_map(|it| descriptor::class_name(it.trim_start_matches('[')))
            .filter(|it| !it.starts_with("java/"))
        {
            let mut constraints = self.classes.constraints.borrow_mut();
            let groups = constraints.0.entry(name.into()).or_default();
            let is_touched = |group: &Vec<LoaderId>| loaders.iter().any(|loader| group.contains(loader));
            let mut merged: Vec<_> =
                groups.iter().filter(|it| is_touched(it)).flatten().copied().chain(loaders).collect();
            merged.sort_unstable();
            merged.dedup();
            let mut known = merged.iter().filter_map(|&loader| self.loaded(loader, name));
            if known.next().is_some_and(|first| known.any(|class| class != first)) {
                return Err(violation(name));
            }
            groups.retain(|group| !is_touched(group));
            groups.push(merged);
        }
        Ok(())
    }

    /// Fails if a loader may not come to know this class by its name.
    pub(super) fn check_constraints(&self, loader: LoaderId, class: ClassRef) -> Result<()> {
        let constraints = self.classes.constraints.borrow();
        let mut partners =
            constraints.0.get(&class.name).into_iter().flatten().filter(|group| group.contains(&loader)).flatten();
        let disagrees = |&partner: &LoaderId| self.loaded(partner, &class.name).is_some_and(|known| known != class);
        if partners.any(disagrees) { Err(violation(&class.name)) } else { Ok(()) }
    }
}

fn violation(name: &str) -> crate::throw::Throw {
    LINKAGE.with(format!(
        "loader constraint violation: two loaders have different Class objects for the type {}",
        name.replace('/', ".")
    ))
}
