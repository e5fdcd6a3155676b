//! Which classes are the user's own, and which of their fields leads to an object.

use std::sync::OnceLock;

use heapglass_heap::{ClassId, HeapRecord, Link, ObjectId, Type};
use rustc_hash::{FxHashMap, FxHashSet};

use crate::{Hold, Holder, Holders, Java, names};

/// The fields of a class with more instances are data, not the way to a library's session or pool.
const FEW_INSTANCES: usize = 64;
/// So many references are followed from a field, to find what is on another path than the best.
const FURTHEST: usize = 2;
/// So many of the last objects on a root path are looked at.
const NEAREST_STEPS: usize = 64;

/// The user's own code, as against libraries.
#[derive(Debug)]
pub struct OwnCode {
    /// The packages that are the user's, with those below them. There may be none, as in a server that runs no code of theirs.
    pub packages: Vec<String>,
    is_own: Vec<bool>,
    holders: Holders,
    /// The objects close behind the user's fields, and the field for each.
    near: OnceLock<FxHashMap<ObjectId, NearField>>,
}

#[derive(Clone, Copy, Debug)]
struct NearField {
    link: Link,
    owner: ObjectId,
    held: ObjectId,
    distance: usize,
}

impl OwnCode {
    /// Without `packages`, they are those of the main class and of the classes that were loaded from folders.
    pub fn of(java: &Java<'_>, packages: &[String]) -> Self {
        let packages = if packages.is_empty() { likely_packages(java) } else { packages.to_vec() };
        let is_own = java.classes().iter().map(|(id, class)| {
            let is_listed = packages.iter().any(|package| names::is_within(&class.name, package));
            is_listed && java.is_application(id)
        });
        Self { is_own: is_own.collect(), packages, holders: Holders::default(), near: OnceLock::new() }
    }

    /// Whether a class is the user's.
    pub fn has(&self, class: ClassId) -> bool {
        self.is_own[class.index()]
    }

    /// The user's field that is nearest before an object, on its best path or beside that.
    pub fn hold(&self, java: &Java<'_>, object: ObjectId) -> Option<Hold> {
        if self.packages.is_empty() {
            return None;
        }
        let on_path = self.holders.of(java, object, |class| self.has(class));
        let near = self.near.get_or_init(|| self.find_near(java));
        // What lies before a static field or a thread does not keep what lies behind it.
        let is_plain = |&step: &ObjectId| java.class_id(step) != ClassId::CLASS && java.thread(step).is_none();
        let mut nearest: Option<(usize, NearField)> = None;
        for (steps, step) in java.path_to_root(object).take(NEAREST_STEPS).take_while(is_plain).enumerate() {
            if step == on_path.held && nearest.is_none_or(|(distance, _)| steps <= distance) {
                return Some(on_path).filter(|hold| hold.holder.class.is_some());
            }
            if let Some(&field) = near.get(&step)
                && nearest.is_none_or(|(distance, _)| steps + field.distance < distance)
            {
                nearest = Some((steps + field.distance, field));
            }
        }
        let (_, field) = nearest?;
        let (class, name) = java.linked_field(field.link)?;
        let name = format!("{}.{name}", names::stable(&java.classes()[class].name));
        let holder = Holder { name, class: Some(class), origin: on_path.holder.origin };
        Some(Hold { holder, owner: field.owner, held: field.held, root: on_path.root })
    }

    fn find_near(&self, java: &Java<'_>) -> FxHashMap<ObjectId, NearField> {
        let is_way = |object: ObjectId| {
            let class = java.class_id(object);
            let is_special = class == ClassId::CLASS || java.thread(object).is_some();
            !is_special && !self.has(class) && java.classes()[class].element.is_none()
        };
        let mut level = Vec::new();
        for owner in self.owners(java) {
            java.for_each_reference(owner, |link, held| {
                let is_own_field =
                    java.linked_field(link).is_some_and(|(class, name)| self.has(class) && !name.starts_with('<'));
                if is_own_field && is_way(held) {
                    level.push((held, NearField { link, owner, held, distance: 0 }));
                }
            });
        }
        let mut near = FxHashMap::default();
        for distance in 1..=FURTHEST + 1 {
            level.retain(|&(object, field)| !near.contains_key(&object) && near.insert(object, field).is_none());
            for (object, field) in std::mem::take(&mut level) {
                // Every thread and class leads to a loader, and most libraries' objects do.
                if distance > FURTHEST || !java.role(java.class_id(object)).is_plain() {
                    continue;
                }
                java.for_each_reference(object, |link, next| {
                    if matches!(link, Link::Field(..)) && is_way(next) && !java.is_loader(java.class_id(next)) {
                        level.push((next, NearField { distance, ..field }));
                    }
                });
            }
        }
        near
    }

    /// The user's classes, and the instances of those that have few.
    fn owners(&self, java: &Java<'_>) -> Vec<ObjectId> {
        let classes = java.classes();
        let has_references = |class| classes.fields(class).any(|(_, field)| field.slot.ty == Type::Object);
        let mut owners =
            java.instances(|class| self.has(class) && !classes[class].is_hidden() && has_references(class));
        let mut counts = vec![0; classes.count()];
        owners.iter().for_each(|&object| counts[java.class_id(object).index()] += 1);
        owners.retain(|&object| counts[java.class_id(object).index()] <= FEW_INSTANCES && java.is_alive(object));
        owners.extend(classes.iter().filter(|&(id, _)| self.has(id)).filter_map(|(_, class)| class.object));
        owners
    }
}

fn likely_packages(java: &Java<'_>) -> Vec<String> {
    let main_class = java.static_field("sun.launcher.LauncherHelper", "appClass");
    let main_class = main_class.and_then(|class| java.as_class(java.target(class)?));
    let main_class = main_class.or_else(|| {
        let main = java.threads().iter().find(|thread| java.thread_name(thread.object) == "main")?;
        java.classes().named(&java.frames(main).last()?.class).next()
    });
    let mut is_folder = FxHashMap::default();
    let mut packages = FxHashSet::default();
    for (id, class) in java.classes().iter() {
        if class.loader.is_none() || class.is_hidden() || !java.is_from_class_path(id) {
            continue;
        }
        let Some(HeapRecord::Class(record)) = class.object.and_then(|object| java.record(object)) else { continue };
        let domain = record.protection_domain;
        let is_loose = *is_folder.entry(domain).or_insert_with(|| is_of_folder(java, domain).unwrap_or(false));
        if (is_loose || Some(id) == main_class) && !names::is_known_library(&class.name) {
            packages.insert(names::organisation(&class.name));
        }
    }
    let mut packages: Vec<String> = packages.into_iter().map(String::from).collect();
    packages.sort_unstable();
    packages
}

/// Libraries come in jars. A war and a Spring Boot jar have the application's classes in a folder of theirs.
fn is_of_folder(java: &Java<'_>, protection_domain: u64) -> Option<bool> {
    let location = java.follow(java.follow(java.find(protection_domain)?, "codesource")?, "location")?;
    let path = java.text(java.follow(location, "file")?, 4096)?;
    Some(path.ends_with("classes!/") || path.ends_with("classes/!/") || (path.ends_with('/') && !path.ends_with("!/")))
}
