//! Classes that several loaders have each loaded.

use heapglass_java::Java;
use rustc_hash::FxHashSet;

use super::owners::Owners;
use super::{Kind, Ledger};

/// Each copy but the first is charged to its loader's owner, with its class object and static fields.
pub fn judge(java: &Java<'_>, owners: &Owners<'_>, ledger: &mut Ledger) {
    let mut seen = FxHashSet::default();
    for (_, class) in java.classes().iter().filter(|(_, class)| class.element.is_none() && !class.is_hidden()) {
        let Some(object) = class.object.filter(|&it| java.is_reachable(it)) else { continue };
        if !seen.insert(&class.name) {
            ledger.charge(
                Kind::DuplicateClasses,
                owners.of(class.loader.unwrap_or(object)),
                object,
                java.tree().shallow_bytes(object),
            );
        }
    }
}
