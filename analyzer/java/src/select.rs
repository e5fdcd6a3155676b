//! Turns what a user types into objects: an address, a class, or `Class.field`.

use heapglass_heap::{ClassId, ObjectId};

use crate::{Java, names};

/// What a user has named.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Selection {
    /// One object.
    Object(ObjectId),
    /// The classes of one name: several if several loaders have it.
    Classes(Vec<ClassId>),
    /// What a field refers to in the reachable instances of its class, if that is more than one object.
    Targets(Vec<ObjectId>),
}

/// Why text names nothing.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[expect(missing_docs, reason = "the messages say it")]
pub enum Error {
    #[error("no object has the address {0}")]
    NoObject(String),
    #[error("there is no class or field `{wanted}`{}", suggest(nearest.as_deref()))]
    NoClass { wanted: String, nearest: Option<String> },
    #[error("`{wanted}` could be {}", names.join(" or "))]
    Ambiguous { wanted: String, names: Vec<String> },
    #[error("{class} has no field `{wanted}`{}", suggest(nearest.as_deref()))]
    NoField { class: String, wanted: String, nearest: Option<String> },
    #[error("{field} refers to no object: it is {value}")]
    NoReference { field: String, value: &'static str },
}

/// The end of a message that offers a name.
pub fn suggest(nearest: Option<&str>) -> String {
    nearest.map_or_default(|name| format!("; did you mean `{name}`?"))
}

/// Reads an address in hexadecimal, a class with or without its package, or such a class and a field.
pub fn select(java: &Java<'_>, text: &str) -> Result<Selection, Error> {
    let text = text.trim().trim_start_matches("static ").trim_start_matches("class ").trim_start_matches('@');
    if let Some(digits) = text.strip_prefix("0x").or_else(|| text.strip_prefix("0X")) {
        let object = u64::from_str_radix(digits, 16).ok().and_then(|address| java.find(address));
        return object.map(Selection::Object).ok_or_else(|| Error::NoObject(text.to_owned()));
    }
    let field =
        text.rsplit_once('.').and_then(|(class, field)| Some(in_field(java, &classes(java, class).ok()?, field)));
    match (field, classes(java, text)) {
        // The field `Foo.instance` takes precedence over the class `Foo$Instance`.
        (Some(Ok(selection)), _) => Ok(selection),
        (Some(Err(error)), Err(Error::NoClass { .. })) => Err(error),
        (_, classes) => classes.map(Selection::Classes),
    }
}

/// The classes that a name means, trying the strictest reading first.
pub fn classes(java: &Java<'_>, wanted: &str) -> Result<Vec<ClassId>, Error> {
    let dotted = heapglass_heap::source_name(wanted);
    let is_suffix = |name: &str, end: &str| {
        name.strip_suffix(end).is_some_and(|rest| rest.is_empty() || rest.ends_with(['.', '$']))
    };
    let loose = |name: &str| name.replace('$', ".").to_lowercase();
    let loosely_wanted = loose(&dotted);
    let readings: [&dyn Fn(&str) -> bool; 4] =
        [&|name| name == dotted, &|name| names::simple(name) == dotted, &|name| is_suffix(name, &dotted), &|name| {
            is_suffix(&loose(name), &loosely_wanted)
        }];
    for matches in readings {
        let found: Vec<ClassId> =
            java.classes().iter().filter(|(_, class)| matches(&class.name)).map(|(id, _)| id).collect();
        let mut names: Vec<String> = found.iter().map(|&id| java.classes()[id].name.clone()).collect();
        names.sort_unstable();
        names.dedup();
        match names.len() {
            0 => {}
            1 => return Ok(found),
            _ => {
                return Err(Error::Ambiguous {
                    wanted: wanted.to_owned(),
                    names: names.into_iter().take(10).collect(),
                });
            }
        }
    }
    let spellings = java.classes().iter().flat_map(|(_, class)| {
        [class.name.as_str(), names::simple(&class.name), class.name.rsplit('$').next().unwrap_or_default()]
    });
    Err(Error::NoClass { wanted: wanted.to_owned(), nearest: nearest(wanted, spellings) })
}

/// A static field in each of the classes that has it: at least one.
pub fn static_values(java: &Java<'_>, classes: &[ClassId], wanted: &str) -> Result<Vec<heapglass_heap::Value>, Error> {
    let class = &java.classes()[classes[0]];
    let values: Vec<_> = classes.iter().filter_map(|&id| java.classes()[id].static_value(wanted)).collect();
    if values.is_empty() {
        let nearest = nearest(wanted, class.statics.iter().map(|field| &*field.name));
        return Err(Error::NoField { class: class.name.clone(), wanted: wanted.to_owned(), nearest });
    }
    Ok(values)
}

/// Of several loaders' copies of a static field, the one that retains most is meant.
pub fn in_field(java: &Java<'_>, classes: &[ClassId], wanted: &str) -> Result<Selection, Error> {
    let all = java.classes();
    let class = &java.classes()[classes[0]];
    let (ty, mut objects) = if let Some(slot) = all.field(classes[0], wanted) {
        // A subclass may hide the field behind one of the same name.
        let slots = all.inherit(|id, &above| if classes.contains(&id) { all.field(id, wanted) } else { above });
        let instances = java.reachable_instances(|id| slots[id.index()].is_some());
        let target = |instance| java.target(java.read(instance, slots[java.class_id(instance).index()]?)?);
        (slot.ty, instances.into_iter().filter_map(target).collect())
    } else {
        let values = static_values(java, classes, wanted).map_err(|_| {
            let statics = class.statics.iter().map(|field| &*field.name);
            let nearest = nearest(wanted, statics.chain(all.fields(classes[0]).map(|(_, field)| &*field.name)));
            Error::NoField { class: class.name.clone(), wanted: wanted.to_owned(), nearest }
        })?;
        let targets = values.iter().filter_map(|&value| java.target(value));
        (values[0].ty(), Vec::from_iter(targets.max_by_key(|&object| java.retained(object))))
    };
    objects.sort_unstable();
    objects.dedup();
    match objects[..] {
        [] => {
            let value = if ty == heapglass_heap::Type::Object { "null" } else { "a primitive" };
            Err(Error::NoReference { field: format!("{}.{wanted}", class.name), value })
        }
        [only] => Ok(Selection::Object(only)),
        _ => Ok(Selection::Targets(objects)),
    }
}

/// The name that was most likely meant, if any is close.
pub fn nearest<'a>(wanted: &str, names: impl Iterator<Item = &'a str>) -> Option<String> {
    let limit = wanted.len() / 3 + 1;
    let wanted = wanted.to_lowercase();
    let close = names.filter(|name| name.len().abs_diff(wanted.len()) <= limit);
    let distances = close.map(|name| (strsim::damerau_levenshtein(&wanted, &name.to_lowercase()), name));
    distances.min().filter(|(distance, _)| *distance <= limit).map(|(_, name)| name.to_owned())
}

impl Selection {
    /// The objects themselves; for classes their reachable instances, or the class objects if there are none.
    pub fn objects(&self, java: &Java<'_>) -> Vec<ObjectId> {
        match self {
            Self::Object(object) => vec![*object],
            Self::Targets(objects) => objects.clone(),
            Self::Classes(classes) => {
                let instances = java.reachable_instances(|class| classes.contains(&class));
                if instances.is_empty() {
                    classes.iter().filter_map(|&class| java.classes()[class].object).collect()
                } else {
                    instances
                }
            }
        }
    }
}
